//! The join lab's equality and all of its SQL, run on a real PostgreSQL and compared with the model.
#![cfg(unix)]

mod server;

use drillboard_tests::drillboard;
use serde_json::{Value, json};

use self::server::Postgres;

const JOINS: [&str; 6] = ["inner", "left", "right", "full", "semi", "anti"];
const TEXTS: [&str; 4] = ["char(4)", "char(6)", "varchar(6)", "text"];
const NUMBERS: [&str; 4] = ["int", "bigint", "numeric(6,2)", "numeric(9,0)"];

type Keys<'a> = &'a [(Option<&'a str>, u32)];

struct Table<'a> {
    name: &'a str,
    columns: &'a [&'a str],
    key_type: &'a str,
    keys: Keys<'a>,
}

impl Table<'_> {
    /// The table as a scenario's fields. JSON's strings are TOML's too.
    fn fields(&self, side: &str) -> String {
        let key = |(value, rows): &(Option<&str>, u32)| {
            format!(
                "{{ {}, rows = {rows} }}",
                value.map_or("null = true".into(), |value| format!("value = {}", json!(value)))
            )
        };
        let [name, column, key_type] = [self.name, &self.columns.join(", "), self.key_type].map(|text| json!(text));
        let keys = self.keys.iter().map(key).collect::<Vec<_>>().join(", ");
        format!("[{side}]\nname = {name}\ncolumn = {column}\nkey_type = {key_type}\nkeys = [{keys}]\n")
    }

    fn create(&self) -> String {
        let quoted = |name: &str| format!("\"{}\"", name.replace('"', "\"\""));
        let columns: Vec<_> = self
            .columns
            .iter()
            .zip(self.key_type.split(", "))
            .map(|(name, kind)| format!("{} {kind}", quoted(name)))
            .collect();
        let table = quoted(self.name);
        let insert = |(value, rows): &(Option<&str>, u32)| {
            let value = value.map_or("NULL".into(), |value| format!("$v${value}$v$"));
            let row = if columns.len() == 1 { value } else { format!("({value}::{table}).*") };
            format!("INSERT INTO {table} SELECT {row} FROM generate_series(1, {rows});")
        };
        format!(
            "DROP TABLE IF EXISTS {table}; CREATE TABLE {table} ({}); {}",
            columns.join(", "),
            self.keys.iter().map(insert).collect::<String>()
        )
    }
}

fn scenario([left, right]: &[Table; 2]) -> String {
    format!("format = 1\nkind = 'join'\ncluster.nodes = 8\n{}{}", left.fields("left"), right.fields("right"))
}

fn report(scenario: &str, changes: &[&str]) -> Value {
    let arguments: Vec<_> =
        ["run", "-", "--json"].into_iter().chain(changes.iter().flat_map(|change| ["--set", change])).collect();
    drillboard(&arguments, scenario).json()
}

/// Runs the check query, every strategy's query and the step's, and gives how many of them were salted.
fn compare(server: &Postgres, tables: &[Table; 2], variations: &[&[&str]]) -> usize {
    let (mut statements, mut expected, mut salted) = (vec![tables[0].create(), tables[1].create()], Vec::new(), 0);
    for (join, changes) in JOINS.into_iter().flat_map(|join| variations.iter().map(move |changes| (join, changes))) {
        let report = report(&scenario(tables), &[&[format!("join.type={join}").as_str()], *changes].concat());
        let [rows, matched, step_rows] =
            ["expected_rows", "expected_matched_rows", "step_output_rows"].map(|name| &report["summary"][name]);
        let counted =
            |query: &Value| Some(format!("SELECT count(*) FROM ({}) result", query.as_str()?.strip_suffix(';')?));
        statements.push(report["check_query"].as_str().unwrap().into());
        expected.push(if matches!(join, "semi" | "anti") { rows.to_string() } else { format!("{rows}|{matched}") });
        for strategy in report["strategies"].as_array().unwrap() {
            statements.extend(counted(&strategy["query"]));
            expected.push(rows.to_string());
            salted += usize::from(strategy["strategy"] == "salt");
        }
        statements.extend(counted(&report["step_query"]));
        expected.extend(step_rows.as_u64().map(|rows| rows.to_string()));
    }
    let printed = server.run(&["-At"], &statements);
    assert_eq!(printed.lines().count(), expected.len());
    for ((got, want), query) in printed.lines().zip(expected).zip(&statements[2..]) {
        assert_eq!(got, want, "{query}\n{}", scenario(tables));
    }
    salted
}

