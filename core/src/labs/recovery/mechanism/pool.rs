//! A connection pool, with the queue of callers that wait for a connection.

use std::collections::VecDeque;

use super::millis;
use crate::base::SimTime;
use crate::labs::recovery::scenario::{PoolFields, PoolPreset};

#[derive(Clone, Copy)]
pub(crate) struct PoolRule {
    pub size: u64,
    pub wait: SimTime,
}

impl PoolRule {
    pub fn new(fields: &PoolFields) -> Self {
        let (size, wait) = match fields.preset {
            None | Some(PoolPreset::Hikari) => (10, 30_000),
            Some(PoolPreset::AdoNet) => (100, 15_000),
            Some(PoolPreset::Resilience4j) => (25, 0),
        };
        Self { size: fields.size.unwrap_or(size), wait: fields.wait.unwrap_or(millis(wait)) }
    }
}

#[derive(Clone)]
pub(crate) struct Pool<T> {
    free: u64,
    waiting: VecDeque<T>,
}

impl<T: Copy + PartialEq> Pool<T> {
    pub fn new(size: u64) -> Self {
        Self { free: size, waiting: VecDeque::new() }
    }

    /// Takes a connection. Returns false if the caller must wait for one.
    pub fn acquire(&mut self, caller: T) -> bool {
        match self.free.checked_sub(1) {
            Some(free) => self.free = free,
            None => self.waiting.push_back(caller),
        }
        self.waiting.is_empty()
    }

    /// Removes a waiting caller. Callers usually time out in arrival order, so the search ends near the front.
    pub fn give_up(&mut self, caller: T) {
        self.waiting.iter().position(|other| *other == caller).and_then(|place| self.waiting.remove(place));
    }

    pub fn waiters(&self) -> usize {
        self.waiting.len()
    }

    /// Frees a connection, and returns the waiting caller that gets it, if any.
    pub fn release(&mut self) -> Option<T> {
        self.free += u64::from(self.waiting.is_empty());
        self.waiting.pop_front()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_released_connection_goes_to_the_first_who_still_waits() {
        let mut pool = Pool::new(1);
        assert_eq!(['a', 'b', 'c'].map(|caller| pool.acquire(caller)), [true, false, false]);
        pool.give_up('b');
        assert_eq!([pool.release(), pool.release()], [Some('c'), None]);
        assert_eq!(['d', 'e'].map(|caller| pool.acquire(caller)), [true, false]);
    }
}
