//! The columns that an importer asks for.

/// A column that is found by any of several names. The first name is the documented one.
#[derive(Clone, Copy)]
pub(crate) struct Column<'a> {
    pub(super) names: &'a [&'a str],
    pub(super) need: Need,
    pub(super) is_next_item: Option<IsNextItem>,
}

/// Whether a cell is a further item of the list in the cell before it.
pub(super) type IsNextItem = fn(&str) -> bool;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Need {
    Nothing,
    /// The heading must be there, and every cell is read verbatim, even an empty one.
    Heading,
    /// The column must be there, and a cell may be empty.
    Column,
    /// A row with no value is skipped.
    Value,
}

impl<'a> Column<'a> {
    pub const fn required(names: &'a [&'a str]) -> Self {
        Self { names, need: Need::Value, is_next_item: None }
    }

    pub const fn nullable(names: &'a [&'a str]) -> Self {
        Self { names, need: Need::Column, is_next_item: None }
    }

    pub const fn optional(names: &'a [&'a str]) -> Self {
        Self { names, need: Need::Nothing, is_next_item: None }
    }

    /// For data in which blanks, `NULL` and `N/A` have a meaning of their own.
    pub const fn verbatim(names: &'a [&'a str]) -> Self {
        Self { names, need: Need::Heading, is_next_item: None }
    }

    /// For a column of lists. A list is split over several cells if a program writes its commas without quotes.
    pub const fn listing(self, is_next_item: IsNextItem) -> Self {
        Self { is_next_item: Some(is_next_item), ..self }
    }

    pub fn is_headed(&self, heading: &str) -> bool {
        self.rank(heading).is_some()
    }

    /// How well a heading names this column: 0 is best. Case, spaces and punctuation only break a tie.
    pub(super) fn rank(&self, heading: &str) -> Option<usize> {
        let letters =
            |name: &str| name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect::<String>();
        let bare = letters(heading);
        let position = self.names.iter().position(|name| letters(name) == bare)?;
        let is_loose = self.need == Need::Heading && self.names[position] != heading.trim();
        Some(2 * position + usize::from(is_loose))
    }

    /// Which of these headings names this column best.
    pub fn position<'h>(&self, header: impl IntoIterator<Item = &'h str>) -> Option<usize> {
        let ranked = header.into_iter().enumerate().filter_map(|(index, heading)| Some((self.rank(heading)?, index)));
        ranked.min().map(|(_, index)| index)
    }
}
