//! How long it takes to copy everything back to an empty site, beside the ongoing writes.
//!
//! This may take far longer than the run, so it treats every system as a fluid and moves in steps of 1% of the time so
//! far. A system is protected again when its backlog is first empty. Amounts are compressed bytes.

use super::losses::SystemLoss;
use crate::base::{BitRate, SimTime};
use crate::labs::replication::model::{LinkPeriod, Outcome, Policy, Room, Traffic, UnitWrite, fair_limits};
use crate::labs::replication::scenario::CopyModel;

/// What takes longer than this is taken never to end.
const LONGEST: SimTime = SimTime::DAY.times(3650);

struct Sender {
    backlog: f64,
    /// The most that it can send per second.
    ceiling: f64,
    /// The start-up time of all its copies, in seconds. It is spent first.
    starting: f64,
    /// Its waiting copies take newer versions, so each unit is sent only once more however often it is rewritten.
    merges: bool,
    is_pending: bool,
    protected_after: Option<f64>,
}

struct CopyBack<'a> {
    outcome: &'a Outcome,
    senders: Vec<Sender>,
    /// For each unit, what its later writes have added to the backlog.
    merged: Vec<u64>,
}

/// For each system, how long after `start` it is protected again, if it ever is.
pub(super) fn times(outcome: &Outcome, start: SimTime, losses: &[SystemLoss]) -> Vec<Option<SimTime>> {
    let policies = Policy::at_end(&outcome.design);
    let senders =
        losses.iter().enumerate().map(|(system, loss)| Sender::new(outcome, system, policies.get(system), loss));
    let mut copy_back = CopyBack { outcome, senders: senders.collect(), merged: vec![0; outcome.workload.units.len()] };
    copy_back.run(start);
    let time = |(system, loss)| copy_back.with_timeouts(system, loss).map(SimTime::from_seconds);
    losses.iter().enumerate().map(time).collect()
}

impl Sender {
    fn new(outcome: &Outcome, system: usize, policy: Option<&Policy>, loss: &SystemLoss) -> Self {
        let design = &outcome.design;
        let backlog = loss.held / design.system(system).compression;
        let can_be_protected = design.system(system).is_protected && !outcome.falls_behind(system);
        let (ceiling, protected_after) =
            (BitRate::MAX.0 as f64 / 8.0, (can_be_protected && backlog == 0.0).then_some(0.0));
        let is_pending = can_be_protected && backlog > 0.0;
        let stream = Self { backlog, ceiling, starting: 0.0, merges: false, is_pending, protected_after };
        let Some((project, policy)) = design.projects().get(system).zip(policy) else { return stream };

        let merges = policy.trigger.copy_model(project, &design.scenario.assumptions) == CopyModel::LatestVersion;
        let demand = outcome.workload.projects[system].demand;
        let copies = if merges { demand.new_data.copies } else { demand.every_version.copies };
        // The share of the time that is not spent on starting the copies of the ongoing writes.
        let free = 1.0 - copies * design.copy_start_up(project).seconds() / design.copies_at_once(project) as f64;
        let peak = outcome.day.peak_capacity().min(design.ceiling(policy.instance_count).unwrap_or(BitRate::MAX));
        let starting = design.starting_time(project, loss.held_units).seconds() / free.max(1e-9);
        Self { ceiling: peak.0 as f64 / 8.0 * free.max(0.0), starting, merges, ..stream }
    }
}

