//! Simulates an equi-join of two tables on a GaussDB or Spark cluster, to show how evenly each query plan spreads the
//! work and whether its result is that of a single node. Every candidate plan is executed, not only the chosen one.
//!
//! ```text
//! Data ─► planner ─► QueryPlan ─► Router ─► places ─► join in each place ─┐
//!   │                                                                     ├─► Comparison
//!   └─────────────────────────────► single-node join ─────────────────────┘
//! ```
//!
//! The model handles groups, not single rows. A *group* is a key with its row count, and a *class* is the keys that the
//! join treats as equal. A *place* is a node, or under salting one salt on one node. Spark's nodes are its partitions.
//!
//! # Units
//!
//! Work is counted in rows and sizes in bytes. An imbalance is max / mean. A plan's cost is the busiest thread's input
//! and result rows, plus the rows that a thread could join while the network is busy. A plan has times, in seconds,
//! only if the scenario has a real run to calibrate them on.
//!
//! # Assumptions
//!
//! - Keys are hashed and compared as in the real engine. Only the salts are random.
//! - All nodes are equally fast, all rows of a table are equally wide, and all nodes carry an equal share of traffic.
//! - A table that is distributed by another column is stored round-robin, unless the scenario gives its rows per node.
//! - A filter on another column is independent of the key.
//! - A hash table that exceeds the memory is reported, and the spill counts in the times but not in the cost.

mod adaptive;
mod aggregation;
mod clock;
mod detect;
mod execute;
mod fit;
mod later;
mod measure;
mod ordinary;
mod placement;
mod plan;
mod planner;
mod produced;
mod ranking;
mod reference;
mod remedies;
mod router;
mod salt;
mod storage;
mod tasks;
mod timed;

pub(super) use adaptive::{ShuffleSizes, Split};
pub(super) use aggregation::Aggregation;
pub(super) use clock::{TimeRange, Times};
pub(super) use detect::{DetectionBasis, HotKey, SkewDetector, SkewSource};
pub(super) use execute::KeyReplay;
pub(super) use fit::MOST_ERROR;
pub(super) use measure::{ExecutedPlan, MOST_IMBALANCE, Oversize, Thread, busiest};
pub(super) use placement::{NodeCounts, RowPlacement};
pub(super) use plan::{Method, QueryPlan, Route, StreamType};
pub(super) use ranking::Alternative;
pub(super) use reference::{Comparison, KeyResult};
pub(super) use remedies::RemedyKind;
pub(super) use storage::StorageWeights;
pub(super) use timed::TimedEngine;

use self::clock::Clock;
use self::detect::Profile;
use self::execute::Executor;
use self::ordinary::OrdinaryKeys;
use self::planner::CandidatePlan;
use self::remedies::Remedy;
use super::Side;
use super::data::{Data, Relation};
use super::scenario::{Design, JoinStrategy};
use crate::base::{Message, Path, Problem};
use crate::lab::Engine;
use crate::scenario::Patch;

/// What every plan starts from.
pub(crate) struct JoinInput {
    pub design: Design,
    pub data: Data,
    pub profiles: [Profile; 2],
    /// Each table's keys that really are hot, whatever the planner believes.
    pub heavy: [Vec<String>; 2],
    /// For each class, whether it is the class of a heavy key.
    is_heavy: Vec<bool>,
}

impl JoinInput {
    pub fn detector(&self, side: Side) -> SkewDetector<'_> {
        let design = &self.design;
        SkewDetector {
            input: self,
            side,
            option: design.scenario.cluster.skew_option,
            statistics: design.table(side).statistics,
            hint: &design.inputs[side].hint,
            is_trimmed: design.table(side).trim,
        }
    }
}

/// Executes each candidate in turn.
struct JoinEngine {
    input: JoinInput,
    /// The next candidate is last.
    waiting: Vec<CandidatePlan>,
    ordinary: OrdinaryKeys,
    executor: Option<Executor>,
    plans: Vec<ExecutedPlan>,
    progress: f64,
}

pub(crate) struct Outcome {
    pub(super) input: JoinInput,
    /// The plain plan comes first.
    pub(super) plans: Vec<ExecutedPlan>,
    pub(super) chosen: usize,
    pub(super) step: Option<Aggregation>,
    /// Empty unless the plans have times.
    remedies: Vec<Remedy>,
}

impl JoinEngine {
    pub fn new(design: Design) -> Result<Self, Problem> {
        let data = Data::new(&design)?;
        let profiles = data.relations.each_ref().map(|relation| Profile::new(relation, &data.is_null));
        let heavy = detect::heavy_keys(&design, &data, &profiles);
        let mut is_heavy = vec![false; data.is_null.len()];
        for side in Side::BOTH {
            for class in heavy[side].iter().filter_map(|key| data.class(&design, side, key)) {
                is_heavy[class as usize] = true;
            }
        }
        let input = JoinInput { design, data, profiles, heavy, is_heavy };
        let mut waiting: Vec<_> = planner::candidates(&input).into_iter().rev().collect();
        waiting.iter_mut().for_each(|candidate| candidate.plan.separate_nulls(&input.design, &input.data));
        let ordinary = OrdinaryKeys::new(&input, waiting.iter().map(|candidate| &candidate.plan));
        Ok(Self { input, waiting, ordinary, executor: None, plans: Vec::new(), progress: 0.0 })
    }

