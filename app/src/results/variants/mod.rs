//! Designs side by side: the saved options of any lab, and the recovery lab's named recoveries.

mod options;
mod recoveries;
mod table;

use std::sync::Arc;

use drillboard_core::base::Path;
use drillboard_core::catalog::Variants;
use drillboard_core::scenario::Node;
use drillboard_worker::{AnalystTask, Product};
use leptos::prelude::*;

pub use self::options::{OPTIONS, Options};
pub use self::recoveries::Recoveries;
use crate::state::{Analyst, App};

/// Starting a worker takes a core from the next edit, so after an edit the runs wait this long.
const PAUSE_MS: u32 = 200;

/// Keeps the variants' results in step with the scenario. They are run after its verdict, in a worker of their own.
#[derive(Clone, Copy)]
pub struct VariantRuns {
    app: App,
    analyst: Analyst,
    variants: RwSignal<Variants>,
    /// The scenario that gave them.
    basis: RwSignal<Option<Arc<str>>>,
}

impl VariantRuns {
    pub fn start() -> Self {
        let app = App::get();
        let runs = Self { app, analyst: Analyst::new(), variants: RwSignal::default(), basis: RwSignal::new(None) };
        let has_verdict = Memo::new(move |_| app.runner.state() == "current");
        Effect::new(move |opened_before: Option<u32>| {
            let opened = app.work.opened.get();
            app.work.text.track();
            app.runner.overview.track();
            runs.analyst.stop();
            if opened_before != Some(opened) {
                runs.variants.set(Variants::default());
                runs.basis.set(None);
            }
            let may_be_dragging = opened_before == Some(opened) && runs.basis.read_untracked().is_some();
            if has_verdict.get() {
                untrack(|| runs.run(if may_be_dragging { PAUSE_MS } else { 0 }));
            }
            opened
        });
        runs
    }

    fn run(self, pause_ms: u32) {
        let Self { app, .. } = self;
        let text = app.work.text.get();
        // Just after an edit, the runner has not yet heard of it, and its result is that of the text before.
        let overview = app.runner.overview.get().filter(|_| app.runner.ran.get_value() == text);
        let Some(overview) = overview.filter(|_| !self.is_current()) else { return };
        let has = |list| {
            app.work
                .with_node(&Path::of(list), |list| list.and_then(Node::items).is_some_and(|items| !items.is_empty()))
        };
        if !has("option") && !has("recovery") {
            self.variants.set(Variants::default());
            return self.basis.set(Some(text));
        }
        self.analyst.after(pause_ms).ask(
            text.clone(),
            AnalystTask::Variants(overview.assessment.clone()),
            move |product, _| {
                if let Product::Variants(variants) = product {
                    self.variants.set(*variants);
                    self.basis.set(Some(text));
                }
            },
        );
    }

    fn is_current(self) -> bool {
        self.basis.read().as_ref() == Some(&self.app.work.text.get())
    }

    fn is_running(self) -> bool {
        self.analyst.progress.get().is_some()
    }
}
