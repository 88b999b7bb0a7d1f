//! Exports, as consoles print them and people save them.

use drillboard_core::base::Job;
use drillboard_core::catalog::{Exports, ImportOptions};
use drillboard_core::import::Source;
use drillboard_core::labs::join::{KeyOptions, Shape, Side};
use drillboard_core::{Document, Lang, Problem};
use serde_json::json;

use crate::{changed, check, codes, report, scenario};

const STATISTICS: [&str; 3] = [
    include_str!("../../../tests/cases/exports/pg_stats.csv"),
    include_str!("../../../tests/cases/exports/pg_stats.aligned.txt"),
    include_str!("../../../tests/cases/exports/pg_stats.expanded.txt"),
];

pub fn import_into(into: Option<Document>, text: &str, keys: KeyOptions) -> Result<(Document, String), Problem> {
    let (source, options) = (Source::new("export", text), ImportOptions { keys, ..Default::default() });
    let (document, imported) = Exports::new(vec![source])?.import(into, &options)?.finish(drop)?;
    Ok((Document::new(&document.to_file()), imported.notes.iter().map(|note| note.get(Lang::En)).collect()))
}

pub fn import(text: &str, keys: KeyOptions) -> Result<(Document, String), Problem> {
    import_into(Some(scenario(&["join.type=left"])), text, keys)
}

pub fn options(column: &str, rows: &str) -> KeyOptions {
    let given = |text: &str| Some(text.to_owned()).filter(|text| !text.is_empty());
    KeyOptions { column: given(column), rows: given(rows), ..KeyOptions::default() }
}

/// The left table's keys, as `value×rows`.
pub fn keys(document: &Document) -> String {
    let file: toml_edit::DocumentMut = document.to_file().parse().unwrap();
    let show = |key: &toml_edit::InlineTable| {
        format!(
            "{}×{}",
            key.get("value").map_or("∅", |value| value.as_str().unwrap()),
            key["rows"].as_integer().unwrap()
        )
    };
    file["left"]["keys"]
        .as_array()
        .unwrap()
        .iter()
        .map(|key| show(key.as_inline_table().unwrap()))
        .collect::<Vec<_>>()
        .join("/")
}

