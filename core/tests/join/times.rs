//! Predicted times, against arithmetic. The network is too fast to count.

use drillboard_core::Document;
use serde_json::json;

use crate::import::import_into;
use crate::real_runs::{HOT_KEY, PLAN, strategy, study};
use crate::support::{applied, check_within};
use crate::{changed, codes, report, scenario};

/// One node of 8 takes in 8,001 rows and produces 8,000, in 3 h.
fn timed(changes: &[&str]) -> Document {
    let base = ["cluster.network=100 Tbit/s", "cluster.skew_option=off", "observed.took=3 h", "observed.work=16001"];
    changed(scenario(&base), changes)
}

#[test]
fn a_typed_time_scales_with_the_busiest_node_s_work() {
    let spread = |nodes: f64| 10_800.0 * (16_000.0 / nodes + 1.0) / 16_001.0;
    for (changes, seconds) in [
        (&[][..], 10_800.0),
        (&["cluster.nodes=16"], 10_800.0),
        (&["cluster.skew_option=normal"], spread(8.0)),
        (&["join.strategy=broadcast", "cluster.nodes=16"], spread(16.0)),
        (&["right.distributed_by=replicated"], spread(8.0)),
        (&["left.filter=1%"], 10_800.0 * 161.0 / 16_001.0),
    ] {
        check_within(&timed(changes), 1e-3, json!({ "time_s": seconds, "query_time_s": seconds }));
    }
    let partly = timed(&["observed.outside_join=1 h", "join.strategy=broadcast"]);
    check_within(
        &partly,
        1e-3,
        json!({ "time_s": spread(8.0) * 2.0 / 3.0, "query_time_s": 3600.0 + spread(8.0) * 2.0 / 3.0 }),
    );
}

#[test]
fn without_a_real_run_there_is_only_a_relative_cost() {
    assert_eq!(report(&scenario(&[]))["summary"]["time_s"], json!(null));
}

#[test]
fn a_time_is_of_the_present_plan_and_proves_nothing_until_it_is_tied_to_it() {
    let loose = timed(&["observed.work=", "cluster.skew_option=normal", "goal.at_most.time_s=1 d"]);
    check_within(&loose, 1e-9, json!({ "time_s": 10_800 }));
    assert_eq!(report(&loose)["goal_met"], false);
    let plain = applied(&loose, &json!({ "fix": strategy(&loose, "redistribute")["changes"] }));
    check_within(&plain, 1e-3, json!({ "time_s": 10_800.0 * 16_001.0 / 2001.0 }));
}

#[test]
fn a_plan_with_only_totals_keeps_its_time_while_counts_and_edits_come() {
    let plan = study(&["tests/data/plan-analyze.txt"]);
    let hot = "key,count,total_rows,total_keys
\"(a,b)\",40000000,80000000,999999
\"(c,d)\",50,80000000,999999
";
    let counted = import_into(Some(plan.clone()), hot, Default::default()).unwrap().0;
    for document in [&plan, &counted] {
        check_within(document, 0.01, json!({ "time_s": 86, "query_time_s": 101 }));
    }
    assert!(codes(&report(&counted)).contains(&"compute-skew"));
    check_within(&changed(plan, &["cluster.nodes=12"]), 0.1, json!({ "time_s": 43 }));
}

#[test]
fn spark_s_tasks_run_in_waves() {
    // A broadcast joins in 8 equal map tasks: 4 waves on 2 cores, 3 on 3, and 1 on 8.
    let spark = ["cluster.engine=spark", "join.strategy=broadcast", "observed.work=8004"];
    for (cores, waves) in [(2, 4.0), (3, 3.0), (8, 1.0), (100, 1.0)] {
        let document = changed(timed(&spark), &[&format!("cluster.cores={cores}")]);
        check_within(&document, 1e-3, json!({ "time_s": 2700.0 * waves }));
    }
}

