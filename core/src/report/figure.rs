//! The figures that a run reports.

use serde::{Deserialize, Serialize};

use super::Plain;
use crate::base::{BitRate, Bytes, EventRate, Lang, Localize, Message, Problem, Share, SimTime, Text, significant};
use crate::scenario::{Choice, Scalar, choose};

#[derive(Clone, Copy, Debug)]
pub enum Unit {
    Bytes,
    Seconds,
    Rate,
    /// Events per second.
    PerSecond,
    Count,
    /// One count for each of many things.
    Counts,
    Share,
    /// A ratio that is shown in hundredths, and may pass 100%.
    Percent,
    /// A ratio: "10×".
    Times,
    /// In the user's own currency.
    Money,
    Flag,
    Choice(&'static [Choice]),
}

/// Whether a figure is one of the few that are shown large.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Prominence {
    Ordinary,
    Headline,
    /// It is left out while it is null.
    HeadlineIfKnown,
}

#[derive(Clone, Copy, Debug)]
pub struct Figure {
    pub name: &'static str,
    pub unit: Unit,
    pub label: Text,
    pub help: Text,
    pub prominence: Prominence,
    /// `None` if neither a higher nor a lower value is better.
    is_more_better: Option<bool>,
}

impl Figure {
    /// The label and the help come in English and Chinese.
    pub(crate) const fn new(
        name: &'static str,
        unit: Unit,
        [label, label_zh, help, help_zh]: [&'static str; 4],
    ) -> Self {
        Self {
            name,
            unit,
            label: Text(label, label_zh),
            help: Text(help, help_zh),
            prominence: Prominence::Ordinary,
            is_more_better: Some(matches!(unit, Unit::Share)),
        }
    }

    /// Takes the figures out of tables that pair each with the function that reads it from a run. A static made this
    /// way does not link those functions, so the page needs no model.
    pub(crate) const fn without_readers<R, const N: usize>(tables: &[&[(Self, R)]]) -> [Self; N] {
        let (mut figures, mut table, mut row, mut index) = ([tables[0][0].0; N], 0, 0, 0);
        while index < N {
            figures[index] = tables[table][row].0;
            (table, row) = if row + 1 < tables[table].len() { (table, row + 1) } else { (table + 1, 0) };
            index += 1;
        }
        figures
    }

    pub(crate) const fn headline(self) -> Self {
        Self { prominence: Prominence::Headline, ..self }
    }

    pub(crate) const fn headline_if_known(self) -> Self {
        Self { prominence: Prominence::HeadlineIfKnown, ..self }
    }

    pub fn is_headline(&self, summary: &Summary) -> bool {
        match self.prominence {
            Prominence::Ordinary => false,
            Prominence::Headline => true,
            Prominence::HeadlineIfKnown => *summary.of(self) != Value::Null,
        }
    }

    pub(crate) const fn neutral(self) -> Self {
        Self { is_more_better: None, ..self }
    }

    pub(crate) const fn more_is_better(self) -> Self {
        Self { is_more_better: Some(true), ..self }
    }

    /// A yes or no, such as whether the result is correct.
    pub(crate) fn is_verdict(&self) -> bool {
        matches!(self.unit, Unit::Flag)
    }

    /// Whether going from `before` to `now` is for the better; `None` if it is no change, or has no direction.
    pub fn improves(&self, before: &Value, now: &Value) -> Option<bool> {
        let (before, now) = (before.number()?, now.number()?);
        (before != now).then_some((now > before) == self.is_more_better?)
    }
}

/// A figure's value, in base units.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Value {
    Null,
    Flag(bool),
    Count(u128),
    Counts(Vec<u128>),
    Number(f64),
    Word(String),
    /// An amount, and its currency if the user named one.
    Money(f64, Option<String>),
}

impl Value {
    pub fn number(&self) -> Option<f64> {
        match self {
            Self::Count(count) => Some(*count as f64),
            Self::Number(number) | Self::Money(number, _) => Some(*number),
            _ => None,
        }
    }

    /// The value as text for a spreadsheet's cell.
    pub(crate) fn to_cell(&self) -> String {
        match self {
            Self::Null => String::new(),
            Self::Word(word) => word.clone(),
            _ => self.to_json(),
        }
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(&Plain(self)).expect("a figure is plain data")
    }
}

impl From<SimTime> for Value {
    fn from(time: SimTime) -> Self {
        Self::Number(time.seconds())
    }
}

impl From<f64> for Value {
    fn from(number: f64) -> Self {
        Self::Number(number)
    }
}

impl From<u128> for Value {
    fn from(count: u128) -> Self {
        Self::Count(count)
    }
}

impl<T: Into<Self>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

