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
    /// With less than this per second, its largest copy is cut off by the timeout, so it gets nowhere.
    least_rate: f64,
    /// That happened in the last step. It keeps trying, so it takes its share however little it has to send.
    is_stuck: bool,
    /// Present if its waiting copies take newer versions.
    rounds: Option<Rounds>,
    is_pending: bool,
    protected_after: Option<f64>,
}

/// A project whose copies merge sends its data, then what changed meanwhile, and so on. However often a unit is
/// rewritten, it is sent once in each round.
#[derive(Clone, Copy, Default)]
struct Rounds {
    number: u32,
    /// What is left to send in this round, and what has been rewritten during it.
    left: f64,
    rewritten: f64,
    /// The total size of the units that lasting writes keep rewriting.
    rewritable: f64,
}

struct CopyBack<'a> {
    outcome: &'a Outcome,
    senders: Vec<Sender>,
    /// For each unit, the round in which it was last written, and what its writes in that round added to the backlog.
    merged: Vec<(u32, u64)>,
}

/// For each system, how long after `start` it is protected again, if it ever is.
pub(super) fn times(outcome: &Outcome, start: SimTime, losses: &[SystemLoss]) -> Vec<Option<SimTime>> {
    let (policies, workload) = (Policy::at_end(&outcome.design), &outcome.workload);
    let senders =
        losses.iter().enumerate().map(|(system, loss)| Sender::new(outcome, system, policies.get(system), loss));
    let mut copy_back = CopyBack { outcome, senders: senders.collect(), merged: vec![(0, 0); workload.units.len()] };
    copy_back.run(start);
    copy_back.senders.iter().map(|sender| sender.protected_after.map(SimTime::from_seconds)).collect()
}

impl Sender {
    fn new(outcome: &Outcome, system: usize, policy: Option<&Policy>, loss: &SystemLoss) -> Self {
        let design = &outcome.design;
        let backlog = loss.held / design.system(system).compression;
        // A shortage of another system's own leaves this one its share.
        let is_short =
            outcome.falls_behind(system) && outcome.overload.and_then(|it| it.system).is_none_or(|it| it == system);
        let can_be_protected = design.system(system).is_protected && !is_short;
        let (ceiling, protected_after) =
            (BitRate::MAX.0 as f64 / 8.0, (can_be_protected && backlog == 0.0).then_some(0.0));
        let is_pending = can_be_protected && backlog > 0.0;
        let stream = Self {
            backlog,
            ceiling,
            starting: 0.0,
            least_rate: 0.0,
            is_stuck: false,
            rounds: None,
            is_pending,
            protected_after,
        };
        let Some((project, policy)) = design.projects().get(system).zip(policy) else { return stream };

        let merges = policy.trigger.copy_model(project, &design.scenario.assumptions) == CopyModel::LatestVersion;
        let demand = outcome.workload.projects[system].demand;
        let copies = if merges { demand.new_data.copies } else { demand.every_version.copies };
        // The share of the time that is not spent on starting the copies of the ongoing writes.
        let free = 1.0 - copies * design.copy_start_up(project).seconds() / design.copies_at_once(project) as f64;
        let peak = outcome.day.peak_capacity().min(design.ceiling(policy.instance_count).unwrap_or(BitRate::MAX));
        let starting = design.starting_time(project, loss.held_units).seconds() / free.max(1e-9);
        let at_once = design.copies_at_once(project).min(loss.held_units) as f64;
        let least_rate = project.copy_timeout.filter(|_| backlog > 0.0).map_or(0.0, |timeout| {
            at_once * project.compressed(loss.largest_unit) as f64 / (timeout - design.copy_start_up(project)).seconds()
        });
        let rewritable = demand.rewritable / project.compression;
        let rounds = merges.then_some(Rounds { left: backlog, rewritable, ..Rounds::default() });
        Self { ceiling: peak.0 as f64 / 8.0 * free.max(0.0), starting, least_rate, rounds, ..stream }
    }

    /// Moves on to the next round if this one is sent. Returns true if all that can be rewritten was rewritten during a
    /// round after the first. Copies then follow each other without a break, as they did before the failure.
    fn ends_its_rounds(&mut self, sent: f64) -> bool {
        let Some(rounds) = &mut self.rounds else { return false };
        rounds.left -= sent;
        if rounds.left > 0.0 {
            return false;
        }
        let is_all_rewritten = rounds.rewritten >= 0.98 * rounds.rewritable && self.backlog <= 1.5 * rounds.rewritable;
        (rounds.number, rounds.left, rounds.rewritten) = (rounds.number + 1, self.backlog, 0.0);
        rounds.number > 1 && is_all_rewritten
    }
}

