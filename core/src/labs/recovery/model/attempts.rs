//! One leg of a call, through the inner stages: deadline, retry, breaker, pool and timeout.

use super::state::{Attempt, LegState, Reply, Verb};
use super::{Engine, Event, Immediate};
use crate::base::SimTime;
use crate::labs::recovery::design::{Design, Leg, RoleSettings};
use crate::labs::recovery::mechanism::{BreakerRule, CallResult, Circuit, Contact, Permit, Retry};
use crate::labs::recovery::scenario::ErrorKind;
use crate::labs::recovery::slab::Handle;
use crate::labs::recovery::telemetry::{AlarmSource, Failure, LogEvent, TraceStep};

impl Attempt {
    /// How far its current try got, given the failure that ended it.
    pub fn contact(&self, failure: Failure) -> Contact {
        let is_silence = matches!(failure.kind, ErrorKind::Refused | ErrorKind::Reset | ErrorKind::Timeout);
        match self.served_by {
            _ if !is_silence || self.is_answered => Contact::Answered,
            // The load balancer has no instance in service, and answers with an error of its own.
            None if self.is_routed && self.server.is_none() => Contact::Answered,
            None => Contact::None,
            Some(_) => Contact::Unanswered,
        }
    }

    /// The error that ends the leg. If a fault used up the tries that would have got past an everyday error, it is to blame.
    fn blame(&self, last: Failure) -> Failure {
        let kind = self.unusual_error.filter(|_| last.kind == ErrorKind::Everyday).unwrap_or(last.kind);
        Failure { kind, ..last }
    }
}

impl Engine {
    pub(super) fn open_leg(&mut self, design: &Design, caller: Handle, leg: usize) {
        let task = &self.tasks[caller];
        let attempt = self.attempts.insert(Attempt {
            request: task.request,
            key: task.call_key(),
            promise: task.call_promise(design),
            caller,
            instance: task.instance,
            leg,
            verb: Self::verb(design, task),
            tries: 0,
            earlier_tries: task.tries,
            is_routed: false,
            tried: 0,
            awaits_pool: false,
            is_answered: false,
            is_retrying: false,
            is_for_replica: false,
            permit: Permit::default(),
            sent_at: self.now,
            deadline: self.now + design.legs[leg].deadline.unwrap_or(SimTime::NEVER),
            last_delay: SimTime::ZERO,
            last_error: None,
            unusual_error: None,
            server: None,
            served_by: None,
        });
        self.hold(task.request);
        self.metrics.legs[leg].calls += 1;
        self.try_leg(design, attempt);
    }

    #[inline(never)]
    pub(super) fn retry(&mut self, design: &Design, handle: Handle) {
        let Some(attempt) = self.attempts.get(handle).copied() else { return };
        let (leg, is_abandoned) = (&design.legs[attempt.leg], self.ends_if_abandoned(design, attempt.caller));
        let instance = &mut self.components[leg.from].instances[attempt.instance];
        if is_abandoned && !design.calls[leg.call].sends_to_both {
            self.drop_attempt(design, handle);
        } else if instance.clock.is_stopped() {
            instance.parked_retries.push(handle);
        } else if self.now >= attempt.deadline {
            self.trace(attempt.request, leg.from, TraceStep::MissesDeadline(leg.to));
            let failure = self.error(ErrorKind::Timeout, leg.to);
            self.close_leg(design, handle, Err(failure));
        } else {
            self.try_leg(design, handle);
        }
    }

    #[inline(always)]
    fn try_leg(&mut self, design: &Design, handle: Handle) {
        let attempt = &mut self.attempts[handle];
        let leg = &design.legs[attempt.leg];
        (attempt.tries, attempt.is_for_replica, attempt.is_answered) = (attempt.tries + 1, false, false);
        if let Some(rule) = &leg.breaker {
            let Some(permit) = self.legs[attempt.leg][attempt.instance].breaker.admit(rule, self.now) else {
                let failure = self.error(ErrorKind::BreakerOpen, leg.from);
                return self.immediate.push_back(Immediate::Reply(handle, Err(failure)));
            };
            attempt.permit = permit;
        }
        match leg.pool {
            Some(pool) if !self.pools[pool][attempt.instance].acquire(handle) => {
                attempt.awaits_pool = true;
                let Attempt { request, deadline, .. } = *attempt;
                self.calendar.add_timeout(deadline.min(self.now + design.pools[pool].rule.wait), handle);
                self.trace(request, leg.from, TraceStep::WaitsForPool);
            }
            _ => self.send(design, handle),
        }
    }

