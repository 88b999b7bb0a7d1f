//! Runs as points on a chart. Each is a button.

use drillboard_core::report::chart::{Drawing, Plot};
use leptos::prelude::*;

use super::exhibit::{dot_button, runs_table};
use super::results::PlanResults;
use crate::results::canvas::painted;
use crate::state::App;
use crate::words::plain;

pub fn show(plot: Plot, results: PlanResults) -> impl IntoView {
    let (lang, shows_table) = (App::get().preferences.lang, RwSignal::new(false));
    let buttons = plot.dots.iter().zip(plot.places()).map(|(dot, [x, y])| {
        let along =
            |before: f64, after: f64, share: f64| format!("calc({before}px + (100% - {}px) * {share})", before + after);
        let style =
            format!("left: {}; top: {}", along(Drawing::LEFT, Drawing::RIGHT, x), along(Plot::TOP, Plot::BOTTOM, y));
        dot_button(dot, results, style, ().into_any())
    });
    let (buttons, key, label) = (buttons.collect_view(), plain(plot.key()), plain(&plot.headings[2]));
    // Points can hide one another, so each row of the table has a button too.
    let (rows, changes): (_, Vec<_>) = (plot.table(), plot.dots.iter().map(|dot| dot.changes.clone()).collect());
    let canvas = painted(move |backend, palette, ratio| plot.draw(backend, palette, lang.get(), ratio).ok());
    view! {
        <figure>
            <div class="dots"><canvas node_ref=canvas role="img" aria-label=label />{buttons}</div>
            <figcaption class="card-head">
                <small>{key}" "{tr!("Click a point to use its settings.", "点击任一点即可采用其设置。")}</small>
                <button class="quiet" aria-pressed=move || shows_table.get().to_string()
                    on:click=move |_| shows_table.update(|shows| *shows = !*shows)>{tr!("Table", "数据表")}</button>
            </figcaption>
            {move || shows_table.get().then(|| runs_table(rows.clone(), changes.clone(), results))}
        </figure>
    }
}
