//! Generates `docs/reference.md` from the declarations. `UPDATE_EXPECT=1 cargo test -p drillboard-core` rewrites it.

use std::fmt::Write;

use drillboard_core::catalog::Lab;
use drillboard_core::report::Unit;
use drillboard_core::scenario::{Choice, Field, Kind, Owner};

const HEAD: &str = "# Field reference

Generated from the declarations in `core/`; see [Architecture](architecture.md#adding-a-parameter). \
[Scenario files](scenarios.md) says how to write each kind of value. What is marked as shared is the same in every \
[option](planning.md#options).
";

fn words(choices: &[Choice]) -> String {
    choices.iter().map(|choice| format!("`{}`", choice.word)).collect::<Vec<_>>().join(", ")
}

fn value(field: &Field, kind: Kind) -> String {
    let name = match kind {
        Kind::Choice(choices) => return words(choices),
        Kind::Daily(kind) => return format!("{}, or steps over the day", value(field, *kind)),
        Kind::Values(kind) => return format!("list, each a {}", value(field, *kind)),
        Kind::Flag => "true or false",
        Kind::Count => "whole number",
        Kind::Number => "number",
        Kind::Share => "share",
        Kind::Size => "size",
        Kind::Rate => "data rate",
        Kind::Duration => "duration",
        Kind::Moment => "time",
        Kind::EventRate => "event rate",
        Kind::Bounds => "`{ FIGURE = VALUE }`",
        Kind::Text if field.is_reference() => "a component's name",
        Kind::Text | Kind::Table(_) | Kind::List(_) => "text",
    };
    match (field.least, field.most) {
        (Some(least), Some(most)) => format!("{name}, {least} to {most}"),
        (Some(least), None) => format!("{name}, at least {least}"),
        _ => name.into(),
    }
}

fn sharing(field: &Field) -> String {
    match field.owner {
        Owner::Option => String::new(),
        Owner::Study => " Shared.".into(),
        Owner::StudyNamesItems => " Which items exist is shared.".into(),
        Owner::StudyHasActions(actions) => format!(" Those with `{}` are shared.", actions.join("`, `")),
    }
}

/// The tables already described: their fields' keys and help, and their headings.
type Written = Vec<(Vec<(&'static str, &'static str)>, String)>;

fn section(page: &mut String, written: &mut Written, prefix: &str, fields: &[Field]) -> std::fmt::Result {
    writeln!(page, "\n| Field | On the page | Value | Default | Meaning |\n|---|---|---|---|---|")?;
    for field in fields.iter().filter(|field| field.children().is_empty()) {
        let default = if field.required {
            "required".into()
        } else {
            field.default.map_or(field.absent.0.into(), |default| format!("`{default}`"))
        };
        let only = field.only_when.map(|(_, words)| format!(" For `{}`.", words.join("`, `"))).unwrap_or_default();
        writeln!(
            page,
            "| `{}` | {} / {} | {} | {default} | {}{only}{} |",
            field.key,
            field.label.0,
            field.label.1,
            value(field, field.kind),
            field.help.0,
            sharing(field)
        )?;
    }
    for field in fields.iter().filter(|field| !field.children().is_empty()) {
        let path = format!("{prefix}{}", field.key);
        let heading = if let Kind::List(_) = field.kind { format!("[[{path}]]") } else { format!("[{path}]") };
        writeln!(page, "\n### `{heading}`\n\n{}{}", field.help.0, sharing(field))?;
        let keys: Vec<_> = field.children().iter().map(|child| (child.key, child.help.0)).collect();
        match written.iter().find(|earlier| earlier.0 == keys) {
            Some((_, earlier)) => writeln!(page, "Its fields are those of `{earlier}`.")?,
            None => {
                written.push((keys, heading));
                section(page, written, &format!("{path}."), field.children())?;
            }
        }
    }
    Ok(())
}

#[test]
fn the_reference_is_up_to_date() -> std::fmt::Result {
    let mut page = String::from(HEAD);
    for lab in Lab::ALL {
        writeln!(page, "\n## {} fields", lab.name().0)?;
        section(&mut page, &mut Vec::new(), "", lab.fields())?;
        writeln!(page, "\n## {} figures\n\n| Figure | On the page | Meaning |\n|---|---|---|", lab.name().0)?;
        let planned = lab.planned_figures().iter().map(|figure| (figure, " From `plan` only."));
        for (figure, only) in lab.figures().iter().map(|figure| (figure, "")).chain(planned) {
            let values = if let Unit::Choice(choices) = figure.unit {
                format!(" One of {}.", words(choices))
            } else {
                String::new()
            };
            writeln!(
                page,
                "| `{}` | {} / {} | {}{values}{only} |",
                figure.name, figure.label.0, figure.label.1, figure.help.0
            )?;
        }
    }
    expect_test::expect_file![concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/reference.md")].assert_eq(&page);
    Ok(())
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
