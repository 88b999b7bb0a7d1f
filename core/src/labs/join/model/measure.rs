//! What an executed plan costs, and how even it is.

use super::clock::Times;
use super::execute::Execution;
use super::plan::QueryPlan;
use super::planner::CandidatePlan;
use super::router::Traffic;
use super::tasks::{Tasks, tasks};
use crate::labs::join::key::Type;
use crate::labs::join::{Design, Side};
use crate::scenario::Patch;

/// A plan is skewed if its busiest node has more than this many times the mean.
pub(crate) const MOST_IMBALANCE: f64 = 1.5;

/// Spark fails a query that broadcasts this many bytes.
const SPARK_BROADCAST_BYTES: u128 = 8 << 30;

#[derive(Clone, Copy)]
pub(crate) struct OversizedBroadcast {
    pub side: Side,
    pub excess: Oversize,
}

/// Why a table cannot be broadcast.
#[derive(Clone, Copy)]
pub(crate) enum Oversize {
    Memory { bytes: u128 },
    SparkBytes { bytes: u128, limit: u128 },
    SparkRows { rows: u128, limit: u128 },
}

#[derive(Clone, Copy, Default)]
pub(crate) struct NodeLoad {
    pub node: usize,
    pub rows: u128,
}

#[derive(Clone, Copy)]
pub(crate) struct Thread {
    pub node: usize,
    pub rows: u128,
    /// This thread's rows over the mean of all threads.
    pub imbalance: f64,
}

impl Thread {
    /// `rows` holds the rows of each node's busiest thread, and `all_rows` is the sum over all threads.
    pub(super) fn busiest(design: &Design, rows: &[u128], all_rows: u128) -> Self {
        let NodeLoad { node, rows } = busiest(rows.iter().copied());
        Self { node, rows, imbalance: imbalance(rows, all_rows, design.all_threads()) }
    }
}

pub(crate) struct ExecutedPlan {
    pub plan: QueryPlan,
    /// The changes that make the scenario run this plan.
    pub changes: Vec<Patch>,
    /// Whether the scenario, as it stands, lets the planner choose this plan.
    pub is_eligible: bool,
    pub run: Execution,
    /// The node with the most input rows. If partitions are split, only each one's largest task counts.
    pub busiest: NodeLoad,
    pub busiest_thread: u128,
    pub imbalance: f64,
    /// The node with the most input and result rows together.
    pub busiest_work: NodeLoad,
    pub work_imbalance: f64,
    /// The means that the two imbalances compare with.
    pub(super) mean_rows: f64,
    pub(super) mean_work: f64,
    /// The busiest thread by input rows if those are skewed, or else by all work. `None` if a node has one thread.
    pub thread: Option<Thread>,
    pub moved_rows: u128,
    pub moved_bytes: u128,
    /// The side that the hash table is built on, and the hash table's greatest size on a node.
    pub build_side: Side,
    pub build_bytes: u128,
    pub oversized_broadcast: Option<OversizedBroadcast>,
    /// The busiest thread's work plus the network time, both in rows.
    pub cost: f64,
    /// The cost as the planner sees it, without the scenario's observed storage skew.
    pub planned_cost: f64,
    /// The part of the cost that is network time.
    pub(super) network_rows: f64,
    pub(super) tasks: Vec<Tasks>,
    pub times: Option<Times>,
    /// Whether this is the plan of the imported run, on the same cluster and with the same settings.
    pub is_as_observed: bool,
    /// Whether the plan spreads a hot key that a later step then has to gather again.
    pub only_moves_skew: bool,
}

