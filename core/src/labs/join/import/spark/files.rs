//! Finds one application's log among the user's files, and reads its events in order.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::io::{self, BufRead, ErrorKind, Read};

use super::event::{self, Event};
use crate::base::limits::{EVENT_BYTES, LOG_BYTES};
use crate::base::{Message, Pace, Problem, excerpt};
use crate::import::table::in_file;
use crate::import::{Member, Sample, Source};

const SLICE_BYTES: u64 = 4_000_000;
const ZIP_HEADER_BYTES: usize = 30;

/// How the name of a rolling log begins, and an application's id on YARN, Kubernetes, a standalone cluster or one machine.
const LOG_NAMES: [&str; 5] = ["eventlog_v2_", "application_", "spark-", "app-", "local-"];

pub(in super::super) fn is_known(sample: &Sample) -> bool {
    let is_ours = |member: &mut Member| is_marker(&member.name) || is_part(member);
    match sample.source.members() {
        Ok(mut members) => members.iter_mut().take(100).any(is_ours),
        // An archive that is cut off has no list of files, but it begins with the name of its first one.
        Err(_) => {
            let first = sample.start.get(ZIP_HEADER_BYTES..).unwrap_or_default();
            LOG_NAMES.iter().any(|name| first.starts_with(name.as_bytes()))
        }
    }
}

/// The files without events that Spark and Hadoop put beside a log.
fn is_marker(name: &str) -> bool {
    name.starts_with("appstatus_") || (name.starts_with('.') && name.ends_with(".crc"))
}

fn is_lzf(name: &str) -> bool {
    name.split('.').skip(1).any(|ending| ending == "lzf")
}

fn is_part(member: &mut Member) -> bool {
    let mut start = Vec::new();
    // What comes before any damage is enough to tell.
    drop(member.open(&Cell::default()).and_then(|text| text.take(200).read_to_end(&mut start)));
    let is_spark = |name: &str| name.contains("Listener") || name.starts_with("org.apache.spark.");
    // A part of a rolling log may still be empty, or begin with another library's event.
    let is_rolled = PartName::of(&member.name).number.is_some();
    event::name(&start).map_or(is_rolled && member.size == 0, |name| is_rolled || is_spark(name))
        || (is_lzf(&member.name) && start.starts_with(b"ZV"))
}

/// Spark names a rolling log's parts `events_<number>_<application>[.<codec>][.compact]`.
struct PartName<'a> {
    log: &'a str,
    number: Option<u32>,
}

impl<'a> PartName<'a> {
    fn of(name: &'a str) -> Self {
        let rolled = name.strip_prefix("events_").and_then(|rest| rest.split_once('_'));
        match rolled.and_then(|(number, rest)| Some((number.parse().ok()?, rest.split('.').next()?))) {
            Some((number, log)) => Self { log, number: Some(number) },
            None => Self { log: name, number: None },
        }
    }
}

#[derive(Default)]
pub(super) struct Log {
    parts: Vec<Member>,
    /// Spark has not closed the log, so its last event may be incomplete.
    is_in_progress: bool,
}

impl Log {
    pub fn find(sources: &[Source], notes: &mut Vec<Message>) -> Result<Self, Problem> {
        let (mut logs, mut open_names) = (BTreeMap::<String, Self>::new(), Vec::new());
        for source in sources {
            for mut member in source.members().map_err(|error| broken(&source.name, &error))? {
                let name = member.name.clone();
                open_names.extend(name.contains(".inprogress").then(|| name.clone()));
                if is_marker(&name) || name.starts_with("._") {
                    continue;
                } else if is_lzf(&name) {
                    return Err(compressed_with_lzf(&name));
                } else if PartName::of(&name).number.is_some() || is_part(&mut member) {
                    logs.entry(PartName::of(&name).log.into()).or_default().parts.push(member);
                } else if notes.len() < 5 {
                    let name = excerpt(&name);
                    notes.push(say!(
                        "Left out {name}: it is not an event log.",
                        "未导入 {name}：它不是事件日志。",
                        name
                    ));
                }
            }
        }
        for (name, log) in &mut logs {
            log.is_in_progress = open_names.iter().any(|open| open.contains(name));
            log.order_parts()?;
        }
        let log = last_attempt(logs.into_values().collect(), notes)?;
        let first = &log.parts[0].name;
        if PartName::of(first).number.is_some_and(|number| number > 1) && !first.ends_with(".compact") {
            notes.push(say!(
                "The first parts of the rolling log are missing. Queries that began in them are left out.",
                "滚动日志缺少开头的分片，在这些分片中开始的查询未被导入。"
            ));
        }
        Ok(log)
    }

    fn order_parts(&mut self) -> Result<(), Problem> {
        let number = |part: &Member| PartName::of(&part.name).number.map_or(0, u64::from);
        let is_compact = |part: &Member| part.name.ends_with(".compact");
        self.parts.sort_by_key(|part| (number(part), is_compact(part)));
        // A compacted part takes the place of all the parts up to its number.
        self.parts.drain(..self.parts.iter().rposition(is_compact).unwrap_or(0));
        match self.parts.windows(2).find(|pair| number(&pair[1]) != number(&pair[0]) + 1) {
            None => Ok(()),
            Some(pair) if number(&pair[0]) == number(&pair[1]) => {
                Err(problem!("{name} is given twice.", "{name} 重复出现。", name = excerpt(&pair[1].name)))
            }
            Some(pair) => Err(problem!(
                "Part {number} of the rolling log is missing.",
                "滚动日志缺少第 {number} 个分片。",
                number = number(&pair[0]) + 1
            )
            .hint(say!("Import the whole eventlog_v2 folder.", "请导入整个 eventlog_v2 文件夹。"))),
        }
    }

