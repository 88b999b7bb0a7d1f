//! Tables as SQL consoles print them: psql's aligned, wrapped and expanded output, and Spark's `show()`.
//! Each table is converted to CSV with every row on its original line, so that errors name the right line.

mod aligned;
mod expanded;
pub(super) mod unaligned;

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::base::Problem;

const BARS: [char; 3] = ['|', '│', '║'];
/// psql puts a wrap mark in the margins on both sides of a wrap, and a break mark before a value's own line break.
const WRAP_MARKS: [char; 2] = ['.', '…'];
const BREAK_MARKS: [char; 2] = ['+', '↵'];
/// A table must start within this many lines. A prompt and the query may stand above it.
const TABLE_WITHIN: usize = 60;
/// Where Spark's `show()` cuts a value by default.
const SHOWN_WIDTH: usize = 20;
const SHOWN_IN_PART: &str = "only showing top ";

/// What is known of a table because a console printed it.
#[derive(Default)]
pub(super) struct Printout {
    /// Spark spells NULL out, so its blank cell is the empty string.
    pub is_spark: bool,
    /// The console counted more rows than are here.
    pub is_cut_short: bool,
    /// The lines of rows in later tables that have other columns.
    pub other_rows: Vec<usize>,
    pub other_headings: Vec<String>,
}

#[derive(Default)]
struct QueryOutput {
    header: PrintedRow,
    rows: Vec<PrintedRow>,
    is_spark: bool,
    is_cut_short: bool,
}

#[derive(Default)]
struct PrintedRow {
    /// The index of the row's first line, from 0.
    index: usize,
    cells: Vec<String>,
}

/// Gives `None` for text that no console printed.
pub(super) fn to_csv(text: &str) -> Result<Option<(String, Printout)>, Problem> {
    let ending = if text.contains('\n') { '\n' } else { '\r' };
    let lines = text.split_terminator(ending).map(|line| line.trim_end_matches('\r'));
    let start: Vec<_> = lines.clone().take(TABLE_WITHIN).collect();
    let is_expanded = start.iter().any(|line| expanded::opening(line).is_some());
    if !is_expanded && !start.iter().any(|line| is_rule(line)) {
        return Ok(None);
    }
    let lines: Vec<_> = lines.collect();
    let outputs = if is_expanded { expanded::read(&lines)? } else { aligned::read(&lines)? };
    let Some(first) = outputs.first() else { return Ok(None) };
    let is_cut_short = lines.iter().any(|line| line.trim_start().starts_with(SHOWN_IN_PART));
    let mut printout = Printout { is_spark: first.is_spark, is_cut_short, ..Printout::default() };
    let (mut csv, mut line) = (String::new(), 0);
    let mut write = |row: &PrintedRow, order: &[usize]| {
        // A console pads its cells, so a value's own outer blanks are lost.
        let cells = order.iter().map(|column| super::quoted(row.cells[*column].trim())).collect::<Vec<_>>().join(",");
        csv.extend(["\n".repeat(row.index.saturating_sub(line)).as_str(), &cells, "\n"]);
        line = line.max(row.index) + 1 + cells.matches('\n').count();
    };
    write(&first.header, &Vec::from_iter(0..first.header.cells.len()));
    for output in &outputs {
        if let Some(order) = output.columns_as_in(first) {
            output.refuse_cut_values()?;
            output.rows.iter().for_each(|row| write(row, &order));
            printout.is_cut_short |= output.is_cut_short;
        } else {
            printout.other_rows.extend(output.rows.iter().map(|row| row.index + 1));
            printout.other_headings.extend(output.headings().map(Into::into));
        }
    }
    Ok(Some((csv, printout)))
}

impl QueryOutput {
    fn headings(&self) -> impl Iterator<Item = &str> {
        self.header.cells.iter().map(|cell| cell.trim())
    }

    /// The index in this output of each of `other`'s columns, if both have the same columns in any order.
    fn columns_as_in(&self, other: &Self) -> Option<Vec<usize>> {
        let mut unused: Vec<_> = self.headings().enumerate().collect();
        let take = |heading| Some(unused.remove(unused.iter().position(|column| column.1 == heading)?).0);
        let order = other.headings().map(take).collect::<Option<_>>()?;
        unused.is_empty().then_some(order)
    }

    fn refuse_cut_values(&self) -> Result<(), Problem> {
        let is_cut = |cell: &String| cell.trim().ends_with("...") && cell.trim().width() >= SHOWN_WIDTH;
        let Some(row) = self.rows.iter().find(|row| self.is_spark && row.cells.iter().any(is_cut)) else {
            return Ok(());
        };
        let cause = say!("show() has cut a value short in this row.", "这一行有值被 show() 截断了。");
        let hint = say!("Use show(1000, truncate=False).", "请改用 show(1000, truncate=False)。");
        Err(Problem::new(cause).hint(hint).on_line(row.index + 1))
    }
}

fn is_dash(c: char) -> bool {
    matches!(c, '-' | '─' | '═')
}

/// Whether the character is where a rule meets a border. Unicode has one for each pair of line styles.
fn is_joint(c: char) -> bool {
    !is_dash(c) && matches!(c, '+' | '|' | '\u{2500}'..='\u{257f}')
}

fn is_rule(line: &str) -> bool {
    line.trim().chars().all(|c| is_dash(c) || is_joint(c) || matches!(c, ' ' | ':'))
        && line.chars().filter(|c| is_dash(*c)).count() >= 3
}

/// The number in `(4 rows)`, in any language.
fn row_count(line: &str) -> Option<usize> {
    let (count, word) = line.trim().strip_prefix('(')?.strip_suffix(')')?.split_once(' ')?;
    count.parse().ok().filter(|_| word.chars().all(char::is_alphabetic))
}

/// What follows a table: its count, the next prompt, or the end of a block of code in a message.
fn is_footer(line: &str) -> bool {
    let first_word = line.split(' ').next().unwrap_or_default();
    let is_prompt = ["=#", "=>", ">>>", "scala>"].iter().any(|prompt| first_word.ends_with(prompt));
    row_count(line).is_some()
        || (is_prompt && !line.starts_with(BARS))
        || [SHOWN_IN_PART, "```", "Time: "].iter().any(|start| line.starts_with(start))
}

fn indent_of(line: &str) -> &str {
    &line[..line.len() - line.trim_start().len()]
}

/// Adds the next line of a wrapped value to one that still ends in its mark.
fn join_wrapped(value: &mut String, rest: &str) {
    value.pop();
    // psql leaves a blank where a wide character does not fit.
    if value.ends_with(' ') && rest.chars().next().is_some_and(|c| c.width() == Some(2)) {
        value.pop();
    }
    value.push_str(rest);
}

/// Adds the next line of a value to one that still ends in the mark of a line break.
fn join_broken(value: &mut String, rest: &str) {
    value.pop();
    value.truncate(value.trim_end_matches(' ').len());
    value.extend(["\n", rest]);
}

fn misfit(index: usize) -> Problem {
    let cause = say!(
        "This line does not fit the table's columns. The terminal may have wrapped it, or the paste may be incomplete.",
        "这一行与表格的列对不上：可能被终端折行了，或者粘贴不完整。"
    );
    Problem::new(cause).hint(say!("Export it as CSV: psql --csv.", "请改用 CSV 导出：psql --csv。")).on_line(index + 1)
}
