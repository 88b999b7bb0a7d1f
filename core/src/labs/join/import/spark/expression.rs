//! Takes apart the text that Spark prints for a plan's node, such as `[cast(id#7 as bigint)], [id#11L], Inner`.

/// The parts between the commas that are outside all brackets.
pub(super) fn items(text: &str) -> Vec<&str> {
    let (mut items, mut depth, mut start) = (Vec::new(), 0_usize, 0);
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            b'(' | b'[' => depth += 1,
            b')' | b']' => depth = depth.saturating_sub(1),
            b',' if depth == 0 => items.push(text[std::mem::replace(&mut start, at + 1)..at].trim()),
            _ => {}
        }
    }
    items.push(text[start..].trim());
    items
}

/// The items of a list in square brackets.
pub(super) fn listed(text: &str) -> Vec<&str> {
    let inside = text.split_once('[').and_then(|(_, rest)| rest.rsplit_once(']'));
    inside.map_or_else(Vec::new, |(inside, _)| items(inside))
}

/// A function's name and its arguments.
pub(super) fn call(text: &str) -> Option<(&str, Vec<&str>)> {
    let (name, arguments) = text.strip_suffix(')')?.split_once('(')?;
    Some((name, items(arguments)))
}

/// A column, printed as `name#id` with an `L` after it if it is a bigint. The id is unique in the query.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Attribute<'a> {
    pub name: &'a str,
    pub id: u64,
    pub is_bigint: bool,
}

impl<'a> Attribute<'a> {
    /// The text is one column and nothing more.
    pub fn whole(text: &'a str) -> Option<Self> {
        let (name, id) = text.split_once('#').filter(|(name, _)| !name.contains(['(', '[']))?;
        Some(Self { name, id: id.trim_end_matches('L').parse().ok()?, is_bigint: id.ends_with('L') })
    }

    pub fn all_in(text: &'a str) -> impl Iterator<Item = Self> {
        text.split('#').zip(text.split('#').skip(1)).filter_map(|(before, after)| {
            let name = before.rsplit(|c| !is_in_name(c)).next()?;
            let rest = after.trim_start_matches(|c: char| c.is_ascii_digit());
            Some(Self { name, id: after[..after.len() - rest.len()].parse().ok()?, is_bigint: rest.starts_with('L') })
        })
    }
}

pub(super) fn is_in_name(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}
