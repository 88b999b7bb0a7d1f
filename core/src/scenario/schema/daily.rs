//! A value that may follow the time of day: `"3 Gbit/s"`, or `"08:00 3 Gbit/s; 20:00 1 Gbit/s"`.

use super::{Kind, Scalar};
use crate::base::{Moment, Problem, SimTime, excerpt};

/// Each value holds from its time of day until the next, around midnight too.
#[derive(Clone, PartialEq, PartialOrd)]
pub(crate) struct Daily<T, const MOST_STEPS: usize = 48>(Vec<(SimTime, T)>);

impl<T: Copy, const MOST_STEPS: usize> Daily<T, MOST_STEPS> {
    /// Each time of day, with the value that begins then. There is at least one.
    pub fn steps(&self) -> &[(SimTime, T)] {
        &self.0
    }

    pub fn at(&self, time: SimTime) -> T {
        let passed = self.0.partition_point(|step| step.0 <= time - time.floor(SimTime::DAY));
        self.0[passed.checked_sub(1).unwrap_or(self.0.len() - 1)].1
    }

    pub fn peak(&self) -> T
    where
        T: Ord,
    {
        self.0.iter().fold(self.0[0].1, |peak, step| peak.max(step.1))
    }

    /// When the value next changes after `time`.
    pub fn next_change(&self, time: SimTime) -> SimTime {
        if self.0.len() == 1 {
            return SimTime::NEVER;
        }
        let midnight = time.floor(SimTime::DAY);
        let today = self.0.iter().map(|step| midnight + step.0).find(|change| *change > time);
        today.unwrap_or(midnight + SimTime::DAY + self.0[0].0)
    }
}

impl<T: Scalar, const MOST_STEPS: usize> Scalar for Daily<T, MOST_STEPS> {
    const KIND: Kind = Kind::Daily(&T::KIND);

    fn parse(text: &str) -> Result<Self, Problem> {
        parse_steps(text, MOST_STEPS).map(Self)
    }
}

fn parse_steps<T: Scalar>(text: &str, most: usize) -> Result<Vec<(SimTime, T)>, Problem> {
    if !text.contains(':') {
        return Ok(vec![(SimTime::ZERO, T::parse(text)?)]);
    }
    let mut steps: Vec<(SimTime, T)> = Vec::new();
    for step in text.replace(", ", ";").split([';', '；', '\n']).map(str::trim).filter(|step| !step.is_empty()) {
        let (clock, value) = step.split_once(' ').unwrap_or((step, ""));
        let from = Moment::parse(clock)?.0;
        if value.is_empty()
            || from >= SimTime::DAY
            || steps.last().is_some_and(|last| last.0 >= from)
            || steps.len() == most
        {
            let cause = say!(
                "“{step}” is not a valid step of a daily schedule.",
                "“{step}”不是有效的时段。",
                step = excerpt(step)
            );
            return Err(Problem::new(cause).hint(say!(
                "Write up to {most} steps in order of time, separated by semicolons. Each step is a time before 24:00, then a value.",
                "最多 {most} 个时段，按时间排序，以分号分隔；每段写一个早于 24:00 的时刻和一个值。",
                most
            )));
        }
        steps.push((from, T::parse(value)?));
    }
    Ok(steps)
}
