//! What happens to the system: faults, events, and detectors with their responses.

use std::ops::Range;

use super::{Component, Names, check_order};
use crate::base::{Path, Problem, SimTime, excerpt, limits, list};
use crate::labs::recovery::scenario::{
    ActionKind, Details, DetectorFields, FailoverStep, FaultFields, FaultKind, Mode, Role, Scenario, Signal,
};

pub(crate) struct Fault {
    /// The name of its component or zone.
    pub target: String,
    /// Its one component, or all that are placed in its zone.
    pub components: Vec<usize>,
    pub zone: Option<usize>,
    pub kind: FaultKind,
    pub instances: Range<usize>,
    pub probability: f64,
    pub factor: f64,
    pub from: SimTime,
    pub until: Option<SimTime>,
}

impl Fault {
    pub fn hits(&self, component: usize) -> bool {
        self.components.contains(&component)
    }

    /// Whether it hits this instance of one of its components.
    pub fn covers(&self, component: &Component, instance: usize) -> bool {
        if self.zone.is_some() { component.zone_of(instance) == self.zone } else { self.instances.contains(&instance) }
    }
}

pub(crate) struct Action {
    pub kind: ActionKind,
    pub target: usize,
    pub command: Command,
    /// For an event, the time at which it runs. For a detector's response, the delay after the alarm.
    pub time: SimTime,
    pub path: Path,
}

pub(crate) enum Command {
    Restart(SimTime),
    Rollback,
    Scale { instances: Option<usize>, workers: Option<u64>, max_connections: Option<u64> },
    Ban,
    Failover(Vec<FailoverStep>),
    Drain,
    Flush,
    SetRate(f64),
}

/// The values that are derived from a detector's fields.
pub(crate) struct Detector {
    pub target: usize,
    pub threshold: f64,
    pub every: SimTime,
    pub readings: usize,
    /// Indices into the design's actions.
    pub responses: Range<usize>,
}

pub(super) fn faults(scenario: &Scenario, names: &Names, components: &[Component]) -> Result<Vec<Fault>, Problem> {
    limits::ENTRIES.check((scenario.fault.len() + scenario.event.len() + scenario.detector.len()) as f64)?;
    for (index, rating) in scenario.worksheet.rating.iter().enumerate() {
        let path = Path::of("worksheet.rating").join(index).join("target");
        if scenario.zone.iter().all(|zone| zone.name.0 != rating.target) {
            names.find(&rating.target, &[], |role| rating.kind.can_hit(role)).map_err(|problem| problem.at(path))?;
        }
    }
    let read = |(index, fields)| {
        fault(fields, scenario, names, components).map_err(|problem| problem.within(index).within("fault"))
    };
    scenario.fault.iter().enumerate().map(read).collect()
}

fn fault(fields: &FaultFields, scenario: &Scenario, names: &Names, components: &[Component]) -> Result<Fault, Problem> {
    let FaultFields { kind, from, until, .. } = *fields;
    check_order(from, until)?;
    let factor = fields.factor.unwrap_or(if kind == FaultKind::BadRelease { 1.0 } else { 2.0 });
    let probability = fields.probability.map_or(1.0, |share| share.0);
    let (target, zone) = (fields.target.clone(), scenario.zone.iter().position(|zone| zone.name.0 == fields.target));
    let fault = Fault { target, components: Vec::new(), zone, kind, instances: 0..0, probability, factor, from, until };
    if let Some(zone) = zone {
        return Ok(Fault { components: placed_in(zone, fields, components)?, ..fault });
    }
    let zones: Vec<_> = scenario.zone.iter().map(|zone| zone.name.0.as_str()).collect();
    let target =
        names.find(&fields.target, &zones, |role| kind.can_hit(role)).map_err(|problem| problem.within("target"))?;
    let component = &components[target];
    if kind == FaultKind::Surge {
        let rate = factor * component.client().map_or(0.0, |client| client.rate);
        check_rate(component, rate).map_err(|problem| problem.within("factor"))?;
    }
    let instances = match fields.instance {
        None => 0..if component.role == Role::Database { 1 } else { usize::MAX },
        Some(instance) if instance < component.instances as u64 => instance as usize..instance as usize + 1,
        Some(_) => {
            return Err(problem!(
                "The last instance of “{name}” is number {last}.",
                "“{name}”的实例编号最大为 {last}。",
                name = excerpt(&component.name),
                last = component.instances - 1
            )
            .within("instance"));
        }
    };
    Ok(Fault { components: vec![target], instances, ..fault })
}

/// The components that a fault in a zone hits.
fn placed_in(zone: usize, fields: &FaultFields, components: &[Component]) -> Result<Vec<usize>, Problem> {
    let placed: Vec<_> = (0..components.len()).filter(|index| components[*index].zones.contains(&zone)).collect();
    if !fields.kind.can_hit_zone() {
        let kinds = FaultKind::ALL.iter().filter(|kind| kind.can_hit_zone()).map(|kind| kind.choice().word);
        Err(problem!(
            "A zone can have these faults: {kinds}.",
            "可用区只能发生以下故障：{kinds}。",
            kinds = list(kinds)
        )
        .within("kind"))
    } else if fields.instance.is_some() {
        Err(problem!("A fault in a zone hits every instance there.", "可用区故障会影响其中的所有实例。")
            .within("instance"))
    } else if placed.is_empty() {
        Err(problem!("Nothing is placed in “{zone}”.", "“{zone}”中没有部署任何组件。", zone = excerpt(&fields.target))
            .hint(say!("Add it to the zones of a component.", "请把它加入某个组件的可用区。"))
            .within("target"))
    } else {
        Ok(placed)
    }
}

