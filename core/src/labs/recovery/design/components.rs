//! Components: what every role has, and the settings that belong to one role.

use std::ops::Range;

use super::{Names, check_order, zones};
use crate::base::{Path, Problem, SimTime, limits};
use crate::labs::recovery::mechanism::{Bursts, EjectionRule, HealthRule};
use crate::labs::recovery::scenario::{
    Arrivals, Balance, Broker, ClientFields, DEAD_LETTERS, DatabaseFields, EjectPreset, ObservedComponent, QueueFields,
    Role, Scenario, ServiceFields,
};
use crate::scenario::{Name, Stated};

/// Until an imported component's workers are confirmed, none of its requests waits for one.
const AMPLE_WORKERS: u64 = 1_000_000;

pub(crate) struct Component {
    pub name: String,
    pub role: Role,
    pub path: Path,
    /// Indices into the design's endpoints, with the component's own first.
    pub endpoints: Vec<usize>,
    /// The calls of all its endpoints, as indices into the design's calls.
    pub calls: Range<usize>,
    /// A database has two instances, and a queue has one for each partition.
    pub instances: usize,
    /// The largest number of instances that any scaling action sets.
    pub most_instances: usize,
    /// Workers per instance. Clients, caches and queues have no limit.
    pub workers: Option<u64>,
    pub mean_work_seconds: f64,
    /// Indices into the scenario's zones.
    pub zones: Vec<usize>,
    /// The component was imported from traces.
    pub is_imported: bool,
    pub unconfirmed: Vec<Setting>,
    pub overload: OverloadRules,
    /// The component ignores a write or a message whose id it has already processed.
    pub deduplicates: bool,
    /// When a call fails, the component undoes the writes that it has made.
    pub compensates: bool,
    pub settings: RoleSettings,
}

/// A setting that traces do not show.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Setting {
    Rate,
    Workers,
    Instances,
    /// Of the calls to the component.
    Timeouts,
    ReplicaLag,
}

/// How a service or a database protects itself from overload. Other roles have all of these off.
#[derive(Default)]
pub(crate) struct OverloadRules {
    pub queue_limit: Option<u64>,
    /// The queue delays above which load shedding and the adaptive limit act.
    pub shed: Option<SimTime>,
    pub limit: Option<SimTime>,
    /// Work stops when its caller times out.
    pub cancels: bool,
}

pub(crate) enum RoleSettings {
    Client(ClientSettings),
    Service(ServiceSettings),
    Cache(CacheSettings),
    Database(DatabaseSettings),
    Queue(QueueSettings),
    Consumer(ConsumerSettings),
}

pub(crate) struct ClientSettings {
    /// Requests per second, or 0 in a closed loop.
    pub rate: f64,
    pub is_even: bool,
    /// A closed loop has none.
    pub bursts: Option<Bursts>,
    pub closed_loop: Option<ClosedLoop>,
    pub users: Range<u32>,
    pub from: SimTime,
    pub until: SimTime,
}

#[derive(Clone, Copy)]
pub(crate) struct ClosedLoop {
    pub users: u64,
    pub think: SimTime,
}

pub(crate) struct ServiceSettings {
    pub balance: Balance,
    /// Requests per second for each user.
    pub throttle: Option<f64>,
    /// A throttle, a ban or a detector needs the requests counted by user.
    pub tracks_users: bool,
    pub health: Option<HealthRule>,
    pub ejection: Option<EjectionRule>,
    /// With fewer than this share of instances in service, all are used. `None` uses all once none is in service.
    pub panic_below: Option<f64>,
}

pub(crate) struct CacheSettings {
    pub hit_rate: f64,
    pub warm_up: SimTime,
}

pub(crate) struct DatabaseSettings {
    pub max_connections: Option<u64>,
    pub replica_lag: SimTime,
    pub replay_lag: SimTime,
    pub switch_time: SimTime,
    pub reads_fail_over: bool,
}

pub(crate) struct QueueSettings {
    pub fields: Box<QueueFields>,
    pub is_ordered: bool,
    pub lock: SimTime,
    pub max_deliveries: Option<u64>,
    pub readers: Vec<usize>,
    pub dead_letter_readers: Vec<usize>,
}

