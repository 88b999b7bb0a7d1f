//! How warm a cache is. An emptied cache refills only from the misses that are answered.
//!
//! An answered miss adds the time since the previous miss to the cache's warm-up time. The cache is therefore full
//! after `warm_up` if every miss is answered, after twice that if half are, and never if none is.

use crate::base::SimTime;

/// A pause that is this many times the usual gap between reads is idle time, which refills nothing.
const IDLE: u64 = 10;

#[derive(Clone, Default)]
pub(crate) struct CacheFill {
    /// The warm-up time accumulated since the cache was emptied. `None` means that it was never emptied.
    refilled: Option<SimTime>,
    since_miss: SimTime,
    last_read: Option<SimTime>,
    /// A moving mean of the time between reads.
    usual_gap: Option<SimTime>,
}

impl CacheFill {
    pub fn empty(&mut self) {
        (self.refilled, self.since_miss) = (Some(SimTime::ZERO), SimTime::ZERO);
    }

    /// Records a read, which hits if `draw` is low enough. A miss returns the warm-up time that its answer would add.
    pub fn read(&mut self, hit_rate: f64, warm_up: SimTime, draw: f64, now: SimTime) -> Option<SimTime> {
        let gap = now - self.last_read.replace(now).unwrap_or(now);
        if gap > SimTime::ZERO {
            let usual = self.usual_gap.unwrap_or(gap);
            let gap = gap.min(usual.times(IDLE));
            self.usual_gap = Some(usual - SimTime(usual.0 / 16) + SimTime(gap.0.div_ceil(16)));
            self.since_miss += gap;
        }
        let share = self.refilled.map_or(1.0, |time| (time.0 as f64 / warm_up.0.max(1) as f64).min(1.0));
        (draw >= hit_rate * share).then(|| std::mem::take(&mut self.since_miss).max(SimTime(1)))
    }

    pub fn refill(&mut self, time: SimTime) {
        self.refilled = self.refilled.map(|refilled| refilled + time);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn idle_time_refills_no_more_than_ten_gaps() {
        let mut cache = CacheFill::default();
        let read = |cache: &mut CacheFill, at| cache.read(1.0, SimTime(16_000), 0.5, SimTime(at));
        assert_eq!([read(&mut cache, 0), read(&mut cache, 160)], [None, None]);
        cache.empty();
        assert_eq!([read(&mut cache, 320), read(&mut cache, 99_999)], [160, 1600].map(|time| Some(SimTime(time))));
    }
}
