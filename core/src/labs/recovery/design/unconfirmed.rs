//! What an import has left unconfirmed, and the components that a fault in a zone passes over.

use super::{Component, Design, Setting};
use crate::base::{Few, Message, Text};
use crate::labs::recovery::scenario::{ActionKind, Role};

const SETTINGS: [(Setting, Text); 5] = [
    (Setting::Rate, Text("the request rate of", "请求速率：")),
    (Setting::Workers, Text("the workers of", "工作线程数：")),
    (Setting::Instances, Text("the instances of", "实例数：")),
    (Setting::Timeouts, Text("the timeouts of calls to", "调用的超时时间：")),
    (Setting::ReplicaLag, Text("the replica lag of", "复制延迟：")),
];

impl Design {
    /// Each unconfirmed setting that bears on this run, with its component. A replica matters only if it may be used.
    pub(crate) fn unconfirmed(&self) -> Vec<(usize, Setting)> {
        let uses_replica = |index: usize| {
            self.faults.iter().any(|fault| fault.hits(index))
                || self.actions.iter().any(|action| (action.kind, action.target) == (ActionKind::Failover, index))
        };
        self.all_unconfirmed()
            .filter(|(index, setting)| *setting != Setting::ReplicaLag || uses_replica(*index))
            .collect()
    }

    fn all_unconfirmed(&self) -> impl Iterator<Item = (usize, Setting)> {
        let all = self.components.iter().enumerate();
        all.flat_map(|(index, component)| component.unconfirmed.iter().map(move |setting| (index, *setting)))
    }

    /// A sentence that names the unconfirmed settings that bear on this run, if there are any.
    pub(crate) fn lack_of_confirmation(&self) -> Option<Message> {
        self.naming(&self.unconfirmed())
    }

    /// The same for those that bear on any fault.
    pub(crate) fn lack_of_any_confirmation(&self) -> Option<Message> {
        self.naming(&Vec::from_iter(self.all_unconfirmed()))
    }

    fn naming(&self, unconfirmed: &[(usize, Setting)]) -> Option<Message> {
        let phrases = SETTINGS.iter().filter_map(|(wanted, words)| {
            let owners = unconfirmed.iter().filter(|(_, setting)| setting == wanted);
            let names: Vec<_> = owners.map(|(index, _)| &self.components[*index].name).collect();
            (!names.is_empty()).then(|| say!("{words} {names}", "{words}{names}", words, names = Few(names)))
        });
        let phrases = phrases.reduce(|first, next| say!("{first}; {next}", "{first}；{next}", first, next))?;
        Some(say!(
            "Traces do not show these settings, and they are not confirmed yet: {phrases}.",
            "以下设置无法从链路数据中得知，尚未确认。{phrases}。",
            phrases
        ))
    }

    pub(crate) fn unplaced(&self) -> impl Iterator<Item = &Component> {
        self.components.iter().filter(|component| component.role != Role::Client && component.zones.is_empty())
    }

    /// A sentence that names the components which outlive a zone's fault only because they are in no zone.
    pub(crate) fn lack_of_placement(&self) -> Option<Message> {
        let names: Vec<_> = self.unplaced().map(|component| &component.name).collect();
        (!names.is_empty() && self.faults.iter().any(|fault| fault.zone.is_some())).then(|| {
            say!(
                "These components have no zone, so the zone's fault does not reach them: {names}.",
                "以下组件没有指定可用区，因此不会受到可用区故障的影响：{names}。",
                names = Few(names)
            )
        })
    }
}
