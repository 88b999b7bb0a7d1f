//! A user's file as delimited text, and the search for its header.

use std::borrow::Cow;

use csv::{Reader, ReaderBuilder, StringRecord};

use super::console::{self, Printout, unaligned};
use super::quotes::Escape;
use super::{Column, Need, cells};
use crate::base::{Problem, encoding, limits};

/// The header must be within this many rows. A title may stand above it.
const HEADER_WITHIN: usize = 50;

pub(crate) struct Sheet {
    pub name: String,
    pub text: String,
    /// The number of the text's first line in the file.
    pub(super) first_line: usize,
    /// Set if a console printed the table. The empty lines of `text` then stand for rules and footers.
    pub(super) printout: Option<Printout>,
    is_cut_short: bool,
    /// The escape style to use if the text fits both styles.
    pub(super) likelier_escape: Escape,
}

pub(super) struct Header {
    pub delimiter: u8,
    /// The number of records before the header.
    pub index: usize,
    pub record: StringRecord,
}

impl Sheet {
    pub fn open(name: &str, bytes: &[u8]) -> Result<Self, Problem> {
        Self::of_text(name, encoding::decode(bytes)?)
    }

    /// As `open`, but a file in UTF-8 is not copied, so a large one takes half the memory.
    pub fn take(name: &str, bytes: Vec<u8>) -> Result<Self, Problem> {
        limits::FILE_BYTES.check(bytes.len() as f64)?;
        match String::from_utf8(bytes) {
            Ok(mut text) => {
                text.drain(..text.len() - text.trim_start_matches('\u{feff}').len());
                Self::of_text(name, text.into())
            }
            Err(other) => Self::open(name, other.as_bytes()),
        }
    }

    fn of_text(name: &str, text: Cow<str>) -> Result<Self, Problem> {
        let text = unfenced(&text).map_or(text, Into::into);
        let (csv, printout) = console::to_csv(&text).map_err(|problem| in_file(name, problem))?.unzip();
        let (text, is_cut_short) = match csv {
            Some(csv) => (csv, printout.as_ref().is_some_and(|printout| printout.is_cut_short)),
            None => {
                unaligned::read(&text).map_or_else(|| (text.into_owned(), false), |read| (read.text, read.is_cut_short))
            }
        };
        Ok(Self { name: name.into(), text, first_line: 1, printout, is_cut_short, likelier_escape: Escape::Doubling })
    }

    /// The same file, taken to be Spark's where its quotes do not show who wrote it.
    pub fn likely_from_spark(self) -> Self {
        Self { likelier_escape: Escape::Backslash, ..self }
    }

    /// Whether a console printed the table, and the query gave more rows than are present.
    pub fn is_cut_short(&self) -> bool {
        self.is_cut_short
    }

    /// Whether `column` is in a later table that is skipped because its columns differ from the first table's.
    pub fn skips_table_with(&self, column: Column) -> bool {
        self.printout.iter().flat_map(|printout| &printout.other_headings).any(|heading| column.is_headed(heading))
    }

    pub fn cut_short(&self) -> Problem {
        let cause = say!(
            "The query gave more rows than are here: show() or the paste has left rows off.",
            "查询结果不止这些行：show() 没有显示全部行，或者粘贴不完整。"
        );
        self.blame(Problem::new(cause).hint(say!("Export all the rows.", "请导出全部行。")))
    }

    /// The same file, as one column of these values.
    pub fn of_lines(self, values: &[String]) -> Self {
        Self { text: values.iter().map(|value| super::quoted(value) + "\n").collect(), ..self }
    }

    /// Gives a header to a file that has none.
    pub fn headed(self, headings: &[&str]) -> Self {
        let header = headings.join(&char::from(self.header(&[]).delimiter).to_string());
        // `psql -t` pads every line and adds an empty one. A padded heading tells the reader to trim the cells.
        let is_padded = self.text.lines().all(|line| line.is_empty() || line.starts_with(' ') || line.contains(" | "));
        let unended = self.text.strip_suffix("\n\n").or(self.text.strip_suffix("\r\n\r\n"));
        let text = match is_padded {
            true => format!(" {header}\n{}\n", unended.unwrap_or(self.text.trim_end_matches(['\r', '\n']))),
            false => format!("{header}\n{}", self.text),
        };
        Self { text, first_line: 0, ..self }
    }

