//! Quotes users' names and keys for SQL, so that none of them can end a string, an identifier or a hint's comment.

use std::fmt::Write;

use crate::labs::join::key::{self, Family, Type};
use crate::labs::join::name::{self, Identifier};

/// Words that PostgreSQL, GaussDB, its hints or Spark may refuse as a bare name, and names that our own queries use.
const RESERVED: &str = "all analyse analyze and anti any array as asc asymmetric authorization between bigint binary bit boolean both \
    buckets case cast char character check coalesce collate collation column compact concurrently constraint create cross current \
    current_catalog current_date current_role current_schema current_time current_timestamp current_user date dec decimal default \
    deferrable desc distinct do else end except exists extract false fetch filter float for foreign freeze from full grant greatest \
    group having ilike in initially inner int integer intersect interval into is isnull join key lateral leading least left less like \
    limit localtime localtimestamp minus modify natural none not notnull null nullif number numeric offset on only or order outer \
    overlaps performance placing position primary procedure real references reject returning right row rownum select semi \
    session_user similar smallint some symmetric sysdate system_user table tablesample then time timestamp to trailing trim true \
    union unique user using values varchar variadic verbose when where window with \
    blockname broadcast hashjoin indexonlyscan indexscan mergejoin nestloop no predpush redistribute rows set skew tablescan";

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Dialect {
    Postgres,
    Spark,
}

pub(super) fn is_plain(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_lowercase() || c == '_')
        && name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_')
        && !RESERVED.split(' ').any(|word| word == name)
}

fn touches_a_comment(text: &str) -> bool {
    text.contains("*/") || text.contains("/*")
}

impl Dialect {
    pub fn name(self, name: &str) -> String {
        self.identifier(&Identifier::parse(name))
    }

    pub fn table(self, name: &str) -> String {
        name::parts(name).iter().map(|part| self.identifier(part)).collect::<Vec<_>>().join(".")
    }

    fn identifier(self, Identifier { stored, word }: &Identifier) -> String {
        match self {
            _ if is_plain(stored) => word.as_ref().unwrap_or(stored).clone(),
            Self::Spark => format!("`{}`", stored.replace('`', "``")),
            Self::Postgres if touches_a_comment(stored) => {
                format!("U&\"{}\"", stored.replace('"', "\"\"").replace('\\', r"\\").replace('/', r"\002F"))
            }
            Self::Postgres => format!("\"{}\"", stored.replace('"', "\"\"")),
        }
    }

    pub fn text(self, text: &str) -> String {
        // Spark also fills in `${variables}`, wherever they stand.
        let is_risky =
            |c: char| c.is_control() || (c == '/' && touches_a_comment(text)) || (c == '$' && self == Self::Spark);
        let has_escapes = text.contains(|c| c == '\\' || is_risky(c));
        let mut literal = String::from(if has_escapes && self == Self::Postgres { "E'" } else { "'" });
        for c in text.chars() {
            match (c, self) {
                ('\'', Self::Postgres) => literal.push_str("''"),
                ('\'' | '\\', _) => literal.extend(['\\', c]),
                _ if is_risky(c) => _ = write!(literal, "\\u{:04X}", u32::from(c)),
                _ => literal.push(c),
            }
        }
        literal + "'"
    }

    /// A value as a literal. A quoted literal takes the type of the column that it is compared with.
    pub fn value(self, column: Type, value: Option<&str>) -> String {
        if let Some(parameter) = value.and_then(key::unknown_name) {
            return parameter.into();
        }
        match value {
            None => "NULL".into(),
            Some(number) if column.family() == Family::Number => number.into(),
            // An untyped literal would lose its time of day when it is compared with a date.
            Some(time) if column == Type::Timestamp => format!("TIMESTAMP {}", self.text(&column.padded(time))),
            Some(value) => self.text(value),
        }
    }

    /// A hint's grammar has no minus sign and no typed literal, but casts text to the column's type.
    pub fn hinted_value(self, column: Type, value: Option<&str>) -> String {
        let is_text =
            |value: &&str| value.starts_with('-') || (column == Type::Timestamp && key::unknown_name(value).is_none());
        value.filter(is_text).map_or_else(|| self.value(column, value), |value| self.text(value))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hint_has_no_bare_minus_and_no_bare_keyword() {
        let hinted = ["-1", "1"].map(|value| Dialect::Postgres.hinted_value(Type::Int, Some(value)));
        assert_eq!(hinted, ["'-1'", "1"]);
        assert_eq!(Dialect::Postgres.name("no"), "\"no\"");
    }

    #[test]
    fn spark_text_stays_text() {
        assert_eq!(Dialect::Spark.text("it's \\ ${x} */\n"), r"'it\'s \\ \u0024{x} *\u002F\u000A'");
        assert_eq!(Dialect::Spark.table("db.a`; DROP"), "db.`a``; DROP`");
    }
}
