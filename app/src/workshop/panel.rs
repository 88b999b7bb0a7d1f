//! The controls, figures and views that a step names.

use drillboard_core::base::Message;
use drillboard_core::catalog::View;
use drillboard_core::catalog::lesson::{Control, Panel};
use leptos::prelude::*;

use crate::page::afresh;
use crate::results::{self, Playback, tile};
use crate::state::App;
use crate::words::{plain, sentence};
use crate::{editor, later};

/// The controls' values, which cannot be changed.
#[component]
pub fn Facts(controls: Vec<Control>) -> impl IntoView {
    let fact =
        |control: Control| view! { <div><dt>{sentence(control.label)}</dt><dd>{plain(control.start)}</dd></div> };
    (!controls.is_empty()).then(|| view! { <dl class="facts">{controls.into_iter().map(fact).collect_view()}</dl> })
}

#[component]
pub fn Controls(controls: Vec<Control>) -> impl IntoView {
    let root = App::get().work.root();
    let one = |control: Control| match root.with_untracked(|root| control.field(root.as_ref()?)) {
        Some(field) if control.options.is_empty() => {
            view! { <editor::Control path=control.path field label=control.label /> }.into_any()
        }
        _ => options(control).into_any(),
    };
    view! { <div class="controls">{controls.into_iter().map(one).collect_view()}</div> }
}

fn options(control: Control) -> impl IntoView {
    let (app, Control { path, label, options, .. }) = (App::get(), control.clone());
    let control = StoredValue::new(control);
    let now = Memo::new(move |_| app.work.root().with(|root| Some(control.read_value().value(root.as_ref()?))));
    let option = move |(value, label): (String, Message)| {
        let own = Some(value.clone());
        view! { <option value=value prop:selected=move || now.get() == own>{plain(label)}</option> }
    };
    view! {
        <div class="field wide full">
            <label>
                <span>{plain(label)}</span>
                <select data-field=path.to_string() on:change=move |event| app.change(&[control.read_value().patch(&event_target_value(&event))], None)>
                    {options.into_iter().map(option).collect_view()}
                </select>
            </label>
        </div>
    }
}

/// The step's own panel and its evidence. A presenter shows one view, or one piece of evidence, at a time.
#[component]
pub fn Exhibits(
    panel: Panel,
    evidence: Vec<(Message, Panel)>,
    is_presenting: RwSignal<bool>,
    view: RwSignal<usize>,
) -> impl IntoView {
    let overview = App::get().runner.overview;
    let has_result = Memo::new(move |_| overview.read().is_some());
    let all = move || {
        if !has_result.get() {
            return later::waiting();
        }
        let views = || panel.views.iter().chain(evidence.iter().flat_map(|it| &it.1.views));
        let playback = views().any(View::follows_time).then(|| view! { <div class="card"><Playback /></div> });
        let rest = match is_presenting.get() {
            true => in_turn(panel.views.clone(), evidence.clone(), view).into_any(),
            false => (evidence.iter().cloned().map(folded).collect_view(), shown(&panel.views)).into_any(),
        };
        (tiles(&panel.figures), playback, rest).into_any()
    };
    view! { <div class="exhibits result">{all}</div> }
}

fn in_turn(views: Vec<View>, evidence: Vec<(Message, Panel)>, turn: RwSignal<usize>) -> impl IntoView {
    let count = views.len() + evidence.len();
    let current = Memo::new(move |_| turn.get() % count.max(1));
    let one = afresh(current, move |current| {
        match views.get(current) {
        Some(view) => shown(std::slice::from_ref(view)),
        None => evidence
            .get(current - views.len())
            .map(|(title, panel)| view! { <section class="card stack evidence"><h3>{plain(title)}</h3>{contents(panel)}</section> })
            .into_any(),
    }
    });
    let label = move || {
        plain(say!(
            "Next view ({number} of {count})",
            "下一个视图（{number} / {count}）",
            number = current.get() + 1,
            count
        ))
    };
    view! { {one} {(count > 1).then(|| view! { <button id="next-view" on:click=move |_| *turn.write() += 1>{label}</button> })} }
}

/// Evidence in a fold. The contents are made when it opens, since a chart must know its size.
fn folded((title, panel): (Message, Panel)) -> impl IntoView {
    let is_open = RwSignal::new(false);
    view! {
        <details class="card evidence" on:toggle=move |event| is_open.set(event_target::<web_sys::HtmlDetailsElement>(&event).open())>
            <summary><b>{plain(say!("Evidence: {title}", "线索：{title}", title))}</b></summary>
            <Show when=move || is_open.get()>{contents(&panel)}</Show>
        </details>
    }
}

fn contents(panel: &Panel) -> AnyView {
    view! { <div class="exhibits"><Facts controls=panel.controls.clone() />{tiles(&panel.figures)}{shown(&panel.views)}</div> }.into_any()
}

fn tiles(names: &[String]) -> Option<AnyView> {
    let figures = App::get().work.lab.get_untracked()?.figures();
    let named = names.iter().filter_map(|name| figures.iter().find(|figure| figure.name == name)).map(tile);
    (!names.is_empty()).then(|| view! { <div class="tiles">{named.collect_view()}</div> }.into_any())
}

fn shown(views: &[View]) -> AnyView {
    untrack(|| views.iter().map(results::alone).collect_view().into_any())
}
