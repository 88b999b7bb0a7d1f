//! Finds the faults that no request or message meets.

use std::ops::Range;

use crate::base::SimTime;
use crate::labs::recovery::design::Reach;
use crate::labs::recovery::model::Outcome;
use crate::labs::recovery::scenario::Role;
use crate::labs::recovery::telemetry::{Cohort, StepSample};

/// The faults during which no client that reaches the target has a request in flight, and no message waits upstream.
pub(super) fn untested_faults(run: &Outcome, reach: &Reach) -> Vec<usize> {
    let design = &run.design;
    let has_chance_calls = design.calls.iter().any(|call| !call.shape.is_always_made());
    let certain = has_chance_calls.then(|| Reach::certain(design));
    let is_untested = |index: &usize| {
        let fault = &design.faults[*index];
        let leads_there = |component: &usize| reach.meets(*component, fault);
        let clients = design.with_role(Role::Client);
        // If no client reaches the target, the design isolates it, and the requests of any client test that.
        let is_called = clients.clone().any(|client| leads_there(&client));
        let is_used = |component: &usize| {
            let mut samples = samples_during(run, *index, *component).iter();
            samples.any(|sample| sample.meter.offered > 0 || sample.busy > 0 || sample.depth > 0)
        };
        // A call that only some requests make may not have been made at all.
        let meets_it = |client: &usize| {
            leads_there(client)
                && (certain.as_ref().is_none_or(|certain| certain.meets(*client, fault))
                    || fault.components.iter().any(is_used))
        };
        let holds_messages = |component: usize| {
            samples_during(run, *index, component).iter().any(|sample| {
                sample.waiting_messages > 0 || (design.components[component].role == Role::Queue && sample.depth > 0)
            })
        };
        fault.from < design.duration()
            && !clients.filter(|client| !is_called || meets_it(client)).any(|client| is_at_work(run, client, *index))
            && !(0..design.components.len()).filter(meets_it).any(holds_messages)
    };
    (0..design.faults.len()).filter(is_untested).collect()
}

/// The first fault on the client's paths during which it has no request in flight.
pub(crate) fn missed_by(run: &Outcome, client: usize) -> Option<usize> {
    let (design, reach) = (&run.design, Reach::new(&run.design));
    (0..design.faults.len()).find(|index| {
        let fault = &design.faults[*index];
        fault.from < design.duration() && reach.meets(client, fault) && !is_at_work(run, client, *index)
    })
}

fn span(run: &Outcome, fault: usize) -> Range<SimTime> {
    run.design.faults[fault].from..run.metrics.fault_ends[fault].unwrap_or(run.design.duration())
}

fn samples_during(run: &Outcome, fault: usize, component: usize) -> &[StepSample] {
    let Range { start, end } = span(run, fault);
    &run.metrics.samples[component][run.step_at(start - SimTime(1))..=run.step_at(end - SimTime(1))]
}

fn is_at_work(run: &Outcome, client: usize, fault: usize) -> bool {
    let (Range { start, end }, all) = (span(run, fault), &run.metrics.cohorts[client].all);
    let is_out = |cohort: &Cohort| cohort.last_answer >= start || cohort.unanswered > 0;
    run.design.sending_of(client).end > start
        && all[..all.partition_point(|cohort| cohort.start < end)].iter().rev().any(is_out)
}
