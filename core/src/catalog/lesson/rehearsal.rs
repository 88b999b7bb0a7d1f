//! From a lesson file to a lesson: checks what each step names, and runs its start, its solution and its mistake.

use super::file::{self, ControlFile, FixFile, LessonFile, Predict, StepFile};
use super::words::Words;
use super::{Cause, Control, Exercise, Lesson, LessonStep, Panel, Prediction, Repair};
use crate::base::{Message, Pace, Path, Problem, Script, excerpt, lang};
use crate::catalog::run::run_alone;
use crate::catalog::{Overview, View};
use crate::report::{Goal, Status, Unit, find_figure};
use crate::scenario::{Document, Parameter, Patch, Root};

impl Lesson {
    pub fn rehearse(text: &str) -> Script<Self> {
        let text = text.to_owned();
        Script::new(|pace| async move {
            let file = LessonFile::parse(&text)?;
            let at_line = |problem| file::locate(problem, &text);
            for (at, own) in file.scenarios() {
                let scenario = Document::new(own);
                run_alone(&scenario)
                    .map_err(|problem| at_line(file::in_scenario(scenario.place(problem), &at, own, &text)))?;
            }
            pace.expect(2 * file.step.len(), 1.0);
            let mut steps = Vec::new();
            for (index, step) in file.step.iter().enumerate() {
                let at_step = |problem: Problem| at_line(problem.within(index).within("step"));
                let scenario = Document::new(step.scenario.as_ref().unwrap_or(&file.scenario));
                let rehearsed = rehearse(&pace, &scenario, step).await.map_err(at_step)?;
                steps.push(LessonStep { flaw: rehearsed.flaw.map(at_step), ..rehearsed });
            }
            Ok(Self { heading: file.heading(&text)?, steps })
        })
    }
}

struct StepRun {
    changes: Vec<Patch>,
    document: Document,
    root: Root,
    overview: Overview,
}

impl StepRun {
    async fn after(pace: &Pace, document: &Document, assignments: &[String]) -> Result<Self, Problem> {
        let run = async {
            let changes = assignments.iter().map(|change| Patch::parse(change)).collect::<Result<Vec<_>, _>>()?;
            let document = document.changed(&changes)?;
            let overview = pace.finish(run_alone(&document)?).await?.overview;
            Ok(Self { root: document.parse()?, changes, document, overview })
        };
        run.await.map_err(foreign)
    }

    fn holds(&self) -> bool {
        self.overview.status.holds()
    }

    fn figure(&self, name: &str) -> Result<Message, Problem> {
        let figure = find_figure(name, self.overview.lab.figures())?;
        Ok(figure.unit.show(self.overview.summary.of(figure)))
    }

    fn panel(
        &self,
        controls: &[ControlFile],
        figures: &Option<Vec<String>>,
        views: &Option<Vec<String>>,
    ) -> Result<Panel, Problem> {
        let (figures, views) = (figures.clone().unwrap_or_default(), views.clone().unwrap_or_default());
        figures.iter().try_for_each(|name| self.figure(name).map(drop)).map_err(within("figures"))?;
        let known = self.overview.views();
        let find = |name: &String| {
            known.iter().find(|view| view.name() == name).cloned().ok_or_else(|| {
                let cause =
                    say!("This run has no view “{view}”.", "本次模拟没有“{view}”这个视图。", view = excerpt(name));
                Problem::new(cause).suggest(name, known.iter().map(View::name)).within("show")
            })
        };
        let views = views.iter().map(find).collect::<Result<_, _>>()?;
        Ok(Panel { controls: each("control", controls, |control| self.control(control))?, figures, views })
    }

