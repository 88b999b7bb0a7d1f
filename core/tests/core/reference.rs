//! Generates `docs/reference.md` and its Chinese twin from the declarations. `UPDATE_EXPECT=1` rewrites them.

use drillboard_core::base::{Message, Text};
use drillboard_core::catalog::Lab;
use drillboard_core::report::Unit;
use drillboard_core::scenario::{Choice, Field, Kind, Owner};
use drillboard_core::{Lang, say};

fn words<'a>(words: impl IntoIterator<Item = &'a str>) -> Message {
    let quoted: Vec<_> = words.into_iter().map(|word| format!("`{word}`")).collect();
    Message::new(quoted.join(", "), quoted.join("、"))
}

fn choices(choices: &[Choice]) -> Message {
    words(choices.iter().map(|choice| choice.word))
}

fn value(field: &Field, kind: Kind) -> Message {
    let name = match kind {
        Kind::Choice(all) => return choices(all),
        Kind::Daily(kind) => {
            return say!("{one}, or steps over the day", "{one}，可按一天中的时段分别设置", one = value(field, *kind));
        }
        Kind::Values(kind) => return say!("list, each a {one}", "列表，每项为{one}", one = value(field, *kind)),
        Kind::Flag => Text("true or false", "true 或 false"),
        Kind::Count => Text("whole number", "整数"),
        Kind::Number => Text("number", "数值"),
        Kind::Share => Text("share", "比例"),
        Kind::Size => Text("size", "数据量"),
        Kind::Rate => Text("data rate", "数据速率"),
        Kind::Duration => Text("duration", "时长"),
        Kind::Moment => Text("time", "时刻"),
        Kind::EventRate => Text("event rate", "频率"),
        Kind::Bounds => Text("`{ FIGURE = VALUE }`", "`{ 指标 = 值 }`"),
        Kind::Text if field.is_reference() => Text("a component's name", "组件名称"),
        Kind::Text | Kind::Table(_) | Kind::List(_) => Text("text", "文本"),
    };
    match (field.least, field.most) {
        (Some(least), Some(most)) => say!("{name}, {least} to {most}", "{name}，{least} 至 {most}", name, least, most),
        (Some(least), None) => say!("{name}, at least {least}", "{name}，至少 {least}", name, least),
        _ => Message::of(&name),
    }
}

fn meaning(field: &Field) -> Message {
    let only =
        field.only_when.map(|(_, when)| say!("For {when}.", "用于 {when}。", when = words(when.iter().copied())));
    let sharing = match field.owner {
        Owner::Option => None,
        Owner::Study => Some(say!("All options share it.", "各方案共用。")),
        Owner::StudyNamesItems => Some(say!("All options have the same items.", "各方案包含的条目相同。")),
        Owner::StudyHasActions(actions) => Some(say!(
            "All options share those with {actions}.",
            "其中的 {actions} 由各方案共用。",
            actions = words(actions.iter().copied())
        )),
    };
    only.into_iter().chain(sharing).fold(Message::of(&field.help), Message::then)
}

struct Reference {
    lang: Lang,
    text: String,
    /// The tables already described: their fields' keys and help, and their headings.
    written: Vec<(Vec<(&'static str, &'static str)>, String)>,
}

impl Reference {
    fn line(&mut self, words: Message) {
        self.text += &(words.get(self.lang) + "\n");
    }

    fn row(&mut self, name: &str, cells: &[Message]) {
        let cells: Vec<_> = cells.iter().map(|cell| cell.get(self.lang)).collect();
        self.text += &format!("| `{name}` | {} |\n", cells.join(" | "));
    }

    fn fields(&mut self, prefix: &str, fields: &[Field]) {
        self.line(say!(
            "\n| Field | On the page | Value | Default | Meaning |\n|---|---|---|---|---|",
            "\n| 字段 | 页面上的名称 | 取值 | 默认值 | 含义 |\n|---|---|---|---|---|"
        ));
        for field in fields.iter().filter(|field| field.children().is_empty()) {
            let default = match field.default {
                _ if field.required => say!("required", "必填"),
                Some(default) => words([default]),
                None => Message::of(&field.absent),
            };
            self.row(field.key, &[Message::of(&field.label), value(field, field.kind), default, meaning(field)]);
        }
        for field in fields.iter().filter(|field| !field.children().is_empty()) {
            let path = format!("{prefix}{}", field.key);
            let heading = if let Kind::List(_) = field.kind { format!("[[{path}]]") } else { format!("[{path}]") };
            self.text += &format!("\n### `{heading}`\n\n");
            let keys: Vec<_> = field.children().iter().map(|child| (child.key, child.help.0)).collect();
            if let Some((_, earlier)) = self.written.iter().find(|earlier| earlier.0 == keys) {
                let same = say!("Its fields are those of `{earlier}`.", "字段与 `{earlier}` 相同。", earlier);
                self.line(meaning(field).then(same));
            } else {
                self.line(meaning(field));
                self.written.push((keys, heading));
                self.fields(&format!("{path}."), field.children());
            }
        }
    }

    fn figures(&mut self, lab: Lab) {
        self.line(say!(
            "\n## {lab} figures\n\n| Figure | On the page | Meaning |\n|---|---|---|",
            "\n## {lab}的指标\n\n| 指标 | 页面上的名称 | 含义 |\n|---|---|---|",
            lab = lab.name()
        ));
        let planned = lab.planned_figures().iter().map(|figure| (figure, true));
        for (figure, is_planned) in lab.figures().iter().map(|figure| (figure, false)).chain(planned) {
            let values = if let Unit::Choice(all) = figure.unit { Some(choices(all)) } else { None };
            let values = values.map(|values| say!("One of {values}.", "取值为 {values}。", values));
            let only = is_planned.then(|| say!("From `plan` only.", "仅由 `plan` 给出。"));
            let meaning = values.into_iter().chain(only).fold(Message::of(&figure.help), Message::then);
            self.row(figure.name, &[Message::of(&figure.label), meaning]);
        }
    }

    fn of(lang: Lang) -> String {
        let mut page = Self { lang, text: String::new(), written: Vec::new() };
        page.line(say!(
            "# Field reference\n\nEvery field of a scenario file, and every figure of a result. This page is generated from the code. [Scenario files](scenarios.md) says how to write each kind of value, and [Planning](planning.md#options) what an option is.",
            "# 字段参考\n\n本页列出场景文件的全部字段和结果的全部指标，由代码生成。各类取值的写法见[场景文件](scenarios.md)，“方案”的含义见[求解与方案对比](planning.md)。"
        ));
        for lab in Lab::ALL {
            page.line(say!("\n## {lab} fields", "\n## {lab}的字段", lab = lab.name()));
            page.written.clear();
            page.fields("", lab.fields());
            page.figures(lab);
        }
        page.text
    }
}

#[test]
fn the_reference_is_up_to_date() {
    use expect_test::expect_file;
    expect_file![concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/reference.md")].assert_eq(&Reference::of(Lang::En));
    expect_file![concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/zh/reference.md")].assert_eq(&Reference::of(Lang::Zh));
}

#[test]
fn every_label_and_help_is_in_both_languages() {
    fn check(fields: &[Field]) {
        for field in fields {
            assert!(
                !field.label.0.is_empty()
                    && !field.label.1.is_ascii()
                    && !field.help.0.is_empty()
                    && !field.help.1.is_ascii(),
                "{}",
                field.key
            );
            check(field.children());
        }
    }
    for lab in Lab::ALL {
        check(lab.fields());
        assert!(lab.figures().iter().all(|figure| !figure.label.1.is_ascii() && !figure.help.1.is_ascii()));
    }
}
