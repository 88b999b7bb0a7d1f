//! The recovery lab: whether a fault is detected, whether the system comes back, and what is lost or done twice.

mod availability;
mod charts;
mod clients;
mod confirmation;
mod design;
mod detection;
mod diagnosis;
mod edits;
mod examples;
mod figures;
mod findings;
mod fit;
pub(crate) mod import;
mod mechanism;
mod model;
mod plan;
mod protections;
mod recoveries;
mod scenario;
mod scene;
mod sheets;
mod slab;
mod telemetry;
mod timeouts;
mod trials;
mod verdict;
mod worksheet;

pub use clients::is_of_clients;
pub use confirmation::{Confirmation, Question};
pub use edits::{Edit, Edits};
pub use import::TraceOptions;
pub(crate) use recoveries::recoveries;
pub use scene::{Diagram, RecoveryScene, RecoveryView, RequestTrace, Stage};
use serde::ser::SerializeMap;
pub use sheets::SheetFormat;
pub use timeouts::{TimeoutPlan, TimeoutTrials};
pub use trials::{FailureMode, Portion};
pub use worksheet::{Mitigation, RowToMitigate, Worksheet, WorksheetColumn, WorksheetRow};

use self::availability::Availability;
use self::design::Design;
use self::detection::Detection;
use self::diagnosis::Diagnosis;
use self::model::{Outcome, Simulation};
use self::scenario::Scenario;
use crate::base::{Lang, Problem, Text};
use crate::lab::{Example, Metadata, Model, Presentation, Topic};
use crate::report::{Assessment, Figure, Status, Summary};
use crate::scenario::{Field, Root, Section};

pub(crate) struct RecoveryLab;

impl Metadata for RecoveryLab {
    const KIND: &str = "recovery";
    const NAME: Text = Text("Recovery", "故障恢复");
    const FIELDS: &[Field] = Scenario::FIELDS;
    const BLANK: &str = r#"format = 1
kind = "recovery"
duration = "60 s"
"#;
    const EXAMPLES: &[Example] = examples::EXAMPLES;
    const TOPICS: &[Topic] = examples::TOPICS;
    const FIGURES: &[Figure] = &figures::FIGURES;
    const PLANNED_FIGURES: &[Figure] = plan::FIGURES;
    const COMPARED_FIGURES: &[&str] = &["success_rate", "detect_s", "recover_s", "writes_lost", "writes_duplicated"];
    const USUAL_GOAL: &str = "goal.at_least";
}

/// A finished run, with the availability, detection and diagnosis that are derived from it.
pub(crate) struct Analysis {
    run: Outcome,
    availability: Availability,
    detection: Detection,
    diagnosis: Diagnosis,
}

impl Analysis {
    fn of(run: Outcome) -> Self {
        let (availability, detection) = (Availability::of(&run), Detection::of(&run));
        Self { availability, detection, diagnosis: Diagnosis::of(&run), run }
    }
}

impl Model for RecoveryLab {
    type Design = Design;
    type Engine = Simulation;
    type Outcome = Analysis;
    type Scene = RecoveryScene;

    fn design(scenario: &Root) -> Result<Design, Problem> {
        Design::read(scenario)
    }

    fn start(design: Design) -> Result<Simulation, Problem> {
        Ok(Simulation::new(design))
    }

    fn summary(analysis: &Analysis) -> Summary {
        figures::summary(analysis, figures::Until::End)
    }

    fn assess(analysis: &Analysis, summary: Summary) -> Assessment {
        let (answers, design) = (verdict::answers(analysis), &analysis.run.design);
        let findings = findings::findings(analysis).into_iter().chain(clients::missed_goals(analysis));
        let mut assessment = Assessment::answering(answers, summary, &design.bounds, findings.collect());
        if !analysis.run.has_traffic() {
            // A run with no requests neither meets nor misses a goal.
            assessment.findings.retain(|finding| !finding.is_missed_goal());
        }
        assessment.status = Status::of(design.all_bounds().next().is_some(), &assessment.findings);
        assessment
    }

    fn present(analysis: &Analysis) -> Presentation<RecoveryScene> {
        let (timeline, scene) = (charts::timeline(analysis), RecoveryScene::new(analysis));
        Presentation { timeline, breakdowns: clients::breakdown(analysis).into_iter().collect(), scene }
    }

    fn write_json<M: SerializeMap>(
        analysis: &Analysis,
        scene: &RecoveryScene,
        lang: Lang,
        report: &mut M,
    ) -> Result<(), M::Error> {
        analysis.write_json(scene, lang, report)
    }
}
