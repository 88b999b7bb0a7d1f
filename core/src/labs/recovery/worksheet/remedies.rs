//! The usual remedies for a failure, as changes to the scenario. None is offered until a run has shown that it helps.

use crate::base::{Few, Lang, Message, Path, SimTime};
use crate::labs::recovery::design::{Call, Component, Design};
use crate::labs::recovery::model::Outcome;
use crate::labs::recovery::scenario::{ActionKind, FaultKind, Role};
use crate::labs::recovery::timeouts::{round_up, written};
use crate::labs::recovery::trials::{FailureMode, Trials};
use crate::labs::recovery::{Analysis, edits, findings};
use crate::scenario::Patch;

const MOST_READINGS: f64 = 5e6;
const SWITCH_TIME: SimTime = SimTime::SECOND.times(10);

#[derive(Default)]
pub(super) struct Remedy {
    pub label: Message,
    pub changes: Vec<Patch>,
    /// Each call whose timeout it sets, with that timeout.
    pub timeouts: Vec<Message>,
    /// The target had one instance and gets a second, so a failure of its process now hits one of the two.
    pub adds_instances: bool,
    /// It changes what users are told, so it is the business's decision and comes last.
    pub is_compromise: bool,
}

/// Whether the failure can hit one instance and spare the others. A release or a credential is the same in all.
fn is_local(kind: FaultKind) -> bool {
    use FaultKind::{Crash, HostLoss, Partition, Refuse, Slow, Stall};
    matches!(kind, Crash | HostLoss | Partition | Refuse | Stall | Slow)
}

impl Remedy {
    /// The failure as it is once the remedy is in place.
    pub fn meeting(&self, mode: &FailureMode) -> FailureMode {
        let is_one_instance = mode.is_one_instance || (self.adds_instances && is_local(mode.kind));
        FailureMode { is_one_instance, ..mode.clone() }
    }
}

/// Gathers the changes of one remedy after another.
struct Remedies<'a> {
    trials: &'a Trials,
    design: &'a Design,
    all: Vec<Remedy>,
    next: Remedy,
    /// The names of the detectors, with those that the next remedy adds.
    detectors: Vec<String>,
}

/// The remedies that may apply, in order of preference. `unaided` is the run under the failure, if it finished.
pub(super) fn of(trials: &Trials, mode: &FailureMode, unaided: Option<&Analysis>) -> Vec<Remedy> {
    let design = trials.design();
    let mut remedies = Remedies { trials, design, all: Vec::new(), next: Remedy::default(), detectors: Vec::new() };
    match mode.component(design) {
        Some(target) => remedies.of_component(target, mode),
        None => [1, 2].into_iter().for_each(|factor| remedies.of_zone(&mode.target, factor)),
    }
    if let Some(analysis) = unaided {
        remedies.of_findings(analysis);
        remedies.of_capacity(&analysis.run);
    }
    mode.component(design).inspect(|target| remedies.compromise(*target));
    let affordable = (2.0 * readings(design)).max(MOST_READINGS);
    remedies.all.retain(|it| trials.changed_design(&it.changes).is_ok_and(|changed| readings(&changed) <= affordable));
    remedies.all
}

/// How often the detectors and health checks run. In a run of years, a new one would take minutes to simulate.
fn readings(design: &Design) -> f64 {
    let checks = design.components.iter().filter_map(|it| Some(it.instances as f64 / it.health()?.every.seconds()));
    let detectors = design.detectors.iter().map(|detector| 1.0 / detector.every.seconds());
    checks.chain(detectors).sum::<f64>() * design.duration().seconds()
}

impl<'a> Remedies<'a> {
    fn set(&mut self, table: &Path, key: &str, value: impl Into<String>) {
        self.next.changes.push(Patch::set(table.join(key), value));
    }

    /// Ends the remedy that is being gathered. One with no changes is dropped.
    fn offer(&mut self, label: Message) {
        let remedy = Remedy { label, ..std::mem::take(&mut self.next) };
        self.all.extend((!remedy.changes.is_empty()).then_some(remedy));
        self.detectors.clear();
    }

    fn calls_to(&self, target: usize) -> impl Iterator<Item = &'a Call> + use<'a> {
        let design = self.design;
        design.calls.iter().filter(move |call| design.target(call) == target)
    }

