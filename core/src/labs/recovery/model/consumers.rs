//! A consumer: taking messages while it has room, and settling each when its task ends.

use super::partitions::Reader;
use super::state::{Delivery, FaultEffect, QueuedMessage, Reply, Task, TaskKind};
use super::{Engine, Immediate};
use crate::labs::recovery::design::{Design, Subscription};
use crate::labs::recovery::mechanism::IdState;
use crate::labs::recovery::scenario::{ErrorKind, FaultKind};
use crate::labs::recovery::slab::Handle;
use crate::labs::recovery::telemetry::{Failure, TraceStep};

impl Engine {
    pub(super) fn wake(&mut self, consumer: usize) {
        if !std::mem::replace(&mut self.components[consumer].is_pull_due, true) {
            self.immediate.push_back(Immediate::Pull(consumer));
        }
    }

    /// Takes one message and schedules another pull, so that the consumers of one queue take turns.
    #[inline(never)]
    pub(super) fn pull(&mut self, design: &Design, consumer: usize) {
        let (settings, state) = (design.components[consumer].consumer(), &mut self.components[consumer]);
        state.is_pull_due = false;
        let is_ordered = |source: &Subscription| design.components[source.queue].is_ordered();
        let (count, start) = (state.serving, state.next_instance);
        for instance in (start..start + count).map(|index| index % count) {
            let (reader, state) = (Reader { consumer, instance }, &self.components[consumer]);
            let taken = state.instances[instance].busy + state.instances[instance].waiting;
            if taken >= state.workers + settings.prefetch || !self.is_running(design, reader) {
                continue;
            }
            let (count, start) = (settings.sources.len(), state.next_source);
            let mut round = (start..start + count).map(|index| index % count);
            let found = round.find_map(|index| Some((index, self.dequeue(design, settings.sources[index], reader)?)));
            if let Some((source, message)) = found {
                let state = &mut self.components[consumer];
                (state.next_instance, state.next_source) = (instance + 1, source + 1);
                self.deliver(design, consumer, instance, message);
                return self.wake(consumer);
            }
            // Only in an ordered queue can another instance find what this one did not.
            if !settings.sources.iter().any(is_ordered) {
                return;
            }
        }
    }

    fn deliver(&mut self, design: &Design, consumer: usize, instance: usize, handle: Handle) {
        let delivery = self.messages[handle].lock.take();
        let QueuedMessage { request, key, source, partition, is_poison, .. } = self.messages[handle];
        self.components[consumer].meter.offered += 1;
        self.metrics.redeliveries += u64::from(delivery > 1);
        self.metrics.most_deliveries = self.metrics.most_deliveries.max(delivery);
        self.trace(request, consumer, TraceStep::Delivered { delivery });
        let effect = if is_poison { FaultEffect::Fails(ErrorKind::Invalid) } else { FaultEffect::None };
        let kind = TaskKind::Delivery(Delivery { message: handle, number: delivery });
        let task =
            Task { effect, tries: delivery, ..Task::new(self.hold(request), key, consumer, instance, kind, self.now) };
        if design.components[consumer].consumer().peek_locks {
            self.await_unlock(design, handle, delivery);
        } else {
            // The task has the only copy now.
            self.record(request, key).copies += 1;
            self.delete(design, handle);
        }
        let failure = match self.refusal(design, consumer, instance) {
            Some(kind) => Some(self.error(kind, consumer)),
            None => self
                .fault_hits(design, source.queue, partition, FaultKind::ReadError)
                .then(|| self.error(ErrorKind::Error, source.queue)),
        };
        let task = self.tasks.insert(task);
        self.start_reading(source, partition, handle, task);
        if self.messages.holds(handle) {
            self.messages[handle].holder = Some(task);
        }
        if let Some(failure) = failure {
            self.components[consumer].instances[instance].waiting += 1;
            return self.end_task(design, task, Err(failure));
        }
        self.start_or_wait(design, task);
    }

    #[inline(never)]
    pub(super) fn end_delivery(&mut self, design: &Design, task: &Task, held: Delivery, reply: Result<Reply, Failure>) {
        let (consumer, request, handle) = (&design.components[task.component], task.request, held.message);
        self.components[task.component].record(reply.is_ok(), self.now - task.since);
        match reply {
            Ok(_) if consumer.deduplicates && self.done_at(request, task.key).is_some() => {
                self.trace(request, task.component, TraceStep::Repeat)
            }
            Ok(_) => {
                if consumer.deduplicates {
                    self.dedup.set(&mut self.requests[request].dedup, task.key, IdState::Done(self.now));
                }
                self.record(request, task.key).effects += 1;
                self.trace(request, task.component, TraceStep::TakesEffect);
            }
            Err(failure) => self.trace(request, task.component, TraceStep::Fails(failure)),
        }
        if !consumer.consumer().peek_locks {
            return self.drop_only_copy(task, reply.is_ok());
        }
        let can_settle = |message: &&QueuedMessage| {
            let partition = &self.components[message.source.queue].instances[message.partition];
            let is_cut_off =
                partition.is_cut_off_from(&self.components[task.component].instances[task.instance], design);
            let is_heard = task.effect != FaultEffect::Unanswered && !partition.is_down && !is_cut_off;
            // The reader of an ordered queue keeps its own position, and tells the broker later.
            message.lock.is_held_by(held.number) && (is_heard || design.components[message.source.queue].is_ordered())
        };
        let Some(queue) = self.messages.get(handle).filter(can_settle).map(|message| message.source.queue) else {
            return self.trace(request, task.component, TraceStep::Silent);
        };
        match reply {
            Ok(_) => {
                self.record(request, task.key).is_completed = true;
                self.trace(request, queue, TraceStep::Completed);
                self.await_commit(design, self.messages[handle]);
                self.delete(design, handle);
            }
            Err(failure) if consumer.consumer().dead_letters_lasting && !failure.kind.is_transient() => {
                self.dead_letter(design, handle)
            }
            Err(_) => self.give_back(design, handle),
        }
    }

    /// Records the outcome of a message that was deleted on receipt, without peek-lock.
    pub(super) fn drop_only_copy(&mut self, task: &Task, is_done: bool) {
        let record = self.record(task.request, task.key);
        record.copies -= 1;
        *if is_done { &mut record.is_completed } else { &mut record.is_lost } = true;
        self.trace(task.request, task.component, if is_done { TraceStep::Completed } else { TraceStep::Lost });
    }
}
