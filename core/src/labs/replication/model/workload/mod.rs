//! Every unit and every write of the protected projects, generated before the run. Writes continue past the end of the
//! run, so that they compete for the link during the follow-up period.

mod imported;
mod schedule;

use std::ops::Range;

use self::imported::{Replay, find_logged};
use crate::base::random::Stream;
use crate::base::{Bytes, Message, Moment, Path, Problem, SimTime, limits, sort_by_rank};
use crate::labs::replication::log::WriteLog;
use crate::labs::replication::scenario::{Design, Project, TableFields};

/// A unit's content: 0 as at the start, otherwise one more than the index of the write that made it.
pub(crate) type Version = u32;

/// The follow-up period may have as many writes as the run, or this many if that is more.
const LEAST_LATE_WRITES: f64 = 20_000.0;

#[derive(Default)]
pub(crate) struct Workload {
    /// One for each project of the scenario. An unprotected project's is empty.
    pub projects: Vec<ProjectWorkload>,
    pub tables: Vec<TableInfo>,
    pub units: Vec<CopyUnit>,
    /// By time, then file order.
    pub writes: Vec<UnitWrite>,
    /// How many writes come before the end of the run. The others are dropped when the run is over.
    pub writes_in_run: usize,
    /// How far the writes go.
    pub horizon: SimTime,
    /// How many units are written only in the follow-up period.
    late_units: usize,
    /// How many of the first writes stand for the starting data that an empty standby lacks.
    pub seeds: usize,
    /// Imported rows that no project replays, and those that come after the end.
    pub unclaimed_rows: usize,
    pub late_rows: usize,
}

/// A new version of a unit.
#[derive(Clone, Copy)]
pub(crate) struct UnitWrite {
    pub at: SimTime,
    pub unit: u32,
    pub table: u32,
    /// The unit's size after the write, and how much of that the write changed.
    pub bytes: u64,
    pub changed: u64,
}

pub(crate) struct ProjectWorkload {
    pub tables: Range<usize>,
    pub units: Range<usize>,
    pub demand: Demand,
}

/// What lasting writes need copied, after compression.
#[derive(Clone, Copy, Default)]
pub(crate) struct Demand {
    pub every_version: CopyRate,
    /// The rate if rewrites of one unit merge into one copy.
    pub new_data: CopyRate,
    /// The size, before compression, of the declared units whose rewrites `new_data` leaves out.
    pub rewritable: f64,
}

/// Bytes and copies per second.
#[derive(Clone, Copy, Default)]
pub(crate) struct CopyRate {
    pub bytes: f64,
    pub copies: f64,
}

impl CopyRate {
    fn add(&mut self, copies: f64, bytes_each: f64) {
        self.copies += copies;
        self.bytes += copies * bytes_each;
    }
}

pub(crate) struct TableInfo {
    pub name: String,
    pub project: usize,
    /// Declared in the scenario, not imported.
    pub is_declared: bool,
    pub has_lasting_writes: bool,
}

pub(crate) struct CopyUnit {
    pub table: u32,
    /// Its size at the start, if both sites hold it then.
    pub initial: Option<u64>,
    partition: Partition,
}

enum Partition {
    Whole,
    Numbered(u64),
    OpenedAt(SimTime),
    Named(Box<str>),
}

impl Workload {
    pub fn new(design: &Design) -> Result<Self, Problem> {
        let scenario = &design.scenario;
        check_limits(design)?;
        let horizon = horizon_of_writes(design);
        let mut workload = Self { horizon, ..Self::default() };
        // For each unit of the log, the unit that it becomes here.
        let mut replayed = vec![Replay::Unclaimed; design.log().map_or(0, WriteLog::unit_count)];
        for (index, project) in scenario.project.iter().enumerate() {
            let (tables, units) = (workload.tables.len(), workload.units.len());
            let mut demand = Demand::default();
            for (position, table) in project.table.iter().enumerate().filter(|_| project.is_protected()) {
                let has_lasting_writes =
                    table.writes.as_ref().is_some_and(|writes| writes.lasting_rate(scenario.duration) > 0.0);
                let name = table.name.0.clone();
                workload.tables.push(TableInfo { name, project: index, is_declared: true, has_lasting_writes });
                let stream = Stream::new(scenario.seed, &[&project.name.0, &table.name.0]);
                workload
                    .add_table(project, table, scenario.duration..horizon, stream, &mut demand)
                    .map_err(|problem| problem.at(table_path(index, position)))?;
            }
            if let Some((first, logged)) = design.log().and_then(|log| find_logged(log, project)) {
                let replays = &mut replayed[first..first + logged.unit_count()];
                if project.is_protected() {
                    let initial = design.log().into_iter().flat_map(|log| log.initial.iter().skip(first).copied());
                    workload.add_logged(index, logged, replays, initial);
                } else {
                    replays.fill(Replay::Unprotected);
                }
            }
            let (tables, units) = (tables..workload.tables.len(), units..workload.units.len());
            workload.projects.push(ProjectWorkload { tables, units, demand });
        }
        if let Some(log) = design.log() {
            workload.replay(design, log, &mut replayed);
        }
        for (ProjectWorkload { demand, .. }, project) in workload.projects.iter_mut().zip(design.projects()) {
            demand.every_version.bytes /= project.compression;
            demand.new_data.bytes /= project.compression;
        }
        limits::UNITS.check((workload.units.len() - workload.late_units) as f64)?;
        if scenario.standby.starts_empty {
            workload.seed();
        }
        if !workload.writes.is_sorted_by_key(|write| write.at) {
            sort_by_rank(&mut workload.writes, |write| write.at.0);
        }
        workload.writes_in_run = workload.writes.partition_point(|write| write.at < scenario.duration);
        Ok(workload)
    }

