//! The event loop, which picks the next event and advances the clock. The submodules handle each kind of event.

mod attempts;
mod changes;
mod copies;
mod follow_up;
#[cfg(test)]
mod reference;
mod scans;
mod storage;
mod streams;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use self::attempts::Timer;
use self::changes::UnitChanges;
use self::follow_up::FollowUp;
use self::storage::StandbySpace;
use self::streams::Streams;
use super::channel::Channel;
use super::conditions::Conditions;
use super::frames::{FrameRecorder, LinkUsage};
use super::metrics::RunMetrics;
use super::outcome::{Outcome, RunRecord};
use super::policy::Policy;
use super::queue::{CopyJob, CopyQueue, QueuePosition};
use super::workload::{CopyUnit, Version, Workload};
use crate::base::{Problem, SimTime, limits};
use crate::lab;
use crate::labs::replication::scenario::{Design, Priority, Project};

/// Indices into the arrays that have one entry per direction.
const TO_STANDBY: usize = 0;
const TO_PRIMARY: usize = 1;

pub(crate) struct Engine {
    design: Design,
    workload: Workload,
    conditions: Conditions,
    now: SimTime,
    steps: usize,
    /// How many link periods, scenario events and writes have been processed.
    periods_begun: usize,
    events_done: usize,
    writes_done: usize,
    /// The next link period or scenario event, or else the end of the run.
    planned: ScheduledEvent,
    projects: Vec<ProjectState>,
    units: Vec<UnitState>,
    /// For each unit. It is empty if every write changes its whole unit.
    changes: Vec<UnitChanges>,
    /// What a failure would lose of all units now.
    at_risk: u128,
    streams: Streams,
    /// For each write, the unit's next version, or 0.
    successors: Vec<Version>,
    channels: [Channel<CopyJob>; 2],
    /// The time and project of each scheduled scan. An entry is stale unless it equals that project's `next_scan`.
    scans: BinaryHeap<Reverse<(SimTime, usize)>>,
    /// Copies that are starting, copies that have a timeout, and replaced copies that await reclaim. Each is in time
    /// order.
    handshakes: VecDeque<Timer>,
    timeouts: VecDeque<Timer>,
    reclaims: VecDeque<Reclaim>,
    /// Present if the standby has a capacity.
    storage: Option<StandbySpace>,
    /// Present once the run has ended with writes to follow.
    follow_up: Option<FollowUp>,
    /// When the link last comes back up, until the backlog has cleared.
    recovery: Option<SimTime>,
    recorder: FrameRecorder,
    record: RunRecord,
}

struct Reclaim {
    at: SimTime,
    unit: u32,
    bytes: u64,
}

struct ProjectState {
    policy: Policy,
    copies_at_once: u64,
    is_incremental: bool,
    /// What each copy spends before it sends, and how long it may take in all.
    start_up: SimTime,
    timeout: SimTime,
    queues: [CopyQueue; 2],
    /// Since when copies to the standby have waited without a break.
    queued_since: Option<SimTime>,
    /// How long a write that is pending at the end is followed, from when it was made.
    follows_for: Option<SimTime>,
    /// The units that the next scan must look at. No scan is scheduled while there are none, so idle scans cost
    /// nothing.
    to_scan: Vec<u32>,
    next_scan: Option<SimTime>,
    /// Just after the last scheduled scan, so that none runs twice.
    scans_from: SimTime,
}

/// All that a write or a landing needs of its unit, in one cache line.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct UnitState {
    table: u32,
    project: u32,
    is_on_primary: bool,
    latest: Version,
    latest_bytes: u64,
    /// The newest version that has been queued for the standby.
    queued: Version,
    is_on_standby: bool,
    landed: Version,
    landed_bytes: u64,
    /// The oldest version that has not landed, or 0 if all have.
    oldest_unlanded: Version,
    /// The position of the unit's last copy in each queue.
    positions: [QueuePosition; 2],
    /// The bytes that the unit adds to the backlog while it waits for a scan. They count only if `is_unscanned`.
    is_unscanned: bool,
    unscanned: u64,
    is_to_scan: bool,
    /// An incremental copy is under way. It must land before the next one starts.
    is_being_changed: bool,
}

impl UnitState {
    fn new(workload: &Workload, unit: &CopyUnit) -> Self {
        let (table, project) = (unit.table, workload.tables[unit.table as usize].project as u32);
        let absent = Self { table, project, ..Self::default() };
        let Some(bytes) = unit.initial else { return absent };
        Self { is_on_primary: true, latest_bytes: bytes, is_on_standby: true, landed_bytes: bytes, ..absent }
    }
}

