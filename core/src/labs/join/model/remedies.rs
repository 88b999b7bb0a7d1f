//! Fixes that change the tables, the query or Spark's settings, and not only the plan. Each is a run of its own.

use super::adaptive::{MOST_ACCURATE_PARTITIONS, ShuffleSizes};
use super::plan::Route;
use super::{MOST_IMBALANCE, Outcome};
use crate::base::{Bytes, sort_by_rank};
use crate::labs::join::scenario::{Distribution, JoinStrategy};
use crate::labs::join::{Side, key};
use crate::scenario::Patch;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum RemedyKind {
    SeparateNulls,
    LowerThresholds,
    ForceSplit,
    Partitions(u32),
    Replicate(Side),
    DistributeByKey,
    DistributeEvenly(Side),
}

pub(crate) struct Remedy {
    pub kind: RemedyKind,
    pub changes: Vec<Patch>,
    pub run: Outcome,
}

impl Remedy {
    /// New thresholds are no remedy if Spark still splits nothing, nor is a rebuild that leaves the join skewed.
    pub(super) fn helps(&self) -> bool {
        match self.kind {
            RemedyKind::LowerThresholds | RemedyKind::ForceSplit => !self.run.plan().splits.is_empty(),
            RemedyKind::DistributeEvenly(_) => self.run.chosen().is_balanced(),
            _ => true,
        }
    }
}

impl RemedyKind {
    pub fn rebuilds_a_table(self) -> bool {
        matches!(self, Self::Replicate(_) | Self::DistributeByKey | Self::DistributeEvenly(_))
    }
}

type Proposal = (RemedyKind, Vec<Patch>);

/// `task_bytes` is the input that a task can sort in memory, if that is known.
pub(super) fn proposals(run: &Outcome, task_bytes: Option<f64>) -> Vec<Proposal> {
    let of_engine = match run.design().is_spark() {
        true => [split(run), partitions(run, task_bytes), None],
        false => [replicate(run), distribute_by_key(run), distribute_evenly(run)],
    };
    [separate_nulls(run)].into_iter().chain(of_engine).flatten().collect()
}

fn separate_nulls(run: &Outcome) -> Option<Proposal> {
    let is_hashed = |side: &Side| run.plain().plan.routes[*side] == Route::Hashed;
    Side::each().filter(is_hashed).find(|side| run.input.heavy[*side].iter().any(|key| key::has_null(key)))?;
    Some((
        RemedyKind::SeparateNulls,
        run.input.using(JoinStrategy::Redistribute, [Patch::maybe("join.separate_nulls", Some(true))]),
    ))
}

/// Settings under which Spark cuts the largest partition into pieces about as large as the others.
fn split(run: &Outcome) -> Option<Proposal> {
    let (design, plain) = (run.design(), run.plain());
    let is_split_well = run.plans.iter().any(|executed| !executed.plan.splits.is_empty() && executed.is_balanced());
    if plain.is_balanced() || is_split_well || plain.plan.routes != [Route::Hashed; 2] {
        return None;
    }
    let settings = &design.scenario.adaptive;
    let sizes = Side::each()
        .filter(|side| design.may_copy(side.other()))
        .map(|side| ShuffleSizes::new(design, &plain.run.traffic, side));
    let sizes = sizes.max_by_key(|sizes| sizes.largest.to_bits())?;
    let mut changes = Vec::from_iter((!settings.enabled).then(|| Patch::maybe("adaptive.enabled", Some(true))));
    let piece = sizes.median.max(sizes.largest / f64::from(4 * design.cores().unwrap_or(design.nodes)));
    let piece = Bytes(1 << (piece as u128).max(1024).ilog2());
    let lowered = [
        (settings.threshold.0 as f64 >= sizes.largest)
            .then(|| Patch::maybe("adaptive.threshold", Some(Bytes(2 * piece.0).literal()))),
        (settings.factor * sizes.median >= sizes.largest)
            .then(|| Patch::maybe("adaptive.factor", Some(MOST_IMBALANCE))),
        (settings.advisory_size.0 > piece.0).then(|| Patch::maybe("adaptive.advisory_size", Some(piece.literal()))),
    ];
    changes.extend(lowered.into_iter().flatten());
    changes.extend((!design.may_split()).then(|| Patch::maybe("adaptive.force", Some(true))));
    let kind = if design.may_split() { RemedyKind::LowerThresholds } else { RemedyKind::ForceSplit };
    Some((kind, run.input.using(JoinStrategy::Redistribute, changes)))
}

