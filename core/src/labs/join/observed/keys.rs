//! The keys behind a run's rows per partition.
//!
//! A run gives no key values. What a partition has over the median is therefore taken to be one hot key, which has a
//! placeholder for a name until the scenario's own keys explain it. Those keys give names only: the rows are always the
//! run's, which have passed the query's filters and earlier joins.

use std::cmp::Reverse;

use super::candidates::Candidate;
use super::{JoinKind, Observation, ObservedJoin, Partition, defined};
use crate::base::{Problem, sort_by_key, sort_by_rank};
use crate::labs::join::key::hash::spark_null_partition;
use crate::labs::join::model::SkewDetector;
use crate::labs::join::scenario::Design;
use crate::labs::join::{Side, key};

const MOST_HOT_PARTITIONS: usize = 100;

#[derive(Default)]
pub(crate) struct ObservedKeys {
    /// The largest come first.
    pub hot: Vec<ObservedKey>,
    /// Each partition without its hot keys. If the run did not place rows by their key, one entry holds them all.
    pub ordinary: Vec<Partition>,
    /// The run or the scenario's keys show how uneven the keys are.
    pub is_measured: bool,
    /// The counted keys whose share of their table is too small for RLBT to find them in the statistics.
    pub rare: Vec<(Side, String)>,
}

pub(crate) struct ObservedKey {
    /// The side on which it is hot, and the key as that side stores it.
    pub side: Side,
    pub key: String,
    pub identity: Identity,
    /// The partition that it was observed in.
    pub node: Option<u32>,
    pub rows: [u64; 2],
}

impl ObservedKey {
    /// The key as one side stores it.
    pub fn spelling(&self, design: &Design, side: Side) -> String {
        if side == self.side || self.identity != Identity::Named {
            return self.key.clone();
        }
        let (compared, key_type) = (design.equality.compared(self.side, &self.key), design.key_type(side));
        key_type.coerce(&key_type.write(&compared)).map_or(compared.to_string(), Into::into)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Identity {
    Named,
    Placeholder,
    /// It is in the partition that NULL hashes to.
    LikelyNull,
}

struct Inference<'a> {
    design: &'a Design,
    observed: &'a Observation,
    join: &'a ObservedJoin,
    candidates: [Vec<Candidate>; 2],
    has_counts: [bool; 2],
    keys: ObservedKeys,
}

impl ObservedKeys {
    pub fn infer(design: &Design, observed: &Observation) -> Result<Self, Problem> {
        let join = observed.join();
        let all = Partition {
            rows: join.inputs.each_ref().map(|input| input.rows),
            bytes: [0; 2],
            output_rows: join.output_rows,
        };
        let ordinary = if join.is_placed_by_key() { join.partitions.clone() } else { vec![all] };
        let [left, right] = Side::BOTH.map(|side| Candidate::all(design, side, &join.inputs[side]));
        let candidates = [left?, right?];
        let has_counts = candidates.each_ref().map(|candidates| !candidates.is_empty());
        let larger = join.larger_side();
        let counted = Side::each().flat_map(|side| candidates[side].iter().map(move |candidate| (side, candidate)));
        let rare = counted.filter(|(_, candidate)| candidate.share < SkewDetector::threshold(design));
        let rare = rare.map(|(side, candidate)| (side, candidate.key.clone())).collect();
        // Counts of far fewer rows than the run had are of a sample, or of another table.
        let is_counted = candidates[larger]
            .first()
            .is_some_and(|key| key.scaled as f64 >= key.share * all.rows[larger] as f64 / 2.0 - 1.0);
        let keys = Self { hot: Vec::new(), ordinary, is_measured: join.is_placed_by_key() || is_counted, rare };
        let mut inference = Inference { design, observed, join, candidates, has_counts, keys };
        match &design.where_key {
            Some(key) if design.where_key == join.only_key(design) => {
                let only = ObservedKey {
                    side: Side::Left,
                    key: key.clone(),
                    identity: Identity::Named,
                    node: None,
                    rows: all.rows,
                };
                return Ok(Self {
                    hot: vec![only],
                    ordinary: vec![Partition::default()],
                    is_measured: true,
                    rare: Vec::new(),
                });
            }
            _ => Side::each().for_each(|side| inference.take_unplaced(side)),
        }
        if join.is_placed_by_key() {
            Side::each().for_each(|side| inference.take_hidden(side));
            inference.take_hot_partitions();
        }
        sort_by_key(&mut inference.keys.hot, |hot| Reverse(hot.rows[hot.side]));
        Ok(inference.keys)
    }

