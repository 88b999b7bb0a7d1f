//! What a plan changes in the stages around the join.

use super::curve::TaskCurve;
use crate::labs::join::model::{ExecutedPlan, Route};
use crate::labs::join::observed::{Movement, Observation, Stage};
use crate::labs::join::{Design, Side};

pub(super) struct Around<'a> {
    pub design: &'a Design,
    pub observed: &'a Observation,
    pub executed: &'a ExecutedPlan,
    pub curve: &'a TaskCurve,
}

impl Around<'_> {
    pub fn seconds(&self, stage: &Stage) -> f64 {
        let (query, join) = (self.observed.query(), self.observed.join());
        let sender = Side::each().find(|side| join.inputs[*side].stage == Some(stage.id));
        if query.is_spark {
            let is_merged =
                |side: Side| self.executed.plan.routes[side.other()].is_everywhere() && join.copied_side().is_none();
            let [then, now] =
                [query.cores, self.design.cores().unwrap_or(u32::MAX)].map(|cores| stage.seconds_alone(cores));
            return match sender {
                Some(side) if is_merged(side) => (stage.seconds() - then).max(0.0),
                _ if then > 0.0 => stage.seconds() * now / then,
                _ => stage.seconds(),
            };
        }
        let (lost, nodes) = (query.lost_seconds(stage), f64::from(join.nodes.max(1)) / f64::from(self.design.nodes));
        let seconds = (stage.seconds() - lost) * nodes + lost;
        // A stream that sends more is charged for that in `added_seconds`.
        seconds * sender.map_or(1.0, |side| (self.sent_now(side) / self.sent_then(side)).min(1.0))
    }

    /// The rows that a side sent between GaussDB's nodes in the run.
    fn sent_then(&self, side: Side) -> f64 {
        let (input, nodes) = (&self.observed.join().inputs[side], f64::from(self.design.nodes));
        match input.movement {
            Movement::Local | Movement::Replicated => 0.0,
            Movement::Broadcast => input.rows as f64 * (nodes - 1.0),
            _ => input.rows as f64 * (nodes - 1.0) / nodes,
        }
    }

    fn sent_now(&self, side: Side) -> f64 {
        if self.executed.is_as_observed { self.sent_then(side) } else { self.executed.run.traffic.moved[side] as f64 }
    }

    /// The time of steps that the run did not have.
    pub fn added_seconds(&self, join_seconds: f64) -> f64 {
        let (design, join, plan) = (self.design, self.observed.join(), &self.executed.plan);
        let on_the_wire = |side: Side, rows: u128| {
            rows as f64 * design.table(side).row_width.0 as f64 * 8.0 / design.scenario.cluster.network.0 as f64
        };
        let traffic = &self.executed.run.traffic;
        // The run does not say how much of the skewed stage was the later step's.
        let gathering = if self.executed.only_moves_skew { self.observed.stage().seconds() } else { 0.0 };
        if !self.observed.query().is_spark {
            // The stream with the most rows shows best what a row costs. The time of a much smaller one is latency.
            let busiest = Side::each().max_by_key(|side| self.sent_then(*side).to_bits()).unwrap_or_default();
            let per_row = self.observed.sender(busiest).map_or(0.0, Stage::seconds) / self.sent_then(busiest);
            let more = |side: Side| {
                let rows = (self.sent_now(side) - self.sent_then(side)).max(0.0);
                let wire = on_the_wire(side, rows as u128) / f64::from(design.nodes);
                if self.sent_then(busiest) > rows / 10.0 { wire.max(rows * per_row) } else { wire }
            };
            return Side::each().map(more).sum::<f64>() + gathering;
        }
        // The driver collects a broadcast, builds its hash table in one thread, and sends it on.
        let broadcast = plan.copied_side().filter(|side| join.copied_side() != Some(*side));
        let building = broadcast.map_or(0.0, |side| {
            self.curve.working(traffic.everywhere[side] as f64) + 2.0 * on_the_wire(side, traffic.everywhere[side])
        });
        let adds_map_stage = join.copied_side().is_some() && plan.routes.contains(&Route::Hashed);
        let was_forced = join.is_partitioning_needed && join.split_partitions > 0;
        let adds_shuffle = design.scenario.adaptive.partitioning_needed && !plan.splits.is_empty() && !was_forced;
        building
            + if adds_map_stage { self.observed.stage().seconds() } else { 0.0 }
            + gathering.max(if adds_shuffle { join_seconds / 2.0 } else { 0.0 })
    }
}
