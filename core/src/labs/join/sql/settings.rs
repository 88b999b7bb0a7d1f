//! The statements that go before a query, so that the engine runs the plan that was simulated.

use super::Sql;
use super::quote::Dialect;
use crate::base::Bytes;
use crate::labs::join::Side;
use crate::labs::join::model::{Method, QueryPlan, Route};
use crate::labs::join::scenario::SkewOption;
use crate::scenario::Patch;

impl Sql<'_> {
    pub fn setting(&self, plan: &QueryPlan) -> Option<String> {
        let lines = match self.dialect {
            Dialect::Postgres => self.gaussdb_settings(plan),
            Dialect::Spark => self.spark_settings(plan),
        };
        (!lines.is_empty()).then(|| lines.join("\n"))
    }

    /// The statements that some changes to the scenario stand for. With an imported run, those are all the changes
    /// since that run, because the real tables are still as they were.
    pub fn preparations(&self, changes: &[Patch]) -> Vec<String> {
        let scenario = &self.design.scenario;
        let since_run =
            self.design.observed.as_ref().map(|observed| observed.opening(observed.join(), scenario).rebuilt());
        let changes = since_run.as_deref().unwrap_or(changes);
        let of_side = |side: Side| {
            let (table, changed) =
                (&self.design.inputs[side], |field| changes.iter().find(|change| change.path == side.path(field)));
            let columns: Vec<_> = table.columns.iter().map(|column| self.dialect.name(column)).collect();
            let rebuild = changed("distributed_by").filter(|_| !self.design.is_spark()).map(|change| {
                let scheme = match change.value.as_deref() {
                    Some("replicated") => "REPLICATION".into(),
                    Some("key") => format!("HASH ({})", columns.join(", ")),
                    _ => "ROUNDROBIN /* or HASH of an even column */".into(),
                };
                format!("ALTER TABLE {} DISTRIBUTE BY {scheme};", self.dialect.table(&table.name))
            });
            rebuild.into_iter().chain(changed("statistics").map(|_| self.analyze(side)))
        };
        Side::each().flat_map(of_side).collect()
    }

    fn analyze(&self, side: Side) -> String {
        format!("ANALYZE {};", self.dialect.table(&self.design.inputs[side].name))
    }

    fn gaussdb_settings(&self, plan: &QueryPlan) -> Vec<String> {
        let analyzed = Side::each().filter(|side| plan.needs_analyze[*side]);
        let threads = (self.design.threads > 1).then(|| format!("SET query_dop = {};", self.design.threads));
        let option = match plan.method() {
            Method::Redistribute | Method::Salt => Some(SkewOption::Off),
            Method::Rlbt | Method::Hinted => Some(plan.skew_option),
            _ => None,
        };
        let option = option.map(|option| format!("SET skew_option = {};", option.choice().word));
        analyzed.map(|side| self.analyze(side)).chain(threads).chain(option).collect()
    }

    fn spark_settings(&self, plan: &QueryPlan) -> Vec<String> {
        if !plan.routes.contains(&Route::Hashed) {
            return Vec::new();
        }
        let adaptive = &self.design.scenario.adaptive;
        let mut settings = vec![
            ("shuffle.partitions", self.design.nodes.to_string()),
            ("adaptive.coalescePartitions.enabled", adaptive.coalesce.to_string()),
            ("adaptive.skewJoin.enabled", plan.is_adaptive.to_string()),
        ];
        if plan.is_adaptive {
            settings.extend([
                ("adaptive.skewJoin.skewedPartitionThresholdInBytes", size(adaptive.threshold)),
                ("adaptive.skewJoin.skewedPartitionFactor", adaptive.factor.to_string()),
            ]);
            settings.extend(adaptive.force.then(|| ("adaptive.forceOptimizeSkewedJoin", "true".into())));
        }
        if adaptive.coalesce {
            settings.extend([
                ("adaptive.coalescePartitions.parallelismFirst", adaptive.parallelism_first.to_string()),
                ("adaptive.coalescePartitions.minPartitionSize", size(adaptive.least_size)),
            ]);
        }
        if plan.is_adaptive || adaptive.coalesce {
            settings.extend([
                ("adaptive.advisoryPartitionSizeInBytes", size(adaptive.advisory_size)),
                ("adaptive.enabled", "true".into()),
            ]);
        }
        settings.into_iter().map(|(name, value)| format!("SET spark.sql.{name} = {value};")).collect()
    }
}

/// Spark's MB is 2^20 bytes.
fn size(Bytes(bytes): Bytes) -> String {
    const MIB: u128 = 1 << 20;
    if bytes.is_multiple_of(MIB) { format!("{}MB", bytes / MIB) } else { format!("{bytes}b") }
}