    /// The key that a placeholder such as `:hot_key_1` stands for. It may have been named since.
    pub fn resolve(&self, written: &str) -> Option<&ObservedKey> {
        self.hot.get(key::placeholder_number(written)?.checked_sub(1)?)
    }

    /// Gives the placeholders their numbers, which are their ranks.
    pub fn numbered(mut self, design: &Design) -> Self {
        for (number, hot) in (1..).zip(&mut self.hot).filter(|(_, hot)| hot.identity == Identity::Placeholder) {
            hot.key = design.key_type(hot.side).placeholder(number);
        }
        self
    }
}

/// The lower median of one figure of the partitions, and the excess over it that chance does not explain.
struct Level {
    median: u64,
    noise: u64,
}

impl Level {
    fn of(partitions: &[Partition], figure: impl Fn(&Partition) -> u64) -> Self {
        let median = |mut values: Vec<u64>| {
            sort_by_rank(&mut values, |value| *value);
            values[(partitions.len() - 1) / 2]
        };
        let level = median(partitions.iter().map(&figure).collect());
        // Five standard deviations are about seven median deviations.
        let deviation = median(partitions.iter().map(|partition| figure(partition).abs_diff(level)).collect());
        let mean_input = partitions.iter().map(Partition::input_rows).sum::<u64>() / partitions.len() as u64;
        Self { median: level, noise: (7 * deviation).max(mean_input / 20).max(10) }
    }

    fn excess(&self, value: u64) -> u64 {
        Some(value.saturating_sub(self.median)).filter(|excess| *excess > self.noise).unwrap_or(0)
    }
}

impl Inference<'_> {
    /// Takes out the hot keys that no partition shows: those that RLBT spread, and all if the rows were not hashed.
    fn take_unplaced(&mut self, side: Side) {
        let (input, key_type) = (&self.join.inputs[side], self.design.key_type(side));
        let threshold = (SkewDetector::threshold(self.design) * input.rows as f64) as u64 + 1;
        let stored = |value: &Option<String>| {
            value.as_ref().map_or(Some(key_type.null()), |value| Some(key_type.coerce(value).ok()?.into()))
        };
        let spread: Vec<_> = input.spread_keys.iter().filter_map(stored).collect();
        let is_wanted = |candidate: &mut Candidate| match self.join.is_placed_by_key() {
            true if spread.is_empty() => self.join.spreads(side) && candidate.scaled >= threshold,
            true => spread.contains(&candidate.key),
            false => candidate.matters(self.design, input.rows) || spread.contains(&candidate.key),
        };
        let counted = self.candidates[side].extract_if(.., is_wanted);
        let mut found: Vec<_> = counted.map(|candidate| (Some(candidate.key), candidate.scaled)).collect();
        // Without counts, a key is known only to have the share at which RLBT spreads it.
        let uncounted = spread.iter().filter(|key| found.iter().all(|(other, _)| other.as_ref() != Some(key)));
        let mut guessed: Vec<_> = uncounted.map(|key| (Some(key.clone()), threshold)).collect();
        guessed.extend((self.join.spreads(side) && found.is_empty() && spread.is_empty()).then_some((None, threshold)));
        self.keys.is_measured &= guessed.is_empty();
        found.append(&mut guessed);

        for (key, rows) in found {
            if key.as_ref().is_some_and(|key| self.is_taken(side, key)) {
                continue;
            }
            let (partitions, kind) = (&mut self.keys.ordinary, self.join.kind);
            let least = |side: Side| partitions.iter().map(|partition| partition.rows[side]).min().unwrap_or(0);
            let each = (rows / partitions.len() as u64).min(least(side));
            let output = (self.join.output_rows as f64 * each as f64 / input.rows.max(1) as f64) as u64;
            let mut taken = [0; 2];
            taken[side] = each;
            if !key.as_deref().is_some_and(key::has_null) {
                taken[side.other()] = partners(kind, side, each, output).max(1).min(least(side.other()));
            }
            partitions.iter_mut().for_each(|partition| remove(partition, kind, taken));
            taken[side] *= partitions.len() as u64;
            let identity = if key.is_some() { Identity::Named } else { Identity::Placeholder };
            self.keys.hot.push(ObservedKey { side, key: key.unwrap_or_default(), identity, node: None, rows: taken });
        }
    }

