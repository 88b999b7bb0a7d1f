//! `pg_stats`: one row for each column of a table.

use std::collections::BTreeSet;

use super::ExportedKeys;
use super::format::ask_for_column;
use super::target::TargetTable;
use crate::base::{Message, Problem, Setting, excerpt};
use crate::import::table::{Column, Row, Sheet, Skipped, Table};
use crate::labs::join::Side;
use crate::labs::join::key::literal;
use crate::labs::join::name::{self, Identifier};
use crate::labs::join::scenario::{KeyShare, Rest};

pub(super) const MARKS: [Column; 1] = [Column::required(&["n_distinct", "null_frac", "most_common_freqs"])];
const COLUMNS: [Column; 9] = [
    Column::required(&["null_frac"]),
    Column::required(&["n_distinct"]),
    Column::verbatim(&["most_common_vals"]),
    Column::verbatim(&["most_common_freqs"]),
    Column::optional(&["attname"]),
    Column::optional(&["tablename"]),
    Column::optional(&["schemaname"]),
    Column::optional(&["reltuples"]),
    Column::optional(&["inherited"]),
];

#[derive(Default)]
pub(super) struct PgStats(Vec<StatsRow>);

struct StatsRow {
    /// The names of the schema, the table and the column, in that order.
    names: [String; 3],
    is_inherited: bool,
    /// An error is reported only if this row's column is the chosen one.
    stats: Result<ColumnStats, Problem>,
}

#[derive(PartialEq)]
struct ColumnStats {
    null_share: f64,
    /// The number of distinct values. A negative number is a share of the rows.
    distinct: f64,
    common: Vec<KeyShare>,
    rows: Option<u64>,
}

impl PgStats {
    pub fn rows_read(&self) -> usize {
        self.0.len()
    }

    pub fn read(&mut self, sheet: Sheet, skipped: &mut Skipped) -> Result<(), Problem> {
        // If the later table were skipped, the first table would be mistaken for the only one.
        if sheet.skips_table_with(MARKS[0]) {
            return Err(sheet.blame(unlike_queries()));
        }
        let mut table = Table::open(sheet, &COLUMNS)?;
        while let Some(row) = table.next_row(skipped)? {
            if row.cells.iter().filter(|cell| MARKS[0].is_headed(cell)).count() > 1 {
                return Err(row.blame(0, unlike_queries()));
            }
            let [.., column, table, schema, _, inherited] = row.cells;
            let (names, is_inherited) = ([schema, table, column].map(Into::into), inherited.starts_with(['t', 'T']));
            self.0.push(StatsRow { names, is_inherited, stats: ColumnStats::read(&row) });
        }
        Ok(())
    }

    fn choose(&self, target: &TargetTable) -> Result<&StatsRow, Problem> {
        let (named, all) = (target.options.column.as_deref(), self.0.iter().collect::<Vec<_>>());
        let is_of = |side: Side, entry: &StatsRow| target.table_name(side).is_some_and(|table| entry.is_of(table));
        let (ours, is_qualified) = (target.side, named.is_some_and(|name| name::parts(name).len() > 1));
        let mut entries = all.clone();
        if named.is_some() && all.iter().any(|entry| !entry.names[2].is_empty()) {
            entries.retain(|entry| named.is_some_and(|name| entry.is_called(name)));
        }
        // Among several tables, the other side's is used only if the user names it, or if both sides have its name.
        if !is_qualified && all.iter().any(|entry| entry.names[..2] != all[0].names[..2]) {
            entries.retain(|entry| is_of(ours, entry) || !is_of(ours.other(), entry));
            if entries.is_empty() && all.iter().any(|entry| named.is_none_or(|name| entry.is_called(name))) {
                return Err(ask_for_column(None, self.labels(&all)));
            }
        }
        let mut prefer = |test: &dyn Fn(&StatsRow) -> bool| {
            if entries.iter().any(|entry| test(entry)) {
                entries.retain(|entry| test(entry));
            }
        };
        prefer(&|entry| is_of(ours, entry));
        prefer(&|entry| target.column().is_some_and(|column| entry.is_called(column)));
        // A parent table has a row for itself alone, and one with its children, which is what a query reads.
        let parents: BTreeSet<_> = self.0.iter().filter(|entry| entry.is_inherited).map(|entry| &entry.names).collect();
        prefer(&|entry| entry.is_inherited || !parents.contains(&entry.names));
        entries.dedup_by(|a, b| a.names == b.names && a.stats.as_ref().ok() == b.stats.as_ref().ok());
        match entries[..] {
            [only] => Ok(only),
            [] => Err(ask_for_column(named, self.labels(&all))),
            [first, ..] if entries.iter().all(|entry| entry.names == first.names) => Err(nameless(entries.len())),
            _ => Err(ask_for_column(None, self.labels(&entries))),
        }
    }

