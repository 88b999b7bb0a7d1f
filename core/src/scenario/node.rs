//! A parsed scenario, with TOML's several ways to write one thing made alike.

use std::collections::BTreeMap;

use toml_edit::{DocumentMut, Item, TableLike, TomlError, Value};

use super::Patch;
use crate::base::path::{NAME, TARGET};
use crate::base::{Path, Problem, Segment, excerpt};

#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    pub(super) offset: Option<usize>,
    body: Body,
}

#[derive(Clone, Debug, PartialEq)]
enum Body {
    /// A field's declaration, not TOML's type, decides how its text is read.
    Scalar(String),
    List(Vec<Node>),
    Table(Vec<(String, Node)>),
}

impl Node {
    pub(crate) const EMPTY: &'static Self = &Self { offset: None, body: Body::Table(Vec::new()) };

    pub fn parse(text: &str) -> Result<Self, Problem> {
        let document = toml_edit::Document::parse(text).map_err(|error| syntax_problem(text, &error))?;
        Ok(Self::from_table(document.as_table(), None))
    }

    pub(super) fn of(document: &DocumentMut) -> Self {
        Self::from_table(document.as_table(), None)
    }

    fn from_table(table: &dyn TableLike, offset: Option<usize>) -> Self {
        let entries =
            table.iter().filter(|(_, item)| is_written(item)).map(|(key, item)| (key.into(), Self::from_item(item)));
        Self { offset, body: Body::Table(entries.collect()) }
    }

    fn from_item(item: &Item) -> Self {
        let offset = item.span().map(|span| span.start);
        match item {
            Item::Value(value) => Self::from_value(value),
            Item::Table(table) => Self::from_table(table, offset),
            Item::ArrayOfTables(tables) => {
                let items = tables.iter().map(|table| Self::from_table(table, table.span().map(|span| span.start)));
                Self { offset, body: Body::List(items.collect()) }
            }
            Item::None => Self::EMPTY.clone(),
        }
    }

    fn from_value(value: &Value) -> Self {
        let offset = value.span().map(|span| span.start);
        let body = match value {
            Value::InlineTable(table) => return Self::from_table(table, offset),
            Value::Array(items) => Body::List(items.iter().map(Self::from_value).collect()),
            Value::String(text) => Body::Scalar(text.value().clone()),
            Value::Integer(number) => Body::Scalar(number.value().to_string()),
            Value::Float(number) => Body::Scalar(number.value().to_string()),
            Value::Boolean(flag) => Body::Scalar(flag.value().to_string()),
            Value::Datetime(time) => Body::Scalar(time.value().to_string()),
        };
        Self { offset, body }
    }

    pub(super) fn put(&mut self, path: &[Segment], value: Option<&str>) {
        let (Some((first, rest)), Body::Table(entries)) = (path.split_first(), &mut self.body) else { return };
        let found = entries.iter().position(|(key, _)| *key == first.word());
        let mut node = found.map_or(Self::EMPTY.clone(), |index| entries.remove(index).1);
        match (rest, value) {
            ([], None) => return,
            ([], Some(text)) => {
                node.body = text.parse().map_or(Body::Scalar(text.into()), |value| Self::from_value(&value).body);
            }
            _ => node.put(rest, value),
        }
        entries.push((first.word().into(), node));
    }

    pub fn scalar(&self) -> Option<&str> {
        if let Body::Scalar(text) = &self.body { Some(text) } else { None }
    }

    pub fn items(&self) -> Option<&[Self]> {
        if let Body::List(items) = &self.body { Some(items) } else { None }
    }

    pub fn entries(&self) -> Option<&[(String, Self)]> {
        if let Body::Table(entries) = &self.body { Some(entries) } else { None }
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        self.entries()?.iter().find(|entry| entry.0 == key).map(|entry| &entry.1)
    }

    pub fn name(&self) -> Option<&str> {
        self.get(NAME)?.scalar()
    }

    /// Whether the two differ only in layout, comments and the order of keys.
    pub(crate) fn says_the_same(&self, other: &Self) -> bool {
        match (&self.body, &other.body) {
            (Body::List(ours), Body::List(theirs)) => {
                ours.len() == theirs.len() && ours.iter().zip(theirs).all(|(a, b)| a.says_the_same(b))
            }
            (Body::Table(ours), Body::Table(theirs)) => {
                ours.len() == theirs.len()
                    && ours.iter().all(|(key, a)| other.get(key).is_some_and(|b| a.says_the_same(b)))
            }
            (ours, theirs) => ours == theirs,
        }
    }

    /// Whether this node, or any table within it, has the key.
    pub(crate) fn holds_key(&self, key: &str) -> bool {
        match &self.body {
            Body::Scalar(_) => false,
            Body::List(items) => items.iter().any(|item| item.holds_key(key)),
            Body::Table(entries) => entries.iter().any(|(own, node)| own == key || node.holds_key(key)),
        }
    }

    pub fn find(&self, path: &Path) -> Option<&Self> {
        path.0.iter().try_fold(self, Self::child)
    }

    /// Rewrites a path to pick each list item by name, where the name is unique.
    pub fn named(&self, path: &Path) -> Path {
        self.picking(path, &[NAME])
    }

