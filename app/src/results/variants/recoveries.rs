//! The unprotected system beside each named recovery, with a switch for each.

use drillboard_core::lab::VariantSource;
use leptos::ev::MouseEvent;
use leptos::prelude::*;

use super::VariantRuns;
use super::table::{Row, freshness, table};
use crate::words::plain;

#[component]
pub fn Recoveries() -> impl IntoView {
    let runs = expect_context::<VariantRuns>();
    let recoveries = Memo::new(move |_| runs.variants.read().recoveries.clone());
    let keys = Memo::new(move |_| (0..recoveries.read().rows.len()).collect::<Vec<_>>());
    view! {
        <Show when=move || !keys.read().is_empty() fallback=move || runs.is_running().then(|| view! { <div hidden data-loading /> })>
            <section id="recoveries" class="card stack">
                <div class="card-head">
                    <h2>{move || plain(&recoveries.read().title)}</h2>
                    {freshness(runs)}
                    <small>{tr!("Tick one or more recoveries to run the system with them.", "勾选即可在当前系统中启用，可以多选。")}</small>
                </div>
                {table(runs, recoveries, keys, |_, index| Some(*index), move |index, row| switch(runs, index, row))}
            </section>
        </Show>
    }
}

fn switch(runs: VariantRuns, index: usize, row: Row) -> AnyView {
    // A switch is for the scenario that was run, so one that is thrown too soon springs back.
    let throw = move |event: MouseEvent| match row.read(Clone::clone).filter(|_| runs.is_current()) {
        Some(variant) if !(variant.source == VariantSource::Unprotected && variant.is_on) => {
            runs.app.change(&variant.switch, None)
        }
        _ => event.prevent_default(),
    };
    view! {
        <label class="check">
            <input type="checkbox" data-recovery=index disabled=move || row.read(|variant| variant.result.is_ok()) != Some(true)
                prop:checked=move || row.read(|variant| variant.is_on) == Some(true) on:click=throw />
            {move || row.read(|variant| plain(&variant.label))}
        </label>
    }
    .into_any()
}