#[test]
fn the_three_shapes_of_pg_stats_give_the_same_keys() {
    for text in STATISTICS {
        let (note, _) = import(text, options("note", "1,000")).unwrap();
        assert_eq!(keys(&note), r#"×100/NULL×100/a b×100/a|b×100/b\s×100/plain×100/q"r×100/x,y×100/{z}×100/杭州×100"#);
        let (branch, notes) = import(text, options("Accounts.Branch", "20000")).unwrap();
        assert!(
            notes.contains("used 1 row and skipped 3") && notes.contains("20,000 rows, 901 keys, and 2,000 NULL"),
            "{notes}"
        );
        assert!(
            keys(&branch).starts_with("203106  ×12000/100007  ×7/") && codes(&report(&branch)).contains(&"estimated")
        );
        assert_eq!(keys(&import(text, options("closed", "50")).unwrap().0), "∅×50");
    }
}

#[test]
fn a_unique_column_contains_the_other_tables_hot_key() {
    // n_distinct is -1: each of the 500 rows has a key of its own, and one of them is taken to be “hot”.
    let (document, _) = import(STATISTICS[0], KeyOptions { side: Some(Side::Right), ..options("id", "500") }).unwrap();
    check(&document, json!({ "expected_matched_rows": 8000 }));
    check(&changed(document.clone(), &["join.type=full"]), json!({ "expected_rows": 8000 + 499 }));
    check(&changed(document, &["assumptions.overlap=0%"]), json!({ "expected_matched_rows": 0 }));
}

#[test]
fn what_only_the_user_knows_is_asked_for() {
    assert_eq!(
        *import(STATISTICS[1], options("", "5")).unwrap_err().request.unwrap().choices,
        ["branch", "closed", "id", "note"]
    );
    assert_eq!(
        *import("Orders\nid;shop\n1;a\n", options("", "")).unwrap_err().request.unwrap().choices,
        ["id", "shop"]
    );
    assert!(import(STATISTICS[1], options("id", "")).unwrap_err().to_string().contains("number of rows"));
}

#[test]
fn counts_and_raw_rows_give_the_same_keys_however_they_are_written() {
    let texts = [
        "key,count\n'a|b',2\n'N/A',1\nNULL,3\n",
        "Hot keys\r\n\r\nCNT;Shop\r\n1;a|b\r\n1;N/A\r\n;\r\n3;\\N\r\n1;a|b\r\n",
        "count , key\n2 , a|b\n1 , \"N/A\"\n3 , NULL\n",
        "a|b\t2\nN/A\t1\n\\N\t3\n",
        "db=# select\n shop | count \n------+-------\n a|b  |     2\n N/A  |     1\n NULL |     3\n(3 rows)\n\nTime: 1 ms\ndb=# ",
        "+----+-----+\n|shop|count|\n+----+-----+\n| a|b|    2|\n| N/A|    1|\n|null|    3|\n+----+-----+\n",
        "-[ RECORD 1 ]\nkey   | 'a|b'\ncount | 2\n-[ RECORD 2 ]\nkey   | 'N/A'\ncount | 1\n-[ RECORD 3 ]\nkey   | NULL\ncount | 3\n",
        "key,count\na|b,2\nN/A,1\nNULL,3\nTotal,6\nExported today\n",
        "shop\r\na|b\r\n\r\nN/A\r\n\r\n\r\na|b\r\n",
        " shop \n------\n a|b\n \n N/A\n a|b\n \n \n(6 rows)\n",
    ];
    for text in texts {
        assert_eq!(
            keys(&import(text, options("", "")).unwrap_or_else(|problem| panic!("{text}: {problem}")).0),
            "a|b×2/N/A×1/∅×3",
            "{text}"
        );
    }
    assert_eq!(keys(&import("hot,9\nkey,7\nc,3\n", options("", "")).unwrap().0), "hot×9/key×7/c×3");
    assert!(import("word\na\nkey\nc\n", options("", "")).unwrap().1.contains("Skipped 2 rows: above the header"));
    assert_eq!(keys(&import("a\nb\na\n\n\n", options("", "")).unwrap().0), "a×2/b×1/∅×2");
    let raw = "id,shop,count\n1,a ,9\n2,,9\n3,a ,9\n";
    assert_eq!(
        keys(&import(raw, KeyOptions { shape: Some(Shape::Rows), ..options("shop", "") }).unwrap().0),
        "a ×2/∅×1"
    );
    assert_eq!(
        keys(&import("key,count\n'it''s ',\"1,234\"\nE'a\\\\b',1\n'NULL',1\n'',1\n", options("", "")).unwrap().0),
        r"it's ×1234/a\b×1/NULL×1/×1"
    );
}

#[test]
fn a_composite_key_comes_in_one_column_or_several() {
    for text in ["a,b,count\nx y,1,5\nz,,2\n", "key,count\n\"'(\"\"x y\"\",1)'\",5\n\"'(z,)'\",2\n"] {
        let into = scenario(&["left.key_type=text,int", "right.key_type=text,int", "right.keys="]);
        assert_eq!(keys(&import_into(Some(into), text, options("", "")).unwrap().0), r#"("x y",1)×5/(z,)×2"#);
    }
}

#[test]
fn a_top_n_list_gets_a_tail_for_the_rest() {
    let (guessed, notes) = import("key,count\nhot,600\n", options("", "1000")).unwrap();
    check(&guessed, json!({ "output_rows": 1000, "matched_rows": 600 }));
    assert!(notes.contains("leaves out 400 rows"), "{notes}");
    let (stated, _) = import("key,count,total_rows,total_keys\nhot,600,1000,5\n", options("", "")).unwrap();
    check(&changed(stated, &["step.type=distinct"]), json!({ "output_rows": 1000, "step_output_rows": 5 }));
}

#[test]
fn a_part_of_a_table_is_refused_unless_it_is_the_most_common_keys() {
    let shown = |header: &str, rows: &str| {
        format!("+---+-----+\n{header}\n+---+-----+\n{rows}+---+-----+\nonly showing top 3 rows\n")
    };
    let counts = |[a, b, c]: [u32; 3]| shown("|key|count|", &format!("|  a|{a:5}|\n|  b|{b:5}|\n|  c|{c:5}|\n"));
    for (text, cause) in [
        (shown("|key|other|", "|  a|    x|\n|  b|    x|\n|  a|    x|\n"), "left rows off"),
        ("key\na\nb\na\n".into(), "only a part of the table"),
        (counts([60, 50, 70]), "a hot key may be missing"),
        (counts([1, 1, 1]), "a hot key may be missing"),
        ("key,count\na,5\nb,9\n".into(), "a hot key may be missing"),
        ("key,count,total_rows,total_keys\na,9,1000,4\nb,5,1000,4\n".into(), "has more rows than a listed key"),
    ] {
        let refusal = import(&text, options("", "1000")).unwrap_err().to_string();
        assert!(refusal.contains(cause), "{text}: {refusal}");
    }
    for text in [counts([70, 60, 60]), "key,count,total_rows,total_keys\na,1,1000,1000\nb,1,1000,1000\n".into()] {
        check(&import(&text, options("", "1000")).unwrap().0, json!({ "output_rows": 1000 }));
    }
}

#[test]
fn the_total_of_a_rollup_is_no_key_wherever_it_stands() {
    for text in ["k,count\n,100\na,50\n,10\nb,40\n", "k,count\na,50\nNULL,10\nb,40\nNULL,100\n"] {
        assert_eq!(keys(&import(text, options("", "")).unwrap().0), "a×50/b×40/∅×10");
    }
    // With one such line, only the table's rows tell a total from a table that is half NULL.
    let text = "k,count\n,90\na,50\nb,40\n";
    assert!(import(text, options("", "")).unwrap_err().to_string().contains("ambiguous"));
    assert_eq!(keys(&import(text, options("", "90")).unwrap().0), "a×50/b×40");
    assert_eq!(keys(&import(text, options("", "180")).unwrap().0), "a×50/b×40/∅×90");
}

#[test]
fn many_keys_are_packed_and_each_table_keeps_its_own() {
    let counts = |rows: u32| (0..300).fold("key,count\n".to_owned(), |text, key| text + &format!("k{key},{rows}\n"));
    let (left, _) = import(&counts(2), options("", "")).unwrap();
    let (both, _) =
        import_into(Some(left), &counts(3), KeyOptions { side: Some(Side::Right), ..KeyOptions::default() }).unwrap();
    check(&both, json!({ "matched_rows": 300 * 2 * 3 }));
    let (again, _) = import_into(Some(both), "key,count\nk7,5\n", options("", "")).unwrap();
    check(&again, json!({ "matched_rows": 5 * 3 }));
}

#[test]
fn rows_a_node_come_as_table_skewness_prints_them_or_as_a_list() {
    let texts = [
        "      table_skewness\n---------------------------\n (\"dn_10   \",1200,40.000%)\n (\"dn_1    \",1000,33.333%)\n (\"dn_2    \",800,26.667%)\n(3 rows)\n",
        "dnname,num,ratio\ndn_2,800,26%\ndn_1,1000,33%\ndn_10,1200,40%\n",
        "1,000\n800\n\n1,200\n",
        "[1000, 800, 1200]",
        "1,000 800 1,200",
        "rows\n1000\n800\n1200\n",
    ];
    for text in texts {
        let (document, _) = import(text, options("", "")).unwrap();
        assert!(document.to_file().contains("observed_rows = [1000, 800, 1200]"), "{text}");
        check(&document, json!({ "left_storage_skew": 0.4, "output_rows": 8000 }));
    }
}

#[test]
fn keys_alone_become_a_scenario_that_runs() {
    let (document, notes) =
        import_into(None, include_str!("../../../tests/cases/exports/key_counts.csv"), options("", "")).unwrap();
    assert!(notes.contains("the key types (char(8))"), "{notes}");
    check(&document, json!({ "output_rows": 18_000 }));
}

#[test]
fn a_doubtful_export_is_refused_with_its_line() {
    let statistics = |row: &str| format!("null_frac,n_distinct,most_common_vals,most_common_freqs,reltuples\n{row}\n");
    let cases = [
        ("key,count\na,1\n\nb,1.5\n".into(), "Line 4, count: In export: “1.5” is not a number of rows."),
        ("key,count\n'a',1\nb,1\n".into(), "Line 3, key: In export: “b” has no quotes"),
        ("key,count\nfar too long,1\n".into(), "Line 2, key: In export: “far too long” is too long for varchar(4)."),
        (" key | count \n-----+-------\n a  +|     1\n(1 row)\n".into(), "Line 3: In export: This line does not fit"),
        (" key | count \n-----+-------\n a   |  \n   1\n".into(), "Line 4: In export: This line does not fit"),
        ("key,count\na,\nb,1\n".into(), "A key has no count. Skipped 1 row: no value for count (line 2)."),
        (
            "+---+-----+\n|key|count|\n+---+-----+\n|  a|    2|\n+---+-----+\nonly showing top 1 row\n".into(),
            "left rows off",
        ),
        (
            "+--------------------+\n|                 key|\n+--------------------+\n|customer-00000000...|\n".into(),
            "cut a value short",
        ),
        ("1,200\n2,300\n".into(), "ambiguous"),
        ("key,count,total_rows\na,9,5\n".into(), "more than the table's 5 rows"),
        ("key,count\n".into(), "no rows to use"),
        ("time,table,bytes\n0,t,1\n".into(), "for the Replication lab"),
        (statistics("0,2,\"{a,b\",\"{0.5,0.5}\",9"), "Line 2, most_common_vals"),
        (statistics("0,2,\"{a,b}\",{0.5},9"), "2 values and 1 frequencies"),
        (statistics("0.5,2,{a},{0.6},9"), "more than 1"),
    ];
    for (text, cause) in cases {
        let refusal =
            import_into(Some(scenario(&["left.key_type=varchar(4)"])), &text, options("", "")).unwrap_err().to_string();
        assert!(refusal.contains(cause), "{refusal}");
    }
}