/// Events at the same instant are handled in this order.
#[derive(Clone, Copy)]
enum EngineEvent {
    Landing(usize),
    CatchUp(Priority),
    End,
    LinkChange,
    Event,
    RateChange,
    Write,
    Scan,
    Handshake,
    Timeout,
    Reclaim,
    Deadline,
}

#[derive(Clone, Copy)]
struct ScheduledEvent {
    at: SimTime,
    event: EngineEvent,
}

impl lab::Engine for Engine {
    type Outcome = Outcome;

    fn progress(&self) -> f64 {
        (self.now.seconds() / self.design.scenario.duration.seconds()).min(1.0)
    }

    #[inline(never)]
    fn advance(&mut self, budget: usize) -> Result<bool, Problem> {
        for _ in 0..budget {
            let ScheduledEvent { at, event } = self.next();
            self.pass_time(at);
            match event {
                EngineEvent::Landing(direction) => self.land(direction),
                EngineEvent::CatchUp(priority) => self.channels[TO_STANDBY].pool_mut(priority).catch_up(self.now),
                EngineEvent::End if self.end() => return Ok(true),
                EngineEvent::End | EngineEvent::Deadline => {}
                EngineEvent::LinkChange => {
                    let period = self.conditions.period(self.periods_begun);
                    self.channels
                        .iter_mut()
                        .for_each(|channel| channel.set_capacity(period.capacity, period.link_capacity));
                    self.periods_begun += 1;
                    self.schedule_next();
                }
                EngineEvent::Event => {
                    self.event();
                    self.schedule_next();
                }
                EngineEvent::RateChange => self.change_rates(),
                EngineEvent::Write => self.write(),
                EngineEvent::Scan => self.scheduled_scan(),
                EngineEvent::Handshake => self.end_handshake(),
                EngineEvent::Timeout => self.time_out(),
                EngineEvent::Reclaim => self.reclaim(),
            }
            if self.follow() {
                return Ok(true);
            }
            self.steps += 1;
            if self.steps > limits::EVENTS.most {
                return Err(limits::EVENTS.passed());
            }
        }
        limits::EVENTS.check(self.stream_events()).map(|()| false)
    }

    fn finish(mut self) -> Outcome {
        self.record.timed_copies = self.timed_copies();
        self.record.ended_at = self.now;
        self.channels[TO_STANDBY].shares();
        for (levels, priority) in self.record.levels.iter_mut().zip(Priority::ALL) {
            *levels = std::mem::take(&mut self.channels[TO_STANDBY].pool_mut(*priority).levels);
        }
        self.end_follow_up();
        self.recorder.finish(&mut self.record);
        Outcome::new(self.design, self.workload, self.conditions, self.record)
    }
}

impl Engine {
    pub fn new(design: Design) -> Result<Self, Problem> {
        let scenario = &design.scenario;
        let workload = Workload::new(&design)?;
        let conditions = Conditions::of_run(&design);
        let projects = scenario.project.iter().enumerate().map(|(index, project)| ProjectState {
            policy: Policy::initial(&design, project),
            copies_at_once: design.copies_at_once(project),
            is_incremental: !project.is_maxcompute(),
            start_up: design.copy_start_up(project),
            timeout: project.copy_timeout.unwrap_or(SimTime::NEVER),
            queues: Default::default(),
            queued_since: None,
            follows_for: design.follows_for(index),
            to_scan: Vec::new(),
            next_scan: None,
            scans_from: SimTime::ZERO,
        });
        let knows_changes = scenario.project.iter().any(Project::knows_changes);
        let mut engine = Self {
            now: SimTime::ZERO,
            steps: 0,
            periods_begun: 0,
            events_done: 0,
            writes_done: 0,
            planned: ScheduledEvent { at: SimTime::ZERO, event: EngineEvent::LinkChange },
            projects: projects.collect(),
            units: workload.units.iter().map(|unit| UnitState::new(&workload, unit)).collect(),
            changes: vec![UnitChanges::default(); if knows_changes { workload.units.len() } else { 0 }],
            at_risk: 0,
            streams: Streams::default(),
            successors: vec![0; workload.writes.len()],
            channels: [(); 2].map(|()| Channel::new(scenario.project.len())),
            scans: BinaryHeap::new(),
            handshakes: VecDeque::new(),
            timeouts: VecDeque::new(),
            reclaims: VecDeque::new(),
            storage: (scenario.standby.capacity)
                .map(|capacity| StandbySpace::new(capacity, workload.units.len(), scenario.project.len())),
            follow_up: None,
            recovery: conditions.last_recovery(),
            recorder: FrameRecorder::new(scenario.duration),
            record: RunRecord {
                landed_at: vec![SimTime::NEVER; workload.writes.len()],
                metrics: RunMetrics::new(&workload),
                ..RunRecord::default()
            },
            design,
            workload,
            conditions,
        };
        (0..engine.projects.len()).for_each(|project| engine.set_class(project));
        engine.begin_streams();
        engine.begin_storms()?;
        while engine.writes_done < engine.workload.seeds {
            engine.write();
        }
        Ok(engine)
    }

