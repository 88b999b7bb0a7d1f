//! The evidence of the recovery lab.

mod confirmation;
mod diagram;
mod inspector;
mod ledger;
mod sheet;
mod timeline;
mod timeouts;
mod worksheet;

use drillboard_core::base::Text;
use drillboard_core::catalog::Scene;
use drillboard_core::labs::recovery::{RecoveryScene, RecoveryView};
use leptos::prelude::*;

use self::confirmation::ConfirmationCard;
use self::diagram::System;
use self::ledger::Ledger;
use self::timeline::Timeline;
use self::timeouts::TimeoutsCard;
use self::worksheet::WorksheetCard;
use super::breakdown::Breakdowns;
use super::chart::{Charts, card};
use super::findings::Findings;
use super::parts::{status, table};
use super::section::Section;
use super::variants::Recoveries;
use crate::files::FileButton;
use crate::later::Deferred;
use crate::logic::identity::follow;
use crate::state::App;

fn part<T: Default + PartialEq + Send + Sync + 'static>(
    read: impl Fn(&RecoveryScene) -> T + Send + Sync + 'static,
) -> Memo<T> {
    let overview = App::get().runner.overview;
    Memo::new(move |_| match overview.read().as_deref().map(|overview| &overview.scene) {
        Some(Scene::Recovery(scene)) => read(scene),
        _ => T::default(),
    })
}

#[component]
pub fn Evidence() -> impl IntoView {
    let (app, picked) = (App::get(), RwSignal::new(None::<String>));
    // Until the user picks a component, it is the first that breaks.
    let selected = part(move |scene| {
        let (stations, picked) = (&scene.diagram.stations, picked.get());
        let named = stations.iter().find(|station| Some(&station.name) == picked.as_ref());
        let station = named.or(stations.iter().find(|station| station.is_ever_broken())).or(stations.last())?;
        Some((station.name.clone(), station.charts()))
    });
    let name = Memo::new(move |_| selected.get().map(|selected| selected.0));
    let names = part(|scene| scene.diagram.stations.iter().map(|station| station.name.clone()).collect::<Vec<_>>());
    // The selection stays with its component for as long as the study is open.
    Effect::new(move |before: Option<(u32, Vec<String>)>| {
        app.runner.overview.track();
        let (opened, names) = (app.work.opened.get_untracked(), names.get_untracked());
        let before = before.filter(|before| before.0 == opened);
        let kept = before.and_then(|(_, before)| follow(&picked.get_untracked()?, &before, &names));
        picked.set(kept.clone());
        // With nothing kept, `name` is now the default, which stays selected from here on.
        picked.set(kept.or(name.get_untracked()));
        (opened, names)
    });
    let charts = move || selected.get().into_iter().flat_map(|selected| selected.1).collect::<Vec<_>>();
    let components = part(|scene| scene.components.clone());
    let outages = part(|scene| scene.outages.clone());
    view! {
        <ConfirmationCard />
        <System picked selected=name />
        <Deferred><Recoveries /></Deferred>
        <Deferred><Findings /></Deferred>
        <Show when=move || name.read().is_some()>
            <Deferred><Charts are_main=true /></Deferred>
            <Deferred><WorksheetCard /><TimeoutsCard /></Deferred>
        </Show>
        <TraceImport />
        <Show when=move || name.read().is_some()>
            <Section id="course" title=Text("What happened, in detail", "故障经过")
                about=Text("The selected component's charts, outages, a timeline, and single requests", "所选组件的图表、服务中断、时间线和单个请求")>
                <div class="small-charts"><Deferred><For each=charts key=Clone::clone children=card /></Deferred></div>
                <Show when=move || !outages.read().is_empty()>
                    <section id="outages" class="card stack">
                        <h2>{tr!("Outages", "服务中断")}</h2>
                        {move || table(outages.get(), "numbers")}
                    </section>
                </Show>
                <Deferred><Timeline /><Ledger /></Deferred>
            </Section>
            <Section id="parts" title=Text("By client and component", "按客户端和组件") about=Text("Requests, failures and latency", "请求数、失败数和延迟")>
                <Breakdowns />
                <section class="card">
                    <h2>{tr!("By component", "按组件")}</h2>
                    {move || table(components.get(), "numbers")}
                </section>
            </Section>
        </Show>
    }
}

#[component]
fn TraceImport() -> impl IntoView {
    view! {
        <details id="exports" class="card">
            <summary><h2>{tr!("Import your traces", "导入链路数据")}</h2>" "<small>{tr!("OpenTelemetry, Jaeger or Zipkin JSON, and Kubernetes manifests", "OpenTelemetry、Jaeger 或 Zipkin 的 JSON，以及 Kubernetes 清单")}</small></summary>
            <div class="stack">
                <p>{tr!("Export a few minutes of traces from an ordinary day. Drillboard builds the model from them, and asks for the settings that they do not show.",
                    "导出平常几分钟的链路数据即可。Drillboard 会据此建立模型，再请你补充链路数据中没有的设置。")}</p>
                <div class="inline">
                    <FileButton>{tr!("Choose files…", "选择文件…")}</FileButton>
                    <a href="#manual=traces/formats">{tr!("How to export traces", "如何导出链路数据")}</a>
                </div>
            </div>
        </details>
    }
}

pub fn alone(view: RecoveryView) -> AnyView {
    match view {
        RecoveryView::Diagram => view! { <div class="card"><diagram::Picture picked=RwSignal::new(None) selected=Memo::new(|_| None) /></div> }.into_any(),
        RecoveryView::Timeline => Timeline().into_any(),
        RecoveryView::Ledger => Ledger().into_any(),
        RecoveryView::Worksheet => WorksheetCard().into_any(),
    }
}
