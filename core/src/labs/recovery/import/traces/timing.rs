//! Fits the times of work and of the network, without the waits for a worker, which the simulation adds itself.

use super::Evidence;
use super::occupancy::Occupancy;
use crate::labs::recovery::import::spans::Micros;

/// The standard normal distribution's 99th percentile.
const Z99: f64 = 2.326_347_874_040_841;

/// By nearest rank. It is 0 for no times.
pub(super) fn percentile(times: &mut [Micros], share: f64) -> Micros {
    let rank = (times.len() as f64 * share).ceil() as usize;
    if times.is_empty() { 0 } else { *times.select_nth_unstable(rank.clamp(1, times.len()) - 1).1 }
}

pub(super) fn median(times: &mut [Micros]) -> Micros {
    percentile(times, 0.5)
}

/// The mean for a field that takes one fixed time. A few slow cases must not slow every simulated call.
pub(super) fn usual(mut times: Vec<Micros>) -> f64 {
    let most = 3 * median(&mut times);
    times.iter().map(|time| (*time).min(most) as f64).sum::<f64>() / times.len().max(1) as f64
}

/// In microseconds.
#[derive(Clone, Copy)]
pub(super) enum Work {
    Fixed(f64),
    Exponential(f64),
    LogNormal { p50: f64, p99: f64 },
}

impl Work {
    pub fn fit(mut times: Vec<Micros>) -> Option<Self> {
        let [p10, p50, p99] = [0.1, 0.5, 0.99].map(|share| percentile(&mut times, share) as f64);
        let mean = times.iter().map(|time| *time as f64).sum::<f64>() / times.len().max(1) as f64;
        let is_near = |value: f64, wanted: f64, within: f64| (value - wanted).abs() <= wanted * within;
        if mean < 1.0 {
            return None;
        } else if p99 <= 1.1 * p50 {
            return Some(Self::Fixed(if is_near(mean, p50, 0.1) { mean } else { p50 }));
        } else if p50 < 1.0 {
            return Some(Self::Exponential(mean));
        }
        // An exponential time has these percentiles at 0.11, 0.69 and 4.6 times its mean.
        if p10 <= 0.2 * mean && is_near(p50, 0.693 * mean, 0.1) && is_near(p99, 4.6 * mean, 0.25) {
            return Some(Self::Exponential(mean));
        }
        // The mean decides how busy the workers are, so the tail gives way until the mean is within 3%.
        let sigma_for = |mean: f64| (2.0 * libm::log(mean / p50).max(0.0)).sqrt();
        let sigma = (libm::log(p99 / p50) / Z99).clamp(sigma_for(0.97 * mean), sigma_for(1.03 * mean));
        let fitted = (p50 * libm::exp(sigma * Z99)).clamp(p50 + (p99 - p50) / 2.0, 2.0 * p99);
        Some(Self::LogNormal { p50, p99: fitted })
    }
}

/// A request's own time, and the number of others that were in progress when it began.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct OwnTime {
    pub others: usize,
    pub time: Micros,
}

/// Some servers open a span before a worker is free. Their requests take clearly longer once so many are in progress,
/// and those requests are removed. Returns whether any were.
pub(super) fn drop_queued(times: &mut Vec<OwnTime>) -> bool {
    const ENOUGH: usize = 40;
    times.sort_by_key(|own| own.others);
    let plain = |times: &[OwnTime]| Vec::from_iter(times.iter().map(|own| own.time));
    let level_end =
        |at: usize| times.get(at).map_or(times.len(), |last| times.partition_point(|it| it.others <= last.others));
    let mut calm = level_end(ENOUGH.max(times.len() / 10));
    let base = median(&mut plain(&times[..calm]));
    let is_slower = |times: &[OwnTime]| {
        times.iter().filter(|own| own.time > base).count() * 4 >= times.len() * 3
            && median(&mut plain(times)) > base + base / 4 + 1000
    };
    if times.len() < calm + ENOUGH {
        return false;
    }
    while calm < times.len() {
        let next = level_end(calm + ENOUGH / 2);
        if times.len() - calm >= ENOUGH / 2 && is_slower(&times[calm..next]) && is_slower(&times[calm..]) {
            times.truncate(calm);
            return true;
        }
        calm = next;
    }
    false
}

/// The time by which these attempts outlasted their callees' spans. Most servers open a span once a worker is free, so
/// the wait for one is in that time too. Attempts that may have met a full instance are therefore left out.
pub(super) fn network(attempts: &[usize], evidence: &Evidence, occupancy: &Occupancy) -> f64 {
    let (mut clear, mut all) = (Vec::new(), Vec::new());
    for attempt in attempts.iter().map(|index| &evidence.traffic.attempts[*index]) {
        let Some(callee) = attempt.callee else { continue };
        let served = &evidence.spans.all[evidence.traffic.requests[callee].span];
        let gap = (attempt.end - attempt.start - served.duration()).max(0);
        clear.extend((occupancy.arrivals[callee].since_full > gap).then_some(gap));
        all.push(gap);
    }
    if clear.len() * 20 > all.len() { usual(clear) } else { percentile(&mut all, 0.05) as f64 }
}
