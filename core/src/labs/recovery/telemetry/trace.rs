//! The steps of one request, gathered by running the same seed again.

use super::Failure;
use crate::base::SimTime;

const MOST_ENTRIES: usize = 400;

/// One step of a request, at one component. An unnamed number is the index of another component.
#[derive(Clone, Copy)]
pub(crate) enum TraceStep {
    Arrives,
    Sends { to: usize, attempt: u32 },
    Undoes(usize),
    WaitsForPool,
    Waits,
    Starts,
    Answered(usize),
    Missed(usize),
    Fails(Failure),
    Cancelled,
    Destroyed,
    TakesEffect,
    Repeat,
    Silent,
    Degrades,
    MissesDeadline(usize),
    Buffers,
    Stores,
    Delivered { delivery: u32 },
    Completed,
    Returned,
    DeadLettered,
    Expired,
    Lost,
    WriteLost,
    Ends(Option<Failure>),
}

#[derive(Clone)]
pub(crate) struct TraceEntry {
    pub at: SimTime,
    pub component: usize,
    pub step: TraceStep,
}

#[derive(Clone)]
pub(crate) struct TraceLog {
    pub request: u64,
    pub entries: Vec<TraceEntry>,
    pub left_off: usize,
    /// Nothing more can happen to the request.
    pub is_over: bool,
}

impl TraceLog {
    pub fn of(request: u64) -> Self {
        Self { request, entries: Vec::new(), left_off: 0, is_over: false }
    }

    pub fn add(&mut self, request: u64, at: SimTime, component: usize, step: TraceStep) {
        match request == self.request {
            true if self.entries.len() < MOST_ENTRIES => self.entries.push(TraceEntry { at, component, step }),
            true => self.left_off += 1,
            false => {}
        }
    }
}
