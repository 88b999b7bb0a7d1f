//! The writes that a primary has committed and its replica lacks.

use std::collections::VecDeque;
use std::ops::RangeInclusive;

use crate::base::SimTime;

#[derive(Clone)]
struct PendingWrite<Request> {
    /// When the write reaches the replica.
    due: SimTime,
    request: Request,
    is_acknowledged: bool,
}

#[derive(Clone, Default)]
pub(crate) struct Replica<Request> {
    pending: VecDeque<PendingWrite<Request>>,
    /// When the replica last received a write.
    last_received: Option<SimTime>,
    is_cut_off: bool,
    /// A write that was due within one of these periods never reaches the replica.
    missing: Vec<RangeInclusive<SimTime>>,
}

impl<Request: Copy + PartialEq> Replica<Request> {
    pub fn commit(&mut self, due: SimTime, request: Request, is_acknowledged: bool, now: SimTime) {
        self.pending.push_back(PendingWrite { due, request, is_acknowledged });
        self.apply(now);
    }

    /// Marks a pending write as acknowledged, if the answer to a retry of it reached the caller.
    pub fn acknowledge(&mut self, due: SimTime, request: Request, is_heard: bool) {
        let alike = self.pending.range_mut(self.pending.partition_point(|write| write.due < due)..);
        let alike = alike.take_while(|write| write.due == due).filter(|write| write.request == request);
        alike.for_each(|write| write.is_acknowledged |= is_heard);
    }

    pub fn set_cut_off(&mut self, is_cut_off: bool, now: SimTime) {
        self.apply(now);
        let is_reconnected = std::mem::replace(&mut self.is_cut_off, is_cut_off) && !is_cut_off;
        if is_reconnected && self.pending.front().is_some_and(|write| write.due <= now) {
            self.last_received = Some(now);
        }
    }

    pub fn is_cut_off(&self) -> bool {
        self.is_cut_off
    }

    /// The time that the replica still needs to apply the writes that it has received.
    pub fn replay_left(&mut self, replay_lag: SimTime, now: SimTime) -> SimTime {
        self.apply(now);
        self.last_received.map_or(SimTime::ZERO, |at| at + replay_lag - now)
    }

    /// When the replica will have every write, if it lacks any.
    pub fn behind_until(&mut self, now: SimTime) -> Option<SimTime> {
        self.apply(now);
        self.pending.back().map(|write| write.due)
    }

    /// Promotes the replica, and returns the requests whose acknowledged writes are lost.
    pub fn promote(&mut self, now: SimTime) -> Vec<Request> {
        self.apply(now);
        self.give_up(SimTime::NEVER)
    }

    /// The primary's disk is gone, so it is rebuilt from the replica. Returns the requests whose writes are lost.
    pub fn lose_primary(&mut self, now: SimTime) -> Vec<Request> {
        self.apply(now);
        self.pending.back().map(|last| last.due).map_or_else(Vec::new, |last| self.give_up(last))
    }

    fn give_up(&mut self, last_due: SimTime) -> Vec<Request> {
        self.missing.push(self.pending.front().map_or(SimTime::NEVER, |write| write.due)..=last_due);
        self.pending.drain(..).filter(|write| write.is_acknowledged).map(|write| write.request).collect()
    }

    pub fn never_receives(&self, due: SimTime) -> bool {
        self.missing.iter().any(|missing| missing.contains(&due))
    }

    pub fn len(&self) -> usize {
        self.pending.len()
    }

    fn apply(&mut self, now: SimTime) {
        while let Some(write) = self.pending.pop_front_if(|write| !self.is_cut_off && write.due <= now) {
            self.last_received = self.last_received.max(Some(write.due));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_crash_strands_the_lag_and_only_acknowledged_writes_count_as_lost() {
        let mut replica = Replica::<u64>::default();
        (0..10).for_each(|at| replica.commit(SimTime(at + 3), at, at < 8, SimTime(at)));
        replica.acknowledge(SimTime(12), 9, true);
        replica.set_cut_off(true, SimTime(9));
        assert_eq!(replica.behind_until(SimTime(99)), Some(SimTime(12)));
        assert_eq!(replica.promote(SimTime(99)), [7, 9]);
    }
}
