//! Charts over simulated time, as data. `draw` puts one on any plotters backend.

mod axis;
mod draw;

pub use draw::{Drawing, Palette};
use serde::{Deserialize, Serialize};

use crate::figure::{Amount, Unit};
use crate::lang::Message;
use crate::units::{Moment, SimTime};

/// A run's charts. They share one time axis and its marks.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Timeline {
    pub duration: SimTime,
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
    /// It stands above the findings.
    pub is_main: bool,
    scale: Scale,
    /// Filled series are stacked, the first at the bottom. A baseline shows the top of the stack.
    pub series: Vec<Series>,
}

/// The units that an axis can have.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Scale {
    Seconds,
    Bytes,
    Rate,
    Share,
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
    pub const BASELINE: Self = Self { tone: Tone::Soft, dash: Dash::Short, is_filled: false };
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

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Curve {
    /// Corners, as seconds and a value. It is zero before the first and after the last.
    Line(Vec<[f64; 2]>),
    /// Values that hold for equal parts of the run.
    Steps(Vec<f64>),
}

impl Curve {
    /// Keeps the first, least, greatest and last corner in each of a fixed number of columns, so no peak is lost.
    pub fn thinned(corners: impl Iterator<Item = [f64; 2]>, duration: SimTime) -> Self {
        const COLUMNS: f64 = 720.0;
        let column = |corner: &[f64; 2]| (corner[0] / duration.seconds() * COLUMNS) as u32;
        let (mut kept, mut corners) = (Vec::new(), corners.enumerate().peekable());
        while let Some(first) = corners.next() {
            let [mut least, mut greatest, mut last] = [first; 3];
            while let Some(next) = corners.next_if(|next| column(&next.1) == column(&first.1)) {
                least = if next.1[1] < least.1[1] { next } else { least };
                greatest = if next.1[1] > greatest.1[1] { next } else { greatest };
                last = next;
            }
            let middle = if least.0 < greatest.0 { [least, greatest] } else { [greatest, least] };
            kept.extend([first, middle[0], middle[1], last].map(|corner| corner.1));
        }
        kept.dedup();
        Self::Line(kept)
    }

    fn value_at(&self, seconds: f64, duration: f64) -> f64 {
        match self {
            Self::Steps(values) => values[((seconds * values.len() as f64 / duration) as usize).min(values.len() - 1)],
            Self::Line(corners) => {
                let passed = corners.partition_point(|corner| corner[0] <= seconds);
                match (corners[..passed].last(), corners.get(passed)) {
                    (Some([x0, y0]), Some([x1, y1])) => y0 + (y1 - y0) * (seconds - x0) / (x1 - x0),
                    (Some([_, last]), None) => *last,
                    _ => 0.0,
                }
            }
        }
    }

    /// This curve stacked on another. Only steps over the same parts add up.
    fn on(&self, floor: &Self) -> Self {
        match (self, floor) {
            (Self::Steps(values), Self::Steps(floor)) => {
                Self::Steps(values.iter().zip(floor.iter().cycle()).map(|(value, floor)| value + floor).collect())
            }
            _ => self.clone(),
        }
    }

    /// The curve from time 0 to the end.
    fn corners(&self, duration: f64) -> Vec<[f64; 2]> {
        match self {
            Self::Line(corners) => {
                [&[[0.0, 0.0]], &corners[..], &[[duration, self.value_at(duration, duration)]]].concat()
            }
            Self::Steps(values) => {
                let at = |index: usize| duration * index as f64 / values.len() as f64;
                values
                    .iter()
                    .enumerate()
                    .flat_map(|(index, value)| [[at(index), *value], [at(index + 1), *value]])
                    .collect()
            }
        }
    }
}

impl Chart {
    pub(crate) fn new(
        id: &str,
        title: Message,
        scale: Scale,
        series: impl IntoIterator<Item = Option<Series>>,
    ) -> Self {
        Self { id: id.into(), title, is_main: false, scale, series: series.into_iter().flatten().collect() }
    }

    pub(crate) fn main(self) -> Self {
        Self { is_main: true, ..self }
    }

    /// The top of the stack.
    fn total(&self) -> Curve {
        self.series
            .iter()
            .filter(|series| series.ink.is_filled)
            .fold(Curve::Steps(vec![0.0]), |floor, series| series.curve.on(&floor))
    }

    /// Each series' value at an instant, with its unit.
    pub fn readings(&self, at: SimTime, duration: SimTime) -> impl Iterator<Item = Message> {
        self.series.iter().map(move |series| self.show(series.curve.value_at(at.seconds(), duration.seconds())))
    }

    /// The top of the stack at an instant, if the run lasts that long.
    pub fn total_reading(&self, at: SimTime, duration: SimTime) -> Option<Message> {
        (at <= duration).then(|| self.show(self.total().value_at(at.seconds(), duration.seconds())))
    }

    fn show(&self, value: f64) -> Message {
        let unit = match self.scale {
            Scale::Seconds => Unit::Seconds,
            Scale::Bytes => Unit::Bytes,
            Scale::Rate => Unit::Rate,
            Scale::Share => Unit::Share,
        };
        Message::of(&Amount(unit, value))
    }

    /// The instants for the chart's table: each corner of a line, or each change of a step.
    pub fn instants(&self, duration: SimTime) -> Vec<SimTime> {
        let mut instants = vec![SimTime::ZERO];
        for series in &self.series {
            match &series.curve {
                // A peak is read just before it falls.
                Curve::Line(corners) => instants.extend(
                    corners
                        .iter()
                        .map(|[at, value]| SimTime::from_seconds(*at) - SimTime(u64::from(*value > 0.0) * 1000)),
                ),
                Curve::Steps(values) => {
                    let changes = (1..values.len())
                        .filter(|index| (values[*index] - values[index - 1]).abs() > values[*index].abs() * 1e-9);
                    instants
                        .extend(changes.map(|index| {
                            SimTime(duration.0 / values.len() as u64).times(index as u64) + SimTime(1000)
                        }));
                }
            }
        }
        instants.sort_unstable();
        instants.dedup_by_key(|at| at.floor(SimTime::SECOND));
        instants
    }
}

impl Timeline {
    pub fn chart(&self, id: &str) -> Option<&Chart> {
        self.charts.iter().find(|chart| chart.id == id)
    }

    /// The round instant nearest to a share of the way through the run.
    pub fn instant(&self, share: f64) -> SimTime {
        let step = if self.duration >= SimTime::HOUR.times(12) { SimTime::MINUTE } else { SimTime::SECOND };
        (SimTime::from_seconds(self.duration.seconds() * share.clamp(0.0, 1.0)) + SimTime(step.0 / 2))
            .floor(step)
            .min(self.duration)
    }

    pub fn share(&self, at: SimTime) -> f64 {
        (at.seconds() / self.duration.seconds()).min(1.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thinning_keeps_a_lone_peak() {
        let corners =
            (0..100_000).map(|index| [f64::from(index), if index == 61_234 { 9.0 } else { f64::from(index % 2) }]);
        let Curve::Line(kept) = Curve::thinned(corners, SimTime::SECOND.times(100_000)) else { panic!("a line") };
        assert!(kept.len() <= 4 * 720 && kept.contains(&[61_234.0, 9.0]));
        assert!(kept.is_sorted_by(|a, b| a[0] <= b[0]));
    }
}
