//! Goals that a run may have met by luck.

use std::collections::BTreeSet;

use crate::base::{Message, Path, SimTime, Stress};
use crate::labs::recovery::design::{Component, Design, Fault, Reach, RoleSettings};
use crate::labs::recovery::model::Outcome;
use crate::labs::recovery::scenario::{Balance, Jitter, Role};
use crate::labs::recovery::telemetry::Meter;
use crate::labs::recovery::{Analysis, clients};
use crate::report::{Bound, Finding, Severity};

/// Slow requests with a smaller share than this are stalls. One can hold up many requests, so a run must expect enough.
const STALL_SHARE: f64 = 0.1;
const ENOUGH_STALLS: f64 = 30.0;

/// The mean count that a Poisson process stays under with 95% confidence, if it gave this count: 3.0 for none, and
/// 16.8 for 10.
fn most_likely_mean(count: u64) -> f64 {
    let next = count as f64 + 1.0;
    next + 1.645 * next.sqrt() + 0.35
}

impl Design {
    /// Whether a request from this client can fail through a random error or stall, with no fallback to hide it.
    fn fails_by_chance(&self, client: usize) -> bool {
        let (mut open, mut seen) = (vec![(self.components[client].endpoints[0], false)], BTreeSet::new());
        while let Some((index, is_timed)) = open.pop() {
            let endpoint = &self.endpoints[index];
            let mut faults = self.faults.iter().filter(|fault| fault.hits(endpoint.component));
            if endpoint.error_rate > 0.0
                || (is_timed && endpoint.work.slow_share > 0.0)
                || faults.any(|fault| fault.probability > 0.0 && fault.probability < 1.0)
            {
                return true;
            }
            let needed = self.calls_at(index).iter().filter(|call| !call.has_default_answer && call.store.is_none());
            let legs = needed.flat_map(|call| [Some(call.fallback.unwrap_or(call.first)), call.on_miss]).flatten();
            let onward = legs.map(|leg| (self.legs[leg].endpoint, is_timed || self.legs[leg].is_timed()));
            open.extend(onward.filter(|next| seen.insert(*next)));
        }
        false
    }

    /// Whether another seed could give other latencies.
    fn has_random_latency(&self) -> bool {
        let is_random = |component: &Component| match &component.settings {
            RoleSettings::Client(client) => !client.is_even,
            RoleSettings::Service(service) => service.balance == Balance::Random || service.tracks_users,
            RoleSettings::Cache(cache) => cache.hit_rate > 0.0 && (cache.hit_rate < 1.0 || !self.faults.is_empty()),
            _ => false,
        };
        self.components.iter().any(is_random)
            || self.endpoints.iter().any(|endpoint| endpoint.work.variation() > 0.0 || endpoint.error_rate > 0.0)
            || self.calls.iter().any(|call| call.shape.is_random())
            || self.legs.iter().any(|leg| leg.retry.is_some_and(|retry| retry.jitter != Jitter::None))
            || self.faults.iter().any(|fault| fault.probability > 0.0 && fault.probability < 1.0)
    }
}

pub(super) fn too_few_requests(analysis: &Analysis) -> Option<Finding> {
    let (run, design) = (&analysis.run, &analysis.run.design);
    let of_bound = |bound: &Bound| {
        let least = bound.lower_limit("success_rate").or(bound.lower_limit("weighted_success_rate"))?;
        let own = clients::bounded(analysis, bound);
        let clients = || design.with_role(Role::Client).filter(|client| own.is_none_or(|own| own == *client));
        let count = |read: fn(&Meter) -> u64| clients().map(|client| read(&run.meters[client])).sum::<u64>();
        let (failed, requests) = (count(|meter| meter.failed), count(|meter| meter.failed + meter.succeeded));
        let allowed = (1.0 - least) * requests as f64;
        let is_close = requests > 0 && least > 0.0 && failed as f64 <= allowed && most_likely_mean(failed) > allowed;
        (is_close && clients().any(|client| design.fails_by_chance(client))).then_some(())?;
        let message = say!(
            "Some requests fail at random, and {failed} of {requests} failed in this run. With so few requests, the goal for the success rate may have been met by luck.",
            "部分请求会随机失败，本次模拟的 {requests} 个请求中有 {failed} 个失败。请求数太少，成功率达标可能只是偶然。",
            failed,
            requests = Stress(requests)
        );
        let advice = match least < 1.0 {
            true => say!(
                "Lengthen the run, and its faults in the same proportion.",
                "请延长模拟时长，并按相同比例延长故障。"
            ),
            false => say!("No run can prove 100%, so set a lower goal.", "任何模拟都无法证实 100%，请调低目标。"),
        };
        let path = if least < 1.0 { Path::of("duration") } else { bound.path().clone() };
        Some(
            Finding::new("too-few-requests", Severity::Warning, path, bound.naming_part(message.then(advice)))
                .unproven(),
        )
    };
    let of_latency = || design.all_bounds().find_map(|bound| too_few_answers(analysis, bound));
    design.all_bounds().find_map(of_bound).or_else(|| too_few_stalls(&analysis.run)).or_else(of_latency)
}

