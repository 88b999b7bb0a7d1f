//! An xlsx workbook's sheets as CSV, row for row, so that the one reader reads them too.

use std::io::{self, Cursor, Read};

use calamine::{DataRef, Reader, Xlsx};

use super::Source;
use super::table::{in_file, quoted};
use crate::base::Problem;
use crate::base::limits::FILE_BYTES;

/// How an xls file begins, and an xlsx file that has a password.
const OLD_WORKBOOK: &[u8] = b"\xD0\xCF\x11\xE0";

impl Source {
    pub(crate) fn is_workbook(&self) -> bool {
        self.start().starts_with(b"PK\x03\x04") || self.start().starts_with(OLD_WORKBOOK)
    }

    /// Each sheet that has a value, as CSV.
    pub(crate) fn sheets(&self) -> Result<Vec<Self>, Problem> {
        if self.start().starts_with(OLD_WORKBOOK) {
            let cause = say!(
                "{name} is an old-format or encrypted workbook.",
                "{name} 是旧格式或已加密的工作簿。",
                name = self.name
            );
            return Err(
                Problem::new(cause).hint(say!("Save the sheet as xlsx or CSV.", "请把工作表另存为 xlsx 或 CSV。"))
            );
        }
        let unreadable = |error: &dyn std::error::Error| {
            let cause = say!(
                "{name} is not an xlsx workbook, or is damaged ({error}).",
                "{name} 不是 xlsx 工作簿，或已损坏（{error}）。",
                name = self.name,
                error = error.to_string()
            );
            Problem::new(cause).hint(say!("Save the sheet as xlsx or CSV.", "请把工作表另存为 xlsx 或 CSV。"))
        };
        let within = |problem| in_file(&self.name, problem);
        let bytes = self.bytes()?;
        FILE_BYTES.check(inflated(&bytes).map_err(|error| unreadable(&error))? as f64).map_err(within)?;
        let mut book = Xlsx::new(Cursor::new(&bytes)).map_err(|error| unreadable(&error))?;
        let is_worksheet = |sheet: &&calamine::Sheet| sheet.typ == calamine::SheetType::WorkSheet;
        let names: Vec<_> =
            book.sheets_metadata().iter().filter(is_worksheet).map(|sheet| sheet.name.clone()).collect();
        let (mut sheets, mut earlier) = (Vec::new(), 0);
        for name in names {
            let mut cells = book.worksheet_cells_reader(&name).map_err(|error| unreadable(&error))?;
            let (mut text, mut at) = (String::new(), (0, 0));
            while let Some(cell) = cells.next_cell().map_err(|error| unreadable(&error))? {
                let (Some(value), (row, column)) = (spell(cell.get_value()), cell.get_position()) else { continue };
                let gaps = [row.saturating_sub(at.0), column.saturating_sub(if row > at.0 { 0 } else { at.1 })];
                FILE_BYTES
                    .check((earlier + text.len()) as f64 + f64::from(gaps[0]) + f64::from(gaps[1]))
                    .map_err(within)?;
                text.extend(["\n".repeat(gaps[0] as usize), ",".repeat(gaps[1] as usize), value]);
                at = (row, column);
            }
            earlier += text.len();
            sheets.extend((!text.is_empty()).then(|| Self::new(format!("{} › {name}", self.name), text + "\n")));
        }
        Ok(sheets)
    }
}

/// An archive may lie about its sizes, so it is inflated to find out, as far as the limit.
fn inflated(archive: &[u8]) -> io::Result<u64> {
    let (mut archive, mut total) = (zip::ZipArchive::new(Cursor::new(archive))?, 0);
    for index in 0..archive.len() {
        total += io::copy(&mut archive.by_index(index)?.take(FILE_BYTES.most as u64 + 1 - total), &mut io::sink())?;
    }
    Ok(total)
}

fn spell(value: &DataRef) -> Option<String> {
    Some(match value {
        DataRef::Empty | DataRef::SharedString("") => return None,
        DataRef::String(text) if text.is_empty() => return None,
        DataRef::Int(number) => number.to_string(),
        DataRef::Float(number) => number.to_string(),
        DataRef::Bool(flag) => flag.to_string(),
        DataRef::Error(error) => error.to_string(),
        DataRef::SharedString(text) => quoted(text),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => quoted(text),
        DataRef::DateTime(time) if time.is_duration() || time.as_f64() < 1.0 => {
            ((time.as_f64() * 86_400_000.0).round() / 1000.0).to_string()
        }
        DataRef::DateTime(time) => {
            let (year, month, day, hour, minute, second, milli) = time.to_ymd_hms_milli();
            let clock = format!(" {hour:02}:{minute:02}:{second:02}.{milli:03}");
            format!("{year}-{month:02}-{day:02}{}", clock.trim_end_matches(".000").trim_end_matches(" 00:00:00"))
        }
    })
}
