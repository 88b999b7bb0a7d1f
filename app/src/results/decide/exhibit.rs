//! One answer: its sentence and its Apply button, then the evidence.

use drillboard_core::base::Message;
use drillboard_core::report::chart::Dot;
use drillboard_core::report::{Exhibit, Fix, Severity};
use drillboard_core::scenario::Patch;
use leptos::prelude::*;

use super::results::PlanResults;
use super::{map, plot};
use crate::results::parts::{Code, table_with};
use crate::words::{plain, sentence};

pub fn show(exhibit: Exhibit, results: PlanResults) -> impl IntoView {
    let Exhibit { id, title, sentence: words, severity, fix, plot, map, table: rows, row_changes, code } = exhibit;
    let mark = severity.map(|severity| match severity {
        Severity::Error => view! { <span class="badge bad">{tr!("✕ No answer", "✕ 无解")}</span> },
        _ => view! { <span class="badge warn">{tr!("! Caution", "! 注意")}</span> },
    });
    let code = code.map(|code| view! { <Code id=format!("paste-{id}") text=Memo::new(move |_| Some(code.clone())) /> });
    let has_both = code.is_some() && !rows.is_empty();
    view! {
        <article class="exhibit stack" data-exhibit=id>
            <h3>{plain(title)}" "{mark}</h3>
            <div class="advice"><p>{sentence(words)}</p>{fix.map(|Fix { label, changes, .. }| apply(say!("Apply: {label}", "应用：{label}", label), changes, results))}</div>
            {plot.map(|plot| plot::show(plot, results))}
            {map.map(|map| map::show(map, results))}
            <div class="stack" class:beside=has_both>{(!rows.is_empty()).then(|| runs_table(rows, row_changes, results))}{code}</div>
        </article>
    }
}

/// Each row that has changes gets a button.
pub fn runs_table(rows: Vec<Vec<Message>>, changes: Vec<Vec<Patch>>, results: PlanResults) -> impl IntoView {
    let buttons = changes.into_iter().map(|changes| apply(say!("Apply", "应用"), changes, results).into_any());
    table_with(rows, buttons.collect(), "numbers")
}

fn apply(label: Message, changes: Vec<Patch>, results: PlanResults) -> impl IntoView {
    let changes = StoredValue::new(changes);
    let is_applied = move || results.has_loaded(&changes.read_value());
    let (label, applied) = (plain(label), tr!("✓ Applied", "✓ 已应用"));
    view! {
        <button class="apply" disabled=move || !results.is_usable() on:click=move |_| results.load(&changes.read_value())>
            {move || if is_applied() { applied.get().into() } else { label.get() }}
        </button>
    }
}

/// Loads one run. It shows what it is given, and says the rest to a pointer and a screen reader.
pub fn dot_button(dot: &Dot, results: PlanResults, style: String, contents: AnyView) -> impl IntoView + use<> {
    let (changes, words) = (StoredValue::new(dot.changes.clone()), plain(dot.describe()));
    view! {
        <button class="dot" style=style title=words aria-label=words disabled=move || !results.is_usable()
            aria-pressed=move || results.has_loaded(&changes.read_value()).to_string()
            on:click=move |_| results.load(&changes.read_value())>{contents}</button>
    }
}