    fn respond(&mut self, component: &Component, signal: &str, threshold: &str, response: &str) {
        let own = self.design.scenario.detector.iter().map(|detector| detector.name.0.as_str());
        let taken: Vec<_> = own.chain(self.detectors.iter().map(String::as_str)).collect();
        self.next.changes.push(edits::new_detector(&taken, &component.name, signal, threshold, response));
        self.detectors.push(format!("{} {signal}", component.name));
    }

    /// Gives a call a timeout of twice its slow answer, unless it has a shorter one or one that must stay.
    fn time_out(&mut self, call: &Call) {
        let (leg, timeout) = (&self.design.legs[call.first], round_up(self.trials.slow_answer(call.first).times(2)));
        let is_longer = leg.timeout.or(leg.deadline).is_none_or(|present| present > timeout);
        if is_longer && self.trials.fixed_timeout(call).is_none() {
            self.set(&call.path, "timeout", written(timeout));
            let [from, to] = [leg.from, leg.to].map(|end| &self.design.components[end].name);
            let words = say!("{from} → {to} {timeout}", "{from} → {to} {timeout}", from, to, timeout);
            if !self.next.timeouts.contains(&words) {
                self.next.timeouts.push(words);
            }
        }
    }

    /// Lets the callers of a component try again, as far as that repeats no write.
    fn retry_elsewhere(&mut self, target: usize) {
        for call in self.calls_to(target) {
            self.time_out(call);
            if self.design.legs[call.first].retry.is_none() {
                let only = if self.design.is_repeatable(call) { "" } else { ", on = \"connect\"" };
                self.set(&call.path, "retry", format!("{{ attempts = 2{only} }}"));
            }
        }
    }

    fn check_health(&mut self, service: &Component) {
        if service.role == Role::Service && service.health().is_none_or(|rule| rule.every > SimTime::SECOND) {
            self.set(&service.path, "health", "{ every = \"1 s\", failures = 2 }");
        }
    }

    fn fail_over(&mut self, index: usize) {
        let database = &self.design.components[index];
        self.calls_to(index).for_each(|call| self.time_out(call));
        self.set(&database.path, "read_failover", "true");
        if database.database().switch_time > SWITCH_TIME {
            self.set(&database.path, "switch_time", written(SWITCH_TIME));
        }
        if !self.design.actions.iter().any(|action| (action.kind, action.target) == (ActionKind::Failover, index)) {
            self.respond(database, "error-rate", "25%", "{ action = \"failover\", mode = \"forced\" }");
        }
    }

    fn of_component(&mut self, index: usize, mode: &FailureMode) {
        let (target, kind) = (&self.design.components[index], mode.kind);
        let name = &target.name;
        let is_alone = target.instances == 1 && is_local(kind);
        if matches!(target.role, Role::Service | Role::Consumer) && (is_alone || mode.is_one_instance) {
            // The instances that are left may need company to carry the load.
            [target.instances.max(2), 2 * target.instances.max(2)]
                .into_iter()
                .for_each(|count| self.replicate(index, count));
        }
        if target.role == Role::Queue {
            self.buffer(index);
            self.offer(say!("Buffer the sends to {name} on disk", "把发往 {name} 的消息先缓冲到磁盘", name));
        }
        for call in self.calls_to(index).filter(|call| call.fallback.is_none() && call.store.is_none()) {
            if let Some(on_miss) = call.on_miss {
                self.time_out(call);
                let source = &self.design.components[self.design.legs[on_miss].to].name;
                self.next.changes.push(Patch::set_text(call.path.join("fallback"), source));
            }
        }
        self.offer(say!("Bypass the cache {name} when it fails", "{name} 故障时直接回源读取", name));
        if kind == FaultKind::BadRelease {
            self.respond(target, "error-rate", "10%", "{ action = \"rollback\" }");
            self.offer(say!(
                "Roll {name} back when over 10% of calls fail",
                "{name} 的错误率超过 10% 时自动回滚",
                name
            ));
        }
        if matches!(kind, FaultKind::Error | FaultKind::BadRelease | FaultKind::LostAck) {
            self.retry(index);
        }
        if target.role == Role::Database {
            self.fail_over(index);
            self.offer(say!(
                "Fail over {name} automatically in 10 s, and read from its replica meanwhile",
                "{name} 在 10 秒内自动主备切换，期间改读备库",
                name
            ));
        }
        if matches!(kind, FaultKind::Crash | FaultKind::Stall) {
            let takes = SimTime::SECOND.times(if target.role == Role::Database { 15 } else { 5 });
            let restart = format!("{{ action = \"restart\", takes = \"{}\" }}", written(takes));
            match kind {
                FaultKind::Crash => self.respond(target, "down", "0", &restart),
                _ => {
                    self.calls_to(index).for_each(|call| self.time_out(call));
                    self.respond(target, "error-rate", "50%", &restart);
                }
            }
            self.offer(say!(
                "Restart {name} automatically, in {takes}",
                "{name} 故障后自动重启（耗时 {takes}）",
                name,
                takes
            ));
        }
        if matches!(kind, FaultKind::Stall | FaultKind::Partition | FaultKind::Slow | FaultKind::LostAck) {
            self.calls_to(index).for_each(|call| self.time_out(call));
            self.offer(say!("Shorten the timeouts of calls to {name}", "缩短调用 {name} 的超时时间", name));
        }
    }

