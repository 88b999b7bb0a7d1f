//! Studies that start from a plan or an event log. Spark's figures are from `truth.json`, or from its own log of the
//! same query after the change.

use drillboard_core::base::Job;
use drillboard_core::catalog::{Exports, ImportOptions, Scene};
use drillboard_core::import::Source;
use drillboard_core::lab::Example;
use drillboard_core::labs::join::KeyOptions;
use drillboard_core::{Document, Lang, Problem, run};
use serde_json::{Value, json};

use crate::import::import_into;
use crate::support::{applied, check_within};
use crate::{changed, check, codes, finding, report, sql};

pub const PLAN: &str = "../public/samples/nightly_plan.txt";
const DDL: &str = "../public/samples/nightly_ddl.sql";
const COUNTS: &str = "../public/samples/nightly_counts.csv";
pub const HOT_KEY: &str = "tests/data/spark/1-hot-key.jsonl.gz";
const NULL_KEYS: &str = "tests/data/spark/4-null-keys.jsonl.gz";
const STAR: &str = "tests/data/spark/events_1_local-1798540373191.zstd";

fn try_import(into: Option<Document>, files: &[&str], keys: KeyOptions) -> Result<Document, Problem> {
    let source = |path: &&str| {
        let bytes = std::fs::read(format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))).unwrap();
        Source::new(path.rsplit('/').next().unwrap(), bytes)
    };
    let job =
        Exports::new(files.iter().map(source).collect())?.import(into, &ImportOptions { keys, ..Default::default() });
    Ok(Document::new(&job?.finish(drop)?.0.to_file()))
}

#[track_caller]
pub fn study(files: &[&str]) -> Document {
    try_import(None, files, KeyOptions::default()).unwrap()
}

/// One of the many small queries in one log.
fn query(id: u64) -> Document {
    try_import(None, &["tests/data/spark/many-4.3.jsonl.gz"], KeyOptions { query: Some(id), ..Default::default() })
        .unwrap()
}

#[track_caller]
pub fn named(document: Document, counts: &str) -> Document {
    import_into(Some(document), counts, KeyOptions::default()).unwrap().0
}

pub fn has(document: &Document, code: &str) -> bool {
    codes(&report(document)).contains(&code)
}

pub fn is_met(document: &Document, changes: &[&str]) -> bool {
    report(&changed(document.clone(), changes))["goal_met"] == true
}

#[track_caller]
pub fn strategy(document: &Document, id: &str) -> Value {
    report(document)["strategies"]
        .as_array()
        .unwrap()
        .iter()
        .find(|it| it["fix"] == id || (it["fix"].is_null() && it["strategy"] == id))
        .unwrap()
        .clone()
}

#[test]
fn a_log_gives_the_rows_and_the_time_of_the_run() {
    let spill = "tests/data/spark/6-spill.jsonl.gz";
    for (log, busiest, output, seconds) in [
        (HOT_KEY, 252_741, 600_000, 4.642),
        ("tests/data/spark/2-hot-key-aqe.jsonl.gz", 22_718, 600_000, 4.218),
        (STAR, 260_915, 500_000, 3.391),
        (NULL_KEYS, 306_382, 500_000, 2.816),
        ("tests/data/spark/5-no-skew.jsonl.gz", 18_015, 500_000, 3.445),
        (spill, 710_258, 1_000_000, 5.757),
    ] {
        let document = study(&[log]);
        check_within(&document, 0.01, json!({ "busiest_thread_rows": busiest, "output_rows": output }));
        check_within(&document, 0.01, json!({ "time_s": seconds }));
        assert_eq!([has(&document, "task-spills"), has(&document, "null-skew")], [log == spill, log == NULL_KEYS]);
    }
}

