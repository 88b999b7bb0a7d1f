//! The join lab's own entries in a JSON report.

use serde::Serialize;
use serde::ser::SerializeMap;
use serde_json::json;

use super::{JoinScene, StageRow, Strategy, Trace};
use crate::base::{Lang, Message};
use crate::labs::join::Side;
use crate::report::{Appendix, JsonChange};

#[derive(Serialize)]
struct JsonStrategy<'a> {
    strategy: &'a str,
    fix: Option<&'a str>,
    label: String,
    chosen: bool,
    correct: Option<bool>,
    fits_memory: bool,
    imbalance: f64,
    moved_bytes: u128,
    build_bytes: u128,
    relative_cost: f64,
    time_s: Option<f64>,
    time_low_s: Option<f64>,
    time_high_s: Option<f64>,
    query_time_s: Option<f64>,
    changes: Vec<JsonChange<'a>>,
    setting: Option<&'a str>,
    query: &'a str,
}

impl JoinScene {
    pub(crate) fn write_json<M: SerializeMap>(&self, lang: Lang, report: &mut M) -> Result<(), M::Error> {
        let strategies: Vec<_> = self.strategies.iter().map(|strategy| strategy.json(lang)).collect();
        let exports = |side: Side| -> serde_json::Map<_, _> {
            self.exports[side].iter().map(|export| (export.id.clone(), export.sql.as_str().into())).collect()
        };
        report.serialize_entry("strategies", &strategies)?;
        let stages = self.stages.iter().flat_map(|stages| &stages.rows);
        report.serialize_entry("stages", &stages.map(|stage| stage.json(lang)).collect::<Vec<_>>())?;
        report.serialize_entry("keys_query", &self.wanted_keys.as_ref().map(|wanted| &wanted.1))?;
        report.serialize_entry("plan", &self.plan)?;
        report.serialize_entry("reasons", &self.reasons.iter().map(|reason| reason.get(lang)).collect::<Vec<_>>())?;
        report.serialize_entry("check_query", &self.check)?;
        report.serialize_entry("step_query", &self.step_query)?;
        report.serialize_entry("export_queries", &json!({ "left": exports(Side::Left), "right": exports(Side::Right) }))
    }
}

impl StageRow {
    fn json(&self, lang: Lang) -> serde_json::Value {
        let joins = self
            .joins
            .iter()
            .map(|join| json!({ "join": join.number, "label": join.label.get(lang), "open": join.is_open }));
        json!({
            "stage": self.id,
            "depth": self.depth,
            "label": self.label.get(lang),
            "time_s": self.seconds,
            "lost_to_skew_s": self.lost_seconds,
            "joins": joins.collect::<Vec<_>>(),
        })
    }
}

impl Strategy {
    fn json(&self, lang: Lang) -> JsonStrategy<'_> {
        JsonStrategy {
            strategy: &self.method,
            fix: Some(self.id.as_str()).filter(|id| *id != self.method),
            label: self.label.get(lang),
            chosen: self.is_chosen,
            correct: (self.is_tested || !self.is_correct).then_some(self.is_correct),
            fits_memory: self.fits_memory,
            imbalance: self.imbalance,
            moved_bytes: self.moved_bytes,
            build_bytes: self.build_bytes,
            relative_cost: self.relative_cost,
            time_s: self.times.map(|times| times.join.likely),
            time_low_s: self.times.map(|times| times.join.low),
            time_high_s: self.times.map(|times| times.join.high),
            query_time_s: self.times.map(|times| times.query.likely),
            changes: self.changes.iter().map(Into::into).collect(),
            setting: self.setting.as_deref(),
            query: &self.query,
        }
    }
}

impl Appendix for Trace {
    const KEY: &str = "key_path";

    fn json(&self, lang: Lang) -> impl Serialize {
        let column = |(table, [stored, bytes, hot_test, hash, node]): &(_, [Message; 5])| {
            let [table, stored, bytes, hot_test, hash, node] =
                [table, stored, bytes, hot_test, hash, node].map(|message| message.get(lang));
            json!({ "table": table, "stored": stored, "bytes": bytes, "hot_test": hot_test, "hash": hash, "node": node })
        };
        let (rows, notes) = (self.columns.iter().map(column), self.notes.iter().map(|note| note.get(lang)));
        json!({ "correct": self.is_right, "result": self.result.get(lang), "rows": rows.collect::<Vec<_>>(), "notes": notes.collect::<Vec<_>>() })
    }
}