    /// The shortest names that tell the export's columns apart.
    fn labels(&self, entries: &[&StatsRow]) -> Vec<String> {
        let differs = |part: &usize| self.0.iter().any(|entry| entry.names[*part] != self.0[0].names[*part]);
        let from = (0..2).find(differs).unwrap_or(2);
        let written = |entry: &&StatsRow| {
            entry.names[from..].iter().map(|part| Identifier::write(part)).collect::<Vec<_>>().join(".")
        };
        entries.iter().map(written).collect()
    }

    pub fn keys(&self, target: &TargetTable, notes: &mut Vec<Message>) -> Result<ExportedKeys, Problem> {
        let entry = self.choose(target)?;
        let stats = entry.stats.as_ref().map_err(Clone::clone)?;
        let all = target.rows.or(stats.rows).or(target.rows_in_run).ok_or_else(|| {
            let cause = say!("pg_stats does not hold the table's number of rows.", "pg_stats 中没有表的总行数。");
            Problem::new(cause).hint(say!("Give the table's number of rows.", "请提供总行数。")).asking(Setting::Rows)
        })?;
        let name =
            |part: usize| Some(&entry.names[part]).filter(|name| !name.is_empty()).map(|name| Identifier::write(name));
        let table = match (name(0).filter(|schema| schema != "public"), name(1)) {
            (Some(schema), Some(table)) => Some(format!("{schema}.{table}")),
            (_, table) => table,
        };
        let mut keys = ExportedKeys { table, column: name(2), is_estimate: true, ..ExportedKeys::default() };
        let distinct = if stats.distinct < 0.0 { -stats.distinct * all as f64 } else { stats.distinct };
        let unnamed = (distinct.round() as u64).saturating_sub(stats.common.len() as u64);

        // Rounding the running total keeps the sum exact.
        let (mut share_so_far, mut rows_so_far) = (0.0, 0);
        let mut take = |share: f64| {
            share_so_far += share;
            let rows = ((share_so_far * all as f64).round() as u64).clamp(rows_so_far, all) - rows_so_far;
            rows_so_far += rows;
            rows
        };
        keys.named.nulls = take(stats.null_share);
        for KeyShare { key, share } in &stats.common {
            target.check_value(key)?;
            keys.named.push(key, take(*share));
        }
        let rest = all - rows_so_far;
        // An n_distinct of 0 means that the number is unknown. In a unique column, -n_distinct equals the share of rows
        // that are not NULL, but both are printed to only a few digits.
        let is_unique =
            stats.distinct < 0.0 && stats.common.is_empty() && stats.null_share - stats.distinct > 1.0 - 1e-5;
        let unnamed = if stats.distinct == 0.0 || is_unique { rest } else { unnamed };
        keys.rest = (rest > 0).then(|| Rest { rows: rest, distinct: unnamed.clamp(1, rest) });
        if self.0.len() > 1 {
            notes.push(say!(
                "The skipped rows describe other columns than {column}.",
                "跳过的行描述的是 {column} 以外的列。",
                column = excerpt(&entry.names[2])
            ));
        }
        notes.push(say!(
            "Statistics are estimates, and do not show which keys two tables share. Every key of the table with fewer keys is assumed to be in the other.",
            "统计信息只是估算，也看不出两张表有哪些键相同。这里假定键较少的那张表，其所有键都存在于另一张表中。"
        ));
        Ok(keys)
    }
}

