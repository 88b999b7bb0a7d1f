//! Where every request and message ended, and the story of any one.

use drillboard_core::base::Message;
use drillboard_core::labs::recovery::RequestTrace;
use drillboard_worker::{AnalystTask, Product};
use leptos::prelude::*;

use super::{part, status, table};
use crate::page::while_shown;
use crate::state::{Analyst, App};
use crate::words::{plain, sentence};

#[component]
pub fn Ledger() -> impl IntoView {
    let app = App::get();
    let (sums, examples) = (part(|scene| scene.ledger.clone()), part(|scene| scene.examples.clone()));
    let (analyst, story) = (Analyst::new(), RwSignal::new(None::<RequestTrace>));
    // A story is of one run, and goes when the scenario changes.
    Effect::new(move |_| {
        app.work.text.track();
        analyst.stop();
        analyst.problem.set(None);
        story.set(None);
    });
    let take = move |product: Product, _| story.set(product.unpack());
    let follow = move |request: u64| {
        story.set(None);
        analyst.ask(app.work.text.get_untracked(), AnalystTask::RequestTrace(request), take);
    };
    let group = move |(label, numbers): (Message, Vec<u64>)| {
        let button = move |number: u64| view! { <button data-request=number on:click=move |_| follow(number)>"#"{number}</button> };
        view! { <div class="chips"><span class="soft">{plain(label)}</span>{numbers.into_iter().map(button).collect_view()}</div> }
    };
    let told = move || {
        let RequestTrace { request, lines } = story.get()?;
        let headings = vec![
            say!("Time", "时刻"),
            say!("Component", "组件"),
            say!("Request {request}", "请求 {request}", request = request.to_string()),
        ];
        Some(
            view! { <div id="story">{table([headings].into_iter().chain(lines.into_iter().map(Vec::from)).collect(), "story")}</div> },
        )
    };
    view! {
        <section id="ledger" class="card stack">
            <h2>{tr!("What became of each request and message", "请求与消息对账")}</h2>
            <ul>{move || sums.get().into_iter().map(|sum| view! { <li>{sentence(sum)}</li> }).collect_view()}</ul>
            <div class="card-head">
                <h3>{tr!("Trace of one request", "单个请求的处理过程")}</h3>
                <label>
                    {tr!("Request number", "请求编号")}" "
                    <input id="request" type="number" min=1 on:change=while_shown(move |event| follow(event_target_value(&event).parse().unwrap_or(0))) />
                </label>
            </div>
            {move || examples.get().into_iter().map(group).collect_view()}
            {status(analyst)}
            {told}
        </section>
    }
}
