//! The life of a copy: written, queued, started, landed, replaced, reclaimed.

use super::{Engine, Reclaim, TO_PRIMARY, TO_STANDBY};
use crate::base::SimTime;
use crate::labs::replication::model::metrics::{CopyStats, WriteDelay};
use crate::labs::replication::model::queue::CopyJob;
use crate::labs::replication::model::workload::Version;
use crate::labs::replication::scenario::{CopyModel, Trigger};

/// The units of this many coming writes are read together, so that their cache misses overlap.
const LOOKAHEAD: usize = 16;

impl Engine {
    pub(super) fn write(&mut self) {
        let write = self.workload.writes[self.writes_done];
        if self.writes_done.is_multiple_of(LOOKAHEAD) {
            let coming = self.workload.writes[self.writes_done..].iter().take(LOOKAHEAD);
            std::hint::black_box(coming.fold(0, |seen, write| seen | self.units[write.unit as usize].latest));
        }
        self.writes_done += 1;
        let (version, is_seed) = (self.writes_done as Version, self.writes_done <= self.workload.seeds);
        self.at_risk -= self.at_risk(write.unit);
        if let Some(changes) = self.changes.get_mut(write.unit as usize) {
            changes.unqueued = changes.unqueued.saturating_add(write.changed);
            changes.unlanded += u128::from(write.changed);
        }
        let state = &mut self.units[write.unit as usize];
        let before = *state;
        (state.latest, state.latest_bytes, state.is_on_primary) = (version, write.bytes, true);
        if before.oldest_unlanded == 0 {
            state.oldest_unlanded = version;
        } else {
            self.successors[before.latest as usize - 1] = version;
        }
        self.at_risk += self.at_risk(write.unit);
        let counts = self.counts(write.unit);
        counts.writes += u64::from(!is_seed);
        exchange(&mut counts.changed, if before.latest > 0 { before.latest_bytes } else { 0 }, write.bytes);
        if before.oldest_unlanded == 0 {
            self.change_level(write.unit, |stats| {
                stats.units += u32::from(!before.is_on_primary);
                stats.unsynced += 1;
            });
        }
        let project = before.project as usize;
        // The starting data of an empty standby is queued at once, whatever the trigger.
        match if is_seed { Trigger::EveryChange } else { self.projects[project].policy.trigger } {
            trigger @ Trigger::EveryChange => {
                let model = trigger.copy_model(&self.design.projects()[project], &self.design.scenario.assumptions);
                self.queue_for_standby(write.unit, model);
                self.start_copies(project, TO_STANDBY);
            }
            Trigger::Scan(_) => {
                self.mark_for_scan(write.unit);
                self.count_unscanned(write.unit);
            }
        }
    }

    /// Queues the unit's latest version, as a new copy or by updating one that still waits.
    pub(super) fn queue_for_standby(&mut self, unit: u32, model: CopyModel) {
        let job = self.job(unit);
        let whole = self.compressed(unit, job.size);
        let state = &mut self.units[unit as usize];
        if !state.is_on_primary {
            return;
        }
        state.queued = job.version;
        if let Some(changes) = self.changes.get_mut(unit as usize) {
            changes.unqueued = 0;
        }
        let (queue, mut bytes) = (&mut self.projects[state.project as usize].queues[TO_STANDBY], job.bytes);
        let mut counted = std::mem::take(&mut state.is_unscanned).then_some(state.unscanned);
        match (model, queue.waiting(state.positions[TO_STANDBY])) {
            (CopyModel::LatestVersion, Some(waiting)) => {
                counted = Some(waiting.bytes);
                bytes = whole.min(waiting.bytes.saturating_add(job.bytes));
                (waiting.version, waiting.bytes, waiting.size) = (job.version, bytes, job.size);
                waiting.is_wasted &= job.is_wasted;
            }
            (CopyModel::LatestVersion, None) | (CopyModel::WrittenVersion, _) => {
                state.positions[TO_STANDBY] = queue.push(job)
            }
        }
        self.count_backlog(unit, counted, Some(bytes));
    }

