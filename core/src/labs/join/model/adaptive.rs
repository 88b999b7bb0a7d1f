//! Spark's adaptive rule, which looks at the sizes that a plain shuffle gave and splits the skewed partitions.
//!
//! Each map task writes one compressed block for each partition. The rule sees the blocks' sizes as the map tasks
//! report them, and can split a partition only between blocks. A task's share of a partition is taken to be its share
//! of the whole shuffle, which is equal for all tasks unless an imported run gives it.

use super::plan::{QueryPlan, Route};
use super::router::Traffic;
use crate::base::sort_by_rank;
use crate::labs::join::{Design, Side};

/// A shuffle's size over its rows' size, unless the scenario gives the former. 4 million rows of 100 B measured 154 MB.
const COMPRESSION: f64 = 0.385;
/// Spark's default for `spark.sql.files.maxPartitionBytes`.
const MAP_TASK_BYTES: u128 = 128 << 20;
const MOST_MAP_TASKS: u128 = 10_000_000;
/// A block's size is reported as the next power of this.
const SIZE_STEP: f64 = 1.1;
/// With more partitions than this, blocks under `ACCURATE_BYTES` are all reported as their mean.
pub(super) const MOST_ACCURATE_PARTITIONS: u32 = 2000;
const ACCURATE_BYTES: f64 = (100 << 20) as f64;

/// How one side of a partition is split into pieces.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Split {
    pub pieces: u64,
    /// The blocks in the largest piece, and in the whole partition. Unequal blocks are counted in bytes.
    most_blocks: u64,
    blocks: u64,
}

impl Split {
    pub const WHOLE: Self = Self { pieces: 1, most_blocks: 1, blocks: 1 };

    /// Spark fills each piece up to the target size. It then merges a piece into the previous one if the two together
    /// are under 1.2 times the target, or if the piece is under 0.2 times the target.
    fn new(blocks: u64, block_bytes: f64, target: f64) -> Self {
        let fits_merged = |blocks: u64| blocks as f64 * block_bytes < 1.2 * target;
        let filled = ((target / block_bytes) as u64).clamp(1, blocks);
        let full = if filled == 1 && fits_merged(2) { 2.min(blocks) } else { filled };
        let left_over = blocks % full;
        let is_merged =
            left_over == 0 || fits_merged(full + left_over) || left_over as f64 * block_bytes < 0.2 * target;
        match is_merged {
            true => Self { pieces: blocks / full, most_blocks: full + left_over, blocks },
            false => Self { pieces: blocks / full + 1, most_blocks: full, blocks },
        }
    }

    /// The same rule for unequal blocks. `written` holds the size of each.
    fn of_blocks(written: impl Iterator<Item = f64>, reported: impl Fn(f64) -> f64, target: f64) -> Self {
        // Each piece's reported size, and then its real one.
        let mut filled: Vec<[f64; 2]> = Vec::new();
        for bytes in written {
            match filled.last_mut().filter(|last| last[0] + reported(bytes) <= target) {
                Some(last) => *last = [last[0] + reported(bytes), last[1] + bytes],
                None => filled.push([reported(bytes), bytes]),
            }
        }
        let mut merged: Vec<[f64; 2]> = Vec::new();
        for piece in filled {
            match merged
                .last_mut()
                .filter(|last| last[0] + piece[0] < 1.2 * target || piece[0].min(last[0]) < 0.2 * target)
            {
                Some(last) => *last = [last[0] + piece[0], last[1] + piece[1]],
                None => merged.push(piece),
            }
        }
        let sizes = || merged.iter().map(|piece| (piece[1] as u64).clamp(1, 1 << 40));
        Self { pieces: merged.len() as u64, most_blocks: sizes().max().unwrap_or(1), blocks: sizes().sum() }
    }

    /// How many of `rows` are in the largest piece.
    pub fn largest(self, rows: u128) -> u128 {
        let (most, all) = (u128::from(self.most_blocks), u128::from(self.blocks));
        rows / all * most + (rows % all * most).div_ceil(all)
    }
}

