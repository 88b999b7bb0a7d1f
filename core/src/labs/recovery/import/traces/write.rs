//! Writes the components that requests can reach as the items of a scenario.

use toml_edit::{InlineTable, Value};

use super::Evidence;
use super::behaviour::{Behaviour, UsualCall};
use super::bursts::TracedBursts;
use super::entries::{Entries, Entry};
use super::notes::Tally;
use super::occupancy::Occupancy;
use super::system::{Identity, Names};
use super::timeouts::Route;
use super::timing::{Peak, SlowPeak, Work};
use crate::base::significant;
use crate::labs::recovery::fit::TRACED_LATENCIES;
use crate::labs::recovery::import::draft::{Draft, Item, rate, set, share, time};
use crate::labs::recovery::scenario::Role;

/// A run with this many calls takes about a second.
const CALLS_IN_A_RUN: f64 = 2e6;
const MOST_RATE: f64 = 1e7;

/// The queue from which one consumer reads a topic.
struct Subscription {
    name: String,
    consumer: Option<usize>,
}

struct Writer<'a> {
    evidence: &'a Evidence,
    occupancy: &'a Occupancy,
    behaviours: &'a [Behaviour],
    names: Vec<String>,
    /// For each component. Only a topic has any.
    subscriptions: Vec<Vec<Subscription>>,
    /// For each endpoint.
    is_reached: Vec<bool>,
    leads_to_write: &'a [bool],
}

pub(super) fn draft(
    evidence: &Evidence,
    entries: &Entries,
    occupancy: &Occupancy,
    behaviours: &[Behaviour],
    leads_to_write: &[bool],
    tally: &mut Tally,
) -> Draft {
    let (system, mut taken) = (&evidence.system, Names::default());
    let names = system.names(&mut taken);
    let subscriptions =
        (0..names.len()).map(|component| subscriptions(component, evidence, &names, &mut taken)).collect();
    let is_reached = vec![false; behaviours.len()];
    let mut writer = Writer { evidence, occupancy, behaviours, names, subscriptions, is_reached, leads_to_write };
    writer.find_reached(entries);

    let mut components = Vec::new();
    let mut clients: Vec<_> = entries.all.iter().collect();
    clients.sort_by_cached_key(|entry| system.label(entry.endpoint));
    for entry in &clients {
        let (name, owner) = (&system.endpoints[entry.endpoint].name, system.endpoints[entry.endpoint].component);
        let is_unique = clients.iter().filter(|other| system.endpoints[other.endpoint].name == *name).count() == 1;
        let choices = match system.identity_at(entry.endpoint) {
            Identity::Topic(topic) => vec![format!("{topic} senders")],
            Identity::Service(_) if is_unique => vec![name.clone(), system.label(entry.endpoint)],
            _ => vec![format!("{} {name}", writer.names[owner])],
        };
        let name = taken.take(&choices);
        tally.bursty.extend(entry.bursts.is_some().then(|| name.clone()));
        components.push((Role::Client, writer.client(entry, &name)));
    }
    let mut order = Vec::from_iter(0..writer.names.len());
    order.sort_by_key(|component| (system.components[*component].identity.role() as usize, &writer.names[*component]));
    for component in order {
        let (identity, name) = (&system.components[component].identity, &writer.names[component]);
        if !system.endpoints_of(component).any(|endpoint| writer.is_reached[endpoint]) {
            tally.unreached.insert(name.clone());
            continue;
        }
        tally.hosts.extend(matches!(identity, Identity::Host(_)).then(|| name.clone()));
        tally.unread.extend(
            writer.subscriptions[component].iter().filter(|it| it.consumer.is_none()).map(|it| it.name.clone()),
        );
        components.extend(writer.items(component).into_iter().map(|item| (identity.role(), item)));
    }
    components.iter_mut().for_each(|(_, item)| item.note_traced_name());
    Draft { duration_seconds: duration(evidence, entries), has_rates: entries.seconds.is_some(), components }
}

/// A queue's consumers compete for its messages, so each service that reads a topic gets a queue of its own.
fn subscriptions(component: usize, evidence: &Evidence, names: &[String], taken: &mut Names) -> Vec<Subscription> {
    let Identity::Topic(topic) = &evidence.system.components[component].identity else { return Vec::new() };
    let readers: Vec<_> = evidence.system.readers(topic).collect();
    if readers.len() < 2 {
        return vec![Subscription { name: names[component].clone(), consumer: readers.first().copied() }];
    }
    let subscription = |reader: usize| {
        let service = names[reader].strip_suffix(&format!(":{topic}")).unwrap_or(&names[reader]);
        Subscription { name: taken.take(&[format!("{topic} for {service}")]), consumer: Some(reader) }
    };
    readers.into_iter().map(subscription).collect()
}

