//! The zones of a workload's pods. A preference is no promise, so only what the scheduler must obey counts.

use std::collections::BTreeSet;

use serde_json::Value;

use super::workload::{Workload, selects};
use super::yaml::Tree;

const ZONE_KEYS: [&str; 2] = ["topology.kubernetes.io/zone", "failure-domain.beta.kubernetes.io/zone"];
const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";

/// The zones in which the pods are placed in turn, if the manifest fixes them.
pub(super) fn zones<'a>(workload: &Workload<'a>) -> Option<Vec<&'a str>> {
    if let Some(zone) = ZONE_KEYS.iter().find_map(|key| workload.pod["nodeSelector"][key].as_str()) {
        return Some(vec![zone]);
    }
    let allowed = allowed(workload.pod)?;
    let fills_all = workload.replicas.is_some_and(|replicas| replicas >= allowed.len() as u64);
    (allowed.len() == 1 || (fills_all && is_spread(workload))).then(|| allowed.into_iter().collect())
}

/// A node need match only one term, so every term must name its zones.
fn allowed(pod: &Value) -> Option<BTreeSet<&str>> {
    let mut zones = BTreeSet::new();
    for term in pod["affinity"]["nodeAffinity"][REQUIRED]["nodeSelectorTerms"].items() {
        let names_zones = |rule: &&Value| ZONE_KEYS.contains(&rule["key"].text()) && rule["operator"] == "In";
        let rule = term["matchExpressions"].items().iter().find(names_zones)?;
        zones.extend(rule["values"].items().iter().filter_map(Value::as_str));
    }
    Some(zones).filter(|zones| !zones.is_empty())
}

fn is_spread(workload: &Workload) -> bool {
    let is_about_own_zones = |rule: &Value| {
        let (labels, expressions) =
            (&rule["labelSelector"]["matchLabels"], rule["labelSelector"]["matchExpressions"].items());
        let holds =
            |it: &Value| it["operator"] == "In" && it["values"].items().contains(&workload.labels[it["key"].text()]);
        let has_labels = selects(labels, workload.labels) || (labels.is_null() && !expressions.is_empty());
        ZONE_KEYS.contains(&rule["topologyKey"].text()) && has_labels && expressions.iter().all(holds)
    };
    let is_strict =
        |rule: &&Value| rule["whenUnsatisfiable"] != "ScheduleAnyway" && rule["maxSkew"].number() == Some(1);
    let spreads = workload.pod["topologySpreadConstraints"].items().iter().filter(is_strict);
    spreads.chain(workload.pod["affinity"]["podAntiAffinity"][REQUIRED].items()).any(is_about_own_zones)
}
