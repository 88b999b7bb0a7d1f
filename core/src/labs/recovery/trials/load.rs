//! How the clients' load changes during a scenario.

use crate::base::{SimTime, sort_by_rank};
use crate::labs::recovery::design::{Command, Design};
use crate::labs::recovery::scenario::Role;

pub(crate) struct LoadProfile {
    /// Each client's highest rate, or 0 if it never sends. A closed loop counts as 1.
    pub(super) peaks: Vec<f64>,
    /// The first time after the start at which a client starts, stops or changes its rate, while others send.
    pub first_change: Option<SimTime>,
    /// All clients are at their peaks together for a fifth of the sending time, and the load is no batch.
    pub has_long_peak: bool,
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
        let peak_of = |steps: &Vec<(SimTime, f64)>| steps.iter().map(|it| rate_at(steps, it.0)).fold(0.0, f64::max);
        let peaks: Vec<_> = clients.iter().map(peak_of).collect();

        let mut times: Vec<_> = clients.iter().flatten().map(|step| step.0).collect();
        sort_by_rank(&mut times, |time| time.0);
        let is_peak = |time| clients.iter().zip(&peaks).all(|(steps, peak)| rate_at(steps, time) == *peak);
        let at_peak: u64 = times.windows(2).filter(|pair| is_peak(pair[0])).map(|pair| (pair[1] - pair[0]).0).sum();
        let [start, end] = [0, 10].map(|tenths| design.sending_at(tenths));
        let is_batch = end.times(3) <= design.duration().times(2);
        Self {
            first_change: times.iter().copied().find(|time| times[0] < *time && *time < end),
            has_long_peak: at_peak >= (end - start).0 / 5 && !is_batch,
            peaks,
        }
    }
}
