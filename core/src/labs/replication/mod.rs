//! The replication lab: which policy and how much bandwidth meet an RPO, and what a site failure loses.

mod bounds;
mod breakdown;
mod charts;
mod configuration;
mod datasets;
mod examples;
mod failure;
mod figures;
mod findings;
pub(crate) mod import;
mod later;
mod log;
mod model;
mod outline;
mod plan;
mod rates;
mod scenario;
mod sites;
mod verdict;

pub use failure::{Activity, Bar, Failure, Loss, LossQuestion, Schedule, ScheduleRow, SystemFailure, UnitRecord};
pub use import::queries;
pub use model::Frame;
pub(crate) use outline::{Outline, SystemOutline};
use serde::ser::SerializeMap;
pub use sites::Sites;

use self::later::Simulation;
use self::model::Outcome;
use self::scenario::{Design, Scenario};
use crate::base::{Lang, Problem, Text, sort_by_rank};
use crate::lab::{Example, Metadata, Model, Presentation, Topic};
use crate::report::{Assessment, Exhibit, Figure, Status, Summary};
use crate::scenario::{Document, Field, Root, Section};

pub(crate) struct ReplicationLab;

impl ReplicationLab {
    /// What to configure for the design that was run.
    pub(crate) fn configuration(outcome: &Outcome) -> Exhibit {
        configuration::exhibit(&outcome.design)
    }

    pub(crate) fn outline(outcome: &Outcome) -> Outline {
        Outline::of(&outcome.design)
    }

    /// Whether the link is still the line that a new study starts with.
    pub(crate) fn has_placeholder_link(document: &Document) -> bool {
        Self::BLANK.lines().last().is_some_and(|line| document.folded_text().contains(line))
    }
}

impl Metadata for ReplicationLab {
    const KIND: &str = "replication";
    const NAME: Text = Text("Replication", "跨机房复制");
    const FIELDS: &[Field] = Scenario::FIELDS;
    const BLANK: &str = r#"format = 1
kind = "replication"
duration = "24 h"

[link]
bandwidth = "10 Gbit/s"  # a placeholder: put your own here
"#;
    const EXAMPLES: &[Example] = examples::EXAMPLES;
    const TOPICS: &[Topic] = examples::TOPICS;
    const FIGURES: &[Figure] = &figures::FIGURES;
    const PLANNED_FIGURES: &[Figure] = plan::FIGURES;
    const COMPARED_FIGURES: &[&str] =
        &["rpo_max_s", "failure_rpo_s", "failure_lost_bytes", "failure_rto_s", "reprotect_s"];
    const USUAL_GOAL: &str = "goal.rpo";
    const USUAL_GOAL_FIGURE: Option<&str> = Some("rpo_max_s");
}

impl Model for ReplicationLab {
    type Design = Design;
    type Engine = Simulation;
    type Outcome = Outcome;
    type Scene = Sites;

    fn design(scenario: &Root) -> Result<Design, Problem> {
        Design::read(scenario)
    }

    fn start(design: Design) -> Result<Simulation, Problem> {
        Simulation::new(design)
    }

    fn summary(outcome: &Outcome) -> Summary {
        figures::summary(outcome)
    }

    fn assess(outcome: &Outcome, summary: Summary) -> Assessment {
        let rising = outcome.total().is_still_rising().then_some("rpo_max_s");
        let dearer = summary.get("monthly_cost_growth").number().map(|_| "monthly_cost");
        let missed_bounds = bounds::missed(outcome, &summary);
        let verdict = verdict::verdict(outcome, missed_bounds.first());
        let mut findings = findings::findings(outcome);
        findings.extend(missed_bounds);
        sort_by_rank(&mut findings, |finding| finding.severity as u64);
        Assessment {
            status: Status::of(outcome.design.has_goal(), &findings),
            verdict,
            answers: Vec::new(),
            summary,
            growing: bounds::unbounded(outcome).into_iter().chain(rising).chain(dearer).map(Into::into).collect(),
            findings,
        }
    }

    fn present(outcome: &Outcome) -> Presentation<Sites> {
        Presentation {
            timeline: charts::timeline(outcome),
            breakdowns: breakdown::breakdowns(outcome),
            scene: Sites::new(outcome),
        }
    }

    fn write_json<M: SerializeMap>(outcome: &Outcome, _: &Sites, _: Lang, report: &mut M) -> Result<(), M::Error> {
        outcome.write_json(report)
    }
}
