//! A database's switch to its replica, step by step.

use crate::base::SimTime;
use crate::labs::recovery::scenario::FailoverStep;

#[derive(Clone, Default)]
pub(crate) struct FailoverState {
    /// The remaining steps, in reverse order.
    steps: Vec<FailoverStep>,
    pub has_begun: bool,
    pub are_writes_closed: bool,
    /// The old primary was in touch when writes were closed for the promotion, so it never takes one again.
    pub is_old_primary_fenced: bool,
    /// Once the replica is promoted: when callers reach it.
    pub reached_at: Option<SimTime>,
}

#[derive(Clone, Copy)]
pub(crate) struct LivePrimary {
    pub writes_in_flight: usize,
    /// When the replica will have every write that the primary has committed.
    pub caught_up_at: SimTime,
}

#[derive(Debug, PartialEq)]
pub(crate) enum FailoverProgress {
    Did(FailoverStep),
    WaitsUntil(SimTime),
    /// The failover is finished, or it waits for a write to end or for the primary to return.
    Idle,
}

impl FailoverState {
    pub fn begin(&mut self, steps: &[FailoverStep]) {
        (self.steps, self.has_begun) = (steps.iter().rev().copied().collect(), true);
    }

    pub fn next_step(&self) -> Option<FailoverStep> {
        self.steps.last().copied()
    }

    pub fn has_switched(&self, now: SimTime) -> bool {
        self.reached_at.is_some_and(|at| now >= at)
    }

    /// Takes the next step if it can. `primary` is `None` while the primary is down, or cut off from its replica.
    pub fn advance(&mut self, primary: Option<LivePrimary>, switch_time: SimTime, now: SimTime) -> FailoverProgress {
        let Some(step) = self.next_step() else { return FailoverProgress::Idle };
        let is_drained = primary.is_some_and(|primary| primary.writes_in_flight == 0);
        match (step, primary.map(|primary| primary.caught_up_at), self.reached_at) {
            (FailoverStep::Drain, ..) if !is_drained => return FailoverProgress::Idle,
            (FailoverStep::CatchUp, None, _) => return FailoverProgress::Idle,
            (FailoverStep::CatchUp, Some(at), _) | (FailoverStep::OpenWrites, _, Some(at)) if at > now => {
                return FailoverProgress::WaitsUntil(at);
            }
            (FailoverStep::CloseWrites, ..) => self.are_writes_closed = true,
            (FailoverStep::OpenWrites, ..) => self.are_writes_closed = false,
            (FailoverStep::Promote, ..) => {
                self.reached_at = Some(now + switch_time);
                self.is_old_primary_fenced = self.are_writes_closed && primary.is_some();
            }
            (FailoverStep::Drain | FailoverStep::CatchUp, ..) => {}
        }
        self.steps.pop();
        FailoverProgress::Did(step)
    }
}

#[cfg(test)]
mod tests {
    use super::{FailoverProgress::*, FailoverStep::*, *};

    #[test]
    fn a_planned_failover_waits_for_writes_the_replica_and_the_switch_and_needs_a_live_primary() {
        let mut failover = FailoverState::default();
        failover.begin(FailoverStep::ALL);
        let live = |writes_in_flight, at| Some(LivePrimary { writes_in_flight, caught_up_at: SimTime(at) });
        let mut at = |now, primary| failover.advance(primary, SimTime(30), SimTime(now));
        assert_eq!([at(0, None), at(0, None)], [Did(CloseWrites), Idle]);
        assert_eq!([at(1, live(1, 5)), at(2, live(0, 7))], [Idle, Did(Drain)]);
        assert_eq!(at(2, live(0, 7)), WaitsUntil(SimTime(7)));
        assert_eq!([at(7, live(0, 7)), at(7, None)], [Did(CatchUp), Did(Promote)]);
        assert_eq!([at(7, None), at(37, None)], [WaitsUntil(SimTime(37)), Did(OpenWrites)]);
        assert!(!failover.are_writes_closed && failover.has_switched(SimTime(37)));
    }
}
