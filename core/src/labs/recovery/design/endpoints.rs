//! Endpoints: what a component does for one request.
//!
//! Each component has an endpoint of its own, with the same index as the component. Named endpoints come after those.

use std::ops::Range;

use super::work::WorkTime;
use super::{Component, Design};
use crate::base::{Path, Problem, Share, SimTime, excerpt};
use crate::labs::recovery::scenario::{CallFields, Role, Scenario, WorkFields};
use crate::scenario::Name;

pub(crate) struct Endpoint {
    pub component: usize,
    /// A component's own endpoint has no name.
    pub name: Option<String>,
    pub path: Path,
    pub work: WorkTime,
    /// Its mean work over that of the whole component, and the inverse of that. Both are 1 for an only endpoint.
    pub work_scale: f64,
    pub inverse_scale: f64,
    pub error_rate: f64,
    /// Indices into the design's calls.
    pub calls: Range<usize>,
    /// The endpoint applies writes itself, and passes none on.
    pub keeps_writes: bool,
    /// The last of its calls that leads to a write or a send.
    pub last_write: Option<usize>,
}

impl Endpoint {
    /// The component's name, with the endpoint's if it has one.
    pub fn label(&self, components: &[Component]) -> String {
        let component = &components[self.component].name;
        self.name.as_ref().map_or(component.clone(), |name| format!("{component} ({name})"))
    }
}

/// The endpoints, and the calls that the scenario lists for each.
#[derive(Default)]
pub(super) struct Endpoints<'a> {
    pub all: Vec<Endpoint>,
    pub calls: Vec<&'a [CallFields]>,
}

impl<'a> Endpoints<'a> {
    pub fn read(scenario: &'a Scenario, components: &mut [Component]) -> Result<Self, Problem> {
        let (mut found, none) = (Self::default(), Share(0.0));
        scenario
            .client
            .iter()
            .for_each(|client| found.add(components, WorkTime::fixed(SimTime::ZERO), none, &client.call));
        for fields in &scenario.service {
            found.add_working(components, &fields.work, fields.error_rate, &fields.call)?;
        }
        scenario.cache.iter().for_each(|cache| found.add(components, WorkTime::fixed(cache.latency), none, &[]));
        for fields in &scenario.database {
            found.add_working(components, &fields.work, fields.error_rate, &[])?;
        }
        scenario.queue.iter().for_each(|queue| found.add(components, WorkTime::fixed(queue.latency), none, &[]));
        for fields in &scenario.consumer {
            found.add_working(components, &fields.work, fields.error_rate, &fields.call)?;
        }

        for (owner, service) in (scenario.client.len()..).zip(&scenario.service) {
            for own in &service.endpoint {
                found.add_named(&mut components[owner], &own.name, own.work.as_ref(), own.error_rate, &own.call)?;
            }
        }
        let first_database = scenario.client.len() + scenario.service.len() + scenario.cache.len();
        for (owner, database) in (first_database..).zip(&scenario.database) {
            for own in &database.endpoint {
                found.add_named(&mut components[owner], &own.name, own.work.as_ref(), own.error_rate, &[])?;
            }
        }
        Ok(found)
    }

    /// Adds the next component's own endpoint.
    fn add(&mut self, components: &mut [Component], work: WorkTime, error_rate: Share, calls: &'a [CallFields]) {
        let (index, component) = (self.all.len(), &mut components[self.all.len()]);
        component.endpoints.push(index);
        self.calls.push(calls);
        self.all.push(Endpoint {
            component: index,
            name: None,
            path: component.path.clone(),
            work,
            work_scale: 1.0,
            inverse_scale: 1.0,
            error_rate: error_rate.0,
            calls: 0..0,
            keeps_writes: component.role == Role::Database,
            last_write: None,
        });
    }

    fn add_working(
        &mut self,
        components: &mut [Component],
        work: &WorkFields,
        error_rate: Share,
        calls: &'a [CallFields],
    ) -> Result<(), Problem> {
        let work = WorkTime::read(work).map_err(|problem| problem.under(&components[self.all.len()].path))?;
        self.add(components, work, error_rate, calls);
        Ok(())
    }

