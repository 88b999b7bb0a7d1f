//! A task in its instance: waiting, working, having its effect, and leaving.

use super::clients::nanoseconds;
use super::network::HeldPacket;
use super::state::{FaultEffect, Phase, Reply, Task, TaskKind, Verb};
use super::{Engine, Event, Immediate};
use crate::base::SimTime;
use crate::labs::recovery::design::{Design, RoleSettings};
use crate::labs::recovery::mechanism::IdState;
use crate::labs::recovery::scenario::{ErrorKind, FailoverStep, Role};
use crate::labs::recovery::slab::{Handle, WorkKey};
use crate::labs::recovery::telemetry::{
    AlarmSource, Commit, ExampleKind, Failure, LedgerRecord, RequestId, TraceStep, WriteState,
};

impl Task {
    /// A draw from [0, 1) that depends only on the request and its tries, so that a fault elsewhere leaves it alone.
    #[inline(never)]
    fn luck(&self, design: &Design) -> f64 {
        self.key.then(design.scenario.seed).then(1 << 42 | u64::from(self.tries)).uniform()
    }
}

impl Engine {
    #[inline(always)]
    pub(super) fn start_or_wait(&mut self, design: &Design, handle: Handle) {
        let Task { request, component, instance, .. } = self.tasks[handle];
        let workers = self.components[component].workers;
        let instance = &mut self.components[component].instances[instance];
        instance.waiting += 1;
        if instance.busy < workers && !instance.clock.is_stopped() {
            self.start(design, handle);
        } else {
            instance.queue.push_back(handle);
            self.trace(request, component, TraceStep::Waits);
        }
    }

    /// Starts waiting tasks while the instance has free workers.
    #[inline(never)]
    pub(super) fn dispatch(&mut self, design: &Design, component: usize, index: usize) {
        if design.components[component].overload.limit.is_some() {
            self.adapt_limit(component, index);
        }
        loop {
            let workers = self.components[component].workers;
            let instance = &mut self.components[component].instances[index];
            let can_start = instance.busy < workers && !instance.clock.is_stopped() && !instance.is_down;
            let Some(task) = instance.queue.pop_front_if(|_| can_start) else { break };
            if self.tasks.holds(task) {
                self.start(design, task);
            }
        }
        if design.components[component].role == Role::Consumer {
            self.wake(component);
        }
    }

    #[inline(always)]
    fn start(&mut self, design: &Design, handle: Handle) {
        let Task { request, component, instance: index, kind, since, .. } = self.tasks[handle];
        let endpoint = self.tasks[handle].endpoint(design);
        let (wait, instance) = (self.now - since, &mut self.components[component].instances[index]);
        instance.limit.iter_mut().for_each(|limit| limit.started(wait));
        if instance.shed.as_mut().is_some_and(|shed| shed.drops(wait, self.now)) {
            self.note_protection(component, AlarmSource::Shed);
            let failure = self.error(ErrorKind::Shed, component);
            return self.end_task(design, handle, Err(failure));
        }
        (instance.waiting, instance.busy) = (instance.waiting - 1, instance.busy + 1);
        let clock = instance.clock.read(self.now);
        let (mut effect, factor) = self.draw_effect(design, component, index);
        if let TaskKind::Delivery(..) = kind {
            effect = Some(self.tasks[handle].effect).filter(|effect| *effect != FaultEffect::None).unwrap_or(effect);
        }
        if endpoint.error_rate > 0.0
            && effect == FaultEffect::None
            && self.tasks[handle].luck(design) < endpoint.error_rate
        {
            effect = FaultEffect::Fails(ErrorKind::Everyday);
        }
        let state = &mut self.components[component];
        let drawn = endpoint.work.draw(&mut state.timing, &mut state.drawn_ahead) * factor;
        let work = nanoseconds(drawn);
        state.meter.started += 1;
        state.meter.waited += u128::from(wait.0);
        state.meter.work += u128::from(work.0);
        state.meter.even_work += drawn * endpoint.inverse_scale;
        state.meter.work_factors += factor * endpoint.work_scale;
        let task = &mut self.tasks[handle];
        (task.phase, task.effect, task.since, task.work_ends) = (Phase::Working, effect, self.now, clock + work);
        self.calendar.add(self.now + work, Event::TaskDone(handle));
        if design.components[component].workers.is_some() {
            self.trace(request, component, TraceStep::Starts);
        }
    }

