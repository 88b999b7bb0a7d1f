//! The log streams' part in a run: changes of rate, catching up, and their backlog.

use super::{Engine, TO_STANDBY};
use crate::base::SimTime;
use crate::labs::replication::model::fluids::Unsent;
use crate::labs::replication::rates::RateStep;
use crate::labs::replication::scenario::Priority;

#[derive(Default)]
pub(super) struct Streams {
    states: Vec<StreamState>,
    /// When a rate next changes. Monitoring samples its streams together, so a pass over all of them beats a heap.
    pub next_change: SimTime,
    /// How many of them the totals count as out of sync.
    counted_behind: u32,
    /// What was unsent at the end of the run is followed until this time at most.
    pub followed_until: SimTime,
}

struct StreamState {
    priority: Priority,
    /// Its number in its priority's pool.
    flow: usize,
    step: RateStep,
}

impl Streams {
    pub fn is_empty(&self) -> bool {
        self.states.is_empty()
    }
}

impl Engine {
    pub(super) fn begin_streams(&mut self) {
        for (stream, rates) in self.design.streams().iter().zip(&self.design.rates) {
            let (pool, step) = (self.channels[TO_STANDBY].pool_mut(stream.priority), rates.at(SimTime::ZERO));
            let flow = pool.add(stream.compression, self.design.starting_backlog(stream));
            pool.set_rate(SimTime::ZERO, flow, step.rate);
            self.streams.states.push(StreamState { priority: stream.priority, flow, step });
            self.record.metrics.total.units += 1;
            self.record.metrics.total.live += stream.bytes();
        }
        self.change_rates();
    }

    /// Applies every change of rate that is due now, so that the link is shared out once for all of them.
    pub(super) fn change_rates(&mut self) {
        self.streams.next_change = SimTime::NEVER;
        for (state, rates) in self.streams.states.iter_mut().zip(&self.design.rates) {
            if state.step.until <= self.now {
                state.step = rates.after(state.step);
                self.channels[TO_STANDBY].pool_mut(state.priority).set_rate(self.now, state.flow, state.step.rate);
            }
            self.streams.next_change = self.streams.next_change.min(state.step.until);
        }
    }

    /// A change of level is an event for each stream of its priority, when the streams are replayed.
    pub(super) fn stream_events(&self) -> f64 {
        self.channels[TO_STANDBY].pools().iter().map(|pool| pool.levels.len() as f64 * pool.count() as f64).sum()
    }

    /// Counts each stream that is behind as a unit that is out of sync. Returns whether any is.
    pub(super) fn count_streams_behind(&mut self) -> bool {
        let behind = self.channels[TO_STANDBY].pools().iter().map(|pool| pool.count_behind() as u32).sum();
        let before = std::mem::replace(&mut self.streams.counted_behind, behind);
        if behind != before {
            let total = self.record.metrics.total.at(self.now);
            total.unsynced = total.unsynced + behind - before;
        }
        behind > 0
    }

    /// Notes the peaks that the streams' backlogs add to between two times, and returns their largest total.
    pub(super) fn note_unsent(&mut self, times: [SimTime; 2]) -> u128 {
        let mut most = 0;
        for at in times {
            let unsent = self.channels[TO_STANDBY].pools().each_ref().map(|pool| pool.unsent(at));
            let total = |read: fn(&Unsent) -> f64| unsent.iter().map(read).sum::<f64>().round() as u128;
            most = total(|part| part.compressed).max(most);
            self.record.most_at_risk.offer(self.at_risk + total(|part| part.written), times[0], at);
        }
        let total = &mut self.record.metrics.total;
        total.backlog_max = total.backlog_max.max(total.backlog + most);
        most
    }

    /// Notes each stream's backlog at the end of the run, and begins to follow it if the stream has a goal.
    pub(super) fn end_streams(&mut self) {
        for (index, state) in self.streams.states.iter().enumerate() {
            let pool = self.channels[TO_STANDBY].pool_mut(state.priority);
            let backlog = pool.backlog(self.now, state.flow);
            self.record.stream_backlogs.push(backlog);
            let follows_for = self.design.follows_for(self.design.system_of_stream(index));
            if let Some(time) = follows_for.filter(|_| backlog.now > 0.0) {
                pool.follow(self.now, state.flow);
                self.streams.followed_until = self.streams.followed_until.max(self.now + time);
            }
        }
    }

    pub(super) fn is_following_streams(&self) -> bool {
        self.now < self.streams.followed_until
            && self.channels[TO_STANDBY].pools().iter().any(|pool| pool.is_following(self.now))
    }
}
