//! The lab's charts, as data.

use super::model::{Frame, Outcome, RpoSegment};
use super::scenario::Event;
use crate::base::{Message, Moment, SimTime, sort_by_rank};
use crate::report::chart::{Chart, Curve, Dash, Ink, Mark, Scale, Series, Timeline, Tone};

const MAIN: Ink = Ink { tone: Tone::Accent, dash: Dash::Solid, is_filled: true };
const LOG: Ink = Ink { tone: Tone::Ink, dash: Dash::Solid, is_filled: true };
const WASTE: Ink = Ink { tone: Tone::Warn, dash: Dash::Short, is_filled: true };
const OTHER: Ink = Ink { tone: Tone::Good, dash: Dash::Dotted, is_filled: true };
const LIMIT: Ink = Ink::line(Tone::Bad, Dash::Long);
const OBSERVED: Ink = Ink::line(Tone::Ink, Dash::Dotted);
const CEILING: Ink = Ink::line(Tone::Ink, Dash::Long);
const BANDWIDTH: Ink = Ink::line(Tone::Soft, Dash::Solid);

pub(super) fn timeline(outcome: &Outcome) -> Timeline {
    let scenario = &outcome.design.scenario;
    let frames = &outcome.record.frames;
    let over_frames = |label, ink, read: fn(&Frame) -> f64| Series {
        label,
        ink,
        curve: Curve::Steps(frames.iter().map(|frame| [frame.from.seconds(), read(frame)]).collect()),
    };
    let if_any = |label, ink, read: fn(&Frame) -> f64| {
        frames.iter().any(|frame| read(frame) > 0.0).then(|| over_frames(label, ink, read))
    };
    let thrown_away = || say!("thrown away", "到达后丢弃");
    let is_held = frames.iter().any(|frame| !frame.is_down && frame.capacity < frame.bandwidth * (1.0 - 1e-9));
    let link = |other| {
        let ceiling = is_held.then(|| {
            over_frames(say!("available to replication", "复制可用带宽"), CEILING, |frame| frame.capacity)
        });
        let bandwidth = over_frames(say!("link bandwidth", "专线带宽"), BANDWIDTH, |frame| frame.bandwidth);
        [if_any(say!("other traffic", "其他流量"), OTHER, other), ceiling, Some(bandwidth)]
    };
    let main = |label, read| Some(over_frames(label, MAIN, read));

    let forward = [
        if_any(say!("log streams", "日志流"), LOG, |frame| frame.streamed),
        match outcome.streams.is_empty() {
            true => main(say!("replication", "有效复制"), |frame| frame.useful),
            false => {
                if_any(say!("copies", "表和文件复制"), MAIN, |frame| (frame.useful - frame.streamed).max(0.0))
            }
        },
        if_any(thrown_away(), WASTE, |frame| frame.wasted),
    ];
    let reverse = if_any(thrown_away(), WASTE, |frame| frame.reverse);
    let storage = [
        main(say!("live data", "有效数据"), |frame| frame.live.0 as f64),
        if_any(say!("old copies", "旧副本"), WASTE, |frame| (frame.stored.0 - frame.live.0) as f64),
    ];
    let capacity = scenario.standby.capacity.map(|capacity| level(say!("capacity", "容量"), capacity.0 as f64));
    let rpo_title = say!("RPO: age of the oldest write not yet on the standby", "RPO：最早一笔未同步写入已等待多久");
    let rpo_context = goals(outcome, 0).map(Some).chain([observed(outcome)]);
    let (to_title, from_title) =
        (say!("Traffic to the standby", "发往备机房的流量"), say!("Traffic from the standby", "从备机房发回的流量"));
    let backlog = main(say!("not yet on the standby", "待复制"), |frame| frame.backlog.0 as f64);
    let in_sync = main(say!("in sync", "已同步"), |frame| 1.0 - frame.unsynced_share);
    let reverse_chart =
        |series| Chart::new("reverse", from_title, Scale::Rate, [Some(series)], link(|frame| frame.other_reverse));
    let charts = [
        Some(
            Chart::new("rpo", rpo_title, Scale::Seconds, [Some(rpo(outcome, &mut outcome.segments()))], rpo_context)
                .main(),
        ),
        streams(outcome),
        Some(Chart::new("link", to_title, Scale::Rate, forward, link(|frame| frame.other)).main()),
        reverse.map(reverse_chart).map(Chart::main),
        Some(Chart::new("backlog", say!("Backlog", "积压"), Scale::Bytes, [backlog], [])),
        Some(Chart::new("sync", say!("Share in sync", "同步率"), Scale::Share, [in_sync], [])),
        Some(Chart::new("storage", say!("Standby storage", "备机房存储"), Scale::Bytes, storage, [capacity])),
    ];
    let mark = |event: &Event| Mark { at: event.at.0, label: Message::of(&event.action.choice().label) };
    Timeline {
        duration: scenario.duration,
        is_stopwatch: false,
        worst: outcome.worst_moment().map(Moment),
        marks: outcome.design.events().map(|(_, event)| mark(event)).collect(),
        charts: charts.into_iter().flatten().collect(),
    }
}

