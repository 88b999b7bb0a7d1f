//! Copies that a timeout cuts off.

use super::{names_of, projects_where};
use crate::base::{Bytes, Message, SimTime, Stress};
use crate::labs::replication::model::{Outcome, Shortage, TimedCopy};
use crate::report::{Finding, Severity};
use crate::scenario::Patch;

pub(super) fn never_lands(outcome: &Outcome) -> Option<Finding> {
    let design = &outcome.design;
    let hopeless = outcome.overload.and_then(|overload| match overload.shortage {
        Shortage::Time(copy) => Some(copy),
        _ => None,
    });
    let TimedCopy { project, unit, bytes, restarts } = hopeless.or(outcome.stuck_copy())?;
    let (timeout, alone) = (design.projects()[project].copy_timeout?, outcome.time_alone(bytes.into(), 1, project)?);
    let unit = Stress(outcome.workload.unit_name(design, unit));
    let message = match hopeless {
        Some(_) => say!(
            "A copy of {unit} takes {alone} even with the whole link, but it times out after {timeout} and starts again from byte 0. It never finishes, and blocks the copies behind it.",
            "{unit} 的一次复制即使独占专线也要 {alone}，但超过 {timeout}就会被中断并从头重传，因此永远无法完成，还会阻塞排在其后的复制。",
            unit,
            alone,
            timeout,
        ),
        None => say!(
            "A copy of {unit} has timed out {restarts} times, and has not finished. It would take {alone} with the whole link, but gets too little bandwidth to finish within {timeout}.",
            "{unit} 的一次复制已被中断 {restarts} 次，至今未完成。独占专线时它需要 {alone}，但实际分到的带宽太少，无法在 {timeout}内传完。",
            unit,
            restarts = restarts as usize,
            alone,
            timeout,
        ),
    };
    let finding = Finding::new("copy-never-lands", Severity::Error, design.path(project, "copy_timeout"), message);
    let finding = if hopeless.is_some() { finding } else { finding.unproven() };
    let (label, change) = longer_timeout(outcome, project, alone.max(timeout).times(2));
    Some(finding.fix(label, [change]))
}

pub(super) fn restarts(outcome: &Outcome) -> Option<Finding> {
    let (design, stats) = (&outcome.design, &outcome.record.metrics.systems);
    let found =
        projects_where(design, |index, _| stats[index].cut_off > 0).filter(|_| never_lands(outcome).is_none())?;
    let message = say!(
        "Copies of {names} time out and start again from byte 0. That happens {count} times, and wastes {bytes} of traffic.",
        "{names} 的复制因超时被中断并从头重传，共 {count} 次，浪费了 {bytes} 的流量。",
        names = names_of(design, &found),
        count = outcome.total().cut_off,
        bytes = Bytes(outcome.total().cut_off_bytes),
    );
    let finding = Finding::new("copy-restarts", Severity::Warning, design.path(found[0], "copy_timeout"), message);
    let (label, change) = longer_timeout(outcome, found[0], stats[found[0]].copying_max);
    Some(finding.fix(label, [change]))
}

/// Sets the timeout to the next usual time, or removes it if none is long enough.
fn longer_timeout(outcome: &Outcome, project: usize, least: SimTime) -> (Message, Patch) {
    let path = outcome.design.path(project, "copy_timeout");
    match SimTime::usual().find(|time| *time >= least) {
        Some(time) => {
            (say!("raise the copy timeout to {time}", "把复制超时改为 {time}", time), Patch::set_time(path, time))
        }
        None => (say!("remove the timeout", "取消复制超时"), Patch::remove(path)),
    }
}
