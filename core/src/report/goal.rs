//! Bounds on summary figures, which the `[goal]` of any lab may state.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

use crate::base::{Message, Path, Problem, Stress, Text, excerpt};
use crate::report::{Assessment, Figure, Finding, Severity, Summary, Unit, Value, cost};
use crate::scenario::{Field, Kind, Node, Param, Parameter, Root, field};

pub(crate) const AT_MOST: Field = field(
    "Upper limits",
    "指标上限",
    "The goal is missed if a figure is above its limit.",
    "任一指标高于上限即为未达标。",
);
pub(crate) const AT_LEAST: Field = field(
    "Lower limits",
    "指标下限",
    "The goal is missed if a figure is below its limit.",
    "任一指标低于下限即为未达标。",
);
pub(crate) const EQUALS: Field = field(
    "Exact values",
    "指标须等于",
    "The goal is missed if a figure differs from its value.",
    "任一指标不等于给定值即为未达标。",
);

/// `goal.at_most`, `goal.at_least` or `goal.equals` as written: figure names, each with the text of its value.
#[derive(Clone)]
pub(crate) struct Bounds {
    key: &'static str,
    entries: Vec<(String, String)>,
}

impl Param for Bounds {
    const KIND: Kind = Kind::Bounds;
    const NEEDS_VALUE: bool = false;

    fn read(node: Option<&Node>, field: &Field) -> Result<Self, Problem> {
        let entries = node.unwrap_or(Node::EMPTY).entries().ok_or_else(|| {
            problem!("This must be a table of figures.", "这里应当是由指标组成的表。")
                .hint(say!("Write it as {{ FIGURE = VALUE }}.", "格式为 {{ 指标 = 值 }}。"))
        })?;
        let read = |(name, node): &(String, Node)| {
            Ok((name.clone(), String::read(Some(node), field).map_err(|problem| problem.within(name.as_str()))?))
        };
        Ok(Self { key: field.key, entries: entries.iter().map(read).collect::<Result<_, Problem>>()? })
    }
}

/// For a field that is a table of bounds.
impl Field {
    /// A first value for a new bound in this table: one that the figure's present value meets.
    pub fn first_bound(&self, figure: &Figure, value: &Value) -> String {
        figure.unit.literal(
            value,
            match self.key {
                "at_most" => 1.05,
                "at_least" => 0.95,
                _ => 1.0,
            },
        )
    }

    /// Whether this table of bounds can hold the figure. Only numbers can be more or less.
    pub fn can_bound(&self, figure: &Figure) -> bool {
        figure.unit.is_number() || (self.key == "equals" && !matches!(figure.unit, Unit::Counts))
    }
}

