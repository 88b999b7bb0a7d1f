//! The studies that a tab has opened. Each has its own undo, and each change is stored at once.

use std::collections::HashMap;
use std::sync::Arc;

use drillboard_core::catalog::Lab;

use super::drafts::{Draft, Lineage};
use super::history::{EditSource, History};
use super::host::Host;
use super::snapshot::{Content, Origin, Snapshot};

const UNSAVED: &str = "unsaved=";

pub struct Studies<H> {
    host: H,
    open: History<Snapshot>,
    /// The studies that were open before, the latest last.
    resting: Vec<History<Snapshot>>,
    /// For each draft, the text that this tab last saw in storage.
    seen: HashMap<String, Arc<str>>,
    /// Counts the times that another study, or a row's run, has taken the place of what was shown.
    pub openings: u32,
    /// Counts the switches to another study.
    pub switches: u32,
}

impl<H: Host> Studies<H> {
    pub fn new(host: H, first: Snapshot) -> Self {
        let (resting, seen) = Default::default();
        let mut studies = Self { host, open: History::new(first), resting, seen, openings: 0, switches: 0 };
        studies.see();
        studies
    }

    pub fn present(&self) -> &Snapshot {
        self.open.present()
    }

    /// False if storage refused the present text.
    pub fn is_saved(&self) -> bool {
        self.present().origin.draft_id().is_none_or(|id| self.seen.get(id) == Some(&self.present().content.text))
    }

    /// Names the open study in the browser's history. Where storage refused its text, only `unsaved` knows the word, so
    /// that a reload does not take the older draft for it.
    pub fn word(&self) -> Option<String> {
        self.present().origin.word().map(|word| if self.is_saved() { word } else { format!("{UNSAVED}{word}") })
    }

    pub fn unsaved(&self, word: &str) -> Option<Snapshot> {
        let id = word.strip_prefix(UNSAVED)?;
        self.latest_first().find(|snapshot| snapshot.origin.draft_id() == Some(id)).cloned()
    }

    fn latest_first(&self) -> impl Iterator<Item = &Snapshot> {
        [&self.open].into_iter().chain(self.resting.iter().rev()).map(History::present)
    }

    /// Turns to a study. If this tab has had it open, it goes on from there, unless another tab has changed it since.
    pub fn open(&mut self, snapshot: Snapshot) {
        self.leave_visit();
        let is_it = |history: &History<Snapshot>| match snapshot.origin {
            Origin::Link => *history.present() == snapshot,
            _ => history.present().origin == snapshot.origin,
        };
        let is_outdated = self.is_changed_elsewhere(&snapshot.origin);
        if is_it(&self.open) && !is_outdated {
            return;
        }
        self.resting.push(std::mem::replace(&mut self.open, History::new(snapshot.clone())));
        let earlier = self.resting.extract_if(.., |history| is_it(history)).last();
        match earlier.filter(|_| !is_outdated) {
            Some(earlier) => self.open = earlier,
            None => self.see(),
        }
        self.openings += 1;
        self.switches += 1;
    }

    pub fn start(&mut self, text: &str, lineage: Option<Lineage>) {
        self.open(Snapshot { content: text.into(), origin: Origin::Draft(self.host.new_id()), lineage });
        self.save();
    }

    /// What this tab last had open in a lab.
    pub fn last_in(&self, lab: Lab) -> Option<Snapshot> {
        let last = self.latest_first().find(|snapshot| snapshot.lab() == Some(lab))?;
        let newer = last.origin.draft_id().filter(|_| self.is_changed_elsewhere(&last.origin));
        Some(newer.and_then(|id| Draft::load(&self.host, id)).map_or_else(|| last.clone(), Into::into))
    }

