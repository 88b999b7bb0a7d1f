//! Imports a query's run and DDL into a join scenario, and a database's exports into one of its tables.

mod checks;
mod counts;
mod ddl;
mod evidence;
mod explain;
mod format;
mod nodes;
mod run;
mod spark;
mod statistics;
mod target;

use serde::{Deserialize, Serialize};

use self::counts::KeyCounts;
use self::evidence::Evidence;
use self::format::ExportFormat;
use self::nodes::NodeRows;
use self::statistics::PgStats;
use self::target::TargetTable;
use super::Side;
use super::data::Packed;
use super::scenario::Rest;
use crate::base::{Counted, Message, Pace, Problem, Script, Text, excerpt, list};
use crate::import::table::{Sheet, Skipped};
use crate::import::{Claim, ImportJob, Imported, Sample, Source, no_rows};
use crate::scenario::Document;

/// What only the user knows about an export of keys.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct KeyOptions {
    /// Without it, the keys go to the left table, or to the one that an imported run lacks keys for.
    pub side: Option<Side>,
    pub column: Option<String>,
    /// The table's total number of rows, as the user typed it.
    pub rows: Option<String>,
    pub shape: Option<Shape>,
    pub key_type: Option<String>,
    /// The id of a query in an event log.
    pub query: Option<u64>,
    /// The number of a join in that query, or in a plan.
    pub join: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Shape {
    Statistics,
    Counts,
    Rows,
    Nodes,
}

impl Shape {
    pub const ALL: [Self; 4] = [Self::Statistics, Self::Counts, Self::Rows, Self::Nodes];

    pub fn label(self) -> Text {
        match self {
            Self::Statistics => Text("statistics (pg_stats)", "统计信息（pg_stats）"),
            Self::Counts => Text("key counts", "键计数"),
            Self::Rows => Text("raw rows", "原始数据行"),
            Self::Nodes => Text("rows per node", "各节点行数"),
        }
    }
}

/// A table's keys, as an export describes them.
#[derive(Default)]
struct ExportedKeys {
    named: Packed,
    /// The keys that the export does not name.
    rest: Option<Rest>,
    is_estimate: bool,
    table: Option<String>,
    column: Option<String>,
}

pub(crate) const FORMATS: Text = Text(
    "a Spark event log; EXPLAIN PERFORMANCE or EXPLAIN ANALYZE of GaussDB; CREATE TABLE statements; key counts with the columns key and count; pg_stats; raw rows; rows per node",
    "Spark 事件日志；GaussDB 的 EXPLAIN PERFORMANCE 或 EXPLAIN ANALYZE；CREATE TABLE 语句；含 key、count 两列的键计数；pg_stats；原始数据行；各节点行数",
);

/// Any table can be read as raw rows.
pub(crate) fn claim(sample: &Sample) -> Claim {
    if evidence::is_known(sample) {
        return Claim::Sure;
    }
    sample.claim_table(|sheet| if format::is_known(sheet) { Claim::Sure } else { Claim::IfChosen })
}

pub(crate) fn start(sources: Vec<Source>, into: Document, options: &KeyOptions) -> Result<ImportJob, Problem> {
    let (of_query, of_keys): (Vec<_>, Vec<_>) =
        sources.into_iter().partition(|source| evidence::is_known(&Sample::of(source)));
    if of_query.is_empty() {
        let target = TargetTable::new(into, options)?;
        return Ok(Script::new(move |pace| import(of_keys, target, pace)));
    }
    let options = options.clone();
    Ok(Script::new(move |pace| async move {
        let mut imported = Imported { describes_query: true, ..Imported::default() };
        let evidence = Evidence::read(of_query, options.query, &pace, &mut imported.notes).await?;
        let document = run::apply(evidence, into, &options, &mut imported)?;
        if of_keys.is_empty() {
            imported.notes.extend(target::still_to_correct(&document));
            return Ok((document, imported));
        }
        let (document, mut keys) = import(of_keys, TargetTable::new(document, &options)?, pace).await?;
        imported.notes.append(&mut keys.notes);
        imported.questions.append(&mut keys.questions);
        (imported.rows_used, imported.rows_skipped) = (imported.rows_used + keys.rows_used, keys.rows_skipped);
        imported.replaces_work |= keys.replaces_work;
        Ok((document, imported))
    }))
}

/// What has been read from the files so far.
#[derive(Default)]
struct ExportReader {
    counts: KeyCounts,
    statistics: PgStats,
    nodes: NodeRows,
    shapes: Vec<Text>,
    /// The names of the files that hold keys or statistics.
    key_files: Vec<String>,
    key_headings: Option<Vec<String>>,
    skipped: Skipped,
    notes: Vec<Message>,
}

