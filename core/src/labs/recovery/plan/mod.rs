//! How much load the system can heal under, and the least that must change. `docs/planning.md` gives the method.

mod adjustments;
mod change;
mod load;

use super::RecoveryLab;
use super::availability::{self, RequestCounts};
use crate::base::Problem;
use crate::lab::{self, Evaluation, Plan, Solution, Solver};
use crate::report::{Figure, Summary, Unit};

type Planner<'a> = lab::Planner<'a, RecoveryLab>;
/// A run of the scenario with some changes made.
type Rerun = Evaluation<RecoveryLab>;

#[rustfmt::skip]
pub(crate) static FIGURES: &[Figure] = &[
    Figure::new("max_healing_rate_per_s", Unit::PerSecond, ["Highest rate that recovers", "能恢复的最高请求速率",
        "The sum over the clients that have a rate. Null if the system recovers at none of the loads tried.", "按速率发送的各客户端之和；任何负载下都不能恢复则为空。"]).more_is_better(),
    Figure::new("max_healing_load", Unit::Percent, ["Highest load that recovers", "能恢复的最高负载",
        "As a share of the scenario's own load.", "相对于场景当前负载的比例。"]).more_is_better(),
    Figure::new("settings_to_change", Unit::Count, ["Settings to change", "需调整的设置数",
        "The fewest settings that must change to meet the goal. Null if two are not enough.", "达标最少要调整几项设置；一两项不够则为空。"]),
];

#[derive(Clone, Copy)]
struct EndState {
    /// The success rate of the last answered requests: overall, or for the worst client if that is lower.
    success: Option<f64>,
    /// No more requests are unanswered than their usual latency explains. Figures count only answered requests, so a
    /// long timeout or delay could otherwise hide failures past the end of the run.
    is_settled: bool,
    /// `None` if there is no request to judge by.
    has_healed: Option<bool>,
    /// A backlog is growing when the clients stop, whether or not it drains afterwards.
    falls_behind: bool,
    /// The backlog is still long, but draining, when the run ends.
    is_draining: bool,
}

/// A client's own success rate counts only if it has at least this many final requests.
const ENOUGH: u64 = 100;

impl EndState {
    fn of(rerun: &Rerun) -> Self {
        let (run, availability) = (&rerun.outcome.run, &rerun.outcome.availability);
        let [last_tenth, end] = [9, 10].map(|tenths| run.design.sending_at(tenths));
        let cohorts = run.metrics.cohorts.iter().flat_map(|cohorts| &cohorts.all);
        let late = cohorts.filter(|cohort| cohort.start >= last_tenth);
        let unanswered: f64 = late.clone().map(|cohort| f64::from(cohort.pending_at_end)).sum();
        let all: f64 = late.map(|cohort| f64::from(cohort.unanswered + cohort.succeeded + cohort.failed)).sum();
        let latency = rerun.summary.get("latency_p50_s").number().unwrap_or(0.0);
        let is_settled = unanswered == 0.0 || unanswered <= all * (0.05 + 2.0 * latency / (end - last_tenth).seconds());

        let staying = availability.services.iter().filter(|service| service.last_arrival >= last_tenth);
        let lasts = staying.map(|service| service.last);
        let total = lasts.clone().fold(RequestCounts::default(), RequestCounts::plus);
        let shares = lasts.filter(|last| last.finished() >= ENOUGH).chain([total]);
        let is_sound = is_settled && availability.never_healthy().is_none();
        Self {
            success: shares.filter_map(RequestCounts::share).reduce(f64::min),
            is_settled,
            has_healed: availability.has_recovered().map(|has_recovered| has_recovered && is_sound),
            falls_behind: availability::falls_behind(run),
            is_draining: availability.draining.is_some(),
        }
    }
}

impl Solver for RecoveryLab {
    async fn plan(planner: &Planner<'_>) -> Result<Plan, Problem> {
        let design = &planner.outcome.run.design;
        let (count, change) = change::smallest(planner, design).await?;
        let (share, load) = load::highest(planner, design).await?;
        let rate = load::rate(design).zip(share).map(|(rate, share)| rate * share);
        let values = [rate.into(), share.into(), count.map(|count| count as u128).into()];
        Ok(Plan {
            solution: if count.is_some() { Solution::Found } else { Solution::None },
            summary: Summary(FIGURES.iter().map(|figure| figure.name.into()).zip(values).collect()),
            exhibits: [change].into_iter().chain(load).collect(),
        })
    }
}
