//! Bursts of requests, as a clock that runs fast in a burst and slowly between. Arrivals are spaced by that clock, so
//! bursts cost no events and keep the mean rate.

use std::ops::Range;

use crate::base::SimTime;

/// Each period begins with its burst.
#[derive(Clone, Copy)]
pub(crate) struct Bursts {
    /// The share of a period's requests that arrive in its burst.
    pub share: f64,
    pub lasts: SimTime,
    pub every: SimTime,
    /// When one of the periods begins.
    pub at: SimTime,
}

impl Bursts {
    /// The highest rate, as a multiple of the mean.
    pub fn factor(self) -> f64 {
        let time_share = self.lasts.seconds() / self.every.seconds();
        (self.share / time_share).max((1.0 - self.share) / (1.0 - time_share))
    }

    /// Whether the rate is higher in a burst than between them.
    pub fn is_peak(self) -> bool {
        self.share * self.every.seconds() > self.lasts.seconds()
    }

    /// Whether this much sending holds a whole burst.
    pub fn peaks_within(self, length: SimTime) -> bool {
        SimTime(self.at.0 % self.every.0) + self.lasts <= length
    }

    /// Whether this part of the sending time holds half a burst, or lies half within one.
    pub fn meets(self, span: Range<SimTime>) -> bool {
        let bursting_until =
            |time: SimTime| self.lasts.times((time + self.shift()).0 / self.every.0) + self.phase(time).min(self.lasts);
        (bursting_until(span.end) - bursting_until(span.start)).times(2) >= self.lasts.min(span.end - span.start)
    }

    /// How long ago the latest burst began, after this much sending.
    pub fn phase(self, time: SimTime) -> SimTime {
        SimTime((time + self.shift()).0 % self.every.0)
    }

    fn shift(self) -> SimTime {
        SimTime((self.every.0 - self.at.0 % self.every.0) % self.every.0)
    }

    /// The time by which as many requests have followed `start` as the mean rate would send in `gap`.
    pub fn after(self, start: SimTime, gap: SimTime) -> SimTime {
        let shift = self.shift();
        let at_mean_rate = SimTime((self.share * self.every.0 as f64) as u64).min(self.every);
        let even_time = self.stretch(start + shift, self.lasts, at_mean_rate);
        self.stretch(even_time + gap, at_mean_rate, self.lasts) - shift
    }

    /// Stretches each period so that the time `from` within it lands on `to`.
    fn stretch(self, time: SimTime, from: SimTime, to: SimTime) -> SimTime {
        let scaled = |part: SimTime, whole: SimTime, onto: SimTime| {
            SimTime((u128::from(part.0) * u128::from(onto.0)).div_ceil(whole.0.into()) as u64)
        };
        let start = time.floor(self.every);
        match time - start {
            within if within < from => start + scaled(within, from, to),
            within => start + to + scaled(within - from, self.every - from, self.every - to),
        }
    }
}
