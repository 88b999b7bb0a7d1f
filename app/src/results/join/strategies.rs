//! Every strategy side by side, what to type for one of them, and how to check a real cluster.

use drillboard_core::base::{Message, Path};
use drillboard_core::labs::join::Strategy;
use drillboard_core::scenario::Patch;
use leptos::ev::SubmitEvent;
use leptos::prelude::*;

use super::{Code, part};
use crate::state::App;
use crate::words::{plain, sentence};

#[component]
pub fn Strategies() -> impl IntoView {
    let app = App::get();
    let (strategies, picked) = (part(|scene| scene.strategies.clone()), RwSignal::new(None::<Message>));
    let running = part(|scene| scene.strategies.iter().find(|strategy| strategy.is_chosen).map(|it| it.label.clone()));
    // A study opens on its best strategy. Once the user changes the one that runs, that is the one to type.
    Effect::new(move |before: Option<(u32, Option<Message>)>| {
        app.runner.overview.track();
        let now = (app.work.opened.get_untracked(), running.get().flatten());
        match before {
            Some(before) if before.0 != now.0 => picked.set(None),
            Some(before) if before.1 != now.1 => picked.set(now.1.clone()),
            _ => {}
        }
        now
    });
    let shown = Memo::new(move |_| {
        let strategies = strategies.read();
        let mut all = strategies.iter().flatten();
        all.clone().find(|strategy| picked.read().as_ref() == Some(&strategy.label)).or(all.next()).cloned()
    });
    let row = move |strategy: Strategy| {
        let (label, cells) = (strategy.label, strategy.cells.into_iter().skip(1));
        let cells = cells.map(|cell| view! { <td class:bad=cell.is_bad>{plain(cell.text)}</td> });
        let (name, changes) = (StoredValue::new(label.clone()), strategy.changes);
        let is_shown = move || shown.read().as_ref().is_some_and(|shown| shown.label == *name.read_value());
        let action = match strategy.is_chosen {
            true => view! { <span class="badge">{tr!("Current plan", "当前执行计划")}</span> }.into_any(),
            false => view! {
                <button disabled=move || app.runner.state() != "current" on:click=move |_| app.change(&changes, None)>{tr!("Use", "采用")}</button>
            }
            .into_any(),
        };
        view! {
            <tr data-strategy=strategy.id>
                <th scope="row">
                    <label><input type="radio" name="strategy" prop:checked=is_shown on:change=move |_| picked.set(Some(name.get_value())) />{plain(label)}</label>
                </th>
                {cells.collect_view()}
                <td>{action}</td>
            </tr>
        }
    };
    let heading = move || Some(plain(say!("SQL for “{label}”", "“{label}”的 SQL", label = shown.get()?.label)));
    let sql = Memo::new(move |_| shown.read().as_ref().map(Strategy::sql));
    let headings = move || {
        let cells = strategies.read().as_ref()?.first()?.cells.clone();
        Some(cells.into_iter().map(|cell| view! { <th>{plain(cell.heading)}</th> }).collect_view())
    };
    let step = part(|scene| scene.step_query.clone());
    let step = Memo::new(move |_| step.get().flatten());
    view! {
        <section id="strategies" class="card stack">
            <h2>{tr!("Strategies, best first", "各策略对比（从优到劣）")}</h2>
            <div class="scroller" tabindex=0 role="group" aria-label=tr!("Strategies", "策略")>
                <table class="numbers">
                    <thead><tr>{headings}<td /></tr></thead>
                    <tbody>{move || strategies.get().into_iter().flatten().map(row).collect_view()}</tbody>
                </table>
            </div>
            <TimeRequest />
            <div class="halves">
                <div class="stack">
                    <h3>{heading}</h3>
                    <Code id="query" text=sql />
                    <Show when=move || step.read().is_some()>
                        <h3>{tr!("SQL for the aggregate or window", "聚合或窗口查询的 SQL")}</h3>
                        <Code id="step-query" text=step />
                    </Show>
                </div>
                <CheckQuery id="check-query" />
            </div>
        </section>
    }
}

#[component]
pub fn CheckQuery(id: &'static str) -> impl IntoView {
    let advice = part(|scene| scene.check_advice.clone());
    view! {
        <div class="stack">
            <h3>{tr!("Check the result on your cluster", "在你的集群上核对结果")}</h3>
            <Code id text=part(|scene| scene.check.clone()) />
            <small>{move || advice.get().map(sentence)}</small>
        </div>
    }
}

/// Asks for a time, while the strategies have only relative costs.
#[component]
fn TimeRequest() -> impl IntoView {
    let (app, timing, typed) = (App::get(), part(|scene| scene.timing.clone()), RwSignal::new(String::new()));
    let submit = move |event: SubmitEvent| {
        event.prevent_default();
        let took = Patch::set_text(Path::of("observed.took"), typed.get_untracked().trim());
        app.change(&[took].into_iter().chain(timing.get_untracked().flatten()).collect::<Vec<_>>(), None);
    };
    view! {
        <Show when=move || matches!(*timing.read(), Some(Some(_)))>
            <form id="took" class="inline" on:submit=submit>
                <label>
                    {tr!("To predict times, enter how long the query took with the current plan: ", "要预测耗时，请填写查询按当前执行计划实际运行了多久：")}
                    <input required size=8 placeholder="3 h" on:input=move |event| typed.set(event_target_value(&event)) />
                </label>
                <button disabled=move || app.runner.state() == "running">{tr!("Predict times", "预测耗时")}</button>
            </form>
        </Show>
    }
}