    #[inline(always)]
    pub(super) fn send(&mut self, design: &Design, handle: Handle) {
        let attempt = &mut self.attempts[handle];
        let (leg, request) = (&design.legs[attempt.leg], attempt.request);
        (attempt.sent_at, attempt.served_by, attempt.is_routed) = (self.now, None, false);
        let gives_up_at = attempt.deadline.min(self.now + leg.timeout.unwrap_or(SimTime::NEVER));
        self.metrics.legs[attempt.leg].sent += 1;
        self.components[leg.to].meter.offered += 1;
        let step = match attempt.verb {
            Verb::Undo => TraceStep::Undoes(leg.to),
            _ => TraceStep::Sends { to: leg.to, attempt: attempt.tries },
        };
        self.trace(request, leg.from, step);
        self.calendar.add_timeout(gives_up_at, handle);
        if leg.is_zoned {
            self.route(design, leg.to, handle);
        }
        match if leg.is_zoned { self.network_time(leg, &self.attempts[handle]) } else { leg.network } {
            SimTime::ZERO => self.receive(design, handle),
            network => self.calendar.add(self.now + network, Event::AttemptArrives(handle)),
        }
    }

    #[inline(never)]
    pub(super) fn time_out(&mut self, design: &Design, handle: Handle) {
        let Some(attempt) = self.attempts.get(handle).copied() else { return };
        let leg = &design.legs[attempt.leg];
        // A partition may be holding an answer.
        self.attempts[handle].is_answered = false;
        let failure = match leg.pool.filter(|_| attempt.awaits_pool) {
            Some(pool) => {
                self.pools[pool][attempt.instance].give_up(handle);
                self.error(ErrorKind::PoolEmpty, leg.from)
            }
            None => {
                self.requests[attempt.request].planned_wait += self.now - attempt.sent_at;
                self.error(ErrorKind::Timeout, leg.to)
            }
        };
        let (arrives_at, cancels) =
            (attempt.sent_at + self.network_time(leg, &attempt), design.components[leg.to].overload.cancels);
        if !attempt.awaits_pool && arrives_at > self.now && !cancels {
            self.hold(attempt.request);
            let copy = self.attempts.insert(Attempt { is_retrying: false, ..attempt });
            self.calendar.add(arrives_at, Event::AbandonedArrives(copy));
        }
        let abandoned = attempt.served_by.filter(|task| cancels && self.tasks.holds(*task));
        self.end_try(design, handle, Err(failure));
        if let Some(task) = abandoned {
            self.cancel(design, task);
        }
    }

    /// Delivers an attempt whose caller timed out while it was still on the network.
    pub(super) fn receive_abandoned(&mut self, design: &Design, handle: Handle) {
        if self.attempts.holds(handle) {
            self.receive(design, handle);
            self.drop_attempt(design, handle);
        }
    }

    /// Handles the success or failure of one try, and then retries or ends the leg.
    pub(super) fn end_try(&mut self, design: &Design, handle: Handle, reply: Result<Reply, Failure>) {
        let Some(attempt) = self.attempts.get(handle) else { return };
        let Attempt { request, leg: index, sent_at, awaits_pool, is_answered, .. } = *attempt;
        let leg = &design.legs[index];
        let is_held_back = reply.is_err_and(|error| error.kind == ErrorKind::BreakerOpen && !is_answered);
        let step = match reply {
            Ok(Reply::Miss(_)) => TraceStep::Missed(leg.to),
            Ok(_) => TraceStep::Answered(leg.to),
            Err(failure) => TraceStep::Fails(failure),
        };
        self.trace(request, leg.from, step);
        if !is_held_back {
            if !awaits_pool {
                self.components[leg.to].record(reply.is_ok(), self.now - sent_at);
                if leg.informs_ejection {
                    self.inform_ejection(design, leg, &{ self.attempts[handle] }, reply.err());
                }
                if design.times_legs && reply.is_ok() {
                    self.metrics.legs[index].latency.add(self.now - sent_at);
                }
                if reply.is_err() && self.turn_to_replica(design, handle) {
                    return;
                }
                self.free_connection(handle, leg);
            }
            leg.breaker.iter().for_each(|rule| self.inform_breaker(handle, leg, rule, reply.is_err()));
        }
        if !leg.retry.as_ref().is_some_and(|retry| self.retries(handle, retry, reply)) {
            self.close_leg(design, handle, reply.map_err(|failure| self.attempts[handle].blame(failure)));
        }
    }

