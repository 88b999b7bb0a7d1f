//! Splits a heading such as `orders_bytes_per_second`, `订单库 (MB/s)` or `rate(wal_bytes_total[5m])` into the name of
//! a stream and a unit.

use super::unit::{Period, Unit, seconds_in};
use crate::base::{BitRate, Bytes};

/// Chinese has no spaces, so these are found inside words. Each comes before any that it begins with.
#[rustfmt::skip]
const CHINESE: &[(&str, &str)] = &[
    ("千字节", "kB"), ("兆字节", "MB"), ("字节数", "bytes"), ("字节", "bytes"), ("兆比特", "Mbit"), ("千比特", "kbit"),
    ("比特", "bits"), ("每", "per"), ("秒", "second"), ("分钟", "minute"), ("小时", "hour"), ("天", "day"), ("累计", "total"),
    ("速率", "rate"), ("速度", "rate"), ("吞吐量", "rate"), ("带宽", "rate"), ("平均值", "average"), ("平均", "average"),
    ("日志量", "log"), ("日志", "log"), ("归档量", "log"), ("归档", "log"), ("写入量", "written"), ("写入", "written"),
    ("生成量", "written"), ("生成", "written"), ("大小", "size"), ("单位", "unit"), ("数值", "value"), ("监控值", "value"),
    ("延迟", "lag"), ("积压", "lag"), ("使用量", "used"), ("万", "thousands"), ("亿", "millions"),
];
/// Words that could be said of any log. They may be part of a name, but do not tell two files apart.
#[rustfmt::skip]
const GENERAL: &[&str] = &[
    "log", "logs", "wal", "redo", "binlog", "archive", "archived", "transaction", "write", "writes", "data", "pg", "stat",
];
/// Words that go with the unit.
const FILLERS: &[&str] =
    &["generation", "generated", "written", "size", "value", "volume", "unit", "in", "sum", "current", "lsn"];
const RATES: &[&str] = &["rate", "irate", "deriv", "throughput", "speed", "bandwidth"];
const COUNTERS: &[&str] = &["total", "cumulative", "counter"];
/// A size with one of these words is not the bytes written in an interval.
#[rustfmt::skip]
const UNCLEAR: &[&str] = &[
    "avg", "average", "mean", "min", "minimum", "max", "maximum", "peak", "lag", "backlog", "used", "usage", "free",
];
/// These scale the numbers in a way that the unit does not show.
const SCALES: &[&str] = &["k", "m", "g", "thousand", "thousands", "million", "millions", "billion", "billions"];

#[derive(Clone, Default)]
pub(super) struct Heading {
    /// What is left without the unit. It may be empty.
    pub name: String,
    /// Whether the name is empty, or as general as “redo log”.
    pub is_general: bool,
    pub unit: Unit,
    /// PostgreSQL's `wal_bytes` is a counter, but people give its differences the same name.
    pub may_be_counter: bool,
}

struct Word<'a> {
    offset: usize,
    text: &'a str,
}

impl Heading {
    pub fn parse(text: &str) -> Self {
        // The labels of a Prometheus series say nothing about its unit.
        let (metric, labels) = match text.split_once('{').zip(text.rsplit_once('}')) {
            Some(((before, rest), (_, after))) => (format!("{before}{after}"), rest),
            None => (text.into(), ""),
        };
        let (words, range) = (words(&metric), metric.split('[').nth(1).and_then(|rest| rest.split([']', ':']).next()));
        let (mut unit, mut is_scaled, mut is_general) = (Unit::default(), has_arithmetic(&metric), true);
        let (mut index, mut name_end) = (0, 0);
        while let Some(word) = words.get(index) {
            let (lower, rest) = (word.text.to_lowercase(), &words[index + 1..]);
            let is = |list: &[&str]| list.contains(&lower.as_str());
            let follows_unit = unit.bytes.is_some();
            let precedes_unit = || rest.first().is_some_and(|next| unit_at(next.text, &[], false).is_some());
            index += 1;
            if lower == "per" || (lower == "/" && follows_unit) {
                let (period, length) = period_after_per(rest);
                unit.learn(period);
                index += length;
            } else if is(RATES) {
                unit.learn(Period::Seconds(1.0));
            } else if let Some(range) = range.filter(|_| is(&["increase", "delta"])) {
                unit.learn(seconds_in(range).map_or(Period::Unclear, Period::Seconds));
                is_scaled |= seconds_in(range).is_none();
            } else if is(COUNTERS) {
                unit.learn(Period::SinceReset);
            } else if is(UNCLEAR) {
                unit.learn(Period::Unclear);
            } else if let Some((found, length)) = unit_at(word.text, rest, index == 1) {
                // Of two units, the larger cannot make the rate too low.
                unit.bytes = if found.bytes > unit.bytes { found.bytes } else { unit.bytes };
                unit.learn(found.period);
                index += length;
            } else if is(SCALES) && (follows_unit || precedes_unit()) {
                is_scaled = true;
            } else if follows_unit && (lower.starts_with("rate") || seconds_in(&lower).is_some()) {
                // `bytes_5m` may be a sum or an average.
                unit.learn(Period::Unclear);
            } else if !(is(FILLERS) || (follows_unit && is(GENERAL))) {
                name_end = index;
                is_general &= is(GENERAL);
            }
        }
        let bare: String = words.iter().map(|word| word.text.to_lowercase()).collect();
        if bare.contains("transactionlogsgeneration") && unit.bytes.is_none() {
            // CloudWatch leaves the unit out of its files.
            unit = Unit { bytes: Some(1.0), period: Period::Seconds(1.0) };
        }
        let name = match words.get(name_end) {
            _ if name_end == 0 => "",
            Some(next) => metric[..next.offset].trim_end_matches([' ', '_', '-', '.', ':', ',', '(', '[', '（', '：']),
            None => &metric,
        };
        // In a query, the name is that of the metric.
        let name = if range.is_some() { name.rsplit('(').next().unwrap_or(name) } else { name };
        Self {
            name: label(labels).unwrap_or(name).trim().into(),
            is_general: is_general && label(labels).is_none(),
            unit: Unit { bytes: unit.bytes.filter(|_| !is_scaled), ..unit },
            may_be_counter: bare.ends_with("walbytes"),
        }
    }
}

