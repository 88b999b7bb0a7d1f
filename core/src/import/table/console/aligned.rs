//! Tables with a column for each field, under a header and a rule.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::{
    BARS, BREAK_MARKS, PrintedRow, QueryOutput, TABLE_WITHIN, WRAP_MARKS, indent_of, is_dash, is_footer, is_joint,
    is_rule, join_broken, join_wrapped, misfit, row_count,
};
use crate::base::Problem;

/// psql's `\pset border`, 0 to 2.
#[derive(Clone, Copy, PartialEq)]
enum Border {
    Blank,
    Inner,
    Box,
}

/// A table's layout, as read from its rule (the line of dashes).
struct AlignedTable<'a> {
    indent: &'a str,
    border: Border,
    /// The screen columns of the borders.
    joints: Vec<usize>,
    /// The width of each cell, with its margins.
    widths: Vec<usize>,
    /// The index of the last line of the text that counts a table's rows.
    last_count: Option<usize>,
}

pub(super) fn read(lines: &[&str]) -> Result<Vec<QueryOutput>, Problem> {
    let last_count = lines.iter().rposition(|line| row_count(line).is_some());
    let (mut outputs, mut at) = (Vec::new(), 0);
    while at < lines.len() && (at < TABLE_WITHIN || !outputs.is_empty()) {
        at = match AlignedTable::at(lines, at, last_count) {
            Some((table, header)) => {
                let (output, end) = table.read(lines, header)?;
                outputs.push(output);
                end.max(at + 1)
            }
            None => at + 1,
        };
    }
    Ok(outputs)
}

