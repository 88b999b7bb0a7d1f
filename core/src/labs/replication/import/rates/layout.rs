//! Which columns of a file of rates hold times, names of streams and values.

use super::heading::Heading;
use super::unit::{Period, Unit, log_position};
use crate::base::{Message, Problem, excerpt, limits};
use crate::import::table::{Column, Sheet};

/// CloudWatch heads its times `Label`, in the last of several rows of metadata.
#[rustfmt::skip]
pub(super) const TIME: [Column; 1] = [Column::required(&[
    "time", "timestamp", "time_s", "时间", "time_utc", "timestamp_utc", "datetime", "ts", "clock", "now", "sample_time",
    "next_time", "completion_time", "end_time", "first_time", "start_time", "时间戳", "采集时间", "监控时间", "统计时间",
    "hour", "date", "day", "日期", "label",
])];
const END: Column = Column::optional(&["next_time", "completion_time", "end_time"]);
const START: Column = Column::optional(&["first_time", "start_time"]);
const IN_UTC: Column = Column::optional(&["time_utc", "timestamp_utc"]);
const HOUR: Column = Column::optional(&["hour"]);
const DATE: Column = Column::optional(&["date", "day", "日期"]);
const STREAM: Column = Column::optional(&["stream", "日志流"]);
/// Without `stream`, all of these that a file has make up the name.
#[rustfmt::skip]
const NAME_PART: Column = Column::optional(&[
    "series", "metric", "name", "label", "database", "datname", "db", "db_name", "instance", "instance_id", "inst_id",
    "host", "server", "itemid", "名称", "数据库", "实例", "实例ID", "实例名称", "主机",
]);
const UNIT: Column = Column::optional(&["unit", "单位"]);
const BLOCKS: Column = Column::optional(&["blocks"]);
const BLOCK_SIZE: Column = Column::optional(&["block_size"]);
/// What monitoring tools and the usual queries put beside the value.
#[rustfmt::skip]
const BESIDE: Column = Column::optional(&[
    "", "thread#", "sequence#", "recid", "archives", "archives_generated", "count", "num", "ns", "user_id", "period",
    "minimum", "maximum", "min", "max", "value_min", "value_max", "sample_count", "wal_records", "wal_fpi", "stats_reset",
    "note", "notes", "comment", "remark", "remarks", "备注", "最小值", "最大值",
]);

/// Which moment of its interval a row's time is.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stamped {
    Start,
    End,
    Unstated,
}

pub(super) struct ValueColumn {
    pub position: usize,
    pub heading: Heading,
}

pub(super) struct Layout {
    pub headings: Vec<String>,
    pub stamped: Stamped,
    pub is_in_utc: bool,
    /// Whether a whole number in the time column is an hour of the day.
    pub has_hours: bool,
    /// The position of the dates, if they are apart from the times of day.
    pub date: Option<usize>,
    pub name_parts: Vec<usize>,
    pub unit: Option<usize>,
    /// The position of the bytes in a block, if the values are numbers of blocks.
    pub block_size: Option<usize>,
    pub values: Vec<ValueColumn>,
    pub ignored: Vec<usize>,
    /// The ignored columns that may tell streams or tables apart, and so must have one value throughout.
    pub unknown: Vec<usize>,
}