pub(crate) fn find_figure(name: &str, figures: &'static [Figure]) -> Result<&'static Figure, Problem> {
    figures.iter().find(|figure| figure.name == name).ok_or_else(|| {
        let cause = say!("There is no figure “{name}”.", "没有“{name}”这个指标。", name = excerpt(name));
        Problem::new(cause).suggest(name, figures.iter().map(|figure| figure.name))
    })
}

/// A bound that names a real figure, with a value in that figure's unit.
#[derive(Clone)]
pub(crate) struct Bound {
    path: Path,
    figure: &'static Figure,
    /// How the figure may compare with the value, besides being equal.
    allowed: Ordering,
    value: Value,
    /// The name of the part whose figure it bounds, if not the whole system's.
    pub part: Option<String>,
}

impl Bound {
    /// An upper bound that a field of the goal states, outside the tables of bounds.
    pub fn at_most(path: Path, figure: &'static Figure, value: Value) -> Self {
        Self { path, figure, allowed: Ordering::Less, value, part: None }
    }

    pub fn label(&self) -> Text {
        self.figure.label
    }

    pub fn figure_name(&self) -> &'static str {
        self.figure.name
    }

    pub fn check([at_most, at_least, equals]: [&Bounds; 3], figures: &'static [Figure]) -> Result<Vec<Self>, Problem> {
        let mut bounds = Vec::new();
        for (table, allowed) in [(at_most, Ordering::Less), (at_least, Ordering::Greater), (equals, Ordering::Equal)] {
            for (name, text) in &table.entries {
                let path = Path::of("goal").join(table.key).join(name.as_str());
                let figure = find_figure(name, figures).map_err(|problem| problem.at(path.clone()))?;
                let value = figure.unit.parse(text).map_err(|problem| problem.at(path.clone()));
                if allowed.is_ne() && matches!(figure.unit, Unit::Flag | Unit::Choice(_)) {
                    return Err(problem!("This figure is not a number.", "该指标不是数值。")
                        .hint(say!("Put it under goal.equals.", "请放到 goal.equals 下。"))
                        .at(path));
                }
                bounds.push(Self { path, figure, allowed, value: value?, part: None });
            }
        }
        Ok(bounds)
    }

    pub fn stated(root: &Node, figures: &'static [Figure]) -> Result<Vec<Self>, Problem> {
        let table = root.get("goal").unwrap_or(Node::EMPTY);
        let [at_most, at_least, equals] =
            ["at_most", "at_least", "equals"].map(|key| Bounds::read(table.get(key), &AT_MOST.declare::<Bounds>(key)));
        Self::check([&at_most?, &at_least?, &equals?], figures)
    }

    /// The bounds in the goals of the items of lists, such as a client's own.
    pub fn of_parts(root: &Node, figures: &'static [Figure]) -> Result<Vec<Self>, Problem> {
        let mut bounds = Vec::new();
        for (key, list) in root.entries().unwrap_or_default() {
            let items = list.items().unwrap_or_default().iter().enumerate();
            for (index, item) in items.filter(|(_, item)| item.get("goal").is_some()) {
                let path = Path::of(key).join(index);
                for bound in Self::stated(item, figures).map_err(|problem| problem.under(&path))? {
                    let path = Path([&path.0[..], &bound.path.0].concat());
                    bounds.push(Self { path, part: item.name().map(Into::into), ..bound });
                }
            }
        }
        Ok(bounds)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Words about the bound, after the name of its part.
    pub fn naming_part(&self, words: Message) -> Message {
        self.part.iter().fold(words, |words, part| say!("{part}: {words}", "{part}：{words}", part, words))
    }

    /// The value, if this is an upper bound on that figure.
    pub fn upper_limit(&self, figure: &str) -> Option<f64> {
        self.value.number().filter(|_| self.figure.name == figure && self.allowed.is_lt())
    }

    /// The value, if this bound keeps that figure from being lower.
    pub fn lower_limit(&self, figure: &str) -> Option<f64> {
        self.value.number().filter(|_| self.figure.name == figure && self.allowed.is_ge())
    }

    /// Whether a number is within the bound, if the bound is on a number.
    pub fn admits(&self, number: f64) -> Option<bool> {
        let order = number.total_cmp(&self.value.number()?);
        Some(order.is_eq() || order == self.allowed)
    }

    /// The bound's value, with the currency if it is money.
    fn show(&self, currency: Option<&str>) -> Message {
        let money = cost::money(self.value.number(), currency);
        self.figure.unit.show(if matches!(self.figure.unit, Unit::Money) { &money } else { &self.value })
    }

    fn words(&self, currency: Option<&str>) -> Message {
        let bound = self.show(currency);
        match self.allowed {
            Ordering::Less => say!("at most {bound}", "不高于 {bound}", bound),
            Ordering::Greater => say!("at least {bound}", "不低于 {bound}", bound),
            Ordering::Equal if self.figure.is_verdict() => bound,
            Ordering::Equal => say!("{bound}", "等于 {bound}", bound),
        }
    }

    /// The finding, if the summary misses this bound. A figure that is null misses, and one that is
    /// `unbounded` passes any value in the end.
    pub fn missed(&self, summary: &Summary, unbounded: &[&str]) -> Option<Finding> {
        let (actual, is_unbounded) = (summary.of(self.figure), unbounded.contains(&self.figure.name));
        let order = match (actual, &self.value) {
            _ if is_unbounded => Some(Ordering::Greater),
            (Value::Count(actual), Value::Count(bound)) => Some(actual.cmp(bound)),
            (actual, bound) if actual == bound => Some(Ordering::Equal),
            (actual, bound) => actual.number().zip(bound.number()).map(|(actual, bound)| actual.total_cmp(&bound)),
        };
        if order.is_some_and(|order| order.is_eq() || order == self.allowed) {
            return None;
        }
        let currency = if let Value::Money(_, currency) = actual { currency.as_deref() } else { None };
        let bound = self.show(currency);
        let actual = match self.figure.unit.show(actual) {
            _ if is_unbounded => say!("growing without limit", "不断增大"),
            _ if *actual == Value::Null => say!("undefined", "空值"),
            shown if shown == bound && self.allowed.is_lt() => {
                say!("just over {shown}", "略高于 {shown}", shown)
            }
            shown if shown == bound => say!("not quite {shown}", "接近但不等于 {shown}", shown),
            shown => shown,
        };
        Some(self.finding(actual, currency))
    }

    pub fn missed_by(&self, actual: Message) -> Finding {
        self.finding(actual, None)
    }

    fn finding(&self, actual: Message, currency: Option<&str>) -> Finding {
        let message = say!(
            "“{label}” is {actual}, against a goal of {goal}.",
            "“{label}”为 {actual}，而目标是{goal}。",
            label = self.figure.label,
            actual = Stress(actual),
            goal = self.words(currency),
        );
        Finding::new("goal-missed", Severity::Error, self.path.clone(), self.naming_part(message))
    }
}

/// The value that the scenario's goal holds a figure to, for a line on a chart. Of two upper limits, it is the lower.
/// `own` is the lab's field that limits the figure, if it has one besides the bounds.
pub(crate) fn level(root: &Node, figures: &'static [Figure], figure: &Figure, own: Option<Path>) -> Option<f64> {
    let own = own.and_then(|path| figure.unit.parse(root.find(&path)?.scalar()?).ok());
    let bounds = Bound::stated(root, figures).ok()?.into_iter().filter(|bound| bound.figure.name == figure.name);
    bounds.map(|bound| bound.value).chain(own).filter_map(|value| value.number()).reduce(f64::min)
}

/// One condition of a scenario's `[goal]`, which a run meets or misses.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Goal {
    pub words: Message,
    /// The finding that says it is missed: its code and, where several goals share that, its path.
    miss: (String, Option<Path>),
}