    /// Like `named`, and picks each call by its target, so that the path survives changes to the lists.
    pub fn keyed(&self, path: &Path) -> Path {
        self.picking(path, &[NAME, TARGET])
    }

    /// Rewrites a path to pick each list item by index.
    pub fn indexed(&self, path: &Path) -> Path {
        self.picking(path, &[])
    }

    /// Makes the changes pick items by key.
    pub(crate) fn key_all<'a>(&self, changes: impl IntoIterator<Item = &'a mut Patch>) {
        let mut names = BTreeMap::new();
        for change in changes {
            change.path = self.keyed_in_long_list(&change.path, &mut names).unwrap_or_else(|| self.keyed(&change.path));
        }
    }

    /// `keyed` for an item of a long list at the top. `names` has the index of each such list's unique names.
    fn keyed_in_long_list<'a>(
        &'a self,
        path: &Path,
        names: &mut BTreeMap<String, BTreeMap<&'a str, Option<usize>>>,
    ) -> Option<Path> {
        let [Segment::Word(list), picked, rest @ ..] = &path.0[..] else { return None };
        let items = self.get(list)?.items().filter(|items| items.len() > super::patch::MANY)?;
        let name_of = |item: &'a Self| item.get(NAME)?.scalar().filter(|name| !name.is_empty());
        let places = names.entry(list.clone()).or_insert_with(|| {
            let mut places = BTreeMap::new();
            for (index, name) in items.iter().enumerate().filter_map(|(index, item)| Some((index, name_of(item)?))) {
                places.entry(name).and_modify(|place| *place = None).or_insert(Some(index));
            }
            places
        });
        let name = match picked {
            Segment::Word(name) => name,
            Segment::Index(index) => name_of(items.get(*index)?)?,
        };
        let inside = items[(*places.get(name)?)?].keyed(&Path(rest.into()));
        Some(inside.0.into_iter().fold(Path::of(list).join(name), |path, part| path.join(part)))
    }

    fn picking(&self, path: &Path, keys: &[&str]) -> Path {
        let mut node = Some(self);
        let segments = path.0.iter().map(|segment| {
            let list = node.filter(|node| node.items().is_some());
            node = node.and_then(|node| node.child(segment));
            let Some((list, index)) = list.and_then(|list| Some((list, list.position(segment)?))) else {
                return segment.clone();
            };
            let picks = |key: &&str| {
                let word = node?.get(key)?.scalar().filter(|word| !word.is_empty())?;
                let alike = list.items()?.iter().filter(|item| item.get(key).and_then(Self::scalar) == Some(word));
                Some(word.into()).filter(|word| alike.count() == 1 && list.position(word) == Some(index))
            };
            keys.iter().find_map(picks).unwrap_or(index.into())
        });
        Path(segments.collect())
    }

    /// The index of the item of a list that is, or holds, a field.
    pub fn item_holding(&self, list: &Path, field: &Path) -> Option<usize> {
        let segment = field.0.get(list.0.len()).filter(|_| self.named(field).starts_with(&self.named(list)))?;
        self.find(list)?.position(segment)
    }

    fn position(&self, segment: &Segment) -> Option<usize> {
        let items = self.items()?;
        segment.position(items.len(), |index, key| items[index].get(key)?.scalar())
    }

    pub(super) fn nearest(&self, path: &Path) -> &Self {
        let mut node = self;
        for segment in &path.0 {
            let Some(child) = node.child(segment) else { break };
            node = child;
        }
        node
    }

    fn child(&self, segment: &Segment) -> Option<&Self> {
        match &self.body {
            Body::List(items) => items.get(self.position(segment)?),
            _ => self.get(&segment.word()),
        }
    }
}

/// A patch can empty a table or a list that has no header or brackets of its own, and that leaves no text.
fn is_written(item: &Item) -> bool {
    let has_content = |table: &dyn TableLike| table.iter().any(|(_, item)| is_written(item));
    match item {
        Item::ArrayOfTables(tables) => !tables.is_empty(),
        Item::Table(table) if table.is_implicit() || table.is_dotted() => has_content(table),
        Item::Value(Value::InlineTable(table)) if table.is_dotted() => has_content(table),
        _ => true,
    }
}

pub(super) fn line_at(text: &str, offset: usize) -> usize {
    1 + text.bytes().take(offset).filter(|byte| *byte == b'\n').count()
}

pub(super) fn syntax_problem(text: &str, error: &TomlError) -> Problem {
    let line = line_at(text, error.span().map_or(0, |span| span.start));
    let source = excerpt(text.lines().nth(line - 1).unwrap_or_default().trim());
    let detail = error.message().replace('\n', "; ");
    let cause =
        say!("“{source}” is not valid TOML: {detail}.", "“{source}”不是有效的 TOML（{detail}）。", source, detail);
    let hint = say!(
        "Give each field once, and put text and quantities in straight quotes, as in size = \"1 TB\".",
        "每个字段只能写一次；文本和带单位的量要加半角双引号，例如 size = \"1 TB\"。"
    );
    Problem::new(cause).hint(hint).on_line(line)
}
