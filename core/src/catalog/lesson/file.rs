//! The fields of a lesson file. It is a stored format.

use xxhash_rust::xxh64::xxh64;

use super::words::Words;
use super::{Heading, Lesson};
use crate::base::limits::LESSON_BYTES;
use crate::base::{Path, Problem, Segment};
use crate::scenario::{Document, Field, Node, Section, field, header, section};

pub(super) const KIND: &str = "lesson";
const MOST_STEPS: usize = 50;

const LABEL: Field = field("Label", "标签", "The words for it.", "显示的名称。");
const CONTROLS: Field = field("Controls", "控件", "The fields that are in view.", "显示哪些字段。");
const FIGURES: Field = field("Figures", "指标", "The names of the figures that are in view.", "显示哪些指标。");
const SHOW: Field = field("Views", "视图", "The charts and pictures that are in view.", "显示哪些图表。");

section! {
    struct LessonFile {
        _format: u64 = header::FORMAT,
        _kind: String = header::KIND,
        title: Words = field("Title", "标题", "The lesson's name.", "课程的名称。"),
        about: Option<Words> = field("About", "简介", "A sentence for the list of lessons.", "显示在课程列表中的一句话。"),
        minutes: u64 = field("Minutes", "分钟", "How long it takes.", "预计用时。").or("10").range("1", "600"),
        scenario: String = field("Scenario", "场景",
            "A whole scenario file, between two lines of three single quotes.", "完整的场景文件，前后各用三个单引号括起。"),
        step: Vec<StepFile> = field("Steps", "步骤", "In order.", "按顺序排列。"),
    }

    struct StepFile {
        title: Words = field("Title", "标题", "The step's name.", "步骤的名称。"),
        text: Words = field("Text", "正文", "A few sentences that end in the question.", "几句话，最后提出问题。"),
        reason: Option<Words> = field("Reason", "讲解", "What is shown once the step is done.", "完成这一步之后显示的讲解。"),
        notes: Option<Words> = field("Speaker's notes", "讲师备注", "For the presenter.", "仅供讲师查看。"),
        hint: Vec<Words> = field("Hints", "提示", "They come one at a time.", "逐条给出。"),
        scenario: Option<String> = field("Scenario", "场景", "A scenario for this step alone.", "只用于这一步的场景。"),
        primer: bool = field("Primer", "原理图", "The step opens with its lab's picture.", "先显示所属实验室的原理图。").or("false"),
        read: bool = field("Read", "阅读", "The step has no exercise.", "这一步没有练习。").or("false"),
        set: Option<Vec<String>> = field("Changes", "改动", "Made to the scenario for this step alone.", "只对这一步生效的场景改动。"),
        control: Vec<ControlFile> = CONTROLS,
        figures: Option<Vec<String>> = FIGURES,
        show: Option<Vec<String>> = SHOW,
        predict: Option<Predict> = field("Predict", "预测", "The figure to guess.", "要预测的指标。"),
        evidence: Vec<Evidence> = field("Evidence", "线索", "What a diagnosis may open.", "定位时可以查看的线索。"),
        cause: Vec<CauseFile> = field("Causes", "原因", "What a diagnosis may name.", "定位时可选的原因。"),
        fix: Option<FixFile> = field("Fix", "修复", "A solution, and the tempting mistake.", "参考答案和常见错误。"),
    }

    struct ControlFile {
        path: String = field("Path", "路径", "A field of the scenario, such as link.bandwidth.", "场景中的字段，例如 link.bandwidth。"),
        label: Option<Words> = LABEL,
        options: Vec<OptionFile> = field("Options", "选项", "The only values that it offers.", "只提供这些取值。"),
    }

    struct OptionFile {
        value: String = field("Value", "取值", "An empty one leaves the field out.", "留空表示不设置该字段。"),
        label: Option<Words> = LABEL,
    }

    struct Predict {
        figure: String = field("Figure", "指标", "The name of the figure to guess.", "要预测的指标的名称。"),
        choices: Option<Vec<String>> = field("Choices", "选项", "Guesses to choose from.", "可供选择的答案。"),
    }

    struct Evidence {
        title: Words = field("Title", "标题", "What the evidence is.", "线索的名称。"),
        control: Vec<ControlFile> = CONTROLS,
        figures: Option<Vec<String>> = FIGURES,
        show: Option<Vec<String>> = SHOW,
    }

    struct CauseFile {
        text: Words = field("Text", "正文", "The cause, in a sentence.", "用一句话写出原因。"),
        right: bool = field("Right", "正确", "It is the true cause.", "这是真正的原因。").or("false"),
        reply: Option<Words> = field("Reply", "回应", "What contradicts it.", "与它矛盾的证据。"),
    }

    struct FixFile {
        solution: Vec<String> = field("Solution", "参考答案",
            "Changes to the open controls that meet the goal, each as PATH=VALUE.", "能达标的改动，每项写成“路径=值”。"),
        mistake: Option<Vec<String>> = field("Mistake", "常见错误", "Changes that tempt, and fail.", "看似可行、实则不达标的改动。"),
        trap: Option<Words> = field("Trap", "错误讲解", "Why the mistake fails.", "说明常见错误为什么不行。"),
    }
}

