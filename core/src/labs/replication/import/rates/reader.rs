//! Reads one file into a series of samples for each stream.

use std::borrow::Cow;
use std::collections::HashMap;

use super::layout::{Layout, Stamped, TIME, ValueColumn, how_to_name, if_a_write_log};
use super::unit::{Measure, Period, Unit, log_position};
use crate::base::{Few, Problem, SimTime, Text, excerpt, limits, not_a};
use crate::import::table::{Row, Sheet, Skipped, TimeColumn, Zone, has_lone_mark, in_file};
use crate::labs::replication::import::ImportContext;
use crate::labs::replication::import::kind::FileKind;

pub(super) const MILLISECOND: i64 = 1_000_000;
pub(super) const DAY: i64 = SimTime::DAY.0 as i64 / MILLISECOND;
/// What monitoring tools write for a missing sample, besides what any table may have.
const NO_SAMPLE: [&str; 5] = ["nan", "undefined", "none", "no data", "--"];

#[derive(Clone, Copy)]
pub(super) struct Sample {
    /// Milliseconds since 1970 in UTC, or since time 0.
    pub at: i64,
    /// In bytes, or in bytes per second. A blank cell has NaN.
    pub value: f64,
}

/// One stream's samples, in time order.
pub(super) struct Series {
    pub name: String,
    /// Whether the file gave no name, so that `name` is the file's own.
    pub is_unnamed: bool,
    pub files: Vec<String>,
    pub measure: Measure,
    pub stamped: Stamped,
    /// Whether rows with the same time and value may differ in other columns.
    pub has_other_columns: bool,
    /// The zone that the times were read in, if they are dates.
    pub zone: Option<Zone>,
    pub samples: Vec<Sample>,
}

/// A series whose times are not yet known.
#[derive(Default)]
struct Values {
    name: String,
    /// Its place among the layout's value columns.
    column: usize,
    /// Indices into the column of times.
    times: Vec<u32>,
    values: Vec<f64>,
    kind: Option<ValueKind>,
}

#[derive(Clone, Copy, PartialEq)]
enum ValueKind {
    Known(Measure),
    /// Bytes, with nothing to say over what time. Grafana shows a rate so if its panel has the unit “bytes”.
    Size,
}

struct FileReader<'a> {
    layout: &'a Layout,
    times: TimeColumn,
    /// A long file repeats each time for every stream, so each spelling is parsed and kept once.
    time_indices: HashMap<String, u32>,
    series: Vec<Values>,
    series_indices: HashMap<String, usize>,
    units: HashMap<String, Unit>,
    /// The value of each of the layout's unknown columns.
    constants: Vec<String>,
    count: usize,
}

pub(super) async fn read(sheet: Sheet, context: &mut ImportContext) -> Result<Vec<Series>, Problem> {
    let (file, layout, mut skipped) = (sheet.name.clone(), Layout::of(&sheet), Skipped::default());
    let names = layout.names().map_err(|problem| sheet.blame(problem))?;
    let series = names.into_iter().enumerate().map(|(column, name)| Values { name, column, ..Values::default() });
    let utc = Zone::parse("UTC").ok().filter(|_| layout.is_in_utc);
    let mut reader = FileReader {
        layout: &layout,
        times: TimeColumn::new(utc.or(context.zone.clone()), context.date_order),
        time_indices: HashMap::new(),
        series: series.filter(|_| layout.name_parts.is_empty()).collect(),
        series_indices: HashMap::new(),
        units: HashMap::new(),
        constants: vec![String::new(); layout.unknown.len()],
        count: 0,
    };
    let used = context.rows(sheet, &TIME, &mut skipped, |row, skipped| reader.take(row, skipped)).await?;
    context.account(&file, FileKind::Rates, used, &skipped);
    let ignored = layout.ignored.iter().map(|at| excerpt(&layout.headings[*at]));
    let ignored: Vec<_> = ignored.filter(|heading| !heading.is_empty()).collect();
    if !ignored.is_empty() {
        context.note(say!("Ignored these columns: {names}.", "已忽略这些列：{names}。", names = Few(ignored.clone())));
    }
    if reader.times.falls_back_on_utc() {
        context.ask(say!(
            "Which time zone is the site in? {file} has epoch times, so the run's clock shows UTC. Give the zone if other times in the scenario are local.",
            "机房在哪个时区？{file} 使用 Unix 时间戳，因此模拟时钟按 UTC 计。如果场景中的其他时刻是本地时间，请指定时区。",
            file
        ));
    }
    let times = context.resolve(reader.times).map_err(|problem| match problem.line {
        Some(_) => problem,
        None => in_file(&file, problem),
    })?;
    context.keep_zone(&times);
    let mut all = Vec::new();
    for Values { name, column, times: indices, values, kind } in reader.series {
        context.pace.pause().await;
        let instants = times.instants_of(&indices).into_iter().map(|at| at.div_euclid(MILLISECOND));
        let mut samples: Vec<_> = instants.zip(values).map(|(at, value)| Sample { at, value }).collect();
        samples.sort_by_key(|sample| sample.at);
        let column = &layout.values[column];
        let measure = measure_of(kind, column, &samples, &layout, &name).map_err(|problem| in_file(&file, problem))?;
        all.push(Series {
            is_unnamed: name.is_empty(),
            name: if name.is_empty() { stream_name_of(&file) } else { name },
            files: vec![file.clone()],
            measure,
            stamped: layout.stamped,
            has_other_columns: !ignored.is_empty(),
            zone: times.zone.clone(),
            samples,
        });
    }
    Ok(all)
}

