//! Random streams that are the same on every platform.

use std::sync::LazyLock;

use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};
use xxhash_rust::xxh64::xxh64;

/// The standard normal distribution's 99th percentile.
pub(crate) const Z99: f64 = 2.326_347_874_040_841;

/// Where the tail of a ziggurat of 256 layers begins.
const TAIL: f64 = 7.697_117_470_131_05;

/// The widths of the ziggurat's layers, which have equal areas under e^-x, from the base up.
static WIDTHS: LazyLock<[f64; 257]> = LazyLock::new(|| {
    let (mut widths, area) = ([0.0; 257], (TAIL + 1.0) * libm::exp(-TAIL));
    (widths[0], widths[1]) = (TAIL + 1.0, TAIL);
    (2..256).for_each(|layer| widths[layer] = -libm::log(area / widths[layer - 1] + libm::exp(-widths[layer - 1])));
    widths
});

/// One source of randomness. It is keyed by names, so that changing the rest of a design leaves it alone.
#[derive(Clone)]
pub(crate) struct Stream(Xoshiro256PlusPlus);

impl Stream {
    pub fn new(seed: u64, names: &[&str]) -> Self {
        let key = names.iter().fold(seed, |key, name| xxh64(name.as_bytes(), key));
        Self(Xoshiro256PlusPlus::seed_from_u64(key))
    }

    /// Uniform in [0, 1).
    pub fn uniform(&mut self) -> f64 {
        (self.0.next_u64() >> 11) as f64 / (1u64 << 53) as f64
    }

    /// With a mean of 1, by Marsaglia and Tsang's ziggurat: 98 draws in 100 need no logarithm.
    #[inline(always)]
    pub(crate) fn quick_exponential(&mut self) -> f64 {
        let bits = self.0.next_u64();
        let (widths, layer) = (&*WIDTHS, bits as u8 as usize);
        let value = (bits >> 11) as f64 / (1u64 << 53) as f64 * widths[layer];
        if value < widths[layer + 1] { value } else { self.at_the_edge(layer, value) }
    }

    #[cold]
    fn at_the_edge(&mut self, layer: usize, value: f64) -> f64 {
        let [floor, ceiling] = [layer, layer + 1].map(|layer| libm::exp(-WIDTHS[layer]));
        match layer {
            0 => TAIL + self.exponential(1.0),
            _ if floor + (ceiling - floor) * self.uniform() < libm::exp(-value) => value,
            _ => self.quick_exponential(),
        }
    }

    /// Standard normal, by Box and Muller's method.
    pub(crate) fn normal(&mut self) -> f64 {
        self.exponential(2.0).sqrt() * libm::cos(std::f64::consts::TAU * self.uniform())
    }

    pub(crate) fn exponential(&mut self, mean: f64) -> f64 {
        -mean * libm::log(1.0 - self.uniform())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_ziggurat_is_exponential_from_its_top_to_its_tail() {
        let mut stream = Stream::new(1, &[]);
        let draws: Vec<_> = (0..2_000_000).map(|_| stream.quick_exponential()).collect();
        for bar in [0.01, 0.05, 0.5, 1.0, 3.0, 7.0, 9.0] {
            let (share, count) = (libm::exp(-bar), draws.iter().filter(|draw| **draw > bar).count() as f64);
            assert!((count - 2e6 * share).abs() < 4.0 * (2e6 * share * (1.0 - share)).sqrt(), "{bar}: {count}");
        }
    }
}
