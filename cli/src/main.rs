//! The `drillboard` command: arguments, files and exit statuses around core.

#[macro_use]
extern crate drillboard_core;

/// A [`CommandError`] whose message is written as for `say!`.
macro_rules! error {
    ($($sentence:tt)*) => { $crate::CommandError(say!($($sentence)*)) };
}

mod args;
mod cores;
mod explore;
mod help;
mod input;
mod lessons;
mod output;
mod plan;
mod render;

use std::io::{self, Write};
use std::process::ExitCode;

use drillboard_core::base::Message;
use drillboard_core::catalog::lesson::Lesson;
use drillboard_core::catalog::{Exports, Lab, Run, address};
use drillboard_core::lab::Example;
use drillboard_core::labs::join::TraceQuestion;
use drillboard_core::labs::recovery::RequestTrace;
use drillboard_core::labs::replication::LossQuestion;
use drillboard_core::study::ReviewOptions;
use drillboard_core::{Document, Lang, Problem, Report};

use crate::args::{Args, Command, ScenarioArgs};
use crate::cores::Cores;
use crate::input::{OpenedFile, from, open_all};
use crate::output::{print, tell, with_progress};

const GOAL_MISSED: u8 = 1;
const BAD_INPUT: u8 = 2;

/// Why the command could not do its work.
struct CommandError(Message);

impl From<Problem> for CommandError {
    fn from(problem: Problem) -> Self {
        Self(input::worded(&problem))
    }
}

fn main() -> ExitCode {
    let args: Args = help::parse();
    let lang = args.lang;
    execute(args.command, lang, args.threads).unwrap_or_else(|CommandError(message)| {
        tell(&say!("error: {message}", "错误：{message}", message), lang);
        ExitCode::from(BAD_INPUT)
    })
}

