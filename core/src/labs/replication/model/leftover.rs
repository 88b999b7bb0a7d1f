//! How fast a project can copy through an ordinary day, beside the log streams.

use super::conditions::{Conditions, LinkPeriod};
use crate::base::{BitRate, SimTime};
use crate::labs::replication::scenario::{Design, Priority};

/// Rates that repeat less often than this are judged on so many days.
const MOST_DAYS: u64 = 32;

/// For each priority, the bits per second of a project that has no other copies beside it, in equal parts of the time.
pub(super) fn rates_beside_streams(design: &Design, day: &Conditions) -> [Vec<f64>; 3] {
    let days = design.rates.iter().map(|rates| rates.period.0 / SimTime::DAY.0).fold(1, u64::max).min(MOST_DAYS);
    let per_day = if days <= 4 { 96 } else { 24 };
    let part = SimTime(SimTime::DAY.0 / per_day);
    let mut rates: [Vec<f64>; 3] = Default::default();
    let mut backlogs = [0.0; 3];
    // The first pass only finds what the streams carry over into the second.
    for (pass, index) in [0, 1].into_iter().flat_map(|pass| (0..days * per_day).map(move |index| (pass, index))) {
        let (from, clock) = (part.times(index), part.times(index % per_day));
        let mean = |rate: &dyn Fn(&LinkPeriod) -> BitRate| day.carried(clock, clock + part, rate) / part.0 as f64;
        let (mut left, copies) = (mean(&|period| period.link_capacity), mean(&|period| period.capacity));
        for (tier, priority) in Priority::ALL.iter().enumerate() {
            let mut count = 0.0;
            for (stream, own) in design.streams().iter().zip(&design.rates).filter(|it| it.0.priority == *priority) {
                backlogs[tier] +=
                    (own.written(from + part) - own.written(from)) * 8.0 / stream.compression / part.seconds();
                count += 1.0;
            }
            let streamed = backlogs[tier].min(left);
            if pass == 1 {
                rates[tier].push((left - streamed).max(left / (1.0 + count)).min(copies));
            }
            (backlogs[tier], left) = (backlogs[tier] - streamed, left - streamed);
        }
    }
    rates
}
