//! The commands that give a decision: `plan` and `report`. Each says whether its status is a success.

use std::path::PathBuf;

use drillboard_core::Lang;
use drillboard_core::lab::{Plan, Solution};
use drillboard_core::study::{Review, ReviewOptions};

use crate::input::OpenedFile;
use crate::output::{print, with_progress};
use crate::{CommandError, render};

pub fn plan(opened: &OpenedFile, json: bool, lang: Lang) -> Result<bool, CommandError> {
    let (report, plan) = with_progress(Plan::of(&opened.document)).map_err(|problem| opened.explain(problem))?;
    if plan.solution == Solution::NeedsGoal {
        let hint = say!("For example: --set goal.rpo=1h", "例如：--set goal.rpo=1h");
        return Err(CommandError(plan.exhibits[0].sentence.clone().then(hint)));
    }
    print(&match json {
        true => plan.to_json(report, lang) + "\n",
        false => {
            let exhibits = plan.exhibits.iter().map(|exhibit| render::exhibit(exhibit, lang));
            [render::verdict(report.overview(), lang)].into_iter().chain(exhibits).collect::<Vec<_>>().join("\n")
        }
    })?;
    Ok(plan.solution == Solution::Found)
}

pub fn report(
    opened: &OpenedFile,
    output: Option<PathBuf>,
    options: ReviewOptions,
    must_plan: bool,
) -> Result<bool, CommandError> {
    let plan = must_plan.then(|| with_progress(Plan::of(&opened.document)).map(|(_, plan)| plan)).transpose();
    let review = plan.and_then(|plan| with_progress(Review::of(&opened.document, plan, Vec::new(), options)));
    let review = review.map_err(|problem| opened.explain(problem))?;
    match output.filter(|path| path.as_os_str() != "-") {
        None => print(&review.html)?,
        Some(path) => std::fs::write(&path, &review.html).map_err(|error| {
            let (path, error) = (path.display().to_string(), error.to_string());
            error!("Cannot write {path}: {error}", "无法写入 {path}：{error}", path, error)
        })?,
    }
    Ok(review.goals_hold)
}
