//! A scenario with its names resolved and its rules checked, which the model trusts.

mod calls;
mod components;
mod endpoints;
mod names;
mod nesting;
mod reach;
mod script;
mod shape;
mod unconfirmed;
mod work;
mod zones;

pub(super) use calls::{Call, CallerPool, Leg, Store};
pub(super) use components::{Component, RoleSettings, ServiceSettings, Setting, Subscription};
pub(super) use endpoints::Endpoint;
pub(super) use reach::Reach;
pub(super) use script::{Action, Command, Fault};
pub(super) use work::DrawnAhead;
pub(super) use zones::Place;

use std::collections::BTreeSet;
use std::ops::Range;

use self::endpoints::Endpoints;
use self::names::Names;
use self::script::Detector;
use super::scenario::{Role, Scenario};
use super::{clients, figures};
use crate::base::{Problem, SimTime, limits};
use crate::report::Bound;
use crate::scenario::{Node, Section};

pub(crate) struct Design {
    pub scenario: Scenario,
    pub bounds: Vec<Bound>,
    /// The bounds in the clients' own goals.
    pub(super) client_bounds: Vec<Bound>,
    pub(super) components: Vec<Component>,
    pub(super) endpoints: Vec<Endpoint>,
    /// Every endpoint, each after all that it calls.
    pub(super) callees_first: Vec<usize>,
    pub(super) calls: Vec<Call>,
    pub(super) legs: Vec<Leg>,
    pub(super) pools: Vec<CallerPool>,
    pub(super) faults: Vec<Fault>,
    /// The events in file order, and then the detectors' responses.
    pub(super) actions: Vec<Action>,
    pub(super) detectors: Vec<Detector>,
    /// The number of the request to trace. The run may stop as soon as that request ends.
    pub(super) traced: Option<u64>,
    /// The run records the latency of each leg, for a plan of timeouts.
    pub(super) times_legs: bool,
}

impl Design {
    pub fn read(root: &Node) -> Result<Self, Problem> {
        let scenario = Scenario::from_node(root)?;
        let goal = &scenario.goal;
        let bounds = Bound::check([&goal.at_most, &goal.at_least, &goal.equals], &figures::FIGURES)?;
        super::recoveries::check(&scenario.recovery)?;
        let mut components = components::read(&scenario)?;
        let names = Names::new(&components)?;
        components::subscribe(&scenario, &names, &mut components)?;
        zones::check(&scenario, &components)?;
        let mut endpoints = Endpoints::read(&scenario, &mut components)?;
        limits::ENDPOINTS.check((endpoints.all.len() - components.len()) as f64)?;
        let calls::CallGraph { calls, legs, pools, callees_first, .. } =
            calls::read(&names, &mut components, &mut endpoints)?;
        let endpoints = endpoints.all;
        let faults = script::faults(&scenario, &names, &components)?;
        let script::Actions { actions, detectors } = script::actions(&scenario, &names, &mut components)?;
        let mut design = Self {
            scenario,
            bounds,
            client_bounds: clients::bounds(root)?,
            components,
            endpoints,
            callees_first,
            calls,
            legs,
            pools,
            faults,
            actions,
            detectors,
            traced: None,
            times_legs: false,
        };
        design.weigh_work()?;
        design.check_size()?;
        Ok(design)
    }

    /// The bounds on the whole system, and then those on single clients.
    pub(super) fn all_bounds(&self) -> impl Iterator<Item = &Bound> {
        self.bounds.iter().chain(&self.client_bounds)
    }

    pub(super) fn duration(&self) -> SimTime {
        self.scenario.duration
    }

    /// The time `tenths` / 10 of the way from the first client's start to the last client's stop.
    pub(super) fn sending_at(&self, tenths: u64) -> SimTime {
        let clients = self.scenario.client.iter();
        let ends = clients.clone().map(|client| client.until.unwrap_or(SimTime::NEVER));
        let end = ends.max().unwrap_or(SimTime::NEVER).min(self.duration());
        let start = clients.map(|client| client.from).min().unwrap_or_default().min(end);
        end - SimTime((end - start).0 / 10 * (10 - tenths))
    }

    /// The period in which a client sends, cut off at the end of the run.
    pub(super) fn sending_of(&self, client: usize) -> Range<SimTime> {
        let client = &self.scenario.client[client];
        client.from..client.until.unwrap_or(SimTime::NEVER).min(self.duration())
    }

