//! What a `CREATE TABLE` statement says of a table. This is a stored format.

use serde::{Deserialize, Serialize};

/// Every name is written as SQL would name it, so that `name::parts` and `Identifier::parse` read it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct TableDefinition {
    pub name: String,
    pub columns: Vec<ColumnDefinition>,
    pub placement: Placement,
    /// The columns of the primary key, of each unique constraint and of each unique index.
    pub unique_keys: Vec<Vec<String>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct ColumnDefinition {
    pub name: String,
    /// As `key_type` spells it, or `None` for a type that no key can have.
    pub key_type: Option<String>,
    pub is_not_null: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) enum Placement {
    /// The statement does not say, or it names a scheme that is not a hash, such as ranges.
    #[default]
    Unknown,
    /// `DISTRIBUTE BY HASH`, or Spark's `CLUSTERED BY` with its number of buckets.
    Hash {
        columns: Vec<String>,
        buckets: Option<u32>,
    },
    Replicated,
    RoundRobin,
}