    /// Queues the standby's version for the primary, unless such a copy already waits. Only a name storm does this.
    pub(super) fn queue_for_primary(&mut self, unit: u32) {
        let (job, size) = (self.job(unit), self.units[unit as usize].landed_bytes);
        let bytes = self.compressed(unit, size);
        let state = &mut self.units[unit as usize];
        let queue = &mut self.projects[state.project as usize].queues[TO_PRIMARY];
        if state.is_on_standby && queue.waiting(state.positions[TO_PRIMARY]).is_none() {
            state.positions[TO_PRIMARY] =
                queue.push(CopyJob { version: state.landed, bytes, size, is_wasted: true, ..job });
        }
    }

    /// A copy of the unit's latest version, as it would be if it were queued now.
    pub(super) fn job(&self, unit: u32) -> CopyJob {
        let state = &self.units[unit as usize];
        let project = state.project as usize;
        CopyJob {
            unit,
            version: state.latest,
            bytes: self.copy_bytes(unit),
            size: state.latest_bytes,
            times_out_at: SimTime::NEVER,
            restarts: 0,
            is_wasted: state.queued == state.latest,
            queued_at: self.now,
            held_at: self.channels[TO_STANDBY].held_clock(project),
            stalled_at: self.storage.as_ref().map_or(SimTime::ZERO, |storage| storage.stalled_clock(project, self.now)),
            started_before: self.projects[project].queues[TO_STANDBY].started,
        }
    }

    pub(super) fn start_copies(&mut self, project: usize, direction: usize) {
        while self.now < self.design.scenario.duration || self.follow_up.is_some() {
            let state = &self.projects[project];
            let Some(job) = state.queues[direction].next(state.copies_at_once) else { break };
            if direction == TO_STANDBY {
                if self.units[job.unit as usize].is_being_changed || !self.take_room(project, &job) {
                    break;
                }
                self.units[job.unit as usize].is_being_changed = self.projects[project].is_incremental;
            }
            self.projects[project].queues[direction].start_next();
            if self.projects[project].policy.storm.is_some() {
                self.mark_for_scan(job.unit);
            }
            self.count_unscanned(job.unit);
            self.attempt(direction, job);
        }
        let state = &mut self.projects[project];
        state.queued_since = state.queues[TO_STANDBY].all_waiting().next().and(state.queued_since.or(Some(self.now)));
    }

    pub(super) fn land(&mut self, direction: usize) {
        let Some(job) = self.channels[direction].land() else { return };
        self.clear_timeout(direction, &job);
        let state = &mut self.units[job.unit as usize];
        let project = state.project as usize;
        state.is_being_changed &= direction != TO_STANDBY;
        if direction == TO_STANDBY && job.version > state.landed {
            self.install(&job);
        } else {
            self.count_moved(direction, &CopyJob { is_wasted: true, ..job });
            self.counts(job.unit).discarded += u128::from(job.bytes);
            self.count_backlog(job.unit, (direction == TO_STANDBY).then_some(job.bytes), None);
        }
        self.counts(job.unit).copies += 1;
        self.projects[project].queues[direction].finish();
        self.release_room(&job);
        self.start_copies(project, direction);
    }

    /// Makes a landed copy the standby's version. It carries every write up to its own.
    fn install(&mut self, job: &CopyJob) {
        let delay = self.delay(job);
        self.at_risk -= self.at_risk(job.unit);
        let state = &mut self.units[job.unit as usize];
        let before = *state;
        while (1..=job.version).contains(&state.oldest_unlanded) {
            let write = state.oldest_unlanded as usize - 1;
            self.record.landed_at[write] = self.now;
            state.oldest_unlanded = self.successors[write];
            if let Some(changes) = self.changes.get_mut(job.unit as usize) {
                changes.unlanded -= u128::from(self.workload.writes[write].changed);
            }
        }
        (state.landed, state.landed_bytes, state.is_on_standby) = (job.version, job.size, true);
        let is_replaced = before.landed > 0 && !self.projects[before.project as usize].is_incremental;
        let garbage = if is_replaced { before.landed_bytes } else { 0 };
        let is_in_sync = state.oldest_unlanded == 0;
        self.at_risk += self.at_risk(job.unit);
        let counts = self.counts(job.unit);
        counts.sent += u128::from(job.bytes);
        counts.superseded += u128::from(garbage);
        delay.iter().for_each(|delay| counts.note_delay(delay));
        self.change_level(job.unit, |stats| {
            stats.backlog -= u128::from(job.bytes);
            stats.backlog_copies -= 1;
            exchange(&mut stats.live, before.landed_bytes, job.size);
            stats.garbage += u128::from(garbage);
            stats.unsynced -= u32::from(is_in_sync);
        });
        if let Some(wait) = self.design.scenario.standby.reclaim_after.filter(|_| garbage > 0) {
            self.reclaims.push_back(Reclaim { at: self.now + wait, unit: job.unit, bytes: garbage });
        }
        if self.projects[before.project as usize].policy.storm.is_some() {
            self.mark_for_scan(job.unit);
        }
    }

