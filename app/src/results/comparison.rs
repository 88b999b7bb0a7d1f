//! What differs from the pinned baseline: inputs and figures.

use drillboard_core::Document;
use drillboard_core::report::Exhibit;
use drillboard_core::study::Difference;
use leptos::prelude::*;

use super::parts::table;
use crate::state::App;
use crate::words::plain;

/// The inputs and the figures that differ, if a baseline is pinned.
pub fn against_baseline(app: App) -> Option<[Exhibit; 2]> {
    let (before, now) = (app.baseline.get()?, app.runner.overview.get()?);
    let texts = [app.baseline_text.get_value(), app.runner.ran.get_value()];
    let documents = texts.map(|text| Document::from_folded(text.to_string(), None));
    let difference =
        Difference::new(documents.each_ref(), [before, now].map(|run| run.assessment.clone().into())).ok()?;
    Some(difference.exhibits(Some([say!("Baseline", "基线"), say!("Now", "当前")])))
}

#[component]
pub fn Comparison() -> impl IntoView {
    let (app, is_open) = (App::get(), RwSignal::new(false));
    let half = |exhibit: Exhibit| {
        view! {
            <div>
                <h3>{plain(exhibit.title)}" "<small>{plain(exhibit.sentence)}</small></h3>
                {(!exhibit.table.is_empty()).then(|| table(exhibit.table, "numbers"))}
            </div>
        }
    };
    let tables = move || against_baseline(app).map(|exhibits| exhibits.map(half));
    view! {
        <Show when=move || app.baseline.read().is_some()>
            <details id="comparison" class="card" prop:open=is_open
                on:toggle=move |event| is_open.set(event_target::<web_sys::HtmlDetailsElement>(&event).open())>
                <summary><h2>{tr!("Compared with the baseline", "与基线对比")}</h2>" "<small>{tr!("changed inputs and figures", "有变化的输入和指标")}</small></summary>
                <div class="halves">{move || is_open.get().then(tables)}</div>
            </details>
        </Show>
    }
}
