//! Fits the times of work and of the network, without the waits for a worker, which the simulation adds itself.

use super::Evidence;
use super::occupancy::Occupancy;
use crate::base::random::Z99;
use crate::labs::recovery::import::spans::Micros;

/// Clocks that count in milliseconds leave gaps that are no second peak.
const LEAST_JUMP: Micros = 1000;
/// No planned timeout is shorter than this.
const LEAST_STALL: Micros = 50_000;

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

/// A request's own time: one peak, or two.
#[derive(Clone, Copy)]
pub(super) struct Work {
    pub usual: Option<Peak>,
    pub slow: Option<SlowPeak>,
}

/// In microseconds.
#[derive(Clone, Copy)]
pub(super) enum Peak {
    Fixed(f64),
    Exponential(f64),
    LogNormal { p50: f64, p99: f64 },
}

#[derive(Clone, Copy)]
pub(super) struct SlowPeak {
    pub share: f64,
    pub p50: f64,
    pub p99: f64,
}

impl SlowPeak {
    /// Keeps the 99th percentile. The median gives way if the mean would be off by more than a tenth.
    fn fit(mut times: Vec<Micros>, of: f64) -> Self {
        let [p50, p99] = [0.5, 0.99].map(|share| percentile(&mut times, share) as f64);
        let (share, mean) = (times.len() as f64 / of, times.iter().sum::<Micros>() as f64 / times.len() as f64);
        let sigma = libm::log(p99 / p50) / Z99;
        if (p50 * libm::exp(sigma * sigma / 2.0) - mean).abs() <= 0.1 * mean {
            return Self { share, p50, p99 };
        }
        let p99 = p99.max(mean);
        Self { share, p50: median_for(mean, p99), p99 }
    }
}

/// The median of the log-normal time that has this mean and this 99th percentile.
fn median_for(mean: f64, p99: f64) -> f64 {
    let sigma = Z99 - (Z99 * Z99 - 2.0 * libm::log(p99 / mean)).max(0.0).sqrt();
    p99 / libm::exp(sigma * Z99)
}

impl Work {
    pub fn fit(mut times: Vec<Micros>) -> Option<Self> {
        times.sort_unstable();
        let count = times.len() as f64;
        // With two peaks and stalls too, the stalls matter more, because a timeout cuts them off.
        let upper = second_peak(&times);
        let from = upper.unwrap_or(0);
        let split = beyond_the_tail(&times[from..]).map(|stalls| from + stalls).or(upper);
        let slow = split.map(|at| SlowPeak::fit(times.split_off(at), count));
        let usual = Peak::fit(times);
        (usual.is_some() || slow.is_some()).then_some(Self { usual, slow })
    }

    pub fn share_above(self, time: f64) -> f64 {
        let usual = self.usual.map_or(0.0, |peak| peak.share_above(time));
        self.slow.map_or(usual, |SlowPeak { share, p50, p99 }| {
            (1.0 - share) * usual + share * Peak::LogNormal { p50, p99 }.share_above(time)
        })
    }
}

/// Where sorted times at least double from one to the next, with a tenth of them or more on each side.
fn second_peak(times: &[Micros]) -> Option<usize> {
    let least = (times.len() / 10).max(5);
    let jump = |at: &usize| 1000 * times[*at] / (times[at - 1] + LEAST_JUMP);
    (least..=times.len().checked_sub(least)?).max_by_key(jump).filter(|at| jump(at) >= 2000)
}

/// Where sorted times pass twice the 99.9th percentile of their fit. A planned timeout could cut those off. A single
/// one is not enough, because the first request after a start is often slow.
fn beyond_the_tail(times: &[Micros]) -> Option<usize> {
    let body = Peak::fit(times[..times.len() - times.len().div_ceil(20)].to_vec());
    let is_usual = |peak: Option<Peak>, time: &Micros| {
        *time < LEAST_STALL || peak.is_some_and(|peak| peak.share_above(*time as f64 / 2.0) >= 0.001)
    };
    // Stalls stretch a fit that includes them, so the first guess leaves out the slowest 5%. That makes it too short.
    let guess = times.partition_point(|time| is_usual(body, time));
    let peak = Peak::fit(times[..guess].to_vec());
    Some(times.partition_point(|time| is_usual(peak, time))).filter(|at| times.len() - at >= 2 && 2 * at > times.len())
}