    pub(super) fn reclaim(&mut self) {
        if let Some(Reclaim { unit, bytes, .. }) = self.reclaims.pop_front() {
            self.change_level(unit, |stats| stats.garbage -= u128::from(bytes));
            self.resume_stalled();
        }
    }

    /// The delay, up to now, of the oldest write that this copy would land, if that write was made within the run.
    pub(super) fn delay(&self, job: &CopyJob) -> Option<WriteDelay> {
        let state = &self.units[job.unit as usize];
        let newest = job.version.min(self.workload.writes_in_run as Version);
        let oldest = Some(state.oldest_unlanded).filter(|oldest| (1..=newest).contains(oldest))?;
        let (written_at, now) = (self.workload.writes[oldest as usize - 1].at, self.job(job.unit));
        let started = u64::from(now.started_before - job.started_before);
        Some(WriteDelay {
            system: state.project,
            unit: job.unit,
            bytes: job.bytes,
            written_at,
            queued_at: job.queued_at.max(written_at),
            landed_at: self.now,
            has_landed: true,
            held_for: SimTime((now.held_at - job.held_at).0),
            stalled_for: now.stalled_at - job.stalled_at,
            starting_for: self.design.starting_time(&self.design.projects()[state.project as usize], started),
            was_cut_off: job.restarts > 0,
        })
    }

    /// A change that awaits a scan is backlog, unless a waiting copy, which will take it, is counted already.
    fn count_unscanned(&mut self, unit: u32) {
        let bytes = self.copy_bytes(unit);
        let state = &mut self.units[unit as usize];
        let queue = &mut self.projects[state.project as usize].queues[TO_STANDBY];
        let before = state.is_unscanned.then_some(state.unscanned);
        state.is_unscanned = state.latest > state.queued && queue.waiting(state.positions[TO_STANDBY]).is_none();
        state.unscanned = bytes;
        let now = state.is_unscanned.then_some(state.unscanned);
        self.count_backlog(unit, before, now);
    }

    /// Replaces one copy's size in the backlog by another. `None` means that there is no copy.
    fn count_backlog(&mut self, unit: u32, before: Option<u64>, now: Option<u64>) {
        if before != now {
            self.change_level(unit, |stats| {
                exchange(&mut stats.backlog, before.unwrap_or(0), now.unwrap_or(0));
                stats.backlog_copies = stats.backlog_copies + u32::from(now.is_some()) - u32::from(before.is_some());
            });
        }
    }

    pub(super) fn count_moved(&mut self, direction: usize, job: &CopyJob) {
        let stats = self.counts(job.unit);
        if direction == TO_STANDBY {
            stats.sent += u128::from(job.bytes);
            stats.wasted += u128::from(if job.is_wasted { job.bytes } else { 0 });
        } else {
            stats.reverse += u128::from(job.bytes);
        }
    }

    pub(super) fn counts(&mut self, unit: u32) -> &mut CopyStats {
        &mut self.record.metrics.tables[self.units[unit as usize].table as usize]
    }

    fn change_level(&mut self, unit: u32, change: impl Fn(&mut CopyStats)) {
        let state = &self.units[unit as usize];
        self.record.metrics.change(state.table as usize, state.project as usize, self.now, change);
    }
}

/// Replaces one part of a sum.
fn exchange(sum: &mut u128, before: u64, now: u64) {
    *sum = *sum + u128::from(now) - u128::from(before);
}
