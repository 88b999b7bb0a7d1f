//! Data that is less safe than it should be.

use super::streams::serve_first;
use super::{names_of, projects_where, scan_label, systems_where};
use crate::base::{Few, Message, Moment, Path, SimTime, Stress};
use crate::labs::replication::model::{Bottleneck, LateSystem, Outcome, Shortage};
use crate::labs::replication::scenario::{Design, EventAction, Trigger};
use crate::labs::replication::verdict::{format_rpo, name_bottleneck, shortage};
use crate::report::{Finding, Severity};
use crate::scenario::Patch;

pub(super) fn falls_behind(outcome: &Outcome) -> Option<Finding> {
    let (design, overload) = (&outcome.design, outcome.overload.filter(|it| it.limit != Bottleneck::Timeout)?);
    let mut message = say!(
        "The backlog keeps growing: {shortage}.",
        "积压会不断增长：{shortage}。",
        shortage = shortage(outcome, overload)
    );
    if let Some(log) = design.log().filter(|log| log.len() > 0) {
        message = message.then(say!(
            "The write rate is averaged over the {span} of imported writes.",
            "写入速率取导入记录在 {span}内的平均值。",
            span = log.last_write()
        ));
    }
    let path = path_of(outcome, overload.limit, overload.system.unwrap_or_default());
    let finding = Finding::new("falls-behind", Severity::Error, path, message);
    if let (Shortage::Copies { per_second }, Some(project)) = (overload.shortage, overload.system) {
        return Some(copy_more_at_once(
            finding,
            design,
            project,
            per_second * design.copy_start_up(&design.projects()[project]).seconds(),
        ));
    }
    let is_rewriting = |index: usize| {
        let demand = outcome.workload.projects[index].demand;
        demand.every_version.bytes > demand.new_data.bytes
    };
    let rewriting = projects_where(design, |index, project| match project.trigger() {
        Trigger::EveryChange => is_rewriting(index) && overload.system.is_none_or(|held| held == index),
        Trigger::Scan(_) => false,
    });
    let changes = rewriting.into_iter().flatten().map(|index| Patch::set(design.path(index, "enable_event"), "false"));
    Some(finding.fix(say!("copy on a schedule", "改为定时复制"), changes))
}

pub(super) fn rpo_missed(outcome: &Outcome) -> Option<Finding> {
    let (design, late) = (&outcome.design, outcome.late_systems());
    let missed = |path, message| Finding::new("rpo-missed", Severity::Error, path, message);
    let with_goal = systems_where(design, &|index| design.rpo_goal(index).is_some())?;
    if outcome.falls_behind_a_goal() {
        let message = say!(
            "No RPO goal can be met while replication falls behind.",
            "复制跟不上写入时，任何 RPO 目标都无法保证。"
        );
        return Some(missed(Path::of("goal.rpo"), message));
    }
    let seeding: Vec<_> = outcome.seeding_systems().into_iter().filter(|index| with_goal.contains(index)).collect();
    if !seeding.is_empty() {
        let message = say!(
            "Until the first full copy of {names} finishes, a site failure loses whole tables, so no RPO goal can be met. To set a goal for that copy, put an upper limit on “Seeding time” (seeded_s).",
            "{names} 全量同步完成之前，机房故障会丢失整张表，无法满足任何 RPO 目标。要为全量同步设定目标，请给“全量同步用时”（seeded_s）设置上限。",
            names = names_of(design, &seeding)
        );
        return Some(missed(Path::of("standby.starts_empty"), message));
    }
    let Some(LateSystem { index: first, goal }) = late.first().copied() else {
        let unprotected: Vec<_> = with_goal.into_iter().filter(|index| !design.system(*index).is_protected).collect();
        let message = say!(
            "With no copy on the standby, {names} cannot meet an RPO goal.",
            "{names} 在备机房没有副本，无法满足 RPO 目标。",
            names = names_of(design, &unprotected)
        );
        return Some(missed(design.path(*unprotected.first()?, "replicated"), message));
    };

    let delay = outcome.record.metrics.systems[first].judged()?;
    let cause = outcome.bottleneck(delay);
    let mut message = say!(
        "A write to {unit} at {at} is at risk for {worst}, over the goal of {goal}.",
        "{unit} 在 {at} 的写入有 {worst}未受保护，超过了 {goal}的目标。",
        unit = Stress(match design.projects().get(first) {
            Some(_) => outcome.workload.unit_name(design, delay.unit),
            None => Message::of(design.system(first).name),
        }),
        at = Moment(delay.written_at),
        worst = format_rpo(delay.age(), Some(goal)),
        goal = goal.exact(),
    );
    message = message.then(match delay.queued_at - delay.written_at {
        _ if !delay.has_landed => {
            say!("Even then, the write has not reached the standby.", "到那时，这次写入仍未到达备机房。")
                .then(name_bottleneck(cause))
        }
        SimTime::ZERO => name_bottleneck(cause),
        scan => say!(
            "It waits {scan} for a scan, then {copy} to be queued and copied.",
            "其中等待扫描 {scan}，排队和复制 {copy}。",
            scan,
            copy = delay.landed_at - delay.queued_at
        ),
    });
    if late.len() > 1 {
        let others: Vec<_> = late[1..].iter().map(|late| late.index).collect();
        let names = names_of(design, &others);
        message = message.then(say!("Also over the goal: {names}.", "同样未达标的还有：{names}。", names));
    }
    let finding = missed(path_of(outcome, cause, first), message);
    if cause == Bottleneck::StartUp {
        let copies = f64::from(outcome.record.metrics.systems[first].backlog_copies_max);
        let needed = copies * design.copy_start_up(&design.projects()[first]).seconds() / goal.seconds();
        return Some(copy_more_at_once(finding, design, first, needed));
    }
    let intervals: Option<Vec<_>> = late.iter().map(|late| shorter_interval(outcome, *late)).collect();
    let Some(intervals) = intervals else {
        return Some(serve_first(finding, design, &late.iter().map(|late| late.index).collect::<Vec<_>>()));
    };
    let changes = late.iter().zip(&intervals).map(|(late, interval)| design.set_interval(late.index, *interval));
    Some(finding.fix(scan_label(&intervals), changes))
}

