//! A scenario's design: the fields that an option owns, as opposed to the question and the facts that options share.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use toml_edit::{InlineTable, Value};

use super::{Field, Kind, Owner, Parameter, Reader};
use crate::base::path::{NAME, NEW_ITEM, TARGET};
use crate::base::{Message, Path, Problem, Segment};
use crate::scenario::{Node, Patch, Root};

/// One way in which a design differs from another.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DesignChange {
    pub patch: Patch,
    pub label: Message,
    pub before: Message,
    pub after: Message,
}

/// A value or a list's item that the design states.
struct DesignPart<'a> {
    path: Path,
    field: &'static Field,
    node: &'a Node,
}

impl Root {
    /// The changes that clear the way for a complete design. They leave what options share, and what that design
    /// cannot have known: measured values, and the settings of shared items that it does not mention.
    pub(crate) fn design_removal(&self, design: &[Patch]) -> Vec<Patch> {
        let mentioned: BTreeSet<_> = design.iter().filter_map(|patch| self.shared_item(&patch.path)).collect();
        let is_known = |part: &DesignPart| {
            !part.field.is_measured && self.shared_item(&part.path).is_none_or(|item| mentioned.contains(&item))
        };
        // Later items go first, so that the indices of the earlier ones hold.
        self.design_parts().into_iter().rev().filter(is_known).map(|part| Patch::remove(part.path)).collect()
    }

    fn shared_lists(&self) -> impl Iterator<Item = &'static Field> {
        self.schema.fields.iter().filter(|field| matches!(field.owner, Owner::StudyNamesItems))
    }

    /// The item that a path leads into, as text, if all options share that item's existence.
    fn shared_item(&self, path: &Path) -> Option<String> {
        let item = path.0.get(..2).filter(|item| self.shared_lists().any(|list| list.key == item[0].word()))?;
        Some(Path(item.to_vec()).to_string())
    }

    /// The changes that put this design into a scenario that has none.
    pub(crate) fn design(&self) -> Vec<Patch> {
        let set = |DesignPart { path, field, node }| match field.kind {
            Kind::List(_) => Patch::set(path.parent().join(NEW_ITEM), literal(field, node)),
            _ => Patch::set(path, literal(field, node)),
        };
        let mut design: Vec<_> = self.design_parts().into_iter().map(set).collect();
        // An item that has only defaults is mentioned too, to tell it from one that is added later.
        let mentioned: BTreeSet<_> = design.iter().filter_map(|patch| self.shared_item(&patch.path)).collect();
        for list in self.shared_lists() {
            let is_own = |field: &&Field| field.default.is_some() && !matches!(field.owner, Owner::Study);
            let Some(field) = list.children().iter().find(is_own) else { continue };
            let paths = items(self.get(list.key)).iter().enumerate();
            let paths = paths.map(|(index, item)| Path::of(list.key).join(key(index, item)).join(field.key));
            let is_unmentioned = |path: &Path| self.shared_item(path).is_some_and(|item| !mentioned.contains(&item));
            design.extend(paths.filter(is_unmentioned).map(Patch::remove));
        }
        design
    }

    fn design_parts(&self) -> Vec<DesignPart<'_>> {
        let mut parts = Vec::new();
        collect(self.schema.fields, self, &Path::default(), &mut parts);
        parts
    }

    /// What gives this scenario the other's design, and leaves the rest of its text alone. The other is refused if it
    /// differs in anything that options share.
    pub(crate) fn design_changes(&self, other: &Node) -> Result<Vec<DesignChange>, Problem> {
        let mut search = ChangeSearch { root: self, found: Vec::new() };
        search.table(self.schema.fields, self, other, &Path::default())?;
        Ok(search.found)
    }
}

impl Field {
    fn shares_item(&self, item: &Node) -> bool {
        let action = item.get("action").and_then(Node::scalar);
        matches!((self.owner, action), (Owner::StudyHasActions(shared), Some(action)) if shared.contains(&action))
    }

    fn reading(&self, node: Option<&Node>) -> Message {
        match node {
            Some(node) if !self.is_one_value() => Message::of(&literal(self, node)),
            None if matches!(self.kind, Kind::List(_)) => say!("none", "无"),
            _ => self.show(&self.text(node)),
        }
    }
}

fn collect<'a>(fields: &'static [Field], table: &'a Node, path: &Path, parts: &mut Vec<DesignPart<'a>>) {
    for (field, node) in fields.iter().filter_map(|field| Some((field, table.get(field.key)?))) {
        let (path, items) = (path.join(field.key), items(Some(node)).iter().enumerate());
        match (field.owner, field.kind) {
            (Owner::Study, _) => {}
            _ if field.is_identity => {}
            (Owner::StudyNamesItems, _) => {
                items.for_each(|(index, item)| collect(field.children(), item, &path.join(key(index, item)), parts))
            }
            (_, Kind::Table(fields)) => collect(fields, node, &path, parts),
            (_, Kind::List(_)) => {
                let own = items.filter(|(_, item)| !field.shares_item(item));
                parts.extend(own.map(|(index, node)| DesignPart { path: path.join(index), field, node }));
            }
            _ => parts.push(DesignPart { path, field, node }),
        }
    }
}

struct ChangeSearch<'a> {
    root: &'a Root,
    found: Vec<DesignChange>,
}