    fn control(&self, file: &ControlFile) -> Result<Control, Problem> {
        let removal = Patch::parse(&format!("{}=", file.path));
        let path =
            removal.and_then(|removal| self.document.changed(std::slice::from_ref(&removal)).map(|_| removal.path));
        let path = path.map_err(foreign).map_err(within("path"))?;
        if file.path.contains('=') || ["goal", "kind", "format"].into_iter().any(|key| path.starts_with(&Path::of(key)))
        {
            let cause = say!("“{path}” cannot be a control.", "“{path}”不能用作控件。", path = excerpt(&file.path));
            let hint = say!(
                "Name a field of the design, with no value. Goals go in set.",
                "请写场景中某个字段的路径，不带取值；目标应写在 set 里。"
            );
            return Err(Problem::new(cause).hint(hint).within("path"));
        }
        let parameter = Parameter::at(&self.root, &path).filter(|parameter| parameter.field.is_one_value());
        if parameter.is_none() && file.options.is_empty() {
            return Err(problem!("“{path}” is not one value.", "“{path}”不是单个的值。", path = excerpt(&file.path))
                .hint(say!("Name a field inside it, or give options.", "请改用其中的字段，或给出 options。"))
                .within("path"));
        }
        let label = file.label.as_ref().map(Words::plain).or(parameter.as_ref().map(|it| Message::of(&it.field.label)));
        let mut control = Control {
            label: label.unwrap_or(Message::of(&file.path)),
            path,
            start: Message::default(),
            options: Vec::new(),
        };
        control.options = each("options", &file.options, |option| {
            self.document
                .changed(&[control.patch(&option.value)])
                .and_then(|changed| run_alone(&changed))
                .map_err(foreign)?;
            let own = || parameter.as_ref().map_or(Message::of(&option.value), |it| it.field.show(&option.value));
            Ok((option.value.clone(), option.label.as_ref().map_or_else(own, Words::plain)))
        })?;
        Ok(Control { start: control.show(&self.root), ..control })
    }
}

/// A step's runs. Its text may quote any of them.
struct StepRuns {
    start: StepRun,
    solved: Option<StepRun>,
    mistaken: Option<StepRun>,
}

impl StepRuns {
    fn fill(&self, words: &Words) -> Result<Message, Problem> {
        words.fill(&|name| {
            let (run, figure) = match name.split_once('.') {
                None => (Some(&self.start), name),
                Some(("solution", figure)) => (self.solved.as_ref(), figure),
                Some(("mistake", figure)) => (self.mistaken.as_ref(), figure),
                Some(_) => (None, name),
            };
            let hint = say!(
                "Write {{FIGURE}}, or in a step that has them, {{solution.FIGURE}} or {{mistake.FIGURE}}.",
                "请写 {{指标}}；有参考答案或常见错误的步骤还可以写 {{solution.指标}}、{{mistake.指标}}。"
            );
            let cause =
                say!("This step has no run for “{name}”.", "这一步没有“{name}”对应的模拟。", name = excerpt(name));
            run.ok_or(Problem::new(cause).hint(hint))?.figure(figure)
        })
    }

    fn predict(&self, Predict { figure, choices }: &Predict) -> Result<Prediction, Problem> {
        let lab = self.start.overview.lab;
        let unit = find_figure(figure, lab.figures()).map_err(within("figure"))?.unit;
        let answer = self.start.overview.summary.get(figure).clone();
        let choices = choices.clone().unwrap_or_else(|| match unit {
            Unit::Flag => vec!["true".into(), "false".into()],
            Unit::Choice(choices) => choices.iter().map(|choice| choice.word.into()).collect(),
            _ => Vec::new(),
        });
        let choices = each("choices", &choices, |choice| Ok((choice.clone(), unit.show(&unit.parse(choice)?))))?;
        Ok(Prediction { lab, figure: figure.clone(), answer, choices })
    }

    fn diagnose(&self, step: &StepFile) -> Result<Exercise, Problem> {
        let evidence = each("evidence", &step.evidence, |it| {
            Ok((it.title.plain(), self.start.panel(&it.control, &it.figures, &it.show)?))
        })?;
        let causes = each("cause", &step.cause, |cause| {
            let reply = cause.reply.as_ref().map(|reply| self.fill(reply)).transpose().map_err(within("reply"))?;
            if reply.is_none() && !cause.right {
                let hint = say!(
                    "Say what contradicts it, or mark it right = true.",
                    "请写出与它矛盾的证据，或标上 right = true。"
                );
                return Err(problem!("A wrong cause needs a reply.", "错误的原因必须有回应（reply）。").hint(hint));
            }
            Ok(Cause { text: self.fill(&cause.text).map_err(within("text"))?, is_right: cause.right, reply })
        })?;
        if !causes.iter().any(|cause| cause.is_right) {
            let hint = say!("Mark one with right = true.", "请给其中一个标上 right = true。");
            return Err(problem!("None of the causes is right.", "没有一个原因是正确的。").hint(hint).within("cause"));
        }
        Ok(Exercise::Diagnose { evidence, causes })
    }

