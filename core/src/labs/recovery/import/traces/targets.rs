//! Finds the endpoint of each request, and the endpoint that each attempt went to.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::addresses::Addresses;
use super::notes::Tally;
use super::requests::{Origin, Request, Traffic};
use super::system::{Endpoint, Identity, System, short_host};
use super::timing::median;
use crate::labs::recovery::import::spans::{Micros, Operation, Protocol, Span, Spans, Word, routes};
use crate::labs::recovery::scenario::Role;

/// A service's rarer endpoints are merged into one.
const MOST_ENDPOINTS: usize = 100;
const OTHERS: &str = "other requests";
/// Each process has a database of its own.
const EMBEDDED: [&str; 5] = ["sqlite", "h2", "h2database", "hsqldb", "derby"];

pub(super) fn resolve(spans: &Spans, traffic: &mut Traffic, tally: &mut Tally) -> System {
    let mut resolver = Resolver { spans, system: System::default(), addresses: Addresses::new(spans, traffic) };
    resolver.served(traffic, tally);
    resolver.consumed(traffic);
    resolver.called(traffic);
    resolver.system
}

/// Counts the answers to each question, and keeps the commonest.
struct Votes<K, V>(BTreeMap<K, BTreeMap<V, usize>>);

impl<K: Ord, V: Ord + Copy> Votes<K, V> {
    fn cast(&mut self, question: K, answer: V) {
        *self.0.entry(question).or_default().entry(answer).or_default() += 1;
    }

    fn winner(&self, question: &K) -> Option<V> {
        self.0.get(question)?.iter().max_by_key(|(answer, count)| (**count, Reverse(**answer))).map(|it| *it.0)
    }
}

struct Resolver<'a> {
    spans: &'a Spans,
    system: System,
    addresses: Addresses,
}

