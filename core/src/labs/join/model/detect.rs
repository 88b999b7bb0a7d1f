//! Finds the keys that really are hot ("heavy"), and the keys that RLBT, GaussDB's skew optimiser, believes are hot.

use std::cmp::Reverse;

use super::JoinInput;
use super::reference::JoinOutput;
use crate::base::sort_by_key;
use crate::labs::join::data::{Data, Relation};
use crate::labs::join::scenario::{Design, MOST_HOT_KEYS, SkewOption, StatsState};
use crate::labs::join::{Side, key};

/// A table's most common stored values, most common first, and its NULLs. Keys that an export left unnamed are not
/// among them: neither the statistics nor the user could name those.
pub(crate) struct Profile {
    pub common: Vec<CommonValue>,
    pub nulls: u64,
}

pub(crate) struct CommonValue {
    pub key: String,
    pub rows: u64,
}

impl Profile {
    pub fn new(relation: &Relation, is_null: &[bool]) -> Self {
        let (mut common, mut nulls) = (Vec::<CommonValue>::new(), 0);
        relation.for_each_value(
            #[inline(always)]
            |groups| {
                let (rows, key) = (groups.iter().map(|group| group.rows).sum(), || relation.key(&groups[0]));
                let is_common = common.get(MOST_HOT_KEYS - 1).is_none_or(|least| rows > least.rows);
                if is_null[groups[0].class as usize] && key::is_null(key()) {
                    nulls += rows;
                } else if is_common && relation.is_named(&groups[0]) {
                    let rank = common.partition_point(|value| value.rows >= rows);
                    common.insert(rank, CommonValue { key: key().into(), rows });
                    common.truncate(MOST_HOT_KEYS);
                }
            },
        );
        Self { common, nulls }
    }

    /// ANALYZE lists only values that come more than once.
    pub fn has_common_values(&self) -> bool {
        self.common.first().is_some_and(|value| value.rows > 1)
    }

    /// The keys whose rows pass a test, NULL first.
    fn passing(&self, design: &Design, side: Side, test: impl Fn(u64) -> bool) -> Vec<String> {
        let null = CommonValue { key: design.key_type(side).null(), rows: self.nulls };
        let values = [&null].into_iter().chain(&self.common);
        values.filter(|value| value.rows > 0 && test(value.rows)).map(|value| value.key.clone()).collect()
    }

    /// The keys that alone have at least half of a thread's even share of `all_rows`, whatever the planner believes.
    pub fn heavy(&self, design: &Design, side: Side, all_rows: u128) -> Vec<String> {
        self.passing(design, side, |rows| is_heavy(design, rows.into(), all_rows))
    }
}

fn is_heavy(design: &Design, rows: u128, all_rows: u128) -> bool {
    rows > 1 && rows >= all_rows.div_ceil(2 * u128::from(design.all_threads()))
}

/// Each table's heavy keys. A key is heavy because of its own rows, or because of the result rows that it produces.
pub(super) fn heavy_keys(design: &Design, data: &Data, profiles: &[Profile; 2]) -> [Vec<String>; 2] {
    let all_rows = data.relations.iter().map(|relation| u128::from(relation.joined_rows)).sum();
    let mut heavy = Side::BOTH.map(|side| profiles[side].heavy(design, side, all_rows));
    // The NULLs of both tables hash to the same node, so they can be heavy together.
    let nulls = Side::BOTH.map(|side| if design.bypasses_nulls(side) { 0 } else { u128::from(profiles[side].nulls) });
    let nulls_add_up = !nulls.iter().any(|nulls| is_heavy(design, *nulls, all_rows))
        && is_heavy(design, nulls[0] + nulls[1], all_rows);
    for side in Side::BOTH {
        heavy[side].retain(|key| !(design.bypasses_nulls(side) && key::has_null(key)));
        heavy[side].splice(..0, (nulls_add_up && nulls[side] > 1).then(|| design.key_type(side).null()));
    }

    let (mut work, mut largest) = (all_rows, Vec::<(u128, u32, [u64; 2])>::new());
    for (class, rows) in data.shared_classes() {
        let result = JoinOutput::single_node(design, rows, data.keys_in(class), data.is_null[class as usize]).joined;
        work += result;
        let is_large = largest.get(MOST_HOT_KEYS - 1).is_none_or(|(least, ..)| result > *least);
        if result > rows[0].max(rows[1]).into() && is_large {
            largest.insert(largest.partition_point(|(other, ..)| *other >= result), (result, class, rows));
            largest.truncate(MOST_HOT_KEYS);
        }
    }
    for (_, class, rows) in largest.into_iter().filter(|(result, ..)| is_heavy(design, *result, work)) {
        // Fewer rows than threads cannot be spread evenly, and copying their partners only adds work.
        let sides = Side::each().rev().filter(|side| rows[*side] >= design.all_threads().into());
        let Some(side) = sides.max_by_key(|side| (design.may_copy(side.other()), rows[*side])) else { continue };
        let is_listed = heavy[side].iter().any(|key| data.class(design, side, key) == Some(class));
        let relation = &data.relations[side];
        heavy[side].extend(relation.value(&relation.of(class)[0]).filter(|_| !is_listed).map(String::from));
    }
    heavy
}

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Eq, Ord)]
pub(crate) enum SkewSource {
    Hint,
    Statistics,
    /// NULLs that an earlier outer join made.
    Rule,
}

/// What the planner uses to detect skew in one table, or why it has nothing to use.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum DetectionBasis {
    Hint,
    Statistics,
    StaleStatistics,
    NoStatistics,
    HiddenByTrim,
    Distrusted,
}

