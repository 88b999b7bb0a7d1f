//! The event calendar: a priority queue ordered by time, then by `Event::rank`, then by the order of scheduling.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use crate::base::SimTime;
use crate::labs::recovery::slab::Handle;

/// A bare number is an index into the design. A handle refers to the task, attempt or message in the variant's name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Event {
    Sample,
    FaultStarts(u32),
    FaultEnds(u32),
    Action(u32),
    Restarted {
        component: u32,
        instance: u32,
    },
    Failover {
        component: u32,
    },
    /// An ordered queue reviews which consumers own its partitions, or commits their offsets.
    Rebalance(u32),
    Commit(u32),
    Detector(u32),
    HealthCheck {
        component: u32,
        instance: u32,
        round: u32,
    },
    TaskDone(Handle),
    AttemptArrives(Handle),
    AbandonedArrives(Handle),
    AttemptTimesOut(Handle),
    MessageUnlocks {
        message: Handle,
        delivery: u32,
    },
    MessageExpires(Handle),
    RetryDue(Handle),
    Forward {
        call: u32,
        instance: u32,
    },
    Arrival {
        client: u32,
        epoch: u32,
    },
}

impl Event {
    fn rank(self) -> u64 {
        match self {
            Self::Sample => 0,
            // A fault that takes over from another leaves no gap.
            Self::FaultStarts(_) => 1,
            Self::FaultEnds(_) => 2,
            Self::Action(_) | Self::Restarted { .. } | Self::Failover { .. } | Self::Rebalance(_) | Self::Commit(_) => {
                3
            }
            Self::Detector(_) | Self::HealthCheck { .. } => 4,
            Self::TaskDone(_) | Self::AttemptArrives(_) | Self::AbandonedArrives(_) => 5,
            Self::AttemptTimesOut(_) | Self::MessageUnlocks { .. } | Self::MessageExpires(_) => 6,
            Self::RetryDue(_) | Self::Forward { .. } | Self::Arrival { .. } => 7,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Item {
    at: SimTime,
    /// The rank in the top four bits, and the order of scheduling in the rest.
    order: u64,
    event: Event,
}

impl Item {
    fn key(&self) -> (SimTime, u64) {
        (self.at, self.order)
    }
}

impl Ord for Item {
    fn cmp(&self, other: &Self) -> Ordering {
        other.key().cmp(&self.key())
    }
}

impl PartialOrd for Item {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// Up to this many items, a sorted vector is faster than a heap.
const FEW: usize = 40;
const MOST_UNSORTED: usize = 4096;

#[derive(Clone)]
pub(super) struct Calendar {
    /// Sorted with the earliest last. An item goes to the heap only when this is full.
    few: Vec<Item>,
    heap: BinaryHeap<Item>,
    scheduled: u64,
    /// Most timeouts never fire. They wait here unsorted until the earliest is due, and only those whose attempts are
    /// still live then join the heap.
    timeouts: Vec<(SimTime, u64, Handle)>,
    first_timeout: SimTime,
    /// Stale items are removed when the heap reaches this size.
    sweep_at: usize,
}

impl Default for Calendar {
    fn default() -> Self {
        let (few, heap, timeouts) = (Vec::with_capacity(FEW + 1), BinaryHeap::new(), Vec::new());
        Self { few, heap, scheduled: 0, timeouts, first_timeout: SimTime::NEVER, sweep_at: FEW }
    }
}

impl Calendar {
    #[inline(always)]
    pub fn add(&mut self, at: SimTime, event: Event) {
        if at < SimTime::NEVER {
            self.scheduled += 1;
            self.insert(Item { at, order: event.rank() << 60 | self.scheduled, event });
        }
    }

    #[inline(always)]
    pub fn add_timeout(&mut self, at: SimTime, attempt: Handle) {
        if at < SimTime::NEVER {
            self.scheduled += 1;
            self.timeouts.push((at, self.scheduled, attempt));
            self.first_timeout =
                if self.timeouts.len() < MOST_UNSORTED { self.first_timeout.min(at) } else { SimTime::ZERO };
        }
    }

    #[inline(never)]
    fn sort_timeouts(&mut self, is_live: &impl Fn(Handle) -> bool) {
        for (at, scheduled, attempt) in self.timeouts.drain(..).filter(|timeout| is_live(timeout.2)) {
            let event = Event::AttemptTimesOut(attempt);
            self.heap.push(Item { at, order: event.rank() << 60 | scheduled, event });
        }
        self.first_timeout = SimTime::NEVER;
    }

    #[inline(always)]
    fn insert(&mut self, item: Item) {
        self.few.push(item);
        if self.few.len() > FEW {
            return self.overflow();
        }
        let few = &mut self.few[..];
        let mut place = few.len() - 1;
        // Ties are rare, so the first loop compares only times.
        while place > 0 && few[place - 1].at < item.at {
            few[place] = few[place - 1];
            place -= 1;
        }
        while place > 0 && few[place - 1].at == item.at && few[place - 1].order < item.order {
            std::hint::cold_path();
            few[place] = few[place - 1];
            place -= 1;
        }
        few[place] = item;
    }

    /// Taking the item as an argument would make every caller write it to the stack, and wait to read it back.
    #[inline(never)]
    fn overflow(&mut self) {
        self.heap.extend(self.few.pop());
    }

    #[inline(always)]
    pub fn next_before(&mut self, end: SimTime, is_live: impl Fn(Handle) -> bool) -> Option<(SimTime, Event)> {
        let is_due = |item: Option<&Item>| item.is_none_or(|item| self.first_timeout <= item.at);
        if self.first_timeout < SimTime::NEVER && is_due(self.few.last()) && is_due(self.heap.peek()) {
            self.sort_timeouts(&is_live);
        }
        let item = match self.heap.peek() {
            Some(first) if self.few.last().is_none_or(|other| first.key() < other.key()) => {
                (first.at < end).then(|| self.heap.pop())?
            }
            _ => self.few.pop_if(|first| first.at < end),
        };
        item.map(|item| (item.at, item.event))
    }

    pub fn sweep(&mut self, matters: impl Fn(Event) -> bool) {
        if self.heap.len() >= self.sweep_at {
            self.heap.retain(|item| matters(item.event));
            self.few.retain(|item| matters(item.event));
            self.sweep_at = FEW.max(2 * self.heap.len());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn things_come_by_time_then_rank_then_order_of_scheduling() {
        let (mut calendar, mut random, mut expected) = (Calendar::default(), fastrand::Rng::with_seed(1), Vec::new());
        for index in 0..200 {
            let (at, event) =
                (SimTime(random.u64(..10)), if random.bool() { Event::Action(index) } else { Event::Detector(index) });
            calendar.add(at, event);
            expected.extend((at.0 < 9).then_some((at, event.rank(), index)));
        }
        expected.sort();
        let taken = std::iter::from_fn(|| match calendar.next_before(SimTime(9), |_| true)? {
            (at, event @ (Event::Action(index) | Event::Detector(index))) => Some((at, event.rank(), index)),
            _ => None,
        });
        assert_eq!(taken.collect::<Vec<_>>(), expected);
    }

    #[test]
    fn a_live_timeout_comes_in_its_turn_and_a_stale_one_never() {
        let (mut calendar, mut attempts) = (Calendar::default(), crate::labs::recovery::slab::Slab::default());
        let [live, stale] = [attempts.insert(0), attempts.insert(1)];
        calendar.add(SimTime(5), Event::RetryDue(live));
        [(3, stale), (5, live)].into_iter().for_each(|(at, attempt)| calendar.add_timeout(SimTime(at), attempt));
        calendar.add(SimTime(5), Event::TaskDone(live));
        attempts.remove(stale);
        let taken = std::iter::from_fn(|| calendar.next_before(SimTime::NEVER, |it| attempts.holds(it)));
        let expected = [Event::TaskDone(live), Event::AttemptTimesOut(live), Event::RetryDue(live)];
        assert!(taken.map(|(_, event)| event).eq(expected));
    }
}