pub(crate) struct ConsumerSettings {
    pub sources: Vec<Subscription>,
    pub prefetch: u64,
    pub peek_locks: bool,
    pub renews_locks: bool,
    pub dead_letters_lasting: bool,
}

/// What a consumer reads: a queue's messages, or its dead letters.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Subscription {
    pub queue: usize,
    pub is_dead_letters: bool,
}

impl Component {
    fn new(role: Role, index: usize, name: &Name, instances: u64, settings: RoleSettings) -> Self {
        Self {
            name: name.0.clone(),
            role,
            path: Path::of(role.choice().word).join(index),
            endpoints: Vec::new(),
            calls: 0..0,
            instances: instances as usize,
            most_instances: instances as usize,
            workers: None,
            mean_work_seconds: 0.0,
            zones: Vec::new(),
            is_imported: false,
            unconfirmed: Vec::new(),
            overload: OverloadRules::default(),
            deduplicates: false,
            compensates: false,
            settings,
        }
    }

    fn placed(self, scenario: &Scenario, zones: Option<&Vec<String>>, is_imported: bool) -> Result<Self, Problem> {
        let zones = zones::find(scenario, zones).map_err(|problem| problem.under(&self.path))?;
        Ok(Self { zones, is_imported, ..self })
    }

    /// Whether an import has left the setting to the user. If so, it is recorded as unconfirmed.
    fn lacks(&mut self, setting: Setting, is_stated: bool) -> bool {
        let lacks = self.is_imported && !is_stated;
        self.unconfirmed.extend(lacks.then_some(setting));
        lacks
    }

    fn with_workers(mut self, workers: &Stated<u64>) -> Self {
        self.workers =
            Some(if self.lacks(Setting::Workers, workers.is_stated) { AMPLE_WORKERS } else { workers.value });
        self
    }

    fn with_instances(mut self, instances: &Stated<u64>, observed: Option<&ObservedComponent>) -> Self {
        let seen = observed.and_then(|observed| observed.instances);
        let seen = seen.filter(|_| !instances.is_stated).unwrap_or(instances.value);
        self.lacks(Setting::Instances, instances.is_stated);
        Self { instances: seen as usize, most_instances: seen as usize, ..self }
    }

    pub fn client(&self) -> Option<&ClientSettings> {
        if let RoleSettings::Client(client) = &self.settings { Some(client) } else { None }
    }

    pub fn bursts(&self) -> Option<Bursts> {
        self.client()?.bursts
    }

    pub fn closed_loop(&self) -> Option<ClosedLoop> {
        self.client()?.closed_loop
    }

    pub fn service(&self) -> Option<&ServiceSettings> {
        if let RoleSettings::Service(service) = &self.settings { Some(service) } else { None }
    }

    pub fn health(&self) -> Option<HealthRule> {
        self.service()?.health
    }

    pub fn database(&self) -> &DatabaseSettings {
        if let RoleSettings::Database(database) = &self.settings { database } else { unreachable!("not a database") }
    }

    pub fn queue(&self) -> &QueueSettings {
        if let RoleSettings::Queue(queue) = &self.settings { queue } else { unreachable!("not a queue") }
    }

    pub fn broker(&self) -> &QueueFields {
        &self.queue().fields
    }

    /// Whether it is a queue whose partitions are read in order.
    pub fn is_ordered(&self) -> bool {
        matches!(&self.settings, RoleSettings::Queue(queue) if queue.is_ordered)
    }

    pub fn consumer(&self) -> &ConsumerSettings {
        if let RoleSettings::Consumer(consumer) = &self.settings { consumer } else { unreachable!("not a consumer") }
    }

    /// The consumers of a queue's messages or of its dead letters. Other roles have none.
    pub fn readers(&self, of_dead_letters: bool) -> &[usize] {
        let RoleSettings::Queue(queue) = &self.settings else { return &[] };
        if of_dead_letters { &queue.dead_letter_readers } else { &queue.readers }
    }

    /// What a consumer reads. Other roles read nothing.
    pub fn sources(&self) -> &[Subscription] {
        if let RoleSettings::Consumer(consumer) = &self.settings { &consumer.sources } else { &[] }
    }

