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

/// If a line is an item of a list: its number, if it has one, and its words.
fn item(line: &str) -> Option<(Option<u8>, &str)> {
    let (marker, words) = line.split_once(' ')?;
    let number = marker.strip_suffix('.').and_then(|number| number.parse().ok());
    (number.is_some() || ["-", "*"].contains(&marker)).then_some((number, words))
}

/// Joins the lines of each paragraph and list item. Chinese has no space between its lines.
fn unwrapped(text: &str) -> String {
    let (mut joined, mut is_open) = (String::new(), false);
    for line in text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")) {
        let is_wide = |c: char| c >= '\u{3000}';
        // A wrapped sentence may put a number and its full stop at the start of a line.
        let is_in_list = joined.lines().last().and_then(item).is_some();
        let starts_item = item(&line).is_some_and(|(number, _)| is_in_list || number.is_none_or(|number| number == 1));
        joined += match () {
            () if joined.is_empty() || line.is_empty() => "",
            () if !is_open || starts_item => "\n",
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
    /// A numbered list has its first number.
    List {
        start: Option<u8>,
        items: Vec<Message>,
    },
}

impl Block {
    pub fn all(text: &Message, lang: Lang) -> Vec<Self> {
        let (mut blocks, own) = (Vec::new(), |words: &str| Message::new(words.into(), words.into()));
        for line in text.localize(lang).lines() {
            match (item(line), blocks.last_mut()) {
                (None, _) => blocks.push(Self::Paragraph(own(line))),
                (Some((number, words)), Some(Self::List { start, items })) if number.is_some() == start.is_some() => {
                    items.push(own(words));
                }
                (Some((start, words)), _) => blocks.push(Self::List { start, items: vec![own(words)] }),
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
    // A figure at the start of a paragraph must not pass for the number of an item.
    let indent = if item(text).is_none() && item(&filled).is_some() { " " } else { "" };
    Ok(format!("{indent}{}", filled.split("**").enumerate().map(run).collect::<String>()))
}
