//! Estimates the partitions that Spark merged into one task. The log gives only their sum.
//!
//! Hashing gives ordinary partitions about the same rows, and so the same ratio between the two sides. A task with
//! too many rows on one side for that ratio holds a hot key, and its other side tells how many partitions it read.
//! The surplus goes to one partition.

use super::partitions::Group;
use crate::labs::join::Side;
use crate::labs::join::key::hash::spark_null_partition;
use crate::labs::join::observed::{JoinKind, ObservedJoin, Partition, SparkSettings};

struct Estimate {
    /// The rows that are not a hot key's, counted on the smaller side.
    ordinary: f64,
    /// Of the left and the right side.
    is_hot: [bool; 2],
    most_partitions: usize,
}

pub(super) fn undo(groups: &[Group], join: &ObservedJoin, settings: &SparkSettings, cores: u32) -> Vec<Partition> {
    let nodes = join.nodes as usize;
    if groups.len() >= nodes {
        // There are more only if a split was not recognised.
        return groups.iter().map(|group| group.total).filter(|_| groups.len() == nodes).collect();
    }
    let rows = |side: usize| groups.iter().map(|group| group.total.rows[side]).sum::<u64>();
    let large = usize::from(rows(1) > rows(0));
    let limit = SizeLimit::new(groups, nodes, settings, cores);
    let ratio = usual_ratio(groups, large, &limit);
    let estimates: Vec<_> = groups.iter().map(|group| estimate(group, large, ratio, &limit, join.kind)).collect();
    let (counts, unit) = apportion(&estimates, nodes);

    let usual_rows = [0, 1].map(|side| if side == large { unit * ratio } else { unit });
    let row_bytes = [0, 1].map(|side| {
        let even = groups.iter().zip(&estimates).filter(|(_, it)| !it.is_hot[side]).map(|(group, _)| group.total);
        let (bytes, rows) = even.fold((0, 0), |sum, total| (sum.0 + total.bytes[side], sum.1 + total.rows[side]));
        (rows > 0).then(|| bytes as f64 / rows as f64)
    });
    let per_row = |group: &Group| group.total.output_rows as f64 / group.total.rows[large].max(1) as f64;
    let least_output = groups.iter().filter(|group| group.total.rows[large] > 0).map(per_row).fold(f64::MAX, f64::min);
    let (mut partitions, mut hottest) = (Vec::new(), None);
    for ((group, estimate), count) in groups.iter().zip(&estimates).zip(counts) {
        let (total, others) = (group.total, count as u64 - 1);
        let mut usual = Partition::default();
        for side in 0..2 {
            let (rows, bytes) = (total.rows[side] / count as u64, total.bytes[side] / count as u64);
            (usual.rows[side], usual.bytes[side]) = (rows, bytes);
            if estimate.is_hot[side] {
                usual.rows[side] = rows.min(usual_rows[side] as u64);
                let width = row_bytes[side].unwrap_or(bytes as f64 / rows.max(1) as f64);
                usual.bytes[side] = bytes.min((usual.rows[side] as f64 * width) as u64);
            }
            if estimate.is_hot[side] && join.kind.keeps_unmatched(Side::BOTH[side]) {
                hottest = hottest.max(Some((total.rows[side], partitions.len(), count)));
            }
        }
        let side = if estimate.is_hot[1 - large] { 1 - large } else { large };
        let output_rows = total.output_rows as f64 * usual.rows[side] as f64 / total.rows[side].max(1) as f64;
        usual.output_rows = (output_rows as u64).min(total.output_rows / count as u64);
        // A key that is frequent on both sides may show only in the result.
        let expected = least_output * usual.rows[large] as f64;
        let has_hot_output = usual.output_rows as f64 > 2.0 * expected + 10.0;
        usual.output_rows = if has_hot_output { expected as u64 } else { usual.output_rows };
        partitions.extend(spread(total, usual, others, estimate.is_hot, has_hot_output));
    }
    partitions.resize(nodes, Partition::default());
    // The hot partition's place is known only roughly. If that narrow range holds NULL's partition, it is likely that one.
    if let Some((_, first, count)) = hottest.filter(|(.., count)| *count <= (nodes / 8).max(1)) {
        let (null, error) = (spark_null_partition(join.nodes), nodes / 100);
        if (first.saturating_sub(error)..first + count + error).contains(&null) {
            partitions.swap(first, null);
        }
    }
    partitions
}

/// The first partition takes a hot side's surplus. What rounding leaves of an even side is dealt out row by row.
fn spread(
    total: Partition,
    usual: Partition,
    others: u64,
    is_hot: [bool; 2],
    has_hot_output: bool,
) -> impl Iterator<Item = Partition> {
    (0..=others).map(move |index| {
        let part = |total: u64, usual: u64, is_hot: bool| {
            let left = total - usual * (others + 1);
            match is_hot {
                true => usual + if index == 0 { left } else { 0 },
                false => usual + left / (others + 1) + u64::from(index < left % (others + 1)),
            }
        };
        Partition {
            rows: [0, 1].map(|side| part(total.rows[side], usual.rows[side], is_hot[side])),
            bytes: [0, 1].map(|side| part(total.bytes[side], usual.bytes[side], is_hot[side])),
            output_rows: part(total.output_rows, usual.output_rows, has_hot_output || is_hot != [false; 2]),
        }
    })
}

