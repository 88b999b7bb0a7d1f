//! The endpoints at which requests enter the system, and the rate at each.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::Evidence;
use super::bursts::{self, TracedBursts};
use super::context::is_ping;
use super::notes::Tally;
use super::requests::Origin;
use super::system::Identity;
use super::timing::percentile;
use crate::base::Problem;
use crate::labs::recovery::import::spans::{Micros, Outcome, Span};

const MOST_CLIENTS: usize = 300;
/// The last segment of the paths that probes and scrapers ask for.
#[rustfmt::skip]
const PROBES: [&str; 19] = [
    "health", "healthz", "healthcheck", "health-check", "ready", "readyz", "readiness", "livez", "liveness", "metrics", "prometheus",
    "Health/Check", "ping", "alive", "healthy", "health/live", "healthz/live", "health/started", "health/startup",
];

pub(super) struct Entry {
    pub endpoint: usize,
    pub requests: usize,
    pub failures: usize,
    /// Of the successful requests, in the order of `TRACED_LATENCIES`.
    pub latency: Option<[Micros; 4]>,
    /// Per second, as traced and with sampling made up for.
    pub traced_rate: f64,
    pub rate: Option<f64>,
    pub bursts: Option<TracedBursts>,
    /// The attempts of callers that report spans.
    pub attempts: Vec<usize>,
}

pub(super) struct Entries {
    pub all: Vec<Entry>,
    /// The time that the traces cover. One trace covers none.
    pub seconds: Option<f64>,
}

#[derive(Default)]
struct Arrivals<'a> {
    spans: Vec<&'a Span>,
    attempts: Vec<usize>,
    /// Consumers' spans stand in for the sends, so they say nothing of a send's time or result.
    is_inferred: bool,
}

impl Entries {
    pub fn find(evidence: &Evidence, sampling: Option<f64>, tally: &mut Tally) -> Result<Self, Problem> {
        let mut found = Vec::from_iter(arrivals(evidence, tally));
        let is_probe = |endpoint: usize| {
            let name = evidence.system.endpoints[endpoint].name.trim_end_matches('/');
            let ends_in = |probe: &&str| name.strip_suffix(probe).is_some_and(|rest| rest.ends_with(['/', '.']));
            // `/users/{id}/metrics` is a page like any other.
            PROBES.iter().any(ends_in)
                && !name.contains(['{', '<', ':'])
                && !evidence.system.endpoints[endpoint].is_write
        };
        if !found.iter().all(|(endpoint, _)| is_probe(*endpoint)) {
            for (endpoint, arrivals) in found.extract_if(.., |(endpoint, _)| is_probe(*endpoint)) {
                tally.probes.insert(evidence.system.label(endpoint));
                tally.probe_requests += arrivals.spans.len();
            }
        }
        found.sort_by_key(|(_, arrivals)| Reverse(arrivals.spans.len()));
        tally.rare_requests = found.drain(MOST_CLIENTS.min(found.len())..).map(|(_, it)| it.spans.len()).sum();
        if found.is_empty() {
            let cause =
                problem!("These spans show no request that enters the system.", "这些 span 中没有进入系统的请求。");
            return Err(cause.hint(say!(
                "Export whole traces, with the server spans of the services that users call.",
                "请导出完整的链路，其中应包含用户直接访问的服务的 server span。"
            )));
        }
        let seconds = coverage(found.iter().flat_map(|(_, it)| &it.spans).map(|span| span.start).collect(), tally);
        let entry = |(endpoint, Arrivals { spans, attempts, is_inferred })| {
            let judged = spans.iter().filter(|_| !is_inferred);
            let succeeded = judged.clone().filter(|span| span.outcome != Outcome::Failed);
            let mut times: Vec<_> = succeeded.map(|span| span.duration()).collect();
            let weight =
                |span: &&Span| sampling.or((span.sampling > 0.0).then_some(span.sampling.into())).map(f64::recip);
            let messages = |span: &&Span| usize::from(span.operation.messages);
            let all_requests: Option<f64> = spans.iter().map(|span| Some(weight(span)? * messages(span) as f64)).sum();
            let requests = spans.iter().map(messages).sum();
            Entry {
                endpoint,
                requests,
                failures: judged.filter(|span| span.outcome == Outcome::Failed).map(messages).sum(),
                latency: (!times.is_empty()).then(|| {
                    let [p50, p95, p99] = [0.5, 0.95, 0.99].map(|share| percentile(&mut times, share));
                    [p50, p95, p99, times.iter().sum::<Micros>() / times.len() as Micros]
                }),
                traced_rate: requests as f64 / seconds.unwrap_or(1.0),
                rate: all_requests.zip(seconds).map(|(requests, seconds)| requests / seconds),
                bursts: seconds
                    .filter(|_| !is_inferred)
                    .and_then(|seconds| bursts::find(spans.iter().map(|span| span.start).collect(), seconds)),
                attempts,
            }
        };
        Ok(Self { all: found.into_iter().map(entry).collect(), seconds })
    }
}