/// Adds a fix that doubles the copies at once, from the present number or from the number `needed` for start-up alone,
/// whichever is more. That leaves time for sending.
fn copy_more_at_once(finding: Finding, design: &Design, project: usize, needed: f64) -> Finding {
    let at_once = design.copies_at_once(&design.projects()[project]) as f64;
    let count = (2.0 * at_once.max(needed)).ceil().min(100.0) as u64;
    finding.fix(
        say!("run {count} copies at once", "把并发复制数改为 {count}", count),
        [Patch::set(design.path(project, "copies_at_once"), count.to_string())],
    )
}

/// The longest usual interval that leaves time for the queueing and copying that the run saw.
fn shorter_interval(outcome: &Outcome, LateSystem { index, goal }: LateSystem) -> Option<SimTime> {
    let present = outcome.design.projects().get(index)?.trigger().scan_interval()?;
    let copying = outcome.record.metrics.systems[index].copying_max;
    // When scans come faster than copies end, a write also waits out the copy before its own.
    SimTime::usual().rfind(|interval| *interval < present && copying.max(*interval) + copying <= goal)
}

fn path_of(outcome: &Outcome, cause: Bottleneck, project: usize) -> Path {
    match cause {
        Bottleneck::Link | Bottleneck::HugeUnit => Path::of("link.bandwidth"),
        Bottleneck::Cap => Path::of("link.cap"),
        Bottleneck::BusyPrimary => Path::of("primary.copy_rate"),
        Bottleneck::Outage => {
            let outages = outcome.design.events().filter(|(_, event)| event.action == EventAction::LinkDown);
            outages.take(1).fold(Path::of("event"), |events, (index, _)| events.join(index))
        }
        Bottleneck::Instances => outcome.design.path(project, "instance_count"),
        Bottleneck::StartUp => outcome.design.path(project, "copies_at_once"),
        Bottleneck::Timeout => outcome.design.path(project, "copy_timeout"),
        Bottleneck::FullStandby => Path::of("standby.capacity"),
        Bottleneck::Interval => outcome.design.path(project, "scan_meta_interval"),
    }
}

pub(super) fn unprotected(outcome: &Outcome) -> Option<Finding> {
    let design = &outcome.design;
    let projects = design.projects();
    let found = projects_where(design, |_, project| !project.is_protected())?;
    let described = Few(projects.iter().filter_map(|project| project.describe_unprotected()).collect());
    let message = say!(
        "A site failure would lose all of {projects}.",
        "机房故障将丢失以下项目的全部数据：{projects}。",
        projects = described
    );
    let has_goal = found.iter().any(|index| design.rpo_goal(*index).is_some());
    let path = design.path(found[0], if projects[found[0]].multi_cluster { "replicated" } else { "multi_cluster" });
    let switched_off = found.iter().filter(|index| projects[**index].multi_cluster);
    let changes = switched_off.map(|index| Patch::set(design.path(*index, "replicated"), "true"));
    let finding =
        Finding::new("unprotected-project", if has_goal { Severity::Error } else { Severity::Warning }, path, message);
    Some(finding.fix(say!("switch replication on", "开启复制"), changes))
}
