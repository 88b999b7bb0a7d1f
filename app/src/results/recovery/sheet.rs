//! What the worksheet and the plan of timeouts share: many runs of the user's own scenario, which go out of date.

use std::sync::Arc;

use drillboard_core::Lang;
use drillboard_core::base::Message;
use drillboard_core::labs::recovery::{Portion, SheetFormat};
use drillboard_core::report::Fix;
use drillboard_core::scenario::{Node, Root};
use drillboard_worker::AnalystTask;
use leptos::prelude::*;

use super::status;
use crate::files;
use crate::state::{Analyst, App};
use crate::words::sentence;

#[derive(Clone, Copy)]
pub struct Sheet {
    app: App,
    pub analyst: Analyst,
    /// The user's own scenario, even while a row's run is shown.
    pub root: Memo<Option<Root>>,
    made_from: RwSignal<Option<Root>>,
    /// The tab's count of switches between studies when the runs began.
    made_after: RwSignal<u32>,
    pub is_current: Memo<bool>,
}

impl Sheet {
    pub fn new(holds_for: fn(&Node, &Node) -> bool) -> Self {
        let (app, made_from) = (App::get(), RwSignal::new(None::<Root>));
        let root = Memo::new(move |_| match &*app.work.content.read() {
            content if content.visit.is_some() => Root::parse(&content.text).ok(),
            _ => app.work.root().get(),
        });
        let is_current = Memo::new(move |_| {
            made_from.read().as_ref().zip(root.read().as_ref()).is_some_and(|(then, now)| holds_for(then, now))
        });
        Self { app, analyst: Analyst::new(), root, made_from, made_after: RwSignal::new(0), is_current }
    }

    /// Whether there is a result to show. An outdated one is hidden once the user has switched studies.
    pub fn is_filled<T: Send + Sync + 'static>(self, result: RwSignal<Option<T>>) -> Memo<bool> {
        let is_same_study = move || self.made_after.get() == self.app.work.studies.read().switches;
        Memo::new(move |_| result.read().is_some() && (self.is_current.get() || is_same_study()))
    }

    /// The scenario as it is now, and a task for each core.
    pub fn begin(self, task: fn(Portion) -> AnalystTask) -> (Arc<str>, Vec<AnalystTask>) {
        self.made_from.set(self.root.get());
        self.made_after.set(self.app.work.studies.read().switches);
        (self.app.work.present().content.text, Portion::all(Analyst::cores()).into_iter().map(task).collect())
    }

    pub fn exports(self, name: &'static str, text: Callback<(SheetFormat, Lang), Option<String>>) -> AnyView {
        let button = move |format: SheetFormat| {
            let save = move |_| {
                let text = text.run((format, self.app.preferences.lang.get()));
                text.inspect(|text| files::save_text(self.app, &format!("{name}.{}", format.extension()), text));
            };
            view! { <button data-export=format.extension() disabled=move || !self.is_current.get() on:click=save>"↓ "{format.name()}</button> }
        };
        SheetFormat::ALL.map(button).into_any()
    }

    pub fn state(self, is_filled: Memo<bool>) -> AnyView {
        view! {
            {status(self.analyst)}
            <Show when=move || is_filled.get() && !self.is_current.get()>
                <p class="warn" role="status">{tr!("! The system has changed since these runs. Run them again.", "! 系统在这些模拟之后已有改动，请重新生成。")}</p>
            </Show>
        }
        .into_any()
    }

    /// A sentence, with a button that makes its changes.
    pub fn advice(self, words: Message, fix: Option<Fix>) -> AnyView {
        let button = fix.map(|Fix { changes, .. }| {
            let apply = move |_| {
                self.app.work.studies.write().leave_visit();
                self.app.change(&changes, None);
            };
            view! { <button class="apply" disabled=move || !self.is_current.get() on:click=apply>{tr!("Apply", "应用")}</button> }
        });
        view! { <div class="advice"><p>{sentence(words)}</p>{button}</div> }.into_any()
    }
}

pub fn doubt(doubt: Option<Message>) -> AnyView {
    doubt.map(|doubt| view! { <p class="warn">"! "{sentence(doubt)}</p> }).into_any()
}
