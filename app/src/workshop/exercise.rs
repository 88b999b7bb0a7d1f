//! The three things that a step can ask for.

use drillboard_core::base::Message;
use drillboard_core::catalog::lesson::{Cause, Prediction, Repair};
use drillboard_core::report::Goal;
use gloo::timers::callback::Timeout;
use leptos::html::Input;
use leptos::prelude::*;

use super::panel::Controls;
use super::step::{StepAttempt, prose};
use crate::logic::progress::StepProgress;
use crate::page::{is_in, while_shown};
use crate::words::{explained, fixed, plain, sentence};

const REST_MS: u32 = 700;

struct Grade {
    tone: &'static str,
    sign: &'static str,
}

fn mark(is_right: bool) -> Grade {
    if is_right { Grade { tone: "good", sign: "✓ " } } else { Grade { tone: "bad", sign: "✕ " } }
}

pub fn predict(attempt: StepAttempt, prediction: Prediction) -> impl IntoView {
    let (progress, is_over, figure) = (attempt.progress, attempt.is_over, prediction.figure());
    let (choices, example) = (prediction.choices.clone(), prediction.example());
    let (prediction, mistake, input) = (StoredValue::new(prediction), RwSignal::new(None), NodeRef::<Input>::new());
    let commit = move |guess: String| match prediction.read_value().judge(&guess) {
        Ok(_) if is_over.get_untracked() => {}
        Ok(_) => {
            mistake.set(None);
            progress.update(|progress| *progress = StepProgress { is_done: true, entries: vec![guess] });
        }
        Err(problem) => mistake.set(Some(problem.advice())),
    };
    let guess = Memo::new(move |_| progress.entries().into_iter().next());
    let judged = Memo::new(move |_| prediction.read_value().judge(&guess.get()?).ok());
    let right_choice = prediction.read_value().right_choice();
    let choice = move |(index, (value, label)): (usize, (String, Message))| {
        let value = StoredValue::new(value);
        let is_chosen = move || guess.get() == Some(value.get_value());
        let mark = move || match is_over.get() {
            true if right_choice == Some(index) => Some(mark(true)),
            true if is_chosen() => judged.get().map(|judged| mark(judged.is_right)),
            _ => None,
        };
        view! {
            <button data-guess=value.get_value() class=move || mark().map(|mark| mark.tone) aria-pressed=move || is_chosen().to_string()
                aria-disabled=move || is_over.get().to_string() on:click=move |_| commit(value.get_value())>{move || mark().map(|mark| mark.sign)}{plain(label)}</button>
        }
    };
    let submit = move |event: leptos::ev::SubmitEvent| {
        event.prevent_default();
        input.get().into_iter().for_each(|input| commit(input.value()));
    };
    let entry = if choices.is_empty() {
        view! {
            <form class="chips" on:submit=submit>
                <input id="guess" type="text" node_ref=input required autocomplete="off" aria-label=fixed(figure.label) placeholder=plain(example)
                    readonly=is_over prop:value=move || guess.get().unwrap_or_default() />
                <button class="primary" aria-disabled=move || is_over.get().to_string()>{tr!("Submit", "提交")}</button>
            </form>
        }
        .into_any()
    } else {
        view! { <div class="choices" role="group" aria-label=fixed(figure.label)>{choices.into_iter().enumerate().map(choice).collect_view()}</div> }.into_any()
    };
    let outcome = move || {
        let prediction = is_over.get().then(|| prediction.get_value())?;
        let judged = judged.get();
        Some(view! {
            <div id="outcome" class="outcome">
                {judged.clone().map(|judged| view! { <p><small>{tr!("Your guess", "你的预测")}</small><b>{plain(judged.guess)}</b></p> })}
                <p><small>{tr!("Simulated", "模拟结果")}</small><b>{plain(prediction.answer())}</b></p>
                {judged.map(|judged| view! { <span class=mark(judged.is_right).tone>{mark(judged.is_right).sign}{plain(judged.remark)}</span> })}
            </div>
        })
    };
    view! {
        <b>{explained(figure.label)}</b>
        {entry}
        <div role="status">{move || mistake.get().map(|advice| view! { <p class="error">{sentence(advice)}</p> })}{outcome}</div>
    }
}

