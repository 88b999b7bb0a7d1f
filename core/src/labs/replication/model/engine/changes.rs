//! How much of each unit has changed, which sets the size of an incremental copy and what a failure loses.

use super::Engine;

/// Sums of the bytes that writes changed. Changes can overlap, so no more than the unit's size is ever sent or lost.
#[derive(Clone, Copy, Default)]
pub(super) struct UnitChanges {
    pub unqueued: u64,
    pub unlanded: u128,
}

impl Engine {
    /// The bytes that a failure would lose of this unit now.
    pub(super) fn at_risk(&self, unit: u32) -> u128 {
        let state = &self.units[unit as usize];
        let size = if state.oldest_unlanded == 0 { 0 } else { state.latest_bytes.into() };
        self.changes.get(unit as usize).map_or(size, |changes| changes.unlanded.min(size))
    }

    /// What a copy of the unit would put on the link if it were queued now.
    pub(super) fn copy_bytes(&self, unit: u32) -> u64 {
        let state = &self.units[unit as usize];
        let project = &self.projects[state.project as usize];
        // A name storm copies what has not changed.
        let changes = self.changes.get(unit as usize).filter(|_| project.is_incremental && state.latest > state.queued);
        self.compressed(unit, changes.map_or(state.latest_bytes, |changes| changes.unqueued.min(state.latest_bytes)))
    }

    pub(super) fn compressed(&self, unit: u32, bytes: u64) -> u64 {
        self.design.projects()[self.units[unit as usize].project as usize].compressed(bytes)
    }
}
