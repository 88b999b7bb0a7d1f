//! "The site fails now": a failure at any instant, with the version records of its tables and partitions.

use std::any::Any;
use std::collections::BTreeMap;
use std::ops::Deref;

use serde::{Deserialize, Serialize};

use super::losses::{UnitHistory, histories};
use super::{Failure, JsonFailure, Occasion};
use crate::base::{Bytes, Lang, Message, Moment, SimTime, list, sort_by_rank};
use crate::lab::Question;
use crate::labs::replication::model::Outcome;
use crate::report::Appendix;

const MOST_UNITS: usize = 200;
const MOST_TIMES: usize = 5;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Loss {
    pub failure: Failure,
    /// Of the units that match the filter: the stale ones, oldest loss first, and then those in sync.
    pub units: Vec<UnitRecord>,
    pub matching_units: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct UnitRecord {
    pub name: Message,
    pub size: Bytes,
    pub lost_writes: usize,
    /// When the first few of the lost writes were made.
    pub lost_at: Vec<Moment>,
    /// The standby holds no version of the unit.
    pub is_missing: bool,
    /// The unit's versions as the metadata store keeps them, in JSON.
    pub versions: String,
}

impl Deref for Loss {
    type Target = Failure;

    fn deref(&self) -> &Failure {
        &self.failure
    }
}

/// What does a failure of the primary site at this instant lose?
#[derive(Serialize, Deserialize)]
pub struct LossQuestion {
    pub at: SimTime,
    /// The answer lists the units whose names contain this text.
    pub filter: String,
}

impl Question for LossQuestion {
    const NAME: &str = "loss";
    type Answer = Loss;

    /// There is no answer for an instant after the end.
    fn answer(&self, outcome: &dyn Any) -> Option<Loss> {
        let outcome: &Outcome = outcome.downcast_ref()?;
        (self.at <= outcome.design.scenario.duration).then(|| Loss::at(outcome, self.at, &self.filter))
    }
}

impl Loss {
    fn at(outcome: &Outcome, at: SimTime, filter: &str) -> Self {
        let (design, workload) = (&outcome.design, &outcome.workload);

        let writes = &workload.writes[..workload.writes.partition_point(|write| write.at <= at)];
        let is_lost = |index: usize| outcome.record.landed_at[index] > at;
        let histories = histories(outcome, at);

        let filter = filter.trim().to_ascii_lowercase();
        let matches = |unit: u32| {
            filter.is_empty() || workload.unit_name(design, unit).get(Lang::En).to_ascii_lowercase().contains(&filter)
        };
        let existing = (0..).zip(&histories).filter(|(unit, history)| history.size.is_some() && matches(*unit));
        let mut listed: Vec<_> =
            existing.map(|(unit, history)| (history.first_lost.unwrap_or(u32::MAX), unit)).collect();
        sort_by_rank(&mut listed, |(first_lost, _)| (*first_lost).into());
        let matching_units = listed.len();
        listed.truncate(MOST_UNITS);
        let mut lost_at: BTreeMap<_, _> = listed.iter().map(|(_, unit)| (*unit, Vec::new())).collect();
        for (_, write) in writes.iter().enumerate().skip(workload.seeds).filter(|(index, _)| is_lost(*index)) {
            if let Some(times) = lost_at.get_mut(&write.unit).filter(|times| times.len() < MOST_TIMES) {
                times.push(Moment(write.at));
            }
        }

        let unit_record =
            |unit: u32| record(outcome, unit, histories[unit as usize], lost_at.remove(&unit).unwrap_or_default());
        Self {
            failure: Failure::at(outcome, at, Occasion::Chosen, &histories).abridged(),
            units: listed.into_iter().map(|(_, unit)| unit).map(unit_record).collect(),
            matching_units,
        }
    }
}

impl Appendix for Loss {
    const KEY: &str = "failure";

    fn json(&self, lang: Lang) -> impl Serialize {
        let unit = |unit: &UnitRecord| {
            let versions: serde_json::Value = unit.versions.parse().unwrap_or_default();
            serde_json::json!({
                "name": unit.name.get(lang),
                "size_bytes": unit.size.0 as u64,
                "lost_writes": unit.lost_writes,
                "versions": versions,
            })
        };
        JsonLoss { failure: JsonFailure::new(self), units: self.units.iter().map(unit).collect() }
    }
}

#[derive(Serialize)]
struct JsonLoss<'a> {
    #[serde(flatten)]
    failure: JsonFailure<'a>,
    units: Vec<serde_json::Value>,
}

fn record(outcome: &Outcome, unit: u32, history: UnitHistory, lost_at: Vec<Moment>) -> UnitRecord {
    let clusters = &outcome.design.scenario.clusters;
    let holds = |cluster: &str, version| format!(r#"{}:"V{version}""#, serde_json::Value::from(cluster));
    let mut status = holds(&clusters.primary.0, history.writes);
    let is_missing = history.awaits_seed || (outcome.workload.is_new(unit) && history.lost == history.writes);
    if !is_missing {
        status = format!("{status},{}", holds(&clusters.standby.0, history.writes - history.lost));
    }
    UnitRecord {
        name: outcome.workload.unit_name(&outcome.design, unit),
        size: Bytes(history.size.unwrap_or(0).into()),
        lost_writes: history.lost as usize,
        lost_at,
        is_missing,
        versions: format!(r#"{{"LatestVersion":"V{}","Status":{{{status}}}}}"#, history.writes),
    }
}

impl UnitRecord {
    pub fn is_stale(&self) -> bool {
        self.lost_writes > 0 || self.is_missing
    }

    /// What the unit loses, in a few words.
    pub fn state(&self) -> Message {
        let more = if self.lost_writes > self.lost_at.len() { " …" } else { "" };
        let times = list(&self.lost_at);
        match (self.is_missing, self.lost_writes) {
            (true, 0) => say!("not on the standby yet", "尚未到达备机房"),
            (false, 0) => say!("in sync", "已同步"),
            (_, count) => say!(
                "{count} lost, written at {times}{more}",
                "丢失 {count} 次，写于 {times}{more}",
                count,
                times,
                more
            ),
        }
    }
}
