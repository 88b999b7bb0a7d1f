//! Clients: generating requests, and recording how they end.

use super::state::{ClientRequest, Phase, Task, TaskKind};
use super::{Engine, Event};
use crate::base::SimTime;
use crate::labs::recovery::design::Design;
use crate::labs::recovery::scenario::{ErrorKind, FaultKind};
use crate::labs::recovery::slab::{Handle, WorkKey};
use crate::labs::recovery::telemetry::{Answered, ExampleKind, Failure, RequestId, TraceStep};

impl Engine {
    pub(super) fn start_client(&mut self, design: &Design, client: usize) {
        let Some(load) = design.components[client].client() else { return };
        match load.closed_loop {
            Some(closed) => (0..closed.users).for_each(|_| self.think(design, client, load.from, true)),
            None => self.reset_arrivals(design, client),
        }
    }

    /// Recomputes the arrival rate from the base rate and the active surges, and schedules the next arrival.
    pub(super) fn reset_arrivals(&mut self, design: &Design, client: usize) {
        let (state, Some(load)) = (&mut self.components[client], design.components[client].client()) else { return };
        let surges = state.instances[0].faults.iter().map(|fault| &design.faults[*fault]);
        let factor: f64 = surges.filter(|fault| fault.kind == FaultKind::Surge).map(|fault| fault.factor).product();
        let arrivals = &mut state.arrivals;
        (arrivals.rate, arrivals.since) = (arrivals.base_rate * factor, self.now.max(load.from));
        (arrivals.sent, arrivals.epoch) = (0, arrivals.epoch + 1);
        arrivals.gap = 1e9 / arrivals.rate;
        self.await_arrival(design, client);
    }

    #[inline(always)]
    fn await_arrival(&mut self, design: &Design, client: usize) {
        let (state, Some(load)) = (&mut self.components[client], design.components[client].client()) else { return };
        let arrivals = &state.arrivals;
        let (start, gap) = match load.is_even {
            true => (arrivals.since, arrivals.sent as f64 * 1e9 / arrivals.rate),
            false => (self.now.max(arrivals.since), state.timing.quick_exponential() * arrivals.gap),
        };
        let at = match load.bursts {
            None => start + nanoseconds(gap),
            Some(bursts) => {
                std::hint::cold_path();
                load.from + bursts.after(start - load.from, nanoseconds(gap))
            }
        };
        if arrivals.rate > 0.0 && at < load.until {
            self.calendar.add(at, Event::Arrival { client: client as u32, epoch: arrivals.epoch });
        }
    }

    #[inline(always)]
    fn think(&mut self, design: &Design, client: usize, from: SimTime, is_first: bool) {
        let Some(load) = design.components[client].client() else { return };
        let Some(think) = load.closed_loop.map(|closed| closed.think) else { return };
        let pause = match (load.is_even, is_first) {
            (true, true) => SimTime::ZERO,
            (true, false) => think,
            (false, _) => nanoseconds(self.components[client].timing.exponential(think.0 as f64)),
        };
        if from + pause < load.until {
            self.calendar.add(from + pause, Event::Arrival { client: client as u32, epoch: 0 });
        }
    }

    pub(super) fn arrive(&mut self, design: &Design, client: usize, epoch: u32) {
        let (state, component) = (&mut self.components[client], &design.components[client]);
        let Some(load) = component.client().filter(|_| epoch == state.arrivals.epoch) else { return };
        state.arrivals.sent += 1;
        state.meter.offered += 1;
        if load.closed_loop.is_none() {
            self.await_arrival(design, client);
        }
        self.metrics.requests += 1;
        self.metrics.cohorts[client].arrive(self.now);
        let (number, none) = (self.metrics.requests, WorkKey::default());
        let request = self.requests.insert(ClientRequest {
            id: RequestId { number, client },
            arrived: self.now,
            planned_wait: SimTime::ZERO,
            holders: 1,
            has_failed: false,
            records: none,
            dedup: none,
        });
        self.trace(request, client, TraceStep::Arrives);
        let task = Task::new(request, none.then(number), client, 0, TaskKind::Client, self.now);
        let task = self.tasks.insert(Task { phase: Phase::Calling, call: component.calls.start, ..task });
        self.proceed(design, task);
    }

    #[inline(always)]
    pub(super) fn end_request(&mut self, design: &Design, task: &Task, failure: Option<Failure>) {
        let latency = self.now - task.since;
        self.trace(task.request, task.component, TraceStep::Ends(failure));
        self.components[task.component].record(failure.is_none(), latency);
        let answer = match failure {
            None => Answered::Success { wait: latency - self.requests[task.request].planned_wait },
            Some(Failure { kind: ErrorKind::Everyday, .. }) => {
                self.metrics.everyday_failures[task.component] += 1;
                Answered::Excused
            }
            Some(_) if self.metrics.banned.contains(&self.requests[task.request].user(design)) => Answered::Excused,
            Some(_) => Answered::Failure,
        };
        self.metrics.cohorts[task.component].finish(task.since, self.now, answer);
        if failure.is_some() {
            let request = &mut self.requests[task.request];
            request.has_failed = true;
            self.metrics.last_failure = Some(self.now);
            self.metrics.ledger.totals.note(ExampleKind::Failed, request.id);
        } else {
            self.metrics.latency.add(latency);
            if let Some(own) = self.metrics.client_latency.get_mut(task.component) {
                own.add(latency);
            }
        }
        self.think(design, task.component, self.now, false);
    }

    pub(super) fn hold(&mut self, request: Handle) -> Handle {
        self.requests[request].holders += 1;
        request
    }

    #[inline(always)]
    pub(super) fn release(&mut self, design: &Design, request: Handle) {
        let holders = &mut self.requests[request].holders;
        *holders -= 1;
        if *holders == 0 {
            let request = *self.requests.remove(request);
            if [request.records, request.dedup] != [WorkKey::default(); 2] {
                self.close_records(&request);
                self.dedup.forget(request.dedup);
            }
            if let Some(trace) = self.trace.as_mut().filter(|trace| trace.request == request.id.number) {
                // With a database, the trace must go on, because a later failover can lose the request's writes.
                trace.is_over = design.scenario.database.is_empty();
            }
        }
    }

    #[inline(never)]
    fn close_records(&mut self, request: &ClientRequest) {
        let ledger = &mut self.metrics.ledger;
        let (completed, discarded) = (ledger.totals.completed, ledger.totals.discarded());
        ledger.close(request.records, request.id, request.has_failed, |commit| {
            let replica = &mut self.components[commit.database].replica;
            replica.acknowledge(commit.due, request.id, true);
            replica.never_receives(commit.due)
        });
        let are_completed = ledger.totals.discarded() == discarded;
        if !are_completed || ledger.totals.completed > completed {
            self.metrics.cohorts[request.id.client].settle_messages(request.arrived, are_completed);
        }
    }
}

pub(super) fn nanoseconds(count: f64) -> SimTime {
    // The signed conversion is one instruction, and reaches 292 years.
    SimTime((count + 0.5) as i64 as u64)
}
