//! A part of the results that is one click away. Its contents exist, and follow each edit, only while it is open.

use drillboard_core::base::Text;
use leptos::prelude::*;

use crate::state::{App, Foldable};
use crate::words::fixed;

#[component]
pub fn Section(
    id: &'static str,
    title: Text,
    about: Text,
    #[prop(optional)] starts_open: bool,
    children: ChildrenFn,
) -> AnyView {
    let (preferences, part) = (App::get().preferences, Foldable { id, starts_open });
    let is_open = Memo::new(move |_| preferences.is_open(part));
    let on_toggle = move |event| preferences.set_open(part, event_target::<web_sys::HtmlDetailsElement>(&event).open());
    view! {
        <details class="section" data-section=id prop:open=is_open on:toggle=on_toggle>
            <summary class="card"><h2>{fixed(title)}</h2>" "<small>{fixed(about)}</small></summary>
            {move || is_open.get().then(|| view! { <div class="contents">{untrack(|| children())}</div> })}
        </details>
    }
    .into_any()
}
