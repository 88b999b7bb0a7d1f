//! The formats in which the worksheet and the plan of timeouts are exported. Users' names stay plain text in each.

use serde::Serialize;

use crate::base::{Lang, Message, Text};
use crate::report::csv_line;

#[derive(Clone, Copy, PartialEq)]
pub enum SheetFormat {
    Markdown,
    Csv,
    Json,
}

impl SheetFormat {
    pub const ALL: [Self; 3] = [Self::Markdown, Self::Csv, Self::Json];

    pub fn name(self) -> &'static str {
        ["Markdown", "CSV", "JSON"][self as usize]
    }

    pub fn extension(self) -> &'static str {
        ["md", "csv", "json"][self as usize]
    }
}

pub(super) struct Markdown {
    lang: Lang,
    pub text: String,
}

impl Markdown {
    pub fn new(heading: Text, title: Option<&String>, lang: Lang) -> Self {
        let heading = title
            .map_or(Message::of(&heading), |title| say!("{heading}: {title}", "{heading}：{title}", heading, title));
        let mut markdown = Self { lang, text: String::new() };
        markdown.text = format!("# {}\n", markdown.plain(&heading));
        markdown
    }

    fn plain(&self, words: &Message) -> String {
        let escaped = |c| "\\`*_[]<>|#~&$!".contains(c).then_some('\\').into_iter().chain([c]);
        words.get(self.lang).chars().flat_map(escaped).collect()
    }

    pub fn heading(&mut self, heading: Message) {
        self.text += &format!("\n## {}\n", self.plain(&heading));
    }

    pub fn paragraph(&mut self, words: &Message) {
        self.text += &format!("\n{}\n", self.plain(words));
    }

    /// The first row is the headings. A table with no other row is left out.
    pub fn table(&mut self, rows: &[Vec<Message>]) {
        let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
        let mut lines: Vec<_> =
            rows.iter().map(|row| line(row.iter().map(|cell| self.plain(cell)).collect())).collect();
        if let [headings, _, ..] = rows {
            lines.insert(1, line(vec!["---".into(); headings.len()]));
            self.text += &format!("\n{}", lines.concat());
        }
    }
}

/// The byte order mark tells Excel that the file is UTF-8.
pub(super) fn csv(rows: &[Vec<Message>], lang: Lang) -> String {
    let lines = rows.iter().map(|row| csv_line(row.iter().map(|cell| cell.get(lang))));
    ["\u{feff}".to_owned()].into_iter().chain(lines).collect()
}

pub(super) fn json(sheet: &impl Serialize) -> String {
    serde_json::to_string_pretty(sheet).expect("a sheet is plain data") + "\n"
}
