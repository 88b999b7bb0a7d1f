//! The table that options and named recoveries share.

use std::hash::Hash;

use drillboard_core::base::Message;
use drillboard_core::catalog::{Cell, VariantTable};
use drillboard_core::lab::Variant;
use leptos::prelude::*;

use super::VariantRuns;
use crate::results::verdict::badge;
use crate::words::{plain, sentence};

/// One row's results. A row that has just been added has none yet.
#[derive(Clone, Copy)]
pub struct Row {
    pub table: Memo<VariantTable>,
    pub index: Memo<Option<usize>>,
}

impl Row {
    pub fn read<T>(self, read: impl FnOnce(&Variant) -> T) -> Option<T> {
        self.table.read().rows.get(self.index.get()?).map(read)
    }

    fn cells(self) -> AnyView {
        let table = self.table.read();
        let (index, width) = (self.index.get().filter(|index| *index < table.rows.len()), table.headings.len().max(1));
        let Some(index) = index else { return view! { <td colspan=width class="why">"…"</td> }.into_any() };
        match &table.rows[index].result {
            Ok(_) => table.cells[index].iter().map(cell).collect_view().into_any(),
            Err(problem) => {
                let why = say!("This design cannot be run. {why}", "无法模拟。{why}", why = problem.sentence());
                view! { <td colspan=width class="why">{plain(why)}</td> }.into_any()
            }
        }
    }
}

fn cell(cell: &Cell) -> AnyView {
    match cell.clone() {
        Cell::Goal(status) => view! { <td>{badge(status)}</td> }.into_any(),
        Cell::Figure { name, value, reading, is_improved } => view! {
            <td class:good=is_improved data-column=name data-value=value.to_json()>{is_improved.then_some("✓ ")}{plain(reading)}</td>
        }
        .into_any(),
    }
}

/// `find` gives the index of the row with a key, and `head` the contents of its heading.
pub fn table<K: Clone + Eq + Hash + Send + Sync + 'static>(
    runs: VariantRuns,
    table: Memo<VariantTable>,
    keys: Memo<Vec<K>>,
    find: fn(&VariantTable, &K) -> Option<usize>,
    head: impl Fn(K, Row) -> AnyView + Clone + Send + Sync + 'static,
) -> impl IntoView {
    let lang = runs.app.preferences.lang;
    let kind = move || table.read().kind.get(lang.get());
    let heading = |heading: Message| view! { <th>{plain(heading)}</th> };
    let row = move |key: K| {
        let own = key.clone();
        let row = Row { table, index: Memo::new(move |_| find(&table.read(), &own)) };
        view! { <tr><th scope="row">{head(key, row)}</th>{move || row.cells()}</tr> }
    };
    let advice = move || {
        table.read().recommendation.clone().map(|it| view! { <p id="recommendation">{sentence(it.sentence)}</p> })
    };
    view! {
        <div class="variants stack" class:out-of-date=move || !runs.is_current() aria-busy=move || runs.is_running().to_string()>
            <div class="scroller" tabindex=0 role="group" aria-label=kind>
                <table class="numbers">
                    <thead><tr><th>{kind}</th>{move || table.read().headings.iter().cloned().map(heading).collect_view()}</tr></thead>
                    <tbody><For each=move || keys.get() key=Clone::clone children=row /></tbody>
                </table>
            </div>
            {advice}
        </div>
    }
}

/// Says that the figures are not those of the scenario on the page, while they are not.
pub fn freshness(runs: VariantRuns) -> impl IntoView {
    let (is_current, is_running) = (Memo::new(move |_| runs.is_current()), Memo::new(move |_| runs.is_running()));
    let state = Memo::new(move |_| runs.app.runner.state());
    let stale = || view! { <span class="badge warn">{tr!("Stale result", "结果已过期")}</span> };
    let updating = || view! { <span class="soft">{tr!("Updating…", "正在更新…")}</span> };
    let view = move || {
        match (is_current.get(), is_running.get(), state.get()) {
        (true, ..) => ().into_any(),
        (_, true, _) => view! {
            {updating()}
            <progress data-loading aria-label=tr!("Progress", "进度") value=move || runs.analyst.progress.get().unwrap_or_default() />
            <button class="link" on:click=move |_| runs.analyst.stop()>{tr!("Cancel", "取消")}</button>
        }
        .into_any(),
        (.., "running") => updating().into_any(),
        (.., "stale") => stale().into_any(),
        _ => view! {
            {stale()}
            {move || runs.analyst.problem.get().map(|problem| view! { <span class="error" role="alert">{plain(problem)}</span> })}
            <button class="link" on:click=move |_| runs.run(0)>{tr!("Recalculate", "重新计算")}</button>
        }
        .into_any(),
    }
    };
    view! { <div class="freshness">{view}</div> }
}
