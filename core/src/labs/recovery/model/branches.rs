//! Calls that are made at random, several times, in parallel or with no wait. Each is made by a task of its own.

use super::state::{Phase, Task, TaskKind};
use super::{Engine, Immediate};
use crate::labs::recovery::design::Design;
use crate::labs::recovery::slab::Handle;
use crate::labs::recovery::telemetry::{Failure, WriteState};

/// No call or component has an index this high, so each repeat of a call gets an id of its own.
const REPEAT: u64 = 1 << 32;

impl Engine {
    /// Starts the next repeat of the task's current call, or all the calls of its group.
    #[inline(never)]
    pub(super) fn branch_out(&mut self, design: &Design, handle: Handle) {
        let task = self.tasks[handle];
        let shape = &design.calls[task.call].shape;
        let is_in_turn = shape.group_end.is_none() && shape.waits;
        let end = shape.group_end.unwrap_or(task.call + 1);
        let mut next = end;
        for call in task.call..end {
            let count = design.calls[call].shape.count_for(task.key, design.scenario.seed);
            if count == 0 && task.endpoint(design).last_write == Some(call) {
                // This request has no such write, so a default answer to it loses none.
                self.note_write(task.request, task.promise, WriteState::Done);
            }
            for repeat in task.started..if is_in_turn { count.min(task.started + 1) } else { count } {
                let branch = self.new_branch(design, handle, call, repeat);
                // The write is not done until its last repeat is.
                self.tasks[branch].promise.take_if(|_| repeat + 1 < count);
                self.immediate.push_back(Immediate::Proceed(branch));
            }
            if is_in_turn && task.started + 1 < count {
                next = call;
            }
        }
        let task = &mut self.tasks[handle];
        (task.started, task.call) = (if next == task.call { task.started + 1 } else { 0 }, next);
        if task.awaited == 0 {
            self.immediate.push_back(Immediate::Proceed(handle));
        }
    }

    /// Undoes every repeat of the task's current call at once.
    #[inline(never)]
    pub(super) fn undo_branches(&mut self, design: &Design, handle: Handle) {
        let Task { call, key, .. } = self.tasks[handle];
        for repeat in 0..design.calls[call].shape.count_for(key, design.scenario.seed) {
            let branch = self.new_branch(design, handle, call, repeat);
            self.open_leg(design, branch, design.calls[call].first);
        }
        if self.tasks[handle].awaited == 0 {
            self.immediate.push_back(Immediate::Proceed(handle));
        }
    }

    fn new_branch(&mut self, design: &Design, parent: Handle, call: usize, repeat: u32) -> Handle {
        let waits = design.calls[call].shape.waits;
        self.tasks[parent].awaited += u32::from(waits);
        let Task { request, key, component, instance, endpoint, tries, promise, phase, .. } = self.tasks[parent];
        let key = if repeat == 0 { key } else { key.then(REPEAT + u64::from(repeat)) };
        let kind = if waits { TaskKind::Branch(parent) } else { TaskKind::Detached };
        let branch = Task::new(self.hold(request), key, component, instance, kind, self.now);
        self.tasks.insert(Task { endpoint, tries, promise, phase, call, ..branch })
    }

    /// The parent goes on once its last branch has ended, and fails if any of them did.
    #[inline(never)]
    pub(super) fn end_branch(&mut self, design: &Design, branch: &Task, parent: Handle, failure: Option<Failure>) {
        if !self.tasks.holds(parent) {
            return;
        }
        let task = &mut self.tasks[parent];
        if let (Phase::Calling, Some(failure)) = (task.phase, failure) {
            task.phase = Phase::Failing(failure);
        }
        if failure.is_some() && task.promise.is_some() && matches!(task.phase, Phase::Failing(_)) {
            let (index, endpoint) = (branch.call - 1, branch.endpoint(design));
            let carries_promise = branch.promise.is_some() && endpoint.last_write == Some(index);
            task.has_missed_write |= design.must_persist(&design.calls[index]) && !carries_promise;
        }
        task.awaited -= 1;
        if task.awaited > 0 {
            return;
        }
        if let Phase::Failing(failure) = task.phase {
            // A call with repeats left is still the current one.
            task.call += usize::from(std::mem::take(&mut task.started) > 0);
            if let Task { has_missed_write: true, request, promise, .. } = *task {
                // The branch that carries the promise ran beside the one that failed, and may have kept it.
                self.note_write(request, promise, WriteState::NotDone);
            }
            self.start_undoing(design, parent, failure);
        }
        self.immediate.push_back(Immediate::Proceed(parent));
    }

    /// Ends the task if it is a branch whose parent was cancelled. Returns whether the task is gone.
    pub(super) fn ends_if_abandoned(&mut self, design: &Design, handle: Handle) -> bool {
        if let Some(&Task { kind: TaskKind::Branch(parent), .. }) = self.tasks.get(handle)
            && !self.tasks.holds(parent)
        {
            let branch = *self.tasks.remove(handle);
            self.leave(design, &branch, false);
        }
        !self.tasks.holds(handle)
    }
}
