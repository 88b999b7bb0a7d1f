//! Puts a query's run and the definitions of its tables into a scenario.

use super::KeyOptions;
use super::evidence::Evidence;
use super::target::{is_example, stored_data};
use crate::base::{Counted, Few, Lower, Message, Path, Problem, SimTime, excerpt};
use crate::import::{Imported, read_target};
use crate::labs::join::datasets::ImportedData;
use crate::labs::join::observed::{
    KeyColumn, ObservedJoin, ObservedQuery, Opening, Placement, TableDefinition, defined,
};
use crate::labs::join::scenario::Scenario;
use crate::labs::join::{Side, name};
use crate::scenario::{Document, Patch, Rows, Section};

pub(super) fn apply(
    Evidence { query, query_file, tables }: Evidence,
    mut document: Document,
    options: &KeyOptions,
    imported: &mut Imported,
) -> Result<Document, Problem> {
    let scenario = read_target(&document, |root| Scenario::from_node(root))?;
    let mut data = stored_data(&document, &scenario)?;
    if !tables.is_empty() {
        let names = Few(tables.iter().map(|table| excerpt(&table.name)).collect());
        imported.notes.push(say!("Read the DDL of {names}.", "已读取 {names} 的 DDL。", names));
        imported.rows_used += tables.len();
        data.tables.retain(|old| tables.iter().all(|new| name::parts(&new.name) != name::parts(&old.name)));
        data.tables.extend(tables);
    }
    let mut changes = match query {
        Some(mut query) => {
            query.joins.iter_mut().filter(|_| !query.is_spark).for_each(ObservedJoin::put_in_written_order);
            let has_run = data.query.is_some();
            imported.replaces_work = has_run;
            // A plan that was pasted without its conditions names no column.
            let unnamed =
                query.joins.iter_mut().flat_map(|join| &mut join.inputs).filter(|input| input.columns.is_empty());
            unnamed.for_each(|input| input.columns.push(KeyColumn { name: "k".into(), ..KeyColumn::default() }));
            let changes = open(&query, &data.tables, &scenario, options, imported)?;
            data.query = Some(query);
            // An earlier import took the name of its file.
            let is_file = |title: &str| has_run && !title.contains(' ');
            let is_untitled = scenario.title.as_deref().is_none_or(|title| is_example(title) || is_file(title));
            changes.into_iter().chain(is_untitled.then(|| Patch::set_text(Path::of("title"), &query_file))).collect()
        }
        None => define(&data, &scenario, &mut imported.notes)?,
    };
    changes.push(Patch::set_text(Path::of("imported.rows"), &document.hold(Rows::pack(data)?)));
    document.apply(&changes)?;
    Ok(document)
}

fn open(
    query: &ObservedQuery,
    tables: &[TableDefinition],
    scenario: &Scenario,
    options: &KeyOptions,
    imported: &mut Imported,
) -> Result<Vec<Patch>, Problem> {
    if !query.is_sound() {
        return Err(problem!(
            "The run's figures are too large, or contradict each other.",
            "运行记录中的数值过大，或相互矛盾。"
        ));
    }
    let join = &query.joins[options.join.map_or(Ok(query.worst_join()), |number| query.position(number.into()))?];
    let opening = Opening { query, join, tables, scenario };
    imported.rows_used += query.stages.len();
    imported.notes.insert(
        0,
        say!(
            "The query ran for {time}, in {stages} with {joins}. The study is of join {number}: {tables}.",
            "查询运行了 {time}，共 {stages}、{joins}。当前分析的是关联 {number}：{tables}。",
            time = SimTime::from_seconds(query.seconds()),
            stages = Counted(query.stages.len(), ["stage", "stages", "个 Stage 或算子"]),
            joins = Counted(query.joins.len(), ["join", "joins", "个关联"]),
            number = join.number.to_string(),
            tables = join.describe(),
        ),
    );
    for side in Side::each().filter(|side| scenario.table(*side).has_own_keys() && !opening.keeps_keys(*side)) {
        imported.replaces_work = true;
        imported.notes.push(say!(
            "The earlier keys of the {side} are removed, because they are not from this join's column.",
            "{side}原有的键不属于此关联的列，已被移除。",
            side = Lower(side.label())
        ));
    }
    let lacks_type =
        |side: Side| join.inputs[side].columns.iter().any(|column| opening.known_type(side, column).is_none());
    let is_assumed = |side: Side| !query.is_spark && opening.definition(side).is_none();
    imported.questions.extend(Side::each().any(|side| lacks_type(side) || is_assumed(side)).then(|| say!(
        "What are the types of the join's columns? The run does not give them in full. Import the tables' DDL, or set the key types.",
        "关联列是什么类型？运行记录中的信息不完整。请导入这些表的 DDL，或手动填写键类型。"
    )));
    imported.questions.extend((!query.is_spark).then(|| say!(
        "How much memory can a hash join use on one node (work_mem)? That decides whether a broadcast fits. “Memory per node” is now {memory}.",
        "单个节点上的哈希关联可用多少内存（work_mem）？它决定能否广播，目前“每节点内存”按 {memory} 计。",
        memory = scenario.cluster.memory
    )));
    Ok(opening.changes())
}

