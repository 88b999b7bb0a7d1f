//! The verdict's answer about time: where it goes now, and what the best fix would leave.

use super::model::{Outcome, TimeRange, Times};
use super::observed::Observation;
use super::scene::strategy_label;
use crate::base::{Message, Share, SimTime, Stress, excerpt};
use crate::report::{Answer, Severity};

/// Skew is the cause of a slow query if it loses at least this share of the time.
const LOST_SHARE: f64 = 0.1;

/// A prediction has no more than two good digits, so an hour is rounded to 5 min and 10 min to whole minutes.
pub(super) fn roughly(seconds: f64) -> SimTime {
    let step = [(3600.0, 300.0), (600.0, 60.0), (60.0, 5.0), (10.0, 1.0), (1.0, 0.1)]
        .into_iter()
        .find(|step| seconds >= step.0);
    SimTime::from_seconds(step.map_or(seconds, |(_, step)| (seconds / step).round() * step))
}

pub(super) fn range(range: TimeRange) -> Message {
    say!("{low} to {high}", "{low}至 {high}", low = roughly(range.low), high = roughly(range.high))
}

pub(super) fn answer(run: &Outcome) -> Option<Answer> {
    let (design, times) = (run.design(), run.chosen().times.filter(|_| !run.input.data.lacks_rows())?);
    let as_run = design.observed.as_ref().filter(|_| run.chosen().is_as_observed);
    let mut answer = as_run.map_or_else(|| predicted(run, times), observed);
    let best = run.ranked().into_iter().next().filter(|best| !best.is_chosen() && best.is_usable());
    if let Some((best, after)) = best.and_then(|best| Some((best, best.executed.times?))) {
        answer.sentence = answer.sentence.then(say!(
            "With “{fix}”, the query would take about {time} ({range}).",
            "改用策略“{fix}”，查询约需 {time}（{range}）。",
            fix = strategy_label(best),
            time = Stress(roughly(after.query.likely)),
            range = range(after.query),
        ));
    }
    Some(answer)
}

fn predicted(run: &Outcome, times: Times) -> Answer {
    let took = run.design().scenario.observed.took.map(SimTime::seconds);
    let took = took.or(run.design().observed.as_ref().map(|observed| observed.query().seconds()));
    let sentence = say!(
        "The query would take about {query} ({range}), of which the join takes {join}. The real run took {took}.",
        "查询约需 {query}（{range}），其中关联占 {join}。实测耗时为 {took}。",
        query = Stress(roughly(times.query.likely)),
        range = range(times.query),
        join = roughly(times.join.likely),
        took = SimTime::from_seconds(took.unwrap_or_default()),
    );
    Answer {
        label: say!("About {time}", "约 {time}", time = roughly(times.query.likely)),
        severity: Some(Severity::Info),
        sentence,
    }
}

fn observed(observed: &Observation) -> Answer {
    let (query, seconds) = (observed.query(), SimTime::from_seconds);
    let opening = match query.is_finished {
        true => say!("The query took {time}", "查询耗时 {time}", time = Stress(seconds(query.seconds()))),
        false => say!(
            "The query had not ended after {time}",
            "查询运行 {time}仍未结束",
            time = Stress(seconds(query.seconds()))
        ),
    };
    let opening = say!(
        "{opening}, and the join of {tables} took {time} of that.",
        "{opening}，其中 {time}用于此关联（{tables}）。",
        opening,
        tables = observed.join().describe(),
        time = seconds(observed.stage().seconds()),
    );
    let slowest = query.slowest_stage().filter(|stage| stage.id != observed.stage().id).map(|stage| {
        say!(
            "The slowest stage is {id} ({label}), with {time}.",
            "最慢的是 {label}（编号 {id}），耗时 {time}。",
            id = stage.id.to_string(),
            label = excerpt(&stage.label),
            time = seconds(stage.seconds())
        )
    });
    let (label, severity, cause) = match query.all_lost_seconds() {
        None => (
            say!("Cause not shown", "原因不明"),
            Severity::Info,
            say!(
                "The plan has no rows or times per node, so the time lost to skew is not known.",
                "执行计划中没有各节点的行数和耗时，无法得知倾斜损失了多少时间。"
            ),
        ),
        Some(lost) if lost >= LOST_SHARE * query.seconds() || observed.stage().unfinished_tasks > 0 && lost > 0.0 => (
            say!("Time lost to skew", "时间耗在倾斜上"),
            Severity::Warning,
            match [lost, query.lost_seconds(observed.stage())].map(roughly) {
                [all, own] if all <= own => say!(
                    "Skew in this join costs the query {all}.",
                    "此关联的倾斜使查询多花了 {all}。",
                    all = Stress(all)
                ),
                [all, own] => say!(
                    "Skew costs the query {all}, of which {own} is in this join.",
                    "倾斜使查询多花了 {all}，其中此关联占 {own}。",
                    all = Stress(all),
                    own
                ),
            },
        ),
        Some(lost) => (
            say!("Skew is not the cause", "原因不在倾斜"),
            Severity::Info,
            say!(
                "The time is {not}: skew accounts for only {share} of the query's time.",
                "时间{not}：倾斜只占查询耗时的 {share}。",
                not = Stress(say!("not lost to skew", "并非耗在倾斜上")),
                share = Share(lost / query.seconds().max(1e-3))
            ),
        ),
    };
    Answer { label, severity: Some(severity), sentence: slowest.into_iter().fold(opening.then(cause), Message::then) }
}