fn plain<'a>(types: [&'a str; 2], keys: [Keys<'a>; 2]) -> [Table<'a>; 2] {
    [0, 1].map(|side| Table { name: ["t1", "t2"][side], columns: &["k"], key_type: types[side], keys: keys[side] })
}

#[test]
fn every_pair_of_types_gives_postgresqls_counts_under_every_rewrite() {
    let server = Postgres::start();
    let texts: [Keys; 2] = [
        &[
            (Some("a"), 40),
            (Some("a "), 30),
            (Some(" a"), 3),
            (Some("abcd"), 2),
            (Some(""), 2),
            (Some("杭州"), 1),
            (None, 25),
        ],
        &[
            (Some("a"), 1),
            (Some("a  "), 2),
            (Some("abcd "), 30),
            (Some(" "), 3),
            (Some("杭州"), 5),
            (Some("z"), 7),
            (None, 4),
        ],
    ];
    let numbers: [Keys; 2] = [
        &[(Some("1"), 40), (Some("-2"), 3), (Some("0"), 2), (Some("9"), 1), (None, 25)],
        &[(Some("01"), 2), (Some("-2"), 30), (Some("8"), 5), (None, 4)],
    ];
    let mut salted = 0;
    for (left, right) in (0..4).flat_map(|left| (0..4).map(move |right| (left, right))) {
        let variations: [&[&str]; 5] = [
            &["join.separate_nulls=true"],
            &["step.type=distinct"],
            &["left.trim=true"],
            &["right.trim=true"],
            &["join.where_key=a", "step.type=window"],
        ];
        salted += compare(&server, &plain([TEXTS[left], TEXTS[right]], texts), &variations);
        salted += compare(
            &server,
            &plain([NUMBERS[left], NUMBERS[right]], numbers),
            &[&["step={ type = 'group-by', skip_hot_keys = true }"]],
        );
    }
    assert!(salted > 300, "only {salted} rewrites were salted");
    let rounded: [Keys; 2] =
        [&[(Some("1.005"), 9), (Some("2.5"), 2)], &[(Some("1.01"), 1), (Some("2.500"), 3), (Some("1"), 1)]];
    compare(&server, &plain(["numeric(6,2)", "numeric(7,3)"], rounded), &[&[]]);
}

/// Names and keys that would be SQL if they were not quoted.
const AWKWARD: [Table; 2] = [
    Table {
        name: "Or\"ders; --",
        columns: &["sh'op */"],
        key_type: "varchar(40)",
        keys: &[
            (Some("*/ ' OR true; --"), 60),
            (Some("b\\s"), 30),
            (Some("a|b "), 4),
            (Some("NULL"), 3),
            (Some("q\"r,"), 2),
            (Some(""), 2),
            (None, 9),
        ],
    },
    Table {
        name: "select",
        columns: &["key"],
        key_type: "text",
        keys: &[
            (Some("*/ ' OR true; --"), 2),
            (Some("b\\s"), 3),
            (Some("a|b "), 5),
            (Some("NULL"), 7),
            (Some(""), 11),
            (None, 2),
        ],
    },
];

const COMPOSITE: [Table; 2] = [
    Table {
        name: "t1",
        columns: &["a", "b"],
        key_type: "char(4), int",
        keys: &[(Some("(x,1)"), 50), (Some("(x,)"), 30), (Some("(\"y z\",2)"), 3)],
    },
    Table {
        name: "t2",
        columns: &["a", "b"],
        key_type: "varchar(4), bigint",
        keys: &[(Some("(\"x \",1)"), 2), (Some("(x,)"), 1), (Some("(\"y z\",2)"), 4)],
    },
];

