//! Cells as spreadsheets write them.

use std::borrow::Cow;

use crate::base::{Bytes, Decimal, Problem, Text, not_a};

pub(super) const USE_WHOLE_NUMBERS: Text =
    Text("Export the column as plain whole numbers.", "请把这一列导出为不带分隔符的整数。");

pub(super) fn unquoted(cell: &str) -> &str {
    if [cell.bytes().next(), cell.bytes().next_back()].iter().flatten().all(u8::is_ascii_alphanumeric) {
        return cell;
    }
    let cell = cell.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}' | '\u{1a}' | '\0'));
    // A CSV parser does not treat a quote after ", " as a quote, and leaves it in the cell.
    cell.strip_prefix('"').and_then(|cell| cell.strip_suffix('"')).unwrap_or(cell)
}

/// The cell's text, or nothing if it marks a missing value.
pub(super) fn clean(cell: &str) -> &str {
    let cell = unquoted(cell);
    if matches!(cell, "\\N" | "NULL" | "null" | "N/A" | "n/a" | "#N/A" | "NaN" | "-") { "" } else { cell }
}

/// Rewrites the number that starts a cell as `Decimal` reads it: `1 234,5` and `1.234,5` become `1234.5`.
/// A lone mark before three digits is left alone, so `1,234` stays thousands and `1.234` a fraction.
pub(super) fn plain_number(cell: &str) -> Cow<'_, str> {
    const SPACES: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '’'];
    let is_numeric = |c: char| c.is_ascii_digit() || matches!(c, '.' | ',') || SPACES.contains(&c);
    let end = cell.find(|c| !is_numeric(c)).unwrap_or(cell.len());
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
pub(crate) fn has_lone_mark(cell: &str) -> bool {
    let number = cell.trim_end_matches(|c: char| c.is_alphabetic() || c == ' ');
    let Some((whole, rest)) = number.split_once(['.', ',']) else { return false };
    (1..=3).contains(&whole.len()) && !whole.starts_with('0') && rest.len() == 3
}

pub(super) fn size(cell: &str) -> Result<Bytes, Problem> {
    if let Some(bytes) = cell.parse().ok().map(Bytes).filter(|bytes| *bytes <= Bytes::MAX) {
        return Ok(bytes);
    }
    refuse_point_of_thousands(cell)?;
    Bytes::parse(&plain_number(cell))
}

pub(crate) fn count(cell: &str) -> Result<u64, Problem> {
    if let Ok(count) = cell.parse() {
        return Ok(count);
    }
    refuse_point_of_thousands(cell)?;
    let number = Decimal::parse(&plain_number(cell)).filter(|number| number.is_whole());
    let count = number.and_then(|number| number.times(1)?.try_into().ok());
    count.ok_or_else(|| not_a(cell, say!("a number of rows", "有效的行数"), "12000"))
}

pub(super) fn number(cell: &str) -> Result<f64, Problem> {
    if let Ok(whole) = cell.parse::<u64>() {
        return Ok(whole as f64);
    }
    let (sign, digits) = cell.strip_prefix(['-', '−']).map_or((1.0, cell), |digits| (-1.0, digits));
    let number = Decimal::parse(&plain_number(digits)).map(|number| sign * number.to_f64());
    number.filter(|number| number.is_finite()).ok_or_else(|| not_a(cell, say!("a number", "有效的数值"), "0.25, 901"))
}

fn refuse_point_of_thousands(cell: &str) -> Result<(), Problem> {
    // "5.000" would read as five, though only someone who means five thousand writes it.
    if !matches!(cell.split_once('.'), Some((_, "000"))) || !Decimal::is_grouped(cell, '.') {
        return Ok(());
    }
    let cause = say!(
        "“{cell}” is ambiguous: the dot may be a thousands separator.",
        "“{cell}”有歧义：这个点可能是千位分隔符。",
        cell
    );
    Err(Problem::new(cause).hint(USE_WHOLE_NUMBERS))
}
