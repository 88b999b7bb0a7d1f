//! Time zones. Times are nanoseconds since 1970: an instant counts them in UTC, and a wall time on the zone's clocks.
//!
//! When clocks go back, some wall times occur twice. An odd number of nanoseconds marks the second occurrence, so that
//! each stored wall time identifies one instant.
//!
//! Only an import reaches this module, so only the importer links the database of zones.

use jiff::Timestamp;
use jiff::tz::{AmbiguousOffset, Offset, TimeZone, TimeZoneDatabase};

use super::stamp::parse_offset;
use crate::base::{Message, Problem, SimTime, not_a};

#[derive(Clone)]
pub(crate) struct Zone {
    rules: TimeZone,
    /// The name in a form that `parse` reads. It is `None` for times that state no zone, whose clocks never change.
    pub name: Option<String>,
}

impl Default for Zone {
    fn default() -> Self {
        Self { rules: TimeZone::UTC, name: None }
    }
}

impl Zone {
    pub fn parse(text: &str) -> Result<Self, Problem> {
        let named = || {
            let rules = TimeZoneDatabase::bundled().get(text.trim()).ok()?;
            Some(Self { name: Some(rules.iana_name()?.into()), rules })
        };
        let zone = parse_offset(text).map(Self::fixed).or_else(named);
        zone.ok_or_else(|| not_a(text, say!("a time zone", "有效的时区"), "Europe/Berlin, Asia/Shanghai, +08:00, UTC"))
    }

    /// The zone that is `seconds` east of UTC.
    pub(super) fn fixed(seconds: i32) -> Self {
        let (sign, minutes) = (if seconds < 0 { '-' } else { '+' }, seconds.abs() / 60);
        Self {
            rules: TimeZone::fixed(Offset::from_seconds(seconds).expect("an offset is under 15 hours")),
            name: Some(format!("UTC{sign}{:02}:{:02}", minutes / 60, minutes % 60)),
        }
    }

    pub(super) fn label(&self) -> Message {
        self.name.as_ref().map_or_else(|| say!("the log's own local time", "日志自身的本地时间"), Message::of)
    }

    pub fn wall(&self, instant: i64) -> i64 {
        let offset = self.rules.to_offset(timestamp(instant));
        let wall = instant.saturating_add(nanoseconds(offset));
        match self.offsets(wall) {
            AmbiguousOffset::Fold { after, .. } => wall & !1 | i64::from(offset == after),
            _ => wall,
        }
    }

    /// A time that the clocks skipped is read as if they had not changed yet.
    pub fn instant(&self, wall: i64) -> i64 {
        let (wall, offset) = match self.offsets(wall) {
            AmbiguousOffset::Fold { after, .. } if wall & 1 == 1 => (wall - 1, after),
            AmbiguousOffset::Fold { before, .. } | AmbiguousOffset::Gap { before, .. } => (wall, before),
            AmbiguousOffset::Unambiguous { offset } => (wall, offset),
        };
        wall.saturating_sub(nanoseconds(offset))
    }

    /// How far the clocks are ahead of UTC at this wall time.
    pub fn offset_at(&self, wall: i64) -> i64 {
        wall - self.instant(wall)
    }

    pub(super) fn skips(&self, wall: i64) -> bool {
        matches!(self.offsets(wall), AmbiguousOffset::Gap { .. })
    }

    pub(super) fn repeats(&self, wall: i64) -> bool {
        matches!(self.offsets(wall), AmbiguousOffset::Fold { .. })
    }

    /// Decides which occurrence each repeated wall time means. `repeated` holds their indices, sorted. The first one
    /// is taken, unless the second puts all the times in order, oldest or newest first.
    pub(super) fn settle(&self, walls: &mut [i64], repeated: &[usize]) {
        repeated.iter().for_each(|index| walls[*index] &= !1);
        let second_occurrences = |order: &mut dyn Iterator<Item = usize>| {
            let (mut last, mut found) = (i64::MIN, Vec::new());
            for index in order {
                let is_second = self.instant(walls[index]) < last && repeated.binary_search(&index).is_ok();
                found.extend(is_second.then_some(index));
                last = Some(self.instant(walls[index] | i64::from(is_second))).filter(|instant| *instant >= last)?;
            }
            Some(found)
        };
        let found =
            second_occurrences(&mut (0..walls.len())).or_else(|| second_occurrences(&mut (0..walls.len()).rev()));
        found.into_iter().flatten().for_each(|index| walls[index] |= 1);
    }

    fn offsets(&self, wall: i64) -> AmbiguousOffset {
        self.rules.to_ambiguous_timestamp(Offset::UTC.to_datetime(timestamp(wall))).offset()
    }
}

/// The start of a wall time's day.
pub(crate) fn midnight(wall: i64) -> i64 {
    wall.saturating_sub(wall.rem_euclid(SimTime::DAY.0 as i64))
}

fn timestamp(nanoseconds: i64) -> Timestamp {
    Timestamp::from_nanosecond(nanoseconds.into()).expect("64 bits of nanoseconds span under 600 years")
}

fn nanoseconds(offset: Offset) -> i64 {
    i64::from(offset.seconds()) * SimTime::SECOND.0 as i64
}