    /// Ends the task's own work, unless a stall has delayed it.
    pub(super) fn end_work(&mut self, design: &Design, handle: Handle) {
        let Some(task) = self.tasks.get(handle) else { return };
        let Task { request, key, component: index, verb, effect, .. } = *task;
        if self.has_stalled {
            let instance = &mut self.components[index].instances[task.instance];
            if instance.parks(handle) {
                return;
            }
            let left = task.work_ends - instance.clock.read(self.now);
            if left > SimTime::ZERO {
                return self.calendar.add(self.now + left, Event::TaskDone(handle));
            }
        }
        let component = &design.components[index];
        let drops_repeats = component.deduplicates && component.role == Role::Consumer;
        if drops_repeats && !matches!(effect, FaultEffect::Fails(_)) && self.done_at(request, key).is_some() {
            return self.end_task(design, handle, Ok(Reply::Repeat));
        }
        let checks_id = component.deduplicates && verb == Verb::Write;
        let error = match effect {
            FaultEffect::Fails(kind) => Some(kind),
            _ if !checks_id => None,
            _ => match self.dedup.claim(&mut self.requests[request].dedup, key) {
                IdState::Free => None,
                IdState::InProgress => Some(ErrorKind::Conflict),
                IdState::Done(_) => {
                    self.trace(request, index, TraceStep::Repeat);
                    return self.end_task(design, handle, Ok(Reply::Repeat));
                }
            },
        };
        if let Some(kind) = error {
            let failure = self.error(kind, index);
            return self.end_task(design, handle, Err(failure));
        }
        let task = &mut self.tasks[handle];
        let calls = &task.endpoint(design).calls;
        task.has_claim = checks_id;
        (task.phase, task.call) = match verb {
            Verb::Undo => (Phase::Undoing(None), calls.end),
            _ => (Phase::Calling, calls.start),
        };
        self.proceed(design, handle);
    }

    pub(super) fn end_task(&mut self, design: &Design, handle: Handle, reply: Result<Reply, Failure>) {
        let task = *self.tasks.remove(handle);
        match task.kind {
            TaskKind::Client => self.end_request(design, &task, reply.err()),
            TaskKind::Buffer(instance) => self.end_forwarding(design, &task, instance, reply.is_ok()),
            TaskKind::Branch(parent) => self.end_branch(design, &task, parent, reply.err()),
            TaskKind::Detached => {}
            TaskKind::Delivery(delivery) => self.end_delivery(design, &task, delivery, reply),
            TaskKind::Attempt(attempt) => {
                let is_heard = task.effect != FaultEffect::Unanswered && self.attempts.holds(attempt);
                let reply = reply.and_then(|reply| self.take_effect(design, &task, reply, is_heard));
                if is_heard && reply.is_err() {
                    self.attempts[attempt].is_answered = true;
                }
                if !is_heard {
                    self.trace(task.request, task.component, TraceStep::Silent);
                } else if self.network_cuts == 0 || !self.holds_up(design, HeldPacket::Reply(attempt, reply)) {
                    self.immediate.push_back(Immediate::Reply(attempt, reply));
                }
            }
        }
        self.leave(design, &task, reply.is_ok());
    }

    /// Cancels a task whose caller has timed out.
    pub(super) fn cancel(&mut self, design: &Design, handle: Handle) {
        let task = *self.tasks.remove(handle);
        self.trace(task.request, task.component, TraceStep::Cancelled);
        self.leave(design, &task, false);
        let instance = &mut self.components[task.component].instances[task.instance];
        if instance.queue.len() as u64 > 2 * instance.waiting {
            instance.queue.retain(|task| self.tasks.holds(*task));
        }
    }

    /// When the work of this id was done, if it has been.
    #[inline(never)]
    pub(super) fn done_at(&mut self, request: Handle, key: WorkKey) -> Option<SimTime> {
        self.dedup.done_at(&mut self.requests[request].dedup, key)
    }

