//! Reads users' tables, as people, spreadsheets and SQL consoles save them. Every importer uses this reader.

mod cells;
mod column;
mod console;
mod quotes;
mod sheet;
mod skipped;
mod stamp;
mod times;
mod zone;

use std::io::Cursor;

pub(crate) use cells::{count, has_lone_mark};
pub(crate) use column::Column;
use csv::{Reader, StringRecord};
pub(crate) use sheet::{Sheet, in_file};
pub(crate) use skipped::Skipped;
pub use times::{DateOrder, TimeOptions};
pub(crate) use times::{TimeColumn, Times};
pub(crate) use zone::{Zone, midnight};

use self::column::{IsNextItem, Need};
use self::console::Printout;
use self::quotes::{Escape, quoted_cells};
use self::sheet::Header;
use self::skipped::Skip;
use crate::base::{Bytes, Moment, Problem, SimTime, Text, excerpt, list};

pub(crate) struct Table<const N: usize> {
    name: String,
    columns: [WantedColumn; N],
    header: StringRecord,
    is_header_quoted: bool,
    delimiter: u8,
    reader: Reader<Cursor<String>>,
    record: StringRecord,
    /// The line on which `record` starts, and its offset.
    line: usize,
    offset: usize,
    /// The number of blank lines just before `record`.
    blank_lines: usize,
    printout: Option<Printout>,
    /// The rows above the header that have not yet been counted as skipped.
    rows_above: usize,
}

/// A column that the importer asked for, and where the file has it.
struct WantedColumn {
    /// The documented name.
    name: String,
    need: Need,
    position: Option<usize>,
    is_next_item: Option<IsNextItem>,
}

/// A row that has a value in every required column.
pub(crate) struct Row<'a, const N: usize> {
    /// The cells in the order of the wanted columns. A cell is empty where the row has no value.
    pub cells: [&'a str; N],
    table: &'a Table<N>,
}

impl<const N: usize> Table<N> {
    pub fn open(sheet: Sheet, columns: &[Column; N]) -> Result<Self, Problem> {
        let Header { delimiter, index, record: header } = sheet.header(columns);
        let escape = match sheet.printout {
            Some(_) => Escape::Doubling,
            None => Escape::of(&sheet.text, delimiter, sheet.likelier_escape),
        };
        let mut table = Self {
            name: sheet.name,
            columns: columns.map(|column| WantedColumn {
                name: column.names.first().copied().unwrap_or_default().into(),
                need: column.need,
                position: column.position(&header),
                is_next_item: column.is_next_item,
            }),
            header,
            is_header_quoted: false,
            delimiter,
            reader: sheet::reader(delimiter, escape, Cursor::new(sheet.text)),
            record: StringRecord::new(),
            line: sheet.first_line,
            offset: 0,
            blank_lines: 0,
            printout: sheet.printout,
            rows_above: 0,
        };
        for _ in 0..=index {
            table.read_record()?;
        }
        table.check_header(columns)?;
        let is_header_quoted = table.quoted_cells().all(|is_quoted| is_quoted);
        (table.rows_above, table.is_header_quoted) = (index, is_header_quoted);
        Ok(table)
    }

