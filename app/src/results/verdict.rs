//! The verdict, and the mistake that keeps it from being current.

use drillboard_core::report::{Answer, Severity, Status};
use drillboard_core::scenario::Node;
use leptos::prelude::*;

use crate::editor::scenario_name;
use crate::logic::snapshot::title_of;
use crate::state::App;
use crate::words::{fixed, plain, sentence};

#[component]
pub fn Verdict() -> impl IntoView {
    let app = App::get();
    let (runner, baseline) = (app.runner, app.baseline);
    let verdict = Memo::new(move |_| {
        runner.headline.with(|overview| {
            overview.as_ref().map(|overview| (overview.status, overview.verdict.clone(), overview.answers.clone()))
        })
    });
    let show = |(status, message, answers): (_, _, Vec<Answer>)| {
        if answers.is_empty() {
            return view! { {badge(status)} <p id="verdict">{sentence(message)}</p> }.into_any();
        }
        let line = |answer: Answer| view! { {answer_badge(&answer)} <p class="answer">{sentence(answer.sentence)}</p> };
        view! { {answers.into_iter().map(line).collect_view()} {(status != Status::NoGoal).then(|| badge(status))} }
            .into_any()
    };
    let has_answers = move || verdict.read().as_ref().is_some_and(|verdict| !verdict.2.is_empty());
    let is_pinned = move || baseline.with(Option::is_some);
    let pinned_name = move || {
        baseline.track();
        plain(scenario_name(Node::parse(&app.baseline_text.read_value()).ok().as_ref().and_then(title_of)))
    };
    let toggle = move |_| match baseline.get() {
        Some(baseline) => app.unpin_baseline(baseline.lab),
        None => app.pin_baseline(),
    };
    let (pin, unpin) = (tr!("Pin as baseline", "设为基线"), tr!("Unpin baseline", "取消基线"));
    view! {
        <div class="card verdict result">
            <div role="status" class:answers=has_answers>{move || verdict.get().map(show)}</div>
            <button id="baseline" title=tr!("Compare later changes with this result", "将之后的改动与当前结果对比")
                disabled=move || !is_pinned() && runner.state() != "current" on:click=toggle>
                {move || if is_pinned() { unpin.get() } else { pin.get() }}
                <Show when=is_pinned><small>{pinned_name}</small></Show>
            </button>
            <CancelRun />
            <progress aria-hidden="true" value=move || runner.running.get().unwrap_or(1.0) />
        </div>
    }
}

/// The style sheet shows it once a run has proved long.
#[component]
pub fn CancelRun() -> impl IntoView {
    let runner = App::get().runner;
    view! { <button id="cancel-run" on:click=move |_| runner.cancel()>{tr!("Cancel", "取消")}</button> }
}

pub(super) fn badge(status: Status) -> impl IntoView {
    let (tone, mark) = match status {
        Status::Met => ("good", "✓ "),
        Status::NotProven => ("warn", "? "),
        Status::Missed => ("bad", "✕ "),
        Status::NoGoal => ("", ""),
    };
    view! { <span class=format!("badge {tone}")>{mark}{fixed(status.label())}</span> }
}

fn answer_badge(answer: &Answer) -> impl IntoView + use<> {
    let (tone, mark) = match answer.severity {
        None => ("good", "✓ "),
        Some(Severity::Error) => ("bad", "✕ "),
        Some(Severity::Warning) => ("warn", "! "),
        Some(Severity::Info) => ("", ""),
    };
    view! { <span class=format!("badge {tone}")>{mark}{plain(&answer.label)}</span> }
}

/// On a narrow screen, where the verdict scrolls away from the controls: the answers, or else the status and
/// the first figure.
#[component]
pub fn VerdictStrip() -> impl IntoView {
    let overview = App::get().runner.headline;
    move || {
        let overview = overview.get()?;
        if !overview.answers.is_empty() {
            let goal = (overview.status != Status::NoGoal).then(|| badge(overview.status));
            return Some(view! { <div class="verdict-strip" aria-hidden="true">{overview.answers.iter().map(answer_badge).collect_view()}{goal}</div> }.into_any());
        }
        let figure = overview.lab.figures().iter().next()?;
        let value = plain(figure.unit.show(overview.summary.of(figure)));
        Some(
            view! {
                <div class="verdict-strip" aria-hidden="true">
                    {badge(overview.status)}
                    <span class="result">{fixed(figure.label)}" "<b>{value}</b></span>
                </div>
            }
            .into_any(),
        )
    }
}

#[component]
pub fn Mistake() -> impl IntoView {
    let app = App::get();
    let problem = Memo::new(move |_| app.runner.problem.get());
    move || {
        let problem = problem.get()?;
        let (message, has_result) = (problem.sentence(), app.runner.headline.with_untracked(Option::is_some));
        Some(view! {
            <div id="mistake" class="card notice bad" role="alert">
                {has_result.then(|| view! { <span class="badge warn">{tr!("Result is out of date", "结果已过期")}</span> })}
                <p>{sentence(message)}</p>
                <button on:click=move |_| app.sought.set(Some(problem.path.clone()))>{tr!("Show me", "定位")}</button>
            </div>
        })
    }
}
