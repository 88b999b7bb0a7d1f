//! One log stream's progress over a run, worked out from its rates and the level of its priority.
//!
//! The state is the time at which the oldest byte not yet received was written. That time moves at the level divided
//! by the rate at which the byte was written, and never passes the present.

use super::channel::BYTE;
use super::fluids::{LevelChange, UNLIMITED, on_link};
use super::rpo::RpoSegment;
use crate::base::SimTime;
use crate::labs::replication::rates::{RateStep, StreamRates};
use crate::labs::replication::scenario::{Design, LogStream};

/// What is due within this many nanoseconds of a change of level comes first, so that rounding leaves no byte behind.
const TIE: f64 = 1000.0;

pub(crate) struct StreamReplay<'a> {
    stream: &'a LogStream,
    rates: &'a StreamRates,
    levels: &'a [LevelChange],
    pub state: ReplayState,
}

/// How far a replay has come. Times are in nanoseconds.
#[derive(Clone, Copy)]
pub(crate) struct ReplayState {
    /// How many changes of level have passed.
    levels_passed: usize,
    level: u64,
    now: f64,
    oldest: f64,
    /// The step in which the oldest byte was written.
    step: RateStep,
    /// What an empty standby still lacks of the starting data, in the channel's unit of work.
    unseeded: f64,
    /// When the last of the starting data arrived. It is 0 if the standby started full.
    pub seeded_at: Option<SimTime>,
    /// Bytes that have been received and not applied, and the most that there have been, with its time.
    unapplied: f64,
    unapplied_max: f64,
    pub most_unapplied_at: SimTime,
}

impl<'a> StreamReplay<'a> {
    pub(super) fn new(design: &'a Design, levels: &'a [LevelChange], index: usize) -> Self {
        let (stream, rates) = (&design.streams()[index], &design.rates[index]);
        let unseeded = design.starting_backlog(stream) * BYTE as f64;
        let state = ReplayState {
            levels_passed: 0,
            level: UNLIMITED,
            now: 0.0,
            oldest: 0.0,
            step: rates.at(SimTime::ZERO),
            unseeded,
            seeded_at: (unseeded == 0.0).then_some(SimTime::ZERO),
            unapplied: 0.0,
            unapplied_max: 0.0,
            most_unapplied_at: SimTime::ZERO,
        };
        Self { stream, rates, levels, state }
    }

    /// When the oldest byte not yet received was written. It is the present if there is none.
    pub fn oldest(&self) -> SimTime {
        time(self.state.oldest)
    }

    /// How long the standby needs to apply what it has received, now and at the worst.
    pub fn time_to_apply(&self) -> SimTime {
        self.applying(self.state.unapplied)
    }

    pub fn longest_time_to_apply(&self) -> SimTime {
        self.applying(self.state.unapplied_max)
    }

    fn applying(&self, bytes: f64) -> SimTime {
        SimTime::from_seconds(self.stream.apply_rate.map_or(0.0, |rate| bytes * 8.0 / rate.0 as f64))
    }

    /// Moves on to `end`, or until all that was written before `written_before` has arrived. Each stretch of time in
    /// which the stream lags goes to `take`.
    pub fn run(&mut self, end: SimTime, written_before: SimTime, take: &mut dyn FnMut(RpoSegment)) {
        let (end, written_before) = (end.0 as f64, written_before.0 as f64);
        loop {
            while let Some(change) = self.next_level().filter(|change| change.at.0 as f64 <= self.state.now) {
                self.state.level = change.level;
                self.state.levels_passed += 1;
            }
            self.state.find_oldest(self.rates);
            if self.state.now >= end || self.state.oldest >= written_before {
                return;
            }
            let (from, oldest) = (self.state.now, self.state.oldest);
            let limit = self.next_level().map_or(end, |change| end.min(change.at.0 as f64));
            let speed = self.state.advance(limit, self.stream.compression);
            if oldest < from || self.state.oldest < self.state.now {
                let ages = [time(from - oldest), time(self.state.now - self.state.oldest)];
                let segment = RpoSegment { from: time(from), until: time(self.state.now), ages };
                if segment.until > segment.from {
                    take(segment);
                }
            }
            if let Some(apply_rate) = self.stream.apply_rate {
                let growth = (self.state.step.rate.0 as f64 * speed - apply_rate.0 as f64) / 8e9;
                self.state.unapplied = (self.state.unapplied + growth * (self.state.now - from)).max(0.0);
                if self.state.unapplied > self.state.unapplied_max {
                    (self.state.unapplied_max, self.state.most_unapplied_at) =
                        (self.state.unapplied, SimTime(self.state.now as u64));
                }
            }
        }
    }

    fn next_level(&self) -> Option<LevelChange> {
        self.levels.get(self.state.levels_passed).copied()
    }
}

impl ReplayState {
    /// Passes over the time in which nothing was written.
    fn find_oldest(&mut self, rates: &StreamRates) {
        if self.seeded_at.is_none() {
            return;
        }
        if self.level == UNLIMITED {
            self.oldest = self.now;
        }
        loop {
            while self.step.until.0 as f64 <= self.oldest {
                self.step = rates.after(self.step);
            }
            if self.step.rate.0 > 0 || self.oldest >= self.now {
                return;
            }
            self.oldest = self.now.min(self.step.until.0 as f64);
        }
    }

    /// Moves to the next change, but not past `limit`. Returns how fast `oldest` moved.
    fn advance(&mut self, limit: f64, compression: f64) -> f64 {
        let (span, step_end) = (limit - self.now, self.step.until.0 as f64);
        if self.seeded_at.is_none() {
            let wait = self.unseeded / self.level as f64;
            self.unseeded -= self.level as f64 * span;
            self.now = limit.min(self.now + wait);
            self.seeded_at = (wait <= span + TIE).then_some(time(self.now));
            return 0.0;
        }
        let rate = on_link(self.step.rate, compression);
        if self.oldest >= self.now && rate <= self.level {
            self.now = limit.min(step_end);
            self.oldest = self.now;
            return 1.0;
        }
        let speed = self.level as f64 / rate as f64;
        let to_catch_up = if speed > 1.0 { (self.now - self.oldest) / (speed - 1.0) } else { f64::INFINITY };
        let to_step_end = (step_end - self.oldest) / speed;
        self.now = limit.min(self.now + to_catch_up.min(to_step_end));
        self.oldest = self.now.min(match () {
            () if to_catch_up.min(to_step_end) > span + TIE => self.oldest + span * speed,
            () if to_catch_up <= to_step_end => self.now,
            () => step_end,
        });
        speed
    }
}

fn time(nanoseconds: f64) -> SimTime {
    SimTime((nanoseconds + 0.5) as u64)
}

impl Design {
    /// The compressed bytes that a stream has to send at time 0: its database, if the standby starts empty.
    pub(super) fn starting_backlog(&self, stream: &LogStream) -> f64 {
        if self.scenario.standby.starts_empty { stream.bytes() as f64 / stream.compression } else { 0.0 }
    }
}
