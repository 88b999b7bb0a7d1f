//! Whether the standby can go on holding the copies that lasting writes replace.

use super::outcome::RunRecord;
use super::policy::Policy;
use super::workload::Workload;
use crate::base::{BitRate, SimTime};
use crate::labs::replication::scenario::{Design, Trigger};

/// How long after the end replaced copies fill the standby, if they are made faster than they are reclaimed.
pub(super) fn time_to_fill(design: &Design, workload: &Workload, record: &RunRecord, link: BitRate) -> Option<SimTime> {
    let (standby, total) = (&design.scenario.standby, &record.metrics.total);
    let capacity = standby.capacity?.0;
    let rate = rate(design, workload, link)?;
    let held = standby.reclaim_after.map_or(f64::INFINITY, |wait| rate * wait.seconds());
    (held > capacity.saturating_sub(total.live) as f64 * (1.0 + 1e-9))
        .then(|| SimTime::from_seconds(capacity.saturating_sub(total.stored()) as f64 / rate))
}

/// The bytes per second that are replaced on a link of this size, if any are.
pub(super) fn rate(design: &Design, workload: &Workload, link: BitRate) -> Option<f64> {
    let compression = design.projects().iter().map(|project| project.compression).fold(1.0, f64::max);
    Some(replaced_per_second(design, workload).min(link.0 as f64 / 8.0 * compression)).filter(|rate| *rate > 0.0)
}

/// The bytes per second that newer copies replace. A scan copies only a unit's last version in its interval.
fn replaced_per_second(design: &Design, workload: &Workload) -> f64 {
    let policies = Policy::at_end(design);
    let mut bytes = vec![0.0; policies.len()];
    let mut next_copy = vec![None; workload.units.len()];
    for write in workload.writes[workload.seeds..].iter().rev() {
        let table = &workload.tables[write.table as usize];
        let policy = &policies[table.project];
        let copied_at = policy.queue_time(write.at);
        let is_replaced = match (next_copy[write.unit as usize].replace(copied_at), policy.trigger) {
            (Some(_), Trigger::EveryChange) => true,
            (Some(next), Trigger::Scan(_)) => next > copied_at,
            // This is the unit's last write, but a longer run would write to it again.
            (None, _) => table.is_declared && !workload.is_new(write.unit),
        };
        if table.has_lasting_writes && is_replaced && design.projects()[table.project].is_maxcompute() {
            bytes[table.project] += write.bytes as f64;
        }
    }
    let per_second = |project: usize| {
        let span = policies[project].queue_time(design.scenario.duration);
        let most = workload.projects[project].demand.every_version.bytes * design.projects()[project].compression;
        (bytes[project] / span.seconds()).min(most)
    };
    (0..policies.len()).map(per_second).sum()
}
