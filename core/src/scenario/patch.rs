//! The one way in which a scenario changes.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};
use toml_edit::{ArrayOfTables, DocumentMut, InlineTable, Item, Table, Value};

use super::{Kind, Schema, unknown_field};
use crate::base::path::{NAME, NEW_ITEM, TARGET};
use crate::base::{Lang, Path, Problem, Segment, SimTime, excerpt};

/// A comment that begins so is about its value, and goes when the value is set.
const PLACEHOLDER: &str = "# a placeholder";
/// With more changes and more items than this, searching a list for each name is slower than an index of the names.
pub(super) const MANY: usize = 32;

/// Sets a field, or removes it. `+`, or the index just past the end of a list, adds an item.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Patch {
    pub path: Path,
    /// TOML, though text and quantities may go without quotes.
    pub value: Option<String>,
}

impl Patch {
    pub fn set(path: Path, value: impl Into<String>) -> Self {
        Self { path, value: Some(value.into()) }
    }

    /// Sets a field to exactly this text, whatever quotes it holds.
    pub fn set_text(path: Path, text: &str) -> Self {
        Self::set(path, Value::from(text).to_string())
    }

    pub(crate) fn set_time(path: Path, time: SimTime) -> Self {
        Self::set(path, time.exact().get(Lang::En))
    }

    pub(crate) fn set_texts<'a>(path: Path, texts: impl IntoIterator<Item = &'a str>) -> Self {
        Self::set(path, Value::from_iter(texts).to_string())
    }

    pub fn remove(path: Path) -> Self {
        Self { path, value: None }
    }

    /// Sets the field at a path that the code spells out, or removes it.
    pub(crate) fn maybe(path: &str, value: Option<impl ToString>) -> Self {
        Self { path: Path::of(path), value: value.map(|value| value.to_string()) }
    }

    /// An empty value removes the field.
    pub(crate) fn assign(path: Path, value: &str) -> Self {
        Self { path, value: (!value.is_empty()).then(|| value.into()) }
    }

    pub fn parse(assignment: &str) -> Result<Self, Problem> {
        Path::split(assignment).map(|(path, value)| Self::assign(path, value))
    }
}

/// Writes `PATH=VALUE`, which `parse` reads.
impl fmt::Display for Patch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}={}", self.path, self.value.as_deref().unwrap_or_default())
    }
}

/// The TOML of the value at a path that picks items by index.
pub(super) fn written_at(document: &DocumentMut, path: &Path) -> Option<String> {
    let item = path.0.iter().try_fold(document.as_item(), |item, segment| match segment {
        Segment::Word(key) => item.get(key),
        Segment::Index(index) => item.get(index),
    });
    Some(item?.clone().into_value().ok()?.decorated("", "").to_string())
}

pub(super) fn apply(document: &mut DocumentMut, patches: &[Patch], schema: Schema) -> Result<(), Problem> {
    let places = RefCell::default();
    patches.iter().try_for_each(|patch| {
        let places = Some(&places).filter(|_| patches.len() > MANY);
        let change = Patcher { value: patch.value.as_deref(), depth: patch.path.0.len(), places };
        change.descend(document.as_item_mut(), Kind::Table(schema.fields), &patch.path.0)
    })
}

struct Patcher<'a> {
    value: Option<&'a str>,
    depth: usize,
    /// Where the names in long lists were last seen, if there are many changes.
    places: Option<&'a RefCell<BTreeMap<String, usize>>>,
}