impl ChangeSearch<'_> {
    fn table(&mut self, fields: &'static [Field], from: &Node, to: &Node, table: &Path) -> Result<(), Problem> {
        Reader::new(Some(to), fields).map_err(|problem| problem.under(table))?;
        for field in fields {
            let (old, new) = (from.get(field.key), to.get(field.key));
            if old.zip(new).map_or(old.is_none() && new.is_none(), |(old, new)| old.says_the_same(new)) {
                continue;
            }
            let path = table.join(field.key);
            // Below the top, an empty table is not the same as none: it may switch a mechanism on.
            let has_fields = || old.is_some() && new.and_then(Node::entries).is_some_and(|new| !new.is_empty());
            match (field.owner, field.kind) {
                (Owner::Study, _) => return Err(is_shared(path)),
                (_, Kind::List(_)) if new.is_some_and(|new| new.items().is_none()) => self.set(field, path, old, new),
                (Owner::StudyNamesItems, _) => self.shared_list(field, items(old), items(new), &path)?,
                (_, Kind::List(_)) => self.own_list(field, items(old), items(new), &path)?,
                (_, Kind::Table(fields)) if table.0.is_empty() || has_fields() => {
                    self.table(fields, old.unwrap_or(Node::EMPTY), new.unwrap_or(Node::EMPTY), &path)?
                }
                _ => self.set(field, path, old, new),
            }
        }
        Ok(())
    }

    fn shared_list(&mut self, field: &Field, old: &[Node], new: &[Node], list: &Path) -> Result<(), Problem> {
        if !old.iter().map(Node::name).eq(new.iter().map(Node::name)) {
            return Err(is_shared(list.clone()));
        }
        let mut pairs = old.iter().zip(new).enumerate();
        pairs.try_for_each(|(index, (old, new))| self.table(field.children(), old, new, &list.join(key(index, old))))
    }

    fn own_list(&mut self, field: &Field, old: &[Node], new: &[Node], list: &Path) -> Result<(), Problem> {
        let (old_shared, old): (Vec<_>, Vec<_>) = old.iter().enumerate().partition(|item| field.shares_item(item.1));
        let (new_shared, new): (Vec<_>, Vec<_>) = new.iter().partition(|item| field.shares_item(item));
        let is_kept = |(old, new): (&(usize, &Node), &&Node)| old.1.says_the_same(new);
        if old_shared.len() != new_shared.len() || !old_shared.iter().zip(&new_shared).all(is_kept) {
            return Err(is_shared(list.clone()));
        }
        // An item that keeps its place is changed field by field, so that its comments stay.
        let (mut new, mut gone) = (new.into_iter().peekable(), Vec::new());
        for (index, old) in old {
            match new.next_if(|new| identity(new) == identity(old)) {
                Some(new) => self.table(field.children(), old, new, &list.join(index))?,
                None => gone.push((index, old)),
            }
        }
        gone.into_iter().rev().for_each(|(index, old)| self.set(field, list.join(index), Some(old), None));
        new.for_each(|new| self.set(field, list.join(NEW_ITEM), None, Some(new)));
        Ok(())
    }

    fn set(&mut self, field: &Field, path: Path, old: Option<&Node>, new: Option<&Node>) {
        let labelled = if path.ends_in(NEW_ITEM) { path.parent() } else { path.clone() };
        self.found.push(DesignChange {
            label: Parameter::at(self.root, &labelled).map_or(Message::of(&field.label), |parameter| parameter.label),
            before: field.reading(old),
            after: field.reading(new),
            patch: Patch { path, value: new.map(|node| literal(field, node)) },
        });
    }
}

fn is_shared(path: Path) -> Problem {
    problem!("All options share this field, so no option can change it.", "此字段由所有方案共用，单个方案不能修改。")
        .hint(say!("Change it in the scenario itself.", "请直接在场景中修改。"))
        .at(path)
}

fn items(list: Option<&Node>) -> &[Node] {
    list.and_then(Node::items).unwrap_or_default()
}

/// An item's name, unless a path cannot be written with it.
fn key(index: usize, item: &Node) -> Segment {
    let can_be_quoted = |name: &&str| !(name.contains('"') && name.contains('\''));
    item.name().filter(can_be_quoted).map_or(index.into(), Into::into)
}

fn identity(item: &Node) -> Option<&str> {
    [NAME, TARGET, "action"].into_iter().find_map(|key| item.get(key)?.scalar())
}

/// The value as a change states it, with no quotes where it needs none.
fn literal(field: &Field, node: &Node) -> String {
    let is_plain = |text: &&str| {
        let is_special = |c: char| c.is_control() || "\"'[]{}".contains(c);
        !text.is_empty() && text.trim() == *text && !text.contains(is_special) && text.parse::<Value>().is_err()
    };
    let plain = node.scalar().filter(is_plain).filter(|_| !matches!(field.kind, Kind::Values(_)));
    plain.map_or_else(|| value(field, node).to_string(), Into::into)
}

fn value(field: &Field, node: &Node) -> Value {
    let Some(text) = node.scalar() else {
        let entry = |(key, node): &(String, Node)| {
            let inner = field.children().iter().find(|inner| inner.key == key);
            (key.clone(), value(inner.unwrap_or(field), node))
        };
        return match node.entries() {
            Some(entries) => entries.iter().map(entry).collect::<InlineTable>().into(),
            None => items(Some(node)).iter().map(|item| value(field, item)).collect(),
        };
    };
    let bare = match text.parse() {
        _ if matches!(field.kind, Kind::Text | Kind::Values(Kind::Text)) => None,
        Ok(Value::Integer(number)) if number.value().to_string() == text => Some(number.into_value().into()),
        Ok(Value::Float(number)) if number.value().to_string() == text => Some(number.into_value().into()),
        Ok(Value::Boolean(flag)) => Some(flag.into_value().into()),
        _ => None,
    };
    bare.unwrap_or_else(|| text.into())
}
