//! The changes that make a scenario describe one join of an imported run, with the plan that really ran.

use super::{KeyColumn, Movement, ObservedInput, ObservedJoin, ObservedQuery, TableDefinition, defined};
use crate::base::{Bytes, Path};
use crate::labs::join::key::{Equality, KeyType, Type};
use crate::labs::join::scenario::{Dbms, Distribution, MOST_HOT_KEYS, Scenario, StatsState, TableFields};
use crate::labs::join::{Side, name};
use crate::scenario::Patch;

/// An estimate that is off by this factor points to stale statistics.
pub(crate) const WRONG_ESTIMATE: f64 = 10.0;
/// A cast in a plan shows a char but not its width. The plan's constants are taken to be padded, as that is the risk.
const ASSUMED_CHAR_WIDTH: usize = 32;
const OF_KEYS: [&str; 5] = ["keys", "keys_imported", "imported_from", "rest", "estimated"];

pub(crate) struct Opening<'a> {
    pub query: &'a ObservedQuery,
    pub join: &'a ObservedJoin,
    pub tables: &'a [TableDefinition],
    pub scenario: &'a Scenario,
}

fn when(path: &str, is_so: bool, value: &str) -> Patch {
    Patch::maybe(path, is_so.then_some(value))
}

fn size(path: &str, bytes: Option<u64>) -> Patch {
    Patch::maybe(path, bytes.map(|bytes| Bytes(bytes.into()).literal()))
}

