//! The commands that take many runs.

use std::sync::atomic::{AtomicUsize, Ordering};

use drillboard_core::report::Exhibit;
use drillboard_core::scenario::Patch;
use drillboard_core::study::{Difference, Experiment, Point, Seeds, Sensitivity, Sweep};
use drillboard_core::{Lang, Problem, Report};
use rayon::prelude::*;

use crate::input::{OpenedFile, from};
use crate::output::{TerminalProgress, print};
use crate::{CommandError, render};

/// The results come in order, however the runs were shared out.
fn run_all(
    experiment: &(impl Experiment + Sync),
    opened: &OpenedFile,
    threads: Option<u16>,
) -> Result<Vec<Result<Point, Problem>>, CommandError> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.map_or(0, usize::from)).build();
    let pool = pool
        .map_err(|error| error!("Cannot start threads: {error}", "无法启动线程：{error}", error = error.to_string()))?;
    let (runs, progress, done) = (experiment.runs(), TerminalProgress::new(), AtomicUsize::new(0));
    let run = |index| {
        let result = Point::after(&opened.document, &experiment.changes(index));
        progress.show((done.fetch_add(1, Ordering::Relaxed) + 1) as f64 / runs as f64);
        result
    };
    Ok(pool.install(|| (0..runs).into_par_iter().with_max_len(1).map(run).collect()))
}

/// Every row is printed, even if some runs are refused.
pub fn sweep(opened: &OpenedFile, axes: &[String], lang: Lang, threads: Option<u16>) -> Result<(), CommandError> {
    opened.document.clone().apply(&[]).map_err(|problem| opened.explain(problem))?;
    let axis = |axis: &String| Patch::parse(axis).map(|patch| (patch.path, patch.value.unwrap_or_default()));
    let sweep =
        axes.iter().map(axis).collect::<Result<Vec<_>, _>>().and_then(|axes| Sweep::new(&opened.document, &axes));
    let sweep = sweep.map_err(|problem| from("--vary", &problem))?;
    let points = run_all(&sweep, opened, threads)?;
    print(&sweep.csv(&points, lang))?;
    Sweep::refusal(&points).map_or(Ok(()), |refusal| Err(CommandError(refusal)))
}

pub fn with_spread(
    report: &Report,
    opened: &OpenedFile,
    runs: usize,
    json: bool,
    lang: Lang,
    threads: Option<u16>,
) -> Result<String, CommandError> {
    let seeds = Seeds::new(&opened.document, runs).map_err(|problem| from("--seeds", &problem))?;
    let spread = seeds.spread(&run_all(&seeds, opened, threads)?).map_err(|problem| opened.explain(problem))?;
    Ok(if json { report.to_json_with(lang, &spread) + "\n" } else { after(report, &spread.exhibit(), lang) })
}

pub fn with_sensitivity(
    report: &Report,
    opened: &OpenedFile,
    json: bool,
    lang: Lang,
    threads: Option<u16>,
) -> Result<String, CommandError> {
    let sensitivity = Sensitivity::new(&opened.document)?;
    let points = run_all(&sensitivity, opened, threads)?;
    Ok(if json {
        report.to_json_with(lang, &(&sensitivity, &points[..])) + "\n"
    } else {
        after(report, &sensitivity.exhibit(&points)?, lang)
    })
}

fn after(report: &Report, exhibit: &Exhibit, lang: Lang) -> String {
    [render::report(report, lang), render::exhibit(exhibit, lang)].join("\n")
}

pub fn compare(both: [&OpenedFile; 2], json: bool, lang: Lang) -> Result<String, CommandError> {
    let [first, second] =
        both.map(|opened| Point::after(&opened.document, &[]).map_err(|problem| opened.explain(problem)));
    let difference = Difference::new(both.map(|opened| &opened.document), [first?, second?])?;
    Ok(match json {
        true => difference.to_json(),
        false => difference.exhibits(None).map(|exhibit| render::exhibit(&exhibit, lang)).join("\n"),
    })
}