impl CopyBack<'_> {
    fn run(&mut self, start: SimTime) {
        let outcome = self.outcome;
        let (design, workload, count) = (&outcome.design, &outcome.workload, self.senders.len());
        let writes = &workload.writes[workload.seeds..];
        let mut writes = writes[writes.partition_point(|write| write.at < start)..].iter().peekable();

        let all =
            self.senders.iter().map(|sender| sender.backlog).sum::<f64>() * 8.0 / outcome.day.mean_link_capacity();
        let shortest = (all * (count as f64 / 1e6).max(1e-4)).clamp(1e-3, LONGEST.seconds());
        let (mut elapsed, mut limits) = (0.0, Vec::new());
        while elapsed < LONGEST.seconds() && self.senders.iter().any(|sender| sender.is_pending) {
            let step = shortest.max(elapsed / 100.0);
            let [from, until] = [elapsed, elapsed + step].map(|time| start + SimTime::from_seconds(time));
            let mut arrivals: Vec<_> = (0..count).map(|system| self.steady_arrivals(system, from, until)).collect();
            while let Some(write) = writes.next_if(|write| write.at < until) {
                let project = workload.tables[write.table as usize].project;
                arrivals[project] += self.arrival(project, write);
            }
            let active = |sender: &Sender| (elapsed + step - sender.starting).clamp(0.0, step);
            let demand = |(sender, arrived): (&Sender, &f64)| {
                let wanted = if sender.is_stuck { f64::INFINITY } else { sender.backlog + arrived };
                wanted.min(sender.ceiling * active(sender))
            };
            let demands: Vec<_> = self.senders.iter().zip(&arrivals).map(demand).collect();
            let room = Room {
                link: self.room(from, until, &|period| period.link_capacity),
                copies: self.room(from, until, &|period| period.capacity),
            };
            fair_limits(design, room, &demands, &mut limits);

            let could_send = |system: usize, sender: &Sender| {
                let bytes = limits[system].min(sender.ceiling * active(sender));
                if sender.is_pending && bytes < sender.least_rate * active(sender) * (1.0 - 1e-6) { 0.0 } else { bytes }
            };
            // What each could send beyond its backlog tells how early in the step the backlogs were empty.
            let spare = |system: usize, sender: &Sender| could_send(system, sender) - sender.backlog - arrivals[system];
            let ending =
                self.senders.iter().enumerate().filter(|(at, sender)| sender.is_pending && spare(*at, sender) >= 0.0);
            let emptied: f64 = ending.map(|(_, sender)| sender.backlog).sum();
            for (system, sender) in self.senders.iter_mut().enumerate() {
                let (sent, spare) = (could_send(system, sender), spare(system, sender));
                sender.backlog = (-spare).max(0.0);
                sender.is_stuck = sender.is_pending && sender.least_rate > 0.0 && sent == 0.0;
                if sender.is_pending && (spare >= 0.0 || sender.ends_its_rounds(sent)) {
                    let early = if spare > 0.0 { active(sender) * spare / (spare + emptied) } else { 0.0 };
                    (sender.is_pending, sender.protected_after) = (false, Some(elapsed + step - early));
                }
            }
            elapsed += step;
        }
    }

    /// What is written to a system between two times, besides the run's own writes to tables.
    fn steady_arrivals(&mut self, system: usize, from: SimTime, until: SimTime) -> f64 {
        let (design, sender) = (&self.outcome.design, &mut self.senders[system]);
        if let Some(rates) = design.stream_of(system).map(|stream| &design.rates[stream]) {
            return (rates.written(until) - rates.written(from)) / design.system(system).compression;
        }
        let Traffic { needed, usual } = self.outcome.traffic()[system];
        let after_the_run = (until - from.max(design.scenario.duration)).seconds();
        match &mut sender.rounds {
            None => needed * after_the_run,
            Some(_) if !sender.is_pending => usual * (until - from).seconds(),
            Some(rounds) => {
                let rewritten = ((usual - needed) * after_the_run).min(rounds.rewritable - rounds.rewritten).max(0.0);
                rounds.rewritten += rewritten;
                needed * after_the_run + rewritten
            }
        }
    }

    /// What one of the run's writes adds to its project's backlog, unless `steady_arrivals` counts it.
    fn arrival(&mut self, system: usize, write: &UnitWrite) -> f64 {
        let (project, sender) = (&self.outcome.design.projects()[system], &mut self.senders[system]);
        let Some(rounds) = &mut sender.rounds else {
            return write.merge_into(&mut 0, project) as f64 / project.compression;
        };
        let (round, merged) = &mut self.merged[write.unit as usize];
        if std::mem::replace(round, rounds.number) != rounds.number {
            *merged = 0;
        }
        let bytes =
            if sender.is_pending { write.merge_into(merged, project) as f64 / project.compression } else { 0.0 };
        rounds.rewritten += bytes;
        bytes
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
}
