//! What differs between two scenarios of one lab: their inputs as written, and their figures.

use std::collections::BTreeMap;

use serde::Serialize;

use super::Point;
use crate::base::{Message, Path, Problem, Text};
use crate::report::{Exhibit, Figure, Plain, Status, Value};
use crate::scenario::{Document, Parameter, Root, option, stated};

const MOST_INPUTS: usize = 200;

pub struct Difference {
    /// For each path, its text in the two scenarios.
    inputs: BTreeMap<String, (Path, [Option<String>; 2])>,
    roots: [Root; 2],
    figures: Vec<(&'static Figure, [Value; 2])>,
    points: [Point; 2],
}

/// `1h` means the same as `60 min`, and a default means the same whether or not it is written.
fn mean_the_same(roots: &[Root; 2], path: &Path, texts: &[Option<String>; 2]) -> bool {
    let Some(Parameter { field, .. }) = Parameter::at(&roots[usize::from(texts[1].is_some())], path) else {
        return texts[0] == texts[1];
    };
    let [a, b] = texts.each_ref().map(|text| text.as_deref().or(field.default));
    let [x, y] = [a, b].map(|text| field.number(text?));
    a == b || (x.is_some() && x == y)
}

impl Difference {
    pub fn new(documents: [&Document; 2], points: [Point; 2]) -> Result<Self, Problem> {
        let roots = [documents[0].parse()?, documents[1].parse()?];
        let lab = roots[0].lab();
        if lab != roots[1].lab() {
            return Err(problem!("The two scenarios are for different labs.", "两个场景不属于同一个实验室。"));
        }
        let mut inputs = BTreeMap::<_, (_, [_; 2])>::new();
        for (side, root) in roots.iter().enumerate() {
            stated(root, &Path::default(), &mut |path, text| {
                inputs.entry(path.to_string()).or_insert((path.clone(), [None, None])).1[side] = Some(text)
            });
        }
        inputs.retain(|_, (path, texts)| path.top() != Path::of(option::KEY) && !mean_the_same(&roots, path, texts));
        let figures = lab
            .figures()
            .iter()
            .map(|figure| (figure, points.each_ref().map(|point| point.summary.of(figure).clone())));
        Ok(Self { inputs, roots, figures: figures.filter(|(_, [a, b])| a != b).collect(), points })
    }

    /// The inputs and the figures that differ. With `names` for the two scenarios, fields go by their labels, and only
    /// the first are listed. Without, all go by their paths.
    pub fn exhibits(&self, names: Option<[Message; 2]>) -> [Exhibit; 2] {
        let (inputs, most) = (self.inputs(names.is_some()), if names.is_some() { MOST_INPUTS } else { usize::MAX });
        let [first, second] = names.unwrap_or([say!("First", "场景一"), say!("Second", "场景二")]);
        let exhibit = |id, title, heading, all: usize, rows: Vec<Vec<Message>>| {
            let sentence = match all {
                0 => say!("There is no difference.", "完全相同。"),
                _ if all > rows.len() => say!(
                    "Differences: {all}. The first {shown} are listed.",
                    "共 {all} 项，列出前 {shown} 项。",
                    all,
                    shown = rows.len()
                ),
                _ => say!("Differences: {all}.", "共 {all} 项。", all),
            };
            let headings = (all > 0).then(|| vec![heading, first.clone(), second.clone(), Message::default()]);
            Exhibit { table: headings.into_iter().chain(rows).collect(), ..Exhibit::new(id, title, sentence) }
        };
        let figures = self.figures();
        [
            exhibit(
                "inputs",
                Text("Inputs that differ", "不同的输入"),
                say!("Input", "输入"),
                self.inputs.len(),
                inputs.take(most).collect(),
            ),
            exhibit(
                "figures",
                Text("Figures that differ", "不同的指标"),
                say!("Figure", "指标"),
                figures.len(),
                figures,
            ),
        ]
    }

    /// Each row is a field, by its labels or else its path, and the two values.
    fn inputs(&self, by_label: bool) -> impl Iterator<Item = Vec<Message>> {
        self.inputs.iter().map(move |(written, (path, texts))| {
            let parameter = Parameter::at(&self.roots[usize::from(texts[1].is_some())], path).filter(|_| by_label);
            let show =
                |text: &String| parameter.as_ref().map_or(Message::of(text), |parameter| parameter.field.show(text));
            let [a, b] = texts.each_ref().map(|text| text.as_ref().map_or(say!("(not given)", "（未填写）"), show));
            vec![parameter.map_or(Message::of(written), |parameter| parameter.label), a, b, Message::default()]
        })
    }

    /// Each row is a label, the two values, and whether the second is better. Values that read alike are left out.
    fn figures(&self) -> Vec<Vec<Message>> {
        let row = |(figure, [a, b]): &(&Figure, [Value; 2])| {
            let judgement = figure
                .improves(a, b)
                .map(|is_better| if is_better { say!("better", "更好") } else { say!("worse", "更差") });
            vec![Message::of(&figure.label), figure.unit.show(a), figure.unit.show(b), judgement.unwrap_or_default()]
        };
        let [a, b] = self.points.each_ref().map(|point| point.status);
        let goals = ([a, b] != [Status::NoGoal; 2])
            .then(|| vec![say!("Goal", "目标"), Message::of(&a.label()), Message::of(&b.label()), Message::default()]);
        goals.into_iter().chain(self.figures.iter().map(row)).filter(|row: &Vec<_>| row[1] != row[2]).collect()
    }

    pub fn to_json(&self) -> String {
        #[derive(Serialize)]
        struct JsonDifference<'a> {
            format: u32,
            goal_met: [Option<bool>; 2],
            inputs: BTreeMap<&'a str, &'a [Option<String>; 2]>,
            figures: BTreeMap<&'a str, [Plain<'a>; 2]>,
        }
        let figures = self.figures.iter().map(|(figure, values)| (figure.name, values.each_ref().map(Plain))).collect();
        let inputs = self.inputs.iter().map(|(path, input)| (path.as_str(), &input.1)).collect();
        let json =
            JsonDifference { format: 1, goal_met: self.points.each_ref().map(Point::meets_goal), inputs, figures };
        serde_json::to_string_pretty(&json).expect("a comparison is plain data") + "\n"
    }
}
