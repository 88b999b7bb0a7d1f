//! The components and their endpoints, and the names that they get.

use std::collections::{BTreeMap, BTreeSet};

use crate::labs::recovery::scenario::Role;

/// What makes two spans be about the same component.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Identity {
    Service(String),
    Consumer {
        service: String,
        topic: String,
    },
    /// A service that reports no spans.
    Host(String),
    /// `place` is its address, or failing that its name.
    Store {
        is_cache: bool,
        system: String,
        place: String,
    },
    Topic(String),
}

impl Identity {
    /// The `service.name` of a component that reports spans.
    pub fn service(&self) -> Option<&str> {
        match self {
            Self::Service(service) | Self::Consumer { service, .. } => Some(service),
            _ => None,
        }
    }

    pub fn role(&self) -> Role {
        match self {
            Self::Service(_) | Self::Host(_) => Role::Service,
            Self::Consumer { .. } => Role::Consumer,
            Self::Store { is_cache: true, .. } => Role::Cache,
            Self::Store { .. } => Role::Database,
            Self::Topic(_) => Role::Queue,
        }
    }
}

pub(super) struct Component {
    pub identity: Identity,
    /// The names of the databases on a server.
    pub databases: BTreeSet<String>,
    pub is_kafka: bool,
    pub partitions: usize,
}

#[derive(Clone)]
pub(super) struct Endpoint {
    pub component: usize,
    pub name: String,
    pub is_write: bool,
}

#[derive(Default)]
pub(super) struct System {
    pub components: Vec<Component>,
    pub endpoints: Vec<Endpoint>,
    component_indices: BTreeMap<Identity, usize>,
    endpoint_indices: BTreeMap<(usize, String), usize>,
}

impl System {
    pub fn find(&self, identity: &Identity) -> Option<usize> {
        self.component_indices.get(identity).copied()
    }

    pub fn component(&mut self, identity: Identity) -> usize {
        *self.component_indices.entry(identity).or_insert_with_key(|identity| {
            let (identity, databases) = (identity.clone(), BTreeSet::new());
            self.components.push(Component { identity, databases, is_kafka: false, partitions: 0 });
            self.components.len() - 1
        })
    }

    pub fn endpoints_of(&self, component: usize) -> impl Iterator<Item = usize> {
        self.endpoint_indices.range((component, String::new())..(component + 1, String::new())).map(|entry| *entry.1)
    }

    pub fn endpoint(&mut self, component: usize, name: &str, is_write: bool) -> usize {
        let name = if name.is_empty() { "request" } else { name };
        let index = *self.endpoint_indices.entry((component, name.into())).or_insert_with(|| {
            self.endpoints.push(Endpoint { component, name: name.into(), is_write });
            self.endpoints.len() - 1
        });
        self.endpoints[index].is_write |= is_write;
        index
    }

    pub fn identity_at(&self, endpoint: usize) -> &Identity {
        &self.components[self.endpoints[endpoint].component].identity
    }

    /// The service and the endpoint, or the topic that a consumer reads.
    pub fn label(&self, endpoint: usize) -> String {
        let name = &self.endpoints[endpoint].name;
        match self.identity_at(endpoint) {
            Identity::Service(owner) | Identity::Host(owner) => format!("{owner} {name}"),
            Identity::Consumer { service, topic } => format!("{service} {topic}"),
            Identity::Store { system, .. } => format!("{system} {name}"),
            Identity::Topic(topic) => topic.clone(),
        }
    }

    pub fn call_label(&self, caller: usize, target: usize) -> String {
        format!("{} → {}", self.label(caller), self.label(target))
    }

    /// The calls of the scenario that one call to this endpoint takes: a topic has a queue for each of its consumers.
    pub fn calls_for(&self, endpoint: usize) -> usize {
        match self.identity_at(endpoint) {
            Identity::Topic(topic) => self.readers(topic).count().max(1),
            _ => 1,
        }
    }

    /// The consumers of a topic, by name.
    pub fn readers(&self, wanted: &str) -> impl Iterator<Item = usize> {
        let reads = move |identity: &Identity| matches!(identity, Identity::Consumer { topic, .. } if topic == wanted);
        self.component_indices.iter().filter(move |entry| reads(entry.0)).map(|entry| *entry.1)
    }

    /// Gives each component a name of its own. Services come first, so each keeps its `service.name`.
    pub fn names(&self, taken: &mut Names) -> Vec<String> {
        let mut names = vec![String::new(); self.components.len()];
        let identities = || self.component_indices.keys();
        for (identity, index) in &self.component_indices {
            let choices = match identity {
                Identity::Service(name) => vec![name.clone()],
                Identity::Consumer { service, topic } => {
                    let is_sibling =
                        |other: &&Identity| matches!(other, Identity::Consumer { service: it, .. } if it == service);
                    let is_only = identities().filter(is_sibling).nth(1).is_none();
                    is_only.then(|| service.clone()).into_iter().chain([format!("{service}:{topic}")]).collect()
                }
                Identity::Host(name) => vec![name.clone(), format!("{name}-external")],
                Identity::Store { system, place, .. } => {
                    let is_sibling =
                        |other: &&Identity| matches!(other, Identity::Store { system: it, .. } if it == system);
                    let is_only = identities().filter(is_sibling).nth(1).is_none();
                    match (Vec::from_iter(&self.components[*index].databases).as_slice(), short_host(place)) {
                        ([name], _) => vec![(*name).clone(), format!("{name}-db")],
                        (_, Some(host)) if !is_only && host.contains(system) => vec![host.into()],
                        (_, Some(host)) if !is_only => vec![format!("{host}-{system}")],
                        _ => vec![system.clone()],
                    }
                }
                Identity::Topic(name) => vec![name.clone(), format!("{name}-queue")],
            };
            names[*index] = taken.take(&choices);
        }
        names
    }
}

/// The first label of a host's name. An IP address has none.
pub(super) fn short_host(address: &str) -> Option<&str> {
    let label = address.split(['.', ':']).next()?;
    (label.starts_with(char::is_alphabetic) && label != "localhost").then_some(label)
}

/// The names in use. No two components may share one.
#[derive(Default)]
pub(super) struct Names(BTreeSet<String>);

impl Names {
    /// Takes the first choice that is free, or else numbers the last.
    pub fn take(&mut self, choices: &[String]) -> String {
        let last = choices.last().map_or("", String::as_str);
        let mut names = choices.iter().cloned().chain((2..).map(|number| format!("{last}-{number}")));
        // A component of this name would be taken for the fallback of every optional call.
        names.find(|name| name != "default" && self.0.insert(name.clone())).unwrap_or_default()
    }
}
