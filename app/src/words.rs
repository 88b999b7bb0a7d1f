//! Text in the reader's language.

use drillboard_core::internal::{Localize, Message, Text};
use leptos::prelude::*;

use crate::state::App;

/// The page's own fixed words, in English and Chinese.
macro_rules! tr {
    ($en:literal, $zh:literal) => {
        $crate::words::fixed(drillboard_core::internal::Text($en, $zh))
    };
}

pub fn fixed(text: Text) -> Signal<&'static str> {
    let lang = App::get().preferences.lang;
    Signal::derive(move || text.get(lang.get()))
}

/// A value as plain text.
pub fn plain(value: impl Localize) -> Signal<String> {
    let (lang, message) = (App::get().preferences.lang, Message::of(&value));
    Signal::derive(move || message.get(lang.get()))
}

/// A sentence with its stressed parts in bold. Users' text is only ever set as text.
pub fn sentence(message: Message) -> impl IntoView {
    let lang = App::get().preferences.lang;
    let run = |(words, is_stressed): (&str, bool)| {
        if is_stressed { view! { <b>{words.to_owned()}</b> }.into_any() } else { words.to_owned().into_any() }
    };
    move || message.runs(lang.get()).filter(|run| !run.0.is_empty()).map(run).collect_view()
}
