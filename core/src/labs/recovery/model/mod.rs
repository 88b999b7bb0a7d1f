//! A discrete-event simulation of requests that pass through clients, services, caches, databases, queues and
//! consumers, while faults break those components and protections respond.
//!
//! ```text
//! client ─▶ task ─▶ call ─▶ leg ─▶ attempt ─▶ admission ─▶ task (waits, works, calls) ─▶ effect ─▶ reply
//!                    │       │                                                            │
//!         fallback, buffer,  retry, breaker,                                  queue: message ─▶ consumer's task
//!         standby            pool, timeout, deadline
//! ```
//!
//! A *task* is work in one instance: a client's request, a call being served, a delivery, a buffer's forwarder, or a
//! *branch*, which makes one call for a task that makes several at once or in turn.
//! A *leg* is one route of a call, such as its fallback, and an *attempt* is a leg in progress. Tasks, attempts and
//! messages each hold a reference to their request, whose ledger records close when the last reference is released.
//!
//! # Units
//!
//! Time is in whole nanoseconds, rates are per second, and probabilities run from 0 to 1. Requests have no size.
//!
//! # Assumptions
//!
//! - The system starts empty and healthy, with warm caches. The same scenario and seed always give the same run.
//! - An instance serves tasks in arrival order with a set number of workers, which do not slow each other down.
//! - A task does its own work first, and then makes its calls. It keeps its worker until they end.
//! - The network adds a fixed time to each attempt, and has no bandwidth limit.
//! - A database has one primary and one replica with a fixed lag, and fails over at most once.
//! - Work goes on after its caller times out, unless the component is set to cancel it.

mod actions;
mod admission;
mod attempts;
mod balancer;
mod branches;
mod broker;
mod buffers;
mod calendar;
mod calls;
mod clients;
mod consumers;
mod cooldown;
mod defaults;
mod faults;
mod health;
mod network;
mod outcome;
mod partitions;
mod prelude;
mod signals;
mod state;
mod work;

use std::collections::VecDeque;

pub(crate) use outcome::{Metrics, Outcome, PendingFailover};
pub(crate) use prelude::Prelude;

use self::calendar::{Calendar, Event};
use self::cooldown::CooldownProgress;
use self::network::HeldPacket;
use self::outcome::FinalState;
use self::state::{
    Attempt, CallState, ClientRequest, ComponentState, DetectorState, FaultState, LegState, QueuedMessage, Reply, Task,
};
use super::Analysis;
use super::design::{Call, CallerPool, Design, Leg};
use super::mechanism::{DedupStore, Pool};
use super::scenario::ErrorKind;
use super::slab::{Handle, Slab};
use super::telemetry::{Failure, LogEvent, TraceLog, TraceStep};
use crate::base::random::Stream;
use crate::base::{Path, Problem, SimTime, limits};
use crate::lab;

/// The number of events between two sweeps of the calendar, and between two checks of the limits.
const SWEEP_EVERY: usize = 64;

pub(crate) struct Simulation {
    design: Design,
    engine: Engine,
    /// Taken when the duration is up, and the cooldown begins.
    snapshot: Option<FinalState>,
    /// The duration, or the end of a prelude.
    stop: SimTime,
}

impl Simulation {
    pub fn new(design: Design) -> Self {
        let mut engine = Engine::new(&design);
        engine.schedule(&design);
        Self { stop: design.duration(), design, engine, snapshot: None }
    }
}

impl lab::Engine for Simulation {
    type Outcome = Analysis;

    #[inline(never)]
    fn advance(&mut self, budget: usize) -> Result<bool, Problem> {
        let Self { design, engine, snapshot, stop } = self;
        for _ in 0..budget {
            if let Some(immediate) = engine.immediate.pop_front() {
                engine.run_immediate(design, immediate);
            } else if snapshot.is_some() {
                if !engine.run_on(design) {
                    return Ok(true);
                }
            } else if let Some((at, event)) = engine.calendar.next_before(*stop, |it| engine.attempts.holds(it)) {
                engine.run_event(design, at, event)?;
            } else if *stop < design.duration() {
                return Ok(true);
            } else {
                *snapshot = Some(engine.end(design));
            }
        }
        Ok(engine.trace.as_ref().is_some_and(|trace| trace.is_over))
    }

    fn progress(&self) -> f64 {
        (self.engine.now.seconds() / self.design.duration().seconds()).min(1.0)
    }

    fn finish(self) -> Analysis {
        let Self { design, mut engine, snapshot, .. } = self;
        let snapshot = snapshot.unwrap_or_else(|| engine.end(&design));
        let cooldown = engine.cooldown(&design);
        Analysis::of(Outcome::new(design, snapshot, cooldown))
    }
}