fn duration(evidence: &Evidence, entries: &Entries) -> u64 {
    let requests: usize = entries.all.iter().map(|entry| entry.requests).sum();
    let per_second: f64 = entries.all.iter().map(|entry| entry.rate.unwrap_or(entry.traced_rate)).sum();
    let calls_per_second = per_second * (1.0 + evidence.traffic.attempts.len() as f64 / requests as f64);
    [120, 60, 30, 20].into_iter().find(|seconds| *seconds as f64 * calls_per_second <= CALLS_IN_A_RUN).unwrap_or(10)
}

impl Writer<'_> {
    fn find_reached(&mut self, entries: &Entries) {
        let (system, mut open) =
            (&self.evidence.system, Vec::from_iter(entries.all.iter().map(|entry| entry.endpoint)));
        while let Some(endpoint) = open.pop() {
            if !std::mem::replace(&mut self.is_reached[endpoint], true) {
                let calls = self.behaviours[endpoint].calls.iter();
                let stand_ins = calls.clone().filter_map(|call| call.fallback?.stand_in);
                open.extend(calls.map(|call| call.slot).chain(stand_ins).map(|slot| slot.target));
                let consumers =
                    self.subscriptions[system.endpoints[endpoint].component].iter().filter_map(|it| it.consumer);
                open.extend(consumers.flat_map(|consumer| system.endpoints_of(consumer)));
            }
        }
    }

    fn client(&self, entry: &Entry, name: &str) -> Item {
        let (mut item, mut observed) = (Item::named(name), InlineTable::new());
        item.set("rate", entry.rate.map(|per_second| rate(per_second.min(MOST_RATE))));
        let bursts =
            |it: &TracedBursts| [("share", share(it.share)), ("lasts", time(it.lasts)), ("every", time(it.every))];
        item.set("bursts", entry.bursts.as_ref().map(bursts).map(InlineTable::from_iter));
        observed.insert("requests", (entry.requests as i64).into());
        observed.insert("rate", rate(entry.traced_rate.min(MOST_RATE)).into());
        for (key, latency) in TRACED_LATENCIES.into_iter().zip(entry.latency.into_iter().flatten()) {
            observed.insert(key, time(latency as f64).into());
        }
        observed.insert("error_rate", share(entry.failures as f64 / entry.requests as f64).into());
        item.set("observed", Some(observed));
        let route = Route { caller: None, target: entry.endpoint };
        let call = UsualCall::plain(route, &entry.attempts, self.evidence, self.occupancy);
        item.calls = self.calls(&[UsualCall { failures: entry.failures, ..call }]);
        item
    }

    fn items(&self, index: usize) -> Vec<Item> {
        let (system, mut item) = (&self.evidence.system, Item::named(&self.names[index]));
        let endpoints = system.endpoints_of(index).filter(|endpoint| self.is_reached[*endpoint]);
        match system.components[index].identity.role() {
            Role::Queue => return self.subscriptions[index].iter().map(|it| self.queue(index, it)).collect(),
            Role::Consumer => {
                let queues = self.subscriptions.iter().flatten().filter(|it| it.consumer == Some(index));
                item.set("queues", Some(Value::from_iter(queues.map(|queue| queue.name.as_str()))));
                endpoints.for_each(|endpoint| self.describe(endpoint, &mut item));
            }
            Role::Service | Role::Database => {
                for endpoint in endpoints {
                    item.endpoints.push(Item::named(&system.endpoints[endpoint].name));
                    item.endpoints.last_mut().into_iter().for_each(|own| self.describe(endpoint, own));
                }
            }
            Role::Cache | Role::Client => {}
        }
        item.set("observed", Some(self.observed(index)));
        vec![item]
    }

    fn queue(&self, topic: usize, subscription: &Subscription) -> Item {
        let (component, mut item) = (&self.evidence.system.components[topic], Item::named(&subscription.name));
        if component.is_kafka {
            // Messages that were in progress at once came from different partitions.
            let reader = subscription.consumer.map(|consumer| self.occupancy.components[consumer]).unwrap_or_default();
            let partitions =
                if component.partitions > 0 { component.partitions } else { reader.concurrency * reader.instances };
            item.set("broker", Some("kafka"));
            item.set("partitions", (partitions > 1).then_some(partitions.min(1000) as i64));
        }
        item.set("observed", Some(self.observed(topic)));
        item
    }

    fn observed(&self, component: usize) -> InlineTable {
        let (seen, mut table) = (self.occupancy.components[component], InlineTable::new());
        table.insert("concurrency", (seen.concurrency as i64).into());
        set(&mut table, "instances", (seen.instances > 0).then_some(seen.instances.min(1000) as i64));
        table.insert("slowest", time(seen.slowest as f64).into());
        table
    }

    fn describe(&self, endpoint: usize, item: &mut Item) {
        let Behaviour { work, error_rate, calls } = &self.behaviours[endpoint];
        item.set("work", work.map(work_fields));
        item.set("error_rate", (*error_rate > 0.0).then(|| share(*error_rate)));
        item.calls = self.calls(calls);
    }

    /// The component that a call to this endpoint names. For a topic, it is the first queue.
    fn callee(&self, endpoint: usize) -> &str {
        let component = self.evidence.system.endpoints[endpoint].component;
        self.subscriptions[component].first().map_or(&self.names[component], |queue| &queue.name)
    }

    fn calls(&self, calls: &[UsualCall]) -> Vec<InlineTable> {
        let (system, mut tables) = (&self.evidence.system, Vec::new());
        for (index, call) in calls.iter().enumerate() {
            let endpoint = &system.endpoints[call.slot.target];
            let (role, queues) = (system.identity_at(call.slot.target).role(), &self.subscriptions[endpoint.component]);
            let mut table = InlineTable::from_iter([("to", self.callee(call.slot.target))]);
            set(&mut table, "endpoint", matches!(role, Role::Service | Role::Database).then_some(&endpoint.name));
            let is_write = role != Role::Queue && (endpoint.is_write || self.leads_to_write[call.slot.target]);
            set(&mut table, "op", is_write.then_some("write"));
            // One send reaches all the queues of a topic, so their calls share its draw and its time.
            let is_drawn = call.frequency.probability < 1.0 || call.frequency.counts.len() > 1;
            shape(call, (queues.len() > 1 && is_drawn).then(|| format!("send {}", index + 1)), &mut table);
            let fallback = call.fallback.map(|it| it.stand_in.map_or("default", |other| self.callee(other.target)));
            set(&mut table, "fallback", fallback);
            table.insert("observed", inferred(call, &table).into());
            tables.push(table.clone());
            table.remove("network");
            for queue in queues.iter().skip(1) {
                table.insert("to", queue.name.as_str().into());
                tables.push(table.clone());
            }
        }
        tables
    }
}

