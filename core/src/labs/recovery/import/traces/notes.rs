//! Tells the user what was read, what was left out and why, and what only they know.

use std::collections::{BTreeMap, BTreeSet};

use super::entries::Entries;
use crate::base::{Counted, Few, Message, SimTime, excerpt, list};
use crate::import::Imported;
use crate::labs::recovery::import::draft::{Draft, share};
use crate::labs::recovery::import::spans::{Format, Spans};
use crate::labs::recovery::scenario::Role;

/// With fewer requests, a share is uncertain by about 10 points.
const ENOUGH_REQUESTS: usize = 100;

#[derive(Default)]
pub(super) struct Tally {
    pub formats: BTreeSet<Format>,
    pub traces: usize,
    pub duplicates: usize,
    /// Spans that are their own ancestors, or lie below such a span.
    pub in_circles: usize,
    pub orphans: usize,
    /// Spans that are part of no request.
    pub idle: usize,
    /// Client spans that name no target.
    pub aimless: usize,
    pub pauses: usize,
    pub probes: BTreeSet<String>,
    pub probe_requests: usize,
    pub rare_requests: usize,
    /// Services with too many endpoints, and endpoints with too many targets.
    pub crowded: BTreeSet<String>,
    pub sprawling: BTreeSet<String>,
    pub circular: BTreeSet<String>,
    pub queued: BTreeSet<String>,
    pub bursty: BTreeSet<String>,
    pub open_retries: BTreeSet<String>,
    pub after_failure: BTreeSet<String>,
    /// Calls that a service made outside any request.
    pub background: BTreeSet<String>,
    pub background_calls: usize,
    /// Services whose calls lost their trace context, and endpoints whose requests did.
    pub adopted: BTreeSet<String>,
    pub paired: BTreeSet<String>,
    /// Each optional call, with the failures that showed it.
    pub optional: BTreeMap<String, usize>,
    pub failovers: BTreeSet<String>,
    pub unwaited: BTreeSet<String>,
    pub timeouts: BTreeSet<String>,
    /// Calls to a traced service that are made once for a batch.
    pub batch_calls: BTreeSet<String>,
    /// Endpoints with too many calls, and with too high a count.
    pub joined: BTreeSet<String>,
    pub cut_counts: BTreeSet<String>,
    pub hosts: BTreeSet<String>,
    pub unreached: BTreeSet<String>,
    /// Topics with no sender in the traces, and queues with no consumer.
    pub unsent: BTreeSet<String>,
    pub unread: BTreeSet<String>,
}

fn spans(count: usize) -> Counted {
    Counted(count, ["span", "spans", "个 span"])
}

fn requests(count: usize) -> Counted {
    Counted(count, ["request", "requests", "个请求"])
}

fn counted(count: usize, note: impl FnOnce(usize) -> Message) -> Option<Message> {
    (count > 0).then(|| note(count))
}

fn named(names: &BTreeSet<String>, note: impl FnOnce(Few<String>) -> Message) -> Option<Message> {
    (!names.is_empty()).then(|| note(Few(names.iter().map(|name| excerpt(name)).collect())))
}

/// For what the user must check one by one.
fn all_named(names: &BTreeSet<String>, note: impl FnOnce(Message) -> Message) -> Option<Message> {
    (!names.is_empty()).then(|| note(list(names.iter().cloned())))
}

impl Tally {
    pub fn report(&self, read: &Spans, entries: &Entries, draft: &Draft, imported: &mut Imported) {
        let unused = self.in_circles + self.idle;
        (imported.rows_used, imported.rows_skipped) =
            (read.all.len() - unused, read.unusable + self.duplicates + unused);
        imported.notes.push(say!(
            "Read {spans} in {traces}, as {formats}.",
            "按 {formats} 读取了 {traces}，共 {spans}。",
            spans = spans(read.all.len()),
            traces = Counted(self.traces, ["trace", "traces", "条链路"]),
            formats = list(self.formats.iter().map(|format| format.name()))
        ));
        imported.notes.push(found(draft));
        imported
            .notes
            .extend(self.left_out(read).into_iter().chain(self.inferences()).chain(self.approximations()).flatten());
        imported.notes.extend(coverage(entries));
        imported.questions.extend(self.questions(entries).into_iter().flatten());
    }