    pub(super) fn track_users(&mut self) {
        if let RoleSettings::Service(service) = &mut self.settings {
            service.tracks_users = true;
        }
    }
}

/// Lists the components in the order of `Role::ALL`, so a client's index is also its index in the scenario.
pub(super) fn read(scenario: &Scenario) -> Result<Vec<Component>, Problem> {
    let Scenario { client, service, cache, database, queue, consumer, .. } = scenario;
    limits::COMPONENTS
        .check((client.len() + service.len() + cache.len() + database.len() + queue.len() + consumer.len()) as f64)?;
    let mut components = Vec::new();
    let mut first_user = 0;
    for (index, client) in client.iter().enumerate() {
        let load = load(client, first_user).map_err(|problem| problem.within(index).within("client"))?;
        first_user = load.users.end;
        let component = Component::new(Role::Client, index, &client.name, 1, RoleSettings::Client(load));
        let mut component = component.placed(scenario, None, client.observed.is_some())?;
        component.lacks(Setting::Rate, client.rate.is_some() || client.concurrency.is_some());
        components.push(component);
    }
    for (index, fields) in service.iter().enumerate() {
        let ServiceFields { queue_limit, cancel: cancels, ref observed, .. } = *fields;
        let (shed, limit) = (fields.shed.queue_delay, fields.limit.queue_delay);
        let component = Component {
            overload: OverloadRules { queue_limit, shed, limit, cancels },
            deduplicates: fields.idempotent,
            compensates: fields.compensate,
            ..Component::new(Role::Service, index, &fields.name, 1, RoleSettings::Service(balancer(fields)))
        };
        let component = component.placed(scenario, fields.zones.as_ref(), observed.is_some())?;
        components.push(component.with_workers(&fields.workers).with_instances(&fields.instances, observed.as_ref()));
    }
    for (index, cache) in cache.iter().enumerate() {
        let settings = CacheSettings { hit_rate: cache.hit_rate.0, warm_up: cache.warm_up };
        let component = Component::new(Role::Cache, index, &cache.name, 1, RoleSettings::Cache(settings));
        if ["none", "memory", "disk"].contains(&component.name.as_str()) {
            return Err(problem!(
                "A cache cannot be named none, memory or disk: a buffer uses those words.",
                "缓存不能命名为 none、memory 或 disk，这些词已被缓冲设置占用。"
            )
            .at(component.path.join("name")));
        }
        components.push(component.placed(scenario, cache.zones.as_ref(), cache.observed.is_some())?);
    }
    for (index, fields) in database.iter().enumerate() {
        let DatabaseFields { max_connections, replay_lag, switch_time, queue_limit, cancel: cancels, .. } = *fields;
        let (replica_lag, reads_fail_over) = (fields.replica_lag.value, fields.read_failover);
        let settings = DatabaseSettings { max_connections, replica_lag, replay_lag, switch_time, reads_fail_over };
        let (shed, limit) = (fields.shed.queue_delay, fields.limit.queue_delay);
        let component = Component {
            overload: OverloadRules { queue_limit, shed, limit, cancels },
            deduplicates: fields.idempotent,
            ..Component::new(Role::Database, index, &fields.name, 2, RoleSettings::Database(settings))
        };
        let mut component = component.placed(scenario, fields.zones.as_ref(), fields.observed.is_some())?;
        component.lacks(Setting::ReplicaLag, fields.replica_lag.is_stated);
        components.push(component.with_workers(&fields.workers));
    }
    for (index, queue) in queue.iter().enumerate() {
        let is_ordered = queue.broker == Broker::Kafka;
        let settings = RoleSettings::Queue(QueueSettings {
            fields: Box::new(queue.clone()),
            is_ordered,
            lock: queue.lock.unwrap_or(SimTime::MINUTE.times(if is_ordered { 5 } else { 1 })),
            max_deliveries: queue.max_deliveries.or((!is_ordered).then_some(10)),
            readers: Vec::new(),
            dead_letter_readers: Vec::new(),
        });
        let component = Component::new(Role::Queue, index, &queue.name, queue.partitions, settings);
        components.push(component.placed(scenario, queue.zones.as_ref(), queue.observed.is_some())?);
    }
    for (index, fields) in consumer.iter().enumerate() {
        let settings = RoleSettings::Consumer(ConsumerSettings {
            sources: Vec::new(),
            prefetch: fields.prefetch,
            peek_locks: fields.peek_lock,
            renews_locks: fields.renew_lock,
            dead_letters_lasting: fields.dead_letter_lasting,
        });
        let component = Component::new(Role::Consumer, index, &fields.name, 1, settings);
        let component = Component { deduplicates: fields.deduplicate, compensates: fields.compensate, ..component };
        let component = component.placed(scenario, fields.zones.as_ref(), fields.observed.is_some())?;
        components
            .push(component.with_workers(&fields.workers).with_instances(&fields.instances, fields.observed.as_ref()));
    }
    Ok(components)
}

