//! The table that an import changes, and the patches that change it.

use toml_edit::{Array, InlineTable, Value};

use super::nodes::NodeRows;
use super::{ExportedKeys, KeyOptions, run};
use crate::base::{Counted, Lower, Message, Path, Problem, Setting, excerpt, lang, limits};
use crate::import::{read_target, table};
use crate::lab::{Metadata, Model};
use crate::labs::join::data::{Packed, named_keys};
use crate::labs::join::datasets::ImportedData;
use crate::labs::join::key::{KeyType, Type};
use crate::labs::join::scenario::{Dbms, Design, Rest, Scenario, TableFields};
use crate::labs::join::{JoinLab, Side, name};
use crate::scenario::{Document, Node, Patch, Rows, Section};

/// More keys than this are packed, and cannot be edited one by one.
const MOST_LISTED: usize = 200;

pub(super) struct TargetTable {
    pub options: KeyOptions,
    pub side: Side,
    /// The table's total number of rows, if the user gave it.
    pub rows: Option<u64>,
    /// The rows that an imported run had on this side.
    pub rows_in_run: Option<u64>,
    document: Document,
    scenario: Scenario,
    /// `None` if the import must guess the type.
    key_type: Option<KeyType>,
    /// The cluster is a placeholder.
    is_new: bool,
}

impl TargetTable {
    pub fn new(document: Document, options: &KeyOptions) -> Result<Self, Problem> {
        let (scenario, is_new) = read_target(&document, |root| Ok((Scenario::from_node(root)?, is_blank(root))))?;
        let observed = scenario.observed.join.and_then(|_| JoinLab::design(&document.parse().ok()?).ok()?.observed);
        let side = options.side.or_else(|| Some(observed.as_ref()?.side_to_count())).unwrap_or_default();
        let rows_in_run = observed.map(|observed| observed.join().inputs[side].rows);
        let stated = (!has_blank_tables(&scenario)).then_some(&scenario.table(side).key_type);
        let key_type = options.key_type.as_ref().or(stated);
        let rows = options.rows.as_deref().map(str::trim).map(table::count).transpose()?;
        let key_type = key_type.map(|text| KeyType::parse(text)).transpose()?;
        Ok(Self { options: options.clone(), side, rows, rows_in_run, document, scenario, key_type, is_new })
    }

    fn table(&self) -> &TableFields {
        self.scenario.table(self.side)
    }

    pub fn table_name(&self, side: Side) -> Option<&str> {
        self.scenario.table(side).name.as_ref().map(|name| name.0.as_str())
    }

    pub fn column(&self) -> Option<&str> {
        self.table().column.as_ref().map(|name| name.0.as_str())
    }

    /// Whether the table has keys of its own. The unnamed keys of a placeholder table do not count.
    pub fn has_keys(&self) -> bool {
        self.table().has_own_keys()
    }

    pub fn has_run(&self) -> bool {
        self.scenario.observed.join.is_some()
    }

    pub fn is_spark(&self) -> bool {
        self.scenario.cluster.engine == Dbms::Spark
    }

    /// Whether a column of the key can hold the empty string, as a number cannot.
    pub fn may_be_empty(&self, column: usize) -> bool {
        let column = self.key_type.as_ref().and_then(|key_type| key_type.0.get(column));
        column.is_none_or(|column| column.coerce("").is_ok())
    }

    pub fn key_columns(&self) -> usize {
        self.key_type.as_ref().map_or(1, |key_type| key_type.0.len())
    }

    pub fn check_value(&self, value: &str) -> Result<(), Problem> {
        let coerced = match &self.key_type {
            Some(key_type) => key_type.coerce(value),
            None => Type::Text.coerce(value),
        };
        let hint = || say!("Give the key's real type.", "请给出键的实际类型。");
        coerced.map(drop).map_err(|problem| problem.hint(hint()).asking(Setting::KeyType))
    }

    pub fn change(
        &self,
        keys: Option<ExportedKeys>,
        nodes: &NodeRows,
        source: &str,
        notes: &mut Vec<Message>,
    ) -> Result<Document, Problem> {
        let (mut document, mut patches) = (self.document.clone(), Vec::new());
        let has_keys = keys.is_some();
        if let Some(keys) = keys {
            self.check_column(&keys)?;
            notes.push(self.describe(&keys));
            patches.extend(self.type_patches(&keys, notes));
            patches.extend(self.table_patches(&keys, notes));
            // Better keys describe the same timed run, so its work must be measured anew.
            patches.push(Patch::remove(Path::of("observed.work")));
            patches.extend(self.store(keys.named, source, &mut document)?);
            // With the user's keys in it, the scenario should not keep an example's title.
            if self.scenario.title.as_deref().is_none_or(is_example) {
                patches.push(Patch::set_text(Path::of("title"), source));
            }
        }
        if nodes.rows_read() > 0 {
            patches.extend(self.node_patches(nodes, notes)?);
        }
        document.apply(&patches)?;
        if has_keys && !self.has_run() && self.options.key_type.is_none() {
            self.declare(&mut document, notes)?;
        }
        notes.extend(still_to_correct(&document));
        Ok(document)
    }

