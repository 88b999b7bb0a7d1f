//! Lessons. A lesson file is rehearsed before anyone sees it: each step is run, so that the figures in its text are the
//! model's, and so that a step which cannot be solved says so.

pub(crate) mod address;
mod file;
mod handout;
mod rehearsal;
mod words;

pub use handout::Handout;
use serde::{Deserialize, Serialize};
pub use words::Block;

use self::file::LessonFile;
use crate::base::{Message, Path, Problem, Text, excerpt};
use crate::catalog::{Lab, View};
use crate::report::{Figure, Goal, Unit, Value, find_figure};
use crate::scenario::{Field, Parameter, Patch, Root};

const BUILT_IN_COUNT: usize = 13;
/// The numbers of the lessons that make up the 90-minute workshop, in order. The others are optional.
const DEFAULT_PATH: [usize; 6] = [0, 1, 4, 5, 6, 12];

macro_rules! built_in {
    ($($name:literal),*) => {
        [$(($name, include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/data/lessons/", $name, ".toml")))),*]
    };
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lesson {
    pub heading: Heading,
    pub steps: Vec<LessonStep>,
}

/// What a list of lessons shows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Heading {
    /// Progress is kept under it: a built-in lesson's name, or else a hash of the file.
    pub id: String,
    pub title: Message,
    pub about: Message,
    pub minutes: u64,
    /// Absent if its steps are in several labs.
    pub lab: Option<Lab>,
    pub steps: usize,
    /// It is built in, and not on the default path.
    pub is_optional: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LessonStep {
    pub title: Message,
    pub text: Message,
    /// Shown once the step is done.
    pub reason: Option<Message>,
    pub notes: Option<Message>,
    pub hints: Vec<Message>,
    /// The file that the step starts from.
    pub scenario: String,
    /// It opens with the picture that explains its lab.
    pub has_primer: bool,
    pub panel: Panel,
    pub exercise: Exercise,
    /// How the step's runs contradict its exercise. A correction to a model can cause this in a lesson that was sound
    /// when it was written, so the lesson still opens.
    pub flaw: Option<Problem>,
}

/// The few things that are in view.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Panel {
    pub controls: Vec<Control>,
    pub figures: Vec<String>,
    pub views: Vec<View>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Control {
    pub path: Path,
    pub label: Message,
    /// Its value at the start of the step.
    pub start: Message,
    /// Values and their labels. With none, it is the form's own control.
    pub options: Vec<(String, Message)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Exercise {
    Predict(Prediction),
    Diagnose { evidence: Vec<(Message, Panel)>, causes: Vec<Cause> },
    Fix(Repair),
    Read,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Prediction {
    lab: Lab,
    figure: String,
    answer: Value,
    /// Guesses and their labels. With none, the guess is typed.
    pub choices: Vec<(String, Message)>,
}

/// How near a guess is to the answer.
#[derive(Clone, Debug, PartialEq)]
pub struct Judgement {
    /// The guess, shown in the figure's unit.
    pub guess: Message,
    /// A guess that is near enough counts.
    pub is_right: bool,
    pub remark: Message,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cause {
    pub text: Message,
    pub is_right: bool,
    /// For a wrong cause, what contradicts it.
    pub reply: Option<Message>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Repair {
    pub goals: Vec<Goal>,
    pub solution: Vec<Patch>,
    /// The solution in the words of the controls.
    pub answer: Message,
    /// The tempting mistake, and why it fails.
    pub mistake: Option<(Vec<Patch>, Message)>,
}

impl Lesson {
    /// Names and files. A lesson's index here is the number in its short address, so new ones go last.
    pub const BUILT_IN: [(&str, &str); BUILT_IN_COUNT] = built_in!(
        "basics",
        "ten-rows",
        "full-links",
        "nightly-burst",
        "one-node",
        "empty-columns",
        "long-outage",
        "switchover",
        "queue-down",
        "whole-site",
        "slow-query",
        "traces",
        "recap"
    );

    /// The numbers of the built-in lessons: those of the default path, and then the optional ones.
    pub fn in_order() -> impl Iterator<Item = usize> {
        DEFAULT_PATH.into_iter().chain((0..BUILT_IN_COUNT).filter(|number| !DEFAULT_PATH.contains(number)))
    }

    pub fn built_in(name: &str) -> Result<&'static str, Problem> {
        Self::BUILT_IN.iter().find(|lesson| lesson.0 == name).map(|lesson| lesson.1).ok_or_else(|| {
            problem!("There is no lesson “{name}”.", "没有“{name}”这门课。", name = excerpt(name))
                .suggest(name, Self::BUILT_IN.map(|lesson| lesson.0))
        })
    }

    /// The lesson, or else the first flaw of its steps.
    pub fn flawless(self) -> Result<Self, Problem> {
        self.steps.iter().find_map(|step| step.flaw.clone()).map_or(Ok(self), Err)
    }

    /// Whether a file says that it is a lesson, even if it is not valid TOML.
    pub fn is_claimed_by(text: &str) -> bool {
        // What follows `scenario` is another file's, and no scenario has that field.
        let mut fields = text.lines().filter_map(|line| line.split_once('=')).map(|(key, value)| (key.trim(), value));
        fields.find(|(key, _)| ["kind", "scenario"].contains(key)).is_some_and(|(key, value)| {
            key == "scenario" || value.trim_start_matches(|c: char| !c.is_alphabetic()).starts_with(file::KIND)
        })
    }
}

impl Heading {
    /// Reads the file, and runs nothing.
    pub fn of(text: &str) -> Result<Self, Problem> {
        LessonFile::parse(text)?.heading(text)
    }
}

impl Exercise {
    pub fn label(&self) -> Text {
        match self {
            Self::Predict(_) => Text("Predict", "预测"),
            Self::Diagnose { .. } => Text("Diagnose", "定位"),
            Self::Fix(_) => Text("Fix", "修复"),
            Self::Read => Text("Read", "阅读"),
        }
    }
}

impl Prediction {
    pub fn figure(&self) -> &'static Figure {
        find_figure(&self.figure, self.lab.figures()).expect("the rehearsal found it")
    }

    pub fn answer(&self) -> Message {
        self.figure().unit.show(&self.answer)
    }

    fn is_near(&self, guess: &Value) -> bool {
        let numbers = guess.number().zip(self.answer.number());
        *guess == self.answer || numbers.is_some_and(|(guess, answer)| (0.8 * answer..=1.25 * answer).contains(&guess))
    }

    /// How to write a guess.
    pub fn example(&self) -> Message {
        let like = match self.figure().unit {
            Unit::Bytes => "500 GB",
            Unit::Seconds => "45 min, 3 h",
            Unit::Rate => "2 Gbit/s",
            Unit::Share | Unit::Percent => "50%",
            _ => return say!("a number", "填一个数"),
        };
        say!("as in {like}", "例如 {like}", like)
    }

    /// The index of the choice that is the answer, or else nearest to it.
    pub fn right_choice(&self) -> Option<usize> {
        let unit = self.figure().unit;
        let guesses = self.choices.iter().enumerate().filter_map(|(index, it)| Some((index, unit.parse(&it.0).ok()?)));
        let distance = |guess: &Value| guess.number().zip(self.answer.number()).map_or(0.0, |(a, b)| (a - b).abs());
        let near = guesses.filter(|(_, guess)| self.is_near(guess));
        near.min_by(|a, b| distance(&a.1).total_cmp(&distance(&b.1))).map(|(index, _)| index)
    }

    pub fn judge(&self, guess: &str) -> Result<Judgement, Problem> {
        let (unit, guess) = (self.figure().unit, plain_guess(guess));
        if matches!(unit, Unit::Bytes | Unit::Seconds | Unit::Rate) && guess.parse().is_ok_and(|bare: f64| bare != 0.0)
        {
            return Err(problem!("Give it a unit, {like}.", "请带上单位，{like}。", like = self.example()));
        }
        let guess = unit.parse(if matches!(unit, Unit::Count) { without_noun(&guess) } else { &guess })?;
        let is_exact = unit.show(&guess) == self.answer();
        let remark = match guess.number().zip(self.answer.number()).map(|(guess, answer)| guess < answer) {
            _ if is_exact => say!("Correct.", "完全正确。"),
            _ if self.is_near(&guess) => say!("Close.", "很接近。"),
            Some(true) => say!("It is more than you thought.", "实际比你想的要大。"),
            Some(false) => say!("It is less than you thought.", "实际比你想的要小。"),
            None => say!("The answer is different.", "和你想的不一样。"),
        };
        Ok(Judgement { guess: unit.show(&guess), is_right: is_exact || self.is_near(&guess), remark })
    }
}

/// A Chinese keyboard types full-width digits, letters and signs.
fn plain_guess(guess: &str) -> String {
    const WIDE_OFFSET: u32 = '！' as u32 - '!' as u32;
    let narrow = |c: char| match c {
        '！'..='～' => char::from_u32(c as u32 - WIDE_OFFSET).unwrap_or(c),
        '。' => '.',
        _ => c,
    };
    guess.trim().chars().map(narrow).collect()
}

/// A count may say what it counts, as in `800 messages` or `800条`.
fn without_noun(guess: &str) -> &str {
    const NOUNS: [&str; 14] = [
        "条消息",
        "个请求",
        "条",
        "个",
        "次",
        "行",
        "笔",
        "份",
        "messages",
        "requests",
        "rows",
        "writes",
        "orders",
        "copies",
    ];
    NOUNS.iter().find_map(|noun| guess.strip_suffix(noun)).map_or(guess, str::trim_end)
}

impl Control {
    /// The control's present value, as `--set` takes it.
    pub fn value(&self, root: &Root) -> String {
        let stated = || root.find(&self.path)?.scalar().map(Into::into);
        self.field(root).map(|field| field.text(root.find(&self.path))).or_else(stated).unwrap_or_default()
    }

    /// The field's declaration. An item of a list of values has none.
    pub fn field(&self, root: &Root) -> Option<&'static Field> {
        Parameter::at(root, &self.path).map(|parameter| parameter.field)
    }

    /// The change that gives it this value. An empty one leaves the field out.
    pub fn patch(&self, value: &str) -> Patch {
        Patch::assign(self.path.clone(), value)
    }

    fn show(&self, root: &Root) -> Message {
        let value = self.value(root);
        let option = self.options.iter().find(|option| option.0 == value).map(|option| option.1.clone());
        option.or(self.field(root).map(|field| field.show(&value))).unwrap_or_else(|| Message::of(&value))
    }
}

impl Repair {
    /// Why the tempting mistake fails, if the controls hold it now, or a quantity that was moved to within twice of it.
    pub fn trap(&self, controls: &[Control], root: &Root) -> Option<&Message> {
        let holds = |patch: &Patch| {
            let value = patch.value.as_deref().unwrap_or_default();
            controls.iter().filter(|control| control.path == patch.path).any(|control| {
                let now = control.value(root);
                let ratio = control.field(root).and_then(|field| Some(field.number(&now)? / field.number(value)?));
                now == value || (matches!(ratio, Some(0.5..=2.0)) && control.show(root) != control.start)
            })
        };
        self.mistake.as_ref().filter(|mistake| mistake.0.iter().all(holds)).map(|mistake| &mistake.1)
    }
}
