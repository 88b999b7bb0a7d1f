//! The rows of MaxCompute's four views. A scenario keeps them, so that the next export joins them. `Views` is therefore
//! part of a stored format: the dataset `views`.

use std::collections::{BTreeSet, HashMap};

use serde::{Deserialize, Serialize};

use super::ImportContext;
use super::kind::FileKind;
use crate::base::{Counted, Few, Problem, Text, excerpt, limits, list};
use crate::import::table::{Column, Row, Sheet, Skipped, TimeColumn, Zone};
use crate::labs::replication::datasets::ImportedData;
use crate::scenario::{Rows, Scalar};

const CATALOG: Column =
    Column::optional(&["table_catalog", "task_catalog", "tunnel_catalog", "project_name", "project"]);
const SCHEMA: Column = Column::optional(&["table_schema", "task_schema", "tunnel_schema"]);
const TABLE: Column = Column::required(&["table_name"]);
const CHANGED: Column = Column::optional(&["last_modified_time"]);
const END: Column = Column::required(&["end_time"]);
// `tunnel download` quotes nothing, so `[shop.a,shop.b]` and `ds=20260302,hh=01` each look like two cells.
const OUTPUTS: Column = Column::required(&["output_tables"])
    .listing(|item| item.trim().starts_with(char::is_alphabetic) && item.contains('.'));
const PARTITION: Column = Column::required(&["partition_name"]).listing(|level| level.contains('='));
const SPEC: Column = Column::optional(&["partition_spec"]).listing(|level| level.contains('='));
#[rustfmt::skip]
const TABLES: [Column; 7] = [CATALOG, SCHEMA, TABLE, Column::optional(&["table_type"]), Column::optional(&["is_partitioned"]), Column::nullable(&["data_length"]), CHANGED];
#[rustfmt::skip]
const PARTITIONS: [Column; 6] = [CATALOG, SCHEMA, TABLE, PARTITION, CHANGED, Column::required(&["data_length"])];
#[rustfmt::skip]
const TASKS: [Column; 6] = [CATALOG, SCHEMA, Column::optional(&["status"]), END, OUTPUTS, Column::required(&["output_bytes"])];
#[rustfmt::skip]
const TUNNELS: [Column; 8] = [CATALOG, SCHEMA, Column::optional(&["session_id"]), Column::required(&["operate_type"]), Column::required(&["object_name"]),
    SPEC, Column::required(&["data_size"]), END];

const VIEWS: [FileKind; 4] = [FileKind::Tables, FileKind::Partitions, FileKind::Tasks, FileKind::Tunnels];
/// The index of the first history among them.
const HISTORIES: usize = 2;

/// Where a query's result is cut off by default.
const SCREENFUL: usize = 10_000;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Views {
    /// Each table's project and name, as first spelled. A row's `table` is an index into this list.
    pub names: Vec<TableName>,
    /// The rows of each of `VIEWS`.
    pub facts: [Vec<ViewRow>; 4],
    #[serde(skip)]
    numbers: HashMap<String, u32>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct TableName {
    pub project: String,
    pub table: String,
}

/// One row: a table or a partition and its size, or a write and what it wrote.
#[derive(Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct ViewRow {
    pub table: u32,
    pub partition: String,
    /// Nanoseconds since 1970, on the wall clock.
    pub at: Option<i64>,
    /// A partitioned table has no size of its own.
    pub bytes: Option<u64>,
    /// Whether `bytes` is an equal share of the output of a task that wrote several tables.
    pub is_share: bool,
}

/// Reads the rows of one file. Their times can be interpreted only once all of them have been seen.
struct ViewReader<'a> {
    views: &'a mut Views,
    facts: Vec<ViewRow>,
    times: TimeColumn,
    /// For each time, the range of `facts` that has it.
    timed: Vec<std::ops::Range<usize>>,
    /// The session of each row of an upload.
    sessions: Vec<String>,
}