fn balancer(fields: &ServiceFields) -> ServiceSettings {
    let throttle = fields.throttle.rate.map(|rate| rate.0);
    let of_preset = match fields.eject.as_ref().and_then(|eject| eject.preset) {
        Some(EjectPreset::Envoy) => Some(0.5),
        Some(EjectPreset::Nginx) => Some(0.0),
        None => fields.health.preset.map(|_| 0.0),
    };
    ServiceSettings {
        balance: fields.balance,
        throttle,
        tracks_users: throttle.is_some(),
        health: HealthRule::new(&fields.health),
        ejection: fields.eject.as_ref().map(EjectionRule::new),
        panic_below: fields.panic_below.map(|share| share.0).or(of_preset),
    }
}

fn load(client: &ClientFields, first_user: u32) -> Result<ClientSettings, Problem> {
    check_order(client.from, client.until)?;
    let observed = client.observed.as_ref().and_then(|observed| observed.rate);
    let rate = client.rate.or(observed.filter(|_| client.concurrency.is_none()));
    if rate.is_some() == client.concurrency.is_some() {
        let cause = say!(
            "A client needs exactly one of a request rate (rate) and a number of concurrent users (concurrency).",
            "客户端必须在请求速率（rate）和并发用户数（concurrency）中选填一个。"
        );
        return Err(Problem::new(cause).hint(say!("For example: 100/s.", "例如：100/s。")).within("rate"));
    }
    let bursts =
        client.bursts.as_ref().map(|it| Bursts { share: it.share.0, lasts: it.lasts, every: it.every, at: it.at });
    if bursts.is_some_and(|bursts| bursts.lasts >= bursts.every) {
        let cause = problem!("A burst must end before the next one starts.", "突发的持续时间必须短于间隔。");
        return Err(cause.at(Path::of("bursts.lasts")));
    }
    Ok(ClientSettings {
        bursts: bursts.filter(|_| client.concurrency.is_none()),
        rate: rate.map_or(0.0, |rate| rate.0),
        is_even: client.arrivals == Arrivals::Even,
        closed_loop: client.concurrency.map(|users| ClosedLoop { users, think: client.think }),
        users: first_user..first_user + client.users as u32,
        from: client.from,
        until: client.until.unwrap_or(SimTime::NEVER),
    })
}

pub(super) fn subscribe(scenario: &Scenario, names: &Names, components: &mut [Component]) -> Result<(), Problem> {
    for (index, consumer) in (components.len() - scenario.consumer.len()..).zip(&scenario.consumer) {
        for name in consumer.queues.iter().flatten() {
            let of_dead_letters = name.strip_suffix(DEAD_LETTERS).filter(|_| !names.has(name));
            let queue = names.find(of_dead_letters.unwrap_or(name), &[], |role| role == Role::Queue);
            let queue = queue.map_err(|problem| problem.at(components[index].path.join("queues")))?;
            let source = Subscription { queue, is_dead_letters: of_dead_letters.is_some() };
            if let RoleSettings::Consumer(consumer) = &mut components[index].settings
                && !consumer.sources.contains(&source)
            {
                consumer.sources.push(source);
                let RoleSettings::Queue(queue) = &mut components[queue].settings else { continue };
                let readers = if source.is_dead_letters { &mut queue.dead_letter_readers } else { &mut queue.readers };
                readers.push(index);
            }
        }
    }
    Ok(())
}