/// The larger side's rows for each of the smaller's: the ratio that the tasks with the most ordinary rows agree on.
/// Hot keys are mostly on the larger side, so the lowest ratio needs no second task to agree.
fn usual_ratio(groups: &[Group], large: usize, limit: &SizeLimit) -> f64 {
    let totals = [0, 1].map(|side| groups.iter().map(|group| group.total.rows[side]).sum::<u64>().max(1) as f64);
    // Tasks beyond the limit may hold equally hot keys, and so agree on a wrong ratio.
    let has_merged = groups.iter().any(|group| !group.is_split && bytes_of(group) <= limit.bytes);
    let is_usual = |group: &&Group| !group.is_split && (bytes_of(group) <= limit.bytes || !has_merged);
    let mut rows: Vec<_> =
        groups.iter().filter(is_usual).map(|it| it.total.rows.map(|rows| rows.max(1) as f64)).collect();
    let ratio = |rows: &[f64; 2]| rows[large] / rows[1 - large];
    rows.sort_by(|a, b| ratio(a).total_cmp(&ratio(b)));
    let share = |rows: &[f64; 2]| (rows[0] / totals[0]).min(rows[1] / totals[1]);
    let (mut usual, mut most, mut weight, mut end) = (1.0, 0.0, 0.0, 0);
    for start in 0..rows.len() {
        // Ordinary tasks agree to within the noise of hashing. Tasks with hot keys do so only by chance.
        let highest = ratio(&rows[start]) * (1.01 + 4.0 / rows[start][1 - large].sqrt()).min(1.2);
        while rows.get(end).is_some_and(|next| ratio(next) <= highest) {
            (weight, end) = (weight + share(&rows[end]), end + 1);
        }
        if weight > most && (start == 0 || end - start > 1) {
            (usual, most) = (ratio(&rows[(start + end - 1) / 2]), weight);
        }
        weight -= share(&rows[start]);
    }
    usual
}

/// Spark merges up to a target size. A larger task is one partition, with neighbours below the minimum size at most.
struct SizeLimit {
    bytes: f64,
    partitions_beyond: usize,
}

impl SizeLimit {
    fn new(groups: &[Group], nodes: usize, settings: &SparkSettings, cores: u32) -> Self {
        let mut sizes: Vec<_> = groups.iter().map(bytes_of).collect();
        sizes.sort_by(f64::total_cmp);
        let (minimum, mut target) = (settings.min_partition_bytes as f64, settings.advisory_bytes as f64);
        if settings.is_parallelism_first {
            // Spark may have divided more bytes, or by fewer cores. The usual task then shows the target.
            target = target.min((sizes.iter().sum::<f64>() / f64::from(cores)).max(sizes[sizes.len() / 2]));
        }
        let bytes = if settings.coalesces { 1.1 * target.max(minimum) + 2.0 * minimum } else { f64::INFINITY };
        let usual = sizes.iter().filter(|size| **size <= bytes).sum::<f64>() / nodes as f64;
        let neighbours = if usual > 0.0 { 2.0 * (minimum / usual).floor() } else { 0.0 };
        Self { bytes, partitions_beyond: (1.0 + neighbours).min(nodes as f64) as usize }
    }
}

fn bytes_of(group: &Group) -> f64 {
    group.total.bytes.iter().sum::<u64>() as f64
}

fn estimate(group: &Group, large: usize, ratio: f64, limit: &SizeLimit, kind: JoinKind) -> Estimate {
    let rows = group.total.rows;
    let (by_large, by_small) = (rows[large] as f64 / ratio, rows[1 - large] as f64);
    // Three standard deviations of a count of hashed keys.
    let noise = 3.0 * (by_large.min(by_small) + 1.0).sqrt();
    let mut is_hot = [false; 2];
    (is_hot[large], is_hot[1 - large]) = (by_large > by_small + noise, by_small > by_large + noise);
    let ordinary = if is_hot[large] { by_small } else { by_large };
    // If every row found a partner, the keys are no more than the smaller side's rows.
    let is_matched = matches!(kind, JoinKind::Inner | JoinKind::Semi) && group.total.output_rows >= rows[large];
    let mut most_partitions = rows[if is_matched { 1 - large } else { large }].clamp(1, u32::MAX.into()) as usize;
    if group.is_split || bytes_of(group) > limit.bytes {
        most_partitions = most_partitions.min(if group.is_split { 1 } else { limit.partitions_beyond });
        is_hot = if is_hot == [false; 2] { [true; 2] } else { is_hot };
    }
    Estimate { ordinary, is_hot, most_partitions }
}

/// The partitions of each group, and the ordinary rows of one partition. Any partitions left over were empty.
fn apportion(estimates: &[Estimate], nodes: usize) -> (Vec<usize>, f64) {
    let share = |it: &Estimate, unit: f64| (it.ordinary / unit).clamp(1.0, it.most_partitions as f64);
    let (mut low, mut high) = (1e-9, estimates.iter().map(|it| it.ordinary).fold(1.0, f64::max));
    for _ in 0..100 {
        let unit = (low * high).sqrt();
        let is_too_many = estimates.iter().map(|it| share(it, unit)).sum::<f64>() > nodes as f64;
        (low, high) = if is_too_many { (unit, high) } else { (low, unit) };
    }
    // Rounding the running sum keeps each group near its true place.
    let (mut reached, mut given) = (0.0, 0);
    let counts = estimates.iter().enumerate().map(|(index, estimate)| {
        reached += share(estimate, high);
        let room = nodes - given - (estimates.len() - 1 - index);
        let count = (f64::round(reached) as usize).saturating_sub(given).clamp(1, room.min(estimate.most_partitions));
        given += count;
        count
    });
    (counts.collect(), high)
}
