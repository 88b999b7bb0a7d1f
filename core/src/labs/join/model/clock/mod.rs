//! Turns an executed plan into seconds, from the tasks of an imported run or from the time of a whole query.

mod around;
mod curve;
mod fitted;
mod whole;

pub(super) use fitted::TaskClock;
use serde::{Deserialize, Serialize};
pub(super) use whole::WholeClock;

use super::ExecutedPlan;
use crate::labs::join::Design;

/// The factor by which a time may be off either way: for the plan that was timed, and for another.
const SAME_PLAN: f64 = 1.2;
const OTHER_PLAN: f64 = 1.4;
/// The same for the stages that do not change.
const OTHER_STAGES: f64 = 1.1;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct TimeRange {
    pub low: f64,
    pub likely: f64,
    pub high: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Times {
    pub join: TimeRange,
    pub query: TimeRange,
    /// Some task would spill to disk.
    pub spills: bool,
}

pub(super) enum Clock {
    Tasks(TaskClock),
    Whole(WholeClock),
}

impl Clock {
    pub fn times(&self, design: &Design, executed: &ExecutedPlan) -> Times {
        match (self, &design.observed) {
            (Self::Tasks(clock), Some(observed)) => clock.times(design, observed, executed),
            (Self::Whole(clock), _) => clock.times(design, executed),
            (Self::Tasks(_), None) => unreachable!("a variant keeps the scenario's imported run"),
        }
    }
}

impl TimeRange {
    fn around(likely: f64, factor: f64) -> Self {
        Self { low: likely / factor, likely, high: likely * factor }
    }
}