    /// Applies earlier DDL to the table that the import has just named. A placeholder table takes the same key type.
    fn declare(&self, document: &mut Document, notes: &mut Vec<Message>) -> Result<(), Problem> {
        let Ok(scenario) = document.parse().and_then(|root| Scenario::from_node(&root)) else { return Ok(()) };
        let side = self.side;
        let mut changes = run::declared(&stored_data(document, &scenario)?.tables, &scenario, side, notes);
        let key_type =
            changes.iter().find(|change| change.path == side.path("key_type") && has_blank_tables(&self.scenario));
        changes.extend(key_type.map(|change| Patch { path: side.other().path("key_type"), ..change.clone() }));
        document.apply(&changes)
    }

    /// Keys of another column would give the run's hot keys false names.
    fn check_column(&self, keys: &ExportedKeys) -> Result<(), Problem> {
        let columns =
            keys.column.as_deref().zip(self.column()).filter(|_| self.has_run() && self.options.column.is_none());
        let Some((theirs, ours)) = columns.filter(|(theirs, ours)| !name::is_same(theirs, ours)) else { return Ok(()) };
        let cause = say!(
            "These are keys of {theirs}, but the {side} is joined on {ours}.",
            "这些键属于 {theirs}，而{side}的关联列是 {ours}。",
            theirs = excerpt(theirs),
            side = Lower(self.side.label()),
            ours = excerpt(ours)
        );
        let hint = say!(
            "Choose the other table, or name the column if it is the same one.",
            "请改选另一张表；如果确实是同一列，请指明列名。"
        );
        Err(Problem::new(cause).hint(hint).asking(Setting::Column))
    }

    fn node_patches(&self, nodes: &NodeRows, notes: &mut Vec<Message>) -> Result<Vec<Patch>, Problem> {
        let (side, size) = (self.side, self.scenario.cluster.nodes.min(limits::NODES.most as u64) as usize);
        if self.is_spark() {
            return Ok(vec![self.partition_patch(nodes, size, notes)?]);
        }
        let rows = nodes.rows(if self.is_new { 0 } else { size })?;
        let mut patches = vec![observe(side, &rows)];
        if rows.len() > nodes.rows_read() {
            notes.push(say!(
                "The export lists {listed} of {count} nodes. GROUP BY prints no row for an empty node, so the others hold 0 rows. If the cluster has another size, correct it and import again.",
                "导出数据只列出了 {count} 个节点中的 {listed} 个。GROUP BY 不输出空节点，因此其余节点按 0 行计。如果集群节点数不对，请修改后重新导入。",
                listed = nodes.rows_read(),
                count = rows.len()
            ));
        }
        if rows.len() != size {
            patches.push(Patch::set(Path::of("cluster.nodes"), rows.len().to_string()));
            notes.push(say!(
                "The cluster now has {count} nodes, as the export has.",
                "集群节点数已按导出数据改为 {count}。",
                count = rows.len()
            ));
        }
        // The other table's export did not list the nodes that this one adds.
        let other = self.scenario.table(side.other()).observed_rows.clone();
        if let Some(mut other) = other.filter(|other| other.len() == size && size < rows.len()) {
            other.resize(rows.len(), 0);
            patches.push(observe(side.other(), &other));
        }
        if self.is_new && nodes.are_partitions {
            patches.push(Patch::set_text(Path::of("cluster.engine"), "spark"));
        }
        Ok(patches)
    }

    /// Spark reads a table in other partitions than the join's shuffle partitions, so the cluster keeps its `size`.
    fn partition_patch(&self, nodes: &NodeRows, size: usize, notes: &mut Vec<Message>) -> Result<Patch, Problem> {
        let tasks = self.table().map_tasks.map(|tasks| tasks.min(limits::NODES.most as u64) as usize);
        let rows = nodes.rows(tasks.unwrap_or(size))?;
        notes.push(say!(
            "Spark is assumed to read the table in {count} partitions, of which the export lists {listed}. GROUP BY prints no row for an empty partition. If the number is wrong, set the table's map tasks and import again. The join keeps its {size} shuffle partitions.",
            "该表按 {count} 个读取分区处理，导出数据列出了其中 {listed} 个。GROUP BY 不输出空分区；如果分区数不对，请填写该表的 Map 任务数后重新导入。关联的 shuffle 分区数仍为 {size}。",
            count = rows.len(),
            listed = nodes.rows_read(),
            size
        ));
        Ok(observe(self.side, &rows))
    }

