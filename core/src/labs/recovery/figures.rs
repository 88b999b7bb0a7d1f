//! Each figure, with how it is read off a run.

use super::diagnosis::RootCause;
use super::model::{Metrics, Outcome};
use super::scenario::Role;
use super::telemetry::Meter;
use super::{Analysis, clients};
use crate::report::{Figure, Summary, Unit, Value, cost};

type FigureReader = (Figure, fn(&FigureInput) -> Value);

/// An analysis, with the counts as they stand at the end of the run or at the end of the cooldown.
struct FigureInput<'a> {
    analysis: &'a Analysis,
    metrics: &'a Metrics,
    meters: &'a [Meter],
    succeeded: u64,
    failed: u64,
}

macro_rules! total {
    ($field:ident) => {
        |at| count(at.metrics.ledger.totals.$field)
    };
}

#[rustfmt::skip]
static READERS: &[FigureReader] = &[
    (Figure::new("success_rate", Unit::Share, ["Success rate", "请求成功率",
        "The share of the clients' finished requests that succeeded.", "客户端已结束的请求中，成功的比例。"]).headline(),
        |at| ratio(at.succeeded, at.succeeded + at.failed)),
    (Figure::new("detect_s", Unit::Seconds, ["Time to detect", "检测耗时",
        "From the start of the first fault to the first alarm that is not false. Null if no alarm comes.", "从第一个故障开始到第一次有效告警；从未告警则为空。"]).headline(),
        |at| at.analysis.detection.delay(&at.analysis.run).into()),
    (Figure::new("recover_s", Unit::Seconds, ["Time to recover", "恢复耗时",
        "The longest single outage. It is 0 with no outage, and null if the system does not recover.",
        "最长的一次服务中断；没有中断为 0，未能恢复则为空。"]).headline(),
        |at| at.analysis.availability.time_to_recover().into()),
    (Figure::new("downtime_s", Unit::Seconds, ["Downtime", "中断总时长",
        "The sum of the outages. Time in which several clients are down counts once.", "各次服务中断的时长之和；多个客户端同时中断只计一次。"]),
        |at| Some(at.analysis.availability.downtime()).into()),
    (Figure::new("amplification", Unit::Times, ["Attempts per request", "请求放大倍数",
        "The clients' attempts, retries included, divided by their requests.", "客户端的尝试次数（含重试）除以请求数。"]).headline(),
        |at| ratio(at.analysis.attempts(), at.metrics.requests)),
    (Figure::new("weighted_success_rate", Unit::Share, ["Weighted success rate", "加权成功率",
        "The mean of the clients' success rates, weighted by business weight.", "各客户端成功率按业务权重的加权平均。"]),
        |at| clients::weighted_success(at.analysis, at.meters).into()),
    (Figure::new("requests", Unit::Count, ["Requests", "请求数", "The requests that all clients sent.", "所有客户端发出的请求。"]).neutral(),
        |at| count(at.metrics.requests)),
    (Figure::new("succeeded", Unit::Count, ["Succeeded", "成功",
        "Includes the requests that a fallback or a buffer answered.", "由降级或缓冲应答的也算在内。"]).more_is_better(),
        |at| count(at.succeeded)),
    (Figure::new("failed", Unit::Count, ["Failed", "失败", "Includes shed and rejected requests.", "被丢弃和被拒绝的也算在内。"]),
        |at| count(at.failed)),
    (Figure::new("in_flight", Unit::Count, ["Still unanswered", "仍未应答", "Requests that have no answer when the run ends.", "模拟结束时尚未结束的请求。"]),
        |at| count(at.analysis.run.in_flight)),
    (Figure::new("attempts", Unit::Count, ["Attempts", "尝试次数",
        "Calls that clients sent, retries included. Calls that a breaker refused do not count.", "客户端实际发出的调用，含重试，不含被熔断器拦下的。"]),
        |at| count(at.analysis.attempts())),
    (Figure::new("inner_attempts", Unit::Count, ["Attempts by services", "服务发起的尝试次数",
        "Calls that services and consumers sent, retries included.", "服务和消费者实际发出的调用，含重试。"]),
        |at| count(at.analysis.run.attempts(|_| true) - at.analysis.attempts())),
    (Figure::new("latency_mean_s", Unit::Seconds, ["Mean latency", "平均延迟", "Of successful requests, retries included.", "成功请求的延迟，含重试。"]),
        |at| at.metrics.latency.mean_seconds().into()),
    (Figure::new("latency_p50_s", Unit::Seconds, ["Median latency", "延迟中位数", "Of successful requests, accurate to 1%.", "只统计成功的请求，误差在 1% 以内。"]),
        |at| at.metrics.latency.percentile(50).into()),
    (Figure::new("latency_p95_s", Unit::Seconds, ["p95 latency", "延迟 95 分位", "Of successful requests, accurate to 1%.", "只统计成功的请求，误差在 1% 以内。"]),
        |at| at.metrics.latency.percentile(95).into()),
    (Figure::new("latency_p99_s", Unit::Seconds, ["p99 latency", "延迟 99 分位", "Of successful requests, accurate to 1%.", "只统计成功的请求，误差在 1% 以内。"]),
        |at| at.metrics.latency.percentile(99).into()),
    (Figure::new("last_failure_s", Unit::Seconds, ["Last failure", "最后一次失败", "When the last request failed.", "最后一个请求失败的时刻。"]),
        |at| at.metrics.last_failure.into()),
    (Figure::new("recovered", Unit::Flag, ["Recovered", "已恢复",
        "No client is in an outage at the end, and every backlog drains. Null if no request shows the result.",
        "结束时没有客户端仍处于中断，也没有排不空的积压；没有可供判断的请求则为空。"]),
        |at| at.analysis.availability.has_recovered().map_or(Value::Null, Value::Flag)),
    (Figure::new("false_alarms", Unit::Count, ["False alarms", "误报次数",
        "Alarms raised with no fault, no failing request and no saturated component.", "告警时既无故障，也无请求失败或组件满载。"]),
        |at| count(at.analysis.detection.false_count())),
    (Figure::new("diagnosis", Unit::Choice(RootCause::CHOICES), ["First signal", "最先异常的信号",
        "The first monitoring signal that became abnormal. It is found without looking at the injected faults.", "仅凭监控信号判断，不参考注入的故障。"]),
        |at| Value::Word(at.analysis.diagnosis.cause.choice().word.into())),
    (Figure::new("default_answers", Unit::Count, ["Default answers", "返回默认值的次数", "Failed calls that were replaced by a default answer.", "调用失败后以默认值应答。"]),
        total!(degraded)),
    (Figure::new("messages_acknowledged", Unit::Count, ["Messages acknowledged", "已确认的消息",
        "Distinct messages whose sender was told of success. A buffered write counts as a message.", "发送方已收到成功应答的消息数（按 id 去重）；被缓冲的写请求也算。"]).neutral(),
        total!(acknowledged)),
    (Figure::new("messages_completed", Unit::Count, ["Messages completed", "已完成的消息", "Messages that a consumer finished processing.", "消费者已处理完成。"]).more_is_better(),
        total!(completed)),
    (Figure::new("messages_waiting", Unit::Count, ["Messages waiting", "等待中的消息", "Messages that are still in a queue or a buffer when the run ends.", "模拟结束时仍在队列或缓冲中。"]),
        total!(waiting)),
    (Figure::new("messages_dead_lettered", Unit::Count, ["Dead letters", "死信", "Messages that were moved to a dead-letter queue.", "转入死信队列的消息。"]),
        total!(dead_lettered)),
    (Figure::new("messages_expired", Unit::Count, ["Messages expired", "过期的消息", "Messages that were dropped when their time to live ended.", "超过有效期后被丢弃。"]),
        total!(expired)),
    (Figure::new("messages_lost", Unit::Count, ["Messages lost", "丢失的消息", "Messages that were acknowledged but never processed, and of which no copy is left.", "已向发送方确认、却未被处理，且没有留下任何副本的消息。"]),
        total!(lost)),
    (Figure::new("messages_duplicated", Unit::Count, ["Messages processed again", "消息重复生效", "The times that a message took effect after its first time.", "每条消息第一次之后的生效次数。"]),
        total!(duplicated)),
    (Figure::new("redeliveries", Unit::Count, ["Redeliveries", "重新投递次数", "The times that a message was delivered again from the same queue.", "同一条消息被同一队列再次投递的次数。"]),
        |at| count(at.metrics.redeliveries)),
    (Figure::new("writes_acknowledged", Unit::Count, ["Writes acknowledged", "已确认的写入", "Writes that a database confirmed to a waiting caller, or that a default answer replaced.", "数据库已向仍在等待的调用方确认，或未写入而以默认值应答。"]).neutral(),
        total!(writes_acknowledged)),
    (Figure::new("writes_lost", Unit::Count, ["Writes lost", "丢失的写入", "Acknowledged writes that the replica lacks after a failover or a lost host, and writes that a default answer replaced and that never took effect.", "已确认、但主备切换或宿主机损毁后备库中没有的写入，以及以默认值应答而从未生效的写入。"]),
        total!(writes_lost)),
    (Figure::new("writes_duplicated", Unit::Count, ["Writes repeated", "重复的写入", "The times that a write took effect after its first time.", "每次写入第一次之后的生效次数。"]),
        total!(writes_duplicated)),
    (Figure::new("writes_orphaned", Unit::Count, ["Writes of failed requests", "失败请求留下的写入",
        "Writes that took effect, although the user was told that the request failed.", "用户被告知失败，写入却已生效。"]),
        total!(writes_orphaned)),
    (Figure::new("stale_reads", Unit::Count, ["Stale reads", "读到旧数据", "Reads from a replica that was behind the primary.", "所读的备库尚缺部分写入。"]),
        total!(stale_reads)),
    (cost::MONTHLY_COST, |at| at.analysis.run.design.scenario.prices.monthly_cost()),
    (cost::ONE_OFF_COST, |at| at.analysis.run.design.scenario.prices.one_off_cost()),
];