    fn replicate(&mut self, index: usize, count: usize) {
        let target = &self.design.components[index];
        self.check_health(target);
        self.retry_elsewhere(index);
        self.next.adds_instances = target.instances == 1;
        if count != target.instances {
            self.set(&target.path, "instances", count.to_string());
        }
        let name = &target.name;
        self.offer(match target.role {
            Role::Consumer => say!("Run {count} instances of {name}", "为 {name} 部署 {count} 个实例", count, name),
            _ if count != target.instances => say!(
                "Run {count} instances of {name}, with a health check each second and a retry",
                "为 {name} 部署 {count} 个实例，每秒做一次健康检查，失败时重试",
                count,
                name
            ),
            _ => say!(
                "Check the health of {name} each second, and retry on another instance",
                "每秒检查 {name} 的健康状况，失败时换实例重试",
                name
            ),
        });
    }

    fn retry(&mut self, index: usize) {
        let target = &self.design.components[index];
        for call in self.calls_to(index) {
            self.time_out(call);
            self.set(&call.path, "retry", "{ attempts = 3, delay = \"25 ms\", backoff = 2, jitter = \"full\" }");
        }
        if self.calls_to(index).all(|call| self.design.is_repeatable(call)) {
            return self.offer(say!(
                "Try each call to {name} up to 3 times",
                "调用 {name} 时最多尝试 3 次",
                name = target.name
            ));
        }
        let name = &target.name;
        if target.role == Role::Queue {
            self.set(&target.path, "duplicate_window", "10 min");
            return self.offer(say!(
                "Turn on duplicate detection in {name}, and try each send to it up to 3 times",
                "为 {name} 开启重复检测，发送时最多尝试 3 次",
                name
            ));
        }
        self.set(&target.path, "idempotent", "true");
        self.offer(say!(
            "Make {name} idempotent, and try each call to it up to 3 times",
            "让 {name} 支持幂等，调用它时最多尝试 3 次",
            name
        ));
    }

    fn buffer(&mut self, index: usize) {
        let design = self.design;
        let can_wait = |call: &&Call| {
            (call.is_write || design.sends_message(call)) && design.components[call.from].role != Role::Client
        };
        for call in self.calls_to(index).filter(can_wait).filter(|call| call.store.is_none() && call.fallback.is_none())
        {
            self.time_out(call);
            self.set(&call.path, "buffer", "disk");
        }
    }

