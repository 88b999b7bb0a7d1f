//! The part of a run before its faults. Runs that differ only in their faults simulate it once.

use super::Simulation;
use crate::base::{Problem, SimTime};
use crate::lab::Engine;
use crate::labs::recovery::design::Design;

pub(crate) struct Prelude(Simulation);

impl Prelude {
    /// The design must have no fault, and last for longer than `until`.
    pub fn new(design: Design, until: SimTime) -> Self {
        Self(Simulation { stop: until, ..Simulation::new(design) })
    }

    /// Goes on with the same design and some faults, none of which starts within the prelude.
    pub fn followed_by(&self, design: Design) -> Simulation {
        let mut engine = self.0.engine.clone();
        engine.add_faults(&design);
        Simulation { stop: design.duration(), design, engine, snapshot: None }
    }
}

impl Engine for Prelude {
    type Outcome = Self;

    fn advance(&mut self, budget: usize) -> Result<bool, Problem> {
        self.0.advance(budget)
    }

    fn progress(&self) -> f64 {
        self.0.progress()
    }

    fn finish(self) -> Self {
        self
    }
}
