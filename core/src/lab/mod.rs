//! What a lab is: its metadata, its model and its planner. One evaluator runs any model.

mod evaluator;
mod example;
mod model;
mod plan;
mod variant;

pub(crate) use evaluator::{Engine, Evaluation, Evaluator, run_engine};
pub(crate) use example::example;
pub use example::{Example, Topic};
pub use model::Question;
pub(crate) use model::{Metadata, Model, Presentation};
pub use plan::{Plan, Solution};
pub(crate) use plan::{Planner, Solver};
pub(crate) use variant::Candidate;
pub use variant::{Variant, VariantSource};
