//! All that a join scenario keeps of its imports.

use super::data::Packed;
use super::observed::{ObservedQuery, TableDefinition};
use crate::base::{Problem, limits};
use crate::scenario::{DatasetReader, DatasetWriter, Datasets, Rows};

const KEYS: [&str; 2] = ["left-keys", "right-keys"];

#[derive(Clone, Default)]
pub(crate) struct ImportedData {
    pub keys: [Packed; 2],
    pub query: Option<ObservedQuery>,
    pub tables: Vec<TableDefinition>,
}

impl ImportedData {
    pub fn is_empty(&self) -> bool {
        self.keys.iter().all(|keys| keys.len() == 0) && self.query.is_none() && self.tables.is_empty()
    }
}

impl Datasets for ImportedData {
    fn write(&self, writer: &mut DatasetWriter) -> Result<(), Problem> {
        KEYS.iter().zip(&self.keys).try_for_each(|(name, keys)| writer.put(name, 1, keys))?;
        self.query.iter().try_for_each(|query| writer.put("query", 1, query))?;
        if self.tables.is_empty() { Ok(()) } else { writer.put("tables", 1, &self.tables) }
    }

    fn read(reader: &mut DatasetReader) -> Result<Self, Problem> {
        Ok(Self {
            keys: [reader.require(KEYS[0], 1)?, reader.require(KEYS[1], 1)?],
            query: reader.take("query", 1)?,
            tables: reader.take("tables", 1)?.unwrap_or_default(),
        })
    }

    fn from_single_block(postcard: &[u8]) -> postcard::Result<Self> {
        postcard::from_bytes(postcard).map(|keys| Self { keys, ..Self::default() })
    }

    fn check(&self) -> Result<(), Problem> {
        self.keys.iter().try_for_each(|keys| limits::KEYS.check(keys.len() as f64))?;
        let is_sound = self.keys.iter().all(Packed::is_sound) && self.query.iter().all(ObservedQuery::is_sound);
        if is_sound { Ok(()) } else { Err(Rows::damaged()) }
    }
}
