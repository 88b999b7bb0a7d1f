//! Findings on settings that are not confirmed, do not fit the traces, or work against each other.

use super::proof::{OF_FAILURES, OF_LATENCY};
use crate::base::{Few, Message, Path};
use crate::labs::recovery::Analysis;
use crate::labs::recovery::design::{Call, Setting};
use crate::labs::recovery::fit::{ClientFit, Match, TRACED_LATENCIES};
use crate::report::{Finding, Severity};
use crate::scenario::Patch;

pub(super) fn unconfirmed(analysis: &Analysis) -> Option<Finding> {
    let design = &analysis.run.design;
    let (component, setting) = *design.unconfirmed().first()?;
    let own = |key| design.components[component].path.join(key);
    let path = match setting {
        Setting::Rate => own("rate"),
        Setting::Workers => own("workers"),
        Setting::Instances => own("instances"),
        Setting::ReplicaLag => own("replica_lag"),
        Setting::Timeouts => {
            let is_open = |call: &&Call| design.target(call) == component && !design.legs[call.first].is_timed();
            design.calls.iter().find(is_open)?.path.join("timeout")
        }
    };
    let message = design.lack_of_confirmation()?.then(say!(
        "Until you confirm them, the model uses the traced rates and instances, with unlimited workers and no timeouts.",
        "确认之前，请求速率和实例数取链路数据中的观测值，工作线程不限，调用也不会超时。"
    ));
    Some(Finding::new("unconfirmed", Severity::Warning, path, message).unproven())
}

pub(super) fn unplaced(analysis: &Analysis) -> Option<Finding> {
    let design = &analysis.run.design;
    let (message, path) = (design.lack_of_placement()?, design.unplaced().next()?.path.join("zones"));
    let advice = say!(
        "Give each of them a zone. Put an external system in a zone of its own.",
        "请为它们指定可用区；外部系统可以单独建一个可用区。"
    );
    Some(Finding::new("unplaced", Severity::Warning, path, message.then(advice)).unproven())
}

pub(super) fn misfit(analysis: &Analysis) -> Option<Finding> {
    let (run, fits) = (&analysis.run, ClientFit::all(&analysis.run));
    let flatters_goal = |fit: &ClientFit| run.design.all_bounds().any(|bound| fit.flatters(run, bound));
    let is_off = |fit: &&ClientFit| matches!(fit.judge(), Match::Flattering | Match::Worse) || flatters_goal(fit);
    let off: Vec<_> = fits.iter().filter(is_off).collect();
    let observed = |fit: &ClientFit| run.design.components[fit.client].path.join("observed");
    let path = run.design.components[off.first()?.client].path.clone();
    let message = say!(
        "With no fault, the model's latency or error rate differs from the traces for: {names}. Check the workers, instances and rates, unless you changed the system on purpose.",
        "无故障时，以下客户端的模拟延迟或错误率与链路数据不符：{names}。如果不是有意修改了系统，请核对线程数、实例数和请求速率。",
        names = Few(off.iter().map(|fit| run.name(fit.client)).collect())
    );
    let keys = || TRACED_LATENCIES.into_iter().chain(["error_rate"]);
    let changes = off.iter().flat_map(|fit| keys().map(|key| Patch::remove(observed(fit).join(key))));
    let label = say!(
        "stop comparing with the traces, since the system was changed on purpose",
        "系统是有意修改的，不再与链路数据对比"
    );
    let finding = Finding::new("model-misfit", Severity::Warning, path, message).fix(label, changes);
    let flatters = off.iter().any(|fit| fit.judge() == Match::Flattering || flatters_goal(fit));
    Some(if flatters { analysis.casts_doubt(finding, &[OF_LATENCY, OF_FAILURES].concat()) } else { finding })
}

pub(super) fn unchecked(analysis: &Analysis) -> Option<Finding> {
    let fits = ClientFit::all(&analysis.run);
    let is_unchecked =
        fits.iter().any(ClientFit::has_enough_traces) && fits.iter().all(|fit| fit.judge() == Match::TooFew);
    (is_unchecked && analysis.has_goal_on(&[OF_LATENCY, OF_FAILURES].concat())).then(|| {
        let message = say!(
            "Too few requests come before the first fault or event to compare the model with the traces. Start faults and events later, or lengthen the run.",
            "第一个故障或事件之前的请求太少，无法把模型与链路数据对比。请推迟故障和事件，或延长模拟时长。"
        );
        Finding::new("model-unchecked", Severity::Warning, Path::of("duration"), message).unproven()
    })
}

/// The first call that is flagged, with a count of the others.
fn first_flagged(analysis: &Analysis, flag: impl Fn(&Call) -> Option<Message>) -> Option<(&Path, Message)> {
    let design = &analysis.run.design;
    let mut flagged = design.calls.iter().filter_map(|call| Some((call, flag(call)?)));
    let (call, sentence) = flagged.next()?;
    let message = say!("{call}: {sentence}", "{call}：{sentence}", call = design.label(call), sentence);
    let more = Some(flagged.count()).filter(|count| *count > 0).map(|count| {
        say!(
            "Other calls with this problem: {count}. “Timeouts and retries” lists them.",
            "另有 {count} 个调用存在同样的问题，见“超时与重试”。",
            count
        )
    });
    Some((&call.path, more.into_iter().fold(message, Message::then)))
}

pub(super) fn outlasting_timeout(analysis: &Analysis) -> Option<Finding> {
    let (design, nesting) = (&analysis.run.design, analysis.run.design.nesting());
    let (path, message) = first_flagged(analysis, |call| design.outlasting(call, &nesting))?;
    Some(Finding::new("timeout-outlasts-caller", Severity::Info, path.join("timeout"), message))
}

pub(super) fn multiplied_retries(analysis: &Analysis) -> Option<Finding> {
    let (design, nesting) = (&analysis.run.design, analysis.run.design.nesting());
    let (path, message) = first_flagged(analysis, |call| design.multiplying(call, &nesting))?;
    Some(Finding::new("retries-multiply", Severity::Info, path.join("retry"), message))
}

pub(super) fn idle_ejection(analysis: &Analysis, index: usize) -> Option<Finding> {
    let service = &analysis.run.design.components[index];
    service.service()?.ejection.filter(|rule| service.instances > 1 && !rule.has_room(0, service.instances))?;
    let message = say!(
        "Passive ejection can never act on {name}: ejecting one of its {count} instances would already exceed “Most instances out”.",
        "{name} 的被动摘除永远不会生效：它只有 {count} 个实例，摘除一个就超过了最大摘除比例。",
        name = service.name,
        count = service.instances
    );
    let path = service.path.join("eject").join("most_out");
    let finding = Finding::new("ejection-never-acts", Severity::Warning, path.clone(), message);
    Some(
        finding
            .fix(say!("allow 50% of the instances to be ejected", "最大摘除比例改为 50%"), [Patch::set(path, "50%")]),
    )
}