fn work_fields(work: Work) -> InlineTable {
    let mut fields = InlineTable::from_iter(match work.usual {
        None => Vec::new(),
        Some(Peak::Fixed(always)) => vec![("fixed", time(always))],
        Some(Peak::Exponential(mean)) => vec![("exponential", time(mean))],
        Some(Peak::LogNormal { p50, p99 }) => vec![("p50", time(p50)), ("p99", time(p99))],
    });
    let slow = |it: SlowPeak| [("share", share(it.share)), ("p50", time(it.p50)), ("p99", time(it.p99))];
    set(&mut fields, "slow", work.slow.map(slow).map(InlineTable::from_iter));
    fields
}

fn shape(call: &UsualCall, own_branch: Option<String>, table: &mut InlineTable) {
    let (frequency, probability) = (&call.frequency, share(call.frequency.probability));
    set(table, "probability", (probability != "100%").then_some(probability));
    set(table, "branch", frequency.branch.map(|number| format!("branch {number}")).or(own_branch));
    let mut counts = frequency.counts.iter().map(|count| i64::from(*count));
    match frequency.counts.len() {
        1 => set(table, "count", counts.find(|count| *count != 1)),
        _ => set(table, "count", Some(Value::from_iter(counts))),
    }
    set(table, "group", call.slot.group.map(|number| format!("group {number}")));
    set(table, "wait", (!call.slot.waits).then_some(false));
    set(table, "network", (call.network >= 1.0).then(|| time(call.network)));
    set(table, "timeout", call.timeout.map(|limit| time(limit as f64)));
    if let Some(retry) = &call.retry {
        let mut fields = InlineTable::from_iter([("attempts", retry.attempts as i64)]);
        set(&mut fields, "delay", (retry.delay > 0).then(|| time(retry.delay as f64)));
        set(&mut fields, "backoff", retry.backoff.and_then(|backoff| significant(backoff).parse::<f64>().ok()));
        table.insert("retry", fields.into());
    }
}

/// A record of the settings that the user may change, by which a later import knows whether they did.
fn inferred(call: &UsualCall, table: &InlineTable) -> InlineTable {
    let mut record = InlineTable::from_iter([("failures", call.failures as i64)]);
    ["wait", "fallback", "timeout"].into_iter().for_each(|key| set(&mut record, key, table.get(key).cloned()));
    set(&mut record, "attempts", call.retry.as_ref().map(|retry| retry.attempts as i64));
    record
}
