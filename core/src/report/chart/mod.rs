//! Charts as data: over simulated time here, and by node in `bars`. Each can be drawn on any plotters backend.

mod axis;
mod bars;
mod curve;
mod draw;
mod pen;
mod plot;

pub use bars::{BarDrawing, Bars, Level, Stack};
pub(crate) use curve::Curve;
pub use draw::Drawing;
pub use pen::Palette;
pub(crate) use plot::{Across, goal_mark};
pub use plot::{Cell, Dot, HeatMap, Plot};
use serde::{Deserialize, Serialize};

use crate::base::{Message, Moment, Problem, SimTime, sort_by_rank};
use crate::report::{Amount, Unit};

/// A run's charts over time, if its lab has time. They share one axis and its marks.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Timeline {
    pub duration: SimTime,
    /// Instants are shown as time since the start, not as times of day.
    pub(crate) is_stopwatch: bool,
    /// Where the time cursor starts.
    pub worst: Option<Moment>,
    pub marks: Vec<Mark>,
    pub charts: Vec<Chart>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mark {
    pub at: SimTime,
    pub label: Message,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Chart {
    pub id: String,
    pub title: Message,
    /// The page shows a main chart above the findings.
    pub is_main: bool,
    scale: Scale,
    /// Filled series are stacked, the first at the bottom.
    pub series: Vec<Series>,
    /// A baseline shows the sum of this many series, from the first.
    compared: usize,
}

/// The units that an axis can have.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Scale {
    Seconds,
    Bytes,
    Rate,
    PerSecond,
    Share,
    Count,
    Plain,
}