impl LessonFile {
    /// A problem that this returns has its line in the lesson file.
    pub(super) fn parse(text: &str) -> Result<Self, Problem> {
        LESSON_BYTES.check(text.len() as f64)?;
        let root = Node::parse(text).map_err(|problem| unclosed(text).unwrap_or(problem))?;
        let read = || {
            header::check_format(&root)?;
            if root.get("kind").and_then(Node::scalar) != Some(KIND) {
                let hint = say!("A lesson has: kind = \"lesson\"", "课程文件应写明：kind = \"lesson\"");
                return Err(problem!("This file is not a lesson.", "这不是课程文件。").hint(hint).within("kind"));
            }
            let file = Self::from_node(&root)?;
            if !(1..=MOST_STEPS).contains(&file.step.len()) {
                return Err(problem!(
                    "A lesson has from 1 to {most} steps.",
                    "一门课应有 1 至 {most} 个步骤。",
                    most = MOST_STEPS
                )
                .hint(say!("Head each with [[step]].", "每个步骤以 [[step]] 开头。"))
                .within("step"));
            }
            for (at, scenario) in file.scenarios() {
                Document::new(scenario).parse().map_err(|problem| in_scenario(problem, &at, scenario, text))?;
            }
            Ok(file)
        };
        read().map_err(|problem| locate(problem, text))
    }

    pub(super) fn heading(&self, text: &str) -> Result<Heading, Problem> {
        let number = Lesson::BUILT_IN.iter().position(|lesson| lesson.1 == text);
        let lab = |step: &StepFile| Ok(Document::new(step.scenario.as_ref().unwrap_or(&self.scenario)).parse()?.lab());
        let labs = self.step.iter().map(lab).collect::<Result<Vec<_>, Problem>>()?;
        let hash = || format!("{:016x}", xxh64(text.as_bytes(), 0));
        Ok(Heading {
            id: number.map_or_else(hash, |number| Lesson::BUILT_IN[number].0.into()),
            title: self.title.plain(),
            about: self.about.as_ref().map(Words::plain).unwrap_or_default(),
            minutes: self.minutes,
            lab: Some(labs[0]).filter(|first| labs.iter().all(|lab| lab == first)),
            steps: self.step.len(),
            is_optional: number.is_some_and(|number| !super::DEFAULT_PATH.contains(&number)),
        })
    }

    /// The lesson's scenario and those of its steps, each with its field.
    pub(super) fn scenarios(&self) -> impl Iterator<Item = (Path, &str)> {
        let own = self.step.iter().enumerate().filter_map(|(index, step)| {
            Some((Path::of("step").join(index).join("scenario"), step.scenario.as_deref()?))
        });
        [(Path::of("scenario"), self.scenario.as_str())].into_iter().chain(own)
    }
}

/// Turns a problem of the scenario in a field into one of the lesson file that holds it.
pub(super) fn in_scenario(problem: Problem, at: &Path, scenario: &str, text: &str) -> Problem {
    let opening = locate(Problem { line: None, ..problem.clone() }.at(at.clone()), text).line;
    // The text begins on the line after its opening quotes.
    let line = opening.zip(problem.line).filter(|_| scenario.contains('\n')).map(|(before, line)| before + line);
    Problem { line, ..problem }.under(at)
}

/// Finds a multi-line text that is never closed. The TOML parser would report it at the end of the file.
fn unclosed(text: &str) -> Option<Problem> {
    let start = text.find("'''").filter(|_| text.matches("'''").count() == 1)?;
    let hint = say!("End it with a line of three single quotes.", "请在结尾另起一行，写三个单引号。");
    Some(
        problem!("This text is never closed.", "这段文本没有结束。")
            .hint(hint)
            .on_line(text[..start].split('\n').count()),
    )
}

/// Gives a problem its line in the lesson file, if it has none. Its step, and a control or a cause in that, are then
/// named by their numbers from 1, as the page counts them.
pub(super) fn locate(problem: Problem, text: &str) -> Problem {
    let mut problem =
        if problem.line.is_some() { problem } else { Document::from_folded(text.into(), None).locate(problem) };
    if !problem.path.starts_with(&Path::of("step")) {
        return problem;
    }
    let (segments, mut parts) = (std::mem::take(&mut problem.path.0), Vec::<String>::new());
    for (place, segment) in segments.iter().enumerate() {
        match (segment, parts.last_mut()) {
            (Segment::Index(index), Some(list)) => *list = format!("{list} {}", index + 1),
            _ if segment.word() == "scenario" => {
                parts.push(Path(segments[place..].to_vec()).to_string());
                break;
            }
            _ => parts.push(segment.word().into()),
        }
    }
    let message = say!("In {place}: {cause}", "{place} 中：{cause}", place = parts.join(", "), cause = problem.message);
    Problem { message, ..problem }
}
