//! A design in a few words, for the report's picture of the two sites.

use super::configuration::{kind, policy};
use super::scenario::{Design, Priority, Project};
use crate::base::Message;
use crate::report::{Amount, Unit};

pub(crate) struct Outline {
    pub link: Message,
    pub systems: Vec<SystemOutline>,
}

pub(crate) struct SystemOutline {
    pub name: Message,
    pub kind: Message,
    /// How it crosses the link, or why it does not.
    pub method: Message,
    pub is_protected: bool,
    pub is_maxcompute: bool,
}

impl Outline {
    pub(super) fn of(design: &Design) -> Self {
        let (rate, latency) = (design.scenario.link.bandwidth, design.scenario.link.latency);
        let link = match design.scenario.link.cap {
            Some(cap) => say!("Link · {rate}, cap {cap}", "专线 · {rate}，限速 {cap}", rate, cap),
            None => say!("Link · {rate} · {latency}", "专线 · {rate} · {latency}", rate, latency),
        };
        let system = |index| SystemOutline {
            name: Message::of(design.system(index).name),
            kind: kind(design, index),
            method: method(design, index),
            is_protected: design.system(index).is_protected,
            is_maxcompute: design.projects().get(index).is_some_and(Project::is_maxcompute),
        };
        Self { link, systems: (0..design.systems().len()).map(system).collect() }
    }
}

fn method(design: &Design, index: usize) -> Message {
    let (system, project) = (design.system(index), design.projects().get(index));
    if let Some(reason) = project.and_then(Project::unprotected) {
        return Message::of(&reason.choice().label);
    }
    let ratio = Amount(Unit::Times, system.compression);
    let extras = [
        (system.compression > 1.0).then(|| say!("compressed {ratio}", "压缩 {ratio}", ratio)),
        match system.priority {
            Priority::High => Some(say!("high priority", "高优先级")),
            Priority::Normal => None,
            Priority::Low => Some(say!("low priority", "低优先级")),
        },
    ];
    let sending = project.map_or(say!("streamed", "流式传输"), |project| policy(project.trigger()));
    extras.into_iter().flatten().fold(sending, |first, next| say!("{first} · {next}", "{first} · {next}", first, next))
}
