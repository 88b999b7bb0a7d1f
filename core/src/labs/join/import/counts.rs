//! Key counts, top-N lists and raw rows.

use std::borrow::Cow;

use super::checks::{CountOrder, CountSum, NullLine, not_the_top};
use super::format::{COUNT, KEY, TOTALS, is_total};
use super::target::TargetTable;
use super::{ExportedKeys, Shape};
use crate::base::{Counted, Message, Problem, excerpt, lang, limits};
use crate::import::table::{Column, Row, Sheet, Skipped, Table};
use crate::labs::join::data::Dictionary;
use crate::labs::join::key::{MOST_COLUMNS, literal};
use crate::labs::join::scenario::Rest;

/// The key's columns, the count, and the two totals.
const COLUMNS: usize = MOST_COLUMNS + 3;
/// If a top-N list does not say how many keys it left out, it is assumed to have left out at least this many.
const FEWEST_UNNAMED: u64 = 10_000;

#[derive(Default)]
pub(super) struct KeyCounts {
    pub rows_read: usize,
    values: Dictionary,
    rows: Vec<u64>,
    nulls: u64,
    /// The whole table's rows and distinct keys, if the export states them.
    total_rows: Option<u64>,
    total_keys: Option<u64>,
    column: Option<String>,
    /// Whether the open file quotes its values as `format('%L')` does. The first value decides.
    is_quoted: Option<bool>,
    empty_cells: usize,
    order: CountOrder,
    sum: CountSum,
    /// One key's count equals the sum of the others, so its line may really be a total.
    may_hold_total: bool,
}

impl KeyCounts {
    pub fn open(&mut self, sheet: Sheet, headings: &[String], shape: Shape) -> Result<Table<COLUMNS>, Problem> {
        let names: Vec<_> = headings.iter().map(String::as_str).collect();
        let mut columns = [Column::optional(&[]); COLUMNS];
        columns.iter_mut().zip(names.chunks(1)).for_each(|(column, name)| *column = Column::verbatim(name));
        if shape == Shape::Counts {
            columns[MOST_COLUMNS..].copy_from_slice(&[COUNT, TOTALS[0], TOTALS[1]]);
        }
        self.column = Some(headings.join(", ")).filter(|name| !KEY.is_headed(name));
        (self.is_quoted, self.sum) = (None, CountSum::default());
        self.order.open(shape == Shape::Rows, sheet.is_cut_short());
        let table = Table::open(sheet, &columns)?;
        if shape == Shape::Counts && table.has_more_lines_than(limits::KEYS.most) {
            return Err(limits::KEYS.passed().hint(say!(
                "Export only the most common keys, with the table's totals.",
                "请只导出行数最多的那些键，并附上全表的总数。"
            )));
        }
        Ok(table)
    }

    /// Reads up to `budget` rows, and says whether the file has more.
    pub fn read(
        &mut self,
        table: &mut Table<COLUMNS>,
        budget: usize,
        target: &TargetTable,
        skipped: &mut Skipped,
    ) -> Result<bool, Problem> {
        for _ in 0..budget {
            let Some(row) = table.next_row(skipped)? else {
                self.add_empty_rows(table.empty_rows());
                return self.take_out_total(target, skipped).map(|()| false);
            };
            // A key without a count cannot be skipped, because it could be the hot key.
            if let Some(gaps) = skipped.gaps() {
                return Err(problem!("A key has no count.", "有键缺少计数。").hint(gaps));
            }
            let count = |column: usize| {
                let cell = Some(row.cells[column]).filter(|cell| !cell.is_empty());
                cell.map(|cell| row.count(cell).map_err(|problem| row.blame(column, problem))).transpose()
            };
            let rows = count(MOST_COLUMNS)?.unwrap_or(1);
            let is_sum = row.has(MOST_COLUMNS) && self.sum.lines > 1 && rows == self.sum.rows;
            if is_sum && is_total(row.cells[0]) {
                skipped.add_total(row.line());
                continue;
            }
            self.may_hold_total = is_sum;
            self.total_rows = count(MOST_COLUMNS + 1)?.or(self.total_rows);
            self.total_keys = count(MOST_COLUMNS + 2)?.or(self.total_keys);
            let is_null = self.add(&row, rows, target).map_err(|problem| row.blame(0, problem))?;
            if row.has(MOST_COLUMNS) {
                let null = is_null.then(|| NullLine { line: row.line(), rows, is_blank: row.cells[0].is_empty() });
                self.sum.add(rows, null);
                self.order.add(rows);
            }
        }
        Ok(true)
    }

    fn take_out_total(&mut self, target: &TargetTable, skipped: &mut Skipped) -> Result<(), Problem> {
        let (columns, table_rows) = (target.key_columns(), target.rows.or(self.total_rows));
        match self.sum.total(columns, table_rows)? {
            Some(total) => {
                self.nulls -= total.rows;
                self.rows_read -= 1;
                self.empty_cells -= usize::from(total.is_blank);
                self.may_hold_total = false;
                skipped.add_total(total.line);
            }
            None => self.may_hold_total |= table_rows.is_none() && self.sum.likely_total(columns).is_some(),
        }
        Ok(())
    }

