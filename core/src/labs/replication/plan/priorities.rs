//! Advice on link priorities: systems with stricter goals go first.

use super::trials::Trials;
use super::{bandwidth, link, passes, settings};
use crate::base::{BitRate, Few, Message, Problem, SimTime, Stress, Text, sort_by_rank};
use crate::labs::replication::configuration::how_to_prioritise;
use crate::labs::replication::scenario::Priority;
use crate::report::{Exhibit, Status};

/// Priorities are advised if they save at least this share of the least bandwidth.
const WORTHWHILE: f64 = 0.05;
/// The boundaries between priorities are tried at this many of the distinct goals, the strictest first.
const MOST_BOUNDARIES: usize = 4;

pub(super) struct BestPriorities {
    pub priorities: Vec<Priority>,
    /// They meet the goals on the present link, under the present policies.
    pub meets_goal_now: bool,
}

/// Each way to divide the systems by their RPO goals into two or three priorities, with those that have two first.
fn candidates(trials: &Trials) -> Vec<Vec<Priority>> {
    let design = &trials.design;
    let goal = |system| design.rpo_goal(system).unwrap_or(SimTime::NEVER);
    let protected = (0..design.systems().len()).filter(|system| design.system(*system).is_protected);
    let mut goals: Vec<_> = protected.map(goal).collect();
    sort_by_rank(&mut goals, |goal| goal.0);
    goals.dedup();
    goals.pop();
    goals.truncate(MOST_BOUNDARIES);
    let divided = |high: SimTime, normal: SimTime| {
        let priority = |system| match goal(system) {
            _ if !design.system(system).is_protected => design.priority(system),
            goal if goal <= high => Priority::High,
            goal if goal <= normal => Priority::Normal,
            _ => Priority::Low,
        };
        (0..design.systems().len()).map(priority).collect::<Vec<_>>()
    };
    let two = goals.iter().map(|high| divided(*high, SimTime::NEVER));
    let three = goals
        .iter()
        .flat_map(|high| goals.iter().filter(move |normal| *normal > high).map(|normal| divided(*high, *normal)));
    // A stream lags as soon as it is held back, where a copy may have time to spare.
    let by_kind = |system| if system < design.projects().len() { Priority::Normal } else { Priority::High };
    let streams_first = (!design.streams().is_empty()).then(|| (0..design.systems().len()).map(by_kind).collect());
    let equal = vec![Priority::Normal; design.systems().len()];
    let mut candidates = vec![trials.own_priorities()];
    for candidate in two.chain(streams_first).chain([equal]).chain(three) {
        if !candidates.contains(&candidate) {
            candidates.push(candidate);
        }
    }
    candidates.split_off(1)
}

/// The priorities that meet the goals on the present link, or else on the smallest, if they beat the scenario's own.
/// Where no link is enough under the present policies, it is the first candidate, for a search of policies to build on.
pub(super) async fn best(trials: &mut Trials<'_>) -> Option<BestPriorities> {
    let (own, candidates) = (trials.own_settings(), candidates(trials));
    let first = candidates.first()?.clone();
    let mut best = None::<(bool, f64, Vec<Priority>)>;
    for priorities in [trials.own_priorities()].into_iter().chain(candidates) {
        trials.variant.priorities.clone_from(&priorities);
        let meets_goal = trials.read(None, &own).await.is_some_and(|result| result.meets_goal());
        let least =
            bandwidth::roughly(trials, &own, |result| result.holds).await.map_or(f64::INFINITY, |rate| rate.0 as f64);
        let is_better = |(best_meets, best_least, _): &(bool, f64, _)| {
            if meets_goal == *best_meets { least < best_least * (1.0 - WORTHWHILE) } else { meets_goal }
        };
        if best.as_ref().is_none_or(is_better) {
            best = Some((meets_goal, least, priorities));
        }
    }
    trials.variant.priorities = trials.own_priorities();
    match best? {
        (false, least, _) if least.is_infinite() => Some(BestPriorities { priorities: first, meets_goal_now: false }),
        (_, _, priorities) if priorities == trials.variant.priorities => None,
        (meets_goal_now, _, priorities) => Some(BestPriorities { priorities, meets_goal_now }),
    }
}

/// `least` is the least bandwidth under the scenario's own priorities.
pub(super) async fn advice(
    trials: &mut Trials<'_>,
    best: &BestPriorities,
    least: Option<BitRate>,
) -> Result<Option<Exhibit>, Problem> {
    let own = std::mem::replace(&mut trials.variant.priorities, best.priorities.clone());
    let exhibit = advise(trials, best.meets_goal_now, least).await;
    trials.variant.priorities = own;
    exhibit
}

async fn advise(
    trials: &mut Trials<'_>,
    meets_goal_now: bool,
    before: Option<BitRate>,
) -> Result<Option<Exhibit>, Problem> {
    let own = trials.own_settings();
    let Some(least) = bandwidth::least(trials, &own, |result| result.holds).await else { return Ok(None) };
    let (mut changes, Some(opening)) = (trials.changes(&own), changed(trials)) else { return Ok(None) };
    let instead = before.map(|rate| say!(", instead of {rate}", "（原为 {rate}）", rate = rate.literal()));
    let sentence = opening.then(say!(
        "The goals are then met if replication has {least} or more{instead}.",
        "这样，复制可用带宽不低于 {least} 即可达标{instead}。",
        least = Stress(least.literal()),
        instead = instead.unwrap_or_default()
    ));
    let rerun = trials.planner.evaluate(&changes).await?;
    let (sentence, label) = if meets_goal_now && passes(&rerun) {
        let is_needed = trials.planner.now.status == Status::Missed;
        let enough = is_needed.then(|| say!("The present link is then enough.", "现有专线因此够用。"));
        let sentence = enough.into_iter().fold(sentence, Message::then).then(settings::confirmation(&rerun));
        (sentence, say!("these priorities", "建议的优先级"))
    } else if let Ok((order, rerun)) = link::order(trials, least, &changes).await? {
        changes.extend(order.changes());
        (sentence.then(order.sentence(trials, &rerun)), say!("the priorities and the link", "优先级与专线"))
    } else {
        return Ok(None);
    };
    let luck = trials.planner.luck(&changes, passes).await?;
    let exhibit = Exhibit::new("priorities", Text("Link priorities", "专线优先级"), sentence.then(how_to_prioritise()));
    Ok(Some(exhibit.offering(label, changes).warning(luck)))
}

/// The step that gives the systems the priorities being tried, if those are not their own.
pub(super) fn changed(trials: &Trials) -> Option<Message> {
    let design = &trials.design;
    let clause = |priority: &Priority| {
        let systems = design.systems().zip(&trials.variant.priorities);
        let moved = systems.filter(|(system, new)| *new == priority && system.priority != *priority);
        let names = Some(Few(moved.map(|(system, _)| system.name).collect())).filter(|names| !names.0.is_empty())?;
        let level = Text(priority.choice().word, priority.choice().label.1);
        Some(say!("{names} {level} priority", "把 {names} 设为{level}优先级", names, level))
    };
    let clauses = Priority::ALL.iter().filter_map(clause);
    let clauses = clauses.reduce(|first, next| say!("{first}, and {next}", "{first}，{next}", first, next))?;
    Some(say!("Give {clauses}.", "请{clauses}。", clauses = Stress(clauses)))
}
