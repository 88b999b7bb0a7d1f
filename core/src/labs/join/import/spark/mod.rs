//! Reads a Spark event log.
//!
//! ```text
//! files ─→ event ─→ application ─→ record ─┬→ stages ─→ joins ─→ partitions (splits, merges)
//! (lines)  (JSON)   (picks a query)        └─ plan ───→ keys
//! ```
//!
//! The log is read once. Only the queries under way and the best one so far are held.

mod application;
mod event;
mod expression;
mod files;
mod joins;
mod keys;
mod merges;
mod partitions;
mod plan;
mod record;
mod settings;
mod splits;
mod stages;
#[cfg(test)]
mod tests;

use self::application::Application;
use self::files::Log;
pub(super) use self::files::is_known;
use crate::base::{Message, Pace, Problem};
use crate::import::Source;
use crate::labs::join::observed::ObservedQuery;

/// Gives the query with the id `wanted`, or else the slowest one that has a join.
pub(super) async fn read(
    sources: Vec<Source>,
    wanted: Option<u64>,
    pace: &Pace,
    notes: &mut Vec<Message>,
) -> Result<ObservedQuery, Problem> {
    let (mut application, mut about_files) = (Application::new(wanted), Vec::new());
    let log = Log::find(&sources, &mut about_files)?;
    log.read(pace, &mut about_files, |event| application.take(event)).await?;
    let query = application.finish(notes)?;
    notes.append(&mut about_files);
    Ok(query)
}
