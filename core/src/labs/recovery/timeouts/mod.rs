//! The plan of timeouts and retries: the policy that does the least harm over all the worksheet's failures, and none on
//! a healthy day. `docs/failure-analysis.md` gives the method.

mod policy;
mod table;

use serde::{Deserialize, Serialize};

use self::policy::Policy;
pub(super) use self::policy::{round_up, written};
use self::table::CallRow;
use super::Worksheet;
use super::scenario::Likelihood;
use super::trials::{FailureMode, Harm, Portion, Runs, Standing, Trial, Trials};
use crate::base::{Counted, Few, Lower, Message, Path, Problem, Script, Stress};
use crate::report::{Amount, Fix, Unit};
use crate::scenario::{Document, Node, Patch};

/// The timeouts come from a run with the scenario's seed, so they are checked with so many others.
const HEALTHY_DAYS: u64 = 3;
/// On those days, a plan may fail or degrade this share of the requests more than the present settings do.
const HEALTHY_MARGIN: f64 = 0.001;
/// Harms of one failure that differ by less than this are not told apart.
const HARM_MARGIN: f64 = 0.05;
/// A run that hits a limit counts as this much harm.
const RUNAWAY_HARM: f64 = 10.0;

/// What one candidate's settings did under one failure.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Score {
    harm: f64,
    /// Writes and messages that are lost or done twice.
    data: u64,
    stays_down: bool,
}

#[derive(Clone, Serialize, Deserialize)]
struct Candidate {
    /// The present settings have none.
    policy: Option<Policy>,
    changes: Vec<Patch>,
    calls: Vec<CallRow>,
    /// The requests that fail or get a default answer on the healthy days.
    unwell: u64,
    /// How the scenario stands to its goal under its own faults, or none if that run hits a limit.
    standings: Option<Vec<Standing>>,
}

/// The runs of every candidate under a portion of the failures. The present settings are the first candidate.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct TimeoutTrials {
    title: Option<String>,
    doubt: Option<Message>,
    candidates: Vec<Candidate>,
    healthy_requests: u64,
    /// Each failure, with its weight and the score of each candidate.
    failures: Vec<(FailureMode, f64, Vec<Score>)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TimeoutPlan {
    title: Option<String>,
    pub sentence: Message,
    /// Why the plan is no proof.
    pub doubt: Option<Message>,
    /// Absent if the present settings are the best that was tried.
    pub fix: Option<Fix>,
    /// The mean harm now, and with the plan.
    harm: [f64; 2],
    /// Each call, now and with the plan.
    calls: Vec<[CallRow; 2]>,
    /// The table of all that was tried. Its first row is the headings.
    pub candidates: Vec<Vec<Message>>,
}

fn score(trials: &Trials, runs: &Runs) -> Score {
    let measure = |trial: &Trial| {
        trial.result.as_ref().map_or(Score { harm: RUNAWAY_HARM, data: 0, stays_down: true }, |analysis| {
            let (counts, harm) = (trials.impact(analysis), trials.harm(analysis).weighted.min(RUNAWAY_HARM));
            let stays_down = analysis.availability.has_recovered() == Some(false);
            Score { harm, data: counts.lost_or_repeated(), stays_down }
        })
    };
    runs.worst(measure, |a, b| Score {
        harm: a.harm.max(b.harm),
        data: a.data.max(b.data),
        stays_down: a.stays_down || b.stays_down,
    })
}

impl TimeoutTrials {
    pub fn run(document: &Document, portion: Portion) -> Script<Self> {
        Trials::script(document, async move |trials| {
            if let Some(lack) = trials.lack_of_baseline() {
                return Err(Problem::new(lack).hint(say!(
                    "Timeouts are planned from the latency of a healthy run.",
                    "超时时间要根据正常运行时的延迟来规划。"
                )));
            }
            let title = trials.root.get("title").and_then(Node::scalar).map(Into::into);
            let mut tested = Self { title, doubt: trials.doubt(), ..Self::default() };
            for policy in [None].into_iter().chain(Policy::all().map(Some)) {
                tested.add(trials, policy)?;
            }
            let (modes, days) = (portion.of(FailureMode::all(trials.design())), portion.of(1..=HEALTHY_DAYS));
            trials.expect((modes.len() + days.len() + 1) * tested.candidates.len());
            for candidate in portion.of(&mut tested.candidates) {
                candidate.standings = trials.standings(&candidate.changes).await.ok();
            }
            for day in days {
                tested.run_healthy_day(trials, day).await?;
            }
            for mode in modes {
                let weight = match mode.likelihood(&trials.root) {
                    Some(Likelihood::High) => 9.0,
                    Some(Likelihood::Medium) | None => 3.0,
                    Some(Likelihood::Low) => 1.0,
                };
                tested.failures.push((mode, weight, Vec::new()));
            }
            for candidate in &tested.candidates {
                for (mode, _, scores) in &mut tested.failures {
                    scores.push(score(trials, &trials.run(mode, &candidate.changes).await));
                }
            }
            Ok(tested)
        })
    }

