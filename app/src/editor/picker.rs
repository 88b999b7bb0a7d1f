//! The open study's name, and the ways to another.

use drillboard_core::base::{Message, Path};
use drillboard_core::catalog::Lab;
use drillboard_core::lab::Example;
use drillboard_core::scenario::Patch;
use leptos::prelude::*;

use crate::logic::snapshot::{Origin, Snapshot};
use crate::page::while_shown;
use crate::state::App;
use crate::words::{fixed, sentence};

#[component]
pub fn Picker() -> impl IntoView {
    let app = App::get();
    let (origin, title) = (app.work.origin, app.work.title);
    let lab = Memo::new(move |before| app.work.lab.get().or(before.copied()).unwrap_or(Lab::ALL[0]));
    let choose = move |event| {
        Example::named(&event_target_value(&event)).into_iter().for_each(|example| app.open(Snapshot::example(example)))
    };
    let example = move |example: &'static Example| {
        view! { <option value=example.name prop:selected=move || origin.get() == Origin::Example(example.name)>{fixed(example.title)}</option> }
    };
    let name = move || title.get().map(|title| scenario_name(Some(title)).get(app.preferences.lang.get()));
    let rename = move |event| {
        let (path, text) = (Path::of("title"), event_target_value(&event));
        app.change(
            &[if text.trim().is_empty() { Patch::remove(path) } else { Patch::set_text(path, text.trim()) }],
            None,
        );
    };
    let about = Memo::new(move |_| {
        let source = app.work.with_node(&Path::of("imported.source"), |source| Some(source?.scalar()?.to_owned()));
        match source {
            Some(source) => Some(say!(
                "Contains data imported from {source}. “More charts and tables” lists it by table and by log stream.",
                "包含从 {source} 导入的数据，在“更多图表”中按表和日志流分别列出。",
                source
            )),
            None => title.read().as_deref().and_then(Example::titled).map(|example| Message::of(&example.about)),
        }
    });
    view! {
        <input id="title" type="text" autocomplete="off" aria-label=tr!("The study's name", "分析名称") placeholder=tr!("Name this study", "给这项分析起个名字")
            prop:value=move || name().unwrap_or_default() on:change=while_shown(rename) />
        <div class="picker">
            <select id="scenario" aria-label=tr!("Examples", "示例") on:change=choose>
                <option value="" disabled prop:selected=move || !matches!(origin.get(), Origin::Example(_))>{tr!("Examples…", "示例…")}</option>
                <For each=move || lab.get().examples() key=|example| example.name children=example />
            </select>
            <button id="new-study" on:click=move |_| app.open(Snapshot::blank(lab.get()))>{tr!("New study", "新建分析")}</button>
        </div>
        {move || about.get().map(|about| view! { <small class="about">{sentence(about)}</small> })}
    }
}

/// A scenario that still has an example's title goes by that example's name in either language.
pub fn scenario_name(title: Option<String>) -> Message {
    match (title.as_deref().and_then(Example::titled), title) {
        (Some(example), _) => Message::of(&example.title),
        (None, Some(title)) => Message::of(&title),
        (None, None) => say!("Untitled", "未命名"),
    }
}
