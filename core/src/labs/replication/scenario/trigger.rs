//! When a project copies, and which version. Only this module gives the field `enable_event` its meaning.

use super::{Assumptions, Event, Project};
use crate::base::SimTime;

/// What makes a project queue a copy. The plan relies on the order, which is from the shortest wait to the longest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Trigger {
    EveryChange,
    /// A scan at this interval queues the units that changed.
    Scan(SimTime),
}

/// Which version a copy brings the standby to. The project's `CopyKind` says how much is sent for that.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum CopyModel {
    /// The version that one write made. Every version is sent.
    WrittenVersion,
    /// The latest version that was queued. A waiting copy keeps its place and takes that version.
    LatestVersion,
}

impl Trigger {
    fn new(enable_event: bool, interval: SimTime) -> Self {
        if enable_event { Self::EveryChange } else { Self::Scan(interval) }
    }

    /// The value of `enable_event` that selects this trigger.
    pub fn enable_event(self) -> bool {
        self.scan_interval().is_none()
    }

    pub fn scan_interval(self) -> Option<SimTime> {
        match self {
            Self::EveryChange => None,
            Self::Scan(interval) => Some(interval),
        }
    }

    /// The trigger after an event, given the scan interval that is then in force.
    pub fn after(self, event: &Event, interval: SimTime) -> Self {
        Self::new(event.enable_event.unwrap_or(self.enable_event()), interval)
    }

    pub fn copy_model(self, project: &Project, assumptions: &Assumptions) -> CopyModel {
        match self {
            Self::EveryChange if project.is_maxcompute() && !assumptions.merge_queued => CopyModel::WrittenVersion,
            Self::EveryChange | Self::Scan(_) => CopyModel::LatestVersion,
        }
    }
}

impl Project {
    pub fn trigger(&self) -> Trigger {
        Trigger::new(self.enable_event, self.scan_meta_interval.value)
    }
}

impl Event {
    pub fn switches_to_scans(&self) -> bool {
        self.enable_event == Some(false)
    }
}
