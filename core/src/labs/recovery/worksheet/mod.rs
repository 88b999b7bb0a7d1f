//! The failure mode worksheet: each fault that applies, in each component, as a run of its own.

mod column;
mod export;
mod row;

use std::ops::Range;

pub use column::WorksheetColumn;
pub use export::WorksheetFormat;
pub use row::WorksheetRow;
use serde::{Deserialize, Serialize};

use super::design::{Command, Component, Design};
use super::scenario::{FaultKind, Likelihood, Role};
use super::{Analysis, RecoveryLab};
use crate::base::{Lang, Message, Path, Problem, Script, SimTime};
use crate::lab::{Evaluator, Metadata};
use crate::scenario::{Choice, Document, Node, Patch, Scalar};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Worksheet {
    title: Option<String>,
    /// How the rows were made.
    pub method: Message,
    /// Worst first, by the likelihoods when the worksheet was filled. Rating a row later does not reorder the rows.
    pub rows: Vec<WorksheetRow>,
}

/// A fault as an inline TOML table. Kinds that take a probability or a factor get a typical value.
pub(super) fn fault_table(target: &str, kind: FaultKind, instance: Option<usize>, span: Range<SimTime>) -> String {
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

/// A run is extended by at most this many lock durations, because a longer run has coarser samples for the diagnosis.
const MOST_LOCKS: u64 = 3;

/// The reason why the fault-free run cannot serve as a baseline, if there is one.
fn lack_of_baseline(healthy: &Analysis) -> Option<Message> {
    let is_unhealthy = healthy.availability.has_recovered() != Some(true);
    let reason = say!(
        "Even with no fault, requests fail or a backlog does not drain, so there is no healthy period to compare with.",
        "即使没有故障，也有请求失败或积压排不空，因此没有可供对比的正常时段。"
    );
    healthy.lack_of_requests().or(is_unhealthy.then_some(reason))
}

#[derive(Clone, Copy)]
struct Case {
    component: usize,
    kind: FaultKind,
    is_one_instance: bool,
}

/// Runs the scenario with no fault, and then with each failure.
async fn fill(evaluator: &Evaluator<RecoveryLab>) -> Result<Worksheet, Problem> {
    let root = evaluator.document.parse()?;
    if root.schema.kind != RecoveryLab::KIND {
        return Err(
            problem!("Only a recovery scenario has a worksheet.", "只有故障恢复场景才能生成分析表。").within("kind")
        );
    }
    let design = Design::read(&root)?;
    let (settings, [start, end]) = (&design.scenario.worksheet, [0, 10].map(|tenths| design.sending_at(tenths)));
    let quarter = SimTime((end - start).0 / 4).max(SimTime(1));
    let from = settings.from.unwrap_or(start + quarter);
    if from >= end {
        return Err(problem!(
            "The faults must start while requests are still sent.",
            "故障必须在请求停止发送之前开始。"
        )
        .at(Path::of("worksheet.from")));
    }
    let events = design.actions[..design.scenario.event.len()].iter().rev();
    let events = events.filter(|event| !matches!(event.command, Command::SetRate(_))).map(|event| event.path.clone());
    let clearing: Vec<_> = events.chain(["fault", "recovery"].map(Path::of)).map(Patch::remove).collect();
    let until = from + settings.lasts.unwrap_or(quarter);

    let (cases, mut rows) = (cases(&design), Vec::new());
    evaluator.pace.expect(1 + cases.len(), 1.0);
    let healthy = evaluator.outcome(&clearing).await?;
    for case in cases {
        let component = &design.components[case.component].name;
        let fault = fault_table(component, case.kind, case.is_one_instance.then_some(0), from..until);
        let mut changes = [&clearing[..], &[Patch::set(Path::of("fault").join(0), fault)]].concat();
        let mut result = evaluator.outcome(&changes).await;
        // If the run ended before the locks on its messages expired, repeat it with a longer duration.
        if let Some(lengthening) = result.as_ref().ok().and_then(|analysis| analysis.longer_run(MOST_LOCKS)) {
            changes.extend(lengthening);
            result = evaluator.outcome(&changes).await;
        }
        let mut row = WorksheetRow::new(component, case, changes);
        match result {
            Ok(analysis) => row.measure(&analysis, &healthy),
            Err(problem) => row.diagnostics = problem.message,
        }
        rows.push(row);
    }

    let method = say!(
        "Each failure is injected alone, from {from} to {until}, in place of the scenario's own faults and events. Detectors and load steps stay. Counts are beyond those of a run with no fault, in which {failed} requests fail. Time to recover is the longest outage, and 0 with none.",
        "每种故障单独注入，从 {from}持续到 {until}，取代场景原有的故障和事件；探测器和负载变化保持不变。表中数量均已扣除无故障时的水平（无故障时有 {failed} 个请求失败）。恢复耗时是最长的一次服务中断，没有中断则记为 0。",
        from,
        until,
        failed = healthy.failed(),
    );
    let method = lack_of_baseline(&healthy).into_iter().fold(method, |method, lack| lack.then(method));
    let mut worksheet = Worksheet { title: None, method, rows };
    worksheet.follow(&root);
    worksheet.rows.sort_by(|a, b| a.badness().cmp(&b.badness()));
    Ok(worksheet)
}

/// Lists the failures to try. It skips those that add nothing, such as a slowdown of work that takes no time.
fn cases(design: &Design) -> Vec<Case> {
    let applies = |component: usize, kind: FaultKind| {
        let fields = &design.components[component];
        let has_buffer = design.calls_of(component).iter().any(|call| call.store.is_some());
        kind.can_hit(fields.role)
            && match kind {
                FaultKind::HostLoss => has_buffer || fields.role == Role::Cache,
                FaultKind::Slow => fields.mean_work_seconds > 0.0,
                FaultKind::Surge => fields.closed_loop().is_none(),
                // To a caller, `Missing` has the same effect as `Denied`.
                FaultKind::Missing => false,
                _ => true,
            }
    };
    let of_component = |component: usize| {
        let Component { instances, role, .. } = design.components[component];
        let has_peers = instances > 1 && role != Role::Database;
        let whole = FaultKind::ALL.iter().filter(move |kind| applies(component, **kind)).map(|kind| (*kind, false));
        let kinds = whole.chain(has_peers.then_some((FaultKind::Crash, true)));
        kinds.map(move |(kind, is_one_instance)| Case { component, kind, is_one_instance })
    };
    (0..design.components.len()).flat_map(of_component).collect()
}

impl Worksheet {
    pub const LIKELIHOODS: &[Choice] = Likelihood::CHOICES;

    pub fn of(document: &Document) -> Script<Self> {
        let document = document.clone();
        Script::new(|pace| async move {
            let evaluator = Evaluator::new(document, pace);
            fill(&evaluator).await.map_err(|problem| evaluator.document.place(problem))
        })
    }

    /// Takes the title and the user's likelihoods from the scenario.
    pub fn follow(&mut self, root: &Node) {
        self.title = root.get("title").and_then(Node::scalar).map(Into::into);
        for row in &mut self.rows {
            let rating = row.rating(root).and_then(|(_, rating)| rating.get("likelihood")?.scalar());
            row.likelihood = rating.and_then(|word| Likelihood::parse(word).ok());
        }
    }

    /// Whether a worksheet of one scenario holds for the other.
    pub fn holds_for(made_from: &Node, root: &Node) -> bool {
        let setting = |root: &Node, key| root.find(&Path::of(key)).and_then(Node::scalar).map(str::to_owned);
        let keys = made_from.entries().into_iter().chain(root.entries()).flatten().map(|entry| entry.0.as_str());
        let mut keys = keys.filter(|key| !["worksheet", "fault", "goal", "title", "recovery"].contains(key));
        let is_same_setting = |key| setting(made_from, key) == setting(root, key);
        keys.all(|key| made_from.get(key).zip(root.get(key)).is_some_and(|(a, b)| a.says_the_same(b)))
            && ["worksheet.from", "worksheet.lasts"].into_iter().all(is_same_setting)
    }
}
