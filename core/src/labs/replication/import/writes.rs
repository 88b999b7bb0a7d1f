//! Reads write logs, which have one row per write.

use hashbrown::HashTable;
use std::collections::HashMap;
use xxhash_rust::xxh64::xxh64;

use super::ImportContext;
use crate::base::{Counted, Problem, SimTime, limits};
use crate::import::table::{Column, Sheet, Skipped, TimeColumn, Times};
use crate::labs::replication::log::{LogProject, LogRow, LogTable, WriteLog};

pub(super) const COLUMNS: [Column; 5] = [
    Column::required(&["time", "timestamp", "time_s", "时间"]),
    Column::required(&["table", "table_name", "表", "表名"]),
    Column::required(&["bytes", "size", "size_bytes", "字节", "字节数", "大小"]),
    Column::optional(&["project", "project_name", "项目", "项目名"]),
    Column::optional(&["partition", "partition_name", "分区", "分区名"]),
];

/// Joins a unit's project, table and partition into one key.
const JOIN: char = '\0';

pub(super) struct LogReader {
    default_project: String,
    times: TimeColumn,
    /// Units are numbered as they first appear. Times are filled in by `finish`, once all have been seen.
    rows: Vec<LogRow>,
    /// Each unit's number, by a 128-bit hash of its key. Project and table names are hashed in lower case, since
    /// MaxCompute ignores their case. `spellings` has each unit's key as it was first written.
    units: HashTable<HashedUnit>,
    spellings: Vec<String>,
    skipped: Skipped,
}

struct HashedUnit {
    hash: [u64; 2],
    number: u32,
}

impl LogReader {
    pub fn new(times: TimeColumn, default_project: &str) -> Self {
        let (rows, units, spellings, skipped) = Default::default();
        Self { default_project: default_project.into(), times, rows, units, spellings, skipped }
    }

    pub async fn read(&mut self, sheet: Sheet, context: &ImportContext) -> Result<(), Problem> {
        let (mut key, mut skipped) = (String::new(), Skipped::default());
        let reading = context.rows(sheet, &COLUMNS, &mut skipped, |row, _| {
            let [time, table, bytes, project, partition] = row.cells;
            self.times.push(time, row).map_err(|problem| row.blame(0, problem))?;
            let bytes = row.size(bytes).map_err(|problem| row.blame(2, problem))?;
            let names = [if project.is_empty() { &self.default_project } else { project }, table, partition];
            key.clear();
            for (index, name) in names.into_iter().enumerate() {
                key.push_str(name);
                key.push(JOIN);
                if index == 1 {
                    key.make_ascii_lowercase();
                }
            }
            let hash = [0, 1].map(|seed| xxh64(key.as_bytes(), seed));
            let entry = self.units.entry(hash[0], |unit| unit.hash == hash, |unit| unit.hash[0]).or_insert_with(|| {
                let spelling = names.map(|name| name.replace(JOIN, "") + "\0").concat();
                HashedUnit { hash, number: push(&mut self.spellings, spelling) as u32 }
            });
            self.rows.push(LogRow { at: SimTime::ZERO, unit: entry.get().number, bytes: bytes.0 as u64 });
            limits::UNITS.check(self.spellings.len() as f64)?;
            limits::WRITES.check(self.rows.len() as f64)
        });
        reading.await?;
        self.skipped.absorb(skipped);
        Ok(())
    }

    pub fn finish(self, context: &mut ImportContext) -> Result<WriteLog, Problem> {
        let times = context.resolve(self.times)?;
        context.keep_zone(&times);
        let mut writes = in_time_order(self.rows, &times)?;

        // Projects, tables and partitions are listed as they are first written, so the order of rows does not matter.
        let mut keys: Vec<_> = self.spellings.iter().map(String::as_str).collect();
        let (mut projects, mut project_places, mut table_places) =
            (Vec::<LogProject>::new(), HashMap::new(), HashMap::new());
        let mut places = Vec::new();
        for write in &writes {
            let mut names = std::mem::take(&mut keys[write.unit as usize]).split(JOIN);
            let (Some(project), Some(table), Some(partition)) = (names.next(), names.next(), names.next()) else {
                continue;
            };
            let project = *project_places
                .entry(project.to_ascii_lowercase())
                .or_insert_with(|| push(&mut projects, LogProject { name: project.into(), tables: Vec::new() }));
            let tables = &mut projects[project].tables;
            let table = *table_places
                .entry((project, table.to_ascii_lowercase()))
                .or_insert_with(|| push(tables, LogTable { name: table.into(), partitions: Vec::new() }));
            places.push((project, table, push(&mut tables[table].partitions, partition.into()), write.unit));
        }
        places.sort_unstable();
        let mut numbers = vec![0; places.len()];
        (0..).zip(&places).for_each(|(number, (.., unit))| numbers[*unit as usize] = number);
        writes.iter_mut().for_each(|write| write.unit = numbers[write.unit as usize]);
        let mut log = WriteLog::new(projects, &writes);
        log.origin = times.origin();

        context.note(say!(
            "Used {rows} and skipped {skipped}. They write to {units}, and the last write comes {span} after the start of the run.",
            "使用了 {rows}，跳过 {skipped} 行。共涉及 {units}，最后一次写入在模拟开始后 {span}。",
            rows = Counted(log.len(), ["row", "rows", "行"]),
            skipped = self.skipped.count(),
            units = Counted(log.unit_count(), ["table or partition", "tables or partitions", "个表或分区"]),
            span = log.last_write().exact(),
        ));
        let imported = &mut context.imported;
        imported.notes.extend(self.skipped.reasons().into_iter().chain(times.note()));
        imported.rows_used += log.len();
        imported.rows_skipped += self.skipped.count();
        Ok(log)
    }
}

pub(super) fn in_time_order(mut rows: Vec<LogRow>, times: &Times) -> Result<Vec<LogRow>, Problem> {
    times.elapsed()?.zip(&mut rows).for_each(|(at, row)| row.at = at);
    rows.sort_by_key(|row| row.at);
    Ok(rows)
}

/// Adds an item and gives its index.
fn push<T>(items: &mut Vec<T>, item: T) -> usize {
    items.push(item);
    items.len() - 1
}
