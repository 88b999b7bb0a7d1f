//! The open study, as signals.

use std::sync::Arc;

use drillboard_core::Problem;
use drillboard_core::base::Path;
use drillboard_core::catalog::Lab;
use drillboard_core::scenario::{Node, Patch, Root};
use leptos::prelude::*;
use leptos::task::spawn_local;

use super::storage::{self, Storage};
use super::{location, rows};
use crate::logic::snapshot::{Content, Origin, Snapshot, title_of};
use crate::logic::studies::Studies;

#[derive(Clone, Copy)]
pub struct Work {
    pub studies: RwSignal<Studies<Storage>>,
    pub content: Memo<Content>,
    /// What is shown: the scenario, or the run of a worksheet's row.
    pub text: Memo<Arc<str>>,
    pub origin: Memo<Origin>,
    /// `None` while the text is not TOML, or names no lab.
    node: Memo<Option<Node>>,
    /// It is made when it is first needed, by the work's own owner.
    root: StoredValue<(Option<Memo<Option<Root>>>, Owner)>,
    pub lab: Memo<Option<Lab>>,
    pub title: Memo<Option<String>>,
    /// Changes when another study takes the place of the one before.
    pub opened: Memo<u32>,
    /// Storage refused the draft or its rows.
    pub is_unsaved: RwSignal<bool>,
}

impl Work {
    pub fn new(storage: Storage, first: Snapshot) -> Self {
        let studies = RwSignal::new(Studies::new(storage, first));
        let content = Memo::new(move |_| studies.read().present().content.clone());
        let text = Memo::new(move |_| content.read().shown().clone());
        let node = Memo::new(move |_| Node::parse(&text.get()).ok().filter(|node| Lab::of(node).is_some()));
        Self {
            studies,
            content,
            text,
            origin: Memo::new(move |_| studies.read().present().origin.clone()),
            node,
            root: StoredValue::new((None, Owner::new())),
            lab: Memo::new(move |_| node.with(|node| Lab::of(node.as_ref()?))),
            title: Memo::new(move |_| node.with(|node| title_of(node.as_ref()?))),
            opened: Memo::new(move |_| studies.read().openings),
            is_unsaved: RwSignal::new(false),
        }
    }

    /// From now on, stores the imported rows, and mirrors each change to the address while that is the lab's.
    pub fn keep(self, is_in_lab: Memo<bool>) {
        rows::sweep();
        Effect::new(move |_| {
            let (snapshot, is_saved) = self.studies.with(|studies| (studies.present().clone(), studies.is_saved()));
            let word = self.studies.read().word();
            location::note_open(word.as_deref());
            if is_in_lab.get() {
                location::write(&snapshot, word);
            }
            if snapshot.origin.draft_id().is_none() {
                return self.is_unsaved.set(false);
            }
            storage::ask_to_persist();
            spawn_local(async move { self.is_unsaved.set(!(rows::persist(&snapshot.content.text).await && is_saved)) });
        });
    }

    /// The scenario with its lab's fields. The first verdict needs none of them, so nothing before it may call this.
    pub fn root(self) -> Memo<Option<Root>> {
        let (root, owner) = self.root.get_value();
        root.unwrap_or_else(|| {
            let root = owner.with(|| Memo::new(move |_| Root::of(self.node.get()?).ok()));
            self.root.write_value().0 = Some(root);
            root
        })
    }

    pub fn present(self) -> Snapshot {
        self.studies.read_untracked().present().clone()
    }

    pub fn patch(self, patches: &[Patch], control: Option<&Path>) -> Result<(), Problem> {
        self.edit(self.present().content.patched(patches)?, control);
        Ok(())
    }

    /// Takes new text. Packed rows that were pasted into it are folded away.
    pub fn write(self, text: &str, control: Option<&Path>) {
        self.edit(rows::fold(text).as_str().into(), control);
    }

    pub fn edit(self, content: Content, control: Option<&Path>) {
        self.studies.write().edit(content, control.map(Path::to_string));
    }

    /// The id of the worksheet's row whose run is shown, if one is.
    pub fn visited_row(self) -> Option<String> {
        self.content.read().visit.as_ref().map(|visit| visit.row.clone())
    }

    pub fn can_undo(self) -> bool {
        self.studies.read().can_undo()
    }

    pub fn can_redo(self) -> bool {
        self.studies.read().can_redo()
    }

    pub fn with_node<T>(self, path: &Path, read: impl FnOnce(Option<&Node>) -> T) -> T {
        self.root().with(|root| read(root.as_ref().and_then(|root| root.find(path))))
    }

    /// The path as people know it, with list items by name.
    pub fn named(self, path: &Path) -> Path {
        self.root().with(|root| root.as_ref().map(|root| root.named(path))).unwrap_or_default()
    }
}