    /// Places everything that is in the zone in a second one too, with `factor` times the instances.
    fn of_zone(&mut self, name: &str, factor: usize) {
        let design = self.design;
        let names: Vec<_> = design.scenario.zone.iter().map(|zone| zone.name.0.as_str()).collect();
        let Some(zone) = names.iter().position(|known| *known == name) else { return };
        let spare = format!("{name} 2");
        // The zone that shares the most components with this one is its partner. Another may be outside the system.
        let shared = |other: &usize| {
            design.components.iter().filter(|it| it.zones.contains(&zone) && it.zones.contains(other)).count()
        };
        let other = (0..names.len())
            .rev()
            .filter(|other| *other != zone && shared(other) > 0)
            .max_by_key(shared)
            .map_or(&*spare, |other| names[other]);
        if !names.contains(&other) {
            self.next.changes.push(Patch::set(
                Path::of("zone").join(names.len()),
                format!("{{ name = {} }}", toml_edit::Value::from(other)),
            ));
        }
        let mut spreads = false;
        for (index, component) in design.components.iter().enumerate().filter(|(_, it)| it.zones.contains(&zone)) {
            let used = if component.role == Role::Database {
                2
            } else {
                component.instances.max(component.zones.len() * usize::from(component.workers.is_none()))
            };
            if component.zones.iter().take(used).all(|placed| *placed == zone) {
                self.next.changes.push(Patch::set_texts(component.path.join("zones"), [name, other]));
                spreads = true;
            }
            match component.role {
                Role::Service | Role::Consumer => {
                    let instances = (component.instances * factor).max(2);
                    if instances != component.instances {
                        self.set(&component.path, "instances", instances.to_string());
                    }
                    self.check_health(component);
                    self.retry_elsewhere(index);
                }
                Role::Database if component.zones[0] == zone => self.fail_over(index),
                _ => {}
            }
        }
        let label = match spreads {
            true => say!(
                "Also run the components of {name} in {other}, with a health check each second, a retry and automatic failover",
                "把可用区 {name} 中的组件同时部署到可用区 {other}，并加上每秒一次的健康检查、重试和自动主备切换",
                name,
                other
            ),
            false => say!(
                "In the zone {name}, add a health check each second, a retry and automatic failover",
                "为可用区 {name} 中的组件加上每秒一次的健康检查、重试和自动主备切换",
                name
            ),
        };
        self.offer(if factor == 1 {
            label
        } else {
            say!("{label}, and double the instances", "{label}，实例数加倍", label)
        });
    }

    /// The fixes that the run's own findings propose, apart from those that only add an alarm or lengthen the run.
    fn of_findings(&mut self, analysis: &Analysis) {
        let is_design =
            |change: &Patch| !["detector", "duration"].iter().any(|key| change.path.starts_with(&Path::of(key)));
        let fixes = findings::findings(analysis).into_iter().filter(|finding| finding.code != "model-misfit");
        for fix in fixes.filter_map(|finding| finding.fix).filter(|fix| fix.changes.iter().all(is_design)) {
            let [mut en, zh] = [Lang::En, Lang::Zh].map(|lang| fix.label.get(lang));
            en.get_mut(..1).map(str::make_ascii_uppercase);
            self.next.changes = fix.changes;
            self.offer(Message::new(en, zh));
        }
    }

    fn of_capacity(&mut self, run: &Outcome) {
        let design = self.design;
        let longest_queue = |run: &Outcome, index: usize| {
            run.metrics.samples[index].iter().map(|sample| sample.waiting_requests).max().unwrap_or(0)
        };
        let is_full =
            |index: &usize| longest_queue(run, *index) > 2 * longest_queue(&self.trials.healthy.run, *index) + 5;
        let full: Vec<_> =
            (0..design.components.len()).filter(is_full).map(|index| &design.components[index]).collect();
        for factor in [2_u64, 5] {
            for component in &full {
                component
                    .workers
                    .inspect(|workers| self.set(&component.path, "workers", (workers * factor).to_string()));
            }
            let names = Few(full.iter().map(|component| &component.name).collect());
            self.offer(say!(
                "Multiply the workers of {names} by {factor}",
                "把 {names} 的工作线程增加到 {factor} 倍",
                factor,
                names
            ));
        }
    }

    /// Lets requests go on without the component: reads get a default answer, and writes wait in a buffer.
    fn compromise(&mut self, index: usize) {
        let design = self.design;
        let is_read =
            |call: &&Call| !design.leads_to_write(call) && !design.sends_message(call) && call.store.is_none();
        for call in
            self.calls_to(index).filter(is_read).filter(|call| design.components[call.from].role != Role::Client)
        {
            self.time_out(call);
            self.set(&call.path, "fallback", "default");
        }
        let reads = self.next.changes.len();
        self.buffer(index);
        let name = &design.components[index].name;
        self.next.is_compromise = true;
        self.offer(match (reads > 0, self.next.changes.len() > reads) {
            (true, true) => say!(
                "If the business allows it, give reads a default answer and buffer writes when {name} fails",
                "如果业务允许，{name} 故障时读请求降级、写请求先缓冲",
                name
            ),
            (true, false) => say!(
                "If the business allows it, give a default answer when {name} fails",
                "如果业务允许，{name} 故障时降级应答",
                name
            ),
            _ => say!(
                "If the business allows it, buffer the writes to {name} on disk",
                "如果业务允许，把对 {name} 的写入先缓冲到磁盘",
                name
            ),
        });
    }
}
