//! Runs scenarios in slices, and listens between them, so that a newer run cancels an older one. The result goes out
//! as soon as there is one, and each fix follows when its trial passes.

use std::borrow::Cow;
use std::cell::RefCell;
use std::sync::Arc;

use drillboard_core::base::{Job, Step};
use drillboard_core::catalog::{Run, Simulator};
use drillboard_core::lab::Question;
use drillboard_core::scenario::{Folded, Rows};
use drillboard_core::{Problem, Report};
use gloo::timers::callback::Timeout;
use js_sys::Date;
use wasm_bindgen::JsValue;

use crate::{Envelope, FromSimulator, ToSimulator, Turn, attached_rows, listen, reply};

/// An edit waits for the slice under way. A shorter one would end before the next timer can fire.
const SLICE_MS: f64 = 4.0;
/// The page repaints for each progress message, on a core that the run may need.
const PROGRESS_EVERY_MS: f64 = 100.0;

#[derive(Default)]
struct WorkerState {
    run: Option<(Turn, Run)>,
    /// Kept between runs, so that they are unpacked once.
    rows: Option<Arc<Rows>>,
    /// The last result, once its run has ended or been cancelled.
    report: Option<Report>,
    /// How many of the run's fixes the page has, if it has the result.
    fixes_sent: Option<usize>,
    next_slice: Option<Timeout>,
    next_progress: f64,
}

thread_local! {
    static STATE: RefCell<WorkerState> = RefCell::default();
}

/// Runs one lab's scenarios, and answers questions about the last that gave its result.
pub fn simulate(simulator: Simulator, answer: fn(&Report, &Envelope) -> Option<Envelope>) {
    listen(move |message, attachments| {
        STATE.with_borrow_mut(|state| match message {
            ToSimulator::Run { turn, text } => state.start(simulator, turn, text, attachments.first()),
            ToSimulator::Ask(question) => {
                let report = state.run.as_ref().and_then(|run| run.1.report()).or(state.report.as_ref());
                reply(&FromSimulator::Answer(report.and_then(|report| answer(report, &question))), &[]);
            }
        });
    });
}

/// For [`simulate`], in a lab that has this question.
pub fn answer<Q: Question>(report: &Report, question: &Envelope) -> Option<Envelope> {
    Some(Envelope::new::<Q>(&report.ask(&question.open::<Q, Q>()?)?))
}

impl WorkerState {
    fn start(&mut self, simulator: Simulator, turn: Turn, text: String, rows: Option<&JsValue>) {
        self.report = self.run.take().and_then(|run| run.1.into_report()).or(self.report.take());
        (self.fixes_sent, self.next_progress) = (None, 0.0);
        let lacks_rows =
            Folded::find(&text).is_some_and(|folded| self.rows.as_ref().is_none_or(|rows| rows.id() != folded.id));
        match rows {
            None if lacks_rows => return reply(&FromSimulator::NeedRows { turn }, &[]),
            None => {}
            Some(_) => self.rows = attached_rows(rows),
        }
        match Run::on(simulator, &simulator.open(text, self.rows.clone())) {
            Ok(run) => self.run = Some((turn, run)),
            Err(problem) => refuse(turn, problem),
        }
        self.work();
    }

    fn work(&mut self) {
        let Some((turn, mut run)) = self.run.take() else { return };
        // Browsers delay a nested timer by 4 ms, which then pass during the slice.
        self.next_slice = Some(Timeout::new(0, || STATE.with_borrow_mut(Self::work)));
        let deadline = Date::now() + SLICE_MS;
        loop {
            match run.advance(2000) {
                Ok(Step::Working(_))
                    if Date::now() < deadline && run.report().is_some() == self.fixes_sent.is_some() => {}
                Ok(Step::Working(share)) => {
                    if let Some(report) = run.report() {
                        self.send(turn, report, true);
                    } else if deadline >= self.next_progress {
                        self.next_progress = deadline + PROGRESS_EVERY_MS;
                        reply(&FromSimulator::Running { turn, share }, &[]);
                    }
                    return self.run = Some((turn, run));
                }
                Ok(Step::Done(report)) => {
                    self.send(turn, &report, false);
                    return self.report = Some(report);
                }
                Err(problem) => return refuse(turn, problem),
            }
        }
    }

    /// Sends what the page does not have yet.
    fn send(&mut self, turn: Turn, report: &Report, is_trying_fixes: bool) {
        let overview = report.overview();
        let fixes = overview.findings.iter().filter(|finding| finding.fix.is_some()).count();
        let message = match self.fixes_sent.replace(fixes) {
            None => FromSimulator::Ran { turn, result: Ok(Box::new(Cow::Borrowed(overview))), is_trying_fixes },
            Some(sent) if sent == fixes && is_trying_fixes => return,
            Some(_) => FromSimulator::Tried { findings: Cow::Borrowed(&overview.findings), is_trying_fixes },
        };
        reply(&message, &[]);
    }
}

fn refuse(turn: Turn, problem: Problem) {
    reply(&FromSimulator::Ran { turn, result: Err(problem), is_trying_fixes: false }, &[]);
}