#[test]
fn names_and_keys_stay_text_and_composite_keys_compare_by_column() {
    let server = Postgres::start();
    let filtered = ["join.where_key=*/ ' OR true; --", "step.type=group-by"];
    assert!(compare(&server, &AWKWARD, &[&["step={ type = 'window', skip_hot_keys = true }"], &filtered]) > 0);
    assert!(
        compare(
            &server,
            &COMPOSITE,
            &[&["step.type=distinct"], &["join.where_key=(x,1)"], &["join.separate_nulls=true"]]
        ) > 0
    );
}

#[test]
fn each_export_in_each_of_psqls_shapes_imports_as_the_table_that_it_came_from() {
    let server = Postgres::start();
    let file = tempfile::NamedTempFile::new().unwrap();
    for (tables, exports) in [(AWKWARD, &["statistics", "counts", "top", "rows"][..]), (COMPOSITE, &["counts", "rows"])]
    {
        server.run(&[], &[tables[0].create(), tables[1].create(), "ANALYZE".into()]);
        let (scenario, changes) = (scenario(&tables), ["join.type=full"]);
        let before = report(&scenario, &changes);
        let real = server.run(&["-At"], &[before["check_query"].as_str().unwrap()]);
        for (export, shape) in exports
            .iter()
            .flat_map(|export| ["--csv", "--pset=border=1", "--pset=border=2", "-x"].map(|shape| (export, shape)))
        {
            let mut imported = scenario.clone();
            for side in ["left", "right"] {
                std::fs::write(
                    &file,
                    server.run(&[shape], &[before["export_queries"][side][export].as_str().unwrap()]),
                )
                .unwrap();
                let output =
                    drillboard(&["import", file.path().to_str().unwrap(), "--into", "-", "--side", side], &imported);
                assert_eq!(output.status, 0, "{export} {shape}: {}", output.err);
                imported = output.out;
            }
            let summary = &report(&imported, &changes)["summary"];
            assert_eq!(
                format!("{}|{}\n", summary["output_rows"], summary["matched_rows"]),
                real,
                "{export} {shape}\n{imported}"
            );
        }
    }
}

#[test]
fn dates_timestamps_uuids_and_smallints_give_postgresqls_counts() {
    let server = Postgres::start();
    let uuid = "A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11";
    let cases = [
        (["date", "timestamp"], "2024-02-29", "2024-02-29 08:00:00.25"),
        (["uuid", "uuid"], uuid, "00000000-0000-0000-0000-000000000000"),
        (["smallint", "bigint"], "-1", "40000"),
    ];
    for (types, hot, other) in cases {
        let keys: [Keys; 2] = [&[(Some(hot), 40), (None, 25)], &[(Some(hot), 2), (Some(other), 30)]];
        assert!(compare(&server, &plain(types, keys), &[&[], &[&format!("join.where_key='{hot}'")]]) > 0);
    }
}

#[test]
fn names_without_quotes_are_folded_as_postgresql_folds_them() {
    let server = Postgres::start();
    let create = "CREATE SCHEMA DW; CREATE TABLE DW.SALES AS SELECT 7 AS CUSTOMER_ID FROM generate_series(1, 5); \
                  CREATE TABLE DW.\"Shops\" AS SELECT 7 AS \"Id\"; ANALYZE";
    let scenario = "format = 1\nkind = 'join'\ncluster.nodes = 8\n\
                    left = { name = 'postgres.DW.SALES', column = 'CUSTOMER_ID', key_type = 'int' }\n\
                    right = { name = 'DW.\"Shops\"', column = '\"Id\"', key_type = 'int' }";
    let report = report(scenario, &[]);
    assert_eq!(server.run(&["-At"], &[create, report["check_query"].as_str().unwrap()]), "5|5\n");
    for (side, names) in [("left", "dw|sales|customer_id|"), ("right", "dw|Shops|Id|")] {
        assert!(
            server.run(&["-At"], &[report["export_queries"][side]["statistics"].as_str().unwrap()]).starts_with(names)
        );
    }
}