pub(super) fn count(count: u64) -> Value {
    Value::Count(count.into())
}

pub(super) fn ratio(count: u64, whole: u64) -> Value {
    (whole > 0).then(|| count as f64 / whole as f64).into()
}

impl Analysis {
    pub(super) fn failed(&self) -> u64 {
        self.run.of_clients(&self.run.meters, |meter| meter.failed)
    }

    pub(super) fn everyday_failures(&self) -> u64 {
        self.run.metrics.everyday_failures.iter().sum()
    }

    /// Requests that are never answered, or are long overdue at the end.
    pub(super) fn hanging(&self) -> u64 {
        self.availability.services.iter().map(|service| service.hanging).sum()
    }

    fn attempts(&self) -> u64 {
        self.run.attempts(|leg| self.run.design.components[leg.from].role == Role::Client)
    }

    pub(super) fn lost(&self) -> u64 {
        let totals = self.run.totals();
        totals.lost + totals.expired + totals.writes_lost
    }

    pub(super) fn duplicated(&self) -> u64 {
        self.run.totals().duplicated + self.run.totals().writes_duplicated
    }
}

pub(super) static FIGURES: [Figure; READERS.len()] = Figure::without_readers(&[READERS]);

/// Which work the counts include.
#[derive(Clone, Copy)]
pub(super) enum Until {
    /// What has ended when the duration is up.
    End,
    /// The work that is pending then too.
    Settled,
}

impl Outcome {
    pub(super) fn counts(&self, until: Until) -> (&Metrics, &[Meter]) {
        match until {
            Until::End => (&self.metrics, &self.meters),
            Until::Settled => (&self.cooldown.metrics, &self.cooldown.meters),
        }
    }
}

pub(super) fn summary(analysis: &Analysis, until: Until) -> Summary {
    let (metrics, meters) = analysis.run.counts(until);
    let succeeded = analysis.run.of_clients(meters, |meter| meter.succeeded);
    let failed = analysis.run.of_clients(meters, |meter| meter.failed);
    let input = FigureInput { analysis, metrics, meters, succeeded, failed };
    Summary(READERS.iter().map(|(figure, read)| (figure.name.into(), read(&input))).collect())
}
