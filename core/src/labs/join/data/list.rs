//! Compact lists of keys. `Packed` is a stored format.

use serde::{Deserialize, Serialize};

/// Texts that share one buffer.
#[derive(Default)]
pub(crate) struct Texts {
    text: String,
    ends: Vec<u32>,
}

impl Texts {
    /// Adds a text and gives its index.
    #[inline]
    pub fn push(&mut self, text: &str) -> u32 {
        self.text.push_str(text);
        self.ends.push(self.text.len() as u32);
        self.ends.len() as u32 - 1
    }

    pub fn get(&self, index: u32) -> &str {
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before as usize]);
        &self.text[start as usize..self.ends[index as usize] as usize]
    }

    pub fn all(&self) -> &str {
        &self.text
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        let mut start = 0;
        self.ends.iter().map(move |end| &self.text[std::mem::replace(&mut start, *end as usize)..*end as usize])
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }
}

/// A table's keys in the order in which its rows are stored. A key may come more than once.
#[derive(Default)]
pub(crate) struct KeyList {
    pub keys: Texts,
    pub rows: Vec<u64>,
}

impl KeyList {
    pub fn push(&mut self, key: &str, rows: u64) {
        if rows > 0 {
            self.keys.push(key);
            self.rows.push(rows);
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, u64)> {
        self.keys.iter().zip(self.rows.iter().copied())
    }
}

/// Values as the export spelled them, so that the key's type can be changed afterwards.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Packed {
    /// Every value, each followed by a NUL.
    values: String,
    rows: Vec<u64>,
    pub nulls: u64,
}

impl Packed {
    /// The value must hold no NUL.
    pub fn push(&mut self, value: &str, rows: u64) {
        self.values.extend([value, "\0"]);
        self.rows.push(rows);
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, u64)> {
        self.values.split_terminator('\0').zip(self.rows.iter().copied())
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// Whether there is a value for each count.
    pub fn is_sound(&self) -> bool {
        self.values.bytes().filter(|byte| *byte == 0).count() == self.len()
    }

    /// The rows of all keys, NULL included.
    pub fn rows(&self) -> u128 {
        self.rows.iter().chain([&self.nulls]).map(|rows| u128::from(*rows)).sum()
    }
}