    fn add_table(
        &mut self,
        project: &Project,
        table: &TableFields,
        follow_up: Range<SimTime>,
        stream: Stream,
        demand: &mut Demand,
    ) -> Result<(), Problem> {
        let (index, first) = (self.tables.len() as u32 - 1, self.units.len());
        let (each, spare) = (table.size.0 as u64 / table.partitions, table.size.0 as u64 % table.partitions);
        let mut sizes: Vec<_> = (0..table.partitions).map(|number| each + u64::from(number < spare)).collect();
        let is_whole = table.partitions == 1 && table.new_partition_every.is_none();
        for (number, size) in (1..).zip(&sizes) {
            let partition = if is_whole { Partition::Whole } else { Partition::Numbered(number) };
            self.units.push(CopyUnit { table: index, initial: Some(*size), partition });
        }

        // A backfill names its partition; an ordinary write goes to whichever is newest.
        let ordinary = table.writes.as_ref().map(|writes| writes.times(follow_up.end, stream)).unwrap_or_default();
        let mut writes: Vec<_> = ordinary.iter().map(|at| (*at, None)).collect();
        for backfill in &table.backfill {
            let turns = (0..backfill.partitions).map(|turn| {
                (backfill.at.0 + backfill.every.times(turn), Some(table.partitions - backfill.partitions + turn))
            });
            writes.extend(turns.filter(|(at, _)| *at < follow_up.end));
        }
        sort_by_rank(&mut writes, |(at, _)| at.0);

        let growth = table.growth.map_or(0, |growth| growth.0 as u64);
        let (mut opened, mut ordinary_bytes) = (None, 0.0);
        for (at, backfilled) in writes {
            let period = table.new_partition_every.map(|every| at.floor(every));
            let opens = period.filter(|_| backfilled.is_none() && period != opened);
            if let Some(start) = opens {
                self.late_units += usize::from(at >= follow_up.start);
                limits::UNITS.check((self.units.len() + 1 - self.late_units) as f64)?;
                opened = period;
                sizes.push(if growth > 0 { 0 } else { each });
                self.units.push(CopyUnit { table: index, initial: None, partition: Partition::OpenedAt(start) });
            }
            let position = backfilled.map_or(sizes.len() - 1, |position| position as usize);
            if backfilled.is_none() {
                sizes[position] += growth;
                ordinary_bytes += if at < follow_up.start { sizes[position] as f64 } else { 0.0 };
            }
            if Bytes(sizes[position].into()) > Bytes::MAX {
                if at >= follow_up.start {
                    break;
                }
                return Err(problem!("The table grows past {most}.", "该表会增长到超过 {most}。", most = Bytes::MAX));
            }
            let bytes = sizes[position];
            let changed = if opens.is_some() || backfilled.is_some() { bytes } else { project.changed(table, bytes) };
            self.writes.push(UnitWrite { at, unit: (first + position) as u32, table: index, bytes, changed });
        }

        let rate = table.writes.as_ref().map_or(0.0, |writes| writes.lasting_rate(follow_up.start));
        let in_run = ordinary.iter().filter(|at| **at < follow_up.start).count();
        // A growing table that never opens a new partition stays at the size that it has reached.
        let size = match table.new_partition_every {
            Some(_) => ordinary_bytes / in_run.max(1) as f64,
            None => each as f64 + growth as f64 * in_run as f64,
        };
        let opening = table.new_partition_every.map_or(0.0, |every| rate.min(1.0 / every.seconds()));
        let (opened_size, growth) = (if growth == 0 { each as f64 } else { 0.0 }, growth as f64);
        let copied = if project.is_maxcompute() { size } else { project.changed(table, size as u64) as f64 };
        demand.every_version.add(rate, copied);
        // Merging saves nothing until the changes cover the unit. Unless that comes early, the run would not show it.
        let is_rewritten = project.is_maxcompute() || rate * copied * follow_up.start.seconds() / 4.0 >= size;
        if copied < size {
            demand.every_version.bytes += opening * (opened_size - copied).max(0.0);
        }
        demand.new_data.add(opening, opened_size);
        demand.new_data.bytes +=
            if is_rewritten { rate * growth } else { (rate - opening) * copied + opening * growth };
        demand.rewritable += if is_rewritten && rate > opening { size } else { 0.0 };
        Ok(())
    }

