//! A column of times. Some spellings can be told apart only by the column as a whole.

use jiff::SignedDuration;
use serde::{Deserialize, Serialize};

use super::Row;
use super::cells::plain_number;
use super::stamp::{EPOCH, Stamp};
use super::zone::{Zone, midnight};
use crate::base::{Counted, Decimal, Message, Moment, Path, Problem, Setting, SimTime, excerpt, not_a};

const SECOND: i128 = SimTime::SECOND.0 as i128;

/// What only the user can say about a file's dates.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TimeOptions {
    /// A name such as `Europe/Berlin`, or an offset such as `+08:00`.
    pub zone: Option<String>,
    pub date_order: Option<DateOrder>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
}

#[derive(Clone, Copy)]
enum ParsedTime {
    Elapsed(SimTime),
    /// Nanoseconds since 1970 in UTC.
    Epoch(i128),
    Calendar(Stamp),
}

impl ParsedTime {
    fn elapsed(&self) -> Option<SimTime> {
        if let Self::Elapsed(time) = self { Some(*time) } else { None }
    }

    fn stamp(&self) -> Option<Stamp> {
        if let Self::Calendar(stamp) = self { Some(*stamp) } else { None }
    }
}

pub(crate) struct TimeColumn {
    parsed: Vec<ParsedTime>,
    zone: Option<Zone>,
    /// Whether dates such as 01/02/2026 can still be month first, and day first.
    orders: [bool; 2],
    is_order_stated: bool,
    /// The error to report if both orders are still possible at the end.
    ambiguity: Option<Problem>,
    /// For each order, the error for the first time that does not exist because the zone's clocks went forward.
    skips: [Option<Problem>; 2],
}

impl TimeColumn {
    pub fn new(zone: Option<Zone>, date_order: Option<DateOrder>) -> Self {
        let orders =
            [DateOrder::MonthFirst, DateOrder::DayFirst].map(|order| date_order.is_none_or(|given| given == order));
        let is_order_stated = date_order.is_some();
        Self { parsed: Vec::new(), zone, orders, is_order_stated, ambiguity: None, skips: [None, None] }
    }

    /// Whether some times are epoch times, and nothing says in which zone to show them.
    pub fn falls_back_on_utc(&self) -> bool {
        self.zone.is_none() && matches!(self.parsed.first(), Some(ParsedTime::Epoch(_)))
    }

    fn has_dates(&self) -> bool {
        self.parsed.first().is_some_and(|first| !matches!(first, ParsedTime::Elapsed(_)))
    }

    pub fn push<const N: usize>(&mut self, cell: &str, row: &Row<N>) -> Result<(), Problem> {
        let unreadable = || not_a(cell, say!("a time", "有效的时间"), "3600, 2026-03-01 03:10:00, 1772334600");
        row.refuse_lone_mark(cell)?;
        let reading = read(cell).ok_or_else(unreadable)?;
        if let ParsedTime::Calendar(stamp) = reading {
            match stamp.is_day_first {
                Some(is_day_first) => drop(stamp.wall_time(is_day_first).ok_or_else(unreadable)?),
                None => self.narrow_order(stamp, cell, row)?,
            }
            self.note_skip(stamp, cell, row);
        }
        if !self.parsed.is_empty() && self.has_dates() == matches!(reading, ParsedTime::Elapsed(_)) {
            let cause = say!(
                "“{cell}” mixes dates with seconds from the start.",
                "“{cell}”：日期与“距开始的秒数”混用了。",
                cell = excerpt(cell)
            );
            let hint = say!("Use one or the other in every row.", "所有行请使用同一种写法。");
            return Err(Problem::new(cause).hint(hint));
        }
        self.parsed.push(reading);
        Ok(())
    }

    fn narrow_order<const N: usize>(&mut self, stamp: Stamp, cell: &str, row: &Row<N>) -> Result<(), Problem> {
        let [month_first, day_first] = [false, true].map(|is_day_first| stamp.wall_time(is_day_first));
        self.orders = [self.orders[0] && month_first.is_some(), self.orders[1] && day_first.is_some()];
        if self.orders == [false, false] {
            return Err(problem!(
                "“{cell}” is not a date in the order of day and month that this file uses.",
                "按此文件的日月顺序，“{cell}”不是有效日期。",
                cell = excerpt(cell)
            ));
        }
        if month_first != day_first && self.ambiguity.is_none() {
            let cause = say!(
                "“{cell}” is ambiguous: the order of day, month and year is not clear.",
                "“{cell}”有歧义：无法判断年、月、日的顺序。",
                cell = excerpt(cell)
            );
            let hint = say!(
                "Choose the date order, or write dates as 2026-03-01.",
                "请指定日期顺序，或把日期写成 2026-03-01。"
            );
            self.ambiguity =
                Some(row.table.blame(Problem::new(cause).hint(hint).asking(Setting::DateOrder).within("time")));
        }
        Ok(())
    }

