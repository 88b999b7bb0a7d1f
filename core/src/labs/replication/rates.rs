//! The rate at which a log stream is written, as steps that repeat.

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::base::{BitRate, Problem, SimTime};
use crate::scenario::Rows;

const MILLISECOND: SimTime = SimTime(1_000_000);
/// A lookup starts from the nearest earlier mark, and there is one mark in this many steps.
const STEPS_PER_MARK: usize = 16;

/// This struct is a stored format: the dataset `rates` is a list of them.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct RateRecord {
    /// The stream's name in the imported files.
    pub name: String,
    /// The names of those files.
    pub files: Vec<String>,
    /// When the first step begins: nanoseconds since 1970 on the wall clock if `is_dated`, and otherwise since time 0.
    pub start: i64,
    pub is_dated: bool,
    /// `start` in UTC, if its time zone is known. A later import lines the record up with its own files by this.
    pub start_in_utc: Option<i64>,
    /// The times since `start` that the files say nothing about, in order. The rate is 0 then.
    pub unknown: Vec<Range<SimTime>>,
    /// The steps' lengths in milliseconds, which add up to whole days, and their rates in bits per second.
    pub lengths: Vec<u32>,
    pub rates: Vec<u64>,
    /// The usual time between the files' rows. It is stored as the dataset `rate-intervals`.
    #[serde(skip)]
    pub interval: SimTime,
}

impl RateRecord {
    /// From times of day, each with the rate that begins then.
    pub fn daily(steps: &[(SimTime, BitRate)]) -> Self {
        let start = |index: usize| steps[index].0.floor(MILLISECOND);
        let mut record = Self { start: start(0).0 as i64, ..Self::default() };
        for (index, (_, rate)) in steps.iter().enumerate() {
            let end = if index + 1 < steps.len() { start(index + 1) } else { start(0) + SimTime::DAY };
            if end > start(index) {
                record.lengths.push(((end - start(index)).0 / MILLISECOND.0) as u32);
                record.rates.push(rate.0);
            }
        }
        record
    }

    pub fn period(&self) -> SimTime {
        MILLISECOND.times(self.lengths.iter().map(|length| u64::from(*length)).sum())
    }

    pub fn check(&self) -> Result<(), Problem> {
        let period = self.period();
        let is_sound = self.lengths.len() == self.rates.len()
            && !self.lengths.contains(&0)
            && self.rates.iter().all(|rate| BitRate(*rate) <= BitRate::MAX)
            && self.unknown.iter().flat_map(|gap| [gap.start, gap.end]).chain([period]).is_sorted()
            && self.unknown_until(period) < period
            && period <= SimTime::MAX
            && period.floor(SimTime::DAY) == period;
        if is_sound { Ok(()) } else { Err(Rows::damaged()) }
    }

    /// How much of the first `time` of the record is unknown.
    pub fn unknown_until(&self, time: SimTime) -> SimTime {
        self.unknown.iter().fold(SimTime::ZERO, |sum, gap| sum + (gap.end.min(time) - gap.start))
    }

    /// Equal samples are merged into one step, so this is at least the time between the files' rows.
    pub fn shortest_step(&self) -> SimTime {
        MILLISECOND.times(self.lengths.iter().copied().min().unwrap_or(0).into())
    }

    fn length(&self, index: usize) -> SimTime {
        MILLISECOND.times(self.lengths[index].into())
    }

    fn bytes(&self, index: usize, time: SimTime) -> f64 {
        self.rates[index] as f64 / 8.0 * time.seconds()
    }
}

/// A record on the run's clock. It repeats before its start and after its end.
#[derive(Clone)]
pub(crate) struct StreamRates {
    record: Arc<RateRecord>,
    pub period: SimTime,
    /// How far into the record time 0 is.
    phase: SimTime,
    marks: Vec<Mark>,
    bytes_per_period: f64,
    bytes_before_zero: f64,
}

/// The start of a step, and the bytes written before it, both from the start of the record.
#[derive(Clone, Copy, Default)]
struct Mark {
    at: SimTime,
    bytes: f64,
}