impl Peak {
    fn fit(mut times: Vec<Micros>) -> Option<Self> {
        let [p10, p50, p99] = [0.1, 0.5, 0.99].map(|share| percentile(&mut times, share) as f64);
        let mean_up_to =
            |most: f64| times.iter().map(|time| most.min(*time as f64)).sum::<f64>() / times.len().max(1) as f64;
        let mean = mean_up_to(f64::MAX);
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
        // With two peaks that overlap, no likely tail is long enough, so the median gives way too. It does not for a few stalls.
        let (sigma, wanted) = (libm::log(fitted / p50) / Z99, mean_up_to(fitted));
        if fitted >= 2.0 * p99 && p50 * libm::exp(sigma * sigma / 2.0) < 0.97 * wanted {
            return Some(Self::LogNormal { p50: median_for(wanted, fitted), p99: fitted });
        }
        Some(Self::LogNormal { p50, p99: fitted })
    }

    fn share_above(self, time: f64) -> f64 {
        match self {
            _ if time <= 0.0 => 1.0,
            Self::Fixed(always) => f64::from(always > time),
            Self::LogNormal { p50, p99 } if p99 <= p50 => f64::from(p50 > time),
            Self::Exponential(mean) => libm::exp(-time / mean),
            Self::LogNormal { p50, p99 } => {
                libm::erfc(libm::log(time / p50) * Z99 / libm::log(p99 / p50) / std::f64::consts::SQRT_2) / 2.0
            }
        }
    }
}

/// A request's time without its calls.
#[derive(Clone, Copy)]
pub(super) struct OwnTime {
    /// An index into the arrivals.
    pub arrival: usize,
    pub start: Micros,
    pub time: Micros,
}

/// Some servers open a span before a worker is free. Looks for a number of workers that explains the slow requests:
/// those that found them all busy are clearly slower, and are like the others once their wait is taken off. A slow
/// spell, which also fills an instance, does not pass that test. Removes the requests that waited, and says if any did.
pub(super) fn drop_queued(times: &mut Vec<OwnTime>, occupancy: &Occupancy) -> bool {
    const ENOUGH: usize = 30;
    const VOTERS: usize = 2000;
    let voters: Vec<_> = times.iter().step_by(times.len().div_ceil(VOTERS).max(1)).collect();
    let most = voters.iter().map(|own| occupancy.arrivals[own.arrival].others).max().unwrap_or(0);
    let quartiles = |times: &mut [Micros]| [0.25, 0.5, 0.75].map(|share| percentile(times, share));
    let misfit = |workers: usize| {
        let (mut free, mut queued, mut corrected) = (Vec::new(), Vec::new(), Vec::new());
        for own in &voters {
            let Some(free_at) = occupancy.worker_free_at(own.arrival, workers) else {
                free.push(own.time);
                continue;
            };
            queued.push(own.time);
            corrected.push(own.time - (free_at - own.start));
        }
        let (usual, after) = (quartiles(&mut free), quartiles(&mut corrected));
        let misfit = usual.iter().zip(after).map(|(usual, after)| (usual - after).abs()).max()?;
        let excess = median(&mut queued) - usual[1];
        let is_possible = corrected.iter().filter(|time| **time < 0).count() * 50 <= corrected.len();
        let is_clear = free.len().min(queued.len()) >= ENOUGH && excess > usual[1] / 8 + 1000;
        (is_clear && is_possible && misfit * 3 <= excess && misfit * 4 <= usual[1]).then_some((misfit, workers))
    };
    let Some((_, workers)) = (1..=most.min(512)).filter_map(misfit).min() else { return false };
    times.retain(|own| occupancy.worker_free_at(own.arrival, workers).is_none());
    true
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