    #[inline(always)]
    fn close_leg(&mut self, design: &Design, handle: Handle, reply: Result<Reply, Failure>) {
        let Attempt { request, caller, leg: index, .. } = *self.remove_attempt(handle);
        self.end_leg(design, caller, index, reply);
        self.release(design, request);
    }

    /// Sends a read that failed on the primary to the replica, as part of the same try. Returns whether it did.
    #[inline(never)]
    fn turn_to_replica(&mut self, design: &Design, handle: Handle) -> bool {
        let attempt = &mut self.attempts[handle];
        let target = &design.components[design.legs[attempt.leg].to];
        let is_enabled = matches!(&target.settings, RoleSettings::Database(database) if database.reads_fail_over);
        let is_primary_read = attempt.verb == Verb::Read && attempt.server == Some(0);
        let fails_over = is_enabled && is_primary_read && self.now < attempt.deadline;
        if fails_over {
            (attempt.is_for_replica, attempt.server, attempt.is_answered) = (true, Some(1), false);
            self.metrics.legs[attempt.leg].calls += 1;
            self.metrics.replica_reads += 1;
            let handle = self.attempts.renew(handle);
            self.send(design, handle);
        }
        fails_over
    }

    fn free_connection(&mut self, handle: Handle, leg: &Leg) {
        if let Some(next) = leg.pool.and_then(|pool| self.pools[pool][self.attempts[handle].instance].release()) {
            self.attempts[next].awaits_pool = false;
            self.immediate.push_back(Immediate::Send(self.attempts.renew(next)));
        }
    }

    #[inline(never)]
    fn inform_breaker(&mut self, handle: Handle, leg: &Leg, rule: &BreakerRule, has_failed: bool) {
        let Attempt { leg: index, instance, permit, sent_at, awaits_pool, .. } = self.attempts[handle];
        let result = CallResult { has_failed, took: if awaits_pool { SimTime::ZERO } else { self.now - sent_at } };
        let (breaker, tally) = (&mut self.legs[index][instance].breaker, &mut self.metrics.legs[index]);
        let before = breaker.circuit;
        tally.most_in_window = tally.most_in_window.max(breaker.record(rule, permit, result, self.now));
        tally.failed += u64::from(has_failed);
        match (before, breaker.circuit) {
            (Circuit::Closed, Circuit::Open) => self.note(leg.to, LogEvent::Alarm(AlarmSource::Breaker(index))),
            (Circuit::Probing, Circuit::Closed) => self.note(leg.to, LogEvent::BreakerCloses(index)),
            _ => {}
        }
    }

    #[inline(never)]
    fn retries(&mut self, handle: Handle, retry: &Retry, reply: Result<Reply, Failure>) -> bool {
        let attempt = &mut self.attempts[handle];
        let LegState { budget: Some(budget), retrying, .. } = &mut self.legs[attempt.leg][attempt.instance] else {
            return false;
        };
        let Err(failure @ Failure { kind, .. }) = reply else {
            budget.succeed(attempt.last_error);
            return false;
        };
        let is_covered = retry.covers(kind, attempt.contact(failure), attempt.verb != Verb::Read);
        let has_room = attempt.tries < retry.attempts && (attempt.is_retrying || *retrying < retry.at_once);
        if self.now >= attempt.deadline || !is_covered || !budget.fail(kind, has_room) {
            return false;
        }
        *retrying += u64::from(!std::mem::replace(&mut attempt.is_retrying, true));
        attempt.unusual_error = Some(kind).filter(|kind| *kind != ErrorKind::Everyday).or(attempt.unusual_error);
        attempt.last_delay = retry.backoff_delay(attempt.tries, attempt.last_delay, self.jitter[attempt.leg].uniform());
        (attempt.last_error, attempt.awaits_pool) = (Some(kind), false);
        let retry_at = attempt.deadline.min(self.now + attempt.last_delay);
        self.requests[attempt.request].planned_wait += retry_at - self.now;
        self.calendar.add(retry_at, Event::RetryDue(self.attempts.renew(handle)));
        true
    }

    pub(super) fn drop_attempt(&mut self, design: &Design, handle: Handle) {
        let request = self.remove_attempt(handle).request;
        self.release(design, request);
    }

    #[inline(always)]
    fn remove_attempt(&mut self, handle: Handle) -> &Attempt {
        let attempt = self.attempts.remove(handle);
        if attempt.is_retrying {
            self.legs[attempt.leg][attempt.instance].retrying -= 1;
        }
        attempt
    }
}
