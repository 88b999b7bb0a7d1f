//! A lesson: moving between its steps, and presenting it.

use std::sync::Arc;

use drillboard_core::Problem;
use drillboard_core::base::Text;
use drillboard_core::catalog::address;
use drillboard_core::catalog::lesson::{Exercise, Lesson};
use drillboard_worker::{AnalystTask, Product};
use leptos::ev;
use leptos::prelude::*;

use super::share::Share;
use super::step::StepView;
use super::tracker::Tracker;
use crate::files::FileButton;
use crate::later;
use crate::logic::progress;
use crate::page::{afresh, is_in};
use crate::state::storage::Storage;
use crate::state::{Analyst, App, Route};
use crate::words::{fixed, plain, sentence};

/// What a key asks of the step that is open.
#[derive(Clone, Copy)]
pub enum Cue {
    Play,
    Reset,
    Answer,
    NextView,
}

/// What the player and its step share.
#[derive(Clone, Copy)]
pub struct Room {
    pub is_presenting: RwSignal<bool>,
    pub shows_notes: RwSignal<bool>,
    /// The open step's answer was asked for, and not earned.
    pub is_revealed: RwSignal<bool>,
    pub on_cue: StoredValue<Option<Callback<Cue>>>,
}

#[component]
pub fn Player() -> impl IntoView {
    let route = App::get().route;
    let fragment = Memo::new(move |_| if let Route::Lesson(fragment, _) = route.get() { Some(fragment) } else { None });
    afresh(fragment, |fragment| fragment.map(|fragment| view! { <Rehearsed fragment /> }).into_any())
}

#[component]
fn Rehearsed(fragment: String) -> impl IntoView {
    let (analyst, lesson) = (Analyst::new(), RwSignal::new(None));
    analyst.ask("".into(), AnalystTask::Lesson(fragment.clone()), move |product, _| {
        if let Product::Lesson(rehearsed) = product {
            lesson.set(Some(Arc::from(rehearsed)));
        }
    });
    move || match (lesson.get(), analyst.problem.get()) {
        (Some(lesson), _) => view! { <Steps lesson fragment=fragment.clone() /> }.into_any(),
        (_, Some(problem)) => view! {
            <div id="lesson-problem" class="card notice bad" role="alert">
                <div class="stack">
                    <h2>{tr!("This lesson cannot be opened", "无法打开这门课程")}</h2>
                    <p>{sentence(problem)}</p>
                    <div class="chips">
                        <FileButton>{tr!("Open a lesson file", "打开课程文件")}</FileButton>
                        <a href="#manual=workshops/writing-a-lesson">{tr!("How to write one", "如何编写课程")}</a>
                        <a href="#workshops">{tr!("All lessons", "全部课程")}</a>
                    </div>
                </div>
            </div>
        }
        .into_any(),
        _ => later::waiting(),
    }
}

