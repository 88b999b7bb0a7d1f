//! Tells the user how each stream was read, and what was done about its flaws.

use super::reader::{Series, Trend};
use super::steps::{HOUR, Repairs, Timeline, time};
use super::unit::Measure;
use crate::base::{Bytes, Counted, Few, Message, SimTime, Text, excerpt};
use crate::labs::replication::import::ImportContext;
use crate::labs::replication::import::preview::PREVIEWED;

const ROWS: [&str; 3] = ["row", "rows", "行"];
/// With more streams than this, those that were read alike share a note.
const NOTED_APART: usize = 5;

pub(super) struct StreamSummary {
    /// The stream's name in the scenario.
    pub name: String,
    measure: Measure,
    interval: SimTime,
    is_regular: bool,
    /// Whether amounts look like a running total.
    only_rises: bool,
    may_be_write_log: bool,
    measured: SimTime,
    unknown: SimTime,
    /// In bytes per second, over the time that the rows cover.
    mean: f64,
    peak: f64,
    repairs: Repairs,
}

impl StreamSummary {
    /// Takes the figures of a timeline whose gaps are not yet filled.
    pub fn of(series: &Series, timeline: &Timeline) -> Self {
        let known = timeline.steps.iter().filter_map(|step| Some((step.length, step.rate?)));
        let measured = known.clone().map(|(length, _)| length).sum::<i64>();
        let trend = Trend::of(&series.samples);
        Self {
            name: series.name.clone(),
            measure: series.measure,
            interval: time(timeline.interval),
            is_regular: timeline.is_regular,
            only_rises: series.measure == Measure::Amount && trend.rises >= 5 && trend.falls <= trend.rises / 20,
            may_be_write_log: series.is_unnamed && series.measure == Measure::Amount,
            measured: time(measured),
            unknown: SimTime::ZERO,
            mean: known.clone().map(|(length, rate)| length as f64 * rate).sum::<f64>() / measured as f64,
            peak: known.map(|(_, rate)| rate).fold(0.0, f64::max),
            repairs: timeline.repairs,
        }
    }

    pub fn after_filling(self, timeline: &Timeline) -> Self {
        let unknown = timeline.steps.iter().filter(|step| step.rate.is_none()).map(|step| step.length).sum();
        Self { repairs: timeline.repairs, unknown: time(unknown), ..self }
    }

    fn reading(&self) -> Message {
        match self.measure {
            Measure::Amount if self.is_regular => {
                say!("bytes per {interval}", "每 {interval}的写入量", interval = self.interval)
            }
            Measure::Amount => say!("bytes written between rows", "相邻两行之间的写入量"),
            Measure::Rate => say!("a rate", "速率"),
            Measure::Counter => say!("a running total of bytes", "累计字节数"),
            Measure::Position => say!("positions in the log (LSN)", "日志位置（LSN）"),
        }
    }
}

fn per_second(bytes: f64) -> Message {
    say!("{bytes}/s", "{bytes}/s", bytes = Bytes(bytes.round() as u128))
}

fn names<'a>(streams: impl IntoIterator<Item = &'a StreamSummary>) -> Few<String> {
    Few(streams.into_iter().map(|stream| excerpt(&stream.name)).collect())
}

pub(super) fn report(streams: &[StreamSummary], context: &mut ImportContext) {
    note_readings(streams, context);
    note_repairs(streams, context);
    ask_about_doubts(streams, context);
    context.imported.preview.extend(preview(streams));
}

fn note_readings(streams: &[StreamSummary], context: &mut ImportContext) {
    let mut groups = Vec::<(Message, Vec<&StreamSummary>)>::new();
    for stream in streams {
        let reading = stream.reading();
        match groups.iter_mut().find(|group| streams.len() > NOTED_APART && group.0 == reading) {
            Some(group) => group.1.push(stream),
            None => groups.push((reading, vec![stream])),
        }
    }
    for (reading, group) in groups {
        let mean = per_second(group.iter().map(|stream| stream.mean).sum());
        let peak = per_second(group.iter().map(|stream| stream.peak).fold(0.0, f64::max));
        let figures = match group.len() {
            1 => say!("The mean is {mean}, and the peak is {peak}.", "平均 {mean}，峰值 {peak}。", mean, peak),
            _ => say!(
                "Their means add up to {mean}, and the highest peak is {peak}.",
                "平均速率合计 {mean}，最高峰值 {peak}。",
                mean,
                peak
            ),
        };
        let read =
            say!("Read {names} as {reading}.", "{names} 的数值按“{reading}”读取。", names = names(group), reading);
        context.note(read.then(figures));
    }
    if streams.iter().any(|stream| stream.measure == Measure::Amount) {
        context.note(say!(
            "If the values are bytes per second, rename the column to bytes_per_second and import the file again.",
            "如果这些字节数其实是每秒的量，请把表头改为 bytes_per_second 后重新导入。"
        ));
    }
    if streams.iter().any(|stream| stream.may_be_write_log) {
        context.note(say!(
            "If the rows are writes to tables, add a column named table, so that the file is read as a write log.",
            "如果这些行是对表的写入，请加上 table 列，文件就会按写入日志读取。"
        ));
    }
}

/// The streams for which the amount is above zero, and the sum and the largest of their amounts.
struct Affected {
    names: Few<String>,
    sum: usize,
    longest: SimTime,
}

fn affected(streams: &[StreamSummary], amount: impl Fn(&StreamSummary) -> i64) -> Option<Affected> {
    let found = streams.iter().filter(|stream| amount(stream) > 0);
    let longest = time(found.clone().map(&amount).max()?);
    Some(Affected { sum: found.clone().map(&amount).sum::<i64>() as usize, names: names(found), longest })
}

