//! One attempt at a copy: its start-up time, the sending, and the timeout that may cut it off.

use std::collections::VecDeque;

use super::{Engine, TO_STANDBY};
use crate::base::SimTime;
use crate::labs::replication::model::conditions::Bottleneck;
use crate::labs::replication::model::outcome::TimedCopy;
use crate::labs::replication::model::queue::CopyJob;

pub(super) struct Timer {
    pub at: SimTime,
    direction: usize,
    pub job: CopyJob,
}

/// Keeps the timers in time order, and those of one instant in the order in which they were set.
fn set(timers: &mut VecDeque<Timer>, timer: Timer) {
    timers.insert(timers.partition_point(|other| other.at <= timer.at), timer);
}

impl CopyJob {
    fn is_same_attempt(&self, other: &Self) -> bool {
        (self.unit, self.version, self.times_out_at) == (other.unit, other.version, other.times_out_at)
    }
}

impl Engine {
    pub(super) fn attempt(&mut self, direction: usize, job: CopyJob) {
        let project = &self.projects[self.units[job.unit as usize].project as usize];
        let (sends_at, times_out_at) = (self.now + project.start_up, self.now + project.timeout);
        let job = CopyJob { times_out_at, ..job };
        if times_out_at < SimTime::NEVER {
            set(&mut self.timeouts, Timer { at: times_out_at, direction, job });
        }
        if sends_at == self.now {
            self.send(direction, job);
        } else if sends_at <= times_out_at {
            set(&mut self.handshakes, Timer { at: sends_at, direction, job });
        }
    }

    pub(super) fn end_handshake(&mut self) {
        if let Some(Timer { direction, job, .. }) = self.handshakes.pop_front() {
            self.send(direction, job);
        }
    }

    fn send(&mut self, direction: usize, job: CopyJob) {
        self.channels[direction].start(self.units[job.unit as usize].project as usize, job.bytes, job.is_wasted, job);
    }

    /// The copy keeps its turn, and starts again from byte 0.
    pub(super) fn time_out(&mut self) {
        let Some(Timer { direction, job, .. }) = self.timeouts.pop_front() else { return };
        let project = self.units[job.unit as usize].project as usize;
        let left = self.channels[direction].cancel(project, |other| other.is_same_attempt(&job));
        let moved = job.bytes - left.unwrap_or(job.bytes);
        self.count_moved(direction, &CopyJob { bytes: moved, is_wasted: true, ..job });
        let counts = self.counts(job.unit);
        counts.cut_off += 1;
        counts.cut_off_bytes += u128::from(moved);
        let began = self.now - self.projects[project].timeout;
        let was_up = self.conditions.main_limit(began, self.now) != Bottleneck::Outage;
        self.attempt(direction, CopyJob { restarts: job.restarts + u32::from(was_up), ..job });
    }

    /// For a copy that has landed.
    pub(super) fn clear_timeout(&mut self, direction: usize, job: &CopyJob) {
        if job.times_out_at < SimTime::NEVER {
            let first = self.timeouts.partition_point(|timer| timer.at < job.times_out_at);
            let is_own = |timer: &Timer| timer.direction == direction && timer.job.is_same_attempt(job);
            let place = self.timeouts.range(first..).position(is_own);
            place.and_then(|place| self.timeouts.remove(first + place));
        }
    }

    /// The copies to the standby that have a timeout and have not landed.
    pub(super) fn timed_copies(&self) -> Vec<TimedCopy> {
        let running = self.timeouts.iter().filter(|timer| timer.direction == TO_STANDBY).map(|timer| timer.job);
        let timed = self.projects.iter().filter(|project| project.timeout < SimTime::NEVER);
        let jobs = running.chain(timed.flat_map(|project| project.queues[TO_STANDBY].all_waiting()));
        let describe = |CopyJob { unit, bytes, restarts, .. }| TimedCopy {
            project: self.units[unit as usize].project as usize,
            unit,
            bytes,
            restarts,
        };
        jobs.map(describe).collect()
    }
}