/// More partitions help if cores are idle, or if an ordinary partition does not fit in memory. They split no key.
fn partitions(run: &Outcome, task_bytes: Option<f64>) -> Option<Proposal> {
    let (design, plain) = (run.design(), Some(run.plain()).filter(|plain| plain.plan.routes == [Route::Hashed; 2])?);
    let mut sizes: Vec<_> = plain.tasks.iter().map(|task| task.bytes(design)).collect();
    sort_by_rank(&mut sizes, |size| size.to_bits());
    let too_large = task_bytes.map_or(0.0, |capacity| sizes[(sizes.len() - 1) / 2] / capacity);
    let for_memory = if too_large > 1.0 { design.nodes.saturating_mul((2.0 * too_large).ceil() as u32) } else { 0 };
    let for_cores = design.cores().filter(|cores| *cores > design.nodes).map_or(0, |cores| 2 * cores);
    // With more partitions than the limit, Spark no longer sees which are skewed.
    let count = Some(for_memory.max(for_cores).min(MOST_ACCURATE_PARTITIONS)).filter(|count| *count > design.nodes)?;
    Some((
        RemedyKind::Partitions(count),
        run.input.using(JoinStrategy::Redistribute, [Patch::maybe("cluster.nodes", Some(count))]),
    ))
}

/// An earlier join's result is not a table that could be rebuilt.
fn is_table(run: &Outcome, side: Side) -> bool {
    !run.design().table(side).after_join && !run.design().is_replicated(side)
}

fn replicate(run: &Outcome) -> Option<Proposal> {
    let side = run.input.smaller_copyable_side().filter(|side| is_table(run, *side))?;
    let is_dimension =
        run.input.bytes(side) < run.input.bytes(side.other()) && !run.design().is_replicated(side.other());
    let change = Patch::set(side.path("distributed_by"), "replicated");
    is_dimension.then(|| (RemedyKind::Replicate(side), run.input.using(JoinStrategy::Redistribute, [change])))
}

/// A skewed key would only move the skew to the disks.
fn distribute_by_key(run: &Outcome) -> Option<Proposal> {
    let plain = Some(run.plain()).filter(|plain| plain.is_balanced() && !plain.rests_on_unknown_keys(run.design()))?;
    let is_moved = |side: &Side| {
        plain.plan.routes[*side] == Route::Hashed && is_table(run, *side) && !run.design().table(*side).trim
    };
    let sides = Side::each().filter(is_moved).filter(|side| run.design().table(*side).is_stored_regardless_of_key());
    let changes: Vec<_> = sides.map(|side| Patch::set(side.path("distributed_by"), "key")).collect();
    (!changes.is_empty()).then(|| (RemedyKind::DistributeByKey, run.input.using(JoinStrategy::Redistribute, changes)))
}

/// A table that is joined where it is stored, and is stored unevenly. If that is by the key, the planner can then
/// spread the key, once it has new statistics.
fn distribute_evenly(run: &Outcome) -> Option<Proposal> {
    let chosen = Some(run.chosen()).filter(|chosen| !chosen.is_balanced())?;
    let stays = |side: &Side| chosen.plan.routes[*side] == Route::Stay && is_table(run, *side);
    let side = Side::each().filter(stays).max_by_key(|side| chosen.run.traffic.rows(*side)[chosen.slowest()])?;
    let rebuild = Patch::set(side.path("distributed_by"), "even");
    let changes = match run.design().table(side).distributed_by {
        Distribution::Key => {
            run.input.using(JoinStrategy::Auto, [rebuild, Patch::set(side.path("statistics"), "current")])
        }
        _ => vec![rebuild],
    };
    Some((RemedyKind::DistributeEvenly(side), changes))
}
