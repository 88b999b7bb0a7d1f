//! The end of the run, and the follow-up period after it. The figures stop at the end. The simulation then continues
//! until each pending write has landed or is well past its goal, since a goal is met only when that has been shown.

use super::{Engine, TO_PRIMARY, TO_STANDBY};
use crate::base::SimTime;
use crate::labs::replication::model::metrics::{RunMetrics, WriteDelay};
use crate::labs::replication::model::queue::CopyJob;

/// The follow-up period may take four times the steps of the run, plus this many.
const SPARE_STEPS: usize = 2_000_000;

pub(super) struct FollowUp {
    /// The metrics as they were at the end of the run.
    metrics: RunMetrics,
    pub next: FollowedWrite,
    last_step: usize,
}

/// The first write of the run that is still followed.
#[derive(Clone, Copy)]
pub(super) struct FollowedWrite {
    index: usize,
    /// When following it stops.
    pub deadline: SimTime,
}

impl Engine {
    /// Closes the figures. Returns true if no write needs a follow-up period.
    pub(super) fn end(&mut self) -> bool {
        self.record.queued_since = self.projects.iter().map(|project| project.queued_since).collect();
        self.record.is_full_for_good = self.is_full_for_good();
        self.end_streams();
        let pending = self.next_to_follow(0).map(|next| (next, self.record.metrics.clone()));
        self.count_unfinished();
        self.record.metrics.close(&self.workload, self.now);
        let Some((next, running)) = pending else { return true };
        let metrics = std::mem::replace(&mut self.record.metrics, running);
        self.follow_up = Some(FollowUp { metrics, next, last_step: 4 * self.steps + SPARE_STEPS });
        self.schedule_next();
        for project in 0..self.projects.len() {
            self.start_copies(project, TO_STANDBY);
            self.start_copies(project, TO_PRIMARY);
        }
        false
    }

    /// Called after each step. Returns true once the follow-up period is over.
    pub(super) fn follow(&mut self) -> bool {
        let Some(from) = self.follow_up.as_ref().map(|follow_up| follow_up.next.index) else { return false };
        let next = self.next_to_follow(from);
        let Some((follow_up, next)) = self.follow_up.as_mut().zip(next) else { return true };
        follow_up.next = FollowedWrite { deadline: next.deadline.min(self.workload.horizon), ..next };
        self.record.is_unsettled = self.now >= self.workload.horizon || self.steps >= follow_up.last_step;
        self.record.is_unsettled
    }

    fn next_to_follow(&self, from: usize) -> Option<FollowedWrite> {
        let is_pending = |index: &usize| self.record.landed_at[*index] == SimTime::NEVER;
        let write = (from..self.workload.writes_in_run).filter(is_pending).find_map(|index| {
            let write = &self.workload.writes[index];
            let deadline = write.at + self.projects[self.workload.tables[write.table as usize].project].follows_for?;
            (deadline > self.now).then_some(FollowedWrite { index, deadline })
        });
        let streams = FollowedWrite { index: self.workload.writes_in_run, deadline: self.streams.followed_until };
        write.or(self.is_following_streams().then_some(streams))
    }

    /// Keeps each followed project's worst write, and restores everything else to its state at the end of the run.
    pub(super) fn end_follow_up(&mut self) {
        if let Some(FollowUp { metrics, .. }) = self.follow_up.take() {
            self.count_unfinished();
            self.record.metrics.close(&self.workload, self.now);
            let followed = std::mem::replace(&mut self.record.metrics, metrics).systems;
            for (index, stats) in followed.into_iter().enumerate() {
                if self.projects[index].follows_for.is_some() {
                    let closed = &mut self.record.metrics.systems[index];
                    (closed.followed, closed.copying_max) = (stats.worst, stats.copying_max);
                }
            }
        }
        let duration = self.design.scenario.duration;
        self.workload.writes.truncate(self.workload.writes_in_run);
        self.record.landed_at.truncate(self.workload.writes_in_run);
        self.record.landed_at.iter_mut().filter(|at| **at > duration).for_each(|at| *at = SimTime::NEVER);
    }

    /// Credits the bytes of copies under way, and notes how long the writes that have not landed have waited.
    fn count_unfinished(&mut self) {
        let mut jobs = Vec::new();
        for direction in [TO_STANDBY, TO_PRIMARY] {
            for (job, left) in self.channels[direction].unfinished() {
                let moved = CopyJob { bytes: job.bytes - left, ..job };
                self.count_moved(direction, &moved);
                self.counts(job.unit).under_way += u128::from(if direction == TO_STANDBY { moved.bytes } else { 0 });
                jobs.push(job);
            }
        }
        // Copies that are further along come first, so they win ties. Changes that no scan has seen come last.
        jobs.extend(self.handshakes.iter().chain(&self.timeouts).map(|timer| timer.job));
        jobs.extend(self.projects.iter().flat_map(|project| project.queues[TO_STANDBY].all_waiting()));
        let unscanned = (0..).zip(&self.units).filter(|(_, state)| state.latest > state.queued);
        jobs.extend(unscanned.map(|(unit, _)| self.job(unit)));
        for job in jobs {
            if let Some(delay) = self.delay(&job) {
                self.counts(job.unit).note_delay(&WriteDelay { has_landed: false, ..delay });
            }
        }
    }
}
