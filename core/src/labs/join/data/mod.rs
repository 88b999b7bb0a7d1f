//! The join's input as (key, count) groups, each with the nodes that store its rows.
//!
//! Keys that are equal under the join's equality form a class. Classes are numbered, and groups are sorted by them.

mod dictionary;
mod filter;
mod list;
mod listing;
mod observed;
mod tail;
mod unnamed;

use std::ops::Range;

pub(super) use dictionary::Dictionary;
pub(super) use list::{KeyList, Packed, Texts};
pub(super) use listing::named_keys;

use self::filter::Filter;
use self::listing::Listing;
use super::model::{NodeCounts, RowPlacement};
use super::scenario::{Design, Distribution};
use super::{Side, key};
use crate::base::{Message, Problem, ranked, sort_by_key};

/// The rows of one listed key that pass the filters.
#[derive(Clone, Copy)]
pub(crate) struct Group {
    pub rows: u64,
    pub class: u32,
    /// The key's index in the table's list.
    pub index: u32,
    /// The hash that redistribution uses for the key.
    pub hash: i32,
    /// The node of the first row.
    node: u16,
    /// The rows are stored round-robin from that node on. Otherwise they are all on that node.
    pub is_round_robin: bool,
    /// The key has a NULL, and the engine filters it out before the join.
    pub is_dropped: bool,
}

impl Group {
    /// Whether `other` continues the round-robin sequence of this group.
    pub fn is_continued_by(&self, other: &Self) -> bool {
        self.is_round_robin && other.is_round_robin && self.index + 1 == other.index
    }

    /// Consecutive round-robin groups are stored as one group of all their rows would be.
    pub fn merged(groups: &[Self]) -> Self {
        Self { rows: groups.iter().map(|group| group.rows).sum(), ..groups[0] }
    }

    /// The node that stores all of the group's rows, if there is one.
    pub fn only_node(&self) -> Option<u32> {
        (!self.is_round_robin || self.rows == 1).then_some(self.node.into())
    }

    /// Where the rows are before anything moves.
    pub fn stored(&self, nodes: u32) -> RowPlacement {
        let (node, rows) = (self.node.into(), self.rows);
        if self.is_round_robin { RowPlacement::round_robin(node, rows, nodes) } else { RowPlacement::at(node, rows) }
    }
}

pub(crate) struct Relation {
    keys: Texts,
    pub groups: Vec<Group>,
    /// The rows that pass the filters.
    pub rows: u64,
    /// The rows that pass the filters and are not dropped for a NULL key.
    pub joined_rows: u64,
    /// The indices of the keys that an export left unnamed. From `first_made_up` on, their values are synthetic.
    unnamed: Range<u32>,
    first_synthetic: u32,
    /// The rows on each node, before any filter.
    pub stored_rows: Vec<u128>,
    /// Rows that are on the wrong node, because the hash has changed since they were loaded.
    pub misplaced_rows: u64,
}

pub(crate) struct Data {
    pub relations: [Relation; 2],
    /// Each class, by the spelling that its keys are compared as.
    pub classes: Dictionary,
    /// For each class: whether it has a NULL, and so matches nothing.
    pub is_null: Vec<bool>,
    /// How many real keys each class represents. A class past the end represents one.
    stands_for: Vec<u64>,
}

/// The classes while they are being collected from both sides.
struct Classes {
    spellings: Dictionary,
    /// Each class's hash, cached so that the second side need not compute it.
    hashes: Vec<i32>,
    stands_for: Vec<u64>,
}

impl Data {
    pub fn new(design: &Design) -> Result<Self, Problem> {
        let ([left, right], dictionary) = listing::listings(design)?;
        let mut classes = Classes {
            spellings: dictionary.unwrap_or_else(|| Dictionary::new(left.list.rows.len().max(right.list.rows.len()))),
            hashes: Vec::with_capacity(left.list.rows.len()),
            stands_for: Vec::new(),
        };
        let relations = [(Side::Left, left), (Side::Right, right)]
            .map(|(side, listing)| Relation::new(design, side, listing, &mut classes));
        let Classes { spellings: classes, stands_for, .. } = classes;
        let is_null = match key::has_null(classes.texts.all()) {
            true => classes.texts.iter().map(key::has_null).collect(),
            false => vec![false; classes.texts.len()],
        };
        Ok(Self { relations, classes, is_null, stands_for })
    }

