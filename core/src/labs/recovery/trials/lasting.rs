//! A run in which the failure never ends.

use std::ops::Range;

use super::load::Level;
use super::{FailureMode, MOST_LENGTHENING, Trials, longest_session};
use crate::base::{Path, Problem, SimTime};
use crate::labs::recovery::Analysis;
use crate::labs::recovery::design::Design;
use crate::labs::recovery::scenario::Role;
use crate::labs::recovery::telemetry::LogEvent;
use crate::scenario::Patch;

/// With so many requests, chance moves the load by about 0.3%.
const ENOUGH_REQUESTS: u64 = 100_000;

#[derive(Clone, Copy)]
pub(crate) enum Load<'a> {
    Steady(&'a Level),
    /// The scenario's own changes of load, and after them its last rates.
    AsWritten,
}

pub(crate) struct LastingRun {
    pub analysis: Analysis,
    /// From the fault's start until the clients stop.
    pub span: Range<SimTime>,
    /// An outage that starts from this time on is due to the load, and not to the takeover.
    pub settled: SimTime,
}

/// The longest time from an alarm to the end of a failover or a rebalance.
fn slowest_takeover(design: &Design) -> SimTime {
    let databases = design.with_role(Role::Database).map(|index| design.components[index].database());
    let takeovers = databases.map(|database| database.replay_lag + database.switch_time).chain(longest_session(design));
    let delay = design.actions[design.scenario.event.len()..].iter().map(|response| response.time).max();
    delay.unwrap_or_default() + takeovers.max().unwrap_or_default()
}

impl Trials {
    /// How many times as long a run must be to show a slight overload.
    pub fn stretch_for_overload(&self) -> u64 {
        ENOUGH_REQUESTS.div_ceil(self.healthy.run.metrics.requests.max(1)).min(MOST_LENGTHENING)
    }

    /// The run is `stretch` times as long as the others, and then allows for a takeover and for its backlog to drain.
    /// With no failure, it is the baseline for such a run.
    pub async fn lasting(
        &self,
        failure: Option<&FailureMode>,
        settings: &[Patch],
        load: Load<'_>,
        stretch: u64,
    ) -> Result<LastingRun, Problem> {
        let design = self.changed_design(settings)?;
        let wanted = design.duration().times(stretch) + slowest_takeover(&design).times(4);
        let duration = wanted.min(design.duration().times(MOST_LENGTHENING));
        let mut changes = [&self.clearing, settings, &[Patch::set_time(Path::of("duration"), duration)]].concat();
        let (mut from, mut settled) = (self.window.start, self.window.end);
        match (load, self.load.first_change) {
            (Load::Steady(level), _) => changes.extend(self.holding(level, duration)),
            (Load::AsWritten, Some(change)) => {
                from = from.min(change - SimTime((change - design.sending_at(0)).0 / 2));
                settled = settled.min(change);
            }
            (Load::AsWritten, None) => {}
        }
        let fault = failure.map(|failure| failure.table(from..duration + SimTime::SECOND));
        changes.extend(fault.map(|fault| Patch::set(Path::of("fault").join(0), fault)));
        let analysis = self.evaluator.outcome(&changes).await?;
        let steps = analysis.run.metrics.journal.entries.iter().filter(|it| matches!(it.what, LogEvent::Step(_)));
        let settled = steps.map(|step| step.at).fold(settled, SimTime::max);
        Ok(LastingRun { span: from..analysis.run.design.sending_at(10), settled, analysis })
    }

    fn holding(&self, level: &Level, duration: SimTime) -> Vec<Patch> {
        let (design, mut changes) = (self.design(), vec![Patch::remove(Path::of("event"))]);
        for (client, rate) in design.with_role(Role::Client).zip(&level.rates) {
            let path = &design.components[client].path;
            let from = if *rate > 0.0 { design.sending_at(0) } else { duration };
            changes.extend([Patch::set_time(path.join("from"), from), Patch::remove(path.join("until"))]);
            if *rate > 0.0 && design.components[client].closed_loop().is_none() {
                changes.push(Patch::set(path.join("rate"), format!("{rate}/s")));
            }
        }
        changes
    }
}