pub fn diagnose(attempt: StepAttempt, causes: Vec<Cause>) -> impl IntoView {
    let StepAttempt { progress, is_revealed, .. } = attempt;
    let cause = move |(index, Cause { text, is_right, reply }): (usize, Cause)| {
        let entry = move || (index + 1).to_string();
        let is_named = Memo::new(move |_| progress.entries().contains(&entry()) || (is_right && is_revealed.get()));
        let name = move |_| {
            if !is_named.get() {
                progress.update(|progress| {
                    progress.entries.push(entry());
                    progress.is_done |= is_right;
                });
            }
        };
        let Grade { tone, sign } = mark(is_right);
        view! {
            <li>
                <button data-cause=index class=move || is_named.get().then_some(tone) on:click=name>{move || is_named.get().then_some(sign)}{plain(text)}</button>
                <div role="status">{move || reply.clone().filter(|_| is_named.get()).map(|reply| view! { <div class="reply">{prose(reply)}</div> })}</div>
            </li>
        }
    };
    view! { <b>{tr!("Choose one:", "请选择：")}</b> <ul class="causes">{causes.into_iter().enumerate().map(cause).collect_view()}</ul> }
}

pub fn fix(attempt: StepAttempt, repair: Repair) -> impl IntoView {
    let StepAttempt { app, progress, is_revealed, .. } = attempt;
    let controls = StoredValue::new(attempt.step.read_value().panel.controls.clone());
    let kept: Vec<_> = controls
        .read_value()
        .iter()
        .zip(untrack(|| progress.entries()))
        .map(|(control, value)| control.patch(&value))
        .collect();
    app.change(&kept, None);
    // A result counts only if it is that of the controls as they stand.
    let result = Signal::derive(move || {
        let is_current = app.runner.state() == "current" && *app.runner.ran.read_value() == app.work.text.get();
        app.runner.overview.get().filter(|_| is_current)
    });
    // A value that is being typed or dragged through is not yet an answer.
    let is_moving = RwSignal::new(false);
    let resting = StoredValue::new_local(None);
    let on_input = move |event| {
        resting.set_value(None);
        is_moving.set(is_in(&event, "input[type=text], input[type=range]"));
    };
    // Each arrow key on a slider is a change, so the slider must also come to rest.
    let on_change = move |event| match is_in(&event, "input[type=range]") {
        true => resting.set_value(Some(Timeout::new(REST_MS, move || is_moving.set(false)))),
        false => is_moving.set(false),
    };
    let has_changed = move || app.work.can_undo();
    Effect::new(move |_| {
        let entries = app.work.root().with(|root| {
            root.as_ref().map(|root| controls.read_value().iter().map(|control| control.value(root)).collect())
        });
        let is_met = result.get().is_some_and(|overview| overview.status.holds());
        if !is_revealed.get() && !is_moving.get() && (has_changed() || is_met) {
            progress.update(|progress| {
                progress.entries = entries.unwrap_or_default();
                progress.is_done |= is_met;
            });
        }
    });
    let awaits_enter =
        move || is_moving.get() && !progress.is_done() && result.get().is_some_and(|it| it.status.holds());
    let goal = move |goal: Goal| {
        let words = goal.words.clone();
        let holds = Memo::new(move |before| match result.get() {
            Some(overview) => goal.holds(&overview),
            None => app.runner.state() == "running" && before == Some(&true),
        });
        let marks = [tr!("✕ not yet", "✕ 未达标"), tr!("✓ met", "✓ 达标")];
        view! {
            <li data-met=holds><span class="badge" class:good=holds class:bad=move || !holds.get()>{move || marks[usize::from(holds.get())].get()}</span><span>{sentence(words)}</span></li>
        }
    };
    let goals = repair.goals.iter().cloned().map(goal).collect_view();
    let trap = Memo::new(move |before: Option<&Option<Message>>| match result.get() {
        Some(overview) if overview.status.holds() => None,
        Some(_) => app.work.root().with(|root| repair.trap(&controls.read_value(), root.as_ref()?).cloned()),
        None => before.cloned().flatten(),
    });
    let stray = Memo::new(move |_| {
        let problem = app.runner.problem.get()?;
        let is_at_control = controls.read_value().iter().any(|control| {
            control.options.is_empty() && app.work.named(&control.path).to_string() == problem.path.to_string()
        });
        (!is_at_control).then(|| problem.advice())
    });
    view! {
        <div on:input=on_input on:change=while_shown(on_change) on:focusout=while_shown(move |_| is_moving.set(false))>
            <Controls controls=controls.get_value() />
        </div>
        <div class="stack" role="status">
            <ul id="goals" class="goals">{goals}</ul>
            <small hidden=move || !awaits_enter()>{tr!("Press Enter, or let go of the slider, to give this as your answer.", "按回车或松开滑块，即可提交这个答案。")}</small>
            {move || stray.get().map(|advice| view! { <p class="error">{sentence(advice)}</p> })}
            {move || trap.get().map(|trap| view! { <div id="trap" class="hint">{prose(say!("This is a common mistake. {trap}", "这是常见的错误做法。{trap}", trap))}</div> })}
        </div>
    }
}
