//! Works out which unit each write in a history went to, and the unit's size afterwards. `docs/imports.md` lists the
//! guesses.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::ImportContext;
use super::views::{ViewRow, Views};
use crate::base::{Bytes, Counted, SimTime};
use crate::import::table::Zone;
use crate::labs::replication::log::GuessedShares;

const MINUTE: i64 = 60 * SimTime::SECOND.0 as i64;
/// How far the inventories are behind the histories.
const INVENTORY_LAG: i64 = 180 * MINUTE;
/// The time from a change until the task that made it ends: the usual time, and the longest.
const USUAL_ENDING: i64 = 2 * MINUTE;
const LONGEST_ENDING: i64 = 30 * MINUTE;

/// A table as the views describe it. Its times are UTC instants, not wall-clock times.
#[derive(Default)]
pub(super) struct ViewTable<'a> {
    /// By partition, or else under an empty name.
    pub units: BTreeMap<Cow<'a, str>, ViewUnit>,
    pub is_listed: bool,
    /// The time of each unit's last change, with the unit's name, in time order.
    changed: Vec<(i64, &'a str)>,
    /// The listed unit whose name sorts last.
    last_listed: Option<&'a str>,
}

#[derive(Default)]
pub(super) struct ViewUnit {
    /// The unit's size when the inventory was exported.
    pub bytes: Option<u64>,
    pub writes: Vec<ViewWrite>,
    /// The unit was written to, but is missing from an inventory that should list it.
    pub is_unmeasured: bool,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct ViewWrite {
    pub at: i64,
    bytes: u64,
    is_upload: bool,
    /// The write came too late for the inventory to include it.
    is_late: bool,
}

impl<'a> ViewTable<'a> {
    pub fn bytes(&self) -> u128 {
        self.units.values().filter_map(|unit| unit.bytes).map(u128::from).sum()
    }

    /// The partition that changed nearest to a time, or else the last by name.
    fn nearest(&self, at: i64) -> &'a str {
        let next = self.changed.partition_point(|(changed, _)| *changed < at);
        let around = &self.changed[next.saturating_sub(1)..self.changed.len().min(next + 1)];
        let nearest = around.iter().min_by_key(|(changed, _)| changed.abs_diff(at));
        nearest.map(|(_, name)| *name).or(self.last_listed).unwrap_or_default()
    }

    /// The time up to which the inventory holds the table's writes, if it says when the table last changed.
    fn listed_until(&self, writes: &[(&ViewRow, ViewWrite)]) -> Option<i64> {
        let (changed, _) = *self.changed.last()?;
        let nearest = writes.iter().map(|(_, write)| write.at).min_by_key(|at| at.abs_diff(changed));
        let cause = nearest.filter(|at| *at <= changed.saturating_add(LONGEST_ENDING));
        Some(cause.unwrap_or(changed).max(changed.saturating_add(USUAL_ENDING)))
    }
}

/// A unit's size before its first write, if it had one, and after each write.
pub(super) struct UnitSizes {
    pub before: Option<u64>,
    pub after: Vec<u64>,
}

impl ViewUnit {
    /// Works backwards and forwards from the exported size. With no inventory, uploads add up and a task's output
    /// replaces the unit.
    pub fn sizes(&mut self) -> UnitSizes {
        self.writes.sort_unstable();
        let listed = self.bytes.map_or(0, |_| self.writes.partition_point(|write| !write.is_late));
        let (mut sizes, mut first) = (Vec::new(), self.bytes.unwrap_or(0));
        for write in self.writes[..listed].iter().rev() {
            sizes.push(first.max(write.bytes).min(Bytes::MAX.0 as u64));
            first = first.saturating_sub(write.bytes);
        }
        sizes.reverse();
        let mut size = self.bytes.unwrap_or(0);
        for write in &self.writes[listed..] {
            size = match self.bytes {
                None if !write.is_upload => write.bytes,
                // A task that writes about as much as there is overwrites it.
                Some(_) if !write.is_upload && write.bytes >= size / 2 => write.bytes.max(size),
                _ => size.saturating_add(write.bytes).min(Bytes::MAX.0 as u64),
            };
            sizes.push(size);
        }
        UnitSizes { before: self.bytes.and((first > 0 || listed == 0).then_some(first)), after: sizes }
    }
}