#[component]
fn Steps(lesson: Arc<Lesson>, fragment: String) -> impl IntoView {
    let (route, count) = (App::get().route, lesson.steps.len());
    let is_kept = address::is_short(&fragment) || progress::remember(&Storage::Local, &lesson.heading, &fragment);
    let is_unsaved = RwSignal::new(!is_kept);
    let own = StoredValue::new(fragment);
    let step = Memo::new(move |before| match route.get() {
        Route::Lesson(_, step) => step.min(count - 1),
        _ => before.copied().unwrap_or(0),
    });
    let progress: Vec<_> = (0..count).map(|step| Tracker::new(&lesson.heading, step, is_unsaved)).collect();
    let progress = StoredValue::new(progress);
    let progress_of = move |step: usize| progress.read_value()[step];
    let room = Room {
        is_presenting: App::get().is_presenting,
        shows_notes: RwSignal::new(false),
        is_revealed: RwSignal::new(false),
        on_cue: StoredValue::new(None),
    };
    let shows_link = RwSignal::new(false);

    let place = move |step: usize| address::step(&own.read_value(), step);
    let next = move || match step.get() + 1 {
        next if next < count => place(next),
        _ => address::next_lesson(&own.read_value()).unwrap_or("workshops".into()),
    };
    let back = move || step.get().checked_sub(1).map(place);
    listen_to_keys(room, shows_link, next, back);

    let dot = |index: usize| {
        let exercise = lesson.steps[index].exercise.clone();
        let is_missed = Memo::new(move |_| match (&exercise, progress_of(index).entries().first()) {
            (Exercise::Predict(prediction), Some(guess)) => prediction.judge(guess).is_ok_and(|it| !it.is_right),
            _ => false,
        });
        let is_done = move || progress_of(index).is_done() && !is_missed.get();
        let label = say!(
            "Step {number}: {title}",
            "第 {number} 步：{title}",
            number = index + 1,
            title = lesson.steps[index].title
        );
        view! {
            <a href=format!("#{}", place(index)) title=plain(label) class:done=is_done class:missed=is_missed aria-current=move || (step.get() == index).then_some("step")>
                {index + 1}{move || is_done().then_some(" ✓")}{move || is_missed.get().then_some(" ✕")}
            </a>
        }
    };
    let dots = (0..count).map(dot).collect_view();
    let is_over = move || progress_of(step.get()).is_done() || room.is_revealed.get();
    let onward = move || match (is_over(), step.get() + 1 < count) {
        (false, _) => Text("Skip ›", "跳过 ›"),
        (true, true) => Text("Next ›", "下一步 ›"),
        (true, false) if next() == "workshops" => Text("Finish ›", "完成 ›"),
        (true, false) => Text("Next lesson ›", "下一课 ›"),
    };
    let footer = ViewFn::from(move || {
        view! {
            {move || back().map(|back| view! { <a id="back" class="button" href=format!("#{back}")>{tr!("‹ Back", "‹ 上一步")}</a> })}
            <a id="next" class="button" class:primary=is_over href=move || format!("#{}", next())>
                {move || fixed(onward())}
            </a>
        }
    });
    view! {
        <div class="lesson-bar">
            <h2>{plain(&lesson.heading.title)}</h2>
            <nav class="dots" aria-label=tr!("Steps", "步骤")>{dots}</nav>
            <div class="chips">
                <Toggle id="link-step" label=Text("Link and print", "链接与打印") is_on=shows_link />
                <Show when=move || room.is_presenting.get()><Toggle id="notes" label=Text("Notes", "备注") is_on=room.shows_notes /></Show>
                <Toggle id="present" label=Text("Present", "演示") is_on=room.is_presenting />
            </div>
        </div>
        <Show when=move || is_unsaved.get()>
            <p id="progress-unsaved" class="card notice bad" role="alert">
                {tr!("This browser's storage is full or blocked, so your progress will be lost when you leave this lesson.", "浏览器的存储空间已满或被禁用，离开本课后学习进度将会丢失。")}
            </p>
        </Show>
        <Show when=move || shows_link.get()><Share lesson=own.get_value() step /></Show>
        {afresh(step, move |step| view! {
            {lesson.steps[step].flaw.clone().map(flaw_notice)}
            <StepView step=lesson.steps[step].clone() progress=progress_of(step) room footer=footer.clone() />
        }.into_any())}
        <Show when=move || room.is_presenting.get()>
            <p class="keys">{tr!("← → step · Space play · V view · A answer · R reset · N notes · Q address · Esc leave",
                "← → 翻页 · 空格 播放 · V 视图 · A 答案 · R 重置 · N 备注 · Q 地址 · Esc 退出")}</p>
        </Show>
    }
}

fn flaw_notice(flaw: Problem) -> impl IntoView {
    let lead = tr!("This step does not work as its author intended. ", "这一步的结果与作者的设想不符。");
    view! { <div id="step-flaw" class="card notice bad" role="alert"><p>{lead}{sentence(flaw.sentence())}</p></div> }
}

#[component]
fn Toggle(id: &'static str, label: Text, is_on: RwSignal<bool>) -> impl IntoView {
    view! { <button id=id aria-pressed=move || is_on.get().to_string() on:click=move |_| flip(is_on)>{fixed(label)}</button> }
}

fn flip(flag: RwSignal<bool>) {
    flag.update(|flag| *flag = !*flag);
}

/// Single keys act only while presenting. Page Up and Page Down are what a clicker sends.
fn listen_to_keys(
    room: Room,
    shows_link: RwSignal<bool>,
    next: impl Fn() -> String + 'static,
    back: impl Fn() -> Option<String> + 'static,
) {
    let listener = window_event_listener(ev::keydown, move |event| {
        let cue = |cue| room.on_cue.get_value().into_iter().for_each(|on_cue| on_cue.run(cue));
        match event.key().to_ascii_lowercase().as_str() {
            "escape" if shows_link.get_untracked() => shows_link.set(false),
            _ if !room.is_presenting.get_untracked() || event.ctrl_key() || event.meta_key() || event.alt_key() => {
                return;
            }
            "escape" => room.is_presenting.set(false),
            "pagedown" => Route::go(&next()),
            "pageup" => back().iter().for_each(|back| Route::go(back)),
            _ if is_in(&event, "input[type=text]:not([readonly]), select") => return,
            "arrowright" | "arrowleft" if is_in(&event, "input:not([readonly])") => return,
            " " if is_in(&event, "summary, input:not([type=range], [readonly]), button:not(#present)") => return,
            "arrowright" => Route::go(&next()),
            "arrowleft" => back().iter().for_each(|back| Route::go(back)),
            " " | "p" => cue(Cue::Play),
            "r" => cue(Cue::Reset),
            "a" => cue(Cue::Answer),
            "v" => cue(Cue::NextView),
            "n" => flip(room.shows_notes),
            "q" => flip(shows_link),
            _ => return,
        }
        event.prevent_default();
    });
    on_cleanup(move || listener.remove());
}
