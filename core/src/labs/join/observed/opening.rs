//! The changes that make a scenario describe one join of an imported run, with the plan that really ran.

use super::{JoinKind, KeyColumn, Movement, ObservedInput, ObservedJoin, ObservedQuery, TableDefinition, defined};
use crate::base::{Bytes, Path};
use crate::labs::join::key::{Equality, KeyType, Type};
use crate::labs::join::scenario::{MOST_HOT_KEYS, Scenario, TableFields};
use crate::labs::join::{Side, name};
use crate::scenario::Patch;

/// An estimate that is off by this factor points to stale statistics.
pub(crate) const WRONG_ESTIMATE: f64 = 10.0;
/// A cast in a plan shows a char but not its width. The plan's constants are taken to be padded, as that is the risk.
const ASSUMED_CHAR_WIDTH: usize = 32;

pub(crate) struct Opening<'a> {
    pub query: &'a ObservedQuery,
    pub join: &'a ObservedJoin,
    pub tables: &'a [TableDefinition],
    pub scenario: &'a Scenario,
}

fn set(path: &str, value: Option<impl ToString>) -> Patch {
    Patch { path: Path::of(path), value: value.map(|value| value.to_string()) }
}

fn when(path: &str, is_so: bool, value: &str) -> Patch {
    set(path, is_so.then_some(value))
}

fn size(path: &str, bytes: Option<u64>) -> Patch {
    set(path, bytes.map(|bytes| Bytes(bytes.into()).literal()))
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
            .chain(self.timing())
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

    fn nodes(&self) -> u64 {
        if self.join.nodes > 0 { self.join.nodes.into() } else { self.scenario.cluster.nodes }
    }

    fn cluster(&self) -> Vec<Patch> {
        let (is_spark, settings) = (self.query.is_spark, self.join.settings.as_ref());
        vec![
            set("cluster.engine", Some(if is_spark { "spark" } else { "gaussdb" })),
            set("cluster.nodes", Some(self.nodes())),
            set("cluster.cores", (is_spark && self.query.cores > 0).then_some(self.query.cores)),
            set("cluster.dop", (self.join.threads > 1).then_some(self.join.threads.min(64))),
            set("cluster.skew_option", None::<&str>),
            size("cluster.broadcast_threshold", settings.map(|settings| settings.broadcast_threshold_bytes)),
        ]
        .into_iter()
        .chain(is_spark.then(|| size("cluster.memory", self.join.memory_bytes())))
        .collect()
    }

    fn broadcast_side(&self) -> Option<Side> {
        self.join.copied_side().filter(|side| self.join.inputs[*side].movement == Movement::Broadcast)
    }

    fn plan(&self) -> Vec<Patch> {
        let kind = match self.join.kind {
            JoinKind::Inner => "inner",
            JoinKind::Left => "left",
            JoinKind::Right => "right",
            JoinKind::Full => "full",
            JoinKind::Semi => "semi",
            JoinKind::Anti => "anti",
        };
        let only_key = self.join.inputs[Side::Left].only_key.as_deref();
        vec![
            set("join.type", Some(kind)),
            set("join.strategy", Some(if self.broadcast_side().is_some() { "broadcast" } else { "redistribute" })),
            set("join.broadcast", self.broadcast_side().map(Side::key)),
            set("join.salts", None::<&str>),
            set("join.separate_nulls", None::<&str>),
            only_key.map_or(Patch::remove(Path::of("join.where_key")), |key| {
                Patch::set_text(Path::of("join.where_key"), key)
            }),
        ]
    }

    fn adaptive(&self) -> Vec<Patch> {
        let Some(settings) = &self.join.settings else { return vec![Patch::remove(Path::of("adaptive"))] };
        vec![
            set("adaptive.enabled", Some(settings.splits)),
            size("adaptive.threshold", Some(settings.skew_threshold_bytes)),
            set("adaptive.factor", Some(settings.skew_factor)),
            size("adaptive.advisory_size", Some(settings.advisory_bytes.max(1))),
            when("adaptive.coalesce", settings.coalesces, "true"),
            when("adaptive.parallelism_first", !settings.is_parallelism_first, "false"),
            size("adaptive.least_size", settings.coalesces.then_some(settings.min_partition_bytes)),
            when("adaptive.partitioning_needed", self.join.is_partitioning_needed, "true"),
            when("adaptive.force", settings.forces_split, "true"),
        ]
    }

    /// A record with no time for each task calibrates as a time that the user typed would.
    fn timing(&self) -> Vec<Patch> {
        let (stage, is_whole) = (self.query.stage_of(self.join), self.join.tasks.is_empty());
        let took = self.query.wall_ms.max(stage.wall_ms).max(1);
        let is_in_place = |input: &ObservedInput| matches!(input.movement, Movement::Local | Movement::Replicated);
        let method = match self.broadcast_side() {
            Some(_) => "broadcast",
            None if self.join.used_rlbt() => "rlbt",
            None if self.join.inputs.iter().all(is_in_place) => "local",
            None => "redistribute",
        };
        let threads = if self.query.is_spark { self.query.cores } else { self.join.threads };
        let whole = [
            ("took", format!("{took} ms")),
            ("outside_join", format!("{} ms", took - stage.wall_ms.max(1))),
            ("strategy", method.into()),
            ("threads", threads.max(1).to_string()),
        ];
        let whole = whole.into_iter().map(|(key, value)| set(&format!("observed.{key}"), is_whole.then_some(value)));
        let nodes = set("observed.nodes", (is_whole && self.join.nodes > 0).then_some(self.join.nodes));
        let number = set("observed.join", Some(self.join.number));
        [number, nodes, set("observed.result_checked", None::<&str>)].into_iter().chain(whole).collect()
    }

    fn table(&self, side: Side, key_type: &KeyType) -> Vec<Patch> {
        let input = &self.join.inputs[side];
        let field = |key: &str, value: Option<String>| Patch { path: side.path(key), value };
        let word = |key: &str, is_so: bool, value: &str| field(key, is_so.then(|| value.into()));
        let is_in_place = input.movement == Movement::Local || self.is_stored_by_key(side);
        let distribution = match input.movement {
            Movement::Replicated => "replicated",
            _ if is_in_place && (self.join.copied_side().is_none() || self.is_stored_by_key(side)) => "key",
            _ => "other",
        };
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
        let of_keys = ["keys", "keys_imported", "imported_from", "rest", "estimated"];
        let dropped = of_workload.iter().chain(of_keys.iter().filter(|_| !self.keeps_keys(side)));
        changes.extend(dropped.map(|key| field(key, None)));
        changes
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
