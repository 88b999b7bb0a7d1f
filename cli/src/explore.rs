//! The commands that take many runs.

use drillboard_core::labs::recovery::{Mitigation, Portion, TimeoutPlan, TimeoutTrials, Worksheet};
use drillboard_core::report::Exhibit;
use drillboard_core::scenario::Patch;
use drillboard_core::study::{Difference, Experiment, Point, Seeds, Sensitivity, Sweep};
use drillboard_core::{Document, Lang, Problem, Report};

use crate::cores::Cores;
use crate::input::{OpenedFile, from};
use crate::output::print;
use crate::{CommandError, render};

fn run_all(
    experiment: &(impl Experiment + Sync),
    opened: &OpenedFile,
    threads: Option<u16>,
) -> Result<Vec<Result<Point, Problem>>, CommandError> {
    let runs = (0..experiment.runs()).collect();
    Ok(Cores::new(threads)?.map(runs, |index, _| Point::after(&opened.document, &experiment.changes(index))))
}

pub fn worksheet(document: &Document, cores: &Cores) -> Result<Worksheet, Problem> {
    let portions = cores.finish(Portion::all(cores.count()), |portion| Worksheet::test(document, portion))?;
    let worksheet = Worksheet::joined(portions);
    let mitigations = cores.finish(worksheet.worst_failures(), |failures| Mitigation::find(document, failures))?;
    Ok(worksheet.mitigated(mitigations))
}

pub fn timeouts(document: &Document, cores: &Cores) -> Result<TimeoutPlan, Problem> {
    cores.finish(Portion::all(cores.count()), |portion| TimeoutTrials::run(document, portion)).map(TimeoutPlan::of)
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