impl Opening<'_> {
    pub fn changes(&self) -> Vec<Patch> {
        let key_types = self.key_types();
        let tables = Side::each().flat_map(|side| self.table(side, &key_types[side]));
        self.cluster()
            .into_iter()
            .chain(self.plan())
            .chain(tables)
            .chain(self.adaptive())
            .chain(self.observed())
            .collect()
    }

    /// Whether the keys that the scenario has on this side are those of this join's column.
    pub fn keeps_keys(&self, side: Side) -> bool {
        let (TableFields { name, column, .. }, input) = (self.scenario.table(side), &self.join.inputs[side]);
        let is_table =
            name.as_ref().zip(input.table.as_ref()).is_none_or(|(ours, theirs)| name::is_same(&ours.0, theirs));
        let is_column = column.as_ref().is_none_or(|column| column.0.eq_ignore_ascii_case(&column_names(input)));
        is_table
            && is_column
            && (self.scenario.table(side).has_imported_keys() || self.scenario.observed.join.is_some())
    }

    pub fn nodes(&self) -> u64 {
        let stated = self.scenario.observed.nodes.unwrap_or(self.scenario.cluster.nodes);
        if self.join.nodes > 0 { self.join.nodes.into() } else { stated }
    }

    fn cluster(&self) -> Vec<Patch> {
        let (is_spark, settings) = (self.query.is_spark, self.join.settings.as_ref());
        vec![
            Patch::maybe("cluster.engine", Some(if is_spark { "spark" } else { "gaussdb" })),
            Patch::maybe("cluster.nodes", Some(self.nodes())),
            Patch::maybe("cluster.cores", (is_spark && self.query.cores > 0).then_some(self.query.cores)),
            Patch::maybe("cluster.dop", (self.join.threads > 1).then_some(self.join.threads.min(64))),
            Patch::maybe("cluster.skew_option", None::<&str>),
            size("cluster.broadcast_threshold", settings.map(|settings| settings.broadcast_threshold_bytes)),
        ]
        .into_iter()
        // The memory of a GaussDB node is not in its plan, so the user's figure stays.
        .chain(
            (is_spark || self.scenario.cluster.engine == Dbms::Spark)
                .then(|| size("cluster.memory", self.join.memory_bytes())),
        )
        .collect()
    }

    fn broadcast_side(&self) -> Option<Side> {
        self.join.copied_side().filter(|side| self.join.inputs[*side].movement == Movement::Broadcast)
    }

    fn plan(&self) -> Vec<Patch> {
        let only_key = self.join.inputs[Side::Left].only_key.as_deref();
        vec![
            Patch::maybe("join.type", Some(self.join.kind.join_type().choice().word)),
            Patch::maybe(
                "join.strategy",
                Some(if self.broadcast_side().is_some() { "broadcast" } else { "redistribute" }),
            ),
            Patch::maybe("join.broadcast", self.broadcast_side().map(Side::key)),
            Patch::maybe("join.salts", None::<&str>),
            Patch::maybe("join.separate_nulls", None::<&str>),
            only_key.map_or(Patch::remove(Path::of("join.where_key")), |key| {
                Patch::set_text(Path::of("join.where_key"), key)
            }),
        ]
    }

    fn adaptive(&self) -> Vec<Patch> {
        let Some(settings) = &self.join.settings else { return vec![Patch::remove(Path::of("adaptive"))] };
        vec![
            Patch::maybe("adaptive.enabled", Some(settings.splits)),
            size("adaptive.threshold", Some(settings.skew_threshold_bytes)),
            Patch::maybe("adaptive.factor", Some(settings.skew_factor)),
            size("adaptive.advisory_size", Some(settings.advisory_bytes.max(1))),
            when("adaptive.coalesce", settings.coalesces, "true"),
            when("adaptive.parallelism_first", !settings.is_parallelism_first, "false"),
            size("adaptive.least_size", settings.coalesces.then_some(settings.min_partition_bytes)),
            when("adaptive.partitioning_needed", self.join.is_partitioning_needed, "true"),
            when("adaptive.force", settings.forces_split, "true"),
        ]
    }

    /// The changes that take back every edit to the plan, the cluster and the workload, but leave names and keys.
    pub fn restoring(&self) -> Vec<Patch> {
        let kept = ["name", "column", "key_type", "row_width"].into_iter().chain(OF_KEYS);
        let kept: Vec<_> = kept.flat_map(|field| Side::BOTH.map(|side| side.path(field))).collect();
        self.changes().into_iter().filter(|change| !kept.contains(&change.path)).collect()
    }

    /// A time that the user typed was of another run, or of another join.
    fn observed(&self) -> Vec<Patch> {
        let typed = ["took", "outside_join", "work", "result_checked"]
            .map(|field| Patch::remove(Path::of("observed").join(field)));
        [Patch::maybe("observed.join", Some(self.join.number))].into_iter().chain(typed).collect()
    }

    fn table(&self, side: Side, key_type: &KeyType) -> Vec<Patch> {
        let input = &self.join.inputs[side];
        let field = |key: &str, value: Option<String>| Patch { path: side.path(key), value };
        let word = |key: &str, is_so: bool, value: &str| field(key, is_so.then(|| value.into()));
        let distribution = self.distribution(side).choice().word;
        let written = input.spread_keys.iter().take(MOST_HOT_KEYS);
        let hint: Vec<_> =
            written.clone().flatten().filter(|key| key_type.coerce(key).is_ok()).map(String::as_str).collect();
        let shuffle_bytes = input.map_bytes.iter().fold(0, |sum: u64, bytes| sum.saturating_add(*bytes));
        let mut changes = vec![
            input.table.as_ref().map_or(field("name", None), |table| Patch::set_text(side.path("name"), table)),
            Patch::set_text(side.path("column"), &column_names(input)),
            Patch::set_text(side.path("key_type"), &key_type.to_string()),
            word("distributed_by", distribution != "other", distribution),
            word(
                "trim",
                input.columns.iter().any(|column| column.is_trimmed)
                    && key_type.0.iter().any(|column| column.is_text()),
                "true",
            ),
            field("row_width", (input.row_width > 0).then(|| format!("{} B", input.row_width.min(1_000_000_000)))),
            field("shuffle_bytes", (shuffle_bytes > 0).then(|| format!("{shuffle_bytes} B"))),
            field("map_tasks", (!input.map_bytes.is_empty()).then(|| input.map_bytes.len().to_string())),
            word("after_join", input.is_after_join, "true"),
            field("statistics", self.statistics(side).map(Into::into)),
            if hint.is_empty() { field("hint", None) } else { Patch::set_texts(side.path("hint"), hint) },
            word("hint_null", written.clone().any(Option::is_none), "true"),
        ];
        let of_workload = ["filter", "outer_join_nulls", "buckets", "observed_rows", "tail", "analyzed"];
        let dropped = of_workload.iter().chain(OF_KEYS.iter().filter(|_| !self.keeps_keys(side)));
        changes.extend(dropped.map(|key| field(key, None)));
        changes
    }

    fn distribution(&self, side: Side) -> Distribution {
        match self.join.inputs[side].movement {
            Movement::Replicated => Distribution::Replicated,
            Movement::Local if self.join.copied_side().is_none() => Distribution::Key,
            _ if self.is_stored_by_key(side) => Distribution::Key,
            _ => Distribution::Other,
        }
    }

    /// How the scenario's tables have been rebuilt or analysed since the run.
    pub fn rebuilt(&self) -> Vec<Patch> {
        let of_side = |side: Side| {
            let TableFields { distributed_by, statistics, .. } = self.scenario.table(side);
            let is_analysed = *statistics == StatsState::Current && self.statistics(side).is_some();
            let rebuilt = Patch::set(side.path("distributed_by"), distributed_by.choice().word);
            [
                (*distributed_by != self.distribution(side)).then_some(rebuilt),
                is_analysed.then(|| Patch::set(side.path("statistics"), "current")),
            ]
        };
        Side::each().flat_map(of_side).flatten().collect()
    }

    /// A plan that spread no key did not see one, whatever the reason. `ANALYZE` is then the first thing to try.
    fn statistics(&self, side: Side) -> Option<&'static str> {
        match () {
            () if self.query.is_spark || self.join.spreads(side) => None,
            () if self.join.inputs[side].lacks_statistics => Some("missing"),
            () => Some("stale"),
        }
    }

    pub fn definition(&self, side: Side) -> Option<&TableDefinition> {
        defined(self.tables, self.join.inputs[side].table.as_deref()?)
    }

    /// Only the DDL can tell this of a side that was broadcast, or that stayed in place under a broadcast.
    fn is_stored_by_key(&self, side: Side) -> bool {
        let input = &self.join.inputs[side];
        let columns: Vec<_> = input.columns.iter().map(|column| column.name.as_str()).collect();
        let is_stored = !input.is_after_join && !input.columns.iter().any(|column| column.is_computed);
        is_stored
            && self.join.copied_side().is_some()
            && self.definition(side).is_some_and(|table| table.is_hashed_by(&columns))
    }

    /// The type of a column by the DDL, or else by the run.
    pub fn known_type(&self, side: Side, column: &KeyColumn) -> Option<Type> {
        let parse = |text: &str| KeyType::parse(text).ok()?.0.pop();
        let declared = self.definition(side).and_then(|table| table.column(&column.name)?.key_type.as_deref());
        let declared = declared.filter(|_| !column.is_computed).and_then(parse);
        let observed = match column.key_type.as_deref() {
            Some("char") => {
                let known = self.join.inputs.iter().flat_map(|input| input.spread_keys.iter().chain([&input.only_key]));
                Some(Type::Char(
                    known.flatten().map(|key| key.len() + 2).max().unwrap_or(ASSUMED_CHAR_WIDTH).min(1 << 20) as u32,
                ))
            }
            other => other.and_then(parse),
        };
        // Spark's log has the types that were really hashed.
        if self.query.is_spark { observed.or(declared) } else { declared.or(observed) }
    }

    /// A column of unknown type takes its partner's, or else text, which holds any value.
    fn key_types(&self) -> [KeyType; 2] {
        let [left, right] = self.join.inputs.each_ref().map(|input| &input.columns);
        let pair = |(left, right): (&KeyColumn, &KeyColumn)| {
            let [left, right] = [self.known_type(Side::Left, left), self.known_type(Side::Right, right)];
            let types = [left.or(right), right.or(left)].map(|known| KeyType(vec![known.unwrap_or(Type::Text)]));
            let is_comparable = Equality::new(types.each_ref(), [false; 2], self.query.is_spark).is_ok();
            if is_comparable { types.map(|key| key.0[0]) } else { [Type::Text; 2] }
        };
        let pairs: Vec<_> = left.iter().zip(right).map(pair).collect();
        Side::BOTH.map(|side| KeyType(pairs.iter().map(|pair| pair[side]).collect()))
    }
}

fn column_names(input: &ObservedInput) -> String {
    input.columns.iter().map(|column| column.name.as_str()).collect::<Vec<_>>().join(", ")
}
