//! The plan as a table of calls, and its exports.

use serde::{Deserialize, Serialize};

use super::TimeoutPlan;
use crate::base::{Lang, Message, SimTime, Text};
use crate::labs::recovery::design::{Call, Design};
use crate::labs::recovery::scenario::RetryOn;
use crate::labs::recovery::sheets::{self, Markdown, SheetFormat};
use crate::labs::recovery::trials::Trials;
use crate::report::JsonChange;

/// One route of a call, under one candidate's settings.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct CallRow {
    caller: String,
    target: String,
    /// It is taken only after the call's first route has failed or missed.
    is_fallback: bool,
    slow_answer: SimTime,
    /// The slowest answer of the target's, in any endpoint, that the traces show.
    slowest_traced: Option<SimTime>,
    timeout: Option<SimTime>,
    deadline: Option<SimTime>,
    attempts: u32,
    retry_on: Option<String>,
    retries: Message,
    outlasts: Option<Message>,
    multiplies: Option<Message>,
}

impl CallRow {
    pub fn all(trials: &Trials, design: &Design) -> Vec<Self> {
        let nesting = design.nesting();
        let row = |call: &Call, index: usize| {
            let (leg, is_fallback) = (&design.legs[index], index != call.first);
            let [caller, target] =
                [call.endpoint, leg.endpoint].map(|end| design.endpoints[end].label(&design.components));
            let retries = leg.retry.map_or(say!("none", "不重试"), |retry| {
                let when = match retry.on {
                    RetryOn::Connect => say!("if it cannot connect", "仅建连失败时"),
                    RetryOn::NoAnswer => say!("if no answer comes", "没有应答时"),
                    RetryOn::Transient | RetryOn::Any => say!("after an error or a timeout", "出错或超时后"),
                };
                say!("{count} attempts, {when}", "{when}重试，共 {count} 次", count = u64::from(retry.attempts), when)
            });
            let traced = trials.root.find(&design.components[leg.to].path.join("observed").join("slowest"));
            let timeout = leg.timeout.or(leg.deadline);
            let is_endless = timeout.is_none() && call.shape.waits && nesting[call.endpoint].is_limited();
            let endless = || {
                say!(
                    "This call has no timeout, so it goes on waiting after a call above it has timed out.",
                    "此调用没有超时，上游超时放弃后它仍会继续等待。"
                )
            };
            Self {
                caller,
                target,
                is_fallback,
                slow_answer: trials.slow_answer(index),
                slowest_traced: traced.and_then(|node| SimTime::parse(node.scalar()?).ok()),
                timeout,
                deadline: leg.deadline,
                attempts: leg.retry.map_or(1, |retry| retry.attempts),
                retry_on: leg.retry.map(|retry| retry.on.choice().word.into()),
                retries: leg.deadline.into_iter().fold(retries, |retries, deadline| {
                    say!("{retries}; deadline {deadline}", "{retries}；总时限 {deadline}", retries, deadline)
                }),
                outlasts: is_endless.then(endless).or(design.outlasting(call, &nesting).filter(|_| !is_fallback)),
                multiplies: design.multiplying(call, &nesting).filter(|_| !is_fallback),
            }
        };
        let routes = design.calls.iter().flat_map(|call| {
            [Some(call.first), call.on_miss, call.fallback].into_iter().flatten().map(move |leg| (call, leg))
        });
        routes.map(|(call, leg)| row(call, leg)).collect()
    }

    /// A sentence on a timeout that is shorter than it was, and than an answer in the traces.
    fn cutting_off(&self, before: &Self) -> Option<Message> {
        let timeout = self.timeout.filter(|timeout| before.timeout.is_none_or(|old| old > *timeout))?;
        let slowest = self.slowest_traced.filter(|slowest| *slowest > timeout)?;
        Some(say!(
            "The callee's slowest traced answer took {slowest}.",
            "链路数据中，被调用方最慢的应答耗时 {slowest}。",
            slowest
        ))
    }

    pub fn retries_connections(&self) -> bool {
        self.retry_on.as_deref() == Some(RetryOn::Connect.choice().word)
    }

    pub fn is_tidy(&self) -> bool {
        self.timeout.is_some() && self.flags().is_none()
    }

    fn flags(&self) -> Option<Message> {
        self.outlasts.iter().chain(&self.multiplies).cloned().reduce(Message::then)
    }

    fn json(&self) -> JsonSetting<'_> {
        JsonSetting {
            timeout_s: self.timeout.map(SimTime::seconds),
            deadline_s: self.deadline.map(SimTime::seconds),
            attempts: self.attempts,
            retry_on: self.retry_on.as_deref(),
            outlasts_caller: self.outlasts.is_some(),
            retries_multiply: self.multiplies.is_some(),
        }
    }
}

