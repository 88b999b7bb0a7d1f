//! What the picture of the two sites shows, and the failures that were examined.

use serde::{Deserialize, Serialize};

use super::failure::{Failure, Occasion};
use super::model::{Frame, Outcome};
use crate::base::{Message, SimTime};

const MOST_OTHERS: usize = 4;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sites {
    pub primary: Message,
    pub standby: Message,
    pub latency: SimTime,
    /// Present if rates are means over this long.
    pub frame_length: Option<SimTime>,
    pub has_maxcompute: bool,
    /// The first few of the systems that are not MaxCompute projects.
    pub other_systems: Vec<String>,
    pub failures: Vec<Failure>,
    frames: Vec<Frame>,
}

impl Sites {
    pub(super) fn new(outcome: &Outcome) -> Self {
        let scenario = &outcome.design.scenario;
        let incremental = scenario.project.iter().filter(|project| !project.is_maxcompute());
        let others = scenario.stream.iter().map(|stream| &stream.name.0).chain(incremental.map(|it| &it.name.0));
        Self {
            primary: Message::of(&scenario.clusters.primary.0),
            standby: Message::of(&scenario.clusters.standby.0),
            latency: scenario.link.latency,
            frame_length: outcome.record.frame_length,
            has_maxcompute: outcome.design.has_maxcompute(),
            other_systems: others.take(MOST_OTHERS).cloned().collect(),
            failures: outcome.failures().iter().map(Failure::abridged).collect(),
            frames: outcome.record.frames.clone(),
        }
    }

    /// The failures at the times that the scenario lists.
    pub fn listed_failures(&self) -> impl Iterator<Item = &Failure> {
        self.failures.iter().filter(|failure| failure.occasion == Occasion::Chosen)
    }

    pub fn at(&self, time: SimTime) -> Frame {
        self.frames[self.frames.partition_point(|frame| frame.from <= time) - 1]
    }
}
