//! Findings on what is lost, done twice or left half done.

use crate::base::{Message, Stress};
use crate::labs::recovery::Analysis;
use crate::labs::recovery::design::{Call, Component, Leg, Store};
use crate::labs::recovery::model::PendingFailover;
use crate::labs::recovery::scenario::{ActionKind, FailoverStep, FaultKind, Role};
use crate::labs::recovery::verdict::{MESSAGES, WRITES, counted};
use crate::report::{Finding, Severity};
use crate::scenario::Patch;

pub(super) fn messages_lost(analysis: &Analysis) -> Option<Finding> {
    let (design, totals) = (&analysis.run.design, analysis.run.totals());
    let count = Some(totals.lost + totals.expired).filter(|count| *count > 0)?;
    let message = say!(
        "{count} had been acknowledged to the sender, but will never be processed.",
        "有 {count}已向发送方确认，却永远不会被处理。",
        count = counted(count, MESSAGES)
    );
    let defaulted = defaulted_calls(analysis, |call| design.sends_message(call));
    if totals.lost > 0 && !defaulted.is_empty() {
        return lost_to_defaults(analysis, "messages-lost", &defaulted, message);
    }
    let buffer = design.calls.iter().find(|call| matches!(call.store, Some(Store::Memory | Store::Disk)));
    let with_role = |role| design.components.iter().filter(move |component| component.role == role);
    let unlocked = with_role(Role::Consumer).find(|consumer| !consumer.consumer().peek_locks);
    let expiring =
        with_role(Role::Queue).find(|queue| queue.broker().ttl.is_some() && !queue.broker().dead_letter_expired);
    let (path, value, label) = match (unlocked, buffer, expiring) {
        (_, _, Some(queue)) if totals.lost == 0 => {
            (queue.path.join("dead_letter_expired"), "true", say!("dead-letter expired messages", "过期消息转入死信"))
        }
        (Some(consumer), ..) => (consumer.path.join("peek_lock"), "true", say!("use peek-lock", "改为先锁定后确认")),
        (_, Some(call), _) => match with_role(Role::Cache).next().map(|cache| cache.name.as_str()) {
            Some(name) => (call.path.join("buffer"), name, say!("buffer in {cache}", "缓冲到 {cache}", cache = name)),
            None => (call.path.join("buffer"), "disk", say!("buffer on disk", "缓冲到磁盘")),
        },
        _ => {
            let call = design.calls.iter().find(|call| call.store.is_some());
            let path = call.map(|call| call.path.clone()).unwrap_or_default();
            return Some(Finding::new("messages-lost", Severity::Error, path, message));
        }
    };
    let change = if value == "true" { Patch::set(path.clone(), value) } else { Patch::set_text(path.clone(), value) };
    Some(Finding::new("messages-lost", Severity::Error, path, message).fix(label, [change]))
}

fn defaulted_calls(analysis: &Analysis, is_wanted: impl Fn(&Call) -> bool) -> Vec<&Call> {
    let calls = analysis.run.design.calls.iter();
    calls.filter(|call| analysis.run.metrics.legs[call.first].default_answers > 0 && is_wanted(call)).collect()
}

fn lost_to_defaults(analysis: &Analysis, code: &str, calls: &[&Call], message: Message) -> Option<Finding> {
    let changes = calls.iter().flat_map(|call| {
        // A read cannot wait in a buffer.
        let is_read = !call.is_write && !analysis.run.design.sends_message(call);
        let op = is_read.then(|| Patch::set_text(call.path.join("op"), "write"));
        let buffer = Patch::set_text(call.path.join("buffer"), "disk");
        [Patch::remove(call.path.join("fallback")), buffer].into_iter().chain(op)
    });
    let label = say!("buffer these calls on disk instead", "把这些调用改为先缓冲到磁盘");
    Some(Finding::new(code, Severity::Error, calls.first()?.path.join("fallback"), message).fix(label, changes))
}

pub(super) fn defaulted_writes(analysis: &Analysis) -> Option<Finding> {
    let count = Some(analysis.run.totals().writes_defaulted).filter(|count| *count > 0)?;
    let message = say!(
        "A default answer replaced {count} that never took effect. The caller went on as if each had succeeded.",
        "有 {count}从未生效，却以默认值应答，调用方以为都已成功。",
        count = counted(count, WRITES)
    );
    let calls = defaulted_calls(analysis, |call| analysis.run.design.leads_to_write(call));
    lost_to_defaults(analysis, "writes-lost", &calls, message)
}

pub(super) fn prefetch(analysis: &Analysis, component: usize) -> Option<Finding> {
    let count = Some(analysis.run.cooldown.metrics.prefetch_expiries[component]).filter(|count| *count > 0)?;
    let consumer = &analysis.run.design.components[component];
    let message = say!(
        "{name} prefetches {prefetch} per instance, which makes {count} expire. A lock is not renewed while its message waits for a worker, so the message is delivered again.",
        "{name} 每个实例预取 {prefetch}，导致 {count}过期。消息等待线程期间锁照常计时，也不会续锁，因此会被重新投递。",
        name = consumer.name,
        prefetch = counted(consumer.consumer().prefetch, MESSAGES),
        count = counted(count, ["lock", "locks", "个锁"])
    );
    let path = consumer.path.join("prefetch");
    let finding = Finding::new("prefetch-outlives-lock", Severity::Warning, path.clone(), message);
    Some(finding.fix(say!("do not prefetch", "关闭预取"), [Patch::set(path, "0")]))
}

