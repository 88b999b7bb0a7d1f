//! The list of labs, with their examples and lessons, and the ways in: opening, importing and running any scenario.

pub mod address;
mod examples;
mod import;
pub mod lesson;
mod list;
mod open;
mod report;
mod run;
mod variants;
mod view;

pub use import::{Exports, ImportOptions};
pub(crate) use list::with_model;
pub use list::{Lab, Scene};
pub use report::{Overview, Report};
pub use run::{Run, Simulator, run};
pub use variants::{Cell, Recommendation, VariantTable, Variants};
pub use view::View;
