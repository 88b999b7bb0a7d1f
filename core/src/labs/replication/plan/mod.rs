//! The plan: which link to order, and which policies and priorities to set. `docs/planning.md` gives the method.

mod bandwidth;
mod link;
mod policies;
mod priorities;
mod savings;
mod settings;
mod trials;

use self::trials::Trials;
use super::ReplicationLab;
use crate::base::{BitRate, Message, Problem, Text};
use crate::lab::{Evaluation, Plan, Planner, Solution, Solver};
use crate::report::{Exhibit, Figure, Finding, Severity, Status, Summary, Unit, Value};

#[rustfmt::skip]
pub(crate) static FIGURES: &[Figure] = &[
    Figure::new("min_bandwidth_bps", Unit::Rate, ["Minimum bandwidth", "最低带宽",
        "The goals are met at this bandwidth and at any higher one, with the present copy policies, no cap and no other traffic.",
        "沿用现有的复制策略、不限速且没有其他流量时，带宽不低于此值就能始终达标。"]),
    Figure::new("min_bandwidth_p90_bps", Unit::Rate, ["Bandwidth for 90% of the time", "90% 时间达标的带宽",
        "The minimum bandwidth if the RPO goals need to be met only 90% of the time.", "只要求 90% 的时间满足 RPO 目标时，所需的最低带宽。"]),
];

/// A run of the scenario with some advice applied.
type Rerun = Evaluation<ReplicationLab>;

impl Solver for ReplicationLab {
    async fn plan(planner: &Planner<'_, Self>) -> Result<Plan, Problem> {
        let mut trials = Trials::new(planner)?;
        let summary = |rates: [Option<BitRate>; 2]| {
            let values = rates.map(|rate| rate.map_or(Value::Null, |rate| Value::Number(rate.0 as f64)));
            Summary(FIGURES.iter().map(|figure| figure.name.into()).zip(values).collect())
        };
        if !trials.design.has_goal() {
            let ask = say!(
                "There is nothing to solve for yet: set an RPO goal (goal.rpo).",
                "还没有可求解的目标：请先设置 RPO 目标（goal.rpo）。"
            );
            planner.pace.expect(25, 1.0);
            let mut exhibits = vec![Exhibit::new("goal", Text("Goal", "目标"), ask)];
            exhibits.extend(settings::trade_off(&mut trials).await);
            return Ok(Plan { solution: Solution::NeedsGoal, summary: summary([None; 2]), exhibits });
        }

        if !planner.outcome.has_writes() && !trials.design.scenario.standby.starts_empty {
            let ask = say!(
                "No replicated table is written in this run, so the plan cannot size a link or choose a policy. Import TASKS_HISTORY and TUNNELS_HISTORY, or fill in each table's “Writes”.",
                "本次模拟中，已开启复制的表没有任何写入，无法据此确定带宽和策略。请导入 TASKS_HISTORY 和 TUNNELS_HISTORY，或填写各表的“写入”。"
            );
            let exhibits = vec![Exhibit::new("writes", Text("Writes", "写入"), ask).failing()];
            return Ok(Plan { solution: Solution::None, summary: summary([None; 2]), exhibits });
        }

        let own = trials.own_settings();
        planner.pace.expect(if trials.can_be_erratic(&own) { 700 } else { 180 }, 0.55);
        let least = bandwidth::least(&mut trials, &own, |result| result.holds).await;
        let mostly = bandwidth::least(&mut trials, &own, |result| result.mostly_holds).await;
        planner.pace.expect(20, 0.58);
        let mut exhibits = vec![link::advice(&mut trials, least, mostly).await?.warning(storms(&trials))];
        planner.pace.expect(100, 0.68);
        let better = priorities::best(&mut trials).await;
        if let Some(better) = &better {
            exhibits.extend(priorities::advice(&mut trials, better, least).await?);
        }
        planner.pace.expect(trials.affordable_runs().min(200), 0.9);
        if trials.projects().iter().any(|project| project.is_protected()) || trials.design.streams().is_empty() {
            let policies = settings::advice(&mut trials, better).await?;
            let is_unsolved = least.is_none() && policies.severity == Some(Severity::Error);
            exhibits.push(policies);
            if is_unsolved {
                exhibits.extend(link::with_other_policies(&mut trials).await?);
            }
            trials.variant.priorities = trials.own_priorities();
        }
        let mut exhibits: Vec<_> = exhibits.into_iter().map(|exhibit| exhibit.warning(unproven(&trials))).collect();
        exhibits.sort_by_key(|exhibit| exhibit.severity == Some(Severity::Error));
        planner.pace.expect(70, 1.0);
        if let Some(least) = least {
            exhibits.extend(savings::advice(&mut trials, least).await);
        }
        exhibits.extend(settings::trade_off(&mut trials).await);
        let solution = if least.is_some() { Solution::Found } else { Solution::None };
        Ok(Plan { solution, summary: summary([least, mostly]), exhibits })
    }
}

/// Whether a rerun confirms the advice. Missing evidence does not count against it, because `unproven` warns of that.
fn passes(rerun: &Rerun) -> bool {
    let mut doubts = rerun.findings.iter().filter(|finding| finding.voids_proof);
    rerun.status != Status::Missed && doubts.all(wants_evidence)
}

fn wants_evidence(finding: &Finding) -> bool {
    [
        "no-writes",
        "protection-unconfirmed",
        "scan-timing",
        "stream-rates-partial",
        "stream-peak-left-out",
        "stream-size-unknown",
        "stream-rates-coarse",
        "apply-rate-unknown",
        "no-failover-steps",
    ]
    .contains(&finding.code.as_str())
}

/// A warning about the missing evidence that any advice depends on.
fn unproven(trials: &Trials) -> Option<Message> {
    let findings = trials.planner.now.findings.iter();
    let doubts = findings.filter(|finding| wants_evidence(finding));
    let doubts = doubts.map(|finding| finding.message.clone()).reduce(Message::then)?;
    Some(say!("With the present inputs, the goal is not proven.", "按目前的输入，目标未经证实。").then(doubts))
}

fn storms(trials: &Trials) -> Option<Message> {
    Some(say!(
        "This includes the needless copies that the wrong cluster names in {names} cause. First correct the names and restart the replication service.",
        "这里计入了 {names} 因集群名称写错而产生的多余复制。请先修正名称并重启复制服务。",
        names = trials.storms()?
    ))
}
