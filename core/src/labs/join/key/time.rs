//! Dates and timestamps. Both are stored in ISO form, and midnight as the date alone, so equal values have equal text.

use jiff::Timestamp;
use jiff::civil::{DateTime, Time, datetime};
use jiff::tz::Offset;

/// PostgreSQL counts time from `Y2K`, and Spark from `UNIX`.
pub(super) const Y2K: DateTime = datetime(2000, 1, 1, 0, 0, 0, 0);
pub(super) const UNIX: DateTime = datetime(1970, 1, 1, 0, 0, 0, 0);
pub(super) const DAY_SECONDS: i64 = 86_400;
const DATE_LENGTH: usize = "2000-01-01".len();

/// An offset is ignored, as a column of type timestamp ignores it. jiff's own parser would add 45 kB of messages to
/// the download that a first verdict waits for.
pub(super) fn parse(text: &str) -> Option<DateTime> {
    let text = text.strip_suffix(']').and_then(|text| text.split_once('[')).map_or(text, |(text, _zone)| text);
    let (date, time) = text.split_once([' ', 'T', 't']).unwrap_or((text, "00"));
    let (time, offset) = time.split_once(['+', '-']).unwrap_or((time.strip_suffix('Z').unwrap_or(time), "00"));
    let (time, fraction) = time.split_once(['.', ',']).unwrap_or((time, "0"));
    let clock = ["000000", "00:00:00", "00", "0000", "00:00"];
    let time_shapes = if fraction == "0" { &clock[..] } else { &clock[..2] };
    let ([century, year, month, day], [hour, minute, second, _]) =
        (digit_pairs(date, &["0000-00-00", "00000000"])?, digit_pairs(time, time_shapes)?);
    digit_pairs(offset, &clock)?;
    let is_fraction = (1..=9).contains(&fraction.len()) && fraction.bytes().all(|digit| digit.is_ascii_digit());
    let nanoseconds = is_fraction.then(|| fraction.parse::<i32>().ok())?? * 10_i32.pow(9 - fraction.len() as u32);
    let (year, second) = (100 * i16::from(century) + i16::from(year), if second == 60 { 59 } else { second });
    let time = DateTime::new(year, month, day, hour, minute, second, nanoseconds).ok()?;
    (year > 0 && nanoseconds % 1000 == 0).then_some(time)
}

/// The text's digits, two at a time, if it has one of the shapes. In a shape, 0 stands for any digit.
fn digit_pairs(text: &str, shapes: &[&str]) -> Option<[i8; 4]> {
    let shape = || text.bytes().map(|byte| if byte.is_ascii_digit() { b'0' } else { byte });
    shapes.iter().find(|wanted| shape().eq(wanted.bytes()))?;
    let mut digits = text.bytes().filter(u8::is_ascii_digit).map(|digit| (digit - b'0') as i8);
    Some([(); 4].map(|()| 10 * digits.next().unwrap_or(0) + digits.next().unwrap_or(0)))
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
    // A timestamp ends a day before the year does, so the sum is made in a zone that is a day ahead.
    let shifted = seconds.checked_add(Y2K.duration_since(UNIX).as_secs() - i64::from(Offset::MAX.seconds()))?;
    Some(stored(Offset::MAX.to_datetime(Timestamp::from_second(shifted).ok()?)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parsing_agrees_with_jiff() {
        let dates = ["2024-02-29", "2025-02-29", "20250131", "0000-01-01", "9999-12-31", "2025-1-31", "2025/01/31"];
        let times =
            ["", " 08", "T0830", "t08:30", " 23:59:60", " 24:00:00", "T083015.000", " 08:30:15.5", " 08:30:15.0000001"];
        for (date, time) in dates.into_iter().flat_map(|date| times.map(|time| (date, time))) {
            for end in ["", "+08", "-05:30", "+0800[Asia/Shanghai]", "+8", " x"] {
                let text = [date, time, end].concat();
                let expected = text.parse().ok().filter(|it: &DateTime| it.year() > 0 && it.nanosecond() == 0);
                assert_eq!(parse(&text), expected, "{text}");
            }
        }
    }

    #[test]
    fn generated_times_end_with_the_year_9999() {
        let last = datetime(9999, 12, 31, 23, 59, 59, 0).duration_since(Y2K).as_secs();
        let times = [86_401, last, last + 1].map(seconds_after_y2k);
        assert_eq!(times, [Some("2000-01-02 00:00:01".into()), Some("9999-12-31 23:59:59".into()), None]);
    }
}
