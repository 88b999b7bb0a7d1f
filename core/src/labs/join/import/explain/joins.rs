//! Describes each equi-join: how its inputs came to it, and what each DN did.

use std::collections::{BTreeMap, BTreeSet};

use super::keys::{Key, Scans};
use super::operator::{Kind, Route};
use super::spill::Spill;
use super::statistics::Missing;
use super::time::Share;
use super::tree::Tree;
use crate::labs::join::observed::{Movement, ObservedInput, ObservedJoin, Partition, Task};

/// The way from a join down to one of its inputs.
struct Feed {
    child: usize,
    /// The first stage. Its rows are those that the join took in, where a Materialize would count each loop's.
    stage: usize,
    /// The first stage that is no stream.
    source: usize,
    /// The stream that last moved the rows between DNs.
    stream: Option<usize>,
    movement: Movement,
    rows_by_node: BTreeMap<Option<u32>, u64>,
}

/// The joins in the order in which they run, from the bottom of the plan.
pub(super) fn read(tree: &Tree, shares: &[Share], spills: &[Spill], missing: &Missing) -> Vec<ObservedJoin> {
    let scans = Scans::new(tree);
    let is_verbose = tree.places[0].has_distribute_key;
    let join = |&index: &usize| {
        let operator = tree.operator(index);
        let join = operator.join().filter(|_| tree.places[index].is_on_nodes)?;
        let mut children = tree.plan.inputs(index);
        let mut feeds = [Feed::new(tree, children.next()?)?, Feed::new(tree, children.next()?)?];
        let mut keys = scans.keys(index, feeds.each_ref().map(|it| it.child), feeds.each_ref().map(|it| it.stream))?;
        if let Some(side) =
            [1, 0].into_iter().find(|side| feeds[*side].is_replicated(tree, &feeds[1 - side], is_verbose))
        {
            feeds[side].movement = Movement::Replicated;
        }
        if join.is_swapped {
            feeds.reverse();
            keys.reverse();
        }
        let output = tree.rows_by_node(index);
        let mut seen = BTreeSet::new();
        let nodes = operator.threads.iter().map(|thread| thread.id.node).filter(|node| seen.insert(*node));
        let task = |node| Task {
            rows: feeds.each_ref().map(|feed| feed.rows_by_node.get(&node).copied().unwrap_or(0)),
            output_rows: output[&node],
            ms: shares[index].by_node.get(&node).map_or(0, |ms| *ms as u64),
            spilled_bytes: spills[index].by_node.get(&node).copied().unwrap_or(0),
            is_cold: false,
        };
        let tasks: Vec<_> = nodes.filter(Option::is_some).map(task).collect();
        let nodes = if tasks.is_empty() { tree.nodes } else { tasks.len() as u32 };
        let partition = |task: &Task| Partition { rows: task.rows, bytes: [0; 2], output_rows: task.output_rows };
        let [left, right] = keys;
        Some(ObservedJoin {
            number: operator.id,
            stage: operator.id,
            kind: join.kind,
            inputs: [feeds[0].input(tree, left, nodes, missing), feeds[1].input(tree, right, nodes, missing)],
            output_rows: operator.output_rows(),
            nodes,
            threads: tree.places[index].dop.max((operator.threads.len() / tasks.len().max(1)) as u32),
            partitions: tasks.iter().map(partition).collect(),
            tasks,
            ..ObservedJoin::default()
        })
    };
    tree.stages.iter().rev().filter_map(join).collect()
}

impl Feed {
    fn new(tree: &Tree, child: usize) -> Option<Self> {
        let stages = || tree.chain(child).filter(|index| tree.is_stage(*index));
        let (stage, source) = (stages().next()?, stages().find(|index| tree.operator(*index).stream().is_none())?);
        let moved = stages().find_map(|index| match tree.operator(index).stream()?.route {
            Route::BetweenNodes(movement) => Some((index, movement)),
            _ => None,
        });
        let (stream, movement) = (moved.map(|moved| moved.0), moved.map_or(Movement::Local, |moved| moved.1));
        Some(Self { child, stage, source, stream, movement, rows_by_node: tree.rows_by_node(stage) })
    }

    /// A replicated table has the same rows on every DN, but so may a hashed one. A verbose plan tells them apart, as
    /// it names a hashed table's key. Otherwise, the other side would not have been moved to a replicated table.
    fn is_replicated(&self, tree: &Tree, other: &Self, is_verbose: bool) -> bool {
        let mut counts = self.rows_by_node.values();
        let is_even = counts.len() > 1 && counts.next().is_some_and(|first| *first > 0 && counts.all(|it| it == first));
        let last = tree.operator(tree.chain(self.child).last().unwrap_or(self.child));
        let is_hashed = tree.places[self.child].has_distribute_key;
        let is_likely = match other.movement {
            Movement::Local => true,
            Movement::Redistribute => is_verbose && last.kind == Kind::Scan,
            _ => false,
        };
        self.movement == Movement::Local && is_even && !is_hashed && is_likely
    }

    fn input(&self, tree: &Tree, key: Key, nodes: u32, missing: &Missing) -> ObservedInput {
        let above_source = || tree.chain(self.child).take_while(|index| *index != self.source);
        let is_copied = above_source().any(|index| tree.operator(index).stream().is_some_and(|stream| stream.copies));
        let source = tree.operator(self.source);
        let mut rows = if is_copied { source } else { tree.operator(self.stage) }.output_rows();
        let mut estimated_rows = source.estimated_rows;
        let is_copied_below = self.movement == Movement::Broadcast && self.stream > Some(self.source);
        if (self.movement == Movement::Replicated || is_copied_below) && nodes > 0 {
            rows /= u64::from(nodes);
            // The estimate may be of one copy or of all. The nearer is taken, so as to raise no false alarm.
            let is_of_all = |estimate: u64| estimate as f64 > rows as f64 * f64::from(nodes).sqrt();
            estimated_rows = estimated_rows.map(|it| if is_of_all(it) { it / u64::from(nodes) } else { it });
        }
        let measured = above_source().map(|index| tree.operator(index).actual_width).find(|width| *width > 0);
        let place = &tree.places[self.child];
        let is_padded = |scan: usize| tree.places[scan].padded_by >= Some(self.child);
        let lacks_statistics = |table: &String| key.columns.iter().any(|column| missing.has(table, &column.name));
        let spreads = matches!(self.movement, Movement::SpreadsHotKeys | Movement::Hybrid);
        ObservedInput {
            is_after_join: place.has_join,
            is_after_outer_join: place.has_outer_join && key.scan.filter(|_| key.table.is_some()).is_none_or(is_padded),
            movement: self.movement,
            stage: Some(tree.operator(self.stage).id),
            rows,
            estimated_rows,
            lacks_statistics: key.table.as_ref().is_some_and(lacks_statistics),
            row_width: measured.unwrap_or(source.width()),
            map_bytes: Vec::new(),
            exclusive_map_tasks: 0,
            spread_keys: if spreads { key.skew_keys } else { Vec::new() },
            only_key: key.only_key,
            table: key.table,
            columns: key.columns,
        }
    }
}
