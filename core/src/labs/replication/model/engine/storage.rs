//! Room on a standby of limited capacity. A copy starts only if it will fit, and until then it holds up its project.

use std::collections::BTreeSet;

use super::{Engine, TO_STANDBY};
use crate::base::{Bytes, SimTime};
use crate::labs::replication::model::queue::CopyJob;

pub(super) struct StandbySpace {
    capacity: u128,
    /// What the copies under way will add when they land.
    reserved: u128,
    units: Vec<Reservation>,
    stalls: Vec<Stall>,
    stalled: BTreeSet<usize>,
}

#[derive(Clone, Copy, Default)]
struct Reservation {
    under_way: u128,
    /// `under_way`, less the bytes that the first of those copies frees when it lands.
    reserved: u128,
}

/// How long a project has waited for room.
#[derive(Clone, Copy, Default)]
struct Stall {
    before: SimTime,
    since: Option<SimTime>,
}

impl StandbySpace {
    pub fn new(capacity: Bytes, units: usize, projects: usize) -> Self {
        Self {
            capacity: capacity.0,
            reserved: 0,
            units: vec![Reservation::default(); units],
            stalls: vec![Stall::default(); projects],
            stalled: BTreeSet::new(),
        }
    }

    /// A clock that runs while the project's next copy waits for room.
    pub fn stalled_clock(&self, project: usize, now: SimTime) -> SimTime {
        let stall = self.stalls[project];
        stall.before + (now - stall.since.unwrap_or(now))
    }

    pub fn is_full(&self, stored: u128) -> bool {
        !self.stalled.is_empty() || stored > self.capacity
    }

    fn set_stalled(&mut self, project: usize, is_stalled: bool, now: SimTime) {
        self.stalls[project] = Stall { before: self.stalled_clock(project, now), since: is_stalled.then_some(now) };
        _ = if is_stalled { self.stalled.insert(project) } else { self.stalled.remove(&project) };
    }

    fn reserve(&mut self, unit: u32, under_way: u128, freed: u128) {
        let reserved = under_way.saturating_sub(freed);
        let before = std::mem::replace(&mut self.units[unit as usize], Reservation { under_way, reserved });
        self.reserved = self.reserved + reserved - before.reserved;
    }
}

impl Engine {
    /// What a landing takes off the standby at once: the version from time 0, one that is reclaimed with no delay, or
    /// one that is changed in place.
    fn freed_by_landing(&self, unit: u32) -> u128 {
        let state = &self.units[unit as usize];
        let is_freed = state.landed == 0
            || self.projects[state.project as usize].is_incremental
            || self.design.scenario.standby.reclaim_after == Some(SimTime::ZERO);
        if is_freed { state.landed_bytes.into() } else { 0 }
    }

    /// Returns whether the copy may start, and reserves room for it if so. A copy that will be thrown away needs none.
    pub(super) fn take_room(&mut self, project: usize, job: &CopyJob) -> bool {
        if self.storage.is_none() {
            return true;
        }
        let (stored, freed) = (self.record.metrics.total.stored(), self.freed_by_landing(job.unit));
        let Some(storage) = &mut self.storage else { return true };
        let unit = storage.units[job.unit as usize];
        let under_way = unit.under_way + u128::from(job.size);
        let fits = job.is_wasted || stored + storage.reserved - unit.reserved + under_way <= storage.capacity + freed;
        if fits && !job.is_wasted {
            storage.reserve(job.unit, under_way, freed);
        }
        storage.set_stalled(project, !fits, self.now);
        fits
    }

    /// Releases the room that was reserved for a copy that has landed.
    pub(super) fn release_room(&mut self, job: &CopyJob) {
        let freed = self.freed_by_landing(job.unit);
        if let Some(storage) = self.storage.as_mut().filter(|_| !job.is_wasted) {
            storage.reserve(job.unit, storage.units[job.unit as usize].under_way - u128::from(job.size), freed);
            self.resume_stalled();
        }
    }

    pub(super) fn resume_stalled(&mut self) {
        let stalled: Vec<_> = self.storage.iter().flat_map(|storage| &storage.stalled).copied().collect();
        stalled.into_iter().for_each(|project| self.start_copies(project, TO_STANDBY));
    }

    /// Whether the standby lacks room that no reclaim will free.
    pub(super) fn is_full_for_good(&self) -> bool {
        let Some(storage) = &self.storage else { return false };
        let total = &self.record.metrics.total;
        let lasting = if self.design.scenario.standby.reclaim_after.is_some() { total.live } else { total.stored() };
        let next_copy = |project: &usize| self.projects[*project].queues[TO_STANDBY].all_waiting().next();
        let mut stalled = storage.stalled.iter().filter_map(next_copy);
        lasting > storage.capacity
            || stalled.any(|job| lasting + u128::from(job.size) > storage.capacity + self.freed_by_landing(job.unit))
    }
}
