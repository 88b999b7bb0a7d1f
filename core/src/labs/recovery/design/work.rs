//! The time that a component itself spends on a request.

use crate::base::random::Stream;
use crate::base::{Problem, SimTime};
use crate::labs::recovery::scenario::WorkFields;

/// The distribution of a component's own processing time for one request.
#[derive(Clone, Copy)]
pub(crate) enum WorkTime {
    None,
    Fixed(SimTime),
    Exponential(SimTime),
    LogNormal { median: SimTime, sigma: f64 },
}

/// The standard normal distribution's 99th percentile.
const Z99: f64 = 2.326_347_874_040_841;

impl WorkTime {
    pub(super) fn read(fields: &WorkFields) -> Result<Self, Problem> {
        let cause = match (fields.fixed, fields.exponential, fields.p50, fields.p99) {
            (None, None, None, None) => return Ok(Self::None),
            (Some(time), None, None, None) => return Ok(Self::Fixed(time)),
            (None, Some(mean), None, None) => return Ok(Self::Exponential(mean)),
            (None, None, Some(median), Some(p99)) if p99 >= median => {
                return Ok(Self::LogNormal { median, sigma: libm::log(p99.seconds() / median.seconds()) / Z99 });
            }
            (None, None, Some(_), Some(_)) => {
                say!("The 99th percentile cannot be under the median.", "99 分位不能小于中位数。")
            }
            _ => say!(
                "Give one of: fixed, exponential, or both p50 and p99.",
                "请三选一：fixed、exponential，或同时填写 p50 和 p99。"
            ),
        };
        Err(Problem::new(cause).within("work"))
    }

    /// Draws a processing time, in nanoseconds.
    #[inline(always)]
    pub fn draw(self, stream: &mut Stream) -> f64 {
        match self {
            Self::None => 0.0,
            Self::Fixed(time) => time.0 as f64,
            Self::Exponential(mean) => stream.quick_exponential() * mean.0 as i64 as f64,
            Self::LogNormal { median, sigma } => median.0 as f64 * libm::exp(sigma * stream.normal()),
        }
    }

    pub fn p99(self) -> SimTime {
        SimTime::from_seconds(match self {
            Self::None | Self::Fixed(_) => self.mean_seconds(),
            Self::Exponential(mean) => mean.seconds() * libm::log(100.0),
            Self::LogNormal { median, sigma } => median.seconds() * libm::exp(sigma * Z99),
        })
    }

    /// The standard deviation over the mean.
    pub fn variation(self) -> f64 {
        match self {
            Self::None | Self::Fixed(_) => 0.0,
            Self::Exponential(_) => 1.0,
            Self::LogNormal { sigma, .. } => (libm::exp(sigma * sigma) - 1.0).sqrt(),
        }
    }

    pub fn mean_seconds(self) -> f64 {
        match self {
            Self::None => 0.0,
            Self::Fixed(time) | Self::Exponential(time) => time.seconds(),
            Self::LogNormal { median, sigma } => median.seconds() * libm::exp(sigma * sigma / 2.0),
        }
    }
}
