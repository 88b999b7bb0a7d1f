//! Checks on a list of key counts: whether it starts with the most common keys, and whether a line is a total.

use crate::base::{Message, Problem, Setting, rows};

#[derive(Default)]
pub(super) struct CountOrder {
    /// The previous count in the open file.
    last: Option<u64>,
    lines: usize,
    has_risen: bool,
    has_fallen: bool,
    has_raw_rows: bool,
    is_cut_short: bool,
}

impl CountOrder {
    pub fn open(&mut self, is_raw: bool, is_cut_short: bool) {
        self.last = None;
        self.has_raw_rows |= is_raw;
        self.is_cut_short |= is_cut_short;
    }

    pub fn add(&mut self, rows: u64) {
        let last = self.last.replace(rows).unwrap_or(rows);
        self.lines += 1;
        self.has_risen |= rows > last;
        self.has_fallen |= rows < last;
    }

    /// Refuses a list that may have left out a hot key. Equal counts show no order, unless the top-N query wrote them.
    pub fn check_top(&self, has_totals: bool) -> Result<(), Problem> {
        let shows_order = self.has_fallen || has_totals || (self.lines == 1 && !self.is_cut_short);
        match (self.has_raw_rows, shows_order && !self.has_risen) {
            (true, _) => Err(not_the_top(say!(
                "These raw rows are only a part of the table, so they do not show which keys are hot.",
                "这些原始数据行只是表的一部分，无法说明哪些键是倾斜值。"
            ))),
            (_, false) => Err(not_the_top(say!(
                "The list does not have every key, and is not sorted by count in descending order, so a hot key may be missing.",
                "列表没有包含全部的键，计数也不是从大到小排列的，可能遗漏了倾斜值。"
            ))),
            _ => Ok(()),
        }
    }
}

pub(super) fn not_the_top(cause: Message) -> Problem {
    Problem::new(cause).hint(say!(
        "Export the count of every key, or use the query “Top 1,000 keys”, which sorts by count in descending order.",
        "请导出所有键的计数，或使用“前 1,000 个键”查询，它按计数降序排列。"
    ))
}

/// A line whose key is NULL in every column. `ROLLUP` writes its total in this form, anywhere in the list.
#[derive(Clone, Copy)]
pub(super) struct NullLine {
    pub line: usize,
    pub rows: u64,
    /// The key's cell is empty, and does not spell out NULL.
    pub is_blank: bool,
}

#[derive(Default)]
pub(super) struct CountSum {
    pub rows: u64,
    pub lines: usize,
    null_lines: usize,
    largest_null: Option<NullLine>,
}

impl CountSum {
    pub fn add(&mut self, rows: u64, null: Option<NullLine>) {
        self.rows = self.rows.saturating_add(rows);
        self.lines += 1;
        self.null_lines += usize::from(null.is_some());
        self.largest_null = self.largest_null.into_iter().chain(null).max_by_key(|null| null.rows);
    }

    /// The NULL line that has as many rows as all other lines together. With a composite key, each level of subtotals
    /// counts all the rows once more.
    pub fn likely_total(&self, key_columns: usize) -> Option<NullLine> {
        let is_total =
            |null: &NullLine| (2..=1 << key_columns).any(|levels| null.rows.checked_mul(levels) == Some(self.rows));
        self.largest_null.filter(|null| self.lines > 2 && null.rows > 0 && is_total(null))
    }

    /// The line that is certainly a total: it equals the table's rows, or the file has a second NULL line.
    pub fn total(&self, key_columns: usize, table_rows: Option<u64>) -> Result<Option<NullLine>, Problem> {
        let Some(null) = self.likely_total(key_columns) else { return Ok(None) };
        if key_columns == 1 && (self.null_lines > 1 || table_rows == Some(null.rows)) {
            return Ok(Some(null));
        } else if table_rows.is_some() || !null.is_blank {
            return Ok(None);
        }
        let cause = say!(
            "The line with no key and {rows} is ambiguous: the NULL keys, or a total that ROLLUP added.",
            "没有键、计数为 {rows}的这一行有歧义：可能是 NULL 键，也可能是 ROLLUP 生成的合计。",
            rows = rows(null.rows)
        );
        let hint = say!("Remove any totals, or give the table's number of rows.", "请删除合计行，或给出全表的行数。");
        Err(Problem::new(cause).hint(hint).asking(Setting::Rows).on_line(null.line))
    }
}
