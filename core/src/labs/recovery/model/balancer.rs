//! Load balancing: which instance of a component receives an attempt.

use super::Engine;
use super::state::{Attempt, Instance};
use crate::labs::recovery::design::{Design, Leg, ServiceSettings};
use crate::labs::recovery::mechanism::Contact;
use crate::labs::recovery::scenario::{Balance, RetryInstance, Role};
use crate::labs::recovery::slab::Handle;
use crate::labs::recovery::telemetry::{AlarmSource, Failure, LogEvent};

impl Engine {
    /// The instance that the attempt's current try goes to. There is none if the load balancer has none in service.
    #[inline(always)]
    pub(super) fn route(&mut self, design: &Design, to: usize, handle: Handle) -> Option<usize> {
        if !self.attempts[handle].is_routed {
            let server = match self.components[to].is_balanced {
                true => self.next_in_turn(design, to, handle).or_else(|| self.choose(design, to, handle)),
                false => Some(0),
            };
            let attempt = &mut self.attempts[handle];
            (attempt.server, attempt.is_routed) = (server.map(|server| server as u32), true);
        }
        self.attempts[handle].server()
    }

    /// A shortcut through `choose` for the usual case: a first try, in round robin, finds its instance in service.
    #[inline(always)]
    fn next_in_turn(&mut self, design: &Design, to: usize, handle: Handle) -> Option<usize> {
        let (state, attempt) = (&mut self.components[to], &mut self.attempts[handle]);
        let next = if state.next_instance == state.serving { 0 } else { state.next_instance };
        let is_plain = |service: &ServiceSettings| {
            service.balance == Balance::RoundRobin && service.ejection.is_none() && service.panic_below.is_none()
        };
        let is_usual =
            attempt.tries == 1 && next < state.serving && design.components[to].service().is_some_and(is_plain);
        (is_usual && !state.instances[next].health.is_out).then(|| {
            (state.next_instance, attempt.tried) = (next + 1, 1 << (next % 64));
            next
        })
    }

    #[inline(never)]
    fn choose(&mut self, design: &Design, to: usize, handle: Handle) -> Option<usize> {
        if self.network_cuts > 0 {
            self.forget_held(to);
        }
        let (component, state, attempt) =
            (&design.components[to], &mut self.components[to], &mut self.attempts[handle]);
        let (count, service, now) = (state.serving, component.service(), self.now);
        let last = attempt.server().filter(|last| *last < count);
        let retry = design.legs[attempt.leg].retry.as_ref();
        let retried_at = retry.map_or(RetryInstance::Another, |retry| retry.instance);
        let balance = service.map_or(Balance::RoundRobin, |service| service.balance);
        // A retry that takes a turn sends more first tries to the failing instance: with two instances, all of them.
        let takes_turn = attempt.tries == 1 || retry.is_some_and(|retry| retry.takes_turn);
        let turn = match component.role {
            Role::Database => {
                return Some(usize::from(attempt.is_for_replica || state.failover.has_switched(now)));
            }
            Role::Queue if component.is_ordered() || component.broker().duplicate_window.is_some() => {
                return Some(attempt.key.among(count));
            }
            _ if last.is_some() && retried_at == RetryInstance::Same => return last,
            _ if state.next_instance == count => 0,
            _ if state.next_instance < count => state.next_instance,
            _ => state.next_instance % count,
        };
        let is_in_service = |instance: &Instance| match component.role {
            Role::Queue => Self::is_reachable(design, instance),
            _ => !instance.is_out(now),
        };
        let panic_below = service.and_then(|service| service.panic_below);
        let in_service = || state.instances[..count].iter().filter(|instance| is_in_service(instance)).count();
        let panics = panic_below.is_some_and(|least| least > 0.0 && (in_service() as f64) < least * count as f64);
        let is_usable = |index: &usize| panics || is_in_service(&state.instances[*index]);
        let is_new = |index: &usize| match retried_at {
            RetryInstance::Another => Some(*index) != last,
            RetryInstance::Untried => attempt.tried >> (index % 64) & 1 == 0,
            RetryInstance::Same | RetryInstance::Any => true,
        };
        let usable_from = |start: usize| (start..count).chain(0..start).filter(is_usable).filter(is_new);
        // A rotation for retries would fall into step with the failures, and could always miss a second lost instance.
        let choices = if balance == Balance::Random || !takes_turn { usable_from(0).count() } else { 0 };
        let drawn = (choices > 1).then(|| (state.chance.uniform() * choices as f64) as usize);
        let start = drawn.and_then(|drawn| usable_from(0).nth(drawn)).unwrap_or(turn);
        let mut usable = usable_from(start);
        let load = |index: &usize| {
            let instance = &state.instances[*index];
            instance.busy + instance.waiting + instance.held.len() as u64
        };
        let chosen = if balance == Balance::LeastBusy { usable.min_by_key(load) } else { usable.next() };
        let chosen = chosen.or(last.filter(|last| retried_at != RetryInstance::Untried && is_usable(last)));
        let chosen = chosen.or(panic_below.is_none().then_some(start))?;
        if takes_turn {
            state.next_instance = chosen + 1;
        }
        attempt.tried |= 1 << (chosen % 64);
        if let Some(rule) = service.and_then(|service| service.ejection.as_ref()) {
            state.instances[chosen].ejection.send(rule, now);
        }
        Some(chosen)
    }

    /// Tells passive ejection how the attempt's current try ended.
    #[inline(never)]
    pub(super) fn inform_ejection(&mut self, design: &Design, leg: &Leg, attempt: &Attempt, failure: Option<Failure>) {
        let rule = design.components[leg.to].service().and_then(|service| service.ejection);
        let (Some(rule), Some(server)) = (rule, attempt.server().filter(|_| attempt.is_routed)) else { return };
        let counts = |failure: Failure| match attempt.contact(failure) {
            Contact::Answered => rule.counts_answers() && failure.kind.is_transient(),
            Contact::None | Contact::Unanswered => true,
        };
        let state = &mut self.components[leg.to];
        if !failure.is_some_and(counts) {
            return state.instances[server].ejection.succeed(&rule, attempt.sent_at);
        }
        let out = state.instances[..state.serving].iter().filter(|instance| instance.ejection.is_out(self.now)).count();
        if state.instances[server].ejection.fail(&rule, rule.has_room(out, state.serving), self.now) {
            self.note(leg.to, LogEvent::Alarm(AlarmSource::Ejection));
        }
    }
}
