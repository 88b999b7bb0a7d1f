//! Expands each table's keys into one list: the listed keys, the imported keys, the tail, and the unnamed keys.

use super::tail::apportion;
use super::unnamed::{self, most_stand_ins};
use super::{Dictionary, KeyList, Packed, observed};
use crate::base::{Path, Problem, limits};
use crate::labs::join::Side;
use crate::labs::join::key::{Family, Type};
use crate::labs::join::scenario::{Design, Tail};

/// The most rows in a table. The product of two such tables still fits in a `u128`.
const MOST_ROWS: u128 = 10u128.pow(19);

/// Spark hashes a char's padding, and a run must not spend minutes on blanks.
const MOST_PADDED_BYTES: f64 = 1e9;

#[derive(Default)]
pub(super) struct Listing {
    pub list: KeyList,
    /// How many keys at the start of the list the scenario names for this table.
    pub named: u32,
    /// The list ends with synthetic keys. This holds the number of real keys that each of them represents.
    pub stand_ins: Vec<u64>,
    /// For an imported run, the hash that sends each key to where it was observed.
    pub hashes: Vec<i32>,
    /// The class of each named key, if that is known already.
    pub classes: Vec<u32>,
}

/// Also gives the dictionary of the left listing's `classes`, if it has any.
pub(super) fn listings(design: &Design) -> Result<([Listing; 2], Option<Dictionary>), Problem> {
    if let Some(observation) = &design.observed {
        return Ok((observed::listings(design, observation), None));
    }
    let listing = |list: KeyList| Listing { named: list.rows.len() as u32, list, ..Listing::default() };
    let mut listings = [named_keys(design, Side::Left)?, named_keys(design, Side::Right)?].map(listing);
    if Side::each().all(|side| design.table(side).rest.is_none()) {
        return Ok((listings, None));
    }
    let (dictionary, classes) = unnamed::add(design, &mut listings)?;
    // A key that a filter drops gets no class. And a dictionary is sized for its own list, so it suits no far longer one.
    let keeps_all = design.where_key.is_none() && design.table(Side::Left).filter.0 == 1.0;
    let is_reusable = keeps_all && listings.iter().all(|listing| listing.list.rows.len() <= 2 * classes.len());
    if is_reusable {
        listings[Side::Left].classes = classes;
    }
    Ok((listings, is_reusable.then_some(dictionary)))
}

/// The keys to which the scenario gives values.
pub(crate) fn named_keys(design: &Design, side: Side) -> Result<KeyList, Problem> {
    check_size(design, side).and_then(|()| named(design, side)).map_err(|problem| problem.within(side.key()))
}

fn check_size(design: &Design, side: Side) -> Result<(), Problem> {
    let (table, imported) = (design.table(side), design.imported_keys(side));
    let mut keys = (table.keys.len() + imported.map_or(0, Packed::len)) as f64;
    let mut rows = table.keys.iter().map(|key| u128::from(key.rows)).sum::<u128>() + imported.map_or(0, Packed::rows);
    if let Some(tail) = &table.tail {
        keys += tail.distinct as f64;
        rows += u128::from(tail.rows);
        limits::KEYS.check(keys).map_err(|problem| problem.at(Path::of("tail.distinct")))?;
        check_has_keys("tail.distinct", tail.rows, tail.distinct)?;
    }
    if let Some(rest) = &table.rest {
        keys += rest.distinct.min(most_stand_ins(design)) as f64;
        rows += u128::from(rest.rows);
        check_has_keys("rest.distinct", rest.rows, rest.distinct)?;
    }
    let width = |column: &Type| if let Type::Char(width) = column { f64::from(*width) } else { 0.0 };
    let widest = design.inputs.iter().map(|input| input.key_type.0.iter().map(width).sum()).fold(0.0, f64::max);
    if design.is_spark() && keys * widest > MOST_PADDED_BYTES {
        return Err(problem!(
            "With their padding, the keys exceed the limit of 1 GB.",
            "补齐空格后，键的总大小超出 1 GB 的上限。"
        )
        .within("key_type"));
    }
    if rows + u128::from(table.outer_join_nulls) > MOST_ROWS {
        return Err(problem!("The table exceeds the limit of 10^19 rows.", "超出上限：每张表最多 10^19 行。"));
    }
    Ok(())
}

fn check_has_keys(field: &str, rows: u64, distinct: u64) -> Result<(), Problem> {
    let cause = say!("Rows need at least one key.", "有数据行就至少要有一个键。");
    if rows > 0 && distinct == 0 { Err(Problem::new(cause).at(Path::of(field))) } else { Ok(()) }
}

fn named(design: &Design, side: Side) -> Result<KeyList, Problem> {
    let (table, key_type) = (design.table(side), design.key_type(side));
    let mut list = KeyList::default();
    for (index, key) in table.keys.iter().enumerate() {
        let stored = match (&key.value, key.null == Some(true)) {
            (Some(value), false) => key_type.coerce(value),
            (None, true) => Ok(key_type.null().into()),
            _ => Err(problem!(
                "A key has either a value or null = true.",
                "键要么有值，要么写 null = true，二者只能选一。"
            )),
        };
        list.push(&stored.map_err(|problem| problem.at(Path::of("keys").join(index).join("value")))?, key.rows);
    }
    if let Some(imported) = design.imported_keys(side) {
        for (value, rows) in imported.iter() {
            list.push(&key_type.coerce(value).map_err(|problem| problem.within("key_type"))?, rows);
        }
        list.push(&key_type.null(), imported.nulls);
    }
    if let Some(Tail { rows, distinct, zipf }) = table.tail {
        let too_many = |problem: Problem| problem.at(Path::of("tail.distinct"));
        design.numbered(side, &distinct.to_string()).map_err(too_many)?;
        // A single text or number column stores a rank as its digits, so the rank needs no conversion.
        let is_plain = design.inputs.iter().all(|input| match input.key_type.0[..] {
            [only] => matches!(only.family(), Family::Text | Family::Number) && only != Type::Smallint,
            _ => false,
        });
        let mut digits = itoa::Buffer::new();
        list.rows.reserve(distinct as usize + 1);
        for (rank, rows) in (1u32..).zip(apportion(rows, distinct, zipf)) {
            let name = digits.format(rank);
            match is_plain {
                true => list.push(name, rows),
                false => list.push(&design.numbered(side, name).map_err(too_many)?, rows),
            }
        }
    }
    Ok(list)
}
