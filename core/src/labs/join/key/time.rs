//! Dates and timestamps. Both are stored in ISO form, and midnight as the date alone, so equal values have equal text.

use jiff::SignedDuration;
use jiff::civil::{DateTime, Time, datetime};

/// PostgreSQL counts time from `Y2K`, and Spark from `UNIX`.
pub(super) const Y2K: DateTime = datetime(2000, 1, 1, 0, 0, 0, 0);
pub(super) const UNIX: DateTime = datetime(1970, 1, 1, 0, 0, 0, 0);
pub(super) const DAY_SECONDS: i64 = 86_400;
const DATE_LENGTH: usize = "2000-01-01".len();

/// An offset is ignored, as a column of type timestamp ignores it.
pub(super) fn parse(text: &str) -> Option<DateTime> {
    let time: DateTime = text.strip_suffix('Z').unwrap_or(text).parse().ok()?;
    (time.year() > 0 && time.nanosecond() == 0).then_some(time)
}

pub(super) fn is_midnight(time: DateTime) -> bool {
    time.time() == Time::midnight()
}

pub(super) fn stored(time: DateTime) -> String {
    if is_midnight(time) { time.date().to_string() } else { format!("{} {}", time.date(), time.time()) }
}

/// A stored timestamp with its time of day, even at midnight.
pub(super) fn in_full(stored: &str) -> String {
    if stored.len() == DATE_LENGTH { format!("{stored} 00:00:00") } else { stored.into() }
}

pub(super) fn micros_since(epoch: DateTime, stored: &str) -> i64 {
    parse(stored).map_or(0, |time| time.duration_since(epoch).as_micros() as i64)
}

pub(super) fn days_since(epoch: DateTime, stored: &str) -> i32 {
    (micros_since(epoch, stored) / (DAY_SECONDS * 1_000_000)) as i32
}

/// Gives `None` past the year 9999.
pub(super) fn seconds_after_y2k(seconds: i64) -> Option<String> {
    Y2K.checked_add(SignedDuration::from_secs(seconds)).ok().map(stored)
}
