//! Tables with a line for each field: psql's `\x` and Spark's `show(vertical=True)`.

use super::{
    BARS, BREAK_MARKS, PrintedRow, QueryOutput, WRAP_MARKS, indent_of, is_dash, is_footer, is_joint, is_rule,
    join_broken, join_wrapped, misfit,
};
use crate::base::Problem;

/// The line that opens a record says how its fields are laid out.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum RecordStyle {
    /// `* Record 1`
    Bare,
    /// `-[ RECORD 1 ]`
    Barred,
    /// `+-[ RECORD 1 ]`
    Boxed,
    /// `-RECORD 0`
    Spark,
}

struct ExpandedRecord<'a> {
    style: RecordStyle,
    names: Vec<&'a str>,
    row: PrintedRow,
}

/// The number and the style of the record that this line opens, if it opens one.
pub(super) fn opening(line: &str) -> Option<(u64, RecordStyle)> {
    let line = line.trim();
    let (rest, style) = match line.trim_start_matches(|c| is_dash(c) || is_joint(c)).strip_prefix("[ RECORD ") {
        Some(rest) => (rest, if line.starts_with(is_joint) { RecordStyle::Boxed } else { RecordStyle::Barred }),
        None => match line.strip_prefix("-RECORD ") {
            Some(rest) => (rest, RecordStyle::Spark),
            None => (line.strip_prefix("* Record ")?, RecordStyle::Bare),
        },
    };
    Some((rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()?, style))
}

pub(super) fn read(lines: &[&str]) -> Result<Vec<QueryOutput>, Problem> {
    let (mut outputs, mut last_number, mut at) = (Vec::<QueryOutput>::new(), u64::MAX, 0);
    while at < lines.len() {
        let Some((number, style)) = opening(lines[at]) else {
            at += 1;
            continue;
        };
        let mut record = ExpandedRecord { style, names: Vec::new(), row: PrintedRow { index: at, cells: Vec::new() } };
        at = record.read(lines)?;
        let ExpandedRecord { names, row, .. } = record;
        let (opening_index, row) = (row.index, PrintedRow { index: row.index + 1, ..row });
        // The record numbers start again in the output of another query.
        match outputs.last_mut().filter(|_| number > last_number) {
            Some(output) if output.headings().eq(names.iter().copied()) => output.rows.push(row),
            Some(_) => {
                let cause =
                    say!("This record's fields differ from those of the first record.", "这条记录的字段与第一条不同。");
                return Err(Problem::new(cause).on_line(opening_index + 1));
            }
            None => outputs.push(QueryOutput {
                header: PrintedRow { index: opening_index, cells: names.into_iter().map(Into::into).collect() },
                rows: vec![row],
                is_spark: style == RecordStyle::Spark,
                is_cut_short: false,
            }),
        }
        last_number = number;
    }
    Ok(outputs)
}

impl<'a> ExpandedRecord<'a> {
    /// Reads the record's fields, and gives the index of the line after the record.
    fn read(&mut self, lines: &[&'a str]) -> Result<usize, Problem> {
        let start = self.row.index + 1;
        let indent = lines.get(start).map_or("", |line| indent_of(line));
        for (index, line) in lines.iter().enumerate().skip(start) {
            let line = line.strip_prefix(indent).unwrap_or(line);
            let is_closing = self.style == RecordStyle::Boxed && is_rule(line) && !line.trim().starts_with(BARS);
            if line.trim().is_empty() || opening(line).is_some() || is_closing {
                return Ok(index);
            }
            match self.split(line) {
                Some(field) if self.style != RecordStyle::Bare || !is_footer(line) => {
                    self.add(field).ok_or_else(|| misfit(index))?
                }
                _ if is_footer(line.trim()) => return Ok(index),
                _ => return Err(misfit(index)),
            }
        }
        Ok(lines.len())
    }

    /// Splits a line into a field's name and its value. The name is blank where a value continues.
    fn split(&self, line: &'a str) -> Option<(&'a str, &'a str)> {
        match self.style {
            RecordStyle::Bare => Some(line.split_once(' ').unwrap_or((line, ""))),
            RecordStyle::Boxed => line.trim().strip_prefix(BARS)?.strip_suffix(BARS)?.split_once(BARS),
            RecordStyle::Barred | RecordStyle::Spark => line.split_once(BARS),
        }
    }

    fn add(&mut self, (name, text): (&'a str, &str)) -> Option<()> {
        if !name.trim().is_empty() {
            self.names.push(name.trim());
            self.row.cells.push(text.into());
            return Some(());
        }
        let value = self.row.cells.last_mut()?;
        value.truncate(value.trim_end().len());
        let mark = value.chars().next_back()?;
        if WRAP_MARKS.contains(&mark) {
            join_wrapped(value, text.trim_start().strip_prefix(mark)?);
        } else if BREAK_MARKS.contains(&mark) {
            let unindented = Some(text.trim_start()).filter(|_| self.style == RecordStyle::Bare);
            join_broken(value, unindented.or(text.strip_prefix(' ')).unwrap_or(text));
        } else {
            return None;
        }
        Some(())
    }
}
