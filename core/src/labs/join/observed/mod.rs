//! What is known of the real system: one run of the query, and the definitions of its tables.

mod definition;
mod query;

pub(super) use definition::{ColumnDefinition, Placement, TableDefinition};
pub(super) use query::{
    JoinKind, KeyColumn, Movement, ObservedInput, ObservedJoin, ObservedQuery, Partition, SparkSettings, Stage, Task,
};
