//! The message broker: storing, locking, expiring and dead-lettering messages.

use super::partitions::Reader;
use super::state::{Phase, QueuedMessage, Task};
use super::{Engine, Event};
use crate::base::SimTime;
use crate::labs::recovery::design::{Design, Subscription};
use crate::labs::recovery::mechanism::{IdState, Lock};
use crate::labs::recovery::scenario::{ErrorKind, FaultKind};
use crate::labs::recovery::slab::Handle;
use crate::labs::recovery::telemetry::{Failure, LogEvent, TraceStep};

/// The delivery limit for the dead letters of a queue that has none.
const DEAD_LETTER_DELIVERIES: u64 = 10;

impl Engine {
    #[inline(never)]
    pub(super) fn enqueue(&mut self, design: &Design, task: &Task) -> Result<(), Failure> {
        let Task { request, key, component: queue, instance: partition, .. } = *task;
        let (broker, id) = (design.components[queue].broker(), key.then(queue as u64));
        let chain = &mut self.requests[request].dedup;
        let is_repeat = |window| self.dedup.done_at(chain, id).is_some_and(|at| self.now - at < window);
        if broker.duplicate_window.is_some_and(is_repeat) {
            self.trace(request, queue, TraceStep::Repeat);
            return Ok(());
        }
        let state = &mut self.components[queue];
        if broker.quota.is_some_and(|quota| state.stored as u64 + state.dead_letters >= quota) {
            return Err(self.error(ErrorKind::Quota, queue));
        }
        state.stored += 1;
        if broker.duplicate_window.is_some() {
            self.dedup.set(chain, id, IdState::Done(self.now));
        }
        self.record(request, key).copies += 1;
        let message = QueuedMessage {
            request: self.hold(request),
            key,
            source: Subscription { queue, is_dead_letters: false },
            partition,
            expires_at: self.now + broker.ttl.unwrap_or(SimTime::NEVER),
            is_poison: self.fault_hits(design, queue, partition, FaultKind::Poison),
            lock: Lock::default(),
            unlocks_at: SimTime::NEVER,
            holder: None,
        };
        let handle = self.messages.insert(message);
        self.calendar.add(message.expires_at, Event::MessageExpires(handle));
        self.components[queue].instances[partition].ready.push_back(handle);
        self.trace(request, queue, TraceStep::Stores);
        self.wake_readers(design, message.source);
        Ok(())
    }

    pub(super) fn wake_readers(&mut self, design: &Design, source: Subscription) {
        let readers = design.components[source.queue].readers(source.is_dead_letters);
        readers.iter().for_each(|reader| self.wake(*reader));
    }

    /// Takes the next message of a subscription, round-robin over the reachable partitions.
    pub(super) fn dequeue(&mut self, design: &Design, source: Subscription, reader: Reader) -> Option<Handle> {
        let (count, start) = (self.components[source.queue].serving, self.components[source.queue].next_source);
        for index in (start..start + count).map(|index| index % count) {
            if self.log_of(source, index).is_some() && !self.claims(design, source.queue, index, reader) {
                continue;
            }
            while let partition = &mut self.components[source.queue].instances[index]
                && Self::is_reachable(design, partition)
                && !partition.clock.is_stopped()
                && let Some(message) = partition.deliverable(source).pop_front()
            {
                if self.messages[message].expires_at > self.now {
                    self.components[source.queue].next_source = index + 1;
                    return Some(message);
                }
                self.expire(design, message);
            }
        }
        None
    }

    /// Expires the message and all that are ahead of it in its partition, which are older.
    #[inline(never)]
    pub(super) fn expire_up_to(&mut self, design: &Design, message: Handle) {
        let Some(&QueuedMessage { source, partition, .. }) = self.messages.get(message) else { return };
        while let ready = &mut self.components[source.queue].instances[partition].ready
            && let Some(first) = ready.pop_front_if(|first| self.messages[*first].expires_at <= self.now)
        {
            self.expire(design, first);
        }
    }

    fn expire(&mut self, design: &Design, handle: Handle) {
        let QueuedMessage { request, key, source, .. } = self.messages[handle];
        self.trace(request, source.queue, TraceStep::Expired);
        if design.components[source.queue].broker().dead_letter_expired {
            return self.dead_letter(design, handle);
        }
        self.record(request, key).is_expired = true;
        self.delete(design, handle);
    }

    pub(super) fn await_unlock(&mut self, design: &Design, handle: Handle, delivery: u32) {
        let message = &mut self.messages[handle];
        message.unlocks_at = self.now + design.components[message.source.queue].queue().lock;
        self.calendar.add(message.unlocks_at, Event::MessageUnlocks { message: handle, delivery });
    }