#[test]
fn one_log_predicts_the_tasks_after_a_change() {
    let split = changed(study(&[HOT_KEY]), &["adaptive.enabled=true"]);
    check_within(&split, 0.01, json!({ "split_partitions": 1, "split_tasks": 12, "busiest_thread_rows": 22_718 }));
    // Queries 14, 15, 30 and 31 are query 12 with these settings.
    let (on, merged, many) = ("adaptive.enabled=true", "adaptive.coalesce=true", "cluster.nodes=200");
    for (changes, splits, busiest) in
        [(&[on][..], 1, 4756), (&[on, merged], 1, 5279), (&[merged, many], 0, 16_257), (&[on, merged, many], 1, 4769)]
    {
        let document = changed(changed(query(12), &["adaptive.least_size=1 KiB"]), changes);
        check_within(&document, 0.15, json!({ "split_partitions": splits, "busiest_thread_rows": busiest }));
    }
}

#[test]
fn spark_splits_nothing_under_a_group_by_on_the_key_unless_it_is_forced() {
    check(&query(19), json!({ "split_partitions": 0, "busiest_thread_rows": 18_058 }));
    let forced = changed(query(19), &["adaptive.force=true"]);
    check_within(&forced, 0.01, json!({ "split_partitions": 1, "busiest_thread_rows": 4756 }));
    assert!(sql(&forced).contains("forceOptimizeSkewedJoin = true"));
}

#[test]
fn counts_name_a_hot_key_only_if_it_hashes_to_the_hot_partition() {
    let salted = ["join.strategy=salt", "goal.at_most.imbalance=2"];
    let log = study(&[HOT_KEY]);
    assert!(sql(&changed(log.clone(), &salted)).contains("= :hot_key_1") && !is_met(&log, &salted));
    assert!(report(&log)["keys_query"].as_str().unwrap().contains("FROM orders GROUP BY customer_id"));

    let counts =
        |key: u32| format!("key,count,total_rows,total_keys\n{key},239794,600000,50000\n18512,20,600000,50000\n");
    let right = named(log.clone(), &counts(4242));
    assert!(sql(&changed(right.clone(), &salted)).contains("= 4242") && is_met(&right, &salted));
    check(&right, json!({ "busiest_thread_rows": 252_741, "output_rows": 600_000 }));
    assert!(!has(&right, "hot-keys-unnamed") && !is_met(&named(log, &counts(4243)), &salted));
}

#[test]
fn a_named_key_explains_no_more_rows_than_it_has() {
    let few = named(study(&[HOT_KEY]), "key,count,total_rows,total_keys\n4242,60000,600000,50000\n1,20,600000,50000\n");
    assert!(has(&few, "hot-keys-unnamed"));
    assert!(!is_met(&few, &["join.strategy=salt", "left.hint=['4242']", "goal.at_most.imbalance=3"]));
}

#[test]
fn nulls_are_likely_until_counts_confirm_them() {
    let (log, apart) = (study(&[NULL_KEYS]), ["join.separate_nulls=true", "goal.at_most.imbalance=8"]);
    assert!(finding(&log, "null-skew")["message"].as_str().unwrap().contains("probably") && !is_met(&log, &apart));
    let counted = named(log, "key,count,total_rows,total_keys\nNULL,300244,500000,10001\n2191,39,500000,10001\n");
    assert!(
        !finding(&counted, "null-skew")["message"].as_str().unwrap().contains("probably") && is_met(&counted, &apart)
    );
    check(&changed(counted, &apart), json!({ "output_rows": 500_000, "correct": true }));
}

#[test]
fn picking_another_join_is_the_same_as_importing_it() {
    for (file, number) in [(STAR, 1), (PLAN, 6), (PLAN, 11)] {
        let mut document = study(&[file]);
        let Scene::Join(scene) = run(&document).unwrap().overview().scene.clone() else { panic!("it is a join") };
        let mut joins = scene.stages.unwrap().rows.into_iter().flat_map(|stage| stage.joins);
        document.apply(&joins.find(|join| join.number == number && !join.is_open).unwrap().changes).unwrap();
        let imported = try_import(None, &[file], KeyOptions { join: Some(number), ..Default::default() }).unwrap();
        assert_eq!(report(&document)["summary"], report(&imported)["summary"]);
        assert!(!has(&document, "compute-skew"));
    }
    let refusal = try_import(None, &[PLAN], KeyOptions { join: Some(7), ..Default::default() }).unwrap_err();
    assert!(refusal.to_string().contains("no join 7"));
}

