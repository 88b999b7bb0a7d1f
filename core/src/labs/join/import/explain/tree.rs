//! The stages of a plan, and where each operator stands among them.

use std::collections::BTreeMap;

use super::operator::{Kind, Operator, Route};
use super::plan::Plan;
use crate::labs::join::observed::{JoinKind, Movement};

pub(super) struct Tree<'a> {
    pub plan: &'a Plan<'a>,
    /// One for each operator.
    pub places: Vec<Place>,
    /// The operators that are stages, each before those under it.
    pub stages: Vec<usize>,
    /// The number of DNs, or 0 if the plan does not tell.
    pub nodes: u32,
}

#[derive(Clone, Default)]
pub(super) struct Place {
    /// The stage that the operator is or is folded into. An adapter at the top has none.
    pub stage: Option<usize>,
    /// For a stage, the stages directly under it.
    pub inputs: Vec<usize>,
    /// The index after the last operator under it.
    pub end: usize,
    /// The threads that run it on each DN.
    pub dop: u32,
    pub is_on_nodes: bool,
    /// It is a join or has one under it.
    pub has_join: bool,
    pub has_outer_join: bool,
    /// It or an operator under it names a key by which its rows are distributed.
    pub has_distribute_key: bool,
    /// The nearest outer join above that may put NULL in its columns.
    pub padded_by: Option<usize>,
}

impl<'a> Tree<'a> {
    pub fn new(plan: &'a Plan<'a>) -> Self {
        let (mut places, mut stages) = (Vec::<Place>::new(), Vec::new());
        for (index, operator) in plan.operators.iter().enumerate() {
            let above = operator.parent.map(|parent| &places[parent]);
            let stream = operator.parent.and_then(|parent| plan.operators[parent].stream());
            let owner = above.and_then(|above| above.stage);
            let is_under_join = owner.is_some_and(|owner| plan.operators[owner].join().is_some());
            let is_folded = operator.kind == Kind::Adapter
                || (operator.kind == Kind::Buffer && is_under_join && !operator.is_subplan);
            let place = Place {
                stage: if is_folded { owner } else { Some(index) },
                end: index + 1,
                dop: stream.map_or(above.map_or(1, |above| above.dop), |stream| stream.producers),
                is_on_nodes: stream.is_some() || above.is_some_and(|above| above.is_on_nodes),
                has_join: operator.join().is_some(),
                has_outer_join: operator.join().is_some_and(|join| padded_sides(join.kind) != [false; 2]),
                has_distribute_key: operator.has_distribute_key,
                padded_by: above.and_then(|above| above.padded_by),
                inputs: Vec::new(),
            };
            places.push(place);
            if !is_folded {
                stages.push(index);
                if let Some(owner) = owner {
                    places[owner].inputs.push(index);
                }
            }
            if let Some(parent) = operator.parent.filter(|_| !operator.is_subplan)
                && let Some(join) = plan.operators[parent].join()
                && padded_sides(join.kind)[usize::from(plan.inputs(parent).next() != Some(index))]
            {
                places[index].padded_by = Some(parent);
            }
        }
        for (index, operator) in plan.operators.iter().enumerate().rev() {
            let Some(parent) = operator.parent else { continue };
            places[parent].end = places[parent].end.max(places[index].end);
            places[parent].has_distribute_key |= places[index].has_distribute_key && !operator.is_subplan;
            places[parent].has_join |= places[index].has_join && !operator.is_subplan;
            places[parent].has_outer_join |= places[index].has_outer_join && !operator.is_subplan;
        }
        let mut tree = Self { plan, places, stages, nodes: plan.nodes.len() as u32 };
        if tree.nodes == 0 {
            tree.nodes = (0..plan.operators.len()).filter_map(|index| tree.nodes_shown_by(index)).max().unwrap_or(0);
        }
        tree
    }

    pub fn operator(&self, index: usize) -> &'a Operator<'a> {
        &self.plan.operators[index]
    }

    pub fn is_stage(&self, index: usize) -> bool {
        self.places[index].stage == Some(index)
    }

    /// The operator and those under it, for as long as each has one input.
    pub fn chain(&self, index: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(index), |index| {
            let mut inputs = self.plan.inputs(*index);
            inputs.next().filter(|_| inputs.next().is_none())
        })
    }

    /// The rows that an operator put out on each DN.
    pub fn rows_by_node(&self, index: usize) -> BTreeMap<Option<u32>, u64> {
        let operator = self.operator(index);
        // After a broadcast every thread of a DN has the same rows.
        let is_whole = |route| matches!(route, Route::WithinNode | Route::BetweenNodes(Movement::Broadcast));
        let is_repeated = operator.stream().is_some_and(|stream| stream.copies && is_whole(stream.route));
        let mut rows = BTreeMap::<_, u64>::new();
        for thread in &operator.threads {
            let rows = rows.entry(thread.id.node).or_default();
            *rows = if is_repeated { thread.rows.max(*rows) } else { rows.saturating_add(thread.rows) };
        }
        rows
    }

    /// A broadcast multiplies its rows by the DNs, and an aggregate with no groups gives one row on each.
    fn nodes_shown_by(&self, index: usize) -> Option<u32> {
        let stream = self.operator(index).stream()?;
        let (received, input) = (self.operator(index).rows?, self.operator(self.plan.inputs(index).next()?));
        let per_node = match stream.route {
            Route::BetweenNodes(Movement::Broadcast) => input.rows?.checked_mul(stream.consumers.into())?,
            Route::ToCoordinator if matches!(input.name(), "Aggregate" | "Vector Aggregate") => 1,
            _ => return None,
        };
        let nodes = received.checked_div(per_node).filter(|nodes| (2..=16_384).contains(nodes))?;
        (received % per_node == 0).then_some(nodes as u32)
    }
}

/// Whether a join may put NULL in the columns of its first and its second input.
fn padded_sides(kind: JoinKind) -> [bool; 2] {
    [matches!(kind, JoinKind::Right | JoinKind::Full), matches!(kind, JoinKind::Left | JoinKind::Full)]
}
