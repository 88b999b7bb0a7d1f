//! Which of two queues a passive sender tries first.

const SENDS: u32 = 20;

#[derive(Clone, Default)]
pub(crate) struct StandbyState {
    pub is_swapped: bool,
    /// One bit for each of the last sends to the leading queue, set if it failed.
    failures: u32,
}

impl StandbyState {
    /// Records the result of a send, and returns whether the queues swap roles.
    pub fn record(&mut self, went_to_standby: bool, has_failed: bool, swap_at: Option<f64>) -> bool {
        if went_to_standby != self.is_swapped {
            return false;
        }
        self.failures = (self.failures << 1 | u32::from(has_failed)) % (1 << SENDS);
        let rate = f64::from(self.failures.count_ones()) / f64::from(SENDS);
        let swaps = has_failed && rate >= swap_at.unwrap_or(0.0);
        if swaps {
            *self = Self { is_swapped: !self.is_swapped, failures: 0 };
        }
        swaps
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_late_failure_of_the_old_leader_does_not_swap_back() {
        let mut standby = StandbyState::default();
        assert_eq!([standby.record(false, true, None), standby.record(false, true, None)], [true, false]);
        assert!(standby.is_swapped);
    }

    #[test]
    fn an_error_rate_of_a_quarter_takes_five_of_twenty() {
        let mut standby = StandbyState::default();
        assert_eq!((1..).find(|_| standby.record(false, true, Some(0.25))), Some(5));
    }
}