impl Patcher<'_> {
    fn descend(&self, item: &mut Item, kind: Kind, path: &[Segment]) -> Result<(), Problem> {
        let Some((segment, rest)) = path.split_first() else { return Ok(()) };
        let key = segment.word();
        match kind {
            Kind::Table(fields) => match fields.iter().find(|field| field.key == key) {
                Some(field) => self.in_table(item, &key, field.kind, rest),
                // A stray key can be removed, though not made.
                None if self.value.is_none() && item.get(&*key).is_some() => {
                    self.in_table(item, &key, Kind::Text, rest)
                }
                None => Err(unknown_field(&key, fields)),
            },
            Kind::Bounds => self.in_table(item, &key, Kind::Number, rest),
            Kind::List(fields) => self.in_list(item, segment, Kind::Table(fields), rest),
            Kind::Values(kind) => self.in_list(item, segment, *kind, rest),
            _ => Err(no_parts()),
        }
        .map_err(|problem| problem.within(segment.clone()))
    }

    fn in_table(&self, parent: &mut Item, key: &str, kind: Kind, rest: &[Segment]) -> Result<(), Problem> {
        let is_inline = parent.is_value();
        let is_root = rest.len() + 1 == self.depth;
        let table = parent.as_table_like_mut().ok_or_else(no_parts)?;
        if !rest.is_empty() {
            if self.value.is_none() && !table.contains_key(key) && !matches!(kind, Kind::List(_)) {
                // There is nothing to remove, but the path must still be one that could exist.
                return self.descend(&mut Item::Table(Table::new()), kind, rest);
            }
            let child = table.entry(key).or_insert(match kind {
                Kind::List(_) if !is_inline => Item::ArrayOfTables(ArrayOfTables::new()),
                Kind::List(_) | Kind::Values(_) => Value::Array(Default::default()).into(),
                _ if is_root => Item::Table(Table::new()),
                _ => Value::InlineTable(InlineTable::new()).into(),
            });
            self.descend(child, kind, rest)?;
            if child.as_inline_table().is_some_and(InlineTable::is_empty) {
                table.remove(key);
            }
            return Ok(());
        }
        match (self.value.map(|text| read_value(text, kind)).transpose()?, table.get_mut(key)) {
            (None, _) => drop(table.remove(key)),
            (Some(mut value), Some(Item::Value(old))) => {
                *value.decor_mut() = old.decor().clone();
                if old.decor().suffix().and_then(|suffix| suffix.as_str()).is_some_and(|it| it.contains(PLACEHOLDER)) {
                    value.decor_mut().set_suffix("");
                }
                *old = value;
            }
            (Some(value), _) => {
                table.remove(key);
                table.insert(key, value.into());
                if is_inline {
                    table.fmt();
                }
            }
        }
        Ok(())
    }

    fn position<'b>(
        &self,
        segment: &Segment,
        length: usize,
        read: &dyn Fn(usize, &str) -> Option<Cow<'b, str>>,
    ) -> Option<usize> {
        if let (Some(places), Segment::Word(name)) = (self.places.filter(|_| length > MANY), segment) {
            let known = places.borrow().get(name).copied();
            if let Some(index) = known.filter(|index| read(*index, NAME).as_deref() == Some(name)) {
                return Some(index);
            }
            let names = (0..length).rev().filter_map(|index| Some((read(index, NAME)?.into_owned(), index)));
            places.borrow_mut().extend(names);
        }
        segment.position(length, read)
    }

    fn in_list(&self, list: &mut Item, segment: &Segment, kind: Kind, rest: &[Segment]) -> Result<(), Problem> {
        let length = list
            .as_array_of_tables()
            .map_or_else(|| list.as_array().map_or(0, |items| items.len()), ArrayOfTables::len);
        let read = |index: usize, key: &str| {
            let word = list.get(index)?.get(key)?;
            word.as_str().map(Cow::from).or_else(|| Some(word.as_integer()?.to_string().into()))
        };
        let may_add = rest.is_empty() && self.value.is_some();
        let index =
            if may_add && segment.word() == NEW_ITEM { Some(length) } else { self.position(segment, length, &read) };
        let Some(index) = index.filter(|index| *index < length + usize::from(may_add)) else {
            let cause =
                say!("The list has no item “{name}”.", "列表中没有“{name}”这一项。", name = excerpt(&segment.word()));
            let count = say!(
                "The list's length is {count}, and its items are counted from 0.",
                "列表共 {count} 项，序号从 0 开始。",
                count = length
            );
            let names: Vec<_> = (0..length).filter_map(|index| read(index, NAME).or(read(index, TARGET))).collect();
            return Err(Problem::new(cause).hint(count).suggest(&segment.word(), names.iter().map(|name| &**name)));
        };
        if !rest.is_empty() {
            return self.descend(&mut list[index], kind, rest);
        }
        match (list, self.value.map(|text| read_value(text, kind)).transpose()?) {
            (Item::ArrayOfTables(tables), None) => drop(tables.remove(index)),
            (Item::ArrayOfTables(tables), Some(Value::InlineTable(table))) => match tables.get_mut(index) {
                Some(old) => {
                    old.clear();
                    old.extend(table.into_table());
                }
                None => tables.push(table.into_table()),
            },
            (Item::Value(Value::Array(items)), None) => drop(items.remove(index)),
            (Item::Value(Value::Array(items)), Some(value)) if index < length => drop(items.replace(index, value)),
            (Item::Value(Value::Array(items)), Some(value)) => items.push(value),
            _ => return Err(no_parts()),
        }
        Ok(())
    }
}

fn no_parts() -> Problem {
    problem!("The path names a part that this value does not have.", "该路径指向的值不含这一部分。")
}

fn read_value(text: &str, kind: Kind) -> Result<Value, Problem> {
    match (kind, text.parse::<Value>()) {
        (_, Ok(value @ Value::String(_))) => Ok(value),
        (Kind::Table(_) | Kind::Bounds, Ok(value @ Value::InlineTable(_))) => Ok(value),
        (Kind::List(_) | Kind::Values(_), Ok(value @ Value::Array(_))) => Ok(value),
        (Kind::Table(_) | Kind::Bounds | Kind::List(_), _) => {
            let cause = say!(
                "“{text}” is not the TOML table or list that this field takes.",
                "“{text}”不是适用于此处的 TOML 表或列表。",
                text = excerpt(text)
            );
            let hint = say!(
                "A table is {{ key = \"value\" }}, and a list of tables goes inside [ ].",
                "表写作 {{ key = \"value\" }}，列表则用 [ ] 括起来。"
            );
            Err(Problem::new(cause).hint(hint))
        }
        (Kind::Values(kind), _) => {
            let parts = text.split([',', '，']).map(str::trim).filter(|part| !part.is_empty());
            parts.map(|part| read_value(part, *kind)).collect()
        }
        (Kind::Text | Kind::Choice(_), _) => Ok(text.into()),
        (_, Ok(value @ (Value::Integer(_) | Value::Float(_) | Value::Boolean(_)))) => Ok(value),
        _ => Ok(text.into()),
    }
}
