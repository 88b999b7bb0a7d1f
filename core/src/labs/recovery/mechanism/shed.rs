//! Load shedding after folly's CoDel: a queue that never got short in the last interval drops what has waited too long.

use super::millis;
use crate::base::SimTime;

const INTERVAL: SimTime = millis(100);

#[derive(Clone)]
pub(crate) struct Shed {
    queue_delay: SimTime,
    interval_ends: SimTime,
    least_wait: SimTime,
    is_overloaded: bool,
}

impl Shed {
    pub fn new(queue_delay: SimTime) -> Self {
        Self { queue_delay, interval_ends: SimTime::ZERO, least_wait: SimTime::ZERO, is_overloaded: false }
    }

    /// Whether to drop the request that has reached the front of the queue after waiting for `wait`.
    pub fn drops(&mut self, wait: SimTime, now: SimTime) -> bool {
        if now >= self.interval_ends {
            self.is_overloaded = self.least_wait.times(2) > self.queue_delay;
            (self.least_wait, self.interval_ends) = (wait, now + INTERVAL);
        }
        self.least_wait = self.least_wait.min(wait);
        self.is_overloaded && wait > self.queue_delay
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_burst_is_served_and_a_standing_queue_is_cut() {
        let mut shed = Shed::new(millis(10));
        let waits = [(0, 50), (50, 5), (100, 50), (150, 6), (200, 11), (210, 10), (220, 0), (300, 50)];
        let dropped = waits.map(|(now, wait)| shed.drops(millis(wait), millis(now)));
        assert_eq!(dropped, [false, false, false, false, true, false, false, false]);
    }
}
