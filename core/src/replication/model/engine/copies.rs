//! The life of a copy: written, queued, started, landed, replaced, reclaimed.

use super::{Engine, TO_PRIMARY, TO_STANDBY};
use crate::replication::model::estate::Version;
use crate::replication::model::queue::Job;
use crate::replication::model::tally::{Delay, Tally};
use crate::units::SimTime;

impl Engine {
    pub(super) fn write(&mut self) {
        let write = self.estate.writes[self.writes_done];
        self.writes_done += 1;
        let (version, is_seed) = (self.writes_done as Version, self.writes_done <= self.estate.seeds);
        let state = &mut self.units[write.unit as usize];
        let before = std::mem::replace(&mut state.latest, version);
        let was_in_sync = state.oldest_unlanded == 0;
        if was_in_sync {
            state.oldest_unlanded = version;
        } else {
            self.successors[before as usize - 1] = version;
        }
        let size_before = self.estate.size(write.unit, before);
        self.tally(write.unit, |tally| {
            tally.writes += u64::from(!is_seed);
            tally.units += u32::from(size_before.is_none());
            tally.unsynced += u32::from(was_in_sync);
            tally.changed =
                tally.changed + u128::from(write.bytes) - u128::from(size_before.filter(|_| before > 0).unwrap_or(0));
        });
        let project = self.estate.project_of(write.unit);
        if is_seed || self.projects[project].policy.on_every_change {
            self.queue_for_standby(write.unit, self.design.scenario.assumptions.merge_queued);
            self.start_copies(project, TO_STANDBY);
        } else {
            self.mark_for_scan(write.unit);
            self.count_unscanned(write.unit);
        }
    }

    /// Queues the unit's latest version. With `merge`, a copy that still waits takes it instead.
    pub(super) fn queue_for_standby(&mut self, unit: u32, merge: bool) {
        let job = self.job(unit, self.units[unit as usize].latest);
        let state = &mut self.units[unit as usize];
        let Some(bytes) = self.estate.size(unit, state.latest) else { return };
        let queue = &mut self.projects[self.estate.project_of(unit)].queues[TO_STANDBY];
        let is_wasted = std::mem::replace(&mut state.queued, state.latest) == state.latest;
        let mut replaced = 0;
        match queue.waiting(state.tickets[TO_STANDBY]).filter(|_| merge) {
            Some(job) => {
                replaced = self.estate.size(unit, job.version).unwrap_or(0);
                (job.version, job.is_wasted) = (state.latest, job.is_wasted && is_wasted);
            }
            None => state.tickets[TO_STANDBY] = queue.push(Job { is_wasted, ..job }),
        }
        replaced += std::mem::take(&mut state.unscanned);
        self.tally(unit, |tally| tally.backlog = tally.backlog + u128::from(bytes) - u128::from(replaced));
    }

    /// In a name storm: queues what the standby holds, unless that already waits.
    pub(super) fn queue_for_primary(&mut self, unit: u32) {
        let job = self.job(unit, self.units[unit as usize].landed);
        let state = &mut self.units[unit as usize];
        let queue = &mut self.projects[self.estate.project_of(unit)].queues[TO_PRIMARY];
        if self.estate.size(unit, state.landed).is_some() && queue.waiting(state.tickets[TO_PRIMARY]).is_none() {
            state.tickets[TO_PRIMARY] = queue.push(Job { is_wasted: true, ..job });
        }
    }

    /// A copy as it would be if it were queued now.
    fn job(&self, unit: u32, version: Version) -> Job {
        let held_at = self.channels[TO_STANDBY].held_clock(self.estate.project_of(unit));
        Job { unit, version, is_wasted: false, queued_at: self.now, held_at }
    }

    pub(super) fn start_copies(&mut self, project: usize, direction: usize) {
        let scenario = &self.design.scenario;
        let (end, delay) = (scenario.duration, scenario.link.latency.times(scenario.assumptions.round_trips));
        while self.now < end {
            let state = &mut self.projects[project];
            let Some(job) = state.queues[direction].start(state.copies_at_once) else { break };
            if state.policy.storm.is_some() {
                self.mark_for_scan(job.unit);
            }
            self.count_unscanned(job.unit);
            if delay == SimTime::ZERO {
                self.send(direction, job);
            } else {
                self.handshakes.push_back((self.now + delay, direction, job));
            }
        }
    }

    pub(super) fn end_handshake(&mut self) {
        if let Some((_, direction, job)) = self.handshakes.pop_front() {
            self.send(direction, job);
        }
    }

    fn send(&mut self, direction: usize, job: Job) {
        let bytes = self.bytes_of(&job);
        self.channels[direction].start(self.estate.project_of(job.unit), bytes, job.is_wasted, job);
    }

