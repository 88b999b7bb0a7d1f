//! The lab's charts, as data: for all clients together, and for each component.

use super::Analysis;
use super::model::Outcome;
use super::scenario::Role;
use super::telemetry::{LogEvent, StepSample, to_seconds};
use crate::base::{Message, Moment, SimTime, sort_by_key};
use crate::report::chart::{Chart, Curve, Dash, Ink, Mark, Scale, Series, Timeline, Tone};

const GOOD: Ink = Ink { tone: Tone::Good, dash: Dash::Solid, is_filled: true };
const BAD: Ink = Ink::line(Tone::Bad, Dash::Short);
const MAIN: Ink = Ink { tone: Tone::Accent, dash: Dash::Solid, is_filled: true };
const OFFERED: Ink = Ink::line(Tone::Ink, Dash::Long);
const EXTRA: Ink = Ink::line(Tone::Warn, Dash::Dotted);

const MOST_MARKS: usize = 12;

pub(super) fn timeline(analysis: &Analysis) -> Timeline {
    let run = &analysis.run;
    let clients: Vec<_> = run.design.with_role(Role::Client).collect();
    let title = say!("Requests sent and succeeded, for all clients", "全部客户端的请求量与成功量");
    let mut charts = vec![load(run, "load", title, &clients).main()];
    charts.extend((0..run.design.components.len()).flat_map(|component| of_component(run, component)));
    let failed = |step: &usize| total(run, &clients, *step, |sample| sample.meter.failed);
    let worst = (0..run.steps()).rev().max_by_key(failed).filter(|step| failed(step) > 0);
    let worst = worst.map(|step| run.start_of(step)).max(run.design.first_fault()).map(Moment);
    Timeline { duration: run.design.duration(), is_stopwatch: true, worst, marks: marks(analysis), charts }
}

fn total(run: &Outcome, components: &[usize], step: usize, read: fn(&StepSample) -> u64) -> u64 {
    components.iter().map(|component| read(&run.metrics.samples[*component][step])).sum()
}

fn series(run: &Outcome, label: Message, ink: Ink, read: impl Fn(usize) -> f64) -> Series {
    let points = (0..run.steps()).map(|step| [run.start_of(step).seconds(), read(step)]);
    Series { label, ink, curve: Curve::Steps(points.collect()) }
}

fn load(run: &Outcome, id: &str, title: Message, components: &[usize]) -> Chart {
    let rate = |label, ink, read: fn(&StepSample) -> u64| {
        Some(series(run, label, ink, |step| total(run, components, step, read) as f64 / run.seconds_in(step)))
    };
    let offered = rate(say!("sent", "请求量"), OFFERED, |sample| sample.meter.offered);
    let failed = rate(say!("failed", "失败"), BAD, |sample| sample.meter.failed);
    let goodput = rate(say!("succeeded", "成功"), GOOD, |sample| sample.meter.succeeded);
    Chart::new(id, title, Scale::PerSecond, [goodput], [offered, failed])
}

fn of_component(run: &Outcome, index: usize) -> [Chart; 3] {
    let (component, samples, name) = (&run.design.components[index], &run.metrics.samples[index], run.name(index));
    let of = |label, ink, read: fn(&StepSample) -> f64| Some(series(run, label, ink, |step| read(&samples[step])));
    let id = |chart: &str| format!("{chart}:{name}");
    let mean_latency = |sample: &StepSample| to_seconds(sample.meter.latency) / sample.meter.succeeded.max(1) as f64;
    let mean = of(say!("mean", "平均"), MAIN, mean_latency);
    let slowest = of(say!("slowest", "最慢"), EXTRA, |sample| sample.slowest.seconds());
    let waiting =
        if component.role == Role::Client { say!("unanswered", "未应答") } else { say!("waiting", "排队") };
    let second = match component.role {
        Role::Queue => of(say!("dead letters", "死信"), BAD, |sample| sample.dead_letters as f64),
        _ => {
            component.workers.and_then(|_| of(say!("busy workers", "忙碌线程"), EXTRA, |sample| sample.busy as f64))
        }
    };
    let depth = of(waiting, MAIN, |sample| sample.depth as f64);
    let latency_title = say!("{name}: latency of successful calls", "{name}：成功调用的延迟", name);
    [
        load(run, &id("load"), say!("{name}: load", "{name}：负载", name), &[index]),
        Chart::new(&id("latency"), latency_title, Scale::Seconds, [mean], [slowest]),
        Chart::new(&id("depth"), say!("{name}: queue depth", "{name}：积压", name), Scale::Count, [depth], [second]),
    ]
}

fn marks(analysis: &Analysis) -> Vec<Mark> {
    let run = &analysis.run;
    let entries = run.metrics.journal.entries.iter().filter_map(|entry| {
        let label = match entry.what {
            LogEvent::FaultStarts(_) => say!("fault", "故障"),
            LogEvent::FaultEnds(_) => say!("fault ends", "故障结束"),
            LogEvent::Acts(action) => Message::of(&run.design.actions[action].kind.choice().label),
            _ => return None,
        };
        Some(Mark { at: entry.at, label })
    });
    let alarm = analysis.detection.first_true.map(|alarm| Mark { at: alarm.at, label: say!("alarm", "告警") });
    let mut marks: Vec<_> =
        alarm.into_iter().chain(entries.filter(|mark| mark.at > SimTime::ZERO)).take(MOST_MARKS).collect();
    sort_by_key(&mut marks, |mark| mark.at);
    marks
}
