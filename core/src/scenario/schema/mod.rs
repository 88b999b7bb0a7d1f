//! Parameter declarations. Reading, validation, patches, the form and the field reference all follow from them.

mod daily;
mod design;
mod follow;
mod form;
mod outline;
mod read;
mod refer;
mod scalar;

pub(crate) use daily::Daily;
pub use design::DesignChange;
pub use outline::Parameter;
pub(crate) use outline::stated;
pub(crate) use read::{Param, Reader, Section, Stated, unknown_field, values};
pub(crate) use refer::references;
pub(crate) use scalar::{Name, OrNone, Scalar, choose};

use crate::base::Text;

#[derive(Clone, Copy, Debug)]
pub enum Kind {
    Text,
    Flag,
    Count,
    Number,
    Share,
    Size,
    Rate,
    Duration,
    Moment,
    EventRate,
    Choice(&'static [Choice]),
    Values(&'static Kind),
    /// One value, or steps over the day.
    Daily(&'static Kind),
    /// Figures, each with a value.
    Bounds,
    Table(&'static [Field]),
    List(&'static [Field]),
}

#[derive(Clone, Copy, Debug)]
pub struct Choice {
    pub word: &'static str,
    pub label: Text,
}

/// Where a field stands in the form.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Main,
    /// A list whose items are added in the lab's picture.
    Drawn,
    Folded,
    /// Only in the TOML.
    Hidden,
}

/// Whose a field is. Each option has its own design, and all share the study's question and facts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner {
    Option,
    Study,
    /// The study says which items the list has. Each of their fields has its own owner.
    StudyNamesItems,
    /// The list's items with one of these actions are the study's, and the others are the option's.
    StudyHasActions(&'static [&'static str]),
}

#[derive(Clone, Copy, Debug)]
pub struct Field {
    pub key: &'static str,
    pub kind: Kind,
    pub label: Text,
    pub help: Text,
    pub required: bool,
    /// Written as the user would write it, as are the bounds below.
    pub default: Option<&'static str>,
    /// What it means to leave the field out, where there is no default.
    pub absent: Text,
    pub least: Option<&'static str>,
    pub most: Option<&'static str>,
    pub place: Place,
    pub owner: Owner,
    slider: Option<(&'static str, &'static str)>,
    /// Words for true and false, which make a flag a two-way switch.
    pub sides: Option<(Text, Text)>,
    /// The vendor's name for this setting.
    setting: Option<&'static str>,
    /// That name does not apply while this sibling holds this word.
    setting_unless: Option<(&'static str, &'static str)>,
    /// The field may be given only when this sibling holds one of these words.
    pub only_when: Option<(&'static str, &'static [&'static str])>,
    /// The form shows the field only while the field at this path holds this word.
    shown_when: Option<(&'static str, &'static str)>,
    /// Blanks around its text count.
    is_verbatim: bool,
    /// Entering a value in the form clears these siblings.
    excludes: &'static [&'static str],
    /// While this sibling flag is true the field has no effect, as the words say.
    ignored_when: Option<(&'static str, Text)>,
    /// How the value reads in its list item's one-line summary, with `{}` for the value.
    brief: Option<Text>,
    /// For a list: the words on its Add button, and the new item, with `#` for a number that makes its name unique
    /// and `@` for a name that it may refer to.
    pub fresh: Option<(Text, &'static str)>,
    /// The field holds the name of an item of one of these lists, or else one of `words`.
    refers: &'static [&'static str],
    words: &'static [Choice],
    /// The item that holds it is about the item that it refers to, and is removed with that.
    pub is_subject: bool,
    /// The field names a part of the item that its sibling `to` names. That item lists its parts under the same key.
    names_part: bool,
    /// In an item that has observations, leaving the field out means that the user has not confirmed it.
    needs_confirming: bool,
    /// The field's values are changes to the scenario, as `PATH=VALUE`.
    holds_changes: bool,
    /// The field is a name that other fields refer to.
    pub is_identity: bool,
    /// Leaving it out means that it is not known yet, so an option that lacks it takes the present design's value.
    pub is_measured: bool,
    /// The field has no effect unless the scenario gives one of these fields, anywhere.
    pub(crate) works_through: &'static [&'static str],
    /// A note for each choice, which the form shows under the field.
    notes: &'static [Text],
}

/// Begins a declaration with the label and the help, each in English and Chinese.
pub(crate) const fn field(
    label: &'static str,
    label_zh: &'static str,
    help: &'static str,
    help_zh: &'static str,
) -> Field {
    Field {
        key: "",
        kind: Kind::Text,
        label: Text(label, label_zh),
        help: Text(help, help_zh),
        required: false,
        default: None,
        absent: Text("none", "无"),
        least: None,
        most: None,
        place: Place::Folded,
        owner: Owner::Option,
        slider: None,
        sides: None,
        setting: None,
        setting_unless: None,
        only_when: None,
        shown_when: None,
        is_verbatim: false,
        excludes: &[],
        ignored_when: None,
        brief: None,
        fresh: None,
        refers: &[],
        words: &[],
        is_subject: false,
        names_part: false,
        needs_confirming: false,
        holds_changes: false,
        is_identity: false,
        is_measured: false,
        works_through: &[],
        notes: &[],
    }
}

impl Field {
    pub(crate) const fn declare<T: Param>(self, key: &'static str) -> Self {
        let key = match key.as_bytes() {
            [b'r', b'#', ..] => key.split_at(2).1,
            // The field is declared, but shared code reads its value.
            [b'_', ..] => key.split_at(1).1,
            _ => key,
        };
        Self { key, kind: T::KIND, required: T::NEEDS_VALUE && self.default.is_none(), ..self }
    }

    pub(crate) const fn or(self, default: &'static str) -> Self {
        Self { default: Some(default), ..self }
    }

    pub(crate) const fn absent(self, en: &'static str, zh: &'static str) -> Self {
        Self { absent: Text(en, zh), ..self }
    }

    pub(crate) const fn least(self, least: &'static str) -> Self {
        Self { least: Some(least), ..self }
    }

    pub(crate) const fn range(self, least: &'static str, most: &'static str) -> Self {
        Self { most: Some(most), ..self.least(least) }
    }

    pub(crate) const fn main(self) -> Self {
        Self { place: Place::Main, ..self }
    }

    pub(crate) const fn drawn(self) -> Self {
        Self { place: Place::Drawn, ..self }
    }

    /// Marks part of the question or of its facts, which is the same in every option.
    pub(crate) const fn shared(self) -> Self {
        Self { owner: Owner::Study, ..self }
    }

    pub(crate) const fn shared_items(self) -> Self {
        Self { owner: Owner::StudyNamesItems, ..self }
    }

    pub(crate) const fn shared_actions(self, actions: &'static [&'static str]) -> Self {
        Self { owner: Owner::StudyHasActions(actions), ..self }
    }

    pub(crate) const fn refers(self, lists: &'static [&'static str]) -> Self {
        Self { refers: lists, ..self }
    }

    pub(crate) const fn about(self, lists: &'static [&'static str]) -> Self {
        Self { is_subject: true, ..self.refers(lists) }
    }

