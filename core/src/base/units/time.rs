use std::ops::{Add, AddAssign, Sub};

use serde::{Deserialize, Serialize};

use super::{Decimal, not_a, significant, too_large};
use crate::base::{Lang, Localize, Message, Problem, Text};

/// Whole nanoseconds: a length of time, or the time since a run began.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct SimTime(pub u64);

const PARTS: [(SimTime, Text); 4] = [
    (SimTime::DAY, Text("d", "天")),
    (SimTime::HOUR, Text("h", "小时")),
    (SimTime::MINUTE, Text("min", "分钟")),
    (SimTime::SECOND, Text("s", "秒")),
];

impl SimTime {
    pub const ZERO: Self = Self(0);
    pub const SECOND: Self = Self(1_000_000_000);
    pub(crate) const MINUTE: Self = Self::SECOND.times(60);
    pub(crate) const HOUR: Self = Self::MINUTE.times(60);
    pub(crate) const DAY: Self = Self::HOUR.times(24);
    /// The longest time that can be written: a hundred years.
    pub(crate) const MAX: Self = Self::DAY.times(36_500);
    /// Later than everything. Sums stop here rather than wrap.
    pub(crate) const NEVER: Self = Self(u64::MAX);

    /// The round times that people pick for an interval or a goal.
    pub(crate) fn usual() -> impl DoubleEndedIterator<Item = Self> {
        let minutes = [1, 2, 3, 5, 10, 15, 20, 30, 45, 60, 90].map(|count| Self::MINUTE.times(count));
        minutes.into_iter().chain([2, 3, 4, 5, 6, 8, 10, 12, 18, 24, 36, 48].map(|count| Self::HOUR.times(count)))
    }

    pub(crate) const fn times(self, count: u64) -> Self {
        Self(self.0.saturating_mul(count))
    }

    pub fn from_seconds(seconds: f64) -> Self {
        Self((seconds * 1e9).round() as u64)
    }

    pub fn seconds(self) -> f64 {
        self.0 as f64 / 1e9
    }

    /// Rounds down to a multiple of `step`.
    pub fn floor(self, step: Self) -> Self {
        Self(self.0 - self.0 % step.0)
    }

    pub(crate) fn next_midnight(self) -> Self {
        self.floor(Self::DAY) + Self::DAY
    }

    pub(super) fn unit(word: &str) -> Option<Self> {
        Some(match word.to_ascii_lowercase().as_str() {
            "ns" => Self(1),
            "us" | "µs" | "μs" => Self(1_000),
            "ms" | "毫秒" => Self(1_000_000),
            "s" | "sec" | "secs" | "second" | "seconds" | "秒" => Self::SECOND,
            "m" | "min" | "mins" | "minute" | "minutes" | "分" | "分钟" => Self::MINUTE,
            "h" | "hr" | "hrs" | "hour" | "hours" | "时" | "小时" => Self::HOUR,
            "d" | "day" | "days" | "天" => Self::DAY,
            _ => return None,
        })
    }

    pub(crate) fn parse(text: &str) -> Result<Self, Problem> {
        let unreadable = || not_a(text, say!("a length of time", "有效的时长"), "6h, 1h 30m, 10 min, 250ms, 30d");
        let (mut total, mut rest) = (0u128, text.trim());
        let is_bare = Decimal::parse(rest).is_some();
        loop {
            let (number, after) = Decimal::split(rest).ok_or_else(unreadable)?;
            let (word, after) = after.split_at(after.find(|c: char| !c.is_alphabetic()).unwrap_or(after.len()));
            let unit = if is_bare { Self::SECOND } else { Self::unit(word).ok_or_else(unreadable)? };
            total = total.saturating_add(number.times(unit.0.into()).unwrap_or(u128::MAX));
            rest = after;
            if total > Self::MAX.0.into() {
                return Err(too_large(text).hint(say!("The longest time is 100 years.", "最长为 100 年。")));
            } else if rest.is_empty() {
                return Ok(Self(total as u64));
            }
        }
    }

