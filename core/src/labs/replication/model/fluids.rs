//! The log streams of one priority on the link, as fluids.
//!
//! A stream that is *in step* is sent as fast as it is written. One that is *behind* is sent at the *level*, which is
//! the max-min fair rate of its priority. While every stream is in step, an event costs the same for any number of
//! them. The history of the level is all that is kept: `StreamReplay` works out each stream's lag from it.

use super::channel::{BYTE, FINE};
use crate::base::{BitRate, SimTime};

/// The level while it holds no stream back.
pub(super) const UNLIMITED: u64 = u64::MAX;

/// The level from this time on, in the channel's unit of rate.
#[derive(Clone, Copy)]
pub(super) struct LevelChange {
    pub at: SimTime,
    pub level: u64,
}

/// A stream's rate after compression, in the channel's unit.
pub(super) fn on_link(rate: BitRate, compression: f64) -> u64 {
    if compression == 1.0 { rate.0 * FINE } else { (rate.0 as f64 * FINE as f64 / compression) as u64 }
}

struct Flow {
    compression: f64,
    rate: u64,
    is_behind: bool,
    /// Bytes after compression, as they were when the pool was last settled.
    backlog: f64,
    backlog_max: f64,
}

/// Bytes that have not been sent.
#[derive(Clone, Copy, Default)]
pub(super) struct Unsent {
    pub compressed: f64,
    pub written: f64,
}

#[derive(Clone, Copy, Default)]
pub(super) struct StreamBacklog {
    pub now: f64,
    pub most: f64,
}

pub(super) struct StreamPool {
    flows: Vec<Flow>,
    behind: Vec<usize>,
    /// The total rate of the streams in step, and a rate that none of them exceeds.
    in_step: u128,
    ceiling: u64,
    level: u64,
    settled: SimTime,
    /// Whether `unsent`, `growth` and `next_catch_up` are out of date.
    has_changed: bool,
    /// The backlogs together when the pool was last settled, and how they grow per nanosecond.
    unsent: Unsent,
    growth: Unsent,
    /// When the next stream catches up, and its place in `behind`.
    pub next_catch_up: SimTime,
    catching_up: usize,
    /// The bytes that a stream must still be sent before all that is being followed has arrived.
    followed: f64,
    pub levels: Vec<LevelChange>,
}

/// Bytes per nanosecond.
fn flow_of(rate: u64) -> f64 {
    rate as f64 / BYTE as f64
}

impl Default for StreamPool {
    fn default() -> Self {
        Self {
            flows: Vec::new(),
            behind: Vec::new(),
            in_step: 0,
            ceiling: 0,
            level: UNLIMITED,
            settled: SimTime::ZERO,
            has_changed: false,
            unsent: Unsent::default(),
            growth: Unsent::default(),
            next_catch_up: SimTime::NEVER,
            catching_up: 0,
            followed: 0.0,
            levels: Vec::new(),
        }
    }
}

impl StreamPool {
    /// Adds a stream that starts with this many compressed bytes to send, and returns its number in the pool.
    pub fn add(&mut self, compression: f64, backlog: f64) -> usize {
        self.behind.extend((backlog > 0.0).then_some(self.flows.len()));
        self.flows.push(Flow { compression, rate: 0, is_behind: backlog > 0.0, backlog, backlog_max: backlog });
        self.flows.len() - 1
    }

    pub fn count(&self) -> usize {
        self.flows.len()
    }

    pub fn count_behind(&self) -> usize {
        self.behind.len()
    }

    pub fn set_rate(&mut self, now: SimTime, flow: usize, rate: BitRate) {
        let Flow { compression, rate: before, is_behind, .. } = self.flows[flow];
        let rate = on_link(rate, compression);
        if is_behind {
            self.settle(now);
        } else {
            self.in_step = self.in_step + u128::from(rate) - u128::from(before);
            self.ceiling = self.ceiling.max(rate);
        }
        self.flows[flow].rate = rate;
    }

