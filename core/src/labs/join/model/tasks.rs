//! The tasks that run a plan: one for each node, or in Spark for each piece of a partition or run of small partitions.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::adaptive::ShuffleSizes;
use super::plan::{QueryPlan, Route};
use super::router::Traffic;
use crate::labs::join::{Design, Side};

/// `count` tasks that are alike.
#[derive(Clone, Copy, Default)]
pub(crate) struct Tasks {
    pub count: u64,
    pub rows: [u128; 2],
    /// The input and result rows of the task's busiest thread.
    pub work: u128,
    /// It is a piece of a split partition.
    pub is_piece: bool,
}

impl Tasks {
    pub fn input_rows(&self) -> u128 {
        self.rows[0] + self.rows[1]
    }

    pub fn bytes(&self, design: &Design) -> f64 {
        Side::each().map(|side| self.rows[side] as f64 * design.table(side).row_width.0 as f64).sum()
    }
}

/// The tasks in the order in which they start, and the number of partitions that are left after coalescing.
pub(super) fn tasks(design: &Design, plan: &QueryPlan, traffic: &Traffic) -> (Vec<Tasks>, u32) {
    let rows = Side::BOTH.map(|side| traffic.rows(side));
    let whole = |node: usize| Tasks {
        count: 1,
        rows: [rows[0][node], rows[1][node]],
        work: traffic.busiest_work[node],
        is_piece: false,
    };
    let is_split = |node: &usize| Side::each().any(|side| plan.split(side, *node).pieces > 1);
    let coalescer = Coalescer::of(design, plan, traffic);
    let (nodes, mut tasks, mut partitions) = (Vec::from_iter(0..design.nodes as usize), Vec::new(), 0);
    for run in nodes.chunk_by(|a, b| !is_split(a) && !is_split(b)) {
        if is_split(&run[0]) {
            tasks.extend(pieces(plan, run[0], whole(run[0]), traffic.produced[run[0]]));
            partitions += 1;
            continue;
        }
        let merged = coalescer.as_ref().map_or_else(|| run.chunks(1).collect(), |coalescer| coalescer.merge(run));
        partitions += merged.len() as u32;
        let add = |sum: Tasks, next: Tasks| Tasks {
            count: 1,
            rows: [sum.rows[0] + next.rows[0], sum.rows[1] + next.rows[1]],
            work: sum.work + next.work,
            is_piece: false,
        };
        tasks.extend(merged.into_iter().filter_map(|nodes| nodes.iter().map(|node| whole(*node)).reduce(add)));
    }
    (tasks, partitions)
}

/// The largest task of a split partition, and then the others.
fn pieces(plan: &QueryPlan, node: usize, whole: Tasks, produced: u128) -> [Tasks; 2] {
    let splits = Side::BOTH.map(|side| plan.split(side, node));
    let rows = Side::BOTH.map(|side| splits[side].largest(whole.rows[side]));
    let result = splits.iter().fold(produced, |rows, split| split.largest(rows));
    let largest = Tasks { count: 1, rows, work: rows[0] + rows[1] + result, is_piece: true };
    let count = splits[0].pieces * splits[1].pieces - 1;
    let rows = Side::BOTH
        .map(|side| (whole.rows[side] * u128::from(splits[side.other()].pieces) - rows[side]) / u128::from(count));
    [largest, Tasks { count, rows, work: rows[0] + rows[1] + (produced - result) / u128::from(count), is_piece: true }]
}

/// Spark's rule that merges neighbouring partitions up to a target size.
struct Coalescer {
    /// Each partition's bytes, of both sides.
    sizes: Vec<f64>,
    target: f64,
    least: f64,
}

impl Coalescer {
    fn of(design: &Design, plan: &QueryPlan, traffic: &Traffic) -> Option<Self> {
        let settings = &design.scenario.adaptive;
        (design.is_spark() && settings.coalesce && plan.routes == [Route::Hashed; 2]).then(|| {
            let [left, right] = Side::BOTH.map(|side| ShuffleSizes::new(design, traffic, side));
            let sizes: Vec<_> = (0..design.nodes as usize).map(|node| left.bytes(node) + right.bytes(node)).collect();
            let tasks = if settings.parallelism_first { design.cores().unwrap_or(design.nodes) } else { 1 };
            let (even, least) = ((sizes.iter().sum::<f64>() / f64::from(tasks)).ceil(), settings.least_size.0 as f64);
            Self { target: even.min(settings.advisory_size.0 as f64).max(least), least, sizes }
        })
    }

    /// A run that would stay under the least size joins the smaller of its two neighbours.
    fn merge<'a>(&self, nodes: &'a [usize]) -> Vec<&'a [usize]> {
        let (mut starts, mut previous, mut open) = (vec![0], 0.0, 0.0);
        for (index, size) in nodes.iter().map(|node| self.sizes[*node]).enumerate() {
            let is_full = starts.last() != Some(&index) && open + size > self.target;
            if is_full && open >= self.least {
                starts.push(index);
                (previous, open) = (open, 0.0);
            } else if is_full && 0.0 < previous && previous < size {
                *starts.last_mut().expect("it is never empty") = index;
                (previous, open) = (previous + open, 0.0);
            }
            open += size;
        }
        starts.truncate(starts.len() - usize::from(open < self.least && previous > 0.0));
        starts.push(nodes.len());
        starts.windows(2).map(|ends| &nodes[ends[0]..ends[1]]).collect()
    }
}

/// When the last task ends, if each starts on the first free core. A task is its time and how many there are of it.
/// The first task on each core takes `warm_up` longer.
pub(super) fn makespan(tasks: &[(f64, u64)], cores: Option<u32>, warm_up: f64) -> f64 {
    let all = tasks.iter().fold(0, |all: u64, task| all.saturating_add(task.1));
    let Some(cores) = cores.map(u64::from).filter(|cores| *cores < all) else {
        return warm_up + tasks.iter().filter(|task| task.1 > 0).map(|task| task.0).fold(0.0, f64::max);
    };
    // Times are never negative, so their bits sort as they do.
    let (mut free, mut whole_waves) = (BinaryHeap::from(vec![Reverse(0); cores as usize]), 0.0);
    for (time, count) in tasks.iter().copied() {
        // Very many pieces keep all cores equally busy.
        let waves = (count / cores).saturating_sub(100);
        whole_waves += waves as f64 * time;
        for _ in 0..count - waves * cores {
            let mut first = free.peek_mut().expect("there is a core");
            first.0 = (f64::from_bits(first.0) + time).to_bits();
        }
    }
    warm_up + whole_waves + f64::from_bits(free.into_iter().map(|end| end.0).max().unwrap_or(0))
}