    pub fn misplaced_rows(&self) -> u128 {
        self.relations.iter().map(|relation| u128::from(relation.misplaced_rows)).sum()
    }

    /// The class of a key that is spelled as `side` stores it, if either table has the key.
    pub fn class(&self, design: &Design, side: Side, key: &str) -> Option<u32> {
        self.classes.find(&design.equality.compared(side, key))
    }

    /// A class's key as a table stores it, preferring the left table. A synthetic key has no spelling to show.
    pub fn spelling(&self, class: u32) -> Option<(Side, &str)> {
        let first = |side: Side| Some((side, self.relations[side].value(self.relations[side].of(class).first()?)?));
        first(Side::Left).or(first(Side::Right))
    }

    /// The number of real keys in a class. Each of them has the same number of rows.
    #[inline(always)]
    pub fn keys_in(&self, class: u32) -> u64 {
        self.stands_for.get(class as usize).copied().unwrap_or(1)
    }

    /// Whether a side has no row to join, so that the run tests no match.
    pub fn lacks_rows(&self) -> bool {
        self.relations.iter().any(|relation| relation.joined_rows == 0)
    }

    /// Each class that both sides have, with each side's rows of it.
    pub fn shared_classes(&self) -> impl Iterator<Item = (u32, [u64; 2])> {
        let [left, right] = self.relations.each_ref().map(|relation| {
            let classes = relation.groups.chunk_by(|a, b| a.class == b.class);
            classes.map(|groups| (groups[0].class, groups.iter().map(|group| group.rows).sum::<u64>()))
        });
        let mut right = right.peekable();
        left.filter_map(move |(class, rows)| {
            while right.next_if(|other| other.0 < class).is_some() {}
            right.next_if(|other| other.0 == class).map(|other| (class, [rows, other.1]))
        })
    }
}

