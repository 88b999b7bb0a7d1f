//! The SQL type of one key column, and how a value is stored in that type.

use std::borrow::Cow;
use std::fmt;

use super::number::Number;
use super::{NULL, UNKNOWN, time};
use crate::base::{Problem, Text, excerpt};

/// PostgreSQL's own bounds on a width and a precision.
const WIDEST: u32 = 10_485_760;
const MOST_DIGITS: u32 = 1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    Char(u32),
    Varchar(Option<u32>),
    Text,
    Smallint,
    Int,
    Bigint,
    Numeric(Option<Digits>),
    Date,
    Timestamp,
    Uuid,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Digits {
    pub precision: u32,
    pub scale: u32,
}

/// Types can be compared only within a family.
#[derive(Clone, Copy, PartialEq)]
pub enum Family {
    Text,
    Number,
    Time,
    Uuid,
}

impl Type {
    pub(super) fn parse(text: &str) -> Result<Self, Problem> {
        let lower = text.trim().to_ascii_lowercase();
        let lower = lower.strip_suffix(" without time zone").unwrap_or(&lower);
        let (name, sizes) = match lower.strip_suffix(')').and_then(|rest| rest.split_once('(')) {
            Some((name, sizes)) => (name.trim(), sizes.split(',').map(|size| size.trim().parse().ok()).collect()),
            None => (lower, Some(Vec::new())),
        };
        let is_varchar = matches!(name, "varchar2" | "nvarchar" | "nvarchar2" | "character varying");
        let name = if is_varchar { "varchar" } else { name };
        let numeric = |precision, scale| Self::Numeric(Some(Digits { precision, scale }));
        Ok(match (name, sizes.as_deref()) {
            ("char" | "character", Some([])) => Self::Char(1),
            ("char" | "character" | "bpchar", Some(&[width @ 1..=WIDEST])) => Self::Char(width),
            ("varchar", Some([])) => Self::Varchar(None),
            ("varchar", Some(&[width @ 1..=WIDEST])) => Self::Varchar(Some(width)),
            ("text" | "string", Some([])) => Self::Text,
            ("smallint" | "int2" | "short", Some([])) => Self::Smallint,
            ("date", Some([])) => Self::Date,
            ("timestamp" | "timestamp_ntz", Some([] | [0..=6])) => Self::Timestamp,
            ("uuid", Some([])) => Self::Uuid,
            ("int" | "integer" | "int4", Some([])) => Self::Int,
            ("bigint" | "int8" | "long", Some([])) => Self::Bigint,
            ("numeric" | "decimal", Some([])) => Self::Numeric(None),
            ("numeric" | "decimal", Some(&[precision @ 1..=MOST_DIGITS])) => numeric(precision, 0),
            ("numeric" | "decimal", Some(&[precision @ 1..=MOST_DIGITS, scale])) if scale <= precision => {
                numeric(precision, scale)
            }
            _ => {
                let cause =
                    say!("“{text}” is not a key type.", "“{text}”不是可用的键类型。", text = excerpt(text.trim()));
                return Err(Problem::new(cause).hint(say!(
                    "Use char(n), varchar(n), nvarchar2(n), text, smallint, int, bigint, numeric(p,s), date, timestamp or uuid, with n from 1 and s at most p.",
                    "可用 char(n)、varchar(n)、nvarchar2(n)、text、smallint、int、bigint、numeric(p,s)、date、timestamp 或 uuid；n 至少为 1，s 不能大于 p。"
                )));
            }
        })
    }

    pub fn family(self) -> Family {
        match self {
            Self::Char(_) | Self::Varchar(_) | Self::Text => Family::Text,
            Self::Smallint | Self::Int | Self::Bigint | Self::Numeric(_) => Family::Number,
            Self::Date | Self::Timestamp => Family::Time,
            Self::Uuid => Family::Uuid,
        }
    }

    pub fn is_text(self) -> bool {
        self.family() == Family::Text
    }

    pub fn is_char(self) -> bool {
        matches!(self, Self::Char(_))
    }

    /// Whether the two types are the same apart from their widths.
    pub fn is_like(self, other: Self) -> bool {
        std::mem::discriminant(&self) == std::mem::discriminant(&other)
    }