impl CopyBack<'_> {
    fn run(&mut self, start: SimTime) {
        let outcome = self.outcome;
        let (design, workload, count) = (&outcome.design, &outcome.workload, self.senders.len());
        // A table that keeps being rewritten is rewritten after the run too.
        let repeat = (design.scenario.duration - SimTime(1)).next_midnight();
        let writes = &workload.writes[workload.seeds..];
        let comes_again =
            |write: &&UnitWrite| workload.tables[write.table as usize].is_rewritten && !workload.is_new(write.unit);
        let again = writes.iter().filter(comes_again).map(|write| (start.max(write.at + repeat), write));
        let later = writes[writes.partition_point(|write| write.at < start)..].iter().map(|write| (write.at, write));
        let mut writes = later.chain(again).peekable();

        let all =
            self.senders.iter().map(|sender| sender.backlog).sum::<f64>() * 8.0 / outcome.day.mean_link_capacity();
        let shortest = (all * (count as f64 / 1e6).max(1e-4)).clamp(1e-3, LONGEST.seconds());
        let (mut elapsed, mut limits) = (0.0, Vec::new());
        while elapsed < LONGEST.seconds() && self.senders.iter().any(|sender| sender.is_pending) {
            let step = shortest.max(elapsed / 100.0);
            let [from, until] = [elapsed, elapsed + step].map(|time| start + SimTime::from_seconds(time));
            let mut arrivals: Vec<_> = (0..count).map(|system| self.steady_arrivals(system, from, until)).collect();
            while let Some((at, write)) = writes.next_if(|(at, _)| *at < until) {
                let project = workload.tables[write.table as usize].project;
                arrivals[project] += self.arrival(project, write, at < design.scenario.duration);
            }
            let active = |sender: &Sender| (elapsed + step - sender.starting).clamp(0.0, step);
            let demand =
                |(sender, arrived): (&Sender, &f64)| (sender.backlog + arrived).min(sender.ceiling * active(sender));
            let demands: Vec<_> = self.senders.iter().zip(&arrivals).map(demand).collect();
            let room = Room {
                link: self.room(from, until, &|period| period.link_capacity),
                copies: self.room(from, until, &|period| period.capacity),
            };
            fair_limits(design, room, &demands, &mut limits);

            // What each could send beyond its backlog tells how early in the step the backlogs were empty.
            let spare = |system: usize, sender: &Sender| {
                limits[system].min(sender.ceiling * active(sender)) - sender.backlog - arrivals[system]
            };
            let ending =
                self.senders.iter().enumerate().filter(|(at, sender)| sender.is_pending && spare(*at, sender) >= 0.0);
            let emptied: f64 = ending.map(|(_, sender)| sender.backlog).sum();
            for (system, sender) in self.senders.iter_mut().enumerate() {
                let spare = spare(system, sender);
                if sender.is_pending && spare >= 0.0 {
                    sender.is_pending = false;
                    sender.protected_after = Some(elapsed + step - active(sender) * spare / (spare + emptied));
                }
                sender.backlog = (-spare).max(0.0);
            }
            elapsed += step;
        }
    }

    /// What is written to a system between two times, besides the run's own writes to tables.
    fn steady_arrivals(&self, system: usize, from: SimTime, until: SimTime) -> f64 {
        let (design, sender) = (&self.outcome.design, &self.senders[system]);
        let Traffic { needed, usual } = self.outcome.traffic()[system];
        match system.checked_sub(design.projects().len()).map(|stream| &design.rates[stream]) {
            Some(rates) => (rates.written(until) - rates.written(from)) / design.system(system).compression,
            None if sender.merges && !sender.is_pending => usual * (until - from).seconds(),
            None => needed * (until - from.max(design.scenario.duration)).seconds(),
        }
    }

    /// What one write adds to its project's backlog, unless `steady_arrivals` counts it.
    fn arrival(&mut self, system: usize, write: &UnitWrite, is_in_run: bool) -> f64 {
        let (project, sender) = (&self.outcome.design.projects()[system], &self.senders[system]);
        let bytes = match sender.merges {
            true if sender.is_pending => write.merge_into(&mut self.merged[write.unit as usize], project),
            false if is_in_run => write.merge_into(&mut 0, project),
            _ => 0,
        };
        bytes as f64 / project.compression
    }

    /// The bytes that a rate carries between two times: as in the run until that ends, and then as on an ordinary day.
    fn room(&self, from: SimTime, until: SimTime, rate: &dyn Fn(&LinkPeriod) -> BitRate) -> f64 {
        let (day, end) = (&self.outcome.day, self.outcome.design.scenario.duration);
        let mut bits = self.outcome.conditions.carried(from, until, rate);
        if until > end {
            let from = from.max(end);
            let today = |time: SimTime| day.carried(SimTime::ZERO, time - time.floor(SimTime::DAY), rate);
            let days = (until.0 / SimTime::DAY.0 - from.0 / SimTime::DAY.0) as f64;
            bits += days * day.carried(SimTime::ZERO, SimTime::DAY, rate) + today(until) - today(from);
        }
        bits / 8e9
    }

    /// A project whose share is too small for its largest copy to beat the timeout gets nowhere until the others are done.
    fn with_timeouts(&self, system: usize, loss: &SystemLoss) -> Option<f64> {
        let (outcome, sender) = (self.outcome, &self.senders[system]);
        let (design, time) = (&outcome.design, sender.protected_after?);
        let project = design.projects().get(system).filter(|_| loss.held > 0.0);
        let Some((project, timeout)) = project.and_then(|project| Some((project, project.copy_timeout?))) else {
            return Some(time);
        };
        let needed = project.compressed(loss.largest_unit) as f64 / (timeout - design.copy_start_up(project)).seconds();
        let bytes = loss.held / project.compression;
        let at_once = design.copies_at_once(project).min(loss.held_units) as f64;
        if bytes / (time - sender.starting) / at_once >= needed * (1.0 - 1e-6) {
            return Some(time);
        }
        let others = || (0..self.senders.len()).filter(|other| *other != system);
        let rivals = others().filter(|other| design.priority(*other) <= project.priority);
        let left =
            outcome.day.mean_link_capacity() / 8.0 - rivals.map(|other| outcome.traffic()[other].usual).sum::<f64>();
        let last = others().filter_map(|other| self.senders[other].protected_after).fold(0.0, f64::max);
        let rate = left.min(sender.ceiling);
        (rate / at_once >= needed * (1.0 - 1e-6)).then(|| time.max(last + sender.starting + bytes / rate))
    }
}
