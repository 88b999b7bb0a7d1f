//! Fields that hold the name of a list's item.

use super::{Field, Kind, Parameter};
use crate::base::path::TARGET;
use crate::base::{Message, Path};
use crate::scenario::{Node, Patch, Root};

impl Field {
    /// The names that it may hold.
    pub(super) fn names<'a>(&self, root: &'a Root) -> impl Iterator<Item = &'a str> {
        self.refers.iter().filter_map(|list| root.get(list)?.items()).flatten().filter_map(Node::name)
    }

    pub fn is_reference(&self) -> bool {
        (!self.refers.is_empty() || self.names_part) && matches!(self.kind, Kind::Text)
    }

    /// The names of the parts that the field at this path may name.
    fn parts<'a>(&self, root: &'a Root, path: &Path) -> Option<impl Iterator<Item = &'a str> + use<'a>> {
        let owner = root.find(&path.parent().join(TARGET)).filter(|_| self.names_part)?.scalar()?;
        Some(bearers(root, owner).first()?.get(self.key)?.items()?.iter().filter_map(Node::name))
    }

    /// What a reference may be set to, each with its label. `held` stays among them even if it names nothing.
    pub fn options(&self, root: &Root, path: &Path, held: &str) -> Vec<(String, Message)> {
        let absent = (!self.required && self.default.is_none()).then(|| (String::new(), Message::of(&self.absent)));
        let words = self.words.iter().map(|choice| (choice.word.into(), Message::of(&choice.label)));
        let names = self.names(root).chain(self.parts(root, path).into_iter().flatten());
        let mut options: Vec<_> =
            absent.into_iter().chain(words).chain(names.map(|name| (name.into(), Message::of(name)))).collect();
        if options.iter().all(|option| option.0 != held) {
            options.push((held.into(), Message::of(held)));
        }
        options
    }

    /// Why the item at this path cannot take this name, if it cannot. Its references would be left behind.
    pub fn objection(&self, root: &Root, path: &Path, name: &str) -> Option<Message> {
        let has_bearer = match is_part(&path.parent()) {
            true => root.find(&path.parent().parent().join(name)).and_then(Node::name) == Some(name),
            false => !bearers(root, name).is_empty(),
        };
        let is_taken = root.find(path).and_then(Node::scalar) != Some(name) && has_bearer;
        (self.is_identity && is_taken)
            .then(|| say!("Another item is already named “{name}”.", "已有另一项名为“{name}”。", name))
    }
}

/// The changes that make the references to an item follow its new name.
pub(super) fn renaming(root: &Root, old: &str, new: &str) -> Vec<Patch> {
    let rename = |path: Path| {
        let rest = root.find(&path)?.scalar()?.strip_prefix(old)?;
        Some(Patch::set_text(path, &format!("{new}{rest}")))
    };
    references(root, old).into_iter().filter_map(rename).collect()
}

/// The changes that remove the references to an item, and the items that are about it.
pub(super) fn forgetting(root: &Root, name: &str) -> Vec<Patch> {
    let doomed = |path: Path| match Parameter::at(root, &path) {
        Some(parameter) if parameter.field.is_subject => path.parent(),
        _ => path,
    };
    let all: Vec<_> = references(root, name).into_iter().map(doomed).collect();
    let is_inside_another = |path: &Path| all.iter().any(|other| other != path && path.starts_with(other));
    // Later items go first, so that the indices of the earlier ones hold.
    all.iter().rev().filter(|path| !is_inside_another(path)).cloned().map(Patch::remove).collect()
}

/// Whether the item at this path is a part of another, as an endpoint is of its service.
pub(super) fn is_part(item: &Path) -> bool {
    item.0.len() > 2
}

/// The changes that make the references to a part follow its new name. With none, their items are removed.
pub(super) fn following_part(root: &Root, part: &Path, new: Option<&str>) -> Vec<Patch> {
    let (list, name) = (part.parent(), |path: &Path| root.find(path).and_then(Node::name));
    let (Some(owner), Some(old), Some(key)) = (name(&list.parent()), name(part), list.0.last()) else {
        return Vec::new();
    };
    let targets = references(root, owner).into_iter().rev().filter(|path| path.ends_in(TARGET));
    let fields = targets.map(|target| target.parent().join(key.clone()));
    let follow = |field: Path| new.map_or(Patch::remove(field.parent()), |new| Patch::set_text(field, new));
    fields.filter(|field| root.find(field).and_then(Node::scalar) == Some(old)).map(follow).collect()
}

/// The items that have this name, in the lists that can be referred to.
pub(super) fn bearers<'a>(root: &'a Root, name: &str) -> Vec<&'a Node> {
    let lists = root.schema.fields.iter().filter(|list| list.children().iter().any(|field| field.is_identity));
    lists.filter_map(|list| root.get(list.key)?.items()).flatten().filter(|item| item.name() == Some(name)).collect()
}

/// The fields that refer to an item, in the order of the declarations. In a list of values, `NAME/PART` does too.
pub(crate) fn references(root: &Root, name: &str) -> Vec<Path> {
    let mut search = ReferenceSearch { root, name, found: Vec::new() };
    search.table(root.schema.fields, root, &Path::default());
    search.found
}

struct ReferenceSearch<'a> {
    root: &'a Root,
    name: &'a str,
    found: Vec<Path>,
}

impl ReferenceSearch<'_> {
    fn table(&mut self, fields: &[Field], table: &Node, path: &Path) {
        for (field, node) in fields.iter().filter_map(|field| Some((field, table.get(field.key)?))) {
            let path = path.join(field.key);
            match node.items() {
                Some(items) => {
                    items.iter().enumerate().for_each(|(index, item)| self.value(field, item, path.join(index)))
                }
                None => self.value(field, node, path),
            }
        }
    }

    fn value(&mut self, field: &Field, node: &Node, path: Path) {
        let Some(text) = node.scalar() else { return self.table(field.children(), node, &path) };
        let is_named = |name: &str| field.names(self.root).any(|known| known == name);
        let is_part = matches!(field.kind, Kind::Values(_))
            && !is_named(text)
            && text.rsplit_once('/').is_some_and(|(name, _)| name == self.name);
        if (text == self.name || is_part) && is_named(self.name) {
            self.found.push(path);
        }
    }
}
