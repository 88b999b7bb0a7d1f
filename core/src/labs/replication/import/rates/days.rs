//! Fills the gaps of a timeline, and makes it whole days that repeat.

use super::reader::DAY;
use super::steps::{HOUR, Step, Timeline, time};
use crate::base::{BitRate, Problem, SimTime, excerpt, limits};
use crate::labs::replication::rates::RateRecord;

impl Timeline {
    pub fn fill_whole_days(&mut self) -> Result<(), Problem> {
        self.bridge_short_gaps();
        let length = length_of(&self.steps);
        let excess = length % DAY;
        // An export from 14:03 to 14:03 has a row for 14:03 at both ends.
        if self.is_regular && self.interval <= HOUR && length > DAY && excess <= self.interval * 3 / 2 {
            self.wrap(excess);
        } else if excess > 0 {
            self.steps.push(Step { length: DAY - excess, rate: None });
        }
        let unknown =
            |steps: &[Step]| steps.iter().filter(|step| step.rate.is_none()).map(|step| step.length).sum::<i64>();
        let before = unknown(&self.steps);
        // The second pass runs backwards, so a gap in the first day is filled from the day after.
        for _ in 0..2 {
            self.steps = filled_from_day_before(&self.steps)?;
            self.steps.reverse();
        }
        self.repairs.borrowed = before - unknown(&self.steps);
        Ok(())
    }

    /// A gap of up to an hour, or of one row, takes the higher of the rates on its two sides.
    fn bridge_short_gaps(&mut self) {
        let longest = HOUR.max(self.interval * 3 / 2);
        for index in 1..self.steps.len() - 1 {
            let [before, gap, after] = [index - 1, index, index + 1].map(|at| self.steps[at]);
            if gap.rate.is_none() && gap.length <= longest {
                self.steps[index].rate = higher(before.rate, after.rate);
                self.repairs.bridged += gap.length;
            }
        }
    }

    /// Lays the end over the start, keeping the higher rate.
    fn wrap(&mut self, excess: i64) {
        let end = length_of(&self.steps) - excess;
        let last = split(&mut self.steps, end);
        let (mut at, tail) = (0, self.steps.split_off(last));
        for step in tail {
            let (from, until) = (split(&mut self.steps, at), split(&mut self.steps, at + step.length));
            self.steps[from..until].iter_mut().for_each(|first| first.rate = higher(first.rate, step.rate));
            at += step.length;
        }
        self.repairs.wrapped = excess;
    }

    /// The record's steps and gaps. Its start is left to the caller, who knows the clock.
    pub fn record(&self, name: &str) -> Result<RateRecord, Problem> {
        let (mut record, mut at) = (RateRecord { name: name.into(), ..RateRecord::default() }, SimTime::ZERO);
        for step in &self.steps {
            let (rate, end) = ((step.rate.unwrap_or(0.0) * 8.0).round() as u64, at + time(step.length));
            if BitRate(rate) > BitRate::MAX {
                return Err(too_fast(name));
            }
            match (record.lengths.last_mut(), record.rates.last()) {
                (Some(length), Some(last)) if *last == rate && i64::from(*length) + step.length <= DAY => {
                    *length += step.length as u32
                }
                _ => {
                    record.lengths.push(step.length as u32);
                    record.rates.push(rate);
                }
            }
            record.unknown.extend(step.rate.is_none().then_some(at..end));
            at = end;
        }
        if at > SimTime::MAX {
            return Err(problem!("The times span more than 100 years.", "时间跨度超过了 100 年。"));
        }
        record.lengths.shrink_to_fit();
        record.rates.shrink_to_fit();
        Ok(record)
    }
}

fn length_of(steps: &[Step]) -> i64 {
    steps.iter().map(|step| step.length).sum()
}

fn higher(a: Option<f64>, b: Option<f64>) -> Option<f64> {
    if a > b { a } else { b }
}

/// Makes a step begin at this time, and gives its index.
fn split(steps: &mut Vec<Step>, mut at: i64) -> usize {
    let mut index = 0;
    while index < steps.len() && steps[index].length <= at {
        at -= steps[index].length;
        index += 1;
    }
    if at == 0 {
        return index;
    }
    steps[index].length -= at;
    steps.insert(index, Step { length: at, ..steps[index] });
    index + 1
}

fn filled_from_day_before(steps: &[Step]) -> Result<Vec<Step>, Problem> {
    let (mut filled, mut at) = (Vec::<Step>::with_capacity(steps.len()), 0);
    // The step that was in force a day before `at`, and its start.
    let (mut source, mut source_start) = (0, 0);
    for step in steps {
        let end = at + step.length;
        while at < end {
            let mut next = Step { length: end - at, ..*step };
            if step.rate.is_none() && at < DAY {
                next.length = next.length.min(DAY - at);
            } else if step.rate.is_none() {
                while source_start + filled[source].length <= at - DAY {
                    source_start += filled[source].length;
                    source += 1;
                }
                let left = source_start + filled[source].length - (at - DAY);
                next = Step { length: next.length.min(left), rate: filled[source].rate };
            }
            filled.push(next);
            at += next.length;
            limits::RATE_STEPS.check(filled.len() as f64)?;
        }
    }
    Ok(filled)
}

fn too_fast(name: &str) -> Problem {
    let cause = say!(
        "“{name}” would be written at more than {most}.",
        "“{name}”的写入速率将超过 {most}。",
        name = excerpt(name),
        most = BitRate::MAX
    );
    Problem::new(cause).hint(say!(
        "Check the unit. If the values are a running total, rename the column to bytes_total.",
        "请检查单位；如果数值是累计值，请把表头改为 bytes_total。"
    ))
}
