//! What to configure for a design, in the terms of each kind of system.

use std::fmt::Write;

use serde_json::Value;

use super::scenario::{Design, Priority, Trigger};
use crate::base::{Bytes, Lang, Localize, Message, Text};
use crate::report::{Amount, Exhibit, Unit};

/// A row for each protected system, and MaxCompute's settings as text to paste.
pub(crate) fn exhibit(design: &Design) -> Exhibit {
    let protected = (0..design.systems().len()).filter(|system| design.system(*system).is_protected);
    let row = |system| vec![Message::of(design.system(system).name), kind(design, system), settings(design, system)];
    let headings = vec![say!("System", "系统"), say!("Kind", "类型"), say!("What to set", "需要的配置")];
    let link = &design.scenario.link;
    let mut sentence = match link.cap {
        Some(cap) => say!(
            "The link is {rate}, and replication is capped at {cap}.",
            "专线带宽为 {rate}，复制限速 {cap}。",
            rate = link.bandwidth,
            cap
        ),
        None => say!("The link is {rate}, with no cap.", "专线带宽为 {rate}，不限速。", rate = link.bandwidth),
    };
    if design.systems().any(|system| system.priority != Priority::Normal) {
        sentence = sentence.then(how_to_prioritise());
    }
    Exhibit {
        table: [headings].into_iter().chain(protected.map(row)).collect(),
        code: to_paste(design, design),
        ..Exhibit::new("configuration", Text("What to configure", "需要的配置"), sentence)
    }
}

pub(super) fn how_to_prioritise() -> Message {
    say!(
        "Set the priorities on the network, as strict-priority QoS classes on the routers at both ends of the link.",
        "优先级须在网络上配置：在专线两端的路由器上为各系统划分严格优先级的 QoS 队列。"
    )
}

pub(super) fn kind(design: &Design, system: usize) -> Message {
    match design.projects().get(system) {
        Some(project) if project.is_maxcompute() => say!("MaxCompute", "MaxCompute"),
        Some(_) => say!("incremental copies", "增量复制"),
        None => say!("log stream", "日志流"),
    }
}

pub(super) fn policy(trigger: Trigger) -> Message {
    match trigger {
        Trigger::EveryChange => say!("copy on every change", "实时复制"),
        Trigger::Scan(every) => say!("scan every {every}", "每 {every}同步一次", every),
    }
}

fn settings(design: &Design, index: usize) -> Message {
    let (system, project) = (design.system(index), design.projects().get(index));
    let stream = design.stream_of(index).map(|stream| &design.streams()[stream]);
    let parts = [
        Some(project.map_or(say!("stream the log asynchronously", "异步流式传输日志"), |project| {
            policy(project.trigger())
        })),
        project
            .and_then(|project| project.instance_count)
            .map(|count| say!("{count} instances", "{count} 个实例", count)),
        project.and_then(|project| project.copy_timeout).map(|time| say!("a timeout of {time}", "超时 {time}", time)),
        stream.and_then(|stream| stream.apply_rate).map(|rate| {
            say!("a standby that applies {bytes}/s", "备库回放速率不低于 {bytes}/s", bytes = Bytes((rate.0 / 8).into()))
        }),
        (system.compression > 1.0).then(|| {
            say!(
                "compression of at least {ratio}",
                "压缩比不低于 {ratio}",
                ratio = Amount(Unit::Times, system.compression)
            )
        }),
        match system.priority {
            Priority::High => Some(say!("high priority", "高优先级")),
            Priority::Normal => None,
            Priority::Low => Some(say!("low priority", "低优先级")),
        },
    ];
    let joined =
        parts.into_iter().flatten().reduce(|first, next| say!("{first}; {next}", "{first}；{next}", first, next));
    joined.unwrap_or_default()
}

/// The settings of the MaxCompute projects in its own terms, if there are any. An import can read this text back.
/// `present` is the design that they replace, whose cluster names may need correcting.
pub(super) fn to_paste(design: &Design, present: &Design) -> Option<String> {
    let mut text = String::new();
    let projects = design.projects().iter().zip(present.projects());
    for (project, before) in projects.filter(|(project, _)| project.is_protected() && project.is_maxcompute()) {
        _ = writeln!(text, "[{}]\nEnableEvent={}", project.name.0.localize(Lang::En), project.enable_event);
        project.trigger().scan_interval().inspect(|every| _ = writeln!(text, "ScanMetaInterval={}", every.seconds()));
        project.instance_count.inspect(|count| _ = writeln!(text, "InstanceCount={count}"));
        let mut wrong = present.wrong_names(before).peekable();
        if wrong.peek().is_some() {
            for [given, cluster] in wrong.map(|name| [name.given, name.cluster].map(Value::from)) {
                _ = writeln!(text, "# In SyncObject, replace {given} with {cluster}.");
            }
            let source = Value::from(present.scenario.clusters.primary.0.as_str());
            _ = writeln!(text, "# Keep its other entries.\nSyncObject={{\"sourceLocation\": {source}}}");
        }
        text.push('\n');
    }
    if present.projects().iter().any(|project| present.storm(project).is_some()) {
        text.push_str("# Then restart the replication service.");
    }
    Some(text.trim_end().to_owned()).filter(|text| !text.is_empty())
}