impl Views {
    /// MaxCompute ignores the case of project and table names.
    fn number(&mut self, project: &str, table: &str) -> u32 {
        *self.numbers.entry([project, "\0", table].concat().to_ascii_lowercase()).or_insert_with(|| {
            self.names.push(TableName { project: project.into(), table: table.into() });
            self.names.len() as u32 - 1
        })
    }

    pub async fn read(&mut self, sheet: Sheet, kind: FileKind, context: &mut ImportContext) -> Result<(), Problem> {
        let (name, mut skipped) = (sheet.name.clone(), Skipped::default());
        let times = context.time_column();
        let mut reader = ViewReader { views: self, facts: Vec::new(), times, timed: Vec::new(), sessions: Vec::new() };
        let used = match kind {
            FileKind::Tables => {
                context.rows(sheet, &TABLES, &mut skipped, |row, skipped| reader.table(row, skipped)).await
            }
            FileKind::Partitions => {
                context.rows(sheet, &PARTITIONS, &mut skipped, |row, _| reader.partition(row)).await
            }
            FileKind::Tasks => {
                context.rows(sheet, &TASKS, &mut skipped, |row, skipped| reader.task(row, skipped)).await
            }
            _ => context.rows(sheet, &TUNNELS, &mut skipped, |row, skipped| reader.upload(row, skipped)).await,
        }?;
        let view = VIEWS.iter().position(|view| *view == kind).expect("only views are read here");
        context.account(&name, kind, used, &skipped);
        if used + skipped.count_of_data() == SCREENFUL {
            context.ask(say!(
                "{name} has exactly 10,000 rows, which is where a query's result is cut off. Is it complete?",
                "{name} 恰好有 10,000 行，正是查询结果的截断上限。数据是否完整？",
                name
            ));
        }
        let ViewReader { mut facts, times, timed, sessions, .. } = reader;
        let times = context.resolve(times)?;
        if view >= HISTORIES {
            context.keep_zone(&times);
        }
        for (range, wall) in timed.into_iter().zip(times.walls) {
            facts[range].iter_mut().for_each(|fact| fact.at = Some(wall));
        }
        self.add(view, if kind == FileKind::Tunnels { by_session(facts, &sessions) } else { facts }, context);
        Ok(())
    }

    /// Exports of a history overlap, so a write that is there already is not added again.
    fn add(&mut self, view: usize, mut facts: Vec<ViewRow>, context: &mut ImportContext) {
        let (mut there, count) = (HashMap::<_, usize>::new(), facts.len());
        self.facts[view].iter().filter(|_| view >= HISTORIES).for_each(|fact| *there.entry(fact).or_default() += 1);
        facts.retain(|fact| there.get_mut(fact).filter(|left| **left > 0).map(|left| *left -= 1).is_none());
        if facts.len() < count {
            context.note(say!(
                "Two exports of {view} overlap in {writes}, which count once.",
                "两份 {view} 有 {writes}重叠，只计一次。",
                view = VIEWS[view].label(),
                writes = Counted(count - facts.len(), ["write", "writes", "次写入"])
            ));
        }
        self.facts[view].extend(facts);
    }

    /// Encodes the views in postcard, followed by the name of the time zone if it has one.
    pub fn pack(&self, zone: &Zone) -> Vec<u8> {
        let mut bytes = postcard::to_allocvec(self).expect("views are plain data");
        bytes.extend(zone.name.iter().flat_map(|name| name.bytes()));
        bytes
    }

    pub fn unpack(data: &ImportedData) -> Option<Result<(Self, Option<Zone>), Problem>> {
        let unpacked = data.has_views().then(|| postcard::take_from_bytes(&data.views))?;
        let zone = |name| Zone::parse(str::from_utf8(name).ok().filter(|name| !name.is_empty())?).ok();
        Some(unpacked.map(|(views, name)| (views, zone(name))).map_err(|_| Rows::damaged()))
    }

