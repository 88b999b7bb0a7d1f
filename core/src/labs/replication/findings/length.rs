//! A run that is too short to show everything.

use crate::base::{Counted, Message, Moment, Path, SimTime, limits};
use crate::labs::replication::model::Outcome;
use crate::report::{Finding, Severity};
use crate::scenario::Patch;

pub(super) fn still_rising(outcome: &Outcome) -> Option<Finding> {
    let (total, is_unsettled) = (outcome.total(), outcome.record.is_unsettled);
    if !is_unsettled && (!total.is_still_rising() || outcome.overload.is_some()) {
        return None;
    }
    let scenario = &outcome.design.scenario;
    let wait =
        scenario.project.iter().filter_map(|project| project.trigger().scan_interval()).max().unwrap_or_default();
    if is_unsettled {
        let message = say!(
            "The run is too short to tell whether the writes that are still waiting at its end meet the RPO goal.",
            "模拟时长太短，无法判断结束时仍在等待的写入能否满足 RPO 目标。"
        );
        return Some(lengthen(outcome, "run-too-short", message, outcome.design.horizon()).unproven());
    }
    let message = say!(
        "RPO is at its highest, and still rising, when the run ends. Make the run longer to see its peak.",
        "模拟结束时 RPO 处于最高值且仍在上升。请延长模拟，才能看到峰值。"
    );
    let peak = scenario.duration + wait + outcome.catch_up(total, None).unwrap_or_default();
    Some(lengthen(outcome, "run-too-short", message, peak))
}

pub(super) fn after_the_end(outcome: &Outcome) -> Option<Finding> {
    let scenario = &outcome.design.scenario;
    let tables = || scenario.project.iter().flat_map(|project| &project.table);
    let writes = tables().filter_map(|table| table.writes.as_ref());
    let writes = writes.flat_map(|writes| writes.at.iter().flatten().chain(&writes.from));
    let backfills = tables().flat_map(|table| &table.backfill);
    let backfills = backfills.map(|backfill| backfill.at.0 + backfill.every.times(backfill.partitions - 1));
    let times = writes.chain(scenario.event.iter().map(|event| &event.at)).map(|at| at.0).chain(backfills);
    let last = times.max().filter(|last| *last >= scenario.duration)?;
    let message = say!(
        "The run ends before the event or write at {at}, so the figures leave that out.",
        "{at} 的事件或写入发生在模拟结束之后，不计入各项指标。",
        at = Moment(last)
    );
    Some(lengthen(outcome, "after-the-end", message, last))
}

pub(super) fn unused_rows(outcome: &Outcome) -> Option<Finding> {
    const CODE: &str = "imported-rows-unused";
    let rows = |count| Counted(count, ["imported write", "imported writes", "条导入的写入"]);
    match (outcome.workload.late_rows, outcome.workload.unclaimed_rows) {
        (0, 0) => None,
        (0, unclaimed) => {
            let message = say!(
                "The run leaves out {rows}, for projects that are not in the scenario.",
                "有 {rows}不属于场景中的任何项目，未参与模拟。",
                rows = rows(unclaimed)
            );
            Some(Finding::new(CODE, Severity::Warning, Path::of("project"), message))
        }
        (late, _) => {
            let message = say!(
                "The run ends before {rows}, which the figures leave out.",
                "有 {rows}发生在模拟结束之后，不计入各项指标。",
                rows = rows(late)
            );
            Some(lengthen(outcome, CODE, message, outcome.design.log()?.last_write()))
        }
    }
}

/// A finding whose fix extends the run to the midnight after `past`. It has no fix if that run would be too large.
pub(super) fn lengthen(outcome: &Outcome, code: &str, message: Message, past: SimTime) -> Finding {
    let (path, duration) = (Path::of("duration"), past.next_midnight());
    let total = outcome.total();
    let work = (total.writes + total.copies) as f64 * duration.seconds() / outcome.design.scenario.duration.seconds();
    let change = (duration <= SimTime::MAX && limits::WRITES.check(work).is_ok())
        .then(|| Patch::set_time(path.clone(), duration));
    Finding::new(code, Severity::Warning, path, message)
        .fix(say!("run for {duration}", "模拟 {duration}", duration), change)
}