impl Resolver<'_> {
    fn text(&self, word: Word) -> String {
        self.spans.words.get(word).into()
    }

    fn served(&mut self, traffic: &mut Traffic, tally: &mut Tally) {
        let spans = self.spans;
        let is_served = |request: &Request| !matches!(request.origin, Origin::Message(_));
        let key = |span: &Span| (spans.service(span), span.operation.is_declared, span.operation.name);
        let mut counts = BTreeMap::<_, usize>::new();
        for request in traffic.requests.iter().filter(|request| is_served(request)) {
            *counts.entry(key(&spans.all[request.span])).or_default() += 1;
        }
        let (counts, mut names) = (Vec::from_iter(counts), BTreeMap::new());
        for of_service in counts.chunk_by(|a, b| a.0.0 == b.0.0) {
            let named: Vec<_> = of_service.iter().map(|(key, count)| (spans.words.get(key.2), *count)).collect();
            let (guessed, declared) = named.split_at(of_service.partition_point(|(key, _)| !key.1));
            let mut routes = routes::group(guessed);
            routes.extend(declared.iter().map(|(name, _)| (*name).to_owned()));
            let mut totals = BTreeMap::<String, usize>::new();
            routes
                .iter()
                .zip(&named)
                .for_each(|(route, (_, count))| *totals.entry(route.clone()).or_default() += count);
            let mut busiest = Vec::from_iter(totals);
            busiest.sort_by_key(|(_, count)| Reverse(*count));
            if busiest.len() > MOST_ENDPOINTS {
                tally.crowded.insert(self.text(of_service[0].0.0));
            }
            let kept: BTreeSet<_> = busiest.into_iter().take(MOST_ENDPOINTS).map(|(route, _)| route).collect();
            let name = |route: String| if kept.contains(&route) { route } else { OTHERS.into() };
            names.extend(of_service.iter().map(|(key, _)| *key).zip(routes.into_iter().map(name)));
        }
        let mut known = BTreeMap::new();
        for request in traffic.requests.iter_mut().filter(|request| is_served(request)) {
            let span = &spans.all[request.span];
            request.endpoint = *known.entry(key(span)).or_insert_with_key(|key| {
                let service = self.system.component(Identity::Service(self.text(key.0)));
                self.system.endpoint(service, &names[key], span.operation.is_write)
            });
        }
    }

    fn consumed(&mut self, traffic: &mut Traffic) {
        let (spans, mut topics) = (self.spans, Votes(BTreeMap::new()));
        let key = |span: &Span| (spans.service(span), span.operation.name);
        // In RabbitMQ, the sender names an exchange and the consumer a queue.
        for request in &traffic.requests {
            if let Origin::Message(Some(sender)) = request.origin {
                topics.cast(key(&spans.all[request.span]), spans.words.get(spans.all[sender as usize].operation.name));
            }
        }
        let mut known = BTreeMap::new();
        for request in traffic.requests.iter_mut().filter(|request| matches!(request.origin, Origin::Message(_))) {
            let span = &spans.all[request.span];
            let (endpoint, queue) = *known.entry(key(span)).or_insert_with_key(|key| {
                let topic = topics.winner(key).unwrap_or(spans.words.get(key.1));
                let consumer = Identity::Consumer { service: self.text(key.0), topic: topic.into() };
                let consumer = self.system.component(consumer);
                (self.system.endpoint(consumer, "", false), self.topic(topic))
            });
            request.endpoint = endpoint;
            self.describe_queue(queue, &span.operation);
        }
        // A span that only fetches messages is no work, where other spans show the work.
        let fetches = |request: &Request| {
            request.attempts.is_empty() && spans.all[request.span].operation.protocol == Protocol::Receive
        };
        let working: BTreeSet<_> = traffic.requests.iter().filter(|it| !fetches(it)).map(|it| it.endpoint).collect();
        for request in traffic.requests.iter_mut().filter(|it| fetches(it) && working.contains(&it.endpoint)) {
            request.origin = Origin::Covered;
        }
    }

    fn topic(&mut self, name: &str) -> usize {
        let queue = self.system.component(Identity::Topic(name.into()));
        self.system.endpoint(queue, "", false)
    }

    fn describe_queue(&mut self, endpoint: usize, operation: &Operation) {
        let queue = &mut self.system.components[self.system.endpoints[endpoint].component];
        queue.is_kafka |= self.spans.words.get(operation.system).contains("kafka");
        queue.partitions = queue.partitions.max(operation.partitions.into());
    }

    fn called(&mut self, traffic: &mut Traffic) {
        let (spans, mut endpoints, mut services) = (self.spans, Votes(BTreeMap::new()), Votes(BTreeMap::new()));
        // Without an address, only the caller's own other calls tell where one went.
        let place = |span: &Span| {
            let Operation { address, peer, .. } = span.operation;
            (address, peer, address.is_empty().then(|| spans.service(span)))
        };
        for attempt in &mut traffic.attempts {
            let Some(callee) = attempt.callee.map(|callee| &traffic.requests[callee]) else { continue };
            attempt.target = callee.endpoint;
            if callee.span != attempt.span {
                let span = &spans.all[attempt.span];
                endpoints.cast((place(span), span.operation.name), callee.endpoint);
                services.cast(place(span), self.system.endpoints[callee.endpoint].component);
            }
        }
        let mut known = BTreeMap::new();
        for attempt in traffic.attempts.iter_mut().filter(|attempt| attempt.callee.is_none()) {
            let span = &spans.all[attempt.span];
            let (operation, place) = (&span.operation, place(span));
            let is_message = matches!(operation.protocol, Protocol::Message | Protocol::Receive);
            let key = (place, operation.name, operation.system, operation.protocol);
            attempt.target = *known.entry(key).or_insert_with(|| {
                let is_placed = !operation.address.is_empty() || !operation.peer.is_empty();
                match (endpoints.winner(&(place, operation.name)), operation.protocol) {
                    _ if is_message => self.topic(spans.words.get(operation.name)),
                    (Some(endpoint), _) => endpoint,
                    (None, Protocol::Database | Protocol::Cache) => self.store(span),
                    (None, _) => self.unanswered(operation, services.winner(&place).filter(|_| is_placed)),
                }
            });
            if is_message {
                self.describe_queue(attempt.target, operation);
            }
        }
    }

    fn store(&mut self, span: &Span) -> usize {
        let (operation, system) = (&span.operation, self.text(span.operation.system));
        let place = match self.addresses.of(operation) {
            Some(address) => address.into(),
            None if EMBEDDED.contains(&system.as_str()) => self.text(self.spans.service(span)),
            None => self.text(operation.peer),
        };
        let is_cache = operation.protocol == Protocol::Cache;
        let store = self.system.component(Identity::Store { is_cache, system, place });
        let name = (!operation.peer.is_empty()).then(|| self.text(operation.peer));
        self.system.components[store].databases.extend(name);
        // A cache has no endpoints, so only reads and writes differ.
        let verb = if is_cache {
            ["GET", "SET"][usize::from(operation.is_write)]
        } else {
            self.spans.words.get(operation.name)
        };
        self.system.endpoint(store, verb, operation.is_write)
    }

    /// The target of a call that no span answers. `service` is the one that answered other calls to its address.
    fn unanswered(&mut self, operation: &Operation, service: Option<usize>) -> usize {
        let words = &self.spans.words;
        let (address, peer, name) =
            (words.get(operation.address), words.get(operation.peer), words.get(operation.name));
        let is_in_cluster = !address.contains('.') || address.contains(".svc");
        let by_name = |name: &str| self.system.find(&Identity::Service(name.into()));
        let service =
            service.or_else(|| by_name(peer)).or_else(|| by_name(short_host(address).filter(|_| is_in_cluster)?));
        let fits = |endpoint: &usize| routes::fits(&self.system.endpoints[*endpoint].name, name);
        let exact = |service| self.system.endpoints_of(service).find(|it| self.system.endpoints[*it].name == name);
        if let Some(endpoint) = service.and_then(|it| exact(it).or_else(|| self.system.endpoints_of(it).find(fits))) {
            return endpoint;
        }
        let host = self.addresses.of(operation).unwrap_or_default();
        let procedure_owner = name.split('/').next().filter(|_| operation.protocol == Protocol::Rpc);
        let owner = [peer, host].into_iter().chain(procedure_owner).find(|name| !name.is_empty());
        let service =
            service.unwrap_or_else(|| self.system.component(Identity::Host(owner.unwrap_or("unknown_host").into())));
        // Nothing says which parts of another system's paths are values, so none is kept.
        let name = match operation.protocol {
            _ if operation.is_declared => name,
            Protocol::Http => name.split(' ').next().unwrap_or_default(),
            _ => "",
        };
        self.system.endpoint(service, name, operation.is_write)
    }
}