/// Beside copies, the streams need a chart of their own, since their goals are seconds where a table's are hours.
fn streams(outcome: &Outcome) -> Option<Chart> {
    let first = outcome.design.system_of_stream(0);
    (first > 0 && !outcome.streams.is_empty()).then(|| {
        let title = say!("RPO of the log streams alone", "仅日志流的 RPO");
        let curve = rpo(outcome, &mut outcome.stream_curve.iter().copied());
        Chart::new("streams", title, Scale::Seconds, [Some(curve)], goals(outcome, first).map(Some)).main()
    })
}

fn rpo(outcome: &Outcome, segments: &mut dyn Iterator<Item = RpoSegment>) -> Series {
    let duration = outcome.design.scenario.duration;
    let mut segments = segments.peekable();
    let mut before = SimTime::ZERO;
    let corners = std::iter::from_fn(|| {
        let segment = segments.next()?;
        let follows = std::mem::replace(&mut before, segment.until) == segment.from;
        let is_followed = segments.peek().map_or(duration, |next| next.from) == segment.until;
        let corners = [
            (!follows).then_some((segment.from, SimTime::ZERO)),
            Some((segment.from, segment.ages[0])),
            Some((segment.until, segment.ages[1])),
            (!is_followed).then_some((segment.until, SimTime::ZERO)),
        ];
        Some(corners.into_iter().flatten())
    });
    let curve = Curve::thinned(corners.flatten().map(|(at, age)| [at.seconds(), age.seconds()]), duration);

    Series { label: say!("RPO", "RPO"), ink: MAIN, curve }
}

fn observed(outcome: &Outcome) -> Option<Series> {
    outcome.observed().next()?;
    let corners = outcome.observed().map(|sample| [sample.at.seconds(), sample.lag.seconds()]);
    let curve = Curve::seen(corners, outcome.design.scenario.duration);
    Some(Series { label: say!("observed", "实测"), ink: OBSERVED, curve })
}

/// The goals of the systems from this one on.
fn goals(outcome: &Outcome, first: usize) -> impl Iterator<Item = Series> {
    let design = &outcome.design;
    let protected = (first..design.systems().len()).filter(|system| design.system(*system).is_protected);
    let mut goals: Vec<_> = protected.filter_map(|system| design.rpo_goal(system)).collect();
    sort_by_rank(&mut goals, |goal| goal.0);
    goals.dedup();
    let goals = match goals[..] {
        [] => vec![],
        [goal] => vec![(say!("goal", "目标"), goal)],
        [strictest, .., loosest] => {
            vec![(say!("strictest goal", "最严目标"), strictest), (say!("loosest goal", "最宽目标"), loosest)]
        }
    };
    goals.into_iter().map(|(label, goal)| level(label, goal.seconds()))
}

fn level(label: Message, value: f64) -> Series {
    Series { label, ink: LIMIT, curve: Curve::level(value) }
}
