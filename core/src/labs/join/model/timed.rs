//! Runs a scenario, and then, if it has a time to calibrate on, the plan that was timed and each remedy.

use super::clock::{Clock, TaskClock, WholeClock};
use super::plan::{Method, Route};
use super::remedies::{self, Remedy, RemedyKind};
use super::{JoinEngine, Outcome};
use crate::base::{Path, Problem};
use crate::lab::Engine;
use crate::labs::join::{Design, Side};
use crate::scenario::{Patch, Root};

pub(crate) struct TimedEngine {
    running: Option<(Purpose, JoinEngine)>,
    outcome: Option<Outcome>,
    clock: Option<Clock>,
    /// The next is last.
    waiting: Vec<(RemedyKind, Vec<Patch>)>,
    /// The share of the whole that the scenario's own run is taken to be.
    own_share: f64,
}

enum Purpose {
    Scenario,
    Calibration,
    Remedy(RemedyKind, Vec<Patch>),
}

impl TimedEngine {
    pub fn new(design: Design) -> Result<Self, Problem> {
        let own_share = if design.timed.is_some() { 0.5 } else { 1.0 };
        let running = Some((Purpose::Scenario, JoinEngine::new(design)?));
        Ok(Self { running, outcome: None, clock: None, waiting: Vec::new(), own_share })
    }

    fn start(&mut self, purpose: Purpose, root: &Root, changes: &[Patch]) -> Result<(), Problem> {
        self.running = Some((purpose, JoinEngine::new(Design::read(&root.with_values(changes))?)?));
        Ok(())
    }

    fn take(&mut self, purpose: Purpose, mut run: Outcome) -> Result<(), Problem> {
        match (purpose, &mut self.outcome) {
            (Purpose::Calibration, _) => self.calibrate(Clock::Whole(WholeClock::new(run.design(), run.chosen()))),
            (Purpose::Remedy(kind, changes), Some(outcome)) => {
                self.clock.iter().for_each(|clock| run.time_plans(clock));
                // New thresholds are no remedy if Spark still splits nothing.
                let is_idle = matches!(kind, RemedyKind::LowerThresholds | RemedyKind::ForceSplit)
                    && run.plan().splits.is_empty();
                outcome.remedies.extend((!is_idle).then_some(Remedy { kind, changes, run }));
            }
            _ => {
                let design = run.design();
                let observed = design.observed.as_ref().filter(|observed| !observed.join().tasks.is_empty());
                let mut clock = None;
                match (&design.timed, design.scenario.observed.took) {
                    (Some(root), Some(_)) => self
                        .start(Purpose::Calibration, root, &as_timed(&run))
                        .map_err(|problem| problem.at(Path::of("observed.strategy")))?,
                    _ => clock = observed.map(|observed| Clock::Tasks(TaskClock::new(design, observed))),
                }
                self.outcome = Some(run);
                clock.into_iter().for_each(|clock| self.calibrate(clock));
            }
        }
        Ok(())
    }

    fn calibrate(&mut self, clock: Clock) {
        let Some(outcome) = &mut self.outcome else { return };
        outcome.time_plans(&clock);
        let task_bytes = if let Clock::Tasks(clock) = &clock { Some(clock.curve.capacity()) } else { None };
        self.waiting = remedies::proposals(outcome, task_bytes).into_iter().rev().collect();
        self.clock = Some(clock);
    }
}

impl Engine for TimedEngine {
    type Outcome = Outcome;

    #[inline(never)]
    fn advance(&mut self, budget: usize) -> Result<bool, Problem> {
        if let Some((_, engine)) = &mut self.running {
            if engine.advance(budget)?
                && let Some((purpose, engine)) = self.running.take()
            {
                self.take(purpose, engine.finish())?;
            }
        } else if let Some((kind, changes)) = self.waiting.pop()
            && let Some(root) = self.outcome.as_ref().and_then(|outcome| outcome.design().timed.clone())
        {
            self.start(Purpose::Remedy(kind, changes.clone()), &root, &changes)?;
        }
        Ok(self.running.is_none() && self.waiting.is_empty())
    }

    fn progress(&self) -> f64 {
        match &self.running {
            Some((Purpose::Scenario, engine)) => engine.progress() * self.own_share,
            _ => self.own_share,
        }
    }

    fn finish(self) -> Outcome {
        self.outcome.expect("the scenario's own run has ended")
    }
}

/// The changes that make the scenario run as it did when it was timed, whatever has been tried since.
fn as_timed(run: &Outcome) -> Vec<Patch> {
    let (design, timed) = (run.design(), &run.design().scenario.observed);
    let set = |path: &str, value: Option<String>| Patch { path: Path::of(path), value };
    let word = |path: &str, value: &str| set(path, Some(value.into()));
    let uses_rlbt = matches!(timed.strategy, Method::Rlbt | Method::Hinted);
    let strategy = match timed.strategy {
        Method::Broadcast => "broadcast",
        Method::Salt => "salt",
        _ => "redistribute",
    };
    let mut changes = vec![
        word("join.strategy", strategy),
        word("join.separate_nulls", "false"),
        word("cluster.skew_option", if uses_rlbt { "normal" } else { "off" }),
        word("adaptive.enabled", if timed.strategy == Method::Adaptive { "true" } else { "false" }),
        set(
            if design.is_spark() { "cluster.cores" } else { "cluster.dop" },
            timed.threads.map(|threads| threads.to_string()),
        ),
    ];
    changes.extend(timed.nodes.map(|nodes| word("cluster.nodes", &nodes.to_string())));
    let moves_rows = run.plain().plan.routes.contains(&Route::Hashed);
    for side in Side::BOTH {
        changes.extend(uses_rlbt.then(|| Patch::set(side.path("statistics"), "current")));
        let distribution = match (timed.strategy == Method::Local, moves_rows) {
            (true, true) => Some("key"),
            (false, false) => Some("other"),
            _ => None,
        };
        changes.extend(distribution.map(|word| Patch::set(side.path("distributed_by"), word)));
    }
    changes
}
