//! Finds the tasks that Spark made of one skewed partition.
//!
//! The log counts them but does not name them. If Spark cuts the left side into `a` pieces and the right into `b`, it
//! runs `a` x `b` tasks in a row, one for each pair. So the same piece is read again and again, and the pieces of a
//! side together have at most one block from each map task.

use std::cmp::Reverse;

use super::partitions::Shuffle;

/// Tasks in a row that joined the same partitions.
#[derive(Clone, Copy)]
pub(super) struct Grid {
    pub start: usize,
    /// Of the left and the right side.
    pub pieces: [usize; 2],
}

impl Grid {
    fn single(start: usize) -> Self {
        Self { start, pieces: [1, 1] }
    }

    pub fn tasks(self) -> std::ops::Range<usize> {
        self.start..self.start + self.pieces[0] * self.pieces[1]
    }

    /// The tasks that read one piece of a side.
    pub fn readers(self, side: usize, piece: usize) -> impl Iterator<Item = usize> {
        let strides = [self.pieces[1], 1];
        (0..self.pieces[1 - side]).map(move |other| self.start + piece * strides[side] + other * strides[1 - side])
    }

    pub fn piece_of(self, side: usize, task: usize) -> usize {
        if side == 0 { (task - self.start) / self.pieces[1] } else { (task - self.start) % self.pieces[1] }
    }
}

/// Every task is in one of the grids.
pub(super) fn find(shuffle: &Shuffle) -> Vec<Grid> {
    let (mut splits, mut start) = (Vec::new(), 0);
    while start < shuffle.slots.len() {
        let grid = shuffle.grid_at(start);
        // Spark's estimate of a size, which it compares with the threshold, can be well above the true size.
        let is_large = |side: usize| shuffle.bytes(grid, side) >= shuffle.skew_threshold_bytes / 2;
        let is_split = grid.tasks().len() > 1 && (0..2).all(|side| grid.pieces[side] == 1 || is_large(side));
        splits.extend(is_split.then_some(grid));
        start = grid.tasks().end;
    }
    (0..2).for_each(|side| shuffle.fit_to_counts(&mut splits, side));
    splits.sort_by_key(|grid| grid.start);
    let (mut grids, mut next) = (Vec::new(), 0);
    for split in splits {
        grids.extend((next..split.start).map(Grid::single).chain([split]));
        next = split.tasks().end;
    }
    grids.extend((next..shuffle.slots.len()).map(Grid::single));
    grids
}

impl Shuffle {
    fn grid_at(&self, start: usize) -> Grid {
        let mut grid = Grid::single(start);
        for side in [1, 0].into_iter().filter(|side| self.sides[*side].split_partitions != Some(0)) {
            let blocks = |task: usize| self.slots[task].reads.map_or(0, |reads| reads[side].blocks);
            let maps = self.sides[side].written.map_or(u64::MAX, |written| written.blocks);
            let (width, mut taken) = (grid.tasks().len(), blocks(start));
            while grid.tasks().end + width <= self.slots.len() {
                let next = grid.tasks().end;
                let repeats = |at| self.is_same(start + at, next + at, 1 - side) && self.is_same(next, next + at, side);
                taken += blocks(next);
                if taken > maps || self.size(next, side) == 0 || self.size(start, side) == 0 || !(0..width).all(repeats)
                {
                    break;
                }
                grid.pieces[side] += 1;
            }
        }
        grid
    }

    fn is_same(&self, a: usize, b: usize, side: usize) -> bool {
        let (a, b) = (&self.slots[a], &self.slots[b]);
        let is_same_read = a.reads.zip(b.reads).map(|(a, b)| a[side] == b[side] || self.is_self_join);
        a.planned_bytes[side] == b.planned_bytes[side] && is_same_read.unwrap_or(a.planned_bytes[side].is_some())
    }

    fn size(&self, task: usize, side: usize) -> u64 {
        let slot = &self.slots[task];
        slot.planned_bytes[side].or(slot.reads.map(|reads| reads[side].bytes)).unwrap_or(0)
    }

    fn bytes(&self, grid: Grid, side: usize) -> u64 {
        (0..grid.pieces[side]).filter_map(|piece| grid.readers(side, piece).next()).map(|it| self.size(it, side)).sum()
    }

    /// Neighbours can look alike by chance, above all if the other side is empty. Spark's own counts settle it.
    fn fit_to_counts(&self, splits: &mut Vec<Grid>, side: usize) {
        let facts = &self.sides[side];
        let Some((partitions, pieces)) = facts.split_partitions.zip(facts.splits) else { return };
        let mut own: Vec<_> = splits.extract_if(.., |grid| grid.pieces[side] > 1).collect();
        own.sort_by_cached_key(|grid| Reverse(self.bytes(*grid, side)));
        own.truncate(partitions.try_into().unwrap_or(usize::MAX));
        for _ in pieces..own.iter().map(|grid| grid.pieces[side] as u64).sum() {
            let ends = |grid: &Grid| [grid.start, grid.tasks().end - 1].map(|task| self.size(task, side));
            let loose = own.iter_mut().filter(|grid| grid.pieces[side] > 2 && grid.pieces[1 - side] == 1);
            let Some(grid) = loose.min_by_key(|grid| ends(grid).into_iter().min()) else { break };
            let [first, last] = ends(grid);
            grid.start += usize::from(first < last);
            grid.pieces[side] -= 1;
        }
        splits.append(&mut own);
    }
}
