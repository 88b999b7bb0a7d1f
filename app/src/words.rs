//! Text in the reader's language.

use drillboard_core::Lang;
use drillboard_core::base::{Localize, Message, Text};
use leptos::prelude::*;
use leptos::reactive::graph::{Observer, Source};

use crate::state::App;
use crate::terms;

/// The page's own fixed words, in English and Chinese.
macro_rules! tr {
    ($en:literal, $zh:literal) => {
        $crate::words::fixed(drillboard_core::base::Text($en, $zh))
    };
}

/// Reads the language for a view. A view that is dropped stays subscribed, so each redrawn result would leak its words.
fn follow(lang: RwSignal<Lang>) -> Lang {
    if let Some(view) = Observer::get() {
        on_cleanup(move || lang.remove_subscriber(&view));
    }
    lang.get()
}

pub fn fixed(text: Text) -> Signal<&'static str> {
    let lang = App::get().preferences.lang;
    Signal::derive(move || text.get(follow(lang)))
}

pub fn plain(value: impl Localize) -> Signal<String> {
    let (lang, message) = (App::get().preferences.lang, Message::of(&value));
    Signal::derive(move || message.get(follow(lang)))
}

/// A sentence with its stressed parts in bold and its terms explained. Users' text is only ever set as text.
pub fn sentence(message: Message) -> impl IntoView {
    runs(message, true)
}

pub fn explained(label: impl Localize) -> impl IntoView {
    runs(Message::of(&label), false)
}

fn runs(message: Message, are_tab_stops: bool) -> AnyView {
    let lang = App::get().preferences.lang;
    let view = move || {
        let (lang, mut seen) = (follow(lang), Vec::new());
        let run = |(words, is_stressed): (&str, bool)| {
            let words = terms::marked(words, lang, &mut seen, are_tab_stops);
            if is_stressed { view! { <b>{words}</b> }.into_any() } else { words.into_any() }
        };
        message.runs(lang).filter(|run| !run.0.is_empty()).map(run).collect_view()
    };
    view.into_any()
}
