//! What the lab's own views need, in words and positions.

mod diagram;
mod json;
mod moments;
mod trace;

pub use diagram::Diagram;
pub(super) use moments::fault_name;
pub use moments::{Moments, Stage};
use serde::{Deserialize, Serialize};
pub use trace::RequestTrace;

use super::availability::Outage;
use super::model::Outcome;
use super::scenario::ErrorKind;
use super::telemetry::{Meter, Totals, to_seconds};
use super::verdict::nonzero;
use super::{Analysis, fit};
use crate::base::{Few, Message, Stress, Text, list, sort_by_key};
use crate::report::{Amount, Unit};

const MOST_ERRORS: usize = 20;
const MOST_OUTAGES: usize = 20;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RecoveryScene {
    pub diagram: Diagram,
    pub moments: Moments,
    pub diagnosis: Message,
    /// Each table's first row is its headings.
    pub errors: Vec<Vec<Message>>,
    /// Empty, with no headings, if there is no outage.
    pub outages: Vec<Vec<Message>>,
    pub components: Vec<Vec<Message>>,
    /// Observed against simulated figures. Empty, with no headings, if the system was not traced.
    pub fit: Vec<Vec<Message>>,
    /// Sums that must hold, each as a sentence.
    pub ledger: Vec<Message>,
    /// The numbers of requests that are worth tracing, grouped by outcome.
    pub examples: Vec<(Message, Vec<u64>)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum RecoveryView {
    Diagram,
    Timeline,
    Ledger,
    Worksheet,
}

impl RecoveryScene {
    pub const FIT_TITLE: Text = Text("The model against the traces", "模型与链路数据的对比");

    pub(super) fn new(analysis: &Analysis) -> Self {
        const KINDS: [Text; 6] = [
            Text("Failed", "失败"),
            Text("Lost", "丢失"),
            Text("Done twice", "重复"),
            Text("Dead-lettered", "死信"),
            Text("Partial writes", "部分写入"),
            Text("Unanswered", "未应答"),
        ];
        let examples = KINDS.iter().zip(&analysis.run.totals().examples).filter(|(_, numbers)| !numbers.is_empty());
        Self {
            diagram: Diagram::new(&analysis.run),
            moments: Moments::new(analysis),
            diagnosis: analysis.diagnosis.sentence(),
            errors: errors(analysis),
            outages: outages(analysis),
            components: components(analysis),
            fit: fit::table(&analysis.run),
            ledger: ledger(analysis),
            examples: examples.map(|(label, numbers)| (Message::of(label), numbers.clone())).collect(),
        }
    }
}

struct ErrorCount {
    origin: usize,
    kind: ErrorKind,
    count: u64,
}

/// The errors by kind and by the component where they began, commonest first.
fn error_counts(run: &Outcome) -> Vec<ErrorCount> {
    let counts = run.meters.iter().enumerate().flat_map(|(origin, meter)| {
        ErrorKind::ALL.iter().zip(meter.errors).map(move |(&kind, count)| ErrorCount { origin, kind, count })
    });
    let mut errors: Vec<_> = counts.filter(|error| error.count > 0).collect();
    sort_by_key(&mut errors, |error| std::cmp::Reverse(error.count));
    errors
}

fn errors(analysis: &Analysis) -> Vec<Vec<Message>> {
    let row = |ErrorCount { origin, kind, count }| {
        let nature = if kind.is_transient() { say!("transient", "瞬时") } else { say!("permanent", "非瞬时") };
        vec![Message::of(analysis.run.name(origin)), Message::of(&kind.choice().label), nature, Message::of(&count)]
    };
    let headings = vec![say!("Began at", "源头"), say!("Error", "错误"), say!("Kind", "性质"), say!("Count", "次数")];
    [headings].into_iter().chain(error_counts(&analysis.run).into_iter().take(MOST_ERRORS).map(row)).collect()
}

/// A table of the longest outages, in order of time.
fn outages(analysis: &Analysis) -> Vec<Vec<Message>> {
    let mut shown: Vec<_> = analysis.availability.outages.iter().collect();
    let left_off = shown.len().saturating_sub(MOST_OUTAGES);
    sort_by_key(&mut shown, |outage| std::cmp::Reverse(outage.length()));
    shown.truncate(MOST_OUTAGES);
    sort_by_key(&mut shown, |outage| outage.from);
    let row = |outage: &Outage| {
        vec![
            Message::of(&Few(outage.clients.iter().map(|client| analysis.run.name(*client)).collect())),
            Message::of(&outage.from),
            if outage.is_over { Message::of(&outage.until) } else { say!("not over", "尚未结束") },
            Message::of(&outage.length()),
            Message::of(&outage.failed),
        ]
    };
    let headings = vec![
        say!("Clients", "客户端"),
        say!("From", "开始"),
        say!("Until", "结束"),
        say!("Length", "时长"),
        say!("Failed", "失败"),
    ];
    let headings = (!shown.is_empty()).then_some(headings);
    let more = (left_off > 0).then(|| {
        let words = say!("…and {count} shorter ones", "…另有 {count} 次较短的中断", count = left_off);
        [words].into_iter().chain(std::iter::repeat_n(Message::default(), 4)).collect()
    });
    headings.into_iter().chain(shown.into_iter().map(row)).chain(more).collect()
}

fn components(analysis: &Analysis) -> Vec<Vec<Message>> {
    let run = &analysis.run;
    let amount =
        |unit, amount: f64| if amount.is_finite() { Message::of(&Amount(unit, amount)) } else { Message::of("–") };
    let row = |(component, meter): (usize, &Meter)| {
        vec![
            Message::of(run.name(component)),
            Message::of(&meter.offered),
            Message::of(&meter.succeeded),
            Message::of(&meter.failed),
            amount(Unit::Times, run.amplification(component)),
            amount(Unit::Seconds, to_seconds(meter.latency) / meter.succeeded as f64),
            Message::of(&run.metrics.samples[component].iter().map(|sample| sample.depth).max().unwrap_or(0)),
        ]
    };
    let headings = vec![
        say!("Component", "组件"),
        say!("Requests", "请求量"),
        say!("Succeeded", "成功"),
        say!("Failed", "失败"),
        say!("Attempts per call", "放大倍数"),
        say!("Mean latency", "平均延迟"),
        say!("Peak queue depth", "最大积压"),
    ];
    [headings].into_iter().chain(run.meters.iter().enumerate().map(row)).collect()
}

fn ledger(analysis: &Analysis) -> Vec<Message> {
    let (run, totals) = (&analysis.run, analysis.run.totals());
    let requests = say!(
        "{requests} requests = {succeeded} succeeded + {failed} failed + {open} unanswered",
        "请求 {requests} = 成功 {succeeded} + 失败 {failed} + 未应答 {open}",
        requests = Stress(run.metrics.requests),
        succeeded = run.of_clients(&run.meters, |meter| meter.succeeded),
        failed = analysis.failed(),
        open = run.in_flight,
    );
    let messages = say!(
        "{all} messages acknowledged = {completed} completed + {waiting} waiting + {dead} dead-lettered + {expired} expired + {lost} lost",
        "已确认消息 {all} = 完成 {completed} + 等待 {waiting} + 死信 {dead} + 过期 {expired} + 丢失 {lost}",
        all = Stress(totals.acknowledged),
        completed = totals.completed,
        waiting = totals.waiting,
        dead = totals.dead_lettered,
        expired = totals.expired,
        lost = totals.lost,
    );
    let (all, lost) = (Stress(totals.writes_acknowledged), totals.writes_lost);
    let writes =
        say!("{all} writes acknowledged, of which {lost} lost", "已确认的写入 {all}，其中丢失 {lost}", all, lost);
    let Totals { duplicated, writes_duplicated, stale_reads, degraded, .. } = *totals;
    let redeliveries = say!(
        "{count} redeliveries (delivery count up to {most})",
        "重新投递 {count} 次（单条最多投递 {most} 次）",
        count = run.metrics.redeliveries,
        most = u64::from(run.metrics.most_deliveries)
    );
    let notes = nonzero([
        (duplicated, say!("messages processed again {count} times", "消息重复生效 {count} 次", count = duplicated)),
        (writes_duplicated, say!("{count} repeated writes", "重复写入 {count} 次", count = writes_duplicated)),
        (run.metrics.redeliveries, redeliveries),
        (stale_reads, say!("{count} stale reads", "读到旧数据 {count} 次", count = stale_reads)),
        (degraded, say!("{count} default answers", "返回默认值 {count} 次", count = degraded)),
    ]);
    let sums = nonzero([(totals.acknowledged, messages), (totals.writes_acknowledged, writes)]);
    [requests].into_iter().chain(sums).chain((!notes.is_empty()).then(|| list(&notes))).collect()
}