    /// Adds what the scenario held. Histories add up, but an inventory replaces the earlier one of its projects.
    pub fn keep_earlier(&mut self, earlier: Self, context: &mut ImportContext) -> Result<(), Problem> {
        let mut joined = Vec::new();
        for (view, facts) in earlier.facts.into_iter().enumerate() {
            let listed = self.facts[view].iter().filter(|_| view < HISTORIES);
            let covered: BTreeSet<_> =
                listed.map(|fact| self.names[fact.table as usize].project.to_ascii_lowercase()).collect();
            let (mut kept, mut replaced) = (Vec::new(), BTreeSet::new());
            for fact in facts {
                let TableName { project, table } = earlier.names.get(fact.table as usize).ok_or_else(Rows::damaged)?;
                match covered.contains(&project.to_ascii_lowercase()) {
                    true => _ = replaced.insert(project),
                    false => kept.push(ViewRow { table: self.number(project, table), ..fact }),
                }
            }
            if !replaced.is_empty() {
                let (view, names) = (VIEWS[view].label(), Few(replaced.into_iter().collect()));
                context.note(say!(
                    "This replaces the earlier {view} of {names}.",
                    "{names} 之前导入的 {view} 已被取代。",
                    view,
                    names
                ));
            }
            joined.extend((!kept.is_empty()).then_some(VIEWS[view].label()));
            self.add(view, kept, context);
        }
        if !joined.is_empty() {
            context.note(say!(
                "Combined with the views that were imported before: {views}.",
                "已与之前导入的 {views} 合并。",
                views = list(&joined)
            ));
        }
        Ok(())
    }
}

/// Merges the blocks of each upload session into one write, with the sum of their bytes and the time of the last.
fn by_session(blocks: Vec<ViewRow>, sessions: &[String]) -> Vec<ViewRow> {
    let (mut writes, mut places) = (Vec::<ViewRow>::new(), HashMap::new());
    for (block, session) in blocks.into_iter().zip(sessions) {
        let place = *places.entry((session, block.table, block.partition.clone())).or_insert(writes.len());
        match writes.get_mut(place).filter(|_| !session.is_empty()) {
            Some(write) => {
                write.at = write.at.max(block.at);
                write.bytes = write.bytes.zip(block.bytes).map(|(a, b)| a.saturating_add(b));
            }
            None => writes.push(block),
        }
    }
    writes
}

/// `ds='20260301', hh='01'` as `PARTITIONS` writes it: `ds=20260301/hh=01`.
fn partition_name(spec: &str) -> String {
    let parts = spec.split([',', '/']).filter(|part| !part.trim().is_empty()).map(|part| match part.split_once('=') {
        Some((key, value)) => format!("{}={}", key.trim().to_ascii_lowercase(), value.trim().trim_matches(['\'', '"'])),
        None => part.trim().into(),
    });
    parts.collect::<Vec<_>>().join("/")
}

