//! Builds a write log from the rows of the views.

use std::cmp::Reverse;

use super::ImportContext;
use super::placement::{UnitSizes, ViewTable, inventory, place_writes};
use super::views::{TableName, Views};
use super::writes::in_time_order;
use crate::base::{Counted, Few, Problem, SimTime, limits};
use crate::import::table::Times;
use crate::labs::replication::datasets::ImportedData;
use crate::labs::replication::findings::placed_by_guess;
use crate::labs::replication::log::{LogProject, LogRow, LogTable, WriteLog};

/// With no history, this many of the largest tables are declared in the scenario, for the user to give them writes.
const MOST_DECLARED: usize = 1000;
const TABLES: [&str; 3] = ["table", "tables", "张表"];

pub(super) struct DeclaredTable<'a> {
    pub name: &'a TableName,
    pub bytes: u128,
    pub partitions: usize,
}

/// Returns the log, and the tables to declare in the scenario. A table to which the user has given writes
/// (`is_answered`) stays declared until a history has writes for it.
pub(super) fn assemble<'a>(
    views: &'a Views,
    is_answered: impl Fn(&TableName) -> bool,
    context: &mut ImportContext,
) -> Result<(ImportedData, Vec<DeclaredTable<'a>>), Problem> {
    let zone = context.zone.clone().unwrap_or_default();
    let mut tables = inventory(views, &zone, context);
    let has_history = views.facts[2..].iter().any(|facts| !facts.is_empty());
    let guessed = place_writes(views, &zone, &mut tables, context);
    context.imported.notes.extend(placed_by_guess(guessed.unit_guessed));
    ask_for_sizes(views, &tables, has_history, context);
    limits::UNITS.check(tables.iter().map(|table| table.units.len()).sum::<usize>() as f64)?;

    let mut tables: Vec<_> = views.names.iter().zip(tables).filter(|(_, table)| !table.units.is_empty()).collect();
    let is_quiet = |table: &ViewTable| table.units.values().all(|unit| unit.writes.is_empty());
    let mut declared: Vec<_> = tables.extract_if(.., |(name, table)| is_quiet(table) && is_answered(name)).collect();
    if !has_history {
        tables.sort_by_cached_key(|(_, table)| Reverse(table.bytes()));
        declared.extend(tables.drain(..tables.len().min(MOST_DECLARED.saturating_sub(declared.len()))));
        context.ask(say!(
            "How often is each table written? TABLES and PARTITIONS do not say. Import TASKS_HISTORY and TUNNELS_HISTORY too, or fill in each table's “Writes”.",
            "各表多久写入一次？TABLES 和 PARTITIONS 里没有这些信息。请再导入 TASKS_HISTORY 和 TUNNELS_HISTORY，或填写各表的“写入”。"
        ));
        if !tables.is_empty() {
            context.note(say!(
                "The {most} largest tables can be edited. The other {rest} count for storage and seeding only.",
                "最大的 {most} 张表可以编辑；其余 {rest} 张只计入存储和全量同步。",
                most = MOST_DECLARED,
                rest = tables.len()
            ));
        }
    }

    tables.sort_by_cached_key(|(name, _)| [&name.project, &name.table].map(|name| name.to_ascii_lowercase()));
    let (mut projects, mut initial, mut walls, mut writes) =
        (Vec::<LogProject>::new(), Vec::new(), Vec::new(), Vec::new());
    for (TableName { project, table: name }, mut table) in tables {
        if projects.last().is_none_or(|last| !last.name.eq_ignore_ascii_case(project)) {
            projects.push(LogProject { name: project.clone(), tables: Vec::new() });
        }
        let logged =
            LogTable { name: name.clone(), partitions: table.units.keys().map(|name| name.to_string()).collect() };
        projects.last_mut().expect("one was there, or was added").tables.push(logged);
        for unit in table.units.values_mut() {
            let UnitSizes { before, after } = unit.sizes();
            walls.extend(unit.writes.iter().map(|write| zone.wall(write.at)));
            writes.extend(after.into_iter().map(|bytes| LogRow {
                at: SimTime::ZERO,
                unit: initial.len() as u32,
                bytes,
            }));
            initial.push(before);
        }
    }
    limits::WRITES.check(writes.len() as f64)?;
    let times = Times { walls, zone: has_history.then(|| zone.clone()), repeated: Vec::new() };
    let writes = in_time_order(writes, &times)?;
    context.imported.notes.extend(times.note());
    let mut log = WriteLog::new(projects, &writes);
    (log.initial, log.origin, log.guessed) = (initial, times.origin(), guessed);
    declared.sort_by_cached_key(|(_, table)| Reverse(table.bytes()));
    let declare =
        |(name, table): (_, ViewTable)| DeclaredTable { name, bytes: table.bytes(), partitions: table.units.len() };
    let declared = declared.into_iter().map(declare);
    Ok((ImportedData { views: views.pack(&zone), ..ImportedData::of(log) }, declared.collect()))
}

fn ask_for_sizes(views: &Views, tables: &[ViewTable], has_history: bool, context: &mut ImportContext) {
    let named = |test: &dyn Fn(&ViewTable) -> bool| {
        let found = views.names.iter().zip(tables).filter(|(_, table)| test(table));
        let names: Vec<_> = found.map(|(name, _)| format!("{}.{}", name.project, name.table)).collect();
        (!names.is_empty()).then_some((Counted(names.len(), TABLES), Few(names)))
    };
    let lacks_sizes = |table: &ViewTable| table.is_listed && table.units.values().all(|unit| unit.bytes.is_none());
    if let Some((count, names)) = named(&lacks_sizes) {
        context.ask(say!(
            "How large are the partitions of {count} ({names})? Until you add PARTITIONS, their stored data is left out.",
            "有 {count}（{names}）缺少分区大小。导入 PARTITIONS 之前，不计它们的存量数据。",
            count,
            names
        ));
    }
    let is_unlisted = |table: &ViewTable| match table.units.values().filter(|unit| unit.is_unmeasured).count() {
        0 => false,
        unknown => !table.is_listed || unknown < table.units.len(),
    };
    if let Some((count, names)) = named(&is_unlisted).filter(|_| has_history) {
        context.ask(say!(
            "How large are the tables or partitions that were written in {count} ({names})? Their sizes are unknown, so each copy counts only the bytes written, which may be far too few. Add TABLES and PARTITIONS.",
            "有 {count}（{names}）被写入的表或分区大小未知，复制量只能按写入量计算，可能严重偏小。请再导入 TABLES 和 PARTITIONS。",
            count,
            names
        ));
    }
}
