//! A query plan, which gives the route that each row takes.

use std::collections::BTreeMap;

use super::adaptive::Split;
use super::detect::{HotKey, SkewSource};
use crate::labs::join::Side;
use crate::labs::join::data::Data;
use crate::labs::join::key::hash::Hasher;
use crate::labs::join::scenario::{Design, Distribution, SkewOption};
use crate::scenario::choice;

choice! {
    enum Method {
        Local = "local", "Local join", "本地关联";
        Redistribute = "redistribute", "Plain redistribution", "普通重分布";
        Rlbt = "rlbt", "RLBT", "RLBT 倾斜优化";
        Hinted = "rlbt-hint", "RLBT by hint", "RLBT（hint 指定）";
        Adaptive = "adaptive", "Adaptive split", "自适应拆分";
        Broadcast = "broadcast", "Broadcast", "广播";
        Salt = "salt", "Salting", "加盐";
    }
}

choice! {
    enum StreamType {
        Local = "LOCAL", "LOCAL", "LOCAL";
        Redistribute = "REDISTRIBUTE", "REDISTRIBUTE", "REDISTRIBUTE";
        Broadcast = "BROADCAST", "BROADCAST", "BROADCAST";
        PartRoundRobin = "PART_REDISTRIBUTE_PART_ROUNDROBIN", "PART REDISTRIBUTE PART ROUNDROBIN", "PART REDISTRIBUTE PART ROUNDROBIN";
        PartBroadcast = "PART_REDISTRIBUTE_PART_BROADCAST", "PART REDISTRIBUTE PART BROADCAST", "PART REDISTRIBUTE PART BROADCAST";
        LocalPartBroadcast = "PART_LOCAL_PART_BROADCAST", "PART LOCAL PART BROADCAST", "PART LOCAL PART BROADCAST";
        PartLocal = "PART_REDISTRIBUTE_PART_LOCAL", "PART REDISTRIBUTE PART LOCAL", "PART REDISTRIBUTE PART LOCAL";
        Hybrid = "HYBRID", "HYBRID", "HYBRID";
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Route {
    Stay,
    Hashed,
    ToAll,
    /// The table is replicated, so its rows are on every node already.
    OnAll,
    RoundRobin,
    OneSalt,
    EverySalt,
}

impl Route {
    pub fn is_everywhere(self) -> bool {
        matches!(self, Self::ToAll | Self::OnAll)
    }
}

/// A group that equals a hot key of the other side, but fails that key's hot test.
#[derive(Clone)]
pub(crate) struct Unrecognised {
    /// The key's index in `QueryPlan::hot`.
    pub hot_key: usize,
    pub position: usize,
}

#[derive(Clone)]
pub(crate) struct QueryPlan {
    /// Each side's route for the rows that are not hot.
    pub routes: [Route; 2],
    pub hot: Vec<HotKey>,
    /// The routes of the groups that pass a hot test, by each group's position in its relation.
    pub exceptions: [BTreeMap<usize, Route>; 2],
    pub unrecognised: Vec<Unrecognised>,
    pub salts: Option<u32>,
    /// Rows with a NULL key go around the join.
    pub separates_nulls: bool,
    /// For each partition, how each side is split. Empty if no partition is split.
    pub splits: Vec<[Split; 2]>,
    /// Spark's adaptive rule is on, though it may find nothing to split.
    pub is_adaptive: bool,
    /// What RLBT needs to see the hot keys: this setting, and new statistics of these tables.
    pub skew_option: SkewOption,
    pub needs_analyze: [bool; 2],
}

impl QueryPlan {
    fn new(routes: [Route; 2]) -> Self {
        Self {
            routes,
            hot: Vec::new(),
            exceptions: Default::default(),
            unrecognised: Vec::new(),
            salts: None,
            separates_nulls: false,
            splits: Vec::new(),
            is_adaptive: false,
            skew_option: SkewOption::Normal,
            needs_analyze: [false; 2],
        }
    }

    /// Redistributes each side that is not co-located already. No row moves if a replicated table can be used.
    pub fn plain(design: &Design) -> Self {
        let replicated = design.copyable_sides().find(|side| design.is_replicated(*side));
        Self::new(Side::BOTH.map(|side| match replicated {
            Some(whole) if side == whole => Route::OnAll,
            None if !is_in_place(design, side) => Route::Hashed,
            _ => Route::Stay,
        }))
    }

    pub fn broadcast(copied: Side) -> Self {
        Self::new(Side::BOTH.map(|side| if side == copied { Route::ToAll } else { Route::Stay }))
    }

    pub fn salted(design: &Design, data: &Data, hot: Vec<HotKey>) -> Self {
        let salts = design.scenario.join.salts.map_or((8 * design.all_threads()).min(65_536), |salts| salts as u32);
        Self { salts: Some(salts), ..Self::new([Route::Hashed; 2]) }.spreading(design, data, hot)
    }

    /// Leaves the rows with a NULL key where they are, if the query adds them to the result with `UNION ALL`.
    pub fn separate_nulls(&mut self, design: &Design, data: &Data) {
        self.separates_nulls = design.scenario.join.separate_nulls;
        for side in Side::each().filter(|side| self.separates_nulls && self.routes[*side] == Route::Hashed) {
            let nulls =
                data.relations[side].groups.iter().enumerate().filter(|(_, group)| data.is_null[group.class as usize]);
            self.exceptions[side].extend(nulls.map(|(position, _)| (position, Route::Stay)));
        }
    }

    /// Runs the hot test, in which both sides compare their rows with each hot key, and routes the rows that pass.
    pub fn spreading(mut self, design: &Design, data: &Data, hot: Vec<HotKey>) -> Self {
        let equality = &design.equality;
        // A salted query spells out its own test, casts included.
        let skips_cast = self.salts.is_none() && design.hasher == Hasher::Postgres { ignores_blanks: true };
        for (index, hot) in hot.iter().enumerate() {
            let (owner, other) = (hot.side, hot.side.other());
            let groups = |side: Side, class: Option<u32>| class.map_or(0..0, |class| data.relations[side].range(class));
            let class = data.class(design, owner, &hot.key);
            if let Some(route) = self.hot_route(design, hot, owner) {
                self.exceptions[owner].extend(groups(owner, class).map(|position| (position, route)));
            }

            let Some(route) = self.hot_route(design, hot, other) else { continue };
            let mut partners: Vec<_> = groups(other, class).collect();
            if skips_cast {
                let (bytes, relation) = (equality.uncast(owner, &hot.key), &data.relations[other]);
                let alike = groups(other, data.classes.find(&equality.without_char_blanks(&bytes)));
                let passes = |at: &usize| equality.has_bytes(owner, &bytes, relation.key(&relation.groups[*at]));
                let passing: Vec<_> = alike.filter(passes).collect();
                let missed = partners.iter().filter(|position| !passing.contains(position));
                self.unrecognised.extend(missed.map(|&position| Unrecognised { hot_key: index, position }));
                partners = passing;
            }
            for position in partners {
                self.exceptions[other].entry(position).or_insert(route);
            }
        }
        Self { hot, ..self }
    }

    /// The route of one side's rows of a hot key, or `None` if that side does not treat the key specially.
    fn hot_route(&self, design: &Design, hot: &HotKey, side: Side) -> Option<Route> {
        match (hot.side == side, self.salts) {
            (true, Some(_)) => Some(Route::OneSalt),
            (true, None) if hot.source == SkewSource::Rule => Some(Route::Stay),
            (true, None) => Some(Route::RoundRobin),
            (false, _) if hot.is_null() || design.scenario.defects.one_sided => None,
            (false, Some(_)) => Some(Route::EverySalt),
            (false, None) => Some(Route::ToAll),
        }
    }

    /// A salted join hashes the key and its salt, which is 0 for a key that is not hot. An imported run's ordinary
    /// keys are bundles, which a new hash would deal less evenly than it deals real keys, so they keep their places.
    pub fn hash(&self, design: &Design, key_hash: i32, salt: u32) -> i32 {
        let is_salted = self.salts.is_some() && (salt > 0 || design.observed.is_none());
        if is_salted { design.hasher.salted(key_hash, salt) } else { key_hash }
    }

    /// The classes that have a group which passes a hot test.
    pub fn exceptional_classes(&self, data: &Data) -> impl Iterator<Item = u32> {
        Side::each().flat_map(move |side| {
            self.exceptions[side].keys().map(move |position| data.relations[side].groups[*position].class)
        })
    }

    pub fn route(&self, side: Side, position: usize) -> Route {
        self.exceptions[side].get(&position).copied().unwrap_or(self.routes[side])
    }

    pub fn split(&self, side: Side, node: usize) -> Split {
        self.splits.get(node).map_or(Split::WHOLE, |splits| splits[side])
    }

    pub fn is_split(&self, side: Side) -> bool {
        self.splits.iter().any(|splits| splits[side].pieces > 1)
    }

    /// The side that every node has in full, because it is broadcast or replicated.
    pub fn copied_side(&self) -> Option<Side> {
        Side::each().find(|side| self.routes[*side].is_everywhere())
    }

    pub fn broadcast_side(&self) -> Option<Side> {
        Side::each().find(|side| self.routes[*side] == Route::ToAll)
    }

    pub fn split_tasks(&self) -> impl Iterator<Item = u64> {
        self.splits.iter().map(|[left, right]| left.pieces * right.pieces).filter(|tasks| *tasks > 1)
    }

    pub fn method(&self) -> Method {
        match self.hot.iter().map(|hot| hot.source).min() {
            _ if self.salts.is_some() => Method::Salt,
            _ if !self.splits.is_empty() => Method::Adaptive,
            Some(SkewSource::Hint) => Method::Hinted,
            Some(_) => Method::Rlbt,
            None if self.routes.contains(&Route::ToAll) => Method::Broadcast,
            None if self.routes.contains(&Route::Hashed) => Method::Redistribute,
            None => Method::Local,
        }
    }

    pub fn stream(&self, design: &Design, side: Side) -> StreamType {
        let route = |hot| self.hot_route(design, hot, side);
        let mut hot_routes: Vec<_> = self.hot.iter().filter(|_| self.salts.is_none()).filter_map(route).collect();
        hot_routes.dedup();
        match (self.routes[side], &hot_routes[..]) {
            (Route::ToAll, _) => StreamType::Broadcast,
            (Route::Hashed, []) => StreamType::Redistribute,
            (Route::Hashed, [Route::RoundRobin]) => StreamType::PartRoundRobin,
            (Route::Hashed, [Route::ToAll]) => StreamType::PartBroadcast,
            (Route::Hashed, [Route::Stay]) => StreamType::PartLocal,
            (Route::Hashed, _) => StreamType::Hybrid,
            (_, []) => StreamType::Local,
            _ => StreamType::LocalPartBroadcast,
        }
    }

    /// NULL counts once, even where both sides spread it.
    pub fn hot_key_count(&self, design: &Design) -> usize {
        let is_first = |index: &usize| !self.hot[..*index].iter().any(|other| other.is_same(&self.hot[*index], design));
        (0..self.hot.len()).filter(is_first).count()
    }

    /// Whether the two plans send every row the same way.
    pub fn is_like(&self, other: &Self) -> bool {
        (self.routes, &self.exceptions, self.salts, &self.splits)
            == (other.routes, &other.exceptions, other.salts, &other.splits)
            && self.hot.len() == other.hot.len()
    }
}

/// Whether a table's rows are stored where their partners will be.
fn is_in_place(design: &Design, side: Side) -> bool {
    let hashes_alike = |side: Side| {
        let mut columns = design.key_type(side).0.iter().zip(&design.equality.common.0);
        let table = design.table(side);
        table.distributed_by == Distribution::Key
            && !table.trim
            && columns.all(|(stored, cast)| design.hasher.agrees(*stored, *cast))
    };
    let shares_buckets = hashes_alike(side.other()) && design.table(side).buckets == design.table(side.other()).buckets;
    match design.table(side).distributed_by {
        Distribution::Other | Distribution::Even => false,
        Distribution::Replicated => true,
        Distribution::Key if design.scenario.defects.assume_colocated => true,
        Distribution::Key => hashes_alike(side) && (design.has_engine_buckets(side) || shares_buckets),
    }
}
