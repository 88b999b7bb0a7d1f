//! The version records of tables and partitions at the time of the failure, behind a fold.

use drillboard_core::Lang;
use drillboard_core::base::Localize;
use drillboard_core::labs::replication::{Loss, UnitRecord};
use leptos::prelude::*;

use crate::state::App;

#[component]
pub fn Records(loss: Memo<Option<Loss>>, filter: RwSignal<String>) -> impl IntoView {
    let lang = App::get().preferences.lang;
    let has_units =
        move || !filter.read().is_empty() || loss.read().as_ref().is_some_and(|loss| !loss.units.is_empty());
    view! {
        <details class="records" hidden=move || !has_units()>
            <summary>{tr!("Each table and partition, with its version at each site", "各表和分区在两个机房的版本")}</summary>
            <input type="search" id="unit-filter" placeholder=tr!("Find by name", "按名称查找") aria-label=tr!("Find a table or partition", "查找表或分区")
                on:input=move |event| filter.set(event_target_value(&event)) />
            <div class="scroller" tabindex=0 role="group" aria-label=tr!("Version records", "版本记录")>
                {move || loss.with(|loss| loss.as_ref().map(|loss| records(loss, lang.get())))}
            </div>
        </details>
    }
}

fn records(loss: &Loss, lang: Lang) -> impl IntoView + use<> {
    let row = |unit: &UnitRecord| {
        view! {
            <tr class:stale=unit.is_stale()>
                <th scope="row">{unit.name.get(lang)}</th>
                <td class="state">{if unit.is_stale() { "✕ " } else { "✓ " }}{unit.state().get(lang)}</td>
                <td>{unit.size.localize(lang)}</td>
                <td><code>{unit.versions.clone()}</code></td>
            </tr>
        }
    };
    let cut = say!(
        "Showing {shown} of {total}.",
        "共 {total} 项，显示 {shown} 项。",
        shown = loss.units.len(),
        total = loss.matching_units
    );
    view! {
        <table id="records">
            <thead><tr>
                <th>{tr!("Table or partition", "表或分区")}</th>
                <th>{tr!("Lost writes", "丢失的写入")}</th>
                <th>{tr!("Size", "大小")}</th>
                <th>{tr!("Versions", "版本")}</th>
            </tr></thead>
            <tbody>{loss.units.iter().map(row).collect_view()}</tbody>
        </table>
        {(loss.units.is_empty() || loss.matching_units > loss.units.len()).then(|| view! { <small>{cut.get(lang)}</small> })}
    }
}
