//! Users' exports into a scenario of any lab.

use serde::{Deserialize, Serialize};

use super::Lab;
use crate::base::{Message, Problem, Script, Setting, Text, encoding};
use crate::import::table::{Skipped, TimeOptions};
use crate::import::{Claim, ImportJob, Sample, Source, no_rows, read_target};
use crate::labs::{join, recovery, replication};
use crate::scenario::{Document, Node, Patch, Root, embedded};

/// One lab's way from files to a scenario.
struct Importer {
    lab: Lab,
    /// What it reads, for a user whose file is none of these.
    formats: Text,
    claim: fn(&Sample) -> Claim,
    start: fn(Vec<Source>, Document, &ImportOptions) -> Result<ImportJob, Problem>,
    /// The changes that mark a scenario's settings as unconfirmed.
    as_guesses: fn(&Node) -> Vec<Patch>,
}

/// Traces and manifests are claimed first, since they may hold the SQL or the settings that another importer looks for.
static IMPORTERS: [Importer; 3] = [
    Importer {
        lab: Lab::Recovery,
        formats: recovery::import::FORMATS,
        claim: recovery::import::claim,
        start: |sources, into, options| {
            recovery::import::start(sources, into, Document::new(Lab::Recovery.blank()), &options.traces)
        },
        as_guesses: |_| Vec::new(),
    },
    Importer {
        lab: Lab::Replication,
        formats: replication::import::FORMATS,
        claim: replication::import::claim,
        start: |sources, into, options| replication::import::start(sources, into, &options.times),
        as_guesses: replication::import::as_guesses,
    },
    Importer {
        lab: Lab::Join,
        formats: join::import::FORMATS,
        claim: join::import::claim,
        start: |sources, into, options| join::import::start(sources, into, &options.keys),
        as_guesses: |_| Vec::new(),
    },
];

impl Importer {
    fn of(lab: Lab) -> Option<&'static Self> {
        IMPORTERS.iter().find(|importer| importer.lab == lab)
    }
}

/// What only the user knows about the files of an import.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ImportOptions {
    pub times: TimeOptions,
    pub keys: join::KeyOptions,
    pub traces: recovery::TraceOptions,
}

impl ImportOptions {
    /// The lab that the user must mean, having named a key's column or an export's shape.
    fn lab(&self) -> Option<Lab> {
        (self.keys.column.is_some() || self.keys.shape.is_some()).then_some(Lab::Join)
    }
}

/// The files of one import, with each workbook opened into its sheets.
pub struct Exports {
    sources: Vec<Source>,
    notes: Vec<Message>,
}

impl Exports {
    pub fn new(files: Vec<Source>) -> Result<Self, Problem> {
        let mut exports = Self { sources: Vec::new(), notes: Vec::new() };
        for file in files {
            // A workbook is a zip archive, which an importer may claim whole.
            if !file.is_workbook() || owner(&file, None).is_some() {
                exports.sources.push(file);
                continue;
            }
            let name = file.name.clone();
            let is_archive = name.to_ascii_lowercase().ends_with(".zip");
            let sheets = file.sheets().map_err(|problem| if is_archive { unknown(&file) } else { problem })?;
            let (mut known, mut others): (Vec<_>, Vec<_>) =
                sheets.into_iter().partition(|sheet| owner(sheet, None).is_some());
            if others.is_empty() && known.is_empty() {
                return Err(no_rows(&name, &Skipped::default()));
            } else if known.is_empty() {
                known.push(others.remove(0));
            }
            exports.sources.extend(known);
            exports.notes.extend(others.iter().map(|sheet| {
                say!(
                    "Left out {name}: its columns match no export that Drillboard knows.",
                    "未导入 {name}：它的列与已知的导出格式都不匹配。",
                    name = sheet.name
                )
            }));
        }
        Ok(exports)
    }

    /// The lab that the files are for: the one that knows them by their columns, or else the one at hand.
    pub fn lab(&self, at_hand: Option<Lab>, options: &ImportOptions) -> Lab {
        let at_hand = at_hand.or(options.lab());
        let known = self.sources.first().filter(|_| options.lab().is_none()).and_then(|source| owner(source, at_hand));
        known.or(at_hand).unwrap_or(Lab::ALL[0])
    }

