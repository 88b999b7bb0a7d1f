//! A run in which the failure never ends.

use super::{FailureMode, MOST_LENGTHENING, Trials};
use crate::base::{Path, Problem, SimTime};
use crate::labs::recovery::design::{Design, RoleSettings};
use crate::labs::recovery::scenario::Role;
use crate::labs::recovery::{Analysis, availability};
use crate::scenario::Patch;

/// With so many requests, chance moves the load by about 0.3%.
const ENOUGH_REQUESTS: u64 = 100_000;

/// The longest time from an alarm to the end of a failover or a rebalance.
fn slowest_takeover(design: &Design) -> SimTime {
    let takeovers = design.components.iter().map(|component| match &component.settings {
        RoleSettings::Database(database) => database.replay_lag + database.switch_time,
        RoleSettings::Queue(queue) if queue.is_ordered => queue.fields.session_timeout,
        _ => SimTime::ZERO,
    });
    let delay = design.actions[design.scenario.event.len()..].iter().map(|response| response.time).max();
    delay.unwrap_or_default() + takeovers.max().unwrap_or_default()
}

impl Trials {
    /// How many times as long a run must be to show a slight overload.
    pub fn stretch_for_overload(&self) -> u64 {
        ENOUGH_REQUESTS.div_ceil(self.healthy.run.metrics.requests.max(1)).min(MOST_LENGTHENING)
    }

    /// The run is `stretch` times as long as the others, and then allows for a takeover and for its backlog to drain.
    pub async fn lasting(&self, failure: &FailureMode, settings: &[Patch], stretch: u64) -> Result<Analysis, Problem> {
        let design = self.changed_design(settings)?;
        let wanted = design.duration().times(stretch) + slowest_takeover(&design).times(4);
        let duration = wanted.min(design.duration().times(MOST_LENGTHENING));
        // The last clients to stop go on instead, unless they send a batch that even the whole system must queue.
        let (end, is_batch) = (design.sending_at(10), availability::falls_behind(&self.healthy.run));
        let last = design.with_role(Role::Client).filter(|client| !is_batch && design.sending_of(*client).end == end);
        let untils = last.map(|client| design.components[client].path.join("until"));
        let mut changes = [&self.clearing, settings].concat();
        changes.extend(untils.chain([Path::of("duration")]).map(|path| Patch::set_time(path, duration)));
        changes
            .push(Patch::set(Path::of("fault").join(0), failure.table(self.window.start..duration + SimTime::SECOND)));
        self.evaluator.outcome(&changes).await
    }
}
