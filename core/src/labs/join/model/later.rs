//! Whether a plan that spreads a hot key only leaves it for a later step to gather again.

use super::measure::imbalance;
use super::{ExecutedPlan, JoinInput, MOST_IMBALANCE, QueryPlan, busiest};
use crate::labs::join::observed::Observation;
use crate::labs::join::{Side, key};

impl JoinInput {
    /// Whether the scenario says that a later step needs the partitioning, and no run shows which step that is.
    /// It may then be a window or a join, which cannot reduce a hot key's rows before they move.
    pub(crate) fn has_unknown_later_step(&self) -> bool {
        let is_shown = self
            .design
            .observed
            .as_ref()
            .is_some_and(|observed| observed.join().is_partitioning_needed || observed.passes_skew_on());
        self.design.is_spark() && self.design.scenario.adaptive.partitioning_needed && !is_shown
    }

    /// Whether a later step needs each key in one place, and would be skewed by that.
    pub(super) fn skews_later_step(&self, plain: &ExecutedPlan) -> bool {
        let was_skewed = |observed: &Observation| {
            observed.join().is_placed_by_key()
                && observed.passes_skew_on()
                && observed.query().imbalance(observed.stage()) > MOST_IMBALANCE
        };
        match self.has_unknown_later_step() {
            true => self.has_skewed_result(plain),
            false => self.design.observed.as_ref().is_some_and(was_skewed),
        }
    }

    /// Whether the join's result is skewed once it is placed by its key.
    fn has_skewed_result(&self, plain: &ExecutedPlan) -> bool {
        // In these two cases not even the plain plan places the hot keys, so its load does not show them.
        if plain.plan.copied_side().is_some() {
            return self.heavy.iter().any(|keys| !keys.is_empty());
        } else if self.separates_hot_nulls(&plain.plan) {
            return true;
        }
        let produced = &plain.run.traffic.produced;
        let most = busiest(produced.iter().copied()).rows;
        !plain.is_balanced() && imbalance(most, produced.iter().sum(), self.design.nodes) > MOST_IMBALANCE
    }

    fn separates_hot_nulls(&self, plan: &QueryPlan) -> bool {
        // `heavy` leaves out the NULLs that go around the join.
        let all_rows = self.data.relations.iter().map(|relation| u128::from(relation.joined_rows)).sum();
        let keeps_hot_nulls = |side: Side| {
            let heavy = self.profiles[side].heavy(&self.design, side, all_rows);
            !self.design.drops_nulls(side) && heavy.iter().any(|key| key::has_null(key))
        };
        plan.separates_nulls && Side::each().any(keeps_hot_nulls)
    }

    /// Whether the plan leaves the result of a hot key in more than one task.
    pub(super) fn scatters_hot_keys(&self, plan: &QueryPlan) -> bool {
        !plan.hot.is_empty()
            || !plan.splits.is_empty()
            || plan.copied_side().is_some()
            || (plan.separates_nulls && (!self.has_unknown_later_step() || self.separates_hot_nulls(plan)))
    }
}