    /// Asks for the number of nodes if neither the export nor the scenario gives it.
    pub fn ask_for_size(&self, nodes: &NodeRows) -> Option<Message> {
        (self.is_new && nodes.may_lack_empty).then(|| {
            say!(
                "How many nodes does the cluster have? GROUP BY prints no row for an empty node, so the skew may be larger. If there are more, set their number and import again.",
                "集群共有多少个节点？GROUP BY 不输出空节点，实际倾斜可能更大。如果节点更多，请填写节点数后重新导入。"
            )
        })
    }

    fn describe(&self, keys: &ExportedKeys) -> Message {
        let rest = keys.rest.unwrap_or_default();
        say!(
            "{side}: {rows}, {keys}, and {nulls} NULL.",
            "{side}：{rows}，{keys}，其中 {nulls} 行为 NULL。",
            side = self.side.label(),
            rows = lang::rows(keys.named.rows() + u128::from(rest.rows)),
            keys = Counted(keys.named.len() + rest.distinct as usize, ["key", "keys", "个键"]),
            nulls = keys.named.nulls
        )
    }

    /// Sets the key type. The first import into a scenario also fills the other table with one row for each key.
    fn type_patches(&self, keys: &ExportedKeys, notes: &mut Vec<Message>) -> Vec<Patch> {
        let (side, stated) = (self.side, self.options.key_type.clone());
        if !has_blank_tables(&self.scenario) {
            return Vec::from_iter(stated.map(|key_type| Patch::set_text(side.path("key_type"), &key_type)));
        }
        let key_type = stated.unwrap_or_else(|| guess_type(&keys.named).to_string());
        let distinct = keys.named.len() as u64 + keys.rest.map_or(0, |rest| rest.distinct);
        notes.push(say!(
            "These values are guesses, so check them: the key types ({key_type}), the cluster, the join's type, and the other table, which has one row for each key.",
            "以下为暂填值，请核实：键类型（{key_type}）、集群、关联类型，以及另一张表（每个键一行）。",
            key_type
        ));
        let types = Side::BOTH.map(|side| Patch::set_text(side.path("key_type"), &key_type));
        types.into_iter().chain([rest_patch(side.other(), Some(Rest { rows: distinct, distinct }))]).collect()
    }

    fn table_patches(&self, keys: &ExportedKeys, notes: &mut Vec<Message>) -> Vec<Patch> {
        let path = |field| self.side.path(field);
        let mut patches = vec![
            Patch::remove(path("tail")),
            rest_patch(self.side, keys.rest),
            Patch { path: path("estimated"), value: keys.is_estimate.then(|| "true".into()) },
        ];
        // A run has named the join's tables and columns already.
        let table = keys.table.as_ref().filter(|_| !self.has_run() || self.table().name.is_none());
        patches.extend(table.map(|name| Patch::set_text(path("name"), name)));
        let column = keys.column.as_ref().or(self.options.column.as_ref()).filter(|_| !self.has_run());
        let column = column.filter(|name| self.key_columns() == 1 || name.split(',').count() == self.key_columns());
        patches.extend(column.map(|name| Patch::set_text(path("column"), name)));
        notes.extend(self.scenario.observed.join.map(|_| {
            say!(
                "These keys only give the values of the hot keys. The row counts still come from the imported run.",
                "这些键只用于确定倾斜值的取值，行数仍以实际运行为准。"
            )
        }));
        notes.extend(self.scenario.join.where_key.as_ref().map(|key| {
            say!(
                "The join still reads only the key “{key}”. Clear “Only this key” to see every key.",
                "关联仍然只查询键“{key}”，清空“只查此键”即可查看所有键。",
                key = excerpt(key)
            )
        }));
        patches
    }