    /// Finds the header and the delimiter: the first row that names the most required columns, and then is widest.
    pub(super) fn header(&self, columns: &[Column]) -> Header {
        let mut best = Header { delimiter: b',', index: 0, record: StringRecord::new() };
        let mut best_score = (0, 0, false);
        for delimiter in *b",;\t|" {
            let reader = reader(delimiter, Escape::Doubling, self.text.as_bytes());
            let records: Vec<_> = reader.into_records().take(HEADER_WITHIN).flatten().collect();
            for (index, record) in records.iter().enumerate() {
                let is_named = |column: &&Column| column.need != Need::Nothing && column.position(record).is_some();
                let named = columns.iter().filter(is_named).count();
                // A row with a number in it is data, whatever its other cells spell.
                if index > 0 && record.iter().any(|cell| cell.trim().parse::<u64>().is_ok()) {
                    continue;
                }
                // In a list of single values, a value that happens to hold a delimiter is not a header.
                let below = &records[index + 1..];
                let is_table = 2 * below.iter().filter(|row| row.len() > 1).count() > below.len();
                let filled = record.iter().filter(|cell| !cell.trim().is_empty()).count();
                let is_wide = named > 0 || is_table || (index == 0 && below.is_empty());
                // With no header, the first row may fill only one of its cells, as when its key is NULL.
                let is_split = index == 0 && is_wide && record.len() > 1;
                let score = (named, if is_wide { filled } else { filled.min(1) }, is_split);
                if score > best_score {
                    (best, best_score) = (Header { delimiter, index, record: record.clone() }, score);
                }
            }
        }
        best
    }

    /// Whether the first row, taken for the header of one column, is more like a value: a number, a quoted text, or
    /// the same as a row soon after.
    pub fn begins_with_a_value(&self) -> bool {
        let mut lines = self.text.lines().map(cells::unquoted).filter(|line| !line.is_empty());
        let first = lines.next().unwrap_or_default();
        self.printout.is_none()
            && (cells::number(first).is_ok() || first.starts_with('\'') || lines.take(10_000).any(|line| line == first))
    }

    pub fn has(&self, columns: &[Column]) -> bool {
        let header = self.header(columns).record;
        columns.iter().all(|column| column.need == Need::Nothing || column.position(&header).is_some())
    }

    /// The headings of the row that is nearest to a header with these columns.
    pub fn headings(&self, columns: &[Column]) -> Vec<String> {
        self.header(columns).record.iter().map(|heading| cells::unquoted(heading).into()).collect()
    }

    /// The cells above the header with these columns, and those of the first few rows below it.
    pub fn around_header(&self, columns: &[Column]) -> [Vec<String>; 2] {
        let Header { delimiter, index, .. } = self.header(columns);
        let cells = |skipped, count| {
            let records = reader(delimiter, Escape::Doubling, self.text.as_bytes()).into_records();
            let records: Vec<_> = records.skip(skipped).take(count).flatten().collect();
            records.iter().flatten().map(|cell| cells::clean(cell).into()).collect()
        };
        [cells(0, index), cells(index + 1, 3)]
    }

    pub fn blame(&self, problem: Problem) -> Problem {
        in_file(&self.name, problem)
    }
}

/// The contents of a Markdown code block, on their original lines. The closing fence would be mistaken for a row.
fn unfenced(text: &str) -> Option<String> {
    let (opening, rest) = text.split_at(text.find('\n')?);
    let rest = rest.trim_end().strip_suffix("```").filter(|_| opening.trim_start().starts_with("```"))?;
    Some(rest.trim_end_matches([' ', '\t']).into())
}

pub(crate) fn in_file(name: &str, problem: Problem) -> Problem {
    let message = say!("In {name}: {cause}", "{name} 中：{cause}", name, cause = problem.message);
    Problem { message, ..problem }
}

pub(super) fn reader<R: std::io::Read>(delimiter: u8, escape: Escape, text: R) -> Reader<R> {
    let backslash = (escape == Escape::Backslash).then_some(b'\\');
    ReaderBuilder::new().delimiter(delimiter).escape(backslash).has_headers(false).flexible(true).from_reader(text)
}