#[derive(Serialize)]
struct Json<'a> {
    format: u32,
    title: Option<&'a str>,
    message: String,
    doubt: Option<String>,
    mean_harm_now: f64,
    mean_harm_planned: f64,
    calls: Vec<JsonCall<'a>>,
    changes: Vec<JsonChange<'a>>,
}

#[derive(Serialize)]
struct JsonCall<'a> {
    caller: &'a str,
    target: &'a str,
    fallback: bool,
    slow_answer_s: f64,
    slowest_traced_s: Option<f64>,
    now: JsonSetting<'a>,
    planned: JsonSetting<'a>,
}

#[derive(Serialize)]
struct JsonSetting<'a> {
    timeout_s: Option<f64>,
    deadline_s: Option<f64>,
    attempts: u32,
    retry_on: Option<&'a str>,
    outlasts_caller: bool,
    retries_multiply: bool,
}

impl TimeoutPlan {
    pub const TITLE: Text = Text("Timeouts and retries", "超时与重试");

    pub fn note() -> Message {
        say!(
            "The p99.9 latency is simulated with no fault. Timeouts are rounded up, and adjusted to fit the calls above and below. A new retry after errors waits up to 25 ms, and has gRPC's retry budget. It repeats a write only if the target is idempotent.",
            "p99.9 延迟取自无故障时的模拟。超时会向上取整，并根据上下游的超时调整。新增的出错重试最多等待 25 毫秒，使用 gRPC 的重试预算，且只在对方支持幂等时才重发写请求。"
        )
    }

    /// The first row is the headings.
    pub fn table(&self) -> Vec<Vec<Message>> {
        self.rows(|time| time.map_or(say!("none", "无"), |time| Message::of(&time)), |heading| Message::of(&heading))
    }

    fn rows(&self, time: fn(Option<SimTime>) -> Message, timed: fn(Text) -> Message) -> Vec<Vec<Message>> {
        let headings = vec![
            say!("Caller", "调用方"),
            say!("Callee", "被调用方"),
            timed(Text("Planned timeout", "建议的超时")),
            say!("Planned retry", "建议的重试"),
            timed(Text("p99.9 latency", "p99.9 延迟")),
            timed(Text("Timeout now", "当前超时")),
            say!("Retry now", "当前重试"),
            say!("Problems", "问题"),
        ];
        let row = |[now, planned]: &[CallRow; 2]| {
            let flags = [
                now.flags().map(|flags| say!("Now: {flags}", "当前：{flags}", flags)),
                planned
                    .flags()
                    .filter(|_| self.fix.is_some())
                    .map(|flags| say!("Planned: {flags}", "采用建议后：{flags}", flags)),
                planned.cutting_off(now),
            ];
            vec![
                Message::of(&now.caller),
                match now.is_fallback {
                    true => say!("{name} (fallback)", "{name}（备用）", name = now.target),
                    false => Message::of(&now.target),
                },
                time(planned.timeout),
                planned.retries.clone(),
                time(Some(now.slow_answer)),
                time(now.timeout),
                now.retries.clone(),
                flags.into_iter().flatten().reduce(Message::then).unwrap_or_default(),
            ]
        };
        [headings].into_iter().chain(self.calls.iter().map(row)).collect()
    }

    pub fn export(&self, format: SheetFormat, lang: Lang) -> String {
        match format {
            SheetFormat::Markdown => {
                let mut page = Markdown::new(Self::TITLE, self.title.as_ref(), lang);
                self.doubt.iter().chain([&self.sentence]).for_each(|words| page.paragraph(words));
                page.table(&self.table());
                page.paragraph(&Self::note());
                page.table(&self.candidates);
                page.text
            }
            SheetFormat::Csv => {
                let seconds = |time: Option<SimTime>| {
                    Message::of(&time.map(|time| time.seconds().to_string()).unwrap_or_default())
                };
                sheets::csv(&self.rows(seconds, |heading| say!("{heading} (s)", "{heading}（秒）", heading)), lang)
            }
            SheetFormat::Json => {
                let calls = self.calls.iter().map(|[now, planned]| JsonCall {
                    caller: &now.caller,
                    target: &now.target,
                    fallback: now.is_fallback,
                    slow_answer_s: now.slow_answer.seconds(),
                    slowest_traced_s: now.slowest_traced.map(SimTime::seconds),
                    now: now.json(),
                    planned: planned.json(),
                });
                sheets::json(&Json {
                    format: 1,
                    title: self.title.as_deref(),
                    message: self.sentence.get(lang),
                    doubt: self.doubt.as_ref().map(|doubt| doubt.get(lang)),
                    mean_harm_now: self.harm[0],
                    mean_harm_planned: self.harm[1],
                    calls: calls.collect(),
                    changes: self.fix.iter().flat_map(|fix| &fix.changes).map(Into::into).collect(),
                })
            }
        }
    }
}