    /// Adds a candidate, unless an earlier policy gives the same settings.
    fn add(&mut self, trials: &Trials, policy: Option<Policy>) -> Result<(), Problem> {
        let mut changes = policy.map(|policy| policy.changes(trials)).unwrap_or_default();
        changes.retain(|change| change.value.is_some() || trials.root.find(&change.path).is_some());
        trials.root.key_all(&mut changes);
        if self.candidates.iter().all(|known| known.changes != changes) {
            let calls = CallRow::all(trials, &trials.changed_design(&changes)?);
            self.candidates.push(Candidate { policy, changes, calls, unwell: 0, standings: Some(Vec::new()) });
        }
        Ok(())
    }

    async fn run_healthy_day(&mut self, trials: &Trials, day: u64) -> Result<(), Problem> {
        let seed = Patch::set(Path::of("seed"), trials.design().scenario.seed.wrapping_add(day).to_string());
        for candidate in &mut self.candidates {
            let day = trials.healthy_day(&[&candidate.changes[..], std::slice::from_ref(&seed)].concat()).await?;
            let totals = day.run.totals();
            candidate.unwell += day.failed() + day.hanging() + totals.degraded + totals.discarded() + day.duplicated();
            self.healthy_requests += if candidate.policy.is_none() { day.run.metrics.requests } else { 0 };
        }
        Ok(())
    }

    fn joined(portions: Vec<Self>) -> Self {
        let join = |mut all: Self, portion: Self| {
            for (sum, part) in all.candidates.iter_mut().zip(portion.candidates) {
                sum.unwell += part.unwell;
                sum.standings = sum.standings.take().zip(part.standings).map(|(a, b)| [a, b].concat());
            }
            all.healthy_requests += portion.healthy_requests;
            all.failures.extend(portion.failures);
            all
        };
        let mut all = portions.into_iter().reduce(join).unwrap_or_default();
        // Sums must not depend on how the runs were shared out.
        all.failures.sort_by(|a, b| a.0.cmp(&b.0));
        all
    }

    fn mean_harm(&self, candidate: usize) -> f64 {
        let weights: f64 = self.failures.iter().map(|(_, weight, _)| weight).sum();
        self.failures.iter().map(|(_, weight, scores)| weight * scores[candidate].harm).sum::<f64>() / weights.max(1.0)
    }

    /// Why a candidate cannot be the plan, whatever its harm.
    fn objection(&self, candidate: usize) -> Option<Message> {
        let allowed = self.candidates[0].unwell as f64 + HEALTHY_MARGIN * self.healthy_requests as f64;
        let sum =
            |index: usize, read: fn(&Score) -> u64| self.failures.iter().map(|it| read(&it.2[index])).sum::<u64>();
        let rises = |read| sum(candidate, read) > sum(0, read);
        let [now, then] = [0, candidate].map(|index| self.candidates[index].standings.as_deref());
        match () {
            () if Standing::worsens(now, then) => {
                Some(say!("Leaves a goal missed or not proven", "会使目标不达标或无法证实"))
            }
            () if self.candidates[candidate].unwell as f64 > allowed => {
                Some(say!("Fails more requests with no fault", "无故障时失败的请求更多"))
            }
            () if rises(|score| score.data) => Some(say!("Loses or repeats more data", "丢失或重复的数据更多")),
            () if rises(|score| score.stays_down.into()) => {
                Some(say!("Stays down after more failures", "无法恢复的情况更多"))
            }
            () => None,
        }
    }
}

fn percent(share: f64) -> Amount {
    Amount(Unit::Percent, (share * 1000.0).round() / 1000.0)
}

impl TimeoutPlan {
    /// Whether a plan for one scenario holds for the other. Unlike a worksheet, it depends on the likelihoods, the
    /// goals, and the faults under which those are checked.
    pub fn holds_for(made_from: &Node, root: &Node) -> bool {
        let is_same = |key: &str| {
            let [then, now] = [made_from, root].map(|root| root.find(&Path::of(key)).unwrap_or(Node::EMPTY));
            then.says_the_same(now)
        };
        let clients = root.get("client").and_then(Node::items).unwrap_or_default();
        let has_goal = clients.iter().chain([root]).any(|part| part.get("goal").is_some());
        Worksheet::holds_for(made_from, root)
            && is_same("worksheet.rating")
            && is_same("goal")
            && (!has_goal || is_same("fault"))
    }

