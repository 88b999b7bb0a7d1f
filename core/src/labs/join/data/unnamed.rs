//! The keys that an export left unnamed. They get values so that the table with fewer keys is contained in the other:
//! first the values that only the other table has, hottest first, and then synthetic values.

use std::ops::Range;

use super::listing::Listing;
use super::{Dictionary, KeyList};
use crate::base::{Problem, ranked, sort_by_key};
use crate::labs::join::{Design, Side, key};

/// A longer range of keys with equal row counts is simulated as this many synthetic keys, each of which represents
/// several real keys. With 20,000 keys on each thread, the threads' rows vary by under 1%.
pub(super) fn most_stand_ins(design: &Design) -> u64 {
    (20_000 * u64::from(design.all_threads())).min(1_000_000)
}

/// Keys that share rows evenly. The first `extra` have one more.
#[derive(Clone, Copy)]
struct UniformKeys {
    keys: u64,
    each: u64,
    extra: u64,
}

impl UniformKeys {
    fn of(design: &Design, side: Side) -> Self {
        let rest = design.table(side).rest.unwrap_or_default();
        let (rows, keys) = (rest.rows, rest.distinct.min(rest.rows));
        Self { keys, each: rows / keys.max(1), extra: rows % keys.max(1) }
    }

    fn rows(self, key: u64) -> u64 {
        self.each + u64::from(key < self.extra)
    }

    fn without_first(self, keys: u64) -> Self {
        Self { keys: self.keys - keys, extra: self.extra.saturating_sub(keys), ..self }
    }
}

/// Consecutive synthetic keys of one table, each of which has `rows` rows.
struct KeyRange {
    side: Side,
    keys: Range<u128>,
    rows: u64,
}

/// Gives the dictionary that it makes of the left table's named keys, and the number of each.
pub(super) fn add(design: &Design, listings: &mut [Listing; 2]) -> Result<(Dictionary, Vec<u32>), Problem> {
    let mut taken = listings.each_ref().map(|listing| Dictionary::new(listing.list.rows.len()));
    let classes = Side::BOTH.map(|side| {
        let (keys, taken) = (&listings[side].list.keys, &mut taken[side]);
        let compared = |index| design.equality.compared(side, keys.get(index));
        let number = |index| {
            taken.read_ahead(index..keys.len() as u32, compared);
            taken.number(&compared(index))
        };
        (0..keys.len() as u32).map(number).collect::<Vec<_>>()
    });
    let rests = Side::BOTH.map(|side| UniformKeys::of(design, side));
    let overlap = design.scenario.assumptions.overlap.0;
    let overlapping = rests.map(|rest| ((rest.keys as f64 * overlap).round() as u64).min(rest.keys));
    let borrowed = Side::BOTH.map(|side| {
        let theirs = (&listings[side.other()].list, &classes[side.other()][..]);
        borrow(design, side, theirs, &taken[side], rests[side], overlapping[side])
    });
    let counts = borrowed.each_ref().map(|list| list.rows.len() as u64);
    for side in Side::BOTH {
        borrowed[side].iter().for_each(|(key, rows)| listings[side].list.push(key, rows));
    }
    let remaining = Side::BOTH.map(|side| rests[side].without_first(counts[side]));
    let shared = Side::BOTH.map(|side| overlapping[side] - counts[side]);
    add_synthetic(design, &ranges(remaining, shared), &taken, listings)?;
    let ([dictionary, _], [numbers, _]) = (taken, classes);
    Ok((dictionary, numbers))
}

/// Up to `most` of the other table's keys that this table does not name and whose values fit its key type. Those keys
/// come with a number each, which equal keys share.
fn borrow(
    design: &Design,
    side: Side,
    (theirs, classes): (&KeyList, &[u32]),
    taken: &Dictionary,
    rest: UniformKeys,
    most: u64,
) -> KeyList {
    let (equality, key_type) = (&design.equality, design.key_type(side));
    let most_rows_first = ranked(theirs.rows.iter().filter(|_| most > 0).map(|rows| u64::MAX - rows));
    let (mut list, mut is_seen) = (KeyList::default(), vec![false; classes.len()]);
    let theirs = most_rows_first.map(|index| (theirs.keys.get(index as u32), &classes[index]));
    for (key, class) in theirs.filter(|(key, _)| !key::has_null(key)) {
        let (compared, count) = (equality.compared(side.other(), key), list.rows.len() as u64);
        if count == most {
            break;
        }
        let written = key_type.write(&compared);
        let Some(stored) = key_type.coerce(&written).ok().filter(|stored| equality.compared(side, stored) == compared)
        else {
            continue;
        };
        if taken.find(&compared).is_none() && !std::mem::replace(&mut is_seen[*class as usize], true) {
            list.push(&stored, rest.rows(count));
        }
    }
    list
}

