//! From a user's bytes to tables, and what the importers of all labs share.

mod archive;
mod compression;
pub(crate) mod json;
mod source;
pub mod table;
mod workbook;

pub(crate) use archive::Member;
use serde::{Deserialize, Serialize};
pub use source::Source;
pub(crate) use source::{Claim, Sample};

use self::table::Skipped;
use crate::base::{Message, Problem, Script};
use crate::scenario::{Document, Root};

/// An import under way. It gives the changed scenario.
pub type ImportJob = Script<(Document, Imported)>;

/// A query whose output an import reads.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Query {
    pub id: String,
    pub title: Message,
    pub about: Message,
    pub sql: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Imported {
    pub rows_used: usize,
    pub rows_skipped: usize,
    /// The counts, why rows were skipped, and what was guessed or replaced.
    pub notes: Vec<Message>,
    /// What the files do not say, and the user must.
    pub questions: Vec<Message>,
    /// What was understood. If there are rows, the first is the headings.
    pub preview: Vec<Vec<Message>>,
    /// The scenario held tables, keys or rows that the files take the place of.
    pub replaces_work: bool,
    /// The files have calendar times, so the options for reading them matter.
    pub has_dates: bool,
    /// The files are a plan, a log or DDL, or they add to a study of one.
    pub describes_query: bool,
    /// The files hold traces, so the share that was sampled matters.
    pub has_traces: bool,
}

/// Reads the scenario that an import is to change.
pub(crate) fn read_target<T>(
    document: &Document,
    read: impl FnOnce(&Root) -> Result<T, Problem>,
) -> Result<T, Problem> {
    document.parse().and_then(|root| read(&root)).map_err(|problem| {
        problem!("Correct the scenario before importing into it.", "请先修正场景，再导入。")
            .hint(document.place(problem).sentence())
    })
}

/// Even beside other files, since a result without this one's rows would look complete.
pub(crate) fn no_rows(name: &str, skipped: &Skipped) -> Problem {
    let problem = problem!("{name} has no rows to use.", "{name} 中没有可用的数据行。", name);
    skipped.reasons().into_iter().reduce(Message::then).into_iter().fold(problem, Problem::hint)
}