    /// Sets the level, and returns the part of `spare` that the streams take. Given the rate that streams in step leave
    /// and the number of streams behind, `level_of` gives the level at which those and the copies fill the link.
    pub fn share(&mut self, now: SimTime, spare: u64, level_of: impl Fn(u64, u64) -> u64) -> u64 {
        let left = |in_step: u128| u128::from(spare).saturating_sub(in_step) as u64;
        let mut level = level_of(left(self.in_step), self.behind.len() as u64);
        if self.in_step > spare.into() || level < self.ceiling {
            // Every stream is first taken to be behind. Each that needs less than the level then raises it.
            self.settle(now);
            let mut count = self.flows.len();
            level = level_of(spare, count as u64);
            loop {
                self.divide(level);
                if std::mem::replace(&mut count, self.behind.len()) == count {
                    break;
                }
                level = level.max(level_of(left(self.in_step), count as u64));
            }
        }
        let level = if self.behind.is_empty() { UNLIMITED } else { level };
        if level != self.level {
            self.settle(now);
            self.level = level;
            self.levels.pop_if(|last| last.at == now);
            self.levels.push(LevelChange { at: now, level });
        }
        if std::mem::take(&mut self.has_changed) {
            self.look_ahead();
        }
        (self.in_step + u128::from(level) * self.behind.len() as u128).min(spare.into()) as u64
    }

    /// Sorts the streams into those that are in step at this level and those that are behind.
    fn divide(&mut self, level: u64) {
        self.behind.clear();
        (self.in_step, self.ceiling) = (0, 0);
        for (index, flow) in self.flows.iter_mut().enumerate() {
            flow.is_behind = flow.backlog > 0.0 || flow.rate > level;
            if flow.is_behind {
                self.behind.push(index);
            } else {
                self.in_step += u128::from(flow.rate);
                self.ceiling = self.ceiling.max(flow.rate);
            }
        }
    }

    /// Brings the backlogs up to date. This must come before any change to what they grow by.
    fn settle(&mut self, now: SimTime) {
        self.has_changed = true;
        let elapsed = (now - std::mem::replace(&mut self.settled, now)).0 as f64;
        if elapsed > 0.0 {
            let level = flow_of(self.level);
            self.followed -= level * elapsed;
            for index in &self.behind {
                let flow = &mut self.flows[*index];
                flow.backlog = (flow.backlog + (flow_of(flow.rate) - level) * elapsed).max(0.0);
                flow.backlog_max = flow.backlog_max.max(flow.backlog);
            }
        }
    }

    fn look_ahead(&mut self) {
        let (mut unsent, mut growth, mut soonest) = (Unsent::default(), Unsent::default(), f64::INFINITY);
        for (place, flow) in self.behind.iter().map(|index| &self.flows[*index]).enumerate() {
            let change = flow_of(flow.rate) - flow_of(self.level);
            unsent.add(flow.backlog, flow.compression);
            growth.add(change, flow.compression);
            if flow.rate <= self.level {
                let wait = if flow.backlog > 0.0 { flow.backlog / flow_of(self.level - flow.rate) } else { 0.0 };
                if wait < soonest {
                    (soonest, self.catching_up) = (wait, place);
                }
            }
        }
        // Rounding must not leave a few bytes behind when the link goes down at the instant of catching up.
        self.next_catch_up = self.settled + SimTime((soonest * (1.0 - 1e-14)) as u64);
        (self.unsent, self.growth) = (unsent, growth);
    }

    /// Puts the stream that is due back in step.
    pub fn catch_up(&mut self, now: SimTime) {
        self.settle(now);
        let flow = &mut self.flows[self.behind.swap_remove(self.catching_up)];
        (flow.backlog, flow.is_behind) = (0.0, false);
        self.in_step += u128::from(flow.rate);
        self.ceiling = self.ceiling.max(flow.rate);
    }

    /// The backlogs together, at a time before the next change.
    pub fn unsent(&self, at: SimTime) -> Unsent {
        let elapsed = (at - self.settled).0 as f64;
        Unsent {
            compressed: self.unsent.compressed + self.growth.compressed * elapsed,
            written: self.unsent.written + self.growth.written * elapsed,
        }
    }

    pub fn backlog(&mut self, now: SimTime, flow: usize) -> StreamBacklog {
        self.settle(now);
        StreamBacklog { now: self.flows[flow].backlog, most: self.flows[flow].backlog_max }
    }

    /// Follows what a stream has not sent by now, until `is_following` says that it has arrived.
    pub fn follow(&mut self, now: SimTime, flow: usize) {
        self.followed = self.backlog(now, flow).now.max(self.followed);
    }

    pub fn is_following(&self, now: SimTime) -> bool {
        !self.behind.is_empty() && self.followed > flow_of(self.level) * (now - self.settled).0 as f64
    }

    /// The rate at which each stream is sent, in bits per second.
    #[cfg(test)]
    pub fn rates(&self) -> impl Iterator<Item = f64> {
        self.flows.iter().map(|flow| if flow.is_behind { self.level } else { flow.rate } as f64 / FINE as f64)
    }
}

impl Unsent {
    fn add(&mut self, compressed: f64, compression: f64) {
        self.compressed += compressed;
        self.written += compressed * compression;
    }
}
