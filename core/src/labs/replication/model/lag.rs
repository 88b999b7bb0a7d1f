//! RPO and the other statistics that are worked out after the run: those of tables, projects, streams and the whole.

use std::ops::Range;

use super::fluids::{LevelChange, on_link};
use super::metrics::{CopyStats, WriteDelay};
use super::outcome::Outcome;
use super::replay::{ReplayState, StreamReplay};
use super::rpo::{self, RpoRecorder, RpoSegment, RpoStats};
use super::workload::UnitWrite;
use crate::base::{BitRate, SimTime};

/// A replay is saved this many times over the run, so that one to any instant starts near it.
const CHECKPOINTS: u64 = 32;

/// What a stream's replay shows besides its statistics.
pub(crate) struct StreamOutcome {
    /// When an empty standby had the stream's database. It is 0 if the standby started full.
    pub seeded_at: Option<SimTime>,
    /// The longest that the standby would have needed to apply what it had received, and when that was.
    pub longest_to_apply: SimTime,
    pub most_unapplied_at: SimTime,
    checkpoints: Vec<(SimTime, ReplayState)>,
}

impl Outcome {
    pub(super) fn measure_lag(&mut self) {
        let (duration, mut over_goal) = (self.design.scenario.duration, Vec::new());
        self.measure_projects(&mut over_goal);
        let mut streams = Vec::new();
        for index in 0..self.design.streams().len() {
            let curve = self.measure_stream(index, &mut over_goal);
            if !curve.is_empty() {
                streams = rpo::higher([&streams, &curve]);
            }
        }
        if !streams.is_empty() {
            self.curve = Some(rpo::higher([&self.segments().collect::<Vec<_>>(), &streams]));
        }
        self.stream_curve = streams;
        let mut whole = RpoRecorder::default();
        self.segments().for_each(|segment| whole.push(segment));
        let mut systems = self.design.systems().enumerate();
        let has_goal = systems.any(|(index, system)| system.is_protected && self.design.rpo_goal(index).is_some());
        self.record.metrics.total.rpo =
            RpoStats { over_goal: has_goal.then(|| rpo::union(over_goal)), ..whole.read(duration, None) };
    }

    fn measure_projects(&mut self, over_goal: &mut Vec<Range<SimTime>>) {
        let duration = self.design.scenario.duration;
        let goals: Vec<_> = (0..self.design.projects().len()).map(|index| self.design.rpo_goal(index)).collect();
        let mut projects = vec![RpoRecorder::default(); goals.len()];
        let mut tables = vec![RpoRecorder::default(); self.workload.tables.len()];
        for (index, (write, landed_at)) in self.landings().enumerate() {
            let project = self.workload.tables[write.table as usize].project;
            if index < self.workload.seeds {
                tables[write.table as usize].seed(landed_at);
                projects[project].seed(landed_at);
                over_goal.extend(goals[project].map(|_| SimTime::ZERO..landed_at));
            }
            tables[write.table as usize].add(write.at, landed_at);
            over_goal
                .extend(projects[project].add(write.at, landed_at).and_then(|segment| segment.over(goals[project]?)));
        }
        let metrics = &mut self.record.metrics;
        for ((stats, recorder), goal) in metrics.systems.iter_mut().zip(projects).zip(&goals) {
            stats.rpo = recorder.read(duration, *goal);
        }
        for ((stats, recorder), table) in metrics.tables.iter_mut().zip(tables).zip(&self.workload.tables) {
            stats.rpo = recorder.read(duration, goals[table.project]);
        }
    }

