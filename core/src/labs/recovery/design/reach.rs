//! Which components can be reached from which, through calls and messages.

use super::{Call, Component, Design, Endpoint, Fault};

/// For each component, the components that its calls and messages lead to, itself included. A call leads
/// on only through the endpoint that it names.
pub(crate) struct Reach(Vec<Vec<bool>>);

impl Reach {
    pub fn new(design: &Design) -> Self {
        Self::through(design, |_| true)
    }

    /// Leaves out the calls that only some requests make.
    pub fn certain(design: &Design) -> Self {
        Self::through(design, |call| call.shape.is_always_made())
    }

    fn through(design: &Design, is_followed: fn(&Call) -> bool) -> Self {
        let readers = |endpoint: &Endpoint| {
            let component = &design.components[endpoint.component];
            [component.readers(false), component.readers(true)].concat()
        };
        let mut onward: Vec<_> = design.endpoints.iter().map(readers).collect();
        let legs = design.legs.iter().filter(|leg| is_followed(&design.calls[leg.call]));
        legs.for_each(|leg| onward[design.calls[leg.call].endpoint].push(leg.endpoint));
        let from = |start: &Component| {
            let (mut is_seen, mut open) = (vec![false; onward.len()], start.endpoints.clone());
            let mut is_reached = vec![false; design.components.len()];
            while let Some(endpoint) = open.pop() {
                if !std::mem::replace(&mut is_seen[endpoint], true) {
                    is_reached[design.endpoints[endpoint].component] = true;
                    open.extend(&onward[endpoint]);
                }
            }
            is_reached
        };
        Self(design.components.iter().map(from).collect())
    }

    pub fn meets(&self, from: usize, fault: &Fault) -> bool {
        fault.components.iter().any(|to| self.leads(from, *to))
    }

    pub fn leads(&self, from: usize, to: usize) -> bool {
        self.0[from][to]
    }

    pub fn joins(&self, a: usize, b: usize) -> bool {
        self.leads(a, b) || self.leads(b, a)
    }
}