impl From<Unit> for Scale {
    fn from(unit: Unit) -> Self {
        match unit {
            Unit::Seconds => Self::Seconds,
            Unit::Bytes => Self::Bytes,
            Unit::Rate => Self::Rate,
            Unit::PerSecond => Self::PerSecond,
            Unit::Share => Self::Share,
            Unit::Count | Unit::Money => Self::Count,
            _ => Self::Plain,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Series {
    pub label: Message,
    pub ink: Ink,
    pub(crate) curve: Curve,
}

/// Series differ by dash as well as by tone, so colour is never the only cue.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ink {
    pub tone: Tone,
    pub dash: Dash,
    pub is_filled: bool,
}

impl Ink {
    pub const BASELINE: Self = Self::line(Tone::Soft, Dash::Short);

    pub(crate) const fn line(tone: Tone, dash: Dash) -> Self {
        Self { tone, dash, is_filled: false }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Tone {
    Accent,
    Good,
    Warn,
    Bad,
    Ink,
    Soft,
    Rule,
}

impl Tone {
    pub const ALL: [Self; 7] = [Self::Accent, Self::Good, Self::Warn, Self::Bad, Self::Ink, Self::Soft, Self::Rule];

    /// The style sheet's name for it.
    pub fn name(self) -> &'static str {
        ["accent", "good", "warn", "bad", "ink", "soft", "rule"][self as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Dash {
    Solid,
    Long,
    Short,
    Dotted,
}

impl Dash {
    /// The lengths of a stroke and a gap, in CSS pixels.
    pub fn pattern(self) -> Option<(f64, f64)> {
        match self {
            Self::Solid => None,
            Self::Long => Some((8.0, 5.0)),
            Self::Short => Some((4.0, 2.0)),
            Self::Dotted => Some((2.0, 2.0)),
        }
    }
}

impl Chart {
    pub(crate) fn new(
        id: &str,
        title: Message,
        scale: Scale,
        compared: impl IntoIterator<Item = Option<Series>>,
        context: impl IntoIterator<Item = Option<Series>>,
    ) -> Self {
        let mut series: Vec<_> = compared.into_iter().flatten().collect();
        let compared = series.len();
        series.extend(context.into_iter().flatten());
        Self { id: id.into(), title, is_main: false, scale, series, compared }
    }

    pub(crate) fn main(self) -> Self {
        Self { is_main: true, ..self }
    }

    /// What a baseline shows.
    fn total(&self) -> Curve {
        self.series[..self.compared].iter().fold(Curve::level(0.0), |floor, series| series.curve.on(&floor))
    }

    /// Each series' value at an instant, with its unit.
    pub fn readings(&self, at: SimTime) -> impl Iterator<Item = Message> {
        self.series.iter().map(move |series| self.show(series.curve.value_at(at.seconds())))
    }

    /// What a baseline shows at an instant, if the run lasts that long.
    pub fn total_reading(&self, at: SimTime, duration: SimTime) -> Option<Message> {
        (at <= duration).then(|| self.show(self.total().value_at(at.seconds())))
    }

    fn show(&self, value: f64) -> Message {
        let unit = match self.scale {
            Scale::Seconds => Unit::Seconds,
            Scale::Bytes => Unit::Bytes,
            Scale::Rate => Unit::Rate,
            Scale::PerSecond => Unit::PerSecond,
            Scale::Share => Unit::Share,
            Scale::Count | Scale::Plain => Unit::Count,
        };
        Message::of(&Amount(unit, value))
    }

    /// The instants for the chart's table: each corner of a line, or each change of a step.
    pub fn instants(&self) -> Vec<SimTime> {
        const NUDGE: SimTime = SimTime(1000);
        let mut instants = vec![SimTime::ZERO];
        for series in &self.series {
            match &series.curve {
                // A peak is read just before it falls, and a step just after it begins.
                Curve::Line(corners) => instants.extend(
                    corners.iter().map(|[at, value]| SimTime::from_seconds(*at) - NUDGE.times((*value > 0.0).into())),
                ),
                Curve::Steps(steps) => {
                    let changes = steps.windows(2).filter(|pair| (pair[1][1] - pair[0][1]).abs() > pair[1][1] * 1e-9);
                    instants.extend(changes.map(|pair| SimTime::from_seconds(pair[1][0]) + NUDGE));
                }
            }
        }
        sort_by_rank(&mut instants, |at| at.0);
        instants.dedup_by_key(|at| at.floor(SimTime::SECOND));
        instants
    }
}

impl Timeline {
    pub fn chart(&self, id: &str) -> Option<&Chart> {
        self.charts.iter().find(|chart| chart.id == id)
    }

    pub fn label(&self, at: SimTime) -> Message {
        if self.is_stopwatch { at.floor(self.step().min(SimTime(1_000_000))).exact() } else { Message::of(&Moment(at)) }
    }

    /// What instants are rounded to.
    fn step(&self) -> SimTime {
        match self.duration {
            duration if duration >= SimTime::HOUR.times(12) => SimTime::MINUTE,
            duration if duration >= SimTime::SECOND.times(30) => SimTime::SECOND,
            duration => SimTime(10_u64.pow(duration.0.max(100).ilog10() - 2) as _),
        }
    }

    /// The round instant nearest to a share of the way through the run.
    pub fn instant(&self, share: f64) -> SimTime {
        if share >= 1.0 {
            return self.duration;
        }
        let step = self.step();
        (SimTime::from_seconds(self.duration.seconds() * share.clamp(0.0, 1.0)) + SimTime(step.0 / 2))
            .floor(step)
            .min(self.duration)
    }

    pub fn parse(&self, text: &str) -> Result<SimTime, Problem> {
        let late = || {
            problem!(
                "That is after the end of the run, which lasts {duration}.",
                "该时刻晚于模拟结束（模拟时长为 {duration}）。",
                duration = self.duration
            )
        };
        Some(Moment::parse(text)?.0).filter(|at| *at <= self.duration).ok_or_else(late)
    }

    pub fn share(&self, at: SimTime) -> f64 {
        (at.seconds() / self.duration.seconds()).min(1.0)
    }
}