#[test]
fn files_give_the_same_study_in_any_order() {
    let together = report(&study(&[COUNTS, PLAN, DDL]));
    assert!(together["strategies"][0]["query"].as_str().unwrap().contains("skew(fact_sales (customer_id) (0))"));
    for order in [[PLAN, DDL, COUNTS], [DDL, PLAN, COUNTS], [PLAN, COUNTS, DDL], [COUNTS, DDL, PLAN]] {
        let add = |into, file| try_import(into, &[file], KeyOptions::default()).ok();
        let apart = report(&order.into_iter().fold(None, add).unwrap());
        assert_eq!([&apart["summary"], &apart["strategies"]], [&together["summary"], &together["strategies"]]);
    }
}

#[test]
fn the_first_example_is_the_sample_plan() {
    let example = report(&Document::new(Example::named("slow-query").unwrap().file));
    let imported = report(&study(&[PLAN, DDL, COUNTS]));
    assert_eq!([&example["summary"], &example["stages"]], [&imported["summary"], &imported["stages"]]);
    assert_eq!(example["strategies"], imported["strategies"]);
    // Each customer has one row, so new statistics of that table would show no hot key.
    assert!(!example["strategies"].to_string().contains("ANALYZE dw.dim_customer"));
}

#[test]
fn every_strategy_runs_as_its_row_says() {
    for document in [study(&[PLAN, DDL, COUNTS]), study(&[NULL_KEYS]), query(19)] {
        for row in report(&document)["strategies"].as_array().unwrap() {
            let loaded = applied(&document, &json!({ "fix": row["changes"] }));
            check(&loaded, json!({ "time_s": row["time_s"], "query_time_s": row["query_time_s"] }));
        }
    }
}

#[test]
fn rlbt_over_char_and_varchar_is_not_called_right_until_it_is_checked() {
    let plan = study(&["tests/data/rlbt-char-varchar.txt"]);
    assert!(has(&plan, "result-unchecked") && !is_met(&plan, &["goal.equals.correct=true"]));
    assert!(is_met(&plan, &["goal.equals.correct=true", "observed.result_checked=true"]));
    // Three in four of the 40,000 rows are then on a node without their partner.
    check(&changed(plan, &["cluster.string_hash_compatible=true"]), json!({ "false_null_rows": 30_000 }));
}

#[test]
fn a_run_that_does_not_show_the_keys_proves_no_balance() {
    let (analyze, even) = (study(&["tests/data/plan-analyze.txt"]), "goal.at_most.imbalance=1.5");
    assert!(has(&analyze, "keys-not-observed") && !is_met(&analyze, &[even]));
    // Query 17 was a broadcast, and query 28 failed.
    assert!(!is_met(&query(17), &[even, "join.strategy=redistribute"]));
    assert!(!is_met(&query(28), &["goal.at_most.imbalance=100"]));
}

#[test]
fn the_verdict_says_whether_the_time_is_lost_to_skew() {
    let says = |file, words| report(&study(&[file]))["verdict"].as_str().unwrap().contains(words);
    assert!(says("tests/data/spark/5-no-skew.jsonl.gz", "not lost to skew") && !says(PLAN, "not lost to skew"));
}

#[test]
fn ddl_gives_later_statistics_their_type_and_distribution() {
    let statistics = "schemaname,tablename,attname,null_frac,n_distinct,most_common_vals,most_common_freqs,reltuples\n\
        dw,dim_store,store_id,0,-1,,,12000\n";
    check(&named(study(&[DDL]), statistics), json!({ "left_stream": "LOCAL" }));
}

#[test]
fn files_of_two_tables_are_not_added_up() {
    let files = [Source::new("a.csv", "customer_id,count\n1,5\n"), Source::new("b.csv", "id,count\n1,1\n")];
    let job = Exports::new(files.into()).unwrap().import(None, &ImportOptions::default()).unwrap();
    assert!(job.finish(drop).unwrap_err().to_string().contains("a different key column"));
}

