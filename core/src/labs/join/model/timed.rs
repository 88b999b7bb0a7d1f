//! Runs a scenario, and then, if it has a time to calibrate on, each remedy. A plan with no times per node is
//! calibrated by one more run, with the settings that it really had.

use super::clock::{Clock, TaskClock, WholeClock};
use super::remedies::{self, Remedy, RemedyKind};
use super::{JoinEngine, Outcome};
use crate::base::Problem;
use crate::lab::Engine;
use crate::labs::join::Design;
use crate::labs::join::observed::Observation;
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
            (Purpose::Calibration, _) => {
                run.design().observed.iter().for_each(|observed| self.calibrate(clock_of_plan(&run, observed)));
            }
            (Purpose::Remedy(kind, changes), Some(outcome)) => {
                self.clock.iter().for_each(|clock| run.time_plans(clock));
                outcome.remedies.extend(Some(Remedy { kind, changes, run }).filter(Remedy::helps));
            }
            _ => {
                let (design, clock) = (run.design(), clock(&run));
                if let (None, Some(root), Some(observed)) = (&clock, &design.timed, &design.observed) {
                    self.start(
                        Purpose::Calibration,
                        root,
                        &observed.opening(observed.join(), &design.scenario).restoring(),
                    )?;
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
        let task_bytes = if let Clock::Tasks(clock) = &clock { Some(clock.capacity()) } else { None };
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
            // A remedy that passes a limit is not offered.
            drop(self.start(Purpose::Remedy(kind, changes.clone()), &root, &changes));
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

/// The clock of a scenario that needs no further run for it.
fn clock(run: &Outcome) -> Option<Clock> {
    let (design, typed) = (run.design(), &run.design().scenario.observed);
    let Some(took) = typed.took else {
        let observed = design.observed.as_ref().filter(|observed| !observed.join().tasks.is_empty())?;
        return Some(Clock::Tasks(TaskClock::new(design, observed)));
    };
    Some(Clock::Whole(WholeClock {
        work: typed.work.unwrap_or_else(|| run.chosen().work(design)),
        join_seconds: (took - typed.outside_join).seconds(),
        outside_seconds: typed.outside_join.seconds(),
    }))
}

/// `timed` is the plan of an imported run that has only its operators' times.
fn clock_of_plan(timed: &Outcome, observed: &Observation) -> Clock {
    let join_seconds = observed.stage().seconds();
    let outside_seconds = (observed.query().seconds() - join_seconds).max(0.0);
    Clock::Whole(WholeClock { work: timed.chosen().work(timed.design()), join_seconds, outside_seconds })
}
