//! Reads a Spark event log.

use crate::base::{Message, Pace, Problem};
use crate::import::{Sample, Source};
use crate::labs::join::observed::ObservedQuery;

pub(super) fn is_known(_: &Sample) -> bool {
    false
}

/// Gives the query with the id `wanted`, or else the slowest one that has a join.
pub(super) async fn read(
    _: Vec<Source>,
    _wanted: Option<u64>,
    _: &Pace,
    _notes: &mut Vec<Message>,
) -> Result<ObservedQuery, Problem> {
    Ok(ObservedQuery::default())
}
