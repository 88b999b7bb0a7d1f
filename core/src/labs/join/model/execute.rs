//! Runs a plan key by key: route both sides' rows, join what meets in each place, and compare with a single node.

use std::collections::BTreeMap;
use std::ops::Range;

use super::JoinInput;
use super::ordinary::{ClassRange, OrdinaryKeys};
use super::placement::{Span, flatten};
use super::plan::{QueryPlan, Route};
use super::reference::{Comparison, JoinOutput, KeyResult};
use super::router::{RoutedGroup, Router, Traffic};
use crate::base::sort_by_key;
use crate::labs::join::Side;
use crate::labs::join::scenario::{Design, JoinType};

type Places = [Vec<Span>; 2];

pub(super) struct Executor {
    router: Router,
    /// The classes that have a hot row. They are routed first and in storage order, because round-robin depends on it.
    early: BTreeMap<u32, Places>,
    /// The ordinary keys, which the router and the comparison have counted already. The next range is last.
    done: Vec<ClassRange>,
    comparison: Comparison,
    class: u32,
    /// In each relation, the first group that is not yet joined.
    next: [usize; 2],
    places: Places,
}

pub(crate) struct Execution {
    pub traffic: Traffic,
    pub comparison: Comparison,
    early: BTreeMap<u32, Places>,
}

impl Executor {
    pub fn new(input: &JoinInput, plan: &QueryPlan, ordinary: &mut OrdinaryKeys) -> Self {
        let (done, mut router, comparison) = match ordinary.router(input, plan) {
            Some(router) => (ordinary.ranges.iter().rev().copied().collect(), router, ordinary.comparison.clone()),
            None => (Vec::new(), Router::new(&input.design), Comparison::default()),
        };
        let mut early = BTreeMap::new();
        early.extend(plan.exceptional_classes(&input.data).map(|class| (class, Places::default())));
        for side in Side::BOTH {
            let relation = &input.data.relations[side];
            let mut order: Vec<_> = early.keys().flat_map(|class| relation.range(*class)).collect();
            sort_by_key(&mut order, |position| relation.groups[*position].index);
            for (position, group) in order.into_iter().map(|position| (position, &relation.groups[position])) {
                let places = &mut early.entry(group.class).or_default()[side];
                let routed = RoutedGroup { side, is_hot: true, group, route: plan.route(side, position) };
                router.send(&input.design, plan, routed, places);
                flatten(places);
            }
        }
        Self { router, early, done, comparison, class: 0, next: [0; 2], places: Places::default() }
    }

    /// Joins up to `budget` classes, and gives the share of all classes that is done.
    pub fn advance(&mut self, input: &JoinInput, plan: &QueryPlan, budget: usize) -> f64 {
        let classes = input.data.is_null.len();
        for _ in 0..budget {
            match self.done.pop_if(|range| range.class == self.class) {
                Some(done) => {
                    self.class += done.length as u32;
                    self.next = done.positions.map(|first| first + done.length);
                }
                None if self.class as usize == classes => break,
                None => self.join_class(input, plan),
            }
        }
        if self.class as usize == classes { 1.0 } else { f64::from(self.class) / classes as f64 }
    }

    fn join_class(&mut self, input: &JoinInput, plan: &QueryPlan) {
        let (class, mut rows) = (self.class, [0; 2]);
        let (early, is_hot) = (self.early.get(&class), input.is_heavy[class as usize]);
        for side in Side::BOTH {
            let (places, first) = (&mut self.places[side], self.next[side]);
            places.clear();
            for group in input.data.relations[side].groups[first..].iter().take_while(|group| group.class == class) {
                rows[side] += group.rows;
                self.next[side] += 1;
                if early.is_none() {
                    let routed = RoutedGroup { side, is_hot, group, route: plan.routes[side] };
                    self.router.send(&input.design, plan, routed, places);
                }
            }
            if self.next[side] > first + 1 {
                flatten(places);
            }
        }
        let (design, nodes) = (&input.design, u64::from(input.design.nodes));
        let hash = (design.threads > 1).then(|| pinning_hash(input, plan, class, self.next)).flatten();
        let produce = |places: Range<u64>, rows: u128| {
            let (salt, first) = ((places.start / nodes) as u32, (places.start % nodes) as u32);
            let (nodes, produced) = (first..first + (places.end - places.start) as u32, &mut self.router.produced);
            match hash {
                Some(hash) => {
                    nodes.for_each(|node| produced.add_pinned(design, node, plan.hash(design, hash, salt), rows))
                }
                None => produced.add(nodes.start, nodes.end, rows),
            }
        };
        let actual = join(input, plan, class, early.unwrap_or(&self.places), produce);
        self.comparison.add(KeyResult::new(design, &input.data, class, rows, actual));
        self.class += 1;
    }

