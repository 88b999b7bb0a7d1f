//! The bucket, node and thread that a hash leads to.

use super::Design;
use crate::labs::join::Side;
use crate::labs::join::key::hash::Hasher;

pub(crate) const BUCKETS: u32 = 16_384;

impl Design {
    pub fn bucket(&self, hash: i32) -> u32 {
        hash.unsigned_abs() % BUCKETS
    }

    pub fn node(&self, hash: i32) -> u32 {
        if self.is_spark() { hash.rem_euclid(self.nodes as i32) as u32 } else { self.bucket(hash) % self.nodes }
    }

    pub fn thread(&self, hash: i32) -> u32 {
        hash.unsigned_abs() / BUCKETS % self.threads
    }

    /// The node that stores a key of a table which is distributed by it.
    pub fn home(&self, side: Side, key: &str) -> u32 {
        self.place(self.loaded_hasher, side, key)
    }

    /// Whether a lookup by the key would now go to another node than the one that stores it.
    pub fn is_misplaced(&self, side: Side, key: &str) -> bool {
        self.loaded_hasher != self.hasher && self.place(self.hasher, side, key) != self.home(side, key)
    }

    fn place(&self, hasher: Hasher, side: Side, key: &str) -> u32 {
        let hash = hasher.key(self.key_type(side), key);
        match self.table(side).buckets {
            None => self.node(hash),
            Some(buckets) if self.is_spark() => hash.rem_euclid(buckets as i32) as u32 % self.nodes,
            Some(buckets) => hash.unsigned_abs() % buckets as u32 % self.nodes,
        }
    }

    /// Whether a table's buckets put every hash on the node that a stream would send it to.
    pub fn has_engine_buckets(&self, side: Side) -> bool {
        self.table(side).buckets.map(|buckets| buckets as u32).is_none_or(|buckets| {
            let divides_evenly = buckets.is_multiple_of(self.nodes);
            if self.is_spark() {
                divides_evenly
            } else {
                buckets == BUCKETS || (divides_evenly && BUCKETS.is_multiple_of(self.nodes))
            }
        })
    }
}
