//! The units and writes of an imported log.

use super::{CopyUnit, Partition, TableInfo, UnitWrite, Workload};
use crate::labs::replication::log::{LogProject, WriteLog};
use crate::labs::replication::scenario::{Design, Project};

/// What becomes of one of the log's units.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Replay {
    /// The unit is replayed. The rest are its size, its number of writes and the bytes that they changed, so far.
    As {
        unit: u32,
        table: u32,
        bytes: u64,
        writes: u32,
        changed: u64,
    },
    Unprotected,
    Unclaimed,
}

/// The project's part of the log, and the number of that part's first unit.
pub(super) fn find_logged<'a>(log: &'a WriteLog, project: &Project) -> Option<(usize, &'a LogProject)> {
    let name = project.imported_as.as_ref()?;
    let index = log.projects.iter().position(|logged| logged.name == *name)?;
    Some((log.projects[..index].iter().map(LogProject::unit_count).sum(), &log.projects[index]))
}

impl Workload {
    pub(super) fn add_logged(
        &mut self,
        project: usize,
        logged: &LogProject,
        replays: &mut [Replay],
        mut initial: impl Iterator<Item = Option<u64>>,
    ) {
        let first = self.units.len();
        for table in &logged.tables {
            self.units.extend(table.partitions.iter().map(|name| CopyUnit {
                table: self.tables.len() as u32,
                initial: initial.next().flatten(),
                partition: if name.is_empty() { Partition::Whole } else { Partition::Named(name.as_str().into()) },
            }));
            let name = table.name.clone();
            self.tables.push(TableInfo { name, project, is_declared: false, has_lasting_writes: true });
        }
        for (unit, replay) in (first..).zip(replays) {
            *replay = Replay::As { unit: unit as u32, table: self.units[unit].table, bytes: 0, writes: 0, changed: 0 };
        }
    }

    pub(super) fn replay(&mut self, design: &Design, log: &WriteLog, replayed: &mut [Replay]) {
        let follow_up = design.scenario.duration..design.horizon();
        let span = log.last_write().seconds();
        let per_second = if span > 0.0 { 1.0 / span } else { 0.0 };
        self.writes.reserve(log.len());
        for write in log.writes() {
            let replay = &mut replayed[write.unit as usize];
            let Replay::As { unit, table, bytes, writes, changed: all_changed } = replay else {
                self.unclaimed_rows += usize::from(*replay == Replay::Unclaimed);
                continue;
            };
            let (unit, table, index) = (*unit, *table, self.tables[*table as usize].project);
            let project = &design.projects()[index];
            let changed = project.share_changed(write.bytes).map_or(write.bytes, |share| {
                // A partition that is first seen here is new. A table is taken to have been there, at this size.
                let unseen = if self.is_whole(unit) { write.bytes } else { 0 };
                let before = if *writes > 0 { *bytes } else { self.units[unit as usize].initial.unwrap_or(unseen) };
                share.max(write.bytes.saturating_sub(before)).min(write.bytes)
            });
            let copied = if project.is_maxcompute() { write.bytes } else { changed };
            (*bytes, *writes, *all_changed) = (write.bytes, *writes + 1, all_changed.saturating_add(copied));
            self.projects[index].demand.every_version.add(per_second, copied as f64);

            self.late_rows += usize::from(write.at >= follow_up.start);
            if write.at < follow_up.end {
                self.writes.push(UnitWrite { at: write.at, unit, table, bytes: write.bytes, changed });
            }
        }
        // A rewritten unit counts as new data at most once per day, however short the log is.
        let per_whole_days = 1.0 / log.last_write().next_midnight().seconds();
        for replay in replayed {
            if let Replay::As { unit, table, bytes, writes, changed } = *replay {
                let demand = &mut self.projects[self.tables[table as usize].project].demand;
                let is_rewritten = writes > 1 || self.units[unit as usize].initial.is_some();
                let rate = if is_rewritten { per_whole_days } else { per_second };
                demand.new_data.add(if writes > 0 { rate } else { 0.0 }, bytes.min(changed) as f64);
            }
        }
    }
}
