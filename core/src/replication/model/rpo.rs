//! RPO over time, exactly.
//!
//! RPO is the age of the oldest write that has not landed, so it is zero or it climbs a second a second. Each climb
//! is a `Ramp`, and every statistic is a sum over ramps.

use crate::units::SimTime;

/// While one write is the oldest at risk.
#[derive(Clone, Copy)]
pub(crate) struct Ramp {
    pub written_at: SimTime,
    pub from: SimTime,
    pub until: SimTime,
}

impl Ramp {
    /// The ramps of writes that are given in time order, each with the time at which it landed.
    pub fn all(writes: impl Iterator<Item = (SimTime, SimTime)>, end: SimTime) -> impl Iterator<Item = Self> {
        let mut covered = SimTime::ZERO;
        writes.filter_map(move |(written_at, landed_at)| {
            let ramp = Self { written_at, from: written_at.max(covered), until: landed_at.min(end) };
            covered = covered.max(ramp.until);
            (ramp.until > ramp.from).then_some(ramp)
        })
    }

    /// The part in which RPO is over `age`, as a start and an end.
    pub fn over(self, age: SimTime) -> Option<(SimTime, SimTime)> {
        let from = self.from.max(self.written_at + age);
        (from < self.until).then_some((from, self.until))
    }

    pub fn ages(self) -> (SimTime, SimTime) {
        (self.from - self.written_at, self.until - self.written_at)
    }
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Exposure {
    pub max: SimTime,
    pub mean_s: f64,
    pub p95: SimTime,
    /// How long RPO was over the goal, if there is one.
    pub over_goal: Option<SimTime>,
}

impl Exposure {
    pub fn of(ramps: &[Ramp], duration: SimTime, goal: Option<SimTime>) -> Self {
        let ages: Vec<_> = ramps.iter().map(|ramp| ramp.ages()).collect();
        let doubled_area: u128 =
            ages.iter().map(|(low, high)| u128::from((*high - *low).0) * u128::from((*high + *low).0)).sum();
        let max = ages.iter().map(|ages| ages.1).max().unwrap_or_default();
        Self {
            max,
            mean_s: doubled_area as f64 / (2.0 * duration.0 as f64) / 1e9,
            over_goal: goal.map(|goal| time_over(&ages, goal)),
            p95: least_age_exceeded_for(SimTime(duration.0 / 20), ages, max),
        }
    }
}

fn time_over(ages: &[(SimTime, SimTime)], age: SimTime) -> SimTime {
    SimTime(ages.iter().map(|(low, high)| (*high - age.max(*low)).0).sum())
}

/// Bisects on whole nanoseconds. Ramps that the narrowing range has left behind are summed once and dropped.
fn least_age_exceeded_for(allowed: SimTime, mut ages: Vec<(SimTime, SimTime)>, max: SimTime) -> SimTime {
    let (mut low, mut high, mut above) = (SimTime::ZERO, max, SimTime::ZERO);
    while low < high {
        let middle = SimTime(low.0.midpoint(high.0));
        if above + time_over(&ages, middle) <= allowed {
            high = middle;
        } else {
            low = middle + SimTime(1);
        }
        ages.retain(|(from, until)| {
            if *from >= high {
                above += *until - *from;
            }
            *from < high && *until > low
        });
    }
    low
}

/// The time that at least one of the stretches covers.
pub(super) fn union(mut stretches: Vec<(SimTime, SimTime)>) -> SimTime {
    stretches.sort_unstable();
    Ramp::all(stretches.into_iter(), SimTime::NEVER).fold(SimTime::ZERO, |sum, ramp| sum + (ramp.until - ramp.from))
}
