//! Copying more than is needed.

use super::{names_of, projects_where, scan_label};
use crate::base::{Bytes, SimTime, Stress};
use crate::labs::replication::model::Outcome;
use crate::labs::replication::scenario::{EventAction, TableFields, Trigger};
use crate::report::{Amount, Finding, Severity, Unit};
use crate::scenario::Patch;

pub(super) fn amplification(outcome: &Outcome) -> Option<Finding> {
    let (design, metrics) = (&outcome.design, &outcome.record.metrics.systems);
    let mut found =
        projects_where(design, |_, project| project.is_maxcompute() && project.trigger() == Trigger::EveryChange)?;
    let scanned = outcome.bytes_under_scans();
    let sent = |index: usize| metrics[index].sent - metrics[index].wasted;
    found.retain(|index| scanned[*index] > 0 && sent(*index) >= 2 * scanned[*index]);
    let first = *found.first()?;
    let sent: u128 = found.iter().copied().map(sent).sum();
    let scanned: u128 = found.iter().map(|index| scanned[*index]).sum();
    let interval_of = |index: usize| design.projects()[index].scan_meta_interval.value;
    let message = say!(
        "Each write to {names} copies its whole table or partition, which sends {sent}. That is {times} as much as a scan every {interval} would send (about {scanned}). With scans, however, writes wait for the next scan.",
        "{names} 的每次写入都会复制整张表或整个分区，共发送 {sent}，是每 {interval}同步一次（约 {scanned}）的 {times}。不过改为定时复制后，写入要等到下一次扫描才会复制。",
        names = names_of(design, &found),
        sent = Bytes(sent),
        scanned = Bytes(scanned),
        times = Amount(Unit::Times, sent as f64 / scanned as f64),
        interval = interval_of(first),
    );
    let (mut changes, mut intervals) = (Vec::new(), Vec::new());
    for index in found.iter().copied() {
        changes.push(Patch::set(design.path(index, "enable_event"), "false"));
        // The interval must leave time for copying: the time of one copy, or half of the goal if that is more.
        let copy = metrics[index].judged().and_then(|worst| outcome.time_alone(worst.bytes.into(), 1, index));
        let copy = copy.unwrap_or_default();
        let fits = |goal| SimTime::usual().rfind(|interval| *interval + copy.max(*interval) <= goal);
        let goal = design.rpo_goal(index);
        let shorter = goal.and_then(fits).filter(|interval| *interval < interval_of(index));
        changes.extend(shorter.map(|interval| design.set_interval(index, interval)));
        intervals.push(shorter.unwrap_or(interval_of(index)));
    }
    let finding = Finding::new("event-amplification", Severity::Warning, design.path(first, "enable_event"), message);
    Some(finding.fix(scan_label(&intervals), changes))
}

/// A large unpartitioned table whose repeated copies are most of the traffic.
pub(super) fn unpartitioned(outcome: &Outcome) -> Option<Finding> {
    const LARGE: u128 = 100_000_000_000;
    const PARTITIONS: usize = 30;
    let metrics = &outcome.record.metrics;
    let mut tables = metrics.tables.iter().enumerate();
    let (table, stats) =
        tables.find(|(_, stats)| stats.superseded > 0 && 2 * (stats.sent - stats.wasted) > metrics.total.sent)?;
    let delay = stats.worst.filter(|delay| outcome.workload.is_whole(delay.unit) && stats.live >= LARGE)?;
    let entry = &outcome.workload.tables[table];
    let message = say!(
        "{name} is unpartitioned, so every copy moves the whole {size}.",
        "{name} 没有分区，每次复制都要传输整整 {size}。",
        name = Stress(outcome.workload.unit_name(&outcome.design, delay.unit)),
        size = Bytes(stats.live),
    );
    let finding = |path| Finding::new("unpartitioned-table", Severity::Warning, path, message);
    if !entry.is_declared {
        return Some(finding(outcome.design.path(entry.project, "imported_as")));
    }
    let path = outcome.design.path(entry.project, "table").join(entry.name.as_str()).join("partitions");
    let label = say!("split it into {count} partitions", "拆成 {count} 个分区", count = PARTITIONS);
    Some(finding(path.clone()).fix(label, [Patch::set(path, PARTITIONS.to_string())]))
}

pub(super) fn interval_ignored(outcome: &Outcome) -> Option<Finding> {
    let design = &outcome.design;
    let is_rescheduled = |name: &str| {
        let mut events = design.events().filter(|(_, event)| event.applies_to(name));
        events.any(|(_, event)| event.action == EventAction::SetPolicy && event.switches_to_scans())
    };
    let found = projects_where(design, |_, project| match project.trigger() {
        Trigger::EveryChange => {
            project.scan_meta_interval.is_stated && design.storm(project).is_none() && !is_rescheduled(&project.name.0)
        }
        Trigger::Scan(_) => false,
    })?;
    let message = say!(
        "The scan interval of {names} has no effect while {setting}.",
        "{setting}，{names} 的同步间隔不再生效。",
        names = names_of(design, &found),
        setting = match found.iter().all(|index| design.projects()[*index].is_maxcompute()) {
            true => say!("EnableEvent is on", "开启 EnableEvent 后"),
            false => say!("every change is copied", "改为实时复制后"),
        }
    );
    let path = |index: &usize| design.path(*index, "scan_meta_interval");
    let finding = Finding::new("interval-ignored", Severity::Info, path(&found[0]), message);
    Some(finding.fix(say!("remove the interval", "删除同步间隔"), found.iter().map(path).map(Patch::remove)))
}

pub(super) fn unknown_changes(outcome: &Outcome) -> Option<Finding> {
    let design = &outcome.design;
    let is_unknown = |table: &TableFields| table.writes.is_some() && table.changed.is_none() && table.growth.is_none();
    let found = projects_where(design, |index, project| {
        let has_unknown = project.imported_as.is_some() || project.table.iter().any(is_unknown);
        !project.is_maxcompute() && project.changed_share.is_none() && has_unknown && outcome.is_written(index)
    })?;
    let message = say!(
        "{names} uses incremental copies, but you have not said how much a write changes. Each copy is therefore counted as a whole table or partition.",
        "{names} 使用增量复制，但没有填写每次写入的变化量，因此每次复制仍按整张表或整个分区计算。",
        names = names_of(design, &found)
    );
    Some(Finding::new("changes-unknown", Severity::Warning, design.path(found[0], "changed_share"), message))
}