    /// The first change to an example, a link or a new study starts a draft. Quick changes from one `control` are one
    /// step of undo.
    pub fn edit(&mut self, content: Content, control: Option<String>) {
        let present = self.present();
        if present.content == content {
            return;
        }
        let origin = match present.origin.draft_id().is_some() || content.text == present.content.text {
            true => present.origin.clone(),
            false => Origin::Draft(self.host.new_id()),
        };
        let change = control.map(|control| EditSource { control, at: self.host.now() });
        let next = Snapshot { content, origin, lineage: present.lineage };
        self.step(|history| history.record(next, change));
    }

    pub fn undo(&mut self) {
        self.step(History::undo);
    }

    pub fn redo(&mut self) {
        self.step(History::redo);
    }

    pub fn can_undo(&self) -> bool {
        self.open.can_undo()
    }

    pub fn can_redo(&self) -> bool {
        self.open.can_redo()
    }

    /// Shows the run of a worksheet's row. That is no step of undo.
    pub fn visit(&mut self, content: Content) {
        self.leave_visit();
        self.open.amend(Snapshot { content, ..self.present().clone() });
        self.openings += 1;
    }

    pub fn leave_visit(&mut self) {
        self.openings += u32::from(self.present().content.visit.is_some());
        self.open.rewrite(|snapshot| snapshot.content.visit = None);
    }

    /// Stores the present text as a draft of its own too.
    pub fn keep_copy(&self) -> bool {
        let copy = self.draft(self.host.new_id());
        // The study itself may be saved within the same millisecond, and must count as the later of the two.
        Draft { saved_at: copy.saved_at - 1.0, ..copy }.save(&self.host)
    }

    /// If it is the open one, `instead` is opened.
    pub fn delete(&mut self, id: &str, instead: Snapshot) {
        let is_it = |history: &History<Snapshot>| history.present().origin.draft_id() == Some(id);
        if is_it(&self.open) {
            self.open(instead);
        }
        self.resting.retain(|history| !is_it(history));
        self.forget(id);
        // There may now be room for it.
        if !self.is_saved() {
            self.save();
        }
    }

    fn step(&mut self, step: impl FnOnce(&mut History<Snapshot>)) {
        let before = self.present().clone();
        step(&mut self.open);
        let origin = self.present().origin.clone();
        if origin == before.origin && self.present().content.text == before.content.text {
            return;
        }
        // With every edit undone, there is nothing of the user's to keep. Redo stores it again.
        if let Some(id) = before.origin.draft_id()
            && origin != before.origin
            && !self.is_changed_elsewhere(&before.origin)
        {
            self.forget(id);
        }
        // The other tab keeps the draft, and this one goes on in a copy.
        if self.is_changed_elsewhere(&origin) {
            let copy = Origin::Draft(self.host.new_id());
            self.open.rewrite(|snapshot| {
                if snapshot.origin == origin {
                    snapshot.origin = copy.clone();
                }
            });
        }
        self.save();
    }

    fn is_changed_elsewhere(&self, origin: &Origin) -> bool {
        let stored = origin.draft_id().and_then(|id| Draft::load(&self.host, id));
        stored.is_some_and(|draft| self.seen.get(&draft.id).is_none_or(|seen| **seen != *draft.text))
    }

    /// Notes the present text, if it is what storage holds.
    fn see(&mut self) {
        let Snapshot { content, origin, .. } = self.open.present();
        let stored = origin.draft_id().and_then(|id| Draft::load(&self.host, id));
        self.seen.extend(stored.filter(|draft| *draft.text == *content.text).map(|it| (it.id, content.text.clone())));
    }

    fn save(&mut self) {
        let Some(id) = self.present().origin.draft_id().map(String::from) else { return };
        if self.draft(id.clone()).save(&self.host) {
            self.seen.insert(id, self.present().content.text.clone());
        }
    }

    fn draft(&self, id: String) -> Draft {
        let Snapshot { content, lineage, .. } = self.present();
        Draft { id, saved_at: self.host.now(), text: content.text.to_string(), lineage: *lineage }
    }

    fn forget(&mut self, id: &str) {
        self.seen.remove(id);
        Draft::delete(&self.host, id);
    }
}