    pub(crate) const fn part(self) -> Self {
        Self { names_part: true, ..self }
    }

    pub(crate) const fn confirmed(self) -> Self {
        Self { needs_confirming: true, ..self }
    }

    pub(crate) const fn changes(self) -> Self {
        Self { holds_changes: true, ..self }
    }

    pub(crate) const fn or_one_of(self, words: &'static [Choice]) -> Self {
        Self { words, ..self }
    }

    pub(crate) const fn measured(self) -> Self {
        Self { is_measured: true, ..self }
    }

    pub(crate) const fn works_through(self, keys: &'static [&'static str]) -> Self {
        Self { works_through: keys, ..self }
    }

    pub(crate) const fn identity(self) -> Self {
        Self { is_identity: true, ..self }
    }

    pub(crate) const fn notes(self, notes: &'static [Text]) -> Self {
        Self { notes, ..self }
    }

    pub(crate) const fn hidden(self) -> Self {
        Self { place: Place::Hidden, ..self }
    }

    pub(crate) const fn slider(self, from: &'static str, to: &'static str) -> Self {
        Self { slider: Some((from, to)), ..self.main() }
    }

    pub(crate) const fn sides(self, on: Text, off: Text) -> Self {
        Self { sides: Some((on, off)), ..self.main() }
    }

    pub(crate) const fn setting(self, name: &'static str) -> Self {
        Self { setting: Some(name), ..self }
    }

    pub(crate) const fn unless(self, sibling_and_word: (&'static str, &'static str)) -> Self {
        Self { setting_unless: Some(sibling_and_word), ..self }
    }

    pub(crate) const fn only_when(self, sibling: &'static str, words: &'static [&'static str]) -> Self {
        Self { only_when: Some((sibling, words)), ..self }
    }

    pub(crate) const fn shown_when(self, path: &'static str, word: &'static str) -> Self {
        Self { shown_when: Some((path, word)), ..self }
    }

    pub(crate) const fn verbatim(self) -> Self {
        Self { is_verbatim: true, ..self }
    }

    pub(crate) const fn excludes(self, siblings: &'static [&'static str]) -> Self {
        Self { excludes: siblings, ..self }
    }

    pub(crate) const fn ignored_when(self, sibling: &'static str, why: Text) -> Self {
        Self { ignored_when: Some((sibling, why)), ..self }
    }

    pub(crate) const fn brief(self, en: &'static str, zh: &'static str) -> Self {
        Self { brief: Some(Text(en, zh)), ..self }
    }

    pub(crate) const fn fresh(self, en: &'static str, zh: &'static str, item: &'static str) -> Self {
        Self { fresh: Some((Text(en, zh), item)), ..self }
    }
}