fn check_rate(client: &Component, rate: f64) -> Result<(), Problem> {
    if client.closed_loop().is_some() {
        return Err(problem!(
            "A client with concurrent users (a closed loop) has no rate to change.",
            "闭环客户端没有可调整的请求速率。"
        ));
    }
    limits::RATE.check(rate)
}

pub(super) struct Actions {
    pub actions: Vec<Action>,
    pub detectors: Vec<Detector>,
}

pub(super) fn actions(scenario: &Scenario, names: &Names, components: &mut [Component]) -> Result<Actions, Problem> {
    let mut reader = ActionReader { names, components, actions: Vec::new() };
    for (index, event) in scenario.event.iter().enumerate() {
        reader.add(event.details(), None, event.at, &Path::of("event").join(index))?;
    }
    let mut detectors = Vec::new();
    for (index, fields) in scenario.detector.iter().enumerate() {
        let (path, start) = (Path::of("detector").join(index), reader.actions.len());
        let detector = detector(fields, names).map_err(|problem| problem.under(&path))?;
        if fields.signal == Signal::UserRate {
            reader.components[detector.target].track_users();
        }
        for (index, response) in fields.then.iter().enumerate() {
            reader.add(response.details(), Some(&fields.target), response.after, &path.join("then").join(index))?;
        }
        detectors.push(Detector { responses: start..reader.actions.len(), ..detector });
    }
    Ok(Actions { actions: reader.actions, detectors })
}

fn detector(fields: &DetectorFields, names: &Names) -> Result<Detector, Problem> {
    let target = names.find(&fields.target, &[], |role| fields.signal.suits(role));
    let target = target.map_err(|problem| problem.within("target"))?;
    let threshold = fields.signal.unit().parse(&fields.threshold).map_err(|problem| problem.within("threshold"))?;
    let every = fields.every.min(fields.window);
    let readings = fields.window.0.div_ceil(every.0);
    limits::READINGS.check(readings as f64).map_err(|problem| problem.within("window"))?;
    let threshold = threshold.number().unwrap_or(0.0);
    Ok(Detector { target, threshold, every, readings: readings as usize, responses: 0..0 })
}

struct ActionReader<'a> {
    names: &'a Names,
    components: &'a mut [Component],
    actions: Vec<Action>,
}

impl ActionReader<'_> {
    fn add(&mut self, details: Details, watched: Option<&str>, time: SimTime, path: &Path) -> Result<(), Problem> {
        limits::ENTRIES.check(self.actions.len() as f64 + 1.0).map_err(|problem| problem.at(path.clone()))?;
        let missing = || problem!("Name the component that this is done to.", "请指定动作的对象。");
        let target = details.target.or(watched).ok_or_else(missing);
        let target = target.and_then(|name| self.names.find(name, &[], |role| details.action.suits(role)));
        let target = target.map_err(|problem| problem.at(path.join("target")))?;
        let command = self.command(&details, target).map_err(|problem| problem.under(path))?;
        self.actions.push(Action { kind: details.action, target, command, time, path: path.clone() });
        Ok(())
    }

    fn command(&mut self, details: &Details, target: usize) -> Result<Command, Problem> {
        let component = &mut self.components[target];
        let is_same = |other: &Action| (other.kind, other.target) == (details.action, target);
        Ok(match details.action {
            ActionKind::Restart => Command::Restart(details.takes.unwrap_or_default()),
            ActionKind::Rollback => Command::Rollback,
            ActionKind::Drain => Command::Drain,
            ActionKind::Flush => Command::Flush,
            ActionKind::Ban => {
                component.track_users();
                Command::Ban
            }
            ActionKind::SetRate => {
                let rate = details.rate.ok_or_else(|| problem!("Give the new rate.", "请填写新的速率。"));
                let rate = rate.and_then(|rate| check_rate(component, rate.0).map(|()| rate.0));
                Command::SetRate(rate.map_err(|problem| problem.within("rate"))?)
            }
            ActionKind::Scale => {
                let Details { workers, max_connections, .. } = *details;
                let instances = details.instances.map(|count| count as usize);
                let misfit =
                    if component.role == Role::Database { instances.is_some() } else { max_connections.is_some() };
                if misfit || (instances, workers, max_connections) == (None, None, None) {
                    return Err(problem!(
                        "Scale a database by workers or max_connections, and anything else by workers or instances.",
                        "数据库请填写 workers 或 max_connections，其他组件请填写 workers 或 instances。"
                    ));
                }
                component.most_instances = component.most_instances.max(instances.unwrap_or(0));
                Command::Scale { instances, workers, max_connections }
            }
            ActionKind::Failover if self.actions.iter().any(is_same) => {
                return Err(problem!(
                    "“{name}” has one replica, so it can fail over only once.",
                    "“{name}”只有一个备库，只能切换一次。",
                    name = excerpt(&component.name)
                )
                .within("action"));
            }
            ActionKind::Failover => Command::Failover(failover_steps(details)?),
        })
    }
}

fn failover_steps(details: &Details) -> Result<Vec<FailoverStep>, Problem> {
    let steps = details.steps.unwrap_or(match details.mode {
        Some(Mode::Forced) => &[FailoverStep::CloseWrites, FailoverStep::Promote, FailoverStep::OpenWrites],
        _ => FailoverStep::ALL,
    });
    if (0..steps.len()).any(|index| steps[..index].contains(&steps[index])) {
        return Err(problem!("Each step can be taken once.", "每个步骤只能出现一次。").within("steps"));
    }
    Ok(steps.to_vec())
}
