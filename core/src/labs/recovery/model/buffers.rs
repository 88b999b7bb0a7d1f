//! Buffered calls: the caller gets a success at once, and a forwarder task retries the call every second at
//! first.

use super::state::{Buffered, Phase, Task, TaskKind};
use super::{Engine, Event};
use crate::base::SimTime;
use crate::labs::recovery::design::{Call, Design, Store};
use crate::labs::recovery::scenario::{ErrorKind, Probe};
use crate::labs::recovery::slab::Handle;
use crate::labs::recovery::telemetry::{Failure, LedgerRecord, LogEvent, TraceStep, WriteState};

/// After so many failures of one message, each further one lengthens the wait, so that an outage of years costs few events.
const STEADY_TRIES: u64 = 3600;
const BACKOFF_STEP: SimTime = SimTime(10_000_000);

impl Call {
    /// The instance that owns the buffer which `instance` uses. All instances share a buffer in a cache.
    fn owner(&self, instance: usize) -> usize {
        if let Some(Store::Cache(_)) = self.store { 0 } else { instance }
    }
}

impl Engine {
    pub(super) fn has_backlog(&self, design: &Design, task: &Task) -> bool {
        self.calls[task.call][design.calls[task.call].owner(task.instance)].buffer.len() > 0
    }

    #[inline(never)]
    pub(super) fn keep(&mut self, design: &Design, handle: Handle) -> Result<(), Failure> {
        let task = self.tasks[handle];
        let (call, key) = (&design.calls[task.call], task.call_key());
        let owner = call.owner(task.instance);
        if let Some(Failure { kind, origin }) = self.store_failure(design, call) {
            return Err(self.error(kind, origin as usize));
        }
        let buffer = &mut self.calls[task.call][owner].buffer;
        if call.buffer_limit.is_some_and(|limit| buffer.len() as u64 >= limit) {
            return Err(self.error(ErrorKind::BufferFull, task.component));
        }
        if buffer.keep(Buffered { request: task.request, key }) {
            self.note(task.component, LogEvent::Buffers);
            self.forward_after(SimTime::SECOND, task.call, owner);
        }
        self.buffered += 1;
        self.hold(task.request);
        let record = self.record(task.request, key);
        (record.is_acknowledged, record.copies) = (true, record.copies + 1);
        self.note_write(task.request, task.call_promise(design), WriteState::Message(key));
        self.trace(task.request, task.component, TraceStep::Buffers);
        Ok(())
    }

    fn store_failure(&mut self, design: &Design, call: &Call) -> Option<Failure> {
        let Some(Store::Cache(cache)) = call.store else { return None };
        Some(Failure { kind: self.failure_now(design, cache, 0, Probe::Request)?, origin: cache as u32 })
    }

    pub(super) fn forward_after(&mut self, wait: SimTime, call: usize, owner: usize) {
        self.calendar.add(self.now + wait, Event::Forward { call: call as u32, instance: owner as u32 });
    }

    #[inline(never)]
    pub(super) fn forward(&mut self, design: &Design, index: usize, owner: usize) {
        let call = &design.calls[index];
        let Some(Buffered { request, key }) = self.calls[index][owner].buffer.next() else { return };
        let instances = &self.components[call.from].instances;
        let sender =
            (0..instances.len()).find(|instance| call.owner(*instance) == owner && !instances[*instance].is_down);
        let Some(sender) = sender.filter(|_| self.store_failure(design, call).is_none()) else {
            return self.back_off(index, owner);
        };
        let task = Task::new(self.hold(request), key, call.from, sender, TaskKind::Buffer(owner), self.now);
        // Each forwarding is a new try, which meets everyday errors afresh.
        let (endpoint, tries) = (call.endpoint as u32, 1 << 31 | self.calls[index][owner].failures as u32);
        let task = self.tasks.insert(Task { phase: Phase::Calling, call: index, endpoint, tries, ..task });
        self.proceed(design, task);
    }

    /// Handles the result of a forwarder task. Its `call` index has already moved past the forwarded call.
    #[inline(never)]
    pub(super) fn end_forwarding(&mut self, design: &Design, task: &Task, owner: usize, has_succeeded: bool) {
        let index = task.call - 1;
        let (call, buffer) = (&design.calls[index], &mut self.calls[index][owner].buffer);
        if buffer.first() != Some(Buffered { request: task.request, key: task.key }) {
            // The buffer was lost while the call was in flight.
        } else if has_succeeded {
            let is_write = !design.sends_message(call);
            self.unbuffer(design, index, owner, |record| record.is_completed |= is_write);
            if self.calls[index][owner].buffer.len() == 0 {
                self.note(call.from, LogEvent::BufferEmpty);
            }
        } else if buffer.fail(call.buffer_attempts) {
            let attempts = call.buffer_attempts.unwrap_or(0) as f64;
            self.metrics.journal.write(self.now, call.from, LogEvent::DeadLetter, attempts);
            self.trace(task.request, call.from, TraceStep::DeadLettered);
            self.unbuffer(design, index, owner, |record| record.is_dead = true);
        }
        if !has_succeeded {
            return self.back_off(index, owner);
        }
        // Each message takes 1 ns, so that draining a long buffer does not hit the limit on events at one instant.
        self.forward_after(SimTime(1), index, owner);
    }

    fn back_off(&mut self, call: usize, owner: usize) {
        self.calls[call][owner].failures += 1;
        let steps = self.calls[call][owner].failures.saturating_sub(STEADY_TRIES);
        self.forward_after(SimTime::SECOND + BACKOFF_STEP.times(steps), call, owner);
    }

    /// Removes the first message of a buffer. `mark` records what became of it.
    fn unbuffer(&mut self, design: &Design, call: usize, owner: usize, mark: impl Fn(&mut LedgerRecord)) {
        let Some(Buffered { request, key }) = self.calls[call][owner].buffer.pop() else { return };
        self.buffered -= 1;
        self.calls[call][owner].failures = 0;
        let record = self.record(request, key);
        record.copies -= 1;
        mark(record);
        self.release(design, request);
    }

    pub(super) fn lose_buffer(&mut self, design: &Design, call: usize, owner: usize) {
        while let Some(message) = self.calls[call][owner].buffer.first() {
            self.trace(message.request, design.calls[call].from, TraceStep::Lost);
            self.unbuffer(design, call, owner, |record| record.is_lost = true);
        }
    }
}
