//! The figures of one equi-join: its two sides, its tasks and its partitions.

use std::collections::BTreeSet;

use super::partitions::{self, Read, Shuffle, SideFacts, Slot};
use super::plan::{Metric, Node, NodeId, Plan};
use super::record::{Accumulator, StageRecord, TaskRecord};
use super::stages::Execution;
use super::{keys, merges};
use crate::base::limits::NODES;
use crate::base::{Counted, Message};
use crate::labs::join::observed::{Movement, ObservedInput, ObservedJoin, ObservedQuery, Task};

/// The most tasks of a join for which partitions are worked out.
const MOST_TASKS: u32 = 1_000_000;

/// Where one side's rows come from, past the nodes that do not change their number.
#[derive(Clone, Copy, Default)]
struct Feed {
    broadcast: Option<NodeId>,
    adaptive_read: Option<NodeId>,
    /// The shuffle, or else the node that counts the rows.
    origin: NodeId,
}

impl Feed {
    fn of(plan: &Plan, top: NodeId) -> Self {
        let mut feed = Self::default();
        for id in std::iter::successors(Some(top), |id| plan.inputs(*id).next()).take(100) {
            let node = &plan.nodes[id];
            feed.origin = id;
            if node.is_broadcast() {
                feed.broadcast = Some(id);
            } else if node.is_adaptive_read() {
                feed.adaptive_read = Some(id);
            } else if node.is_shuffle()
                || node.operator() == "Union"
                || (node.metric(Metric::OutputRows).is_some() && node.operator() != "ReusedExchange")
            {
                break;
            }
        }
        feed
    }

    /// The accumulators whose sum is the rows that a task took from this side.
    fn counters(self, plan: &Plan) -> Vec<Accumulator> {
        let (mut counters, mut waiting) = (Vec::new(), vec![self.origin]);
        while let Some(id) = waiting.pop().filter(|_| counters.len() + waiting.len() < plan.nodes.len()) {
            let node = &plan.nodes[id];
            if node.operator() == "Union" {
                waiting.extend(plan.inputs(id).map(|input| Self::of(plan, input).origin).filter(|it| *it > id));
            } else {
                counters.extend(node.metric(Metric::RecordsRead).or(node.metric(Metric::OutputRows)));
            }
        }
        counters
    }
}

struct JoinSide<'a> {
    feed: Feed,
    origin: &'a Node,
    counters: Vec<Accumulator>,
    /// Spark's estimate of the bytes that each task reads.
    planned_bytes: &'a [u64],
    input: ObservedInput,
}

impl<'a> JoinSide<'a> {
    fn new(run: &Execution<'a>, join: &Node, top: NodeId, keys: &[&str]) -> Self {
        let (feed, mut input) = (Feed::of(run.plan, top), keys::describe(run.plan, top, keys));
        let (origin, counters) = (&run.plan.nodes[feed.origin], feed.counters(run.plan));
        let sender = run.stage_of(feed.origin).filter(|_| origin.is_shuffle() || feed.broadcast.is_some());
        input.stage = sender.or(feed.broadcast.and_then(|id| run.stage_of(id))).map(|stage| stage.0);
        if let Some((_, stage)) = sender.filter(|_| origin.is_shuffle()) {
            input.rows = stage.total(origin.metric(Metric::RecordsWritten));
            let width = stage.total(origin.metric(Metric::DataSize)) as f64 / input.rows.max(1) as f64;
            input.row_width = width.round() as u32;
            input.map_bytes = stage.finished.values().map(|it| it.value(origin.metric(Metric::BytesWritten))).collect();
        } else if let Some(broadcast) = feed.broadcast {
            let counted = sender.map_or(0, |(_, stage)| counters.iter().map(|id| stage.total(Some(*id))).sum());
            input.rows = run.driver_values(broadcast, Metric::OutputRows).first().copied().unwrap_or(counted);
        }
        input.movement = match () {
            () if feed.broadcast.is_some() => Movement::Broadcast,
            () if origin.is_shuffle() && join.operator() != "BroadcastHashJoin" => Movement::Redistribute,
            () => Movement::Local,
        };
        let planned_bytes = feed.adaptive_read.map_or(&[][..], |id| run.driver_values(id, Metric::PartitionSizes));
        Self { feed, origin, counters, planned_bytes, input }
    }

    fn is_shuffled(&self) -> bool {
        self.input.movement == Movement::Redistribute
    }

