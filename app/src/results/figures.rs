//! Summary figures: the few that matter, large, and the rest folded.

use drillboard_core::catalog::Overview;
use drillboard_core::report::{Figure, Prominence, Value};
use leptos::prelude::*;

use crate::state::App;
use crate::words::{explained, fixed, plain};

#[component]
pub fn Tiles() -> impl IntoView {
    view! { <div class="tiles result">{each_figure(true, tile)}</div> }
}

fn is_null(app: App, figure: &Figure) -> bool {
    app.runner.headline.read().as_deref().is_some_and(|overview| *overview.summary.of(figure) == Value::Null)
}

pub fn tile(figure: &'static Figure) -> AnyView {
    let app = App::get();
    let is_absent = move || figure.prominence == Prominence::HeadlineIfKnown && is_null(app, figure);
    view! { <div class="card tile" class:absent=is_absent title=fixed(figure.help)><span>{explained(figure.label)}</span><Reading figure /></div> }.into_any()
}

#[component]
pub fn AllFigures() -> impl IntoView {
    let row = |figure: &'static Figure| {
        let app = App::get();
        let is_absent = move || is_null(app, figure);
        view! {
            <div class:absent=is_absent><dt>{explained(figure.label)}<small>{fixed(figure.help)}</small></dt><dd><Reading figure /></dd></div>
        }
    };
    view! {
        <details class="card">
            <summary><h2>{tr!("More figures", "更多指标")}</h2></summary>
            <dl class="figures">{each_figure(false, row)}</dl>
        </details>
    }
}

fn each_figure<V: IntoView + 'static>(is_headline: bool, show: fn(&'static Figure) -> V) -> impl IntoView {
    let lab = super::shown_lab();
    move || {
        lab.get()
            .into_iter()
            .flat_map(|lab| lab.figures())
            .filter(|figure| (figure.prominence != Prominence::Ordinary) == is_headline)
            .map(show)
            .collect_view()
    }
}

/// A figure's value, and how it differs from the baseline's.
#[component]
fn Reading(figure: &'static Figure) -> impl IntoView {
    let app = App::get();
    let read = move |overview: &Overview| overview.summary.of(figure).clone();
    let now = Memo::new(move |_| app.runner.headline.read().as_deref().map_or(Value::Null, read));
    let before = Memo::new(move |_| app.baseline.read().as_deref().map(read));
    let difference = move || {
        let (now, before) = (now.get(), before.get()?);
        let shown = figure.unit.show(&before);
        let (tone, words) = match figure.improves(&before, &now) {
            _ if now == before => ("", say!("as baseline", "与基线相同")),
            None => ("", say!("was {shown}", "基线为 {shown}", shown)),
            Some(is_better) => {
                let arrow = if now.number() > before.number() { "▲" } else { "▼" };
                (
                    if is_better { "good" } else { "bad" },
                    say!("{arrow} from {shown}", "{arrow} 基线为 {shown}", arrow, shown),
                )
            }
        };
        Some(view! { <em class=tone data-baseline=figure.name>{plain(words)}</em> })
    };
    let is_growing = move || {
        app.runner
            .headline
            .read()
            .as_deref()
            .is_some_and(|overview| overview.growing.iter().any(|name| name == figure.name))
    };
    view! {
        <b data-figure=figure.name data-value=move || now.read().to_json()>
            {move || figure.unit.show(&now.read()).get(app.preferences.lang.get())}
        </b>
        <Show when=is_growing><em class="bad">{tr!("so far, and growing", "且仍在增长")}</em></Show>
        {difference}
    }
}
