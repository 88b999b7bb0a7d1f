//! Names, each kept once.

use hashbrown::HashTable;

const LONGEST_CHARS: usize = 120;

/// Its number depends on the order of the files, so it must never decide the order of any output.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(in super::super) struct Word(u32);

impl Word {
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }
}

#[derive(Default)]
pub(in super::super) struct Words {
    texts: Vec<Box<str>>,
    table: HashTable<u32>,
}

pub(super) fn hash(text: &str) -> u64 {
    xxhash_rust::xxh64::xxh64(text.as_bytes(), 0)
}

impl Words {
    pub fn add(&mut self, text: &str) -> Word {
        // A name must fit in a diagram, and between the quotes of a path.
        let is_unfit = |c: char| c.is_control() || c == '"';
        let text = text.trim();
        if text.is_empty() {
            return Word::default();
        } else if text.contains(is_unfit) {
            return self.add(&text.replace(is_unfit, "_"));
        } else if text.len() > LONGEST_CHARS
            && let Some((end, _)) = text.char_indices().nth(LONGEST_CHARS)
        {
            return self.add(&text[..end]);
        }
        let (code, texts) = (hash(text), &mut self.texts);
        if let Some(index) = self.table.find(code, |index| *texts[*index as usize] == *text) {
            return Word(index + 1);
        }
        texts.push(text.into());
        self.table.insert_unique(code, texts.len() as u32 - 1, |index| hash(&texts[*index as usize]));
        Word(texts.len() as u32)
    }

    pub fn get(&self, word: Word) -> &str {
        word.0.checked_sub(1).map_or("", |index| &self.texts[index as usize])
    }
}
