//! Keeps the result in step with the scenario.

use std::sync::Arc;
use std::time::Duration;

use drillboard_core::Problem;
use drillboard_core::catalog::{Lab, Overview};
use drillboard_core::lab::Question;
use drillboard_core::report::Finding;
use drillboard_worker::{Envelope, FromSimulator, ToSimulator, Turn};
use leptos::prelude::*;
use leptos::task::spawn_local;
use wasm_bindgen::JsValue;

use super::rows;
use super::worker::{Worker, WorkerError};
use crate::logic::turns::{Questions, RunRequest, Turns};

#[derive(Clone, Copy)]
pub struct Runner {
    /// The last good result. It stays while newer input is running or is invalid.
    pub headline: RwSignal<Option<Arc<Overview>>>,
    /// The same result one frame later, so that the verdict and the figures do not wait for the charts.
    pub overview: RwSignal<Option<Arc<Overview>>>,
    /// The result's findings, which gain their fixes as the trials pass.
    pub findings: RwSignal<Vec<Finding>>,
    pub is_trying_fixes: RwSignal<bool>,
    /// The scenario that gave the result.
    pub ran: StoredValue<Arc<str>>,
    pub problem: RwSignal<Option<Problem>>,
    /// The worker's answer to the last question.
    answer: RwSignal<Option<Envelope>>,
    /// The share that is done, while there is a run.
    pub running: RwSignal<Option<f64>>,
    pub trouble: RwSignal<Option<WorkerError>>,
    worker: StoredValue<Option<(Lab, Worker)>, LocalStorage>,
    turns: StoredValue<Turns>,
    questions: StoredValue<Questions<Envelope>>,
    /// Until that frame, the result and the replies that came after it.
    held: StoredValue<Vec<Update>>,
    /// The latest run has given the headline.
    has_headline: RwSignal<bool>,
}

enum Update {
    Result { turn: Turn, text: Option<Arc<str>>, result: Result<Arc<Overview>, Problem>, is_trying_fixes: bool },
    Findings { findings: Vec<Finding>, is_trying_fixes: bool },
    Answer(Option<Envelope>),
}

impl Runner {
    pub fn new() -> Self {
        Self {
            headline: RwSignal::new(None),
            overview: RwSignal::new(None),
            findings: RwSignal::new(Vec::new()),
            is_trying_fixes: RwSignal::new(false),
            ran: StoredValue::default(),
            problem: RwSignal::new(None),
            answer: RwSignal::new(None),
            running: RwSignal::new(Some(0.0)),
            trouble: RwSignal::new(None),
            worker: StoredValue::new_local(None),
            turns: StoredValue::default(),
            questions: StoredValue::new(Questions::NONE),
            held: StoredValue::default(),
            has_headline: RwSignal::new(false),
        }
    }