/// Declares a table of a scenario: its struct, its fields, and how the one is read through the other.
macro_rules! section {
    ($($(#[$meta:meta])* struct $name:ident { $($(#[$field_meta:meta])* $key:ident: $type:ty = $field:expr,)* })*) => {$(
        $(#[$meta])*
        pub(crate) struct $name {
            $($(#[$field_meta])* pub $key: $type,)*
        }

        impl $crate::scenario::Section for $name {
            const FIELDS: &'static [$crate::scenario::Field] = &[$($field.declare::<$type>(stringify!($key)),)*];
        }

        impl $crate::scenario::Param for $name {
            const KIND: $crate::scenario::Kind = $crate::scenario::Kind::Table(<Self as $crate::scenario::Section>::FIELDS);
            const NEEDS_VALUE: bool = false;

            fn read(node: Option<&$crate::scenario::Node>, _: &$crate::scenario::Field) -> Result<Self, $crate::base::Problem> {
                let mut reader = $crate::scenario::Reader::new(node, <Self as $crate::scenario::Section>::FIELDS)?;
                Ok(Self { $($key: reader.next()?,)* })
            }
        }
    )*};
}

/// Declares an enum whose variants are words in a scenario or a report.
macro_rules! choice {
    ($(#[$meta:meta])* enum $name:ident { $($(#[$variant_meta:meta])* $variant:ident = $word:literal, $en:literal, $zh:literal;)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub(crate) enum $name {
            $($(#[$variant_meta])* $variant,)*
        }

        impl $name {
            pub const ALL: &'static [Self] = &[$(Self::$variant,)*];
            pub const CHOICES: &'static [$crate::scenario::Choice] =
                &[$($crate::scenario::Choice { word: $word, label: $crate::base::Text($en, $zh) },)*];

            #[allow(dead_code, reason = "some choices are only read")]
            pub fn choice(self) -> $crate::scenario::Choice {
                Self::CHOICES[self as usize]
            }
        }

        impl $crate::scenario::Scalar for $name {
            const KIND: $crate::scenario::Kind = $crate::scenario::Kind::Choice(Self::CHOICES);

            fn parse(text: &str) -> Result<Self, $crate::base::Problem> {
                Ok(Self::ALL[$crate::scenario::choose(Self::CHOICES, text)?])
            }
        }
    };
}

pub(crate) use {choice, section};
