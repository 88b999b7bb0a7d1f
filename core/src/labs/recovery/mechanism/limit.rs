//! The adaptive rate limit: a token bucket whose rate falls while requests wait, and rises while they do not.

use super::millis;
use crate::base::SimTime;

const INTERVAL: SimTime = millis(100);
/// The rise in one interval, as a share of capacity. It is also the least rate.
const STEP: f64 = 0.02;
/// After this many identical intervals the rate is at its minimum or maximum, so earlier ones can be skipped.
const SETTLED: u64 = 64;

#[derive(Clone)]
pub(crate) struct AdaptiveLimit {
    queue_delay: SimTime,
    /// In requests per second.
    pub capacity: f64,
    share: f64,
    tokens: f64,
    filled_at: SimTime,
    interval_ends: SimTime,
    least_wait: Option<SimTime>,
}

impl AdaptiveLimit {
    pub fn new(queue_delay: SimTime, capacity: f64) -> Self {
        let (tokens, filled_at) = (capacity.max(10.0) * INTERVAL.seconds(), SimTime::ZERO);
        Self { queue_delay, capacity, share: 1.0, tokens, filled_at, interval_ends: INTERVAL, least_wait: None }
    }

    /// Adjusts the rate for each interval that has passed. `oldest` is the arrival time of the oldest waiting request.
    pub fn catch_up(&mut self, oldest: Option<SimTime>, now: SimTime) {
        while self.interval_ends <= now {
            self.fill(self.interval_ends);
            let wait = self.least_wait.take().or(oldest.map(|came| self.interval_ends - came));
            let share = if wait > Some(self.queue_delay) { self.share * 0.9 } else { self.share + STEP };
            self.share = share.clamp(STEP, 1.0);
            self.interval_ends = (self.interval_ends + INTERVAL).max(now.floor(INTERVAL) - INTERVAL.times(SETTLED));
        }
    }

    pub fn admit(&mut self, now: SimTime) -> bool {
        self.fill(now);
        let has_token = self.tokens >= 1.0;
        self.tokens -= f64::from(u8::from(has_token));
        has_token
    }

    pub fn started(&mut self, wait: SimTime) {
        self.least_wait = Some(self.least_wait.map_or(wait, |least| least.min(wait)));
    }

    /// Adds the tokens earned so far. The bucket can always hold one token, or it would admit nothing.
    fn fill(&mut self, now: SimTime) {
        let earned = (now - self.filled_at).seconds() * self.share * self.capacity;
        self.tokens = (self.tokens + earned).min((self.capacity * INTERVAL.seconds()).max(1.0));
        self.filled_at = now;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bucket_holds_a_tenth_of_a_second() {
        let mut limit = AdaptiveLimit::new(millis(10), 1000.0);
        assert_eq!((0..500).filter(|_| limit.admit(millis(50))).count(), 100);
    }

    #[test]
    fn the_rate_falls_by_a_tenth_and_rises_by_a_fiftieth_within_its_ends() {
        let mut limit = AdaptiveLimit::new(millis(10), 1000.0);
        let mut share_at = |at, oldest, wait: Option<u64>| {
            wait.into_iter().for_each(|wait| limit.started(millis(wait)));
            limit.catch_up(oldest, millis(at));
            (limit.share * 1000.0).round()
        };
        assert_eq!([share_at(100, None, Some(11)), share_at(200, None, Some(10))], [900.0, 920.0]);
        assert_eq!([share_at(3_600_000, Some(millis(200)), None), share_at(7_200_000, None, None)], [20.0, 1000.0]);
    }
}