fn unlike_queries() -> Problem {
    let cause =
        say!("There are statistics from queries with different columns.", "其中的统计信息来自列不相同的多个查询。");
    Problem::new(cause).hint(say!(
        "Select the same columns for each table, or import one at a time.",
        "请对每张表查询相同的列，或每次导入一张表。"
    ))
}

fn nameless(rows: usize) -> Problem {
    let cause = say!(
        "{rows} rows give different statistics for this column, and do not say which table they describe.",
        "该列有 {rows} 行不同的统计信息，却无法区分它们各属于哪张表。",
        rows
    );
    Problem::new(cause).hint(say!(
        "Add schemaname, tablename and attname to the query, or import only this table's row.",
        "请在查询中加上 schemaname、tablename 和 attname，或只导入这张表的那一行。"
    ))
}

impl StatsRow {
    /// Whether `name` refers to this column, as `column`, `table.column` or `schema.table.column`.
    fn is_called(&self, name: &str) -> bool {
        ends_alike(&self.names, name) || self.names[2].eq_ignore_ascii_case(name.trim())
    }

    fn is_of(&self, table: &str) -> bool {
        ends_alike(&self.names[..2], table)
    }
}

/// Whether the trailing parts of `name` match the stored parts. Case matters only in a quoted part.
fn ends_alike(stored: &[String], name: &str) -> bool {
    let stored = stored.iter().rev().take_while(|part| !part.is_empty());
    let mut parts = stored.zip(name::parts(name.trim()).into_iter().rev()).peekable();
    parts.peek().is_some()
        && parts.all(|(stored, part)| {
            *stored == part.stored || part.word.is_some_and(|word| word.eq_ignore_ascii_case(stored))
        })
}

impl ColumnStats {
    fn read(row: &Row<9>) -> Result<Self, Problem> {
        let number = |column: usize, cell: &str, least: f64, most: f64| {
            let number = row.number(cell).map_err(|problem| row.blame(column, problem))?;
            let cause = || say!("“{cell}” is out of range.", "“{cell}”超出范围。", cell = excerpt(cell));
            if (least..=most).contains(&number) { Ok(number) } else { Err(row.blame(column, Problem::new(cause()))) }
        };
        let array = |column: usize| array(row.cells[column]).map_err(|problem| row.blame(column, problem));
        let (values, shares) = (array(2)?, array(3)?);
        let shares = shares.iter().map(|share| number(3, share, 0.0, 1.0)).collect::<Result<Vec<_>, _>>()?;
        let null_share = number(0, row.cells[0], 0.0, 1.0)?;
        if values.len() != shares.len() {
            let cause = say!(
                "There are {values} values and {shares} frequencies.",
                "有 {values} 个值，却有 {shares} 个频率。",
                values = values.len(),
                shares = shares.len()
            );
            return Err(row.blame(3, Problem::new(cause)));
        }
        if null_share + shares.iter().sum::<f64>() > 1.01 {
            let cause = say!("The frequencies add up to more than 1.", "各频率之和大于 1。");
            return Err(row.blame(3, Problem::new(cause)));
        }
        // reltuples is -1 or 0 until the table is analysed.
        let rows =
            Some(row.cells[7]).filter(|cell| !cell.is_empty()).map(|cell| number(7, cell, -1.0, 1e19)).transpose()?;
        Ok(Self {
            null_share,
            distinct: number(1, row.cells[1], -1.0, 1e19)?,
            common: values.into_iter().zip(shares).map(|(key, share)| KeyShare { key, share }).collect(),
            rows: rows.filter(|rows| *rows >= 1.0).map(|rows| rows as u64),
        })
    }
}

fn array(cell: &str) -> Result<Vec<String>, Problem> {
    let cell = cell.trim();
    if matches!(cell, "" | "NULL" | "null" | "\\N" | "N/A" | "(null)") {
        return Ok(Vec::new());
    }
    literal::array(cell).and_then(|items| items.into_iter().collect()).ok_or_else(|| {
        let cause =
            say!("“{cell}” is not a complete list in braces.", "“{cell}”不是完整的花括号列表。", cell = excerpt(cell));
        Problem::new(cause).hint(say!("It may have been cut short.", "内容可能被截断了。"))
    })
}
