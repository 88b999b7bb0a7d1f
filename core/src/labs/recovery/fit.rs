//! How well the model of a traced system matches its traces, before the first fault or action.

use super::model::Outcome;
use super::scenario::Role;
use super::telemetry::Histogram;
use crate::base::{Message, Share, SimTime};
use crate::report::{Bound, Unit, Value};

/// How far the median and the error rate may be off, apart from what chance explains.
const LATENCY_MARGIN: f64 = 0.15;
const ERROR_MARGIN: f64 = 0.05;
/// Fewer requests than this are not judged.
const LEAST_REQUESTS: u64 = 20;
/// With so many requests, a 99th percentile under half of the traced one is not chance.
const LEAST_FOR_TAIL: u64 = 500;
/// With so many, the traced one rests on more than a single request. The model's 99.9th percentile must then reach half of it.
const LEAST_FOR_FAR_TAIL: u64 = 100;

/// The keys of a client's traced latencies.
pub(super) const TRACED_LATENCIES: [&str; 4] = ["p50", "p95", "p99", "mean"];

struct Reading {
    requests: u64,
    p50: Option<SimTime>,
    p95: Option<SimTime>,
    p99: Option<SimTime>,
    mean: Option<SimTime>,
    error_rate: Option<f64>,
}

impl Reading {
    fn of(latency: &Histogram, failed: u64) -> Self {
        let requests = latency.count() + failed;
        let [p50, p95, p99] = [50, 95, 99].map(|percent| latency.percentile(percent));
        let (mean, error_rate) = (
            latency.mean_seconds().map(SimTime::from_seconds),
            (requests > 0).then(|| failed as f64 / requests as f64),
        );
        Self { requests, p50, p95, p99, mean, error_rate }
    }

    fn seconds(&self, figure: &str) -> Option<f64> {
        let time = match figure {
            "latency_p50_s" => self.p50,
            "latency_p95_s" => self.p95,
            "latency_p99_s" => self.p99,
            "latency_mean_s" => self.mean,
            _ => None,
        };
        Some(time?.seconds())
    }
}

pub(super) struct ClientFit {
    pub client: usize,
    observed: Reading,
    simulated: Reading,
    /// The simulated 99.9th percentile.
    far_tail: Option<SimTime>,
    /// How long the client waits for one attempt.
    timeout: Option<SimTime>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Match {
    TooFew,
    Close,
    /// The model is faster than the traces, or fails less.
    Flattering,
    Worse,
}

impl ClientFit {
    pub fn all(run: &Outcome) -> Vec<Self> {
        let fit = |client: usize| {
            let seen = run.design.scenario.client[client].observed.as_ref()?;
            let error_rate = seen.error_rate.map(|share| share.0);
            let (requests, p50, p95, p99, mean) = (seen.requests, seen.p50, seen.p95, seen.p99, seen.mean);
            let observed = Reading { requests, p50, p95, p99, mean, error_rate };
            let results = &run.metrics.before_changes.as_ref()?[client];
            let (simulated, far_tail) = (Reading::of(&results.latency, results.failed), results.latency.per_mille(999));
            let timeout = match run.design.calls_of(client) {
                [call] => run.design.legs[call.first].first_limit(),
                _ => None,
            };
            (p50.is_some() || error_rate.is_some()).then_some(Self { client, observed, simulated, far_tail, timeout })
        };
        run.design.with_role(Role::Client).filter_map(fit).collect()
    }

    /// The names of the clients that do better in the model than in the traces.
    pub fn flattered(run: &Outcome) -> Vec<&str> {
        let flattered = Self::all(run).into_iter().filter(|fit| fit.judge() == Match::Flattering);
        flattered.map(|fit| run.design.components[fit.client].name.as_str()).collect()
    }

    pub fn has_enough_traces(&self) -> bool {
        self.observed.requests >= LEAST_REQUESTS
    }

    /// Whether the model meets a goal for this client, and the traces do not.
    pub fn flatters(&self, run: &Outcome, bound: &Bound) -> bool {
        let name = &run.design.components[self.client].name;
        let applies = bound.part.as_ref().map_or(self.has_enough_traces(), |part| part == name);
        let meets = |reading: &Reading| bound.admits(1.0 - reading.error_rate?);
        applies
            && match bound.figure_name() {
                "success_rate" | "weighted_success_rate" => {
                    meets(&self.simulated) == Some(true) && meets(&self.observed) == Some(false)
                }
                _ => self.flatters_latency(run, bound).unwrap_or(false),
            }
    }

