//! The page's end of a worker.

use std::cell::RefCell;
use std::rc::Rc;

use drillboard_worker::{BUILD_ID, seal, unseal};
use gloo::events::EventListener;
use js_sys::Array;
use serde::Serialize;
use serde::de::DeserializeOwned;
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{MessageEvent, WorkerOptions};

#[derive(Clone, Copy, PartialEq)]
pub enum WorkerError {
    /// The worker panicked, or could not be loaded.
    Crashed,
    OtherRelease,
    Cancelled,
}

/// Dropping it ends the worker.
pub struct Worker {
    worker: web_sys::Worker,
    /// Messages wait here until the worker listens.
    outbox: Rc<RefCell<Option<Vec<Array>>>>,
    _listeners: [EventListener; 2],
}

impl Worker {
    pub fn start<T: DeserializeOwned>(
        name: &str,
        take: impl Fn(Result<(T, Vec<JsValue>), WorkerError>) + Copy + 'static,
    ) -> Result<Self, WorkerError> {
        let options = WorkerOptions::new();
        options.set_name(&format!("drillboard-{name}"));
        let worker =
            web_sys::Worker::new_with_options(&crate::files::asset(&format!("drillboard-{name}.js")), &options)
                .map_err(|_| WorkerError::Crashed)?;
        let outbox = Rc::new(RefCell::new(Some(Vec::new())));
        let (target, waiting) = (worker.clone(), Rc::clone(&outbox));
        let on_message = move |event: &web_sys::Event| match event.unchecked_ref::<MessageEvent>().data() {
            data if data == BUILD_ID => waiting.take().iter().flatten().for_each(|message| post(&target, message)),
            data => take(unseal(&data).ok_or(WorkerError::OtherRelease)),
        };
        let listeners = [
            EventListener::new(&worker, "message", on_message),
            EventListener::new(&worker, "error", move |_| take(Err(WorkerError::Crashed))),
        ];
        Ok(Self { worker, outbox, _listeners: listeners })
    }

    pub fn send(&self, message: &impl Serialize, attachments: &[JsValue]) {
        let data = seal(message, attachments);
        match &mut *self.outbox.borrow_mut() {
            Some(outbox) => outbox.push(data),
            None => post(&self.worker, &data),
        }
    }
}

fn post(worker: &web_sys::Worker, message: &Array) {
    drop(worker.post_message(message));
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.worker.terminate();
    }
}
