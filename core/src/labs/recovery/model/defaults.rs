//! Default answers, and the outcome of the writes that they replace.
//!
//! A call that may get a default answer carries a *promise*, which is the key of a ledger record. Each service passes
//! the promise on with its last write. The component that does the write updates the record, even if no reply arrives.

use super::Engine;
use super::state::{Phase, Task, Verb};
use crate::labs::recovery::design::{Call, Design};
use crate::labs::recovery::scenario::Role;
use crate::labs::recovery::slab::{Handle, WorkKey};
use crate::labs::recovery::telemetry::{TraceStep, WriteState};

impl Task {
    /// The promise that the task's current call carries.
    #[inline(always)]
    pub fn call_promise(&self, design: &Design) -> Option<WorkKey> {
        let call = &design.calls[self.call];
        let inherited = self.promise.filter(|_| self.endpoint(design).last_write == Some(self.call));
        inherited
            .or_else(|| (call.has_default_answer && design.leads_to_write(call)).then(|| self.call_key().then(PROMISE)))
    }
}

/// No call or component has this index, so a promise's key cannot equal the key of a message or a write.
const PROMISE: u64 = u64::MAX - 1;

impl Engine {
    pub(super) fn answer_with_default(&mut self, design: &Design, task: &Task, call: &Call) {
        self.metrics.ledger.totals.degraded += 1;
        self.trace(task.request, task.component, TraceStep::Degrades);
        self.metrics.legs[call.first].default_answers += 1;
        if design.sends_message(call) {
            let record = self.record(task.request, task.call_key());
            (record.is_acknowledged, record.is_lost) = (true, true);
            self.note_write(task.request, task.call_promise(design), WriteState::Message(task.call_key()));
        } else if let Some(promise) = task.call_promise(design) {
            self.record(task.request, promise).is_defaulted = true;
            self.acknowledge_promised_message(task.request, promise);
        }
    }

    /// Records that a call which nothing waits for has ended with no answer. Its caller went on as if it had one.
    #[inline(never)]
    pub(super) fn drop_detached(&mut self, design: &Design, task: &Task) {
        if let Phase::Calling = task.phase {
            self.answer_with_default(design, task, &design.calls[task.call]);
        }
    }

    /// Updates the promise of a task that has taken effect. `commit` is the write's state if this component applies it.
    pub(super) fn keep_promise(&mut self, design: &Design, task: &Task, commit: WriteState) {
        let component = &design.components[task.component];
        let write = match task.verb {
            _ if component.role == Role::Queue => WriteState::Message(task.key),
            Verb::Write if task.endpoint(design).last_write.is_none() => commit,
            Verb::Undo => WriteState::NotDone,
            Verb::Read | Verb::Write => return,
        };
        self.note_write(task.request, task.promise, write);
    }

    #[inline(never)]
    pub(super) fn note_write(&mut self, request: Handle, promise: Option<WorkKey>, write: WriteState) {
        let Some(promise) = promise else { return };
        let record = self.record(request, promise);
        record.write = match (record.write, write) {
            // The first commit is the first to reach the replica.
            (earlier @ (WriteState::Unheard(_) | WriteState::Done), WriteState::Unheard(_)) => earlier,
            _ => write,
        };
        self.acknowledge_promised_message(request, promise);
    }

    /// Marks the message as acknowledged once both it and the default answer exist, in either order.
    fn acknowledge_promised_message(&mut self, request: Handle, promise: WorkKey) {
        let record = self.record(request, promise);
        if let (true, WriteState::Message(key)) = (record.is_defaulted, record.write) {
            self.record(request, key).is_acknowledged = true;
        }
    }
}