    #[rustfmt::skip]
    fn left_out(&self, read: &Spans) -> Vec<Option<Message>> {
        vec![
            counted(self.duplicates, |count| say!("Left out {spans} that the files hold more than once.", "已忽略 {spans}：它们在文件中重复出现。", spans = spans(count))),
            counted(read.unusable, |count| say!("Left out {spans} with no id, or no valid start and end.", "已忽略 {spans}：缺少 id 或有效的起止时间。", spans = spans(count))),
            counted(self.in_circles, |count| say!("Left out {spans} whose parent links form a cycle.", "已忽略 {spans}：父子关系形成了环。", spans = spans(count))),
            counted(self.idle, |count| say!("Left out {spans} of internal work that belongs to no request.", "已忽略 {spans}：它们是不属于任何请求的内部操作。", spans = spans(count))),
            counted(read.other_signals, |_| say!("Left out the metrics and logs in the files.", "已忽略文件中的指标和日志。")),
            named(&self.probes, |names| say!("Left out {requests} to health checks and metrics: {names}.", "已忽略健康检查和指标接口的 {requests}：{names}。",
                requests = requests(self.probe_requests), names)),
            named(&self.background, |names| say!("Left out {calls} that services made outside any request: {names}. If that load matters, add a client for it.",
                "已忽略服务在请求之外发起的 {calls}：{names}。如果这部分负载不可忽略，请为它添加客户端。", calls = Counted(self.background_calls, ["call", "calls", "次调用"]), names)),
            named(&self.cut_counts, |names| say!("These endpoints repeat a call more often than a scenario allows, so the model has less load and latency than they do: {names}.",
                "以下接口重复调用的次数超过了场景的上限，模型中的负载和延迟会低于实际：{names}。", names)),
            counted(self.rare_requests, |count| say!("Only the 300 busiest entry endpoints become clients. That leaves out {requests}.",
                "只为请求最多的 300 个入口接口创建了客户端，其余 {requests}未计入。", requests = requests(count))),
            named(&self.unreached, |names| say!("Left out components that no client's request reaches: {names}.", "以下组件不会被任何客户端的请求访问到，已忽略：{names}。", names)),
            named(&self.after_failure, |names| say!("Left out calls that only failed requests made: {names}.", "以下调用只出现在失败的请求中，已忽略：{names}。", names)),
            named(&self.sprawling, |names| say!("These endpoints call more than 80 others. Their rarest calls count as their own processing time, and cannot fail: {names}.",
                "以下接口的下游超过 80 个，最少见的调用已计入自身耗时，不会失败：{names}。", names)),
            counted(self.aimless, |count| say!("No target is named in {spans} of kind CLIENT. Their time counts as the caller's own processing time.",
                "有 {spans} 属于 client 类型但未注明调用对象，其耗时已计入调用方自身。", spans = spans(count))),
        ]
    }

    #[rustfmt::skip]
    fn inferences(&self) -> Vec<Option<Message>> {
        let with_cases = |(call, cases): (&String, &usize)| {
            say!("{call} ({cases})", "{call}（{cases}）", call = call.clone(), cases = Counted(*cases, ["case", "cases", "次"]))
        };
        vec![
            counted(self.optional.len(), |_| say!("These calls are optional, because requests succeeded after they had failed. Check that this also holds in an outage: {calls}.",
                "以下调用失败后请求仍然成功，因此设为可降级。请确认下游完全不可用时也是如此：{calls}。", calls = list(self.optional.iter().map(with_cases)))),
            all_named(&self.failovers, |names| say!("In each of these, the last endpoint was called only after the call before it had failed, so it is that call's fallback: {names}.",
                "以下各项中，最后一个接口只在前一个调用失败后才被调用，因此设为该调用的降级目标：{names}。", names)),
            all_named(&self.unwaited, |names| say!("These calls often ended after their request, so the request does not wait for them or fail with them: {names}.",
                "以下调用经常晚于所属请求结束，因此请求不等待它们，也不会因它们而失败：{names}。", names)),
            named(&self.timeouts, |names| say!("These calls were always given up after the same time, which is now their timeout: {names}.",
                "以下调用总是在相同的时间后被放弃，已将该时间设为超时：{names}。", names)),
            named(&self.bursty, |names| say!("These clients' requests come in bursts, which the model repeats: {names}. You can change that under each client's “Bursts”.",
                "以下客户端有突发流量，模型会照此重现：{names}。可在各客户端的“突发流量”中修改。", names)),
            named(&self.adopted, |names| say!("These services lose the trace context of some calls. Each such call was given to a request that was in progress, so check their calls: {names}.",
                "以下服务的部分调用丢失了链路上下文，已按时间归入当时正在处理的请求，请核对它们的调用：{names}。", names)),
            named(&self.paired, |names| say!("Calls to these endpoints arrive without their trace context. The requests that they cause are not counted again as clients: {names}.",
                "发往以下接口的调用在途中丢失了链路上下文，由此产生的请求不再重复计为客户端：{names}。", names)),
        ]
    }