    fn repair(&self, fix: &FixFile, controls: &[Control], solved: &StepRun) -> Result<Repair, Problem> {
        if self.start.overview.status == Status::NoGoal {
            let hint = say!(
                "Give the scenario a [goal], or set one for this step.",
                "请在场景中写 [goal]，或用 set 为这一步设定目标。"
            );
            return Err(problem!("There is no goal to meet.", "没有设定目标。").hint(hint));
        }
        for (key, run) in [("solution", Some(solved)), ("mistake", self.mistaken.as_ref())] {
            let mut changes = run.into_iter().flat_map(|run| &run.changes);
            changes.try_for_each(|change| reach(controls, change)).map_err(within(key))?;
        }
        if fix.mistake.as_ref().map_or(fix.trap.is_some(), Vec::is_empty) {
            let hint = say!(
                "Give it as PATH=VALUE, or leave out mistake and trap.",
                "请写成“路径=值”，或同时去掉 mistake 和 trap。"
            );
            return Err(problem!("The mistake has no changes.", "常见错误（mistake）没有任何改动。")
                .hint(hint)
                .within("mistake"));
        }
        let trap = fix.trap.as_ref().map(|trap| self.fill(trap)).transpose().map_err(within("trap"))?;
        let changed = controls.iter().filter(|control| solved.changes.iter().any(|change| change.path == control.path));
        let settings: Vec<_> = changed
            .map(|control| {
                say!("{label}: {value}", "{label}：{value}", label = control.label, value = control.show(&solved.root))
            })
            .collect();
        Ok(Repair {
            goals: Goal::stated(&self.start.root, self.start.overview.lab.figures())?,
            solution: solved.changes.clone(),
            answer: settings
                .into_iter()
                .reduce(|all, next| say!("{all}; {next}", "{all}；{next}", all, next))
                .unwrap_or_default(),
            mistake: self
                .mistaken
                .as_ref()
                .filter(|run| !run.holds())
                .map(|run| (run.changes.clone(), trap.unwrap_or(run.overview.verdict.clone()))),
        })
    }

    /// How the runs contradict a fix step.
    fn flaw_of_repair(&self) -> Option<Problem> {
        let flaw = |cause: Message, run: &StepRun| Problem::new(cause).hint(&run.overview.verdict);
        if self.start.holds() {
            let cause = say!("The step meets its goal before anything is changed.", "这一步不做任何改动就已达标。");
            return Some(flaw(cause, &self.start));
        }
        if let Some(run) = self.solved.as_ref().filter(|run| !run.holds()) {
            return Some(flaw(say!("The solution misses the goal.", "参考答案没有达标。"), run).within("solution"));
        }
        let run = self.mistaken.as_ref().filter(|run| run.holds())?;
        Some(flaw(say!("The mistake meets the goal.", "常见错误也达标了。"), run).within("mistake"))
    }
}

/// Why nobody could guess the answer.
fn flaw_of_prediction(prediction: &Prediction) -> Option<Problem> {
    if prediction.choices.is_empty() {
        let cause = say!("This figure is not a number in this run.", "本次模拟中该指标不是数值。");
        let flaw = Problem::new(cause).hint(say!("Ask for another.", "请换一个指标。")).within("figure");
        return prediction.answer.number().is_none().then_some(flaw);
    }
    let hint = say!("The answer is {answer}.", "答案是 {answer}。", answer = prediction.answer());
    let flaw = problem!("No choice is near the answer.", "没有一个选项接近答案。").hint(hint).within("choices");
    prediction.right_choice().is_none().then_some(flaw)
}

