//! The imported query as a tree of stages, and the query that would name its hot keys.

use drillboard_core::labs::join::{JoinChoice, QueryStages, StageRow};
use leptos::prelude::*;

use super::{Code, part};
use crate::files::FileButton;
use crate::state::App;
use crate::words::{plain, sentence};

/// Deeper stages are indented no further.
const MOST_DEPTH: usize = 10;

#[component]
pub fn Stages() -> impl IntoView {
    let stages = part(|scene| scene.stages.clone());
    move || {
        let QueryStages { rows, caption } = stages.get()??;
        Some(view! {
            <section id="stages" class="card stack">
                <h2>{plain(QueryStages::title())}</h2>
                <ol class="stages">{rows.into_iter().map(stage).collect_view()}</ol>
                <small>{sentence(caption)}</small>
            </section>
        })
    }
}

fn stage(stage: StageRow) -> impl IntoView {
    let width = |share: f64| format!("{:.1}%", share * 100.0);
    let is_open = stage.joins.iter().any(|join| join.is_open);
    view! {
        <li data-stage=stage.id class:open=is_open>
            <div class="name" style=format!("--depth: {}", stage.depth.min(MOST_DEPTH))>
                <span><small>{stage.id}</small>" "{plain(stage.label)}</span>
                {stage.joins.into_iter().map(join).collect_view()}
            </div>
            <div class="time">
                <div class="bar" style:width=width(stage.share)>
                    <div class="lost" style:width=width(stage.lost_seconds / stage.seconds.max(1e-3)) />
                </div>
                <span><b>{plain(stage.time)}</b>" "{stage.note.map(|note| view! { <small class="bad">{plain(note)}</small> })}</span>
            </div>
        </li>
    }
}

fn join(JoinChoice { number, label, is_open, changes }: JoinChoice) -> impl IntoView {
    let app = App::get();
    let action = match is_open {
        true => view! { <span class="badge">{tr!("Being studied", "正在分析")}</span> }.into_any(),
        false => view! {
            <button disabled=move || app.runner.state() != "current" on:click=move |_| app.change(&changes, None)>{tr!("Study this join", "分析此关联")}</button>
        }
        .into_any(),
    };
    view! { <span class="join" data-join=number><small>{plain(label)}</small>{action}</span> }
}

#[component]
pub fn WantedKeys() -> impl IntoView {
    let wanted = part(|scene| scene.wanted_keys.clone());
    let sql = Memo::new(move |_| Some(wanted.get()??.1));
    view! {
        <Show when=move || sql.read().is_some()>
            <section id="wanted-keys" class="card stack">
                <h2>{tr!("Find the hot keys' values", "查出倾斜值")}</h2>
                <p>{tr!("A plan or log shows row counts but no key values. Run this query on your database, and paste its result anywhere on this page.", "执行计划和日志只有行数，没有键值。请在数据库中执行以下查询，再把结果粘贴到本页任意位置。")}</p>
                <Code id="keys-query" text=sql />
                <div class="inline"><FileButton>{tr!("Choose a file…", "选择文件…")}</FileButton></div>
            </section>
        </Show>
    }
}
