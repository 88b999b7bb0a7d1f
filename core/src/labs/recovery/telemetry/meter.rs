//! The signals of one component: what its monitoring would show.

use crate::base::SimTime;
use crate::labs::recovery::scenario::ErrorKind;

/// An error, and the component where it began.
#[derive(Clone, Copy)]
pub(crate) struct Failure {
    pub kind: ErrorKind,
    pub origin: u32,
}

/// Running totals. Times are in nanoseconds.
///
/// `offered`, `succeeded`, `failed` and `latency` count the attempts on a component as its callers see them, a client's
/// requests, or a consumer's deliveries.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(crate) struct Meter {
    pub offered: u64,
    pub succeeded: u64,
    pub failed: u64,
    pub started: u64,
    pub latency: u128,
    pub waited: u128,
    /// The component's own processing time, as drawn when each request started.
    pub work: u128,
    /// That work, with each request's rescaled from its endpoint's mean to the component's. A change in the mix of
    /// endpoints does not move it.
    pub even_work: f64,
    /// The work that those requests were expected to take, as a multiple of the component's mean. Faults count.
    pub work_factors: f64,
    /// The time for which workers were held, including their downstream calls.
    pub held: u128,
    pub released: u64,
    /// The errors that began in this component, by kind.
    pub errors: [u64; ErrorKind::ALL.len()],
}

impl Meter {
    pub fn since(&self, earlier: &Self) -> Self {
        Self {
            offered: self.offered - earlier.offered,
            succeeded: self.succeeded - earlier.succeeded,
            failed: self.failed - earlier.failed,
            latency: self.latency - earlier.latency,
            started: self.started - earlier.started,
            waited: self.waited - earlier.waited,
            work: self.work - earlier.work,
            even_work: self.even_work - earlier.even_work,
            work_factors: self.work_factors - earlier.work_factors,
            released: self.released - earlier.released,
            held: self.held - earlier.held,
            errors: std::array::from_fn(|kind| self.errors[kind] - earlier.errors[kind]),
        }
    }

    pub fn errors_where(&self, is_counted: impl Fn(ErrorKind) -> bool) -> u64 {
        ErrorKind::ALL.iter().zip(self.errors).filter(|(kind, _)| is_counted(**kind)).map(|(_, count)| count).sum()
    }
}

pub(crate) fn to_seconds(nanoseconds: u128) -> f64 {
    nanoseconds as f64 / 1e9
}

/// One sampling step: the increase in the meter, and the gauges at the end of the step.
#[derive(Clone, Copy)]
pub(crate) struct StepSample {
    pub meter: Meter,
    pub slowest: SimTime,
    /// Requests that wait for a worker or an answer, or messages in a queue or a buffer.
    pub depth: usize,
    /// Within `depth`, the messages that no consumer holds, and the requests that wait for a worker.
    pub waiting_messages: u64,
    pub waiting_requests: u64,
    pub waiting_for_pool: u64,
    /// Callers wait for it across a partition.
    pub is_awaited: bool,
    /// For an open-loop client, the configured mean of requests per second.
    pub rate: f64,
    pub busy: u64,
    /// The workers in all instances together, if they are limited.
    pub workers: Option<u64>,
    /// Of `workers`, those whose instance is in service.
    pub serving_workers: u64,
    /// None of the `serving_workers` is free for more work.
    pub is_full: bool,
    pub dead_letters: u64,
}