/// The blocks of one partition, which all have the same size.
struct Blocks {
    count: u64,
    /// As the map tasks report it.
    bytes_each: f64,
    all_written: f64,
}

impl Blocks {
    fn bytes(&self) -> f64 {
        self.count as f64 * self.bytes_each
    }
}

/// The sizes, in bytes, that the rule uses for one side.
pub(crate) struct ShuffleSizes {
    pub map_tasks: u64,
    /// Each map task's share of the bytes. Empty if they are equal.
    shares: Vec<f64>,
    /// The same for the largest partition, if some tasks wrote nothing else.
    shares_of_largest: Vec<f64>,
    averages_blocks: bool,
    partitions: Vec<Blocks>,
    /// The size of the largest partition as the map tasks report it, and as they really wrote it.
    pub largest: f64,
    pub largest_written: f64,
    /// A partition larger than this is skewed.
    pub limit: f64,
    pub median: f64,
    target: f64,
}

impl ShuffleSizes {
    pub fn new(design: &Design, traffic: &Traffic, side: Side) -> Self {
        let (settings, table, rows) = (&design.scenario.adaptive, design.table(side), traffic.rows(side));
        let all_rows = rows.iter().sum::<u128>().max(1);
        let guessed_tasks = (all_rows * table.row_width.0).div_ceil(MAP_TASK_BYTES).min(MOST_MAP_TASKS) as u64;
        let map_tasks = table.map_tasks.unwrap_or(guessed_tasks);
        let blocks = |(rows, all_written): (&u128, f64)| {
            let count = (*rows).min(map_tasks.into()) as u64;
            Blocks { count, bytes_each: all_written / count.max(1) as f64, all_written }
        };
        let written = written_bytes(design, traffic, side);
        let largest_written = written.iter().copied().fold(0.0, f64::max);
        let mut partitions: Vec<_> = rows.iter().zip(written).map(blocks).collect();
        report_sizes(design, &mut partitions);

        let mut sizes: Vec<_> = partitions.iter().map(Blocks::bytes).collect();
        sort_by_rank(&mut sizes, |size| size.to_bits());
        let median = ((sizes[(sizes.len() - 1) / 2] + sizes[sizes.len() / 2]) / 2.0).max(1.0);
        let limit = (settings.threshold.0 as f64).max(median * settings.factor);
        let others = &sizes[..sizes.partition_point(|size| *size <= limit)];
        let target = (settings.advisory_size.0 as f64).max(others.iter().sum::<f64>() / others.len().max(1) as f64);
        let observed = design.observed.as_ref().map(|observed| &observed.join().inputs[side].map_bytes);
        let observed = observed.filter(|bytes| bytes.len() as u64 == map_tasks).map_or(&[][..], Vec::as_slice);
        let all_bytes = observed.iter().map(|bytes| *bytes as f64).sum::<f64>().max(1.0);
        Self {
            shares: observed.iter().map(|bytes| *bytes as f64 / all_bytes).filter(|share| *share > 0.0).collect(),
            shares_of_largest: shares_of_largest(design, side, &rows, observed.len()),
            averages_blocks: design.nodes > MOST_ACCURATE_PARTITIONS,
            largest: sizes[sizes.len() - 1],
            map_tasks,
            partitions,
            largest_written,
            limit,
            median,
            target,
        }
    }

    /// A partition's size as the map tasks report it.
    pub fn bytes(&self, partition: usize) -> f64 {
        self.partitions[partition].bytes()
    }

    fn splits(&self, may_split: bool) -> impl Iterator<Item = Split> {
        self.partitions.iter().map(move |blocks| {
            let is_largest = blocks.all_written == self.largest_written && !self.shares_of_largest.is_empty();
            let shares = if is_largest { &self.shares_of_largest } else { &self.shares };
            match may_split && blocks.bytes() > self.limit {
                true if shares.is_empty() || (self.averages_blocks && !is_largest) => {
                    Split::new(blocks.count, blocks.bytes_each, self.target)
                }
                true => {
                    Split::of_blocks(shares.iter().map(|share| share * blocks.all_written), rounded_up, self.target)
                }
                false => Split::WHOLE,
            }
        })
    }
}

