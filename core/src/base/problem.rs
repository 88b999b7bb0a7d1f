//! What is wrong with an input, and where.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::base::{Lang, Localize, Message, Path, Segment};

/// A [`Problem`] whose cause is written as for `say!`.
macro_rules! problem {
    ($($sentence:tt)*) => { $crate::base::Problem::new(say!($($sentence)*)) };
}

/// A refusal of bad input: the cause, and where known its line, its field and a hint.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Problem {
    #[doc(hidden)]
    pub line: Option<usize>,
    #[doc(hidden)]
    pub path: Path,
    #[doc(hidden)]
    pub message: Message,
    #[doc(hidden)]
    pub hint: Option<Message>,
    #[doc(hidden)]
    pub request: Option<Box<Prompt>>,
}

/// What only the user can supply. Each front end has its own way to take it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Prompt {
    pub setting: Setting,
    /// The answers to choose from, if they are known.
    pub choices: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Setting {
    Column,
    DateOrder,
    KeyType,
    Reopenable,
    Rows,
    Shape,
    /// The scenario to import into.
    Target,
}

impl Problem {
    /// The place, the cause and the hint, as one line of text.
    pub fn describe(&self, lang: Lang) -> String {
        self.sentence().get(lang)
    }

    /// The line of the file, counted from 1.
    pub fn line(&self) -> Option<usize> {
        self.line
    }

    /// The field, as [`Document::set`](crate::Document::set) names it.
    pub fn field(&self) -> Option<String> {
        Some(self.path.to_string()).filter(|path| !path.is_empty())
    }

    /// The cause and the hint, without the place.
    #[doc(hidden)]
    pub fn advice(&self) -> Message {
        self.hint.iter().fold(self.message.clone(), Message::then)
    }

    #[doc(hidden)]
    pub fn sentence(&self) -> Message {
        let path = self.path.to_string();
        let place = match (self.line.map(|line| line.to_string()), path.is_empty()) {
            (None, true) => return self.advice(),
            (None, false) => Message::of(&path),
            (Some(line), true) => say!("Line {line}", "第 {line} 行", line),
            (Some(line), false) => say!("Line {line}, {path}", "第 {line} 行，{path}", line, path),
        };
        say!("{place}: {advice}", "{place}：{advice}", place, advice = self.advice())
    }

    pub(crate) fn new(message: impl Localize) -> Self {
        Self { line: None, path: Path::default(), message: Message::of(&message), hint: None, request: None }
    }

    pub(crate) fn hint(self, hint: impl Localize) -> Self {
        Self { hint: Some(Message::of(&hint)), ..self }
    }

    pub(crate) fn asking(self, setting: Setting) -> Self {
        self.offering(setting, Vec::new())
    }

    pub(crate) fn offering(self, setting: Setting, choices: Vec<String>) -> Self {
        Self { request: Some(Box::new(Prompt { setting, choices })), ..self }
    }

    pub(crate) fn on_line(self, line: usize) -> Self {
        Self { line: Some(line), ..self }
    }

    pub(crate) fn at(self, path: Path) -> Self {
        Self { path, ..self }
    }

    /// Puts a key or an index in front of the problem's path.
    pub(crate) fn within(mut self, segment: impl Into<Segment>) -> Self {
        self.path.0.insert(0, segment.into());
        self
    }

    /// Puts the path of the table in which the problem was found in front of its own.
    pub(crate) fn under(mut self, table: &Path) -> Self {
        self.path.0.splice(..0, table.0.iter().cloned());
        self
    }

    /// Hints at the known name nearest to `name`, or lists the known names if none is near.
    pub(crate) fn suggest<'a>(self, name: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        let known: Vec<_> = known.into_iter().collect();
        let bare = |name: &str| -> String {
            name.to_ascii_lowercase().chars().filter(|c| c.is_alphanumeric()).take(80).collect()
        };
        let likeness = |other: &str| strsim::jaro_winkler(&bare(name), &bare(other));
        let nearest = known.iter().map(|other| (likeness(other), other)).max_by(|a, b| a.0.total_cmp(&b.0));
        match nearest {
            None => self,
            Some((likeness, name)) if likeness > 0.75 => {
                self.hint(say!("Did you mean “{name}”?", "是不是“{name}”？", name))
            }
            Some(_) => {
                let names = crate::base::list(known.iter().take(30));
                self.hint(say!("Choose from: {names}.", "可选：{names}。", names))
            }
        }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.describe(Lang::En))
    }
}

impl std::error::Error for Problem {}

/// Users' text, cut to a length that fits in a message.
pub(crate) fn excerpt(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}
