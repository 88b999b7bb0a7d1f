//! Results as plain text.

mod join;
mod recovery;
mod variants;

use drillboard_core::base::Message;
use drillboard_core::catalog::{Lab, Overview, Scene};
use drillboard_core::labs::replication::{Failure, Loss};
use drillboard_core::report::{Exhibit, Finding, Fix, Status, Value};
use drillboard_core::{Lang, Report};
use unicode_width::UnicodeWidthStr;

pub use self::join::trace;
pub use self::recovery::request_trace;

const MOST_ROWS: usize = 10;

pub fn examples(lang: Lang) -> String {
    let rows = |lab: Lab| {
        lab.examples()
            .iter()
            .map(move |example| [example.name, lab.name().get(lang), example.title.get(lang)].map(Into::into).into())
    };
    columns(Lab::ALL.into_iter().flat_map(rows), "")
}

pub fn report(report: &Report, lang: Lang) -> String {
    let overview = report.overview();
    let figures = overview.lab.figures();
    let stated =
        figures.iter().map(|figure| (figure, overview.summary.of(figure))).filter(|(_, value)| **value != Value::Null);
    let mut parts = vec![
        verdict(overview, lang),
        columns(
            stated.map(|(figure, value)| vec![figure.label.get(lang).into(), figure.unit.show(value).get(lang)]),
            "  ",
        ),
    ];
    parts.extend(
        overview
            .breakdowns
            .iter()
            .filter(|part| part.total > 1)
            .map(|part| table(&part.table(overview.lab.figures(), MOST_ROWS), lang) + &left_off(part.total, lang)),
    );
    parts.extend(overview.findings.iter().map(|item| finding(item, lang)));
    let tables = report.variants().into_iter().flat_map(|variants| [&variants.options, &variants.recoveries]);
    parts.extend(tables.filter_map(|table| variants::variants(table, lang)));
    match &overview.scene {
        Scene::Join(scene) => parts.extend(join::scene(scene, lang)),
        Scene::Recovery(scene) => parts.extend(recovery::scene(scene, lang)),
        Scene::Replication(sites) => parts.extend(sites.failures.iter().map(|failure| examined(failure, lang))),
    }
    parts.join("\n")
}

pub fn verdict(overview: &Overview, lang: Lang) -> String {
    let status = format!("[{}]", overview.status.label().get(lang));
    if overview.answers.is_empty() {
        return format!("{status} {}\n", overview.verdict.get(lang));
    }
    let answers =
        overview.answers.iter().map(|answer| format!("[{}] {}\n", answer.label.get(lang), answer.sentence.get(lang)));
    answers.chain((overview.status != Status::NoGoal).then(|| status + "\n")).collect()
}

fn finding(finding: &Finding, lang: Lang) -> String {
    let text = format!("{} [{}] {}\n", finding.severity.label().get(lang), finding.code, finding.message.get(lang));
    text + &finding
        .fix
        .as_ref()
        .map(|fix| flags(&say!("To {label}", "{label}", label = fix.label), fix, lang))
        .unwrap_or_default()
}

fn flags(purpose: &Message, fix: &Fix, lang: Lang) -> String {
    let flags = fix.changes.iter().map(|change| {
        format!("--set {}", shell_word(&format!("{}={}", change.path, change.value.as_deref().unwrap_or_default())))
    });
    let flags = flags.collect::<Vec<_>>().join(" ");
    say!("  {purpose}: {flags}\n", "  {purpose}：{flags}\n", purpose, flags).get(lang)
}

pub fn exhibit(exhibit: &Exhibit, lang: Lang) -> String {
    let mut parts = vec![format!("{}\n  {}\n", exhibit.title.get(lang), exhibit.sentence.get(lang))];
    parts[0].extend(exhibit.fix.as_ref().map(|fix| flags(&say!("To apply it", "应用此建议"), fix, lang)));
    parts.extend(exhibit.plot.as_ref().map(|plot| table(&plot.table(), lang)));
    parts.extend((!exhibit.table.is_empty()).then(|| table(&exhibit.table, lang)));
    parts.extend(exhibit.code.as_deref().map(indented));
    parts.join("\n")
}

pub fn table(rows: &[Vec<Message>], lang: Lang) -> String {
    columns(rows.iter().map(|row| row.iter().map(|cell| cell.get(lang)).collect()), "  ")
}

fn indented(text: &str) -> String {
    text.lines().map(|line| format!("  {line}\n")).collect()
}

pub fn failure(loss: &Loss, lang: Lang) -> String {
    let stale = loss.units.iter().filter(|unit| unit.is_stale()).take(MOST_ROWS);
    let rows =
        columns(stale.map(|unit| vec![unit.name.get(lang), unit.versions.clone(), unit.state().get(lang)]), "  ");
    format!("{}{rows}{}", examined(loss, lang), left_off(loss.stale_units, lang))
}

fn examined(failure: &Failure, lang: Lang) -> String {
    let rows = failure.table().into_iter().take(1 + MOST_ROWS);
    let rows = columns(rows.map(|row| row.iter().map(|cell| cell.get(lang)).collect()), "  ");
    let after = failure.recovery().then(failure.protection()).get(lang);
    format!("{}\n{after}\n{rows}{}", failure.sentence().get(lang), left_off(failure.system_count, lang))
}

fn left_off(total: usize, lang: Lang) -> String {
    match total.saturating_sub(MOST_ROWS) {
        0 => String::new(),
        more => say!("  … and {more} more; see --json.\n", "  …另有 {more} 项，见 --json。\n", more).get(lang),
    }
}

/// Users' names reach these words, so anything but the plainest is quoted.
fn shell_word(word: &str) -> String {
    if word.chars().all(|c| c.is_alphanumeric() || "._=-".contains(c)) {
        word.into()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

pub fn section(title: Message, rows: impl IntoIterator<Item = Vec<Message>>, lang: Lang) -> String {
    format!("{}\n{}", title.get(lang), table(&Vec::from_iter(rows), lang))
}

fn columns(rows: impl Iterator<Item = Vec<String>>, indent: &str) -> String {
    let rows: Vec<_> = rows.collect();
    let widths: Vec<_> = (0..rows.first().map_or(0, Vec::len))
        .map(|column| rows.iter().map(|row| row[column].width()).max().unwrap_or(0))
        .collect();
    let line = |row: &Vec<String>| {
        let cells: String =
            row.iter().zip(&widths).map(|(cell, width)| cell.clone() + &" ".repeat(width + 2 - cell.width())).collect();
        format!("{indent}{}\n", cells.trim_end())
    };
    rows.iter().map(line).collect()
}