impl Unit {
    pub fn show(self, value: &Value) -> Message {
        match (self, value, value.number()) {
            (_, Value::Flag(true), _) => say!("yes", "是"),
            (_, Value::Flag(false), _) => say!("no", "否"),
            (Self::Choice(choices), Value::Word(word), _) => {
                choose(choices, word).map_or(Message::of(word), |index| Message::of(&choices[index].label))
            }
            (Self::Count, Value::Count(count), _) => Message::of(count),
            (_, Value::Money(amount, Some(currency)), _) => {
                let amount = Amount(self, *amount);
                match currency.contains(char::is_alphabetic) {
                    true => say!("{amount} {currency}", "{amount} {currency}", amount, currency),
                    false => say!("{currency}{amount}", "{currency}{amount}", amount, currency),
                }
            }
            // A least bandwidth must not be rounded down, and has only four figures.
            (Self::Rate, _, Some(rate)) => Message::of(&BitRate(rate.ceil() as u64).literal()),
            (_, Value::Counts(counts), _) => match counts.iter().min().zip(counts.iter().max()) {
                Some((least, most)) if least < most => {
                    say!("{least} to {most}", "{least} 至 {most}", least, most)
                }
                Some((each, _)) => say!("{each} each", "均为 {each}", each),
                None => Message::of("–"),
            },
            (_, _, Some(number)) => Message::of(&Amount(self, number)),
            _ => Message::of("–"),
        }
    }

    pub fn is_number(self) -> bool {
        !matches!(self, Self::Flag | Self::Choice(_) | Self::Counts)
    }

    /// The value as a goal would state it. A number is scaled by `margin`, and rounded.
    pub(crate) fn literal(self, value: &Value, margin: f64) -> String {
        match (self, value, value.number()) {
            (_, Value::Flag(flag), _) => flag.to_string(),
            (_, Value::Word(word), _) => word.clone(),
            (Self::Choice(choices), ..) => choices[0].word.into(),
            (_, _, None) => "0".into(),
            (Self::Count, ..) => value.to_json(),
            _ if margin == 1.0 => value.to_json(),
            (_, _, Some(number)) => Amount(self, number * margin).localize(Lang::En).replace('×', ""),
        }
    }

    /// Reads a value as a goal states it: a quantity, or a bare number of base units.
    pub(crate) fn parse(self, text: &str) -> Result<Value, Problem> {
        Ok(match self {
            Self::Bytes => Bytes::parse(text)?.0.into(),
            Self::Seconds => SimTime::parse(text)?.into(),
            Self::Rate => f64::parse(text).or_else(|_| BitRate::parse(text).map(|rate| rate.0 as f64))?.into(),
            Self::PerSecond => f64::parse(text).or_else(|_| EventRate::parse(text).map(|rate| rate.0))?.into(),
            Self::Count => text.parse().or_else(|_| u64::parse(text).map(u128::from))?.into(),
            Self::Counts => {
                return Err(problem!("This figure is a list, so it can have no goal.", "该指标是列表，不能设定目标。"));
            }
            Self::Percent => {
                text.strip_suffix('%').map_or_else(|| f64::parse(text), |text| Ok(f64::parse(text)? / 100.0))?.into()
            }
            Self::Share => Share::parse(text)?.0.into(),
            Self::Times | Self::Money => f64::parse(text)?.into(),
            Self::Flag => Value::Flag(bool::parse(text)?),
            Self::Choice(choices) => Value::Word(choices[choose(choices, text)?].word.into()),
        })
    }
}

/// A number of base units, to be shown in its unit.
pub(crate) struct Amount(pub Unit, pub f64);

impl Localize for Amount {
    fn localize(&self, lang: Lang) -> String {
        let Self(unit, number) = *self;
        match unit {
            Unit::Bytes => Bytes(number.round() as u128).localize(lang),
            Unit::Seconds => SimTime::from_seconds(number).localize(lang),
            Unit::Rate => BitRate(number.round() as u64).localize(lang),
            Unit::PerSecond => Self(Unit::Count, number).localize(lang) + lang.pick("/s", "/秒"),
            Unit::Share => Share(number).localize(lang),
            Unit::Percent => significant(number * 100.0) + "%",
            Unit::Times => significant(number) + lang.pick("×", " 倍"),
            _ if number < 1000.0 => significant(number),
            _ => (number.round() as u128).localize(lang),
        }
    }
}

/// Figures by name, in the order of their declarations.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Summary(pub(crate) Vec<(String, Value)>);

impl Summary {
    /// Null if the summary lacks the figure, as that of one part of a system may.
    pub fn of(&self, figure: &Figure) -> &Value {
        self.find(figure.name).unwrap_or(&Value::Null)
    }

    /// For a name that is written in code. A name that a user gave goes through `find_figure` and [`Self::of`].
    ///
    /// # Panics
    ///
    /// If no figure has the name, since null would pass for a result.
    pub fn get(&self, name: &str) -> &Value {
        self.find(name).unwrap_or_else(|| panic!("there is no figure {name}"))
    }

    fn find(&self, name: &str) -> Option<&Value> {
        self.0.iter().find(|entry| entry.0 == name).map(|entry| &entry.1)
    }
}
