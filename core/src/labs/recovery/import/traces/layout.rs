//! Finds the one list of calls that fits all of an endpoint's requests: their order, and which run in parallel.
//!
//! Threads start late and calls end early, so no single request can be trusted. Each question is put to a vote.

use std::collections::BTreeMap;

use super::Clusters;
use super::calls::{Call, Sample};
use crate::labs::recovery::import::spans::Micros;

/// Calls to one target beyond this many are placed with the last.
const MOST_TURNS: usize = 16;
/// About so many requests vote.
const VOTERS: usize = 500;

/// One call of the model. Several calls of a request may fall in it.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Slot {
    pub target: usize,
    pub waits: bool,
    pub group: Option<usize>,
    /// The slots that were cut from one, such as the rounds of a fan-out, share this number.
    pub part_of: usize,
}

/// A request's first call to a target, its second, and so on.
struct Turn {
    target: usize,
    waits: bool,
    /// For each voter, the step of the request at which it was made, from 1. It is 0 if it was not made.
    steps: Vec<u16>,
}

/// Turns that are made together, or one after another to the same target.
struct Block {
    turns: Vec<usize>,
    is_parallel: bool,
}

/// Sets the slot of each call.
pub(super) fn arrange(samples: &mut [Sample]) -> Vec<Slot> {
    let turns = find_turns(samples);
    let blocks = in_order(blocks(&turns), &turns);
    let (mut slots, mut slot_of, mut groups) = (Vec::new(), vec![0; turns.len()], 0);
    for block in blocks {
        groups += usize::from(block.is_parallel);
        let first = if block.is_parallel { slots.len() } else { slots.len().saturating_sub(1) };
        for turn in block.turns {
            let Turn { target, waits, .. } = turns[turn];
            let slot = Slot { target, waits, group: block.is_parallel.then_some(groups), part_of: 0 };
            slot_of[turn] = (first..slots.len()).find(|index| slots[*index] == slot).unwrap_or_else(|| {
                slots.push(slot);
                slots.len() - 1
            });
        }
    }
    samples.iter_mut().flat_map(|sample| &mut sample.calls).for_each(|call| call.slot = slot_of[call.slot]);
    slots
}

/// Leaves the index of each call's turn in its `slot`.
fn find_turns(samples: &mut [Sample]) -> Vec<Turn> {
    let (mut turns, mut by_target) = (Vec::<Turn>::new(), BTreeMap::<_, (Vec<usize>, usize)>::new());
    let (stride, mut voters) = (samples.len().div_ceil(VOTERS), 0);
    for (index, sample) in samples.iter_mut().enumerate() {
        let known = turns.len();
        for call in &mut sample.calls {
            let (own, made) = by_target.entry((call.target, call.waits)).or_default();
            let number = (*made).min(if call.waits { MOST_TURNS - 1 } else { 0 });
            if number == own.len() {
                own.push(turns.len());
                turns.push(Turn { target: call.target, waits: call.waits, steps: Vec::new() });
            }
            (call.slot, *made) = (own[number], *made + 1);
        }
        sample.calls.iter().for_each(|call| by_target.entry((call.target, call.waits)).or_default().1 = 0);
        // A rare call needs a voter too.
        if index % stride == 0 || turns.len() > known {
            turns.iter_mut().for_each(|turn| turn.steps.resize(voters + 1, 0));
            for (call, step) in sample.calls.iter().zip(steps(&sample.calls)).rev() {
                turns[call.slot].steps[voters] = step;
            }
            voters += 1;
        }
    }
    turns
}

/// Numbers the calls, with one number for those that overlap by more than half of the shorter.
fn steps(calls: &[Call]) -> Vec<u16> {
    let (mut last, mut step, mut end, mut longest): (u16, u16, Micros, Micros) = (0, 0, Micros::MIN, 0);
    let number = |call: &Call| {
        let length = call.end - call.start;
        if call.waits && end > call.start && 2 * (end.min(call.end) - call.start) > length.min(longest) {
            (end, longest) = (end.max(call.end), longest.max(length));
            return step;
        }
        last = last.saturating_add(1);
        if call.waits {
            (step, end, longest) = (last, call.end, length);
        }
        last
    };
    calls.iter().map(number).collect()
}

/// Among the voters that made both turns: how many made `a` first, both at once, and `b` first.
fn compare(a: &Turn, b: &Turn) -> [u32; 3] {
    a.steps.iter().zip(&b.steps).fold([0; 3], |[before, together, after], (a, b)| {
        let both = *a > 0 && *b > 0;
        [before + u32::from(both && a < b), together + u32::from(both && a == b), after + u32::from(both && a > b)]
    })
}

fn blocks(turns: &[Turn]) -> Vec<Block> {
    let mut clusters = Clusters::new(turns.len());
    for (a, first) in turns.iter().enumerate().filter(|(_, turn)| turn.waits) {
        for (b, second) in turns[..a].iter().enumerate() {
            let [before, together, after] = compare(first, second);
            if together > before + after {
                clusters.join(a, b);
            }
        }
    }
    let (parallel, single): (Vec<_>, Vec<_>) = clusters.sets().into_iter().partition(|set| set.len() > 1);
    let mut blocks: Vec<_> = parallel.into_iter().map(|turns| Block { turns, is_parallel: true }).collect();
    let mut by_target = BTreeMap::<_, Vec<usize>>::new();
    single
        .concat()
        .into_iter()
        .for_each(|turn| by_target.entry((turns[turn].target, turns[turn].waits)).or_default().push(turn));
    // Two calls to a target may stand on either side of another. More are a loop, which is one call with a count.
    let most_apart = if by_target.len() > 30 { 1 } else { 2 };
    for own in by_target.into_values() {
        let size = if own.len() > most_apart { own.len() } else { 1 };
        blocks.extend(own.chunks(size).map(|turns| Block { turns: turns.into(), is_parallel: false }));
    }
    blocks
}

/// Takes next, each time, the block that the fewest of the remaining ones come before.
fn in_order(blocks: Vec<Block>, turns: &[Turn]) -> Vec<Block> {
    let follows = |later: &Block, earlier: &Block| {
        let [before, _, after] = compare(&turns[earlier.turns[0]], &turns[later.turns[0]]);
        before > after
    };
    let count_earlier = |block| blocks.iter().filter(|other| follows(block, other)).count();
    let counts: Vec<_> = blocks.iter().map(count_earlier).collect();
    let (mut left, mut ordered) = (Vec::from_iter(counts.into_iter().zip(blocks)), Vec::new());
    while let Some(next) = (0..left.len()).min_by_key(|index| (left[*index].0, left[*index].1.turns[0])) {
        let (_, block) = left.remove(next);
        left.iter_mut().for_each(|(earlier, other)| *earlier -= usize::from(follows(other, &block)));
        ordered.push(block);
    }
    ordered
}
