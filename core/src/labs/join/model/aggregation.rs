//! A `GROUP BY`, `DISTINCT` or window over one table's rows, by their key.

use super::JoinInput;
use super::detect::{SkewDetector, SkewSource};
use super::measure::{MOST_IMBALANCE, NodeLoad, Thread, busiest, busiest_thread, imbalance};
use super::placement::{NodeCounts, RowPlacement, flatten};
use super::storage::StorageWeights;
use crate::labs::join::scenario::StepType;
use crate::labs::join::{Side, key};

pub(crate) struct Aggregation {
    pub kind: StepType,
    pub side: Side,
    /// Each node aggregates its own rows first, and sends one row per key.
    pub is_in_two_phases: bool,
    /// What told the planner of the skew.
    pub source: Option<SkewSource>,
    /// The table is distributed by this key already.
    pub is_local: bool,
    pub heavy: Vec<String>,
    /// The rows that each node handles, in both phases: of other keys, then of heavy ones.
    pub rows: [Vec<u128>; 2],
    /// The rows of heavy NULL keys that each node is sent.
    pub heavy_nulls: Vec<u128>,
    pub busiest: NodeLoad,
    pub thread: Thread,
    pub imbalance: f64,
    pub moved_rows: u128,
    pub input_rows: u128,
    pub output_rows: u128,
}

impl Aggregation {
    pub(super) fn run(input: &JoinInput) -> Option<Self> {
        let (design, settings) = (&input.design, &input.design.scenario.step);
        let (kind, side, nodes) = (settings.r#type?, Side::from(settings.table), design.nodes);
        let relation = &input.data.relations[side];
        let heavy = input.profiles[side].heavy(design, side, relation.rows.into());
        let is_local = !design.table(side).is_stored_regardless_of_key() && design.table(side).outer_join_nulls == 0;
        let can_reduce = kind != StepType::Window && !is_local;
        let detected = SkewDetector { is_trimmed: false, ..input.detector(side) }.detect();
        let source = detected.iter().map(|hot| hot.source).min().filter(|_| can_reduce && !design.is_spark());
        let is_in_two_phases = source.is_some() || (can_reduce && design.is_spark());

        let mut rows = [NodeCounts::new(nodes), NodeCounts::new(nodes)];
        let mut stayed = rows.clone();
        let (mut pinned, mut moved_rows, mut output_rows) = (vec![0; design.all_threads() as usize], 0, 0);
        let (mut senders, mut input_rows, mut heavy_nulls) = (Vec::new(), 0, vec![0; nodes as usize]);
        relation.for_each_value(|groups| {
            let key = relation.key(&groups[0]);
            let is_heavy = heavy.iter().any(|heavy| heavy == key);
            if is_heavy && settings.skip_hot_keys {
                return;
            }
            let keys = input.data.keys_in(groups[0].class);
            let hash = design.hasher.key(design.key_type(side), key);
            let node = if is_local { groups[0].stored(nodes).next() } else { design.node(hash) };
            let (rows, all_rows) = (&mut rows[usize::from(is_heavy)], groups.iter().map(|group| group.rows).sum());
            let stayed = &mut stayed[usize::from(is_heavy)];
            let at_home: u64 = groups.iter().map(|group| group.stored(nodes).on(node)).sum();
            let (arriving, at_home) = if is_in_two_phases {
                senders.clear();
                for stored in groups.iter().map(|group| group.stored(nodes)) {
                    rows.add(stored);
                    stayed.add(stored);
                    stored.spread_into(&mut senders);
                }
                if groups.len() > 1 {
                    flatten(&mut senders);
                }
                (senders.iter().map(|span| (span.to - span.from) * span.rows.min(keys)).sum(), at_home.min(keys))
            } else {
                (all_rows, at_home)
            };
            rows.add(RowPlacement::at(node, arriving));
            if is_local {
                stayed.add(RowPlacement::at(node, arriving));
            }
            if is_heavy && !is_in_two_phases && key::has_null(key) {
                heavy_nulls[node as usize] += u128::from(arriving);
            }
            pinned[(node * design.threads + design.thread(hash)) as usize] += u128::from(arriving);
            moved_rows += u128::from(arriving - at_home.min(arriving));
            input_rows += u128::from(all_rows);
            output_rows += if kind == StepType::Window { all_rows.into() } else { u128::from(keys) };
        });

        let mut rows = rows.map(NodeCounts::finish);
        if let Some(storage) = StorageWeights::of(design, side) {
            storage.correct(&mut rows, &mut stayed.map(NodeCounts::finish));
        }
        let totals = || rows[0].iter().zip(&rows[1]).map(|(other, heavy)| other + heavy);
        let threads = totals().zip(pinned.chunks(design.threads as usize));
        let threads: Vec<_> = threads.map(|(rows, pinned)| busiest_thread(rows, pinned, design.threads)).collect();
        let thread = Thread::busiest(design, &threads, totals().sum());
        let busiest = busiest(totals());
        let imbalance = imbalance(busiest.rows, totals().sum(), nodes);
        Some(Self {
            kind,
            side,
            is_in_two_phases,
            source,
            is_local,
            heavy,
            heavy_nulls,
            rows,
            busiest,
            thread,
            imbalance,
            moved_rows,
            input_rows,
            output_rows,
        })
    }

    pub fn is_skewed(&self) -> bool {
        self.imbalance.max(self.thread.imbalance) > MOST_IMBALANCE
    }
}
