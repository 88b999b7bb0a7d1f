//! The manual, which the build makes from `docs/`, and the glossary.

use drillboard_core::Lang;
use drillboard_core::base::Term;
use leptos::prelude::*;
use leptos::task::spawn_local;
use web_sys::Response;

use crate::page::afresh;
use crate::state::{App, Route};
use crate::words::fixed;
use crate::{files, later};

#[component]
pub fn Manual() -> impl IntoView {
    let app = App::get();
    let place = Memo::new(move |_| if let Route::Manual(place) = app.route.get() { place } else { String::new() });
    let page = Memo::new(move |_| {
        // Links to these pages may have been saved.
        match place.read().split('/').next().unwrap_or_default() {
            _ if ["/checked-on-", "/what-has-been-checked"].iter().any(|it| place.read().contains(it)) => {
                "trust".into()
            }
            "walk-throughs" | "architecture" | "development" => String::new(),
            "real-systems" => "trust".into(),
            page => page.into(),
        }
    });
    let edition = Memo::new(move |_| (page.get(), app.preferences.lang.get() == Lang::Zh));
    view! {
        <Show when=move || !page.read().is_empty()><a href="#manual">{tr!("‹ Contents", "‹ 目录")}</a></Show>
        {afresh(edition, move |(page, is_chinese)| view! { <Article page is_chinese place /> }.into_any())}
        <Show when=move || page.read().is_empty()><Glossary /></Show>
    }
}

#[component]
fn Article(page: String, is_chinese: bool, place: Memo<String>) -> impl IntoView {
    let (html, page) = (RwSignal::new(None), StoredValue::new(page));
    let load = move |()| {
        let page = page.get_value();
        html.set(None);
        spawn_local(async move { _ = html.try_set(Some(fetch(&page, is_chinese).await)) });
    };
    load(());
    window().scroll_to_with_x_and_y(0.0, 0.0);
    let article = NodeRef::<leptos::html::Article>::new();
    Effect::new(move |_| {
        let heading = place.read().split_once('/').map(|(_, heading)| format!("manual-{heading}"));
        article
            .get()
            .and_then(|_| document().get_element_by_id(&heading?))
            .inspect(|heading| heading.scroll_into_view());
    });
    move || match html.get() {
        Some(Some(html)) => view! { <article class="card prose" node_ref=article inner_html=html /> }.into_any(),
        Some(None) => later::failure(Callback::new(load)),
        None => later::waiting(),
    }
}

/// What it gives is set as HTML, so an address must not lead it out of the manual's folder.
async fn fetch(page: &str, is_chinese: bool) -> Option<String> {
    let name = if page.is_empty() { "contents" } else { page };
    name.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-').then_some(())?;
    let address = files::asset(&format!("manual-{name}{}.html", if is_chinese { ".zh" } else { "" }));
    files::fetch(&address, Response::text).await?.as_string()
}

#[component]
fn Glossary() -> impl IntoView {
    let entry = |term: &'static Term| view! { <div><dt>{fixed(term.name)}</dt><dd>{fixed(term.meaning)}</dd></div> };
    view! {
        <section class="card prose">
            <h2>{tr!("Terms", "术语表")}</h2>
            <dl class="glossary">{Term::ALL.iter().map(entry).collect_view()}</dl>
        </section>
    }
}
