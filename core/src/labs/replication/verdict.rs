//! The answer in a sentence or two.

use super::figures::Scope;
use super::findings::{METADATA_LATENCY, standby_filling};
use super::model::{Bottleneck, Outcome, Overload, Shortage};
use super::scenario::Design;
use crate::base::{Bytes, Counted, Few, Message, Moment, SimTime, Stress};
use crate::report::{Amount, Bound, Finding, Unit};

pub(super) fn verdict(outcome: &Outcome, missed_bound: Option<&Finding>) -> Message {
    let design = &outcome.design;
    let projects = design.projects();
    let misses_rpo = outcome.misses_rpo();
    let unconfirmed = projects.iter().filter(|project| project.is_unconfirmed()).count();
    let unprotected: Vec<_> =
        projects.iter().filter(|project| !project.is_protected()).map(|project| &project.name.0).collect();
    let mut verdict = if design.systems().len() == 0 {
        say!(
            "There is nothing to protect yet: add a project or a log stream, or import your data.",
            "还没有需要保护的数据：请添加项目或日志流，或导入数据。"
        )
    } else if unprotected.len() == design.systems().len() {
        let all = Stress(say!("everything", "全部数据"));
        say!(
            "Nothing is replicated, so a site failure would lose {all}.",
            "没有任何项目在复制，机房故障将丢失{all}。",
            all
        )
    } else if unprotected.is_empty() {
        describe_rpo(outcome, misses_rpo)
    } else {
        let names = Stress(Few(unprotected));
        say!("Not protected at all: {names}. For the rest:", "完全未受保护：{names}。其余项目：", names)
            .then(describe_rpo(outcome, misses_rpo))
    };
    if design.studies_failures() {
        verdict = after_a_failure(outcome).into_iter().fold(verdict, Message::then);
    }
    let discarded = Bytes(outcome.total().discarded);
    if let Some(finding) = missed_bound {
        verdict = verdict.then(&finding.message);
    } else if outcome.misses_later() {
        let later = Stress(say!("later days miss the goal", "后续几天不达标"));
        verdict = verdict.then(say!("But in a longer run, {later}.", "但延长模拟后，{later}。", later));
    } else if discarded > Bytes(0) {
        verdict = verdict.then(say!(
            "{bytes} is copied and then thrown away, counting both directions.",
            "双向合计有 {bytes} 复制后又被丢弃。",
            bytes = Stress(discarded)
        ));
    } else if !design.has_rpo_goal() && !design.bounds.is_empty() && outcome.has_writes() {
        let figures = Few(design.bounds.iter().map(Bound::label).collect());
        verdict =
            verdict.then(say!("These figures meet the goal: {figures}.", "以下指标符合目标：{figures}。", figures));
    }
    verdict = standby_filling(outcome).iter().fold(verdict, |verdict, finding| verdict.then(&finding.message));
    if unconfirmed > 0 {
        verdict = verdict.then(say!(
            "Replication settings are {unconfirmed} for {projects}.",
            "有 {projects}的复制配置{unconfirmed}。",
            unconfirmed = Stress(say!("unconfirmed", "尚未确认")),
            projects = Counted(unconfirmed, ["project", "projects", "个项目"])
        ));
    }
    if design.has_maxcompute() && design.scenario.link.latency > METADATA_LATENCY {
        verdict = verdict.then(say!(
            "But the link's {latency} for the two sites to share metadata.",
            "但专线{latency}，两个机房无法同步元数据。",
            latency = Stress(say!("latency is too high", "时延过高"))
        ));
    }
    verdict
}