    fn adaptive_count(&self, run: &Execution, metric: Metric) -> Option<u64> {
        run.driver_values(self.feed.adaptive_read?, metric).first().copied()
    }

    fn read(&self, task: &TaskRecord) -> Read {
        let sum = |metrics: [Metric; 2]| metrics.iter().map(|metric| task.value(self.origin.metric(*metric))).sum();
        Read {
            rows: match self.feed.broadcast {
                Some(_) => self.input.rows,
                None => self.counters.iter().map(|id| task.value(Some(*id))).sum(),
            },
            bytes: sum([Metric::LocalBytes, Metric::RemoteBytes]),
            blocks: sum([Metric::LocalBlocks, Metric::RemoteBlocks]),
        }
    }

    /// A map task that the largest task reads from, and that every other task has nothing from, holds only a hot key.
    fn exclusive_map_tasks<'t>(&self, tasks: impl Iterator<Item = &'t TaskRecord>) -> u32 {
        let mut reads: Vec<_> = tasks.map(|task| self.read(task)).collect();
        reads.sort_by_key(|read| read.rows);
        let Some((largest, others)) = reads.split_last().filter(|_| self.is_shuffled()) else { return 0 };
        let usual = others.iter().max_by_key(|read| read.blocks).unwrap_or(largest);
        // With few rows in a block, some blocks are empty by chance.
        let is_telling = usual.rows >= 20 * usual.blocks.max(1) && largest.blocks <= self.input.map_bytes.len() as u64;
        if is_telling { largest.blocks.saturating_sub(usual.blocks) as u32 } else { 0 }
    }

    fn facts(&self, run: &Execution, join: &Node) -> SideFacts {
        let has_maps = self.is_shuffled() && !self.input.map_bytes.is_empty();
        let written = Read {
            rows: self.input.rows,
            bytes: self.input.map_bytes.iter().sum(),
            blocks: self.input.map_bytes.len() as u64,
        };
        let read = self.feed.adaptive_read.map(|id| &run.plan.nodes[id]);
        // Spark 3.0 marks the join as skewed, but counts no splits.
        let is_uncounted = join.text.contains("skew=true") && read.is_some_and(|read| read.metrics.is_empty());
        let count = |metric| self.adaptive_count(run, metric).or((!is_uncounted).then_some(0));
        SideFacts {
            written: has_maps.then_some(written),
            split_partitions: count(Metric::SkewedPartitions),
            splits: count(Metric::SkewedSplits),
        }
    }
}

