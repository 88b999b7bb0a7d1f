//! The findings on a run. Each proposed fix is simulated before it is offered.

mod alarms;
mod chance;
mod data;
mod load;
mod pending;
mod proof;
mod settings;

use super::Analysis;
use crate::report::Finding;

/// The most findings with the same code.
const MOST_ALIKE: usize = 5;

pub(super) fn findings(analysis: &Analysis) -> Vec<Finding> {
    let (components, legs) = (analysis.run.design.components.len(), analysis.run.design.legs.len());
    let each = |count: usize, find: fn(&Analysis, usize) -> Option<Finding>| {
        (0..count).filter_map(move |index| find(analysis, index)).take(MOST_ALIKE)
    };
    let single = [
        proof::no_requests,
        proof::no_healthy_period,
        proof::no_fault,
        settings::unconfirmed,
        settings::unplaced,
        settings::misfit,
        settings::unchecked,
        load::metastable,
        load::hanging,
        load::backlog,
        data::messages_lost,
        data::writes_lost,
        data::no_copy,
        data::defaulted_writes,
        data::duplicates,
        pending::pending_work,
        proof::unfinished_outage,
        data::orphans,
        proof::latency_of_survivors,
        chance::too_few_requests,
        chance::untested_burst,
        alarms::undetected,
        alarms::detection_goal,
        alarms::false_alarm,
        load::unconnected,
        settings::outlasting_timeout,
        settings::multiplied_retries,
    ];
    let all = single.into_iter().filter_map(|find| find(analysis));
    let all = all.chain(each(components, data::prefetch)).chain(each(components, data::stuck_failover));
    let all = all.chain(each(components, load::blocked_partition)).chain(each(components, settings::idle_ejection));
    all.chain(each(components, load::amplification)).chain(each(legs, alarms::idle_breaker)).collect()
}