    /// Converts a value to its stored form: a char without its padding, and a number in its shortest spelling.
    pub fn coerce(self, value: &str) -> Result<Cow<'_, str>, Problem> {
        let refusal = |cause: Text| {
            let message = say!(
                "“{value}” {cause} {name}.",
                "“{value}”{cause} {name}。",
                value = excerpt(value),
                cause,
                name = self.to_string()
            );
            Problem::new(message)
                .hint(say!("Correct the value, or change the key's type.", "请修改该值，或更改键的类型。"))
        };
        let width = match self {
            Self::Char(width) | Self::Varchar(Some(width)) => width as usize,
            Self::Varchar(None) | Self::Text => usize::MAX,
            Self::Date | Self::Timestamp => return self.coerce_time(value.trim()).map(Cow::Owned).map_err(refusal),
            Self::Uuid => {
                let cause = Text("does not have the 32 hexadecimal digits of a", "不是 32 位十六进制数，无法存入");
                return uuid(value.trim()).map(|number| write_uuid(number).into()).ok_or_else(|| refusal(cause));
            }
            _ => return self.coerce_number(value.trim()).map_err(refusal),
        };
        if value.contains(['\0', NULL]) || value.starts_with(UNKNOWN) {
            return Err(refusal(Text("holds a character that is not allowed in", "含有不能存入的字符，类型为")));
        }
        let end = if value.len() <= width { None } else { value.char_indices().nth(width) };
        let (stored, rest) = value.split_at(end.map_or(value.len(), |end| end.0));
        if rest.bytes().any(|byte| byte != b' ') {
            return Err(refusal(Text("is too long for", "太长，无法存入")));
        }
        Ok(if self.is_char() { stored.trim_end_matches(' ') } else { stored }.into())
    }

    fn coerce_time(self, value: &str) -> Result<String, Text> {
        match time::parse(value) {
            None => Err(Text(
                "is not in the ISO form (2025-01-31 08:00:00) of a",
                "不是 ISO 格式（2025-01-31 08:00:00），无法存入",
            )),
            Some(time) if self == Self::Date && !time::is_midnight(time) => {
                Err(Text("has a time of day, so it needs a timestamp and not a", "带有时刻，应使用 timestamp 而不是"))
            }
            Some(time) => Ok(time::stored(time)),
        }
    }

    /// The value of the Nth generated key: N itself, or N days or seconds after the start of 2000.
    pub(super) fn numbered(self, digits: &str) -> Cow<'_, str> {
        let number = || digits.parse::<i64>().unwrap_or_default();
        let value = match self {
            Self::Date => time::seconds_after_y2k(number().saturating_mul(time::DAY_SECONDS)),
            Self::Timestamp => time::seconds_after_y2k(number()),
            Self::Uuid => Some(write_uuid(number() as u128)),
            // A smallint has only 32,767 positive values, so larger numbers wrap round to the others.
            Self::Smallint if (32_768..=65_536).contains(&number()) => Some((number() - 65_536).to_string()),
            _ => None,
        };
        value.map_or(digits.into(), Cow::Owned)
    }

    fn coerce_number(self, value: &str) -> Result<Cow<'_, str>, Text> {
        const NO_NUMBER: Text = Text("is not a number of type", "不是有效的数值，类型为");
        const TOO_LARGE: Text = Text("is too large for", "太大，无法存入");
        let mut number = Number::parse(value).ok_or(NO_NUMBER)?;
        let rounded;
        let fits = match self {
            Self::Numeric(Some(Digits { precision, scale })) => {
                if number.fraction.len() > scale as usize {
                    rounded = number.rounded(scale as usize);
                    number = Number::parse(&rounded).ok_or(NO_NUMBER)?;
                }
                number.whole.len() <= (precision - scale) as usize
            }
            Self::Numeric(None) => number.whole.len() + number.fraction.len() <= MOST_DIGITS as usize,
            _ if !number.fraction.is_empty() => return Err(NO_NUMBER),
            Self::Smallint => number.to_string().parse::<i16>().is_ok(),
            Self::Int => number.whole.len() < 10 || number.to_string().parse::<i32>().is_ok(),
            _ => number.whole.len() < 19 || number.to_string().parse::<i64>().is_ok(),
        };
        match fits {
            true if number.whole == value => Ok(value.into()),
            true => Ok(number.to_string().into()),
            false => Err(TOO_LARGE),
        }
    }

    /// A stored value as the database prints it, with its padding.
    pub fn padded(self, stored: &str) -> String {
        match (self, Number::parse(stored)) {
            _ if stored.starts_with(UNKNOWN) => stored.into(),
            (Self::Char(width), _) => {
                stored.to_owned() + &" ".repeat((width as usize).saturating_sub(stored.chars().count()))
            }
            (Self::Numeric(Some(Digits { scale: scale @ 1.., .. })), Some(number)) => {
                let point = if number.fraction.is_empty() { "." } else { "" };
                format!("{stored}{point}{}", "0".repeat((scale as usize).saturating_sub(number.fraction.len())))
            }
            (Self::Timestamp, _) => time::in_full(stored),
            _ => stored.into(),
        }
    }
}

pub(super) fn uuid(text: &str) -> Option<u128> {
    let digits = text.strip_prefix('{').and_then(|text| text.strip_suffix('}')).unwrap_or(text).replace('-', "");
    u128::from_str_radix(&digits, 16).ok().filter(|_| digits.len() == 32 && !digits.starts_with('+'))
}

fn write_uuid(number: u128) -> String {
    let digits = format!("{number:032x}");
    [0..8, 8..12, 12..16, 16..20, 20..32].map(|part| &digits[part]).join("-")
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Char(width) => write!(f, "char({width})"),
            Self::Varchar(Some(width)) => write!(f, "varchar({width})"),
            Self::Varchar(None) => f.write_str("varchar"),
            Self::Text => f.write_str("text"),
            Self::Date => f.write_str("date"),
            Self::Timestamp => f.write_str("timestamp"),
            Self::Uuid => f.write_str("uuid"),
            Self::Smallint => f.write_str("smallint"),
            Self::Int => f.write_str("int"),
            Self::Bigint => f.write_str("bigint"),
            Self::Numeric(Some(Digits { precision, scale })) => write!(f, "numeric({precision},{scale})"),
            Self::Numeric(None) => f.write_str("numeric"),
        }
    }
}
