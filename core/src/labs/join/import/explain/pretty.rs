//! Reads the format of `explain_perf_mode = pretty`: a table of operators, then sections that refer to their ids.

use std::collections::BTreeMap;

use super::details;
use super::operator::Operator;
use super::paste::{Line, indent};
use super::plan::{Plan, Times, number};
use super::refusal::Refusal;

/// The table's heading. Its columns vary with the options and the version.
pub(super) struct Header<'a> {
    at: usize,
    separator: char,
    columns: Vec<&'a str>,
}

pub(super) fn headers<'a>(lines: &'a [Line]) -> impl Iterator<Item = Header<'a>> {
    lines.iter().enumerate().filter(|(_, line)| line.contains("operation")).filter_map(|(at, line)| {
        let separator = ['|', '\t', ','].into_iter().find(|separator| line.trim().contains(*separator))?;
        let header = Header { at, separator, columns: cells(line, separator).into_iter().map(str::trim).collect() };
        let operation = header.column("id").and(header.column("operation"))?;
        // Users' own tables have such columns too.
        let has_arrow = |line: &Line| cells(line, separator).get(operation).is_some_and(|cell| is_arrow(cell));
        let is_plan = header.column("A-time").is_some() || lines[at + 1..].iter().take(4).any(has_arrow);
        is_plan.then_some(header)
    })
}

pub(super) fn is_section(line: &str) -> bool {
    line.ends_with("(identified by plan id)")
}

fn is_arrow(cell: &str) -> bool {
    cell.trim_start().strip_prefix("->").is_some_and(|name| name.trim_start().starts_with(char::is_uppercase))
}

/// A separator between double quotes is part of a name, or of a CSV cell.
fn cells(line: &str, separator: char) -> Vec<&str> {
    let mut is_quoted = false;
    let is_between = |c: char| {
        is_quoted ^= c == '"';
        c == separator && !is_quoted
    };
    let cells = line.trim_start().split(is_between);
    cells.map(|cell| cell.strip_prefix('"').and_then(|cell| cell.strip_suffix('"')).unwrap_or(cell)).collect()
}

pub(super) fn read<'a>(lines: &'a [Line], header: &Header) -> Result<Plan<'a>, Refusal> {
    let (mut rows, mut end) = (Vec::new(), header.at + 1);
    for line in &lines[header.at + 1..] {
        if line.contains(char::is_alphanumeric) {
            let Some(row) = header.row(line, end + 1)? else { break };
            rows.push(row);
        }
        end += 1;
    }
    match rows.first() {
        None => return Err(Refusal::BrokenLine(header.at + 1)),
        Some(first) if first.operator.id != 1 => return Err(Refusal::NoStart),
        Some(_) => {}
    }
    let mut plan = Plan { is_pretty: true, ..Plan::default() };
    let indices = link(rows, &mut plan)?;
    let mut current = None;
    for (at, line) in lines.iter().enumerate().skip(end) {
        let text = line.trim_start();
        if let Some(id) = heading(text) {
            current = Some(*indices.get(&id).ok_or(Refusal::BrokenLine(at + 1))?);
        } else if is_section(text) || text.starts_with("User Define Profiling") || text.contains("= Query Summary =") {
            plan.promises_nodes |= text.starts_with("Targetlist") || text.to_lowercase().starts_with("datanode");
            current = None;
        } else if let Some(total_ms) = details::total_ms(text) {
            if plan.total_ms.replace(total_ms).is_some() {
                return Err(Refusal::Several);
            }
            current = None;
        } else if let Some(index) = current {
            details::read(&mut plan, index, text, at + 1)?;
        } else {
            plan.promises_nodes |= text.starts_with("DataNode Query Peak Memory");
        }
    }
    Ok(plan)
}

/// The id in a section's line `8 --Hash Join (9,10)`.
fn heading(text: &str) -> Option<u32> {
    text.starts_with(|c: char| c.is_ascii_digit()).then(|| text.split_once(" --")?.0.trim_end().parse().ok())?
}

struct Row<'a> {
    operator: Operator<'a>,
    line: usize,
    indent: usize,
    /// The ids in `Hash Join (9,10)`.
    input_ids: Vec<u32>,
    /// The id in `[4, SubPlan 1]`.
    owner_id: Option<u32>,
}

