//! Rows on each node, as stacked bars. Where nodes outnumber the room for bars, each bar is the busiest of a run of them,
//! so that no overloaded node can hide.

use plotters::prelude::*;
use plotters::style::text_anchor::HPos;
use serde::{Deserialize, Serialize};

use super::pen::{Drawn, Palette, Pen};
use super::{Dash, Drawing, Ink, Scale, Tone, axis};
use crate::base::{Lang, Localize, Message, sort_by_key};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bars {
    pub id: String,
    pub title: Message,
    /// What a bar stands for: "node".
    pub noun: Message,
    pub nodes: usize,
    /// The first stack is drawn at the bottom.
    pub stacks: Vec<Stack>,
    pub levels: Vec<Level>,
    pub(crate) mean: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stack {
    pub label: Message,
    pub tone: Tone,
    /// A hot stack is drawn solid, and the others pale and outlined.
    pub is_hot: bool,
    pub rows: Vec<u128>,
}

/// Other counts, laid over the bars as a line.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Level {
    pub label: Message,
    pub ink: Ink,
    pub rows: Vec<u128>,
}

impl Bars {
    pub const MEAN: Ink = Ink::line(Tone::Ink, Dash::Long);
    pub const PALE: f64 = 0.3;

    pub fn total(&self, node: usize) -> u128 {
        self.stacks.iter().filter_map(|stack| stack.rows.get(node)).sum()
    }

    pub fn mean(&self) -> Message {
        crate::report::Unit::Count.show(&self.mean.into())
    }

    pub fn by_load(&self) -> Vec<usize> {
        let mut nodes: Vec<_> = (0..self.nodes).collect();
        sort_by_key(&mut nodes, |node| std::cmp::Reverse(self.total(*node)));
        nodes
    }

    /// How many nodes share a bar in a chart of this width.
    fn stride(&self, width: f64) -> usize {
        (self.nodes as f64 / ((width - Drawing::LEFT - Drawing::RIGHT) / 3.0).max(1.0)).ceil().max(1.0) as usize
    }

    fn busiest(&self, first: usize, stride: usize) -> usize {
        (first..self.nodes.min(first + stride)).rev().max_by_key(|node| self.total(*node)).unwrap_or(first)
    }

    /// The node whose bar is at this distance from the left of a chart of this width.
    pub fn node_at(&self, x: f64, width: f64) -> usize {
        let (share, stride) = ((x - Drawing::LEFT) / (width - Drawing::LEFT - Drawing::RIGHT), self.stride(width));
        self.busiest(((share * self.nodes as f64) as usize).min(self.nodes - 1) / stride * stride, stride)
    }
}

pub struct BarDrawing<'a> {
    pub bars: &'a Bars,
    /// The baseline is drawn over the bars if it has the same number of nodes.
    pub baseline: Option<&'a Bars>,
    pub palette: Palette,
    pub lang: Lang,
    /// Device pixels in a CSS pixel.
    pub ratio: f64,
}

impl BarDrawing<'_> {
    const TOP: f64 = 24.0;
    const BOTTOM: f64 = 38.0;

    pub fn draw<B: DrawingBackend>(&self, backend: B) -> Drawn<B> {
        let (area, bars, lang) = (backend.into_drawing_area(), self.bars, self.lang);
        let [width, height] = <[u32; 2]>::from(area.dim_in_pixel()).map(|pixels| f64::from(pixels) / self.ratio);
        let (plot_width, plot_height) = (width - Drawing::LEFT - Drawing::RIGHT, height - Self::TOP - Self::BOTTOM);
        if plot_width < 10.0 || plot_height < 10.0 {
            return Ok(());
        }
        let before = self.baseline.filter(|baseline| baseline.nodes == bars.nodes);
        let before: Option<Vec<_>> = before.map(|baseline| (0..bars.nodes).map(|node| baseline.total(node)).collect());
        let levels = bars
            .levels
            .iter()
            .map(|level| (level.ink, &level.rows))
            .chain(before.iter().map(|rows| (Ink::BASELINE, rows)));
        let peak = (0..bars.nodes)
            .map(|node| bars.total(node))
            .chain(levels.clone().flat_map(|level| level.1.iter().copied()))
            .max();
        let values = axis::values(Scale::Count, peak.unwrap_or(0) as f64, (plot_height / 28.0).max(2.0) as usize, lang);
        let ceiling = values.last().map_or(1.0, |tick| tick.0);
        let x = |node: usize| Drawing::LEFT + plot_width * node.min(bars.nodes) as f64 / bars.nodes as f64;
        let y = |rows: f64| Self::TOP + plot_height * (1.0 - rows / ceiling);
        let pen = Pen { area: &area, palette: self.palette, ratio: self.ratio };
        let solid = |tone| Ink::line(tone, Dash::Solid);

        pen.text(lang.pick("rows", "行数"), [Drawing::LEFT - 8.0, 7.0], HPos::Right)?;
        for (rows, label) in &values {
            pen.line(&[[x(0), y(*rows)], [x(bars.nodes), y(*rows)]], solid(Tone::Rule))?;
            pen.text(label, [Drawing::LEFT - 8.0, y(*rows)], HPos::Right)?;
        }
        let label_width = 14.0 + 8.0 * f64::from(bars.nodes.ilog10() + 1);
        for node in (0..bars.nodes).step_by(axis::whole_step(bars.nodes as f64 * label_width / plot_width) as usize) {
            pen.text(&node.to_string(), [(x(node) + x(node + 1)) / 2.0, y(0.0) + 11.0], HPos::Center)?;
        }
        let stride = bars.stride(width);
        let caption = match stride {
            1 => bars.noun.clone(),
            _ => say!(
                "{noun} (each bar is the busiest in a group of {stride})",
                "{noun}（每 {stride} 个一组，柱高取组内最大值）",
                noun = bars.noun,
                stride
            ),
        };
        pen.text(&caption.localize(lang), [Drawing::LEFT + plot_width / 2.0, height - 8.0], HPos::Center)?;

        let columns = || (0..bars.nodes).step_by(stride);
        let gap = (x(stride) - x(0)) * if x(stride) - x(0) > 6.0 { 0.15 } else { 0.0 };
        for first in columns() {
            let (node, left, right, mut floor) =
                (bars.busiest(first, stride), x(first) + gap, x(first + stride) - gap, 0.0);
            for stack in bars.stacks.iter().filter(|stack| stack.rows[node] > 0) {
                let (bottom, top) = (y(floor), y(floor + stack.rows[node] as f64));
                pen.block([[left, top], [right, bottom]], stack.tone, if stack.is_hot { 1.0 } else { Bars::PALE })?;
                pen.block([[left, top], [right, top + 1.0]], stack.tone, 1.0)?;
                floor += stack.rows[node] as f64;
            }
        }
        for (ink, rows) in levels {
            let step = |first: usize| {
                let level =
                    y(rows[first..bars.nodes.min(first + stride)].iter().max().map_or(0.0, |rows| *rows as f64));
                [[x(first), level], [x(first + stride), level]]
            };
            pen.line(&columns().flat_map(step).collect::<Vec<_>>(), ink)?;
        }
        pen.line(&[[x(0), y(bars.mean)], [x(bars.nodes), y(bars.mean)]], Bars::MEAN)?;
        area.present()
    }
}