    /// Shows the time without rounding. The English text parses back to the same time.
    pub(crate) fn exact(self) -> Message {
        let spell = |lang| {
            let mut rest = self;
            let mut words = Vec::new();
            for (unit, name) in &PARTS[self.first_part()..3] {
                if rest >= *unit {
                    words.push(format!("{} {}", rest.0 / unit.0, name.get(lang)));
                    rest = rest - rest.floor(*unit);
                }
            }
            if rest > Self::ZERO || words.is_empty() {
                words.push(format!("{} {}", rest.seconds(), PARTS[3].1.get(lang)));
            }
            words.join(" ").replace("分钟 ", "分 ")
        };
        Message::new(spell(Lang::En), spell(Lang::Zh))
    }

    /// The largest part that is worth naming. Days begin at two, since "36 h" reads better than "1 d 12 h".
    fn first_part(self) -> usize {
        [Self::DAY.times(2), Self::HOUR, Self::MINUTE].iter().position(|least| self >= *least).unwrap_or(3)
    }
}

/// The two largest parts, rounded: "2 h 24 min".
impl Localize for SimTime {
    fn localize(&self, lang: Lang) -> String {
        if Self::ZERO < *self && *self < Self::SECOND {
            return format!("{} {}", significant(self.0 as f64 / 1e6), lang.pick("ms", "毫秒"));
        }
        let step = PARTS.get(self.first_part() + 1).map_or(Self(100_000_000), |part| part.0);
        (*self + Self(step.0 / 2)).floor(step).exact().get(lang)
    }
}

impl Add for SimTime {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl AddAssign for SimTime {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

/// Stops at zero.
impl Sub for SimTime {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

/// An instant of a run, which starts at midnight: "03:10", "1d 03:10", or any length of time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Moment(pub SimTime);

impl Moment {
    pub fn parse(text: &str) -> Result<Self, Problem> {
        let unreadable = || not_a(text, say!("a time in the run", "有效的时刻"), "15:00, 1d 03:10, 7h");
        if !text.contains(':') {
            return SimTime::parse(text).map(Self).map_err(|_| unreadable());
        }
        let (days, clock) = text.trim().rsplit_once(' ').unwrap_or(("0", text.trim()));
        let sixtieths = |part: &str| part.find('.').unwrap_or(part.len()) == 2 && part < "6";
        let spelled = match clock.split(':').collect::<Vec<_>>()[..] {
            [hours, minutes] if sixtieths(minutes) => format!("{hours}h {minutes}m"),
            [hours, minutes, seconds] if sixtieths(minutes) && sixtieths(seconds) => {
                format!("{hours}h {minutes}m {seconds}s")
            }
            _ => String::new(),
        };
        // "第2天" is the second day, which "1d" begins.
        let days = days
            .strip_prefix('第')
            .map_or_else(|| SimTime::parse(days), |nth| SimTime::parse(nth).map(|days| days - SimTime::DAY));
        match (days, SimTime::parse(&spelled)) {
            (Ok(days), Ok(clock)) if days == days.floor(SimTime::DAY) && days + clock <= SimTime::MAX => {
                Ok(Self(days + clock))
            }
            _ => Err(unreadable()),
        }
    }
}

impl Localize for Moment {
    fn localize(&self, lang: Lang) -> String {
        let seconds = self.0.0 / SimTime::SECOND.0;
        let clock = format!("{:02}:{:02}", seconds / 3600 % 24, seconds / 60 % 60);
        let clock = if seconds.is_multiple_of(60) { clock } else { format!("{clock}:{:02}", seconds % 60) };
        match seconds / 86_400 {
            0 => clock,
            days => lang.pick(format!("{days}d {clock}"), format!("第{}天 {clock}", days + 1)),
        }
    }
}
