//! Cells as spreadsheets write them.

use std::borrow::Cow;

use crate::problem::Problem;
use crate::units::{Bytes, Decimal};

/// The cell's text, or nothing if it marks a missing value.
pub(super) fn clean(cell: &str) -> &str {
    let cell = cell.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}' | '\u{1a}'));
    // A quote after ", " is no quote to a CSV parser.
    let cell = cell.strip_prefix('"').and_then(|cell| cell.strip_suffix('"')).unwrap_or(cell);
    if matches!(cell, "\\N" | "NULL" | "null" | "N/A" | "n/a" | "#N/A" | "NaN" | "-") { "" } else { cell }
}

/// Rewrites the number that starts a cell as `Decimal` reads it: `1 234,5` and `1.234,5` become `1234.5`.
/// A lone mark before three digits is left alone, so `1,234` stays thousands and `1.234` a fraction.
pub(super) fn plain_number(cell: &str) -> Cow<'_, str> {
    const SPACES: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '’'];
    let end = cell
        .find(|c: char| !c.is_ascii_digit() && !matches!(c, '.' | ',') && !SPACES.contains(&c))
        .unwrap_or(cell.len());
    let (number, unit) = (cell[..end].trim_end(), &cell[end..]);
    if number.is_empty() || Decimal::parse(number).is_some() {
        return cell.into();
    }
    let number = number.replace(SPACES, " ");
    for (thousands, point) in [(' ', '.'), (' ', ','), ('.', ',')] {
        let (whole, fraction) = number.split_once(point).unwrap_or((&number, "0"));
        let digits = whole.replace(thousands, "");
        let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
        if is_digits(&digits) && is_digits(fraction) && (digits == whole || Decimal::is_grouped(whole, thousands)) {
            return format!("{digits}.{fraction}{unit}").into();
        }
    }
    cell.into()
}

/// Whether the number that starts the cell is like `1,234` or `1.234`.
pub(super) fn has_lone_mark(cell: &str) -> bool {
    let number = cell.trim_end_matches(|c: char| c.is_alphabetic() || c == ' ');
    number
        .split_once(['.', ','])
        .is_some_and(|(whole, rest)| (1..=3).contains(&whole.len()) && !whole.starts_with('0') && rest.len() == 3)
}

pub(super) fn size(cell: &str) -> Result<Bytes, Problem> {
    if let Some(bytes) = cell.parse().ok().map(Bytes).filter(|bytes| *bytes <= Bytes::MAX) {
        return Ok(bytes);
    }
    // "5.000" would read as five bytes, though only someone who means five thousand writes it.
    match cell.split_once('.') {
        Some((_, "000")) if Decimal::is_grouped(cell, '.') => Err(Problem::new(say!(
            "“{cell}” is ambiguous: the point may mark thousands.",
            "“{cell}”有歧义：这个点可能是千位分隔符。",
            cell = cell
        ))
        .hint(say!("Export the column as plain whole numbers.", "请把这一列导出为不带分隔符的整数。"))),
        _ => Bytes::parse(&plain_number(cell)),
    }
}
