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
const FEW: usize = 24;

pub(super) struct Calendar {
    /// Sorted with the earliest last. An item goes to the heap only when this is full.
    few: Vec<Item>,
    heap: BinaryHeap<Item>,
    scheduled: u64,
    /// Most timeouts never fire, so stale items are removed when the heap reaches this size.
    sweep_at: usize,
}

impl Default for Calendar {
    fn default() -> Self {
        Self { few: Vec::with_capacity(FEW), heap: BinaryHeap::new(), scheduled: 0, sweep_at: FEW }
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
    fn insert(&mut self, item: Item) {
        if self.few.len() == FEW {
            return self.overflow(item);
        }
        self.few.push(item);
        let few = &mut self.few[..];
        let mut place = few.len() - 1;
        while place > 0 && few[place - 1].key() < item.key() {
            few[place] = few[place - 1];
            place -= 1;
        }
        few[place] = item;
    }

    #[inline(never)]
    fn overflow(&mut self, item: Item) {
        self.heap.push(item);
    }

    #[inline(always)]
    pub fn next_before(&mut self, end: SimTime) -> Option<(SimTime, Event)> {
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
        let taken = std::iter::from_fn(|| match calendar.next_before(SimTime(9))? {
            (at, event @ (Event::Action(index) | Event::Detector(index))) => Some((at, event.rank(), index)),
            _ => None,
        });
        assert_eq!(taken.collect::<Vec<_>>(), expected);
    }
}
