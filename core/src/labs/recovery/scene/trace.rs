//! Each step of one request, in words.

use serde::{Deserialize, Serialize};

use crate::base::{Lang, Message, Problem, Script};
use crate::lab::Evaluator;
use crate::labs::recovery::RecoveryLab;
use crate::labs::recovery::design::Design;
use crate::labs::recovery::model::Outcome;
use crate::labs::recovery::telemetry::{Failure, TraceEntry, TraceStep};
use crate::report::Appendix;
use crate::scenario::Document;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RequestTrace {
    pub request: u64,
    /// The time in seconds, the component, and what happens there.
    pub lines: Vec<[Message; 3]>,
}

impl RequestTrace {
    /// Runs the same seed again, and follows the request with this number.
    pub fn of(document: &Document, request: u64) -> Script<Self> {
        let document = document.clone();
        Script::new(|pace| async move {
            pace.expect(1, 1.0);
            let evaluator = Evaluator::<RecoveryLab>::new(document, pace);
            let design = Design { traced: Some(request), ..evaluator.design(&[])? };
            Self::new(&evaluator.simulate(design).await?.run)
        })
    }

    fn new(run: &Outcome) -> Result<Self, Problem> {
        let Some(trace) = run.trace.as_ref().filter(|trace| !trace.entries.is_empty()) else {
            let last = run.metrics.requests;
            return Err(problem!(
                "This run's requests are numbered from 1 to {last}.",
                "本次模拟的请求编号为 1 到 {last}。",
                last
            ));
        };
        let line = |entry: &TraceEntry| {
            let at = say!("{at} s", "{at} 秒", at = format!("{:.3}", entry.at.seconds()));
            [at, Message::of(run.name(entry.component)), words(run, entry.step)]
        };
        let more = say!("…and {count} more steps.", "…另有 {count} 步。", count = trace.left_off);
        let more = (trace.left_off > 0).then(|| [Message::default(), Message::default(), more]);
        Ok(Self { request: trace.request, lines: trace.entries.iter().map(line).chain(more).collect() })
    }
}

impl Appendix for RequestTrace {
    const KEY: &str = "story";

    fn json(&self, lang: Lang) -> impl Serialize {
        self.lines.iter().map(|line| line.each_ref().map(|cell| cell.get(lang))).collect::<Vec<_>>()
    }
}

fn words(run: &Outcome, step: TraceStep) -> Message {
    let error = |Failure { kind, origin }| {
        say!(
            "{error}, from {name}",
            "{error}（源自 {name}）",
            error = kind.choice().label,
            name = run.name(origin as usize)
        )
    };
    match step {
        TraceStep::Arrives => say!("The request arrives.", "请求到达。"),
        TraceStep::Sends { to, attempt: 1 } => say!("Calls {name}.", "调用 {name}。", name = run.name(to)),
        TraceStep::Sends { to, attempt } => {
            let (name, attempt) = (run.name(to), u64::from(attempt));
            say!("Calls {name}, attempt {attempt}.", "第 {attempt} 次尝试调用 {name}。", name, attempt)
        }
        TraceStep::Undoes(to) => say!("Asks {name} to undo the write.", "请求 {name} 撤销写入。", name = run.name(to)),
        TraceStep::WaitsForPool => say!("Waits for a pooled connection.", "等待连接池的连接。"),
        TraceStep::Waits => say!("Waits for a free worker.", "排队等待空闲线程。"),
        TraceStep::Starts => say!("A worker starts processing.", "工作线程开始处理。"),
        TraceStep::Answered(by) => say!("{name} answers.", "{name} 已应答。", name = run.name(by)),
        TraceStep::Missed(cache) => say!("Cache miss in {name}.", "{name} 未命中。", name = run.name(cache)),
        TraceStep::Fails(failure) => say!("Error: {error}.", "错误：{error}。", error = error(failure)),
        TraceStep::Cancelled => say!("The work is cancelled.", "处理被取消。"),
        TraceStep::Destroyed => {
            say!("The instance goes down, and the work in progress is lost.", "实例宕机，处理中断。")
        }
        TraceStep::TakesEffect => say!("The operation takes effect.", "操作生效。"),
        TraceStep::Repeat => say!("The id was seen before, so nothing is done.", "见过这个 id，不再执行。"),
        TraceStep::Silent => say!("The work ends, and its answer reaches no one.", "处理结束，但应答无人收到。"),
        TraceStep::MissesDeadline(to) => say!(
            "The deadline of the call to {name} passes before its next attempt.",
            "还没等到下一次尝试，调用 {name} 的总时限已到。",
            name = run.name(to)
        ),
        TraceStep::Degrades => say!("Goes on with a default answer.", "以默认值继续。"),
        TraceStep::Buffers => say!("Keeps it in the buffer, and goes on.", "放入缓冲后继续。"),
        TraceStep::Stores => say!("The message is stored.", "消息已入队。"),
        TraceStep::Delivered { delivery } => {
            let count = u64::from(delivery);
            say!("Receives the message, at delivery count {count}.", "收到消息，第 {count} 次投递。", count)
        }
        TraceStep::Completed => say!("The message is completed.", "消息已完成。"),
        TraceStep::Returned => say!("The message returns to the front of the queue.", "消息回到队首。"),
        TraceStep::DeadLettered => say!("The message is dead-lettered.", "消息转入死信。"),
        TraceStep::Expired => say!("The message expires.", "消息过期。"),
        TraceStep::Lost => say!("The only copy of the message is lost.", "消息唯一的副本丢失。"),
        TraceStep::WriteLost => say!("The new primary does not have this write.", "新主库中没有这次写入。"),
        TraceStep::Ends(None) => say!("The user is told of success.", "用户得到成功的应答。"),
        TraceStep::Ends(Some(failure)) => {
            say!("The user is told of a failure: {error}.", "用户得到失败的应答：{error}。", error = error(failure))
        }
    }
}