fn describe_rpo(outcome: &Outcome, misses_goal: bool) -> Message {
    let design = &outcome.design;
    if let Some(overload) = outcome.overload {
        let behind = say!(
            "Replication {behind}, so RPO grows without limit: {shortage}.",
            "复制{behind}，RPO 会不断增大：{shortage}。",
            behind = Stress(say!("falls behind", "跟不上写入")),
            shortage = shortage(outcome, overload),
        );
        let spared = design.systems().filter(|system| system.priority < overload.priority);
        let spared = Some(Few(spared.map(|system| system.name).collect())).filter(|names| !names.0.is_empty());
        let spared = spared.map(|names| {
            say!("Systems with a higher priority are not affected: {names}.", "{names} 的优先级更高，不受影响。", names)
        });
        return spared.into_iter().fold(behind.then(name_bottleneck(overload.limit)), Message::then);
    }

    // The system that decides the verdict: the furthest over its goal, or else the most exposed.
    let metrics = &outcome.record.metrics.systems;
    let most_exposed = (0..metrics.len()).rev().max_by_key(|index| metrics[*index].judged_rpo()).unwrap_or_default();
    let index = outcome.late_systems().first().map_or(most_exposed, |late| late.index);
    if !outcome.has_writes() {
        let unknown = Stress(say!("unknown", "无从得知"));
        return say!("RPO is {unknown}: no writes are given yet.", "还没有任何写入信息，RPO {unknown}。", unknown);
    }
    if outcome.seeding_systems().iter().any(|index| design.rpo_goal(*index).is_some()) {
        return seeding(outcome).then(say!(
            "No RPO goal can be met during seeding. To check RPO after seeding, turn off “Starts empty”.",
            "全量同步期间无法满足任何 RPO 目标。要评估同步完成后的 RPO，请关闭“初始为空”。"
        ));
    }
    let Some(delay) = metrics[index].judged() else {
        let nothing = Stress(say!("no writes", "不会丢失任何写入"));
        return say!("A site failure would lose {nothing}.", "机房故障{nothing}。", nothing);
    };
    let goal = design.rpo_goal(index);
    let worst = format_rpo(delay.age(), goal);
    let worst = match delay.has_landed {
        true => say!("{worst}", " {worst}", worst),
        false => say!("at least {worst}", "至少 {worst}", worst),
    };
    let rising = match delay.landed_at > design.scenario.duration {
        true => Some(say!(
            "This comes from the write at {at}, which is still waiting when the run ends. The figures count only up to the end of the run.",
            "这个值来自 {at} 的写入，它在模拟结束时仍未到达备机房；各项指标只统计到模拟结束。",
            at = Moment(delay.written_at)
        )),
        false => {
            (!delay.has_landed).then(|| say!("RPO is still rising when the run ends.", "模拟结束时 RPO 仍在上升。"))
        }
    };
    let scope = (metrics.len() > 1).then(|| say!(" in {name}", "{name} 中", name = name_with_kind(design, index)));
    let against = goal.map(|goal| say!(", against a goal of {goal}", "，目标为 {goal}", goal = goal.exact()));
    let mut sentence = say!(
        "A site failure could lose {worst} of data{scope}{against}.",
        "机房故障可能丢失{scope}{worst}的数据{against}。",
        worst = Stress(worst),
        scope = scope.unwrap_or_default(),
        against = against.unwrap_or_default(),
    );
    sentence = rising.into_iter().fold(sentence, Message::then);
    if design.scenario.standby.starts_empty {
        sentence = seeding(outcome).then(sentence);
    }
    let cause = Scope::system(outcome, index).bottleneck().filter(|_| misses_goal || goal.is_none());
    cause.map(name_bottleneck).into_iter().fold(sentence, Message::then)
}

