//! What a run gives back, in any lab: figures, findings, goals and charts, and their forms in JSON, CSV and HTML.

mod assessment;
mod breakdown;
pub mod chart;
pub(crate) mod cost;
mod csv;
mod exhibit;
mod figure;
mod finding;
pub(crate) mod goal;
mod grid;
pub(crate) mod html;
mod json;

pub use assessment::{Answer, Assessment, Status};
pub use breakdown::Breakdown;
pub(crate) use csv::csv_line;
pub use exhibit::Exhibit;
pub(crate) use figure::Amount;
pub use figure::{Figure, Prominence, Summary, Unit, Value};
pub use finding::{Finding, Fix, Severity};
pub use goal::Goal;
pub(crate) use goal::{Bound, Bounds, find_figure};
pub use grid::{Grid, GridColumn, GridRow};
pub use json::Appendix;
pub(crate) use json::{Flat, JsonChange, JsonFinding, Plain};
