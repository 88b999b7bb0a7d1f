//! The page's state, and what the user can do to it. Views read it and call its methods.

mod analyst;
mod baseline;
mod location;
mod navigation;
mod opener;
mod playback;
mod preferences;
mod route;
pub mod rows;
mod runner;
mod scroll;
pub mod storage;
mod work;
mod worker;

use std::sync::Arc;

pub use analyst::{Analyst, Points};
use drillboard_core::base::{Message, Path, SimTime};
use drillboard_core::catalog::{Overview, Scene};
use drillboard_core::import::Imported;
use drillboard_core::scenario::Patch;
use gloo::timers::callback::Interval;
use leptos::prelude::*;
use leptos::task::spawn_local;
pub use work::Work;
pub use worker::WorkerError;

use self::opener::Opener;
pub use self::preferences::Foldable;
use self::preferences::Preferences;
pub use self::runner::Runner;
use self::storage::Storage;
use crate::logic::drafts::Draft;
use crate::logic::labs;
pub use crate::logic::route::Route;
use crate::logic::snapshot::Snapshot;
use crate::logic::studies::Studies;

#[derive(Clone, Copy)]
pub struct App {
    pub preferences: Preferences,
    pub route: RwSignal<Route>,
    pub is_presenting: RwSignal<bool>,
    pub work: Work,
    pub runner: Runner,
    pub opener: Opener,
    pub notice: RwSignal<Option<Notice>>,
    pub has_copied: RwSignal<bool>,
    pub baseline: RwSignal<Option<Arc<Overview>>>,
    pub baseline_text: StoredValue<Arc<str>>,
    /// The instant under the pointer, and the one that the user chose.
    pub hovered: RwSignal<Option<SimTime>>,
    pub chosen: RwSignal<Option<SimTime>>,
    /// Present while the cursor plays.
    player: RwSignal<Option<Interval>, LocalStorage>,
    /// A field that the user asked to be shown.
    pub sought: RwSignal<Option<Path>>,
}

#[derive(Clone)]
pub enum Notice {
    Complaint(Message),
    /// Why files could not be opened, with the answers that the user may choose from.
    Refused(Message, Vec<String>),
    Imported(Imported),
    Deleted(Draft),
    FromLink,
    /// An address, or in the single file only its fragment.
    Link(String),
    TooLarge(Message),
}

impl App {
    fn new(preferences: Preferences, work: Work) -> Self {
        Self {
            preferences,
            route: RwSignal::new(Route::Lab),
            is_presenting: RwSignal::new(false),
            player: RwSignal::new_local(None),
            work,
            runner: Runner::new(),
            notice: RwSignal::new(None),
            has_copied: RwSignal::new(false),
            baseline: RwSignal::new(None),
            baseline_text: StoredValue::default(),
            hovered: RwSignal::new(None),
            chosen: RwSignal::new(None),
            sought: RwSignal::new(None),
            opener: Opener::new(),
        }
    }

    pub fn start() -> Self {
        let arrival = location::first_arrival();
        // Behind another screen, the lab holds the user's latest work.
        let first = arrival.study(&Storage::Local).unwrap_or_else(|| labs::latest(&Storage::Local));
        let app = Self::new(Preferences::load(), Work::new(Storage::Local, first));
        provide_context(app);
        app.follow_address(&arrival);
        let is_in_lab = Memo::new(move |_| app.route.get() == Route::Lab);
        app.work.keep(is_in_lab);
        Effect::new(move |_| is_in_lab.get().then(|| app.simulate()));
        app.follow_baseline();
        Effect::new(move |_| {
            app.work.opened.track();
            app.chosen.set(None);
        });
        Effect::new(move |_| {
            app.work.text.track();
            app.notice.maybe_update(|notice| notice.take_if(|notice| matches!(notice, Notice::Link(_))).is_some());
        });
        app
    }

    /// Another state, with its own simulator, whose scenario is never stored.
    pub fn beside(self, scenario: &str) -> Self {
        let app = Self::new(self.preferences, Work::new(Storage::Nowhere, staged(scenario)));
        Effect::new(move |_| app.simulate());
        app
    }

    /// Puts a lesson step's scenario in place, and forgets what was there.
    pub fn stage(self, scenario: &str) {
        self.pause();
        self.work.studies.set(Studies::new(Storage::Nowhere, staged(scenario)));
        self.notice.set(None);
        self.chosen.set(None);
    }

    pub fn get() -> Self {
        expect_context()
    }

    pub fn simulate(self) {
        // The text is read first. Leptos checks an effect's sources in the order of reading, and misses a change of the
        // text that it comes upon while it checks the lab, which is derived from it.
        let text = self.work.text.get();
        self.runner.run(self.work.lab.get(), text);
    }

    /// Changes fields. Quick changes from one control are one step of undo.
    pub fn change(self, patches: &[Patch], control: Option<&Path>) {
        if let Err(problem) = self.work.patch(patches, control) {
            self.complain(problem.sentence());
        }
    }

    pub fn undo(self) {
        self.work.studies.write().undo();
        self.notice.set(None);
    }

    pub fn redo(self) {
        self.work.studies.write().redo();
    }

    pub fn complain(self, message: Message) {
        self.notice.set(Some(Notice::Complaint(message)));
    }

    pub fn share(self) {
        spawn_local(async move {
            self.has_copied.set(false);
            let text = self.work.text.get_untracked();
            match location::packed(&text).await {
                _ if text != self.work.text.get_untracked() => {}
                Ok(fragment) => {
                    let link = if Route::is_hosted() { Route::address(&fragment) } else { format!("#{fragment}") };
                    self.notice.set(Some(Notice::Link(link.clone())));
                    self.has_copied.set(crate::files::copy(&link).await);
                }
                Err(problem) => self.notice.set(Some(Notice::TooLarge(problem.sentence()))),
            }
        });
    }

    /// The instant at which the site fails: the user's choice, or else the first that the scenario lists, or the worst.
    pub fn failure_time(self) -> SimTime {
        let (overview, chosen) = (self.runner.overview.read(), self.chosen.get());
        let Some(Overview { timeline, scene, .. }) = overview.as_deref() else { return SimTime::ZERO };
        let listed = match scene {
            Scene::Replication(sites) => sites.listed_failures().next().map(|failure| failure.at),
            _ => None,
        };
        let usual = listed.or(timeline.worst).map_or(SimTime(timeline.duration.0 / 2), |moment| moment.0);
        chosen.unwrap_or(usual).min(timeline.duration)
    }

    /// The instant that the charts and the picture show.
    pub fn cursor(self) -> SimTime {
        self.hovered.get().unwrap_or_else(|| self.failure_time())
    }
}

fn staged(scenario: &str) -> Snapshot {
    Snapshot::link(&rows::fold(scenario))
}