pub(super) fn writes_lost(analysis: &Analysis) -> Option<Finding> {
    let totals = analysis.run.totals();
    let count = Some(totals.writes_lost - totals.writes_defaulted).filter(|count| *count > 0)?;
    let design = &analysis.run.design;
    let Some(action) = design.actions.iter().find(|action| action.kind == ActionKind::Failover) else {
        let hosts = design
            .faults
            .iter()
            .filter(|fault| fault.kind == FaultKind::HostLoss)
            .flat_map(|fault| fault.components.iter().copied());
        let is_written = |index: usize| {
            design.calls.iter().any(|call| call.is_write && call.legs().any(|leg| design.legs[leg].to == index))
        };
        let hosts: Vec<_> =
            hosts.filter(|index| design.components[*index].role == Role::Database && is_written(*index)).collect();
        let database = &design.components[*hosts.first()?];
        let message = say!(
            "The primary of {name} lost its disk, and its replica lacks {count} that had been acknowledged.",
            "{name} 的主库磁盘丢失，其中 {count}已向调用方确认，但尚未同步到备库。",
            name = crate::base::Few(hosts.iter().map(|index| &design.components[*index].name).collect()),
            count = counted(count, WRITES)
        );
        return Some(Finding::new("writes-lost", Severity::Error, database.path.join("replica_lag"), message));
    };
    let message = say!(
        "The promoted replica lacks {count} that had been acknowledged. To lose none, close writes and wait for the replica before promoting it. That needs a primary that is still up.",
        "升主后的备库缺少 {count}，而它们都已向调用方确认。只有先禁写、再等备库追平才能避免，而这要求主库仍然存活。",
        count = counted(count, WRITES)
    );
    Some(Finding::new("writes-lost", Severity::Error, action.path.join("mode"), message))
}

pub(super) fn no_copy(analysis: &Analysis) -> Option<Finding> {
    let (database, message) = analysis.run.design.wholly_lost()?;
    let finding = Finding::new("no-copy-survives", Severity::Error, database.path.join("zones"), message);
    Some(analysis.casts_doubt(finding, &["writes_lost"]))
}

pub(super) fn stuck_failover(analysis: &Analysis, component: usize) -> Option<Finding> {
    let PendingFailover { step, is_primary_down } = analysis.run.unfinished[component]?;
    if !matches!(step, FailoverStep::Drain | FailoverStep::CatchUp) {
        return None;
    }
    let actions = &analysis.run.design.actions;
    let path = &actions.iter().find(|action| (action.kind, action.target) == (ActionKind::Failover, component))?.path;
    let why = match is_primary_down {
        true => say!(
            "This step needs a primary that is up and can reach its replica. A forced failover skips it, and loses the writes that the replica has not received.",
            "这一步要求主库存活并与备库连通。强制切换可以跳过它，但会丢失备库尚未收到的写入。"
        ),
        false => say!("This step has not finished when the run ends.", "直到模拟结束，这一步仍未完成。"),
    };
    let (name, step) = (analysis.run.name(component), Stress(step.choice().label));
    let message = say!(
        "The failover of {name} is stuck at the step “{step}”.",
        "{name} 的主备切换卡在“{step}”这一步。",
        name,
        step
    );
    let changes = [Patch::set(path.join("mode"), "forced"), Patch::remove(path.join("steps"))];
    let finding = Finding::new("planned-failover-stuck", Severity::Error, path.join("mode"), message.then(why));
    Some(finding.fix(say!("force the failover", "强制切换"), changes))
}

pub(super) fn duplicates(analysis: &Analysis) -> Option<Finding> {
    let (design, totals) = (&analysis.run.design, analysis.run.totals());
    let count = Some(analysis.duplicated()).filter(|count| *count > 0)?;
    let is_kept = |leg: &Leg| design.calls[leg.call].is_write && design.endpoints[leg.endpoint].keeps_writes;
    let is_written = |to: usize| design.legs.iter().any(|leg| leg.to == to && is_kept(leg));
    let cure = |(index, component): (usize, &Component)| match component.role {
        _ if component.deduplicates => None,
        Role::Consumer if totals.duplicated > 0 => Some(component.path.join("deduplicate")),
        Role::Service | Role::Database if totals.writes_duplicated > 0 => {
            is_written(index).then(|| component.path.join("idempotent"))
        }
        _ => None,
    };
    let cures: Vec<_> = design.components.iter().enumerate().filter_map(cure).collect();
    let message = say!(
        "Messages or writes took effect again {count}. A retry, a standby queue or an expired lock delivers the same id twice, so the receiver must remember the ids that it has processed.",
        "消息或写入重复生效了 {count}。重试、双发和锁过期都会带来重复的 id，处理方必须记住见过的 id。",
        count = counted(count, ["time", "times", "次"])
    );
    let finding =
        Finding::new("duplicate-effects", Severity::Error, cures.first().cloned().unwrap_or_default(), message);
    Some(finding.fix(say!("deduplicate by id", "按 id 去重"), cures.into_iter().map(|path| Patch::set(path, "true"))))
}

pub(super) fn orphans(analysis: &Analysis) -> Option<Finding> {
    let design = &analysis.run.design;
    let count = Some(analysis.run.totals().writes_orphaned).filter(|count| *count > 0)?;
    let caller = &design.components[design.calls.iter().rfind(|call| call.is_write)?.from];
    let message = say!(
        "Failed requests left {count} in effect, though the users were told of a failure.",
        "有 {count}已经生效，用户却被告知请求失败。",
        count = counted(count, WRITES)
    );
    let change = (caller.role != Role::Client && !caller.compensates)
        .then(|| Patch::set(caller.path.join("compensate"), "true"));
    let finding = Finding::new("orphaned-writes", Severity::Warning, caller.path.clone(), message);
    Some(finding.fix(say!("undo the writes of failed requests", "失败时补偿回滚"), change))
}
