//! Names, key types, and keys that an export left unnamed.

use drillboard_core::labs::join::{KeyOptions, Side};
use serde_json::json;

use crate::import::import_into;
use crate::support::check_within;
use crate::{changed, check, report, scenario, sql};

#[test]
fn names_follow_sqls_rules() {
    let cases = [
        ("gaussdb", "DW.SALES", "CUSTOMER_ID", "FROM DW.SALES sales", "sales.CUSTOMER_ID"),
        ("gaussdb", "Dw.\"Sales\"", "Order", "FROM Dw.\"Sales\" t1", "t1.\"order\""),
        ("spark", "catalog.db.Sales", "\"Shop Id\"", "FROM catalog.db.Sales sales", "sales.`Shop Id`"),
        ("spark", "my-lake.`d b`.t", "k", "FROM `my-lake`.`d b`.t t", "t.k"),
    ];
    for (engine, name, column, from, operand) in cases {
        let changes =
            [format!("cluster.engine={engine}"), format!("left.name='{name}'"), format!("left.column='{column}'")];
        let sql = sql(&scenario(&changes.each_ref().map(String::as_str)));
        assert!(sql.contains(from) && sql.contains(operand), "{sql}");
    }
    let report = report(&scenario(&["left.name=Main.DW.SALES", "left.column=CUSTOMER_ID"]));
    let statistics = report["export_queries"]["left"]["statistics"].as_str().unwrap();
    assert!(
        statistics.ends_with("schemaname = 'dw' AND tablename = 'sales' AND attname = 'customer_id';"),
        "{statistics}"
    );
}

#[test]
fn numbered_and_unnamed_keys_match_in_every_type() {
    let pairs = [
        ["smallint", "bigint"],
        ["date", "date"],
        ["timestamp", "date"],
        ["timestamp", "timestamp"],
        ["uuid", "uuid"],
        ["nvarchar2(9)", "text"],
    ];
    for ([left, right], engine) in pairs.into_iter().flat_map(|pair| [(pair, "gaussdb"), (pair, "spark")]) {
        let table = |side: &str, name: &str, rows: u32| {
            format!(
                "{side}={{ key_type = '{name}', distributed_by = 'key', tail = {{ rows = {rows}, distinct = 50 }}, rest = {{ rows = {rows}, distinct = 50 }} }}"
            )
        };
        let document =
            scenario(&[&table("left", left, 150), &table("right", right, 50), &format!("cluster.engine={engine}")]);
        check(&document, json!({ "output_rows": 300, "correct": true }));
    }
}

const STATISTICS: &str =
    "schemaname,tablename,attname,null_frac,n_distinct,most_common_vals,most_common_freqs,reltuples\n";

fn into(side: Side, column: Option<&str>) -> KeyOptions {
    KeyOptions { side: Some(side), column: column.map(Into::into), ..KeyOptions::default() }
}

#[test]
fn a_unique_key_stays_unique_at_any_size() {
    let fact = format!("{STATISTICS}dw,sales,shop,0,5000000,\"{{7,8}}\",\"{{0.38,0.01}}\",2400000000\n");
    let shops = format!("{STATISTICS}dw,shops,id,0.333333,-0.666666,,,60000000000\n");
    let (document, _) = import_into(Some(scenario(&["join.type=full"])), &fact, into(Side::Left, None)).unwrap();
    let (document, _) = import_into(Some(document), &shops, into(Side::Right, None)).unwrap();
    // Each sale once, and each of the other shops once.
    let rows = 2_400_000_000_u64 + 60_000_000_000 - 5_000_000;
    check(&document, json!({ "matched_rows": 2_400_000_000_u64, "output_rows": rows, "correct": true }));
}

#[test]
fn keys_that_stand_for_several_are_filtered_and_grouped_one_by_one() {
    let left = "left={ key_type = 'int', rest = { rows = 9000000, distinct = 3000000 } }";
    let right = "right={ key_type = 'int', filter = '50%', rest = { rows = 3000000, distinct = 3000000 } }";
    let document = scenario(&[left, right, "join.type=left", "step.type=distinct"]);
    check(&document, json!({ "output_rows": 9_000_000, "step_output_rows": 3_000_000 }));
    check_within(&document, 1e-4, json!({ "matched_rows": 4_500_000 }));
}