    /// Releases what a removed task held: its id claim, its request and its worker.
    #[inline(always)]
    pub(super) fn leave(&mut self, design: &Design, task: &Task, is_done: bool) {
        if task.has_claim || (is_done && task.verb == Verb::Undo) {
            let claim = if is_done && task.has_claim { IdState::Done(self.now) } else { IdState::Free };
            self.dedup.set(&mut self.requests[task.request].dedup, task.key, claim);
        }
        self.release(design, task.request);
        if !matches!(task.kind, TaskKind::Attempt(_) | TaskKind::Delivery(_)) {
            return;
        }
        let state = &mut self.components[task.component];
        state.writes_in_flight -= usize::from(task.verb != Verb::Read);
        let was_last_write = task.verb != Verb::Read && state.writes_in_flight == 0;
        if was_last_write && state.failover.next_step() == Some(FailoverStep::Drain) {
            self.calendar.add(self.now, Event::Failover { component: task.component as u32 });
        }
        if let Phase::Waiting = task.phase {
            return state.instances[task.instance].waiting -= 1;
        }
        let instance = &mut state.instances[task.instance];
        instance.busy -= 1;
        state.meter.released += 1;
        state.meter.held += u128::from((self.now - task.since).0);
        if !instance.queue.is_empty() || matches!(task.kind, TaskKind::Delivery(..)) {
            self.dispatch(design, task.component, task.instance);
        }
    }

    #[inline(always)]
    fn take_effect(&mut self, design: &Design, task: &Task, reply: Reply, is_heard: bool) -> Result<Reply, Failure> {
        let (component, state) = (&design.components[task.component], &mut self.components[task.component]);
        let mut write = WriteState::Done;
        match (&component.settings, task.verb) {
            (RoleSettings::Queue(_), _) => self.enqueue(design, task)?,
            (RoleSettings::Cache(cache), Verb::Read) => {
                let miss = state.cache.read(cache.hit_rate, cache.warm_up, state.chance.uniform(), self.now);
                return Ok(miss.map_or(reply, Reply::Miss));
            }
            (RoleSettings::Database(database), Verb::Read) if task.instance == 1 => {
                let is_replaying = state.replica.replay_left(database.replay_lag, self.now) > SimTime::ZERO;
                let is_stale = is_replaying || state.replica.behind_until(self.now).is_some();
                self.metrics.ledger.totals.stale_reads += u64::from(is_stale);
            }
            (RoleSettings::Database(_), Verb::Write) => write = self.commit(design, task, reply, is_heard),
            _ => {}
        }
        if task.promise.is_some() {
            self.keep_promise(design, task, write);
        }
        if task.verb != Verb::Read && task.endpoint(design).keeps_writes && reply == Reply::Done {
            let record = self.record(task.request, task.key);
            (record.is_write, record.effects) = (true, if task.verb == Verb::Undo { 0 } else { record.effects + 1 });
            self.trace(task.request, task.component, TraceStep::TakesEffect);
        }
        Ok(reply)
    }

    #[inline(never)]
    fn commit(&mut self, design: &Design, task: &Task, reply: Reply, is_heard: bool) -> WriteState {
        let first_done = (reply == Reply::Repeat).then(|| self.done_at(task.request, task.key)).flatten();
        let (state, request) = (&mut self.components[task.component], self.requests[task.request].id);
        let due = first_done.unwrap_or(self.now) + design.components[task.component].database().replica_lag;
        self.metrics.ledger.totals.writes_acknowledged += u64::from(is_heard);
        let is_promoted = state.failover.reached_at.is_some();
        match is_promoted {
            _ if task.instance == 1 => return WriteState::Done,
            _ if reply == Reply::Repeat => state.replica.acknowledge(due, request, is_heard),
            false => state.replica.commit(due, request, is_heard, self.now),
            true if is_heard => self.lose_write(task.component, request),
            true => {}
        }
        let due = if is_promoted && reply != Reply::Repeat { SimTime::NEVER } else { due };
        if is_heard { WriteState::Done } else { WriteState::Unheard(Commit { database: task.component, due }) }
    }

    pub(super) fn lose_write(&mut self, database: usize, request: RequestId) {
        self.metrics.ledger.totals.writes_lost += 1;
        self.metrics.ledger.totals.note(ExampleKind::Lost, request);
        self.trace.iter_mut().for_each(|trace| trace.add(request.number, self.now, database, TraceStep::WriteLost));
    }

    #[inline(never)]
    pub(super) fn record(&mut self, request: Handle, key: WorkKey) -> &mut LedgerRecord {
        self.metrics.ledger.record(&mut self.requests[request].records, key)
    }
}