    /// How the result on the page stands to the scenario.
    pub fn state(self) -> &'static str {
        match (self.running.get(), self.problem.with(Option::is_some) || self.trouble.get().is_some()) {
            (_, true) => "stale",
            (Some(_), false) => "running",
            (None, false) => "current",
        }
    }

    /// The same for the verdict and the figures.
    pub fn headline_state(self) -> &'static str {
        let state = self.state();
        if state == "running" && self.has_headline.get() { "current" } else { state }
    }

    /// Starts the lab's worker too, if it is not running.
    pub fn run(self, lab: Option<Lab>, text: Arc<str>) {
        // Any worker can say what is wrong with a text that names no lab.
        let running = self.worker.read_value().as_ref().map(|worker| worker.0);
        let lab = lab.or(running).unwrap_or(Lab::ALL[0]);
        self.turns.write_value().want(text);
        self.running.set(Some(0.0));
        self.has_headline.set(false);
        if running != Some(lab) {
            self.release();
            self.trouble.set(None);
            self.questions.set_value(Questions::NONE);
            self.turns.write_value().restart();
            match Worker::start(lab.kind(), move |reply| {
                reply.map_or_else(|trouble| self.fail(trouble), |(reply, _)| self.take(reply))
            }) {
                Ok(worker) => self.worker.set_value(Some((lab, worker))),
                Err(trouble) => self.fail(trouble),
            }
        }
        self.send_latest();
    }

    pub fn cancel(self) {
        self.fail(WorkerError::Cancelled);
    }

    pub fn ask<Q: Question>(self, question: &Q) {
        self.put(self.questions.write_value().ask(Envelope::new::<Q>(question)));
    }

    pub fn answer<Q: Question>(self) -> Option<Q::Answer> {
        self.answer.read().as_ref()?.open::<Q, _>()
    }

    fn put(self, question: Option<Envelope>) {
        question.into_iter().for_each(|question| self.send(&ToSimulator::Ask(question), &[]));
    }

    fn send_latest(self) {
        if let Some(RunRequest { turn, text }) = self.turns.write_value().take_due() {
            self.send(&ToSimulator::Run { turn, text: text.to_string() }, &[]);
        }
    }

    fn send(self, message: &ToSimulator, attachments: &[JsValue]) {
        self.worker.read_value().iter().for_each(|worker| worker.1.send(message, attachments));
    }

    fn fail(self, trouble: WorkerError) {
        self.worker.set_value(None);
        self.release();
        self.trouble.set(Some(trouble));
        self.running.set(None);
        self.is_trying_fixes.set(false);
        self.answer.set(None);
    }

    fn show_findings(self, findings: Vec<Finding>, is_trying_fixes: bool) {
        if *self.findings.read_untracked() != findings {
            self.findings.set(findings);
        }
        self.is_trying_fixes.set(is_trying_fixes);
    }

    fn take(self, reply: FromSimulator) {
        let RunRequest { turn: latest, text } = self.turns.read_value().latest.clone();
        if let FromSimulator::Running { turn, .. }
        | FromSimulator::NeedRows { turn }
        | FromSimulator::Ran { turn, .. } = reply
        {
            self.turns.write_value().hear(turn);
            self.send_latest();
        }
        match reply {
            FromSimulator::Running { turn, share } if turn == latest => self.running.set(Some(share)),
            FromSimulator::NeedRows { turn } if turn == latest => spawn_local(async move {
                let rows = rows::of(&text).await.map_or(JsValue::NULL, Into::into);
                // A lesson's step may have been left meanwhile.
                if self.turns.try_with_value(|turns| turns.latest.turn) == Some(turn) {
                    self.send(&ToSimulator::Run { turn, text: text.to_string() }, &[rows]);
                }
            }),
            FromSimulator::Ran { turn, result, is_trying_fixes } => {
                let result = result.map(|overview| Arc::new(overview.into_owned()));
                // Two labs' results must never be on the page together.
                let shown_lab = self.overview.read_untracked().as_ref().map(|shown| shown.lab);
                let waits = result.as_ref().is_ok_and(|overview| Some(overview.lab) == shown_lab);
                if let Ok(overview) = &result {
                    self.headline.set(Some(overview.clone()));
                    self.has_headline.set(turn == latest);
                }
                let text = self.turns.read_value().text_of(turn);
                self.held.write_value().push(Update::Result { turn, text, result, is_trying_fixes });
                // A hidden tab has no frames.
                if waits && !document().hidden() {
                    request_animation_frame(move || set_timeout(move || self.release(), Duration::ZERO));
                } else {
                    self.release();
                }
            }
            FromSimulator::Tried { findings, is_trying_fixes } => {
                self.follow(Update::Findings { findings: findings.into_owned(), is_trying_fixes })
            }
            FromSimulator::Answer(answer) => self.follow(Update::Answer(answer)),
            _ => {}
        }
    }

    /// Shows an update, unless it is about a result that is still held.
    fn follow(self, update: Update) {
        if self.held.read_value().is_empty() { self.show(update) } else { self.held.write_value().push(update) }
    }

    fn release(self) {
        // A lesson's step may have been left meanwhile.
        self.held.try_update_value(std::mem::take).into_iter().flatten().for_each(|update| self.show(update));
    }

    fn show(self, update: Update) {
        match update {
            Update::Result { turn, text, result, is_trying_fixes } => {
                // An older result is shown too, as the worker now answers from it. It is not marked current.
                if let (Some(text), Ok(_)) = (text, &result) {
                    self.ran.set_value(text);
                }
                match &result {
                    Ok(overview) => self.show_findings(overview.findings.clone(), is_trying_fixes),
                    Err(_) => self.is_trying_fixes.set(false),
                }
                let problem = result.map(|overview| self.overview.set(Some(overview))).err();
                if turn == self.turns.read_value().latest.turn {
                    self.problem.set(problem);
                    self.running.set(None);
                }
            }
            Update::Findings { findings, is_trying_fixes } => self.show_findings(findings, is_trying_fixes),
            Update::Answer(answer) => {
                self.answer.set(answer);
                self.put(self.questions.write_value().hear());
            }
        }
    }
}
