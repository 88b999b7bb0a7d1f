//! Random joins against a nested loop over their rows, written out one by one.

use fastrand::Rng;
use serde_json::json;

use crate::{report, scenario};

const TEXTS: [&str; 4] = ["char(3)", "char(5)", "varchar(5)", "text"];
const NUMBERS: [&str; 4] = ["int", "bigint", "numeric(6,2)", "numeric(9,0)"];
const JOINS: [&str; 6] = ["inner", "left", "right", "full", "semi", "anti"];
const STRATEGIES: [&str; 4] = ["auto", "redistribute", "broadcast", "salt"];

struct Table {
    types: Vec<&'static str>,
    is_trimmed: bool,
    /// Each row's columns, with `None` for NULL.
    rows: Vec<Vec<Option<&'static str>>>,
    changes: Vec<String>,
}

fn values(column: &str) -> &'static [&'static str] {
    match column {
        "numeric(6,2)" => &["1", "1.00", "1.5", "2", "-2", "0", "70"],
        _ if NUMBERS.contains(&column) => &["1", "01", "2", "-2", "0", "70"],
        _ => &["a", "a ", "a  ", " a", "b", "abc", "", " ", "杭州"],
    }
}

fn table(random: &mut Rng, side: &str, types: Vec<&'static str>) -> Table {
    let (mut rows, mut keys, mut hint) = (Vec::new(), Vec::new(), Vec::new());
    for _ in 0..random.usize(..7) {
        let pick = |column: &&str| random.choice(values(column)).copied().filter(|_| random.u8(..8) > 0);
        let key: Vec<_> = types.iter().map(pick).collect();
        let count = [1, 1, 2, 3, 25][random.usize(..5)];
        let written = match key[..] {
            [only] => only.map(String::from),
            _ => {
                let parts: Vec<_> =
                    key.iter().map(|part| part.map_or(String::new(), |part| format!("\"{part}\""))).collect();
                Some(format!("({})", parts.join(",")))
            }
        };
        let named = written.as_ref().map_or("null = true".into(), |value| format!("value = '{value}'"));
        keys.push(format!("{{ {named}, rows = {count} }}"));
        hint.extend(written.filter(|_| random.u8(..6) == 0).map(|value| format!("'{value}'")));
        rows.extend(vec![key; count]);
    }
    let nulls = [0, 0, 0, 9][random.usize(..4)];
    rows.extend(vec![vec![None; types.len()]; nulls]);
    let is_trimmed = TEXTS.contains(&types[0]) && random.u8(..6) == 0;
    let changes = [
        format!("key_type={}", types.join(",")),
        format!("keys=[{}]", keys.join(",")),
        format!("hint=[{}]", hint.join(",")),
        format!("trim={is_trimmed}"),
        format!("outer_join_nulls={nulls}"),
        format!("map_tasks={}", random.u32(1..9)),
        format!("row_width={}", random.u32(1..400)),
        format!("distributed_by={}", ["other", "other", "other", "key", "key", "replicated"][random.usize(..6)]),
        format!("buckets={}", ["", "", "4", "6"][random.usize(..4)]),
    ];
    Table { types, is_trimmed, rows, changes: changes.map(|change| format!("{side}.{change}")).into() }
}

/// Each engine's equality, from its manual.
fn is_equal(tables: &[Table; 2], is_spark: bool, column: usize, values: [&str; 2]) -> bool {
    if NUMBERS.contains(&tables[0].types[column]) {
        return values[0].parse::<f64>() == values[1].parse::<f64>();
    }
    let types = tables.each_ref().map(|table| if table.is_trimmed { "text" } else { table.types[column] });
    let is_char = |side: usize| types[side].starts_with("char");
    if is_spark && is_char(0) != is_char(1) {
        let stored = |side: usize| match types[side] {
            _ if tables[side].is_trimmed => values[side].trim_matches(' ').into(),
            "char(3)" => format!("{:3}", values[side]),
            "char(5)" => format!("{:5}", values[side]),
            _ => values[side].to_owned(),
        };
        return stored(0) == stored(1);
    }
    let compared = |side: usize| match values[side] {
        value if tables[side].is_trimmed => value.trim_matches(' '),
        value if is_char(side) || (is_char(1 - side) && types[side] != "text") => value.trim_end_matches(' '),
        value => value,
    };
    compared(0) == compared(1)
}