/// What lasting writes lack, as a clause.
pub(super) fn shortage(outcome: &Outcome, overload: Overload) -> Message {
    let design = &outcome.design;
    let project = overload.system.and_then(|index| design.projects().get(index));
    let whose = |system| say!(" to {name}", "{name} 的", name = name_with_kind(design, system));
    let whose = overload.system.map(whose).unwrap_or_default();
    match overload.shortage {
        Shortage::Bandwidth { needed, available } => say!(
            "writes{whose} need {needed}, but only {available} is available",
            "{whose}写入需要 {needed}，而可用带宽只有 {available}",
            whose,
            needed,
            available,
        ),
        Shortage::Copies { per_second } => say!(
            "writes{whose} need {needed} copies per hour, but each takes {start_up} to start, {at_once} at a time",
            "{whose}写入每小时需要复制 {needed} 次，而每次启动就要 {start_up}，并发数只有 {at_once}",
            whose,
            needed = Amount(Unit::Count, per_second * 3600.0),
            start_up = project.map(|project| design.copy_start_up(project)).unwrap_or_default(),
            at_once = project.map_or(1, |project| design.copies_at_once(project)),
        ),
        Shortage::Room => say!("the standby has no room for the copies", "备机房没有空间存放副本"),
        Shortage::Time(copy) => say!(
            "a copy of {unit} cannot finish within its timeout of {timeout}",
            "{unit} 的复制无法在 {timeout}的超时时间内完成",
            unit = outcome.workload.unit_name(design, copy.unit),
            timeout = project.and_then(|project| project.copy_timeout).unwrap_or_default(),
        ),
    }
}

/// A system's name. Chinese puts its kind first.
fn name_with_kind(design: &Design, system: usize) -> Message {
    let name = design.system(system).name;
    if system < design.projects().len() {
        say!("{name}", "项目 {name}", name)
    } else {
        say!("{name}", "日志流 {name}", name)
    }
}

/// When service and protection return, after the worst of the failures examined.
fn after_a_failure(outcome: &Outcome) -> Option<Message> {
    let failures = outcome.failures();
    let slowest = failures.iter().max_by_key(|failure| failure.rto.unwrap_or(SimTime::NEVER))?;
    let service = slowest.rto.map_or_else(
        || slowest.recovery(),
        |rto| match outcome.design.scenario.failure.is_empty() {
            true => say!("Service returns within {rto}.", "服务在 {rto}内恢复。", rto = Stress(rto)),
            false => say!(
                "After a failure at a listed time ({times}), service returns within {rto}.",
                "若在所列时刻（{times}）发生故障，服务在 {rto}内恢复。",
                times = Few(failures.iter().map(|failure| failure.at).collect()),
                rto = Stress(rto)
            ),
        },
    );
    let longest = failures.iter().max_by_key(|failure| failure.reprotect.unwrap_or(SimTime::NEVER))?;
    Some(service.then(longest.protection()))
}

fn seeding(outcome: &Outcome) -> Message {
    match outcome.seeded_at() {
        Some(time) => say!(
            "Seeding takes {time}, and until then whole tables are at risk.",
            "全量同步需要 {time}，在此之前整张表都可能丢失。",
            time = Stress(time)
        ),
        None => say!(
            "Seeding does not finish in this run, so whole tables stay at risk.",
            "全量同步在模拟期内未能完成，整张表仍可能丢失。"
        ),
    }
}

pub(super) fn name_bottleneck(cause: Bottleneck) -> Message {
    say!("The bottleneck is {cause}.", "瓶颈是{cause}。", cause = cause.choice().label)
}

/// An RPO as text. It is written in full if rounding would hide that it is over the goal.
pub(super) fn format_rpo(worst: SimTime, goal: Option<SimTime>) -> Message {
    let is_hidden = goal.is_some_and(|goal| worst > goal && Message::of(&worst) == Message::of(&goal));
    let up_to_second = (worst + SimTime::SECOND - SimTime(1)).floor(SimTime::SECOND);
    if is_hidden { up_to_second.exact() } else { Message::of(&worst) }
}

/// An RPO as text. It is only a lower bound if the write has not landed.
pub(super) fn at_least(worst: SimTime, has_landed: bool) -> Message {
    if has_landed { Message::of(&worst) } else { say!("at least {worst}", "至少 {worst}", worst) }
}