    /// Chooses the plan from the trials of all the portions.
    pub fn of(portions: Vec<TimeoutTrials>) -> Self {
        let tested = TimeoutTrials::joined(portions);
        let (count, now) = (tested.candidates.len(), tested.mean_harm(0));
        let sound = (1..count).filter(|index| tested.objection(*index).is_none());
        let best =
            sound.reduce(|best, next| if tested.mean_harm(next) < 0.99 * tested.mean_harm(best) { next } else { best });
        // At the same harm, a policy is worth having if it mends a missing timeout or a flag.
        let problems = |index: usize| tested.candidates[index].calls.iter().filter(|call| !call.is_tidy()).count();
        let is_worth_it = |best: &usize| match problems(*best) < problems(0) {
            true => tested.mean_harm(*best) <= 1.02 * now,
            false => tested.mean_harm(*best) < 0.98 * now,
        };
        let chosen = best.filter(is_worth_it).unwrap_or(0);
        let (plan, harm) = (&tested.candidates[chosen], [now, tested.mean_harm(chosen)]);
        let label =
            |candidate: &Candidate| candidate.policy.map_or(say!("The present settings", "当前设置"), Policy::label);
        let row = |(index, candidate): (usize, &Candidate)| {
            let note = if index == chosen { Some(say!("✓ Chosen", "✓ 选用")) } else { tested.objection(index) };
            vec![label(candidate), Message::of(&percent(tested.mean_harm(index))), note.unwrap_or_default()]
        };
        let headings =
            vec![say!("Settings tried", "尝试过的设置"), say!("Mean harm", "平均影响程度"), say!("Result", "结果")];
        Self {
            title: tested.title.clone(),
            sentence: sentence(&tested, chosen, label(plan)),
            doubt: tested
                .doubt
                .clone()
                .map(|lack| lack.then(say!("So this plan is not proven.", "因此这些建议未经证实。"))),
            fix: (chosen > 0).then(|| Fix { label: label(plan), changes: plan.changes.clone() }),
            harm,
            calls: tested.candidates[0]
                .calls
                .iter()
                .zip(&plan.calls)
                .map(|(now, then)| [now.clone(), then.clone()])
                .collect(),
            candidates: [headings].into_iter().chain(tested.candidates.iter().enumerate().map(row)).collect(),
        }
    }
}

fn sentence(tested: &TimeoutTrials, chosen: usize, label: Message) -> Message {
    let failures = Counted(tested.failures.len(), ["failure", "failures", "种故障"]);
    let [now, then] = [0, chosen].map(|candidate| percent(tested.mean_harm(candidate)));
    if chosen == 0 {
        return say!(
            "{keep}. Their mean harm over {failures} is {now}. Each policy that was tried is either no better, or ruled out by a side effect.",
            "{keep}。在 {failures}下，平均影响程度为 {now}；尝试过的其他设置要么没有改善，要么另有代价。",
            keep = Stress(say!("Keep the present settings", "保持当前设置")),
            failures,
            now
        );
    }
    let result = say!(
        "{label}. Over {failures}, the mean harm goes from {now} to {then}. In {days} runs with no fault, {unwell} of {requests} requests fail or get a default answer, against {unwell_now} with the present settings.",
        "{label}。在 {failures}下，平均影响程度从 {now} 变为 {then}。另做了 {days} 次无故障模拟，{requests} 个请求中有 {unwell} 个失败或降级（当前设置为 {unwell_now} 个）。",
        label = Stress(label),
        failures,
        now,
        then = Stress(then),
        days = HEALTHY_DAYS,
        unwell = tested.candidates[chosen].unwell,
        requests = tested.healthy_requests,
        unwell_now = tested.candidates[0].unwell
    );
    let calls = tested.candidates[0].calls.iter().zip(&tested.candidates[chosen].calls);
    let result = match calls.filter(|(now, then)| then.retries_connections() && !now.retries_connections()).count() {
        0 => result,
        count => result.then(say!(
            "Calls that will try a second instance if they cannot connect: {count}.",
            "另有 {count} 个调用改为在建连失败时换一个实例重试。",
            count
        )),
    };
    let worse = tested.failures.iter().filter(|(_, _, scores)| scores[chosen].harm > scores[0].harm + HARM_MARGIN);
    let worse = worse.map(|(mode, _, scores)| {
        let [now, then] = [0, chosen].map(|candidate| Harm::show(scores[candidate].harm));
        say!(
            "{name} ({kind}: {now} → {then})",
            "{name}（{kind}：{now} → {then}）",
            name = mode.target,
            kind = Lower(mode.label()),
            now,
            then
        )
    });
    match worse.collect::<Vec<_>>() {
        worse if worse.is_empty() => result,
        worse => result.then(say!(
            "These failures do more harm than before: {worse}.",
            "以下故障的影响会变大：{worse}。",
            worse = Few(worse)
        )),
    }
}
