//! The evidence of the join lab.

mod bars;
mod flows;
mod landing;
mod rows;
mod stages;
mod strategies;
mod trace;

use drillboard_core::base::{Message, Text};
use drillboard_core::catalog::Scene;
use drillboard_core::labs::join::{JoinScene, JoinView, Side};
use leptos::prelude::*;

use self::bars::BarCharts;
use self::flows::FlowPicture;
use self::landing::LandingPicture;
use self::rows::FirstRows;
use self::stages::{Stages, WantedKeys};
use self::strategies::{CheckQuery, Strategies};
use self::trace::KeyPath;
use super::exports::Exports;
use super::findings::Findings;
use super::parts::Code;
use super::playback::Playback;
use super::section::Section;
use crate::later::Deferred;
use crate::state::App;
use crate::words::{plain, sentence};

fn part<T: PartialEq + Send + Sync + 'static>(
    read: impl Fn(&JoinScene) -> T + Send + Sync + 'static,
) -> Memo<Option<T>> {
    let overview = App::get().runner.overview;
    Memo::new(move |_| match &overview.read().as_deref()?.scene {
        Scene::Join(scene) => Some(read(scene)),
        _ => None,
    })
}

#[component]
pub fn Evidence() -> impl IntoView {
    let is_wrong = part(|scene| scene.rows.differ());
    let is_wrong = move || is_wrong.get() == Some(true);
    let needs_check = part(|scene| scene.needs_check);
    view! {
        <Show when=is_wrong><FirstRows /></Show>
        <Show when=move || needs_check.get() == Some(true)>
            <section id="check-first" class="card"><CheckQuery id="first-query" /></section>
        </Show>
        <Stages />
        <Findings />
        <Deferred><Strategies /><WantedKeys /></Deferred>
        <Deferred><BarCharts /></Deferred>
        <KeyExports />
        <Section id="row-flows" title=Text("How the rows move", "数据行如何流动")
            about=Text("Which rows go to which node, and which node finishes last", "哪些行发往哪个节点，哪个节点最后完成")>
            <Deferred><FlowPicture /></Deferred>
            <Deferred><Landing has_playback=true /></Deferred>
        </Section>
        <Section id="join-plan" title=Text("The plan and the keys", "执行计划与关联键")
            about=Text("The query plan, one key's path, and sample result rows", "执行计划、单个键的路径和结果样例")>
            <Deferred><KeyPath /><Plan /><Show when=move || !is_wrong()><FirstRows /></Show></Deferred>
        </Section>
    }
}

pub fn alone(view: &JoinView) -> AnyView {
    match view {
        JoinView::Landing => view! { <Landing has_playback=false /> }.into_any(),
        JoinView::Flows => FlowPicture().into_any(),
        JoinView::Rows => FirstRows().into_any(),
        JoinView::KeyPath => KeyPath().into_any(),
        JoinView::Plan => Plan().into_any(),
        JoinView::Stages => Stages().into_any(),
        JoinView::Bars(id) => bars::card(id.clone()).into_any(),
    }
}

#[component]
fn Landing(has_playback: bool) -> impl IntoView {
    view! { <section class="card stack"><h2>{tr!("Which node finishes last", "哪个节点最后完成")}</h2>{has_playback.then(|| view! { <Playback /> })}<LandingPicture /></section> }
}

#[component]
fn Plan() -> impl IntoView {
    let (plan, reasons) = (part(|scene| scene.plan.join("\n")), part(|scene| scene.reasons.clone()));
    let reason = |reason: Message| view! { <li>{sentence(reason)}</li> };
    view! {
        <section id="plan" class="card stack">
            <h2>{tr!("The query plan, and why it is chosen", "执行计划及其原因")}</h2>
            <ul>{move || reasons.get().into_iter().flatten().map(reason).collect_view()}</ul>
            <pre tabindex=0>{plan}</pre>
        </section>
    }
}

#[component]
fn KeyExports() -> impl IntoView {
    let (chosen, wanted) = (App::get().opener.side, part(|scene| Some(scene.wanted_keys.as_ref()?.0)));
    let side = Memo::new(move |_| chosen.get().or(wanted.get().flatten()).unwrap_or_default());
    let (names, queries) = (part(|scene| scene.names.clone()), part(move |scene| scene.exports[side.get()].clone()));
    let button = move |which: Side| {
        let label = move || {
            Some(plain(say!("{side}: {name}", "{side}：{name}", side = which.label(), name = names.get()?[which])))
        };
        view! { <button value=which.key() aria-pressed=move || (side.get() == which).to_string() on:click=move |_| chosen.set(Some(which))>{label}</button> }
    };
    view! {
        <Exports queries title=Text("Import your query", "导入你的查询")
            kinds=Text("EXPLAIN PERFORMANCE, a Spark event log, DDL, pg_stats or key counts", "EXPLAIN PERFORMANCE、Spark 事件日志、DDL、pg_stats 或键计数")>
            <div class="switch" role="group" aria-label=tr!("Table", "表")>{Side::BOTH.map(button)}</div>
        </Exports>
    }
}
