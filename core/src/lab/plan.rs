//! Solving for the goal, in any lab. A lab searches as it likes, and reruns what it advises as an ordinary scenario.

use std::ops::Deref;

use serde::{Deserialize, Serialize};

use super::{Evaluation, Evaluator, Model};
use crate::base::{Lang, Message, Path, Problem};
use crate::report::{Appendix, Assessment, Exhibit, Summary};
use crate::scenario::Patch;

/// Advice is tried with this many seeds, the scenario's own included.
const SEEDS: u64 = 5;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    pub solution: Solution,
    /// The values of the lab's planned figures.
    pub summary: Summary,
    pub exhibits: Vec<Exhibit>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Solution {
    Found,
    None,
    /// The scenario has no goal, and the first exhibit asks for one.
    NeedsGoal,
}

impl Appendix for Plan {
    const KEY: &str = "recommendations";

    fn json(&self, lang: Lang) -> impl Serialize {
        self.exhibits.iter().map(|exhibit| exhibit.json(lang)).collect::<Vec<_>>()
    }
}

/// A lab's search for a design that meets the goal.
pub(crate) trait Solver: Model {
    async fn plan(planner: &Planner<'_, Self>) -> Result<Plan, Problem>;
}

pub(crate) struct Planner<'a, M: Model> {
    pub evaluator: Evaluator<M>,
    /// The result of the scenario as it stands, with the fixes that passed their trials.
    pub now: &'a Assessment,
    pub outcome: &'a M::Outcome,
    pub seed: u64,
}

impl<M: Model> Deref for Planner<'_, M> {
    type Target = Evaluator<M>;

    fn deref(&self) -> &Evaluator<M> {
        &self.evaluator
    }
}

impl<M: Model> Planner<'_, M> {
    /// A warning, if changes that pass under the scenario's seed fail under the next few.
    pub async fn luck(
        &self,
        changes: &[Patch],
        passes: impl Fn(&Evaluation<M>) -> bool,
    ) -> Result<Option<Message>, Problem> {
        let (mut misses, mut first) = (0_usize, None);
        for turn in 1..SEEDS {
            let seed = Patch::set(Path::of("seed"), self.seed.wrapping_add(turn).to_string());
            let run = self.evaluate(&[changes, &[seed]].concat()).await?;
            misses += usize::from(!passes(&run));
            // Two seeds that agree in every figure show that nothing is random.
            if *first.get_or_insert(run.summary.clone()) == run.summary && (turn, misses) == (2, 0) {
                break;
            }
        }
        Ok((misses > 0).then(|| {
            say!(
                "This result depends on a lucky seed: it fails with {misses} of {seeds} random seeds, so leave a larger margin.",
                "这一结果有偶然性：{seeds} 个随机种子中有 {misses} 个不达标，请多留余量。",
                misses,
                seeds = SEEDS
            )
        }))
    }
}
