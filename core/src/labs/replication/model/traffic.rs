//! What each system puts on the link in the long run, in compressed bytes per second.

use super::policy::Policy;
use super::workload::{UnitWrite, Workload};
use crate::base::SimTime;
use crate::labs::replication::scenario::{CopyModel, Design, Project};

#[derive(Clone, Copy)]
pub(crate) struct Traffic {
    /// The least that must be sent, or else the backlog grows without limit.
    pub needed: f64,
    /// What is sent if the link keeps up. It is more where rewrites can merge, but do not have to wait.
    pub usual: f64,
}

impl Traffic {
    /// For each system, under the policies that the run ends with.
    pub fn of_systems(design: &Design, workload: &Workload) -> Vec<Self> {
        let policies = Policy::at_end(design);
        let (mut copied, mut copies) = (vec![0.0; policies.len()], vec![(SimTime::NEVER, 0); workload.units.len()]);
        for write in &workload.writes[workload.seeds..] {
            let table = &workload.tables[write.table as usize];
            if table.has_lasting_writes {
                let (queued_at, bytes) = &mut copies[write.unit as usize];
                let queue_time = policies[table.project].queue_time(write.at);
                if std::mem::replace(queued_at, queue_time) != queue_time {
                    *bytes = 0;
                }
                copied[table.project] += write.merge_into(bytes, &design.projects()[table.project]) as f64;
            }
        }
        let project = |(index, policy): (usize, &Policy)| {
            let (demand, compression) = (workload.projects[index].demand, design.projects()[index].compression);
            let scanned = copied[index] / compression / design.scenario.duration.seconds();
            match policy.trigger.copy_model(&design.projects()[index], &design.scenario.assumptions) {
                CopyModel::WrittenVersion => Self::steady(demand.every_version.bytes),
                CopyModel::LatestVersion => Self {
                    needed: demand.new_data.bytes,
                    usual: scanned.min(demand.every_version.bytes).max(demand.new_data.bytes),
                },
            }
        };
        let streams = design.streams().iter().zip(&design.rates);
        let streams = streams.map(|(stream, rates)| Self::steady(rates.mean() / stream.compression));
        policies.iter().enumerate().map(project).chain(streams).collect()
    }

    fn steady(rate: f64) -> Self {
        Self { needed: rate, usual: rate }
    }
}

impl UnitWrite {
    /// Adds the write to a copy of its unit that has so many bytes, and returns how many more it now has.
    pub fn merge_into(&self, copy: &mut u64, project: &Project) -> u64 {
        let added = if project.is_maxcompute() { self.bytes } else { self.changed };
        let added = added.min(self.bytes.saturating_sub(*copy));
        *copy += added;
        added
    }
}
