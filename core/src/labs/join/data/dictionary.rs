//! Dictionary encoding: each distinct text gets a number, in order of first appearance.

use std::borrow::Cow;
use std::ops::Range;

use hashbrown::HashTable;
use xxhash_rust::xxh64::xxh64;

use super::Texts;
use crate::labs::join::key::small_number;

/// Once so many texts are hashed, the rest probably will be.
const MANY: usize = 10_000;
/// A table with more entries than this does not stay in the cache.
const UNCACHED: usize = 100_000;
const LOOKAHEAD: usize = 64;

#[derive(Default)]
pub(crate) struct Dictionary {
    pub texts: Texts,
    /// Indexed by the value of a small whole number, which keeps a tail's million keys out of the hash table.
    /// An entry is the text's number plus 1, or 0 if the text has not appeared.
    by_value: Vec<u32>,
    by_hash: HashTable<Entry>,
    /// How many texts there will probably be.
    expected: usize,
}

/// With a part of its text's hash, so that neither growing the table nor a failed search reads the texts, which lie all
/// over memory.
#[derive(Clone, Copy)]
struct Entry {
    hash: u32,
    number: u32,
}

impl Dictionary {
    /// Whole numbers up to `largest` are looked up without hashing.
    pub fn new(largest: usize) -> Self {
        Self { by_value: vec![0; largest + 1], expected: largest, ..Self::default() }
    }

    #[inline(always)]
    fn address(&self, text: &str) -> Option<usize> {
        small_number(text).map(|value| value as usize).filter(|value| *value < self.by_value.len())
    }

    pub fn find(&self, text: &str) -> Option<u32> {
        match self.address(text) {
            Some(address) => self.by_value[address].checked_sub(1),
            None => self.find_hashed(text, hash(text)),
        }
    }

    #[inline(always)]
    pub fn number(&mut self, text: &str) -> u32 {
        match self.address(text) {
            Some(address) => {
                if self.by_value[address] == 0 {
                    self.by_value[address] = self.texts.push(text) + 1;
                }
                self.by_value[address] - 1
            }
            None => self.number_by_hash(text),
        }
    }

    /// Call it before each of a list's texts is looked up, with the indices that are left. Now and then it fetches the
    /// entries of the next few together, so that their cache misses overlap.
    #[inline(always)]
    pub fn read_ahead<'a>(&self, left: Range<u32>, text: impl Fn(u32) -> Cow<'a, str>) {
        if self.by_hash.len() > UNCACHED && (left.start as usize).is_multiple_of(LOOKAHEAD) {
            self.fetch(left, &text);
        }
    }

    #[inline(never)]
    fn fetch<'a>(&self, indices: Range<u32>, text: &dyn Fn(u32) -> Cow<'a, str>) {
        let hashes: Vec<_> = indices.take(LOOKAHEAD).map(|index| hash(&text(index))).collect();
        // An entry that only resembles the hash will do, and saves a branch that would wait for memory.
        let entries = hashes.into_iter().filter_map(|hash| self.by_hash.find(spread(hash), |_| true));
        std::hint::black_box(entries.fold(0, |seen, entry| seen | entry.number));
    }

    fn find_hashed(&self, text: &str, hash: u32) -> Option<u32> {
        let is_it = |entry: &Entry| entry.hash == hash && self.texts.get(entry.number) == text;
        self.by_hash.find(spread(hash), is_it).map(|entry| entry.number)
    }

    fn number_by_hash(&mut self, text: &str) -> u32 {
        let hash = hash(text);
        self.find_hashed(text, hash).unwrap_or_else(|| {
            if self.by_hash.len() == MANY {
                self.by_hash.reserve(self.expected.saturating_sub(self.texts.len()), |entry| spread(entry.hash));
            }
            let entry = Entry { hash, number: self.texts.push(text) };
            self.by_hash.insert_unique(spread(hash), entry, |entry| spread(entry.hash)).get().number
        })
    }
}

fn hash(text: &str) -> u32 {
    xxh64(text.as_bytes(), 0) as u32
}

/// The table reads both ends of a hash, of 32 or 64 bits.
fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}