#[derive(Clone, Copy)]
pub(crate) struct RateStep {
    index: usize,
    pub until: SimTime,
    pub rate: BitRate,
}

impl StreamRates {
    /// `origin` is time 0 on the wall clock.
    pub fn new(record: Arc<RateRecord>, origin: i64) -> Self {
        let (mut marks, mut end) = (Vec::new(), Mark::default());
        for index in 0..record.lengths.len() {
            if index.is_multiple_of(STEPS_PER_MARK) {
                marks.push(end);
            }
            let length = record.length(index);
            end = Mark { at: end.at + length, bytes: end.bytes + record.bytes(index, length) };
        }
        let ahead = i128::from(if record.is_dated { origin } else { 0 }) - i128::from(record.start);
        let phase = SimTime(ahead.rem_euclid(end.at.0.into()) as u64);
        let rates = Self { record, period: end.at, phase, marks, bytes_per_period: end.bytes, bytes_before_zero: 0.0 };
        Self { bytes_before_zero: rates.written(SimTime::ZERO), ..rates }
    }

    /// Each imported rate is a mean over this time. It is zero for rates that the scenario states.
    pub fn interval(&self) -> SimTime {
        self.record.interval
    }

    /// The step in force at a time, and the bytes written from the record's first start until then.
    fn locate(&self, time: SimTime) -> (RateStep, f64) {
        let since_start = time + self.phase;
        let (turns, within) = (since_start.0 / self.period.0, since_start - since_start.floor(self.period));
        let mark = self.marks.partition_point(|mark| mark.at <= within) - 1;
        let (mut index, Mark { mut at, mut bytes }) = (mark * STEPS_PER_MARK, self.marks[mark]);
        while at + self.record.length(index) <= within {
            bytes += self.record.bytes(index, self.record.length(index));
            at += self.record.length(index);
            index += 1;
        }
        let until = time + (at + self.record.length(index) - within);
        let bytes = turns as f64 * self.bytes_per_period + bytes + self.record.bytes(index, within - at);
        (RateStep { index, until, rate: BitRate(self.record.rates[index]) }, bytes)
    }

    pub fn at(&self, time: SimTime) -> RateStep {
        self.locate(time).0
    }

    #[inline]
    pub fn after(&self, step: RateStep) -> RateStep {
        let index = if step.index + 1 < self.record.rates.len() { step.index + 1 } else { 0 };
        RateStep { index, until: step.until + self.record.length(index), rate: BitRate(self.record.rates[index]) }
    }

    /// The bytes written from time 0 until this time.
    pub fn written(&self, until: SimTime) -> f64 {
        self.locate(until).1 - self.bytes_before_zero
    }

    /// Bytes per second in the long run, going by the time for which the rate is known.
    pub fn mean(&self) -> f64 {
        self.bytes_per_period / (self.period - self.record.unknown_until(self.period)).seconds()
    }

    /// The highest rate before this time.
    pub fn peak_before(&self, end: SimTime) -> BitRate {
        let next = |step: &RateStep| (step.until < end.min(self.period)).then(|| self.after(*step));
        std::iter::successors(Some(self.at(SimTime::ZERO)), next).map(|step| step.rate).max().unwrap_or_default()
    }

    /// For how much of the time before `end` the rate is not known.
    pub fn unknown_before(&self, end: SimTime) -> SimTime {
        let per_period = self.record.unknown_until(self.period);
        let until = |time: SimTime| {
            per_period.times(time.0 / self.period.0) + self.record.unknown_until(time - time.floor(self.period))
        };
        until(end + self.phase) - until(self.phase)
    }

    /// When the run has replayed the record once from its start, without the unknown time at its end.
    pub fn first_replay_end(&self) -> SimTime {
        let last_gap = self.record.unknown.last().filter(|gap| gap.end == self.period);
        SimTime((self.period - self.phase).0 % self.period.0) + last_gap.map_or(self.period, |gap| gap.start)
    }

    /// About how many steps begin before this time.
    pub fn steps_before(&self, end: SimTime) -> f64 {
        self.record.rates.len() as f64 * end.seconds() / self.period.seconds()
    }
}
