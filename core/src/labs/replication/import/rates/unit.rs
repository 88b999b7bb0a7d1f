//! What the numbers in a column measure, going by its heading or by the unit in a cell.

use crate::base::{BitRate, Bytes, Problem, SimTime, not_a};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Measure {
    /// The bytes written in the row's interval.
    Amount,
    /// Bytes per second.
    Rate,
    /// The bytes written since the counter was last reset.
    Counter,
    /// A position in PostgreSQL's log, which is a counter that is never reset.
    Position,
}

/// As much as a heading or a cell says about its numbers.
#[derive(Clone, Copy, Default)]
pub(super) struct Unit {
    /// The bytes that the number 1 stands for.
    pub bytes: Option<f64>,
    pub period: Period,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Period {
    #[default]
    Unstated,
    /// The heading has words such as “average” or “per transaction”, so even a size may be no amount.
    Unclear,
    Row,
    Seconds(f64),
    SinceReset,
}

impl Unit {
    /// Reads `MiB`, `kB/s`, `Mbps` or `Bytes/Second`, as it stands after this number.
    pub fn parse(text: &str, number: f64) -> Result<Self, Problem> {
        let per_second = |unit: &str| BitRate::parse(&format!("1 {unit}")).map(|rate| rate.0 as f64 / 8.0);
        let (bytes, period) = match text.split_once('/') {
            Some((size, period)) => {
                let seconds =
                    seconds_in(period.trim()).ok_or_else(|| not_a(text, say!("a unit", "有效的单位"), "MB/s, GB/h"))?;
                let bytes = match size.trim() {
                    // Grafana writes small rates of bits in lower case, and changes to the next unit at 1000.
                    "b" if number <= 1024.0 => 0.125,
                    "kb" if number <= 1000.0 => 125.0,
                    size => per_second(&format!("{}/s", size.replace("字节", "B").replace("比特", "bit")))?,
                };
                (bytes, Period::Seconds(seconds))
            }
            None if text.to_lowercase().ends_with("ps") => (per_second(text)?, Period::Seconds(1.0)),
            None => (Bytes::parse(&format!("1 {text}"))?.0 as f64, Period::Unstated),
        };
        Ok(Self { bytes: Some(bytes), period })
    }

    /// This unit, with what it does not say taken from the other.
    pub fn or(self, other: Self) -> Self {
        let is_open = |period| matches!(period, Period::Unstated | Period::Unclear);
        let period = if is_open(self.period) && other.period != Period::Unstated { other.period } else { self.period };
        Self { bytes: self.bytes.or(other.bytes), period }
    }
}

/// The length of `s`, `Second`, `5m` or `小时`.
pub(super) fn seconds_in(period: &str) -> Option<f64> {
    let has_count = period.starts_with(|c: char| c.is_ascii_digit());
    let time = SimTime::parse(&format!("{}{period}", if has_count { "" } else { "1 " })).ok()?;
    (time > SimTime::ZERO && period.ends_with(char::is_alphabetic)).then(|| time.seconds())
}

/// The bytes before a position such as `0/16B3748`.
pub(super) fn log_position(cell: &str) -> Option<f64> {
    let (high, low) = cell.split_once('/')?;
    let [high, low] = [high, low].map(|half| u32::from_str_radix(half, 16).ok().map(f64::from));
    Some(high? * 4_294_967_296.0 + low?)
}