    fn check_header(&self, columns: &[Column; N]) -> Result<(), Problem> {
        let wanted = |is_needed| {
            let columns = columns.iter().filter(move |column| (column.need != Need::Nothing) == is_needed);
            columns.filter_map(|column| column.names.first())
        };
        for (column, WantedColumn { name, position, .. }) in columns.iter().zip(&self.columns) {
            let cause = match position.map(|position| column.rank(&self.header[position])) {
                None if column.need != Need::Nothing => say!(
                    "No column is headed “{name}”; the row that looks most like a header is “{found}”.",
                    "找不到名为“{name}”的列；最像表头的一行是“{found}”。",
                    name,
                    found = excerpt(&self.header.iter().collect::<Vec<_>>().join(", "))
                ),
                Some(rank) if self.header.iter().filter(|heading| column.rank(heading) == rank).count() > 1 => {
                    say!("Two columns are headed “{name}”.", "有两列都叫“{name}”。", name)
                }
                _ => continue,
            };
            let hint = match wanted(false).next() {
                None => {
                    say!("The header needs {required}.", "表头必须包含 {required}。", required = list(wanted(true)))
                }
                Some(_) => say!(
                    "The header needs {required}, and may have {optional}.",
                    "表头必须包含 {required}，还可以有 {optional}。",
                    required = list(wanted(true)),
                    optional = list(wanted(false))
                ),
            };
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
        let passed = &text[self.offset..start];
        self.line += match passed.contains(&b'\r') {
            true => (self.offset..start).filter(ends_line).count(),
            false => passed.iter().filter(|byte| **byte == b'\n').count(),
        };
        self.offset = start;
        let is_within_crlf = text[..from].ends_with(b"\r") && text[from..].starts_with(b"\n");
        self.blank_lines = (from..start).filter(ends_line).count().saturating_sub(usize::from(is_within_crlf));
        Ok(has_record)
    }

    /// The next usable row. Unusable rows before it are counted in `skipped`.
    pub fn next_row(&mut self, skipped: &mut Skipped) -> Result<Option<Row<'_, N>>, Problem> {
        // In a file of one column, a title looks like a value, so the rows above the header are reported as skipped.
        if self.is_one_verbatim_column() {
            (1..=std::mem::take(&mut self.rows_above)).for_each(|line| skipped.add(Skip::Above, line));
        }
        if let Some(printout) = &mut self.printout {
            printout.other_rows.drain(..).for_each(|line| skipped.add(Skip::OtherTable, line));
        }
        while self.read_record()? {
            if self.record.len() > self.header.len() && self.list_columns().next().is_some() {
                self.record = self.with_lists_joined();
            }
            let missing = (0..N).find(|at| self.columns[*at].need == Need::Value && self.cell(*at).is_empty());
            if self.record.iter().all(|cell| cell.trim().is_empty()) && !self.is_one_verbatim_column() {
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
                let hint = say!("Close it or remove it.", "请补全或删除该引号。");
                return Err(self.blame(Problem::new(cause).hint(hint)));
            } else if let Some(column) = missing {
                skipped.add(Skip::Missing(self.columns[column].name.clone()), self.line);
            } else {
                return Ok(Some(Row { cells: std::array::from_fn(|column| self.cell(column)), table: self }));
            }
        }
        Ok(None)
    }

    fn list_columns(&self) -> impl Iterator<Item = &WantedColumn> {
        self.columns.iter().filter(|column| column.position.is_some() && column.is_next_item.is_some())
    }

    /// Rejoins lists that were split at their commas. Any column may hold a list in brackets, even an unwanted one.
    fn with_lists_joined(&self) -> StringRecord {
        let (mut joined, mut cells) = (StringRecord::new(), self.record.iter().peekable());
        let mut surplus = self.record.len() - self.header.len();
        while let Some(first) = cells.next() {
            let column = self.list_columns().find(|column| column.position == Some(joined.len()));
            let is_next_item = column.and_then(|column| column.is_next_item);
            let goes_on = |list: &str, next: &str| match list.trim_start().starts_with('[') {
                true => !list.trim_end().ends_with(']'),
                false => is_next_item.is_some_and(|is_next_item| is_next_item(next)),
            };
            let mut list = first.to_owned();
            while let Some(item) = cells.next_if(|next| surplus > 0 && goes_on(&list, next)) {
                list.extend([",", item]);
                surplus -= 1;
            }
            joined.push_field(&list);
        }
        joined
    }

    fn quoted_cells(&self) -> impl Iterator<Item = bool> {
        quoted_cells(&self.reader.get_ref().get_ref()[self.offset..], &self.record, self.delimiter)
    }

    /// In a file of one verbatim column, an empty line is a row, because PostgreSQL writes NULL that way.
    fn is_one_verbatim_column(&self) -> bool {
        self.header.len() == 1 && self.columns[0].need == Need::Heading
    }

    /// The number of empty lines just before the current row or the end, if the file's empty lines are rows.
    pub fn empty_rows(&self) -> usize {
        if self.is_one_verbatim_column() && self.printout.is_none() { self.blank_lines } else { 0 }
    }

    /// Whether an unclosed quote has pulled later rows into this record. A line break is valid only in a verbatim or
    /// unwanted column, and only if the text after it does not look like a row.
    fn swallows_rows(&self) -> bool {
        let breaks = |text: &str| text.as_bytes().contains(&b'\n') || text.as_bytes().contains(&b'\r');
        let last_wanted = self.columns.iter().filter_map(|column| column.position).max().unwrap_or(0);
        let is_row =
            |line: &str| (last_wanted..self.header.len()).contains(&line.matches(char::from(self.delimiter)).count());
        self.printout.is_none()
            && breaks(self.record.as_slice())
            && ((0..N).any(|column| self.columns[column].need != Need::Heading && breaks(self.cell(column)))
                || self.record.iter().any(|cell| cell.split(['\n', '\r']).skip(1).any(is_row)))
    }

