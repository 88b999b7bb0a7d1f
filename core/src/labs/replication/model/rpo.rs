//! RPO over time, exactly.
//!
//! RPO is the age of the oldest write that has not landed. Where it is above zero, its curve is made of straight
//! `RpoSegment`s, and every statistic is a sum over them. A project's segments rise by one second per second. A log
//! stream's can have any lesser slope, since the oldest byte changes all the time.

use std::ops::Range;

use crate::base::{SimTime, sort_by_rank};

#[derive(Clone, Copy)]
pub(crate) struct RpoSegment {
    pub from: SimTime,
    pub until: SimTime,
    /// RPO at those two times.
    pub ages: [SimTime; 2],
}

/// A segment without its place in time or its direction.
#[derive(Clone, Copy)]
struct AgeSpan {
    low: SimTime,
    high: SimTime,
    length: u64,
}

impl RpoSegment {
    /// The time, if any, during which the next write in time order is the oldest that has not landed. `covered` is when
    /// all earlier writes had landed.
    pub fn next(covered: &mut SimTime, written_at: SimTime, landed_at: SimTime) -> Option<Self> {
        let from = written_at.max(*covered);
        *covered = landed_at.max(*covered);
        (landed_at > from).then(|| Self { from, until: landed_at, ages: [from - written_at, landed_at - written_at] })
    }

    /// The part of the segment in which RPO is over `age`.
    pub fn over(self, age: SimTime) -> Option<Range<SimTime>> {
        let time = SimTime(Some(self.span().time_over(age)).filter(|time| *time > 0)?);
        Some(if self.ages[1] > self.ages[0] { self.until - time..self.until } else { self.from..self.from + time })
    }

    pub fn age_at(self, time: SimTime) -> SimTime {
        let ([first, last], span) = (self.ages, self.span());
        let change = SimTime(scaled((time - self.from).0, (span.high - span.low).0, span.length));
        if last > first { first + change } else { first - change }
    }

    fn span(self) -> AgeSpan {
        let [first, last] = self.ages;
        AgeSpan { low: first.min(last), high: first.max(last), length: (self.until - self.from).0 }
    }
}

impl AgeSpan {
    /// For how many nanoseconds RPO is over `age`.
    fn time_over(self, age: SimTime) -> u64 {
        match () {
            () if age >= self.high => 0,
            () if age <= self.low => self.length,
            () => scaled((self.high - age).0, self.length, (self.high - self.low).0),
        }
    }
}

/// `value` must not exceed `over`. The result is exact for a project's segments.
fn scaled(value: u64, times: u64, over: u64) -> u64 {
    if times == over {
        value
    } else if value == over {
        times
    } else {
        times.min((value as f64 * (times as f64 / over as f64)) as u64)
    }
}

/// The higher of two curves at each time.
pub(super) fn higher(mut curves: [&[RpoSegment]; 2]) -> Vec<RpoSegment> {
    let (mut highest, mut now) = (Vec::<RpoSegment>::new(), SimTime::ZERO);
    // The curve that the last part came from, and how many segments it had left.
    let mut last_source = None;
    while let [Some(a), Some(b)] = curves.map(|curve| curve.first().copied()) {
        now = now.max(a.from.min(b.from));
        let (side, until) = match () {
            () if b.from > now => (0, a.until.min(b.from)),
            () if a.from > now => (1, b.until.min(a.from)),
            () if a.span().low >= b.span().high => (0, a.until.min(b.until)),
            () => {
                let until = a.until.min(b.until);
                let [first, last] = [now, until].map(|at| a.age_at(at).0 as f64 - b.age_at(at).0 as f64);
                let crossing = || now + SimTime((((until - now).0 as f64 * first / (first - last)) as u64).max(1));
                match first * last < 0.0 && crossing() > now + SimTime(1) {
                    true => (usize::from(first < 0.0), crossing().min(until)),
                    false => (usize::from(first + last < 0.0), until),
                }
            }
        };
        let source = Some((side, curves[side].len()));
        match highest.last_mut().filter(|_| last_source == source) {
            Some(part) => (part.until, part.ages[1]) = (until, curves[side][0].age_at(until)),
            None => {
                highest.push(RpoSegment { from: now, until, ages: [now, until].map(|at| curves[side][0].age_at(at)) })
            }
        }
        (now, last_source) = (until, source);
        curves = curves.map(|curve| &curve[usize::from(curve[0].until <= now)..]);
    }
    let cut = |segment: &RpoSegment| {
        let from = segment.from.max(now);
        RpoSegment { from, ages: [segment.age_at(from), segment.ages[1]], ..*segment }
    };
    highest.extend(curves.into_iter().flatten().map(cut));
    highest
}

