//! Many runs on one chart: a figure against whatever was varied.

use plotters::prelude::*;
use plotters::style::text_anchor::HPos;
use serde::{Deserialize, Serialize};

use super::pen::{Drawn, Palette, Pen, half_width};
use super::{Dash, Drawing, Ink, Scale, Tone, axis};
use crate::base::{Lang, Message};
use crate::scenario::Patch;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plot {
    /// What a dot is, then what each axis shows.
    pub headings: [Message; 3],
    /// What a dot meets or misses.
    pub(crate) test: Message,
    pub(crate) across: Across,
    pub(crate) scale: Scale,
    /// The goal, on the upright axis.
    pub(crate) goal: Option<f64>,
    pub dots: Vec<Dot>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Across {
    /// A second figure. The dots stand alone, each with its label.
    Figure(Scale),
    /// The dots are joined, in order, and their labels are the ticks.
    Evenly,
    ByRatio,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Dot {
    pub label: Message,
    pub(crate) x: f64,
    /// A run with no value is drawn above the top of the axis.
    pub(crate) y: Option<f64>,
    /// The two values, with their units.
    pub readings: [Message; 2],
    pub meets_goal: Option<bool>,
    /// The changes that turn the scenario into this run.
    pub changes: Vec<Patch>,
}

/// Says whether a run meets the goal, briefly enough for a table's cell.
pub(crate) fn goal_mark(meets_goal: Option<bool>) -> Message {
    match meets_goal {
        Some(true) => say!("✓ met", "✓ 达标"),
        Some(false) => say!("✕ missed", "✕ 未达标"),
        None => Message::default(),
    }
}

impl Dot {
    pub fn describe(&self) -> Message {
        say!("{label}: {value}", "{label}：{value}", label = self.label, value = self.readings[1]).then(say!(
            "{mark}",
            " {mark}",
            mark = goal_mark(self.meets_goal)
        ))
    }
}

impl Plot {
    /// The room above and below the plot, in CSS pixels.
    pub const TOP: f64 = 40.0;
    pub const BOTTOM: f64 = 40.0;

    fn ticks(&self, lang: Lang) -> [axis::Ticks; 2] {
        let peak = |read: fn(&Dot) -> Option<f64>| self.dots.iter().filter_map(read).fold(0.0, f64::max);
        let across = match self.across {
            Across::Figure(scale) => axis::values(scale, peak(|dot| Some(dot.x)), 5, lang),
            _ => self.dots.iter().map(|dot| (dot.x, dot.label.get(lang))).collect(),
        };
        [across, axis::values(self.scale, peak(|dot| dot.y).max(self.goal.unwrap_or(0.0)), 5, lang)]
    }

    /// Turns values into shares of the plot's width and height, from its top left corner.
    fn placer(&self) -> impl Fn(f64, Option<f64>) -> [f64; 2] {
        let [across, up] = self.ticks(Lang::En);
        let warp = |x: f64| if self.across == Across::ByRatio { libm::log(x) } else { x };
        let [first, last] = [across.first(), across.last()].map(|tick| warp(tick.map_or(1.0, |tick| tick.0)));
        let top = up.last().map_or(1.0, |tick| tick.0);
        move |x, y| {
            [if last > first { (warp(x) - first) / (last - first) } else { 0.5 }, y.map_or(-0.07, |y| 1.0 - y / top)]
        }
    }

    pub fn places(&self) -> Vec<[f64; 2]> {
        let place = self.placer();
        self.dots.iter().map(|dot| place(dot.x, dot.y)).collect()
    }

    pub fn table(&self) -> Vec<Vec<Message>> {
        let has_goal = self.dots.iter().any(|dot| dot.meets_goal.is_some());
        let row = |[label, across, up]: [&Message; 3], goal| {
            let across = matches!(self.across, Across::Figure(_)).then(|| across.clone());
            [Some(label.clone()), across, Some(up.clone()), has_goal.then_some(goal)].into_iter().flatten().collect()
        };
        let rows = self
            .dots
            .iter()
            .map(|dot| row([&dot.label, &dot.readings[0], &dot.readings[1]], goal_mark(dot.meets_goal)));
        [row(self.headings.each_ref(), self.test.clone())].into_iter().chain(rows).collect()
    }

    /// What the marks mean.
    pub fn key(&self) -> Message {
        let has = |test: fn(&Dot) -> bool| self.dots.iter().any(test);
        let parts = [
            has(|dot| dot.meets_goal.is_some())
                .then(|| say!("{test}: ■ met, ✕ missed.", "{test}：■ 达标，✕ 未达标。", test = self.test)),
            self.goal.map(|_| say!("The dashed line is the goal.", "虚线为目标。")),
            has(|dot| dot.y.is_none()).then(|| {
                say!("A mark at the top of the chart has no finite value.", "画在图表顶端的点表示数值无上限或不存在。")
            }),
        ];
        parts.into_iter().flatten().reduce(Message::then).unwrap_or_default()
    }

    /// `ratio` is device pixels in a CSS pixel.
    pub fn draw<B: DrawingBackend>(&self, backend: B, palette: Palette, lang: Lang, ratio: f64) -> Drawn<B> {
        let area = backend.into_drawing_area();
        let [width, height] = <[u32; 2]>::from(area.dim_in_pixel()).map(|pixels| f64::from(pixels) / ratio);
        let (right, bottom) = (width - Drawing::RIGHT, height - Self::BOTTOM);
        if right < Drawing::LEFT + 10.0 || bottom < Self::TOP + 10.0 {
            return Ok(());
        }
        let (pen, place, [across, up]) = (Pen { area: &area, palette, ratio }, self.placer(), self.ticks(lang));
        let at = |x, y| {
            let [x, y] = place(x, y);
            [Drawing::LEFT + x * (right - Drawing::LEFT), Self::TOP + y * (bottom - Self::TOP)]
        };
        let level = |value, ink| pen.line(&[Drawing::LEFT, right].map(|x| [x, at(1.0, Some(value))[1]]), ink);

        pen.text(&self.headings[2].get(lang), [4.0, 8.0], HPos::Left)?;
        pen.text(&self.headings[1].get(lang), [f64::midpoint(Drawing::LEFT, right), height - 8.0], HPos::Center)?;
        for (value, label) in &up {
            level(*value, Ink::line(Tone::Rule, Dash::Solid))?;
            pen.text(label, [Drawing::LEFT - 10.0, at(1.0, Some(*value))[1]], HPos::Right)?;
        }
        self.goal.into_iter().try_for_each(|goal| level(goal, Ink::line(Tone::Bad, Dash::Long)))?;

        // A label that would run into a mark, the goal or another label is left out.
        let mut taken: Vec<_> = self.dots.iter().map(|dot| (at(dot.x, dot.y), 0.0)).collect();
        taken.extend(self.goal.map(|goal| (at(1.0, Some(goal)), f64::INFINITY)));
        let mut write = |label: &str, places: &[[f64; 2]]| {
            let half = half_width(label);
            let is_clear = |[x, y]: &[f64; 2]| {
                taken.iter().all(|([other_x, other_y], room)| {
                    (x - other_x).abs() >= half + room + 6.0
                        || (y - other_y).abs() >= if room.is_finite() { 11.0 } else { 6.0 }
                })
            };
            let Some(place) = places.iter().map(|[x, y]| [x.min(width - half), *y]).find(is_clear) else {
                return Ok(());
            };
            taken.push((place, half));
            pen.text(label, place, HPos::Center)
        };
        for (value, label) in &across {
            write(label, &[[at(*value, None)[0], bottom + 14.0]])?;
        }
        if let Across::Figure(_) = self.across {
            // A dot that is drawn on an earlier one would seem to be another with its label.
            for (index, dot) in self.dots.iter().enumerate() {
                let ([x, y], label) = (at(dot.x, dot.y), dot.label.get(lang));
                let is_on = |other: &Dot| at(other.x, other.y).iter().zip([x, y]).all(|(a, b)| (a - b).abs() < 4.0);
                let aside = half_width(&label) + 9.0;
                if !self.dots[..index].iter().any(is_on) {
                    write(&label, &[[x + aside, y], [x, y - 13.0], [x - aside, y], [x, y + 13.0]])?;
                }
            }
        } else {
            for run in self.dots.split(|dot| dot.y.is_none()) {
                pen.line(
                    &run.iter().map(|dot| at(dot.x, dot.y)).collect::<Vec<_>>(),
                    Ink::line(Tone::Accent, Dash::Solid),
                )?;
            }
        }
        for dot in &self.dots {
            let [x, y] = at(dot.x, dot.y);
            match dot.meets_goal {
                Some(false) => [-4.0, 4.0].into_iter().try_for_each(|rise| {
                    pen.line(&[[x - 4.0, y - rise], [x + 4.0, y + rise]], Ink::line(Tone::Bad, Dash::Solid))
                })?,
                met => {
                    pen.block([[x - 3.5, y - 3.5], [x + 3.5, y + 3.5]], met.map_or(Tone::Accent, |_| Tone::Good), 1.0)?
                }
            }
        }
        area.present()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HeatMap {
    /// The parameter and its values, for the rows and then for the columns.
    pub axes: [(Message, Vec<Message>); 2],
    /// Row by row.
    pub cells: Vec<Cell>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cell {
    pub dot: Dot,
    /// Its rank among the values, from 0 to 1.
    pub heat: f64,
    /// Whether the goal's border runs along its right and its lower edge.
    pub borders: [bool; 2],
}

impl HeatMap {
    pub(crate) fn new(axes: [(Message, Vec<Message>); 2], dots: &[Dot]) -> Self {
        let columns = axes[1].1.len();
        let mut values: Vec<_> = dots.iter().filter_map(|dot| dot.y).collect();
        values.sort_unstable_by(f64::total_cmp);
        values.dedup();
        let cell = |(index, dot): (usize, &Dot)| {
            let differs = |step: usize| {
                dots.get(index + step)
                    .is_some_and(|next| (next.meets_goal == Some(true)) != (dot.meets_goal == Some(true)))
            };
            let rank = dot.y.map_or(0, |y| values.partition_point(|value| *value < y));
            Cell {
                dot: dot.clone(),
                heat: rank as f64 / (values.len().max(2) - 1) as f64,
                borders: [(index + 1) % columns > 0 && differs(1), differs(columns)],
            }
        };
        Self { cells: dots.iter().enumerate().map(cell).collect(), axes }
    }
}
