//! One failure: what was measured, and the verdict on it.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

use super::headroom::Headroom;
use super::single_point;
use crate::base::{Lower, Message, SimTime, Text, list};
use crate::labs::recovery::design::{Reach, Setting};
use crate::labs::recovery::fit::ClientFit;
use crate::labs::recovery::model::Outcome;
use crate::labs::recovery::scenario::{FaultKind, Likelihood, Role};
use crate::labs::recovery::telemetry::{AlarmSource, LogEvent};
use crate::labs::recovery::trials::{FailureMode, Harm, Impact, Trial, Trials};
use crate::labs::recovery::{Analysis, detection};
use crate::scenario::{Patch, choice};

choice! {
    /// Worst first.
    #[derive(Serialize, Deserialize)]
    enum Verdict {
        Runaway = "runaway", "Exceeds the simulator's limits", "超出模拟上限";
        LosesData = "loses-data", "Loses data", "数据丢失";
        StaysDown = "stays-down", "Stays down", "无法恢复";
        Duplicates = "duplicates", "Duplicates", "重复执行";
        HalfDone = "half-done", "Partial writes", "部分写入";
        NotProven = "not-proven", "Not proven", "未经证实";
        Undetected = "undetected", "Fails with no alarm", "失败且无告警";
        Recovers = "recovers", "Fails, then recovers", "失败后恢复";
        Slowed = "slowed", "Slowed", "变慢";
        Tolerated = "tolerated", "Tolerated", "不受影响";
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TestedFailure {
    pub mode: FailureMode,
    pub(super) likelihood: Option<Likelihood>,
    pub(super) detection: Message,
    pub(super) detect: Option<SimTime>,
    pub(super) recovery: Message,
    pub(super) recover: Option<SimTime>,
    pub(super) counts: Impact,
    /// A run that hit a limit has no measure of harm, and ranks first.
    pub(super) harm: Option<Harm>,
    pub(super) diagnostics: Message,
    pub(super) verdict: Verdict,
    /// The result does not depend on an unconfirmed setting, a component in no zone, or an optimistic model.
    pub(super) is_proven: bool,
    /// It is unknown if the run cannot tell.
    pub(super) is_single_point: Option<bool>,
    /// What a longer fault shows. That is tried only if the short one shows no single point.
    pub(super) headroom: Headroom,
    /// The changes that turn the scenario into this run.
    pub changes: Vec<Patch>,
}

impl TestedFailure {
    pub(super) async fn new(trials: &Trials, mode: &FailureMode) -> Self {
        let runs = trials.run(mode, &[]).await;
        let mut tested = runs.worst(|trial| Self::of_run(trials, mode.clone(), trial), Self::with_burst);
        if tested.is_single_point == Some(false) {
            tested.headroom = Headroom::after(trials, mode, &[], &runs).await;
            tested.diagnostics = tested.headroom.warning().into_iter().fold(tested.diagnostics, Message::then);
            tested.is_single_point = match tested.headroom {
                Headroom::Enough => Some(false),
                Headroom::Unknown => None,
                Headroom::Lacking => Some(true),
            };
        }
        tested
    }

    /// Adds what a shorter fault did amid a burst. It may have ended before its alarm or its failover.
    fn with_burst(self, mut burst: Self) -> Self {
        if self.detect.is_some() && burst.detect.is_none() {
            (burst.detect, burst.detection) = (self.detect, self.detection.clone());
            burst.verdict = if burst.verdict == Verdict::Undetected { Verdict::Recovers } else { burst.verdict };
        }
        let is_single_point = self.is_single_point;
        let is_worse = (burst.verdict, -burst.weighted_harm()) < (self.verdict, -self.weighted_harm());
        let (worse, other) = if is_worse { (burst, self) } else { (self, burst) };
        Self {
            is_single_point,
            is_proven: worse.is_proven && other.is_proven,
            counts: worse.counts.max(other.counts),
            recover: worse
                .recover
                .and(worse.recover.max(other.recover))
                .filter(|_| other.verdict != Verdict::StaysDown),
            harm: worse.harm.zip(other.harm).map(|(worse, other)| worse.max(other)),
            ..worse
        }
    }

    fn of_run(trials: &Trials, mode: FailureMode, Trial { changes, result }: &Trial) -> Self {
        let mut tested = Self {
            likelihood: mode.likelihood(&trials.root),
            is_single_point: single_point::judge(trials, &mode, None),
            mode,
            detection: say!("none", "无"),
            detect: None,
            recovery: say!("none", "无"),
            recover: None,
            counts: Impact::default(),
            harm: None,
            diagnostics: Message::default(),
            verdict: Verdict::Runaway,
            is_proven: true,
            headroom: Headroom::Enough,
            changes: changes.clone(),
        };
        match result {
            Ok(analysis) => tested.measure(trials, analysis),
            Err(problem) => tested.diagnostics = problem.message.clone(),
        }
        tested
    }

    fn measure(&mut self, trials: &Trials, analysis: &Analysis) {
        let (run, healthy, harm) = (&analysis.run, &trials.healthy, trials.harm(analysis));
        self.counts = trials.impact(analysis);
        let Impact { failed, lost, duplicated, dead_lettered: dead, half_done } = self.counts;
        let has_baseline = trials.lack_of_baseline().is_none();
        let is_down = has_baseline && analysis.availability.has_recovered() == Some(false);
        let is_tested = analysis.availability.untested.is_empty();
        let fails = failed + dead > 0 || !analysis.availability.outages.is_empty();
        let waits_longer = |client: usize| {
            let at = |run: &Outcome, percent| run.metrics.latency_of(client).percentile(percent).unwrap_or_default();
            at(run, 90).times(2) > at(&healthy.run, 90).times(3) || at(run, 99) > at(&healthy.run, 99).times(2)
        };
        let deepest = |run: &Outcome| (0..run.steps()).map(|step| run.backlog(step)).max().unwrap_or(0);
        let usual = deepest(&healthy.run);
        let is_slower = run.design.with_role(Role::Client).any(waits_longer)
            || deepest(run) > usual + usual.min(5 * usual.isqrt()) + 20;
        self.detect = analysis.detection.delay(run);
        self.recover = analysis.availability.time_to_recover().filter(|_| has_baseline && is_tested);
        self.is_proven = !rests_on_guesses(&self.mode, analysis, healthy);
        self.is_single_point = single_point::judge(trials, &self.mode, Some((analysis, &harm)));
        self.verdict = match () {
            () if lost > 0 || run.design.wholly_lost().is_some() => Verdict::LosesData,
            () if is_down => Verdict::StaysDown,
            () if duplicated > 0 => Verdict::Duplicates,
            () if half_done > 0 => Verdict::HalfDone,
            () if !has_baseline || !is_tested || analysis.unsettled() > 0 => Verdict::NotProven,
            () if fails && self.detect.is_none() => Verdict::Undetected,
            () if fails => Verdict::Recovers,
            () if !self.is_proven => Verdict::NotProven,
            () if is_slower || !harm.clients.is_empty() => Verdict::Slowed,
            // The run was lengthened because messages had to wait for their locks to expire.
            () if run.design.duration() > healthy.run.design.duration() => Verdict::Slowed,
            () => Verdict::Tolerated,
        };
        if self.verdict == Verdict::Slowed && !harm.clients.is_empty() {
            self.recover = self.recover.max(trials.time_of_late_answers(run));
        }
        if let Some(alarm) = analysis.detection.first_true {
            self.detection = detection::source(run, alarm.component, alarm.trigger);
        }
        let lasts = trials.window.end - run.design.first_fault().unwrap_or(trials.window.start);
        let outlasts_fault = self.recover.is_some_and(|time| time.times(10) >= lasts.times(9));
        self.recovery = recovery(analysis, healthy, self.verdict, outlasts_fault);
        let lost_whole = run.design.wholly_lost().map(|(_, sentence)| sentence);
        self.diagnostics = lost_whole.into_iter().fold(analysis.diagnosis.sentence(), Message::then);
        self.harm = Some(harm);
    }

    pub(super) fn weighted_harm(&self) -> f64 {
        self.harm.as_ref().map_or(f64::INFINITY, |harm| harm.weighted)
    }

    pub(super) fn clients(&self) -> &[(String, f64)] {
        self.harm.as_ref().map_or(&[], |harm| &harm.clients)
    }

    /// A sort key with the worst first.
    pub(super) fn rank(&self) -> impl Ord {
        let likelihood = self.likelihood.unwrap_or(Likelihood::Medium);
        (Reverse(Harm::percent(self.weighted_harm())), self.verdict, likelihood, &self.mode)
    }
}

/// A whole component that fails at once, and sends no load elsewhere, does the same whatever the capacities and timeouts.
pub(super) fn rests_on_guesses(mode: &FailureMode, analysis: &Analysis, healthy: &Analysis) -> bool {
    use FaultKind::{LostAck, Partition, Slow, Stall, Surge};
    let (design, unconfirmed) = (&analysis.run.design, analysis.run.design.unconfirmed());
    if design.lack_of_placement().is_some() || unconfirmed.iter().any(|(_, setting)| *setting == Setting::ReplicaLag) {
        return true;
    }
    let mut loads = analysis.run.meters.iter().zip(&healthy.run.meters);
    let needs_capacity = mode.is_one_instance
        || mode.is_zone
        || matches!(mode.kind, Partition | Stall | LostAck | Slow | Surge)
        || loads.any(|(now, usual)| now.offered > usual.offered + usual.offered / 50)
        || (0..analysis.run.steps())
            .any(|step| analysis.run.backlog(step) > 2 * healthy.run.backlog(step.min(healthy.run.steps() - 1)) + 20);
    if needs_capacity && !ClientFit::flattered(&healthy.run).is_empty() {
        return true;
    }
    needs_capacity && !unconfirmed.is_empty() && {
        let reach = Reach::new(design);
        // Whatever shares a caller with the target can be held up by it.
        let callers: Vec<_> =
            (0..design.components.len()).filter(|from| reach.meets(*from, &design.faults[0])).collect();
        unconfirmed.iter().any(|(owner, _)| callers.iter().any(|caller| reach.joins(*caller, *owner)))
    }
}

type Counter = fn(&Outcome) -> u64;

/// The protections that did more than in the healthy run.
fn recovery(analysis: &Analysis, healthy: &Analysis, verdict: Verdict, outlasts_fault: bool) -> Message {
    let (run, start) = (&analysis.run, analysis.run.design.first_fault());
    let mut means = Vec::new();
    let entries = run.metrics.journal.entries.iter().filter(|entry| Some(entry.at) >= start);
    let acted = entries.filter_map(|entry| match entry.what {
        LogEvent::Acts(action) if action >= run.design.scenario.event.len() => {
            Some(run.design.actions[action].kind.choice().label)
        }
        LogEvent::Alarm(AlarmSource::Breaker(_)) => Some(Text("breaker", "熔断")),
        LogEvent::Alarm(AlarmSource::Shed) => Some(Text("load shedding", "丢弃久等请求")),
        LogEvent::Alarm(AlarmSource::Limit) => Some(Text("rate limit", "限流")),
        LogEvent::Alarm(AlarmSource::Health) => Some(Text("health checks", "摘除实例")),
        LogEvent::Swapped(_) => Some(Text("standby queue", "备用队列")),
        LogEvent::Buffers => Some(Text("buffer", "缓冲")),
        LogEvent::DeadLetter => Some(Text("dead-lettering", "转入死信")),
        _ => None,
    });
    let counted: [(Text, Counter); 4] = [
        (Text("retry", "重试"), |run| run.metrics.legs.iter().map(|leg| leg.sent.saturating_sub(leg.calls)).sum()),
        (Text("fallback", "降级"), |run| {
            let legs = run.design.calls.iter().filter_map(|call| call.fallback);
            legs.map(|leg| run.metrics.legs[leg].calls).sum::<u64>() + run.totals().degraded
        }),
        (Text("redelivery", "重新投递"), |run| run.metrics.redeliveries),
        (Text("reading the replica", "改读备库"), |run| run.metrics.replica_reads),
    ];
    let risen = counted.into_iter().filter_map(|(label, count)| (count(run) > count(&healthy.run)).then_some(label));
    for label in risen.chain(acted) {
        means.extend(Some(label).filter(|label| !means.contains(label)));
    }
    match verdict {
        _ if !means.is_empty() && outlasts_fault => say!(
            "only when the fault ends (these did not help: {means})",
            "故障结束后才恢复（{means}未能奏效）",
            means = list(means.into_iter().map(Lower))
        ),
        _ if !means.is_empty() => list(means.into_iter().map(Lower)),
        Verdict::Tolerated => say!("none needed", "无需恢复"),
        Verdict::StaysDown | Verdict::NotProven => say!("none", "无"),
        _ => say!("none: service returns only when the fault ends", "无，只能等故障结束"),
    }
}
