//! The verdict, and the mistake that keeps it from being current.

use drillboard_core::internal::Status;
use leptos::prelude::*;

use crate::state::App;
use crate::words::{fixed, sentence};

#[component]
pub fn Verdict() -> impl IntoView {
    let app = App::get();
    let (engine, baseline) = (app.engine, app.baseline);
    let verdict = Memo::new(move |_| {
        engine.overview.with(|overview| overview.as_ref().map(|overview| (overview.status, overview.verdict.clone())))
    });
    let show = |(status, message): (Status, _)| {
        let (tone, mark) = match status {
            Status::Met => ("good", "✓ "),
            Status::Missed => ("bad", "✕ "),
            Status::NoGoal => ("", ""),
        };
        view! { <span class=format!("badge {tone}")>{mark}{fixed(status.label())}</span> <p id="verdict">{sentence(message)}</p> }
    };
    let is_pinned = move || baseline.with(Option::is_some);
    let (pin, unpin) = (tr!("Pin as baseline", "设为基线"), tr!("Unpin baseline", "取消基线"));
    view! {
        <div class="card verdict result">
            <div role="status">{move || verdict.get().map(show)}</div>
            <button id="baseline" title=tr!("Compare later changes with this result", "将之后的改动与当前结果对比")
                on:click=move |_| baseline.set(engine.overview.get().filter(|_| !is_pinned()))>
                {move || if is_pinned() { unpin.get() } else { pin.get() }}
            </button>
            <progress aria-hidden="true" value=move || engine.running.get().unwrap_or(1.0) />
        </div>
    }
}

#[component]
pub fn Mistake() -> impl IntoView {
    let app = App::get();
    let problem = Memo::new(move |_| app.engine.problem.get());
    move || {
        let problem = problem.get()?;
        let (message, has_result) = (problem.sentence(), app.engine.overview.with_untracked(Option::is_some));
        Some(view! {
            <div id="mistake" class="card notice bad" role="alert">
                {has_result.then(|| view! { <span class="badge warn">{tr!("Stale result", "结果已过期")}</span> })}
                <p>{sentence(message)}</p>
                <button on:click=move |_| app.sought.set(Some(problem.path.clone()))>{tr!("Show me", "定位")}</button>
            </div>
        })
    }
}