async fn rehearse(pace: &Pace, scenario: &Document, step: &StepFile) -> Result<LessonStep, Problem> {
    let start = StepRun::after(pace, scenario, step.set.as_deref().unwrap_or_default()).await.map_err(within("set"))?;
    let mut runs = StepRuns { start, solved: None, mistaken: None };
    if let Some(FixFile { solution, mistake, .. }) = &step.fix {
        let at = |key| move |problem: Problem| problem.within(key).within("fix");
        runs.solved = Some(StepRun::after(pace, &runs.start.document, solution).await.map_err(at("solution"))?);
        if let Some(mistake) = mistake {
            runs.mistaken = Some(StepRun::after(pace, &runs.start.document, mistake).await.map_err(at("mistake"))?);
        }
    }
    let panel = runs.start.panel(&step.control, &step.figures, &step.show)?;
    let is_diagnosis = !step.cause.is_empty() || !step.evidence.is_empty();
    let exercise = match (&step.predict, is_diagnosis, step.fix.as_ref().zip(runs.solved.as_ref())) {
        (None, false, None) if step.read => Exercise::Read,
        _ if step.read => return Err(one_exercise()),
        (Some(predict), false, None) => Exercise::Predict(runs.predict(predict).map_err(within("predict"))?),
        (None, true, None) => runs.diagnose(step)?,
        (None, false, Some((fix, solved))) => {
            Exercise::Fix(runs.repair(fix, &panel.controls, solved).map_err(within("fix"))?)
        }
        _ => return Err(one_exercise()),
    };
    if step.reason.is_none() && !step.read {
        let hint = say!("It is shown once the step is done.", "讲解会在完成这一步之后显示。");
        return Err(
            problem!("A step with an exercise needs a reason.", "带练习的步骤必须有讲解（reason）。").hint(hint)
        );
    }
    let flaw = match &exercise {
        Exercise::Predict(prediction) => flaw_of_prediction(prediction).map(within("predict")),
        Exercise::Diagnose { .. } | Exercise::Read => None,
        Exercise::Fix(_) => runs.flaw_of_repair().map(within("fix")),
    };
    Ok(LessonStep {
        title: step.title.plain(),
        text: runs.fill(&step.text).map_err(within("text"))?,
        reason: step.reason.as_ref().map(|reason| runs.fill(reason)).transpose().map_err(within("reason"))?,
        notes: step.notes.as_ref().map(|notes| runs.fill(notes)).transpose().map_err(within("notes"))?,
        hints: each("hint", &step.hint, |hint| runs.fill(hint))?,
        scenario: runs.start.document.to_file(),
        has_primer: step.primer,
        panel,
        exercise,
        flaw,
    })
}

fn one_exercise() -> Problem {
    problem!("A step has exactly one exercise.", "每个步骤必须恰好有一项练习。").hint(say!(
        "Give it one of: predict, [[step.cause]], fix, read = true.",
        "请在 predict、[[step.cause]]、fix、read = true 中选用一种。"
    ))
}

/// Refuses a change that the participant could not make.
fn reach(controls: &[Control], change: &Patch) -> Result<(), Problem> {
    let value = change.value.as_deref().unwrap_or_default();
    let offers =
        |control: &Control| control.options.is_empty() || control.options.iter().any(|option| option.0 == value);
    if controls.iter().any(|control| control.path == change.path && offers(control)) {
        return Ok(());
    }
    let paths: Vec<_> = controls.iter().map(|control| control.path.to_string()).collect();
    let cause = say!(
        "No control of this step offers {path}={value}.",
        "这一步的控件无法设置 {path}={value}。",
        path = change.path.to_string(),
        value = excerpt(value)
    );
    Err(Problem::new(cause).hint(say!("Its controls are: {paths}.", "现有控件：{paths}。", paths = lang::list(&paths))))
}

fn each<A, B>(key: &'static str, items: &[A], read: impl Fn(&A) -> Result<B, Problem>) -> Result<Vec<B>, Problem> {
    let read = |(index, item)| read(item).map_err(|problem: Problem| problem.within(index).within(key));
    items.iter().enumerate().map(read).collect()
}

fn within(key: &'static str) -> impl Fn(Problem) -> Problem {
    move |problem| problem.within(key)
}

/// A problem of the scenario that a lesson's field caused. The scenario's field moves into the message.
fn foreign(problem: Problem) -> Problem {
    let cause = Problem { line: None, hint: None, ..problem.clone() }.sentence();
    Problem { line: None, path: Path::default(), message: cause, ..problem }
}
