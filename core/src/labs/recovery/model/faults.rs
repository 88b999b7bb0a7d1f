//! Starting and ending faults, and their effects on an instance.

use super::state::{FaultEffect, Instance, LegState, Phase, TaskKind};
use super::{Engine, Event, Immediate};
use crate::base::{SimTime, sort_by_key};
use crate::labs::recovery::design::{Design, Store, Subscription};
use crate::labs::recovery::mechanism::{Pool, StandbyState};
use crate::labs::recovery::scenario::{ErrorKind, FaultKind, Probe, Role};
use crate::labs::recovery::telemetry::{LogEvent, TraceStep};

impl Engine {
    #[inline(never)]
    pub(super) fn start_fault(&mut self, design: &Design, index: usize) {
        let fault = &design.faults[index];
        self.faults[index].is_active = true;
        self.network_cuts += usize::from(fault.kind == FaultKind::Partition);
        self.end_healthy_period(design);
        self.note(fault.components[0], LogEvent::FaultStarts(index));
        if fault.kind == FaultKind::BadRelease {
            self.note(fault.components[0], LogEvent::Release);
        }
        // Every instance of a zone has the fault before any of them reacts to it.
        for &component in &fault.components {
            for (number, instance) in self.components[component].instances.iter_mut().enumerate() {
                instance.faults.extend(fault.covers(&design.components[component], number).then_some(index));
                sort_by_key(&mut instance.faults, |fault| design.faults[*fault].kind);
            }
            self.follow_zones(design, component);
        }
        for &component in &fault.components {
            let loses_host =
                |instance: &Instance| fault.kind == FaultKind::HostLoss && instance.faults.contains(&index);
            let instances = self.components[component].instances.iter().enumerate();
            let lost: Vec<_> =
                instances.filter_map(|(number, instance)| loses_host(instance).then_some(number)).collect();
            if lost.contains(&0) {
                let writes = self.components[component].replica.lose_primary(self.now);
                writes.into_iter().for_each(|request| self.lose_write(component, request));
            }
            self.apply_faults(design, component);
            for (call, fields) in design.calls.iter().enumerate() {
                let is_stored_here = match fields.store {
                    Some(Store::Disk) => fields.from == component,
                    store => store == Some(Store::Cache(component)),
                };
                lost.iter().filter(|_| is_stored_here).for_each(|owner| self.lose_buffer(design, call, *owner));
            }
        }
    }

    #[inline(never)]
    pub(super) fn end_fault(&mut self, design: &Design, index: usize) {
        let fault = &design.faults[index];
        if !std::mem::take(&mut self.faults[index].is_active) {
            return;
        }
        self.metrics.fault_ends[index] = Some(self.now);
        self.note(fault.components[0], LogEvent::FaultEnds(index));
        for &component in &fault.components {
            let state = &mut self.components[component];
            let was_hit = fault.zone.is_none() || state.instances[0].faults.contains(&index);
            state.instances.iter_mut().for_each(|instance| instance.faults.retain(|other| *other != index));
            if fault.kind == FaultKind::HostLoss && was_hit {
                state.cache.empty();
            }
            self.follow_zones(design, component);
        }
        fault.components.iter().for_each(|component| self.apply_faults(design, *component));
        if fault.kind == FaultKind::Partition {
            self.network_cuts -= 1;
            self.release_packets(design);
        }
    }

    /// A replicated cache or queue has the faults of its zones only while every one of them has a fault.
    fn follow_zones(&mut self, design: &Design, component: usize) {
        let fields = &design.components[component];
        if !fields.is_replicated() {
            return;
        }
        let zone = |fault: &usize| design.faults[*fault].zone;
        let is_active = |fault: &usize| self.faults[*fault].is_active && design.faults[*fault].hits(component);
        let active: Vec<_> =
            (0..design.faults.len()).filter(|fault| zone(fault).is_some() && is_active(fault)).collect();
        let are_all_hit = fields.zones.iter().all(|own| active.iter().any(|fault| zone(fault) == Some(*own)));
        for instance in &mut self.components[component].instances {
            instance.faults.retain(|fault| zone(fault).is_none());
            instance.faults.extend(active.iter().filter(|_| are_all_hit));
            sort_by_key(&mut instance.faults, |fault| design.faults[*fault].kind);
        }
    }

