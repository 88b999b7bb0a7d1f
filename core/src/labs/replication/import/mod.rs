//! Imports write logs, MaxCompute's views, project settings, log streams' rates and observed lag into a scenario.

mod assemble;
mod kind;
mod lag;
mod placement;
mod preview;
mod queries;
mod rates;
mod settings;
mod target;
mod views;
mod writes;

pub use queries::queries;
pub(crate) use target::as_guesses;

use self::kind::FileKind;
use self::target::ImportTarget;
use self::views::Views;
use self::writes::LogReader;
use super::datasets::ImportedData;
use super::log::WriteLog;
use crate::base::{Counted, Message, Pace, Problem, Script, Text};
use crate::import::table::{Column, DateOrder, Row, Sheet, Skipped, Table, TimeColumn, TimeOptions, Times, Zone};
use crate::import::{Claim, ImportJob, Imported, Sample, Source, no_rows};
use crate::scenario::Document;

pub(crate) const FORMATS: Text = Text(
    "a write log with the columns time, table and bytes; MaxCompute's TABLES, PARTITIONS, TASKS_HISTORY and TUNNELS_HISTORY; project settings; a log stream's rate with the columns time and bytes, bytes_per_second or bytes_total; observed lag",
    "含 time、table、bytes 三列的写入日志；MaxCompute 的 TABLES、PARTITIONS、TASKS_HISTORY 和 TUNNELS_HISTORY 视图；项目配置；含 time 列和 bytes、bytes_per_second 或 bytes_total 列的日志流速率；实测延迟",
);

/// Project settings are no table, and are often JSON.
pub(crate) fn claim(sample: &Sample) -> Claim {
    if settings::are_in(&sample.text) { Claim::Sure } else { sample.claim_table(FileKind::claim) }
}

pub(crate) fn start(sources: Vec<Source>, into: Document, times: &TimeOptions) -> Result<ImportJob, Problem> {
    let (target, date_order) = (ImportTarget::new(into)?, times.date_order);
    let zone = times.zone.as_deref().map(Zone::parse).transpose()?;
    let (file_count, imported) = (sources.len(), Imported::default());
    Ok(Script::new(move |pace| {
        import(sources, target, ImportContext { pace, zone, date_order, files_read: 0, file_count, imported })
    }))
}

struct ImportContext {
    pace: Pace,
    /// The time zone that the user gave, or else that of the writes.
    zone: Option<Zone>,
    date_order: Option<DateOrder>,
    files_read: usize,
    file_count: usize,
    imported: Imported,
}