/// Synthetic keys are numbered from 0: first the shared keys, then the left table's own, then the right table's own.
fn ranges(rests: [UniformKeys; 2], shared: [u64; 2]) -> Vec<KeyRange> {
    let (mut ranges, mut first_own) = (Vec::new(), u128::from(shared[0].max(shared[1])));
    for side in Side::BOTH {
        let own = rests[side].without_first(shared[side]);
        for (first, even) in [(0, UniformKeys { keys: shared[side], ..rests[side] }), (first_own, own)] {
            let [larger, end] = [even.extra.min(even.keys), even.keys].map(|keys| first + u128::from(keys));
            ranges.push(KeyRange { side, keys: first..larger, rows: even.each.saturating_add(1) });
            ranges.push(KeyRange { side, keys: larger..end, rows: even.each });
        }
        first_own += u128::from(own.keys);
    }
    ranges
}

/// Adds the synthetic keys. Between two range boundaries, all keys have the same row counts in each table, so one
/// synthetic key can represent several and the result stays exact.
fn add_synthetic(
    design: &Design,
    ranges: &[KeyRange],
    taken: &[Dictionary; 2],
    listings: &mut [Listing; 2],
) -> Result<(), Problem> {
    let mut ends: Vec<_> = ranges.iter().flat_map(|range| [range.keys.start, range.keys.end]).collect();
    sort_by_key(&mut ends, |end| *end);
    let intervals = || ends.windows(2).map(|ends| (ends[0], (ends[1] - ends[0]) as u64));
    let names = intervals().map(|(_, keys)| keys.min(most_stand_ins(design))).sum::<u64>()
        + (taken[0].texts.len() + taken[1].texts.len()) as u64;
    let is_narrow = Side::each().any(|side| design.numbered(side, &names.to_string()).is_err());
    let mut counter = Counter::new(is_narrow && design.equality.common.0.iter().all(|column| column.is_text()));
    for (first, mut keys) in intervals() {
        let ranges: Vec<_> = ranges.iter().filter(|range| range.keys.contains(&first)).collect();
        let most_each = keys.div_ceil(most_stand_ins(design));
        while keys > 0 {
            let digits = counter.next();
            let mut values = [None, None];
            for KeyRange { side, .. } in &ranges {
                let value = design.numbered(*side, digits).map_err(|problem| problem.at(side.path("rest.distinct")))?;
                values[*side] = Some(value);
            }
            let is_taken = |side: Side| {
                let compared = values[side].as_ref().map(|value| design.equality.compared(side, value));
                compared.is_some_and(|compared| taken.iter().any(|taken| taken.find(&compared).is_some()))
            };
            if Side::each().any(is_taken) {
                continue;
            }
            let stands_for = most_each.min(keys);
            for (range, value) in ranges.iter().filter_map(|range| Some((range, values[range.side].as_ref()?))) {
                listings[range.side].list.push(value, range.rows * stands_for);
                listings[range.side].stand_ins.push(stands_for);
            }
            keys -= stands_for;
        }
    }
    Ok(())
}

/// Counts from 1 in text.
struct Counter {
    last_digit: char,
    digits: String,
}

impl Counter {
    /// Counts in base 62 if `has_letters` is set, and otherwise in base 10.
    fn new(has_letters: bool) -> Self {
        Self { last_digit: if has_letters { 'z' } else { '9' }, digits: String::new() }
    }

    fn next(&mut self) -> &str {
        let mut carries = 0;
        let raised = loop {
            match self.digits.pop() {
                Some(digit) if digit == self.last_digit => carries += 1,
                Some('9') => break 'A',
                Some('Z') => break 'a',
                Some(digit) => break char::from(digit as u8 + 1),
                None => break '1',
            }
        };
        self.digits.push(raised);
        (0..carries).for_each(|_| self.digits.push('0'));
        &self.digits
    }
}