impl Relation {
    fn new(design: &Design, side: Side, listing: Listing, classes: &mut Classes) -> Self {
        let Listing { mut list, named, stand_ins, hashes: observed, classes: known } = listing;
        let Classes { spellings, hashes, stands_for } = classes;
        let (table, equality, nodes) = (design.table(side), &design.equality, design.nodes);
        let stored_keys = list.rows.len() as u32;
        let (first_synthetic, drops_nulls) = (stored_keys - stand_ins.len() as u32, design.drops_nulls(side));
        list.push(&design.key_type(side).null(), table.outer_join_nulls);
        let inferred = design.where_key.as_ref().map(|key| equality.compared(Side::Left, key));
        let mut filter = Filter::new(side, table.filter);

        let (mut groups, mut stored_rows) = (Vec::with_capacity(list.rows.len()), NodeCounts::new(nodes));
        let (mut round_robin_rows, mut turn, mut misplaced_rows) = (0, 0, 0);
        for (index, (key, all_rows)) in (0u32..).zip(list.iter()) {
            let is_synthetic = (first_synthetic..stored_keys).contains(&index);
            // The real keys that a synthetic key represents are filtered alike, and `where_key` leaves one of them.
            let keys = if is_synthetic { stand_ins[(index - first_synthetic) as usize] } else { 1 };
            let each = if keys == 1 { all_rows } else { all_rows / keys };
            let kept_keys = if inferred.is_some() { 1 } else { keys };
            let rows = filter.keep(each) * kept_keys;
            let known = known.get(index as usize).copied();
            if known.is_none() {
                spellings.read_ahead(index..stored_keys, |coming| equality.compared(side, list.keys.get(coming)));
            }
            let compared = equality.compared(side, key);
            let passes = match side {
                Side::Left => design.where_key.as_ref().is_none_or(|wanted| wanted == key && !key::has_null(key)),
                Side::Right => inferred.as_ref().is_none_or(|wanted| *wanted == compared),
            };
            let class = (passes && rows > 0).then(|| known.unwrap_or_else(|| spellings.number(&compared)));
            if let Some(class) = class.filter(|_| kept_keys > 1) {
                stands_for.resize(stands_for.len().max(class as usize + 1), 1);
                stands_for[class as usize] = kept_keys;
            }
            let observed_hash = observed.get(index as usize).copied();
            let hash = match class.and_then(|class| hashes.get(class as usize)) {
                _ if design.scenario.defects.skip_cast => {
                    design.hasher.key(&equality.operands[side], &equality.operand(side, key))
                }
                Some(hash) => *hash,
                None => observed_hash.unwrap_or_else(|| design.hasher.key(&equality.common, &compared)),
            };
            if class == Some(hashes.len() as u32) {
                hashes.push(hash);
            }
            let home = match table.distributed_by {
                _ if index >= stored_keys => None,
                Distribution::Other | Distribution::Even => None,
                Distribution::Key if observed_hash.is_some() => Some(design.node(hash)),
                Distribution::Key => {
                    misplaced_rows += if design.is_misplaced(side, key) { all_rows } else { 0 };
                    Some(design.home(side, key))
                }
                // If the join cannot use the full copy, each node uses only the rows that hash to it.
                Distribution::Replicated => Some(design.node(hash)),
            };
            match home {
                Some(node) if keys > 1 && observed_hash.is_none() => {
                    stored_rows.add(RowPlacement::round_robin(node, all_rows, nodes))
                }
                Some(node) => stored_rows.add(RowPlacement::at(node, all_rows)),
                None if index < stored_keys => round_robin_rows += all_rows,
                None => {}
            }
            let node = home.unwrap_or(turn);
            if home.is_none() {
                turn = RowPlacement::round_robin(turn, rows, nodes).next();
            }
            if let Some(class) = class {
                let (is_round_robin, is_dropped) = (home.is_none(), drops_nulls && key::has_null(key));
                groups.push(Group { rows, class, index, hash, node: node as u16, is_round_robin, is_dropped });
            }
        }
        if !groups.is_sorted_by_key(|group| group.class) {
            groups = ranked(groups.iter().map(|group| group.class.into())).map(|index| groups[index]).collect();
        }
        stored_rows.add(RowPlacement::round_robin(0, round_robin_rows, nodes));
        let mut stored_rows = stored_rows.finish();
        if design.is_replicated(side) {
            stored_rows = vec![stored_rows.iter().sum(); nodes as usize];
        }
        Self {
            keys: list.keys,
            rows: groups.iter().map(|group| group.rows).sum(),
            joined_rows: groups.iter().filter(|group| !group.is_dropped).map(|group| group.rows).sum(),
            unnamed: named..stored_keys,
            first_synthetic,
            groups,
            stored_rows,
            misplaced_rows,
        }
    }

    /// The key may be synthetic, so it must not be shown to the user.
    pub fn key(&self, group: &Group) -> &str {
        self.keys.get(group.index)
    }

    /// The key, unless it is synthetic.
    pub fn value(&self, group: &Group) -> Option<&str> {
        (!(self.first_synthetic..self.unnamed.end).contains(&group.index)).then(|| self.key(group))
    }

    pub fn show(&self, design: &Design, side: Side, group: &Group) -> Message {
        let shown = self.value(group).map(|key| Message::of(&design.key_type(side).show(key)));
        shown.unwrap_or_else(|| say!("an unnamed key", "某个未列出的键"))
    }

    /// Whether the scenario states this group's row count. Otherwise the count is a share of the unnamed keys' rows.
    pub fn is_named(&self, group: &Group) -> bool {
        !self.unnamed.contains(&group.index)
    }

    /// The positions in `groups` of a class's groups.
    pub fn range(&self, class: u32) -> Range<usize> {
        self.groups.partition_point(|group| group.class < class)
            ..self.groups.partition_point(|group| group.class <= class)
    }

    pub fn of(&self, class: u32) -> &[Group] {
        &self.groups[self.range(class)]
    }

    /// Visits the groups of each stored value. A class can hold several, such as a varchar with and without blanks.
    pub fn for_each_value(&self, mut visit: impl FnMut(&[Group])) {
        for class in self.groups.chunk_by(|a, b| a.class == b.class) {
            if class.len() == 1 {
                visit(class);
                continue;
            }
            let mut groups = class.to_vec();
            sort_by_key(&mut groups, |group| self.key(group));
            groups.chunk_by(|a, b| self.key(a) == self.key(b)).for_each(&mut visit);
        }
    }

    pub fn rows_of(&self, class: u32) -> u64 {
        self.of(class).iter().map(|group| group.rows).sum()
    }
}
