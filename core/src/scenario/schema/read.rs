//! From parsed TOML to declared types. A problem gains its path on the way out.

use super::{Field, Kind, Scalar, field};
use crate::base::{Moment, Problem, excerpt, list};
use crate::scenario::Node;

pub(crate) trait Param: Sized {
    const KIND: Kind;
    const NEEDS_VALUE: bool;

    fn read(node: Option<&Node>, field: &Field) -> Result<Self, Problem>;
}

/// A table made by [`section!`](super::section).
pub(crate) trait Section: Param {
    const FIELDS: &'static [Field];

    fn from_node(node: &Node) -> Result<Self, Problem> {
        Self::read(Some(node), &field("", "", "", ""))
    }
}

/// Reads a table's fields in the order of their declarations.
pub(crate) struct Reader<'a> {
    table: &'a Node,
    fields: std::slice::Iter<'static, Field>,
}

impl<'a> Reader<'a> {
    pub fn new(node: Option<&'a Node>, fields: &'static [Field]) -> Result<Self, Problem> {
        let table = node.unwrap_or(Node::EMPTY);
        let entries = table.entries().ok_or_else(|| {
            problem!("This must be a table of fields.", "这里应当是由字段组成的表。").hint(say!(
                "Its fields are: {keys}.",
                "可用字段：{keys}。",
                keys = list(fields.iter().map(|field| field.key))
            ))
        })?;
        match entries.iter().find(|(key, _)| fields.iter().all(|field| field.key != key)) {
            Some((key, _)) => Err(unknown_field(key, fields).within(key.as_str())),
            None => Ok(Self { table, fields: fields.iter() }),
        }
    }

    /// Kept out of line: each section calls it for every field, and each copy would be downloaded.
    #[inline(never)]
    pub fn next<T: Param>(&mut self) -> Result<T, Problem> {
        let (field, node) = self.next_node()?;
        T::read(node, field).map_err(|problem| problem.within(field.key))
    }

    fn next_node(&mut self) -> Result<(&'static Field, Option<&'a Node>), Problem> {
        let field = self.fields.next().expect("the macro reads as many fields as it declares");
        let node = self.table.get(field.key);
        match field.only_when {
            Some((sibling, words)) if node.is_some() && !field.applies_in(self.table) => {
                let cause = say!(
                    "This applies only when {sibling} is one of: {words}.",
                    "仅当 {sibling} 为以下之一时才适用：{words}。",
                    sibling,
                    words = list(words)
                );
                Err(Problem::new(cause).hint(say!("Remove it.", "请删除它。")).within(field.key))
            }
            _ => Ok((field, node)),
        }
    }
}

pub(crate) fn unknown_field(key: &str, fields: &[Field]) -> Problem {
    problem!("There is no field “{key}” here.", "这里没有“{key}”字段。", key = excerpt(key))
        .suggest(key, fields.iter().map(|field| field.key))
}

impl<T: Scalar> Param for T {
    const KIND: Kind = <T as Scalar>::KIND;
    const NEEDS_VALUE: bool = true;

    fn read(node: Option<&Node>, field: &Field) -> Result<Self, Problem> {
        let value = T::parse(text_of(node, field)?)?;
        let bound = |text: Option<&'static str>| text.and_then(|text| Some((text, T::parse(text).ok()?)));
        match (bound(field.least), bound(field.most)) {
            (Some((least, bound)), _) if value < bound => Err(too_small(least)),
            (_, Some((most, bound))) if value > bound => Err(too_large(most)),
            _ => Ok(value),
        }
    }
}

fn text_of<'a>(node: Option<&'a Node>, field: &Field) -> Result<&'a str, Problem> {
    match (node.map(Node::scalar), field.default) {
        (Some(Some(text)), _) | (None, Some(text)) => Ok(text),
        (Some(None), _) => {
            Err(problem!("This takes one value, not a list or a table.", "这里只能填一个值，不能是列表或表。")
                .hint(field.help))
        }
        (None, None) => Err(problem!("“{label}” is missing.", "缺少“{label}”。", label = field.label).hint(field.help)),
    }
}

fn too_small(least: &str) -> Problem {
    problem!("It must be at least {least}.", "不能小于 {least}。", least)
}

fn too_large(most: &str) -> Problem {
    problem!("It must be at most {most}.", "不能大于 {most}。", most)
}

impl<T: Param> Param for Option<T> {
    const KIND: Kind = T::KIND;
    const NEEDS_VALUE: bool = false;

    fn read(node: Option<&Node>, field: &Field) -> Result<Self, Problem> {
        node.map(|node| T::read(Some(node), field)).transpose()
    }
}

/// A value, with whether the user gave it or the default did.
#[derive(Clone)]
pub(crate) struct Stated<T> {
    pub value: T,
    pub is_stated: bool,
}

impl<T: Param> Param for Stated<T> {
    const KIND: Kind = T::KIND;
    const NEEDS_VALUE: bool = T::NEEDS_VALUE;

    fn read(node: Option<&Node>, field: &Field) -> Result<Self, Problem> {
        Ok(Self { value: T::read(node, field)?, is_stated: node.is_some() })
    }
}

impl<T: Section> Param for Vec<T> {
    const KIND: Kind = Kind::List(T::FIELDS);
    const NEEDS_VALUE: bool = false;

    fn read(node: Option<&Node>, _: &Field) -> Result<Self, Problem> {
        let items = node.map_or(Some(&[][..]), Node::items).ok_or_else(|| {
            problem!("This must be a list.", "这里应当是列表。").hint(say!(
                "Start each item with a header in double brackets: [[ ]].",
                "每一项的标题请使用双层方括号：[[ ]]。"
            ))
        })?;
        let mut names = std::collections::BTreeSet::new();
        let read = |(index, item): (usize, &Node)| match item.name() {
            Some(name) if !names.insert(name.to_owned()) => {
                Err(problem!("The name “{name}” is used twice.", "名称“{name}”重复。", name = excerpt(name))
                    .hint(say!("Rename one of the two.", "请修改其中一个。"))
                    .within("name")
                    .within(index))
            }
            _ => T::from_node(item).map_err(|problem| problem.within(index)),
        };
        items.iter().enumerate().map(read).collect()
    }
}

/// One value may stand without its brackets.
macro_rules! values {
    ($($type:ty),*) => {$(
        impl $crate::scenario::Param for Vec<$type> {
            const KIND: $crate::scenario::Kind = $crate::scenario::Kind::Values(&<$type as $crate::scenario::Scalar>::KIND);
            const NEEDS_VALUE: bool = true;

            fn read(node: Option<&$crate::scenario::Node>, field: &$crate::scenario::Field) -> Result<Self, $crate::base::Problem> {
                match node.and_then(|node| node.items()) {
                    Some(items) => items.iter().map(|item| <$type>::read(Some(item), field)).collect(),
                    None => Ok(vec![<$type>::read(node, field)?]),
                }
            }
        }
    )*};
}

values!(Moment, String, u64);

pub(crate) use values;