/// The rows of the result, and the matching pairs.
fn nested_loop(tables: &[Table; 2], is_spark: bool, join: &str) -> [usize; 2] {
    let (mut pairs, mut is_matched) = (0, tables.each_ref().map(|table| vec![false; table.rows.len()]));
    for (l, left) in tables[0].rows.iter().enumerate() {
        for (r, right) in tables[1].rows.iter().enumerate() {
            if (0..left.len())
                .all(|at| left[at].zip(right[at]).is_some_and(|pair| is_equal(tables, is_spark, at, pair.into())))
            {
                (pairs, is_matched[0][l], is_matched[1][r]) = (pairs + 1, true, true);
            }
        }
    }
    let [left, right] = is_matched.map(|rows| rows.iter().filter(|is_matched| !**is_matched).count());
    let rows = match join {
        "inner" => pairs,
        "left" => pairs + left,
        "right" => pairs + right,
        "full" => pairs + left + right,
        "semi" => tables[0].rows.len() - left,
        _ => left,
    };
    [rows, pairs]
}

/// Says whether the plan spread a key.
fn trial(random: &mut Rng, types: [Vec<&'static str>; 2], join: &str, strategy: &str) -> bool {
    let [left, right] = types;
    let tables = [table(random, "left", left), table(random, "right", right)];
    let engine = ["gaussdb", "gaussdb", "spark"][random.usize(..3)];
    let mut changes = vec![
        format!("join={{ type = '{join}', strategy = '{strategy}', salts = {} }}", random.u8(1..9)),
        format!("cluster.engine={engine}"),
        format!("cluster.broadcast_threshold={}", random.u32(..4000)),
        format!("cluster.nodes={}", [1, 2, 3, 8, 12, 64][random.usize(..6)]),
        format!("cluster.dop={}", random.u8(1..4)),
        format!("cluster.skew_option={}", ["normal", "normal", "lazy", "off"][random.usize(..4)]),
        "adaptive={ threshold = 200, factor = 2, advisory_size = 300, least_size = 50 }".into(),
        format!("adaptive.coalesce={}", random.bool()),
        format!("join.separate_nulls={}", random.u8(..5) == 0),
    ];
    changes.extend(tables.iter().flat_map(|table| table.changes.clone()));
    let report = report(&scenario(&changes.iter().map(String::as_str).collect::<Vec<_>>()));
    let (summary, [rows, pairs]) = (&report["summary"], nested_loop(&tables, engine == "spark", join));
    let got = ["output_rows", "expected_rows", "matched_rows", "expected_matched_rows"].map(|name| &summary[name]);
    assert_eq!(json!(got), json!([rows, rows, pairs, pairs]), "{changes:#?}");
    let strategies = report["strategies"].as_array().unwrap();
    assert!(strategies.iter().all(|other| other["correct"] != false), "{changes:#?}");
    let produced = summary["output_rows_per_node"].as_array().unwrap().iter().flat_map(|rows| rows.as_u64());
    assert_eq!(produced.sum::<u64>(), rows as u64, "{changes:#?}");
    summary["hot_key_count"] != 0
}

/// A full join has no side that may be copied.
fn plans() -> impl Iterator<Item = (&'static str, &'static str)> {
    let all = JOINS.into_iter().flat_map(|join| STRATEGIES.map(|strategy| (join, strategy)));
    all.filter(|plan| !matches!(plan, ("full", "broadcast" | "salt")))
}

fn pairs() -> impl Iterator<Item = [&'static str; 2]> {
    [TEXTS, NUMBERS].into_iter().flat_map(|kin| kin.into_iter().flat_map(move |left| kin.map(|right| [left, right])))
}

#[test]
fn every_strategy_join_type_and_pair_of_key_types_gives_the_nested_loops_result() {
    let (mut random, mut spreading) = (Rng::with_seed(1), 0);
    for pair in pairs() {
        for (join, strategy) in plans().flat_map(|plan| [plan; 4]) {
            spreading += usize::from(trial(&mut random, pair.map(|column| vec![column]), join, strategy));
        }
    }
    assert!(spreading > 500, "only {spreading} plans spread a key");
}

#[test]
fn so_do_composite_keys() {
    let (mut random, pairs) = (Rng::with_seed(2), pairs().collect::<Vec<_>>());
    for (join, strategy) in plans().flat_map(|plan| [plan; 30]) {
        let [first, second] = [(); 2].map(|()| pairs[random.usize(..pairs.len())]);
        trial(&mut random, [0, 1].map(|side| vec![first[side], second[side]]), join, strategy);
    }
}
