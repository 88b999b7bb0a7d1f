//! From a series of samples to steps of constant rate. Times are in milliseconds.

use super::layout::{Stamped, if_a_write_log};
use super::reader::{DAY, Sample, Series};
use super::unit::Measure;
use crate::base::{Problem, SimTime, excerpt};

pub(super) const HOUR: i64 = DAY / 24;
/// A longer time between two rows is more likely a wrong date than a pause.
const LONGEST_GAP: i64 = 31 * DAY;

#[derive(Clone, Copy)]
pub(super) struct Step {
    pub length: i64,
    /// Bytes per second, if that is known.
    pub rate: Option<f64>,
}

pub(super) struct Timeline {
    pub start: i64,
    pub steps: Vec<Step>,
    /// The median time between rows.
    pub interval: i64,
    pub is_regular: bool,
    pub repairs: Repairs,
}

/// What was done about the flaws of a series, for the import to report.
#[derive(Clone, Copy, Default)]
pub(super) struct Repairs {
    /// Rows that repeat another, and count once.
    pub repeats: usize,
    /// Rows that were added to another of the same time.
    pub added: usize,
    pub resets: usize,
    /// The longest step over which bytes were spread.
    pub longest_spread: i64,
    /// How much time took the rate of its neighbours, and how much that of another day.
    pub bridged: i64,
    pub borrowed: i64,
    /// How much time at the end was laid over the start.
    pub wrapped: i64,
}

pub(super) fn time(milliseconds: i64) -> SimTime {
    SimTime(1_000_000).times(milliseconds.unsigned_abs())
}

impl Timeline {
    pub fn of(series: &Series) -> Result<Self, Problem> {
        let mut gaps: Vec<_> = series.samples.windows(2).map(|pair| pair[1].at - pair[0].at).collect();
        gaps.retain(|gap| *gap > 0);
        gaps.sort_unstable();
        let interval = *gaps.get(gaps.len().saturating_sub(1) / 2).ok_or_else(|| too_few(series))?;
        if let Some(gap) = gaps.last().filter(|gap| **gap > LONGEST_GAP) {
            let cause = say!(
                "“{name}” has no rows for {gap}, and the limit is 31 days.",
                "“{name}”连续 {gap}没有数据，上限为 31 天。",
                name = excerpt(&series.name),
                gap = time(*gap)
            );
            let hint = say!("Correct any wrong date, or import one period.", "请更正有误的日期，或只导入一个时间段。");
            return Err(Problem::new(cause).hint(hint));
        }
        // Scrapes come a little early or late, and some are missed.
        let is_on_beat =
            |gap: &&i64| (**gap - ((**gap + interval / 2) / interval).max(1) * interval).abs() <= interval / 10;
        let is_regular = 10 * gaps.iter().filter(is_on_beat).count() >= 9 * gaps.len();
        let mut timeline = Self { start: 0, steps: Vec::new(), interval, is_regular, repairs: Repairs::default() };
        let samples = timeline.one_per_time(series)?;
        match (series.measure, series.stamped) {
            (Measure::Counter | Measure::Position, _) => timeline.add_differences(&samples, series.measure),
            (Measure::Amount, Stamped::End) => timeline.spread_backwards(&samples),
            (Measure::Amount, Stamped::Unstated) if !is_regular => timeline.spread_backwards(&samples),
            (measure, stamped) => timeline.hold_forwards(&samples, measure, stamped),
        }
        let first = timeline.steps.iter().position(|step| step.rate.is_some()).ok_or_else(|| too_few(series))?;
        timeline.start += timeline.steps.drain(..first).map(|step| step.length).sum::<i64>();
        while timeline.steps.pop_if(|step| step.rate.is_none()).is_some() {}
        Ok(timeline)
    }