    fn cell(&self, column: usize) -> &str {
        let Some((position, cell)) = self.columns[column].position.and_then(|at| Some((at, self.record.get(at)?)))
        else {
            return "";
        };
        match self.columns[column].need {
            // If the heading is padded too, the blanks are alignment and not part of the value.
            Need::Heading if self.header[position] != *self.header[position].trim() => cells::unquoted(cell),
            Need::Heading => cell,
            _ => cells::clean(cell),
        }
    }

    /// Whether over so many lines with text are left. It is far quicker than reading them.
    pub fn has_more_lines_than(&self, most: usize) -> bool {
        let left = self.reader.get_ref().get_ref().as_bytes().get(self.reader.position().byte() as usize..);
        let Some(left) = left.filter(|left| left.len() > most) else { return false };
        let ends_line = |(before, byte): &(&u8, &u8)| (**before > b' ') & matches!(**byte, b'\n' | b'\r');
        left.iter().zip(&left[1..]).filter(ends_line).count() > most
    }

    pub fn progress(&self) -> f64 {
        self.offset as f64 / self.reader.get_ref().get_ref().len().max(1) as f64
    }

    fn blame(&self, problem: Problem) -> Problem {
        sheet::in_file(&self.name, problem).on_line(self.line)
    }
}

impl<const N: usize> Row<'_, N> {
    pub fn size(&self, cell: &str) -> Result<Bytes, Problem> {
        // Bytes are whole, so without a unit, a point or comma before three digits separates thousands.
        if cell.ends_with(char::is_alphabetic) {
            self.refuse_lone_mark(cell)?;
        }
        cells::size(cell)
    }

    pub fn count(&self, cell: &str) -> Result<u64, Problem> {
        // A count is whole, so a point or comma before three digits separates thousands.
        let is_grouped = self.table.delimiter == b';' && cells::has_lone_mark(cell);
        if is_grouped { cells::count(&cell.replace('.', "")) } else { cells::count(cell) }
    }

    pub fn number(&self, cell: &str) -> Result<f64, Problem> {
        self.refuse_lone_mark(cell)?;
        cells::number(cell)
    }

    /// A number of seconds, or a length of time with its units.
    pub fn duration(&self, cell: &str) -> Result<SimTime, Problem> {
        self.refuse_lone_mark(cell)?;
        if cell.contains(':') { Ok(Moment::parse(cell)?.0) } else { SimTime::parse(&cells::plain_number(cell)) }
    }

    pub fn skip(&self, skipped: &mut Skipped, why: Text) {
        skipped.add(Skip::Because(why), self.table.line);
    }

    pub fn empty_rows_before(&self) -> usize {
        self.table.empty_rows()
    }

    pub fn line(&self) -> usize {
        self.table.line
    }

    /// Whether an empty cell is the empty string rather than NULL. If every cell is quoted, it is taken to be NULL.
    pub fn is_empty_string(&self, column: usize) -> bool {
        let table = self.table;
        if let Some(printout) = &table.printout {
            return printout.is_spark;
        }
        table.columns[column].position.is_some_and(|position| table.quoted_cells().nth(position) == Some(true))
            && !(table.is_header_quoted && table.quoted_cells().all(|is_quoted| is_quoted))
    }

    /// A cell by its position in the header, for a file whose headings are not known in advance.
    pub fn cell_at(&self, position: usize) -> &str {
        self.table.record.get(position).map_or("", cells::clean)
    }

    /// Places a problem at the cell in this position.
    pub fn blame_at(&self, position: usize, problem: Problem) -> Problem {
        self.table.blame(problem.within(excerpt(cells::unquoted(&self.table.header[position])).as_str()))
    }

    pub fn has(&self, column: usize) -> bool {
        self.table.columns[column].position.is_some()
    }

    /// Files with semicolons come from places where `1,234` may be a fraction and `1.234` a thousand.
    fn refuse_lone_mark(&self, cell: &str) -> Result<(), Problem> {
        if self.table.delimiter != b';' || !cells::has_lone_mark(cell) {
            return Ok(());
        }
        let cause = say!(
            "“{cell}” is ambiguous: its separator may mark thousands or decimals.",
            "“{cell}”有歧义：其中的符号可能是千位分隔符，也可能是小数点。",
            cell = excerpt(cell)
        );
        Err(Problem::new(cause).hint(cells::USE_WHOLE_NUMBERS))
    }

    /// Places a problem at one of this row's cells.
    pub fn blame(&self, column: usize, problem: Problem) -> Problem {
        self.table.blame(problem.within(self.table.columns[column].name.as_str()))
    }
}

/// Quotes a cell for the CSV that other table formats are converted to.
pub(super) fn quoted(cell: &str) -> String {
    format!("\"{}\"", cell.replace('"', "\"\""))
}