    fn store(&self, named: Packed, source: &str, document: &mut Document) -> Result<Vec<Patch>, Problem> {
        let (side, mut data) = (self.side, stored_data(document, &self.scenario)?);
        data.keys[side] = Packed::default();
        let is_packed = named.len() > MOST_LISTED;
        let mut patches = vec![Patch::remove(side.path("keys")), Patch::remove(side.path("imported_from"))];
        let is_listed = !is_packed && named.len() > 0;
        patches.push(Patch { path: side.path("keys_imported"), value: is_listed.then(|| "true".into()) });
        if is_packed {
            data.keys[side] = named;
            patches.push(Patch::set_text(side.path("imported_from"), source));
        } else {
            patches.push(Patch::set(side.path("keys"), listed(&named)?));
        }
        patches.push(match data.is_empty() {
            true => Patch::remove(Path::of("imported")),
            false => Patch::set_text(Path::of("imported.rows"), &document.hold(Rows::pack(data)?)),
        });
        Ok(patches)
    }
}

/// Whether the scenario's cluster and tables are still those of a new study.
fn is_blank(root: &Node) -> bool {
    let blank = Node::parse(JoinLab::BLANK).expect("it is TOML");
    let is_same = |key| root.get(key).zip(blank.get(key)).is_some_and(|(a, b)| a.says_the_same(b));
    ["cluster", "left", "right"].into_iter().all(is_same)
}

pub(super) fn is_example(title: &str) -> bool {
    JoinLab::EXAMPLES.iter().any(|example| example.title.0 == title)
}

/// What the scenario holds of earlier imports and still uses, to be carried over.
pub(super) fn stored_data(document: &Document, scenario: &Scenario) -> Result<ImportedData, Problem> {
    let Some(imported) = &scenario.imported else { return Ok(ImportedData::default()) };
    let is_used = Side::BOTH.map(|side| scenario.table(side).imported_from.is_some());
    let mut data = ImportedData::clone(&*document.parse()?.datasets(&imported.rows)?);
    Side::each().filter(|side| !is_used[*side]).for_each(|side| data.keys[side] = Packed::default());
    Ok(data)
}

/// An import may succeed and yet conflict with other fields. That is left for the user to fix.
pub(super) fn still_to_correct(document: &Document) -> Option<Message> {
    const MANY_KEYS: usize = 50_000;
    let check = |design: Design| match Side::each()
        .any(|side| design.imported_keys(side).is_some_and(|keys| keys.len() > MANY_KEYS))
    {
        // Matching the keys takes longer than reading them, and the first run reports what only that would find.
        true => Side::each().try_for_each(|side| named_keys(&design, side).map(drop)),
        false => JoinLab::start(design).map(drop),
    };
    let problem = document.parse().and_then(|root| check(JoinLab::design(&root)?)).err()?;
    Some(say!("Still to correct: {problem}", "还需要修正：{problem}", problem = document.place(problem).sentence()))
}

fn has_blank_tables(scenario: &Scenario) -> bool {
    let is_empty = |table: &TableFields| !table.has_own_keys() && table.rest.is_none() && table.key_type == "text";
    scenario.observed.join.is_none() && Side::each().all(|side| is_empty(scenario.table(side)))
}

fn observe(side: Side, rows: &[u64]) -> Patch {
    Patch::set(side.path("observed_rows"), format!("{rows:?}"))
}

fn rest_patch(side: Side, rest: Option<Rest>) -> Patch {
    let value = rest.map(|Rest { rows, distinct }| format!("{{ rows = {rows}, distinct = {distinct} }}"));
    Patch { path: side.path("rest"), value }
}

fn listed(named: &Packed) -> Result<String, Problem> {
    let values = named.iter().map(|(value, rows)| (("value", Value::from(value)), rows));
    let mut keys = Array::new();
    for (key, rows) in values.chain([(("null", true.into()), named.nulls)]).filter(|(_, rows)| *rows > 0) {
        let rows = i64::try_from(rows).map_err(|_| problem!("A key has too many rows.", "某个键的行数太大了。"))?;
        keys.push_formatted(Value::from(InlineTable::from_iter([key, ("rows", rows.into())])).decorated("\n  ", ""));
    }
    keys.set_trailing_comma(true);
    keys.set_trailing("\n");
    Ok(keys.to_string())
}

/// Only a char pads its values to one width, and a number has no leading zeros.
fn guess_type(named: &Packed) -> Type {
    let all = |test: &dyn Fn(&str) -> bool| named.iter().all(|(value, _)| test(value));
    let width = named.iter().next().map_or(0, |(value, _)| value.chars().count());
    if !all(&|value| !value.ends_with(' ')) && all(&|value| value.chars().count() == width) {
        Type::Char(width as u32)
    } else if all(&|value| value.parse::<i64>().is_ok_and(|number| number.to_string() == value)) {
        Type::Bigint
    } else {
        Type::Text
    }
}
