//! Matches the stages that ran to the parts of the plan, by the accumulators that their tasks added to.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::plan::{Metric, Node, NodeId, Plan, operator_of};
use super::record::{Accumulator, QueryRecord, StageRecord};
use super::{joins, keys};
use crate::base::{Counted, Message};
use crate::labs::join::observed::{ObservedQuery, Stage};

/// A stage that launches its first task later than this was waiting for cores, which is not its own time.
const MOST_SET_UP_MS: u64 = 1000;

/// Nearly every stage has these, so they say nothing in a label.
const ROUTINE: [&str; 5] = ["Project", "Filter", "Sort", "Exchange", "WriteFiles"];

/// A query's record together with its plan.
pub(super) struct Execution<'a> {
    pub record: &'a QueryRecord,
    pub plan: &'a Plan,
    order: Vec<NodeId>,
    /// A fragment has several if Spark sampled it for a sort, ran it again, or ran it in steps for a limit.
    stages_of_fragment: BTreeMap<NodeId, Vec<u32>>,
    accumulators_of_stage: BTreeMap<u32, BTreeSet<Accumulator>>,
}

impl<'a> Execution<'a> {
    pub fn new(record: &'a QueryRecord, plan: &'a Plan) -> Self {
        let (mut owners, mut readers) = (BTreeMap::new(), BTreeMap::<_, Vec<_>>::new());
        for node in &plan.nodes {
            let own = [Metric::OutputRows, Metric::Duration, Metric::RecordsWritten];
            owners.extend(own.into_iter().filter_map(|metric| Some((node.metric(metric)?, node.fragment))));
            for read in node.children.iter().filter_map(|child| plan.nodes[*child].metric(Metric::RecordsRead)) {
                readers.entry(read).or_default().push(node.fragment);
            }
        }
        let accumulators = |stage: &StageRecord| {
            let mut all = BTreeSet::new();
            stage.finished.values().for_each(|task| all.extend(task.accumulators()));
            all
        };
        let accumulators_of_stage: BTreeMap<_, _> =
            record.stages.iter().map(|(id, stage)| (*id, accumulators(stage))).collect();
        let (mut stages_of_fragment, mut unmatched) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
        for (id, accumulators) in &accumulators_of_stage {
            let fragments: BTreeSet<_> = accumulators.iter().filter_map(|it| owners.get(it)).collect();
            unmatched.extend(fragments.is_empty().then_some(*id));
            fragments.into_iter().for_each(|fragment| stages_of_fragment.entry(*fragment).or_default().push(*id));
        }
        // A stage may only read a shuffle, or have no finished task yet.
        for id in unmatched {
            let by_read = accumulators_of_stage[&id].iter().filter_map(|it| readers.get(it)).flatten().copied();
            let stage = &record.stages[&id];
            let is_named =
                |node: &&Node| node.operator() == "WholeStageCodegen" && stage.operators.contains(&node.name);
            let by_name = plan.nodes.iter().filter(is_named).map(|node| node.fragment);
            if let Some(fragment) = by_read.chain(by_name).find(|it| !stages_of_fragment.contains_key(it)) {
                stages_of_fragment.insert(fragment, vec![id]);
            }
        }
        Self { record, plan, order: plan.in_running_order(), stages_of_fragment, accumulators_of_stage }
    }

    /// The stage that did the node's work in full.
    pub fn stage_of(&self, node: NodeId) -> Option<(u32, &'a StageRecord)> {
        let node = &self.plan.nodes[node];
        let marks = [node.metric(Metric::OutputRows), self.plan.nodes[node.fragment].metric(Metric::RecordsWritten)];
        let id = self.stages_of_fragment.get(&node.fragment)?.iter().max_by_key(|id| {
            let has_marks = marks.map(|mark| mark.is_some_and(|mark| self.accumulators_of_stage[id].contains(&mark)));
            (has_marks, self.record.stages[id].task_count, Reverse(**id))
        })?;
        Some((*id, &self.record.stages[id]))
    }

