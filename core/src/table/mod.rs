//! The one reader of users' tables, as people and spreadsheets save them.

mod cells;
mod skipped;
mod stamp;
mod times;

use std::io::Cursor;

use csv::{Reader, ReaderBuilder, StringRecord};
use serde::{Deserialize, Serialize};
pub(crate) use skipped::Skipped;
pub(crate) use times::TimeColumn;
pub use times::{DateOrder, TimeOptions};

use self::skipped::Skip;
use crate::lang::list;
use crate::problem::{Problem, excerpt};
use crate::units::Bytes;

/// A title may stand above the header, up to this many rows of it.
const HEADER_WITHIN: usize = 50;

/// A user's file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Source {
    pub name: String,
    pub bytes: Vec<u8>,
}

/// A column that an importer wants. Its first name is the documented one.
pub(crate) struct Column {
    names: &'static [&'static str],
    is_required: bool,
}

impl Column {
    pub const fn required(names: &'static [&'static str]) -> Self {
        Self { names, is_required: true }
    }

    pub const fn optional(names: &'static [&'static str]) -> Self {
        Self { names, is_required: false }
    }

    /// How well a heading names this column: 0 for its documented name. Case, spaces and punctuation do not count.
    fn rank(&self, heading: &str) -> Option<usize> {
        let letters =
            |name: &str| name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect::<String>();
        let heading = letters(heading);
        self.names.iter().position(|name| letters(name) == heading)
    }

    fn position(&self, header: &StringRecord) -> Option<usize> {
        header
            .iter()
            .enumerate()
            .filter_map(|(index, heading)| Some((self.rank(heading)?, index)))
            .min()
            .map(|best| best.1)
    }
}

pub(crate) struct Table<const N: usize> {
    name: String,
    columns: &'static [Column; N],
    positions: [Option<usize>; N],
    header: StringRecord,
    delimiter: u8,
    reader: Reader<Cursor<String>>,
    record: StringRecord,
    /// The line on which `record` starts, and its offset.
    line: usize,
    offset: usize,
}

/// A row that has a value in every required column.
pub(crate) struct Row<'a, const N: usize> {
    /// In the order of the wanted columns. Empty where the row has no value.
    pub cells: [&'a str; N],
    table: &'a Table<N>,
}

impl<const N: usize> Table<N> {
    pub fn open(source: Source, columns: &'static [Column; N]) -> Result<Self, Problem> {
        if source.bytes.starts_with(b"PK\x03\x04") || source.bytes.starts_with(b"\xD0\xCF\x11\xE0") {
            let cause = say!(
                "{name} is a workbook or an archive, not text.",
                "{name} 是工作簿或压缩包，不是文本文件。",
                name = source.name
            );
            return Err(Problem::new(cause).hint(say!("Save the sheet as CSV.", "请把工作表另存为 CSV。")));
        }
        let text = crate::encoding::decode(&source.bytes)?.into_owned();

        // The header is the first row that, under some delimiter, names the most columns.
        let mut best = (0, b',', 0, StringRecord::new());
        for delimiter in *b",;\t|" {
            for (index, record) in
                reader(delimiter, text.as_bytes()).records().take(HEADER_WITHIN).flatten().enumerate()
            {
                let named =
                    columns.iter().filter(|column| column.is_required && column.position(&record).is_some()).count();
                if named > best.0 || best.3.is_empty() {
                    best = (named, delimiter, index, record);
                }
            }
        }
        let (_, delimiter, index, header) = best;
        let positions = columns.each_ref().map(|column| column.position(&header));
        let reader = reader(delimiter, Cursor::new(text));
        let mut table = Self {
            name: source.name,
            columns,
            positions,
            header,
            delimiter,
            reader,
            record: StringRecord::new(),
            line: 1,
            offset: 0,
        };
        for _ in 0..=index {
            table.read_record()?;
        }
        table.check_header()?;
        Ok(table)
    }

    fn check_header(&self) -> Result<(), Problem> {
        let wanted = |is_required| {
            self.columns.iter().filter(move |column| column.is_required == is_required).map(|column| column.names[0])
        };
        for (column, position) in self.columns.iter().zip(self.positions) {
            let name = column.names[0];
            let cause = match position.map(|position| column.rank(&self.header[position])) {
                None if column.is_required => {
                    let found = excerpt(&self.header.iter().collect::<Vec<_>>().join(", "));
                    say!(
                        "No column is headed “{name}”; the nearest row to a header is “{found}”.",
                        "找不到名为“{name}”的列；最像表头的一行是“{found}”。",
                        name = name,
                        found = found
                    )
                }
                Some(rank) if self.header.iter().filter(|heading| column.rank(heading) == rank).count() > 1 => {
                    say!("Two columns are headed “{name}”.", "有两列都叫“{name}”。", name = name)
                }
                _ => continue,
            };
            let hint = say!(
                "The header needs {required}, and may have {optional}.",
                "表头必须包含 {required}，还可以有 {optional}。",
                required = list(wanted(true)),
                optional = list(wanted(false))
            );
            return Err(self.blame(Problem::new(cause).hint(hint)));
        }
        Ok(())
    }