/// A limit on the 99th percentile allows 1% of the answers to be slower, and chance decides how many are.
fn too_few_answers(analysis: &Analysis, bound: &Bound) -> Option<Finding> {
    let mut percentiles = [("latency_p50_s", 0.5), ("latency_p95_s", 0.05), ("latency_p99_s", 0.01)].into_iter();
    let (limit, share) = percentiles.find_map(|(figure, share)| Some((bound.upper_limit(figure)?, share)))?;
    let metrics = &analysis.run.metrics;
    let latency = clients::bounded(analysis, bound).map_or(&metrics.latency, |client| metrics.latency_of(client));
    let (slower, answers) = (latency.count_above(SimTime::from_seconds(limit)), latency.count());
    let allowed = share * answers as f64;
    let is_close = answers > 0 && slower as f64 <= allowed && most_likely_mean(slower) > allowed;
    (is_close && analysis.run.design.has_random_latency()).then_some(())?;
    let message = say!(
        "Latency varies at random, and {slower} of {answers} answers were over the limit in this run. With so few, the goal for “{label}” may have been met by luck. Lengthen the run, and its faults in the same proportion.",
        "延迟有随机波动，本次模拟的 {answers} 个应答中有 {slower} 个超过上限。样本太少，“{label}”达标可能只是偶然。请延长模拟时长，并按相同比例延长故障。",
        slower,
        answers = Stress(answers),
        label = bound.label()
    );
    Some(
        Finding::new("too-few-requests", Severity::Warning, Path::of("duration"), bound.naming_part(message))
            .unproven(),
    )
}

fn too_few_stalls(run: &Outcome) -> Option<Finding> {
    let design = &run.design;
    design.all_bounds().next()?;
    let stalling = design
        .endpoints
        .iter()
        .enumerate()
        .filter(|(_, it)| (f64::MIN_POSITIVE..STALL_SHARE).contains(&it.work.slow_share));
    let mut expected = stalling.map(|(index, endpoint)| {
        let legs = design.legs.iter().zip(&run.metrics.legs).filter(|(leg, _)| leg.endpoint == index);
        let requests = match design.components[endpoint.component].role {
            Role::Consumer => run.meters[endpoint.component].started,
            _ => legs.map(|(_, seen)| seen.sent).sum(),
        };
        (endpoint.component, requests as f64 * endpoint.work.slow_share)
    });
    let (component, stalls) = expected.find(|(_, stalls)| (f64::MIN_POSITIVE..ENOUGH_STALLS).contains(stalls))?;
    let message = say!(
        "Slow requests at “{name}” are too rare for a run of this length, so a goal may have been met by luck. Make the run at least {times} times as long.",
        "“{name}”的慢请求很少见，本次模拟太短，达标可能只是偶然。请把模拟时长至少延长到 {times} 倍。",
        name = &design.components[component].name,
        times = (ENOUGH_STALLS / stalls).ceil() as u64
    );
    Some(Finding::new("too-few-requests", Severity::Warning, Path::of("duration"), message).unproven())
}

impl Design {
    /// A fault on the client's path that meets none of its bursts, however often the scenario repeats it.
    fn fault_between_bursts(&self, client: usize) -> Option<&Fault> {
        let (bursts, sending) = (self.components[client].bursts()?, self.sending_of(client));
        let span = |fault: &Fault| {
            let until = fault.until.map_or(sending.end, |until| until.min(sending.end));
            Some(fault.from - sending.start..until - sending.start).filter(|span| !span.is_empty())
        };
        let traits = |fault: &Fault| (fault.kind, fault.instances.len());
        self.faults.iter().find(|fault| {
            let alike = self.faults.iter().filter(|it| it.target == fault.target && traits(it) == traits(fault));
            let is_met = alike.filter_map(span).any(|span| bursts.meets(span));
            span(fault).is_some() && !is_met && Reach::new(self).meets(client, fault)
        })
    }

    /// A client that sends no whole burst within the run, or none during a fault on its path, and a sentence that says so.
    pub(in crate::labs::recovery) fn untested_burst(&self) -> Option<(&Component, Message)> {
        self.with_role(Role::Client).find_map(|index| {
            let (client, sending) = (&self.components[index], self.sending_of(index));
            let bursts = client.bursts().filter(|bursts| bursts.is_peak() && !sending.is_empty())?;
            let sentence = match bursts.peaks_within(sending.end - sending.start) {
                false => say!(
                    "The run holds no whole burst of “{name}”, so its highest load is not tested.",
                    "本次模拟没有包含“{name}”的一次完整突发，因此没有检验它的最高负载。",
                    name = &client.name
                ),
                true => say!(
                    "The fault in “{target}” falls between the bursts of “{name}”, so it is not tested at the highest load.",
                    "“{target}”的故障正好落在“{name}”的两次突发之间，因此没有在最高负载下得到检验。",
                    target = &self.fault_between_bursts(index)?.target,
                    name = &client.name
                ),
            };
            Some((client, sentence))
        })
    }
}

pub(super) fn untested_burst(analysis: &Analysis) -> Option<Finding> {
    let (client, sentence) = analysis.run.design.untested_burst()?;
    let advice = say!(
        "Change when the bursts start, or lengthen the run or the fault.",
        "请调整突发的开始时间，或延长模拟或故障的时长。"
    );
    Some(
        Finding::new("untested-burst", Severity::Warning, client.path.join("bursts"), sentence.then(advice)).unproven(),
    )
}
