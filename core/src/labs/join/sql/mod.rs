//! The SQL that users copy: the query for each plan, the query that checks a real cluster, and the export queries.

mod exports;
mod nulls;
mod quote;
mod salt;
mod settings;

pub(super) use exports::{exports, top_keys};

use self::quote::{Dialect, is_plain};
use self::salt::SALT;
use super::key::{KeyType, Type};
use super::model::{Aggregation, HotKey, QueryPlan, Route, SkewSource};
use super::scenario::{Design, JoinType, MOST_HOT_KEYS, StepType};
use super::{Side, key, name};

pub(super) struct Sql<'a> {
    design: &'a Design,
    dialect: Dialect,
    /// What the query calls each table. They are plain words, so that a hint can hold them.
    pub aliases: [String; 2],
}

impl<'a> Sql<'a> {
    pub fn new(design: &'a Design) -> Self {
        let names = design.inputs.each_ref().map(|table| name::parts(&table.name).pop().map(|part| part.stored));
        let names = names.map(Option::unwrap_or_default);
        let are_usable = names[0] != names[1] && names.iter().all(|name| is_plain(name));
        let dialect = if design.is_spark() { Dialect::Spark } else { Dialect::Postgres };
        Self { design, dialect, aliases: if are_usable { names } else { ["t1", "t2"].map(Into::into) } }
    }

    /// The table, with its alias if that is not its name.
    pub fn table(&self, side: Side) -> String {
        let (table, alias) = (self.dialect.table(&self.design.inputs[side].name), &self.aliases[side]);
        if table.eq_ignore_ascii_case(alias) { table } else { format!("{table} {alias}") }
    }

    pub fn columns(&self, side: Side) -> Vec<String> {
        let qualified = |column: &String| format!("{}.{}", self.aliases[side], self.dialect.name(column));
        self.design.inputs[side].columns.iter().map(qualified).collect()
    }

    /// The columns as they enter the comparison.
    pub fn operands(&self, side: Side) -> Vec<String> {
        let columns = self.columns(side).into_iter().zip(&self.design.key_type(side).0);
        let trims = self.design.table(side).trim;
        columns.map(|(name, column)| if trims && column.is_text() { format!("trim({name})") } else { name }).collect()
    }

    pub fn condition(&self, plan: Option<&QueryPlan>) -> String {
        let is_salted = plan.is_some_and(|plan| plan.salts.is_some());
        let salts = is_salted.then(|| self.aliases.each_ref().map(|alias| format!("{alias}.{SALT}")).into());
        let pairs = self.operands(Side::Left).into_iter().zip(self.operands(Side::Right)).chain(salts);
        pairs.map(|(left, right)| format!("{left} = {right}")).collect::<Vec<_>>().join(" AND ")
    }

    pub fn filter(&self, side: Side) -> Option<String> {
        let wanted = self.design.where_key.as_ref()?;
        if key::has_null(wanted) {
            return Some(format!("{} = NULL", self.columns(side)[0]));
        }
        if side == Side::Left {
            return Some(self.is_one_of(&self.columns(side), &self.design.inputs[0].key_type, &[wanted]));
        }
        let equality = &self.design.equality;
        Some(self.is_one_of(&self.compared(side), &equality.common, &[equality.compared(Side::Left, wanted)]))
    }

    /// The columns converted as the join converts them. A comparison with a literal would use the column's own type.
    fn compared(&self, side: Side) -> Vec<String> {
        let equality = &self.design.equality;
        let columns = self.operands(side).into_iter().zip(equality.operands[side].0.iter().zip(&equality.common.0));
        let compared = |(name, (own, common)): (String, (&Type, &Type))| match self.dialect {
            _ if own.is_char() == common.is_char() => name,
            Dialect::Postgres => format!("rtrim({name})"),
            Dialect::Spark => format!("CAST({name} AS string)"),
        };
        columns.map(compared).collect()
    }

    /// A condition that the expressions equal one of the keys. NULL is taken to equal NULL.
    fn is_one_of(&self, expressions: &[String], types: &KeyType, keys: &[impl AsRef<str>]) -> String {
        let is = |key: &str| {
            let tests = expressions.iter().zip(types.columns(key)).map(|(name, (column, value))| match value {
                None => format!("{name} IS NULL"),
                _ => format!("{name} = {}", self.dialect.value(column, value)),
            });
            tests.collect::<Vec<_>>().join(" AND ")
        };
        keys.iter().map(|key| is(key.as_ref())).collect::<Vec<_>>().join(" OR ")
    }