    #[rustfmt::skip]
    fn approximations(&self) -> Vec<Option<Message>> {
        vec![
            counted(self.orphans, |count| say!(
                "The files lack the parent of {spans}. If an endpoint's spans usually have no parent, a client calls it directly. Other such spans count only toward their endpoint's times and errors.",
                "有 {spans} 的父 span 不在文件中。某个接口普遍如此时，视为由客户端直接访问；否则只用于统计它的耗时和错误。", spans = spans(count))),
            named(&self.hosts, |names| say!("These hosts report no spans, so each is modelled as a service with the latency that its callers saw: {names}.",
                "以下调用对象没有上报 span，已按调用方看到的耗时建为服务：{names}。", names)),
            named(&self.unsent, |names| say!("The traces show no producer for these queues, so each gets a client that sends as many messages as were consumed: {names}.",
                "链路数据中没有以下队列的生产者，已按消费量为其各建一个客户端：{names}。", names)),
            named(&self.crowded, |names| say!("These services have more than 100 endpoints, so the rarest are merged into “other requests”: {names}.",
                "以下服务的接口超过 100 个，最少见的已合并为“other requests”：{names}。", names)),
            named(&self.joined, |names| say!("These endpoints make more than 100 separate calls, so their last calls are joined to earlier ones with the same target: {names}.",
                "以下接口的调用超过 100 个，靠后的调用已并入前面对同一下游的调用：{names}。", names)),
            named(&self.batch_calls, |names| say!("These calls are made once for a batch of messages. In the model, only a share of the messages makes them, so their failure stops fewer messages than it really would: {names}.",
                "以下调用每批消息只发起一次。模型中只有部分消息会发起它们，因此调用失败时受影响的消息会少于实际：{names}。", names)),
            named(&self.circular, |names| say!("These endpoints call each other in a cycle, so the inner calls go to copies marked “nested”: {names}.",
                "以下接口存在循环调用，内层调用已改为指向标有“nested”的副本：{names}。", names)),
            named(&self.queued, |names| say!(
                "The spans of these endpoints include time spent waiting for a worker: {names}. That wait is left out of their processing time, and is simulated once you give the number of workers.",
                "以下接口的 span 包含了等待线程的时间：{names}。处理耗时已将其扣除，填写线程数后才会模拟出排队。", names)),
            named(&self.open_retries, |names| say!("These calls never used up their retries, so they may allow more attempts than were seen: {names}.",
                "以下调用从未用尽重试次数，实际允许的次数可能更多：{names}。", names)),
            counted(self.pauses, |count| say!("The rates leave out {pauses} with no traces, each over 2 minutes long.",
                "计算请求速率时，已扣除 {pauses}（每段超过 2 分钟且没有任何链路）。", pauses = Counted(count, ["pause", "pauses", "段空档"]))),
        ]
    }

    #[rustfmt::skip]
    fn questions(&self, entries: &Entries) -> Vec<Option<Message>> {
        vec![
            entries.seconds.is_none().then(|| say!("What is each client's request rate? These traces cover too short a time to tell, so their requests are taken as one second of traffic.",
                "各客户端的请求速率是多少？这些链路覆盖的时间太短，无法推算，暂按一秒内的请求量计。")),
            named(&self.unread, |names| say!("What reads these queues? No consumer is in the traces, so their messages pile up until you add one: {names}.",
                "以下队列由谁消费？链路数据中没有消费者，添加之前消息会一直积压：{names}。", names)),
        ]
    }
}

fn found(draft: &Draft) -> Message {
    let count = |role: &Role| {
        let nouns = match role {
            Role::Client => ["entry endpoint", "entry endpoints", "个入口接口"],
            Role::Service => ["service", "services", "个服务"],
            Role::Cache => ["cache", "caches", "个缓存"],
            Role::Database => ["database", "databases", "个数据库"],
            Role::Queue => ["queue", "queues", "个队列"],
            Role::Consumer => ["consumer", "consumers", "个消费者"],
        };
        Counted(draft.components.iter().filter(|component| component.0 == *role).count(), nouns)
    };
    say!(
        "Found {parts}. Traces do not show workers, instances, timeouts or zones, so you need to confirm those.",
        "识别出 {parts}。链路数据中没有线程数、实例数、超时和可用区，需要你来确认。",
        parts = list(Role::ALL.iter().map(count).filter(|counted| counted.0 > 0))
    )
}

fn coverage(entries: &Entries) -> Option<Message> {
    let count: usize = entries.all.iter().map(|entry| entry.requests).sum();
    let mut note = say!(
        "The rates come from {requests} in {time}.",
        "请求速率按 {time}内的 {requests}计算。",
        requests = requests(count),
        time = SimTime::from_seconds(entries.seconds?)
    );
    let all_requests: Option<f64> = entries.all.iter().map(|entry| Some(entry.rate? * entries.seconds?)).sum();
    if let Some(all_requests) = all_requests {
        let share = share(count as f64 / all_requests);
        note = note.then(say!("The sampling rate is taken as {share}.", "采样率按 {share} 计。", share));
    }
    if count < ENOUGH_REQUESTS {
        note = note.then(say!(
            "So few requests may not show rare calls, retries and errors.",
            "请求这么少，可能遗漏少见的调用、重试和错误。"
        ));
    }
    Some(note)
}