impl FileReader<'_> {
    fn take(&mut self, row: &Row<1>, skipped: &mut Skipped) -> Result<(), Problem> {
        let layout = self.layout;
        self.check_unknown_columns(row)?;
        let named = match layout.name_parts[..] {
            [] => None,
            [position] => Some(Cow::from(row.cell_at(position))),
            _ => Some(layout.name_parts.iter().map(|at| row.cell_at(*at)).collect::<Vec<_>>().join(" ").into()),
        };
        let first = match named.as_deref().map(str::trim) {
            None => 0,
            Some("") => {
                let cause = say!("The row names no stream.", "这一行没有日志流名称。");
                let hint = say!("Give every row its stream's name.", "请在每一行填写日志流名称。");
                return Err(row.blame_at(layout.name_parts[0], Problem::new(cause).hint(hint)));
            }
            Some(name) => self.series_index(name)?,
        };
        let (time, mut is_blank) = (self.time_index(row)?, true);
        for (index, column) in (first..).zip(&layout.values) {
            let value = self.value(row, column, index).map_err(|problem| row.blame_at(column.position, problem))?;
            is_blank &= value.is_nan();
            self.series[index].times.push(time);
            self.series[index].values.push(value);
        }
        if is_blank {
            row.skip(skipped, Text("the sample has no value", "该采样点没有值"));
        }
        self.count += layout.values.len();
        limits::RATE_STEPS.check(self.count as f64)
    }

    fn check_unknown_columns(&mut self, row: &Row<1>) -> Result<(), Problem> {
        for (position, constant) in self.layout.unknown.iter().zip(&mut self.constants) {
            let cell = row.cell_at(*position);
            if constant.is_empty() {
                *constant = cell.into();
            } else if !cell.is_empty() && cell != constant {
                let cause = say!("It is not clear what this column holds.", "无法判断这一列的含义。");
                let hint = say!(
                    "Name the column stream if it names log streams, or table if this is a write log. If it holds another stream's values, add their unit to its name. Otherwise remove it.",
                    "如果它是日志流名称，请把表头改为 stream；如果这是写入日志，请改为 table；如果是另一条日志流的数值，请在表头中加上单位；否则请删除该列。"
                );
                return Err(row.blame_at(*position, Problem::new(cause).hint(hint)));
            }
        }
        Ok(())
    }

    fn series_index(&mut self, name: &str) -> Result<usize, Problem> {
        if let Some(index) = self.series_indices.get(name) {
            return Ok(*index);
        }
        self.series_indices.insert(name.into(), self.series.len());
        self.series.push(Values { name: name.into(), ..Values::default() });
        limits::STREAMS.check(self.series.len() as f64).map(|()| self.series.len() - 1)
    }

    fn time_index(&mut self, row: &Row<1>) -> Result<u32, Problem> {
        let mut time = Cow::from(row.cells[0]);
        if self.layout.has_hours && time.parse::<u16>().is_ok() {
            time += ":00";
        }
        if let Some(date) = self.layout.date.filter(|_| time.find(':').is_some_and(|colon| colon <= 2)) {
            time = format!("{} {time}", row.cell_at(date)).into();
        }
        if let Some(index) = self.time_indices.get(&*time) {
            return Ok(*index);
        }
        self.times.push(&time, row).map_err(|problem| row.blame(0, problem))?;
        let index = self.time_indices.len() as u32;
        self.time_indices.insert(time.into(), index);
        Ok(index)
    }

    /// The cell in bytes or bytes per second, or NaN if it is blank.
    fn value(&mut self, row: &Row<1>, column: &ValueColumn, series: usize) -> Result<f64, Problem> {
        let cell = row.cell_at(column.position);
        if cell.is_empty() || NO_SAMPLE.iter().any(|word| cell.eq_ignore_ascii_case(word)) {
            return Ok(f64::NAN);
        }
        let (value, kind) = match log_position(cell) {
            Some(position) => (position, Some(ValueKind::Known(Measure::Position))),
            None => self.quantity(row, cell, column)?,
        };
        let known = &mut self.series[series].kind;
        if kind.is_some_and(|kind| *known.get_or_insert(kind) != kind) {
            let cause = say!(
                "“{cell}” is not the same kind of quantity as the values above it.",
                "“{cell}”与上面各行的数值不是同一种量。",
                cell = excerpt(cell)
            );
            let hint = say!("Give a stream only sizes or only rates.", "同一条日志流只能都填大小，或都填速率。");
            return Err(Problem::new(cause).hint(hint));
        }
        Ok(value)
    }

    /// A number with or without a unit. Zero with no unit is of any kind.
    fn quantity(
        &mut self,
        row: &Row<1>,
        cell: &str,
        column: &ValueColumn,
    ) -> Result<(f64, Option<ValueKind>), Problem> {
        let is_exponent =
            |at: usize| cell[at + 1..].starts_with(|c: char| c.is_ascii_digit() || matches!(c, '+' | '-'));
        let begins_unit = |&(at, c): &(usize, char)| c.is_alphabetic() && !(matches!(c, 'e' | 'E') && is_exponent(at));
        let (digits, own_unit) = cell.split_at(cell.char_indices().find(begins_unit).map_or(cell.len(), |(at, _)| at));
        if !digits.contains(|c: char| c.is_ascii_digit()) {
            let problem = not_a(cell, say!("a size or a rate", "有效的大小或速率"), "1200000, 1.2 MB, 1.2 MiB/s");
            let hint = say!(
                "Name the column stream if it names log streams, or remove it if it holds other text.",
                "如果这一列是日志流名称，请把表头改为 stream；如果是其他文字，请删除该列。"
            );
            return Err(if self.count == 0 { problem.hint(hint.then(if_a_write_log())) } else { problem });
        }
        let mut number = row.number(digits.trim_end())?;
        if number < 0.0 {
            let cause = say!("“{cell}” is negative.", "“{cell}”是负数。", cell = excerpt(cell));
            return Err(Problem::new(cause).hint(say!(
                "If a counter was reset here, clear the cell, and the gap will be filled.",
                "如果是计数器在此处被重置，请清空该单元格，导入时会补齐这段空缺。"
            )));
        }
        let text = self.layout.unit.filter(|_| own_unit.is_empty()).map_or(own_unit, |position| row.cell_at(position));
        let heading = column.heading.unit;
        let unit = match self.unit(text, number)? {
            // Grafana shortens a plain number to “1.2 K”, which multiplies the heading's unit.
            Unit { bytes: Some(scale), .. } if text.len() == 1 && scale > 1.0 => {
                Unit { bytes: heading.bytes.map(|bytes| bytes * scale), ..heading }
            }
            unit => unit.or(heading),
        };
        let Some(bytes) = unit.bytes else {
            return if number == 0.0 { Ok((0.0, None)) } else { Err(no_unit(cell)) };
        };
        let (seconds, kind) = match unit.period {
            Period::Seconds(seconds) => (seconds, ValueKind::Known(Measure::Rate)),
            Period::SinceReset => (1.0, ValueKind::Known(Measure::Counter)),
            Period::Unstated if heading.bytes.is_none() => (1.0, ValueKind::Size),
            Period::Unclear => (1.0, ValueKind::Size),
            Period::Row | Period::Unstated => (1.0, ValueKind::Known(Measure::Amount)),
        };
        // As in any size, the point of “1.234” bytes may mark thousands.
        if bytes == 1.0 && text.is_empty() && kind != ValueKind::Known(Measure::Rate) && has_lone_mark(digits) {
            number = row.size(digits)?.0 as f64;
        }
        if let Some(position) = self.layout.block_size {
            number *= row.size(row.cell_at(position))?.0 as f64;
        }
        Ok((number * bytes / seconds, Some(kind)))
    }

    fn unit(&mut self, text: &str, number: f64) -> Result<Unit, Problem> {
        match self.units.get(text) {
            _ if text.is_empty() => Ok(Unit::default()),
            // Some units are accepted only after small numbers.
            Some(unit) if number <= 1000.0 || !text.contains("b/") => Ok(*unit),
            _ => Unit::parse(text, number).inspect(|unit| _ = self.units.insert(text.into(), *unit)),
        }
    }
}

