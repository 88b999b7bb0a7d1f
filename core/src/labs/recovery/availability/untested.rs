//! Finds the faults that no request or message meets.

use crate::base::SimTime;
use crate::labs::recovery::design::Reach;
use crate::labs::recovery::model::Outcome;
use crate::labs::recovery::scenario::Role;
use crate::labs::recovery::telemetry::Cohort;

/// The faults during which no client that reaches the target has a request in flight, and no message waits upstream.
pub(super) fn untested_faults(run: &Outcome, reach: &Reach) -> Vec<usize> {
    let design = &run.design;
    let is_untested = |index: &usize| {
        let fault = &design.faults[*index];
        let until = run.metrics.fault_ends[*index].unwrap_or(design.duration());
        let leads_there = |component: &usize| reach.meets(*component, fault);
        let clients = design.with_role(Role::Client);
        // If no client reaches the target, the design isolates it, and the requests of any client test that.
        let is_called = clients.clone().any(|client| leads_there(&client));
        let is_at_work = |client: usize| {
            let all = &run.metrics.cohorts[client].all;
            let is_out = |cohort: &Cohort| cohort.last_answer >= fault.from || cohort.unanswered > 0;
            design.sending_of(client).end > fault.from
                && all[..all.partition_point(|cohort| cohort.start < until)].iter().rev().any(is_out)
        };
        let holds_messages = |component: usize| {
            let [first, last] = [fault.from, until].map(|at| run.step_at(at - SimTime(1)));
            run.metrics.samples[component][first..=last].iter().any(|sample| {
                sample.waiting_messages > 0 || (design.components[component].role == Role::Queue && sample.depth > 0)
            })
        };
        fault.from < design.duration()
            && !clients.filter(|client| !is_called || leads_there(client)).any(is_at_work)
            && !(0..design.components.len()).filter(leads_there).any(holds_messages)
    };
    (0..design.faults.len()).filter(is_untested).collect()
}
