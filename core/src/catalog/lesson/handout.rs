//! What is printed for a workshop: the facilitator's guide, or the participant's sheet.

use maud::{Markup, html};
use serde::{Deserialize, Serialize};

use super::{Block, Control, Exercise, Lesson, LessonStep};
use crate::base::{Lang, Message, Text};
use crate::report::html::Writer;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Handout {
    Guide,
    Sheet,
}

impl Handout {
    pub fn title(self) -> Text {
        match self {
            Self::Guide => Text("Facilitator's guide", "讲师手册"),
            Self::Sheet => Text("Participant's sheet", "学员练习单"),
        }
    }

    /// One self-contained page. A lesson comes with its address, if it has one that can be typed.
    pub fn html(self, lessons: &[(Lesson, Option<String>)], lang: Lang) -> String {
        let (writer, title) = (Writer { lang }, self.title().get(lang));
        let body = html! {
            h1 { "Drillboard · " (title) }
            @if self == Self::Guide { (writer.agenda(lessons)) } @else { p.blank { (writer.say("Name:", "姓名：")) } }
            @for (lesson, address) in lessons { (writer.lesson(self, lesson, address.as_deref())) }
        };
        writer.page(title, &body)
    }
}

impl Writer {
    fn remark(self, en: &'static str, zh: &'static str, message: &Message) -> Markup {
        self.prose(html! { b { (self.say(en, zh)) } }, message)
    }

    /// `lead` opens the first paragraph.
    fn prose(self, lead: Markup, text: &Message) -> Markup {
        let mut blocks = Block::all(text, self.lang).into_iter().peekable();
        let first = blocks.next_if(|block| matches!(block, Block::Paragraph(_)));
        let items = |items: &[Message]| html! { @for item in items { li { (self.sentence(item)) } } };
        html! {
            p { (lead) @if let Some(Block::Paragraph(words)) = &first { (self.sentence(words)) } }
            @for block in blocks {
                @match &block {
                    Block::Paragraph(words) => p { (self.sentence(words)) },
                    Block::List { start: Some(start), items: all } => ol start=(start) { (items(all)) },
                    Block::List { items: all, .. } => ul { (items(all)) },
                }
            }
        }
    }

    fn agenda(self, lessons: &[(Lesson, Option<String>)]) -> Markup {
        let minutes = |(lesson, _): &(Lesson, _)| if lesson.heading.is_optional { 0 } else { lesson.heading.minutes };
        let start = |index: usize| lessons[..index].iter().map(minutes).sum::<u64>();
        html! {
            h2 { (self.say("Agenda", "日程")) }
            table.agenda {
                thead { tr { th { (self.say("Minutes", "分钟")) } th { (self.say("Lesson", "课程")) } th { (self.say("The question", "问题")) } } }
                tbody {
                    @for (index, (lesson, _)) in lessons.iter().enumerate() {
                        tr {
                            @if lesson.heading.is_optional {
                                td { (lesson.heading.minutes) (self.say(", optional", "（选学）")) }
                            } @else {
                                td { (start(index)) "–" (start(index + 1)) }
                            }
                            td { (self.sentence(&lesson.heading.title)) }
                            td { (self.sentence(&lesson.heading.about)) }
                        }
                    }
                }
            }
            p { (self.say(
                "Press Present in a lesson. Then → and ← change step, V changes the view, Space plays, A shows the answer, N shows these notes, and R resets.",
                "在课程中点“演示”。之后用 → 和 ← 翻页，V 切换视图，空格播放，A 揭晓答案，N 显示备注，R 重置。"
            )) }
        }
    }

    fn lesson(self, handout: Handout, lesson: &Lesson, address: Option<&str>) -> Markup {
        html! {
            section.lesson {
                h2 { (self.sentence(&lesson.heading.title)) }
                @if let Some(address) = address { p.soft { (address) } }
                @for (index, step) in lesson.steps.iter().enumerate() {
                    div.step {
                        h3 { (index + 1) ". " (step.exercise.label().get(self.lang)) (self.say(": ", "：")) (self.sentence(&step.title)) }
                        (self.prose(html! {}, &step.text))
                        @if handout == Handout::Guide { (self.answers(step)) } @else { (self.blanks(step)) }
                    }
                }
            }
        }
    }

    fn answers(self, step: &LessonStep) -> Markup {
        html! {
            @match &step.exercise {
                Exercise::Predict(prediction) => (self.remark("Answer: ", "答案：", &prediction.answer())),
                Exercise::Diagnose { causes, .. } => ul.options {
                    @for cause in causes {
                        li {
                            (if cause.is_right { "✓ " } else { "✕ " }) (self.sentence(&cause.text))
                            @if let Some(reply) = &cause.reply { " " span.soft { (self.sentence(reply)) } }
                        }
                    }
                },
                Exercise::Fix(repair) => {
                    ul.options { @for goal in &repair.goals { li { "◎ " (self.sentence(&goal.words)) } } }
                    (self.remark("One solution: ", "参考答案：", &repair.answer))
                    @if let Some((_, trap)) = &repair.mistake { (self.remark("A common mistake: ", "常见错误：", trap)) }
                },
                Exercise::Read => {},
            }
            @if let Some(reason) = &step.reason { (self.remark("Why: ", "讲解：", reason)) }
            @for hint in &step.hints { (self.remark("Hint: ", "提示：", hint)) }
            @if let Some(notes) = &step.notes { (self.remark("For the trainer: ", "课堂引导：", notes)) }
        }
    }

    fn blanks(self, step: &LessonStep) -> Markup {
        let boxes = |labels: Vec<&Message>| html! { ul.options { @for label in labels { li { "☐ " (self.sentence(label)) } } } };
        let setting = |control: &Control| html! { p.blank { (self.sentence(&control.label)) (self.say(": ", "：")) (self.sentence(&control.start)) " →" } };
        html! {
            @match &step.exercise {
                Exercise::Predict(prediction) => {
                    @if prediction.choices.is_empty() { p.blank { (self.say("My guess:", "我的预测：")) } }
                    @else { (boxes(prediction.choices.iter().map(|choice| &choice.1).collect())) }
                    p.blank { (self.say("Simulated:", "模拟结果：")) }
                },
                Exercise::Diagnose { causes, .. } => {
                    (boxes(causes.iter().map(|cause| &cause.text).collect()))
                    p.blank { (self.say("The evidence that shows it:", "依据：")) }
                },
                Exercise::Fix(repair) => {
                    (boxes(repair.goals.iter().map(|goal| &goal.words).collect()))
                    @for control in &step.panel.controls { (setting(control)) }
                },
                Exercise::Read => {},
            }
        }
    }
}
