//! How the clients' load changes during a scenario.

use crate::base::{SimTime, sort_by_rank};
use crate::labs::recovery::design::{Command, Design};
use crate::labs::recovery::scenario::Role;

/// A rate for each client. One that does not send has 0, and a closed loop that does has 1.
#[derive(Clone)]
pub(crate) struct Level {
    pub(super) rates: Vec<f64>,
    /// The total is at least this high for a fifth of the sending time, and the load is no batch.
    pub is_long: bool,
}

pub(crate) struct LoadProfile {
    /// Every client at its highest rate, although their peaks may never coincide.
    pub ceiling: Level,
    /// The levels that occur, with the highest total first.
    pub levels: Vec<Level>,
    /// The first time after the start at which a client starts, stops or changes its rate, while others send.
    pub first_change: Option<SimTime>,
}

impl Level {
    pub fn covers(&self, other: &Self) -> bool {
        self.rates.iter().zip(&other.rates).all(|(own, other)| own >= other)
    }
}

impl LoadProfile {
    pub(super) fn of(design: &Design) -> Self {
        let mut events: Vec<_> = design.actions[..design.scenario.event.len()].iter().collect();
        sort_by_rank(&mut events, |event| event.time.0);
        let steps_of = |client: usize| {
            let sending = design.sending_of(client);
            let settings = design.components[client].client().filter(|it| it.closed_loop.is_none());
            let later = events.iter().filter_map(|event| match event.command {
                Command::SetRate(rate) if event.target == client => Some((event.time.max(sending.start), rate)),
                _ => None,
            });
            let steps = [(sending.start, settings.map_or(1.0, |it| it.rate))].into_iter().chain(later);
            steps.filter(|step| step.0 < sending.end).chain([(sending.end, 0.0)]).collect::<Vec<_>>()
        };
        let clients: Vec<_> = design.with_role(Role::Client).map(steps_of).collect();
        let rate_at = |steps: &[(SimTime, f64)], time| {
            steps[..steps.partition_point(|step| step.0 <= time)].last().map_or(0.0, |step| step.1)
        };

        let mut times: Vec<_> = clients.iter().flatten().map(|step| step.0).collect();
        sort_by_rank(&mut times, |time| time.0);
        times.dedup();
        let rates_at = |time| clients.iter().map(|steps| rate_at(steps, time)).collect::<Vec<_>>();
        let mut phases: Vec<_> = times.windows(2).map(|pair| (rates_at(pair[0]), pair[1] - pair[0])).collect();
        // The bits of a positive float are in the same order as its value.
        sort_by_rank(&mut phases, |(rates, _)| !rates.iter().sum::<f64>().to_bits());

        let [start, end] = [0, 10].map(|tenths| design.sending_at(tenths));
        let is_batch = end.times(3) <= design.duration().times(2);
        let (mut levels, mut peaks, mut time) = (Vec::new(), vec![0.0_f64; clients.len()], SimTime::ZERO);
        for alike in phases.chunk_by(|a, b| a.0 == b.0) {
            let rates = alike[0].0.clone();
            time = alike.iter().fold(time, |sum, phase| sum + phase.1);
            peaks.iter_mut().zip(&rates).for_each(|(peak, rate)| *peak = peak.max(*rate));
            levels.push(Level { rates, is_long: time.times(5) >= end - start && !is_batch });
        }
        let first_change = times.get(1).copied().filter(|time| *time < end);
        Self { ceiling: Level { rates: peaks, is_long: false }, levels, first_change }
    }
}