fn no_unit(cell: &str) -> Problem {
    let cause = say!(
        "Neither the heading nor the cell says what “{cell}” measures.",
        "表头和单元格都没有说明“{cell}”的单位。",
        cell = excerpt(cell)
    );
    Problem::new(cause).hint(how_to_name())
}

/// Lets the values decide what the heading and the units leave open.
fn measure_of(
    kind: Option<ValueKind>,
    column: &ValueColumn,
    samples: &[Sample],
    layout: &Layout,
    name: &str,
) -> Result<Measure, Problem> {
    let (trend, heading) = (Trend::of(samples), excerpt(&layout.headings[column.position]));
    let span = samples.first().zip(samples.last()).map_or(0, |(first, last)| last.at - first.at);
    match kind {
        _ if samples.iter().all(|sample| sample.value.is_nan()) => {
            let cause = say!("“{name}” has no values.", "“{name}”没有任何数值。", name = excerpt(name));
            Err(Problem::new(cause).hint(say!("Export it again, or remove it.", "请重新导出，或把它删去。")))
        }
        None => Ok(Measure::Rate),
        Some(ValueKind::Known(Measure::Amount))
            if column.heading.may_be_counter && column.heading.unit.period == Period::Unstated && trend.rises > 0 =>
        {
            match trend {
                _ if trend.is_of_counter(span) => Ok(Measure::Counter),
                _ if !trend.may_be_of_counter() => Ok(Measure::Amount),
                _ => Err(problem!(
                    "It is not clear whether “{heading}” is a running total.",
                    "无法判断“{heading}”是否为累计值。",
                    heading
                )
                .hint(how_to_name())),
            }
        }
        Some(ValueKind::Known(Measure::Counter | Measure::Position)) if !trend.may_be_of_counter() => Err(problem!(
            "“{heading}” falls too often to be one running total ({falls} of {changes} changes).",
            "“{heading}”下降得太频繁（{changes} 次变化中有 {falls} 次），不像是单个累计值。",
            heading,
            falls = trend.falls,
            changes = trend.falls + trend.rises
        )
        .hint(how_to_name())),
        Some(ValueKind::Known(measure)) => Ok(measure),
        Some(ValueKind::Size) if trend.is_of_counter(span) => Ok(Measure::Counter),
        Some(ValueKind::Size) => Err(problem!(
            "“{heading}” holds sizes, but does not say whether they are per second or per row.",
            "“{heading}”的数值是大小，但没有说明是每秒的量还是每行的量。",
            heading
        )
        .hint(how_to_name())),
    }
}

