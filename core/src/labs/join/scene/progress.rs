//! Each node's progress through its input rows over time. A thread reads rows at the assumed rate, and a node is done
//! when its busiest thread is done. Network time is left out.

use serde::{Deserialize, Serialize};

use crate::base::{Message, Moment, SimTime, lang};
use crate::labs::join::model::Outcome;
use crate::report::chart::{Bars, Timeline};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NodeProgress {
    pub lanes: Vec<ProgressBar>,
    pub caption: Message,
}

/// The progress of the slowest node in a range of nodes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ProgressBar {
    pub name: Message,
    /// The rows of other keys, and the rows of hot keys.
    rows: [u128; 2],
    done: SimTime,
}

impl NodeProgress {
    pub(super) fn new(run: &Outcome, bars: &Bars) -> Self {
        let (design, executed) = (run.design(), run.chosen());
        let (traffic, pace) = (&executed.run.traffic, design.scenario.assumptions.rows_a_second);
        let work = |node: usize| {
            if executed.plan.splits.is_empty() { traffic.busiest_threads[node] } else { bars.total(node) }
        };
        let lane = |nodes: &[u32]| {
            let node = (nodes[0] as usize..nodes[1] as usize).rev().max_by_key(|node| work(*node)).unwrap_or(0);
            let rows =
                |is_hot| bars.stacks.iter().filter(|stack| stack.is_hot == is_hot).map(|stack| stack.rows[node]).sum();
            ProgressBar {
                name: say!("{noun} {node}", "{noun} {node}", noun = bars.noun, node = node.to_string()),
                rows: [false, true].map(rows),
                done: SimTime::from_seconds(work(node) as f64 / pace as f64),
            }
        };
        let lanes: Vec<_> = traffic.node_ranges.windows(2).map(lane).collect();
        let mut caption = say!(
            "Solid: hot keys. Pale: other keys. The times assume {rows} per second per thread, so compare them only with each other.",
            "深色为倾斜值，浅色为其他键。假设每个线程每秒处理 {rows}，因此这些时间只宜相互比较。",
            rows = lang::rows(pace)
        );
        if lanes.len() < bars.nodes {
            caption = caption.then(say!(
                "Each bar shows the slowest of a group of neighbouring nodes or partitions.",
                "每根横条代表一组相邻节点或分区中最慢的一个。"
            ));
        }
        Self { lanes, caption }
    }

    /// The timeline has no charts, and opens at its end.
    pub(crate) fn timeline(&self) -> Timeline {
        let duration = self.lanes.iter().map(|lane| lane.done).fold(SimTime(1000), SimTime::max);
        Timeline { duration, is_stopwatch: true, worst: Some(Moment(duration)), ..Timeline::default() }
    }

    /// The rows of other and of hot keys that a node has read by `at`, as shares of the longest bar.
    pub fn landed(&self, lane: &ProgressBar, at: SimTime) -> [f64; 2] {
        let most = self.lanes.iter().map(|lane| lane.rows[0] + lane.rows[1]).fold(1, u128::max);
        lane.rows.map(|rows| rows as f64 * lane.share(at) / most as f64)
    }
}

impl ProgressBar {
    pub fn is_done(&self, at: SimTime) -> bool {
        at >= self.done
    }

    fn share(&self, at: SimTime) -> f64 {
        if self.is_done(at) { 1.0 } else { at.seconds() / self.done.seconds() }
    }

    pub fn state(&self, at: SimTime) -> Message {
        let rows = self.rows[0] + self.rows[1];
        match self.is_done(at) {
            true => say!("✓ {rows} in {time}", "✓ {rows}，用时 {time}", rows = lang::rows(rows), time = self.done),
            false => lang::rows((rows as f64 * self.share(at)) as u128),
        }
    }
}