/// Gives each caller an endpoint of its own at a database or a host, where they see clearly different times. One
/// endpoint's `SELECT` may be a lookup and another's a report.
pub(super) fn split_by_caller(system: &mut System, traffic: &mut Traffic) {
    let mut times = BTreeMap::<usize, BTreeMap<usize, Vec<Micros>>>::new();
    for request in &traffic.requests {
        for attempt in &traffic.attempts[request.attempts.clone()] {
            let identity = system.identity_at(attempt.target);
            if identity.role() == Role::Database || matches!(identity, Identity::Host(_)) {
                let by_caller = times.entry(attempt.target).or_default();
                by_caller.entry(request.endpoint).or_default().push(attempt.time());
            }
        }
    }
    let mut own = BTreeMap::new();
    for (target, by_caller) in &mut times {
        let medians: Vec<_> = by_caller.values_mut().map(|times| median(times)).collect();
        let (least, most) = (medians.iter().min().unwrap_or(&0), medians.iter().max().unwrap_or(&0));
        for caller in by_caller.keys().filter(|_| most - least > 200 + least / 8) {
            let Endpoint { component, name, is_write } = system.endpoints[*target].clone();
            let name = format!("{name} for {}", system.label(*caller));
            own.insert((*caller, *target), system.endpoint(component, &name, is_write));
        }
    }
    for request in &traffic.requests {
        for attempt in &mut traffic.attempts[request.attempts.clone()] {
            attempt.target = own.get(&(request.endpoint, attempt.target)).copied().unwrap_or(attempt.target);
        }
    }
}