/// Collects the segments of one table, one system or all systems.
#[derive(Clone, Default)]
pub(super) struct RpoRecorder {
    covered: SimTime,
    spans: Vec<AgeSpan>,
    /// Until an empty standby has the starting data, no goal is met.
    seeded_at: SimTime,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct RpoStats {
    pub max: SimTime,
    pub mean_s: f64,
    pub p95: SimTime,
    /// How long RPO was over the goal, if there is one.
    pub over_goal: Option<SimTime>,
}

impl RpoRecorder {
    pub fn seed(&mut self, landed_at: SimTime) {
        self.seeded_at = self.seeded_at.max(landed_at);
    }

    pub fn add(&mut self, written_at: SimTime, landed_at: SimTime) -> Option<RpoSegment> {
        RpoSegment::next(&mut self.covered, written_at, landed_at).inspect(|segment| self.push(*segment))
    }

    pub fn push(&mut self, segment: RpoSegment) {
        self.spans.push(segment.span());
    }

    pub fn read(self, duration: SimTime, goal: Option<SimTime>) -> RpoStats {
        let doubled = |span: &AgeSpan| u128::from(span.length) * u128::from((span.low + span.high).0);
        let doubled_area: u128 = self.spans.iter().map(doubled).sum();
        let max = self.spans.iter().map(|span| span.high).max().unwrap_or_default();
        RpoStats {
            max,
            mean_s: doubled_area as f64 / (2.0 * duration.0 as f64) / 1e9,
            over_goal: goal.map(|goal| goal.min(self.seeded_at) + SimTime(time_over(&self.spans, goal))),
            p95: least_age_exceeded_for(duration.0 / 20, self.spans, max),
        }
    }
}

fn time_over(spans: &[AgeSpan], age: SimTime) -> u64 {
    spans.iter().map(|span| span.time_over(age)).sum()
}

/// Bisects on whole nanoseconds. A segment with neither end in the narrowing range adds a constant or a straight line
/// to `time_over`, so it is summed once and dropped.
fn least_age_exceeded_for(allowed: u64, mut spans: Vec<AgeSpan>, max: SimTime) -> SimTime {
    const ONE: u128 = 1 << 40;
    if time_over(&spans, SimTime::ZERO) <= allowed {
        return SimTime::ZERO;
    }
    let (mut low, mut high) = (SimTime::ZERO, max);
    // The dropped segments are over `high` for `over_high` nanoseconds. That grows by `slope / ONE` for each nanosecond
    // below `high`.
    let (mut over_high, mut slope) = (0, 0);
    while low < high {
        let middle = SimTime(low.0.midpoint(high.0));
        let dropped = over_high + (slope * u128::from((high - middle).0) / ONE) as u64;
        if dropped + time_over(&spans, middle) <= allowed {
            (high, over_high) = (middle, dropped);
        } else {
            low = middle + SimTime(1);
        }
        spans.retain(|span| {
            let rise = (span.high - span.low).0;
            if span.low >= high {
                over_high += span.length;
            } else if span.low <= low && span.high >= high {
                over_high += span.time_over(high);
                slope += if rise == span.length { ONE } else { u128::from(span.length) * ONE / u128::from(rise) };
            } else {
                return span.high > low;
            }
            false
        });
    }
    low
}

/// The total time that at least one of the ranges covers.
pub(super) fn union(mut ranges: Vec<Range<SimTime>>) -> SimTime {
    sort_by_rank(&mut ranges, |range| range.start.0);
    let mut covered = SimTime::ZERO;
    let segments = ranges.into_iter().filter_map(|range| RpoSegment::next(&mut covered, range.start, range.end));
    SimTime(segments.map(|segment| (segment.until - segment.from).0).sum())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::random::Stream;

    #[test]
    fn the_percentile_is_the_first_age_that_a_full_search_finds() {
        let mut stream = Stream::new(1, &[]);
        let mut below = |most: f64| SimTime((stream.uniform() * most) as u64);
        for _ in 0..500 {
            let ages: Vec<_> = (0..12)
                .map(|_| (below(60.0), below(40.0)))
                .map(|(low, rise)| AgeSpan { low, high: low + rise, length: rise.0 })
                .collect();
            let allowed = below(300.0).0;
            let searched = (0..).map(SimTime).find(|age| time_over(&ages, *age) <= allowed);
            assert_eq!(Some(least_age_exceeded_for(allowed, ages, SimTime(100))), searched);
        }
    }
}
