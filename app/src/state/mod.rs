//! The page's state, and what the user can do to it. Views read it and call its methods.

mod drafts;
mod engine;
mod history;
mod location;
mod preferences;
pub mod rows;
mod work;

use std::sync::Arc;

pub use drafts::Draft;
use drillboard_core::internal::{FILE_BYTES, Imported, Message, Overview, Patch, Path, SimTime, TimeOptions};
use drillboard_core::{Problem, say};
use drillboard_worker::Opened;
pub use engine::Trouble;
pub use history::{Origin, Snapshot};
use leptos::ev;
use leptos::prelude::*;
use leptos::task::spawn_local;
use wasm_bindgen_futures::JsFuture;
use web_sys::File;

use self::engine::Engine;

use self::preferences::Preferences;
use self::work::Work;

#[derive(Clone, Copy)]
pub struct App {
    pub preferences: Preferences,
    pub work: Work,
    pub engine: Engine,
    pub notice: RwSignal<Option<Notice>>,
    pub has_copied: RwSignal<bool>,
    pub baseline: RwSignal<Option<Arc<Overview>>>,
    /// The instant under the pointer, and the one that the user chose.
    pub hovered: RwSignal<Option<SimTime>>,
    pub chosen: RwSignal<Option<SimTime>>,
    /// A field that the user asked to be shown.
    pub sought: RwSignal<Option<Path>>,
    last_open: StoredValue<Option<Opening>, LocalStorage>,
}

#[derive(Clone)]
pub enum Notice {
    Complaint(Message),
    /// Of files that were opened.
    Refused(Message),
    Imported(Imported),
    FromLink,
    Link(String),
    TooLarge(Message),
}

/// Files that were opened, kept so that they can be read again with other options.
#[derive(Clone)]
struct Opening {
    files: Vec<File>,
    into: Snapshot,
    options: TimeOptions,
}

impl App {
    pub fn start() -> Self {
        let app = Self {
            preferences: Preferences::load(),
            work: Work::new(),
            engine: Engine::new(),
            notice: RwSignal::new(None),
            has_copied: RwSignal::new(false),
            baseline: RwSignal::new(None),
            hovered: RwSignal::new(None),
            chosen: RwSignal::new(None),
            sought: RwSignal::new(None),
            last_open: StoredValue::new_local(None),
        };
        provide_context(app);
        app.follow_address();
        app.work.forget_history();
        app.work.keep();
        window_event_listener(ev::hashchange, move |_| app.follow_address());
        app.engine.start(app.work.text, Callback::new(move |result| app.take_opened(result)));
        app
    }

    pub fn get() -> Self {
        expect_context()
    }

    fn follow_address(self) {
        let (snapshot, problem) = location::read();
        let is_from_link = snapshot.origin == Origin::Link;
        self.open(snapshot);
        match problem {
            Some(problem) => self.complain(
                problem.sentence().then(say!("Another scenario is shown in its place.", "下面显示的是另一个场景。")),
            ),
            None if is_from_link && !Draft::all().is_empty() => self.notice.set(Some(Notice::FromLink)),
            None => {}
        }
    }

    /// Turns to another scenario. Undo comes back.
    pub fn open(self, snapshot: Snapshot) {
        self.work.replace(snapshot);
        self.notice.set(None);
        self.chosen.set(None);
    }

    /// Changes fields. Quick changes from one control are one step of undo.
    pub fn change(self, patches: &[Patch], control: Option<&Path>) {
        if let Err(problem) = self.work.patch(patches, control) {
            self.complain(problem.sentence());
        }
    }

    pub fn undo(self) {
        self.work.undo();
        self.notice.set(None);
    }

    pub fn redo(self) {
        self.work.redo();
    }

    pub fn complain(self, message: Message) {
        self.notice.set(Some(Notice::Complaint(message)));
    }

    pub fn share(self) {
        spawn_local(async move {
            self.has_copied.set(false);
            match location::link(&self.work.text.get_untracked()).await {
                Ok(address) => {
                    self.notice.set(Some(Notice::Link(address.clone())));
                    // Plain HTTP has no clipboard, and the notice shows the link to copy by hand.
                    if window().is_secure_context() {
                        self.has_copied
                            .set(JsFuture::from(window().navigator().clipboard().write_text(&address)).await.is_ok());
                    }
                }
                Err(problem) => self.notice.set(Some(Notice::TooLarge(problem.sentence()))),
            }
        });
    }

    pub fn open_files(self, files: Vec<File>) {
        self.read(Opening { files, into: self.work.present(), options: TimeOptions::default() });
    }

    pub fn time_options(self) -> TimeOptions {
        self.last_open.with_value(|opening| opening.as_ref().map(|opening| opening.options.clone())).unwrap_or_default()
    }

    pub fn reopen_files(self, options: TimeOptions) {
        self.last_open
            .get_value()
            .into_iter()
            .for_each(|opening| self.read(Opening { options: options.clone(), into: self.work.present(), ..opening }));
    }

    fn read(self, opening: Opening) {
        self.notice.set(None);
        if let Err(problem) = opening.files.iter().try_for_each(|file| FILE_BYTES.check(file.size())) {
            return self.complain(problem.sentence());
        }
        self.last_open.set_value(Some(opening.clone()));
        spawn_local(async move {
            let mut contents = Vec::new();
            for file in &opening.files {
                match JsFuture::from(file.array_buffer()).await {
                    Ok(bytes) => contents.push(bytes),
                    Err(_) => {
                        return self.complain(say!(
                            "The browser could not read {name}.",
                            "浏览器无法读取 {name}。",
                            name = file.name()
                        ));
                    }
                }
            }
            self.engine.open(
                opening.files.iter().map(File::name).collect(),
                &contents,
                opening.into.text.to_string(),
                opening.options,
            );
        });
    }

    fn take_opened(self, result: Result<Opened, Problem>) {
        let into = self.last_open.with_value(|opening| opening.as_ref().map(|opening| opening.into.clone()));
        match result {
            Err(problem) => self.notice.set(Some(Notice::Refused(problem.sentence()))),
            Ok(Opened { text, imported, is_new }) => {
                self.open(into.filter(|_| !is_new).map_or_else(|| Snapshot::work(&text), |into| into.edited(&text)));
                self.notice.set(imported.map(Notice::Imported));
            }
        }
    }

    /// The instant at which the site fails: the user's choice, or else the worst.
    pub fn failure_time(self) -> SimTime {
        let timeline = self
            .engine
            .overview
            .with(|overview| overview.as_ref().map(|overview| (overview.timeline.worst, overview.timeline.duration)));
        let (worst, duration) = timeline.unwrap_or_default();
        self.chosen.get().or(worst.map(|worst| worst.0)).unwrap_or(SimTime(duration.0 / 2)).min(duration)
    }

    /// The instant that the charts and the picture show.
    pub fn cursor(self) -> SimTime {
        self.hovered.get().unwrap_or_else(|| self.failure_time())
    }
}
