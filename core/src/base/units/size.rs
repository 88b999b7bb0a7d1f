use serde::{Deserialize, Serialize};

use super::{Decimal, not_a, split_prefix, too_large, with_prefix};
use crate::base::{Lang, Localize, Problem, excerpt};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Bytes(pub u128);

impl Bytes {
    /// The largest size that can be written: one exabyte.
    pub(crate) const MAX: Self = Self(10u128.pow(18));

    /// The exact size, as a scenario would state it.
    pub(crate) fn literal(self) -> String {
        let unit = [(30, "GiB"), (20, "MiB"), (10, "KiB")]
            .into_iter()
            .find(|unit| self.0 > 0 && self.0.trailing_zeros() >= unit.0);
        let (bits, name) = unit.unwrap_or((0, "B"));
        format!("{} {name}", self.0 >> bits)
    }

    pub(crate) fn parse(text: &str) -> Result<Self, Problem> {
        let unreadable = || not_a(text, say!("a size", "有效的大小"), "500 GB, 1.5 TB, 16 GiB");
        let (number, unit) = Decimal::split(text).ok_or_else(unreadable)?;
        let (multiplier, rest) = split_prefix(unit);
        let is = |word: &str| rest.eq_ignore_ascii_case(word);
        if is("bit") || is("bits") || (rest == "b" && unit.starts_with(|c: char| c.is_ascii_uppercase())) {
            let cause = say!(
                "“{text}” is in bits, and a size is in bytes.",
                "“{text}”的单位是比特，而大小应以字节计。",
                text = excerpt(text)
            );
            return Err(
                Problem::new(cause).hint(say!("Write a capital B, as in 500 GB.", "请用大写的 B，例如 500 GB。"))
            );
        }
        if !["", "b", "byte", "bytes", "字节"].into_iter().any(is) {
            return Err(unreadable());
        }
        if multiplier == 1 && !number.is_whole() {
            let cause =
                say!("“{text}” is not a whole number of bytes.", "“{text}”不是整数个字节。", text = excerpt(text));
            return Err(Problem::new(cause).hint(say!(
                "Add a unit, as in 1.5 TB, or remove the dot if it separates thousands.",
                "请加上单位（如 1.5 TB）；若这个点是千位分隔符，请删去。"
            )));
        }
        number.times(multiplier).map(Self).filter(|size| *size <= Self::MAX).ok_or_else(|| too_large(text))
    }
}

impl Localize for Bytes {
    fn localize(&self, _: Lang) -> String {
        with_prefix(self.0 as f64, "B")
    }
}
