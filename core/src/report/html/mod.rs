//! HTML pages that need nothing else, and print well: the review and the handouts.

mod pictures;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::{Assessment, Exhibit, Figure, Severity, Status};
use crate::base::{Lang, Message, Text};

const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";
/// A longer table is cut off, with a note that says so.
pub(crate) const MOST_ROWS: usize = 120;
/// An exhibit's table is cut off sooner, since it stands among the conclusions.
const FIRST_ROWS: usize = 30;

/// Code this long is left out of its exhibit, and goes at the end of the page.
pub(crate) fn is_long(code: &str) -> bool {
    code.lines().count() > 40
}

pub(crate) fn tone(severity: Option<Severity>) -> &'static str {
    match severity {
        None => "good",
        Some(Severity::Error) => "bad",
        Some(Severity::Warning) => "warn",
        Some(Severity::Info) => "soft",
    }
}

/// Users' text reaches the page only through `maud`, or the SVG backend, and each escapes it.
#[derive(Clone, Copy)]
pub(crate) struct Writer {
    pub lang: Lang,
}

impl Writer {
    pub fn page(self, title: &str, body: &Markup) -> String {
        let page = html! {
            (DOCTYPE)
            html lang=(self.lang.pick("en", "zh-CN")) {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    meta http-equiv="Content-Security-Policy" content=(POLICY);
                    title { (title) }
                    style { (PreEscaped(include_str!("style.css"))) }
                }
                body { (body) }
            }
        };
        page.into_string()
    }

    pub fn say(self, en: &'static str, zh: &'static str) -> &'static str {
        Text(en, zh).get(self.lang)
    }

    pub fn sentence(self, message: &Message) -> Markup {
        html! { @for (words, is_stressed) in message.runs(self.lang) { @if is_stressed { b { (words) } } @else { (words) } } }
    }

    /// The first row is the headings. `total` counts the rows under them, with any that were left off.
    pub fn table(self, rows: &[Vec<Message>], total: usize) -> Markup {
        let Some((headings, rows)) = rows.split_first() else { return html! {} };
        let shown = rows.len().min(MOST_ROWS);
        let cut = say!("The first {shown} of {total} rows.", "共 {total} 行，此处列出前 {shown} 行。", shown, total);
        html! {
            div.scroller { table {
                thead { tr { @for heading in headings { th { (heading.get(self.lang)) } } } }
                tbody { @for row in &rows[..shown] { tr { @for cell in row { @let text = cell.get(self.lang); td.short[text.chars().count() <= 14] { (text) } } } } }
            } }
            @if total > shown { p.soft { (cut.get(self.lang)) } }
        }
    }

    pub fn whole_table(self, rows: &[Vec<Message>]) -> Markup {
        self.table(rows, rows.len().saturating_sub(1))
    }

    pub fn status(self, status: Status) -> Markup {
        let severity = match status {
            Status::Met => None,
            Status::NoGoal => Some(Severity::Info),
            Status::NotProven => Some(Severity::Warning),
            Status::Missed => Some(Severity::Error),
        };
        html! { span.badge.(tone(severity)) { (status.label().get(self.lang)) } }
    }

    pub fn verdict(self, run: &Assessment) -> Markup {
        html! {
            section #verdict {
                @if run.answers.is_empty() { p { (self.status(run.status)) (self.sentence(&run.verdict)) } }
                @for answer in &run.answers {
                    p { span.badge.(tone(answer.severity)) { (answer.label.get(self.lang)) } (self.sentence(&answer.sentence)) }
                }
            }
        }
    }

    pub fn tiles(self, run: &Assessment, figures: &[Figure]) -> Markup {
        html! {
            dl.tiles {
                @for figure in figures.iter().filter(|figure| figure.is_headline(&run.summary)) {
                    div { dt { (figure.label.get(self.lang)) } dd { (run.reading(figure).get(self.lang)) } }
                }
            }
        }
    }

    pub fn exhibit(self, exhibit: &Exhibit) -> Markup {
        html! {
            h3 { (exhibit.title.get(self.lang)) }
            (self.untitled(exhibit))
        }
    }

    pub fn untitled(self, exhibit: &Exhibit) -> Markup {
        html! {
            p.advice.(tone(exhibit.severity)) { (self.sentence(&exhibit.sentence)) }
            @if let Some(plot) = &exhibit.plot { (self.plot(plot)) }
            @if let Some(map) = &exhibit.map { (self.map(map)) }
            (self.table(&exhibit.table[..exhibit.table.len().min(1 + FIRST_ROWS)], exhibit.table.len().saturating_sub(1)))
            @match &exhibit.code {
                Some(code) if is_long(code) => { p.soft { (self.say("The settings to paste are at the end.", "可粘贴的配置见文末。")) } }
                Some(code) => { pre { (code) } }
                None => {}
            }
        }
    }

    pub fn findings(self, run: &Assessment) -> Markup {
        html! {
            h3 { (self.say("Findings", "诊断")) }
            @if run.findings.is_empty() { p { (self.say("There are none.", "没有发现问题。")) } }
            @for finding in &run.findings {
                p.finding {
                    span.badge.(tone(Some(finding.severity))) { (finding.severity.label().get(self.lang)) }
                    (self.sentence(&finding.message))
                    @if let Some(fix) = &finding.fix { " " i { (say!("Fix: {label}.", "修复建议：{label}。", label = fix.label).get(self.lang)) } }
                }
            }
        }
    }
}