    pub(super) fn calls_of(&self, component: usize) -> &[Call] {
        &self.calls[self.components[component].calls.clone()]
    }

    pub(super) fn calls_at(&self, endpoint: usize) -> &[Call] {
        &self.calls[self.endpoints[endpoint].calls.clone()]
    }

    /// The component that a call goes to first.
    pub(super) fn target(&self, call: &Call) -> usize {
        self.legs[call.first].to
    }

    /// Whether a default answer to this call stands in for a write.
    pub(super) fn leads_to_write(&self, call: &Call) -> bool {
        call.is_write || self.endpoints[self.legs[call.first].endpoint].last_write.is_some()
    }

    /// Whether the call leads to a send, or to a write other than to a cache.
    pub(super) fn must_persist(&self, call: &Call) -> bool {
        self.sends_message(call)
            || (self.leads_to_write(call) && self.components[self.target(call)].role != Role::Cache)
    }

    pub(super) fn sends_message(&self, call: &Call) -> bool {
        self.components[self.target(call)].role == Role::Queue
    }

    /// Whether a call that has reached its target can be sent again with no second effect.
    pub(super) fn is_repeatable(&self, call: &Call) -> bool {
        let target = &self.components[self.target(call)];
        match target.role {
            Role::Queue => target.broker().duplicate_window.is_some(),
            Role::Cache => true,
            _ => target.deduplicates || !self.leads_to_write(call),
        }
    }

    /// The latency of a slow but healthy answer: the sum of the p99 work of the endpoint and of all that it calls.
    pub(super) fn slow_answer(&self, endpoint: usize) -> SimTime {
        let (mut open, mut seen, mut sum) = (vec![(endpoint, 1.0)], BTreeSet::new(), SimTime::ZERO);
        while let Some((endpoint, times)) = open.pop() {
            sum += SimTime((self.endpoints[endpoint].work.p99().0 as f64 * times) as u64);
            let onward = self.calls_at(endpoint).iter().filter(|call| call.shape.most_in_turn() > 0);
            let onward = onward.map(|call| (self.legs[call.first].endpoint, times * call.shape.most_in_turn() as f64));
            open.extend(onward.filter(|(to, _)| seen.insert(*to)));
        }
        sum.min(SimTime::MAX)
    }

    /// When the first fault within the run starts.
    pub(super) fn first_fault(&self) -> Option<SimTime> {
        self.faults.iter().map(|fault| fault.from).filter(|from| *from < self.duration()).min()
    }

    pub(super) fn with_role(&self, role: Role) -> impl Iterator<Item = usize> + Clone {
        (0..self.components.len()).filter(move |component| self.components[*component].role == role)
    }

    fn check_size(&self) -> Result<(), Problem> {
        let copies = |component: &Component| (component.most_instances * component.calls.len().max(1)) as f64;
        limits::INSTANCES.check(self.components.iter().map(copies).sum())?;
        let users = self.components.iter().filter_map(Component::closed_loop).map(|closed| closed.users as f64);
        limits::LIVE.check(users.sum())?;
        let seconds = self.duration().seconds();
        let mut events = 0.0;
        for (index, component) in self.components.iter().enumerate() {
            if let Some(client) = self.scenario.client.get(index) {
                let sets_rate =
                    |action: &&Action| action.target == index && matches!(action.command, Command::SetRate(_));
                let changes = self.actions.iter().filter(sets_rate).map(|action| action.time);
                let steady = changes.chain(client.until).fold(self.duration(), SimTime::min) - client.from;
                let requests = component.client().map_or(0.0, |client| client.rate) * steady.seconds();
                events += requests * (1 + component.calls.len()) as f64;
            }
            let checks = component.health().map_or(0.0, |rule| seconds / rule.every.seconds());
            events += checks * component.instances as f64;
            limits::EVENTS.check(events).map_err(|problem| problem.at(component.path.clone()))?;
        }
        for (index, detector) in self.detectors.iter().enumerate() {
            events += seconds / detector.every.seconds() * (detector.readings as f64 / 100.0).max(1.0);
            limits::EVENTS.check(events).map_err(|problem| problem.within("every").within(index).within("detector"))?;
        }
        Ok(())
    }
}

fn check_order(from: SimTime, until: Option<SimTime>) -> Result<(), Problem> {
    if until.is_some_and(|until| until <= from) {
        return Err(problem!("The end must come after the start.", "结束时刻必须晚于开始时刻。").within("until"));
    }
    Ok(())
}
