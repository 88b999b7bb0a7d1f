//! Checks that the parts of a scenario agree with each other, and turns the scenario into a `Design`.

use std::borrow::Cow;
use std::sync::Arc;

use super::{Dbms, Distribution, JoinStrategy, JoinType, Scenario, TableFields};
use crate::base::{Message, Path, Problem, Text, excerpt, limits};
use crate::labs::join::data::Packed;
use crate::labs::join::datasets::ImportedData;
use crate::labs::join::key::hash::Hasher;
use crate::labs::join::key::{self, Digits, Equality, KeyType, Type};
use crate::labs::join::observed::{Observation, ObservedKeys};
use crate::labs::join::{Side, figures};
use crate::report::Bound;
use crate::scenario::{Root, Section};

/// The most hot keys that a hint can hold, or that the statistics can give.
pub(crate) const MOST_HOT_KEYS: usize = 10;

pub(crate) struct Design {
    pub scenario: Scenario,
    pub bounds: Vec<Bound>,
    pub inputs: [TableDesign; 2],
    pub equality: Equality,
    pub hasher: Hasher,
    /// The hasher that was in use when the tables were loaded.
    pub(super) loaded_hasher: Hasher,
    pub nodes: u32,
    pub threads: u32,
    /// The key of the WHERE condition, as the left table stores it.
    pub where_key: Option<String>,
    packed: Option<Arc<ImportedData>>,
    pub observed: Option<Observation>,
    /// The scenario as it was read, if it has a time to calibrate on. Its variants are run from this.
    pub timed: Option<Root>,
}

/// One side's table. Its keys are in their stored form.
pub(crate) struct TableDesign {
    pub name: String,
    pub columns: Vec<String>,
    pub key_type: KeyType,
    pub hint: Vec<String>,
    pub analyzed: Vec<KeyShare>,
}

/// A most common value in a table's statistics, with its share of the rows.
#[derive(PartialEq)]
pub(crate) struct KeyShare {
    pub key: String,
    pub share: f64,
}

impl Design {
    pub fn read(root: &Root) -> Result<Self, Problem> {
        let scenario = Scenario::from_node(root)?;
        let Scenario { cluster, goal, join, .. } = &scenario;
        limits::NODES.check(cluster.nodes as f64).map_err(|problem| problem.at(Path::of("cluster.nodes")))?;
        let [left, right] =
            Side::BOTH.map(|side| TableDesign::read(&scenario, side).map_err(|problem| problem.within(side.key())));
        let inputs = [left?, right?];
        let where_key = join.where_key.as_ref().map(|value| inputs[0].key_type.coerce(value)).transpose();
        let is_packed = Side::BOTH.iter().any(|side| scenario.table(*side).imported_from.is_some());
        let reference = scenario.imported.as_ref().map_or("", |imported| &imported.rows);
        let packed = (is_packed || scenario.observed.join.is_some()).then(|| root.datasets(reference));
        let is_timed = scenario.observed.join.is_some() || scenario.observed.took.is_some();
        let (is_spark, trims) = (cluster.engine == Dbms::Spark, [scenario.left.trim, scenario.right.trim]);
        let hasher = |ignores_blanks| if is_spark { Hasher::Spark } else { Hasher::Postgres { ignores_blanks } };
        let mut design = Self {
            bounds: Bound::check([&goal.at_most, &goal.at_least, &goal.equals], &figures::FIGURES)?,
            equality: Equality::new([&inputs[0].key_type, &inputs[1].key_type], trims, is_spark)?,
            hasher: hasher(cluster.string_hash_compatible),
            loaded_hasher: hasher(cluster.loaded_hash_compatible.unwrap_or(cluster.string_hash_compatible)),
            nodes: cluster.nodes as u32,
            threads: if is_spark { 1 } else { cluster.dop as u32 },
            where_key: where_key.map_err(|problem| problem.at(Path::of("join.where_key")))?.map(Into::into),
            packed: packed.transpose().map_err(|problem| problem.at(Path::of("imported.rows")))?,
            observed: None,
            timed: is_timed.then(|| root.clone()),
            inputs,
            scenario,
        };
        design.observe()?;
        design.check_strategy()?;
        design.check_names()?;
        design.check_timing()?;
        Ok(design)
    }

    /// Finds the keys of the imported run, and puts them in place of the hints' placeholders.
    fn observe(&mut self) -> Result<(), Problem> {
        let Some((number, data)) = self.scenario.observed.join.zip(self.packed.clone()) else { return Ok(()) };
        let mut observed = Observation::new(data, number).map_err(|problem| problem.at(Path::of("observed.join")))?;
        if observed.query().is_spark != self.is_spark() {
            return Err(problem!("The imported run is from the other engine.", "导入的运行记录来自另一种引擎。")
                .hint(say!("Change the engine back, or start a new study.", "请改回原来的引擎，或新建分析。"))
                .at(Path::of("cluster.engine")));
        }
        observed.keys = ObservedKeys::infer(self, &observed)?.numbered(self);
        for side in Side::BOTH {
            let written = self.scenario.table(side).hint.iter().flatten();
            let keys = written.filter_map(|value| observed.keys.resolve(value));
            let keys: Vec<_> = keys.map(|hot| hot.spelling(self, side)).collect();
            self.inputs[side].hint.extend(keys);
        }
        self.observed = Some(observed);
        Ok(())
    }