impl<'a> AlignedTable<'a> {
    /// The table whose first rule is this line, and the index of its header.
    fn at(lines: &[&'a str], at: usize, last_count: Option<usize>) -> Option<(Self, usize)> {
        let (rule, indent) = (Some(lines[at].trim()).filter(|line| is_rule(line))?, indent_of(lines[at]));
        let before = at.checked_sub(1).filter(|before| !lines[*before].trim().is_empty());
        let after = lines.get(at + 1).map_or("", |line| line.strip_prefix(indent).unwrap_or(line));
        let (border, header) = if rule.starts_with(is_joint) {
            let is_header = |index: &usize| lines.get(*index).is_some_and(|line| line.trim().starts_with(BARS));
            (Border::Box, before.into_iter().chain([at + 1]).find(is_header)?)
        } else if rule.contains(is_joint) || (!rule.contains(' ') && after.starts_with(char::is_whitespace)) {
            (Border::Inner, before?)
        } else {
            // Without a row count below it, this is only an underlined title. An SQL comment is not a header.
            (Border::Blank, before.filter(|before| last_count > Some(at) && !lines[*before].trim().starts_with("--"))?)
        };
        let is_border = |c: char| is_joint(c) || (border == Border::Blank && c == ' ');
        let joints = rule.chars().enumerate().filter(|(_, c)| is_border(*c)).map(|joint| joint.0).collect();
        let runs = rule.split(is_border).filter(|run| run.contains(is_dash));
        let widths = runs.map(|run| run.chars().count() + usize::from(border == Border::Blank)).collect();
        Some((Self { indent, border, joints, widths, last_count }, header))
    }

    /// The table, and the index of the line after it.
    fn read(&self, lines: &[&str], header: usize) -> Result<(QueryOutput, usize), Problem> {
        let owned = |cells: Vec<&str>| cells.into_iter().map(String::from).collect::<Vec<_>>();
        let headings = self.split(self.dedent(lines[header])).ok_or_else(|| misfit(header))?;
        let has_margins =
            self.border != Border::Box || headings.iter().all(|cell| cell.starts_with(' ') && cell.ends_with(' '));
        let mut output = QueryOutput {
            is_spark: !has_margins && lines.get(header + 1).is_some_and(|rule| rule.trim().starts_with('+')),
            header: PrintedRow { index: header, cells: owned(headings) },
            ..QueryOutput::default()
        };
        // For each cell of the last row, the mark that says that the value continues on the next line.
        let mut marks: Vec<Option<char>> = Vec::new();
        let (mut empty_lines, mut end) = (Vec::new(), header + 2);
        while end < lines.len() && !self.ends_at(lines, end) {
            let (index, line) = (end, self.dedent(lines[end]));
            end += 1;
            let is_open = marks.iter().any(Option::is_some);
            if self.border == Border::Box && is_rule(line) && !line.starts_with(BARS) {
                continue;
            } else if !is_open && (line.is_empty() || (self.widths.len() > 1 && line.trim().is_empty())) {
                empty_lines.push(index);
                continue;
            }
            let cells = self.split(line).ok_or_else(|| misfit(index))?;
            match output.rows.last_mut().filter(|_| is_open) {
                Some(row) => self.continue_row(row, &marks, &cells).ok_or_else(|| misfit(index))?,
                None => output.rows.push(PrintedRow { index, cells: owned(cells.clone()) }),
            }
            marks = (0..cells.len()).map(|column| self.mark(cells[column], column).filter(|_| has_margins)).collect();
        }
        if let Some(row) = output.rows.last().filter(|_| marks.iter().any(Option::is_some)) {
            return Err(misfit(row.index));
        }
        if let Some(count) = lines.get(end).and_then(|line| row_count(line)) {
            // A NULL in a table of one column is a blank line, which an editor may have trimmed to an empty line.
            if self.widths.len() == 1 && output.rows.len() + empty_lines.len() == count {
                let null_row = |index| PrintedRow { index, cells: vec![String::new()] };
                output.rows.extend(empty_lines.into_iter().map(null_row));
                output.rows.sort_by_key(|row| row.index);
            } else if self.widths.len() == 1 && output.rows.len() > count {
                return Err(miscounted(count, output.rows.len()).on_line(end + 1));
            }
            output.is_cut_short = output.rows.len() < count;
        }
        Ok((output, end))
    }

    fn dedent<'b>(&self, line: &'b str) -> &'b str {
        if self.border == Border::Box { line.trim() } else { line.strip_prefix(self.indent).unwrap_or(line) }
    }

    fn ends_at(&self, lines: &[&str], at: usize) -> bool {
        let line = self.dedent(lines[at]);
        if self.border == Border::Box {
            let is_closed = is_rule(lines[at - 1]) && !lines[at - 1].trim().starts_with(BARS);
            let is_markdown = line.is_empty() && lines.get(at + 1).is_none_or(|next| !next.trim().starts_with(BARS));
            return is_footer(line) || (is_closed && !line.starts_with(BARS)) || is_markdown;
        }
        let is_next_rule = |next: &&str| is_rule(next) && self.dedent(next).starts_with(is_dash);
        let is_next_header = self.border == Border::Inner && lines.get(at + 1).is_some_and(is_next_rule);
        // A value can read like a footer, but it has a margin or a border.
        let is_value = match self.joints.is_empty() {
            true => line.starts_with(' ') && self.last_count > Some(at),
            false => line.contains(BARS),
        };
        (is_footer(line) && !is_value) || is_next_header
    }

    /// The cells of a line, with their margins.
    fn split<'b>(&self, line: &'b str) -> Option<Vec<&'b str>> {
        let mut column = 0;
        let mut is_at_joint = |c: char| {
            let at = column;
            column += c.width().unwrap_or(0);
            c.width() != Some(0) && self.joints.contains(&at)
        };
        let mut cells: Vec<_> = match self.border {
            Border::Blank => line.split_inclusive(is_at_joint).collect(),
            _ if line.matches(BARS).count() == self.joints.len() => line.split(BARS).collect(),
            // A value may hold an unquoted bar. Then only the bars under the rule's joints separate the cells.
            _ => line.split(|c| is_at_joint(c) && BARS.contains(&c)).collect(),
        };
        match self.border {
            Border::Blank => {
                let is_margin = |c| c == ' ' || WRAP_MARKS.contains(&c) || BREAK_MARKS.contains(&c);
                cells.iter().rev().skip(1).all(|cell| cell.ends_with(is_margin)).then_some(())?;
                cells.resize(self.widths.len(), "");
            }
            Border::Inner => {}
            Border::Box => cells = cells.get(1..cells.len() - 1)?.into(),
        }
        Some(cells).filter(|cells| cells.len() == self.widths.len())
    }

    /// The cell's continuation mark. A value may end in the same character, but only a mark is in the margin.
    fn mark(&self, cell: &str, column: usize) -> Option<char> {
        let last = cell.chars().next_back().filter(|c| WRAP_MARKS.contains(c) || BREAK_MARKS.contains(c));
        last.filter(|_| cell.width() == self.widths[column])
    }

    fn continue_row(&self, row: &mut PrintedRow, marks: &[Option<char>], cells: &[&str]) -> Option<()> {
        let has_left_margin = self.border != Border::Blank;
        for ((value, mark), cell) in row.cells.iter_mut().zip(marks).zip(cells) {
            match *mark {
                None => cell.trim().is_empty().then_some(())?,
                Some(mark) if WRAP_MARKS.contains(&mark) => {
                    join_wrapped(value, if has_left_margin { cell.strip_prefix(mark)? } else { cell })
                }
                Some(_) => join_broken(value, cell.strip_prefix(' ').filter(|_| has_left_margin).unwrap_or(cell)),
            }
        }
        Some(())
    }
}

fn miscounted(count: usize, lines: usize) -> Problem {
    let cause = say!(
        "The console counted {count} rows, but the table has {lines} lines. The terminal may have wrapped some values.",
        "控制台给出的行数是 {count}，表格却有 {lines} 行；有些值可能被终端折行了。",
        count,
        lines
    );
    Problem::new(cause).hint(say!("Export it as CSV: psql --csv.", "请改用 CSV 导出：psql --csv。"))
}