impl ViewReader<'_> {
    /// `name` may begin with its project, and a schema. Older views have `odps` for the catalog and the project for
    /// the schema.
    fn table_of<const N: usize>(&mut self, row: &Row<N>, name: &str, may_be_qualified: bool) -> Result<u32, Problem> {
        let [catalog, schema] = [row.cells[0], row.cells[1]];
        let is_older =
            catalog.is_empty() || (catalog.eq_ignore_ascii_case("odps") && !["", "default"].contains(&schema));
        let (project, schema, table) =
            match name.splitn(if may_be_qualified { 3 } else { 1 }, '.').collect::<Vec<_>>()[..] {
                [project, schema, table] => (project, schema, table),
                [project, table] => (project, "", table),
                _ if is_older => (schema, "", name),
                _ => (catalog, schema, name),
            };
        if project.is_empty() {
            let cause = say!(
                "No project is named for the table “{name}”.",
                "表“{name}”没有注明所属项目。",
                name = excerpt(name)
            );
            let hint = say!(
                "Export the view's catalog and schema columns too.",
                "请同时导出该视图的 catalog 和 schema 两列。"
            );
            return Err(row.blame(0, Problem::new(cause).hint(hint)));
        }
        limits::WRITES.check(self.facts.len() as f64)?;
        Ok(match schema.is_empty() || schema.eq_ignore_ascii_case("default") {
            true => self.views.number(project, table),
            false => self.views.number(project, &format!("{schema}.{table}")),
        })
    }

    /// Gives the time in `column` to the last `facts` rows that were added.
    fn stamp<const N: usize>(&mut self, row: &Row<N>, column: usize, facts: usize) -> Result<(), Problem> {
        self.timed.push(self.facts.len() - facts..self.facts.len());
        self.times.push(row.cells[column], row).map_err(|problem| row.blame(column, problem))
    }

    fn table(&mut self, row: &Row<7>, skipped: &mut Skipped) -> Result<(), Problem> {
        let [_, _, name, kind, is_partitioned, _, changed] = row.cells;
        match kind.to_ascii_uppercase().as_str() {
            "VIRTUAL_VIEW" | "VIEW" => row.skip(skipped, Text("a view holds no data", "视图不存放数据")),
            "EXTERNAL_TABLE" => {
                row.skip(skipped, Text("an external table's data lies elsewhere", "外部表的数据存放在别处"))
            }
            _ => {
                let is_partitioned = match is_partitioned.to_ascii_lowercase().as_str() {
                    "" | "0" | "f" | "n" | "no" | "否" => false,
                    "1" | "t" | "y" | "yes" | "是" => true,
                    word => bool::parse(word).map_err(|problem| row.blame(4, problem))?,
                };
                let (table, bytes) = (self.table_of(row, name, false)?, bytes(row, 5)?.filter(|_| !is_partitioned));
                self.facts.push(ViewRow { table, bytes, ..ViewRow::default() });
                if !changed.is_empty() {
                    self.stamp(row, 6, 1)?;
                }
            }
        }
        Ok(())
    }

    fn partition(&mut self, row: &Row<6>) -> Result<(), Problem> {
        let table = self.table_of(row, row.cells[2], false)?;
        let partition = partition_name(row.cells[3]);
        self.facts.push(ViewRow { table, partition, bytes: bytes(row, 5)?, ..ViewRow::default() });
        if row.cells[4].is_empty() { Ok(()) } else { self.stamp(row, 4, 1) }
    }

    fn task(&mut self, row: &Row<6>, skipped: &mut Skipped) -> Result<(), Problem> {
        let names = row.cells[4].split([',', '[', ']']).map(|name| name.trim().trim_matches(['"', '\'', '`']));
        let names: Vec<_> = names.filter(|name| !name.is_empty()).collect();
        if row.has(2) && !row.cells[2].eq_ignore_ascii_case("terminated") {
            row.skip(skipped, Text("the task did not succeed", "任务未成功"));
        } else if names.is_empty() {
            row.skip(skipped, Text("the task wrote no table", "任务没有写表"));
        } else {
            let (all, count) = (bytes(row, 5)?.unwrap_or(0), names.len() as u64);
            for (index, name) in (0..).zip(&names) {
                let (table, bytes) =
                    (self.table_of(row, name, true)?, Some(all / count + u64::from(index < all % count)));
                self.facts.push(ViewRow { table, bytes, is_share: count > 1, ..ViewRow::default() });
            }
            self.stamp(row, 3, names.len())?;
        }
        Ok(())
    }

    fn upload(&mut self, row: &Row<8>, skipped: &mut Skipped) -> Result<(), Problem> {
        let [_, _, session, operation, name, partition, ..] = row.cells;
        if !["UPLOADLOG", "STORAGEAPIWRITE"].iter().any(|write| operation.eq_ignore_ascii_case(write)) {
            row.skip(skipped, Text("the operation writes no table", "该操作不写表"));
            return Ok(());
        }
        let table = self.table_of(row, name, true)?;
        self.facts.push(ViewRow {
            table,
            partition: partition_name(partition),
            bytes: bytes(row, 6)?,
            ..ViewRow::default()
        });
        self.sessions.push(session.into());
        self.stamp(row, 7, 1)
    }
}

fn bytes<const N: usize>(row: &Row<N>, column: usize) -> Result<Option<u64>, Problem> {
    let cell = Some(row.cells[column]).filter(|cell| !cell.is_empty());
    cell.map(|cell| row.size(cell).map(|size| size.0 as u64).map_err(|problem| row.blame(column, problem))).transpose()
}
