//! From a join's tasks to the partitions that they read, with the rows of unfinished tasks estimated.

use super::record::UnfinishedTask;
use super::splits::{self, Grid};
use crate::labs::join::observed::Partition;

/// The tasks of a join that shuffles at least one side.
pub(super) struct Shuffle {
    pub slots: Vec<Slot>,
    pub sides: [SideFacts; 2],
    pub skew_threshold_bytes: u64,
    /// Both sides read one exchange, so each side's share of a task's figures is only an estimate.
    pub is_self_join: bool,
}

/// One task, whether or not it has run.
pub(super) struct Slot {
    pub reads: Option<[Read; 2]>,
    pub output_rows: u64,
    /// Spark logs these only if it split or merged partitions.
    pub planned_bytes: [Option<u64>; 2],
    pub attempt: Option<UnfinishedTask>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Read {
    pub rows: u64,
    pub bytes: u64,
    pub blocks: u64,
}

impl Read {
    pub fn scaled(self, share: f64) -> Self {
        let scale = |count: u64| (count as f64 * share).round() as u64;
        Self { rows: scale(self.rows), bytes: scale(self.bytes), blocks: (self.blocks as f64 * share) as u64 }
    }
}

pub(super) struct SideFacts {
    /// What the map tasks wrote, with their number as its blocks.
    pub written: Option<Read>,
    pub split_partitions: Option<u64>,
    pub splits: Option<u64>,
}

/// One partition that was split, or the partitions that one task read.
pub(super) struct Group {
    pub total: Partition,
    pub is_split: bool,
}

pub(super) struct Undone {
    pub groups: Vec<Group>,
    /// The rows that the unfinished tasks have to read.
    pub unread_rows: u64,
    /// The rows of the largest of those tasks.
    pub largest_unfinished: u64,
}

/// A part of one side that one or more tasks read.
struct Piece {
    read: Option<Read>,
    planned_bytes: Option<u64>,
    attempt: Option<UnfinishedTask>,
}

/// Gives `None` if nothing tells how the rows are spread.
pub(super) fn undo_splits(shuffle: Shuffle) -> Option<Undone> {
    let slots = &shuffle.slots;
    slots.iter().find(|slot| slot.reads.is_some() || slot.planned_bytes != [None; 2])?;
    let grids = splits::find(&shuffle);
    let mut sides = [0, 1].map(|side| complete(pieces(slots, &grids, side), shuffle.sides[side].written).into_iter());
    let larger = |rows: [u64; 2]| rows[0].max(rows[1]) as f64;
    let taken_in: f64 = slots.iter().filter_map(|slot| slot.reads).map(|it| larger(it.map(|read| read.rows))).sum();
    let put_out = slots.iter().map(|slot| slot.output_rows).sum::<u64>() as f64;
    let output_per_row = if taken_in > 0.0 { put_out / taken_in } else { 1.0 };

    let mut undone = Undone { groups: Vec::new(), unread_rows: 0, largest_unfinished: 0 };
    for grid in grids {
        let reads = [0, 1].map(|side| sides[side].by_ref().take(grid.pieces[side]).collect::<Vec<_>>());
        let mut total = Partition {
            rows: [0, 1].map(|side| reads[side].iter().map(|read| read.rows).sum()),
            bytes: [0, 1].map(|side| reads[side].iter().map(|read| read.bytes).sum()),
            output_rows: grid.tasks().map(|task| slots[task].output_rows).sum(),
        };
        for task in grid.tasks().filter(|task| slots[*task].reads.is_none()) {
            let rows = [0, 1].map(|side| reads[side][grid.piece_of(side, task)].rows);
            total.output_rows = total.output_rows.saturating_add((larger(rows) * output_per_row).round() as u64);
            undone.unread_rows += rows[0] + rows[1];
            undone.largest_unfinished = undone.largest_unfinished.max(rows[0] + rows[1]);
        }
        undone.groups.push(Group { total, is_split: grid.tasks().len() > 1 });
    }
    Some(undone)
}

fn pieces(slots: &[Slot], grids: &[Grid], side: usize) -> Vec<Piece> {
    let piece = |grid: Grid, piece: usize| {
        let readers = || grid.readers(side, piece).map(|task| &slots[task]);
        Piece {
            read: readers().find_map(|slot| slot.reads).map(|reads| reads[side]),
            planned_bytes: readers().find_map(|slot| slot.planned_bytes[side]),
            attempt: readers().find_map(|slot| slot.attempt),
        }
    };
    grids.iter().flat_map(|grid| (0..grid.pieces[side]).map(|index| piece(*grid, index))).collect()
}

/// The pieces that no task has finished share what the map tasks wrote and no task has read.
fn complete(pieces: Vec<Piece>, written: Option<Read>) -> Vec<Read> {
    let mut known: Vec<_> = pieces.iter().filter_map(|piece| piece.read).collect();
    known.sort_by_key(|read| read.rows);
    let usual = known.get(known.len() / 2).copied().unwrap_or_default();
    let Some(written) = written else { return pieces.iter().map(|piece| piece.read.unwrap_or(usual)).collect() };
    let rest = Read {
        rows: written.rows.saturating_sub(known.iter().map(|read| read.rows).sum()),
        bytes: written.bytes.saturating_sub(known.iter().map(|read| read.bytes).sum()),
        blocks: 0,
    };
    let unknown: Vec<_> = pieces.iter().filter(|piece| piece.read.is_none()).collect();
    let planned: Option<Vec<_>> = unknown.iter().map(|piece| piece.planned_bytes.map(|bytes| bytes as f64)).collect();
    let weights = planned.unwrap_or_else(|| guess_rows(&unknown, usual.rows as f64, rest.rows as f64));
    let whole = weights.iter().sum::<f64>().max(1.0);
    let mut estimates = weights.into_iter().map(|weight| rest.scaled(weight / whole));
    pieces.iter().map(|piece| piece.read.or_else(|| estimates.next()).unwrap_or_default()).collect()
}

/// Each piece gets the usual rows. Any more go to the tasks that failed, or else to those that have run longest.
/// If none has begun they go to one piece, since spreading them would hide the skew.
fn guess_rows(unknown: &[&Piece], usual: f64, rest: f64) -> Vec<f64> {
    let suspicion = |piece: &Piece| piece.attempt.map(|attempt| (attempt.has_failed, attempt.ms));
    let worst = unknown.iter().filter_map(|piece| suspicion(piece)).max();
    let is_suspect = |index: usize| match (worst, suspicion(unknown[index])) {
        (Some((true, _)), Some((has_failed, _))) => has_failed,
        (Some((false, longest_ms)), Some((_, ms))) => ms > longest_ms / 2 || ms == longest_ms,
        (Some(_), None) => false,
        (None, _) => index == 0,
    };
    let suspects = (0..unknown.len()).filter(|index| is_suspect(*index)).count() as f64;
    let surplus = rest - usual * unknown.len() as f64;
    // The usual piece is known only roughly, and over many pieces that error alone would look like a hot one.
    let surplus = if surplus > 0.03 * rest { surplus } else { 0.0 };
    (0..unknown.len()).map(|index| usual + if is_suspect(index) { surplus / suspects } else { 0.0 }).collect()
}
