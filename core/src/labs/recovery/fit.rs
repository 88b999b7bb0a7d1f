//! How well the model of a traced system matches its traces, before the first fault or action.

use super::model::Outcome;
use super::scenario::Role;
use crate::base::{Message, Share, SimTime};
use crate::report::{Bound, Unit, Value};

/// How far the median and the error rate may be off, apart from what chance explains.
const LATENCY_MARGIN: f64 = 0.15;
const ERROR_MARGIN: f64 = 0.05;
/// Fewer requests than this are not judged.
const LEAST_REQUESTS: u64 = 20;
/// With so many requests, a 99th percentile under half of the traced one is not chance.
const LEAST_FOR_TAIL: u64 = 500;

struct Reading {
    requests: u64,
    p50: Option<SimTime>,
    p99: Option<SimTime>,
    error_rate: Option<f64>,
}

pub(super) struct ClientFit {
    pub client: usize,
    observed: Reading,
    simulated: Reading,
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
            let observed = Reading { requests: seen.requests, p50: seen.p50, p99: seen.p99, error_rate };
            let results = &run.metrics.before_changes.as_ref()?[client];
            let requests = results.latency.count() + results.failed;
            let [p50, p99] = [50, 99].map(|percent| results.latency.percentile(percent));
            let error_rate = (requests > 0).then(|| results.failed as f64 / requests as f64);
            let simulated = Reading { requests, p50, p99, error_rate };
            (seen.p50.is_some() || seen.error_rate.is_some()).then_some(Self { client, observed, simulated })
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
        let meets = |reading: &Reading| match bound.figure_name() {
            "success_rate" | "weighted_success_rate" => bound.admits(1.0 - reading.error_rate?),
            "latency_mean_s" | "latency_p50_s" => bound.admits(reading.p50?.seconds()),
            "latency_p95_s" | "latency_p99_s" => bound.admits(reading.p99?.seconds()),
            _ => None,
        };
        let name = &run.design.components[self.client].name;
        let applies = bound.part.as_ref().map_or(self.has_enough_traces(), |part| part == name);
        applies && meets(&self.simulated) == Some(true) && meets(&self.observed) == Some(false)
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
        let lacks_tail = requests >= LEAST_FOR_TAIL
            && observed.p99.zip(simulated.p99).is_some_and(|(real, ours)| ours.times(2) < real);
        match () {
            () if lacks_tail || gaps.iter().any(|gap| *gap < -1.0) => Match::Flattering,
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
