//! Which assumptions matter: the scenario as it is, and then with each one changed in turn.

use serde::Serialize;

use super::{Experiment, Point};
use crate::base::{Lang, Message, Path, Problem, Stress, Text, list};
use crate::catalog::Lab;
use crate::report::chart::goal_mark;
use crate::report::{Appendix, Exhibit, Flat, Severity};
use crate::scenario::{Document, Kind, Parameter, Patch, Root};

/// A headline figure that moves by more than this share has moved.
const NOTABLE: f64 = 0.1;

pub struct Sensitivity {
    lab: Lab,
    alternatives: Vec<Alternative>,
}

struct Alternative {
    parameter: Parameter,
    own: String,
    other: String,
    /// The run that tries it. That is the scenario's own if the assumption has nothing to act on.
    run: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Effect {
    Verdict,
    Figures,
    Little,
    None,
}

impl Sensitivity {
    pub fn applies_to(lab: Lab) -> bool {
        lab.fields().iter().any(|field| field.key == "assumptions")
    }

    pub fn new(document: &Document) -> Result<Self, Problem> {
        let root = document.parse()?;
        let (lab, mut alternatives, mut runs) = (root.lab(), Vec::new(), 1..);
        for parameter in Parameter::assumptions(&root) {
            let (field, own) = (parameter.field, parameter.text(&root));
            let others = match field.kind {
                Kind::Duration if own.is_empty() => vec!["10 min".into(), "1 h".into()],
                _ => field.alternatives(&own, &[0.5, 2.0]),
            };
            let is_other = |other: &String| field.show(other) != field.show(&own);
            let may_matter =
                field.works_through.is_empty() || field.works_through.iter().any(|key| root.holds_key(key));
            let alternative = |other| {
                let run = may_matter.then(|| runs.next()).flatten().unwrap_or(0);
                Alternative { parameter: parameter.clone(), own: own.clone(), other, run }
            };
            alternatives.extend(others.into_iter().filter(is_other).map(alternative));
        }
        Ok(Self { lab, alternatives })
    }

    fn with_points<'a, P>(&'a self, points: &'a [P]) -> impl Iterator<Item = (&'a Alternative, &'a P)> {
        self.alternatives.iter().filter_map(|alternative| Some((alternative, points.get(alternative.run)?)))
    }

    fn effect(&self, own: &Point, other: &Point) -> Effect {
        let has_moved = |figure| match [own, other].map(|point| point.summary.of(figure).number()) {
            [Some(own), Some(other)] => (own - other).abs() > NOTABLE * own,
            [own, other] => own != other,
        };
        let figures = self.lab.figures();
        let flips = |figure| own.summary.of(figure) != other.summary.of(figure);
        match figures.iter().any(|figure| figure.is_headline(&own.summary) && has_moved(figure)) {
            _ if own.meets_goal() != other.meets_goal() => Effect::Verdict,
            _ if figures.iter().any(|figure| figure.is_verdict() && flips(figure)) => Effect::Verdict,
            true => Effect::Figures,
            false if own.summary == other.summary => Effect::None,
            false => Effect::Little,
        }
    }

