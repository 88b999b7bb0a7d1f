//! Imports the rates of log streams from what monitoring tools export.
//!
//! ```text
//! Sheet ─reader→ Series ─steps→ Timeline ─days→ RateRecord
//!               (samples)     (rates, gaps)    (whole days)
//! ```
//!
//! A rate that is too low gives a false pass. So a file that can be read in two ways is refused, or else is read in the
//! higher way, and the import says so.

mod days;
mod heading;
mod layout;
mod reader;
mod steps;
mod streams;
mod summary;
mod unit;

use std::sync::Arc;

use self::layout::{Layout, TIME};
use self::reader::{MILLISECOND, Series};
use self::steps::Timeline;
use self::summary::StreamSummary;
use super::ImportContext;
use super::target::ImportTarget;
use crate::base::{Counted, Problem, SimTime, excerpt, limits};
use crate::import::table::{Sheet, Times, Zone, in_file};
use crate::labs::replication::datasets::ImportedData;
use crate::labs::replication::rates::StreamRates;

/// Whether the file has times, and a column that could hold values.
pub(super) fn may_be_in(sheet: &Sheet) -> bool {
    sheet.has(&TIME) && !Layout::of(sheet).values.is_empty()
}

/// Whether those values are surely bytes.
pub(super) fn are_in(sheet: &Sheet) -> bool {
    Layout::of(sheet).has_units(sheet)
}

/// Adds these files' rates to the earlier ones in `data`, and lines all of them up with its writes. `clock` is the zone
/// of those writes, if it need not be the one that the files are read in.
pub(super) async fn import(
    sheets: Vec<Sheet>,
    data: &mut ImportedData,
    clock: Option<&Zone>,
    target: &mut ImportTarget,
    context: &mut ImportContext,
) -> Result<(), Problem> {
    let mut all = Vec::<Series>::new();
    for sheet in sheets {
        for series in reader::read(sheet, context).await? {
            match all.iter_mut().find(|other| other.name == series.name) {
                Some(other) => join(other, series, context)?,
                None => all.push(series),
            }
        }
        limits::STREAMS.check(all.len() as f64)?;
        context.files_read += 1;
    }
    let has_new_dates = all.iter().any(|series| series.zone.is_some());
    let assignment = streams::assign(&all, target, context)?;
    data.rates.retain(|record| {
        !assignment.abandoned.contains(&record.name) && all.iter().all(|series| series.name != record.name)
    });
    let kept = data.rates.len();
    let (mut summaries, mut steps) = (Vec::new(), 0);
    for (series, name) in all.into_iter().zip(assignment.names) {
        context.pace.pause().await;
        let mut summary = add_record(&series, data).map_err(|problem| in_file(&series.files.join(", "), problem))?;
        steps += data.rates.last().map_or(0, |record| record.rates.len());
        limits::RATE_STEPS.check(steps as f64)?;
        summary.name = name;
        summaries.push(summary);
    }
    let clock = clock.cloned().or(context.zone.clone()).unwrap_or_default();
    line_up(data, &clock);
    if !summaries.is_empty() {
        summary::report(&summaries, context);
    }
    if has_new_dates {
        let origin = Times { walls: data.origin().into_iter().collect(), zone: Some(clock), repeated: Vec::new() };
        let note = origin.note().filter(|note| !context.imported.notes.contains(note));
        context.imported.notes.extend(note);
    }
    lengthen_run(data, kept, target, context)
}

fn add_record(series: &Series, data: &mut ImportedData) -> Result<StreamSummary, Problem> {
    let mut timeline = Timeline::of(series)?;
    let summary = StreamSummary::of(series, &timeline);
    timeline.fill_whole_days()?;
    let mut record = timeline.record(&series.name)?;
    record.interval = steps::time(timeline.interval);
    record.start = timeline.start.saturating_mul(MILLISECOND);
    record.start_in_utc = series.zone.as_ref().and_then(|zone| zone.name.as_ref()).map(|_| record.start);
    (record.is_dated, record.files) = (series.zone.is_some(), series.files.clone());
    data.rates.push(Arc::new(record));
    Ok(summary.after_filling(&timeline))
}

