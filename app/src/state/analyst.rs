//! Long work in workers of its own, so that edits are still answered and cancelling is at once.

use std::sync::Arc;

use drillboard_core::Problem;
use drillboard_core::base::Message;
use drillboard_core::scenario::Patch;
use drillboard_core::study::Point;
use drillboard_worker::{AnalystTask, FromAnalyst, Product, ToAnalyst};
use gloo::timers::callback::Timeout;
use leptos::prelude::*;
use leptos::task::spawn_local;
use serde::de::DeserializeOwned;
use wasm_bindgen::JsValue;

use super::rows;
use super::worker::{Worker, WorkerError};

/// Workers are limited, since each holds its own copy of the imported rows.
const MOST_WORKERS: usize = 8;

pub type Points = Vec<Result<Point, Problem>>;

#[derive(Clone, Copy)]
pub struct Analyst {
    /// The share that is done, while it works.
    pub progress: RwSignal<Option<f64>>,
    pub problem: RwSignal<Option<Message>>,
    work: StoredValue<Option<Assignment>, LocalStorage>,
    /// Counts the times that it has stopped, so that a start which was overtaken can tell.
    turn: StoredValue<u32>,
    pause_ms: u32,
}

type Take = Box<dyn FnOnce(Vec<Product>, Vec<JsValue>)>;

struct Assignment {
    workers: Vec<Busy>,
    /// The tasks still to hand out, with their numbers, last first.
    waiting: Vec<(usize, AnalystTask)>,
    /// Each product takes its task's place, so it does not matter which worker made it.
    products: Vec<Option<Product>>,
    finished: usize,
    take: Take,
}

struct Busy {
    worker: Worker,
    task: usize,
    /// The share of its task that is done.
    share: f64,
}

impl Analyst {
    pub fn new() -> Self {
        let (progress, problem, turn) = Default::default();
        Self { progress, problem, turn, work: StoredValue::new_local(None), pause_ms: 0 }
    }

    /// The same analyst, which waits so long before it starts a worker.
    pub fn after(self, pause_ms: u32) -> Self {
        Self { pause_ms, ..self }
    }

    /// How many tasks can run at once.
    pub fn cores() -> usize {
        (window().navigator().hardware_concurrency() as usize).clamp(1, MOST_WORKERS)
    }

    /// `take` also gets the reply's attachments.
    pub fn ask(self, text: Arc<str>, task: AnalystTask, take: impl FnOnce(Product, Vec<JsValue>) + 'static) {
        let take = |mut products: Vec<Product>, attachments| _ = products.pop().map(|it| take(it, attachments));
        self.start(text, vec![task], Box::new(take));
    }

    /// Tasks whose products are packed, on all cores.
    pub fn ask_all<T: DeserializeOwned>(
        self,
        text: Arc<str>,
        tasks: Vec<AnalystTask>,
        take: impl FnOnce(Vec<T>) + 'static,
    ) {
        self.start(
            text,
            tasks,
            Box::new(|products, _| take(products.into_iter().filter_map(Product::unpack).collect())),
        );
    }

    /// One run after each list of changes, on all cores.
    pub fn run_all(self, text: Arc<str>, runs: Vec<Vec<Patch>>, take: impl FnOnce(Points) + 'static) {
        self.ask_all(text, runs.into_iter().map(AnalystTask::Run).collect(), take);
    }

    fn start(self, text: Arc<str>, tasks: Vec<AnalystTask>, take: Take) {
        self.stop();
        self.problem.set(None);
        if tasks.is_empty() {
            return take(Vec::new(), Vec::new());
        }
        self.progress.set(Some(0.0));
        let turn = self.turn.get_value();
        let begin = async move {
            let rows = rows::of(&text).await.map(JsValue::from);
            if self.turn.try_get_value() != Some(turn) {
                return;
            }
            let (products, mut workers) = (tasks.iter().map(|_| None).collect(), Vec::new());
            let mut waiting: Vec<_> = tasks.into_iter().enumerate().rev().collect();
            while let Some((task, first)) = waiting.pop_if(|_| workers.len() < Self::cores()) {
                let index = workers.len();
                let Ok(worker) = Worker::start("analyst", move |reply| self.take(index, reply)) else {
                    return self.take(index, Err(WorkerError::Crashed));
                };
                worker.send(&ToAnalyst::Open(text.to_string()), rows.as_slice());
                worker.send(&ToAnalyst::Do(first), &[]);
                workers.push(Busy { worker, task, share: 0.0 });
            }
            self.work.set_value(Some(Assignment { workers, waiting, products, finished: 0, take }));
        };
        Timeout::new(self.pause_ms, move || spawn_local(begin)).forget();
    }

    fn take(self, worker: usize, reply: Result<(FromAnalyst, Vec<JsValue>), WorkerError>) {
        let problem = match reply {
            Ok((FromAnalyst::Working(share), _)) => return drop(self.advance(worker, share, None)),
            Ok((FromAnalyst::Done(Ok(product)), attachments)) => {
                let Some(Assignment { products, take, .. }) = self.advance(worker, 0.0, Some(product)) else { return };
                self.stop();
                return take(products.into_iter().flatten().collect(), attachments);
            }
            Ok((FromAnalyst::Done(Err(problem)), _)) => problem.sentence(),
            Err(WorkerError::OtherRelease) => say!("The site has been updated: reload it.", "站点已更新，请刷新。"),
            Err(_) => say!("The simulator stopped or could not be loaded.", "模拟器已停止或未能加载。"),
        };
        self.stop();
        self.problem.set(Some(problem));
    }

    /// Notes a worker's progress, and after a product gives it the next task. Returns the assignment once it is done.
    fn advance(self, worker: usize, share: f64, product: Option<Product>) -> Option<Assignment> {
        let mut slot = self.work.write_value();
        let work = slot.as_mut()?;
        let busy = &mut work.workers[worker];
        busy.share = share;
        if product.is_some() {
            (work.products[busy.task], work.finished) = (product, work.finished + 1);
            if let Some((task, next)) = work.waiting.pop() {
                busy.task = task;
                busy.worker.send(&ToAnalyst::Do(next), &[]);
            }
        }
        let done = work.finished as f64 + work.workers.iter().map(|busy| busy.share).sum::<f64>();
        self.progress.set(Some(done / work.products.len() as f64));
        slot.take_if(|work| work.finished == work.products.len())
    }

    pub fn refuse(self, problem: &Problem) {
        self.problem.set(Some(problem.sentence()));
    }

    pub fn stop(self) {
        self.work.set_value(None);
        self.progress.set(None);
        *self.turn.write_value() += 1;
    }
}