/// Adds the node to the query's joins, if it is an equi-join whose stage has begun.
pub(super) fn add(run: &Execution, id: NodeId, query: &mut ObservedQuery, notes: &mut Vec<Message>) -> Option<()> {
    let (plan, node) = (run.plan, &run.plan.nodes[id]);
    let (equi_join, (stage_id, stage)) = (node.equi_join()?, run.stage_of(id)?);
    let tops = [plan.inputs(id).next()?, plan.inputs(id).nth(1)?];
    let sides = [0, 1].map(|side| JoinSide::new(run, node, tops[side], &equi_join.keys[side]));
    let settings = run.record.properties.settings(run.record.executors.max(1), run.record.executor_memory_bytes);
    let shuffled = sides.iter().find(|side| side.is_shuffled());
    let hashed = shuffled.map(|side| side.origin.hash_partitions().unwrap_or(1));
    let later_steps = steps_that_need_partitioning(plan, id);
    let mut join = ObservedJoin {
        number: query.joins.len() as u32 + 1,
        stage: stage_id,
        kind: equi_join.kind,
        output_rows: stage.total(node.metric(Metric::OutputRows)),
        nodes: hashed.unwrap_or(run.record.properties.shuffle_partitions()),
        threads: 1,
        is_partitioning_needed: !later_steps.is_empty(),
        is_skew_passed_on: later_steps.iter().any(|step| !step.operator().ends_with("Aggregate")),
        ..ObservedJoin::default()
    };

    let planned_tasks = shuffled.and_then(|side| match side.feed.adaptive_read {
        Some(_) => side.adaptive_count(run, Metric::Partitions).and_then(|count| count.try_into().ok()),
        None => hashed,
    });
    let indices = task_indices(plan, id, &sides, stage, planned_tasks);
    let unfinished = stage.unfinished(run.record.end_ms);
    let slot = |index: u32| {
        let (task, place) = (stage.finished.get(&index), (index - indices.start) as usize);
        let planned_bytes = [0, 1].map(|side| sides[side].planned_bytes.get(place).copied());
        Slot {
            reads: task.map(|task| reads(&sides, task, planned_bytes)),
            output_rows: task.map_or(0, |task| task.value(node.metric(Metric::OutputRows))),
            planned_bytes,
            attempt: unfinished.get(&index).copied(),
        }
    };
    for (index, task) in stage.finished.range(indices.clone()) {
        let Slot { reads, output_rows, .. } = slot(*index);
        let rows = reads.unwrap_or_default().map(|read| read.rows);
        join.tasks.push(Task {
            rows,
            output_rows,
            ms: task.ms,
            spilled_bytes: task.spilled_bytes,
            is_cold: task.is_cold,
        });
    }

    // A limit runs only some partitions, and `coalesce(n)` runs several in each task.
    let is_merged = plan.ancestors(id).any(|above| above.fragment == node.fragment && above.operator() == "Coalesce");
    let is_whole = planned_tasks.is_none_or(|planned| indices.len() == planned as usize || is_merged);
    let is_within_limits = (1..=NODES.most).contains(&(join.nodes as usize)) && indices.len() <= MOST_TASKS as usize;
    let shuffle = (shuffled.is_some() && is_whole && is_within_limits).then(|| Shuffle {
        slots: indices.clone().map(slot).collect(),
        sides: [0, 1].map(|side| sides[side].facts(run, node)),
        skew_threshold_bytes: settings.skew_threshold_bytes,
        is_self_join: sides[0].feed.origin == sides[1].feed.origin,
    });
    let (number, missing) = (join.number as usize, indices.len() - join.tasks.len());
    match shuffle.and_then(partitions::undo_splits) {
        Some(undone) => {
            join.split_partitions = undone.groups.iter().filter(|group| group.is_split).count() as u32;
            join.partitions = merges::undo(&undone.groups, &join, &settings, run.cores());
            let is_inferred = undone.groups.len() < join.nodes as usize;
            notes.extend(is_inferred.then(|| merged_note(number, join.nodes as usize, undone.groups.len())));
            notes.extend((missing > 0).then(|| estimated_note(number, missing)));
            let stage = query.stages.iter_mut().find(|stage| stage.id == stage_id)?;
            stage.rows += undone.unread_rows;
            stage.largest_rows = stage.largest_rows.max(undone.largest_unfinished);
            if missing > 0 {
                join.output_rows = join.partitions.iter().map(|it| it.output_rows).fold(0, u64::saturating_add);
            }
        }
        None => notes.extend(shuffled.map(|_| unknown_note(number))),
    }
    let exclusive =
        sides.each_ref().map(|side| side.exclusive_map_tasks(stage.finished.range(indices.clone()).map(|it| it.1)));
    join.inputs = sides.map(|side| side.input);
    join.inputs.iter_mut().zip(exclusive).for_each(|(input, count)| input.exclusive_map_tasks = count);
    for (side, input) in join.inputs.iter_mut().enumerate().filter(|(_, it)| it.movement != Movement::Broadcast) {
        input.rows = match join.partitions.is_empty() {
            true if input.rows == 0 => join.tasks.iter().map(|task| task.rows[side]).sum(),
            _ => input.rows.max(join.partitions.iter().map(|partition| partition.rows[side]).sum()),
        };
    }
    query.joins.push(ObservedJoin { settings: Some(settings), ..join });
    Some(())
}

/// A self-join may read one exchange on both sides, and its metrics then hold the sum.
fn reads(sides: &[JoinSide; 2], task: &TaskRecord, planned_bytes: [Option<u64>; 2]) -> [Read; 2] {
    let reads = [sides[0].read(task), sides[1].read(task)];
    if sides[0].feed.origin != sides[1].feed.origin || sides.iter().any(|side| side.feed.broadcast.is_some()) {
        return reads;
    }
    let weights = planned_bytes.map(|bytes| bytes.unwrap_or(1).max(1) as f64);
    weights.map(|weight| reads[0].scaled(weight / (weights[0] + weights[1])))
}

