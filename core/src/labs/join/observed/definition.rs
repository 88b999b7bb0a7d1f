//! What a `CREATE TABLE` statement says of a table. This is a stored format.

use serde::{Deserialize, Serialize};

use crate::labs::join::name;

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

impl TableDefinition {
    pub fn column(&self, name: &str) -> Option<&ColumnDefinition> {
        self.columns.iter().find(|column| name::is_same(&column.name, name))
    }

    /// Whether no two rows have the same values in these columns, NULL aside.
    pub fn is_unique(&self, columns: &[&str]) -> bool {
        self.unique_keys.iter().any(|unique| are_among(unique, columns))
    }

    /// Whether rows with the same values in these columns are stored on the same node.
    pub fn is_hashed_by(&self, columns: &[&str]) -> bool {
        matches!(&self.placement, Placement::Hash { columns: own, .. } if own.len() == columns.len() && are_among(own, columns))
    }
}

fn are_among(names: &[String], others: &[&str]) -> bool {
    !names.is_empty() && names.iter().all(|name| others.iter().any(|other| name::is_same(name, other)))
}

/// The one table that a name can mean.
pub(crate) fn defined<'a>(tables: &'a [TableDefinition], name: &str) -> Option<&'a TableDefinition> {
    let mut alike = tables.iter().filter(|table| name::is_same(&table.name, name));
    alike.next().filter(|_| alike.next().is_none())
}
