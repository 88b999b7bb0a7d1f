//! What changes during a run.

use std::collections::VecDeque;

use super::partitions::PartitionLog;
use crate::base::SimTime;
use crate::base::random::Stream;
use crate::labs::recovery::design::{Component, Design, DrawnAhead, Endpoint, Leg, Place, Subscription};
use crate::labs::recovery::mechanism::{
    AdaptiveLimit, Breaker, Budget, Buffer, CacheFill, Clock, DetectorWindow, Ejection, FailoverState, HealthState,
    Lock, Permit, Replica, Shed, StandbyState, Users,
};
use crate::labs::recovery::scenario::{ErrorKind, Role};
use crate::labs::recovery::slab::{Handle, WorkKey};
use crate::labs::recovery::telemetry::{Failure, Meter, RequestId};

#[derive(Clone, Copy)]
pub(super) struct ClientRequest {
    pub id: RequestId,
    pub arrived: SimTime,
    /// The time spent on tries that timed out and on retry delays. The design intends these waits.
    pub planned_wait: SimTime,
    /// A reference count of the request's live tasks, attempts and messages.
    pub holders: u32,
    pub has_failed: bool,
    /// The heads of the request's chains in the ledger and in the deduplication store.
    pub records: WorkKey,
    pub dedup: WorkKey,
}

impl ClientRequest {
    pub fn user(&self, design: &Design) -> u32 {
        let users = design.components[self.id.client].client().map_or(0..1, |client| client.users.clone());
        users.start + WorkKey::default().then(design.scenario.seed).then(self.id.number).among(users.len()) as u32
    }
}

#[derive(Clone, Copy)]
pub(super) struct Task {
    pub request: Handle,
    pub key: WorkKey,
    /// See `defaults.rs`.
    pub promise: Option<WorkKey>,
    pub component: usize,
    pub instance: usize,
    pub endpoint: u32,
    /// A hash of which try of each call led here. With the key, it decides an everyday error.
    pub tries: u32,
    /// Of the current call's branches: how many were started, and how many of those are still awaited.
    pub started: u32,
    pub awaited: u32,
    pub kind: TaskKind,
    pub verb: Verb,
    pub phase: Phase,
    pub effect: FaultEffect,
    pub has_claim: bool,
    /// A branch that writes has failed, and it did not carry the promise.
    pub has_missed_write: bool,
    /// When the task arrived or, once it has a worker, when it started.
    pub since: SimTime,
    /// When the work ends, by the instance's clock.
    pub work_ends: SimTime,
    /// The current call, as an index into the design's calls.
    pub call: usize,
    /// The number of legs of the current call that have not failed.
    pub legs_left: u8,
    /// If the current call missed its cache, the warm-up time that a successful answer adds to the cache.
    pub refill: SimTime,
}

// A larger task is copied by a call to memcpy, which slows the engine by some percent.
const _: () = assert!(size_of::<Task>() <= 128);

impl Task {
    /// A task of the component's own endpoint.
    pub fn new(request: Handle, key: WorkKey, component: usize, instance: usize, kind: TaskKind, now: SimTime) -> Self {
        Self {
            request,
            key,
            promise: None,
            component,
            instance,
            endpoint: component as u32,
            tries: 0,
            started: 0,
            awaited: 0,
            kind,
            verb: Verb::Read,
            phase: Phase::Waiting,
            effect: FaultEffect::None,
            has_claim: false,
            has_missed_write: false,
            since: now,
            work_ends: now,
            call: 0,
            legs_left: 0,
            refill: SimTime::ZERO,
        }
    }

    pub fn endpoint<'a>(&self, design: &'a Design) -> &'a Endpoint {
        &design.endpoints[self.endpoint as usize]
    }

    /// The id of the write or message that the current call sends. A forwarder reuses the buffered message's id.
    pub fn call_key(&self) -> WorkKey {
        if let TaskKind::Buffer(_) = self.kind { self.key } else { self.key.then(self.call as u64) }
    }
}

#[derive(Clone, Copy)]
pub(super) enum TaskKind {
    Client,
    Attempt(Handle),
    Delivery(Delivery),
    /// The task forwards a message from this instance's buffer.
    Buffer(usize),
    /// The task makes one call for its parent, which waits for it.
    Branch(Handle),
    /// The task makes one call that nothing waits for.
    Detached,
}

