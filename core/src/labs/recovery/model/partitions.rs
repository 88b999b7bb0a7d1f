//! An ordered queue, after Kafka. One consumer instance owns each partition, and reads one message of it at a time.
//!
//! The owner commits its offset now and then. When it is lost, its partitions wait for the session timeout, and their
//! new owners start from the last commit.

use super::state::QueuedMessage;
use super::{Engine, Event};
use crate::base::SimTime;
use crate::labs::recovery::design::{Design, Subscription};
use crate::labs::recovery::slab::Handle;

/// Kafka's `retry.backoff.ms`.
const FETCH_BACKOFF: SimTime = SimTime(100_000_000);

/// One instance of a consumer.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Reader {
    pub consumer: usize,
    pub instance: usize,
}

#[derive(Clone, Default)]
pub(super) struct PartitionLog {
    /// The reader that read it last, and the one that it is assigned to now.
    holder: Option<Reader>,
    owner: Option<Reader>,
    /// Set while the holder is lost. A holder that crashed stays lost, even if it restarts sooner.
    reassigned_at: Option<SimTime>,
    has_crashed: bool,
    paused_until: SimTime,
    current: Option<Reading>,
    uncommitted: Vec<QueuedMessage>,
}

#[derive(Clone, Copy)]
struct Reading {
    message: Handle,
    task: Handle,
    since: SimTime,
}

impl Engine {
    /// Whether the reader may take the partition's next message. If so, it takes the partition over.
    pub(super) fn claims(&mut self, design: &Design, queue: usize, partition: usize, reader: Reader) -> bool {
        let log = &mut self.components[queue].logs[partition];
        let is_busy = log.current.is_some_and(|reading| self.tasks.holds(reading.task));
        let may_read =
            log.owner == Some(reader) && log.reassigned_at.is_none() && !is_busy && self.now >= log.paused_until;
        if may_read && log.holder.replace(reader) != Some(reader) {
            self.commit_partition(design, queue, partition);
        }
        may_read
    }

    pub(super) fn start_reading(&mut self, source: Subscription, partition: usize, message: Handle, task: Handle) {
        let since = self.now;
        if let Some(log) = self.log_of(source, partition) {
            log.current = Some(Reading { message, task, since });
        }
    }

    /// Frees the partition of a message that is given back. After a failure that took no time the reader pauses, because
    /// no delivery limit would end the loop.
    pub(super) fn stop_reading(&mut self, source: Subscription, partition: usize) {
        let now = self.now;
        if let Some(log) = self.log_of(source, partition)
            && log.current.take().is_some_and(|reading| reading.since == now)
        {
            log.paused_until = now + FETCH_BACKOFF;
            self.calendar.add(now + FETCH_BACKOFF, Event::Rebalance(source.queue as u32));
        }
    }

    /// A queue that is not ordered has no log, and dead letters are in none.
    pub(super) fn log_of(&mut self, source: Subscription, partition: usize) -> Option<&mut PartitionLog> {
        self.components[source.queue].logs.get_mut(partition).filter(|_| !source.is_dead_letters)
    }

    /// Keeps a completed message until its offset is committed.
    pub(super) fn await_commit(&mut self, design: &Design, message: QueuedMessage) {
        let queue = message.source.queue;
        let every = design.components[queue].broker().commit_every;
        let Some(log) = self.log_of(message.source, message.partition).filter(|_| every > SimTime::ZERO) else {
            return;
        };
        log.uncommitted.push(message);
        self.hold(message.request);
        self.buffered += 1;
        if !std::mem::replace(&mut self.components[queue].is_commit_due, true) {
            self.calendar.add(self.now.floor(every) + every, Event::Commit(queue as u32));
        }
    }

    #[inline(never)]
    pub(super) fn commit_offsets(&mut self, design: &Design, queue: usize) {
        self.components[queue].is_commit_due = false;
        for partition in 0..self.components[queue].logs.len() {
            if self.components[queue].logs[partition].reassigned_at.is_none() {
                self.commit_partition(design, queue, partition);
            }
        }
    }

    fn commit_partition(&mut self, design: &Design, queue: usize, partition: usize) {
        for message in std::mem::take(&mut self.components[queue].logs[partition].uncommitted) {
            self.buffered -= 1;
            self.release(design, message.request);
        }
    }

    /// Spreads the partitions over the readers that are running. It does nothing for any other component.
    #[inline(never)]
    pub(super) fn rebalance(&mut self, design: &Design, queue: usize) {
        if self.components[queue].logs.is_empty() {
            return;
        }
        let instances = |consumer: &usize| {
            let consumer = *consumer;
            (0..self.components[consumer].serving).map(move |instance| Reader { consumer, instance })
        };
        let readers = design.components[queue].readers(false).iter().flat_map(instances);
        let running: Vec<_> = readers.filter(|reader| self.is_running(design, *reader)).collect();
        for partition in 0..self.components[queue].logs.len() {
            if !self.awaits_holder(design, queue, partition) {
                let owner = running.get(partition % running.len().max(1)).copied();
                let log = &mut self.components[queue].logs[partition];
                (log.owner, log.holder) = (owner, log.holder.or(owner));
            }
        }
        self.wake_readers(design, Subscription { queue, is_dead_letters: false });
    }

    pub(super) fn is_running(&self, design: &Design, reader: Reader) -> bool {
        let instance = &self.components[reader.consumer].instances[reader.instance];
        Self::is_reachable(design, instance) && !instance.clock.is_stopped()
    }

    /// Whether the partition waits for the session of a lost holder to time out.
    fn awaits_holder(&mut self, design: &Design, queue: usize, partition: usize) -> bool {
        let Some(holder) = self.components[queue].logs[partition].holder else { return false };
        let is_running = self.is_running(design, holder);
        let is_down = self.components[holder.consumer].instances[holder.instance].is_down;
        let log = &mut self.components[queue].logs[partition];
        log.has_crashed |= is_down;
        match log.reassigned_at {
            None if is_running => false,
            None => {
                let at = self.now + design.components[queue].broker().session_timeout;
                log.reassigned_at = Some(at);
                self.calendar.add(at, Event::Rebalance(queue as u32));
                true
            }
            Some(_) if is_running && !log.has_crashed => {
                log.reassigned_at = None;
                self.commit_partition(design, queue, partition);
                false
            }
            Some(at) if self.now < at => true,
            Some(_) => {
                self.rewind(queue, partition);
                false
            }
        }
    }

    /// Puts back the message in hand, and all that were completed since the last commit.
    fn rewind(&mut self, queue: usize, partition: usize) {
        let log = std::mem::take(&mut self.components[queue].logs[partition]);
        let is_locked = |message: &Handle| self.messages.get(*message).is_some_and(|held| held.lock.is_held());
        let mut again = Vec::from_iter(log.current.map(|reading| reading.message).filter(is_locked));
        for message in log.uncommitted.into_iter().rev() {
            (self.buffered, self.components[queue].stored) = (self.buffered - 1, self.components[queue].stored + 1);
            self.record(message.request, message.key).copies += 1;
            again.push(self.messages.insert(message));
        }
        for message in again {
            self.messages[message].lock.release();
            self.components[queue].instances[partition].ready.push_front(message);
        }
    }
}
