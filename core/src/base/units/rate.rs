use serde::{Deserialize, Serialize};

use super::{Bytes, Decimal, SimTime, not_a, split_prefix, too_large, with_prefix};
use crate::base::{Lang, Localize, Message, Problem, excerpt};

/// Bits per second.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct BitRate(pub u64);

impl BitRate {
    /// 100 Tbit/s. The link's integer arithmetic has room for this over the longest run.
    pub(crate) const MAX: Self = Self(10u64.pow(14));

    pub(crate) fn parse(text: &str) -> Result<Self, Problem> {
        let unreadable = || not_a(text, say!("a data rate", "有效的数据速率"), "10 Gbit/s, 10 Gbps, 30 MB/s");
        let (number, unit) = Decimal::split(text).ok_or_else(unreadable)?;
        let (multiplier, rest) = split_prefix(unit);
        let prefix = &unit[..unit.len() - rest.len()];
        let capital = prefix.starts_with(|c: char| c.is_ascii_uppercase());
        let bits_each = match (rest, rest.to_ascii_lowercase().replace(' ', "").as_str()) {
            (_, "bit/s" | "bits/s" | "bit/sec" | "bit" | "bits") | ("bps", _) => 1,
            ("b" | "b/s", _) if capital => 1,
            ("B/s" | "B/sec" | "Bps", _) | (_, "byte/s" | "bytes/s") => 8,
            (_, "" | "b" | "b/s" | "bps" | "/s") if number.times(multiplier) == Some(0) => 0,
            (_, "" | "b" | "b/s" | "bps" | "/s") => return Err(ambiguous(text, unit, prefix)),
            _ => return Err(unreadable()),
        };
        let bits = number.times(multiplier * bits_each).filter(|bits| *bits <= Self::MAX.0.into());
        bits.map(|bits| Self(bits as u64)).ok_or_else(|| too_large(text))
    }

    /// How long `size` takes at this rate. There is no answer if the rate is zero.
    pub(crate) fn time_for(self, size: Bytes) -> Option<SimTime> {
        (self.0 > 0).then(|| SimTime::from_seconds(size.0 as f64 * 8.0 / self.0 as f64))
    }

    /// The rate in bytes per second, with the time that 1 TB takes.
    pub(crate) fn in_bytes(self) -> Option<Message> {
        let time = self.time_for(Bytes(10u128.pow(12)))?;
        let bytes = with_prefix(self.0 as f64 / 8.0, "B/s");
        Some(say!("{bytes}, or 1 TB in {time}", "即 {bytes}，传 1 TB 需 {time}", bytes, time))
    }

    /// Every digit, as a scenario file would hold it.
    pub(crate) fn literal(self) -> String {
        let (scale, prefix) = [(1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")]
            .into_iter()
            .find(|(scale, _)| self.0 as f64 >= *scale)
            .unwrap_or((1.0, ""));
        format!("{} {prefix}bit/s", self.0 as f64 / scale)
    }
}

fn ambiguous(text: &str, unit: &str, prefix: &str) -> Problem {
    let text = text.trim();
    let number = excerpt(text[..text.len() - unit.len()].trim_end());
    let prefix = prefix.to_ascii_uppercase().replace('I', "i");
    problem!(
        "“{text}” is ambiguous: it could be {number} {prefix}bit/s (bits) or {number} {prefix}B/s (bytes, eight times as much).",
        "“{text}”有歧义：可能是 {number} {prefix}bit/s（比特），也可能是 {number} {prefix}B/s（字节，为前者的八倍）。",
        text = excerpt(text),
        number,
        prefix,
    )
        .hint(say!("Write the unit in full, as in 10 Gbit/s or 30 MB/s.", "请写全单位，例如 10 Gbit/s 或 30 MB/s。"))
}

impl Localize for BitRate {
    fn localize(&self, _: Lang) -> String {
        with_prefix(self.0 as f64, "bit/s")
    }
}

/// Events per second.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(crate) struct EventRate(pub f64);

impl EventRate {
    pub fn parse(text: &str) -> Result<Self, Problem> {
        let rate = Decimal::split(text).and_then(|(count, rest)| {
            let period = SimTime::unit(rest.strip_prefix('/')?.trim())?;
            Some(count.to_f64() / period.seconds())
        });
        match rate {
            Some(rate) if rate.is_finite() => Ok(Self(rate)),
            Some(_) => Err(too_large(text)),
            None => Err(not_a(text, say!("a rate of events", "有效的事件频率"), "280/s, 6/min, 3/h, 2/d")),
        }
    }
}
