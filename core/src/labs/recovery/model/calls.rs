//! A task's calls, through the outer stages: fallback or buffer, and standby.

use super::state::{Phase, Reply, Task, TaskKind, Verb};
use super::{Engine, Immediate};
use crate::base::SimTime;
use crate::labs::recovery::design::{Call, Design};
use crate::labs::recovery::scenario::Role;
use crate::labs::recovery::slab::Handle;
use crate::labs::recovery::telemetry::{Failure, LogEvent, WriteState};

impl Engine {
    /// Makes the task's next call, or ends the task if none is left.
    #[inline(always)]
    pub(super) fn proceed(&mut self, design: &Design, handle: Handle) {
        let Some(task) = self.tasks.get(handle) else { return };
        if self.has_stalled && self.components[task.component].instances[task.instance].parks(handle) {
            return;
        }
        if matches!(task.phase, Phase::Calling) && task.call == task.endpoint(design).calls.end {
            return self.end_task(design, handle, Ok(Reply::Done));
        }
        self.make_call(design, handle);
    }

    fn make_call(&mut self, design: &Design, handle: Handle) {
        let task = &self.tasks[handle];
        if let Phase::Undoing(failure) = task.phase {
            let made = task.endpoint(design).calls.start..task.call;
            let Some(call) = made.filter(|_| !task.kind.is_one_call()).rfind(|call| design.calls[*call].is_write)
            else {
                return self.end_task(design, handle, failure.map_or(Ok(Reply::Done), Err));
            };
            self.tasks[handle].call = call;
            return match design.calls[call].shape.is_plain {
                true => self.open_leg(design, handle, design.calls[call].first),
                false => self.undo_branches(design, handle),
            };
        }
        let call = &design.calls[task.call];
        if !call.shape.is_plain && !task.kind.is_one_call() {
            return self.branch_out(design, handle);
        }
        if call.store.is_some() && !matches!(task.kind, TaskKind::Buffer(_)) && self.has_backlog(design, task) {
            let kept = self.keep(design, handle);
            return self.end_call(design, handle, kept);
        }
        let standby = call.standby.filter(|_| self.calls[task.call][task.instance].standby.is_swapped);
        self.tasks[handle].legs_left = 1 + u8::from(call.standby.is_some());
        self.open_leg(design, handle, standby.unwrap_or(call.first));
        call.standby.filter(|_| call.sends_to_both).into_iter().for_each(|leg| self.open_leg(design, handle, leg));
    }

    /// Handles a leg that has succeeded, or has failed with no retry left.
    #[inline(always)]
    pub(super) fn end_leg(&mut self, design: &Design, handle: Handle, leg: usize, reply: Result<Reply, Failure>) {
        let index = design.legs[leg].call;
        let call = &design.calls[index];
        // When a message goes to both queues, the caller has moved on by the time the second answer arrives.
        let Some(task) = self.tasks.get(handle).filter(|task| task.call == index) else { return };
        if let Phase::Undoing(_) = task.phase {
            if call.is_write {
                self.immediate.push_back(Immediate::Proceed(handle));
            }
            return;
        }
        let Task { request, component, instance, .. } = *task;
        let other = call.standby.filter(|standby| !call.sends_to_both && (leg == call.first || leg == *standby));
        let other = other.map(|standby| if leg == call.first { standby } else { call.first });
        if let Some(other) = other
            && self.calls[index][instance].standby.record(leg != call.first, reply.is_err(), call.swap_at)
        {
            self.note(component, LogEvent::Swapped(design.legs[other].to));
        }
        if let Ok(Reply::Miss(refill)) = reply
            && leg == call.first
        {
            self.tasks[handle].refill = refill;
        }
        match (reply, call.on_miss) {
            (Ok(Reply::Miss(_)), Some(on_miss)) if leg == call.first => self.open_leg(design, handle, on_miss),
            (Ok(_), _) => {
                if design.components[design.legs[leg].to].role == Role::Queue {
                    self.record(request, self.tasks[handle].call_key()).is_acknowledged = true;
                }
                if self.tasks[handle].refill > SimTime::ZERO {
                    let cache = &mut self.components[design.target(call)];
                    if Self::is_reachable(design, &cache.instances[0]) {
                        cache.cache.refill(self.tasks[handle].refill);
                    }
                }
                self.end_call(design, handle, Ok(()));
            }
            (Err(_), _) if self.tasks[handle].legs_left > 1 => {
                self.tasks[handle].legs_left -= 1;
                other.into_iter().for_each(|other| self.open_leg(design, handle, other));
            }
            (Err(failure), _) => self.fall_back(design, handle, call, leg, failure),
        }
    }

    #[inline(never)]
    fn fall_back(&mut self, design: &Design, handle: Handle, call: &Call, leg: usize, failure: Failure) {
        let task = self.tasks[handle];
        let result = match call.fallback {
            _ if matches!(task.kind, TaskKind::Buffer(_)) => Err(failure),
            _ if call.store.is_some() => self.keep(design, handle),
            Some(fallback) if leg != fallback => return self.open_leg(design, handle, fallback),
            _ if call.has_default_answer => {
                self.answer_with_default(design, &task, call);
                Ok(())
            }
            _ => Err(failure),
        };
        self.end_call(design, handle, result);
    }

    #[inline(always)]
    fn end_call(&mut self, design: &Design, handle: Handle, result: Result<(), Failure>) {
        if result.is_err() && matches!(self.tasks[handle].kind, TaskKind::Detached) {
            self.drop_detached(design, &{ self.tasks[handle] });
        }
        let task = &mut self.tasks[handle];
        (task.call, task.refill) = (task.call + 1, SimTime::ZERO);
        match result {
            _ if task.kind.is_one_call() => self.end_task(design, handle, result.map(|()| Reply::Done)),
            Ok(()) => self.proceed(design, handle),
            Err(failure) => {
                self.start_undoing(design, handle, failure);
                self.proceed(design, handle);
            }
        }
    }

    /// Prepares the task to end with this failure. The call that failed may have had its effect, so it is undone too.
    pub(super) fn start_undoing(&mut self, design: &Design, handle: Handle, failure: Failure) {
        let task = &mut self.tasks[handle];
        task.phase = Phase::Undoing(Some(failure));
        if design.components[task.component].compensates {
            let Task { request, promise, .. } = *task;
            self.note_write(request, promise, WriteState::NotDone);
        } else {
            task.call = task.endpoint(design).calls.start;
        }
    }

    pub(super) fn verb(design: &Design, task: &Task) -> Verb {
        match task.phase {
            Phase::Undoing(_) => Verb::Undo,
            _ if design.calls[task.call].is_write => Verb::Write,
            _ => Verb::Read,
        }
    }
}
