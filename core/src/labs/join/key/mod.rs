//! Join keys: their types, their equality and their hashes.
//!
//! A key is held as text: each column in its stored form, joined by [`BETWEEN`], with [`NULL`] for a NULL column.

mod column;
mod equality;
pub(super) mod hash;
pub(super) mod literal;
mod number;
mod time;

use std::borrow::Cow;
use std::fmt;

pub(super) use column::{Digits, Family, Type};
pub(super) use equality::Equality;
pub(super) use number::small_number;

use crate::base::{Problem, excerpt};

/// No stored value can contain either of these characters, or begin with `UNKNOWN`.
const BETWEEN: char = '\0';
const NULL: char = '\u{ffff}';
const NULL_TEXT: &str = "\u{ffff}";

/// Begins a key whose value is not known. The rest is its name.
const UNKNOWN: char = '\u{fffe}';
const PLACEHOLDER: &str = ":hot_key_";

pub(super) const MOST_COLUMNS: usize = 8;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct KeyType(pub Vec<Type>);

impl KeyType {
    pub fn parse(text: &str) -> Result<Self, Problem> {
        let mut is_inside = false;
        let is_between = |c: char| {
            is_inside = (is_inside || c == '(') && c != ')';
            c == ',' && !is_inside
        };
        let types = text.split(is_between).map(Type::parse).collect::<Result<Vec<_>, _>>()?;
        if types.len() > MOST_COLUMNS {
            return Err(problem!(
                "A key has at most {most} columns.",
                "一个键最多包含 {most} 列。",
                most = MOST_COLUMNS
            ));
        }
        Ok(Self(types))
    }

    /// The key for a value as users write it: plain for one column, and as `(a,1)` for several.
    pub fn coerce<'a>(&self, value: &'a str) -> Result<Cow<'a, str>, Problem> {
        if let [only] = self.0[..] {
            return only.coerce(value);
        }
        let columns = literal::row(value).filter(|columns| columns.len() == self.0.len()).ok_or_else(|| {
            problem!(
                "“{value}” is not a key of {count} columns.",
                "“{value}”不是由 {count} 列组成的键。",
                value = excerpt(value),
                count = self.0.len()
            )
            .hint(say!("Write it as (a,1). An empty part is NULL.", "请写成 (a,1) 的形式；留空表示 NULL。"))
        })?;
        self.coerce_each(columns.iter().map(Option::as_deref)).map(Cow::Owned)
    }

    /// The Nth generated key of a table that is joined to a table whose key type is `other`.
    pub fn numbered<'a>(&self, other: &Self, digits: &'a str) -> Result<Cow<'a, str>, Problem> {
        let value = |(ours, theirs): (&Type, &Type)| {
            // Both tables must generate the same value, so the narrower type decides.
            if matches!(theirs, Type::Date | Type::Smallint) { theirs } else { ours }.numbered(digits)
        };
        let values = self.0.iter().zip(&other.0).map(value);
        match (&self.0[..], values.clone().next()) {
            ([only], Some(Cow::Borrowed(value))) => only.coerce(value),
            _ => self.coerce_each(values.collect::<Vec<_>>().iter().map(|value| Some(&**value))).map(Cow::Owned),
        }
    }

    fn coerce_each<'a>(&self, values: impl Iterator<Item = Option<&'a str>>) -> Result<String, Problem> {
        let coerce = |(column, value): (&Type, Option<&'a str>)| {
            value.map_or(Ok(NULL_TEXT.into()), |value| column.coerce(value))
        };
        Ok(self.0.iter().zip(values).map(coerce).collect::<Result<Vec<_>, _>>()?.join("\0"))
    }

    pub fn null(&self) -> String {
        vec![NULL_TEXT; self.0.len()].join("\0")
    }

    /// The Nth hot key of an imported run, whose value is not known. Each column is a parameter in SQL.
    pub fn placeholder(&self, number: usize) -> String {
        let column = |index: usize| match index {
            0 => format!("{UNKNOWN}{PLACEHOLDER}{number}"),
            _ => format!("{UNKNOWN}{PLACEHOLDER}{number}_{}", index + 1),
        };
        (0..self.0.len()).map(column).collect::<Vec<_>>().join("\0")
    }

    /// Each column's type and value, with `None` for NULL.
    pub fn columns<'a>(&'a self, key: &'a str) -> impl Iterator<Item = (Type, Option<&'a str>)> {
        self.0.iter().copied().zip(parts(key))
    }

    /// A key as users write it, which `coerce` reads back.
    pub fn write(&self, key: &str) -> String {
        match parts(key).next().flatten().and_then(unknown_name) {
            Some(name) => name.into(),
            None if self.0.len() == 1 => key.into(),
            None => literal::write_row(parts(key)),
        }
    }

    /// A key as the database stores it, with its trailing blanks made visible.
    pub fn show(&self, key: &str) -> String {
        if unknown_name(key).is_some() {
            return self.write(key);
        }
        let show = |(column, value): (Type, Option<&str>)| match value.map(|value| column.padded(value)) {
            None => "NULL".into(),
            Some(value) if column.is_text() => {
                let text = value.trim_end_matches(' ');
                format!("'{}'", excerpt(&(text.to_owned() + &"␣".repeat((value.len() - text.len()).min(60)))))
            }
            Some(number) => excerpt(&number),
        };
        match &self.columns(key).map(show).collect::<Vec<String>>()[..] {
            [only] => only.clone(),
            columns => format!("({})", columns.join(", ")),
        }
    }
}