impl ExecutedPlan {
    pub(super) fn new(design: &Design, candidate: CandidatePlan, run: Execution) -> Self {
        let CandidatePlan { plan, changes, is_eligible } = candidate;
        let rows = Side::BOTH.map(|side| run.traffic.rows(side));
        let width = |side: Side| design.table(side).row_width.0;
        let pieces = |side: Side, node: usize| u128::from(plan.split(side, node).pieces);
        let task = |side: Side, node: usize| plan.split(side, node).largest(rows[side][node]);
        let nodes = 0..design.nodes as usize;

        let taken = |node: usize| task(Side::Left, node) + task(Side::Right, node);
        let busiest_work = busiest(nodes.clone().map(|node| taken(node) + largest_result(&plan, &run, node)));
        let busiest = busiest(nodes.clone().map(taken));
        let most = |rows: &[u128]| rows.iter().copied().fold(0, u128::max);
        let (busiest_thread, most_work, planned_work) = match plan.splits.is_empty() {
            true => (most(&run.traffic.busiest_threads), most(&run.traffic.busiest_work), run.traffic.planned_work),
            false => (busiest.rows, busiest_work.rows, busiest_work.rows),
        };
        let (tasks, mut partitions) = tasks(design, &plan, &run.traffic);
        let busiest_thread = match partitions < design.nodes {
            true => tasks.iter().map(Tasks::input_rows).fold(0, u128::max),
            false => busiest_thread,
        };
        // Merging the small partitions does not make a hot one less skewed, unless Spark also splits it.
        if plan.splits.is_empty() {
            partitions = design.nodes;
        }
        // A partition with no task is idle only if a core is.
        if let Some(cores) = design.cores().filter(|_| plan.copied_side().is_some()) {
            partitions = partitions.min(cores.max(tasks.iter().filter(|task| task.work > 0).count() as u32));
        }
        let (all_rows, all_produced) = (rows.iter().flatten().sum(), run.traffic.produced.iter().sum::<u128>());
        let thread = (design.threads > 1).then(|| {
            let copies = run.traffic.everywhere.iter().sum::<u128>() * u128::from(design.all_threads() - design.nodes);
            let input = Thread::busiest(design, &run.traffic.busiest_threads, all_rows + copies);
            let work = Thread::busiest(design, &run.traffic.busiest_work, all_rows + copies + all_produced);
            if input.imbalance > MOST_IMBALANCE { input } else { work }
        });
        let moved = Side::BOTH.map(|side| {
            let reread = nodes.clone().map(|node| rows[side][node] * (pieces(side.other(), node) - 1));
            run.traffic.moved[side] + reread.sum::<u128>()
        });
        let moved_bytes = moved[0] * width(Side::Left) + moved[1] * width(Side::Right);
        let bytes = |side: Side| rows[side].iter().sum::<u128>() * width(side);
        let smaller = if bytes(Side::Left) < bytes(Side::Right) { Side::Left } else { Side::Right };
        let built = plan.copied_side().unwrap_or(smaller);
        let seconds_on_the_wire =
            moved_bytes as f64 * 8.0 / f64::from(design.nodes) / design.scenario.cluster.network.0 as f64;
        let network_rows = seconds_on_the_wire * design.scenario.assumptions.rows_a_second as f64;
        let cost = |work: u128| work as f64 + network_rows;
        Self {
            imbalance: imbalance(busiest.rows, all_rows, partitions),
            work_imbalance: imbalance(busiest_work.rows, all_rows + all_produced, partitions),
            mean_rows: all_rows.max(1) as f64 / f64::from(partitions),
            mean_work: (all_rows + all_produced).max(1) as f64 / f64::from(partitions),
            thread,
            busiest_work,
            moved_rows: moved[0] + moved[1],
            build_side: built,
            build_bytes: nodes.map(|node| task(built, node)).max().unwrap_or(0) * width(built),
            oversized_broadcast: oversized_broadcast(design, &run.traffic),
            cost: cost(most_work),
            planned_cost: cost(planned_work),
            network_rows,
            tasks,
            times: None,
            is_as_observed: false,
            only_moves_skew: false,
            busiest,
            busiest_thread,
            moved_bytes,
            plan,
            changes,
            is_eligible,
            run,
        }
    }

    pub fn is_correct(&self) -> bool {
        self.run.comparison.is_correct()
    }

    pub fn is_balanced(&self) -> bool {
        self.skew() <= MOST_IMBALANCE
    }

    pub fn skew(&self) -> f64 {
        self.imbalance.max(self.work_imbalance).max(self.thread.map_or(1.0, |thread| thread.imbalance))
    }