/// How often a series goes up and down.
#[derive(Clone, Copy)]
pub(super) struct Trend {
    pub rises: usize,
    pub falls: usize,
}

impl Trend {
    pub fn of(samples: &[Sample]) -> Self {
        let values = samples.iter().map(|sample| sample.value).filter(|value| !value.is_nan());
        let pairs = values.clone().zip(values.skip(1));
        Self { rises: pairs.clone().filter(|(a, b)| a < b).count(), falls: pairs.filter(|(a, b)| a > b).count() }
    }

    fn may_be_of_counter(self) -> bool {
        self.falls <= usize::from(self.rises > 1).max(self.rises / 4)
    }

    /// A load may rise for hours, but not for nearly a whole day.
    fn is_of_counter(self, span: i64) -> bool {
        span >= DAY - DAY / 24 && self.rises >= 20 && self.falls <= self.rises / 20
    }
}

/// The file's name without its folder, its extension and the time that Grafana adds. A sheet gives its own name.
fn stream_name_of(file: &str) -> String {
    let last = file.rsplit(['/', '\\', '›']).next().unwrap_or(file);
    let stem = last.rsplit_once('.').map_or(last, |(stem, _)| stem);
    let stem = ["-data-20", "-data-as-"].into_iter().fold(stem, |stem, mark| stem.split(mark).next().unwrap_or(stem));
    if stem.contains(char::is_alphanumeric) { stem.trim().into() } else { "log".into() }
}
