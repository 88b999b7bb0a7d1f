//! Finds the workloads that run each component of a scenario.

use std::collections::BTreeSet;

use super::workload::Workload;
use crate::base::Path;
use crate::labs::recovery::scenario::Role;
use crate::scenario::{Node, Root};

pub(super) struct Component<'a> {
    pub role: Role,
    pub name: &'a str,
    pub path: Path,
    pub node: &'a Node,
}

impl<'a> Component<'a> {
    pub fn all(root: &'a Root) -> Vec<Self> {
        let of_role = |role: &Role| {
            let (role, list) = (*role, role.choice().word);
            let items = root.get(list).and_then(Node::items).unwrap_or_default().iter().enumerate();
            items.filter_map(move |(index, node)| {
                Some(Self { role, name: node.name()?, path: Path::of(list).join(index), node })
            })
        };
        Role::ALL.iter().flat_map(of_role).collect()
    }

    /// Traces name a service's consumer `service:topic`.
    fn service(&self) -> &str {
        self.name.split_once(':').filter(|_| self.role == Role::Consumer).map_or(self.name, |(service, _)| service)
    }

    fn answers_to(&self, name: &str) -> bool {
        self.role != Role::Client && self.service().eq_ignore_ascii_case(name)
    }
}

pub(super) struct Match<'a> {
    pub component: &'a Component<'a>,
    /// All run the same program.
    pub workloads: Vec<&'a Workload<'a>>,
}

#[derive(Default)]
pub(super) struct Matches<'a> {
    pub found: Vec<Match<'a>>,
    /// Components that several different programs could be.
    pub ambiguous: BTreeSet<&'a str>,
}

pub(super) fn find<'a>(components: &'a [Component<'a>], workloads: &'a [Workload<'a>]) -> Matches<'a> {
    let is_known = |name: &&str| components.iter().any(|component| component.answers_to(name));
    // Labels may be shared by all the parts of an application, so a workload that has a component's name is that one.
    let name_of = |workload: &'a Workload<'a>| {
        let own = Some(workload.id.name.as_str()).filter(is_known);
        Some((workload.stated_name().or(own).or_else(|| workload.likely_names().find(is_known))?, workload))
    };
    let named: Vec<_> = workloads.iter().filter(|workload| workload.replicas != Some(0)).filter_map(name_of).collect();
    let mut matches = Matches::default();
    for component in components {
        let mut own: Vec<_> = named.iter().filter(|(name, _)| component.answers_to(name)).map(|it| it.1).collect();
        let is_selected = component.role == Role::Service && own.iter().any(|it| it.is_behind(component.name));
        own.retain(|workload| !is_selected || workload.is_behind(component.name));
        // Too many instances would hide a single point of failure, so without a Service the settings must agree too.
        let is_alike =
            |a: &Workload<'a>, b: &Workload<'a>| a.runs_same_program(b) && (is_selected || a.has_same_settings(b));
        let is_one_program = |own: &[&Workload<'a>]| own.iter().all(|workload| is_alike(workload, own[0]));
        if own.iter().any(|workload| workload.stated_name().is_some()) {
            own.retain(|workload| workload.stated_name().is_some());
        }
        // A service's web server usually has the service's name, and its other programs have longer ones.
        let namesakes: Vec<_> =
            own.iter().copied().filter(|workload| component.answers_to(&workload.id.name)).collect();
        if let [namesake] = namesakes[..]
            && !is_one_program(&own)
        {
            own.retain(|workload| is_alike(workload, namesake) != (component.service() != component.name));
        }
        if !is_one_program(&own) {
            matches.ambiguous.insert(component.name);
        } else if !own.is_empty() {
            matches.found.push(Match { component, workloads: own });
        }
    }
    matches
}