#[test]
fn an_edited_study_is_a_prediction_and_not_the_real_run() {
    for edit in ["join.type=anti", "cluster.cores=1", "observed.took=6 h", "cluster.memory=1 MB"] {
        let verdict = report(&changed(study(&[HOT_KEY]), &[edit]))["verdict"].to_string();
        assert!(verdict.starts_with("\"The query would take"), "{edit}: {verdict}");
    }
    assert!(run(&changed(study(&[HOT_KEY]), &["cluster.engine=gaussdb"])).is_err());
    check(&changed(study(&["tests/data/rlbt-char-varchar.txt"]), &["join.where_key=999"]), json!({ "output_rows": 0 }));
}

#[test]
fn a_second_run_takes_nothing_from_the_first() {
    let over = try_import(Some(study(&[HOT_KEY])), &[PLAN], KeyOptions::default()).unwrap();
    assert_eq!(report(&over), report(&study(&[PLAN])));
}

#[test]
fn counts_of_another_column_are_refused() {
    let refusal = import_into(Some(study(&[PLAN])), "store_id,count\n17,900\n", KeyOptions::default()).unwrap_err();
    assert!(refusal.to_string().contains("joined on customer_id"), "{refusal}");
}

#[test]
fn a_broadcast_does_not_cure_skew_that_a_later_window_or_join_needs() {
    // Query 36 has a window on the key, 21 a second join on it, and 19 only a GROUP BY.
    let broadcast = ["join.strategy=broadcast", "goal.at_most.imbalance=1.5"];
    assert_eq!([36, 21, 19].map(|id| is_met(&query(id), &broadcast)), [false, false, true]);
}

#[test]
fn a_split_proves_only_a_goal_that_holds_if_one_map_task_wrote_only_the_hot_key() {
    // Each of the 12 map tasks wrote 50,000 rows.
    let is_met = |most| is_met(&study(&[HOT_KEY]), &["adaptive.enabled=true", most]);
    let goals = ["goal.at_most.busiest_thread_rows=45000", "goal.at_most.busiest_thread_rows=55000"];
    assert_eq!(goals.map(is_met), [false, true]);
}

#[test]
fn a_split_is_called_balanced_only_if_its_worst_case_is() {
    // One map task wrote 50,000 of the 650,000 rows. That is 2.46 times the mean of 32 partitions, and 1.23 of 16.
    let split = changed(study(&[HOT_KEY]), &["adaptive.enabled=true", "adaptive.factor=2"]);
    for (nodes, label, severity) in [(32, "May be skewed", "warning"), (16, "Balanced", "info")] {
        let document = changed(split.clone(), &[&format!("cluster.nodes={nodes}")]);
        assert_eq!(run(&document).unwrap().overview().answers.last().unwrap().label.get(Lang::En), label);
        assert_eq!(finding(&document, "split-assumed")["severity"], severity);
        let worst = 50_000.0 * f64::from(nodes) / 650_000.0;
        let goals = [0.95, 1.05].map(|share| format!("goal.at_most.imbalance={}", share * worst));
        assert_eq!(goals.map(|goal| is_met(&document, &[&goal])), [false, true], "{nodes}");
    }
}

#[test]
fn merged_partitions_hide_no_hot_key() {
    // Query 38 merged 200 partitions into two tasks. One key has 16,000 of its 40,000 orders.
    assert!(has(&query(38), "compute-skew") && has(&query(38), "hot-keys-unnamed"));
    let counted = named(query(38), "key,count,total_rows,total_keys\n7,16000,40000,4000\n8,9,40000,4000\n");
    assert!(has(&counted, "compute-skew") && !has(&counted, "hot-keys-unnamed"));
}

#[test]
fn the_sql_keeps_what_the_real_tables_still_need() {
    let fixed = changed(study(&[PLAN]), &["left.statistics=current", "right.distributed_by=replicated"]);
    assert!(sql(&fixed).starts_with("ANALYZE dw.fact_sales;\nALTER TABLE dw.dim_customer DISTRIBUTE BY REPLICATION;"));
}

#[test]
fn a_key_that_is_hot_on_both_sides_needs_a_name_too() {
    // Query 16 joins 6,000 rows of one key to 150.
    let salted = ["join.strategy=salt", "goal.at_most.imbalance=100"];
    assert!(has(&query(16), "hot-keys-unnamed") && !is_met(&query(16), &salted));
}
