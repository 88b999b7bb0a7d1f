//! A lesson's text. Its markup is paragraphs, lists, `**stress**` and `{figure}`, and anything else stays text.

use crate::base::{Lang, Localize, Message, Problem, Stress};
use crate::scenario::{Field, Kind, Name, Node, Param, Section, field, section};

section! {
    struct Languages {
        en: Option<Name> = field("English", "英文", "The text in English.", "英文文本。"),
        zh: Option<Name> = field("Chinese", "中文", "The text in Chinese.", "中文文本。"),
    }
}

/// English, then Chinese, with a line for each paragraph and list item. One text, or one language, serves for both.
pub(super) struct Words([String; 2]);

impl Param for Words {
    const KIND: Kind = Kind::Text;
    const NEEDS_VALUE: bool = true;

    fn read(node: Option<&Node>, field: &Field) -> Result<Self, Problem> {
        let Languages { en, zh } = match node.filter(|node| node.entries().is_some()) {
            Some(table) => Languages::from_node(table)?,
            None => Languages { en: Some(Name::read(node, field)?), zh: None },
        };
        let en = en.or(zh.clone()).map_or_else(|| Name::read(None, field), Ok)?;
        Ok(Self([en.clone(), zh.unwrap_or(en)].map(|text| unwrapped(&text.0))))
    }
}

impl Param for Vec<Words> {
    const KIND: Kind = Kind::Values(&Kind::Text);
    const NEEDS_VALUE: bool = false;

    fn read(node: Option<&Node>, field: &Field) -> Result<Self, Problem> {
        let items = node.map_or(&[][..], |node| node.items().unwrap_or(std::slice::from_ref(node)));
        let read = |(index, item)| Words::read(Some(item), field).map_err(|problem| problem.within(index));
        items.iter().enumerate().map(read).collect()
    }
}

impl Words {
    /// The text as it stands, for a label, which has no markup.
    pub fn plain(&self) -> Message {
        let [en, zh] = self.0.each_ref().map(|text| text.replace('\n', " ").localize(Lang::En));
        Message::new(en, zh)
    }

    pub fn fill(&self, figure: &dyn Fn(&str) -> Result<Message, Problem>) -> Result<Message, Problem> {
        let filled = |text: &str, lang| {
            text.lines().map(|line| fill(line, lang, figure)).collect::<Result<Vec<_>, _>>().map(|all| all.join("\n"))
        };
        Ok(Message::new(filled(&self.0[0], Lang::En)?, filled(&self.0[1], Lang::Zh)?))
    }
}

/// Whether a line is a numbered item of a list, and its words, if it is an item.
fn item(line: &str) -> Option<(bool, &str)> {
    let (marker, words) = line.split_once(' ')?;
    let is_number = marker.strip_suffix('.').is_some_and(|number| number.parse::<u8>().is_ok());
    (is_number || ["-", "*"].contains(&marker)).then_some((is_number, words))
}

/// Joins the lines of each paragraph and list item. Chinese has no space between its lines.
fn unwrapped(text: &str) -> String {
    let (mut joined, mut is_open) = (String::new(), false);
    for line in text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")) {
        let is_wide = |c: char| c >= '\u{3000}';
        joined += match () {
            () if joined.is_empty() || line.is_empty() => "",
            () if !is_open || item(&line).is_some() => "\n",
            () if joined.ends_with(is_wide) && line.starts_with(is_wide) => "",
            () => " ",
        };
        joined += &line;
        is_open = !line.is_empty();
    }
    joined
}

/// A part of a lesson's text, in one language.
pub enum Block {
    Paragraph(Message),
    List { is_numbered: bool, items: Vec<Message> },
}

impl Block {
    pub fn all(text: &Message, lang: Lang) -> Vec<Self> {
        let (mut blocks, own) = (Vec::new(), |words: &str| Message::new(words.into(), words.into()));
        for line in text.localize(lang).lines() {
            match (item(line), blocks.last_mut()) {
                (None, _) => blocks.push(Self::Paragraph(own(line))),
                (Some((kind, words)), Some(Self::List { is_numbered, items })) if kind == *is_numbered => {
                    items.push(own(words));
                }
                (Some((is_numbered, words)), _) => blocks.push(Self::List { is_numbered, items: vec![own(words)] }),
            }
        }
        blocks
    }
}

fn fill(text: &str, lang: Lang, figure: &dyn Fn(&str) -> Result<Message, Problem>) -> Result<String, Problem> {
    let is_name = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "_.".contains(c));
    let mut pieces = text.split('{');
    let mut filled = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        filled += &match piece.split_once('}').filter(|(name, _)| is_name(name)) {
            Some((name, rest)) => figure(name)?.get(lang) + rest,
            None => format!("{{{piece}"),
        };
    }
    let run =
        |(index, run): (usize, &str)| if index % 2 == 1 { Stress(run).localize(lang) } else { run.localize(lang) };
    Ok(filled.split("**").enumerate().map(run).collect())
}