/// Applies DDL that came without a run.
fn define(data: &ImportedData, scenario: &Scenario, notes: &mut Vec<Message>) -> Result<Vec<Patch>, Problem> {
    if let Some((query, number)) = data.query.as_ref().zip(scenario.observed.join) {
        let opening = Opening { query, join: &query.joins[query.position(number)?], tables: &data.tables, scenario };
        let missing = Side::each().filter(|side| opening.definition(*side).is_none());
        notes.extend(missing.filter_map(|side| opening.join.inputs[side].table.as_deref()).map(undefined));
        let is_from_ddl = |change: &Patch| {
            let is_key = change.value.as_deref() == Some("key");
            Side::each().any(|side| {
                change.path == side.path("key_type") || (is_key && change.path == side.path("distributed_by"))
            })
        };
        return Ok(opening.changes().into_iter().filter(is_from_ddl).collect());
    }
    let changes: Vec<_> = Side::each().flat_map(|side| declared(&data.tables, scenario, side, notes)).collect();
    notes.extend(changes.is_empty().then(|| {
        say!(
            "The DDL is kept, and applies once a plan, a log or pg_stats names the join's tables and columns.",
            "DDL 已保存；待执行计划、日志或 pg_stats 给出关联的表名和列名后即会生效。"
        )
    }));
    Ok(changes)
}

fn undefined(table: &str) -> Message {
    say!(
        "The DDL does not define {table}, or defines it in several schemas.",
        "DDL 中没有 {table} 的定义，或有多个 schema 定义了它。",
        table = excerpt(table)
    )
}

/// The key type and the distribution that the DDL gives a side which names its table and its columns.
pub(super) fn declared(
    tables: &[TableDefinition],
    scenario: &Scenario,
    side: Side,
    notes: &mut Vec<Message>,
) -> Vec<Patch> {
    let fields = scenario.table(side);
    let Some((name, columns)) = fields.name.as_ref().zip(fields.column.as_ref()).filter(|_| !tables.is_empty()) else {
        return Vec::new();
    };
    let columns: Vec<_> = columns.0.split(',').map(str::trim).collect();
    let Some(table) = defined(tables, &name.0) else {
        notes.push(undefined(&name.0));
        return Vec::new();
    };
    let Some(types) = columns.iter().map(|name| table.column(name)?.key_type.as_deref()).collect::<Option<Vec<_>>>()
    else {
        notes.push(say!(
            "In the DDL, {table} has no column {column} of a type that a key can have.",
            "DDL 中的 {table} 没有可用作关联键的列 {column}。",
            table = excerpt(&name.0),
            column = excerpt(&columns.join(", "))
        ));
        return Vec::new();
    };
    let (distribution, buckets) = match &table.placement {
        Placement::Unknown => (None, None),
        Placement::Replicated => (Some("replicated"), None),
        Placement::Hash { buckets, .. } if table.is_hashed_by(&columns) && !fields.after_join => {
            (Some("key"), *buckets)
        }
        _ => (Some("other"), None),
    };
    let mut changes = vec![Patch::set_text(side.path("key_type"), &types.join(", "))];
    changes.extend(distribution.map(|word| Patch::set(side.path("distributed_by"), word)));
    changes.extend(buckets.map(|buckets| Patch::set(side.path("buckets"), buckets.to_string())));
    // Unnamed keys of a unique column have one row each.
    let rest = fields.rest.filter(|rest| table.is_unique(&columns) && !fields.after_join && rest.distinct < rest.rows);
    changes.extend(rest.map(|rest| Patch::set(side.path("rest.distinct"), rest.rows.to_string())));
    changes
}
