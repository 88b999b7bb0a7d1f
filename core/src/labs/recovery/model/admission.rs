//! Admission: whether the instance that receives an attempt accepts it.

use super::network::HeldPacket;
use super::state::{Attempt, Task, TaskKind, Verb};
use super::{Engine, Immediate};
use crate::base::SimTime;
use crate::labs::recovery::design::Design;
use crate::labs::recovery::scenario::{ErrorKind, Role};
use crate::labs::recovery::slab::Handle;
use crate::labs::recovery::telemetry::{AlarmSource, LogEvent};

/// Shedding or the adaptive limit raises a new alarm only after it has been inactive for this long.
const ALARM_GAP: SimTime = SimTime::SECOND.times(5);

impl Engine {
    pub(super) fn receive(&mut self, design: &Design, handle: Handle) {
        let Some(attempt) = self.attempts.get(handle) else { return };
        let Attempt { request, key, promise, verb, leg, .. } = *attempt;
        let (to, endpoint) = (design.legs[leg].to, design.legs[leg].endpoint as u32);
        let tries = attempt
            .earlier_tries
            .wrapping_mul(2003)
            .wrapping_add(2 * attempt.tries + u32::from(attempt.is_for_replica));
        let instance = self.route(design, to, handle);
        if self.network_cuts > 0 && self.holds_up(design, HeldPacket::Request(handle)) {
            return;
        }
        let instance = instance.ok_or(ErrorKind::Refused);
        let instance = match instance.and_then(|instance| self.admit(design, to, instance, handle).map(|()| instance)) {
            Ok(instance) => instance,
            Err(kind) => {
                let failure = self.error(kind, to);
                return self.immediate.push_back(Immediate::Reply(handle, Err(failure)));
            }
        };
        // A message keeps its id in both queues of a standby pair. Writes to different targets get different ids.
        let key = if design.components[to].role == Role::Queue { key } else { key.then(to as u64) };
        self.components[to].writes_in_flight += usize::from(verb != Verb::Read);
        let task = Task::new(self.hold(request), key, to, instance, TaskKind::Attempt(handle), self.now);
        let task = self.tasks.insert(Task { verb, promise, endpoint, tries, ..task });
        self.attempts[handle].served_by = Some(task);
        self.start_or_wait(design, task);
    }

    #[inline(always)]
    fn admit(&mut self, design: &Design, to: usize, index: usize, attempt: Handle) -> Result<(), ErrorKind> {
        let Attempt { request, verb, .. } = self.attempts[attempt];
        self.refusal(design, to, index).map_or(Ok(()), Err)?;
        let (component, state) = (&design.components[to], &mut self.components[to]);
        if let Some(service) = component.service().filter(|service| service.tracks_users) {
            state.users.admit(self.requests[request].user(design), service.throttle, self.now)?;
        }
        if verb != Verb::Read
            && (state.failover.are_writes_closed || (state.failover.is_old_primary_fenced && index == 0))
        {
            return Err(ErrorKind::WritesClosed);
        }
        let instance = &state.instances[index];
        if instance.busy + instance.waiting >= state.max_connections {
            return Err(ErrorKind::Connections);
        }
        let must_wait = instance.busy >= state.workers || instance.clock.is_stopped();
        let is_full = must_wait && component.overload.queue_limit.is_some_and(|limit| instance.waiting >= limit);
        if component.overload.limit.is_some() {
            self.adapt_limit(to, index);
            if self.components[to].instances[index].limit.as_mut().is_some_and(|limit| !limit.admit(self.now)) {
                self.note_protection(to, AlarmSource::Limit);
                return Err(ErrorKind::Limited);
            }
        }
        if is_full { Err(ErrorKind::QueueFull) } else { Ok(()) }
    }

    /// Must be called before the wait queue changes, because the limit reads the age of its oldest task.
    #[inline(never)]
    pub(super) fn adapt_limit(&mut self, component: usize, instance: usize) {
        let oldest = self.oldest_waiter(component, instance);
        let limit = &mut self.components[component].instances[instance].limit;
        limit.iter_mut().for_each(|limit| limit.catch_up(oldest, self.now));
    }

    pub(super) fn oldest_waiter(&mut self, component: usize, instance: usize) -> Option<SimTime> {
        let queue = &mut self.components[component].instances[instance].queue;
        while queue.pop_front_if(|task| !self.tasks.holds(*task)).is_some() {}
        queue.front().map(|task| self.tasks[*task].since)
    }

    #[inline(never)]
    pub(super) fn note_protection(&mut self, component: usize, trigger: AlarmSource) {
        let last =
            self.components[component].protected_at[usize::from(trigger == AlarmSource::Limit)].replace(self.now);
        if last.is_none_or(|last| self.now - last >= ALARM_GAP) {
            self.note(component, LogEvent::Alarm(trigger));
        }
    }
}
