//! Cluster names in `SyncObject` that are wrong or unchecked. A wrong name causes a *name storm*: every scan copies
//! every unit in both directions.

use super::{names_of, projects_where};
use crate::base::{Lang, Localize, Moment, Path, list};
use crate::labs::replication::model::Outcome;
use crate::labs::replication::scenario::StormRepair;
use crate::report::{Finding, Severity};
use crate::scenario::Patch;

pub(super) fn mismatch(outcome: &Outcome) -> Option<Finding> {
    let design = &outcome.design;
    let projects = design.projects();
    let found = projects_where(design, |_, project| design.wrong_names(project).next().is_some())?;
    let wrong = design.wrong_names(&projects[found[0]]).next()?;
    let mut message = say!(
        "SyncObject in {names} says “{given}”, but the cluster is “{cluster}”. This causes a name storm: every scan copies all the project's data in both directions, and copies that bring nothing new are thrown away.",
        "{names} 的 SyncObject 写的是“{given}”，而集群名称是“{cluster}”。这会引发名称风暴：每次扫描都双向复制项目的全部数据，没有新内容的副本到达后即被丢弃。",
        names = names_of(design, &found),
        given = wrong.given,
        cluster = wrong.cluster,
    );
    let storms: Vec<_> = found.iter().filter_map(|index| design.storm(&projects[*index])).collect();
    if storms.is_empty() {
        message = message.then(say!("The storm begins once replication is on.", "开启复制后，风暴就会开始。"));
    }
    let ends = storms.iter().map(|repair| match repair {
        StormRepair::Restarted(event) => Some(design.scenario.event[*event].at),
        _ => None,
    });
    let end = ends.collect::<Option<Vec<_>>>().and_then(|ends| ends.into_iter().max());
    if let Some(end) = end {
        message =
            message.then(say!("The storm ends with the restart at {end}.", "{end} 重启服务后，风暴才停止。", end));
    }
    let changes = found.iter().flat_map(|index| design.correct_names(*index));
    let severity = if end.is_some() || storms.is_empty() { Severity::Warning } else { Severity::Error };
    let finding = Finding::new("cluster-name-mismatch", severity, design.path(found[0], wrong.key), message);
    Some(finding.fix(say!("correct the cluster names", "改正集群名称"), changes))
}

pub(super) fn unchecked(outcome: &Outcome) -> Option<Finding> {
    let names = &outcome.design.unchecked_names;
    let path = Path::of("clusters").join(names.first()?.field);
    let message = say!(
        "SyncObject says {names}, which cannot be checked until you fill in “Cluster names”. Even the wrong letter case makes every scan copy all the data in both directions.",
        "SyncObject 中写的是 {names}，填写“集群名称”后才能核对。即使只是大小写不同，也会导致每次扫描都双向全量复制。",
        names = list(names.iter().map(|unchecked| &unchecked.name))
    );
    Some(Finding::new("cluster-names-unchecked", Severity::Warning, path, message))
}

pub(super) fn restart_needed(outcome: &Outcome) -> Option<Finding> {
    let (design, events) = (&outcome.design, &outcome.design.scenario.event);
    let fixes = design.projects().iter().filter_map(|project| match design.storm(project)? {
        StormRepair::NamesFixed(event) => Some(event),
        _ => None,
    });
    let last = fixes.max_by_key(|event| events[*event].at)?;
    let at: Moment = events[last].at;
    let message = say!(
        "The cluster names are corrected at {at}, but every scan still copies all the data until the replication service restarts.",
        "集群名称已在 {at} 修正，但重启复制服务之前，每次扫描仍会全量复制。",
        at,
    );
    let restart = format!(r#"{{ at = "{}", action = "restart-service" }}"#, at.0.exact().localize(Lang::En));
    let finding = Finding::new("restart-needed", Severity::Error, Path::of("event").join(last), message);
    let change = Patch::set(Path::of("event").join(events.len()), restart);
    Some(finding.fix(say!("restart at {at}", "在 {at} 重启", at), [change]))
}