impl Goal {
    pub(crate) fn stated(root: &Root, figures: &'static [Figure]) -> Result<Vec<Self>, Problem> {
        let (table, line) = (root.get("goal").unwrap_or(Node::EMPTY), |label: Text, value: Message| {
            say!("{label}: {value}", "{label}：{value}", label, value)
        });
        let own = table.entries().unwrap_or_default().iter().filter_map(|(key, node)| {
            let field = Parameter::at(root, &Path::of("goal").join(key.as_str()))?.field;
            Some(Self { words: line(field.label, field.show(node.scalar()?)), miss: (format!("{key}-missed"), None) })
        });
        let bounds = Bound::stated(root, figures)?.into_iter().chain(Bound::of_parts(root, figures)?);
        let bounds = bounds.map(|bound| Self {
            words: bound.naming_part(if bound.value == Value::Flag(true) {
                Message::of(&bound.label())
            } else {
                line(bound.label(), bound.words(cost::currency(root)))
            }),
            miss: ("goal-missed".into(), Some(bound.path)),
        });
        Ok(own.chain(bounds).collect())
    }

    pub fn holds(&self, run: &Assessment) -> bool {
        let (code, path) = &self.miss;
        !run.findings.iter().any(|finding| {
            finding.voids_proof || (finding.code == *code && path.as_ref().is_none_or(|path| finding.path == *path))
        })
    }
}