    /// Takes the runs in order. The assumptions that matter most come first.
    pub fn exhibit(&self, points: &[Result<Point, Problem>]) -> Result<Exhibit, Problem> {
        let exhibit =
            |sentence| Exhibit::new("assumptions", Text("Which assumptions matter", "哪些假设影响结论"), sentence);
        let Some(own) = points.first().filter(|_| !self.alternatives.is_empty()) else {
            return Ok(exhibit(say!(
                "This lab has no assumptions apart from its inputs. Sweep any input that you are unsure of.",
                "本实验室没有单列的假设；对没有把握的输入，请用“扫描参数”检验。"
            )));
        };
        let own = own.as_ref().map_err(Clone::clone)?;
        let figures: Vec<_> = self.lab.figures().iter().filter(|figure| figure.is_headline(&own.summary)).collect();
        let row = |label, value, point: Result<&Point, &Problem>| -> Vec<_> {
            let cells = figures
                .iter()
                .map(|figure| point.map_or(Message::of("–"), |point| figure.unit.show(point.summary.of(figure))));
            let goal = own
                .meets_goal()
                .map(|_| point.map_or(say!("cannot be run", "无法模拟"), |point| goal_mark(point.meets_goal())));
            [label, value].into_iter().chain(goal).chain(cells).collect()
        };
        let mut trials: Vec<_> = self
            .with_points(points)
            .map(|(trial, point)| {
                (point.as_ref().map_or(Effect::Little, |point| self.effect(own, point)), trial, point)
            })
            .collect();
        trials.sort_by_key(|trial| trial.0);

        let headings = [say!("Assumption", "假设"), say!("Change", "改动")]
            .into_iter()
            .chain(own.meets_goal().map(|_| say!("Goal", "目标")));
        let mut table = vec![headings.chain(figures.iter().map(|figure| Message::of(&figure.label))).collect()];
        table.push(row(say!("As assumed", "按现有假设"), Message::default(), Ok(own)));
        table.extend(trials.iter().filter(|trial| trial.0 != Effect::None).map(
            |(_, Alternative { parameter: Parameter { field, .. }, own, other, .. }, point)| {
                let change =
                    say!("{own} → {other}", "{own} → {other}", own = field.show(own), other = field.show(other));
                row(Message::of(&field.label), change, point.as_ref())
            },
        ));
        // An assumption is named once, for its greatest effect.
        let names = |effect| {
            let is_greatest = |path| trials.iter().all(|other| other.1.parameter.path != path || other.0 >= effect);
            let matching =
                trials.iter().filter(|trial| trial.0 == effect && is_greatest(trial.1.parameter.path.clone()));
            let mut labels: Vec<_> = matching.map(|trial| trial.1.parameter.field.label).collect();
            labels.dedup();
            (!labels.is_empty()).then(|| list(labels))
        };
        let decisive = names(Effect::Verdict).map(|names| {
            say!(
                "The verdict depends on these assumptions, so check them on your system: {names}.",
                "结论取决于以下假设，请实测：{names}。",
                names = Stress(names)
            )
        });
        let severity = decisive.is_some().then_some(Severity::Warning);
        let mut sentence =
            decisive.unwrap_or(say!("No single assumption changes the verdict.", "改动任何一项假设都不会改变结论。"));
        if let Some(names) = names(Effect::Figures) {
            sentence = sentence.then(say!(
                "These assumptions move a main figure by over 10%: {names}.",
                "以下假设会使主要指标变动超过 10%：{names}。",
                names
            ));
        }
        if let Some(names) = names(Effect::None) {
            sentence = sentence.then(say!(
                "These assumptions change nothing in this study: {names}.",
                "以下假设对本次分析没有影响：{names}。",
                names
            ));
        }
        Ok(Exhibit { table, severity, ..exhibit(sentence) })
    }
}

impl Appendix for (&Sensitivity, &[Result<Point, Problem>]) {
    const KEY: &'static str = "assumptions";

    fn json(&self, lang: Lang) -> impl Serialize {
        #[derive(Serialize)]
        struct JsonAlternative<'a> {
            path: String,
            value: &'a str,
            goal_met: Option<bool>,
            verdict: String,
            summary: Option<Flat<'a>>,
        }
        let (sensitivity, points) = self;
        let trials = sensitivity.with_points(points).map(|(alternative, point)| JsonAlternative {
            path: alternative.parameter.path.to_string(),
            value: &alternative.other,
            goal_met: point.as_ref().ok().and_then(Point::meets_goal),
            verdict: point.as_ref().map_or_else(|problem| problem.describe(lang), |point| point.verdict.get(lang)),
            summary: point.as_ref().ok().map(|point| Flat(&point.summary)),
        });
        trials.collect::<Vec<_>>()
    }
}

impl Parameter {
    pub(crate) fn assumptions(root: &Root) -> Vec<Self> {
        let table = Path::of("assumptions");
        let fields = Self::at(root, &table).map_or(&[][..], |table| table.field.children());
        fields.iter().filter_map(|field| Self::at(root, &table.join(field.key))).collect()
    }
}

impl Experiment for Sensitivity {
    fn runs(&self) -> usize {
        1 + self.alternatives.iter().filter(|alternative| alternative.run > 0).count()
    }

    fn changes(&self, run: usize) -> Vec<Patch> {
        let trial = self.alternatives.iter().find(|alternative| run > 0 && alternative.run == run);
        trial.map(|trial| Patch::set(trial.parameter.path.clone(), &trial.other)).into_iter().collect()
    }
}
