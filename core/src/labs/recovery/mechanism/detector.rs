//! A detector's window of readings.

use std::collections::VecDeque;

use crate::base::SimTime;
use crate::labs::recovery::scenario::Statistic;

/// A sum and the number of values in it, so that a quiet interval has little weight in a mean.
#[derive(Clone, Copy, Default)]
struct SignalReading {
    sum: f64,
    count: f64,
}

#[derive(Clone)]
pub(crate) struct DetectorWindow {
    readings: VecDeque<SignalReading>,
    length: usize,
    statistic: Statistic,
    threshold: f64,
    repeat: SimTime,
    /// When the detector last fired, if the statistic has stayed above the threshold since.
    fired_at: Option<SimTime>,
}

impl DetectorWindow {
    pub fn new(length: usize, statistic: Statistic, threshold: f64, repeat: Option<SimTime>) -> Self {
        let repeat = repeat.unwrap_or(SimTime::NEVER);
        Self { readings: VecDeque::new(), length, statistic, threshold, repeat, fired_at: None }
    }

    /// Records a reading. Returns the statistic if the detector fires.
    pub fn read(&mut self, sum: f64, count: f64, now: SimTime) -> Option<f64> {
        if self.readings.len() == self.length {
            self.readings.pop_front();
        }
        self.readings.push_back(SignalReading { sum, count });
        let ratio = |SignalReading { sum, count }| if count > 0.0 { sum / count } else { 0.0 };
        let readings = self.readings.iter().copied();
        let value = match self.statistic {
            Statistic::Mean => ratio(readings.fold(SignalReading::default(), |all, one| SignalReading {
                sum: all.sum + one.sum,
                count: all.count + one.count,
            })),
            Statistic::Min => readings.map(ratio).fold(f64::INFINITY, f64::min),
            Statistic::Max => readings.map(ratio).fold(0.0, f64::max),
        };
        let is_high = self.readings.len() == self.length && value > self.threshold;
        let fires = is_high && self.fired_at.is_none_or(|at| now - at >= self.repeat);
        self.fired_at = if fires { Some(now) } else { self.fired_at.filter(|_| is_high) };
        fires.then_some(value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn firings(statistic: Statistic, repeat: Option<u64>) -> Vec<u64> {
        let mut detector = DetectorWindow::new(3, statistic, 0.5, repeat.map(SimTime));
        let readings = (0..).zip([0, 0, 0, 1, 1, 1, 1, 1, 0, 0, 0, 1]);
        readings.filter_map(|(at, value)| detector.read(value.into(), 1.0, SimTime(at)).map(|_| at)).collect()
    }

    #[test]
    fn it_fires_as_the_statistic_rises_and_again_only_if_told_to() {
        assert_eq!(firings(Statistic::Max, None), [3, 11]);
        assert_eq!(firings(Statistic::Mean, None), [4]);
        assert_eq!(firings(Statistic::Min, None), [5]);
        assert_eq!(firings(Statistic::Min, Some(2)), [5, 7]);
    }
}
