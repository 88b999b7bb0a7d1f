//! The failures that apply to a system.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::base::{Lang, Path, SimTime, Text};
use crate::labs::recovery::design::{Component, Design};
use crate::labs::recovery::scenario::{FaultKind, Likelihood, Role};
use crate::scenario::{Node, Scalar};

/// One way in which a component or a zone fails.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct FailureMode {
    pub(crate) target: String,
    pub(crate) kind: FaultKind,
    pub(crate) is_one_instance: bool,
    pub(crate) is_zone: bool,
}

/// A fault as an inline TOML table. Kinds that take a probability or a factor get a typical value.
pub(crate) fn fault_table(target: &str, kind: FaultKind, instance: Option<usize>, span: Range<SimTime>) -> String {
    let strength = match kind {
        FaultKind::Error | FaultKind::BadRelease | FaultKind::ReadError => ", probability = \"50%\"",
        FaultKind::LostAck | FaultKind::Poison => ", probability = \"10%\"",
        FaultKind::Slow => ", factor = 10",
        FaultKind::Surge => ", factor = 5",
        _ => "",
    };
    let instance = instance.map(|instance| format!(", instance = {instance}")).unwrap_or_default();
    let [from, until] = [span.start, span.end].map(|time| time.exact().get(Lang::En));
    let (target, kind) = (toml_edit::Value::from(target), kind.choice().word);
    format!("{{ target = {target}, kind = \"{kind}\"{strength}{instance}, from = \"{from}\", until = \"{until}\" }}")
}

/// Whether the failure adds to the others. A slowdown of work that takes no time does not.
fn applies(design: &Design, index: usize, kind: FaultKind) -> bool {
    let component = &design.components[index];
    let has_buffer = || design.calls_of(index).iter().any(|call| call.store.is_some());
    kind.can_hit(component.role)
        && match kind {
            FaultKind::HostLoss => matches!(component.role, Role::Cache | Role::Database) || has_buffer(),
            FaultKind::Slow => component.mean_work_seconds > 0.0,
            FaultKind::Surge => component.closed_loop().is_none(),
            // To a caller, `Missing` has the same effect as `Denied`.
            FaultKind::Missing => false,
            _ => true,
        }
}

impl FailureMode {
    pub(crate) fn all(design: &Design) -> Vec<Self> {
        let mut all = Vec::new();
        let mut add = |target: &str, kind, is_one_instance, is_zone| {
            all.push(Self { target: target.into(), kind, is_one_instance, is_zone });
        };
        for (index, Component { name, instances, role, .. }) in design.components.iter().enumerate() {
            for kind in FaultKind::ALL.iter().copied().filter(|kind| applies(design, index, *kind)) {
                add(name, kind, false, false);
                if *instances > 1 && *role != Role::Database && matches!(kind, FaultKind::Crash | FaultKind::Stall) {
                    add(name, kind, true, false);
                }
            }
        }
        for (index, zone) in design.scenario.zone.iter().enumerate() {
            if design.components.iter().any(|component| component.zones.contains(&index)) {
                add(&zone.name.0, FaultKind::HostLoss, false, true);
                add(&zone.name.0, FaultKind::Partition, false, true);
            }
        }
        all
    }

    pub(super) fn table(&self, span: Range<SimTime>) -> String {
        fault_table(&self.target, self.kind, self.is_one_instance.then_some(0), span)
    }

    /// The index of the component that fails, unless a zone does.
    pub(crate) fn component(&self, design: &Design) -> Option<usize> {
        design.components.iter().position(|component| component.name == self.target)
    }

    /// An id that does not depend on the language.
    pub fn id(&self) -> String {
        format!("{}:{}{}", self.target, self.kind.choice().word, if self.is_one_instance { ":one" } else { "" })
    }

    pub fn label(&self) -> Text {
        match self.kind {
            FaultKind::HostLoss if self.is_zone => Text("The zone is lost", "整个可用区宕机"),
            FaultKind::Partition if self.is_zone => Text("The zone is cut off", "整个可用区被隔离"),
            FaultKind::Crash if self.is_one_instance => Text("One instance crashes", "单个实例崩溃"),
            FaultKind::Stall if self.is_one_instance => Text("One instance freezes", "单个实例卡死"),
            kind => kind.choice().label,
        }
    }

    /// The user's rating of the failure, and its place in their list.
    pub(crate) fn rating<'a>(&self, root: &'a Node) -> Option<(usize, &'a Node)> {
        let holds = |rating: &Node, key, word| rating.get(key).and_then(Node::scalar) == Some(word);
        let mut ratings = root.find(&Path::of("worksheet.rating"))?.items()?.iter().enumerate();
        ratings.find(|(_, rating)| {
            holds(rating, "target", self.target.as_str())
                && holds(rating, "kind", self.kind.choice().word)
                && holds(rating, "one_instance", "true") == self.is_one_instance
        })
    }

    pub(crate) fn likelihood(&self, root: &Node) -> Option<Likelihood> {
        Likelihood::parse(self.rating(root)?.1.get("likelihood")?.scalar()?).ok()
    }
}
