//! One direction of the link, shared between *senders* and log streams. Each project is one sender. A priority gets
//! what higher priorities leave, and shares it max-min fairly.
//!
//! Senders with the same priority and ceiling always get the same rate. Each such *class* therefore keeps one counter of the work
//! served to each member, and orders its members by the count at which they next finish a transfer. The cost of an
//! event then depends on the number of distinct ceilings, not on the number of senders.
//!
//! All arithmetic is in integers. Shares round up and landing times round down, to the nanosecond, so a transfer that
//! should end exactly at a scan is never just too late for it.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::num::Wrapping;

use super::fluids::{StreamPool, UNLIMITED};
use crate::base::{BitRate, SimTime};
use crate::labs::replication::scenario::Priority;

/// Rates are in 1/65536 bit/s, and work is such a rate times nanoseconds.
pub(super) const FINE: u64 = 1 << 16;
pub(super) const BYTE: u128 = 8 * 1_000_000_000 * FINE as u128;

pub(super) struct Channel<T> {
    /// What copies may use, and what copies and streams may use together.
    capacity: BitRate,
    link_capacity: BitRate,
    /// By falling priority, and then by rising ceiling.
    classes: Vec<RateClass>,
    /// One for each priority.
    pools: [StreamPool; 3],
    senders: Vec<Sender<T>>,
    now: SimTime,
    shares: Shares,
    /// Whether `shares` is out of date.
    has_changed: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Shares {
    pub next_landing: SimTime,
    landing_class: usize,
    /// Bits per second in all, the part that streams use, and the part spent on transfers that will be thrown away.
    pub carried: u64,
    pub streamed: u64,
    pub wasted: f64,
}

impl Shares {
    const IDLE: Self = Self { next_landing: SimTime::NEVER, landing_class: 0, carried: 0, streamed: 0, wasted: 0.0 };
}

struct RateClass {
    priority: Priority,
    ceiling: BitRate,
    rate: u64,
    served: u128,
    /// Nanoseconds in which `rate` was the ceiling.
    held: Wrapping<u64>,
    /// The busy senders, the next to finish a transfer first.
    busy: BinaryHeap<Reverse<(u128, usize)>>,
    /// The sum of its senders' `waste`.
    waste: u64,
}

struct Sender<T> {
    class: usize,
    /// Keeps the sender's `held_clock` continuous when it changes class.
    held_offset: Wrapping<u64>,
    /// The class's count when `transfers` were last brought up to date.
    settled: u128,
    /// The share of its transfers that are wasted, out of `FINE`.
    waste: u64,
    transfers: Vec<Transfer<T>>,
}

struct Transfer<T> {
    left: u128,
    is_wasted: bool,
    payload: T,
}

impl<T: Copy> Channel<T> {
    /// Each sender starts with normal priority and no ceiling.
    pub fn new(senders: usize) -> Self {
        let sender = |_| Sender { class: 0, held_offset: Wrapping(0), settled: 0, waste: 0, transfers: Vec::new() };
        Self {
            capacity: BitRate(0),
            link_capacity: BitRate(0),
            classes: vec![RateClass::new(Priority::Normal, BitRate::MAX)],
            pools: Default::default(),
            senders: (0..senders).map(sender).collect(),
            now: SimTime::ZERO,
            shares: Shares::IDLE,
            has_changed: false,
        }
    }

    pub fn set_capacity(&mut self, copies: BitRate, link: BitRate) {
        (self.capacity, self.link_capacity, self.has_changed) = (copies, link, true);
    }

    /// The streams of each priority. Call `shares` first if they have changed.
    pub fn pools(&self) -> &[StreamPool; 3] {
        &self.pools
    }

    pub fn pool_mut(&mut self, priority: Priority) -> &mut StreamPool {
        self.has_changed = true;
        &mut self.pools[priority as usize]
    }

    pub fn set_class(&mut self, sender: usize, priority: Priority, ceiling: BitRate) {
        let place = self.classes.binary_search_by_key(&(priority, ceiling), |class| (class.priority, class.ceiling));
        let class = place.unwrap_or_else(|place| {
            self.classes.insert(place, RateClass::new(priority, ceiling));
            self.senders.iter_mut().filter(|sender| sender.class >= place).for_each(|sender| sender.class += 1);
            place
        });
        let held_offset = self.held_clock(sender) - self.classes[class].held;
        self.change(sender, |sender| (sender.class, sender.held_offset) = (class, held_offset));
    }

    pub fn start(&mut self, sender: usize, bytes: u64, is_wasted: bool, payload: T) {
        self.change(sender, |sender| {
            sender.transfers.push(Transfer { left: u128::from(bytes) * BYTE, is_wasted, payload })
        });
    }

    /// Ends the transfer that is due now.
    pub fn land(&mut self) -> Option<T> {
        let class = self.shares().landing_class;
        let Reverse((_, sender)) = *self.classes[class].busy.peek()?;
        self.change(sender, |sender| {
            let first = (0..sender.transfers.len()).min_by_key(|index| sender.transfers[*index].left)?;
            Some(sender.transfers.remove(first).payload)
        })
    }

