//! The contract that each lab keeps.

use std::any::Any;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde::ser::SerializeMap;

use super::{Engine, Example, Topic};
use crate::base::{Lang, Problem, Text};
use crate::report::chart::Timeline;
use crate::report::{Assessment, Breakdown, Figure, Summary};
use crate::scenario::{Field, Node, Root, Schema};

/// What the page needs of a lab. It is apart from [`Model`], so that the page links no simulation.
pub(crate) trait Metadata {
    /// The value of `kind` in its scenarios.
    const KIND: &str;
    const NAME: Text;
    const FIELDS: &[Field];
    /// The scenario that a new study starts from.
    const BLANK: &str;
    const EXAMPLES: &[Example];
    const TOPICS: &[Topic];
    const FIGURES: &[Figure];
    const PLANNED_FIGURES: &[Figure];
    /// The figures that the table of options shows beside cost, where they are known.
    const COMPARED_FIGURES: &[&str];
    /// The path of the field that most goals begin with.
    const USUAL_GOAL: &str;
    /// The figure that this field limits, if the field is a single value and not a table of bounds.
    const USUAL_GOAL_FIGURE: Option<&str> = None;

    const SCHEMA: Schema = Schema {
        kind: Self::KIND,
        fields: Self::FIELDS,
        figure_label: |name| Some(Self::FIGURES.iter().find(|figure| figure.name == name)?.label),
    };

    fn is_random(_scenario: &Node) -> bool {
        true
    }
}

/// A lab's simulation, in stages. A caller goes only as far as it needs.
///
/// ```text
/// Root ─design→ Design ─start→ Engine ─finish→ Outcome ─summary→ Summary ─assess→ Assessment
///                                                 └─present→ charts and the scene
/// ```
pub(crate) trait Model: Metadata + Sized + 'static {
    /// A scenario that has passed every check, so that the engine can trust it.
    type Design;
    type Engine: Engine<Outcome = Self::Outcome>;
    /// All that a run recorded, in numbers.
    type Outcome: Any + Send + Sync;
    /// What the lab's own views need. Its size is bounded, whatever the size of the scenario.
    type Scene;

    fn design(scenario: &Root) -> Result<Self::Design, Problem>;

    fn start(design: Self::Design) -> Result<Self::Engine, Problem>;

    fn summary(outcome: &Self::Outcome) -> Summary;

    /// Judges the run against its goal. Fixes are only proposed here, and are tried later.
    fn assess(outcome: &Self::Outcome, summary: Summary) -> Assessment;

    fn present(outcome: &Self::Outcome) -> Presentation<Self::Scene>;

    fn write_json<M: SerializeMap>(
        outcome: &Self::Outcome,
        scene: &Self::Scene,
        lang: Lang,
        report: &mut M,
    ) -> Result<(), M::Error>;
}

pub(crate) struct Presentation<Scene> {
    pub timeline: Timeline,
    pub breakdowns: Vec<Breakdown>,
    pub scene: Scene,
}

/// A further question about a finished run, such as what a failure at 14:00 loses.
pub trait Question: Serialize + DeserializeOwned {
    /// Identifies the kind of question in a message to a worker.
    const NAME: &str;
    type Answer: Serialize + DeserializeOwned;

    /// There is no answer from the outcome of another lab.
    fn answer(&self, outcome: &dyn Any) -> Option<Self::Answer>;
}
