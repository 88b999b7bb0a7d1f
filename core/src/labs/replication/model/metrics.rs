//! The running statistics of each table, each system and the whole run.

use std::cmp::Reverse;

use super::rpo::RpoStats;
use super::workload::Workload;
use crate::base::SimTime;

#[derive(Clone, Default)]
pub(crate) struct CopyStats {
    pub sent: u128,
    /// The part of `sent` whose copies had not landed at the end.
    pub under_way: u128,
    pub reverse: u128,
    /// The part of `sent` that the standby did not need.
    pub wasted: u128,
    pub discarded: u128,
    pub superseded: u128,
    pub copies: u64,
    /// How many attempts were cut off by a timeout, and the part of `sent` that they took.
    pub cut_off: u64,
    pub cut_off_bytes: u128,
    pub writes: u64,
    /// The latest sizes of the units that were written: the least that had to be sent.
    pub changed: u128,
    /// Bytes bound for the standby, after compression. A copy counts whole until it lands.
    pub backlog: u128,
    pub backlog_max: u128,
    pub backlog_copies: u32,
    pub backlog_copies_max: u32,
    /// Bytes on the standby: current versions, and replaced versions that await reclaim.
    pub live: u128,
    pub garbage: u128,
    pub stored_max: u128,
    pub units: u32,
    pub unsynced: u32,
    pub unsynced_share_max: f64,
    /// The share of units out of sync, summed over nanoseconds.
    pub unsynced_time: f64,
    pub worst: Option<WriteDelay>,
    /// The worst delay including the follow-up period. Only a system with a goal has one.
    pub followed: Option<WriteDelay>,
    /// The longest that a write spent queued and being copied.
    pub copying_max: SimTime,
    /// Filled in after the run.
    pub rpo: RpoStats,
    since: SimTime,
}

/// How a write spent its time at risk. A step that it never reached has the time at which the run ended.
#[derive(Clone, Copy, Default)]
pub(crate) struct WriteDelay {
    pub system: u32,
    /// If the system is a project: the unit, and the size of its copy on the link.
    pub unit: u32,
    pub bytes: u64,
    pub written_at: SimTime,
    pub queued_at: SimTime,
    pub landed_at: SimTime,
    pub has_landed: bool,
    /// How long, once it was queued, its project was held by its instance count.
    pub held_for: SimTime,
    /// How long, once it was queued, its project waited for room on the standby, and spent starting copies.
    pub stalled_for: SimTime,
    pub starting_for: SimTime,
    /// Its copy was cut off by a timeout while the link was up.
    pub was_cut_off: bool,
}

impl WriteDelay {
    pub fn age(&self) -> SimTime {
        self.landed_at - self.written_at
    }
}

impl CopyStats {
    /// Whether the write with the worst RPO had not landed when the run ended.
    pub fn is_still_rising(&self) -> bool {
        self.worst.is_some_and(|worst| !worst.has_landed)
    }

    /// The write on which a goal is judged.
    pub fn judged(&self) -> Option<WriteDelay> {
        self.followed.or(self.worst)
    }

    pub fn judged_rpo(&self) -> SimTime {
        self.judged().map_or(SimTime::ZERO, |delay| delay.age())
    }

    pub fn stored(&self) -> u128 {
        self.live + self.garbage
    }

    pub fn unsynced_share(&self) -> f64 {
        f64::from(self.unsynced) / f64::from(self.units.max(1))
    }

    /// Accounts for the time since the last change. A level that lasts no time does not count as a peak.
    pub(super) fn at(&mut self, now: SimTime) -> &mut Self {
        if now > self.since {
            if self.unsynced > 0 {
                let share = self.unsynced_share();
                self.unsynced_time += share * (now - self.since).0 as f64;
                self.unsynced_share_max = self.unsynced_share_max.max(share);
            }
            self.backlog_max = self.backlog_max.max(self.backlog);
            self.backlog_copies_max = self.backlog_copies_max.max(self.backlog_copies);
            self.stored_max = self.stored_max.max(self.stored());
            self.since = now;
        }
        self
    }

    pub(super) fn add_counts(&mut self, part: &Self) {
        self.sent += part.sent;
        self.under_way += part.under_way;
        self.reverse += part.reverse;
        self.wasted += part.wasted;
        self.discarded += part.discarded;
        self.superseded += part.superseded;
        self.copies += part.copies;
        self.cut_off += part.cut_off;
        self.cut_off_bytes += part.cut_off_bytes;
        self.writes += part.writes;
        self.changed += part.changed;
        self.copying_max = self.copying_max.max(part.copying_max);
        part.worst.iter().for_each(|delay| self.note_delay(delay));
    }

    pub(super) fn note_delay(&mut self, delay: &WriteDelay) {
        self.copying_max = self.copying_max.max(delay.landed_at - delay.queued_at);
        // Of two equally long delays, the earlier is kept.
        let rank = |delay: &WriteDelay| (delay.age(), Reverse(delay.landed_at));
        if self.worst.as_ref().map_or(delay.age() > SimTime::ZERO, |worst| rank(worst) < rank(delay)) {
            self.worst = Some(*delay);
        }
    }
}

#[derive(Clone, Default)]
pub(crate) struct RunMetrics {
    pub total: CopyStats,
    /// The projects. The streams follow them once the run is over.
    pub systems: Vec<CopyStats>,
    pub tables: Vec<CopyStats>,
}

impl RunMetrics {
    pub(super) fn new(workload: &Workload) -> Self {
        let blank = |count| vec![CopyStats::default(); count];
        let (systems, tables) = (blank(workload.projects.len()), blank(workload.tables.len()));
        let mut metrics = Self { total: CopyStats::default(), systems, tables };
        for (table, bytes) in workload.units.iter().filter_map(|unit| Some((unit.table as usize, unit.initial?))) {
            metrics.change(table, workload.tables[table].project, SimTime::ZERO, |stats| {
                stats.units += 1;
                stats.live += u128::from(bytes);
            });
        }
        metrics
    }

    /// Changes a level, such as the backlog, in a table, its project and the total. Counters such as `sent` are kept
    /// per table only, and `close` adds them up.
    pub(super) fn change(&mut self, table: usize, project: usize, now: SimTime, change: impl Fn(&mut CopyStats)) {
        change(self.tables[table].at(now));
        change(self.systems[project].at(now));
        change(self.total.at(now));
    }

    pub(super) fn close(&mut self, workload: &Workload, end: SimTime) {
        for (stats, table) in self.tables.iter().zip(&workload.tables) {
            self.systems[table.project].add_counts(stats);
            self.total.add_counts(stats);
        }
        for stats in self.tables.iter_mut().chain(&mut self.systems).chain([&mut self.total]) {
            stats.at(end);
            // A copy that lands at the very end is on the standby, though for no time.
            stats.stored_max = stats.stored_max.max(stats.stored());
        }
    }
}