/// Adds another file's samples of the same stream. Exports may overlap, and a row that both have counts once.
fn join(series: &mut Series, mut other: Series, context: &mut ImportContext) -> Result<(), Problem> {
    let (first, last, count) = (series.samples[0].at, series.samples[series.samples.len() - 1].at, other.samples.len());
    other.samples.retain(|sample| {
        let same_time = series.samples[series.samples.partition_point(|it| it.at < sample.at)..].iter();
        same_time.take_while(|it| it.at == sample.at).all(|it| it.value.to_bits() != sample.value.to_bits())
    });
    // An export's first or last row may cover only a part of its interval.
    let differing = other.samples.iter().filter(|it| !it.value.is_nan() && (first..=last).contains(&it.at)).count();
    let (name, files) = (excerpt(&series.name), [series.files.join(", "), other.files.join(", ")]);
    if differing > 2 || series.measure != other.measure || series.zone.is_some() != other.zone.is_some() {
        let cause = say!(
            "{first} and {second} both have a stream “{name}”, but their values or their kinds of time do not agree.",
            "{first} 和 {second} 都有日志流“{name}”，但两者的数值或时间写法不一致。",
            first = files[0],
            second = files[1],
            name
        );
        let hint = say!(
            "Import one of them, or give the streams different names.",
            "请只导入其中一个，或使用不同的日志流名称。"
        );
        return Err(Problem::new(cause).hint(hint));
    }
    if other.samples.len() < count {
        context.note(say!(
            "Two exports of {name} overlap in {rows}, which count once.",
            "{name} 的两份导出有 {rows}重叠，只计一次。",
            name,
            rows = Counted(count - other.samples.len(), ["row", "rows", "行"])
        ));
    }
    series.samples.append(&mut other.samples);
    series.samples.sort_by_key(|sample| sample.at);
    series.files.append(&mut other.files);
    Ok(())
}

/// Puts each record's start on the run's clock. Among the writes, that clock keeps the UTC offset of time 0, as they do.
/// Rates of other dates line up by their time of day.
fn line_up(data: &mut ImportedData, clock: &Zone) {
    let writes = data.writes.origin.map(|origin| (origin, data.writes.last_write()));
    for record in &mut data.rates {
        let Some(instant) = record.start_in_utc else { continue };
        let wall = clock.wall(instant) & !1;
        let start = match writes {
            Some((origin, last)) if wall >= origin && SimTime(wall.abs_diff(origin)) <= last => {
                instant.saturating_add(clock.offset_at(origin))
            }
            _ => wall,
        };
        if start != record.start {
            Arc::make_mut(record).start = start;
        }
    }
}

/// The run must replay each stream's rates once without a break, or its end could cut a burst in two. The records from
/// `kept` on are new.
fn lengthen_run(
    data: &ImportedData,
    kept: usize,
    target: &mut ImportTarget,
    context: &mut ImportContext,
) -> Result<(), Problem> {
    let is_replayed = |name: &String| target.scenario.stream.iter().any(|it| it.imported_as.as_ref() == Some(name));
    let has_moved = target.earlier.as_ref().is_some_and(|earlier| {
        earlier.origin() != data.origin() || earlier.rates.iter().zip(&data.rates).any(|(a, b)| a.start != b.start)
    });
    let origin = data.origin().unwrap_or_default();
    let records = data.rates.iter().enumerate().filter(|(at, it)| *at >= kept || (has_moved && is_replayed(&it.name)));
    let rates: Vec<_> = records.map(|(_, record)| StreamRates::new(Arc::clone(record), origin)).collect();
    let end = rates.iter().map(StreamRates::first_replay_end).max().unwrap_or_default();
    if end > target.scenario.duration {
        let duration = (end - SimTime(1)).next_midnight().min(SimTime::MAX);
        target.set_duration(duration);
        context.note(say!(
            "The run now lasts {duration}, to cover the imported rates from the first row to the last. Outside the file's dates, the same rates repeat.",
            "模拟时长已延长到 {duration}，以完整覆盖导入的速率。文件的日期范围之外，这些速率循环重复。",
            duration
        ));
    }
    limits::RATE_STEPS.check(rates.iter().map(|rates| rates.steps_before(target.scenario.duration)).sum())
}
