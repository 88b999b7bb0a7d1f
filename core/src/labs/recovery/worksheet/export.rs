//! Exports the worksheet.

use serde::Serialize;

use super::WorksheetColumn::{self, *};
use super::tested::TestedFailure;
use super::{Worksheet, WorksheetRow};
use crate::base::{Lang, Message, SimTime, Text};
use crate::labs::recovery::sheets::{self, Markdown, SheetFormat};
use crate::labs::recovery::trials::Impact;
use crate::report::JsonChange;

#[derive(Serialize)]
struct Json<'a> {
    format: u32,
    title: Option<&'a str>,
    method: String,
    doubt: Option<String>,
    single_points: Vec<&'a str>,
    rows: Vec<JsonRow<'a>>,
    mitigations: Vec<JsonMitigation<'a>>,
}

/// One failure. Those that are merged into one row of the other formats have the same rank.
#[derive(Serialize)]
struct JsonRow<'a> {
    rank: usize,
    verdict: &'a str,
    proven: bool,
    component: &'a str,
    failure: &'a str,
    one_instance: bool,
    harm: Option<f64>,
    clients: Vec<JsonClient<'a>>,
    likelihood: Option<&'a str>,
    detection: String,
    detect_s: Option<f64>,
    recovery: String,
    recover_s: Option<f64>,
    #[serde(flatten)]
    counts: Impact,
    diagnostics: String,
    changes: Vec<JsonChange<'a>>,
}

#[derive(Serialize)]
struct JsonClient<'a> {
    name: &'a str,
    share: f64,
}

#[derive(Serialize)]
struct JsonMitigation<'a> {
    rank: usize,
    message: String,
    harm: Option<f64>,
    changes: Vec<JsonChange<'a>>,
}

fn table<'a>(rows: impl IntoIterator<Item = &'a WorksheetRow>, columns: &[WorksheetColumn]) -> Vec<Vec<Message>> {
    let headings = columns.iter().map(|column| Message::of(&column.heading())).collect();
    let cells = |row: &WorksheetRow| columns.iter().map(|column| row.cell(*column)).collect();
    [headings].into_iter().chain(rows.into_iter().map(cells)).collect()
}

impl<'a> JsonRow<'a> {
    fn new(rank: usize, failure: &'a TestedFailure, lang: Lang) -> Self {
        Self {
            rank,
            verdict: failure.verdict.choice().word,
            proven: failure.is_proven && failure.verdict != super::tested::Verdict::NotProven,
            component: &failure.mode.target,
            failure: failure.mode.kind.choice().word,
            one_instance: failure.mode.is_one_instance,
            harm: failure.harm.as_ref().map(|harm| harm.weighted),
            clients: failure.clients().iter().map(|(name, share)| JsonClient { name, share: *share }).collect(),
            likelihood: failure.likelihood.map(|likelihood| likelihood.choice().word),
            detection: failure.detection.get(lang),
            detect_s: failure.detect.map(SimTime::seconds),
            recovery: failure.recovery.get(lang),
            recover_s: failure.recover.map(SimTime::seconds),
            counts: failure.counts,
            diagnostics: failure.diagnostics.get(lang),
            changes: failure.changes.iter().map(Into::into).collect(),
        }
    }
}

impl Worksheet {
    pub fn export(&self, format: SheetFormat, lang: Lang) -> String {
        match format {
            SheetFormat::Markdown => self.markdown(lang),
            SheetFormat::Csv => {
                let headings = WorksheetColumn::ALL.map(WorksheetColumn::bare_heading).into();
                let rows = self.rows.iter().map(|row| WorksheetColumn::ALL.map(|column| row.bare_cell(column)).into());
                sheets::csv(&[headings].into_iter().chain(rows).collect::<Vec<_>>(), lang)
            }
            SheetFormat::Json => self.json(lang),
        }
    }

    fn markdown(&self, lang: Lang) -> String {
        let mut page = Markdown::new(Text("Failure mode analysis", "故障模式分析"), self.title.as_ref(), lang);
        self.doubt.iter().chain([&self.headline()]).for_each(|words| page.paragraph(words));
        page.table(&table(self.single_points(), &[Component, Harm, Clients, Mitigation]));
        let worst: Vec<_> = self.rows.iter().filter(|row| row.is_harmful()).take(Self::WORST).collect();
        if !worst.is_empty() {
            page.heading(say!("The worst failures", "最严重的故障"));
            page.table(&table(worst, &[Harm, Component, Failure, Verdict, Clients, Mitigation]));
        }
        page.heading(say!("Every failure", "全部故障"));
        page.paragraph(&self.method);
        let columns: Vec<_> =
            WorksheetColumn::ALL.into_iter().filter(|it| ![SinglePoint, Mitigation].contains(it)).collect();
        page.table(&table(&self.rows, &columns));
        page.text
    }

    fn json(&self, lang: Lang) -> String {
        let ranked = (1..).zip(&self.rows);
        let rows =
            ranked.clone().flat_map(|(rank, row)| row.failures.iter().map(move |it| JsonRow::new(rank, it, lang)));
        let mitigations = ranked.filter_map(|(rank, row)| {
            let mitigation = row.mitigation.as_ref()?;
            let changes = mitigation.fix.iter().flat_map(|fix| &fix.changes).map(Into::into).collect();
            Some(JsonMitigation { rank, message: mitigation.sentence.get(lang), harm: mitigation.harm, changes })
        });
        sheets::json(&Json {
            format: 1,
            title: self.title.as_deref(),
            method: self.method.get(lang),
            doubt: self.doubt.as_ref().map(|doubt| doubt.get(lang)),
            single_points: self.single_points().map(|row| row.worst().mode.target.as_str()).collect(),
            rows: rows.collect(),
            mitigations: mitigations.collect(),
        })
    }
}