    /// The busiest thread, if it is over the imbalance limit although no node is.
    pub fn skewed_thread(&self) -> Option<Thread> {
        let are_nodes_even = self.imbalance.max(self.work_imbalance) <= MOST_IMBALANCE;
        self.thread.filter(|thread| are_nodes_even && thread.imbalance > MOST_IMBALANCE)
    }

    /// The node that is over the imbalance limit by its input or by one thread, or else the node with the most work.
    pub fn slowest(&self) -> usize {
        let node = if self.imbalance > MOST_IMBALANCE { self.busiest.node } else { self.busiest_work.node };
        self.skewed_thread().map_or(node, |thread| thread.node)
    }

    /// The result rows of a node, or of its largest task.
    pub fn result_rows(&self, node: usize) -> u128 {
        largest_result(&self.plan, &self.run, node)
    }

    pub(super) fn spills_hash_table(&self, design: &Design, task: &Tasks) -> bool {
        task.rows[self.build_side] * design.table(self.build_side).row_width.0 > design.scenario.cluster.memory.0
    }

    pub fn fits_memory(&self) -> bool {
        self.oversized_broadcast.is_none()
    }
}

/// The side whose broadcast rows do not fit on a node, or are more than Spark allows.
fn oversized_broadcast(design: &Design, traffic: &Traffic) -> Option<OversizedBroadcast> {
    Side::each().find_map(|side| {
        // Spark has no replicated tables, and broadcasts one like any other table.
        let rows = if design.is_spark() { traffic.everywhere[side] } else { traffic.broadcast[side] };
        let (bytes, limit) = (rows * design.table(side).row_width.0, spark_broadcast_rows(design));
        let excess = match design.is_spark() {
            true if bytes >= SPARK_BROADCAST_BYTES => Oversize::SparkBytes { bytes, limit: SPARK_BROADCAST_BYTES },
            true if rows >= limit => Oversize::SparkRows { rows, limit },
            _ if bytes > design.scenario.cluster.memory.0 => Oversize::Memory { bytes },
            _ => return None,
        };
        Some(OversizedBroadcast { side, excess })
    })
}

/// Spark fails a query that broadcasts this many rows. The limit is higher for a key that packs into one long.
fn spark_broadcast_rows(design: &Design) -> u128 {
    let bytes = |column: &Type| match column {
        Type::Smallint => Some(2),
        Type::Int => Some(4),
        Type::Bigint => Some(8),
        _ => None,
    };
    let is_long = design.equality.common.0.iter().map(bytes).sum::<Option<u32>>().is_some_and(|bytes| bytes <= 8);
    if is_long { 512_000_000 } else { (1 << 29) * 2 / 3 }
}

/// The rows of a node's busiest thread. `pinned` holds the rows hashed to each thread, and the rest are shared evenly.
pub(super) fn busiest_thread(rows: u128, pinned: &[u128], threads: u32) -> u128 {
    // A node may be observed to hold fewer rows than the simulation pins to its threads.
    let shared = rows.saturating_sub(pinned.iter().sum());
    rows.min(pinned.iter().max().unwrap_or(&0) + shared.div_ceil(threads.into()))
}

fn largest_result(plan: &QueryPlan, run: &Execution, node: usize) -> u128 {
    Side::each().fold(run.traffic.produced[node], |rows, side| plan.split(side, node).largest(rows))
}

/// The first node that has the most rows.
pub(crate) fn busiest(rows: impl IntoIterator<Item = u128>) -> NodeLoad {
    let loads = rows.into_iter().enumerate().map(|(node, rows)| NodeLoad { node, rows });
    loads.fold(NodeLoad::default(), |most, load| if load.rows > most.rows { load } else { most })
}

/// Max / mean, and at least 1, because the pieces of a split partition can all be smaller than the mean.
pub(super) fn imbalance(busiest: u128, all_rows: u128, nodes: u32) -> f64 {
    (busiest as f64 * f64::from(nodes) / all_rows.max(1) as f64).max(1.0)
}