/// An event that follows from another at the same instant. Queueing these keeps a long call chain off the stack.
#[derive(Clone)]
enum Immediate {
    Reply(Handle, Result<Reply, Failure>),
    /// A task goes on to its next call.
    Proceed(Handle),
    /// An attempt has obtained a pooled connection.
    Send(Handle),
    /// An attempt that a partition held goes on to its target.
    Receive(Handle),
    /// A consumer looks for messages.
    Pull(usize),
}

#[derive(Clone, Default)]
struct Engine {
    now: SimTime,
    calendar: Calendar,
    immediate: VecDeque<Immediate>,
    events: usize,
    events_now: usize,
    requests: Slab<ClientRequest>,
    tasks: Slab<Task>,
    attempts: Slab<Attempt>,
    messages: Slab<QueuedMessage>,
    /// The number of messages that are in buffers or await a commit, and of writes that replicas lacked at the last sample.
    buffered: usize,
    unreplicated: usize,
    components: Vec<ComponentState>,
    /// These three are indexed by leg, pool or call, and then by the caller's instance.
    legs: Vec<Vec<LegState>>,
    pools: Vec<Vec<Pool<Handle>>>,
    calls: Vec<Vec<CallState>>,
    jitter: Vec<Stream>,
    faults: Vec<FaultState>,
    detectors: Vec<DetectorState>,
    /// The number of partition faults that are on, and the requests and replies that they hold up.
    network_cuts: usize,
    held: Vec<HeldPacket>,
    /// Until some instance has stalled, no task needs to look at its clock.
    has_stalled: bool,
    dedup: DedupStore,
    metrics: Metrics,
    trace: Option<TraceLog>,
    progress: CooldownProgress,
}

impl Engine {
    fn new(design: &Design) -> Self {
        let (seed, name) = (design.scenario.seed, |component: usize| design.components[component].name.as_str());
        let instances = |component: usize| 0..design.components[component].most_instances;
        let pools = |pool: &CallerPool| instances(pool.owner).map(|_| Pool::new(pool.rule.size)).collect();
        let calls = |call: &Call| instances(call.from).map(|_| CallState::default()).collect();
        let jitter = |leg: &Leg| Stream::new(seed, &["jitter", name(leg.from), name(leg.to)]);
        Self {
            components: design.components.iter().map(|component| ComponentState::new(component, design)).collect(),
            legs: design.legs.iter().map(|leg| instances(leg.from).map(|_| LegState::new(leg)).collect()).collect(),
            pools: design.pools.iter().map(pools).collect(),
            calls: design.calls.iter().map(calls).collect(),
            jitter: design.legs.iter().map(jitter).collect(),
            detectors: (0..design.detectors.len()).map(|detector| DetectorState::new(design, detector)).collect(),
            metrics: Metrics::new(design),
            trace: design.traced.map(TraceLog::of),
            ..Self::default()
        }
    }

    fn add_faults(&mut self, design: &Design) {
        self.faults = (0..design.faults.len()).map(|fault| FaultState::new(design, fault)).collect();
        self.metrics.fault_ends = vec![None; design.faults.len()];
        for (index, fault) in (0..).zip(&design.faults) {
            self.calendar.add(fault.from, Event::FaultStarts(index));
            self.calendar.add(fault.until.unwrap_or(SimTime::NEVER), Event::FaultEnds(index));
        }
    }

    fn schedule(&mut self, design: &Design) {
        self.calendar.add(self.metrics.step, Event::Sample);
        self.add_faults(design);
        (0..).zip(&design.scenario.event).for_each(|(index, event)| self.calendar.add(event.at, Event::Action(index)));
        for (index, detector) in (0..).zip(&design.detectors) {
            self.calendar.add(detector.every, Event::Detector(index));
        }
        for (component, fields) in design.components.iter().enumerate() {
            if let Some(rule) = fields.health() {
                (0..fields.most_instances).for_each(|instance| self.await_check(rule.every, component, instance));
            }
            self.start_client(design, component);
            self.rebalance(design, component);
        }
    }

    #[inline(always)]
    fn run_immediate(&mut self, design: &Design, immediate: Immediate) {
        match immediate {
            Immediate::Reply(attempt, reply) => self.end_try(design, attempt, reply),
            Immediate::Proceed(task) => self.proceed(design, task),
            Immediate::Send(attempt) => self.send(design, attempt),
            Immediate::Receive(attempt) => self.receive(design, attempt),
            Immediate::Pull(consumer) => self.pull(design, consumer),
        }
    }