    fn is_taken(&self, side: Side, key: &str) -> bool {
        let compared = |side: Side, key| self.design.equality.compared(side, key);
        !key::has_null(key)
            && self
                .keys
                .hot
                .iter()
                .any(|hot| hot.identity == Identity::Named && compared(hot.side, &hot.key) == compared(side, key))
    }

    /// Takes out the counted keys that are larger than their partition's surplus, as they are if most partitions have one.
    fn take_hidden(&mut self, side: Side) {
        let (level, all_rows) =
            (Level::of(&self.keys.ordinary, |partition| partition.rows[side]), self.join.inputs[side].rows);
        for candidate in std::mem::take(&mut self.candidates[side]) {
            let partitions = &self.keys.ordinary;
            let node = match self.design.is_spark() && !self.join.was_coalesced() {
                _ if !candidate.matters(self.design, all_rows) => None,
                true => Some(candidate.partition(self.design, side, self.join.nodes)),
                false => (0..partitions.len()).max_by_key(|node| partitions[*node].rows[side]),
            };
            // A key that no partition could hold has been filtered out.
            let is_hidden = |node: &usize| {
                let (rows, scaled) = (partitions[*node].rows[side] as f64, candidate.scaled as f64);
                1.3 * level.excess(partitions[*node].rows[side]) as f64 <= scaled && scaled <= 1.15 * rows
            };
            let Some(node) = node.filter(is_hidden).filter(|_| !self.is_taken(side, &candidate.key)) else {
                self.candidates[side].push(candidate);
                continue;
            };
            let (partition, rows) = (partitions[node], candidate.scaled.min(partitions[node].rows[side]));
            let partners = partners(self.join.kind, side, partition.rows[side], partition.output_rows);
            let (key, node) = (candidate.key, Some(node as u32));
            self.take(ObservedKey { side, key, identity: Identity::Named, node, rows: [rows; 2] }, partners);
        }
    }

    fn take_hot_partitions(&mut self) {
        let partitions = &self.keys.ordinary;
        let levels = Side::BOTH.map(|side| Level::of(partitions, |partition| partition.rows[side]));
        let output = Level::of(partitions, |partition| partition.output_rows);
        let excess = |partition: &Partition, side: Side| levels[side].excess(partition.rows[side]);
        let weight = |partition: &Partition| {
            excess(partition, Side::Left) + excess(partition, Side::Right) + output.excess(partition.output_rows)
        };
        let mut nodes: Vec<_> = (0..partitions.len()).filter(|node| weight(&partitions[*node]) > 0).collect();
        sort_by_key(&mut nodes, |node| Reverse(weight(&partitions[*node])));

        for node in nodes.into_iter().take(MOST_HOT_PARTITIONS) {
            let mut sides: Vec<_> = Side::each().filter(|side| !self.is_unique(*side)).collect();
            sort_by_key(&mut sides, |side| Reverse((excess(&self.keys.ordinary[node], *side), self.has_counts[*side])));
            for side in sides {
                let partition = self.keys.ordinary[node];
                let extra_output = partition.output_rows.saturating_sub(output.median);
                let room = self.room(node, side);
                // A key that is frequent on both sides may show only in the result.
                let from_output = output.excess(partition.output_rows).isqrt().min(room);
                let counted = self.candidates[side].iter().find(|key| self.may_be_in(side, key, node, from_output));
                let rows = match excess(&partition, side) {
                    rows if rows >= from_output => rows,
                    _ => counted.map_or(from_output, |key| key.scaled.min(room)),
                };
                if rows > 1 {
                    let partners = partners(self.join.kind, side, rows, extra_output);
                    self.explain(side, node, rows, partners);
                }
            }
        }
    }