    pub fn driver_values(&self, node: NodeId, metric: Metric) -> &'a [u64] {
        let values = self.plan.nodes[node].metric(metric).and_then(|id| self.record.driver_metrics.get(&id));
        values.map_or(&[], Vec::as_slice)
    }

    pub fn cores(&self) -> u32 {
        let seen = || self.record.stages.values().map(|stage| stage.most_running as u64).max().unwrap_or(0);
        let slots = self.record.cores / self.record.properties.cores_per_task();
        if slots > 0 { slots } else { seen().max(1) }.try_into().unwrap_or(u32::MAX)
    }

    pub fn observe(&self, notes: &mut Vec<Message>) -> ObservedQuery {
        let record = self.record;
        let mut query = ObservedQuery {
            is_spark: true,
            wall_ms: record.wall_ms(),
            is_finished: record.is_finished,
            cores: self.cores(),
            stages: record.stages.iter().map(|(id, stage)| self.stage(*id, stage)).collect(),
            joins: Vec::new(),
        };
        self.note_gaps(notes);
        self.order.iter().for_each(|node| joins::add(self, *node, &mut query, notes).unwrap_or_default());
        query
    }

    fn stage(&self, id: u32, stage: &StageRecord) -> Stage {
        let runs_here = |node: &Node| self.stages_of_fragment.get(&node.fragment).is_some_and(|ids| ids.contains(&id));
        let nodes: Vec<_> = self.order.iter().map(|id| &self.plan.nodes[*id]).filter(|node| runs_here(node)).collect();
        let below = nodes.iter().flat_map(|node| &node.children).filter(|child| !runs_here(&self.plan.nodes[**child]));
        let inputs = below.filter_map(|child| self.stage_below(*child)).chain(stage.parents.iter().copied());
        let inputs: BTreeSet<_> =
            inputs.filter(|input| *input < id && self.record.stages.contains_key(input)).collect();
        let (finished, unfinished) = (stage.finished.values(), stage.unfinished(self.record.end_ms));
        let times = finished.clone().map(|task| task.ms).chain(unfinished.values().map(|task| task.ms));
        let spills = finished.clone().map(|it| it.spilled_bytes).chain(unfinished.values().map(|it| it.spilled_bytes));
        let largest = finished.clone().max_by_key(|task| task.rows);
        let queued_until =
            stage.launched_ms.filter(|launched| launched.saturating_sub(stage.submitted_ms) > MOST_SET_UP_MS);
        let launched_ms = queued_until.unwrap_or(stage.submitted_ms).max(self.record.start_ms);
        Stage {
            id,
            label: label(&nodes, stage),
            inputs: inputs.into_iter().collect(),
            start_ms: launched_ms - self.record.start_ms,
            wall_ms: stage.completed_ms.unwrap_or(self.record.end_ms).saturating_sub(launched_ms),
            tasks: stage.finished.len() as u32,
            busy_ms: times.clone().sum(),
            longest_ms: times.max().unwrap_or(0),
            rows: finished.map(|task| task.rows).sum(),
            largest_rows: largest.map_or(0, |task| task.rows),
            spilled_bytes: spills.sum(),
            unfinished_tasks: stage.missing_tasks(),
        }
    }

    /// A subquery that only hands on a broadcast has no stage of its own.
    fn stage_below(&self, top: NodeId) -> Option<u32> {
        let chain = std::iter::successors(Some(top), |id| self.plan.nodes[*id].children.first().copied());
        chain.take(8).find_map(|id| self.stage_of(id)).map(|stage| stage.0)
    }

    fn note_gaps(&self, notes: &mut Vec<Message>) {
        let stages = self.record.stages.values();
        if !self.record.is_finished {
            notes.push(say!(
                "The query failed, was cancelled or was still running. Its times go only as far as the log does.",
                "该查询失败、被取消或仍在运行，各项耗时只统计到日志结束为止。"
            ));
        }
        let complete = stages.clone().filter(|stage| stage.completed_ms.is_some() && !stage.has_failed);
        let lost: usize = complete.map(|stage| stage.missing_tasks() as usize).fold(0, usize::saturating_add);
        if lost > 0 {
            notes.push(say!(
                "The log lacks the figures of {tasks} in stages that finished. Spark drops events when its queue is full.",
                "在已完成的 Stage 中，日志缺少 {tasks}的数据。事件队列写满时，Spark 会丢弃事件。",
                tasks = Counted(lost, ["task", "tasks", "个任务"])
            ));
        }
        let wasted: usize = stages.map(|stage| stage.wasted_attempts).sum();
        if wasted > 0 {
            notes.push(say!(
                "{attempts} ended without a result that Spark used. Each task's rows count only once.",
                "有 {attempts}的结果未被 Spark 采用，每个任务的行数只计一次。",
                attempts = Counted(wasted, ["task attempt", "task attempts", "次任务尝试"])
            ));
        }
    }
}

fn label(nodes: &[&Node], stage: &StageRecord) -> String {
    let name = |node: &&Node| match keys::table(node).filter(|_| node.is_scan()) {
        Some(table) => format!("Scan {table}"),
        None => node.operator().into(),
    };
    let shown = nodes.iter().filter(|node| !node.is_wrapper());
    let mut names: Vec<_> = shown.clone().filter(|node| !ROUTINE.contains(&node.operator())).map(name).collect();
    if names.is_empty() {
        names = shown.map(name).collect();
    }
    if names.is_empty() {
        names = stage.operators.iter().map(|name| operator_of(name).into()).collect();
    }
    names.dedup();
    names.join(", ")
}