    /// Adds one line of the file, and says whether every column of its key is NULL.
    fn add(&mut self, row: &Row<COLUMNS>, rows: u64, target: &TargetTable) -> Result<bool, Problem> {
        let (is_null, value) = if row.has(1) {
            let parts =
                (0..MOST_COLUMNS).filter(|column| row.has(*column)).map(|column| self.value(row, column, target));
            let parts = parts.collect::<Result<Vec<_>, _>>()?;
            (parts.iter().all(Option::is_none), Some(literal::write_row(parts.iter().map(Option::as_deref)).into()))
        } else {
            let value = self.value(row, 0, target)?;
            (value.is_none(), value)
        };
        self.add_empty_rows(row.empty_rows_before());
        self.rows_read += 1;
        let total = match value {
            None => &mut self.nulls,
            Some(value) => {
                let number = self.values.number(&value) as usize;
                if number == self.rows.len() {
                    target.check_value(&value)?;
                    self.rows.push(0);
                    limits::KEYS.check(self.rows.len() as f64)?;
                }
                &mut self.rows[number]
            }
        };
        *total = total.saturating_add(rows);
        Ok(is_null)
    }

    /// Counts empty lines as NULL keys, unless the file spells NULL out.
    fn add_empty_rows(&mut self, count: usize) {
        if self.is_quoted != Some(true) {
            self.empty_cells += count;
            self.rows_read += count;
            self.nulls = self.nulls.saturating_add(count as u64);
        }
    }

    /// `None` is NULL.
    fn value<'a>(
        &mut self,
        row: &Row<'a, COLUMNS>,
        column: usize,
        target: &TargetTable,
    ) -> Result<Option<Cow<'a, str>>, Problem> {
        let cell = row.cells[column];
        if cell.is_empty() && self.is_quoted != Some(true) && row.is_empty_string(column) && target.may_be_empty(column)
        {
            return Ok(Some(cell.into()));
        }
        if cell.is_empty() || matches!(cell.trim(), "NULL" | "null" | "\\N") {
            self.empty_cells += usize::from(cell.is_empty());
            return Ok(None);
        }
        let quoted = literal::string(cell).filter(|_| self.is_quoted != Some(false));
        if *self.is_quoted.get_or_insert(quoted.is_some()) && quoted.is_none() {
            let cause = say!(
                "“{cell}” has no quotes, though the keys before it have.",
                "“{cell}”没有引号，而之前的键都有。",
                cell = excerpt(cell)
            );
            return Err(Problem::new(cause).hint(say!("Write every key in one way.", "所有键请使用同一种写法。")));
        }
        Ok(Some(quoted.map_or(cell.into(), Cow::Owned)))
    }

    pub fn keys(&self, target: &TargetTable, notes: &mut Vec<Message>) -> Result<ExportedKeys, Problem> {
        let mut keys = ExportedKeys { column: self.column.clone(), ..ExportedKeys::default() };
        (0..).zip(&self.rows).for_each(|(number, rows)| keys.named.push(self.values.texts.get(number), *rows));
        keys.named.nulls = self.nulls;
        if self.empty_cells > 0 {
            notes.push(say!(
                "Took {cells} for NULL. In CSV, the empty string is written as \"\".",
                "有 {cells}按 NULL 处理。在 CSV 中，空字符串应写作 \"\"。",
                cells = Counted(self.empty_cells, ["empty key", "empty keys", "个空的键"])
            ));
        }
        if self.may_hold_total {
            notes.push(say!(
                "One line's count equals the sum of all the others. It was read as a key. If it is a total, remove that line.",
                "有一行的计数恰好等于其余各行之和，已按普通的键处理；如果它是合计，请删除该行。"
            ));
        }
        let listed = self.rows.iter().fold(self.nulls, |sum, rows| sum.saturating_add(*rows));
        let all = target.rows.or(self.total_rows).unwrap_or(listed);
        let rest = all.checked_sub(listed).ok_or_else(|| {
            problem!(
                "The keys add up to {listed}, which is more than the table's {all}.",
                "各键合计 {listed}，超过了全表的 {all}。",
                listed = lang::rows(listed),
                all = lang::rows(all)
            )
        })?;
        if rest > 0 {
            let named = self.rows.len() as u64 + u64::from(self.nulls > 0);
            let stated = self.total_keys.map(|keys| keys.saturating_sub(named));
            let smallest = self.rows.iter().copied().filter(|rows| *rows > 0).min().unwrap_or(rest);
            // A remainder no larger than the smallest listed count cannot hide a key that is more common.
            if rest > smallest || self.rows.is_empty() {
                self.order.check_top(self.total_rows.is_some())?;
            }
            if stated.is_some_and(|keys| rest.div_ceil(keys.max(1)) > smallest) {
                return Err(not_the_top(say!(
                    "The totals show that some key outside the list has more rows than a listed key, so these are not the most common keys.",
                    "按总数推算，列表之外有键的行数多于列表中的键，因此这些并不是行数最多的键。"
                )));
            }
            let distinct = stated.unwrap_or(rest.div_ceil(smallest).max(FEWEST_UNNAMED)).clamp(1, rest);
            (keys.rest, keys.is_estimate) = (Some(Rest { rows: rest, distinct }), true);
            if stated.is_none() {
                notes.push(say!(
                    "The list leaves out {rows}. Guessed that they are spread evenly over {distinct} keys: correct that under “Unnamed keys” (rest).",
                    "列表之外还有 {rows}，暂按均匀分布在 {distinct} 个键上处理，可在“未列出的键”（rest）中修改。",
                    rows = lang::rows(rest),
                    distinct
                ));
            }
        }
        Ok(keys)
    }
}