#[test]
fn of_two_tables_in_one_paste_each_side_gets_its_own() {
    let paste = format!("{STATISTICS}dw,sales,shop,0,9,,,900\ndw,Shops,id,0,-1,,,9\n");
    let name = |document: &drillboard_core::Document| report(document)["check_query"].to_string();
    let start = scenario(&["right.column=shop"]);
    assert_eq!(
        *import_into(Some(start.clone()), &paste, into(Side::Left, None)).unwrap_err().request.unwrap().choices,
        ["sales.shop", "\"Shops\".id"]
    );
    let (left, _) = import_into(Some(start), &paste, into(Side::Left, Some("SHOP"))).unwrap();
    let (both, _) = import_into(Some(left.clone()), &paste, into(Side::Right, None)).unwrap();
    assert!(name(&both).contains(r#"FROM dw.sales t1\nJOIN dw.\"Shops\" t2"#), "{}", name(&both));
    assert_eq!(
        import_into(Some(left.clone()), &paste, into(Side::Right, Some("shop")))
            .unwrap_err()
            .request
            .unwrap()
            .choices
            .len(),
        2
    );
    // A self-join is asked for by the table's name.
    for (document, column) in [(left.clone(), Some("sales.shop")), (changed(left, &["right.name=DW.SALES"]), None)] {
        check(
            &import_into(Some(document), &paste, into(Side::Right, column)).unwrap().0,
            json!({ "output_rows": 90_000 }),
        );
    }
}

#[test]
fn two_tables_are_told_apart_or_refused_whatever_the_queries_select() {
    let printed = |headings: &str, row: &str| {
        let rule: Vec<_> = headings.split('|').map(|heading| "-".repeat(heading.len())).collect();
        format!("{headings}\n{}\n{row}\n(1 row)\n\n", rule.join("+"))
    };
    let lists = "most_common_vals | most_common_freqs | reltuples ";
    let sales = printed(&format!(" tablename | null_frac | n_distinct | {lists}"), " sales | 0 | 9 | | | 900");
    let shops = printed(&format!(" n_distinct | null_frac | tablename | {lists}"), " -1 | 0 | shops | | | 9");
    let start = || Some(scenario(&["left.name=sales", "right.name=shops"]));
    let paste = format!("{sales}{shops}");
    let (left, _) = import_into(start(), &paste, into(Side::Left, None)).unwrap();
    // Each sale has one shop.
    check(&import_into(Some(left), &paste, into(Side::Right, None)).unwrap().0, json!({ "output_rows": 900 }));

    let nameless = printed(&format!(" null_frac | n_distinct | {lists}"), " 0 | -1 | | | 9");
    let csv = "attname,null_frac,n_distinct,most_common_vals,most_common_freqs,reltuples\nshop,0,9,,,900\n";
    for (text, cause) in [
        (format!("{sales}{nameless}"), "different columns"),
        (
            format!("{csv}attname,n_distinct,null_frac,most_common_vals,most_common_freqs,reltuples\n"),
            "different columns",
        ),
        (format!("{csv}shop,0,-1,,,9\n"), "which table they describe"),
    ] {
        let refusal = import_into(start(), &text, into(Side::Right, None)).unwrap_err().to_string();
        assert!(refusal.contains(cause), "{refusal}");
    }
    assert!(import_into(start(), &format!("{csv}shop,0,9,,,900\n"), into(Side::Left, None)).is_ok());
}

#[test]
fn the_filters_of_two_tables_are_independent() {
    let both = |table: &str| ["left", "right"].map(|side| format!("{side}={{ key_type = 'bigint', {table} }}"));
    let [left, right] = both("filter = '10%', tail = { rows = 100000, distinct = 100000 }");
    for change in ["seed=1", "left.keys=[{ null = true, rows = 1 }]"] {
        // 10% of 10% of 100,000, with a standard deviation of 30.
        check_within(&scenario(&[&left, &right, change]), 0.1, json!({ "output_rows": 1000 }));
    }
    check(&scenario(&[&left, &right, "join.type=left"]), json!({ "output_rows": 10_000 }));
    assert_eq!(
        report(&scenario(&[&left, &right]))["summary"],
        report(&scenario(&[&left, &right, "seed=2"]))["summary"]
    );
    let [left, right] = both("filter = '50%', rest = { rows = 40000000, distinct = 40000000 }");
    check_within(&scenario(&[&left, &right]), 0.01, json!({ "output_rows": 10_000_000 }));
}

#[test]
fn key_counts_alone_do_not_show_that_rlbt_balances_the_real_join() {
    let counts = include_str!("../../../public/samples/nightly_counts.csv");
    let (document, _) = import_into(None, counts, into(Side::Left, None)).unwrap();
    let verdict = report(&document)["verdict"].to_string();
    assert!(verdict.contains("That holds only if RLBT knows the hot keys"), "{verdict}");
}