/// A map task that holds only the hot key gives all of its rows to one block, which Spark cannot cut.
fn shares_of_largest(design: &Design, side: Side, rows: &[u128], map_tasks: usize) -> Vec<f64> {
    let exclusive =
        design.observed.as_ref().map_or(0, |observed| observed.join().inputs[side].exclusive_map_tasks as usize);
    if exclusive == 0 || exclusive >= map_tasks {
        return Vec::new();
    }
    let rows_each = rows.iter().sum::<u128>() as f64 / map_tasks as f64;
    let whole = (rows_each / rows.iter().copied().fold(1, u128::max) as f64).min(1.0 / exclusive as f64);
    let other = (1.0 - whole * exclusive as f64) / (map_tasks - exclusive) as f64;
    (0..map_tasks).map(|task| if task < exclusive { whole } else { other }).filter(|share| *share > 0.0).collect()
}

/// The compressed bytes of each partition. The rows of one key compress better than others, as an imported run shows.
fn written_bytes(design: &Design, traffic: &Traffic, side: Side) -> Vec<f64> {
    let (table, [other, hot]) = (design.table(side), &traffic.received[side]);
    let [other_bytes, hot_bytes] =
        design.observed.as_ref().and_then(|observed| observed.row_bytes(side)).unwrap_or([1.0; 2]);
    let weights: Vec<_> =
        other.iter().zip(hot).map(|(other, hot)| *other as f64 * other_bytes + *hot as f64 * hot_bytes).collect();
    let guess = traffic.rows(side).iter().sum::<u128>() as f64 * table.row_width.0 as f64 * COMPRESSION;
    let scale = table.shuffle_bytes.map_or(guess, |all| all.0 as f64) / weights.iter().sum::<f64>().max(1.0);
    weights.into_iter().map(|weight| weight * scale).collect()
}

fn rounded_up(bytes: f64) -> f64 {
    libm::pow(SIZE_STEP, (libm::log(bytes) / libm::log(SIZE_STEP)).ceil())
}

/// Replaces each block's size by the one that its map task reports.
fn report_sizes(design: &Design, partitions: &mut [Blocks]) {
    let is_averaged = |blocks: &Blocks| design.nodes > MOST_ACCURATE_PARTITIONS && blocks.bytes_each < ACCURATE_BYTES;
    let averaged = || partitions.iter().filter(|blocks| is_averaged(blocks));
    let mean = averaged().map(Blocks::bytes).sum::<f64>() / averaged().map(|blocks| blocks.count as f64).sum::<f64>();
    for blocks in partitions.iter_mut().filter(|blocks| blocks.count > 0) {
        blocks.bytes_each = match is_averaged(blocks) {
            true => mean,
            false => rounded_up(blocks.bytes_each),
        };
    }
}

/// The plain plan with its skewed partitions split, if the rule splits any. It needs a shuffle on both sides.
pub(super) fn split(design: &Design, plain: &QueryPlan, traffic: &Traffic) -> Option<QueryPlan> {
    let sizes = Side::BOTH.map(|side| ShuffleSizes::new(design, traffic, side));
    let [left, right] = Side::BOTH.map(|side| sizes[side].splits(design.may_copy(side.other())));
    let plan = QueryPlan { splits: left.zip(right).map(Into::into).collect(), is_adaptive: true, ..plain.clone() };
    (plain.routes == [Route::Hashed; 2] && design.may_split() && plan.split_tasks().next().is_some()).then_some(plan)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_closed_form_splits_as_a_walk_over_the_blocks_does() {
        for (blocks, bytes) in (1..60).flat_map(|blocks| (1..150).map(move |bytes| (blocks, f64::from(bytes)))) {
            let walked = Split::of_blocks((0..blocks).map(|_| bytes), |bytes| bytes, 101.0);
            let [closed, walked] =
                [Split::new(blocks, bytes, 101.0), walked].map(|split| (split.pieces, split.largest(1 << 30)));
            assert_eq!(closed, walked, "{blocks} of {bytes}");
        }
    }
}