    fn seed(&mut self) {
        let seed = |(unit, entry): (u32, &mut CopyUnit)| {
            let bytes = entry.initial.take()?;
            Some(UnitWrite { at: SimTime::ZERO, unit, table: entry.table, bytes, changed: bytes })
        };
        let seeds: Vec<_> = (0..).zip(&mut self.units).filter_map(seed).collect();
        self.seeds = seeds.len();
        self.writes.splice(..0, seeds);
    }

    pub fn initial_sizes(&self) -> Vec<u64> {
        self.units.iter().map(|unit| unit.initial.unwrap_or(0)).collect()
    }

    pub fn table_name(&self, design: &Design, table: usize) -> String {
        let table = &self.tables[table];
        format!("{}.{}", design.projects()[table.project].name.0, table.name)
    }

    pub fn unit_name(&self, design: &Design, unit: u32) -> Message {
        let table = self.table_name(design, self.units[unit as usize].table as usize);
        match &self.units[unit as usize].partition {
            Partition::Whole => Message::of(&table),
            Partition::Numbered(number) => Message::of(&format!("{table} #{number}")),
            Partition::OpenedAt(at) => {
                say!("{table} (new at {at})", "{table}（{at} 的新分区）", table, at = Moment(*at))
            }
            Partition::Named(name) => Message::of(&format!("{table}/{name}")),
        }
    }

    /// Whether the unit is a partition that the run made.
    pub fn is_new(&self, unit: u32) -> bool {
        matches!(self.units[unit as usize].partition, Partition::OpenedAt(_))
    }

    pub fn is_whole(&self, unit: u32) -> bool {
        matches!(self.units[unit as usize].partition, Partition::Whole)
    }
}

fn table_path(project: usize, table: usize) -> Path {
    Path::of("project").join(project).join("table").join(table)
}

/// How far declared writes are generated: through the follow-up period, unless that would take too many.
fn horizon_of_writes(design: &Design) -> SimTime {
    let expected = |until| {
        let tables = design.projects().iter().filter(|project| project.is_protected()).flat_map(|of| &of.table);
        tables.filter_map(|table| table.writes.as_ref()).map(|writes| writes.expected(until)).sum::<f64>()
    };
    let (duration, mut follow_up) = (design.scenario.duration, design.horizon() - design.scenario.duration);
    let in_run = expected(duration);
    let most = (in_run + in_run.max(LEAST_LATE_WRITES)).min(limits::WRITES.most as f64 + LEAST_LATE_WRITES);
    while follow_up > SimTime::ZERO && expected(duration + follow_up) > most {
        follow_up.0 /= 2;
    }
    duration + follow_up
}

/// Reports the first table that passes a limit, before any write is generated.
fn check_limits(design: &Design) -> Result<(), Problem> {
    let (mut units, mut writes) = design.log().map_or((0.0, 0.0), |log| (log.unit_count() as f64, log.len() as f64));
    for (index, project) in design.projects().iter().enumerate().filter(|(_, project)| project.is_protected()) {
        for (position, table) in project.table.iter().enumerate() {
            units += table.partitions as f64;
            writes += table.writes.as_ref().map_or(0.0, |writes| writes.expected(design.scenario.duration));
            writes += table.backfill.iter().map(|backfill| backfill.partitions as f64).sum::<f64>();
            let at = |key| move |problem: Problem| problem.at(table_path(index, position).join(key));
            limits::UNITS.check(units).map_err(at("partitions"))?;
            let hint = || say!("Write less often, or shorten the run.", "请降低写入频率，或缩短模拟时长。");
            limits::WRITES.check(writes).map_err(|problem| problem.hint(hint())).map_err(at("writes"))?;
        }
    }
    Ok(())
}
