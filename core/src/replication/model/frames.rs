//! The run cut into a fixed number of equal frames, for charts and the picture.

use serde::{Deserialize, Serialize};

use crate::units::SimTime;

/// A minute each, in a run of one day.
const COUNT: u64 = 1440;

/// Rates are means over the frame, in bits a second. The other fields are its worst.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Frame {
    pub bandwidth: f64,
    /// Replication to the standby: copies that it needs, and copies that it will throw away.
    pub useful: f64,
    pub wasted: f64,
    /// Replication from the standby, which is always thrown away.
    pub reverse: f64,
    /// What other traffic gets, to the standby and from it.
    pub other: f64,
    pub other_reverse: f64,
    pub is_down: bool,
    pub is_starved: bool,
    pub backlog: f64,
    pub unsynced_share: f64,
    pub live: f64,
    pub stored: f64,
}

pub(super) struct Recorder {
    pub frames: Vec<Frame>,
    duration: SimTime,
    now: SimTime,
    /// The bounds of the last of `frames`.
    span: (SimTime, SimTime),
}

impl Recorder {
    pub fn new(duration: SimTime) -> Self {
        Self { frames: Vec::new(), duration, now: SimTime::ZERO, span: Default::default() }
    }

    /// Records that things stood so from the last call until `until`.
    pub fn hold(&mut self, state: &Frame, until: SimTime) {
        while self.now < until {
            if self.now == self.span.1 {
                self.frames.push(Frame::default());
                self.span = (
                    self.now,
                    SimTime((u128::from(self.duration.0) * self.frames.len() as u128 / u128::from(COUNT)) as u64),
                );
            }
            let end = until.min(self.span.1);
            let weight = (end - self.now).0 as f64 / (self.span.1 - self.span.0).0 as f64;
            if let Some(frame) = self.frames.last_mut() {
                frame.absorb(state, weight);
            }
            self.now = end;
        }
    }
}

impl Frame {
    fn absorb(&mut self, state: &Self, weight: f64) {
        self.bandwidth += state.bandwidth * weight;
        self.useful += state.useful * weight;
        self.wasted += state.wasted * weight;
        self.reverse += state.reverse * weight;
        self.other += state.other * weight;
        self.other_reverse += state.other_reverse * weight;
        self.is_down |= state.is_down;
        self.is_starved |= state.is_starved;
        self.backlog = self.backlog.max(state.backlog);
        self.unsynced_share = self.unsynced_share.max(state.unsynced_share);
        self.live = self.live.max(state.live);
        self.stored = self.stored.max(state.stored);
    }
}