async fn import(sources: Vec<Source>, target: TargetTable, pace: Pace) -> Result<(Document, Imported), Problem> {
    let (mut exports, files) = (ExportReader::default(), sources.len() as f64);
    for (index, source) in sources.into_iter().enumerate() {
        let (bytes, name) = (source.bytes()?, source.name);
        let sheet = Sheet::open(&name, &bytes)?;
        drop(bytes);
        let sheet = if target.is_spark() { sheet.likely_from_spark() } else { sheet };
        let (rows_before, mut skipped) = (exports.rows_read(), Skipped::default());
        let shape = match ExportFormat::of(sheet, &target)? {
            ExportFormat::Statistics(sheet) => {
                exports.statistics.read(sheet, &mut skipped).map(|()| Shape::Statistics)?
            }
            ExportFormat::Nodes(sheet) => exports.nodes.read(sheet, &mut skipped).map(|()| Shape::Nodes)?,
            ExportFormat::Keys { sheet, headings, shape } => {
                if shape == Shape::Rows {
                    exports.notes.push(say!(
                        "Each line under the heading “{heading}” counts as one row. If another column holds counts, rename that column to “count”.",
                        "表头“{heading}”之下的每一行按一行数据计。如果另有一列是计数，请把它的表头改为“count”。",
                        heading = excerpt(&headings.join(", "))
                    ));
                }
                if *exports.key_headings.get_or_insert(headings.clone()) != headings {
                    return Err(problem!(
                        "{name} has a different key column from the earlier files, so it may be from another table.",
                        "{name} 的关联列与之前的文件不同，可能属于另一张表。",
                        name
                    )
                    .hint(say!("Import one table at a time.", "请每次导入一张表。")));
                }
                let mut table = exports.counts.open(sheet, &headings, shape)?;
                while exports.counts.read(&mut table, pace.pause().await, &target, &mut skipped)? {
                    pace.reach((index as f64 + table.progress()) / files);
                }
                shape
            }
        };
        if exports.rows_read() == rows_before {
            return Err(no_rows(&name, &skipped));
        }
        exports.skipped.absorb(skipped);
        exports.shapes.push(shape.label());
        exports.key_files.extend((shape != Shape::Nodes).then_some(name));
        pace.reach((index + 1) as f64 / files);
        pace.pause().await;
    }
    exports.apply(&target)
}

impl ExportReader {
    fn rows_read(&self) -> usize {
        self.statistics.rows_read() + self.counts.rows_read + self.nodes.rows_read()
    }

    fn apply(mut self, target: &TargetTable) -> Result<(Document, Imported), Problem> {
        let keys = match (self.statistics.rows_read() > 0, self.counts.rows_read > 0) {
            (true, true) => {
                let cause = say!("Give a table's statistics or its keys, not both.", "统计信息和键计数只需提供一种。");
                return Err(Problem::new(cause).hint(say!("Import one table at a time.", "请每次导入一张表。")));
            }
            (true, false) => Some(self.statistics.keys(target, &mut self.notes).map_err(|problem| Problem {
                message: self.skipped.gaps().into_iter().fold(problem.message, Message::then),
                ..problem
            })?),
            (false, true) => Some(self.counts.keys(target, &mut self.notes)?),
            (false, false) => None,
        };
        // Only one row of pg_stats describes the key's column.
        let other_columns = self.statistics.rows_read().saturating_sub(1);
        let (rows_used, rows_skipped) = (self.rows_read() - other_columns, self.skipped.count() + other_columns);
        self.shapes.dedup();
        let counts = say!(
            "Read as {shapes}: used {rows} and skipped {skipped}.",
            "按{shapes}读取：使用了 {rows}，跳过 {skipped} 行。",
            shapes = list(&self.shapes),
            rows = Counted(rows_used, ["row", "rows", "行"]),
            skipped = rows_skipped
        );
        let mut notes = [vec![counts], self.skipped.reasons(), self.notes].concat();
        let replaces_work = keys.is_some() && target.has_keys();
        let document = target.change(keys, &self.nodes, &self.key_files.join(", "), &mut notes)?;
        let questions = Vec::from_iter(target.ask_for_size(&self.nodes));
        let describes_query = target.has_run();
        Ok((
            document,
            Imported {
                rows_used,
                rows_skipped,
                notes,
                questions,
                replaces_work,
                describes_query,
                ..Imported::default()
            },
        ))
    }
}