    /// Rows of one time are added up, which cannot make the rate too low, unless one is surely a copy of another.
    fn one_per_time(&mut self, series: &Series) -> Result<Vec<Sample>, Problem> {
        let groups = series.samples.chunk_by(|a, b| a.at == b.at);
        let is_counter = matches!(series.measure, Measure::Counter | Measure::Position);
        // Log files of one fixed size, listed to the minute, look like repeated rows.
        let are_rare = groups.clone().filter(|group| group.len() > 1).count() <= 2.max(groups.clone().count() / 10);
        let may_repeat = is_counter
            || (!series.has_other_columns && (series.measure == Measure::Rate || (self.is_regular && are_rare)));
        let (mut samples, mut values) = (Vec::new(), Vec::new());
        for group in groups {
            values.clear();
            values.extend(group.iter().map(|sample| sample.value).filter(|value| !value.is_nan()));
            let count = values.len();
            if may_repeat {
                values.sort_by(f64::total_cmp);
                values.dedup();
            }
            if is_counter && values.len() > 1 {
                return Err(two_totals(series));
            }
            self.repairs.repeats += count - values.len();
            self.repairs.added += values.len().saturating_sub(1);
            samples.push(Sample {
                at: group[0].at,
                value: values.iter().copied().reduce(|a, b| a + b).unwrap_or(f64::NAN),
            });
        }
        samples.retain(|sample| !(is_counter && sample.value.is_nan()));
        Ok(samples)
    }

    fn push(&mut self, length: i64, rate: f64) {
        let rate = Some(rate).filter(|rate| !rate.is_nan());
        match self.steps.last_mut() {
            Some(last) if last.rate.is_none() && rate.is_none() => last.length += length,
            _ => self.steps.extend((length > 0).then_some(Step { length, rate })),
        }
    }

    fn spread(&mut self, length: i64, bytes: f64) {
        if !bytes.is_nan() {
            self.repairs.longest_spread = self.repairs.longest_spread.max(length);
        }
        self.push(length, bytes * 1000.0 / length as f64);
    }

    fn add_differences(&mut self, samples: &[Sample], measure: Measure) {
        self.start = samples.first().map_or(0, |first| first.at);
        for pair in samples.windows(2) {
            let (before, after) = (pair[0].value, pair[1].value);
            self.repairs.resets += usize::from(after < before);
            // A small fall is a change of server, and the counter did not start from zero.
            let has_restarted = measure == Measure::Counter && after > 0.0 && after <= before / 2.0;
            let bytes = match () {
                () if after >= before => after - before,
                () if has_restarted => after,
                () => f64::NAN,
            };
            self.spread(pair[1].at - pair[0].at, bytes);
        }
    }

    /// Each row's bytes were written since the row before. The first row is given the usual interval.
    fn spread_backwards(&mut self, samples: &[Sample]) {
        self.start = samples[0].at - self.interval;
        let mut before = self.start;
        for sample in samples {
            self.spread(sample.at - std::mem::replace(&mut before, sample.at), sample.value);
        }
    }

    /// Each row lasts until the next, unless rows are missing between them.
    fn hold_forwards(&mut self, samples: &[Sample], measure: Measure, stamped: Stamped) {
        self.start = samples[0].at - if stamped == Stamped::End { self.interval } else { 0 };
        let longest = match measure {
            _ if self.is_regular => self.interval * 3 / 2,
            Measure::Amount => LONGEST_GAP,
            _ => self.interval * 10,
        };
        for (index, sample) in samples.iter().enumerate() {
            let gap = samples.get(index + 1).map_or(self.interval, |next| next.at - sample.at);
            let length = if gap <= longest { gap } else { self.interval };
            if measure == Measure::Rate {
                self.push(length, sample.value)
            } else {
                self.spread(length, sample.value)
            }
            self.push(gap - length, f64::NAN);
        }
    }
}

fn too_few(series: &Series) -> Problem {
    let cause = say!(
        "“{name}” needs values at two or more times to give a rate.",
        "“{name}”至少要有两个时刻的数值，才能得出速率。",
        name = excerpt(&series.name)
    );
    Problem::new(cause).hint(say!("Export at least one whole day.", "请至少导出一整天的数据。").then(if_a_write_log()))
}

fn two_totals(series: &Series) -> Problem {
    let cause = say!(
        "The running total of “{name}” has two values at one time.",
        "“{name}”的累计值在同一时刻有两个不同的数值。",
        name = excerpt(&series.name)
    );
    Problem::new(cause).hint(say!(
        "If the clocks went back, give the time zone. If the rows come from several servers, add a column named stream.",
        "如果时钟曾经回拨，请指定时区；如果这些行来自多台服务器，请加上 stream 列。"
    ))
}