    /// Divides a partition's excess among the keys that may be in it, and leaves the rest to a placeholder.
    fn explain(&mut self, side: Side, node: usize, excess: u64, partners: u64) {
        let mut left_over = excess;
        while let Some(index) = self.candidates[side].iter().position(|key| self.may_be_in(side, key, node, left_over))
        {
            let Candidate { key, counted, scaled, .. } = self.candidates[side].remove(index);
            // The median is only about what the partition's other keys have.
            let most = counted.max(scaled);
            let rows = if most.saturating_add(excess / 7) >= left_over { left_over } else { most };
            left_over -= rows;
            self.take(
                ObservedKey { side, key, identity: Identity::Named, node: Some(node as u32), rows: [rows; 2] },
                partners,
            );
        }
        let is_null = self.design.is_spark()
            && node == spark_null_partition(self.join.nodes)
            && self.join.kind.keeps_unmatched(side)
            && partners <= 1
            && !self.has_counts[side]
            && self.join.computed_column().is_none()
            && self.may_be_null(side);
        let (key, identity) = match is_null {
            true => (self.design.key_type(side).null(), Identity::LikelyNull),
            false => (String::new(), Identity::Placeholder),
        };
        if left_over > 0 {
            self.take(ObservedKey { side, key, identity, node: Some(node as u32), rows: [left_over; 2] }, partners);
        }
    }

    /// Spark's hash says where a key goes. Sizes decide if partitions were merged, and in GaussDB, whose map of buckets is not known.
    fn may_be_in(&self, side: Side, candidate: &Candidate, node: usize, rows: u64) -> bool {
        let is_there = || match self.design.is_spark() && !self.join.was_coalesced() {
            true => candidate.partition(self.design, side, self.join.nodes) == node,
            false => candidate.scaled.min(candidate.counted) / 2 <= rows,
        };
        rows > 0
            && candidate.counted.max(candidate.scaled) > rows / 10
            && is_there()
            && !self.is_taken(side, &candidate.key)
    }

    /// The most rows that a key can have in a partition. After a merge, they may have been put down to its neighbours.
    fn room(&self, node: usize, side: Side) -> u64 {
        if self.join.was_coalesced() { self.join.inputs[side].rows } else { self.keys.ordinary[node].rows[side] }
    }

    fn take(&mut self, mut hot: ObservedKey, partners: u64) {
        let (node, other) = (hot.node.unwrap_or(0) as usize, hot.side.other());
        hot.rows[other] = if key::has_null(&hot.key) { 0 } else { partners.min(self.room(node, other)) };
        remove(&mut self.keys.ordinary[node], self.join.kind, hot.rows);
        self.keys.hot.push(hot);
    }

    fn is_unique(&self, side: Side) -> bool {
        let input = &self.join.inputs[side];
        let table = input.table.as_deref().and_then(|name| defined(&self.observed.data.tables, name));
        let columns: Vec<_> = input.columns.iter().map(|column| column.name.as_str()).collect();
        let is_stored =
            !input.is_after_join && input.columns.iter().all(|column| !column.is_computed && !column.is_trimmed);
        is_stored && !self.may_be_null(side) && table.is_some_and(|table| table.is_unique(&columns))
    }

    fn may_be_null(&self, side: Side) -> bool {
        let input = &self.join.inputs[side];
        let table = input.table.as_deref().and_then(|name| defined(&self.observed.data.tables, name));
        let is_not_null =
            |name: &str| table.and_then(|table| table.column(name)).is_some_and(|column| column.is_not_null);
        input.is_after_outer_join || input.columns.iter().any(|column| column.is_computed || !is_not_null(&column.name))
    }
}

/// The other side's rows of a key that has `rows` on `side` and gives `output`.
fn partners(kind: JoinKind, side: Side, rows: u64, output: u64) -> u64 {
    let each = (output + rows / 2) / rows.max(1);
    match (kind, side) {
        (JoinKind::Semi, Side::Left) => each.min(1),
        (JoinKind::Anti, Side::Left) => u64::from(each == 0),
        (JoinKind::Semi | JoinKind::Anti, Side::Right) => 1,
        _ => each,
    }
}

fn remove(partition: &mut Partition, kind: JoinKind, rows: [u64; 2]) {
    partition.rows = Side::BOTH.map(|side| partition.rows[side].saturating_sub(rows[side]));
    partition.output_rows = partition.output_rows.saturating_sub(kind.output(rows));
}
