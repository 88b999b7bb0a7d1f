//! Which nodes hold a group's rows, in a form whose size depends on neither the rows nor the nodes.

use crate::base::sort_by_rank;

/// In `RoundRobin`, every node has `each` rows, and `extra` nodes have one more. These start at `first` and wrap round.
#[derive(Clone, Copy)]
pub(crate) enum RowPlacement {
    OneNode { node: u32, rows: u64 },
    RoundRobin { first: u32, each: u64, extra: u32, nodes: u32 },
}

/// The places `from..to`, each of which has `rows` rows. A place is a node, or under salting one salt on one node.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Span {
    pub from: u64,
    pub to: u64,
    pub rows: u64,
}

impl RowPlacement {
    /// Places the rows round-robin, starting at the node `first`.
    #[inline(always)]
    pub fn round_robin(first: u32, rows: u64, nodes: u32) -> Self {
        let (each, extra) = match u32::try_from(rows) {
            Ok(rows) if rows < nodes => (0, rows),
            // A 32-bit division is several times as fast as a 64-bit one.
            Ok(rows) => ((rows / nodes).into(), rows % nodes),
            Err(_) => (rows / u64::from(nodes), (rows % u64::from(nodes)) as u32),
        };
        Self::RoundRobin { first, each, extra, nodes }
    }

    pub fn at(node: u32, rows: u64) -> Self {
        Self::OneNode { node, rows }
    }

    pub fn everywhere(rows: u64, nodes: u32) -> Self {
        Self::RoundRobin { first: 0, each: rows, extra: 0, nodes }
    }

    /// The node that one more row would go to.
    pub fn next(self) -> u32 {
        match self {
            Self::OneNode { node, .. } => node,
            Self::RoundRobin { first, extra, nodes, .. } => (first + extra).checked_sub(nodes).unwrap_or(first + extra),
        }
    }

    /// An empty placement that starts on the same node.
    pub fn start(self) -> Self {
        match self {
            Self::OneNode { node, .. } => Self::at(node, 0),
            Self::RoundRobin { first, nodes, .. } => Self::round_robin(first, 0, nodes),
        }
    }

    /// The placement of `rows` further rows, continuing where this one ends.
    pub fn then(self, rows: u64) -> Self {
        match self {
            Self::OneNode { node, .. } => Self::at(node, rows),
            Self::RoundRobin { nodes, .. } => Self::round_robin(self.next(), rows, nodes),
        }
    }

    pub fn on(self, wanted: u32) -> u64 {
        match self {
            Self::OneNode { node, rows } if node == wanted => rows,
            Self::OneNode { .. } => 0,
            Self::RoundRobin { first, each, extra, nodes } => {
                each + u64::from(if wanted < first { wanted + nodes - first } else { wanted - first } < extra)
            }
        }
    }

    /// Appends spans for the nodes that have rows, in order.
    pub fn spread_into(self, spans: &mut Vec<Span>) {
        let mut add = |from: u32, to: u32, rows: u64| {
            if from < to && rows > 0 {
                spans.push(Span { from: from.into(), to: to.into(), rows });
            }
        };
        match self {
            Self::OneNode { node, rows } => add(node, node + 1, rows),
            Self::RoundRobin { each, extra: 0, nodes, .. } => add(0, nodes, each),
            Self::RoundRobin { first, each, extra, nodes } => {
                let (wrapped, end) = ((first + extra).saturating_sub(nodes), (first + extra).min(nodes));
                add(0, wrapped, each + 1);
                add(wrapped, first, each);
                add(first, end, each + 1);
                add(end, nodes, each);
            }
        }
    }
}

/// Adds up spans that overlap, and puts them in order.
pub(super) fn flatten(spans: &mut Vec<Span>) {
    let mut steps: Vec<_> =
        spans.drain(..).flat_map(|span| [(span.from, span.rows), (span.to, span.rows.wrapping_neg())]).collect();
    sort_by_rank(&mut steps, |step| step.0);
    let mut rows = 0u64;
    for (&(from, change), &(to, _)) in steps.iter().zip(steps.iter().skip(1)) {
        rows = rows.wrapping_add(change);
        if from < to && rows > 0 {
            spans.push(Span { from, to, rows });
        }
    }
}

/// The number of rows on each node. Adding a placement takes constant time.
#[derive(Clone)]
pub(crate) struct NodeCounts {
    everywhere: u128,
    nodes: Vec<NodeCount>,
}

#[derive(Clone, Copy, Default)]
#[repr(Rust, packed(8))]
struct NodeCount {
    /// Rows that were placed on this node alone.
    own: u128,
    /// This node's round-robin rows minus those of the previous node.
    change: i64,
}

impl NodeCounts {
    pub fn new(nodes: u32) -> Self {
        Self { everywhere: 0, nodes: vec![NodeCount::default(); nodes as usize] }
    }

    #[inline(always)]
    pub fn add(&mut self, placement: RowPlacement) {
        match placement {
            RowPlacement::OneNode { node, rows } => self.nodes[node as usize].own += u128::from(rows),
            RowPlacement::RoundRobin { first, each, extra, nodes } => {
                self.everywhere += u128::from(each) + u128::from(first + extra >= nodes);
                self.nodes[first as usize].change += 1;
                self.nodes[placement.next() as usize].change -= 1;
            }
        }
    }

    pub fn finish(self) -> Vec<u128> {
        let mut round_robin = self.everywhere;
        let rows = |NodeCount { own, change }| {
            round_robin = round_robin.wrapping_add_signed(change.into());
            round_robin + own
        };
        self.nodes.into_iter().map(rows).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_view_of_a_placement_agrees_with_placing_row_by_row() {
        for (nodes, first, rows) in
            (1..6).flat_map(|nodes| (0..nodes).flat_map(move |first| (0..14).map(move |rows| (nodes, first, rows))))
        {
            let mut expected = vec![0; nodes as usize];
            (0..rows).for_each(|row| expected[((first + row) % nodes) as usize] += 1);
            let (placement, mut counts, mut spans) =
                (RowPlacement::round_robin(first, rows.into(), nodes), NodeCounts::new(nodes), Vec::new());
            counts.add(placement);
            placement.spread_into(&mut spans);
            placement.spread_into(&mut spans);
            flatten(&mut spans);
            let doubled = |node: u32| {
                spans.iter().find(|span| (span.from..span.to).contains(&node.into())).map_or(0, |span| span.rows)
            };
            assert_eq!(counts.finish(), expected);
            for node in 0..nodes {
                assert_eq!(u128::from(placement.on(node)), expected[node as usize]);
                assert_eq!(doubled(node), 2 * placement.on(node));
            }
            assert_eq!(placement.next(), (first + rows) % nodes);
        }
    }
}
