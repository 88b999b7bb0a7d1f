//! What each unit and each system has lost at an instant, and what the standby holds.

use crate::base::{SimTime, sort_by_rank};
use crate::labs::replication::model::Outcome;

/// A system's loss names this many of its tables.
const MOST_TABLES: usize = 20;

#[derive(Clone, Copy, Default)]
pub(super) struct UnitHistory {
    pub writes: u32,
    pub lost: u32,
    /// Its size on the primary and on the standby.
    pub size: Option<u64>,
    held: Option<u64>,
    /// The sum of what its lost writes changed.
    changed: u64,
    /// The index of its first write that has not landed, seeding included.
    pub first_lost: Option<u32>,
    pub awaits_seed: bool,
}

#[derive(Clone, Default)]
pub(super) struct SystemLoss {
    /// There is none if the system is lost whole.
    pub rpo: Option<SimTime>,
    pub bytes: u128,
    pub tables: Vec<usize>,
    pub table_count: usize,
    pub applying: SimTime,
    /// What the standby holds: its bytes, its number of units and the largest of them.
    pub held: f64,
    pub held_units: u64,
    pub largest_unit: u64,
}

pub(super) fn histories(outcome: &Outcome, at: SimTime) -> Vec<UnitHistory> {
    let workload = &outcome.workload;
    let at_start = |initial| UnitHistory { size: initial, held: initial, ..UnitHistory::default() };
    let mut histories: Vec<_> = workload.units.iter().map(|unit| at_start(unit.initial)).collect();
    for (index, write) in workload.writes.iter().enumerate().take_while(|(_, write)| write.at <= at) {
        let (history, is_seed) = (&mut histories[write.unit as usize], index < workload.seeds);
        history.size = Some(write.bytes);
        history.writes += u32::from(!is_seed);
        if outcome.record.landed_at[index] > at {
            history.first_lost.get_or_insert(index as u32);
            history.lost += u32::from(!is_seed);
            history.awaits_seed |= is_seed;
            history.changed = history.changed.saturating_add(write.changed);
        } else {
            history.held = Some(write.bytes);
        }
    }
    histories
}

pub(super) fn by_system(outcome: &Outcome, at: SimTime, histories: &[UnitHistory]) -> Vec<SystemLoss> {
    let projects = (0..outcome.design.projects().len()).map(|project| of_project(outcome, project, at, histories));
    projects.chain((0..outcome.streams.len()).map(|stream| of_stream(outcome, stream, at))).collect()
}

fn of_project(outcome: &Outcome, index: usize, at: SimTime, histories: &[UnitHistory]) -> SystemLoss {
    let (project, workload) = (&outcome.design.projects()[index], &outcome.workload);
    if !project.is_protected() {
        return SystemLoss { bytes: project.table.iter().map(|table| table.size.0).sum(), ..SystemLoss::default() };
    }
    let (mut loss, own) = (SystemLoss { rpo: Some(SimTime::ZERO), ..SystemLoss::default() }, &workload.projects[index]);
    let mut oldest = vec![SimTime::NEVER; own.tables.len()];
    for unit in own.units.clone() {
        let history = histories[unit];
        if let Some(held) = history.held {
            (loss.held, loss.held_units) = (loss.held + held as f64, loss.held_units + 1);
            loss.largest_unit = loss.largest_unit.max(held);
        }
        if let Some(first) = history.first_lost {
            let written_at = workload.writes[first as usize].at;
            let oldest = &mut oldest[workload.units[unit].table as usize - own.tables.start];
            *oldest = written_at.min(*oldest);
            loss.rpo = loss.rpo.filter(|_| !history.awaits_seed).map(|rpo| rpo.max(at - written_at));
            loss.bytes += u128::from(history.changed.min(history.size.unwrap_or(0)));
        }
    }
    let written_at = |table: &usize| oldest[table - own.tables.start];
    loss.tables = own.tables.clone().filter(|table| written_at(table) < SimTime::NEVER).collect();
    sort_by_rank(&mut loss.tables, |table| written_at(table).0);
    loss.table_count = loss.tables.len();
    loss.tables.truncate(MOST_TABLES);
    loss
}

fn of_stream(outcome: &Outcome, index: usize, at: SimTime) -> SystemLoss {
    let (size, rates) = (outcome.design.streams()[index].bytes(), &outcome.design.rates[index]);
    let replay = outcome.replay(index, at);
    let received = rates.written(replay.oldest());
    let (bytes, applying) = ((rates.written(at) - received).round() as u128, replay.time_to_apply());
    match replay.state.seeded_at {
        Some(_) => {
            let rpo = Some(at - replay.oldest());
            SystemLoss { rpo, bytes, applying, held: size as f64 + received, ..SystemLoss::default() }
        }
        None => SystemLoss { bytes: size + bytes, ..SystemLoss::default() },
    }
}
