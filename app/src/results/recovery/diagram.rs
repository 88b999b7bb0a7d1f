//! The system at the time cursor. Positions are shares of the picture, which the style sheet turns on its side when
//! the screen is narrow.

use drillboard_core::labs::recovery::{Diagram, Edit, Edits};
use leptos::prelude::*;

use super::inspector::Inspector;
use super::part;
use crate::results::Playback;
use crate::state::App;
use crate::words::{fixed, plain};

/// From the middle of a station to its edge, in layers.
const REACH: f64 = 0.33;
/// A larger system has small stations, and only the selected one's calls stand out.
const MOST_FULL_STATIONS: usize = 14;

#[component]
pub fn System(picked: RwSignal<Option<String>>, selected: Memo<Option<String>>) -> impl IntoView {
    let app = App::get();
    let additions =
        Memo::new(move |_| app.work.root().with(|root| root.as_ref().map(Edits::additions)).unwrap_or_default());
    let addition = move |index: usize| {
        let (id, label) =
            additions.with_untracked(|all| all.get(index).map(|(edit, _)| (edit.id.clone(), edit.label.clone())))?;
        let add = move |_| {
            if let Some((Edit { changes, .. }, name)) = additions.get().get(index).cloned() {
                app.change(&changes, None);
                picked.set(Some(name));
            }
        };
        Some(view! { <button data-add=id on:click=add>"+ "{plain(label)}</button> })
    };
    view! {
        <section id="system" class="card stack">
            <div class="card-head">
                <h2>{tr!("The system", "系统架构")}</h2>
                <div class="chips" role="group" aria-label=tr!("Add a component", "添加组件")>
                    <For each=move || 0..additions.read().len() key=|index| *index children=addition />
                </div>
            </div>
            <Show when=move || selected.read().is_some()
                fallback=|| view! { <p class="soft">{tr!("Start with a client, then add what it calls.", "先添加一个客户端，再添加它要调用的组件。")}</p> }>
                <Picture picked selected />
                <Playback />
                <Inspector selected />
            </Show>
        </section>
    }
}

#[component]
pub fn Picture(picked: RwSignal<Option<String>>, selected: Memo<Option<String>>) -> impl IntoView {
    let app = App::get();
    let diagram = part(|scene| scene.diagram.clone());
    let size = Memo::new(move |_| diagram.with(|diagram| (diagram.stations.len(), diagram.edges.len())));
    let style = move || diagram.with(|diagram| format!("--layers:{};--lanes:{}", diagram.layers, diagram.lanes));
    view! {
        <div class="diagram-frame">
            <div class="diagram" class:dense={move || size.get().0 > MOST_FULL_STATIONS} class:playing=move || app.is_playing() style=style>
                <For each=move || 0..size.get().1 key=|index| *index children=move |index| edge(diagram, index, selected) />
                <For each=move || 0..size.get().0 key=|index| *index children=move |index| station(diagram, index, picked, selected) />
            </div>
        </div>
    }
}

fn place(diagram: &Diagram, layer: f64, lane: f64) -> [f64; 2] {
    [(layer + 0.5) / diagram.layers as f64, (lane + 0.5) / diagram.lanes as f64]
}

fn position([along, across]: [f64; 2]) -> String {
    format!("--along:{along};--across:{across}")
}

fn station(
    diagram: Memo<Diagram>,
    index: usize,
    picked: RwSignal<Option<String>>,
    selected: Memo<Option<String>>,
) -> impl IntoView {
    let app = App::get();
    let lang = app.preferences.lang;
    let fixed_parts = Memo::new(move |_| {
        let diagram = diagram.read();
        let station = diagram.stations.get(index);
        station
            .map(|it| (it.name.clone(), it.role.get(lang.get()), position(place(&diagram, it.layer as f64, it.lane))))
            .unwrap_or_default()
    });
    let state = Memo::new(move |_| {
        let (diagram, at) = (diagram.read(), app.cursor());
        let state = diagram
            .stations
            .get(index)
            .map(|it| (diagram.load(it, at), it.fault(at).map(|fault| fault.get(lang.get()))));
        state
            .map(|((words, is_failing, busy), fault)| {
                (
                    words
                        .iter()
                        .map(|part| part.get(lang.get()).replace(' ', "\u{a0}"))
                        .collect::<Vec<_>>()
                        .join(" · "),
                    is_failing,
                    busy,
                    fault,
                )
            })
            .unwrap_or_default()
    });
    let name = move || fixed_parts.read().0.clone();
    view! {
        <button class="station" data-station=name title=move || format!("{} · {}", name(), state.read().0) style=move || format!("{};--busy:{}", fixed_parts.read().2, state.read().2)
            class:failing=move || state.read().1 class:broken=move || state.read().3.is_some()
            aria-pressed=move || (selected.get() == Some(name())).to_string() on:click=move |_| picked.set(Some(name()))>
            <small>{move || state.read().3.as_ref().map_or(fixed_parts.read().1.clone(), |fault| format!("✕ {fault}"))}</small>
            <b>{name}</b>
            <span>{move || state.read().0.clone()}</span>
        </button>
    }
}

fn edge(diagram: Memo<Diagram>, index: usize, selected: Memo<Option<String>>) -> impl IntoView {
    let app = App::get();
    let curve = Memo::new(move |_| {
        let diagram = diagram.read();
        let edge = diagram.edges.get(index)?;
        let [from, to] =
            [edge.from, edge.to].map(|end| (diagram.stations[end].layer as f64, diagram.stations[end].lane));
        // An edge that passes other layers swings out, to clear their stations.
        let swing = if to.0 - from.0 == 1.0 { 0.0 } else { 0.58 };
        let (start, end, pull) = (from.0 + REACH, to.0 - REACH, 0.5 - REACH);
        let points = [(start, from.1), (start + pull, from.1 + swing), (end - pull, to.1 + swing), (end, to.1)];
        Some((points.map(|(layer, lane)| place(&diagram, layer, lane)), edge.aside.clone()))
    });
    let breaker = Memo::new(move |_| diagram.with(|diagram| diagram.breaker(diagram.edges.get(index)?, app.cursor())));
    let is_near = Memo::new(move |_| {
        let (diagram, selected) = (diagram.read(), selected.read());
        let ends = diagram.edges.get(index).into_iter().flat_map(|edge| [edge.from, edge.to]);
        ends.map(|end| &diagram.stations[end].name).any(|name| Some(name) == selected.as_ref())
    });
    move || {
        let ([a, b, c, d], aside) = curve.get()?;
        let path = format!("M{} {}C{} {} {} {} {} {}", a[0], a[1], b[0], b[1], c[0], c[1], d[0], d[1]);
        let middle = [0, 1].map(|axis| (a[axis] + 3.0 * (b[axis] + c[axis]) + d[axis]) / 8.0);
        let state = move || {
            breaker.get().map(|(words, is_closed)| view! { <b class:bad=!is_closed title=tr!("Breaker", "熔断器")>{if is_closed { "● " } else { "○ " }}{fixed(words)}</b> })
        };
        Some(view! {
            <svg viewBox="0 0 1 1" preserveAspectRatio="none" aria-hidden="true" class:aside=aside.is_some() class:near=is_near><path d=path /></svg>
            <i class="arrow" class:near=is_near style=position(d) />
            <div class="edge-label" class:near=is_near style=position(middle)>{aside.map(|aside| view! { <span>{plain(aside)}</span> })}{state}</div>
        })
    }
}
