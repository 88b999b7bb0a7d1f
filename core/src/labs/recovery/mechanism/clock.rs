//! An instance's working time, which stands still while it is stalled.

use crate::base::SimTime;

#[derive(Clone, Default)]
pub(crate) struct Clock {
    stopped_at: Option<SimTime>,
    lost: SimTime,
}

impl Clock {
    pub fn is_stopped(&self) -> bool {
        self.stopped_at.is_some()
    }

    pub fn set_stopped(&mut self, is_stopped: bool, now: SimTime) {
        self.lost += now - self.stopped_at.unwrap_or(now);
        self.stopped_at = is_stopped.then_some(now);
    }

    pub fn read(&self, now: SimTime) -> SimTime {
        self.stopped_at.unwrap_or(now) - self.lost
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn time_spent_stopped_is_not_counted() {
        let mut clock = Clock::default();
        clock.set_stopped(true, SimTime(10));
        clock.set_stopped(true, SimTime(15));
        assert_eq!(clock.read(SimTime(17)), SimTime(10));
        clock.set_stopped(false, SimTime(20));
        assert_eq!(clock.read(SimTime(23)), SimTime(13));
    }
}