    #[inline(always)]
    fn run_event(&mut self, design: &Design, at: SimTime, event: Event) -> Result<(), Problem> {
        self.events_now = if at == self.now { self.events_now + 1 } else { 1 };
        (self.now, self.events) = (at, self.events + 1);
        self.handle_event(design, event);
        if self.events.is_multiple_of(SWEEP_EVERY) {
            self.sweep();
            self.check_limits(design)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn handle_event(&mut self, design: &Design, event: Event) {
        match event {
            Event::Sample => {
                self.sample(design);
                self.calendar.add(self.now + self.metrics.step, Event::Sample);
            }
            Event::FaultStarts(fault) => self.start_fault(design, fault as usize),
            Event::FaultEnds(fault) => self.end_fault(design, fault as usize),
            Event::Action(action) => self.act(design, action as usize),
            Event::Restarted { component, instance } => {
                self.finish_restart(design, component as usize, instance as usize)
            }
            Event::Failover { component } => self.fail_over(design, component as usize),
            Event::Rebalance(queue) => self.rebalance(design, queue as usize),
            Event::Commit(queue) => self.commit_offsets(design, queue as usize),
            Event::Detector(detector) => self.read_detector(design, detector as usize),
            Event::HealthCheck { component, instance, round } => {
                self.check_health(design, component as usize, instance as usize, round)
            }
            Event::TaskDone(task) => self.end_work(design, task),
            Event::AttemptArrives(attempt) => self.receive(design, attempt),
            Event::AbandonedArrives(attempt) => self.receive_abandoned(design, attempt),
            Event::AttemptTimesOut(attempt) => self.time_out(design, attempt),
            Event::MessageUnlocks { message, delivery } => self.unlock(design, message, delivery),
            Event::MessageExpires(message) => self.expire_up_to(design, message),
            Event::RetryDue(attempt) => self.retry(design, attempt),
            Event::Forward { call, instance } => self.forward(design, call as usize, instance as usize),
            Event::Arrival { client, epoch } => self.arrive(design, client as usize, epoch),
        }
    }

    fn sweep(&mut self) {
        self.calendar.sweep(|event| match event {
            Event::TaskDone(task) => self.tasks.holds(task),
            Event::AttemptTimesOut(attempt) => self.attempts.holds(attempt),
            Event::MessageUnlocks { message, .. } | Event::MessageExpires(message) => self.messages.holds(message),
            _ => true,
        });
    }

    fn check_limits(&self, design: &Design) -> Result<(), Problem> {
        let kept = self.messages.len() + self.buffered + self.unreplicated;
        let live = (self.tasks.len().max(self.attempts.len()) + kept).max(self.metrics.ledger.open_records());
        if live > limits::LIVE.most {
            let hint = say!(
                "Requests arrive faster than they finish. Lower the rate or the retries, or set a queue limit.",
                "请求到达的速度超过了完成的速度。请降低请求速率或重试次数，或限制排队数量。"
            );
            Err(self.runaway(design, &limits::LIVE).hint(hint))
        } else if self.events_now > limits::EVENTS_AT_ONCE.most {
            let hint = say!(
                "Something repeats without taking any time. Set a retry delay, a think time or a processing time.",
                "有操作在不耗时地反复执行。请给重试加上间隔、给用户加上思考时间，或给处理设定耗时。"
            );
            Err(self.runaway(design, &limits::EVENTS_AT_ONCE).hint(hint))
        } else if self.events > limits::EVENTS.most {
            let hint = say!("Shorten the run, or lower the rate.", "请缩短模拟时长或降低请求速率。");
            Err(self.runaway(design, &limits::EVENTS).hint(hint))
        } else {
            Ok(())
        }
    }

    #[cold]
    fn runaway(&self, design: &Design, limit: &limits::Limit) -> Problem {
        let busiest = design.components.iter().zip(&self.components).max_by_key(|(_, state)| state.meter.offered);
        let (name, path) = busiest.map_or(("", Path::default()), |(found, _)| (&found.name, found.path.clone()));
        let place = say!(
            "The run was stopped at {at}. The busiest component was “{name}”.",
            "模拟在 {at}处停止，此时最忙的组件是“{name}”。",
            at = self.now,
            name
        );
        Problem::new(place.then(limit.passed().message)).at(path)
    }

    /// Creates a failure, and counts it against the component where it begins.
    #[cold]
    fn error(&mut self, kind: ErrorKind, origin: usize) -> Failure {
        let count = &mut self.components[origin].meter.errors[kind as usize];
        *count += 1;
        if *count == 1 && kind != ErrorKind::Everyday {
            self.note(origin, LogEvent::Error(kind));
        }
        if !kind.is_expected() {
            self.metrics.journal.last_error = Some(self.now);
        }
        Failure { kind, origin: origin as u32 }
    }

    #[cold]
    fn note(&mut self, component: usize, what: LogEvent) {
        self.metrics.journal.write(self.now, component, what, 0.0);
    }

    #[inline(always)]
    fn trace(&mut self, request: Handle, component: usize, step: TraceStep) {
        if let Some(trace) = &mut self.trace {
            std::hint::cold_path();
            trace.add(self.requests[request].id.number, self.now, component, step);
        }
    }
}