pub(super) fn inventory<'a>(views: &'a Views, zone: &Zone, context: &mut ImportContext) -> Vec<ViewTable<'a>> {
    let mut tables: Vec<_> = views.names.iter().map(|_| ViewTable::default()).collect();
    let mut repeats = 0_usize;
    for fact in views.facts[..2].iter().flatten() {
        let (table, name) = (&mut tables[fact.table as usize], fact.partition.as_str());
        table.is_listed = true;
        if !name.is_empty() && table.units.remove("").is_some() {
            table.changed.clear();
        }
        if fact.bytes.is_some() {
            let unit = ViewUnit { bytes: fact.bytes, ..ViewUnit::default() };
            repeats += usize::from(table.units.insert(name.into(), unit).is_some());
            table.changed.extend(fact.at.map(|wall| (zone.instant(wall), name)));
            table.last_listed = table.last_listed.max(Some(name));
        }
    }
    tables.iter_mut().for_each(|table| table.changed.sort_unstable());
    if repeats > 0 {
        context.note(say!(
            "{repeats} of the rows repeat a table or partition. The last row for each is used.",
            "有 {repeats} 行重复列出了同一个表或分区，以最后一行为准。",
            repeats
        ));
    }
    tables
}

/// Assigns each write to a unit, and returns how much of that was guessed.
pub(super) fn place_writes<'a>(
    views: &'a Views,
    zone: &Zone,
    tables: &mut [ViewTable<'a>],
    context: &mut ImportContext,
) -> GuessedShares {
    let mut histories: Vec<Vec<_>> = tables.iter().map(|_| Vec::new()).collect();
    for (facts, is_upload) in [(&views.facts[2], false), (&views.facts[3], true)] {
        for fact in facts {
            let (at, bytes) = (zone.instant(fact.at.unwrap_or(0)), fact.bytes.unwrap_or(0));
            histories[fact.table as usize].push((fact, ViewWrite { at, bytes, is_upload, is_late: false }));
        }
    }
    // An inventory that was exported with the histories holds every write up to this time.
    let due = histories.iter().flatten().map(|(_, write)| write.at).max().unwrap_or(0).saturating_sub(INVENTORY_LAG);
    let last_change = tables.iter().filter_map(|table| table.changed.last()).map(|(at, _)| *at).max();
    let listed_until = last_change.map(|at| at.saturating_add(USUAL_ENDING).max(due));

    let (mut all, mut guessed, mut unmeasured, mut late) = (0, 0, 0, 0);
    for (table, mut writes) in tables.iter_mut().zip(histories) {
        let is_whole = table.last_listed == Some("");
        let listed_until = table.listed_until(&writes).or(listed_until.filter(|_| is_whole));
        writes.sort_by_key(|(_, write)| write.at);
        let mut added = 0;
        for (fact, mut write) in writes {
            write.is_late = listed_until.is_some_and(|until| write.at > until);
            let name: Cow<str> = match fact.partition.as_str() {
                "" if write.is_late && !is_whole => {
                    added += 1;
                    format!("(new {added})").into()
                }
                "" => table.nearest(write.at).into(),
                named => named.into(),
            };
            let bytes = u128::from(write.bytes);
            all += bytes;
            guessed += if fact.is_share || name != fact.partition { bytes } else { 0 };
            late += usize::from(write.is_late);
            let unit = table.units.entry(name).or_default();
            unit.is_unmeasured |= unit.bytes.is_none() && !(write.is_late && write.at >= due);
            unmeasured += if unit.is_unmeasured { bytes } else { 0 };
            unit.writes.push(write);
        }
    }
    if late > 0 {
        context.note(say!(
            "TABLES and PARTITIONS lag the histories by about 3 hours, and do not include {writes} yet. Among those writes, a task is assumed to add a new partition to a partitioned table, and an upload to add to the listed size.",
            "TABLES 和 PARTITIONS 比历史记录滞后约 3 小时，尚未包含 {writes}。这些写入中，任务按在分区表中新建分区处理，上传则累加到已列出的大小上。",
            writes = Counted(late, ["write", "writes", "次写入"])
        ));
    }
    let share = |part: u128| part as f64 / all.max(1) as f64;
    GuessedShares { unit_guessed: share(guessed), size_unknown: share(unmeasured) }
}
