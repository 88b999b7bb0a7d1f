//! A user's edit, with what must follow it when an item is renamed or removed.

use super::{Owner, Parameter, refer};
use crate::base::path::{NAME, NEW_ITEM};
use crate::base::{Path, Problem, Segment};
use crate::scenario::{Document, Node, Patch, Root, option};

#[doc(hidden)]
impl Document {
    /// Makes all of the changes or none, and keeps whatever refers to an item with that item.
    pub fn edit(&mut self, patches: &[Patch]) -> Result<(), Problem> {
        // Most edits only set values, and a large scenario is slow to parse.
        if !patches.iter().any(|patch| patch.value.is_none() || patch.path.ends_in_key()) {
            return self.apply(patches);
        }
        let (root, mut edited) = (self.parse()?, self.clone());
        let moves = |patch: &Patch| patch.path.ends_in_key() || removes_item(&root, patch);
        for group in patches.chunk_by(|a, b| !moves(a) && !moves(b)) {
            edited = match group {
                [patch] if moves(patch) => ItemChange::new(&edited, patch)?.make()?,
                others => edited.changed(others)?,
            };
        }
        *self = edited;
        Ok(())
    }
}

fn removes_item(root: &Root, patch: &Patch) -> bool {
    patch.value.is_none() && root.find(&patch.path.parent()).and_then(Node::items).is_some()
}

/// A rename, a new target or a removal: any change that alters which item a path picks.
struct ItemChange<'a> {
    document: &'a Document,
    root: Root,
    /// The change, and those that keep references right. Their paths pick items as they stand before any is made.
    patches: Vec<Patch>,
    name: Option<NameChange>,
    /// The item is one that all options share, such as a project.
    is_shared: bool,
}

/// The rename or removal of an item that others refer to.
struct NameChange {
    old: String,
    /// None if the item is removed.
    new: Option<String>,
}

impl<'a> ItemChange<'a> {
    fn new(document: &'a Document, patch: &Patch) -> Result<Self, Problem> {
        let root = document.parse()?;
        let patch = Patch { path: root.indexed(&patch.path), ..patch.clone() };
        let is_removal = removes_item(&root, &patch);
        let path = if is_removal { patch.path.join("name") } else { patch.path.clone() };
        let new = match is_removal {
            true => None,
            false => text_at(&*document.parse_after(std::slice::from_ref(&patch))?, &path),
        };
        let is_followed = is_identity(&root, &path) && (is_removal || new.is_some());
        let is_part = refer::is_part(&path.parent());
        // While two items share a name, there is no telling whose its references are.
        let old = text_at(&root, &path).filter(|old| is_followed && !is_part && refer::bearers(&root, old).len() == 1);
        let name = old.map(|old| NameChange { old, new: new.clone() });
        let mut patches = match &name {
            None if is_followed && is_part => refer::following_part(&root, &path.parent(), new.as_deref()),
            Some(NameChange { old, new: Some(new) }) => refer::renaming(&root, old, new),
            Some(NameChange { old, new: None }) => refer::forgetting(&root, old),
            None => Vec::new(),
        };
        let list = Parameter::at(&root, &path.parent());
        let is_shared = list.is_some_and(|list| list.field.owner == Owner::StudyNamesItems);
        patches.push(patch);
        Ok(Self { document, root, patches, name, is_shared })
    }

    fn make(self) -> Result<Document, Problem> {
        let changed = self.document.changed(&self.patches)?;
        let after = changed.parse()?;
        let mut patches = Vec::new();
        for list in after.schema.fields.iter().filter(|list| list.children().iter().any(|it| it.holds_changes)) {
            let items = after.get(list.key).and_then(Node::items).unwrap_or_default();
            for index in (0..items.len()).rev() {
                let item = Path::of(list.key).join(index);
                let fields = list.children().iter().filter(|field| field.holds_changes);
                let carried = fields.map(|field| self.carry_all(&after, item.join(field.key), list.key == option::KEY));
                match carried.collect::<Option<Vec<_>>>() {
                    Some(carried) => patches.extend(carried.concat()),
                    // Without one of its changes, it would no longer do what its name says.
                    None => patches.push(Patch::remove(item)),
                }
            }
        }
        changed.changed(&patches)
    }

