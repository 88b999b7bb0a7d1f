//! An imported query as a tree of stages, with the time that each loses to skew.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::base::{Bytes, Counted, Message, SimTime, list, sort_by_key};
use crate::labs::join::observed::{Observation, ObservedJoin, Stage};
use crate::labs::join::{Design, timing};
use crate::scenario::Patch;

/// A larger query shows its slowest stages, and the open join's.
const MOST_STAGES: usize = 60;
/// A smaller loss is not marked.
const NOTABLE_SHARE: f64 = 0.01;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct QueryStages {
    /// A stage comes before its inputs, which are one level deeper.
    pub rows: Vec<StageRow>,
    pub caption: Message,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StageRow {
    pub id: u32,
    pub depth: usize,
    pub label: Message,
    pub seconds: f64,
    pub lost_seconds: f64,
    /// The stage's time over the slowest stage's.
    pub share: f64,
    pub time: Message,
    /// What went wrong in the stage.
    pub note: Option<Message>,
    pub joins: Vec<JoinChoice>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct JoinChoice {
    pub number: u32,
    pub label: Message,
    pub is_open: bool,
    /// They make the scenario describe this join.
    pub changes: Vec<Patch>,
}

impl QueryStages {
    pub(super) fn new(design: &Design, observed: &Observation) -> Self {
        let query = observed.query();
        let mut by_time: Vec<_> = query.stages.iter().collect();
        sort_by_key(&mut by_time, |stage| (stage.id != observed.stage().id, std::cmp::Reverse(stage.wall_ms)));
        let shown: Vec<_> = by_time.iter().take(MOST_STAGES).map(|stage| stage.id).collect();
        let mut inputs = BTreeSet::new();
        inputs.extend(query.stages.iter().flat_map(|stage| stage.inputs.iter().copied()));
        let mut waiting: Vec<_> =
            query.stages.iter().filter(|stage| !inputs.contains(&stage.id)).map(|stage| (stage, 0)).collect();
        let (mut rows, mut seen) = (Vec::new(), BTreeSet::new());
        while let Some((stage, depth)) = waiting.pop() {
            if seen.insert(stage.id) {
                let is_shown = shown.contains(&stage.id);
                rows.extend(is_shown.then(|| StageRow::new(design, observed, stage, depth)));
                let inputs = stage.inputs.iter().rev().filter_map(|id| query.stage(*id));
                waiting.extend(inputs.map(|input| (input, depth + usize::from(is_shown))));
            }
        }
        let mut caption = match query.is_spark {
            true => say!(
                "Stages can run at the same time. “Lost to skew” is the time that idle cores wait for a task with far more rows than the others.",
                "各 Stage 可能并行运行。“倾斜损失”指某个任务的行数远多于其他任务时，其余的核空闲等待的时间。"
            ),
            false => say!(
                "Each operator's time excludes that of its inputs. “Lost to skew” is the time that the other nodes wait for a node with far more rows.",
                "每个算子只计自身的耗时，不含下层算子。“倾斜损失”指某个节点的行数远多于其他节点时，其余节点空闲等待的时间。"
            ),
        };
        if rows.len() < query.stages.len() {
            caption = caption.then(say!(
                "These are the slowest {shown} of {all} stages.",
                "共 {all} 项，这里只列出最慢的 {shown} 项。",
                shown = rows.len(),
                all = query.stages.len()
            ));
        }
        Self { rows, caption }
    }

    pub fn title() -> Message {
        say!("Where the time went", "时间花在了哪里")
    }

    /// A row of headings, and then a row for each stage.
    pub fn table(&self) -> Vec<Vec<Message>> {
        let row = |stage: &StageRow| {
            let label = say!(
                "{indent}{id} {label}",
                "{indent}{id} {label}",
                indent = "· ".repeat(stage.depth),
                id = stage.id.to_string(),
                label = stage.label
            );
            let join = |join: &JoinChoice| {
                say!(
                    "{mark}{number}: {label}",
                    "{mark}{number}：{label}",
                    mark = if join.is_open { "▶ " } else { "" },
                    number = join.number.to_string(),
                    label = join.label
                )
            };
            vec![label, stage.time.clone(), stage.note.clone().unwrap_or_default(), list(stage.joins.iter().map(join))]
        };
        let headings =
            vec![say!("Stage", "Stage / 算子"), say!("Time", "耗时"), say!("Note", "说明"), say!("Join", "关联")];
        [headings].into_iter().chain(self.rows.iter().map(row)).collect()
    }
}

impl StageRow {
    fn new(design: &Design, observed: &Observation, stage: &Stage, depth: usize) -> Self {
        let query = observed.query();
        let lost_seconds =
            Some(query.lost_seconds(stage)).filter(|lost| *lost >= NOTABLE_SHARE * query.seconds()).unwrap_or(0.0);
        let notes = [
            (lost_seconds > 0.0)
                .then(|| say!("{time} lost to skew", "倾斜损失 {time}", time = timing::roughly(lost_seconds))),
            (stage.spilled_bytes > 0)
                .then(|| say!("{bytes} spilled", "下盘（溢写）{bytes}", bytes = Bytes(stage.spilled_bytes.into()))),
            (stage.unfinished_tasks > 0).then(|| {
                say!(
                    "{tasks} not finished",
                    "{tasks}未完成",
                    tasks = Counted(stage.unfinished_tasks as usize, ["task", "tasks", "个任务"])
                )
            }),
        ];
        let choice = |join: &ObservedJoin| {
            let is_open = join.number == observed.join().number;
            let opening = observed.opening(join, &design.scenario);
            JoinChoice {
                number: join.number,
                label: join.describe(),
                is_open,
                changes: if is_open { Vec::new() } else { opening.changes() },
            }
        };
        Self {
            id: stage.id,
            depth,
            label: Message::of(&stage.label.chars().take(120).collect::<String>()),
            seconds: stage.seconds(),
            lost_seconds,
            share: stage.seconds() / query.slowest_stage().map_or(0.0, Stage::seconds).max(1e-3),
            time: Message::of(&SimTime::from_seconds(stage.seconds())),
            note: notes.iter().any(Option::is_some).then(|| list(notes.iter().flatten())),
            joins: query.joins.iter().filter(|join| join.stage == stage.id).map(choice).collect(),
        }
    }
}
