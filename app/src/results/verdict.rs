//! The verdict, and the mistake that keeps it from being current.

use drillboard_core::internal::{Message, Status};
use leptos::prelude::*;

use crate::editor::scenario_name;
use crate::state::{App, Work};
use crate::words::{fixed, plain, sentence};

#[component]
pub fn Verdict() -> impl IntoView {
    let app = App::get();
    let (engine, baseline) = (app.engine, app.baseline);
    let verdict = Memo::new(move |_| {
        engine.overview.with(|overview| overview.as_ref().map(|overview| (overview.status, overview.verdict.clone())))
    });
    let show = |(status, message)| view! { {badge(status)} <p id="verdict">{sentence(message)}</p> };
    let pinned_name = RwSignal::new(Message::default());
    let toggle = move |_| {
        pinned_name.set(scenario_name(app.work.root.with(|root| root.as_ref().and_then(Work::title_of))));
        baseline.set(engine.overview.get().filter(|_| baseline.with(Option::is_none)));
    };
    let is_pinned = move || baseline.with(Option::is_some);
    let (pin, unpin) = (tr!("Pin as baseline", "设为基线"), tr!("Unpin baseline", "取消基线"));
    view! {
        <div class="card verdict result">
            <div role="status">{move || verdict.get().map(show)}</div>
            <button id="baseline" title=tr!("Compare later changes with this result", "将之后的改动与当前结果对比")
                on:click=toggle>
                {move || if is_pinned() { unpin.get() } else { pin.get() }}
                <Show when=is_pinned><small>{move || sentence(pinned_name.get())}</small></Show>
            </button>
            <progress aria-hidden="true" value=move || engine.running.get().unwrap_or(1.0) />
        </div>
    }
}

fn badge(status: Status) -> impl IntoView {
    let (tone, mark) = match status {
        Status::Met => ("good", "✓ "),
        Status::MetSoFar => ("warn", "? "),
        Status::Missed => ("bad", "✕ "),
        Status::NoGoal => ("", ""),
    };
    view! { <span class=format!("badge {tone}")>{mark}{fixed(status.label())}</span> }
}

/// On a narrow screen, where the verdict scrolls away from the controls: the status and the first figure.
#[component]
pub fn Glance() -> impl IntoView {
    let overview = App::get().engine.overview;
    move || {
        let overview = overview.get()?;
        let figure = overview.lab.figures().into_iter().next()?;
        let value = plain(figure.unit.show(overview.summary.get(figure.name)));
        Some(view! {
            <div class="glance" aria-hidden="true">
                {badge(overview.status)}
                <span class="result">{fixed(figure.label)}" "<b>{value}</b></span>
            </div>
        })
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
