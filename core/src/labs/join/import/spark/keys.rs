//! Traces a join's keys back to the columns of a table.

use std::collections::BTreeSet;

use super::expression::{Attribute, call, is_in_name, items, listed};
use super::plan::{Node, NodeId, Plan};
use crate::labs::join::observed::{JoinKind, KeyColumn, ObservedInput};

/// A node whose rows flow into one side of the join.
#[derive(Clone, Copy)]
struct Upstream<'a> {
    node: &'a Node,
    /// An outer join on the way may put NULL in place of its columns.
    is_nullable: bool,
    /// A union on the way adds other rows to its columns.
    is_in_union: bool,
}

struct TracedKey<'a> {
    attribute: Attribute<'a>,
    is_trimmed: bool,
    is_computed: bool,
}

/// Fills in what the plan alone tells of the side of a join that begins at `top`.
pub(super) fn describe(plan: &Plan, top: NodeId, keys: &[&str]) -> ObservedInput {
    let upstream = upstream(plan, top);
    let (mut input, mut tables) = (ObservedInput::default(), BTreeSet::new());
    input.is_after_join = upstream.iter().any(|it| it.node.is_join());
    // `a <=> b` is planned as the two keys `coalesce(a, 0)` and `isnull(a)`.
    let keys = keys.iter().filter(|key| !(key.starts_with("isnull(") && keys.len() > 1));
    for key in keys.filter_map(|key| trace(key, &upstream)) {
        let scan = scan_of(key.attribute, &upstream);
        let declared = scan.and_then(|scan| column_type(scan.node, key.attribute.name));
        input.columns.push(KeyColumn {
            name: key.attribute.name.into(),
            key_type: declared.or(key.attribute.is_bigint.then_some("bigint")).and_then(key_type),
            is_trimmed: key.is_trimmed,
            is_computed: key.is_computed,
        });
        input.is_after_outer_join |= scan.map_or(upstream.iter().any(|it| it.is_nullable), |scan| scan.is_nullable);
        tables.insert(scan.filter(|scan| !scan.is_in_union).and_then(|scan| table(scan.node)));
    }
    input.table = tables.pop_first().flatten().filter(|_| tables.is_empty());
    input
}

/// Each node comes before its inputs.
fn upstream(plan: &Plan, top: NodeId) -> Vec<Upstream<'_>> {
    let (mut found, mut seen, mut waiting) = (Vec::new(), BTreeSet::new(), vec![(top, false, false)]);
    while let Some((id, is_nullable, is_in_union)) = waiting.pop() {
        if !seen.insert(id) {
            continue;
        }
        let node = &plan.nodes[id];
        found.push(Upstream { node, is_nullable, is_in_union });
        let kind = node.equi_join().map(|join| join.kind);
        for (side, input) in plan.inputs(id).enumerate() {
            let is_padded = matches!(
                (kind, side),
                (Some(JoinKind::Full), _) | (Some(JoinKind::Left), 1) | (Some(JoinKind::Right), 0)
            );
            waiting.push((input, is_nullable || is_padded, is_in_union || node.operator() == "Union"));
        }
    }
    found
}