/// The stage's tasks that ran this join. Below a union, each branch has a range of them.
fn task_indices(
    plan: &Plan,
    join: NodeId,
    sides: &[JoinSide; 2],
    stage: &StageRecord,
    planned: Option<u32>,
) -> std::ops::Range<u32> {
    let node = &plan.nodes[join];
    let above = || plan.ancestors(join).take_while(|above| above.fragment == node.fragment);
    let all = stage.task_count.max(stage.finished.keys().next_back().map_or(0, |last| last.saturating_add(1)));
    if !above().any(|above| above.operator() == "Union") || planned.is_some_and(|planned| planned >= all) {
        return 0..all;
    }
    let branch = above().take_while(|above| above.operator() != "Union").chain([node]);
    let mut own: BTreeSet<_> = branch.flat_map(|node| node.metrics.values().copied()).collect();
    // Another branch may read the same exchange, so what was read counts only if the branch has no time of its own.
    if !above().take_while(|above| above.operator() != "Union").any(|it| it.metric(Metric::Duration).is_some()) {
        own.extend(sides.iter().flat_map(|side| &side.counters));
    }
    let mut ran = stage.finished.iter().filter(|(_, task)| task.accumulators().any(|id| own.contains(&id)));
    let Some((&first, _)) = ran.next() else { return 0..0 };
    let end = ran.next_back().map_or(first, |last| *last.0).saturating_add(1);
    let Some(planned) = planned else { return first..end };
    // Unfinished tasks just before the first one are this branch's if its range would otherwise reach another's.
    let taken = stage.finished.range(end..).next().map_or(all, |next| *next.0);
    let start = if end <= planned { 0 } else { first.min(taken.saturating_sub(planned)) };
    start..start + planned
}

/// An operator that needs its rows grouped by key would have a shuffle below it, unless the join's partitions serve.
fn steps_that_need_partitioning(plan: &Plan, join: NodeId) -> Vec<&Node> {
    let steps: Vec<_> = plan.ancestors(join).filter(|node| !node.is_wrapper() && node.operator() != "Sort").collect();
    let is_aggregate = |at: usize| steps.get(at).is_some_and(|node| node.operator().ends_with("Aggregate"));
    let is_in_stage = |node: &Node| {
        node.fragment == plan.nodes[join].fragment
            && !matches!(node.operator(), "TakeOrderedAndProject" | "CollectLimit")
    };
    let needs_it = |&(at, node): &(usize, &Node)| match node.operator() {
        "SortMergeJoin" | "ShuffledHashJoin" | "MapGroups" | "CoGroup" | "AggregateInPandas" => true,
        "WindowGroupLimit" => node.text.ends_with("Final"),
        // A partial aggregate without functions, as DISTINCT has, is known only by the shuffle and the aggregate after it.
        _ if is_aggregate(at) => {
            let is_before_final = steps.get(at + 1).is_some_and(|next| next.is_shuffle()) && is_aggregate(at + 2);
            let is_partial = node.text.contains("partial_") || (node.text.contains("functions=[]") && is_before_final);
            !is_partial && !node.text.contains("keys=[]") && !node.text.contains("key=[]")
        }
        name => name.contains("Window") || name.starts_with("FlatMapGroups") || name.starts_with("FlatMapCoGroups"),
    };
    steps.iter().copied().take_while(|node| is_in_stage(node)).enumerate().filter(needs_it).map(|step| step.1).collect()
}

fn merged_note(number: usize, partitions: usize, groups: usize) -> Message {
    if groups == 1 {
        return say!(
            "Spark merged all {partitions} partitions of join {number} into one task, so the log cannot show whether they are skewed.",
            "Spark 把关联 {number} 的全部 {partitions} 个分区合并成了一个任务，因此无法从日志判断是否存在倾斜。",
            number,
            partitions
        );
    }
    say!(
        "Spark merged the {partitions} partitions of join {number} into {groups}. The log does not say which went together, so the rows per partition are estimates.",
        "Spark 把关联 {number} 的 {partitions} 个分区合并成了 {groups} 个。日志没有记录哪些分区被合并在一起，因此各分区的行数是估算值。",
        number,
        partitions,
        groups
    )
}

fn estimated_note(number: usize, missing: usize) -> Message {
    say!(
        "Join {number} has {tasks} without a result. The missing rows are estimated from what the map tasks wrote.",
        "关联 {number} 有 {tasks}没有结果，缺少的行数根据 map 任务写出的数据量估算。",
        number,
        tasks = Counted(missing, ["task", "tasks", "个任务"])
    )
}

fn unknown_note(number: usize) -> Message {
    say!(
        "The rows per partition of join {number} are not known, so it may be skewed. Too few of its tasks ran or finished, or it has over {most} partitions.",
        "无法得知关联 {number} 各分区的行数，因此不能排除倾斜。原因是已完成的任务太少，或分区数超过 {most}。",
        number,
        most = NODES.most
    )
}
