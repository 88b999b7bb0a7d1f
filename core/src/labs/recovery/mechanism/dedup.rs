//! The ids that components remember: idempotency keys, finished messages and the broker's duplicate window.
//!
//! An id can recur only while its request lives, so it is forgotten with the request.

use crate::base::SimTime;
use crate::labs::recovery::slab::{Chained, WorkKey};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum IdState {
    #[default]
    Free,
    InProgress,
    Done(SimTime),
}

#[derive(Clone, Default)]
pub(crate) struct DedupStore(Chained<IdState>);

impl DedupStore {
    /// Returns the id's state, and claims the id if it was free.
    #[inline(never)]
    pub fn claim(&mut self, chain: &mut WorkKey, key: WorkKey) -> IdState {
        let claim = self.0.entry(chain, key);
        if *claim == IdState::Free { std::mem::replace(claim, IdState::InProgress) } else { *claim }
    }

    pub fn set(&mut self, chain: &mut WorkKey, key: WorkKey, claim: IdState) {
        *self.0.entry(chain, key) = claim;
    }

    pub fn done_at(&mut self, chain: &mut WorkKey, key: WorkKey) -> Option<SimTime> {
        if let IdState::Done(at) = *self.0.entry(chain, key) { Some(at) } else { None }
    }

    #[inline(never)]
    pub fn forget(&mut self, chain: WorkKey) {
        self.0.drain(chain, drop);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_is_claimed_once_and_then_remembered() {
        let (mut dedup, chain, key) = (DedupStore::default(), &mut WorkKey::default(), WorkKey::default().then(1));
        assert_eq!([dedup.claim(chain, key), dedup.claim(chain, key)], [IdState::Free, IdState::InProgress]);
        dedup.set(chain, key, IdState::Done(SimTime(5)));
        assert_eq!((dedup.claim(chain, key), dedup.done_at(chain, key)), (IdState::Done(SimTime(5)), Some(SimTime(5))));
    }
}