fn note_repairs(streams: &[StreamSummary], context: &mut ImportContext) {
    if let Some(Affected { names, sum, .. }) = affected(streams, |it| it.repairs.repeats as i64) {
        context.note(say!(
            "In {names}, a row that repeats another counts once ({rows}).",
            "{names} 中重复的行只计一次（{rows}）。",
            names,
            rows = Counted(sum, ROWS)
        ));
    }
    if let Some(Affected { names, sum, .. }) = affected(streams, |it| it.repairs.resets as i64) {
        context.note(say!(
            "The running total of {names} falls at {rows}. A counter that falls to half or less is taken to have restarted from zero. Any other fall is treated as missing data.",
            "{names} 的累计值有 {rows}出现下降。计数器降到一半及以下时，视为已清零重计；其他下降按数据空缺处理。",
            names,
            rows = Counted(sum, ROWS)
        ));
    }
    if let Some(Affected { names, longest, .. }) = affected(streams, |it| it.repairs.bridged) {
        context.note(say!(
            "Each short gap in {names} was filled with the higher of the rates before and after it (up to {longest} per stream).",
            "{names} 的短时空缺按前后两个速率中较高的补齐（单条日志流最多 {longest}）。",
            names,
            longest
        ));
    }
    if let Some(Affected { names, longest, .. }) = affected(streams, |it| it.repairs.borrowed) {
        context.note(say!(
            "To complete the days of {names}, missing hours were filled from the day before, or else the day after (up to {longest} per stream).",
            "为把 {names} 补成整天，没有数值的时段取前一天同一时刻的速率，没有则取后一天的（单条日志流最多 {longest}）。",
            names,
            longest
        ));
    }
    if let Some(Affected { names, longest, .. }) = affected(streams, |it| it.repairs.wrapped) {
        context.note(say!(
            "The last {longest} of {names} covers the same time of day as the start of the file. The higher of the two rates is used.",
            "{names} 的最后 {longest}与开头是一天中的同一时段，取两者中较高的速率。",
            names,
            longest
        ));
    }
}

fn ask_about_doubts(streams: &[StreamSummary], context: &mut ImportContext) {
    if let Some(Affected { names, sum, .. }) = affected(streams, |it| it.repairs.added as i64) {
        context.ask(say!(
            "Should rows with the same time be added together? In {names} they were ({rows}). Remove any duplicates, and give the time zone if the clocks went back.",
            "同一时刻的多行是否应当相加？{names} 已按相加处理（{rows}）。如有重复的行请删去；如果时钟曾经回拨，请指定时区。",
            names,
            rows = Counted(sum, ROWS)
        ));
    }
    if let Some(Affected { names, .. }) = affected(streams, |it| it.only_rises.into()) {
        context.ask(say!(
            "Is {names} a running total? Its values keep rising. If so, rename the column to bytes_total and import the file again.",
            "{names} 是不是累计值？它的数值一直在增大。如果是，请把表头改为 bytes_total 后重新导入。",
            names
        ));
    }
    if let Some(Affected { names, .. }) = affected(streams, |it| (it.peak == 0.0).into()) {
        context.ask(say!(
            "Is {names} really idle? Its rate is zero throughout.",
            "{names} 确实没有写入吗？它的速率始终为零。",
            names
        ));
    }
    let coarsest = |it: &StreamSummary| it.repairs.longest_spread.max((it.interval.0 / time(1).0) as i64);
    let is_coarse = |length: &i64| *length > HOUR + HOUR / 10;
    if let Some(Affected { names, longest, .. }) =
        affected(streams, |it| Some(coarsest(it)).filter(is_coarse).unwrap_or(0))
    {
        context.ask(say!(
            "Does {names} have short bursts? One value covers up to {longest}, which would hide them and understate RPO. Export finer samples if you can.",
            "{names} 是否有短时突发？单个数值最长覆盖 {longest}，会掩盖突发并低估 RPO。请尽量导出更细的采样。",
            names,
            longest
        ));
    }
    let unknown = |it: &StreamSummary| (it.unknown.0 / time(1).0) as i64;
    if let Some(Affected { names, longest, .. }) = affected(streams, unknown) {
        context.ask(say!(
            "What does {names} write for the rest of the day? The files have no data for up to {longest}, which is simulated with no log written. Import at least one whole day.",
            "{names} 在一天中的其余时间写入多少？文件中最多有 {longest}没有数据，这段时间按没有日志处理。请至少导入一整天的数据。",
            names,
            longest
        ));
    }
}

/// The busiest streams, and the sum of all.
fn preview(streams: &[StreamSummary]) -> Vec<Vec<Message>> {
    let headings = [
        Text("Log stream", "日志流"),
        Text("Read as", "读取方式"),
        Text("Time covered", "覆盖时长"),
        Text("Mean rate", "平均速率"),
        Text("Peak rate", "峰值速率"),
    ];
    let mut busiest: Vec<_> = streams.iter().collect();
    busiest.sort_by(|a, b| b.mean.total_cmp(&a.mean));
    let rows = busiest.into_iter().take(PREVIEWED).map(|it| {
        vec![
            Message::of(&excerpt(&it.name)),
            it.reading(),
            Message::of(&it.measured),
            per_second(it.mean),
            per_second(it.peak),
        ]
    });
    let total = (streams.len() > 1).then(|| {
        let all = say!("All {count}", "全部 {count} 条", count = streams.len());
        let mean = per_second(streams.iter().map(|stream| stream.mean).sum());
        vec![all, Message::default(), Message::default(), mean, Message::default()]
    });
    [headings.iter().map(Message::of).collect()].into_iter().chain(rows).chain(total).collect()
}