    /// Adds the stream's statistics to those of the systems and the whole, and returns its RPO curve.
    fn measure_stream(&mut self, index: usize, over_goal: &mut Vec<Range<SimTime>>) -> Vec<RpoSegment> {
        let (design, duration) = (&self.design, self.design.scenario.duration);
        let (system, stream) = (design.system_of_stream(index), &design.streams()[index]);
        let (mut replay, mut curve, goal) = (self.start_replay(index), Vec::new(), design.rpo_goal(system));
        let mut checkpoints = vec![(SimTime::ZERO, replay.state)];
        for at in (0..CHECKPOINTS).rev().map(|left| duration - SimTime(duration.0 / CHECKPOINTS * left)) {
            replay.run(at, SimTime::NEVER, &mut |segment| curve.push(segment));
            checkpoints.push((at, replay.state));
        }
        let ReplayState { seeded_at, most_unapplied_at, .. } = replay.state;
        let outcome = StreamOutcome {
            seeded_at,
            longest_to_apply: replay.longest_time_to_apply(),
            most_unapplied_at,
            checkpoints,
        };

        let (mut recorder, mut peak) =
            (RpoRecorder::default(), WriteDelay { system: system as u32, ..Default::default() });
        recorder.seed(seeded_at.unwrap_or(duration));
        over_goal.extend(goal.map(|_| SimTime::ZERO..seeded_at.unwrap_or(duration)));
        for segment in &curve {
            recorder.push(*segment);
            over_goal.extend(goal.and_then(|goal| segment.over(goal)));
            peak.take_in(*segment, duration);
        }
        let judge = |peak: WriteDelay, replay: &StreamReplay, end| {
            let has_landed = peak.landed_at < end || replay.oldest() > peak.written_at + SimTime::SECOND;
            (peak.age() > SimTime::ZERO).then_some(WriteDelay { has_landed, ..peak })
        };
        let worst = judge(peak, &replay, duration);
        let followed = design.follows_for(system).filter(|_| self.record.ended_at > duration).and_then(|time| {
            let end = self.record.ended_at.min(duration + time);
            replay.run(end, duration, &mut |segment| peak.take_in(segment, duration));
            judge(peak, &replay, end)
        });

        let (backlog, written) = (self.record.stream_backlogs[index], design.rates[index].written(duration));
        let bytes = |amount: f64| amount.round() as u128;
        let unsynced_time = curve.iter().map(|segment| (segment.until - segment.from).0).sum::<u64>() as f64;
        let mut stats = CopyStats::default();
        stats.sent = bytes(design.starting_backlog(stream) + written / stream.compression - backlog.now);
        stats.changed = bytes(design.starting_backlog(stream) * stream.compression + written);
        (stats.backlog, stats.backlog_max) = (bytes(backlog.now), bytes(backlog.most));
        (stats.live, stats.stored_max) = (stream.bytes(), stream.bytes());
        (stats.unsynced_time, stats.unsynced_share_max) = (unsynced_time, unsynced_time.min(1.0));
        (stats.worst, stats.followed, stats.rpo) = (worst, followed, recorder.read(duration, goal));
        let metrics = &mut self.record.metrics;
        metrics.total.add_counts(&stats);
        metrics.total.backlog += stats.backlog;
        metrics.systems.push(stats);
        self.streams.push(outcome);
        curve
    }

    fn start_replay(&self, stream: usize) -> StreamReplay<'_> {
        StreamReplay::new(&self.design, &self.record.levels[self.design.streams()[stream].priority as usize], stream)
    }

    /// The worst RPO that a stream would have in this run if it could only ever be sent at this rate.
    pub fn rpo_at_rate(&self, stream: usize, rate: BitRate) -> SimTime {
        let (levels, mut worst) = ([LevelChange { at: SimTime::ZERO, level: on_link(rate, 1.0) }], SimTime::ZERO);
        let mut note = |segment: RpoSegment| worst = worst.max(segment.ages[1]);
        StreamReplay::new(&self.design, &levels, stream).run(self.design.scenario.duration, SimTime::NEVER, &mut note);
        worst
    }

    /// A stream's progress at an instant of the run.
    pub fn replay(&self, stream: usize, at: SimTime) -> StreamReplay<'_> {
        let (mut replay, saved) = (self.start_replay(stream), &self.streams[stream].checkpoints);
        replay.state = saved[saved.partition_point(|(time, _)| *time <= at) - 1].1;
        replay.run(at, SimTime::NEVER, &mut drop);
        replay
    }

    /// Each write, with when it landed or else the end of the run.
    pub(super) fn landings(&self) -> impl Iterator<Item = (&UnitWrite, SimTime)> {
        self.workload.writes.iter().zip(self.record.landed_at.iter().map(|at| self.design.scenario.duration.min(*at)))
    }

    /// The RPO curve of all systems together.
    pub fn segments(&self) -> impl Iterator<Item = RpoSegment> {
        let (mut covered, writes) = (SimTime::ZERO, if self.curve.is_some() { 0 } else { usize::MAX });
        let of_write = move |(write, landed_at): (&UnitWrite, _)| RpoSegment::next(&mut covered, write.at, landed_at);
        self.landings().take(writes).filter_map(of_write).chain(self.curve.iter().flatten().copied())
    }

    /// RPO at each of these times, which must be in order.
    pub fn rpo_at(&self, times: impl Iterator<Item = SimTime>) -> Vec<SimTime> {
        let mut segments = self.segments().peekable();
        let at = |at| {
            while segments.next_if(|segment| segment.until <= at).is_some() {}
            segments.peek().filter(|segment| segment.from <= at).map_or(SimTime::ZERO, |segment| segment.age_at(at))
        };
        times.map(at).collect()
    }
}

impl WriteDelay {
    /// Becomes the byte of a stream that is oldest within this segment, if that is older. Bytes written after `end` do
    /// not count.
    fn take_in(&mut self, segment: RpoSegment, end: SimTime) {
        if segment.ages[0].max(segment.ages[1]) <= self.age() {
            return;
        }
        let written = [segment.from - segment.ages[0], segment.until - segment.ages[1]];
        let share = ((end - written[0]).0 as f64 / (written[1] - written[0]).0 as f64).min(1.0);
        let last =
            segment.until.min(segment.from + SimTime(((segment.until - segment.from).0 as f64 * share).ceil() as u64));
        for at in [segment.from, last] {
            if segment.age_at(at) > self.age() {
                let written_at = at - segment.age_at(at);
                *self = Self { written_at, queued_at: written_at, landed_at: at, ..*self };
            }
        }
    }
}