fn execute(command: Command, lang: Lang, threads: Option<u16>) -> Result<ExitCode, CommandError> {
    match command {
        Command::Run { scenario, json, fail_at, key, request, seeds, assumptions } => {
            let opened = OpenedFile::new(&scenario)?;
            let report =
                Run::new(&opened.document).and_then(with_progress).map_err(|problem| opened.explain(problem))?;
            print(&match (request, seeds) {
                _ if assumptions => explore::with_sensitivity(&report, &opened, json, lang, threads)?,
                (_, Some(seeds)) => explore::with_spread(&report, &opened, seeds.get(), json, lang, threads)?,
                (Some(request), _) => with_trace(&report, &opened.document, request, json, lang)?,
                _ => present(&report, json, fail_at, key, lang)?,
            })?;
            return Ok(status(report.goals_hold()));
        }
        Command::Plan { scenario, json } => return plan::plan(&OpenedFile::new(&scenario)?, json, lang).map(status),
        Command::Report { scenario, output, reopenable, plan } => {
            let options = ReviewOptions { lang, is_reopenable: reopenable, failure_time: None };
            return plan::report(&OpenedFile::new(&scenario)?, output, options, plan).map(status);
        }
        Command::Sweep { scenario, vary } => explore::sweep(&OpenedFile::new(&scenario)?, &vary, lang, threads)?,
        Command::Compare { first, second, set, json } => {
            let first = OpenedFile::new(&ScenarioArgs { file: first, set: Vec::new() })?;
            print(&explore::compare([&first, &OpenedFile::new(&ScenarioArgs { file: second, set })?], json, lang)?)?;
        }
        Command::Fma { scenario, sheet } => {
            let opened = OpenedFile::new(&scenario)?;
            let worksheet = explore::worksheet(&opened.document, &Cores::new(threads)?);
            print(&worksheet.map_err(|problem| opened.explain(problem))?.export(sheet.format(), lang))?;
        }
        Command::Timeouts { scenario, sheet, apply } => {
            let opened = OpenedFile::new(&scenario)?;
            let plan = explore::timeouts(&opened.document, &Cores::new(threads)?);
            let plan = plan.map_err(|problem| opened.explain(problem))?;
            if apply {
                plan.doubt.iter().chain([&plan.sentence]).for_each(|words| tell(words, lang));
                print(&opened.document.changed(plan.fix.as_ref().map_or(&[], |fix| &fix.changes))?.to_file())?;
            } else {
                print(&plan.export(sheet.format(), lang))?;
            }
        }
        Command::Examples { name: Some(name) } => print(Example::named(&name)?.file)?,
        Command::Examples { name: None } => print(&render::examples(lang))?,
        Command::Lessons { name: Some(name) } => print(Lesson::built_in(&name)?)?,
        Command::Lessons { name: None } => print(&lessons::list(lang)?)?,
        Command::Guide { files, sheet } => print(&lessons::handout(&files, sheet, lang)?)?,
        Command::Import { files, into, set, reading } => {
            let sources = files.iter().map(|file| open_all(file)).collect::<Result<Vec<_>, _>>()?.concat();
            let into = into
                .map(|file| OpenedFile::new(&ScenarioArgs { file, set: Vec::new() }))
                .transpose()?
                .map(|opened| opened.document);
            let (mut document, imported) = with_progress(Exports::new(sources)?.import(into, &reading.into())?)?;
            if !set.is_empty() {
                let changed =
                    set.iter().try_for_each(|assignment| document.set(assignment)).and_then(|()| Run::new(&document));
                changed.map_err(|problem| from("--set", &Problem { line: None, ..problem }))?;
            }
            imported.notes.iter().chain(&imported.questions).for_each(|note| tell(note, lang));
            _ = write!(io::stderr(), "{}", render::table(&imported.preview, lang));
            print(&document.to_file())?;
        }
        Command::Link { scenario, base } => {
            let opened = OpenedFile::new(&scenario)?;
            Run::new(&opened.document).map_err(|problem| opened.explain(problem))?;
            print(&format!(
                "{}#{}\n",
                base.split('#').next().unwrap_or_default(),
                address::fragment(opened.document.folded_text(), opened.document.rows().map(|rows| rows.packed()))?
            ))?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn status(is_met: bool) -> ExitCode {
    ExitCode::from(if is_met { 0 } else { GOAL_MISSED })
}

/// The report, with the answer to a further question if one was asked.
fn present(
    report: &Report,
    json: bool,
    fail_at: Option<String>,
    key: Option<String>,
    lang: Lang,
) -> Result<String, CommandError> {
    let overview = report.overview();
    if fail_at.is_some() && overview.lab != Lab::Replication {
        return Err(error!("--fail-at is for replication scenarios.", "--fail-at 只适用于跨机房复制场景。"));
    }
    let fail_at = fail_at.map(|text| overview.timeline.parse(&text)).transpose();
    let loss = fail_at
        .map_err(|problem| from("--fail-at", &problem))?
        .and_then(|at| report.ask(&LossQuestion { at, filter: String::new() }));
    let no_keys = || error!("--key is for join scenarios.", "--key 只适用于关联倾斜场景。");
    let trace = key.map(|key| report.ask(&TraceQuestion(key)).ok_or_else(no_keys)).transpose()?;
    let trace = trace.transpose().map_err(|problem| from("--key", &problem))?;
    Ok(match (json, trace) {
        (true, Some(trace)) => report.to_json_with(lang, &trace) + "\n",
        (true, None) => loss.map_or_else(|| report.to_json(lang), |loss| report.to_json_with(lang, &loss)) + "\n",
        (false, trace) => {
            let answer =
                trace.map(|trace| render::trace(&trace, lang)).or(loss.map(|loss| render::failure(&loss, lang)));
            [render::report(report, lang)].into_iter().chain(answer).collect::<Vec<_>>().join("\n")
        }
    })
}

fn with_trace(
    report: &Report,
    document: &Document,
    request: u64,
    json: bool,
    lang: Lang,
) -> Result<String, CommandError> {
    if report.overview().lab != Lab::Recovery {
        return Err(error!("--request is for recovery scenarios.", "--request 只适用于故障恢复场景。"));
    }
    let trace = with_progress(RequestTrace::of(document, request)).map_err(|problem| from("--request", &problem))?;
    Ok(match json {
        true => report.to_json_with(lang, &trace) + "\n",
        false => [render::report(report, lang), render::request_trace(&trace, lang)].join("\n"),
    })
}