    fn select(&self, plan: Option<&QueryPlan>, list: &str) -> String {
        let [left, right] = Side::BOTH.map(|side| match plan.and_then(|plan| Some((plan, plan.salts?))) {
            Some((plan, salts)) => self.salted(plan, salts, side),
            None => self.source(side, plan),
        });
        let (condition, mut filters) = (self.condition(plan), Vec::from_iter(self.filter(Side::Left)));
        let mut exists = |word: &str| {
            filters.push(format!("{word} (SELECT 1 FROM {right} WHERE {condition})"));
            None
        };
        let join = match (self.design.scenario.join.r#type, self.dialect) {
            (JoinType::Inner, _) => Some("JOIN"),
            (JoinType::Left, _) => Some("LEFT JOIN"),
            (JoinType::Right, _) => Some("RIGHT JOIN"),
            (JoinType::Full, _) => Some("FULL JOIN"),
            (JoinType::Semi, Dialect::Spark) => Some("LEFT SEMI JOIN"),
            (JoinType::Anti, Dialect::Spark) => Some("LEFT ANTI JOIN"),
            (JoinType::Semi, _) => exists("EXISTS"),
            (JoinType::Anti, _) => exists("NOT EXISTS"),
        };
        let hints = hint_comment(plan.map(|plan| self.hints(plan)).unwrap_or_default());
        let join = join.map_or(String::new(), |join| format!("\n{join} {right} ON {condition}"));
        let nulls = Side::each().filter_map(|side| self.null_rows(side, plan.filter(|plan| plan.separates_nulls)?));
        format!("SELECT {hints}{list}\nFROM {left}{join}{}{};", where_clause(filters), nulls.collect::<String>())
    }

    fn hints(&self, plan: &QueryPlan) -> Vec<String> {
        let stream = |side: Side| {
            let word = match (plan.routes[side], self.dialect) {
                (Route::ToAll, Dialect::Postgres) => "broadcast",
                (Route::ToAll | Route::OnAll, Dialect::Spark) => "BROADCAST",
                (Route::Hashed, Dialect::Postgres) => "redistribute",
                (_, Dialect::Spark) if side == Side::Left && !plan.routes[1].is_everywhere() => "MERGE",
                _ => return None,
            };
            Some(format!("{word}({})", self.aliases[side]))
        };
        let skew = |side: Side| {
            // The statistics find a key without a hint, and the query should not wait for its value.
            let is_named = |hot: &HotKey| hot.source == SkewSource::Hint || key::unknown_name(&hot.key).is_none();
            let is_hinted = |hot: &&HotKey| {
                hot.side == side && hot.source != SkewSource::Rule && is_named(hot) && plan.salts.is_none()
            };
            self.skew_hint(side, plan.hot.iter().filter(is_hinted).map(|hot| hot.key.as_str()))
        };
        Side::each().filter_map(stream).chain(Side::each().filter_map(skew)).collect()
    }

    fn skew_hint<'k>(&self, side: Side, keys: impl Iterator<Item = &'k str>) -> Option<String> {
        let table = &self.design.inputs[side];
        let value = |key| {
            let columns = table.key_type.columns(key);
            let values: Vec<_> = columns.map(|(column, value)| self.dialect.hinted_value(column, value)).collect();
            if let [only] = &values[..] { only.clone() } else { format!("({})", values.join(" ")) }
        };
        let values: Vec<_> = keys.take(MOST_HOT_KEYS).map(value).collect();
        let columns: Vec<_> = table.columns.iter().map(|column| self.dialect.name(column)).collect();
        (!values.is_empty())
            .then(|| format!("skew({} ({}) ({}))", self.aliases[side], columns.join(" "), values.join(" ")))
    }

    pub fn query(&self, plan: &QueryPlan) -> String {
        let note =
            "-- Make the same change to this join in your own query, and leave the rest of that query as it is.\n";
        format!("{}{}", if self.design.observed.is_some() { note } else { "" }, self.select(Some(plan), "*"))
    }

    /// A query that counts the result's rows and, if the join outputs both sides, its matched rows.
    pub fn check(&self) -> String {
        let [left, right] = Side::BOTH.map(|side| self.columns(side).swap_remove(0));
        let matched = match self.design.scenario.join.r#type {
            JoinType::Semi | JoinType::Anti => return self.select(None, "count(*) AS output_rows"),
            JoinType::Inner | JoinType::Left => right,
            JoinType::Right => left,
            JoinType::Full => format!("CASE WHEN {left} IS NOT NULL THEN {right} END"),
        };
        self.select(None, &format!("count(*) AS output_rows, count({matched}) AS matched_rows"))
    }

    pub fn step(&self, step: &Aggregation) -> String {
        let (columns, table) = (self.columns(step.side), self.table(step.side));
        let key = columns.join(", ");
        let is_filtered = self.design.scenario.step.skip_hot_keys && !step.heavy.is_empty();
        let hot = is_filtered.then(|| {
            format!("({}) IS NOT TRUE", self.is_one_of(&columns, self.design.key_type(step.side), &step.heavy))
        });
        let filters = where_clause(self.filter(step.side).into_iter().chain(hot).collect());
        let hinted = self.design.inputs[step.side].hint.iter().filter(|_| step.source == Some(SkewSource::Hint));
        let hint = hint_comment(Vec::from_iter(self.skew_hint(step.side, hinted.map(String::as_str))));
        match step.kind {
            StepType::GroupBy => format!("SELECT {hint}{key}, count(*)\nFROM {table}{filters}\nGROUP BY {key};"),
            StepType::Distinct => format!("SELECT {hint}DISTINCT {key}\nFROM {table}{filters};"),
            StepType::Window => format!("SELECT *, count(*) OVER (PARTITION BY {key})\nFROM {table}{filters};"),
        }
    }
}

fn hint_comment(hints: Vec<String>) -> String {
    if hints.is_empty() { String::new() } else { format!("/*+ {} */ ", hints.join(" ")) }
}

fn where_clause(filters: Vec<String>) -> String {
    if filters.is_empty() { String::new() } else { format!("\nWHERE {}", filters.join("\n  AND ")) }
}
