//! What the picture of the two sites shows, and the failures that were examined.

use serde::{Deserialize, Serialize};

use super::failure::Failure;
use super::model::{Frame, Outcome};
use crate::base::{Message, SimTime};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sites {
    pub primary: Message,
    pub standby: Message,
    pub latency: SimTime,
    /// Present if rates are means over this long.
    pub frame_length: Option<SimTime>,
    pub has_maxcompute: bool,
    pub failures: Vec<Failure>,
    frames: Vec<Frame>,
}

impl Sites {
    pub(super) fn new(outcome: &Outcome) -> Self {
        let scenario = &outcome.design.scenario;
        Self {
            primary: Message::of(&scenario.clusters.primary.0),
            standby: Message::of(&scenario.clusters.standby.0),
            latency: scenario.link.latency,
            frame_length: outcome.record.frame_length,
            has_maxcompute: outcome.design.has_maxcompute(),
            failures: outcome.failures().iter().map(Failure::abridged).collect(),
            frames: outcome.record.frames.clone(),
        }
    }

    pub fn at(&self, time: SimTime) -> Frame {
        self.frames[self.frames.partition_point(|frame| frame.from <= time) - 1]
    }
}
