//! The plan of timeouts and retries.

use drillboard_core::labs::recovery::TimeoutPlan;
use drillboard_worker::AnalystTask;
use leptos::prelude::*;

use super::sheet::{Sheet, doubt};
use super::table;
use crate::words::{fixed, plain};

#[component]
pub fn TimeoutsCard() -> impl IntoView {
    let (sheet, plan) = (Sheet::new(TimeoutPlan::holds_for), RwSignal::new(None::<TimeoutPlan>));
    let is_filled = sheet.is_filled(plan);
    let fill = move |_| {
        plan.set(None);
        let (text, tasks) = sheet.begin(AnalystTask::Timeouts);
        sheet.analyst.ask_all(text, tasks, move |portions| plan.set(Some(TimeoutPlan::of(portions))));
    };
    let text = Callback::new(move |(format, lang)| plan.read().as_ref().map(|plan| plan.export(format, lang)));
    let body = move || {
        let plan = plan.get().filter(|_| is_filled.get())?;
        Some(view! {
            <div class="stack" class:outdated=move || !sheet.is_current.get()>
                {doubt(plan.doubt.clone())}
                {sheet.advice(plan.sentence.clone(), plan.fix.clone())}
                {table(plan.table(), "calls")}
                <small>{plain(TimeoutPlan::note())}</small>
                <details>
                    <summary>{tr!("All the settings that were tried", "尝试过的全部设置")}</summary>
                    {table(plan.candidates, "calls")}
                </details>
            </div>
        })
    };
    view! {
        <section id="timeouts" class="card stack">
            <div class="card-head">
                <h2>{fixed(TimeoutPlan::TITLE)}</h2>
                <div class="chips">
                    <Show when=move || is_filled.get()>{sheet.exports("timeouts", text)}</Show>
                    <button id="plan-timeouts" class="primary" on:click=fill>{tr!("Plan timeouts and retries", "规划超时与重试")}</button>
                </div>
            </div>
            <Show when=move || !is_filled.get()>
                <small>{tr!("Recommends a timeout and a retry for every call. It tests up to 12 policies, with no fault and under every failure of the worksheet, and takes about ten times as long as the worksheet.",
                    "为每个调用给出超时和重试建议。最多比较 12 组设置，每组都在无故障和各种故障下模拟，耗时约为故障模式分析表的十倍。")}</small>
            </Show>
            {sheet.state(is_filled)}
            {body}
        </section>
    }
}