    fn add_named(
        &mut self,
        component: &mut Component,
        name: &Name,
        work: Option<&WorkFields>,
        error_rate: Option<Share>,
        calls: &'a [CallFields],
    ) -> Result<(), Problem> {
        let own = &self.all[component.endpoints[0]];
        let path = component.path.join("endpoint").join(component.endpoints.len() - 1);
        let work = work.map_or(Ok(own.work), WorkTime::read).map_err(|problem| problem.under(&path))?;
        let error_rate = error_rate.map_or(own.error_rate, |share| share.0);
        let endpoint = Endpoint { name: Some(name.0.clone()), path, work, error_rate, calls: 0..0, ..*own };
        component.endpoints.push(self.all.len());
        self.all.push(endpoint);
        self.calls.push(calls);
        Ok(())
    }

    /// The endpoint that a call reaches. One that names none reaches the component's own calls, or its only endpoint.
    pub fn find(&self, target: &Component, name: Option<&str>) -> Result<usize, Problem> {
        let (own, named) = (target.endpoints[0], &target.endpoints[1..]);
        let names = named.iter().filter_map(|endpoint| self.all[*endpoint].name.as_deref());
        let owner = excerpt(&target.name);
        match (name, named) {
            (None, _) if named.is_empty() || !self.calls[own].is_empty() => Ok(own),
            (None, [only]) => Ok(*only),
            (None, _) => Err(problem!(
                "“{owner}” has several endpoints. Name the one that is called.",
                "“{owner}”有多个接口，请指定要调用哪一个。",
                owner
            )
            .suggest("", names)),
            (Some(name), _) => {
                names.clone().position(|known| known == name).map(|place| named[place]).ok_or_else(|| {
                    problem!(
                        "“{owner}” has no endpoint “{name}”.",
                        "“{owner}”没有“{name}”这个接口。",
                        owner,
                        name = excerpt(name)
                    )
                    .suggest(name, names)
                })
            }
        }
    }
}

impl Design {
    /// Sets each component's mean work, over the mix of requests that its endpoints get on a healthy day.
    pub(super) fn weigh_work(&mut self) -> Result<(), Problem> {
        let load = |component: &Component| {
            let closed = component.closed_loop().map(|closed| closed.users as f64 / closed.think.seconds().max(1e-3));
            closed.or(component.client().map(|client| client.rate))
        };
        let total: f64 = self.components.iter().filter_map(load).sum();
        let mut rates = vec![0.0; self.endpoints.len()];
        for (rate, component) in rates.iter_mut().zip(&self.components) {
            *rate = load(component).unwrap_or(if component.role == Role::Consumer { total } else { 0.0 });
        }
        for endpoint in self.callees_first.iter().rev() {
            for call in &self.calls[self.endpoints[*endpoint].calls.clone()] {
                for leg in [Some(call.first), call.on_miss].into_iter().flatten() {
                    rates[self.legs[leg].endpoint] += rates[*endpoint] * call.shape.mean_count();
                }
            }
        }
        for component in &mut self.components {
            let sum: f64 = component.endpoints.iter().map(|endpoint| rates[*endpoint]).sum();
            let even = 1.0 / component.endpoints.len() as f64;
            let share = |endpoint: usize| if sum > 0.0 && sum.is_finite() { rates[endpoint] / sum } else { even };
            let means = component.endpoints.iter().map(|own| share(*own) * self.endpoints[*own].work.mean_seconds());
            component.mean_work_seconds = means.sum();
            if component.mean_work_seconds == 0.0 && component.overload.limit.is_some() {
                return Err(problem!(
                    "An adaptive rate limit needs a processing time above 0, from which it computes the capacity.",
                    "自适应限流要根据处理耗时计算处理能力，因此处理耗时不能为 0。"
                )
                .at(component.path.join("work")));
            }
            for own in component.endpoints.iter().filter(|_| component.mean_work_seconds > 0.0) {
                let endpoint = &mut self.endpoints[*own];
                endpoint.work_scale = endpoint.work.mean_seconds() / component.mean_work_seconds;
                endpoint.inverse_scale = if endpoint.work_scale > 0.0 { 1.0 / endpoint.work_scale } else { 0.0 };
            }
        }
        Ok(())
    }
}
