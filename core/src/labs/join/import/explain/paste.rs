//! Takes off what a console or an export put around a plan's lines.

use std::borrow::Cow;

pub(super) type Line<'a> = Cow<'a, str>;

/// One entry for each line of the text, so that an error can give a line's number.
pub(super) fn lines(text: &str) -> Vec<Line<'_>> {
    let text = text.trim_start_matches('\u{feff}');
    let lines = text.split(if text.contains('\n') { '\n' } else { '\r' });
    // A console that draws a border around the heading draws it around every line.
    let is_boxed =
        |line: &str| line.trim_end().ends_with(['|', '│']) && line.trim_matches([' ', '\r', '|', '│']) == "QUERY PLAN";
    let has_border = lines.clone().any(is_boxed);
    lines.map(|line| clean(line, has_border)).collect()
}

fn clean(line: &str, has_border: bool) -> Line<'_> {
    let mut line = line.trim_end();
    if has_border {
        line = line.strip_suffix(['|', '│']).unwrap_or(line).trim_end();
        line = line.trim_start().strip_prefix(['|', '│']).unwrap_or(line);
    }
    // gsql ends a line with `+` if its cell goes on.
    let line = line.strip_suffix('+').unwrap_or(line).trim_end();
    let line = unquote(line).unwrap_or(Cow::Borrowed(line));
    if line.contains(['\u{a0}', '│']) { line.replace('\u{a0}', " ").replace('│', "|").into() } else { line }
}

/// The cell of a CSV line that has only one.
fn unquote(line: &str) -> Option<Line<'_>> {
    let cell = line.trim_start().strip_prefix('"')?.trim_end_matches([',', ';']).strip_suffix('"')?;
    match cell.contains('"') {
        false => Some(cell.trim_end().into()),
        true if cell.split("\"\"").any(|piece| piece.contains('"')) => None,
        true => Some(cell.trim_end().replace("\"\"", "\"").into()),
    }
}

pub(super) fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}