    /// What rewrites the `PATH=VALUE` texts of one field. None if one of them is about an item that is gone, unless
    /// they are an option's: an option outlasts any removal.
    fn carry_all(&self, after: &Root, field: Path, is_option: bool) -> Option<Vec<Patch>> {
        let paths = match after.find(&field).and_then(Node::items) {
            Some(items) => (0..items.len()).rev().map(|index| field.join(index)).collect(),
            None => vec![field],
        };
        let mut patches = Vec::new();
        for path in paths {
            let Some(change) = text_at(after, &path).and_then(|text| Patch::parse(&text).ok()) else { continue };
            let carried = match self.carry_path(after, &change.path).zip(self.carry_value(&change)) {
                Some((path, value)) => Patch { path, value },
                None if !is_option => return None,
                None if self.is_shared => {
                    patches.push(Patch::remove(path));
                    continue;
                }
                // Either the option has the item in its own design, or its row will name what is missing.
                None => Patch { path: self.root.keyed(&change.path), ..change.clone() },
            };
            patches.extend((carried != change).then(|| Patch::set_text(path, &carried.to_string())));
        }
        Some(patches)
    }

    /// A path stays as it was written, as long as it still picks the same items.
    fn carry_path(&self, after: &Root, written: &Path) -> Option<Path> {
        let before = self.root.indexed(written);
        let mut now = before.clone();
        for removal in self.patches.iter().filter(|patch| removes_item(&self.root, patch)) {
            let (list, depth) = (removal.path.parent(), removal.path.0.len() - 1);
            match (&removal.path.0[depth], before.0.get(depth), now.0.get_mut(depth)) {
                _ if !before.starts_with(&list) => {}
                (removed, Some(own), _) if removed == own => return None,
                (Segment::Index(removed), Some(Segment::Index(own)), Some(Segment::Index(now))) if removed < own => {
                    *now -= 1;
                }
                _ => {}
            }
        }
        Some(if after.indexed(written) == now { written.clone() } else { after.keyed(&now) })
    }

    /// The change is made to a copy, where the names in its value are references like any other.
    fn carry_value(&self, change: &Patch) -> Option<Option<String>> {
        let unchanged = Some(change.value.clone());
        let (Some(NameChange { old, new }), Some(value)) = (&self.name, &change.value) else { return unchanged };
        // Making a copy is slow, and most values cannot hold the name, even with escapes.
        if !value.contains(old) && !value.contains('\\') {
            return unchanged;
        }
        let Ok(copy) = self.document.changed(std::slice::from_ref(change)) else { return unchanged };
        let root = copy.parse().ok()?;
        let mut place = root.indexed(&change.path);
        if place.ends_in(NEW_ITEM) {
            place = place.parent().join(root.find(&place.parent())?.items()?.len() - 1);
        }
        let name = place.join(NAME);
        let is_named = is_identity(&root, &name) && text_at(&root, &name).as_ref() == Some(old);
        if !is_named && !refer::references(&root, old).iter().any(|path| path.starts_with(&place)) {
            return unchanged;
        }
        let new = new.as_ref()?;
        let mut renaming = refer::renaming(&root, old, new);
        renaming.extend(is_named.then(|| Patch::set_text(name, new)));
        Some(copy.changed(&renaming).ok()?.written_at(&place))
    }
}

fn is_identity(root: &Root, path: &Path) -> bool {
    Parameter::at(root, path).is_some_and(|parameter| parameter.field.is_identity)
}

fn text_at(root: &Node, path: &Path) -> Option<String> {
    root.find(path)?.scalar().filter(|text| !text.is_empty()).map(Into::into)
}