    fn read_record(&mut self) -> Result<bool, Problem> {
        let from = self.reader.position().byte() as usize;
        let has_record =
            self.reader.read_record(&mut self.record).map_err(|error| self.blame(Problem::new(error.to_string())))?;
        // The csv crate's own line numbers leave out the blank lines before a record.
        let text = self.reader.get_ref().get_ref().as_bytes();
        let start = from + text[from..].iter().take_while(|byte| matches!(byte, b'\r' | b'\n')).count();
        let ends_line = |at: &usize| text[*at] == b'\n' || (text[*at] == b'\r' && text.get(at + 1) != Some(&b'\n'));
        self.line += (self.offset..start).filter(ends_line).count();
        self.offset = start;
        Ok(has_record)
    }

    /// The next usable row. Those before it that are not usable are counted in `skipped`.
    pub fn next_row(&mut self, skipped: &mut Skipped) -> Result<Option<Row<'_, N>>, Problem> {
        while self.read_record()? {
            let missing = (0..N).find(|column| self.columns[*column].is_required && self.cell(*column).is_empty());
            if self.record.iter().all(|cell| cell.trim().is_empty()) {
                skipped.add(Skip::Empty, self.line);
            } else if self.record.iter().eq(&self.header) {
                skipped.add(Skip::Header, self.line);
            } else if self.record.iter().skip(self.header.len()).any(|cell| !cell.trim().is_empty()) {
                let cause = say!("The row has more cells than the header.", "这一行的单元格比表头多。");
                let hint = say!(
                    "Put quotes around any value that holds the separator, such as \"1,234\".",
                    "含分隔符的值请加上引号，例如 \"1,234\"。"
                );
                return Err(self.blame(Problem::new(cause).hint(hint)));
            } else if self.swallows_rows() {
                let cause = say!("A quote opens here and does not close on this line.", "这一行的引号没有闭合。");
                return Err(
                    self.blame(Problem::new(cause).hint(say!("Close it or remove it.", "请补全或删除该引号。")))
                );
            } else if let Some(column) = missing {
                skipped.add(Skip::Missing(self.columns[column].names[0]), self.line);
            } else {
                return Ok(Some(Row { cells: std::array::from_fn(|column| self.cell(column)), table: self }));
            }
        }
        Ok(None)
    }

    /// A line break belongs only in a column that is not wanted, and only if what follows it does not look like a row.
    fn swallows_rows(&self) -> bool {
        let breaks = |text: &str| text.bytes().any(|byte| matches!(byte, b'\n' | b'\r'));
        let last_wanted = self.positions.iter().flatten().max().map_or(0, |position| *position);
        let is_row =
            |line: &str| (last_wanted..self.header.len()).contains(&line.matches(char::from(self.delimiter)).count());
        breaks(self.record.as_slice())
            && ((0..N).any(|column| breaks(self.cell(column)))
                || self.record.iter().any(|cell| cell.split(['\n', '\r']).skip(1).any(is_row)))
    }

    fn cell(&self, column: usize) -> &str {
        self.positions[column].and_then(|position| self.record.get(position)).map_or("", cells::clean)
    }

    pub fn progress(&self) -> f64 {
        self.offset as f64 / self.reader.get_ref().get_ref().len().max(1) as f64
    }

    fn blame(&self, problem: Problem) -> Problem {
        let message = say!("In {name}: {cause}", "{name} 中：{cause}", name = self.name, cause = problem.message);
        Problem { message, ..problem }.on_line(self.line)
    }
}

fn reader<R: std::io::Read>(delimiter: u8, text: R) -> Reader<R> {
    ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(text)
}

impl<const N: usize> Row<'_, N> {
    pub fn size(&self, cell: &str) -> Result<Bytes, Problem> {
        // Bytes are whole, so without a unit a mark before three digits is one of thousands.
        if cell.ends_with(char::is_alphabetic) {
            self.refuse_lone_mark(cell)?;
        }
        cells::size(cell)
    }

    /// Files with semicolons come from places where `1,234` may be a fraction and `1.234` a thousand.
    fn refuse_lone_mark(&self, cell: &str) -> Result<(), Problem> {
        if self.table.delimiter != b';' || !cells::has_lone_mark(cell) {
            return Ok(());
        }
        let cause = say!(
            "“{cell}” is ambiguous: the mark may set off thousands or a fraction.",
            "“{cell}”有歧义：其中的符号可能是千位分隔符，也可能是小数点。",
            cell = excerpt(cell)
        );
        Err(Problem::new(cause)
            .hint(say!("Export the column as plain whole numbers.", "请把这一列导出为不带分隔符的整数。")))
    }

    /// Places a problem at one of this row's cells.
    pub fn blame(&self, column: usize, problem: Problem) -> Problem {
        self.table.blame(problem.within(self.table.columns[column].names[0]))
    }
}
