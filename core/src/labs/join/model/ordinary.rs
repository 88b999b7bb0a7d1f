//! The keys that no plan treats specially. Nearly all keys of a large join are ordinary, so plans share their routing.
//!
//! An ordinary key has one group on each side, and both groups have the same hash. If a plan hashes both sides, or
//! copies a side that is safe to copy, each row meets all of its partners, so the row's places need not be listed.

use super::JoinInput;
use super::plan::{QueryPlan, Route};
use super::produced::Produced;
use super::reference::{Comparison, JoinOutput};
use super::router::Router;
use crate::labs::join::Side;
use crate::labs::join::data::Group;
use crate::labs::join::scenario::JoinType;

/// Consecutive classes of ordinary keys.
#[derive(Clone, Copy)]
pub(super) struct ClassRange {
    /// The first class, and the position of its group in each relation.
    pub class: u32,
    pub positions: [usize; 2],
    pub length: usize,
}

pub(super) struct OrdinaryKeys {
    pub ranges: Vec<ClassRange>,
    pub comparison: Comparison,
    routed: Option<CachedRouter>,
}

/// The traffic of the ordinary keys under the last routes that a plan asked for.
struct CachedRouter {
    routes: [Route; 2],
    is_salted: bool,
    router: Router,
}

impl OrdinaryKeys {
    pub fn new<'a>(input: &JoinInput, plans: impl Iterator<Item = &'a QueryPlan>) -> Self {
        let [lefts, rights] = input.data.relations.each_ref().map(|relation| &relation.groups[..]);
        let mut is_special: Vec<_> =
            input.is_heavy.iter().zip(&input.data.is_null).map(|(heavy, null)| heavy | null).collect();
        for class in plans.flat_map(|plan| plan.exceptional_classes(&input.data)) {
            is_special[class as usize] = true;
        }

        let mut ordinary = Self { ranges: Vec::new(), comparison: Comparison::default(), routed: None };
        let (mut class, mut positions) = (0, [0; 2]);
        while (class as usize) < is_special.len() {
            let pairs = lefts[positions[0]..].windows(2).zip(rights[positions[1]..].windows(2));
            let is_plain = |(class, (left, right)): &(u32, (&[Group], &[Group]))| {
                let is_only = |pair: &[Group]| pair[0].class == *class && pair[1].class != *class;
                is_only(left) && is_only(right) && left[0].hash == right[0].hash && !is_special[*class as usize]
            };
            let range = ClassRange { class, positions, length: (class..).zip(pairs).take_while(is_plain).count() };
            ordinary.comparison.add_matches(&input.design, &input.data, range.groups(input));
            ordinary.ranges.extend((range.length > 0).then_some(range));
            class += range.length as u32;
            for (position, groups) in positions.iter_mut().zip([lefts, rights]) {
                *position += range.length;
                *position += groups[*position..].iter().take_while(|group| group.class == class).count();
            }
            class += 1;
        }
        ordinary
    }

    /// A router that has counted the ordinary keys' traffic, or `None` if this plan must route every key itself.
    pub fn router(&mut self, input: &JoinInput, plan: &QueryPlan) -> Option<Router> {
        let design = &input.design;
        let is_copied = |side: Side| plan.routes[side].is_everywhere();
        let is_harmless = |side: Side| is_copied(side) && !is_copied(side.other()) && design.is_safe_to_copy(side);
        if !plan.splits.is_empty() || !(plan.routes == [Route::Hashed; 2] || Side::each().any(is_harmless)) {
            return None;
        }
        let (routes, is_salted) = (plan.routes, plan.salts.is_some());
        self.routed.take_if(|cached| cached.routes != routes || cached.is_salted != is_salted);
        let cached = self.routed.get_or_insert_with(|| {
            let mut router = Router::new(design);
            for groups in self.ranges.iter().map(|range| range.groups(input)) {
                router.count_pairs(design, plan, groups);
                count_results(input, plan, groups, &mut router.produced);
            }
            CachedRouter { routes, is_salted, router }
        });
        Some(cached.router.clone())
    }
}

/// A pair's result is produced where both are hashed to, or else where the side that is not copied is stored.
fn count_results(input: &JoinInput, plan: &QueryPlan, [lefts, rights]: [&[Group]; 2], produced: &mut Produced) {
    let (design, mut spans) = (&input.design, Vec::new());
    let staying = plan.copied_side().map(Side::other);
    for pair in lefts.iter().zip(rights).map(<[&Group; 2]>::from) {
        let keys = input.data.keys_in(pair[0].class);
        match staying {
            None => {
                let hash = plan.hash(design, pair[0].hash, 0);
                let output = JoinOutput::single_node(design, pair.map(|group| group.rows), keys, false);
                produced.add_pinned(design, design.node(hash), hash, output.joined);
            }
            Some(side) => {
                let each = match design.scenario.join.r#type {
                    JoinType::Semi => 1,
                    JoinType::Anti => 0,
                    _ => pair[side.other()].rows / keys,
                };
                produced.add_each(pair[side].stored(design.nodes), each.into(), &mut spans);
            }
        }
    }
}

impl ClassRange {
    fn groups(self, input: &JoinInput) -> [&[Group]; 2] {
        Side::BOTH.map(|side| &input.data.relations[side].groups[self.positions[side]..][..self.length])
    }
}