#[test]
fn a_hash_table_that_spills_takes_longer() {
    // Writing and reading a node's 100,100 B at 200 MB/s is worth 5,005 rows at 10 million a second.
    let spilling = timed(&["cluster.memory=50 B", "join.strategy=broadcast"]);
    check_within(&spilling, 1e-3, json!({ "time_s": 10_800.0 * (2001.0 + 5005.0) / 16_001.0 }));
}

#[test]
fn a_goal_on_time_holds_only_if_the_whole_range_meets_it() {
    let judged = |goal: &str| report(&timed(&[&format!("goal.at_most.query_time_s={goal}")]));
    assert_eq!(["2 h", "190 min", "4 h"].map(|goal| judged(goal)["goal_met"] == true), [false, false, true]);
    assert!(codes(&judged("190 min")).contains(&"time-uncertain"));
}

#[test]
fn only_the_join_s_share_of_a_plan_s_time_shrinks() {
    // The join took 9,600 s of 10,800 s. No plan can beat its even share of that, or the other operators' time.
    let plan = study(&[PLAN]);
    check_within(&plan, 1e-3, json!({ "time_s": 9600, "query_time_s": 10_800 }));
    let after = strategy(&plan, "rlbt");
    let [join, query] = ["time_s", "query_time_s"].map(|name| after[name].as_f64().unwrap());
    assert!((330.0..9600.0 / 4.65).contains(&join) && (query - join - 1200.0).abs() < 12.0, "{after}");
    assert!(after["setting"].as_str().unwrap().starts_with("ANALYZE dw.fact_sales;"));
    assert!(
        strategy(&plan, "replicate")["setting"].as_str().unwrap().contains("dw.dim_customer DISTRIBUTE BY REPLICATION")
    );
}

#[test]
fn the_range_from_one_log_holds_the_time_in_the_next() {
    let after = strategy(&study(&[HOT_KEY]), "adaptive");
    let [low, high] = ["time_low_s", "time_high_s"].map(|name| after[name].as_f64().unwrap());
    assert!(low <= 4.218 && 4.218 <= high && high <= 2.0 * low, "{after}");
}

#[test]
fn tables_are_rebuilt_only_in_ways_that_help() {
    let ids = |document: &Document| report(document)["strategies"].to_string();
    let by_key = timed(&["left.distributed_by=key", "cluster.skew_option=normal"]);
    assert!(ids(&by_key).contains("distribute-evenly") && !ids(&timed(&[])).contains("distribute-by-key"));
    // The first node stores 4,500 of the 8,000 rows, and a rebuild leaves it 1,000.
    let stored =
        timed(&["join.strategy=broadcast", "left.observed_rows=[45, 5, 5, 5, 5, 5, 5, 5]", "observed.work=9001"]);
    let rebuilt = strategy(&stored, "distribute-evenly")["time_s"].as_f64().unwrap();
    assert!((rebuilt - 10_800.0 * 2001.0 / 9001.0).abs() < 1.0, "{rebuilt}");
    // A full join may copy neither side, so after a rebuild one node still gets all 8,000 rows of the key.
    assert!(!ids(&timed(&["left.distributed_by=key", "join.type=full"])).contains("distribute-evenly"));
    let even = timed(&["left.keys=[]", "left.tail={ rows = 80000, distinct = 8000 }"]);
    assert!(strategy(&even, "distribute-by-key")["setting"].as_str().unwrap().contains("t1 DISTRIBUTE BY HASH (k)"));
}

#[test]
fn thresholds_are_lowered_until_spark_splits() {
    let log = changed(study(&[HOT_KEY]), &["adaptive={ enabled = true }"]);
    assert!(strategy(&log, "lower-thresholds")["imbalance"].as_f64().unwrap() < 1.5);
    let idle = changed(study(&["tests/data/spark/5-no-skew.jsonl.gz"]), &["cluster.cores=100"]);
    assert!(strategy(&idle, "more-partitions")["setting"].as_str().unwrap().contains("shuffle.partitions = 200"));
}