    /// Stops the first of the sender's transfers that passes the test, and returns the bytes that it had left.
    pub fn cancel(&mut self, sender: usize, test: impl Fn(&T) -> bool) -> Option<u64> {
        self.change(sender, |sender| {
            let index = sender.transfers.iter().position(|transfer| test(&transfer.payload))?;
            Some(sender.transfers.remove(index).left.div_ceil(BYTE) as u64)
        })
    }

    /// Moves time on, to no later than the next landing.
    pub fn advance(&mut self, to: SimTime) {
        self.shares();
        let elapsed = (to - self.now).0;
        for class in self.classes.iter_mut().filter(|class| class.rate > 0) {
            class.served += u128::from(class.rate) * u128::from(elapsed);
            if class.ceiling < self.capacity && class.rate == class.ceiling.0 * FINE {
                class.held += elapsed;
            }
        }
        self.now = to;
    }

    #[inline]
    pub fn shares(&mut self) -> &Shares {
        if std::mem::take(&mut self.has_changed) {
            self.shares = self.share_out();
        }
        &self.shares
    }

    fn share_out(&mut self) -> Shares {
        let total = self.link_capacity.0 * FINE;
        let (mut spare, mut copy_room, mut streamed) = (total, self.capacity.0 * FINE, 0);
        let (mut shares, mut first) = (Shares::IDLE, 0);
        for (priority, pool) in Priority::ALL.iter().zip(&mut self.pools) {
            let count = self.classes[first..].iter().take_while(|class| class.priority == *priority).count();
            let classes = &mut self.classes[first..first + count];
            if pool.count() > 0 {
                let taken = pool.share(self.now, spare, |room, streams| level(classes, room, copy_room, streams));
                (spare, streamed) = (spare - taken, streamed + taken);
            }
            let room = spare.min(copy_room);
            let (mut left, mut unserved) = (room, busy_senders(classes));
            for (index, class) in (first..).zip(classes) {
                let Some(Reverse((due, _))) = class.busy.peek() else {
                    class.rate = 0;
                    continue;
                };
                let senders = class.busy.len() as u64;
                class.rate = if unserved == 1 { left } else { left.div_ceil(unserved) }.min(class.ceiling.0 * FINE);
                (left, unserved) = (left.saturating_sub(class.rate * senders), unserved - senders);
                if class.waste > 0 {
                    shares.wasted += class.rate as f64 * class.waste as f64 / (FINE * FINE) as f64;
                }
                if class.rate > 0 {
                    let landing = self.now + time_for(due.saturating_sub(class.served), class.rate);
                    if landing < shares.next_landing {
                        (shares.next_landing, shares.landing_class) = (landing, index);
                    }
                }
            }
            (spare, copy_room, first) = (spare - (room - left), copy_room - (room - left), first + count);
        }
        Shares { carried: (total - spare) / FINE, streamed: streamed / FINE, ..shares }
    }

    /// A clock that runs while the sender is busy and its own ceiling, rather than the link, sets its rate. Only
    /// differences between its values are meaningful.
    pub fn held_clock(&self, sender: usize) -> Wrapping<u64> {
        self.classes[self.senders[sender].class].held + self.senders[sender].held_offset
    }

    /// In bits per second.
    #[cfg(test)]
    pub fn rate_of(&self, sender: usize) -> f64 {
        let sender = &self.senders[sender];
        if sender.transfers.is_empty() { 0.0 } else { self.classes[sender.class].rate as f64 / FINE as f64 }
    }

    /// The payload of each transfer under way, with the bytes that it has left.
    pub fn unfinished(&self) -> Vec<(T, u64)> {
        let of_sender = |sender: &Sender<T>| {
            let (served, count) = (self.classes[sender.class].served, sender.transfers.len() as u128);
            let left = |transfer: &Transfer<T>| transfer.left.saturating_sub((served - sender.settled) / count);
            sender.transfers.iter().map(|it| (it.payload, left(it).div_ceil(BYTE) as u64)).collect::<Vec<_>>()
        };
        self.senders.iter().flat_map(of_sender).collect()
    }