    fn note_skip<const N: usize>(&mut self, stamp: Stamp, cell: &str, row: &Row<N>) {
        let Some(zone) = self.zone.as_ref().filter(|_| stamp.offset.is_none()) else { return };
        for (is_day_first, refusal) in [false, true].into_iter().zip(&mut self.skips) {
            let wall =
                stamp.wall_time(stamp.is_day_first.unwrap_or(is_day_first)).and_then(|wall| wall.try_into().ok());
            if refusal.is_none() && wall.is_some_and(|wall| zone.skips(wall)) {
                let cause = say!(
                    "“{cell}” does not exist in {zone}: the clocks went forward at that time, as they do for daylight saving.",
                    "{zone} 不存在“{cell}”这个时间：时钟调快（如进入夏令时）时跳过了它。",
                    cell = excerpt(cell),
                    zone = zone.label()
                );
                let hint = say!("Give the time zone that the file was written in.", "请给出写入该文件时所用的时区。");
                *refusal = Some(row.table.blame(Problem::new(cause).hint(hint).within("time")));
            }
        }
    }

    pub fn resolve(self) -> Result<Times, Problem> {
        if !self.has_dates() {
            let times: Vec<_> = self.parsed.iter().filter_map(ParsedTime::elapsed).collect();
            refuse_disguised_dates(&times)?;
            let walls = times.into_iter().map(|time| time.0 as i64).collect();
            return Ok(Times { walls, zone: None, repeated: Vec::new() });
        }
        let stamps = || self.parsed.iter().filter_map(ParsedTime::stamp);
        // 26/03/01 cannot be month first, but it may be year first.
        let may_be_year_first = || !self.is_order_stated && stamps().any(|stamp| stamp.has_short_year);
        let is_ambiguous = self.orders[1] && (self.orders[0] || may_be_year_first());
        if let Some(problem) = self.ambiguity.filter(|_| is_ambiguous) {
            return Err(problem);
        }
        let is_day_first = !self.orders[0];
        if let Some(problem) = self.skips[usize::from(is_day_first)].clone() {
            return Err(problem);
        }
        let stated = stamps().find_map(|stamp| stamp.offset);
        let has_epoch = self.parsed.iter().any(|reading| matches!(reading, ParsedTime::Epoch(_)));
        let zone = self.zone.or_else(|| stated.or(has_epoch.then_some(0)).map(Zone::fixed)).unwrap_or_default();
        let mut repeated = Vec::new();
        let wall_time = |(index, reading): (usize, &ParsedTime)| {
            let (time, offset) = match *reading {
                ParsedTime::Calendar(stamp) => {
                    (stamp.wall_time(stamp.is_day_first.unwrap_or(is_day_first))?, stamp.offset)
                }
                ParsedTime::Epoch(time) => (time, Some(0)),
                ParsedTime::Elapsed(_) => return None,
            };
            let time = (time - i128::from(offset.unwrap_or(0)) * SECOND).try_into().ok()?;
            repeated.extend((offset.is_none() && zone.repeats(time)).then_some(index));
            Some(if offset.is_some() { zone.wall(time) } else { time })
        };
        let walls = self.parsed.iter().enumerate().map(wall_time).collect::<Option<Vec<_>>>();
        let mut walls = walls.ok_or_else(too_far_apart)?;
        if !repeated.is_empty() {
            zone.settle(&mut walls, &repeated);
        }
        Ok(Times { walls, zone: Some(zone), repeated })
    }
}

/// A column that has been read.
pub(crate) struct Times {
    /// Nanoseconds since 1970 on the wall clock of the zone, or since time 0 if there is none.
    pub walls: Vec<i64>,
    pub zone: Option<Zone>,
    /// The indices of the times that occurred twice when the clocks went back, and have no offset to say which was meant.
    pub repeated: Vec<usize>,
}

impl Times {
    /// Midnight of the first day, if the times are dates.
    pub fn origin(&self) -> Option<i64> {
        self.zone.as_ref().and(self.walls.iter().copied().min()).map(midnight)
    }

    pub fn elapsed(&self) -> Result<impl Iterator<Item = SimTime>, Problem> {
        let instant = |wall: i64| self.zone.as_ref().map_or(wall, |zone| zone.instant(wall));
        let origin = self.origin().map_or(0, instant);
        let times: Vec<_> = self.walls.iter().map(|wall| SimTime(instant(*wall).abs_diff(origin))).collect();
        if times.iter().all(|time| *time <= SimTime::MAX) { Ok(times.into_iter()) } else { Err(too_far_apart()) }
    }

