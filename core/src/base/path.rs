//! The address of a field: `project.sales.table."a.b".size`.

use std::borrow::Cow;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::base::{Problem, excerpt};

/// The fields that a list's item may be picked by.
pub(crate) const NAME: &str = "name";
pub(crate) const TARGET: &str = "to";
/// In a change, this stands for a new item at the end of a list.
pub(crate) const NEW_ITEM: &str = "+";

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Path(pub(crate) Vec<Segment>);

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Segment {
    /// A key, a list item's name, or the target of a call. Digits that name no item are an index.
    Word(String),
    Index(usize),
}

impl Segment {
    pub(crate) fn word(&self) -> Cow<'_, str> {
        match self {
            Self::Word(word) => word.into(),
            Self::Index(index) => index.to_string().into(),
        }
    }

    /// The index that this picks in a list, given how to read a field of each item. It may lie past the end.
    pub(crate) fn position<T: AsRef<str>>(
        &self,
        length: usize,
        read: impl Fn(usize, &str) -> Option<T>,
    ) -> Option<usize> {
        let word = match self {
            Self::Word(word) => word,
            Self::Index(index) => return Some(*index),
        };
        let by = |key| (0..length).find(|index| read(*index, key).is_some_and(|text| text.as_ref() == word));
        by(NAME).or_else(|| word.parse().ok()).or_else(|| by(TARGET))
    }
}

impl From<&str> for Segment {
    fn from(word: &str) -> Self {
        Self::Word(word.into())
    }
}

impl From<usize> for Segment {
    fn from(index: usize) -> Self {
        Self::Index(index)
    }
}

impl Path {
    /// A dotted path of plain keys.
    pub fn of(keys: &str) -> Self {
        Self(keys.split('.').map(Segment::from).collect())
    }

    pub fn join(&self, segment: impl Into<Segment>) -> Self {
        Self(self.0.iter().cloned().chain([segment.into()]).collect())
    }

    pub fn parent(&self) -> Self {
        Self(self.0[..self.0.len().saturating_sub(1)].to_vec())
    }

    pub(crate) fn ends_in(&self, key: &str) -> bool {
        self.0.last().is_some_and(|last| last.word() == key)
    }

    /// The field at the top of the scenario that holds this one.
    pub fn top(&self) -> Self {
        Self(self.0.iter().take(1).cloned().collect())
    }

    /// Whether it is the path of a field that picks its item.
    pub(crate) fn ends_in_key(&self) -> bool {
        self.ends_in(NAME) || self.ends_in(TARGET)
    }

    pub fn starts_with(&self, other: &Self) -> bool {
        self.0.len() >= other.0.len() && self.0.iter().zip(&other.0).all(|(ours, theirs)| ours.word() == theirs.word())
    }

    /// Reads the path of `PATH=VALUE`, and returns it with the value.
    pub(crate) fn split(assignment: &str) -> Result<(Self, &str), Problem> {
        let malformed = || {
            problem!("“{text}” is not PATH=VALUE.", "“{text}”不符合“路径=值”的格式。", text = excerpt(assignment))
                .hint(say!("For example: project.sales.enable_event=false", "例如：project.sales.enable_event=false"))
        };
        let (mut path, mut rest) = (Self::default(), assignment.trim_start());
        loop {
            let (word, after) = match rest.chars().next() {
                Some(quote @ ('"' | '\'')) => rest[1..].split_once(quote),
                _ => rest.find(['.', '=']).filter(|end| *end > 0).map(|end| (rest[..end].trim(), &rest[end..])),
            }
            .ok_or_else(malformed)?;
            path.0.push(word.into());
            match after.trim_start().split_at_checked(1) {
                Some((".", after)) => rest = after,
                Some(("=", value)) => return Ok((path, value.trim())),
                _ => return Err(malformed()),
            }
        }
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, segment) in self.0.iter().enumerate() {
            let word = segment.word();
            let quote = match word.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '-' | '+')) {
                true => "",
                false if word.contains('"') => "'",
                false => "\"",
            };
            write!(f, "{}{quote}{word}{quote}", if index > 0 { "." } else { "" })?;
        }
        Ok(())
    }
}