    fn check_timing(&self) -> Result<(), Problem> {
        let observed = &self.scenario.observed;
        match observed.took {
            Some(took) if observed.outside_join >= took => {
                Err(problem!("This must be less than the time that the query took.", "该值必须小于整个查询的耗时。")
                    .at(Path::of("observed.outside_join")))
            }
            _ => Ok(()),
        }
    }

    /// Spark fills in `${variables}` before it parses a query, and a name has no escape for that.
    fn check_names(&self) -> Result<(), Problem> {
        for (side, table) in Side::each().zip(&self.inputs) {
            if self.is_spark() && table.columns.iter().chain([&table.name]).any(|name| name.contains("${")) {
                return Err(problem!(
                    "Spark would take “${{” in a table's or a column's name for a variable.",
                    "Spark 会把表名或列名中的“${{”当作变量。"
                )
                .at(Path::of(side.key())));
            }
        }
        Ok(())
    }

    /// Whether the scenario's strategy can run if only the sides that pass `may_copy` can be copied.
    pub fn allows_strategy(&self, may_copy: impl Fn(Side) -> bool) -> bool {
        match (self.scenario.join.strategy, self.scenario.join.broadcast) {
            (JoinStrategy::Auto | JoinStrategy::Redistribute, _) => true,
            (JoinStrategy::Broadcast, Some(side)) => may_copy(side.into()),
            _ => Side::each().any(may_copy),
        }
    }

    fn check_strategy(&self) -> Result<(), Problem> {
        if self.allows_strategy(|side| self.may_copy(side)) {
            return Ok(());
        }
        let join = &self.scenario.join;
        let copied = join.broadcast.map(Side::from).filter(|_| join.strategy == JoinStrategy::Broadcast);
        Err(problem!(
            "The strategy “{strategy}” copies {what}, which a {join} join forbids: each copy would be matched separately, so the result could have extra rows.",
            "“{strategy}”策略要复制{what}，而 {join} join 不允许这样做：每个副本各自判断是否匹配，结果可能多出行来。",
            strategy = join.strategy.choice().word,
            what = copied.map_or(Message::of(&Text("one side", "其中一侧")), |side| self.name(side)),
            join = join.r#type.choice().word,
        )
            .hint(say!("Use redistribute or auto.", "请改用 redistribute 或 auto。"))
            .at(Path::of(if copied.is_some() { "join.broadcast" } else { "join.strategy" })))
    }

    pub fn table(&self, side: Side) -> &TableFields {
        self.scenario.table(side)
    }

    pub fn key_type(&self, side: Side) -> &KeyType {
        &self.inputs[side].key_type
    }

    pub fn imported_keys(&self, side: Side) -> Option<&Packed> {
        self.table(side).imported_from.as_ref().and(self.packed.as_ref()).map(|packed| &packed.keys[side])
    }

    /// The rows on each node of the real cluster. Empty if the scenario does not give them, or rebuilds the table.
    pub fn observed_rows(&self, side: Side) -> Vec<u128> {
        let observed =
            self.table(side).observed_rows.iter().filter(|_| self.table(side).distributed_by != Distribution::Even);
        observed.flatten().map(|rows| u128::from(*rows)).collect()
    }

    pub fn name(&self, side: Side) -> Message {
        Message::of(&excerpt(&self.inputs[side].name))
    }

    pub fn is_spark(&self) -> bool {
        self.hasher == Hasher::Spark
    }

    /// What the engine calls a node.
    pub fn node_word(&self) -> Text {
        if self.is_spark() { Text("partition", "分区") } else { Text("node", "节点") }
    }

    /// The tasks that can run at once, if there is a limit.
    pub fn cores(&self) -> Option<u32> {
        self.scenario.cluster.cores.filter(|_| self.is_spark()).map(|cores| cores as u32)
    }

    /// Spark splits no partition if that would add a shuffle, unless it is told to.
    pub fn may_split(&self) -> bool {
        !self.scenario.adaptive.partitioning_needed || self.scenario.adaptive.force
    }

    pub fn all_threads(&self) -> u32 {
        self.nodes * self.threads
    }

    /// An imported run gives the rows that reach the join. They do not show storage if an earlier step placed them.
    pub fn shows_storage(&self, side: Side) -> bool {
        self.observed.is_none() || !(self.is_spark() || self.table(side).after_join)
    }

    pub fn is_replicated(&self, side: Side) -> bool {
        self.table(side).distributed_by == Distribution::Replicated
    }

    /// Whether the planner will put a side's rows in more than one place.
    pub fn may_copy(&self, side: Side) -> bool {
        self.scenario.defects.copy_preserved || self.is_safe_to_copy(side)
    }