impl ImportContext {
    /// Passes each usable row to `take`, and returns how many there were. A file with none is an error.
    async fn rows<const N: usize>(
        &self,
        sheet: Sheet,
        columns: &[Column<'_>; N],
        skipped: &mut Skipped,
        mut take: impl FnMut(&Row<N>, &mut Skipped) -> Result<(), Problem>,
    ) -> Result<usize, Problem> {
        let (name, mut table, mut count) = (sheet.name.clone(), Table::open(sheet, columns)?, 0);
        loop {
            self.pace.reach((self.files_read as f64 + table.progress()) / self.file_count as f64);
            for _ in 0..self.pace.pause().await {
                let Some(row) = table.next_row(skipped)? else {
                    return if count > 0 { Ok(count) } else { Err(no_rows(&name, skipped)) };
                };
                let before = skipped.count();
                take(&row, skipped)?;
                count += usize::from(skipped.count() == before);
            }
        }
    }

    fn time_column(&self) -> TimeColumn {
        TimeColumn::new(self.zone.clone(), self.date_order)
    }

    fn resolve(&mut self, column: TimeColumn) -> Result<Times, Problem> {
        let times = column.resolve()?;
        self.imported.has_dates |= times.zone.is_some();
        self.imported.questions.extend(times.doubt());
        Ok(times)
    }

    /// Later files are read in the zone that the writes state, so that their times line up.
    fn keep_zone(&mut self, writes: &Times) {
        self.zone = self.zone.take().or(writes.zone.clone().filter(|zone| zone.name.is_some()));
    }

    fn account(&mut self, name: &str, kind: FileKind, used: usize, skipped: &Skipped) {
        self.imported.rows_used += used;
        self.imported.rows_skipped += skipped.count();
        self.note(say!(
            "Read {name} as {kind}: used {rows} and skipped {skipped}.",
            "{name} 按 {kind} 读取：使用了 {rows}，跳过 {skipped} 行。",
            name,
            kind = kind.label(),
            rows = Counted(used, ["row", "rows", "行"]),
            skipped = skipped.count()
        ));
        self.imported.notes.extend(skipped.reasons());
    }

    fn note(&mut self, note: Message) {
        self.imported.notes.push(note);
    }

    fn ask(&mut self, question: Message) {
        self.imported.questions.push(question);
    }
}

async fn import(
    sources: Vec<Source>,
    mut target: ImportTarget,
    mut context: ImportContext,
) -> Result<(Document, Imported), Problem> {
    let (mut log, mut views, mut lags, mut pasted) = (None::<LogReader>, None::<Views>, Vec::new(), Vec::new());
    let (mut names, mut rate_sheets, earlier) = (Vec::new(), Vec::new(), target.earlier.clone());
    let earlier_views = earlier.as_deref().and_then(Views::unpack);
    if let Some(Ok((_, zone))) = &earlier_views {
        context.zone = context.zone.take().or(zone.clone());
    }
    for source in sources {
        let (bytes, name) = (source.bytes()?, source.name);
        let sheet = Sheet::take(&name, bytes)?;
        if sheet.is_cut_short() {
            return Err(sheet.cut_short());
        }
        let kind = FileKind::of(&sheet).map_or_else(|| FileKind::of_unknown(&sheet), Ok)?;
        match kind {
            FileKind::Settings => pasted.push(sheet),
            FileKind::Lag => lags.push(sheet),
            FileKind::Rates => rate_sheets.push(sheet),
            FileKind::Log => {
                let reader = log.get_or_insert_with(|| LogReader::new(context.time_column(), target.first_project()));
                reader.read(sheet, &context).await?
            }
            view => views.get_or_insert_default().read(sheet, view, &mut context).await?,
        }
        names.extend((kind != FileKind::Settings).then_some(name));
        context.files_read += usize::from(!matches!(kind, FileKind::Lag | FileKind::Rates));
    }

    let has_writes = log.is_some() || views.is_some();
    let mut rows = match (log, views) {
        (Some(_), Some(_)) => {
            let cause = say!(
                "A write log cannot be combined with MaxCompute's views.",
                "写入日志不能与 MaxCompute 视图合并导入。"
            );
            return Err(
                Problem::new(cause).hint(say!("Import either the write log or the views.", "请只导入其中一种。"))
            );
        }
        (Some(log), None) => Some(target.replay(ImportedData::of(log.finish(&mut context)?), &[], &mut context)?),
        (None, Some(mut views)) => {
            if let Some((earlier, _)) = earlier_views.transpose()? {
                views.keep_earlier(earlier, &mut context)?;
            }
            let (log, declared) = assemble::assemble(&views, |name| target.is_answered(name), &mut context)?;
            Some(target.replay(log, &declared, &mut context)?)
        }
        (None, None) => (!lags.is_empty() || !rate_sheets.is_empty())
            .then(|| earlier.as_deref().cloned().unwrap_or_else(|| ImportedData::of(WriteLog::new(Vec::new(), &[])))),
    };
    if let Some(rows) = &mut rows {
        let earlier_zone = earlier.as_ref().and_then(|earlier| Zone::parse(earlier.zone.as_ref()?).ok());
        context.zone = context.zone.take().or(earlier_zone.clone());
        // Writes that were imported before stay on their clock, whichever zone these files are read in.
        let clock = earlier_zone.filter(|_| !has_writes && rows.writes.origin.is_some());
        rows.rates = earlier.iter().flat_map(|earlier| &earlier.rates).cloned().collect();
        rates::import(rate_sheets, rows, clock.as_ref(), &mut target, &mut context).await?;
        rows.lag = lag::import(lags, earlier.as_deref(), rows.origin(), &mut context).await?;
        rows.zone = clock.or(context.zone.clone()).and_then(|zone| zone.name);
    }
    if !pasted.is_empty() {
        settings::import(&pasted, &mut target, &mut context)?;
    }
    let document = target.finish(rows, &names, &mut context)?;
    Ok((document, context.imported))
}
