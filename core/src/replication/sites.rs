//! What the picture of the two sites shows.

use serde::{Deserialize, Serialize};

use super::model::{Frame, Outcome};
use crate::lang::Message;
use crate::units::SimTime;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sites {
    pub primary: Message,
    pub standby: Message,
    pub latency: SimTime,
    duration: SimTime,
    frames: Vec<Frame>,
}

impl Sites {
    pub(super) fn new(outcome: &Outcome) -> Self {
        let scenario = &outcome.design.scenario;
        Self {
            primary: Message::of(&scenario.clusters.primary.0),
            standby: Message::of(&scenario.clusters.standby.0),
            latency: scenario.link.latency,
            duration: scenario.duration,
            frames: outcome.record.frames.clone(),
        }
    }

    /// The stretch of time over which the picture's rates are averaged.
    pub fn frame_length(&self) -> SimTime {
        SimTime(self.duration.0 / self.frames.len() as u64)
    }

    pub fn at(&self, time: SimTime) -> Frame {
        self.frames[((time.0 / self.frame_length().0) as usize).min(self.frames.len() - 1)]
    }
}
