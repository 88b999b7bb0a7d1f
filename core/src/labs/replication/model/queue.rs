//! A project's copies in one direction, first come first served.

use std::collections::VecDeque;
use std::num::Wrapping;

use super::workload::Version;
use crate::base::SimTime;

#[derive(Clone, Copy)]
pub(super) struct CopyJob {
    pub unit: u32,
    pub version: Version,
    /// What crosses the link, and the unit's size in this version.
    pub bytes: u64,
    pub size: u64,
    /// When the present attempt is cut off, and how many attempts have been cut off while the link was up.
    pub times_out_at: SimTime,
    pub restarts: u32,
    /// The destination has this version, or will have before the copy lands.
    pub is_wasted: bool,
    pub queued_at: SimTime,
    /// The project's `held_clock`, `stalled_clock` and count of started copies when this copy was queued.
    pub held_at: Wrapping<u64>,
    pub stalled_at: SimTime,
    pub started_before: u32,
}

/// A place in a queue, by which a waiting copy is found without a search. The default is no place.
#[derive(Clone, Copy, Default)]
pub(super) struct QueuePosition(u32);

#[derive(Default)]
pub(super) struct CopyQueue {
    waiting: VecDeque<CopyJob>,
    /// The number of copies started so far. `limits::EVENTS` keeps it from overflowing.
    pub started: u32,
    running: u64,
}

impl CopyQueue {
    pub fn push(&mut self, job: CopyJob) -> QueuePosition {
        self.waiting.push_back(job);
        QueuePosition(self.started + self.waiting.len() as u32)
    }

    /// The copy, if it has not started.
    pub fn waiting(&mut self, position: QueuePosition) -> Option<&mut CopyJob> {
        self.waiting.get_mut(position.0.checked_sub(self.started + 1)? as usize)
    }

    pub fn all_waiting(&self) -> impl Iterator<Item = CopyJob> {
        self.waiting.iter().copied()
    }

    /// The copy whose turn it is, if fewer than `at_once` are running.
    pub fn next(&self, at_once: u64) -> Option<CopyJob> {
        self.all_waiting().next().filter(|_| self.running < at_once)
    }

    pub fn start_next(&mut self) {
        self.waiting.pop_front();
        self.started += 1;
        self.running += 1;
    }

    pub fn finish(&mut self) {
        self.running -= 1;
    }
}
