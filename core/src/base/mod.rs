//! What every other layer uses: units and time, random streams, the two languages, problems and jobs.

#[macro_use]
pub(crate) mod lang;
#[macro_use]
mod problem;

pub(crate) mod encoding;
mod glossary;
mod job;
pub mod limits;
pub(crate) mod packing;
pub(crate) mod path;
pub(crate) mod random;
mod sorting;
mod units;

pub use glossary::Term;
pub(crate) use job::Pace;
pub use job::{Job, Script, Step};
pub(crate) use lang::{Counted, Few, Lower, Stress, list, rows};
pub use lang::{Lang, Localize, Message, Spoken, Text};
pub use path::{Path, Segment};
pub(crate) use problem::excerpt;
pub use problem::{Problem, Setting};
pub(crate) use sorting::{ranked, sort_by_key, sort_by_rank};
pub use units::{BitRate, Bytes, Moment, Share, SimTime};
pub(crate) use units::{Decimal, EventRate, not_a, significant};
