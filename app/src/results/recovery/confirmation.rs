//! The grid of settings that traces do not show, and how well the model fits the traces.

use drillboard_core::base::{Message, Text};
use drillboard_core::labs::recovery::{Confirmation, Question, RecoveryScene};
use leptos::ev::Event;
use leptos::prelude::*;
use web_sys::HtmlInputElement;

use super::{part, table};
use crate::page::while_shown;
use crate::state::App;
use crate::words::{fixed, plain, sentence};

#[component]
pub fn ConfirmationCard() -> impl IntoView {
    let app = App::get();
    let grid = Memo::new(move |_| {
        app.work.root().with(|root| root.as_ref().map(|root| Confirmation::of(root))).unwrap_or_default()
    });
    let (open_count, fit) = (Memo::new(move |_| grid.read().open_count()), part(|scene| scene.fit.clone()));
    let has_rows = Memo::new(move |_| !grid.read().rows.is_empty());
    // The card opens for each study or import that has questions, and stays open once they are answered.
    let (card, asks) = (NodeRef::<leptos::html::Details>::new(), Memo::new(move |_| open_count.get() > 0));
    Effect::new(move |_| {
        app.work.opened.track();
        card.get().filter(|_| asks.get()).inspect(|card| card.set_open(true));
    });
    let state = move || match open_count.get() {
        0 => view! { <span class="badge good">{plain(say!("✓ All confirmed", "✓ 已全部确认"))}</span> },
        count => {
            view! { <span class="badge warn">{plain(say!("! {count} to confirm", "! 还有 {count} 项待确认", count))}</span> }
        }
    };
    let sample = move |event: Event| {
        let text = event_target_value(&event);
        match app.work.root().with(|root| root.as_ref().map(|root| Confirmation::sampled(root, &text))) {
            Some(Ok(changes)) => app.change(&changes, None),
            Some(Err(problem)) if !text.trim().is_empty() => app.complain(problem.sentence()),
            _ => event_target::<HtmlInputElement>(&event).set_value(&grid.read().sampling.clone().unwrap_or_default()),
        }
    };
    view! {
        <Show when=move || has_rows.get()>
            <details id="confirm" class="card" open={open_count.get_untracked() > 0} node_ref=card>
                <summary><h2>{tr!("What traces do not show", "链路数据中没有的设置")}</h2>" "{state}</summary>
                <div class="stack">
                    <small>{tr!("A result is proven only when no box here is marked as missing. Type the values, or drop your Kubernetes manifests on the page. A value in the first row fills every empty box in its column.",
                        "只要还有输入框标为未填写，结果就未经证实。可以手动填写，也可以把 Kubernetes 清单拖到页面上。在第一行输入的值会填入该列所有空白项。")}</small>
                    {questions(grid, Text("Component", "组件"), Question::OF_COMPONENTS)}
                    <label>
                        {tr!("Trace sampling rate", "链路采样率")}" "
                        <input id="sampling" size=7 placeholder=tr!("e.g. 10%", "如 10%") autocomplete="off" prop:value=move || grid.read().sampling.clone().unwrap_or_default()
                            on:change=while_shown(sample) />
                        " "<small>{tr!("Each request rate below becomes the traced rate divided by this.", "下面的请求速率 = 观测到的速率 ÷ 采样率。")}</small>
                    </label>
                    {questions(grid, Text("Client", "客户端"), Question::OF_CLIENTS)}
                    {move || app.runner.problem.get().map(|problem| view! { <p class="error">{sentence(problem.sentence())}</p> })}
                </div>
            </details>
        </Show>
        <Show when=move || !fit.read().is_empty()>
            <section id="fit" class="card stack">
                <h2>{fixed(RecoveryScene::FIT_TITLE)}</h2>
                {move || table(fit.get(), "numbers")}
            </section>
        </Show>
    }
}

fn questions(grid: Memo<Confirmation>, heading: Text, all: &'static [Question]) -> AnyView {
    let is_of_clients = all == Question::OF_CLIENTS;
    // The boxes are made anew only when these change, so that the focus survives an edit.
    let layout = Memo::new(move |_| {
        let grid = grid.read();
        let rows = grid.rows.iter().filter(|row| row.is_client == is_of_clients);
        rows.map(|row| (row.name.clone(), row.answers.iter().map(|it| it.question).collect()))
            .collect::<Vec<(_, Vec<_>)>>()
    });
    let view = move || {
        let layout = layout.get();
        let asked: Vec<_> = all.iter().copied().filter(|it| layout.iter().any(|row| row.1.contains(it))).collect();
        let row = |(name, own): (String, Vec<Question>)| {
            let cells = asked
                .iter()
                .map(|it| view! { <td>{own.contains(it).then(|| answer_box(grid, *it, Some(name.clone())))}</td> });
            view! { <tr><th scope="row">{name.clone()}</th>{cells.collect_view()}</tr> }
        };
        let fill = asked.iter().map(|it| view! { <td>{answer_box(grid, *it, None)}</td> });
        view! {
            <table>
                <thead><tr><th>{fixed(heading)}</th>{asked.iter().map(|it| view! { <th>{fixed(it.heading())}</th> }).collect_view()}</tr></thead>
                <tbody>
                    {(!is_of_clients).then(|| view! { <tr class="soft"><th scope="row">{tr!("Fill empty boxes", "填入所有空白项")}</th>{fill.collect_view()}</tr> })}
                    {layout.into_iter().map(row).collect_view()}
                </tbody>
            </table>
        }
    };
    view! { <div class="scroller" tabindex=0 role="group" aria-label=fixed(heading)>{view}</div> }.into_any()
}

/// With no name, it is the box that fills the empty ones.
fn answer_box(grid: Memo<Confirmation>, question: Question, name: Option<String>) -> AnyView {
    let (app, is_own) = (App::get(), name.is_some());
    let id = format!("{}:{}", name.as_deref().unwrap_or_default(), question.key());
    let owner = name.as_ref().map_or(say!("Fill empty boxes", "填入所有空白项"), Message::of);
    let label = plain(say!("{owner}: {heading}", "{owner}：{heading}", owner, heading = question.heading()));
    let name = StoredValue::new(name);
    let answer = Memo::new(move |_| {
        grid.read().answers(question, name.read_value().as_deref()).next().filter(|_| is_own).cloned()
    });
    let text = Memo::new(move |_| answer.get().map(|answer| answer.text).unwrap_or_default());
    let is_wrong = move || {
        let wrong = app.runner.problem.get().map(|problem| problem.path);
        let holds = |wrong| answer.read().iter().flat_map(|it| &it.paths).any(|path| app.work.named(path) == wrong);
        wrong.is_some_and(holds).to_string()
    };
    let on_change = move |event: Event| {
        let input: HtmlInputElement = event_target(&event);
        let typed = |root: &_| grid.read().typed(root, question, name.read_value().as_deref(), &input.value());
        let changes = app.work.root().with(|root| root.as_ref().map(|root| typed(root)));
        app.change(&changes.unwrap_or_default(), None);
        input.set_value(&text.get_untracked());
    };
    let example = (!is_own || question == Question::Weight).then(|| question.example());
    view! {
        <input data-answer=id aria-label=label placeholder=example autocomplete="off" spellcheck="false" aria-invalid=is_wrong
            class:open=move || answer.read().as_ref().is_some_and(|answer| answer.is_open) prop:value=text on:change=while_shown(on_change) />
        <small>{move || answer.get().and_then(|answer| answer.hint).map(plain)}</small>
    }
    .into_any()
}