    /// With no scenario to import into, it starts one.
    pub fn import(mut self, into: Option<Document>, options: &ImportOptions) -> Result<ImportJob, Problem> {
        let target = into.as_ref().map(|document| read_target(document, |root| Ok(root.lab()))).transpose()?;
        let lab = self.lab(target, options);
        if let Some(target) = target.filter(|target| *target != lab) {
            return Err(other_lab(lab, target));
        }
        let importer = Importer::of(lab);
        let is_read =
            |source: &Source| importer.is_some_and(|importer| (importer.claim)(&Sample::of(source)) != Claim::No);
        if let Some(source) = self.sources.iter().find(|source| !is_read(source)) {
            return Err(owner(source, None).map_or_else(|| unknown(source), |own| other_lab(own, lab)));
        }
        let importer = importer.ok_or_else(|| problem!("There is no file to import.", "没有可导入的文件。"))?;
        let into = into.unwrap_or_else(|| Document::new(lab.blank()));
        let job = (importer.start)(self.sources, into, options)?;
        Ok(Script::new(|pace| async move {
            pace.expect(1, 1.0);
            let (document, mut imported) = pace.finish(job).await?;
            imported.notes.append(&mut self.notes);
            Ok((document, imported))
        }))
    }

    /// An example that files are to be added to. Its settings are not the user's, so they become guesses.
    pub fn adopt(example: &Document) -> Result<Document, Problem> {
        let guesses = |root: &Root| Ok(Importer::of(root.lab()).map(|importer| (importer.as_guesses)(root)));
        example.changed(&read_target(example, guesses)?.unwrap_or_default())
    }

    /// Takes the scenario or the report, if there is one, out of files that were dropped together.
    pub fn take_scenario(sources: &mut Vec<Source>) -> Result<Option<Document>, Problem> {
        let is_scenario = |source: &mut Source| {
            let start = encoding::decode(&source.start()[..source.start().len().min(20_000)]).unwrap_or_default();
            let is_header =
                |line: &str| line.split_once('=').is_some_and(|(key, _)| matches!(key.trim(), "format" | "kind"));
            source.name.to_ascii_lowercase().ends_with(".toml")
                || embedded::is_page(&start)
                // A manifest may hold a program's settings, with lines such as `format = json`.
                || (start.lines().any(is_header) && recovery::import::claim(&Sample::of(source)) == Claim::No)
        };
        match &sources.extract_if(.., is_scenario).collect::<Vec<_>>()[..] {
            [] => Ok(None),
            [scenario] => Document::from_bytes(&scenario.bytes()?).map(Some),
            _ => Err(problem!("Open one scenario at a time.", "一次只能打开一个场景。")),
        }
    }
}

/// The lab whose importer is sure of the file.
fn owner(source: &Source, likeliest: Option<Lab>) -> Option<Lab> {
    let sample = Sample::of(source);
    let mut importers = likeliest.and_then(Importer::of).into_iter().chain(&IMPORTERS);
    importers.find(|importer| (importer.claim)(&sample) == Claim::Sure).map(|importer| importer.lab)
}

fn other_lab(lab: Lab, target: Lab) -> Problem {
    let cause = say!(
        "This export is for the {lab} lab, and the scenario is for the {target} lab.",
        "这份导出数据属于“{lab}”实验室，而场景属于“{target}”实验室。",
        lab = lab.name(),
        target = target.name()
    );
    let hint = say!("Import it alone, into a new scenario.", "请把它单独导入新的场景。");
    Problem::new(cause).hint(hint).asking(Setting::Target)
}

fn unknown(source: &Source) -> Problem {
    let formats = IMPORTERS.iter().map(|importer| {
        say!("{lab}: {formats}.", "{lab}：{formats}。", lab = importer.lab.name(), formats = importer.formats)
    });
    let opening = say!(
        "These can be imported. A table may be CSV, xlsx or a console's output.",
        "可以导入以下数据，其中表格可以是 CSV、xlsx 或控制台输出。"
    );
    Problem::new(Sample::of(source).describe()).hint(formats.fold(opening, Message::then))
}
