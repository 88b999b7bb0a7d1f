//! Why the results of a system's trials are no proof.

use super::Trials;
use crate::base::{Few, Message};
use crate::labs::recovery::design::{Command, Component, Design};
use crate::labs::recovery::fit::ClientFit;
use crate::labs::recovery::scenario::Role;

/// A client that sends fewer requests than this during a fault may escape it by chance.
const LEAST_REQUESTS: f64 = 10.0;

/// The components that the scenario's events scale down, or scale up for a change of load. Any other scaling up is a
/// response to the scenario's own faults.
pub(super) fn rescaled(design: &Design) -> Vec<String> {
    let events = &design.actions[..design.scenario.event.len()];
    let sets_rate = events.iter().any(|event| matches!(event.command, Command::SetRate(_)));
    let is_rescaled = |(index, component): &(usize, &Component)| {
        let is_less = |new: Option<u64>, old: Option<u64>| new.is_some_and(|new| old.is_none_or(|old| new < old));
        events.iter().filter(|event| event.target == *index).any(|event| match event.command {
            Command::Scale { instances, workers, max_connections } => {
                sets_rate
                    || instances.is_some_and(|count| count < component.instances)
                    || is_less(workers, component.workers)
                    || (max_connections.is_some() && is_less(max_connections, component.database().max_connections))
            }
            _ => false,
        })
    };
    design.components.iter().enumerate().filter(is_rescaled).map(|(_, component)| component.name.clone()).collect()
}

impl Trials {
    pub fn doubt(&self) -> Option<Message> {
        let (design, run) = (self.design(), &self.healthy.run);
        let naming = |names: Vec<&str>, words: fn(Few<&str>) -> Message| (!names.is_empty()).then(|| words(Few(names)));
        let is_rare =
            |client: &usize| (f64::MIN_POSITIVE..LEAST_REQUESTS).contains(&self.requests_during(run, *client));
        let rare = design.with_role(Role::Client).filter(is_rare).map(|client| design.components[client].name.as_str());
        let has_zones = !design.scenario.zone.is_empty();
        let doubts = [
            self.lack_of_baseline(),
            design.lack_of_any_confirmation(),
            naming(ClientFit::flattered(run), |names| {
                say!(
                    "The model is faster or fails less than the traces show for: {names}.",
                    "以下客户端的模拟结果比链路数据更快或失败更少：{names}。",
                    names
                )
            }),
            naming(design.unplaced().filter(|_| has_zones).map(|it| it.name.as_str()).collect(), |names| {
                say!(
                    "These components have no zone, so the failure of a zone does not reach them: {names}.",
                    "以下组件没有指定可用区，因此不会受到可用区故障的影响：{names}。",
                    names
                )
            }),
            (!has_zones && design.components.iter().any(|component| component.is_imported)).then(|| {
                say!(
                    "No zones are given, so the loss of a zone is not tested.",
                    "没有填写可用区，因此没有检验可用区故障。"
                )
            }),
            naming(self.rescaled.iter().map(String::as_str).collect(), |names| {
                say!(
                    "The runs leave out the events that scale these components, so only their initial capacity is tested: {names}.",
                    "这些模拟不含以下组件的扩缩容事件，因此只检验了它们的初始容量：{names}。",
                    names
                )
            }),
            naming(rare.collect(), |names| {
                say!(
                    "These clients send under 10 requests during a fault, so their harm is uncertain until the run is longer: {names}.",
                    "以下客户端在故障期间发出的请求不足 10 个，影响程度不可靠，请延长模拟时长：{names}。",
                    names
                )
            }),
        ];
        doubts.into_iter().flatten().reduce(Message::then)
    }
}
