//! Cuts up the slots that one call of a scenario cannot hold, and joins slots where an endpoint has too many.

use std::collections::BTreeMap;

use super::calls::{Call, Sample};
use super::frequency::MOST_COUNT;
use super::layout::Slot;
use super::system::System;
use super::timing::percentile;
use crate::base::limits;
use crate::labs::recovery::import::spans::Micros;

/// A longer fan-out gets wider rounds.
const MOST_ROUNDS: usize = 40;
/// A loop is cut into at most so many calls, each with the highest count.
const MOST_PIECES: usize = 20;
const VOTERS: usize = 500;

/// A new slot. The fields are in the order in which they sort.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Part {
    /// The first of the old slots in its group.
    first: usize,
    round: usize,
    slot: usize,
    piece: usize,
}

/// A fan-out through a pool of 4 becomes groups of 4 in sequence, and a loop of 2,000 becomes two of 1,000.
pub(super) fn cut(samples: &mut [Sample], slots: &[Slot]) -> Vec<Slot> {
    let first = |(index, slot): (usize, &Slot)| {
        slots.iter().position(|other| slot.group.is_some() && other.group == slot.group).unwrap_or(index)
    };
    let firsts: Vec<_> = slots.iter().enumerate().map(first).collect();
    let (pools, mut parts) = (pools(samples, slots, &firsts), BTreeMap::new());
    for sample in samples.iter_mut() {
        let (mut sizes, mut started, mut made) =
            (vec![0_usize; slots.len()], vec![0; slots.len()], vec![0; slots.len()]);
        sample.calls.iter().for_each(|call| sizes[firsts[call.slot]] += 1);
        let per_piece = usize::from(MOST_COUNT) * usize::from(sample.span.operation.messages);
        for call in &mut sample.calls {
            let (slot, first, known) = (call.slot, firsts[call.slot], parts.len());
            let round =
                pools.get(&first).map_or(0, |width| started[first] / sizes[first].div_ceil(MOST_ROUNDS).max(*width));
            let piece = if pools.contains_key(&first) { 0 } else { (made[slot] / per_piece).min(MOST_PIECES - 1) };
            started[first] += 1;
            made[slot] += usize::from(call.messages);
            call.slot = *parts.entry(Part { first, round, slot, piece }).or_insert(known);
        }
    }
    let (mut places, mut groups, mut cut) = (vec![0; parts.len()], BTreeMap::new(), Vec::new());
    for (Part { first, round, slot, .. }, number) in parts {
        let next = groups.len() + 1;
        let group = slots[slot].group.map(|_| *groups.entry((first, round)).or_insert(next));
        places[number] = cut.len();
        cut.push(Slot { group, part_of: slot, ..slots[slot] });
    }
    move_calls(samples, &places);
    cut
}

fn move_calls(samples: &mut [Sample], places: &[usize]) {
    samples.iter_mut().flat_map(|sample| &mut sample.calls).for_each(|call| call.slot = places[call.slot]);
}

/// The most calls at once, for each group whose time is better explained by rounds of so many than by one burst.
fn pools(samples: &[Sample], slots: &[Slot], firsts: &[usize]) -> BTreeMap<usize, usize> {
    let mut fan_outs = BTreeMap::<usize, Vec<Vec<&Call>>>::new();
    for sample in samples.iter().step_by(samples.len().div_ceil(VOTERS).max(1)) {
        let mut own = BTreeMap::<usize, Vec<&Call>>::new();
        for call in sample.calls.iter().filter(|call| slots[call.slot].group.is_some()) {
            own.entry(firsts[call.slot]).or_default().push(call);
        }
        own.into_iter().for_each(|(first, calls)| fan_outs.entry(first).or_default().push(calls));
    }
    let pool = |(first, fan_outs): (usize, Vec<Vec<&Call>>)| {
        let width = percentile(&mut Vec::from_iter(fan_outs.iter().map(|calls| peak(calls))), 0.98).max(1) as usize;
        let misfit = |size: usize| {
            let of_one = |calls: &Vec<&Call>| {
                let slowest =
                    |round: &[&Call]| round.iter().map(|call| call.end - call.start).max().unwrap_or(0) as f64;
                let took: Micros = calls.iter().map(|call| call.end - calls[0].start).max().unwrap_or(0);
                (calls.chunks(size).map(slowest).sum::<f64>() - took as f64).abs()
            };
            fan_outs.iter().filter(|calls| calls.len() > width).map(of_one).sum::<f64>()
        };
        (misfit(width) < misfit(usize::MAX)).then_some((first, width))
    };
    fan_outs.into_iter().filter_map(pool).collect()
}

/// The most of these calls that were in progress at once. They are in the order of their starts.
fn peak(calls: &[&Call]) -> i64 {
    let mut ends: Vec<_> = calls.iter().map(|call| call.end).collect();
    ends.sort_unstable();
    let level =
        |(index, call): (usize, &&Call)| index as i64 + 1 - ends.partition_point(|end| *end <= call.start) as i64;
    calls.iter().enumerate().map(level).max().unwrap_or(0)
}

/// Joins the last slots to earlier ones with the same target, until the scenario can hold them. Says if it joined any.
pub(super) fn fit(samples: &mut [Sample], slots: &mut Vec<Slot>, system: &System) -> bool {
    let mut calls: usize = slots.iter().map(|slot| system.calls_for(slot.target)).sum();
    let (count, mut places) = (slots.len(), Vec::from_iter(0..slots.len()));
    for index in (0..count).rev() {
        let Slot { target, waits, .. } = slots[index];
        if calls > limits::CALLS.most
            && let Some(earlier) = slots[..index].iter().rposition(|slot| slot.target == target && slot.waits == waits)
        {
            calls -= system.calls_for(target);
            slots.remove(index);
            for place in places.iter_mut().filter(|place| **place >= index) {
                *place = if *place == index { earlier } else { *place - 1 };
            }
        }
    }
    move_calls(samples, &places);
    slots.len() < count
}