    /// The application's id and the number of this attempt at it.
    fn identity(&mut self) -> Option<(String, u64)> {
        let progress = Cell::default();
        let start = self.parts.first_mut()?.open(&progress).ok()?.take(SLICE_BYTES);
        start.split(b'\n').map_while(Result::ok).find_map(|line| match Event::parse(&line) {
            Some(Event::ApplicationStart(start)) => Some((start.id?, start.attempt.0)),
            _ => None,
        })
    }

    pub async fn read(
        mut self,
        pace: &Pace,
        notes: &mut Vec<Message>,
        mut take: impl FnMut(Event) -> Result<(), Problem>,
    ) -> Result<(), Problem> {
        let (size, parts) = (self.parts.iter().map(|part| part.size as f64).sum::<f64>(), self.parts.len());
        LOG_BYTES.check(size).map_err(|problem| in_file(&self.parts[0].name, problem))?;
        let (progress, mut line, mut inflated, mut next_pause) = (Cell::default(), Vec::new(), 0, SLICE_BYTES);
        for (index, part) in self.parts.iter_mut().enumerate() {
            let name = part.name.clone();
            let mut text = part.open(&progress).map_err(|error| broken(&name, &error))?;
            for number in 1_u64.. {
                line.clear();
                let outcome = text.by_ref().take(EVENT_BYTES.most as u64 + 1).read_until(b'\n', &mut line);
                inflated += line.len() as u64;
                LOG_BYTES
                    .check(inflated as f64)
                    .and(EVENT_BYTES.check(line.len() as f64))
                    .map_err(|problem| in_file(&name, problem))?;
                let is_cut = match outcome {
                    Ok(0) => break,
                    Ok(_) => !line.ends_with(b"\n") && !event::is_whole(&line),
                    Err(error) if error.kind() == ErrorKind::UnexpectedEof => true,
                    Err(error) => return Err(broken(&name, &error)),
                };
                if is_cut && self.is_in_progress && index + 1 == parts {
                    notes.push(say!(
                        "Spark was still writing the log. Its incomplete last event is left out.",
                        "Spark 仍在写入该日志，末尾不完整的事件已被忽略。"
                    ));
                    break;
                } else if is_cut {
                    return Err(broken(&name, &ErrorKind::UnexpectedEof.into()));
                } else if !line.trim_ascii().is_empty() {
                    take(Event::parse(&line).ok_or_else(|| not_an_event(&name, number))?)?;
                }
                if inflated >= next_pause {
                    next_pause = inflated + SLICE_BYTES;
                    pace.reach((progress.get() as f64 / size).min(1.0));
                    pace.pause().await;
                }
            }
        }
        Ok(())
    }
}

/// The History Server's archive holds a log for each attempt at an application.
fn last_attempt(mut logs: Vec<Log>, notes: &mut Vec<Message>) -> Result<Log, Problem> {
    if logs.len() > 1 {
        let mut attempts: Vec<_> = logs.drain(..).map(|mut log| (log.identity(), log)).collect();
        attempts.sort_by(|a, b| a.0.cmp(&b.0));
        let id = |index: usize| attempts[index].0.as_ref().map(|identity| &identity.0);
        if id(0).is_none() || id(0) != id(attempts.len() - 1) {
            return Err(several_applications());
        }
        notes.push(say!(
            "The files hold {count} logs of one application. Only the log of its last attempt was read.",
            "这些文件包含同一应用的 {count} 份日志，只读取了最后一次尝试的日志。",
            count = attempts.len()
        ));
        logs.extend(attempts.pop().map(|attempt| attempt.1));
    }
    logs.pop().ok_or_else(|| {
        problem!("These files hold no Spark events.", "这些文件中没有 Spark 事件。")
            .hint(say!("Import the whole eventlog_v2 folder.", "请导入整个 eventlog_v2 文件夹。"))
    })
}

pub(super) fn several_applications() -> Problem {
    problem!("These are the logs of more than one Spark application.", "这些日志来自多个 Spark 应用。")
        .hint(say!("Import one application's log at a time.", "请每次导入一个应用的日志。"))
}

fn broken(name: &str, error: &io::Error) -> Problem {
    if error.kind() == ErrorKind::UnexpectedEof {
        return problem!("{name} is cut off before its end.", "{name} 不完整，末尾被截断。", name).hint(say!(
            "Copy the file again. To read it as far as it goes, add .inprogress to its name.",
            "请重新复制该文件。如果只想读取已有的部分，请在文件名末尾加上 .inprogress。"
        ));
    }
    problem!(
        "{name} is damaged or incomplete, and cannot be decompressed ({error}).",
        "{name} 已损坏或不完整，无法解压（{error}）。",
        name,
        error = error.to_string()
    )
    .hint(say!("Copy the file again.", "请重新复制该文件。"))
}

fn not_an_event(name: &str, line: u64) -> Problem {
    problem!(
        "Line {line} of {name} is damaged, or is not a Spark event.",
        "{name} 的第 {line} 行已损坏，或不是 Spark 事件。",
        name,
        line
    )
}

fn compressed_with_lzf(name: &str) -> Problem {
    problem!(
        "{name} is compressed with lzf, which Drillboard does not read.",
        "{name} 使用 lzf 压缩，Drillboard 无法读取。",
        name
    )
    .hint(say!(
        "Set spark.eventLog.compression.codec to zstd, lz4 or snappy, and run the query again.",
        "请把 spark.eventLog.compression.codec 设为 zstd、lz4 或 snappy，然后重新运行查询。"
    ))
}