    /// Updates a component's instances to match their current faults and restarts.
    pub(super) fn apply_faults(&mut self, design: &Design, component: usize) {
        if design.components[component].role == Role::Client {
            return self.reset_arrivals(design, component);
        }
        let (mut crashed, mut resumed) = (Vec::new(), Vec::new());
        for (index, instance) in self.components[component].instances.iter_mut().enumerate() {
            let mut kinds = instance.faults.iter().map(|fault| design.faults[*fault].kind);
            let is_down = instance.is_restarting || kinds.clone().any(FaultKind::takes_down);
            let is_frozen = kinds.any(|kind| kind == FaultKind::Stall);
            resumed.extend((instance.clock.is_stopped() && !is_frozen).then_some(index));
            instance.clock.set_stopped(is_frozen, self.now);
            self.has_stalled |= is_frozen;
            crashed.extend((is_down && !instance.is_down).then_some(index));
            instance.is_down = is_down;
        }
        crashed.iter().chain(&resumed).for_each(|instance| self.release_check(component, *instance));
        if !crashed.is_empty() {
            self.crash(design, component, &crashed);
        }
        for index in 0..self.components[component].instances.len() {
            let instance = &mut self.components[component].instances[index];
            if !instance.clock.is_stopped() {
                for task in instance.parked.drain(..) {
                    match self.tasks.get(task).map(|task| task.phase) {
                        Some(Phase::Working) => self.calendar.add(self.now, Event::TaskDone(task)),
                        _ => self.immediate.push_back(Immediate::Proceed(task)),
                    }
                }
                let retries = instance.parked_retries.drain(..);
                retries.for_each(|attempt| self.calendar.add(self.now, Event::RetryDue(attempt)));
                self.dispatch(design, component, index);
            }
        }
        self.wake_readers(design, Subscription { queue: component, is_dead_letters: false });
        self.wake_readers(design, Subscription { queue: component, is_dead_letters: true });
        if design.components[component].role == Role::Database {
            let state = &mut self.components[component];
            let [primary, replica] = [0, 1].map(|index| &state.instances[index]);
            let is_cut_off = primary.is_down || replica.is_down || primary.is_cut_off_from(replica, design);
            state.replica.set_cut_off(is_cut_off, self.now);
            self.fail_over(design, component);
        }
        design.components[component].sources().iter().for_each(|source| self.rebalance(design, source.queue));
    }

    /// Fails the work in progress on the crashed instances, and resets their in-memory state.
    fn crash(&mut self, design: &Design, component: usize, crashed: &[usize]) {
        let instances = &self.components[component].instances;
        let is_lost = |from: usize, instance: usize| from == component && instances[instance].is_down;
        let attempts = self.attempts.find_all(|attempt| is_lost(design.legs[attempt.leg].from, attempt.instance));
        let tasks = self.tasks.find_all(|task| is_lost(task.component, task.instance));
        attempts.into_iter().for_each(|attempt| self.drop_attempt(design, attempt));
        for handle in tasks {
            let task = *self.tasks.remove(handle);
            self.trace(task.request, component, TraceStep::Destroyed);
            match task.kind {
                TaskKind::Attempt(attempt) if self.attempts.holds(attempt) => {
                    let failure = self.error(ErrorKind::Reset, component);
                    self.immediate.push_back(Immediate::Reply(attempt, Err(failure)));
                }
                TaskKind::Delivery(..) if !design.components[component].consumer().peek_locks => {
                    self.drop_only_copy(&task, false)
                }
                TaskKind::Buffer(owner) => self.forward_after(SimTime::SECOND, task.call, owner),
                TaskKind::Detached => self.drop_detached(design, &task),
                _ => {}
            }
            self.leave(design, &task, false);
        }
        for &instance in crashed {
            for (index, leg) in design.legs.iter().enumerate().filter(|(_, leg)| leg.from == component) {
                self.legs[index][instance] = LegState::new(leg);
                if let Some(pool) = leg.pool {
                    self.pools[pool][instance] = Pool::new(design.pools[pool].rule.size);
                }
            }
            for call in design.components[component].calls.clone() {
                self.calls[call][instance].standby = StandbyState::default();
                if design.calls[call].store == Some(Store::Memory) {
                    self.lose_buffer(design, call, instance);
                }
            }
        }
    }

