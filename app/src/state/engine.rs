//! The page's end of the worker.

use std::sync::Arc;

use drillboard_core::Problem;
use drillboard_core::internal::{Loss, Overview, SimTime, TimeOptions};
use drillboard_worker::{BUILD_ID, Opened, Reply, Request, Turn, seal, unseal};
use gloo::events::EventListener;
use leptos::prelude::*;
use leptos::task::spawn_local;
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{MessageEvent, Worker, WorkerOptions, WorkerType};

use super::rows;

#[derive(Clone, Copy, PartialEq)]
pub enum Trouble {
    Crashed,
    OtherRelease,
}

#[derive(Clone, Copy)]
pub struct Engine {
    /// The last good result. It stays while newer input is running or is invalid.
    pub overview: RwSignal<Option<Arc<Overview>>>,
    pub problem: RwSignal<Option<Problem>>,
    pub loss: RwSignal<Option<Loss>>,
    /// The share that is done, while there is work.
    pub running: RwSignal<Option<f64>>,
    pub opening: RwSignal<Option<f64>>,
    pub trouble: RwSignal<Option<Trouble>>,
    line: StoredValue<Line, LocalStorage>,
}

#[derive(Default)]
struct Line {
    worker: Option<(Worker, [EventListener; 2])>,
    /// Requests wait here until the worker listens.
    outbox: Option<Vec<JsValue>>,
    /// The latest run and opening. Answers to earlier ones are not current.
    run: (Turn, Arc<str>),
    opening: Turn,
    /// The worker has not yet answered about a run. Further edits wait for that, and only the last is sent.
    is_busy: bool,
    sent: Turn,
    on_opened: Option<Callback<Result<Opened, Problem>>>,
}

impl Engine {
    pub fn new() -> Self {
        Self {
            overview: RwSignal::new(None),
            problem: RwSignal::new(None),
            loss: RwSignal::new(None),
            running: RwSignal::new(Some(0.0)),
            opening: RwSignal::new(None),
            trouble: RwSignal::new(None),
            line: StoredValue::new_local(Line::default()),
        }
    }

    /// Runs `text` now and whenever it changes.
    pub fn start(self, text: Memo<Arc<str>>, on_opened: Callback<Result<Opened, Problem>>) {
        self.line.write_value().on_opened = Some(on_opened);
        Effect::new(move |_| self.run(text.get()));
    }

    pub fn restart(self) {
        self.run(self.line.with_value(|line| line.run.1.clone()));
    }

    /// How the result on the page stands to the scenario.
    pub fn state(self) -> &'static str {
        match (self.running.get(), self.problem.with(Option::is_some) || self.trouble.get().is_some()) {
            (_, true) => "stale",
            (Some(_), false) => "running",
            (None, false) => "current",
        }
    }

    pub fn open(self, names: Vec<String>, contents: &[JsValue], into: String, options: TimeOptions) {
        self.line.write_value().opening += 1;
        self.opening.set(Some(0.0));
        if self.trouble.get_untracked().is_some() {
            self.restart();
        }
        self.send(&Request::Open { turn: self.line.with_value(|line| line.opening), names, into, options }, contents);
    }

    pub fn cancel_open(self) {
        self.line.write_value().opening += 1;
        self.opening.set(None);
        self.send(&Request::CancelOpen, &[]);
    }

    pub fn ask_loss(self, at: SimTime, filter: String) {
        self.send(&Request::Loss { at, filter }, &[]);
    }

    fn run(self, text: Arc<str>) {
        self.line.update_value(|line| line.run = (line.run.0 + 1, text));
        self.running.set(Some(0.0));
        if self.line.with_value(|line| line.worker.is_none()) {
            self.connect();
        }
        self.send_latest_run();
    }

    fn send_latest_run(self) {
        let ((turn, text), is_due) =
            self.line.with_value(|line| (line.run.clone(), !line.is_busy && line.sent != line.run.0));
        if is_due {
            self.line.update_value(|line| (line.is_busy, line.sent) = (true, turn));
            self.send(&Request::Run { turn, text: text.to_string() }, &[]);
        }
    }

    fn connect(self) {
        let options = WorkerOptions::new();
        options.set_type(WorkerType::Module);
        let Ok(worker) = Worker::new_with_options("./drillboard-worker_loader.js", &options) else {
            return self.fail(Trouble::Crashed);
        };
        let listeners = [
            EventListener::new(&worker, "message", move |event| {
                self.receive(&event.unchecked_ref::<MessageEvent>().data())
            }),
            EventListener::new(&worker, "error", move |_| self.fail(Trouble::Crashed)),
        ];
        self.trouble.set(None);
        self.line.update_value(|line| {
            (line.worker, line.outbox, line.is_busy) = (Some((worker, listeners)), Some(Vec::new()), false)
        });
    }

    /// The next edit starts a new worker.
    fn fail(self, trouble: Trouble) {
        self.line.write_value().worker.take().inspect(|(worker, _)| worker.terminate());
        self.trouble.set(Some(trouble));
        self.running.set(None);
        self.opening.set(None);
    }

    fn send(self, request: &Request, attachments: &[JsValue]) {
        self.post(seal(request, attachments).into());
    }

    fn post(self, data: JsValue) {
        let line = &mut *self.line.write_value();
        match (&mut line.outbox, &line.worker) {
            (Some(outbox), _) => outbox.push(data),
            (None, Some((worker, _))) => drop(worker.post_message(&data)),
            (None, None) => {}
        }
    }

    fn receive(self, data: &JsValue) {
        if *data == BUILD_ID {
            let waiting = self.line.write_value().outbox.take();
            return waiting.into_iter().flatten().for_each(|data| self.post(data));
        }
        let Some((reply, attachments)) = unseal(data) else { return self.fail(Trouble::OtherRelease) };
        let ((run, text), opening) = self.line.with_value(|line| (line.run.clone(), line.opening));
        if let Reply::Running { turn, .. } | Reply::NeedRows { turn } | Reply::Ran { turn, .. } = reply {
            self.line.update_value(|line| line.is_busy &= turn != line.sent);
            self.send_latest_run();
        }
        match reply {
            Reply::Running { turn, share } if turn == run => self.running.set(Some(share)),
            Reply::NeedRows { turn } if turn == run => spawn_local(async move {
                let rows = rows::of(&text).await.map_or(JsValue::NULL, Into::into);
                if self.line.with_value(|line| line.run.0 == turn) {
                    self.send(&Request::Run { turn, text: text.to_string() }, &[rows]);
                }
            }),
            Reply::Ran { turn, result } => {
                // An older result is shown too, as the worker now answers from it. It is not marked current.
                let problem = result.map(|overview| self.overview.set(Some(overview.into()))).err();
                if turn == run {
                    self.problem.set(problem);
                    self.running.set(None);
                }
            }
            Reply::Opening { turn, share } if turn == opening => self.opening.set(Some(share)),
            Reply::Opened { turn, result } if turn == opening => {
                self.opening.set(None);
                if let (Ok(opened), Some(packed)) = (&result, attachments.into_iter().next()) {
                    rows::hold(&opened.text, packed.unchecked_into());
                }
                self.line
                    .with_value(|line| line.on_opened)
                    .into_iter()
                    .zip([result])
                    .for_each(|(on_opened, result)| on_opened.run(result));
            }
            Reply::Loss(loss) => self.loss.set(loss),
            _ => {}
        }
    }
}
