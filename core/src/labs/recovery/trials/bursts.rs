//! Times the bursts that could miss a trial's fault.

use std::ops::Range;

use crate::base::{Lang, Path, SimTime};
use crate::labs::recovery::design::Design;
use crate::scenario::Patch;

/// It takes about this many requests after a fault to show a recovery.
const ENOUGH_REQUESTS: f64 = 30.0;
const MOST_LENGTHENING: u64 = 10;

/// Changes that put a burst in the middle of the window. If a client sends little else, the run goes on through its next
/// burst.
pub(super) fn within(design: &Design, window: &Range<SimTime>) -> Vec<Patch> {
    let (length, mut end, mut changes) = (window.end - window.start, design.duration(), Vec::new());
    let set = |path, time: SimTime| Patch::set_text(path, &time.exact().get(Lang::En));
    for component in &design.components {
        let Some((client, bursts)) = component.client().zip(component.bursts().filter(|it| it.every > length)) else {
            continue;
        };
        let at = window.start + SimTime((length - bursts.lasts.min(length)).0 / 2);
        changes.push(set(component.path.join("bursts").join("at"), at - client.from));
        let afterwards = (1.0 - bursts.share) * client.rate * (design.duration() - window.end).seconds();
        let (next_ends, longest) = (at + bursts.every + bursts.lasts, design.duration().times(MOST_LENGTHENING));
        if afterwards < ENOUGH_REQUESTS && next_ends <= longest {
            end = end.max(next_ends + SimTime((bursts.every - bursts.lasts).min(length).0 / 2));
        }
    }
    changes.extend((end > design.duration()).then(|| set(Path::of("duration"), end)));
    changes
}
