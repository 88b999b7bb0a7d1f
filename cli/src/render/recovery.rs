//! The recovery lab's own parts, as plain text.

use drillboard_core::Lang;
use drillboard_core::base::Message;
use drillboard_core::labs::recovery::{RecoveryScene, RequestTrace};

use super::section;

pub fn scene(scene: &RecoveryScene, lang: Lang) -> Vec<String> {
    let moments = scene
        .moments
        .first
        .iter()
        .map(|(at, stage, words)| vec![Message::of(at), Message::of(&stage.label()), words.clone()]);
    let diagnostics = say!("Diagnostics: {diagnosis}", "故障定位：{diagnosis}", diagnosis = scene.diagnosis);
    let examples = scene.examples.iter().map(|(label, numbers)| {
        vec![label.clone(), Message::of(&numbers.iter().map(u64::to_string).collect::<Vec<_>>().join(", "))]
    });
    let sections = [
        (!scene.fit.is_empty())
            .then(|| section(Message::of(&RecoveryScene::FIT_TITLE), scene.fit.iter().cloned(), lang)),
        (!scene.outages.is_empty()).then(|| section(say!("Outages", "服务中断"), scene.outages.iter().cloned(), lang)),
        (!scene.moments.first.is_empty()).then(|| section(say!("Timeline", "时间线"), moments, lang)),
        Some(section(diagnostics, scene.errors.iter().filter(|_| scene.errors.len() > 1).cloned(), lang)),
        Some(section(
            say!("Ledger of requests and messages", "请求与消息对账"),
            scene.ledger.iter().map(|sum| vec![sum.clone()]),
            lang,
        )),
        (!scene.examples.is_empty())
            .then(|| section(say!("Requests to follow with --request", "可用 --request 追踪的请求"), examples, lang)),
    ];
    sections.into_iter().flatten().collect()
}

pub fn request_trace(trace: &RequestTrace, lang: Lang) -> String {
    section(
        say!("Request {request}", "请求 {request}", request = trace.request.to_string()),
        trace.lines.iter().map(|line| line.to_vec()),
        lang,
    )
}