#[derive(Clone)]
pub(crate) struct HotKey {
    pub side: Side,
    /// The key as its own column stores it.
    pub key: String,
    pub source: SkewSource,
    /// The number of the table's rows that have this key.
    pub rows: u64,
}

/// The planner's view of one table.
#[derive(Clone, Copy)]
pub(crate) struct SkewDetector<'a> {
    pub input: &'a JoinInput,
    pub side: Side,
    pub option: SkewOption,
    pub statistics: StatsState,
    pub hint: &'a [String],
    pub is_trimmed: bool,
}

impl SkewDetector<'_> {
    /// The share of the rows at which the statistics mark a value as hot.
    pub fn threshold(design: &Design) -> f64 {
        2.0 / (f64::from(design.all_threads()) + 2.0)
    }

    pub fn basis(self) -> DetectionBasis {
        let table = self.input.design.table(self.side);
        let is_derived = table.after_join || table.outer_join_nulls > 0 || table.filter.0 < 1.0;
        match self.statistics {
            _ if !self.hint.is_empty() => DetectionBasis::Hint,
            _ if self.is_trimmed => DetectionBasis::HiddenByTrim,
            StatsState::Missing => DetectionBasis::NoStatistics,
            _ if self.option == SkewOption::Lazy && is_derived => DetectionBasis::Distrusted,
            StatsState::Stale => DetectionBasis::StaleStatistics,
            StatsState::Current => DetectionBasis::Statistics,
        }
    }

    pub fn detect(self) -> Vec<HotKey> {
        if self.option == SkewOption::Off {
            return Vec::new();
        }
        let (JoinInput { design, data, profiles, .. }, side) = (self.input, self.side);
        let (profile, all_rows) = (&profiles[side], u128::from(data.relations[side].rows));
        let keys = match self.basis() {
            DetectionBasis::Hint => self.hint.to_vec(),
            DetectionBasis::Statistics => {
                let is_hot = |rows| u128::from(rows) * (u128::from(design.all_threads()) + 2) >= 2 * all_rows;
                let mut keys = profile.passing(design, side, is_hot);
                // openGauss looks at the share of NULLs only once it has found a list of most common values.
                keys.retain(|key| profile.has_common_values() || !key::is_null(key));
                // The statistics are of the table, and a run's rows have passed its filters.
                let rare = design.observed.as_ref().map_or(&[][..], |observed| &observed.keys.rare);
                keys.retain(|key| !rare.iter().any(|(owner, rare)| *owner == side && rare == key));
                keys
            }
            DetectionBasis::StaleStatistics => self.stale(),
            DetectionBasis::NoStatistics | DetectionBasis::HiddenByTrim | DetectionBasis::Distrusted => Vec::new(),
        };
        let source = if self.hint.is_empty() { SkewSource::Statistics } else { SkewSource::Hint };
        let by_rule =
            (design.table(side).outer_join_nulls > 0).then(|| (design.key_type(side).null(), SkewSource::Rule));
        let keys = by_rule.into_iter().chain(keys.into_iter().map(|key| (key, source)));
        let keys = keys.filter(|(key, _)| !(design.scenario.join.separate_nulls && key::has_null(key)));
        keys.map(|(key, source)| HotKey::new(self.input, side, key, source)).collect()
    }

    fn stale(self) -> Vec<String> {
        let (design, side) = (&self.input.design, self.side);
        let mut seen: Vec<_> = design.inputs[side].analyzed.iter().collect();
        match &design.where_key {
            // After the filter, the one value that is left has all of the rows.
            Some(wanted) => seen.retain(|value| {
                design.equality.compared(side, &value.key) == design.equality.compared(Side::Left, wanted)
            }),
            None => seen.retain(|value| value.share >= Self::threshold(design)),
        }
        sort_by_key(&mut seen, |value| Reverse(value.share.to_bits()));
        seen.into_iter().take(MOST_HOT_KEYS).map(|value| value.key.clone()).collect()
    }
}

impl HotKey {
    pub fn new(JoinInput { design, data, .. }: &JoinInput, side: Side, key: String, source: SkewSource) -> Self {
        let rows = data.class(design, side, &key).map_or(0, |class| data.relations[side].rows_of(class));
        Self { side, key, source, rows }
    }

    pub fn is_null(&self) -> bool {
        key::has_null(&self.key)
    }

    /// Whether the two are one key under the join's equality, with NULL the same as NULL.
    pub fn is_same(&self, other: &Self, design: &Design) -> bool {
        design.equality.compared(self.side, &self.key) == design.equality.compared(other.side, &other.key)
    }

    /// Spreading a key copies its partners, so their side must allow copies. NULL has no partners, but may be dropped.
    pub fn may_spread(&self, design: &Design) -> bool {
        if self.is_null() { !design.drops_nulls(self.side) } else { design.may_copy(self.side.other()) }
    }
}

/// The keys that a plan spreads. A key that is hot on both sides is spread where it has more rows, or else on the left.
pub(super) fn spreadable(design: &Design, detected: impl IntoIterator<Item = HotKey>) -> Vec<HotKey> {
    let mut spread: Vec<HotKey> = Vec::new();
    for hot in detected.into_iter().filter(|hot| hot.may_spread(design)) {
        let is_rival = |other: &&mut HotKey| other.is_same(&hot, design) && (other.side == hot.side || !hot.is_null());
        match spread.iter_mut().find(is_rival) {
            Some(other) if hot.rows > other.rows => *other = hot,
            Some(_) => {}
            None => spread.push(hot),
        }
    }
    spread
}
