//! The rows that travel from senders to receivers, and the layout of their Sankey diagram.

use serde::{Deserialize, Serialize};

use crate::base::{Message, lang};
use crate::labs::join::{Outcome, Side};

/// The most of the diagram's height that goes to gaps, so that even a range with no rows has room for its label.
const GAPS: f64 = 0.5;

/// The traffic between a few ranges of consecutive nodes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Flows {
    /// The label of each range of nodes.
    pub bands: Vec<Message>,
    /// Indexed by side, then by other or hot keys, then by sender, then by receiver.
    rows: [[Vec<Vec<u128>>; 2]; 2],
    pub captions: [Message; 2],
}

/// All positions and sizes are shares of the diagram's height.
pub struct FlowLayout {
    /// For the senders and for the receivers, the top and the height of each range of nodes.
    pub ends: [Vec<[f64; 2]>; 2],
    /// The ribbons of hot keys come last.
    pub ribbons: Vec<Ribbon>,
}

pub struct Ribbon {
    /// The ribbon's top edge at the sender and at the receiver.
    pub tops: [f64; 2],
    pub width: f64,
    pub is_hot: bool,
}

struct NodeFlow {
    /// The sender's and the receiver's range of nodes.
    ends: [usize; 2],
    rows: f64,
    is_hot: bool,
}

impl Flows {
    pub(super) fn new(run: &Outcome) -> Self {
        let (design, executed) = (run.design(), run.chosen());
        let traffic = &executed.run.traffic;
        let label = |nodes: &[u32]| match nodes[1] - 1 {
            last if last == nodes[0] => Message::of(&last.to_string()),
            last => Message::of(&format!("{}–{last}", nodes[0])),
        };
        let caption = |side: Side| {
            say!(
                "Stream: {stream}. Sent between nodes: {rows}.",
                "Stream 类型：{stream}。跨节点传输 {rows}。",
                stream = executed.plan.stream(design, side).choice().label,
                rows = lang::rows(traffic.moved[side]),
            )
        };
        let bands = traffic.node_ranges.windows(2).map(label).collect();
        Self { bands, rows: traffic.flows.clone(), captions: Side::BOTH.map(caption) }
    }

    pub fn layout(&self, side: Side) -> FlowLayout {
        let (ranges, mut flows) = (self.bands.len(), Vec::new());
        for (is_hot, senders) in [false, true].into_iter().zip(&self.rows[side]) {
            for (sender, receivers) in senders.iter().enumerate() {
                let used = receivers.iter().enumerate().filter(|(_, rows)| **rows > 0);
                flows.extend(used.map(|(to, rows)| NodeFlow { ends: [sender, to], rows: *rows as f64, is_hot }));
            }
        }
        let gap = GAPS.min(ranges as f64 / 16.0) / ranges as f64;
        let scale = (1.0 - gap * ranges as f64) / flows.iter().map(|flow| flow.rows).sum::<f64>().max(1.0);
        let ends = [0, 1].map(|end| {
            let mut next = gap / 2.0;
            let place = |range| {
                let height =
                    scale * flows.iter().filter(|flow| flow.ends[end] == range).map(|flow| flow.rows).sum::<f64>();
                next += height + gap;
                [next - height - gap, height]
            };
            (0..ranges).map(place).collect::<Vec<_>>()
        });
        let mut filled = [vec![0.0; ranges], vec![0.0; ranges]];
        let ribbon = |NodeFlow { ends: at, rows, is_hot }| {
            let tops = [0, 1].map(|end| ends[end][at[end]][0] + filled[end][at[end]]);
            (0..2).for_each(|end| filled[end][at[end]] += rows * scale);
            Ribbon { tops, width: rows * scale, is_hot }
        };
        FlowLayout { ribbons: flows.into_iter().map(ribbon).collect(), ends }
    }
}
