//! When each system is back on the standby, and which of them decide the RTO.

use serde::{Deserialize, Serialize};

use crate::base::SimTime;
use crate::labs::replication::scenario::Design;

/// Times count from the failure.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Restart {
    pub starts: SimTime,
    pub back: SimTime,
    /// The last of the things that it waits for.
    pub waits_for: Wait,
    /// It is on the critical path, so any delay to it delays the last system.
    pub is_critical: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Wait {
    Failover,
    Log,
    Needs,
}

/// `applying` gives the time that a system needs to apply its log, or none if it has no data to start with.
pub(super) fn restarts(design: &Design, applying: &dyn Fn(usize) -> Option<SimTime>) -> Vec<Option<Restart>> {
    let (order, needs) = (&design.start_order.order, &design.start_order.needs);
    let failover = design.scenario.failover.total().unwrap_or_default();
    let mut restarts = vec![None::<Restart>; order.len()];
    for &system in order {
        let needed = needs[system].iter().try_fold(SimTime::ZERO, |last, other| Some(last.max(restarts[*other]?.back)));
        restarts[system] = needed.zip(applying(system)).map(|(needed, applied)| {
            let starts = failover.max(applied).max(needed);
            let waits_for = match starts {
                _ if starts == needed && !needs[system].is_empty() => Wait::Needs,
                _ if starts == failover => Wait::Failover,
                _ => Wait::Log,
            };
            let back = starts + design.system(system).start_up.unwrap_or_default();
            Restart { starts, back, waits_for, is_critical: false }
        });
    }
    let last = restarts.iter().flatten().map(|restart| restart.back).max();
    for &system in order.iter().rev() {
        let Some(restart) = &mut restarts[system] else { continue };
        restart.is_critical |= Some(restart.back) == last;
        let Restart { starts, is_critical, .. } = *restart;
        for other in &needs[system] {
            restarts[*other].iter_mut().for_each(|needed| needed.is_critical |= is_critical && needed.back == starts);
        }
    }
    restarts
}
