//! The same scenario under many seeds.

use serde::Serialize;

use super::{Experiment, Point};
use crate::base::{Lang, Message, Path, Problem, Text, limits};
use crate::catalog::Lab;
use crate::report::{Appendix, Exhibit, Figure, Plain, Severity, Value};
use crate::scenario::{Document, Patch, header};

/// The scenario's own seed, and those that follow it.
pub struct Seeds {
    lab: Lab,
    first: u64,
    runs: usize,
}

impl Experiment for Seeds {
    fn runs(&self) -> usize {
        self.runs
    }

    fn changes(&self, run: usize) -> Vec<Patch> {
        vec![Patch::set(Path::of("seed"), self.first.wrapping_add(run as u64).to_string())]
    }
}

impl Seeds {
    pub fn new(document: &Document, runs: usize) -> Result<Self, Problem> {
        limits::RUNS.check(runs as f64)?;
        let root = document.parse()?;
        Ok(Self { lab: root.lab(), first: header::seed(&root)?, runs })
    }

    /// Takes the runs in order.
    pub fn spread(&self, points: &[Result<Point, Problem>]) -> Result<Spread, Problem> {
        let blame = |run: u64, problem: &Problem| {
            let (seed, cause) = (self.first.wrapping_add(run).to_string(), &problem.message);
            let message = say!("With seed {seed}: {cause}", "随机种子为 {seed} 时：{cause}", seed, cause);
            Problem { message, ..problem.clone() }
        };
        let points = (0..).zip(points).map(|(run, point)| point.as_ref().map_err(|problem| blame(run, problem)));
        let points = points.collect::<Result<Vec<_>, _>>()?;
        let range = |figure: &'static Figure| {
            let values = points.iter().map(|point| point.summary.of(figure));
            let mut numbers: Vec<_> = values.filter_map(|value| Some((value.number()?, value))).collect();
            numbers.sort_by(|a, b| a.0.total_cmp(&b.0));
            let last = numbers.len().checked_sub(1)?;
            Some(Range {
                figure,
                values: [0, last / 2, last].map(|rank| numbers[rank].1.clone()),
                nulls: points.len() - numbers.len(),
            })
        };
        let own = points.first().and_then(|point| point.meets_goal());
        let met = points.iter().filter(|point| point.meets_goal() == Some(true)).count();
        Ok(Spread {
            runs: points.len(),
            goal: own.map(|own| (own, met)),
            ranges: self.lab.figures().iter().filter_map(range).collect(),
        })
    }
}

pub struct Spread {
    runs: usize,
    /// Whether the scenario's own seed meets it, and how many do.
    goal: Option<(bool, usize)>,
    ranges: Vec<Range>,
}

struct Range {
    figure: &'static Figure,
    /// The least, the median and the most, among the runs that have the figure.
    values: [Value; 3],
    nulls: usize,
}

impl Spread {
    fn varying(&self) -> impl Iterator<Item = &Range> {
        self.ranges.iter().filter(|range| range.values[0] != range.values[2] || range.nulls > 0)
    }

    pub fn exhibit(&self) -> Exhibit {
        let severity = self.goal.filter(|(_, met)| (1..self.runs).contains(met)).map(|_| Severity::Warning);
        let exhibit =
            Exhibit::new("seeds", Text("Results with other random seeds", "不同随机种子下的结果"), self.sentence());
        Exhibit { table: self.table(), severity, ..exhibit }
    }

    fn sentence(&self) -> Message {
        let runs = self.runs;
        let Some((own, met)) = self.goal else {
            return match self.varying().next() {
                Some(_) => {
                    say!("Over {runs} seeds, these figures vary.", "在 {runs} 个随机种子下，以下指标有波动。", runs)
                }
                None => {
                    say!("All {runs} seeds give the same numbers.", "{runs} 个随机种子得到的数值完全相同。", runs)
                }
            };
        };
        let share =
            say!("The goal is met with {met} of {runs} seeds.", "{runs} 个随机种子中有 {met} 个达标。", met, runs);
        match own {
            true if met < runs => share.then(say!(
                "The verdict above depends on a lucky seed, so leave a larger margin.",
                "上面的达标结论有偶然性，请多留余量。"
            )),
            false if met > 0 => {
                share.then(say!("The verdict above depends on the seed.", "更换随机种子会改变上面的结论。"))
            }
            _ => share,
        }
    }

    /// The figures that vary. If any does, the first row is the headings.
    fn table(&self) -> Vec<Vec<Message>> {
        let row = |range: &Range| {
            let nulls = if range.nulls > 0 {
                say!("{count} of {runs}", "{runs} 次中有 {count} 次", count = range.nulls, runs = self.runs)
            } else {
                Message::default()
            };
            [Message::of(&range.figure.label)]
                .into_iter()
                .chain(range.values.iter().map(|value| range.figure.unit.show(value)))
                .chain([nulls])
                .collect()
        };
        let headings = vec![
            say!("Figure", "指标"),
            say!("Min", "最小"),
            say!("Median", "中位数"),
            say!("Max", "最大"),
            self.varying()
                .find(|range| range.nulls > 0)
                .map(|_| say!("Runs with no value", "无数值的次数"))
                .unwrap_or_default(),
        ];
        self.varying().next().map(|_| headings).into_iter().chain(self.varying().map(row)).collect()
    }
}

#[derive(Serialize)]
struct JsonSpread<'a> {
    runs: usize,
    goal_met_share: Option<f64>,
    message: String,
    figures: std::collections::BTreeMap<&'a str, JsonRange<'a>>,
}

#[derive(Serialize)]
struct JsonRange<'a> {
    min: Plain<'a>,
    median: Plain<'a>,
    max: Plain<'a>,
    nulls: usize,
}

impl Appendix for Spread {
    const KEY: &str = "seeds";

    fn json(&self, lang: Lang) -> impl Serialize {
        let figures = self.ranges.iter().map(|range| {
            let [min, median, max] = range.values.each_ref().map(Plain);
            (range.figure.name, JsonRange { min, median, max, nulls: range.nulls })
        });
        let goal_met_share = self.goal.map(|(_, met)| met as f64 / self.runs as f64);
        JsonSpread { runs: self.runs, goal_met_share, message: self.sentence().get(lang), figures: figures.collect() }
    }
}
