//! The time that a component itself spends on a request.

use crate::base::random::{Stream, Z99};
use crate::base::{Problem, SimTime};
use crate::labs::recovery::scenario::WorkFields;

/// The distribution of a component's own processing time for one request.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct WorkTime {
    usual: Peak,
    /// This share of the requests takes the slow time instead.
    pub slow_share: f64,
    slow: Peak,
}

#[derive(Clone, Copy, PartialEq)]
enum Peak {
    Fixed(SimTime),
    Exponential(SimTime),
    LogNormal { median: SimTime, sigma: f64 },
}

const BATCH: usize = 16;

/// A component's next log-normal times. The processor overlaps their logarithms if they are drawn together.
#[derive(Clone)]
#[repr(C)]
pub(crate) struct DrawnAhead {
    next: u8,
    len: u8,
    times: [f64; BATCH],
}

impl DrawnAhead {
    /// Draws ahead only if that cannot change a draw: when the component's random times all have one distribution.
    pub fn new<'a>(works: impl Iterator<Item = &'a WorkTime>) -> Self {
        let mut random = works.filter(|work| work.slow_share > 0.0 || !matches!(work.usual, Peak::Fixed(_)));
        let is_one = random.next().is_some_and(|first| first.slow_share == 0.0 && random.all(|work| work == first));
        let len = if is_one { BATCH as u8 } else { 1 };
        Self { next: len, len, times: [0.0; BATCH] }
    }

    #[inline(always)]
    fn take(&mut self, median: SimTime, sigma: f64, stream: &mut Stream) -> f64 {
        if self.next == self.len {
            self.refill(median, sigma, stream);
        }
        self.next += 1;
        self.times[usize::from(self.next - 1)]
    }

    #[inline(never)]
    fn refill(&mut self, median: SimTime, sigma: f64, stream: &mut Stream) {
        let times = &mut self.times[..self.len.into()];
        times.fill_with(|| stream.normal());
        times.iter_mut().for_each(|time| *time = median.0 as f64 * libm::exp(sigma * *time));
        self.next = 0;
    }
}

impl WorkTime {
    pub(super) fn fixed(time: SimTime) -> Self {
        Self { usual: Peak::Fixed(time), slow_share: 0.0, slow: Peak::Fixed(time) }
    }

    pub(super) fn read(fields: &WorkFields) -> Result<Self, Problem> {
        let usual = Peak::read(fields).map_err(|problem| problem.within("work"))?;
        let Some(fields) = &fields.slow else { return Ok(Self { usual, slow_share: 0.0, slow: usual }) };
        let slow = Peak::log_normal(fields.p50, fields.p99.unwrap_or(fields.p50));
        Ok(Self { usual, slow_share: fields.share.0, slow: slow.map_err(|it| it.within("slow").within("work"))? })
    }

    /// Draws a processing time, in nanoseconds.
    #[inline(always)]
    pub fn draw(&self, stream: &mut Stream, ahead: &mut DrawnAhead) -> f64 {
        let is_slow = self.slow_share > 0.0 && stream.uniform() < self.slow_share;
        match *if is_slow { &self.slow } else { &self.usual } {
            Peak::Fixed(time) => time.0 as i64 as f64,
            Peak::Exponential(mean) => stream.quick_exponential() * mean.0 as i64 as f64,
            Peak::LogNormal { median, sigma } => ahead.take(median, sigma, stream),
        }
    }

    /// The 99th percentile of the slower peak.
    pub fn p99(&self) -> SimTime {
        self.usual.p99().max(if self.slow_share > 0.0 { self.slow.p99() } else { SimTime::ZERO })
    }

    /// The standard deviation over the mean.
    pub fn variation(&self) -> f64 {
        if self.slow_share == 0.0 {
            return self.usual.variation();
        }
        let square = |number: f64| number * number;
        let second_moment = self.mixed(|peak| square(peak.mean_seconds()) * (1.0 + square(peak.variation())));
        (second_moment / square(self.mean_seconds()) - 1.0).max(0.0).sqrt()
    }

    pub fn mean_seconds(&self) -> f64 {
        self.mixed(Peak::mean_seconds)
    }

    fn mixed(&self, value: impl Fn(Peak) -> f64) -> f64 {
        (1.0 - self.slow_share) * value(self.usual) + self.slow_share * value(self.slow)
    }
}

impl Peak {
    fn read(fields: &WorkFields) -> Result<Self, Problem> {
        match (fields.fixed, fields.exponential, fields.p50, fields.p99) {
            (time, None, None, None) => Ok(Self::Fixed(time.unwrap_or_default())),
            (None, Some(mean), None, None) => Ok(Self::Exponential(mean)),
            (None, None, Some(median), Some(p99)) => Self::log_normal(median, p99),
            _ => Err(problem!(
                "Give one of: fixed, exponential, or both p50 and p99.",
                "请三选一：fixed、exponential，或同时填写 p50 和 p99。"
            )),
        }
    }

    fn log_normal(median: SimTime, p99: SimTime) -> Result<Self, Problem> {
        if p99 < median {
            return Err(problem!("The 99th percentile cannot be under the median.", "99 分位不能小于中位数。"));
        }
        Ok(Self::LogNormal { median, sigma: libm::log(p99.seconds() / median.seconds()) / Z99 })
    }

    fn p99(self) -> SimTime {
        SimTime::from_seconds(match self {
            Self::Fixed(time) => time.seconds(),
            Self::Exponential(mean) => mean.seconds() * libm::log(100.0),
            Self::LogNormal { median, sigma } => median.seconds() * libm::exp(sigma * Z99),
        })
    }

    fn variation(self) -> f64 {
        match self {
            Self::Fixed(_) => 0.0,
            Self::Exponential(_) => 1.0,
            Self::LogNormal { sigma, .. } => (libm::exp(sigma * sigma) - 1.0).sqrt(),
        }
    }

    fn mean_seconds(self) -> f64 {
        match self {
            Self::Fixed(time) | Self::Exponential(time) => time.seconds(),
            Self::LogNormal { median, sigma } => median.seconds() * libm::exp(sigma * sigma / 2.0),
        }
    }
}
