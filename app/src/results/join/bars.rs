//! Rows on each node, with the readings of the node under the pointer.

use drillboard_core::Lang;
use drillboard_core::base::Localize;
use drillboard_core::catalog::{Overview, Scene};
use drillboard_core::report::chart::{BarDrawing, Bars, Ink};
use leptos::prelude::*;
use web_sys::MouseEvent;

use super::part;
use crate::results::canvas::{ChartCard, painted, pointer, swatch};
use crate::state::App;
use crate::words::sentence;

const MOST_TABLE_ROWS: usize = 256;

#[component]
pub fn BarCharts() -> impl IntoView {
    let ids = part(|scene| scene.bars.iter().map(|bars| bars.id.clone()).collect::<Vec<_>>());
    let fit = part(|scene| scene.fit.clone());
    view! {
        <For each=move || ids.get().unwrap_or_default() key=Clone::clone children=card />
        {move || fit.get().flatten().map(|fit| view! { <p id="fit" class="card">{sentence(fit)}</p> })}
    }
}

fn named<'a>(overview: Option<&'a Overview>, id: &str) -> Option<&'a Bars> {
    let Scene::Join(scene) = &overview?.scene else { return None };
    scene.bars.iter().find(|bars| bars.id == id)
}

pub fn card(id: String) -> impl IntoView {
    let (app, name) = (App::get(), StoredValue::new(id.clone()));
    let lang = app.preferences.lang;
    let [bars, baseline] = [app.runner.overview, app.baseline]
        .map(|source| Memo::new(move |_| named(source.read().as_deref(), &name.read_value()).cloned()));
    let title = Memo::new(move |_| Some(bars.read().as_ref()?.title.get(lang.get())));
    let canvas = painted(move |backend, palette, ratio| {
        let (bars, baseline) = (bars.read(), baseline.read());
        BarDrawing { bars: bars.as_ref()?, baseline: baseline.as_ref(), palette, lang: lang.get(), ratio }
            .draw(backend)
            .ok()
    });
    let hovered = RwSignal::new(None);
    let point = move |event: MouseEvent| {
        let (x, width) = pointer(canvas, &event)?;
        Some(bars.read_untracked().as_ref()?.node_at(x, width))
    };
    let legend = move || Some(legend(bars.read().as_ref()?, baseline.read().as_ref(), hovered.get(), lang.get()));
    view! {
        <ChartCard id title legend=legend.into_any() table=move || move || Some(table(bars.read().as_ref()?, lang.get()))>
            <div class="plot bars" on:mousemove=move |event| hovered.set(point(event)) on:mouseleave=move |_| hovered.set(None)>
                <canvas node_ref=canvas role="img" aria-label=title />
            </div>
        </ChartCard>
    }
}

fn legend(bars: &Bars, baseline: Option<&Bars>, hovered: Option<usize>, lang: Lang) -> impl IntoView + use<> {
    let hovered = hovered.filter(|node| *node < bars.nodes);
    let node = hovered.unwrap_or_else(|| bars.by_load()[0]);
    let entry = |mark: AnyView, label: String, reading: String| view! { <li>{mark}{label}" "<b>{reading}</b></li> };
    let stacks = bars.stacks.iter().map(|stack| {
        let opacity = if stack.is_hot { 1.0 } else { Bars::PALE };
        let mark = view! {
            <svg width=14 height=10 aria-hidden="true">
                <rect width=14 height=10 fill=format!("var(--{})", stack.tone.name()) opacity=opacity />
            </svg>
        };
        entry(mark.into_any(), stack.label.get(lang), stack.rows[node].localize(lang))
    });
    let levels = bars.levels.iter().map(|level| (level.ink, level.label.clone(), level.rows[node].localize(lang)));
    let before = baseline.filter(|baseline| baseline.nodes == bars.nodes);
    let before = before.map(|baseline| (Ink::BASELINE, say!("baseline", "基线"), baseline.total(node).localize(lang)));
    let lines = levels.chain(before).chain([(Bars::MEAN, say!("mean", "平均"), bars.mean().get(lang))]);
    let place = match hovered {
        Some(_) => say!("On {noun} {node}:", "{noun} {node}：", noun = bars.noun, node = node.to_string()),
        None => {
            say!("On {noun} {node}, the busiest:", "{noun} {node}（最忙）：", noun = bars.noun, node = node.to_string())
        }
    };
    view! {
        <li class="place">{place.get(lang)}</li>
        {stacks.collect_view()}
        {lines.map(|(ink, label, reading)| entry(swatch(ink).into_any(), label.get(lang), reading)).collect_view()}
    }
}

fn table(bars: &Bars, lang: Lang) -> impl IntoView + use<> {
    let series = || {
        let stacks = bars.stacks.iter().map(|stack| (&stack.label, &stack.rows));
        stacks.chain(bars.levels.iter().map(|level| (&level.label, &level.rows)))
    };
    let row = |node: usize| {
        let cells = series().map(|(_, rows)| view! { <td>{rows[node].localize(lang)}</td> }).collect_view();
        view! { <tr><th scope="row">{node}</th>{cells}</tr> }
    };
    let cut = say!(
        "The busiest {shown} of {total}.",
        "共 {total} 个，此处列出最忙的 {shown} 个。",
        shown = MOST_TABLE_ROWS,
        total = bars.nodes
    );
    view! {
        <table class="numbers">
            <thead><tr><th>{bars.noun.get(lang)}</th>{series().map(|(label, _)| view! { <th>{label.get(lang)}</th> }).collect_view()}</tr></thead>
            <tbody>{bars.by_load().into_iter().take(MOST_TABLE_ROWS).map(row).collect_view()}</tbody>
        </table>
        {(bars.nodes > MOST_TABLE_ROWS).then(|| view! { <small>{cut.get(lang)}</small> })}
    }
}
