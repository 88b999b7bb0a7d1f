//! Percentiles of latency, in bounded memory.

use crate::base::SimTime;

/// Each doubling of time has 2^7 buckets, so values in one bucket differ by under 0.8%.
const BITS: u32 = 7;

#[derive(Clone, Default)]
pub(crate) struct Histogram {
    /// One row of buckets for each doubling. A row is empty until a value falls in it.
    rows: Vec<Vec<LatencyBucket>>,
    count: u64,
    sum: u128,
}

#[derive(Clone, Default)]
struct LatencyBucket {
    count: u64,
    /// The last value added, which represents the whole bucket.
    last: SimTime,
}

impl Histogram {
    pub fn add(&mut self, time: SimTime) {
        let shift = (time.0 | 1 << BITS).ilog2() - BITS;
        let index = (shift << BITS) as usize + (time.0 >> shift) as usize;
        let (row, column) = (index >> BITS, index % (1 << BITS));
        let bucket = match self.rows.get_mut(row).and_then(|row| row.get_mut(column)) {
            Some(bucket) => bucket,
            None => &mut self.open_row(row)[column],
        };
        *bucket = LatencyBucket { count: bucket.count + 1, last: time };
        self.count += 1;
        self.sum += u128::from(time.0);
    }

    #[cold]
    fn open_row(&mut self, row: usize) -> &mut [LatencyBucket] {
        self.rows.resize(self.rows.len().max(row + 1), Vec::new());
        self.rows[row] = vec![LatencyBucket::default(); 1 << BITS];
        &mut self.rows[row]
    }

    pub fn count(&self) -> u64 {
        self.count
    }

    pub fn count_above(&self, time: SimTime) -> u64 {
        self.rows.iter().flatten().filter(|bucket| bucket.last > time).map(|bucket| bucket.count).sum()
    }

    pub fn mean_seconds(&self) -> Option<f64> {
        (self.count > 0).then(|| self.sum as f64 / self.count as f64 / 1e9)
    }

    pub fn percentile(&self, percent: u64) -> Option<SimTime> {
        self.per_mille(10 * percent)
    }

    /// Uses the nearest-rank method.
    pub fn per_mille(&self, thousandths: u64) -> Option<SimTime> {
        let (rank, mut below) = ((self.count * thousandths).div_ceil(1000).max(1), 0);
        self.rows.iter().flatten().find_map(|bucket| {
            below += bucket.count;
            (below >= rank).then_some(bucket.last)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_are_within_one_percent_of_the_nearest_rank() {
        let mut histogram = Histogram::default();
        assert_eq!(histogram.percentile(50), None);
        (1..=9999).for_each(|step| histogram.add(SimTime(step * 1000)));
        histogram.add(SimTime::NEVER);
        for (percent, exact) in [(1, 1e5), (50, 5e6), (99, 9.9e6)] {
            assert!((histogram.percentile(percent).unwrap().0 as f64 / exact - 1.0).abs() < 0.01);
        }
    }
}
