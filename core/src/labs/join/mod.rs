//! The join lab: which node is overloaded, which strategy fixes that, and whether the result is still correct.

mod data;
mod datasets;
mod examples;
mod figures;
mod findings;
pub(crate) mod import;
mod key;
mod model;
mod name;
mod observed;
mod plan;
mod scenario;
mod scene;
mod side;
mod sql;
mod timing;
mod verdict;

pub use import::{KeyOptions, Shape};
pub use scene::{
    Flows, JoinChoice, JoinScene, JoinView, QueryStages, ResultRows, Ribbon, StageRow, Strategy, StrategyCell, Trace,
    TraceQuestion,
};
use serde::ser::SerializeMap;
pub use side::Side;

use self::model::{Outcome, TimedEngine};
use self::scenario::{Design, Scenario};
use crate::base::{Lang, Path, Problem, Text};
use crate::lab::{Example, Metadata, Model, Presentation, Topic};
use crate::report::{Assessment, Figure, Summary};
use crate::scenario::{Field, Node, Root, Section};

pub(crate) struct JoinLab;

impl Metadata for JoinLab {
    const KIND: &str = "join";
    const NAME: Text = Text("Join", "关联倾斜");
    const FIELDS: &[Field] = Scenario::FIELDS;
    const BLANK: &str = r#"format = 1
kind = "join"

[cluster]
nodes = 8

[left]
key_type = "text"

[right]
key_type = "text"
"#;
    const EXAMPLES: &[Example] = examples::EXAMPLES;
    const TOPICS: &[Topic] = examples::TOPICS;
    const FIGURES: &[Figure] = &figures::FIGURES;
    const PLANNED_FIGURES: &[Figure] = plan::FIGURES;
    const COMPARED_FIGURES: &[&str] = &["correct", "query_time_s", "imbalance", "relative_cost", "moved_bytes"];
    const USUAL_GOAL: &str = "goal.at_most";

    fn is_random(scenario: &Node) -> bool {
        scenario.find(&Path::of("join.strategy")).and_then(Node::scalar) == Some("salt")
    }
}

impl Model for JoinLab {
    type Design = Design;
    type Engine = TimedEngine;
    type Outcome = Outcome;
    type Scene = JoinScene;

    fn design(scenario: &Root) -> Result<Design, Problem> {
        Design::read(scenario)
    }

    fn start(design: Design) -> Result<TimedEngine, Problem> {
        TimedEngine::new(design)
    }

    fn summary(outcome: &Outcome) -> Summary {
        figures::summary(outcome)
    }

    fn assess(outcome: &Outcome, summary: Summary) -> Assessment {
        Assessment::answering(verdict::answers(outcome), summary, &outcome.design().bounds, findings::findings(outcome))
    }

    fn present(outcome: &Outcome) -> Presentation<JoinScene> {
        let scene = JoinScene::new(outcome);
        Presentation { timeline: scene.landing.timeline(), breakdowns: Vec::new(), scene }
    }

    fn write_json<M: SerializeMap>(_: &Outcome, scene: &JoinScene, lang: Lang, report: &mut M) -> Result<(), M::Error> {
        scene.write_json(lang, report)
    }
}
