//! What a change of settings does to the scenario's own goal.

use serde::{Deserialize, Serialize};

use super::Trials;
use crate::base::Problem;
use crate::report::Bound;
use crate::scenario::Patch;

/// How a run stands to one bound of the goal, best first.
#[derive(Clone, Copy, PartialEq, PartialOrd, Serialize, Deserialize)]
pub(crate) enum Standing {
    Met,
    NotProven,
    Missed,
}

impl Standing {
    /// Whether a change makes any bound stand worse. A run that hits a limit has no standings.
    pub fn worsens(now: Option<&[Self]>, then: Option<&[Self]>) -> bool {
        now.is_some_and(|now| then.is_none_or(|then| now.iter().zip(then).any(|(now, then)| then > now)))
    }
}

impl Trials {
    /// How the scenario stands to each bound of its goal with these settings, under its own faults and events.
    pub async fn standings(&self, settings: &[Patch]) -> Result<Vec<Standing>, Problem> {
        if self.design().all_bounds().next().is_none() {
            return Ok(Vec::new());
        }
        let findings = self.evaluator.evaluate(settings).await?.assessment.findings;
        let standing = |bound: &Bound| match () {
            () if findings.iter().any(|it| it.is_missed_goal() && it.path == *bound.path()) => Standing::Missed,
            () if findings.iter().any(|it| it.voids_proof) => Standing::NotProven,
            () => Standing::Met,
        };
        Ok(self.design().all_bounds().map(standing).collect())
    }
}