    /// Credits a sender with the work served so far, applies `change`, and puts the sender back in its class's heap.
    fn change<R>(&mut self, index: usize, change: impl FnOnce(&mut Sender<T>) -> R) -> R {
        self.has_changed = true;
        let sender = &mut self.senders[index];
        if !sender.transfers.is_empty() {
            let class = &mut self.classes[sender.class];
            // The sender is first in the heap unless it runs several transfers, or its ceiling changes.
            match class.busy.peek() {
                Some(Reverse((_, first))) if *first == index => drop(class.busy.pop()),
                _ => class.busy.retain(|Reverse((_, other))| *other != index),
            }
            class.waste -= sender.waste;
            let each = match sender.transfers.len() {
                // 128-bit division is slow, and one transfer is the usual case.
                1 => class.served - sender.settled,
                count => (class.served - sender.settled) / count as u128,
            };
            sender.transfers.iter_mut().for_each(|transfer| transfer.left = transfer.left.saturating_sub(each));
        }
        let result = change(sender);
        if let Some(least) = sender.transfers.iter().map(|transfer| transfer.left).min() {
            let (class, count) = (&mut self.classes[sender.class], sender.transfers.len());
            sender.settled = class.served;
            let wasted = sender.transfers.iter().filter(|transfer| transfer.is_wasted);
            sender.waste = wasted.map(|_| FINE.div_ceil(count as u64)).sum();
            class.busy.push(Reverse((class.served + least * count as u128, index)));
            class.waste += sender.waste;
        }
        result
    }
}

/// The rate of each of `streams` that are behind, when they share `room` with the classes' busy senders. Those take no
/// more than `copy_room` together.
fn level(classes: &[RateClass], room: u64, copy_room: u64, streams: u64) -> u64 {
    let each = |room: u64, count| if count == 0 { UNLIMITED } else { room.div_ceil(count) };
    let (mut spare, mut unserved) = (room, streams + busy_senders(classes));
    for class in classes {
        let (ceiling, senders) = (class.ceiling.0 * FINE, class.busy.len() as u64);
        if ceiling >= each(spare, unserved) {
            break;
        }
        (spare, unserved) = (spare.saturating_sub(ceiling * senders), unserved - senders);
    }
    each(spare, unserved).max(room.checked_sub(copy_room).map_or(0, |rest| each(rest, streams)))
}

fn busy_senders(classes: &[RateClass]) -> u64 {
    classes.iter().map(|class| class.busy.len() as u64).sum()
}

/// Divides `work` by `rate`, rounding down. 128-bit division is slow, so a float estimates the quotient, which below
/// 2^50 is out by one at most.
fn time_for(work: u128, rate: u64) -> SimTime {
    let estimate = (((work >> 64) as u64 as f64 * (1u128 << 64) as f64 + work as u64 as f64) / rate as f64) as u64;
    if estimate >= 1 << 50 {
        return SimTime((work / u128::from(rate)).try_into().unwrap_or(u64::MAX));
    }
    let done = u128::from(estimate) * u128::from(rate);
    SimTime(estimate + u64::from(done + u128::from(rate) <= work) - u64::from(done > work))
}

impl RateClass {
    fn new(priority: Priority, ceiling: BitRate) -> Self {
        Self { priority, ceiling, rate: 0, served: 0, held: Wrapping(0), busy: BinaryHeap::new(), waste: 0 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Runs until every transfer has landed, and returns each payload with its landing time in seconds.
    fn landings(mut channel: Channel<char>) -> Vec<(char, f64)> {
        let next = || {
            let at = Some(channel.shares().next_landing).filter(|at| *at != SimTime::NEVER)?;
            channel.advance(at);
            Some((channel.land()?, at.seconds()))
        };
        std::iter::from_fn(next).collect()
    }

    fn ten_bytes_a_second(senders: usize) -> Channel<char> {
        let mut channel = Channel::new(senders);
        channel.set_capacity(BitRate(80), BitRate(80));
        channel
    }

    #[test]
    fn what_a_held_sender_leaves_goes_to_the_others() {
        let mut channel = ten_bytes_a_second(3);
        channel.set_class(0, Priority::Normal, BitRate(16));
        for (sender, bytes, payload) in [(0, 100, 'a'), (1, 40, 'b'), (2, 120, 'c')] {
            channel.start(sender, bytes, false, payload);
        }
        // a gets 2 B/s throughout. b and c get 4 B/s each, and then c gets 8.
        assert_eq!(landings(channel), [('b', 10.0), ('c', 20.0), ('a', 50.0)]);
    }

    #[test]
    fn transfers_of_one_sender_split_its_share() {
        let mut channel = ten_bytes_a_second(2);
        for (sender, bytes, payload) in [(0, 25, 'a'), (0, 75, 'b'), (1, 200, 'c')] {
            channel.start(sender, bytes, payload == 'a', payload);
        }
        assert_eq!((channel.shares().carried, channel.shares().wasted), (80, 20.0));
        assert_eq!(landings(channel), [('a', 10.0), ('b', 20.0), ('c', 30.0)]);
    }

    #[test]
    fn the_estimated_quotient_is_exact() {
        let rates = [1, 3, 65_537, 655_360_000_000_007, BitRate::MAX.0 * FINE];
        for (rate, time) in rates.into_iter().flat_map(|rate| (0..62).map(move |bits| (rate, 1u64 << bits))) {
            let work = u128::from(rate) * u128::from(time);
            let times = [work - 1, work, work + u128::from(rate) - 1].map(|work| time_for(work, rate).0);
            assert_eq!(times, [time - 1, time, time]);
        }
    }

    #[test]
    fn thirds_that_add_up_to_a_whole_are_not_late() {
        let mut channel = ten_bytes_a_second(3);
        (0..3).for_each(|sender| channel.start(sender, 10, false, 'x'));
        assert!(landings(channel).iter().all(|(_, at)| (2.9999..=3.0).contains(at)));
    }
}
