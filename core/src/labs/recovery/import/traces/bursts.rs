//! Finds the bursts in a client's requests. A model at the mean rate would miss the queues that they cause.

use crate::labs::recovery::import::spans::Micros;

const SECOND: Micros = 1_000_000;
const SHORTEST: f64 = 10_000.0;
/// An interval is part of a burst if it has this many times the mean count, and is this many standard deviations above.
const LEAST_FACTOR: f64 = 1.5;
const DEVIATIONS: f64 = 6.0;

/// Times are in microseconds.
pub(super) struct TracedBursts {
    pub share: f64,
    pub lasts: f64,
    pub every: f64,
}

/// `starts` are the times of the requests in traces that cover so many seconds.
pub(super) fn find(mut starts: Vec<Micros>, seconds: f64) -> Option<TracedBursts> {
    starts.sort_unstable();
    let rate = starts.len() as f64 / seconds;
    // The deviations mean little in an interval that usually has under 5 requests.
    let width = [1, 2, 5, 10].into_iter().find(|width| rate * *width as f64 >= 5.0).unwrap_or(10);
    let (mean, interval) = (rate * width as f64, |start: &Micros| start / (width * SECOND));
    let least = (LEAST_FACTOR * mean).max(mean + DEVIATIONS * mean.max(5.0).sqrt());
    let intervals = starts.chunk_by(|a, b| interval(a) == interval(b));
    let crowded = intervals.filter(|interval| interval.len() as f64 > least).collect::<Vec<_>>().concat();
    // A burst fills its first and last intervals only in part, so its length comes from the middle 90% of its requests.
    let length = |burst: &[Micros]| (burst[burst.len() - 1 - burst.len() / 20] - burst[burst.len() / 20]) as f64 / 0.9;
    // A mean burst would hide the worst one, so the model's has the size of the largest and the rate of the densest.
    let bursts = || crowded.chunk_by(|a, b| interval(b) - interval(a) <= 1);
    let size = bursts().map(<[_]>::len).max()? as f64;
    let rate = bursts().map(|burst| burst.len() as f64 / length(burst).max(SHORTEST)).fold(0.0, f64::max);
    let (lasts, every) = (size / rate, seconds * SECOND as f64 * size / crowded.len() as f64);
    let share = crowded.len() as f64 / starts.len() as f64;
    (share * every >= LEAST_FACTOR * lasts).then_some(TracedBursts { share, lasts, every })
}