    /// The sides that may be copied, right first, as the planner prefers them.
    pub fn copyable_sides(&self) -> impl Iterator<Item = Side> {
        [Side::Right, Side::Left].into_iter().filter(|side| self.may_copy(*side))
    }

    /// Whether a side's rows are output only with a partner, so that copies which find no partner do no harm.
    pub fn is_safe_to_copy(&self, side: Side) -> bool {
        match self.scenario.join.r#type {
            JoinType::Inner => true,
            JoinType::Left | JoinType::Semi | JoinType::Anti => side == Side::Right,
            JoinType::Right => side == Side::Left,
            JoinType::Full => false,
        }
    }

    /// Whether a side's unmatched rows are in the result. WHERE on the left key rejects unmatched right rows.
    pub fn outputs_unmatched(&self, side: Side) -> bool {
        let kind = self.scenario.join.r#type;
        match side {
            Side::Left => matches!(kind, JoinType::Left | JoinType::Full | JoinType::Anti),
            Side::Right => matches!(kind, JoinType::Right | JoinType::Full) && self.where_key.is_none(),
        }
    }

    /// Whether NULL keys are filtered out before they move. Spark does so wherever they could not reach the result.
    pub fn drops_nulls(&self, side: Side) -> bool {
        (self.is_spark() || self.scenario.join.separate_nulls) && !self.outputs_unmatched(side)
    }

    /// Whether no row with a NULL key reaches the join.
    pub fn bypasses_nulls(&self, side: Side) -> bool {
        self.drops_nulls(side) || self.scenario.join.separate_nulls
    }

    /// The Nth generated key of a side.
    pub fn numbered<'a>(&self, side: Side, digits: &'a str) -> Result<Cow<'a, str>, Problem> {
        self.key_type(side).numbered(self.key_type(side.other()), digits)
    }
}

impl TableDesign {
    fn read(scenario: &Scenario, side: Side) -> Result<Self, Problem> {
        let table = scenario.table(side);
        let key_type = KeyType::parse(&table.key_type).map_err(|problem| problem.within("key_type"))?;
        let is_too_wide = |column: &Type| matches!(column, Type::Numeric(None | Some(Digits { precision: 39.., .. })));
        if scenario.cluster.engine == Dbms::Spark && key_type.0.iter().any(is_too_wide) {
            return Err(problem!(
                "Spark needs a precision of at most 38, as in numeric(12,2).",
                "Spark 要求写明精度且不超过 38，例如 numeric(12,2)。"
            )
            .within("key_type"));
        }
        let coerce = |value: &String| key_type.coerce(value).map(String::from);
        let is_value = |value: &&String| scenario.observed.join.is_none() || key::placeholder_number(value).is_none();
        let hint: Result<Vec<_>, _> = table.hint.iter().flatten().filter(is_value).map(coerce).collect();
        let mut hint = hint.map_err(|problem| problem.within("hint"))?;
        hint.extend(table.hint_null.then(|| key_type.null()));
        if hint.len() > MOST_HOT_KEYS {
            return Err(problem!(
                "A hint holds at most {most} values, and this has {count}.",
                "hint 最多包含 {most} 个值，这里有 {count} 个。",
                most = MOST_HOT_KEYS,
                count = hint.len()
            )
            .within("hint"));
        }
        let analyzed = table.analyzed.iter().enumerate().map(|(index, seen)| {
            let key =
                coerce(&seen.value).map_err(|problem| problem.at(Path::of("analyzed").join(index).join("value")))?;
            Ok(KeyShare { key, share: seen.share.0 })
        });
        let observed = table.observed_rows.as_ref().map_or(0, Vec::len);
        limits::NODES.check(observed as f64).map_err(|problem| problem.within("observed_rows"))?;
        let name = table.name.as_ref().map_or(["t1", "t2"][side], |name| &name.0);
        Ok(Self {
            name: printable(name).map_err(|problem| problem.within("name"))?,
            columns: columns(table, key_type.0.len()).map_err(|problem| problem.within("column"))?,
            analyzed: analyzed.collect::<Result<_, Problem>>()?,
            hint,
            key_type,
        })
    }
}

fn columns(table: &TableFields, count: usize) -> Result<Vec<String>, Problem> {
    match (table.column.as_ref().map(|name| name.0.as_str()), count) {
        (name, 1) => Ok(vec![printable(name.unwrap_or("k"))?]),
        (None, _) => Ok((1..=count).map(|number| format!("k{number}")).collect()),
        (Some(names), _) if names.split(',').filter(|name| !name.trim().is_empty()).count() == count => {
            names.split(',').map(str::trim).filter(|name| !name.is_empty()).map(printable).collect()
        }
        _ => Err(problem!(
            "The key has {count} columns, so give {count} names, separated by commas.",
            "此键有 {count} 列，请给出 {count} 个列名并用逗号分隔。",
            count
        )),
    }
}

/// Spark has no way to escape a control character in a name.
fn printable(name: &str) -> Result<String, Problem> {
    if name.contains(char::is_control) {
        return Err(problem!(
            "A name cannot hold a line break or a control character.",
            "名称中不能有换行符或控制字符。"
        ));
    }
    Ok(name.into())
}