#[cfg(test)]
mod tests {
    use super::super::host::Memory;
    use super::*;

    fn example() -> Snapshot {
        Snapshot::built_in("example=ten-inserts").unwrap()
    }

    fn tab(host: &Memory) -> Studies<Memory> {
        Studies::new(host.clone(), Draft::latest_first(host).into_iter().next().map_or_else(example, Into::into))
    }

    fn stored(host: &Memory) -> Vec<String> {
        Draft::latest_first(host).into_iter().map(|draft| draft.text).collect()
    }

    #[test]
    fn undo_stays_within_its_study_and_is_still_there_on_return() {
        let host = Memory::default();
        let mut studies = tab(&host);
        studies.start("a1", None);
        studies.edit("a2".into(), None);
        let first = studies.present().clone();
        studies.start("b1", None);
        studies.edit("b2".into(), None);
        (0..5).for_each(|_| studies.undo());
        assert_eq!(stored(&host), ["b1", "a2"]);
        studies.open(first);
        studies.undo();
        assert_eq!(stored(&host), ["a1", "b1"]);
    }

    #[test]
    fn an_example_with_every_edit_undone_leaves_no_draft() {
        let host = Memory::default();
        let mut studies = tab(&host);
        studies.edit("retitled".into(), None);
        assert!(tab(&host).present().is_example());
        studies.undo();
        assert_eq!(stored(&host), [""; 0]);
        studies.redo();
        assert_eq!(stored(&host), ["retitled"]);
    }

    #[test]
    fn two_tabs_keep_both_versions_and_undo_makes_no_third() {
        let host = Memory::default();
        let mut first = tab(&host);
        first.start("shared", None);
        tab(&host).edit("second's".into(), None);
        first.edit("first's".into(), None);
        assert_eq!(stored(&host), ["first's", "second's"]);
        first.undo();
        assert_eq!(stored(&host), ["shared", "second's"]);
    }

    #[test]
    fn a_study_that_another_tab_changed_opens_as_it_is_now() {
        let host = Memory::default();
        let mut first = tab(&host);
        first.start(Lab::Join.blank(), None);
        let newer = format!("{}# newer", Lab::Join.blank());
        first.open(example());
        tab(&host).edit(newer.as_str().into(), None);
        first.open(first.last_in(Lab::Join).unwrap());
        assert_eq!((&*first.present().content.text, first.can_undo()), (&*newer, false));
    }

    #[test]
    fn work_that_storage_refused_is_known_and_outlasts_a_turn_to_another_study() {
        let host = Memory::default();
        let mut studies = tab(&host);
        studies.start("stored", None);
        host.is_full.set(true);
        studies.edit("refused".into(), None);
        let word = studies.word().unwrap();
        assert_eq!(Snapshot::named(&host, &word), None, "a reload must not take the older text");
        studies.open(example());
        assert!(studies.is_saved());
        studies.open(studies.unsaved(&word).unwrap());
        assert_eq!((&*studies.present().content.text, studies.is_saved()), ("refused", false));
        host.is_full.set(false);
        studies.delete("another", example());
        assert_eq!(stored(&host), ["refused"]);
    }

    #[test]
    fn a_fix_during_a_visit_goes_into_the_same_draft() {
        let host = Memory::default();
        let mut studies = tab(&host);
        studies.start(Lab::Recovery.blank(), None);
        let patch = |text| [drillboard_core::scenario::Patch::parse(text).unwrap()];
        studies.visit(studies.present().content.visiting("row".into(), &patch("duration=9s")).unwrap());
        studies.edit(studies.present().content.patched(&patch("seed=7")).unwrap(), None);
        assert!(studies.present().content.visit.is_some());
        studies.leave_visit();
        assert_eq!(stored(&host), [format!("{}seed = 7\n", Lab::Recovery.blank())]);
        studies.undo();
        assert_eq!(studies.present().content, Lab::Recovery.blank().into());
    }
}