impl Layout {
    pub fn of(sheet: &Sheet) -> Self {
        let headings = sheet.headings(&TIME);
        let find = |column: Column| column.position(headings.iter().map(String::as_str));
        let time = find(TIME[0]);
        let is_time = |column: Column| time.is_some_and(|time| column.is_headed(&headings[time]));
        let (date, unit) = (find(DATE).filter(|date| Some(*date) != time), find(UNIT));
        let blocks = find(BLOCKS).zip(find(BLOCK_SIZE));
        let mut rest: Vec<_> = (0..headings.len()).filter(|at| ![time, date, unit].contains(&Some(*at))).collect();
        let name_parts = rest.extract_if(.., |at| match find(STREAM) {
            Some(stream) => *at == stream,
            // The name of an archived log is that of its file.
            None => blocks.is_none() && NAME_PART.is_headed(&headings[*at]),
        });
        let name_parts = name_parts.collect();

        let [above, _] = sheet.around_header(&TIME);
        let titles = above.iter().map(|cell| Heading::parse(cell));
        let title = titles.filter(|title| title.is_general).map(|title| title.unit).rfind(|it| it.bytes.is_some());
        let is_beside = |at: &usize| [BESIDE, TIME[0], NAME_PART].iter().any(|column| column.is_headed(&headings[*at]));
        let column = |position: usize| ValueColumn { position, heading: Heading::parse(&headings[position]) };
        let mut values: Vec<_> = rest.iter().copied().filter(|at| !is_beside(at)).map(column).collect();
        // Beside a column that is headed only with its unit, one that has no unit is not a stream.
        let has_plain = values.iter().any(|it| it.heading.name.is_empty() && it.heading.unit.bytes.is_some());
        let unknown = values.extract_if(.., |it| has_plain && it.heading.unit.bytes.is_none());
        let mut unknown: Vec<_> = unknown.map(|it| it.position).collect();
        if let Some(title) = title {
            for ValueColumn { heading: Heading { unit, .. }, .. } in &mut values {
                *unit = if unit.bytes.is_some() { unit.or(title) } else { title };
            }
        }
        if let Some((position, _)) = blocks {
            let heading = Heading { unit: Unit { bytes: Some(1.0), period: Period::Row }, ..Heading::default() };
            (values, unknown) = (vec![ValueColumn { position, heading }], Vec::new());
        }
        let block_size = blocks.map(|(_, size)| size);
        rest.retain(|at| values.binary_search_by_key(at, |it| it.position).is_err() && block_size != Some(*at));
        let stamped = match () {
            () if is_time(END) => Stamped::End,
            () if is_time(START) => Stamped::Start,
            () => Stamped::Unstated,
        };
        let (is_in_utc, has_hours) = (is_time(IN_UTC), is_time(HOUR));
        Self {
            stamped,
            is_in_utc,
            has_hours,
            date,
            name_parts,
            unit,
            block_size,
            values,
            ignored: rest,
            unknown,
            headings,
        }
    }

    /// Whether the headings or the first cells show that the values are bytes.
    pub fn has_units(&self, sheet: &Sheet) -> bool {
        let [_, below] = sheet.around_header(&TIME);
        let has_unit = |cell: &String| {
            let unit = cell.trim_start_matches(|c: char| c.is_ascii_digit() || matches!(c, '.' | ',' | ' '));
            log_position(cell).is_some() || (unit.contains(['B', '/']) && Unit::parse(unit, 1.0).is_ok())
        };
        self.unknown.is_empty()
            && (self.values.iter().all(|it| it.heading.unit.bytes.is_some()) || below.iter().any(has_unit))
    }

    /// The name of each value column's stream. It is empty if the heading gives none.
    pub fn names(&self) -> Result<Vec<String>, Problem> {
        limits::STREAMS.check(self.values.len() as f64)?;
        let first_repeat = |names: &[String]| (1..names.len()).find(|at| names[..*at].contains(&names[*at]));
        let short: Vec<_> = self.values.iter().map(|it| it.heading.name.clone()).collect();
        let whole: Vec<_> = self.values.iter().map(|it| self.headings[it.position].clone()).collect();
        let repeat = first_repeat(&short);
        if let [only] = &self.values[..] {
            return Ok(vec![if only.heading.is_general { String::new() } else { only.heading.name.clone() }]);
        }
        if self.name_parts.is_empty() && repeat.is_none() && !short.contains(&String::new()) {
            return Ok(short);
        }
        let are_general = self.values.iter().all(|it| it.heading.is_general) && short.contains(&String::new());
        let is_one_stream = !self.name_parts.is_empty() || are_general;
        let clash = if is_one_stream { Some(1) } else { first_repeat(&whole) };
        let Some(second) = clash else { return Ok(whole) };
        let first = whole[..second].iter().position(|name| *name == whole[second]).unwrap_or(0);
        let cause = say!(
            "The columns “{first}” and “{second}” both give values for one stream.",
            "“{first}”和“{second}”两列都是同一条日志流的数值。",
            first = excerpt(&whole[first]),
            second = excerpt(&whole[second])
        );
        Err(Problem::new(cause).hint(say!(
            "Keep one of them, or give each column its stream's name, as in orders_bytes_per_second.",
            "请只保留一列，或在各列的表头中写明日志流名称，例如 orders_bytes_per_second。"
        )))
    }
}

pub(super) fn how_to_name() -> Message {
    say!(
        "Name the column bytes if each value is the amount written in its interval, bytes_per_second if it is a rate, or bytes_total if it is a running total. To give many columns one unit, put that name alone on a line above the header.",
        "如果数值是该行时段内的写入量，请把表头改为 bytes；是速率则改为 bytes_per_second；是累计值则改为 bytes_total。列很多时，可把这个词单独写在表头上方的一行。"
    )
}

pub(super) fn if_a_write_log() -> Message {
    say!(
        "If this is a write log, it needs the columns time, table and bytes.",
        "如果这是写入日志，则须包含 time、table、bytes 三列。"
    )
}