impl TaskKind {
    /// Whether the task makes a single call, and has no work or worker of its own.
    pub fn is_one_call(self) -> bool {
        matches!(self, Self::Buffer(_) | Self::Branch(_) | Self::Detached)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Delivery {
    pub message: Handle,
    /// The message's delivery count, which identifies the holder of its lock.
    pub number: u32,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Verb {
    Read,
    Write,
    Undo,
}

#[derive(Clone, Copy)]
pub(super) enum Phase {
    Waiting,
    Working,
    Calling,
    /// A branch has failed, and the task waits for the others before it fails too.
    Failing(Failure),
    /// The task undoes its writes in reverse order, and then ends with this failure, if any.
    Undoing(Option<Failure>),
}

/// The effect of the active faults on a task, drawn when it starts.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum FaultEffect {
    None,
    Fails(ErrorKind),
    Unanswered,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reply {
    Done,
    /// A cache miss, with the warm-up time that an answer from the origin would add.
    Miss(SimTime),
    /// The id was seen before, so nothing was done.
    Repeat,
}

/// A leg in progress. Its handle is renewed for each try, so a late answer to an earlier try is ignored.
#[derive(Clone, Copy)]
pub(super) struct Attempt {
    pub request: Handle,
    pub key: WorkKey,
    pub promise: Option<WorkKey>,
    pub caller: Handle,
    pub instance: usize,
    pub leg: usize,
    pub verb: Verb,
    pub tries: u32,
    /// The caller's `Task::tries`.
    pub earlier_tries: u32,
    /// The current try has been given its instance, which is `server`.
    pub is_routed: bool,
    /// One bit for each instance that was tried, modulo 64.
    pub tried: u64,
    pub awaits_pool: bool,
    /// The target has answered the current try. Where calls lead back to a component, an error's origin does not show this.
    pub is_answered: bool,
    /// It counts in its leg's `retrying`.
    pub is_retrying: bool,
    pub is_for_replica: bool,
    pub permit: Permit,
    pub sent_at: SimTime,
    pub deadline: SimTime,
    pub last_delay: SimTime,
    pub last_error: Option<ErrorKind>,
    /// The last error that was retried, other than an everyday one.
    pub unusual_error: Option<ErrorKind>,
    /// The instance that received the last try, and the task that serves it.
    pub server: Option<u32>,
    pub served_by: Option<Handle>,
}

impl Attempt {
    pub fn server(&self) -> Option<usize> {
        self.server.map(|server| server as usize)
    }
}

/// One copy of a message, in one queue.
#[derive(Clone, Copy)]
pub(super) struct QueuedMessage {
    pub request: Handle,
    pub key: WorkKey,
    pub source: Subscription,
    pub partition: usize,
    pub expires_at: SimTime,
    pub is_poison: bool,
    pub lock: Lock,
    pub unlocks_at: SimTime,
    /// The consumer's task that holds the lock.
    pub holder: Option<Handle>,
}

/// What one instance of a caller keeps for one leg.
#[derive(Clone)]
pub(super) struct LegState {
    pub breaker: Breaker,
    pub budget: Option<Budget>,
    /// The calls that wait for a retry or are making one.
    pub retrying: u64,
}

impl LegState {
    pub fn new(leg: &Leg) -> Self {
        Self { breaker: Breaker::default(), budget: leg.retry.map(|retry| retry.budget), retrying: 0 }
    }
}

#[derive(Clone, Default)]
pub(super) struct CallState {
    pub standby: StandbyState,
    pub buffer: Buffer<Buffered>,
    /// How often the buffer's first message has failed to be forwarded.
    pub failures: u64,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Buffered {
    pub request: Handle,
    pub key: WorkKey,
}

#[derive(Clone)]
pub(super) struct DetectorState {
    pub window: DetectorWindow,
    /// The watched component's meter at the last reading.
    pub last_meter: Meter,
}

impl DetectorState {
    pub fn new(design: &Design, index: usize) -> Self {
        let (detector, fields) = (&design.detectors[index], &design.scenario.detector[index]);
        let window = DetectorWindow::new(detector.readings, fields.statistic, detector.threshold, fields.repeat);
        Self { window, last_meter: Meter::default() }
    }
}

#[derive(Clone)]
pub(super) struct FaultState {
    pub stream: Stream,
    pub is_active: bool,
}

impl FaultState {
    /// The stream is named after the fault's target and kind, so adding another fault does not change its draws.
    pub fn new(design: &Design, index: usize) -> Self {
        let (target, kind) = (&design.faults[index].target, design.faults[index].kind);
        let twins = design.faults[..index].iter().filter(|other| (&other.target, other.kind) == (target, kind));
        let names = ["fault", target, kind.choice().word, &twins.count().to_string()];
        Self { stream: Stream::new(design.scenario.seed, &names), is_active: false }
    }
}

/// The fields that every request reads come first, so that they share few cache lines.
#[derive(Clone, Default)]
#[repr(C, align(64))]
pub(super) struct Instance {
    pub busy: u64,
    pub waiting: u64,
    pub clock: Clock,
    pub shed: Option<Box<Shed>>,
    pub limit: Option<Box<AdaptiveLimit>>,
    pub is_restarting: bool,
    pub is_down: bool,
    /// The active faults, in order of precedence.
    pub faults: Vec<usize>,
    /// A cancelled task stays in the queue until it reaches the front, but `waiting` does not count it.
    pub queue: VecDeque<Handle>,
    pub place: Place,
    pub health: HealthState,
    pub ejection: Ejection,
    /// The tasks and retries that are suspended until a stall ends.
    pub parked: Vec<Handle>,
    pub parked_retries: Vec<Handle>,
    /// Its attempts that a partition holds, oldest first. The load balancer still takes them for work in progress.
    pub held: VecDeque<Handle>,
    /// In a queue's partition, the messages and the dead letters that can be delivered.
    pub ready: VecDeque<Handle>,
    pub dead_letters: VecDeque<Handle>,
}

impl Instance {
    /// Whether health checks or passive ejection have taken it out of service.
    pub fn is_out(&self, now: SimTime) -> bool {
        self.health.is_out || self.ejection.is_out(now)
    }

    /// Suspends the task if the instance is frozen, and returns whether it did.
    pub fn parks(&mut self, task: Handle) -> bool {
        let is_frozen = self.clock.is_stopped();
        if is_frozen {
            self.parked.push(task);
        }
        is_frozen
    }

    pub fn deliverable(&mut self, source: Subscription) -> &mut VecDeque<Handle> {
        if source.is_dead_letters { &mut self.dead_letters } else { &mut self.ready }
    }
}

/// As in `Instance`, the fields that every request reads come first.
#[derive(Clone)]
#[repr(C, align(64))]
pub(super) struct ComponentState {
    pub instances: Vec<Instance>,
    /// The number of instances that receive work.
    pub serving: usize,
    pub workers: u64,
    pub max_connections: u64,
    /// The round-robin position for choosing an instance.
    pub next_instance: usize,
    /// A call may have to be refused or sent elsewhere, even while there is one instance.
    pub is_balanced: bool,
    pub writes_in_flight: usize,
    pub slowest: SimTime,
    /// `timing` draws arrival gaps and work times, and `chance` draws everything else.
    pub timing: Stream,
    pub drawn_ahead: DrawnAhead,
    pub meter: Meter,
    pub sampled: Meter,
    pub chance: Stream,
    /// The round-robin position for choosing a queue or partition to read.
    pub next_source: usize,
    pub users: Users,
    /// When the component last shed a request, and when its adaptive limit last rejected one.
    pub protected_at: [Option<SimTime>; 2],
    /// When its health checks last took an instance out, and last brought one back.
    pub health_changed_at: [Option<SimTime>; 2],
    pub arrivals: ArrivalRate,
    pub cache: CacheFill,
    pub replica: Replica<RequestId>,
    pub failover: FailoverState,
    pub stored: usize,
    pub dead_letters: u64,
    pub is_pull_due: bool,
    /// For an ordered queue, one for each partition.
    pub logs: Vec<PartitionLog>,
    pub is_commit_due: bool,
}

/// A client's rate since it last changed.
#[derive(Clone, Default)]
pub(super) struct ArrivalRate {
    pub base_rate: f64,
    pub rate: f64,
    /// The mean gap between arrivals, in nanoseconds.
    pub gap: f64,
    pub since: SimTime,
    pub sent: u64,
    pub epoch: u32,
}

impl ComponentState {
    pub fn new(component: &Component, design: &Design) -> Self {
        let seed = design.scenario.seed;
        let workers = component.workers.unwrap_or(u64::MAX);
        let (rules, capacity) = (&component.overload, workers as f64 / component.mean_work_seconds);
        let instance = |index| Instance {
            shed: rules.shed.map(|delay| Box::new(Shed::new(delay))),
            limit: rules.limit.map(|delay| Box::new(AdaptiveLimit::new(delay, capacity))),
            place: design.place(component, index),
            ..Instance::default()
        };
        let base_rate = component.client().map_or(0.0, |client| client.rate);
        let database = (component.role == Role::Database).then(|| component.database());
        Self {
            instances: (0..component.most_instances).map(instance).collect(),
            serving: component.instances,
            workers,
            max_connections: database.and_then(|database| database.max_connections).unwrap_or(u64::MAX),
            next_instance: 0,
            next_source: 0,
            meter: Meter::default(),
            sampled: Meter::default(),
            slowest: SimTime::ZERO,
            timing: Stream::new(seed, &["timing", &component.name]),
            drawn_ahead: DrawnAhead::new(component.endpoints.iter().map(|index| &design.endpoints[*index].work)),
            chance: Stream::new(seed, &["chance", &component.name]),
            users: Users::default(),
            protected_at: [None; 2],
            health_changed_at: [None; 2],
            arrivals: ArrivalRate { base_rate, ..ArrivalRate::default() },
            cache: CacheFill::default(),
            replica: Replica::default(),
            failover: FailoverState::default(),
            writes_in_flight: 0,
            stored: 0,
            dead_letters: 0,
            is_pull_due: false,
            is_balanced: component.most_instances > 1 || component.service().is_some_and(|it| it.panic_below.is_some()),
            logs: (0..component.instances)
                .filter(|_| component.is_ordered())
                .map(|_| PartitionLog::default())
                .collect(),
            is_commit_due: false,
        }
    }

    pub fn record(&mut self, has_succeeded: bool, latency: SimTime) {
        if has_succeeded {
            self.meter.succeeded += 1;
            self.meter.latency += u128::from(latency.0);
            self.slowest = self.slowest.max(latency);
        } else {
            self.meter.failed += 1;
        }
    }
}
