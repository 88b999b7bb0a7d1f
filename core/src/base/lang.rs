//! English and Simplified Chinese. No sentence can be built without both.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A language that Drillboard speaks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Lang {
    /// English.
    #[default]
    En,
    /// Simplified Chinese.
    Zh,
}

impl Lang {
    pub(crate) fn pick<T>(self, en: T, zh: T) -> T {
        match self {
            Self::En => en,
            Self::Zh => zh,
        }
    }
}

/// Fixed words: English, then Chinese.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Text(pub &'static str, pub &'static str);

impl Text {
    pub fn get(self, lang: Lang) -> &'static str {
        lang.pick(self.0, self.1)
    }
}

/// A sentence with its values filled in. Build one with [`say!`](crate::say).
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Message {
    en: Box<str>,
    zh: Box<str>,
}

/// Opens and closes a stressed run. Users' text cannot hold it: control characters are replaced.
const STRESS: char = '\u{2}';

impl Message {
    pub fn new(en: String, zh: String) -> Self {
        Self { en: en.into(), zh: zh.into() }
    }

    /// Kept out of line: hundreds of sentences call it, and each copy would be downloaded.
    #[inline(never)]
    pub fn write(en: fmt::Arguments, zh: fmt::Arguments) -> Self {
        Self::new(en.to_string(), zh.to_string())
    }

    pub fn of(value: &(impl Localize + ?Sized)) -> Self {
        Self::new(value.localize(Lang::En), value.localize(Lang::Zh))
    }

    /// For a phrase that stands alone, as in a table.
    pub(crate) fn capitalized(mut self) -> Self {
        self.en.get_mut(..1).into_iter().for_each(str::make_ascii_uppercase);
        self
    }

    pub fn get(&self, lang: Lang) -> String {
        self.runs(lang).map(|(words, _)| words).collect()
    }

    /// The sentence in runs, each with whether it is stressed.
    pub fn runs(&self, lang: Lang) -> impl Iterator<Item = (&str, bool)> {
        lang.pick(&self.en, &self.zh).split(STRESS).zip([false, true].into_iter().cycle())
    }

    /// Takes the English of this message and the Chinese of the other.
    pub(crate) fn in_chinese(self, other: Self) -> Self {
        Self { zh: other.zh, ..self }
    }

    /// This sentence, followed by another.
    pub fn then(self, next: impl Localize) -> Self {
        crate::say!("{first} {next}", "{first}{next}", first = self, next)
    }
}

/// A value that can be written in either language.
pub trait Localize {
    fn localize(&self, lang: Lang) -> String;
}

/// A value in a sentence of one language.
pub struct Spoken<'a>(pub &'a dyn Localize, pub Lang);

impl fmt::Display for Spoken<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0.localize(self.1))
    }
}

/// Builds a [`Message`]. A value is `name = expression`, or a variable. Both templates must use every value, or the
/// build fails.
#[doc(hidden)]
#[macro_export]
macro_rules! say {
    (@value $name:ident) => { $name };
    (@value $name:ident $value:expr) => { $value };
    ($en:literal, $zh:literal $(, $name:ident $(= $value:expr)?)* $(,)?) => {{
        let ($($name,)*) = ($(&$crate::say!(@value $name $($value)?),)*);
        $crate::base::Message::write(
            format_args!($en $(, $name = $crate::base::Spoken(&$name, $crate::base::Lang::En))*),
            format_args!($zh $(, $name = $crate::base::Spoken(&$name, $crate::base::Lang::Zh))*),
        )
    }};
}

/// A value that a front end may set in bold.
pub(crate) struct Stress<T>(pub T);

impl<T: Localize> Localize for Stress<T> {
    fn localize(&self, lang: Lang) -> String {
        format!("{STRESS}{}{STRESS}", self.0.localize(lang))
    }
}

/// A label in the middle of a sentence.
#[derive(Clone, Copy)]
pub(crate) struct Lower(pub Text);

impl Localize for Lower {
    fn localize(&self, lang: Lang) -> String {
        self.0.get(lang).to_ascii_lowercase()
    }
}

/// "a, b, c and 7 more".
pub(crate) struct Few<T>(pub Vec<T>);

impl<T: Localize> Localize for Few<T> {
    fn localize(&self, lang: Lang) -> String {
        const SHOWN: usize = 4;
        let named = join(self.0.iter().take(SHOWN), lang);
        match self.0.len().saturating_sub(SHOWN) {
            0 => named,
            more => lang.pick(format!("{named} and {more} more"), format!("{named} 及另外 {more} 个")),
        }
    }
}

/// Every item, with the language's list comma between.
pub(crate) fn list<T: Localize>(items: impl IntoIterator<Item = T> + Clone) -> Message {
    Message::new(join(items.clone(), Lang::En), join(items, Lang::Zh))
}

fn join<T: Localize>(items: impl IntoIterator<Item = T>, lang: Lang) -> String {
    let words: Vec<_> = items.into_iter().map(|item| item.localize(lang)).collect();
    words.join(lang.pick(", ", "、"))
}

/// A count with its noun: the English singular and plural, then the Chinese with its measure word.
pub(crate) struct Counted(pub usize, pub [&'static str; 3]);

impl Localize for Counted {
    fn localize(&self, lang: Lang) -> String {
        let Self(count, [one, many, zh]) = *self;
        format!("{} {}", count.localize(lang), lang.pick(if count == 1 { one } else { many }, zh))
    }
}

/// A number of rows, which may be far past what memory could hold.
pub(crate) fn rows(count: impl Into<u128>) -> Message {
    match count.into() {
        1 => crate::say!("1 row", "1 行"),
        count => crate::say!("{count} rows", "{count} 行", count),
    }
}

impl Localize for Message {
    fn localize(&self, lang: Lang) -> String {
        lang.pick(&self.en, &self.zh).to_string()
    }
}

impl Localize for Text {
    fn localize(&self, lang: Lang) -> String {
        self.get(lang).into()
    }
}

/// Users' text, which must not steer a terminal.
impl Localize for str {
    fn localize(&self, _: Lang) -> String {
        self.replace(char::is_control, "\u{fffd}")
    }
}

impl Localize for String {
    fn localize(&self, lang: Lang) -> String {
        self.as_str().localize(lang)
    }
}

impl<T: Localize + ?Sized> Localize for &T {
    fn localize(&self, lang: Lang) -> String {
        T::localize(self, lang)
    }
}

impl Localize for u128 {
    fn localize(&self, _: Lang) -> String {
        let mut digits = self.to_string();
        for at in (1..digits.len()).rev().skip(2).step_by(3) {
            digits.insert(at, ',');
        }
        digits
    }
}

impl Localize for u64 {
    fn localize(&self, lang: Lang) -> String {
        u128::from(*self).localize(lang)
    }
}

impl Localize for usize {
    fn localize(&self, lang: Lang) -> String {
        (*self as u128).localize(lang)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_follow_the_language_and_stress_stays_out_of_plain_text() {
        let rows = Counted(1_234_567, ["row", "rows", "行"]);
        let message = say!("Read {rows}.", "读取了 {rows}。", rows = Stress(rows));
        assert_eq!(message.get(Lang::En), "Read 1,234,567 rows.");
        let runs: Vec<_> = message.runs(Lang::Zh).collect();
        assert_eq!(runs, [("读取了 ", false), ("1,234,567 行", true), ("。", false)]);
    }

    #[test]
    fn users_text_carries_no_control_characters() {
        assert_eq!(Message::of("a\u{1b}[31m\u{2}").get(Lang::En), "a\u{fffd}[31m\u{fffd}");
    }
}