    fn next(&mut self) -> ScheduledEvent {
        let mut first = ScheduledEvent { at: SimTime::NEVER, event: EngineEvent::End };
        let mut offer = |at: SimTime, event| {
            if at < first.at {
                first = ScheduledEvent { at, event };
            }
        };
        offer(self.channels[TO_STANDBY].shares().next_landing, EngineEvent::Landing(TO_STANDBY));
        offer(self.channels[TO_PRIMARY].shares().next_landing, EngineEvent::Landing(TO_PRIMARY));
        if !self.streams.is_empty() {
            for (pool, priority) in self.channels[TO_STANDBY].pools().iter().zip(Priority::ALL) {
                offer(pool.next_catch_up, EngineEvent::CatchUp(*priority));
            }
        }
        offer(self.planned.at, self.planned.event);
        offer(self.streams.next_change, EngineEvent::RateChange);
        self.workload.writes.get(self.writes_done).inspect(|write| offer(write.at, EngineEvent::Write));
        self.scans.peek().inspect(|Reverse((at, _))| offer(*at, EngineEvent::Scan));
        self.handshakes.front().inspect(|handshake| offer(handshake.at, EngineEvent::Handshake));
        self.timeouts.front().inspect(|timeout| offer(timeout.at, EngineEvent::Timeout));
        self.reclaims.front().inspect(|reclaim| offer(reclaim.at, EngineEvent::Reclaim));
        self.follow_up.as_ref().inspect(|follow_up| offer(follow_up.next.deadline, EngineEvent::Deadline));
        first
    }

    fn schedule_next(&mut self) {
        let end = self.follow_up.as_ref().map_or(self.design.scenario.duration, |_| SimTime::NEVER);
        let period = self.conditions.start_of(self.periods_begun).map(|from| (from, EngineEvent::LinkChange));
        let event = self.design.event(self.events_done).map(|(_, event)| (event.at.0, EngineEvent::Event));
        let next = period.into_iter().chain(event).min_by_key(|(at, _)| *at);
        let (at, event) = next.filter(|(at, _)| *at < end).unwrap_or((end, EngineEvent::End));
        self.planned = ScheduledEvent { at, event };
    }

    fn pass_time(&mut self, until: SimTime) {
        if self.follow_up.is_none() {
            self.record_until(until);
        }
        if until > self.now {
            if self.storage.as_ref().is_some_and(|storage| storage.is_full(self.record.metrics.total.stored())) {
                self.record.full_at.get_or_insert(self.now);
            }
            self.channels.iter_mut().for_each(|channel| channel.advance(until));
            self.now = until;
        }
    }

    fn record_until(&mut self, until: SimTime) {
        let has_streams_behind = !self.streams.is_empty() && self.count_streams_behind();
        if self.record.metrics.total.unsynced == 0
            && let Some(recovery) = self.recovery.take_if(|recovery| *recovery <= self.now)
        {
            self.record.outage_catch_up = Some(self.now - recovery);
        }
        if until == self.now {
            return;
        }
        let [forward, reverse] = self.channels.each_mut().map(|channel| *channel.shares());
        let (carried, period) = ([forward.carried, reverse.carried], self.periods_begun - 1);
        let usage = LinkUsage { period, carried, streamed: forward.streamed, wasted: forward.wasted };
        // A stream's backlog changes all the time, so it is recorded in parts.
        let part = if has_streams_behind { self.recorder.finest_step() } else { SimTime::NEVER };
        let mut from = self.now;
        while from < until {
            let to = until.min(from + part);
            let stream_backlog = if has_streams_behind { self.note_unsent([from, to]) } else { 0 };
            self.record.most_at_risk.offer(self.at_risk, from, to);
            let (period, total) = (self.conditions.period(usage.period), &self.record.metrics.total);
            if self.recorder.hold(from, to, usage, period, total, stream_backlog).is_starved {
                self.record.starved += to - from;
            }
            from = to;
        }
    }
}
