//! Times a trial's fault and the clients' bursts so that they meet.

use std::ops::Range;

use super::MOST_LENGTHENING;
use crate::base::{SimTime, sort_by_rank};
use crate::labs::recovery::design::Design;
use crate::scenario::Patch;

/// It takes about this many requests after a fault to show a recovery.
const ENOUGH_REQUESTS: f64 = 30.0;

/// Changes that put a burst in the middle of the window, and the duration that they need. If a client sends little else,
/// the run goes on through its next burst.
pub(super) fn within(design: &Design, window: &Range<SimTime>) -> (Vec<Patch>, SimTime) {
    let (length, mut end, mut changes) = (window.end - window.start, design.duration(), Vec::new());
    for component in &design.components {
        let Some((client, bursts)) = component.client().zip(component.bursts().filter(|it| it.every > length)) else {
            continue;
        };
        let at = window.start + SimTime((length - bursts.lasts.min(length)).0 / 2);
        changes.push(Patch::set_time(component.path.join("bursts").join("at"), at - client.from));
        let afterwards = (1.0 - bursts.share) * client.rate * (design.duration() - window.end).seconds();
        let (next_ends, longest) = (at + bursts.every + bursts.lasts, design.duration().times(MOST_LENGTHENING));
        if afterwards < ENOUGH_REQUESTS && next_ends <= longest {
            end = end.max(next_ends + SimTime((bursts.every - bursts.lasts).min(length).0 / 2));
        }
    }
    (changes, end)
}

/// The fewest times in the window such that each client is amid a burst at one of them. A fault that starts then meets
/// the most work in progress, before any health check or failover has acted.
pub(super) fn peaks(design: &Design, window: &Range<SimTime>) -> Vec<SimTime> {
    let clients = design.components.iter().filter_map(|component| component.client());
    let mut all: Vec<_> =
        clients.filter_map(|client| Some((client.from, client.bursts.filter(|it| it.is_peak())?))).collect();
    sort_by_rank(&mut all, |(_, bursts)| bursts.lasts.0);
    let mut peaks: Vec<SimTime> = Vec::new();
    for (from, bursts) in all {
        let since_burst = |time: SimTime| bursts.phase(time - from);
        if !peaks.iter().any(|peak| (SimTime(1)..bursts.lasts).contains(&since_burst(*peak))) {
            let start = window.start.max(from);
            let next = start + SimTime((bursts.every - since_burst(start)).0 % bursts.every.0);
            let middle = next + SimTime(bursts.lasts.min(window.end - next).0 / 2);
            peaks.extend(Some(middle).filter(|middle| *middle < window.end));
        }
    }
    peaks
}