    /// The instants of one series of samples, which has the times with these indices. A series has one sample at a
    /// time, so a time that the clocks showed twice, and that it has twice running, is both occurrences.
    pub fn instants_of(&self, indices: &[u32]) -> Vec<i64> {
        let mut walls: Vec<_> = indices.iter().map(|index| self.walls[*index as usize]).collect();
        let Some(zone) = &self.zone else { return walls };
        let is_repeated = |at: &usize| self.repeated.binary_search(&(indices[*at] as usize)).is_ok();
        let repeated: Vec<_> = (0..indices.len()).filter(is_repeated).collect();
        if !repeated.is_empty() {
            zone.settle(&mut walls, &repeated);
            let is_newest_first = walls.first() > walls.last();
            if let [first, second] = repeated[..]
                && walls[first] == walls[second]
            {
                walls[if is_newest_first { first } else { second }] |= 1;
            }
        }
        walls.into_iter().map(|wall| zone.instant(wall)).collect()
    }

    pub fn note(&self) -> Option<Message> {
        let date = EPOCH.saturating_add(SignedDuration::from_nanos(self.origin()?)).to_string();
        Some(say!(
            "Time 0 is midnight on {date}, in {zone}.",
            "0 时刻为 {date} 零点（{zone}）。",
            date,
            zone = self.zone.as_ref()?.label()
        ))
    }

    pub fn doubt(&self) -> Option<Message> {
        (!self.repeated.is_empty()).then(|| {
            say!(
                "The clocks went back, so {times} could be before or after the change. Where the order of the rows does not show which, the earlier time was used. To be exact, export times with their UTC offsets.",
                "时钟曾经回拨，有 {times}既可能在回拨之前，也可能在回拨之后。无法按行的顺序判断时，取较早的一个。导出时带上时区偏移即可消除歧义。",
                times = Counted(self.repeated.len(), ["time", "times", "个时间"])
            )
        })
    }
}

fn too_far_apart() -> Problem {
    problem!("The times span more than 100 years.", "时间跨度超过了 100 年。").at(Path::of("time"))
}

fn read(cell: &str) -> Option<ParsedTime> {
    if let Some(seconds) = cell.parse().ok().filter(|_| cell.len() < 10) {
        return Some(ParsedTime::Elapsed(SimTime::SECOND.times(seconds)));
    }
    // A compact date such as 2026030103, with optional minutes and seconds. As an epoch time it would be in the 2030s.
    if matches!(cell.len(), 10 | 12 | 14) && cell.starts_with("20") && cell.bytes().all(|byte| byte.is_ascii_digit()) {
        let part = |from: usize| cell.get(from..from + 2).unwrap_or("00");
        return Stamp::parse(&format!("{}-{}-{} {}:{}:{}", &cell[..4], part(4), part(6), part(8), part(10), part(12)))
            .map(ParsedTime::Calendar);
    }
    let localized = || Decimal::parse(&plain_number(cell)).filter(|_| Stamp::parse(cell).is_none());
    let Some(number) = Decimal::parse(cell).or_else(localized) else {
        let elapsed = || Some(ParsedTime::Elapsed(Moment::parse(cell).ok()?.0));
        return Stamp::parse(cell).map(ParsedTime::Calendar).or_else(elapsed);
    };
    // From 2001 on, an epoch time has ten digits in seconds, and three more for each finer unit.
    match number.times(1)?.checked_ilog10().unwrap_or(0) + 1 {
        ..=9 => Some(ParsedTime::Elapsed(SimTime(number.times(SECOND as u128)? as u64))),
        digits @ (10 | 13 | 16 | 19) => Some(ParsedTime::Epoch(number.times(10u128.pow(19 - digits))? as i128)),
        _ => None,
    }
}

/// Refuses a spreadsheet's day numbers (46082.13) and dates such as 20260301, which would be mistaken for seconds.
fn refuse_disguised_dates(times: &[SimTime]) -> Result<(), Problem> {
    let all_within =
        |least: f64, most: f64| !times.is_empty() && times.iter().all(|time| (least..most).contains(&time.seconds()));
    let has_fraction = times.iter().any(|time| *time != time.floor(SimTime::SECOND));
    let span = times.iter().max().zip(times.iter().min()).map_or(SimTime::ZERO, |(last, first)| *last - *first);
    if (all_within(40_000.0, 50_000.0) && has_fraction && span < SimTime::SECOND.times(400))
        || all_within(20_000_101.0, 20_991_232.0)
    {
        let cause = say!(
            "Times such as {first} look like dates stored as numbers, not seconds from the start.",
            "{first} 这样的值更像以数字保存的日期，而不是距开始的秒数。",
            first = times[0].seconds().to_string()
        );
        let hint = say!(
            "Write dates as 2026-03-01 03:10:00. If they are seconds, count them from the first row.",
            "日期请写成 2026-03-01 03:10:00；如果确实是秒数，请改为从第一行起算。"
        );
        return Err(Problem::new(cause).hint(hint).at(Path::of("time")));
    }
    Ok(())
}
