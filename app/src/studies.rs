//! “Your work”: the studies that this browser holds.

use drillboard_core::catalog::Lab;
use drillboard_core::scenario::Node;
use leptos::ev;
use leptos::prelude::*;

use crate::editor::scenario_name;
use crate::logic::drafts::Draft;
use crate::logic::snapshot::{Snapshot, title_of};
use crate::page::is_repeat;
use crate::state::App;
use crate::state::storage::Storage;
use crate::words::{fixed, plain};

#[component]
pub fn YourWork() -> impl IntoView {
    let (app, changed_elsewhere) = (App::get(), Trigger::new());
    let listener = window_event_listener(ev::storage, move |_| changed_elsewhere.notify());
    on_cleanup(move || listener.remove());
    let drafts = Memo::new(move |_| {
        changed_elsewhere.track();
        app.work.studies.track();
        let with_lab = |draft: Draft| (Snapshot::from(draft.clone()).lab(), draft);
        Draft::latest_first(&Storage::Local).into_iter().map(with_lab).collect::<Vec<_>>()
    });
    let of_lab = move |lab: Option<Lab>| -> Vec<_> {
        drafts.read().iter().filter(|it| it.0 == lab).map(|it| it.1.clone()).collect()
    };
    let cards = move |lab| {
        view! { <ul class="cards"><For each=move || of_lab(lab) key=|draft| (draft.id.clone(), draft.saved_at.to_bits()) children=card /></ul> }
    };
    let section = move |lab: Lab| {
        view! {
            <section class="topic">
                <div class="inline"><h2>{fixed(lab.name())}</h2><a class="button" href=format!("#new={}", lab.kind())>{tr!("New study", "新建分析")}</a></div>
                {cards(Some(lab))}
            </section>
        }
    };
    view! {
        <div class="intro">
            <h2>{tr!("Your work", "我的分析")}</h2>
            <p>{tr!("Each edit is kept in this browser, and nowhere else. Use Save to keep a study as a file.", "每次修改都只保存在此浏览器中。如需长期保留，请用“保存”存为文件。")}</p>
        </div>
        {Lab::ALL.map(section)}
        <Show when=move || !of_lab(None).is_empty()>
            <section class="topic"><h2>{tr!("Studies with an error in their TOML", "TOML 有错误的分析")}</h2>{cards(None)}</section>
        </Show>
    }
}

fn card(draft: Draft) -> impl IntoView {
    let app = App::get();
    let root = Node::parse(&draft.text).ok();
    let name = scenario_name(root.as_ref().and_then(|root| title_of(root).or_else(|| first_names(root))));
    let (id, time, draft) = (draft.id.clone(), local_time(draft.saved_at), StoredValue::new(draft));
    let delete = move |click| {
        if !is_repeat(&click) {
            app.delete(draft.get_value());
        }
    };
    view! {
        <li data-draft=id>
            <button class="card" on:click=move |_| app.open(draft.get_value().into())><b>{plain(name)}</b><small>{time}</small></button>
            <button class="quiet" on:click=delete>{tr!("Delete", "删除")}</button>
        </li>
    }
}

/// Tells studies with no title apart.
fn first_names(root: &Node) -> Option<String> {
    let items = ["project", "stream", "service"].into_iter().filter_map(|list| root.get(list)?.items()).flatten();
    let tables = ["left", "right"].into_iter().filter_map(|side| root.get(side));
    let names: Vec<_> = items.chain(tables).filter_map(Node::name).take(3).collect();
    (!names.is_empty()).then(|| names.join(" · "))
}

fn local_time(milliseconds: f64) -> String {
    let at = js_sys::Date::new(&milliseconds.into());
    let date = format!("{}-{:02}-{:02}", at.get_full_year(), at.get_month() + 1, at.get_date());
    format!("{date} {:02}:{:02}:{:02}", at.get_hours(), at.get_minutes(), at.get_seconds())
}
