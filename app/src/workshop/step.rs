//! One step. It has a scenario and a simulator of its own, so a lesson never touches the user's work.

use drillboard_core::base::Message;
use drillboard_core::catalog::lesson::{Block, Exercise, LessonStep};
use leptos::html::H3;
use leptos::prelude::*;

use super::exercise::{diagnose, fix, predict};
use super::panel::{Controls, Exhibits, Facts};
use super::player::{Cue, Room};
use super::tracker::Tracker;
use crate::notices::EngineTrouble;
use crate::results::primer;
use crate::state::{App, Notice};
use crate::words::{fixed, plain, sentence};

#[derive(Clone, Copy)]
pub struct StepAttempt {
    pub app: App,
    pub step: StoredValue<LessonStep>,
    pub progress: Tracker,
    pub is_revealed: RwSignal<bool>,
    pub is_over: Memo<bool>,
    hints: RwSignal<usize>,
}

impl StepAttempt {
    fn reset(self) {
        self.progress.reset();
        self.is_revealed.set(false);
        self.hints.set(0);
        self.app.stage(&self.step.read_value().scenario);
    }

    fn reveal(self) {
        self.is_revealed.set(true);
        let step = self.step.read_value();
        if let Exercise::Fix(repair) = &step.exercise {
            self.app.stage(&step.scenario);
            self.app.change(&repair.solution, None);
        }
    }
}

#[component]
pub fn StepView(step: LessonStep, progress: Tracker, room: Room, footer: ViewFn) -> impl IntoView {
    let app = App::get().beside(&step.scenario);
    provide_context(app);
    let (is_revealed, hints, view) = (room.is_revealed, RwSignal::new(0), RwSignal::new(0));
    is_revealed.set(false);
    let is_over = Memo::new(move |_| progress.is_done() || is_revealed.get());
    let attempt = StepAttempt { app, step: StoredValue::new(step.clone()), progress, is_revealed, is_over, hints };
    room.on_cue.set_value(Some(Callback::new(move |cue| match cue {
        Cue::Play => app.play_or_pause(),
        Cue::Reset => attempt.reset(),
        Cue::Answer => attempt.reveal(),
        Cue::NextView => *view.write() += 1,
    })));
    // The link that led here is gone, and reading should go on from the top.
    let heading = NodeRef::<H3>::new();
    Effect::new(move |_| heading.get().map(|heading| heading.focus()));

    let LessonStep { title, text, reason, notes, hints: all_hints, panel, exercise, has_primer, .. } = step;
    let (label, controls, hint_count) = (exercise.label(), StoredValue::new(panel.controls.clone()), all_hints.len());
    let (is_guess, is_repair) = (matches!(exercise, Exercise::Predict(_)), matches!(exercise, Exercise::Fix(_)));
    let (task, evidence) = match exercise {
        Exercise::Predict(prediction) => (predict(attempt, prediction).into_any(), Vec::new()),
        Exercise::Diagnose { evidence, causes } => (diagnose(attempt, causes).into_any(), evidence),
        Exercise::Fix(repair) => (fix(attempt, repair).into_any(), Vec::new()),
        Exercise::Read => {
            progress.update(|progress| progress.is_done = true);
            (().into_any(), Vec::new())
        }
    };
    let shown_hints = move || {
        let hint = |hint| view! { <div class="hint">{prose(say!("Hint: {hint}", "提示：{hint}", hint))}</div> };
        all_hints.iter().take(if is_over.get() { 0 } else { hints.get() }).cloned().map(hint).collect_view()
    };
    // One button gives each hint and then the answer, so the focus stays on it.
    let has_hint = move || hints.get() < hint_count;
    let help = [tr!("Show the answer", "揭晓答案"), tr!("Hint", "提示")];
    let exhibits = StoredValue::new((panel, evidence));
    view! {
        <div class="step" data-state=move || app.runner.state() data-done=move || progress.is_done()>
            <section class="card stack task">
                <h3 tabindex=-1 node_ref=heading><span class="badge">{fixed(label)}</span>" "{plain(title)}</h3>
                <div id="step-text" class="lead">{prose(text)}</div>
                <Show when=move || !is_repair && !is_over.get()><Facts controls=controls.get_value() /></Show>
                {task}
                <div class="stack" role="status">
                    {shown_hints}
                    {move || reason.clone().filter(|_| is_over.get()).map(|reason| view! { <div id="reason" class="reason lead">{prose(reason)}</div> })}
                </div>
                <Show when=move || !is_repair && is_over.get() && !controls.read_value().is_empty()>
                    <b class="soft">{tr!("Try other values", "换个值试试")}</b>
                    <Controls controls=controls.get_value() />
                </Show>
                <div class="chips step-actions">
                    <button id="hint" hidden=is_over on:click=move |_| if has_hint() { *hints.write() += 1 } else { attempt.reveal() }>
                        {move || help[usize::from(has_hint())].get()}
                    </button>
                    <button id="reset" on:click=move |_| attempt.reset()>{tr!("Reset", "重置")}</button>
                    {footer.run()}
                </div>
            </section>
            <div class="exhibits">
                {move || notes.clone().filter(|_| room.is_presenting.get() && room.shows_notes.get()).map(|notes| view! { <div id="speaker-notes" class="hint">{prose(notes)}</div> })}
                {move || match app.notice.get()? {
                    Notice::Complaint(message) => Some(view! { <p class="card error" role="alert">{sentence(message)}</p> }),
                    _ => None,
                }}
                {move || app.runner.trouble.get().map(|trouble| view! { <EngineTrouble trouble /> })}
                {app.work.lab.get_untracked().filter(|_| has_primer).map(|lab| view! { <div class="card">{primer::picture(lab)}</div> })}
                <Show when=move || !is_guess || is_over.get()
                    fallback=|| view! { <p class="card curtain">{tr!("The simulated result appears after you submit your guess.", "提交预测之后，这里会显示模拟结果。")}</p> }>
                    <Exhibits panel=exhibits.get_value().0 evidence=exhibits.get_value().1 is_presenting=room.is_presenting view />
                </Show>
            </div>
        </div>
    }
}

/// A trainer's text, with its paragraphs and lists.
pub fn prose(text: Message) -> AnyView {
    let lang = App::get().preferences.lang;
    let block = |block: Block| match block {
        Block::Paragraph(words) => view! { <p>{sentence(words)}</p> }.into_any(),
        Block::List { start, items } => {
            let items = items.into_iter().map(|item| view! { <li>{sentence(item)}</li> }).collect_view();
            if start.is_some() {
                view! { <ol start=start>{items}</ol> }.into_any()
            } else {
                view! { <ul>{items}</ul> }.into_any()
            }
        }
    };
    view! { <div class="blocks">{move || Block::all(&text, lang.get()).into_iter().map(block).collect_view()}</div> }
        .into_any()
}
