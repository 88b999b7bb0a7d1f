//! The state of the link and the standby over time, for the charts and the picture. A run with few changes is recorded
//! exactly, and any other in a fixed number of equal frames.

use serde::{Deserialize, Serialize};

use super::conditions::{Bottleneck, LinkPeriod};
use super::metrics::CopyStats;
use super::outcome::RunRecord;
use crate::base::{Bytes, SimTime};

/// The number of equal frames, which gives one per minute in a run of one day.
const COUNT: usize = 1440;

/// Rates are in bits per second. If a frame spans changes, its rates are means and its other fields are worst values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Frame {
    /// A frame lasts until the next one begins.
    pub from: SimTime,
    pub bandwidth: f64,
    /// The part of the bandwidth that replication may use.
    pub capacity: f64,
    /// Replication to the standby: copies that it needs, and copies that it will throw away.
    pub useful: f64,
    pub wasted: f64,
    /// The part of `useful` that is log streams.
    pub streamed: f64,
    /// Replication from the standby, which is always thrown away.
    pub reverse: f64,
    /// What other traffic gets, to the standby and from it.
    pub other: f64,
    pub other_reverse: f64,
    pub is_down: bool,
    pub is_starved: bool,
    pub backlog: Bytes,
    pub unsynced_share: f64,
    pub live: Bytes,
    pub stored: Bytes,
}

/// All that the rates of a frame depend on.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct LinkUsage {
    pub period: usize,
    /// Bits per second to the standby and from it.
    pub carried: [u64; 2],
    pub streamed: u64,
    pub wasted: f64,
}

#[derive(Default)]
pub(super) struct FrameRecorder {
    /// The latest state, which is not stored yet.
    current: Frame,
    usage: Option<LinkUsage>,
    /// One frame per change. It becomes `None` once there are more than `COUNT`.
    exact: Option<Vec<Frame>>,
    equal: Vec<Frame>,
    duration: SimTime,
    /// Where the last of `equal` ends, and one over its length.
    end: SimTime,
    per_nanosecond: f64,
}

impl FrameRecorder {
    pub fn new(duration: SimTime) -> Self {
        Self { exact: Some(Vec::new()), duration, ..Self::default() }
    }

    /// A change that is shorter than this would hardly show.
    pub fn finest_step(&self) -> SimTime {
        SimTime(self.duration.0 / (COUNT / 2) as u64)
    }

    /// Records how things stand from `now` until `until`. Each call starts where the last ended.
    pub fn hold(
        &mut self,
        now: SimTime,
        until: SimTime,
        usage: LinkUsage,
        period: &LinkPeriod,
        total: &CopyStats,
        stream_backlog: u128,
    ) -> &Frame {
        // Within one of the equal frames, steps with the same usage are stored as one.
        if self.usage != Some(usage) || self.exact.is_some() || until > self.end {
            self.store(self.current, now);
            (self.current, self.usage) = (Frame::new(now, usage, period), Some(usage));
        }
        let backlog = Bytes(total.backlog + stream_backlog);
        self.current.worsen(backlog, total.unsynced_share(), Bytes(total.live), Bytes(total.stored()));
        &self.current
    }

    fn store(&mut self, state: Frame, until: SimTime) {
        if let Some(exact) = self.exact.as_mut().filter(|_| until > state.from) {
            if exact.last().is_none_or(|last| *last != Frame { from: last.from, ..state }) {
                exact.push(state);
            }
            self.exact.take_if(|exact| exact.len() > COUNT);
        }
        let mut now = state.from;
        while now < until {
            if now == self.end {
                self.equal.push(Frame { from: now, ..Frame::default() });
                self.end = SimTime((u128::from(self.duration.0) * self.equal.len() as u128 / COUNT as u128) as u64);
                self.per_nanosecond = 1.0 / (self.end - now).0 as f64;
            }
            let end = until.min(self.end);
            if let Some(frame) = self.equal.last_mut() {
                frame.absorb(&state, (end - now).0 as f64 * self.per_nanosecond);
            }
            now = end;
        }
    }

    /// Moves the frames into the run's record.
    pub fn finish(mut self, record: &mut RunRecord) {
        self.store(self.current, self.duration);
        record.frame_length = self.exact.is_none().then_some(SimTime(self.duration.0 / COUNT as u64));
        record.frames = self.exact.unwrap_or(self.equal);
    }
}

impl Frame {
    fn new(from: SimTime, usage: LinkUsage, period: &LinkPeriod) -> Self {
        let is_down = period.limit == Bottleneck::Outage;
        let left_for_other = |carried| if is_down { 0 } else { period.other.0.min(period.bandwidth.0 - carried) };
        let other = usage.carried.map(left_for_other);
        let wasted = usage.wasted.min(usage.carried[0] as f64);
        Self {
            from,
            bandwidth: period.bandwidth.0 as f64,
            capacity: period.link_capacity.0.min(period.capacity.0 + usage.streamed) as f64,
            useful: usage.carried[0] as f64 - wasted,
            wasted,
            streamed: usage.streamed as f64,
            reverse: usage.carried[1] as f64,
            other: other[0] as f64,
            other_reverse: other[1] as f64,
            is_down,
            is_starved: !is_down && other.iter().any(|got| *got < period.other.0),
            ..Self::default()
        }
    }

    fn absorb(&mut self, state: &Self, weight: f64) {
        self.bandwidth += state.bandwidth * weight;
        self.capacity += state.capacity * weight;
        self.useful += state.useful * weight;
        self.wasted += state.wasted * weight;
        self.streamed += state.streamed * weight;
        self.reverse += state.reverse * weight;
        self.other += state.other * weight;
        self.other_reverse += state.other_reverse * weight;
        self.is_down |= state.is_down;
        self.is_starved |= state.is_starved;
        self.worsen(state.backlog, state.unsynced_share, state.live, state.stored);
    }

    fn worsen(&mut self, backlog: Bytes, unsynced_share: f64, live: Bytes, stored: Bytes) {
        self.backlog = self.backlog.max(backlog);
        self.unsynced_share = self.unsynced_share.max(unsynced_share);
        self.live = self.live.max(live);
        self.stored = self.stored.max(stored);
    }
}