    #[inline(never)]
    pub(super) fn unlock(&mut self, design: &Design, handle: Handle, delivery: u32) {
        let Some(message) = self.messages.get(handle).filter(|message| message.lock.is_held_by(delivery)) else {
            return;
        };
        let queue = message.source.queue;
        let holder = message.holder.and_then(|task| self.tasks.get(task));
        let renews = |task: &Task| design.components[task.component].consumer().renews_locks;
        if holder.is_some_and(|task| renews(task) && !matches!(task.phase, Phase::Waiting) && !self.is_stalled(task)) {
            return self.await_unlock(design, handle, delivery);
        }
        if let Some(task) = holder.filter(|task| self.blames_prefetch(design, message, task)) {
            self.metrics.prefetch_expiries[task.component] += 1;
        }
        let request = message.request;
        let failure = self.error(ErrorKind::LockLost, queue);
        self.trace(request, queue, TraceStep::Fails(failure));
        self.give_back(design, handle);
    }

    /// Whether a lock expires only because its message was prefetched before a worker was free.
    fn blames_prefetch(&self, design: &Design, message: &QueuedMessage, task: &Task) -> bool {
        let lock = design.components[message.source.queue].queue().lock;
        let (consumer, work) = (design.components[task.component].consumer(), task.endpoint(design).work);
        let has_waited = matches!(task.phase, Phase::Waiting) || task.since + lock > message.unlocks_at;
        let would_last = consumer.renews_locks || work.mean_seconds() <= lock.seconds();
        consumer.prefetch > 0 && has_waited && would_last && !self.is_stalled(task)
    }

    fn is_stalled(&self, task: &Task) -> bool {
        self.components[task.component].instances[task.instance].clock.is_stopped()
    }

    /// Returns a message to the front of its queue, unless it has expired or has used up its deliveries.
    pub(super) fn give_back(&mut self, design: &Design, handle: Handle) {
        let message = &mut self.messages[handle];
        message.lock.release();
        let QueuedMessage { request, source, partition, lock, expires_at, .. } = *message;
        self.stop_reading(source, partition);
        let most = design.components[source.queue].queue().max_deliveries;
        let most = most.or(source.is_dead_letters.then_some(DEAD_LETTER_DELIVERIES));
        if most.is_some_and(|most| u64::from(lock.deliveries) >= most) {
            self.dead_letter(design, handle);
        } else if expires_at <= self.now {
            self.expire(design, handle);
        } else {
            self.components[source.queue].instances[partition].deliverable(source).push_front(handle);
            self.trace(request, source.queue, TraceStep::Returned);
            self.wake_readers(design, source);
        }
    }

    /// A dead letter is stored only if a consumer reads the dead-letter queue. If it also uses up its deliveries there,
    /// it is not delivered again.
    pub(super) fn dead_letter(&mut self, design: &Design, handle: Handle) {
        let message = self.messages[handle];
        let QueuedMessage { request, key, source: Subscription { queue, is_dead_letters }, partition, .. } = message;
        self.trace(request, queue, TraceStep::DeadLettered);
        self.record(request, key).is_dead = true;
        if !is_dead_letters {
            self.metrics.journal.write(self.now, queue, LogEvent::DeadLetter, message.lock.deliveries.into());
            if !design.components[queue].readers(true).is_empty() {
                let source = Subscription { queue, is_dead_letters: true };
                let (expires_at, lock) = (SimTime::NEVER, Lock::default());
                let letter = QueuedMessage { source, expires_at, is_poison: false, lock, holder: None, ..message };
                let letter = self.messages.insert(letter);
                self.hold(request);
                self.components[queue].instances[partition].dead_letters.push_back(letter);
                self.wake_readers(design, source);
            }
        }
        self.delete(design, handle);
        self.components[queue].dead_letters += 1;
    }

    pub(super) fn delete(&mut self, design: &Design, handle: Handle) {
        let QueuedMessage { request, key, source, .. } = *self.messages.remove(handle);
        let state = &mut self.components[source.queue];
        if source.is_dead_letters {
            state.dead_letters = state.dead_letters.saturating_sub(1);
        } else {
            state.stored -= 1;
            self.record(request, key).copies -= 1;
        }
        self.release(design, request);
    }

    pub(super) fn clear_dead_letters(&mut self, design: &Design, queue: usize) {
        for partition in 0..self.components[queue].serving {
            while let Some(letter) = self.components[queue].instances[partition].dead_letters.pop_front() {
                self.delete(design, letter);
            }
        }
        self.components[queue].dead_letters = 0;
    }
}