    pub(super) fn is_reachable(design: &Design, instance: &Instance) -> bool {
        let mut faults = instance.faults.iter().map(|fault| &design.faults[*fault]);
        let refuses = faults.any(|fault| fault.kind == FaultKind::Refuse && fault.probability == 1.0);
        !instance.is_down && !refuses && !instance.is_partitioned(design)
    }

    /// Whether a fault of this kind is active on the instance and hits this time. Draws from the fault's stream.
    #[inline(never)]
    pub(super) fn fault_hits(&mut self, design: &Design, component: usize, instance: usize, kind: FaultKind) -> bool {
        let faults = self.components[component].instances[instance].faults.iter();
        let mut of_kind = faults.filter(|fault| design.faults[**fault].kind == kind);
        of_kind.any(|fault| self.faults[*fault].stream.uniform() < design.faults[*fault].probability)
    }

    /// The error with which the instance rejects a call immediately, if any.
    #[inline(always)]
    pub(super) fn refusal(&mut self, design: &Design, component: usize, index: usize) -> Option<ErrorKind> {
        let instance = &self.components[component].instances[index];
        if instance.is_down || instance.faults.is_empty() {
            return instance.is_down.then_some(ErrorKind::Refused);
        }
        let mut hits = |fault| self.fault_hits(design, component, index, fault);
        match () {
            () if hits(FaultKind::Refuse) => Some(ErrorKind::Refused),
            () if hits(FaultKind::Denied) => Some(ErrorKind::Denied),
            () => hits(FaultKind::Missing).then_some(ErrorKind::Missing),
        }
    }

    /// Draws the effect of the active faults on work that starts now, and the factor by which they slow it.
    #[inline(always)]
    pub(super) fn draw_effect(&mut self, design: &Design, component: usize, instance: usize) -> (FaultEffect, f64) {
        let (mut effect, mut factor) = (FaultEffect::None, 1.0);
        for index in &self.components[component].instances[instance].faults {
            let fault = &design.faults[*index];
            let mut fault_hits = || self.faults[*index].stream.uniform() < fault.probability;
            match fault.kind {
                FaultKind::Error | FaultKind::BadRelease if effect == FaultEffect::None && fault_hits() => {
                    effect = FaultEffect::Fails(ErrorKind::Error)
                }
                FaultKind::LostAck if effect == FaultEffect::None && fault_hits() => effect = FaultEffect::Unanswered,
                FaultKind::Slow if fault_hits() => factor *= fault.factor,
                _ => {}
            }
            factor *= if fault.kind == FaultKind::BadRelease { fault.factor } else { 1.0 };
        }
        (effect, factor)
    }

    /// How a call that takes no time and no worker would fail: a health check, or a buffer's use of its cache.
    pub(super) fn failure_now(
        &mut self,
        design: &Design,
        component: usize,
        instance: usize,
        probe: Probe,
    ) -> Option<ErrorKind> {
        if self.components[component].instances[instance].is_partitioned(design) {
            return Some(ErrorKind::Timeout);
        }
        let refusal = self.refusal(design, component, instance);
        if probe == Probe::Connect || refusal.is_some() {
            return refusal.filter(|kind| probe == Probe::Request || *kind == ErrorKind::Refused);
        }
        let (effect, _) = self.draw_effect(design, component, instance);
        match effect {
            _ if self.components[component].instances[instance].clock.is_stopped() => Some(ErrorKind::Timeout),
            FaultEffect::None => None,
            FaultEffect::Fails(kind) => Some(kind),
            FaultEffect::Unanswered => Some(ErrorKind::Timeout),
        }
    }
}
