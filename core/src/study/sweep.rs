//! Every combination of some values for some fields.

use super::{Experiment, Point};
use crate::base::{Lang, Message, Path, Problem, excerpt, limits, list};
use crate::catalog::Lab;
use crate::report::chart::{Across, Dot, HeatMap, Plot};
use crate::report::{Exhibit, Figure, Value, csv_line, goal};
use crate::scenario::{Document, Parameter, Patch, Root};

pub struct Sweep {
    root: Root,
    lab: Lab,
    axes: Vec<(Path, Vec<String>)>,
}

impl Sweep {
    /// Each axis is a field, and its values with commas between.
    pub fn new(document: &Document, axes: &[(Path, String)]) -> Result<Self, Problem> {
        let root = document.parse()?;
        let mut sweep = Self { lab: root.lab(), root, axes: Vec::new() };
        for (path, list) in axes.iter().cloned() {
            if sweep.axes.iter().any(|other| sweep.root.named(&other.0) == sweep.root.named(&path)) {
                return Err(problem!(
                    "“{path}” is varied twice.",
                    "“{path}”被指定了两次。",
                    path = excerpt(&path.to_string())
                ));
            }
            let values = split(&list);
            document.changed(&[Patch::assign(path.clone(), &values[0])])?;
            sweep.axes.push((path, values));
        }
        limits::RUNS.check(sweep.axes.iter().map(|axis| axis.1.len() as f64).product())?;
        Ok(sweep)
    }

    /// The last axis changes fastest.
    fn values(&self, mut index: usize) -> Vec<&str> {
        let backwards = self.axes.iter().rev().map(|(_, values)| {
            let value = &values[index % values.len()];
            index /= values.len();
            value.as_str()
        });
        backwards.collect::<Vec<_>>().into_iter().rev().collect()
    }

    /// One parameter as a line, or two as a map. Takes the runs in order.
    pub fn exhibit(&self, points: &[Result<Point, Problem>], figure: &Figure) -> Exhibit {
        let mut axes = self.axes.iter().map(|(path, values)| match Parameter::at(&self.root, path) {
            Some(Parameter { label, field, .. }) => (label, values.iter().map(|value| field.show(value)).collect()),
            None => (Message::of(&path.to_string()), values.iter().map(Message::of).collect::<Vec<_>>()),
        });
        let (first, second) = (axes.next().unwrap_or_default(), axes.next());
        let dot = |(run, point): (usize, &Result<Point, Problem>)| {
            let label = match &second {
                Some((_, columns)) => list([&first.1[run / columns.len()], &columns[run % columns.len()]]),
                None => first.1[run].clone(),
            };
            let value = point.as_ref().map_or(&Value::Null, |point| point.summary.of(figure));
            let reading = match point {
                Err(_) => say!("cannot be run", "无法模拟"),
                Ok(point) if point.growing.iter().any(|name| name == figure.name) => {
                    say!("≥ {value}", "≥ {value}", value = figure.unit.show(value))
                }
                Ok(_) => figure.unit.show(value),
            };
            let meets_goal = point.as_ref().ok().and_then(Point::meets_goal);
            Dot {
                readings: [label.clone(), reading],
                label,
                x: run as f64,
                y: value.number(),
                meets_goal,
                changes: self.changes(run),
            }
        };
        let dots: Vec<_> = points.iter().enumerate().map(dot).collect();
        let (runs, met) = (dots.len(), dots.iter().filter(|dot| dot.meets_goal == Some(true)).count());
        let sentence = match points.iter().flatten().all(|point| point.meets_goal().is_some()) {
            true => {
                say!("{met} of {runs} runs meet the goal.", "{runs} 次模拟中有 {met} 次达标。", met, runs)
            }
            false => {
                say!("Set a goal to see which of these values meet it.", "设置目标后，会标出哪些取值能够达标。")
            }
        };
        let title = say!("Sweep: {figure}", "参数扫描：{figure}", figure = figure.label);
        let exhibit = Exhibit { title, ..Exhibit::new("sweep", figure.label, sentence).warning(Self::refusal(points)) };
        match second {
            Some(second) => Exhibit { map: Some(HeatMap::new([first, second], &dots)), ..exhibit },
            None => {
                let headings = [first.0.clone(), first.0, Message::of(&figure.label)];
                Exhibit {
                    plot: Some(Plot {
                        headings,
                        test: say!("Goal", "目标"),
                        across: Across::Evenly,
                        scale: figure.unit.into(),
                        goal: goal::level(&self.root, self.lab.figures(), figure, self.lab.own_goal(figure)),
                        dots,
                    }),
                    ..exhibit
                }
            }
        }
    }

    /// How many runs were refused and why, if any were.
    pub fn refusal(points: &[Result<Point, Problem>]) -> Option<Message> {
        let refusals: Vec<_> = points.iter().filter_map(|point| point.as_ref().err()).collect();
        Some(say!(
            "{count} of {runs} runs could not be simulated. The first error: {cause}",
            "{runs} 次模拟中有 {count} 次无法运行。第一个错误：{cause}",
            count = refusals.len(),
            runs = points.len(),
            cause = cause(refusals.first()?)
        ))
    }

    /// One row for each run, in order. A run that was refused has its cause, and no figures.
    pub fn csv(&self, points: &[Result<Point, Problem>], lang: Lang) -> String {
        let figures = self.lab.figures();
        let headings = self.axes.iter().map(|axis| axis.0.to_string()).chain(["goal_met".into()]);
        let headings = headings.chain(figures.iter().map(|figure| figure.name.into())).chain(["error".into()]);
        let row = |(index, point): (usize, &Result<Point, Problem>)| {
            let cell = |figure| point.as_ref().map(|point| point.summary.of(figure).to_cell()).unwrap_or_default();
            let goal = point.as_ref().ok().and_then(Point::meets_goal).map(|met| met.to_string()).unwrap_or_default();
            let cells = self.values(index).into_iter().map(Into::into).chain([goal]).chain(figures.iter().map(cell));
            csv_line(cells.chain([point.as_ref().err().map(|problem| cause(problem).get(lang)).unwrap_or_default()]))
        };
        [csv_line(headings)].into_iter().chain(points.iter().enumerate().map(row)).collect()
    }
}

impl Experiment for Sweep {
    fn runs(&self) -> usize {
        self.axes.iter().map(|axis| axis.1.len()).product()
    }

    fn changes(&self, run: usize) -> Vec<Patch> {
        self.axes.iter().zip(self.values(run)).map(|(axis, value)| Patch::assign(axis.0.clone(), value)).collect()
    }
}

/// Leaves out the line number, which is one of the changed text that the user never sees.
fn cause(problem: &Problem) -> Message {
    Problem { line: None, ..problem.clone() }.sentence()
}

/// Splits at the commas that are outside quotes and brackets.
fn split(list: &str) -> Vec<String> {
    let (mut depth, mut quote) = (0, None);
    let is_between = |c: char| {
        match (quote, c) {
            (Some(open), _) => quote = Some(open).filter(|open| *open != c),
            (None, '"' | '\'') => quote = Some(c),
            (None, '[' | '{') => depth += 1,
            (None, ']' | '}') => depth -= 1,
            (None, _) => return depth == 0 && matches!(c, ',' | '，'),
        }
        false
    };
    list.split(is_between).map(|value| value.trim().into()).collect()
}