impl Unit {
    /// Keeps the period that says more. The rate of a counter is a rate.
    fn learn(&mut self, period: Period) {
        let rank = |period| match period {
            Period::Unstated => 0,
            Period::Unclear => 1,
            Period::SinceReset => 2,
            Period::Row => 3,
            // In `rate (MB/min)` the minute counts, and not the second that “rate” implies.
            Period::Seconds(seconds) => 4 + u8::from(seconds != 1.0),
        };
        if rank(period) > rank(self.period) {
            self.period = period;
        }
    }
}

/// Whether a query multiplies or divides its metric, which changes the unit.
fn has_arithmetic(metric: &str) -> bool {
    metric.contains('*')
        || metric.split('/').skip(1).any(|rest| rest.trim_matches([' ', '(', ')']).parse::<f64>().is_ok())
}

/// The period that follows “per”, and its length in words.
fn period_after_per(words: &[Word]) -> (Period, usize) {
    let joined = |length: usize| Some(words.get(..length)?.iter().map(|word| word.text).collect::<String>());
    if joined(1).is_some_and(|word| ["interval", "row", "sample"].contains(&word.to_lowercase().as_str())) {
        return (Period::Row, 1);
    }
    let period = |length| Some((Period::Seconds(seconds_in(&joined(length)?)?), length));
    period(1).or_else(|| period(2)).unwrap_or((Period::Unclear, 0))
}

/// The unit that this word is, and how many of the next words belong to it.
fn unit_at(word: &str, rest: &[Word], is_first: bool) -> Option<(Unit, usize)> {
    let (lower, next) = (word.to_lowercase(), rest.first().map(|next| next.text.to_lowercase()).unwrap_or_default());
    let is_before_per = next == "/" || next == "per";
    let is_before_second = ["s", "sec", "second", "ps"].contains(&next.as_str());
    let is_short = ["kb", "mb", "gb", "tb", "kib", "mib", "gib", "tib"].contains(&lower.as_str());
    let per_second = |unit: &str| BitRate::parse(&format!("1 {unit}")).ok().map(|rate| rate.0 as f64 / 8.0);
    if lower.ends_with("bps") {
        return Some((Unit { bytes: Some(per_second(word)?), period: Period::Seconds(1.0) }, 0));
    }
    let is_before_general = GENERAL.contains(&&*next) || FILLERS.contains(&&*next);
    // `tb_orders` is a name.
    if is_short && is_first && !(rest.is_empty() || is_before_per || is_before_second || is_before_general) {
        return None;
    }
    let bytes = if lower.ends_with("bit") || lower.ends_with("bits") {
        per_second(&lower)?
    } else if next == "/" && (is_short || lower == "b") {
        per_second(&format!("{word}/s"))?
    } else if is_short || lower.ends_with("byte") || lower.ends_with("bytes") {
        Bytes::parse(&format!("1 {lower}")).ok()?.0 as f64
    } else {
        return None;
    };
    let period = if is_before_second { Period::Seconds(1.0) } else { Period::Unstated };
    Some((Unit { bytes: Some(bytes), period }, is_before_second.into()))
}

/// The value of the label that most likely names the database.
fn label(labels: &str) -> Option<&str> {
    let pairs = labels.split([',', '}']).filter_map(|pair| pair.split_once('='));
    let value_of = |key| pairs.clone().find(|pair| pair.0.trim() == key).map(|pair| pair.1.trim_matches([' ', '"']));
    ["stream", "datname", "database", "db", "server", "instance", "host", "job"].into_iter().find_map(value_of)
}

/// Splits at punctuation and in `camelCase`, but not in `MiB` or `kB`. A slash is a word.
fn words(text: &str) -> Vec<Word<'_>> {
    let chinese = |at: usize| CHINESE.iter().find(|(phrase, _)| text[at..].starts_with(phrase));
    let (mut words, mut offset) = (Vec::new(), 0);
    while let Some(first) = text[offset..].chars().next() {
        if let Some((phrase, meaning)) = chinese(offset) {
            words.push(Word { offset, text: meaning });
            offset += phrase.len();
            continue;
        }
        let ends_word = |&(at, c): &(usize, char)| {
            let follows_lower_case =
                at >= 2 && text.as_bytes()[offset + at - 2..][..2].iter().all(u8::is_ascii_lowercase);
            !first.is_alphanumeric()
                || !c.is_alphanumeric()
                || c.is_ascii() != first.is_ascii()
                || chinese(offset + at).is_some()
                || (c.is_uppercase() && follows_lower_case)
        };
        let end = text[offset..].char_indices().skip(1).find(ends_word).map_or(text.len(), |(at, _)| offset + at);
        words.extend((first.is_alphanumeric() || first == '/').then(|| Word { offset, text: &text[offset..end] }));
        offset = end;
    }
    words
}