    pub(super) fn land(&mut self, direction: usize) {
        let Some(job) = self.channels[direction].land() else { return };
        let (project, bytes) = (self.estate.project_of(job.unit), u128::from(self.bytes_of(&job)));
        let is_news = direction == TO_STANDBY && job.version > self.units[job.unit as usize].landed;
        self.tally(job.unit, |tally| {
            tally.copies += 1;
            tally.discarded += if is_news { 0 } else { bytes };
            tally.backlog -= if direction == TO_STANDBY { bytes } else { 0 };
            count_moved(tally, direction, bytes, !is_news);
        });
        if is_news {
            self.install(&job);
        }
        self.projects[project].queues[direction].finish();
        self.start_copies(project, direction);
    }

    /// Makes a landed copy the standby's version. It carries every write up to its own.
    fn install(&mut self, job: &Job) {
        let delay = self.delay(job);
        let state = &mut self.units[job.unit as usize];
        while (1..=job.version).contains(&state.oldest_unlanded) {
            let write = state.oldest_unlanded as usize - 1;
            self.record.landed_at[write] = self.now;
            state.oldest_unlanded = self.successors[write];
        }
        let (before, is_in_sync) = (std::mem::replace(&mut state.landed, job.version), state.oldest_unlanded == 0);
        let (bytes, replaced) = (self.bytes_of(job), self.estate.size(job.unit, before).unwrap_or(0));
        let garbage = if before > 0 { replaced } else { 0 };
        self.tally(job.unit, |tally| {
            tally.live = tally.live + u128::from(bytes) - u128::from(replaced);
            tally.superseded += u128::from(garbage);
            tally.garbage += u128::from(garbage);
            tally.unsynced -= u32::from(is_in_sync);
            delay.into_iter().for_each(|delay| tally.note_delay(delay));
        });
        if let Some(wait) = self.design.scenario.standby.reclaim_after.filter(|_| garbage > 0) {
            self.reclaims.push_back((self.now + wait, job.unit, garbage));
        }
        if self.projects[self.estate.project_of(job.unit)].policy.storm.is_some() {
            self.mark_for_scan(job.unit);
        }
    }

    pub(super) fn reclaim(&mut self) {
        if let Some((_, unit, bytes)) = self.reclaims.pop_front() {
            self.tally(unit, |tally| tally.garbage -= u128::from(bytes));
        }
    }

    /// At the end: credits the bytes of copies under way, and notes how long the writes that never landed waited.
    pub(super) fn count_unfinished(&mut self) {
        let mut jobs = Vec::new();
        for direction in [TO_STANDBY, TO_PRIMARY] {
            for (job, left) in self.channels[direction].drain() {
                let moved = u128::from(self.bytes_of(&job) - left);
                self.tally(job.unit, |tally| count_moved(tally, direction, moved, job.is_wasted));
                jobs.push(job);
            }
        }
        jobs.extend(self.handshakes.iter().map(|handshake| handshake.2));
        jobs.extend(self.projects.iter_mut().flat_map(|project| project.queues[TO_STANDBY].drain()));
        // The furthest along comes first, and wins a tie. Changes that no scan has seen come last.
        jobs.extend((0..).zip(&self.units).map(|(unit, state)| self.job(unit, state.latest)));
        for job in jobs {
            if let Some(delay) = self.delay(&job) {
                self.tally(job.unit, |tally| tally.note_delay(delay));
            }
        }
    }

    /// The delay, up to now, of the oldest write that this copy would land.
    fn delay(&self, job: &Job) -> Option<Delay> {
        let oldest =
            Some(self.units[job.unit as usize].oldest_unlanded).filter(|oldest| (1..=job.version).contains(oldest))?;
        let written_at = self.estate.writes[oldest as usize - 1].at;
        Some(Delay {
            unit: job.unit,
            bytes: self.bytes_of(job),
            written_at,
            queued_at: job.queued_at.clamp(written_at, self.now),
            landed_at: self.now,
            held_for: SimTime((self.channels[TO_STANDBY].held_clock(self.estate.project_of(job.unit)) - job.held_at).0),
        })
    }

    /// A change that awaits a scan is backlog, unless a waiting copy, which will take it, is counted already.
    fn count_unscanned(&mut self, unit: u32) {
        let state = &mut self.units[unit as usize];
        let queue = &mut self.projects[self.estate.project_of(unit)].queues[TO_STANDBY];
        let counts = state.latest > state.queued && queue.waiting(state.tickets[TO_STANDBY]).is_none();
        let bytes = if counts { self.estate.size(unit, state.latest).unwrap_or(0) } else { 0 };
        let before = std::mem::replace(&mut state.unscanned, bytes);
        if before != bytes {
            self.tally(unit, |tally| tally.backlog = tally.backlog + u128::from(bytes) - u128::from(before));
        }
    }

    fn bytes_of(&self, job: &Job) -> u64 {
        self.estate.size(job.unit, job.version).unwrap_or(0)
    }

    fn tally(&mut self, unit: u32, change: impl Fn(&mut Tally)) {
        self.record.tallies.change(&self.estate, unit, self.now, change);
    }
}

fn count_moved(tally: &mut Tally, direction: usize, bytes: u128, is_wasted: bool) {
    if direction == TO_STANDBY {
        tally.sent += bytes;
        tally.wasted += if is_wasted { bytes } else { 0 };
    } else {
        tally.reverse += bytes;
    }
}