impl fmt::Display for KeyType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.iter().map(Type::to_string).collect::<Vec<_>>().join(", "))
    }
}

fn parts(key: &str) -> impl Iterator<Item = Option<&str>> {
    key.split(BETWEEN).map(|part| (part != NULL_TEXT).then_some(part))
}

/// The Nth ordinary key of an imported run. It is never shown.
pub(super) fn unknown(number: u64) -> String {
    format!("{UNKNOWN}{number}")
}

/// The name of a key whose value is not known.
pub(super) fn unknown_name(key: &str) -> Option<&str> {
    key.strip_prefix(UNKNOWN)
}

pub(super) fn placeholder_number(written: &str) -> Option<usize> {
    written.strip_prefix(PLACEHOLDER)?.parse().ok()
}

/// Whether some column is NULL, so that the key matches nothing.
pub(super) fn has_null(key: &str) -> bool {
    !key.is_ascii() && key.contains(NULL)
}

pub(super) fn is_null(key: &str) -> bool {
    parts(key).all(|part| part.is_none())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stored(key_type: &str, value: &str) -> Option<String> {
        let key_type = KeyType::parse(key_type).unwrap();
        key_type.coerce(value).ok().map(|key| key_type.show(&key))
    }

    #[test]
    fn a_column_stores_what_postgresql_stores() {
        let cases = [
            ("char(4)", "杭州", Some("'杭州␣␣'")),
            ("char(2)", "ab   ", Some("'ab'")),
            ("varchar(3)", "ab    ", Some("'ab␣'")),
            ("varchar(3)", "abcd", None),
            ("int", " +007 ", Some("7")),
            ("int", "-2147483648", Some("-2147483648")),
            ("int", "2147483648", None),
            ("int", "1.5", None),
            ("bigint", "1.2E+11", None),
            ("bigint", "", None),
            ("numeric(4,2)", "-9.995", Some("-10.00")),
            ("numeric(4,2)", "99.995", None),
            ("numeric(4,2)", "-0.001", Some("0.00")),
            ("numeric(2,2)", ".5", Some("0.50")),
            ("char(2), numeric(3,1)", "(a,)", Some("('a␣', NULL)")),
            ("char(2), int", "a", None),
            ("smallint", "-32768", Some("-32768")),
            ("smallint", "32768", None),
            ("NVARCHAR2(2)", "杭州", Some("'杭州'")),
            ("date", "2024-02-29 00:00:00", Some("2024-02-29")),
            ("date", "2023-02-29", None),
            ("date", "2024-02-29 08:00:00", None),
            ("timestamp(6) without time zone", "2024-02-29", Some("2024-02-29 00:00:00")),
            ("timestamp", "2024-02-29T08:00:00.250+08:00", Some("2024-02-29 08:00:00.25")),
            ("timestamp", "2024-02-29T08:00:00.000Z", Some("2024-02-29 08:00:00")),
            ("uuid", "{A0EEBC999C0B4EF8BB6D6BB9BD380A11}", Some("a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11")),
            ("uuid", "a0eebc99", None),
        ];
        for (key_type, value, expected) in cases {
            assert_eq!(stored(key_type, value).as_deref(), expected, "{value} as {key_type}");
        }
    }
}
