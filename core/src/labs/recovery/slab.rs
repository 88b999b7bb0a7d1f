//! Storage for live objects, which reuses freed slots and allocates only when it grows.

use std::num::NonZeroU64;
use std::ops::{Index, IndexMut};

use hashbrown::HashTable;

/// A reference to a slab value. Removing or renewing the value invalidates it, so a late timer or answer finds nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Handle {
    index: u32,
    generation: u32,
}

#[derive(Clone)]
pub(super) struct Slab<T> {
    slots: Vec<Slot<T>>,
    /// The first free slot, or `NONE`.
    free: u32,
    len: usize,
}

/// A free slot keeps its old value, which is quicker than marking it empty.
#[derive(Clone)]
struct Slot<T> {
    generation: u32,
    /// The next free slot, or `LIVE`.
    next: u32,
    value: T,
}

const NONE: u32 = u32::MAX;
const LIVE: u32 = u32::MAX - 1;

impl<T> Default for Slab<T> {
    fn default() -> Self {
        Self { slots: Vec::new(), free: NONE, len: 0 }
    }
}

impl<T: Copy> Slab<T> {
    #[inline(always)]
    pub fn insert(&mut self, value: T) -> Handle {
        self.len += 1;
        let index = self.free;
        let Some(slot) = self.slots.get_mut(index as usize) else {
            self.slots.push(Slot { generation: 0, next: LIVE, value });
            return Handle { index: self.slots.len() as u32 - 1, generation: 0 };
        };
        (self.free, slot.next, slot.value) = (slot.next, LIVE, value);
        Handle { index, generation: slot.generation }
    }

    #[inline(always)]
    pub fn remove(&mut self, handle: Handle) -> &T {
        self.renew(handle);
        let slot = &mut self.slots[handle.index as usize];
        (slot.next, self.free, self.len) = (self.free, handle.index, self.len - 1);
        &slot.value
    }

    /// Keeps the value, under a new handle.
    pub fn renew(&mut self, handle: Handle) -> Handle {
        debug_assert!(self.holds(handle));
        let generation = handle.generation.wrapping_add(1);
        self.slots[handle.index as usize].generation = generation;
        Handle { generation, ..handle }
    }

    pub fn holds(&self, handle: Handle) -> bool {
        self.slots[handle.index as usize].generation == handle.generation
    }

    pub fn get(&self, handle: Handle) -> Option<&T> {
        self.holds(handle).then(|| &self[handle])
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn find_all(&self, is_wanted: impl Fn(&T) -> bool) -> Vec<Handle> {
        let wanted = (0..).zip(&self.slots).filter(|(_, slot)| slot.next == LIVE && is_wanted(&slot.value));
        wanted.map(|(index, slot)| Handle { index, generation: slot.generation }).collect()
    }
}

impl<T: Copy> Index<Handle> for Slab<T> {
    type Output = T;

    fn index(&self, handle: Handle) -> &T {
        debug_assert!(self.holds(handle));
        &self.slots[handle.index as usize].value
    }
}

impl<T: Copy> IndexMut<Handle> for Slab<T> {
    fn index_mut(&mut self, handle: Handle) -> &mut T {
        debug_assert!(self.holds(handle));
        &mut self.slots[handle.index as usize].value
    }
}

/// The id of a message or a write. It is made from the request's number and the calls that led here, so a retry at
/// any layer repeats it.
///
/// It holds the complement of its number, so that an optional key takes no more room than a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct WorkKey(NonZeroU64);

impl Default for WorkKey {
    fn default() -> Self {
        Self(NonZeroU64::MAX)
    }
}

impl WorkKey {
    fn number(self) -> u64 {
        !self.0.get()
    }

    pub fn then(self, step: u64) -> Self {
        let mixed = (self.number().rotate_left(23) ^ step.wrapping_add(1)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let number = (mixed ^ (mixed >> 32)).wrapping_mul(0xbf58_476d_1ce4_e5b9).rotate_left(29).max(1);
        Self(NonZeroU64::new(!number).unwrap_or(NonZeroU64::MIN))
    }

    /// A draw from [0, 1) that is the same whenever this id recurs.
    pub fn uniform(self) -> f64 {
        (self.then(0).number() >> 11) as f64 / (1u64 << 53) as f64
    }

    pub fn among(self, count: usize) -> usize {
        (self.number() % count as u64) as usize
    }
}

/// A map whose entries form one linked chain per request, so that they can all be removed when the request ends.
#[derive(Clone, Default)]
pub(super) struct Chained<T>(HashTable<ChainLink<T>>);

#[derive(Clone)]
struct ChainLink<T> {
    key: WorkKey,
    previous: WorkKey,
    value: T,
}

impl<T: Default> Chained<T> {
    pub fn entry(&mut self, chain: &mut WorkKey, key: WorkKey) -> &mut T {
        let entry = self.0.entry(key.number(), |link| link.key == key, |link| link.key.number());
        let new = || ChainLink { key, previous: std::mem::replace(chain, key), value: T::default() };
        &mut entry.or_insert_with(new).into_mut().value
    }

    pub fn drain(&mut self, mut chain: WorkKey, mut take: impl FnMut(T)) {
        while chain != WorkKey::default() {
            let Ok(entry) = self.0.find_entry(chain.number(), |link| link.key == chain) else { return };
            let (ChainLink { previous, value, .. }, _) = entry.remove();
            take(value);
            chain = previous;
        }
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reused_slot_does_not_answer_to_its_old_handle() {
        let mut slab = Slab::default();
        let old = slab.insert('a');
        slab.remove(old);
        let new = slab.insert('b');
        assert_eq!((slab.get(old), slab.get(new), slab.slots.len()), (None, Some(&'b'), 1));
    }

    #[test]
    fn draining_a_chain_leaves_the_others() {
        let (mut values, mut chains) = (Chained::<u64>::default(), [WorkKey::default(); 2]);
        (0..10).for_each(|step| *values.entry(&mut chains[step as usize % 2], WorkKey::default().then(step)) = step);
        let mut drained = Vec::new();
        values.drain(chains[1], |value| drained.push(value));
        assert_eq!((drained, values.len()), (vec![9, 7, 5, 3, 1], 5));
    }
}
