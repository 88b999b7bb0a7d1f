//! The worker: runs core's jobs in slices, and listens between them, so that a newer request cancels an older one.
//!
//! It has no futures. A panic therefore surfaces as an `error` event, which the page hears.

use std::cell::RefCell;
use std::sync::Arc;

use drillboard_core::internal::{Folded, Import, Imported, Job, Rows, Run, Source, Step, TimeOptions};
use drillboard_core::{Document, Problem, Report};
use drillboard_worker::{BUILD_ID, Opened, Reply, Request, Turn, seal, unseal};
use gloo::events::EventListener;
use gloo::timers::callback::Timeout;
use js_sys::{Date, Uint8Array};
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{DedicatedWorkerGlobalScope, MessageEvent};

const SLICE_MS: f64 = 25.0;

#[derive(Default)]
struct Worker {
    run: Option<(Turn, Run)>,
    import: Option<(Turn, Import)>,
    has_opened_scenario: bool,
    /// Kept between runs, so that they are unpacked once.
    rows: Option<Arc<Rows>>,
    report: Option<Report>,
    is_awake: bool,
}

thread_local! {
    static WORKER: RefCell<Worker> = RefCell::default();
}

fn main() {
    EventListener::new(&scope(), "message", |event| {
        if let Some((request, attachments)) = unseal(&event.unchecked_ref::<MessageEvent>().data()) {
            WORKER.with_borrow_mut(|worker| worker.take(request, &attachments));
        }
    })
    .forget();
    post(&BUILD_ID.into());
}

impl Worker {
    fn take(&mut self, request: Request, attachments: &[JsValue]) {
        match request {
            Request::Run { turn, text } => self.start_run(turn, text, attachments.first()),
            Request::Open { turn, names, into, options } => {
                let sources = names
                    .into_iter()
                    .zip(attachments)
                    .map(|(name, bytes)| Source { name, bytes: Uint8Array::new(bytes).to_vec() });
                self.open(turn, sources.collect(), into, &options);
            }
            Request::CancelOpen => self.import = None,
            Request::Loss { at, filter } => {
                reply(&Reply::Loss(self.report.as_ref().and_then(|report| report.loss_at(at, &filter))))
            }
        }
        self.wake();
    }

    fn start_run(&mut self, turn: Turn, text: String, rows: Option<&JsValue>) {
        self.run = None;
        let lacks_rows =
            Folded::find(&text).is_some_and(|folded| self.rows.as_ref().is_none_or(|rows| rows.id() != folded.id));
        match rows {
            None if lacks_rows => return reply(&Reply::NeedRows { turn }),
            None => {}
            Some(rows) => self.rows = rows.as_string().map(Rows::new).map(Arc::new),
        }
        match Run::new(&Document::from_folded(text, self.rows.clone())) {
            Ok(run) => self.run = Some((turn, run)),
            Err(problem) => reply(&Reply::Ran { turn, result: Err(problem) }),
        }
    }

    fn open(&mut self, turn: Turn, mut sources: Vec<Source>, into: String, options: &TimeOptions) {
        self.import = None;
        let scenario = Import::take_scenario(&mut sources);
        self.has_opened_scenario = matches!(scenario, Ok(Some(_)));
        match scenario {
            Ok(Some(scenario)) if sources.is_empty() => self.opened(turn, Ok((scenario, None))),
            scenario => match scenario.and_then(|scenario| {
                Import::new(sources, scenario.or(Some(Document::from_folded(into, None))), options)
            }) {
                Ok(import) => self.import = Some((turn, import)),
                Err(problem) => self.opened(turn, Err(problem)),
            },
        }
    }

    fn opened(&mut self, turn: Turn, result: Result<(Document, Option<Imported>), Problem>) {
        let rows = result.as_ref().ok().and_then(|(document, _)| document.rows().cloned());
        let packed: Vec<_> = rows.iter().map(|rows| rows.packed().into()).collect();
        self.rows = rows.or(self.rows.take());
        let result = result.map(|(document, imported)| Opened {
            text: document.folded_text().into(),
            is_new: self.has_opened_scenario,
            imported,
        });
        post(&seal(&Reply::Opened { turn, result }, &packed));
    }

    fn wake(&mut self) {
        if (self.run.is_some() || self.import.is_some()) && !std::mem::replace(&mut self.is_awake, true) {
            Timeout::new(0, || WORKER.with_borrow_mut(Self::work)).forget();
        }
    }

    fn work(&mut self) {
        if let Some((turn, mut import)) = self.import.take() {
            match slice(&mut import) {
                Ok(Step::Working(share)) => {
                    reply(&Reply::Opening { turn, share });
                    self.import = Some((turn, import));
                }
                Ok(Step::Done((document, imported))) => self.opened(turn, Ok((document, Some(imported)))),
                Err(problem) => self.opened(turn, Err(problem)),
            }
        } else if let Some((turn, mut run)) = self.run.take() {
            match slice(&mut run) {
                Ok(Step::Working(share)) => {
                    reply(&Reply::Running { turn, share });
                    self.run = Some((turn, run));
                }
                Ok(Step::Done(report)) => {
                    reply(&Reply::Ran { turn, result: Ok(Box::new(self.report.insert(report).overview().clone())) })
                }
                Err(problem) => reply(&Reply::Ran { turn, result: Err(problem) }),
            }
        }
        self.is_awake = false;
        self.wake();
    }
}

fn slice<J: Job>(job: &mut J) -> Result<Step<J::Output>, Problem> {
    let deadline = Date::now() + SLICE_MS;
    loop {
        match job.advance(2000)? {
            Step::Working(_) if Date::now() < deadline => {}
            step => return Ok(step),
        }
    }
}

fn scope() -> DedicatedWorkerGlobalScope {
    js_sys::global().unchecked_into()
}

fn reply(message: &Reply) {
    post(&seal(message, &[]));
}

fn post(data: &JsValue) {
    scope().post_message(data).expect("strings and arrays can be posted");
}