    pub fn finish(self, design: &Design, plan: &QueryPlan) -> Execution {
        Execution { traffic: self.router.finish(design, plan), comparison: self.comparison, early: self.early }
    }
}

pub(crate) struct KeyReplay {
    pub result: KeyResult,
    /// The number of places that each side's rows of the key reach.
    pub reach: [u64; 2],
}

impl Execution {
    /// Routes and joins one class again, to explain it.
    pub(crate) fn replay(&self, input: &JoinInput, plan: &QueryPlan, class: u32) -> KeyReplay {
        let mut router = Router::new(&input.design);
        let route = |side: Side| {
            let mut places = Vec::new();
            for group in input.data.relations[side].of(class) {
                let routed = RoutedGroup { side, is_hot: false, group, route: plan.routes[side] };
                router.send(&input.design, plan, routed, &mut places);
            }
            flatten(&mut places);
            places
        };
        let places = self.early.get(&class).cloned().unwrap_or_else(|| Side::BOTH.map(route));
        let rows = input.data.relations.each_ref().map(|relation| relation.rows_of(class));
        let actual = join(input, plan, class, &places, |_, _| {});
        let reach = places.map(|places| places.iter().map(|span| span.to - span.from).sum());
        KeyReplay { result: KeyResult::new(&input.design, &input.data, class, rows, actual), reach }
    }
}

/// The hash that pins a class to one thread of a node, or `None` if the node's threads share the class's rows.
fn pinning_hash(input: &JoinInput, plan: &QueryPlan, class: u32, next: [usize; 2]) -> Option<i32> {
    let mut hash = None;
    for side in Side::BOTH {
        let (groups, position) = (&input.data.relations[side].groups, next[side].wrapping_sub(1));
        let Some(group) = groups.get(position).filter(|group| group.class == class) else { continue };
        match plan.route(side, position) {
            Route::Hashed | Route::OneSalt | Route::EverySalt => {}
            Route::Stay if !group.is_round_robin && !plan.routes[side.other()].is_everywhere() => {}
            _ => return None,
        }
        hash = hash.or(Some(group.hash));
    }
    hash
}

/// Joins a class's rows in each place, apart from every other place. `produce` is given each place's result rows.
fn join(
    input: &JoinInput,
    plan: &QueryPlan,
    class: u32,
    places: &Places,
    mut produce: impl FnMut(Range<u64>, u128),
) -> JoinOutput {
    let (design, keys, is_null) = (&input.design, input.data.keys_in(class), input.data.is_null[class as usize]);
    // A split partition is joined piece by piece, so its rows are read once for each piece of the other side.
    let pieces = |span: &Span, side: Side| plan.split(side, span.from as usize).pieces;
    let (kind, mut output) = (design.scenario.join.r#type, JoinOutput::default());
    let preserved = || Side::each().filter(|side| design.outputs_unmatched(*side));
    for (side, span) in preserved().flat_map(|side| places[side].iter().map(move |span| (side, span))) {
        let read = u128::from(pieces(span, side.other())) * u128::from(span.rows);
        output.alone[side] += u128::from(span.to - span.from) * read;
        produce(span.from..span.to, read);
    }
    let [mut lefts, mut rights] = places.each_ref().map(|spans| if is_null { &[] } else { &spans[..] });
    while let ([left, ..], [right, ..]) = (lefts, rights) {
        let shared = left.from.max(right.from)..left.to.min(right.to);
        if !shared.is_empty() {
            let (count, rows) = (u128::from(shared.end - shared.start), [left.rows, right.rows]);
            let pairs = u128::from(left.rows) * u128::from(right.rows) / u128::from(keys);
            let matched = Side::BOTH
                .map(|side| u128::from(rows[side]) * u128::from(rows[side.other()].min(pieces(left, side.other()))));
            let joined = match kind {
                JoinType::Semi => matched[0],
                JoinType::Anti => 0,
                _ => pairs,
            };
            (output.pairs, output.joined) = (output.pairs + count * pairs, output.joined + count * joined);
            preserved().for_each(|side| output.alone[side] -= count * matched[side]);
            produce(shared, preserved().fold(joined, |rows, side| rows.wrapping_sub(matched[side])));
        }
        if left.to <= right.to { lefts = &lefts[1..] } else { rights = &rights[1..] }
    }
    output
}
