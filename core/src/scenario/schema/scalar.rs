//! The types that are written as one value.

use std::cmp::Ordering;

use super::{Choice, Kind};
use crate::base::{BitRate, Bytes, Decimal, EventRate, Moment, Problem, Share, SimTime, excerpt, not_a};

pub(crate) trait Scalar: Sized + PartialOrd {
    const KIND: Kind;

    fn parse(text: &str) -> Result<Self, Problem>;
}

macro_rules! quantities {
    ($($type:ty => $kind:ident),*) => {$(
        impl Scalar for $type {
            const KIND: Kind = Kind::$kind;

            fn parse(text: &str) -> Result<Self, Problem> {
                <$type>::parse(text)
            }
        }
    )*};
}

quantities!(Bytes => Size, BitRate => Rate, SimTime => Duration, Moment => Moment, EventRate => EventRate, Share => Share);

impl Scalar for String {
    const KIND: Kind = Kind::Text;

    fn parse(text: &str) -> Result<Self, Problem> {
        Ok(text.into())
    }
}

/// Text that is not blank.
#[derive(Clone, PartialEq, PartialOrd)]
pub(crate) struct Name(pub String);

impl Scalar for Name {
    const KIND: Kind = Kind::Text;

    fn parse(text: &str) -> Result<Self, Problem> {
        if text.trim().is_empty() {
            Err(problem!("A name cannot be empty.", "名称不能为空。"))
        } else {
            Ok(Self(text.into()))
        }
    }
}

impl Scalar for bool {
    const KIND: Kind = Kind::Flag;

    fn parse(text: &str) -> Result<Self, Problem> {
        text.trim()
            .to_ascii_lowercase()
            .parse()
            .map_err(|_| not_a(text, say!("true or false", " true 或 false"), "true"))
    }
}

impl Scalar for u64 {
    const KIND: Kind = Kind::Count;

    fn parse(text: &str) -> Result<Self, Problem> {
        let count =
            Decimal::parse(text).filter(|number| number.is_whole()).and_then(|number| number.times(1)?.try_into().ok());
        count.ok_or_else(|| not_a(text, say!("a whole number in the allowed range", "允许范围内的整数"), "1, 20"))
    }
}

impl Scalar for f64 {
    const KIND: Kind = Kind::Number;

    fn parse(text: &str) -> Result<Self, Problem> {
        let number = Decimal::parse(text).map(Decimal::to_f64).filter(|number| *number <= 1e30);
        number.ok_or_else(|| not_a(text, say!("a number in the allowed range", "允许范围内的数字"), "12, 0.5"))
    }
}

/// A value, or the word `none`.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct OrNone<T>(pub Option<T>);

/// `none` is neither above nor below a value, so it passes a field's range.
impl<T: PartialOrd> PartialOrd for OrNone<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        (self.0.is_some() == other.0.is_some()).then(|| self.0.partial_cmp(&other.0))?
    }
}

impl<T: Scalar> Scalar for OrNone<T> {
    const KIND: Kind = T::KIND;

    fn parse(text: &str) -> Result<Self, Problem> {
        if text.trim().eq_ignore_ascii_case("none") || text.trim() == "无" {
            Ok(Self(None))
        } else {
            T::parse(text).map(|value| Self(Some(value)))
        }
    }
}

/// The index of the choice that `text` names.
pub(crate) fn choose(choices: &[Choice], text: &str) -> Result<usize, Problem> {
    choices.iter().position(|choice| choice.word == text).ok_or_else(|| {
        problem!("“{text}” is not one of the choices.", "“{text}”不在可选范围内。", text = excerpt(text))
            .suggest(text, choices.iter().map(|choice| choice.word))
    })
}