impl Header<'_> {
    fn column(&self, name: &str) -> Option<usize> {
        self.columns.iter().position(|column| *column == name)
    }

    /// Gives `None` for the line after the table.
    fn row<'a>(&self, text: &'a str, line: usize) -> Result<Option<Row<'a>>, Refusal> {
        let (cells, broken) = (cells(text, self.separator), Refusal::BrokenLine(line));
        let cell = |name: &str| self.column(name).and_then(|column| cells.get(column)).copied().unwrap_or_default();
        let cell = |name: &str| Some(cell(name)).filter(|cell| !cell.contains("never executed")).unwrap_or_default();
        let Ok(id) = cell("id").trim().parse() else { return Ok(None) };
        if cells.len() != self.columns.len() || !is_arrow(cell("operation")) {
            return Err(broken);
        }
        let (label, owner) = suffix(cell("operation").trim()[2..].trim_start(), '[', ']');
        let (label, inputs) = suffix(label, '(', ')');
        let ids = |list: &'a str| list.split(',').map_while(|id| id.trim().parse().ok());
        let label = if self.separator == ',' { label.replace("\"\"", "\"") } else { label.into() };
        let mut operator = Operator::new(id, &label);
        let numbers = |name: &str| {
            let list = cell(name).trim().trim_matches(['[', ']']).split(',').filter(|item| !item.is_empty());
            list.map(number).collect::<Option<Vec<_>>>()
        };
        let largest = |name: &str| numbers(name)?.into_iter().reduce(f64::max);
        operator.time = Times::of(numbers("A-time").ok_or(broken)?.into_iter());
        operator.has_range = cell("A-time").contains('[');
        operator.rows = numbers("A-rows").ok_or(broken)?.first().map(|rows| *rows as u64);
        operator.estimated_rows = largest("E-rows").map(|rows| rows as u64);
        operator.estimated_width = largest("E-width").unwrap_or(0.0) as u32;
        operator.actual_width = largest("A-width").unwrap_or(0.0) as u32;
        (operator.is_subplan, operator.is_cte) = (!owner.is_empty(), owner.contains("CTE"));
        let (indent, input_ids, owner_id) = (indent(cell("operation")), ids(inputs).collect(), ids(owner).next());
        Ok(Some(Row { operator, line, indent, input_ids, owner_id }))
    }
}

/// Takes off a last pair of brackets that starts with an id.
fn suffix(label: &str, open: char, close: char) -> (&str, &str) {
    let split = label.strip_suffix(close).and_then(|label| label.rsplit_once(open));
    let split = split.filter(|(_, inner)| inner.starts_with(|c: char| c.is_ascii_digit()));
    split.map_or((label, ""), |(label, inner)| (label.trim_end(), inner))
}

/// Builds the tree, and gives the index of each id. A web page or a chat collapses blanks, so the ids that a row names
/// come before its indentation.
fn link<'a>(rows: Vec<Row<'a>>, plan: &mut Plan<'a>) -> Result<BTreeMap<u32, usize>, Refusal> {
    let is_flat = rows.iter().all(|row| row.indent == rows[0].indent);
    let (mut indices, mut parents) = (BTreeMap::new(), BTreeMap::new());
    let mut open: Vec<(usize, usize)> = Vec::new();
    let mut last_id = 0;
    for (index, row) in rows.into_iter().enumerate() {
        let broken = Refusal::BrokenLine(row.line);
        let id = row.operator.id;
        // A gap under a stream is a lost row. Elsewhere it may be the ids of a subplan that is listed later.
        let is_out_of_turn = id.checked_sub(1) != Some(last_id) && !row.operator.is_subplan;
        if indices.insert(id, index).is_some() {
            return Err(Refusal::Several);
        }
        let named = parents.remove(&id).or_else(|| indices.get(&row.owner_id?).copied());
        let follows_leaf = plan.operators.last().is_some_and(Operator::can_be_leaf);
        let is_closed = |&mut (indent, above): &mut (usize, usize)| match named {
            Some(parent) => above > parent,
            None if is_flat => follows_leaf && !plan.operators[above].name().contains("Append"),
            None => indent >= row.indent,
        };
        let is_index_of_scan = is_flat && row.operator.name().contains("Bitmap Index");
        while !is_index_of_scan && open.pop_if(is_closed).is_some() {}
        let parent = open.last().map(|parent| parent.1);
        if index > 0 && parent.is_none() {
            return Err(if is_flat { Refusal::NoIndentation } else { broken });
        }
        if is_out_of_turn && named.is_none() && parent.is_some_and(|parent| plan.operators[parent].stream().is_some()) {
            return Err(broken);
        }
        parents.extend(row.input_ids.iter().map(|id| (*id, index)));
        open.push((row.indent, index));
        plan.push(row.operator, parent);
        last_id = id;
    }
    match parents.into_values().next() {
        Some(parent) => Err(Refusal::NoInput(plan.operators[parent].id)),
        None => Ok(indices),
    }
}