    /// The goal may be on all clients together, so its figure is scaled by how much slower this client's traces are.
    fn flatters_latency(&self, run: &Outcome, bound: &Bound) -> Option<bool> {
        let figure = bound.figure_name();
        let latency = if bound.part.is_some() { run.metrics.latency_of(self.client) } else { &run.metrics.latency };
        let value = Reading::of(latency, 0).seconds(figure)?;
        let pair = |figure| self.observed.seconds(figure).zip(self.simulated.seconds(figure));
        // A scenario need not state every traced figure.
        let (traced, ours) = pair(figure)
            .or_else(|| pair(if figure == "latency_mean_s" { "latency_p50_s" } else { "latency_p99_s" }))?;
        Some(bound.admits(value)? && !bound.admits(traced)? && !bound.admits(value * traced / ours)?)
    }

    /// Whether the traces have slow answers that the model lacks.
    fn lacks_tail(&self, requests: u64) -> bool {
        let (Some(traced), Some(ours)) = (self.observed.p99, self.simulated.p99) else { return false };
        let [errors, traced_errors] = [&self.simulated, &self.observed].map(|it| it.error_rate.unwrap_or(0.0));
        // Over 1% of the traced requests would time out.
        let escapes_timeout =
            self.timeout.is_some_and(|timeout| (ours..traced).contains(&timeout)) && errors < traced_errors + 0.01;
        escapes_timeout
            || (requests >= LEAST_FOR_TAIL && ours.times(2) < traced)
            || (requests >= LEAST_FOR_FAR_TAIL && self.far_tail.is_some_and(|far| far.times(2) < traced))
    }

    pub fn judge(&self) -> Match {
        let (observed, simulated) = (&self.observed, &self.simulated);
        let requests = observed.requests.min(simulated.requests);
        if requests < LEAST_REQUESTS {
            return Match::TooFew;
        }
        let chance = 1.0 / (requests as f64).sqrt();
        // Each gap is in units of its margin, and is negative where the model does better.
        let latency = observed.p50.zip(simulated.p50).map(|(real, ours)| {
            (ours.seconds() - real.seconds()) / ((LATENCY_MARGIN + chance) * real.seconds()).max(1e-4)
        });
        let errors = simulated.error_rate.map(|ours| {
            let real = observed.error_rate.unwrap_or(0.0);
            (ours - real) / (ERROR_MARGIN + 2.0 * chance * (real * (1.0 - real)).sqrt())
        });
        let gaps = [latency, errors].map(Option::unwrap_or_default);
        match () {
            () if self.lacks_tail(requests) || gaps.iter().any(|gap| *gap < -1.0) => Match::Flattering,
            () if gaps.iter().any(|gap| *gap > 1.0) => Match::Worse,
            () => Match::Close,
        }
    }

    fn row(&self, run: &Outcome) -> Vec<Message> {
        let time = |time: Option<SimTime>| Unit::Seconds.show(&Value::from(time));
        let share = |share: Option<f64>| share.map_or(Message::of("–"), |share| Message::of(&Share(share)));
        let (observed, simulated) = (&self.observed, &self.simulated);
        let pair = |real, ours| say!("{real} → {ours}", "{real} → {ours}", real, ours);
        vec![
            Message::of(run.name(self.client)),
            match self.judge() {
                Match::TooFew => say!("? Too few requests", "? 请求太少"),
                Match::Close => say!("✓ Close", "✓ 吻合"),
                Match::Flattering => say!("! Model is optimistic", "! 模型偏乐观"),
                Match::Worse => say!("! Model is pessimistic", "! 模型偏悲观"),
            },
            pair(time(observed.p50), time(simulated.p50)),
            pair(time(observed.p99), time(simulated.p99)),
            pair(share(observed.error_rate.or(Some(0.0))), share(simulated.error_rate)),
            Message::of(&observed.requests),
        ]
    }
}

/// The table of observed and simulated figures. It is empty, with no headings, for a system that was not traced.
pub(super) fn table(run: &Outcome) -> Vec<Vec<Message>> {
    let fits = ClientFit::all(run);
    let headings = (!fits.is_empty()).then(|| {
        vec![
            say!("Client (traced → simulated)", "客户端（实测 → 模拟）"),
            say!("Match", "吻合程度"),
            say!("Median latency", "延迟中位数"),
            say!("p99 latency", "延迟 99 分位"),
            say!("Error rate", "错误率"),
            say!("Traces", "链路数"),
        ]
    });
    headings.into_iter().chain(fits.iter().map(|fit| fit.row(run))).collect()
}
