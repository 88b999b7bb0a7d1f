//! What happened, in order, beside the evidence that a person would have.

use drillboard_core::base::{Message, SimTime};
use drillboard_core::labs::recovery::Stage;
use leptos::prelude::*;

use super::{part, table};
use crate::state::App;
use crate::words::{fixed, plain, sentence};

#[component]
pub fn Timeline() -> impl IntoView {
    let app = App::get();
    let (moments, diagnosis, errors) = (
        part(|scene| scene.moments.clone()),
        part(|scene| scene.diagnosis.clone()),
        part(|scene| scene.errors.clone()),
    );
    let moment = move |(at, stage, words): (SimTime, Stage, Message)| {
        let tone = ["bad", "warn", "good", ""][stage as usize];
        view! {
            <li>
                <button class="quiet" title=tr!("Move the cursor here", "把时间光标移到此刻") on:click=move |_| app.chosen.set(Some(at))>{plain(at)}</button>
                <span class=format!("badge {tone}")>{fixed(stage.label())}</span>
                <p>{sentence(words)}</p>
            </li>
        }
    };
    let list = move || {
        let moments = moments.get();
        let note = match moments.left_off {
            _ if moments.first.is_empty() => Some(say!("Nothing goes wrong.", "一切正常。")),
            0 => None,
            count => Some(say!("…and {count} more.", "…另有 {count} 条。", count)),
        };
        view! { <ol class="moments">{moments.first.into_iter().map(moment).collect_view()}</ol> {note.map(|note| view! { <small>{plain(note)}</small> })} }
    };
    view! {
        <section class="card halves">
            <div id="timeline" class="stack">
                <h2>{tr!("Timeline", "时间线")}</h2>
                <div class="scroller" tabindex=0 role="group" aria-label=tr!("Timeline", "时间线")>{list}</div>
            </div>
            <div id="diagnostics" class="stack">
                <h2>{tr!("Diagnostics", "故障定位")}</h2>
                <p>{move || sentence(diagnosis.get())}</p>
                <small>{tr!("Based only on monitoring signals and the change log, and not on the injected faults.", "仅依据监控信号和变更记录得出，不参考注入的故障。")}</small>
                {move || Some(errors.get()).filter(|rows| rows.len() > 1).map(|rows| table(rows, "errors"))}
            </div>
        </section>
    }
}
