//! The replication lab: which policy and how much bandwidth meet an RPO, and what a site failure loses.

mod breakdown;
mod charts;
mod figures;
mod findings;
mod import;
mod log;
mod loss;
mod model;
mod scenario;
mod sites;
mod verdict;

pub(crate) use figures::figures;
pub use import::{Import, Imported};
pub use loss::{Loss, UnitRecord};
pub use model::Frame;
pub(crate) use model::Outcome;
pub(crate) use scenario::Scenario;
pub use sites::Sites;

use self::model::Engine;
use self::scenario::Design;
use crate::document::{Document, Node};
use crate::job::{Job, Step};
use crate::lab::{Detail, Example, Lab, Scene, example};
use crate::problem::Problem;
use crate::report::{Overview, Report};

pub(crate) const EXAMPLES: &[Example] = &[
    example!("busy-orders", "A busy order table", "繁忙的订单表"),
    example!("ten-inserts", "Ten inserts into 1 TB", "向 1 TB 的表插入十行"),
    example!("ten-inserts-scanned", "Ten inserts, on a six-hour scan", "插入十行，每六小时同步"),
    example!("name-storm", "The name storm and its cure", "名称风暴与两步修复"),
    example!("nightly-batch", "A nightly batch on a busy primary", "夜间批处理与繁忙的主集群"),
    example!("link-outage", "A link outage and its catch-up", "链路中断与追平"),
    example!("first-seeding", "Seeding an empty standby", "向空的备机房首次全量同步"),
];

pub(crate) struct Run(Option<Engine>);

impl Run {
    pub fn new(root: &Node, document: &Document) -> Result<Self, Problem> {
        Ok(Self(Some(Engine::new(Design::read(root, document)?)?)))
    }
}

impl Job for Run {
    type Output = Report;

    fn advance(&mut self, budget: usize) -> Result<Step<Report>, Problem> {
        let mut engine = self.0.take().expect("a job is not advanced once it is spent");
        if engine.advance(budget)? {
            return Ok(Step::Done(report(engine.finish())));
        }
        Ok(Step::Working(self.0.insert(engine).progress()))
    }
}

fn report(outcome: Outcome) -> Report {
    let summary = figures::summary(&outcome);
    let missed_bounds: Vec<_> = outcome.design.bounds.iter().filter_map(|bound| bound.missed(&summary)).collect();
    let (status, verdict) = verdict::verdict(&outcome, missed_bounds.first());
    let mut findings = findings::findings(&outcome);
    findings.extend(missed_bounds);
    findings.sort_by_key(|finding| finding.severity);
    let overview = Overview {
        lab: Lab::Replication,
        status,
        verdict,
        summary,
        growing: outcome
            .overload
            .iter()
            .flat_map(|_| ["rpo_max_s", "rpo_mean_s", "rpo_p95_s"])
            .map(Into::into)
            .collect(),
        findings,
        timeline: charts::timeline(&outcome),
        breakdowns: breakdown::breakdowns(&outcome),
        scene: Scene::Replication(Sites::new(&outcome)),
    };
    let scenario = &outcome.design.scenario;
    Report { overview, title: scenario.title.clone(), seed: scenario.seed, detail: Detail::Replication(outcome) }
}