fn arrivals<'a>(evidence: &'a Evidence, tally: &mut Tally) -> BTreeMap<usize, Arrivals<'a>> {
    let Evidence { spans, traffic, system, .. } = evidence;
    let mut found = BTreeMap::<usize, Arrivals>::new();
    let serving: BTreeSet<_> = system.components.iter().filter_map(|it| it.identity.service()).collect();
    let mut background = BTreeSet::new();
    for index in &traffic.outside_attempts {
        let attempt = &traffic.attempts[*index];
        let (span, target) = (&spans.all[attempt.span], system.identity_at(attempt.target));
        // As clients, a service's own chores would dilute the failures of its users.
        let service = spans.words.get(spans.service(span));
        let is_chore = serving.contains(service) || is_ping(span, spans);
        if is_chore && matches!(target, Identity::Store { .. } | Identity::Host(_)) {
            background.insert((service, attempt.target));
            tally.background_calls += 1;
            continue;
        }
        let arrivals = found.entry(attempt.target).or_default();
        arrivals.spans.push(&spans.all[attempt.span]);
        arrivals.attempts.push(*index);
    }
    tally
        .background
        .extend(background.into_iter().map(|(service, target)| format!("{service} → {}", system.label(target))));
    let made = traffic.requests.iter().flat_map(|request| request.attempts.clone());
    let mut attempts = vec![0; system.endpoints.len()];
    for attempt in made.chain(traffic.outside_attempts.iter().copied()).map(|index| &traffic.attempts[index]) {
        attempts[attempt.target] += 1;
    }
    let mut unsent = BTreeSet::new();
    for (endpoint, requests) in evidence.requests_at.iter().enumerate() {
        let from = |fits: fn(Origin) -> bool| {
            let requests = requests.iter().map(|index| &traffic.requests[*index]);
            requests.filter(move |request| fits(request.origin)).map(|request| &spans.all[request.span])
        };
        let mut own: Vec<_> = from(|origin| origin == Origin::Outside).collect();
        // Spans get lost now and then. A caller that reports none accounts for more than a few requests.
        let heads_trace =
            |index: &&usize| traffic.requests[**index].origin == Origin::Unknown && traffic.requests[**index].is_whole;
        if attempts[endpoint] == 0 || requests.iter().filter(heads_trace).count() * 4 > attempts[endpoint] {
            own.extend(from(|origin| origin == Origin::Unknown));
        }
        if !own.is_empty() {
            found.entry(endpoint).or_default().spans.append(&mut own);
        }
        let Identity::Consumer { topic, .. } = system.identity_at(endpoint) else { continue };
        let queue = system.find(&Identity::Topic(topic.clone())).and_then(|queue| system.endpoints_of(queue).next());
        if let Some(queue) = queue.filter(|queue| attempts[*queue] == 0) {
            let (arrivals, messages) = (found.entry(queue).or_default(), from(|it| matches!(it, Origin::Message(_))));
            let size = |span: &Span| usize::from(span.operation.messages);
            if messages.clone().map(size).sum::<usize>() > arrivals.spans.iter().copied().map(size).sum() {
                *arrivals = Arrivals { spans: messages.collect(), attempts: Vec::new(), is_inferred: true };
            }
            unsent.insert(topic.clone());
        }
    }
    tally.unsent = unsent;
    found
}

/// The seconds in which requests were recorded, without the long pauses between separate exports.
fn coverage(mut starts: Vec<Micros>, tally: &mut Tally) -> Option<f64> {
    starts.sort_unstable();
    let mut gaps: Vec<_> = starts.windows(2).map(|pair| pair[1] - pair[0]).collect();
    let longest = percentile(&mut gaps, 0.9).saturating_mul(100).max(120_000_000);
    let count = gaps.len();
    gaps.retain(|gap| *gap <= longest);
    tally.pauses = count - gaps.len();
    let total: Micros = gaps.iter().sum();
    // Each request stands for one mean gap.
    (total >= 1000).then(|| total as f64 / 1e6 / gaps.len() as f64 * starts.len() as f64)
}