fn trace<'a>(key: &'a str, upstream: &[Upstream<'a>]) -> Option<TracedKey<'a>> {
    let mut traced = column_of(key)?;
    for project in upstream.iter().filter(|it| it.node.operator() == "Project") {
        let definition = listed(&project.node.text).into_iter().find_map(|item| {
            let (expression, alias) = item.rsplit_once(" AS ")?;
            (Attribute::whole(alias)?.id == traced.attribute.id).then_some(expression)
        });
        match definition.map(column_of) {
            Some(Some(inner)) => {
                traced.attribute = inner.attribute;
                traced.is_trimmed |= inner.is_trimmed;
                traced.is_computed |= inner.is_computed;
            }
            Some(None) => traced.is_computed = true,
            None => {}
        }
    }
    Some(traced)
}

/// The first column of an expression, and what the expression does to it.
fn column_of(mut expression: &str) -> Option<TracedKey<'_>> {
    let mut is_trimmed = false;
    for _ in 0..10 {
        if let Some(attribute) = Attribute::whole(expression) {
            return Some(TracedKey { attribute, is_trimmed, is_computed: false });
        }
        let Some((function, arguments)) = call(expression) else { break };
        expression = match (function, &arguments[..]) {
            ("cast" | "ansi_cast" | "try_cast", [cast]) => cast.rsplit_once(" as ")?.0,
            ("knownfloatingpointnormalized" | "normalizenanandzero", [inner]) => inner,
            ("trim", [inner] | [inner, "None"]) => {
                is_trimmed = true;
                inner
            }
            // Spark pads a char column as it reads it.
            _ if function.starts_with("static") && expression.contains("readSidePadding") => {
                return Some(TracedKey {
                    attribute: Attribute::all_in(expression).next()?,
                    is_trimmed,
                    is_computed: false,
                });
            }
            _ => break,
        };
    }
    Some(TracedKey { attribute: Attribute::all_in(expression).next()?, is_trimmed: false, is_computed: true })
}

/// A long list of columns is cut short, and a reused exchange has new ids. The one scan with that name is then taken.
fn scan_of<'a>(attribute: Attribute, upstream: &[Upstream<'a>]) -> Option<Upstream<'a>> {
    let scans = || upstream.iter().copied().filter(|it| it.node.is_scan());
    let has_id = |scan: &Upstream| Attribute::all_in(&scan.node.text).any(|it| it.id == attribute.id);
    let mut named = scans().filter(|scan| column_type(scan.node, attribute.name).is_some());
    // A cached table's own scan, which has the types, lies below the scan of the cache.
    let by_id = scans().rfind(has_id);
    by_id.or_else(|| named.next().filter(|_| named.next().is_none()))
}

fn column_type<'a>(scan: &'a Node, column: &str) -> Option<&'a str> {
    let schema = if scan.schema.is_empty() { scan.text.split_once("ReadSchema: ")?.1 } else { &scan.schema };
    let mut depth = 0_i32;
    items(schema.strip_prefix("struct<")?).into_iter().find_map(|field| {
        let is_nested = depth > 0;
        depth += field.matches('<').count() as i32 - field.matches('>').count() as i32;
        let (name, spelled) = field.split_once(':').filter(|_| !is_nested)?;
        name.eq_ignore_ascii_case(column).then(|| spelled.split('>').next())?
    })
}

fn key_type(spark_type: &str) -> Option<String> {
    match spark_type {
        "string" => Some("text".into()),
        "timestamp_ntz" => Some("timestamp".into()),
        "smallint" | "int" | "bigint" | "date" | "timestamp" => Some(spark_type.into()),
        _ => {
            let (name, sizes) = call(spark_type)?;
            let name = if name == "decimal" { "numeric" } else { name };
            let is_sized = sizes.iter().all(|size| size.parse::<u16>().is_ok());
            (matches!(name, "numeric" | "char" | "varchar") && is_sized).then(|| format!("{name}({})", sizes.join(",")))
        }
    }
}

/// A scan of files has no table, so it is named after their folder.
pub(super) fn table(scan: &Node) -> Option<String> {
    let is_name = |name: &&str| name.split('.').all(|part| !part.is_empty() && part.chars().all(is_in_name));
    let name = match scan.name.split(' ').collect::<Vec<_>>()[..] {
        ["Scan", "In-memory", "table", name] | ["Scan", _, name] | ["BatchScan", name] => name,
        _ => match listed(&scan.location)[..] {
            [path] if !path.ends_with("...") => {
                // What follows the scheme's two slashes is a host or a bucket.
                let path = path.split_once("://").map_or(path, |(_, rest)| rest).trim_end_matches('/');
                path.rsplit_once('/')?.1.split('.').next()?
            }
            _ => return None,
        },
    };
    Some(name.trim_start_matches("spark_catalog.").trim_start_matches("default.")).filter(is_name).map(Into::into)
}
