//! Findings on what a run cannot show. Each leaves the goals that it touches not proven.

use crate::base::{Few, Message, Path, Share, Stress};
use crate::labs::recovery::scene::fault_name;
use crate::labs::recovery::telemetry::{LogEvent, Meter};
use crate::labs::recovery::{Analysis, clients};
use crate::report::{Bound, Finding, Severity};

/// The figures that leave out the requests that have no answer yet.
pub(super) const OF_ANSWERS: &[&str] = &[
    "success_rate",
    "weighted_success_rate",
    "failed",
    "last_failure_s",
    "latency_mean_s",
    "latency_p50_s",
    "latency_p95_s",
    "latency_p99_s",
];
pub(super) const OF_LATENCY: &[&str] = &["latency_mean_s", "latency_p50_s", "latency_p95_s", "latency_p99_s"];
pub(super) const OF_FAILURES: &[&str] = &["success_rate", "weighted_success_rate", "failed"];
/// The figures that say how service comes back.
const OF_RECOVERY: &[&str] = &["recover_s", "downtime_s", "recovered"];

impl Analysis {
    /// Why there is no request to judge service by, if there is none.
    pub(crate) fn lack_of_requests(&self) -> Option<Message> {
        self.availability.services.is_empty().then(|| match () {
            () if !self.run.has_traffic() => say!(
                "No request reaches the system, so there is nothing to judge. Add a client that sends requests, and connect it to what it calls.",
                "没有任何请求进入系统，因此无从判断。请添加会发出请求的客户端，并连到它要调用的组件。"
            ),
            () if !self.run.metrics.banned.is_empty() => say!(
                "Every user is banned, so there is no request to judge service by.",
                "所有用户都被封禁，没有可用来判断服务状况的请求。"
            ),
            () if self.everyday_failures() > 0 => say!(
                "Every request fails with an everyday error, so there is nothing to judge an outage by.",
                "所有请求都因日常错误而失败，无从判断是否发生中断。"
            ),
            () => say!(
                "No request is answered before the run ends, so there is nothing to judge.",
                "模拟结束前没有任何请求得到应答，因此无从判断。"
            ),
        })
    }

    pub(crate) fn lack_of_healthy_period(&self) -> Option<Message> {
        let name = self.run.name(self.availability.never_healthy()?.client);
        Some(say!(
            "Requests from {name} fail from the start, so there is no healthy period to compare with.",
            "{name} 的请求从一开始就有失败，没有可供对比的正常时段。",
            name = Stress(name)
        ))
    }

    pub(crate) fn lack_of_test(&self) -> Option<Message> {
        let faults: Vec<_> = self.availability.untested.iter().map(|fault| fault_name(&self.run, *fault)).collect();
        (!faults.is_empty() && !self.availability.services.is_empty()).then(|| {
            say!(
                "No request runs into these faults, so the run cannot show their effect on service: {faults}.",
                "没有请求遇到以下故障，因此无法得出它们对服务的影响：{faults}。",
                faults = Few(faults)
            )
        })
    }

    /// Marks the finding as leaving the goal unproven, if the goal bounds one of these figures.
    pub(super) fn casts_doubt(&self, finding: Finding, figures: &[&str]) -> Finding {
        if self.has_goal_on(figures) { finding.unproven() } else { finding }
    }

    pub(super) fn has_goal_on(&self, figures: &[&str]) -> bool {
        self.run.design.all_bounds().any(|bound| figures.contains(&bound.figure_name()))
    }
}

pub(super) fn no_requests(analysis: &Analysis) -> Option<Finding> {
    Some(Finding::new("no-requests", Severity::Warning, Path::of("client"), analysis.lack_of_requests()?).unproven())
}

pub(super) fn no_healthy_period(analysis: &Analysis) -> Option<Finding> {
    let design = &analysis.run.design;
    let client = analysis.availability.never_healthy()?.client;
    let early = design.faults.iter().position(|fault| fault.from <= design.sending_of(client).start);
    let path = early.map(|fault| Path::of("fault").join(fault).join("from"));
    let path = path.unwrap_or_else(|| design.components[client].path.clone());
    let advice = match early {
        Some(_) => say!("Start the fault later in the run.", "请让故障晚一些开始。"),
        None => say!(
            "Make the system serve this load before you test its recovery.",
            "请先让系统能承受这一负载，再检验恢复能力。"
        ),
    };
    let message = analysis.lack_of_healthy_period()?.then(advice);
    Some(Finding::new("no-healthy-period", Severity::Warning, path, message).unproven())
}

pub(super) fn unfinished_outage(analysis: &Analysis) -> Option<Finding> {
    (analysis.availability.has_recovered() == Some(false) && analysis.has_goal_on(&["downtime_s"])).then(|| {
        let message = say!(
            "The system has not recovered when the run ends, so {time} is only the downtime so far.",
            "模拟结束时系统尚未恢复，{time}只是到此为止的中断时长。",
            time = Stress(analysis.availability.downtime())
        );
        Finding::new("outage-unfinished", Severity::Warning, Path::of("duration"), message).unproven()
    })
}

pub(super) fn no_fault(analysis: &Analysis) -> Option<Finding> {
    if let Some(message) = analysis.lack_of_test() {
        let path = Path::of("fault").join(analysis.availability.untested[0]).join("from");
        let finding = Finding::new("no-fault", Severity::Warning, path, message);
        return Some(analysis.casts_doubt(finding, &[OF_RECOVERY, OF_ANSWERS].concat()));
    }
    let (run, end) = (&analysis.run, analysis.run.design.sending_at(10));
    let mut entries = run.metrics.journal.entries.iter().take_while(|entry| entry.at < end);
    let is_untouched = analysis.availability.has_recovered() == Some(true)
        && analysis.availability.outages.is_empty()
        && !entries.any(|entry| matches!(entry.what, LogEvent::FaultStarts(_) | LogEvent::Acts(_)));
    (is_untouched && analysis.has_goal_on(&["recover_s"])).then(|| {
        let message = say!(
            "No fault or event comes while the clients send, so the run cannot show how long recovery takes.",
            "客户端发送请求期间没有发生任何故障或事件，因此无法得出恢复耗时。"
        );
        Finding::new("no-fault", Severity::Warning, Path::of("fault"), message).unproven()
    })
}

/// Latency counts only the requests that succeed, so a worse fault could improve it.
pub(super) fn latency_of_survivors(analysis: &Analysis) -> Option<Finding> {
    let (run, design) = (&analysis.run, &analysis.run.design);
    let is_on = |bound: &&Bound, figures: &[&str]| figures.contains(&bound.figure_name());
    design.all_bounds().filter(|bound| is_on(bound, OF_LATENCY)).find_map(|bound| {
        let limits_failures = design.all_bounds().any(|other| is_on(&other, OF_FAILURES) && other.part == bound.part);
        let own = clients::bounded(analysis, bound);
        let count =
            |read: fn(&Meter) -> u64| own.map_or(run.of_clients(&run.meters, read), |own| read(&run.meters[own]));
        let (failed, succeeded) = (count(|meter| meter.failed), count(|meter| meter.succeeded));
        (!limits_failures && 99 * failed > succeeded).then(|| {
            let message = say!(
                "Latency counts only the requests that succeed, and {share} fail. Add a goal for the success rate.",
                "延迟只统计成功的请求，而有 {share} 的请求失败了。请再为成功率设定目标。",
                share = Stress(Share(failed as f64 / (failed + succeeded) as f64))
            );
            let path = bound.path().parent().parent().join("at_least");
            Finding::new("latency-omits-failures", Severity::Warning, path, message).unproven()
        })
    })
}