    /// Adds Spark's adaptive plan as a candidate. Spark decides on a split only after it has seen the plain shuffle.
    fn adapt(&mut self) {
        let (scenario, plain) = (&self.input.design.scenario, &mut self.plans[0]);
        let split = adaptive::split(&self.input.design, &plain.plan, &plain.run.traffic);
        plain.plan.is_adaptive = scenario.adaptive.enabled && split.is_none();
        let Some(plan) = split else { return };
        let switch = |is_on: bool| {
            (scenario.adaptive.enabled != is_on).then(|| Patch::set(Path::of("adaptive.enabled"), is_on.to_string()))
        };
        let is_eligible = plain.is_eligible && scenario.adaptive.enabled;
        plain.is_eligible &= !is_eligible;
        plain.changes.extend(switch(false));
        let changes = self.input.using(JoinStrategy::Redistribute, switch(true));
        self.waiting.push(CandidatePlan { plan, changes, is_eligible });
    }
}

impl Engine for JoinEngine {
    type Outcome = Outcome;

    #[inline(never)]
    fn advance(&mut self, budget: usize) -> Result<bool, Problem> {
        let Some(candidate) = self.waiting.pop() else { return Ok(true) };
        let plan = &candidate.plan;
        let mut executor = self.executor.take().unwrap_or_else(|| Executor::new(&self.input, plan, &mut self.ordinary));
        let share = executor.advance(&self.input, plan, budget);
        self.progress = (self.plans.len() as f64 + share) / (self.plans.len() + 1 + self.waiting.len()) as f64;
        if share < 1.0 {
            self.executor = Some(executor);
            self.waiting.push(candidate);
        } else {
            let design = &self.input.design;
            let run = executor.finish(design, plan);
            self.plans.push(ExecutedPlan::new(design, candidate, run));
            if self.plans.len() == 1 && design.is_spark() {
                self.adapt();
            }
        }
        Ok(false)
    }

    fn progress(&self) -> f64 {
        self.progress
    }

    /// The planner chooses by cost and memory. It cannot know which plans are wrong, or how unevenly a table is stored.
    fn finish(mut self) -> Outcome {
        let skews_later_step = self.input.skews_later_step(&self.plans[0]);
        // This waits for the end, because `adapt` changes the plain plan after it has run.
        for executed in &mut self.plans {
            executed.is_as_observed = executed.matches_run(&self.input.design);
            executed.only_moves_skew =
                skews_later_step && !executed.is_as_observed && self.input.scatters_hot_keys(&executed.plan);
        }
        let rank = |plan: &ExecutedPlan| (!plan.is_eligible, !plan.fits_memory(), plan.planned_cost.to_bits());
        let chosen = (0..self.plans.len()).min_by_key(|index| rank(&self.plans[*index])).unwrap_or(0);
        Outcome {
            step: Aggregation::run(&self.input),
            plans: self.plans,
            chosen,
            input: self.input,
            remedies: Vec::new(),
        }
    }
}

impl Outcome {
    pub(super) fn design(&self) -> &Design {
        &self.input.design
    }

    pub(super) fn relation(&self, side: Side) -> &Relation {
        &self.input.data.relations[side]
    }

    pub(super) fn chosen(&self) -> &ExecutedPlan {
        &self.plans[self.chosen]
    }

    /// The plan without any skew handling.
    pub(super) fn plain(&self) -> &ExecutedPlan {
        &self.plans[0]
    }

    pub(super) fn plan(&self) -> &QueryPlan {
        &self.chosen().plan
    }

    pub(super) fn comparison(&self) -> &Comparison {
        &self.chosen().run.comparison
    }

    /// A class's key as one side's table stores it, if that table has the key.
    pub(super) fn show_class(&self, side: Side, class: u32) -> Option<Message> {
        Some(self.relation(side).show(self.design(), side, self.relation(side).of(class).first()?))
    }

    pub(super) fn relative_cost(&self, executed: &ExecutedPlan) -> f64 {
        if self.plain().cost > 0.0 { executed.cost / self.plain().cost } else { 1.0 }
    }

    fn time_plans(&mut self, clock: &Clock) {
        self.plans.iter_mut().for_each(|executed| executed.times = Some(clock.times(&self.input.design, executed)));
    }

    /// A table's rows on each node, as observed or else as simulated.
    pub(super) fn stored_rows(&self, side: Side) -> Vec<u128> {
        let observed = self.design().observed_rows(side);
        if observed.is_empty() { self.relation(side).stored_rows.clone() } else { observed }
    }

    /// (max - min) / mean of a table's stored rows.
    pub(super) fn storage_skew(&self, side: Side) -> f64 {
        let rows = self.stored_rows(side);
        let range = rows.iter().max().unwrap_or(&0) - rows.iter().min().unwrap_or(&0);
        range as f64 * rows.len() as f64 / rows.iter().sum::<u128>().max(1) as f64
    }
}
