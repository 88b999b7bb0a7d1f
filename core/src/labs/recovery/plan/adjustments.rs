//! The changes that a plan may make: to retries, timeouts, breakers, limits and prefetch, and never to capacity.

use crate::base::{Lang, Message, Path, SimTime};
use crate::labs::recovery::design::{Call, Component, Design};
use crate::labs::recovery::scenario::Role;
use crate::scenario::Patch;

/// The step size of switching a mechanism on or off. Halving or doubling a number has size 1.
const SWITCH: f64 = 2.5;

/// One new value for one setting.
pub(super) struct Adjustment {
    pub change: Patch,
    pub label: Message,
    pub size: f64,
}

/// Lists every adjustment, smallest first, and otherwise in the order of the file.
pub(super) fn adjustments(design: &Design) -> Vec<Adjustment> {
    let mut found = Adjustments { adjustments: Vec::new(), path: Path::default(), place: Message::default() };
    for call in &design.calls {
        (found.path, found.place) = (call.path.clone(), design.label(call));
        found.of_call(design, call);
    }
    for component in &design.components {
        (found.path, found.place) = (component.path.clone(), Message::of(&component.name));
        match component.role {
            Role::Service | Role::Database => found.of_component(component),
            Role::Consumer if component.consumer().prefetch > 0 => found.of_prefetch(component.consumer().prefetch),
            _ => {}
        }
    }
    found.adjustments.sort_by(|a, b| a.size.total_cmp(&b.size));
    found.adjustments
}

struct Adjustments {
    adjustments: Vec<Adjustment>,
    /// The path and the name of the call or component that is being adjusted.
    path: Path,
    place: Message,
}

/// Another value for a numeric setting, with the size of the step to it.
struct NewValue {
    value: u64,
    size: f64,
}

/// Halves, doubles, quarters and quadruples a number. A setting that is off gets the `usual` values instead.
fn around(now: Option<u64>, usual: &[u64]) -> Vec<NewValue> {
    let values = match now.filter(|now| *now > 0) {
        Some(now) => vec![(now / 2, 1.0), (now.saturating_mul(2), 1.0), (now / 4, 2.0), (now.saturating_mul(4), 2.0)],
        None => usual.iter().map(|value| (*value, SWITCH)).collect(),
    };
    values.into_iter().filter(|(value, _)| *value > 0).map(|(value, size)| NewValue { value, size }).collect()
}

impl Adjustments {
    /// `keys` is the setting's dotted path. An empty value removes the field.
    fn add(&mut self, size: f64, label: Message, keys: &str, value: &str) {
        let setting = keys.split('.').fold(self.path.clone(), |path, key| path.join(key));
        let label = say!("{label} ({place})", "{label}（{place}）", label, place = self.place);
        self.adjustments.push(Adjustment { change: Patch::assign(setting, value), label, size });
    }

    fn add_counts(&mut self, keys: &str, counts: Vec<NewValue>, label: fn(u64) -> Message) {
        counts.into_iter().for_each(|new| self.add(new.size, label(new.value), keys, &new.value.to_string()));
    }

    fn add_times(&mut self, keys: &str, now: Option<SimTime>, usual_ms: &[u64], label: fn(SimTime) -> Message) {
        let usual: Vec<_> = usual_ms.iter().map(|count| count * 1_000_000).collect();
        for NewValue { value, size } in around(now.map(|time| time.0), &usual) {
            self.add(size, label(SimTime(value)), keys, &SimTime(value).exact().get(Lang::En));
        }
    }

    fn of_call(&mut self, design: &Design, call: &Call) {
        let leg = &design.legs[call.first];
        let attempts = leg.retry.map_or(1, |retry| retry.attempts);
        for count in [5, 3, 2, 1].into_iter().filter(|count| *count != attempts) {
            let label = match count {
                1 => say!("do not retry", "不再重试"),
                _ => say!("make up to {count} attempts", "最多尝试 {count} 次", count = count as usize),
            };
            let size = libm::log2(f64::from(count) / f64::from(attempts)).abs();
            self.add(size, label, "retry.attempts", &count.to_string());
        }
        let (timeout, deadline) =
            if call.timeout_is_deadline { (leg.deadline, None) } else { (leg.timeout, leg.deadline) };
        let label = |time| say!("set the deadline to {time}", "总时限设为 {time}", time);
        self.add_times("deadline", deadline, &[], label);
        let label = |time| say!("set the timeout to {time}", "超时设为 {time}", time);
        self.add_times("timeout", timeout, &[5000, 1000, 200], label);
        // A delay does nothing without retries, but may help when it is paired with more attempts.
        let label = |time| say!("wait {time} before a retry", "重试间隔设为 {time}", time);
        self.add_times("retry.delay", leg.retry.map(|retry| retry.delay), &[100, 1000, 5000], label);
        if attempts > 1 {
            self.add(SWITCH, say!("add full jitter to retry delays", "给重试间隔加上全抖动"), "retry.jitter", "full");
            self.add(SWITCH, say!("double the delay after each retry", "重试间隔逐次加倍"), "retry.backoff", "2");
            self.add(SWITCH, say!("add gRPC's retry budget", "加上 gRPC 重试预算"), "retry.budget", "grpc");
        }
        if let Some(breaker) = leg.breaker {
            self.add(SWITCH, say!("remove the breaker", "去掉熔断"), "breaker", "");
            let label = |time| say!("keep the breaker open for {time}", "熔断断开时长设为 {time}", time);
            self.add_times("breaker.open_for", Some(breaker.open_for), &[], label);
            let label =
                |count| say!("set the breaker's minimum to {count} calls", "熔断的最少调用数设为 {count}", count);
            self.add_counts("breaker.min_calls", around(Some(breaker.min_calls), &[]), label);
        } else {
            self.add(SWITCH, say!("add Polly's breaker", "加上 Polly 熔断"), "breaker.preset", "polly");
        }
        let label = |count| say!("set the pool to {count} connections", "连接池设为 {count} 个连接", count);
        self.add_counts("pool.size", around(leg.pool.map(|pool| design.pools[pool].rule.size), &[]), label);
    }

    fn of_prefetch(&mut self, prefetch: u64) {
        let smaller = around(Some(prefetch), &[]).into_iter().filter(|new| new.value < prefetch).collect();
        self.add_counts("prefetch", smaller, |count| say!("set prefetch to {count}", "预取条数设为 {count}", count));
        self.add(SWITCH, say!("do not prefetch", "关闭预取"), "prefetch", "0");
    }

    fn of_component(&mut self, component: &Component) {
        let (workers, rules) = (component.workers.unwrap_or(1), &component.overload);
        let label = |count| say!("set the queue limit to {count}", "排队上限设为 {count}", count);
        self.add_counts("queue_limit", around(rules.queue_limit, &[10 * workers, workers]), label);
        let label = |time| say!("shed requests that wait over {time}", "丢弃排队超过 {time}的请求", time);
        self.add_times("shed.queue_delay", rules.shed, &[100, 10], label);
        let label = |time| {
            say!("limit the rate adaptively, to keep waits under {time}", "自适应限流，排队阈值设为 {time}", time)
        };
        self.add_times("limit.queue_delay", rules.limit, &[10], label);
        if !rules.cancels {
            let label = say!("cancel work whose caller has timed out", "取消调用方已超时的请求");
            self.add(SWITCH, label, "cancel", "true");
        }
    }
}
