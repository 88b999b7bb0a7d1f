//! What Spark does differently. `cargo xtask verify` holds the same rules to the real engine.

use drillboard_core::Document;
use serde_json::json;

use crate::support::{advice, plan};
use crate::{changed, check, codes, finding, report, scenario, sql};

fn spark(changes: &[&str]) -> Document {
    scenario(&[&["cluster.engine=spark"], changes].concat())
}

#[test]
fn null_keys_are_shuffled_only_where_they_reach_the_result() {
    let nulls =
        |side: &str, rows: u32| format!("{side}.keys=[{{ null = true, rows = {rows} }}, {{ value = 'a', rows = 1 }}]");
    let cases =
        [("inner", 0, 0), ("left", 900, 0), ("right", 0, 70), ("full", 900, 70), ("semi", 0, 0), ("anti", 900, 0)];
    for (join, left, right) in cases {
        let report = report(&spark(&[
            &nulls("left", 900),
            &nulls("right", 70),
            &format!("join.type={join}"),
            "step.type=window",
        ]));
        // Spark hashes 'a' to 1485273170 and NULL to 42, and both are 2 modulo 8.
        let rows = ["left_rows_per_node", "right_rows_per_node"].map(|name| &report["summary"][name][2]);
        assert_eq!(json!(rows), json!([left + 1, right + 1]), "{join}");
        assert_eq!(codes(&report).contains(&"null-skew"), left + right > 0, "{join}");
        assert_eq!(report["summary"]["step_output_rows"], 901);
    }
}

#[test]
fn a_char_keeps_its_padding_and_two_are_padded_to_the_longer() {
    let keys =
        ["left.key_type=char(8)", "left.keys.0.value='203106'", "right.keys.0.value='203106'", "cluster.nodes=200"];
    for (right, rows) in [("varchar(6)", 0), ("text", 0), ("char(6)", 8000)] {
        let report = report(&spark(&[&keys[..], &[&format!("right.key_type={right}")]].concat()));
        // Spark puts '203106  ' in partition 25 of 200.
        assert_eq!([&report["summary"]["output_rows"], &report["summary"]["left_rows_per_node"][25]], [rows, 8000]);
    }
    let mismatched = spark(&[&keys[..], &["right.key_type=varchar(6)"]].concat());
    assert_eq!(finding(&mismatched, "key-type-mismatch")["fix_label"], "make both char(8)");
    check(&changed(mismatched, &["left.trim=true"]), json!({ "output_rows": 8000 }));
}

#[test]
fn the_rule_goes_by_compressed_bytes_and_cuts_only_between_map_tasks() {
    let split = |changes: &[&str], tasks: u32, rows: u32| {
        let document = spark(&[&["left.keys.0.rows=4000000"], changes].concat());
        check(&document, json!({ "split_tasks": tasks, "busiest_thread_rows": rows + 1 }));
    };
    // 400 MB of rows, which Spark measured as 154 MB.
    split(&[], 0, 4_000_000);
    split(&["left.shuffle_bytes=400 MB", "left.map_tasks=1"], 0, 4_000_000);
    split(&["left.shuffle_bytes=400 MB", "left.map_tasks=2"], 2, 2_000_000);
    // Three blocks of 20 MB fit 64 MiB, and the two that are left over are too large to be merged.
    let blocks = ["left.shuffle_bytes=400 MB", "left.map_tasks=20"];
    split(&blocks, 7, 600_000);
    for change in ["join.type=right", "join.type=full", "adaptive.enabled=false"] {
        split(&[blocks[0], blocks[1], change], 0, 4_000_000);
    }
    // Past 2,000 partitions, small blocks are reported as their mean.
    split(&[blocks[0], blocks[1], "left.tail={ rows = 50, distinct = 1 }", "cluster.nodes=2001"], 0, 4_000_000);
}

#[test]
fn a_split_that_rests_on_a_guessed_size_proves_no_goal() {
    let guessed = spark(&["left.keys.0.rows=40000000", "goal.at_most.imbalance=1.5"]);
    assert!(finding(&guessed, "shuffle-guessed")["message"].as_str().unwrap().contains("Spark UI"));
    assert_eq!(report(&guessed)["goal_met"], false);
    assert_eq!(report(&changed(guessed, &["left.shuffle_bytes=2 GB", "left.map_tasks=40"]))["goal_met"], true);
}

#[test]
fn without_a_hint_only_a_table_up_to_the_threshold_is_broadcast() {
    let auto = ["join.strategy=auto", "join.type=left", "left.keys.0.rows=1000000", "right.row_width=1 KiB"];
    for (change, strategy) in [
        ("right.keys.0.rows=10240", "broadcast"),
        ("right.keys.0.rows=10241", "redistribute"),
        ("cluster.broadcast_threshold=0", "redistribute"),
    ] {
        check(&spark(&[&auto[..], &[change]].concat()), json!({ "strategy": strategy }));
    }
}

#[test]
fn the_printed_statements_hold_the_scenarios_settings() {
    let rule = "adaptive={ threshold = '32 MiB', factor = 3, advisory_size = '8 MB' }";
    for rows in ["left.keys.0.rows=8", "left.keys.0.rows=8000000"] {
        let sql = sql(&spark(&[rule, rows, "cluster.nodes=400"]));
        for line in
            ["partitions = 400;", "skewJoin.enabled = true;", "InBytes = 32MB;", "Factor = 3;", "InBytes = 8000000b;"]
        {
            assert!(sql.contains(line), "{sql}");
        }
    }
    let salted = sql(&spark(&["join.strategy=salt"]));
    assert!(salted.contains("explode(") && !salted.contains("range("), "{salted}");
    let nulls = sql(&spark(&["join={ type = 'left', strategy = 'salt' }", "left.keys=[{ null = true, rows = 900 }]"]));
    assert!(nulls.contains("IS NULL") && !nulls.contains(" 0 AS skew_salt"), "{nulls}");
}

#[test]
fn the_rows_of_a_split_partition_are_said_to_be_a_tasks() {
    // Two map tasks allow only two pieces, each with half of the hot key's rows.
    let split = spark(&["left.keys.0.rows=40000000", "left.shuffle_bytes=2 GB", "left.map_tasks=2"]);
    let verdict = report(&split)["verdict"].as_str().unwrap().to_owned();
    assert!(verdict.contains("the largest task of partition") && verdict.contains("joins 20,000,0"), "{verdict}");
}

#[test]
fn a_plan_says_when_it_rests_on_a_guessed_split() {
    let guessed = spark(&["left.keys.0.rows=40000000", "right.tail={ rows = 20000000, distinct = 100 }"]);
    let asks = |changes: &[&str]| {
        let plan = plan(&changed(guessed.clone(), changes));
        advice(&plan, "strategy")["message"].as_str().unwrap().contains("be guesses here. Give shuffle_bytes")
    };
    assert!(asks(&[]) && asks(&["goal.at_most.imbalance=1.5"]));
    assert!(!asks(&["left.shuffle_bytes=2 GB", "left.map_tasks=40", "right.shuffle_bytes=1 GB", "right.map_tasks=9"]));
}

#[test]
fn spark_refuses_a_broadcast_of_8_gib_or_of_too_many_rows_whatever_the_memory() {
    for (key_type, width, limit) in [("text", 1024, 8_u64 << 20), ("text", 1, 357_913_941), ("int", 1, 512_000_000)] {
        for rows in [limit - 1, limit] {
            let table = |rows| {
                format!("{{ key_type = '{key_type}', row_width = {width}, keys = [{{ value = '1', rows = {rows} }}] }}")
            };
            let [left, right] = [format!("left={}", table(1_u64 << 40)), format!("right={}", table(rows))];
            let document = spark(&[
                &left,
                &right,
                "cluster.memory=1 TiB",
                "join.strategy=broadcast",
                "goal.at_most.lost_matches=0",
            ]);
            assert_eq!(report(&document)["goal_met"], rows < limit, "{rows}");
            let plan = plan(&document);
            assert!(rows < limit || !advice(&plan, "strategy")["paste"].to_string().contains("BROADCAST"));
        }
    }
}

#[test]
fn spreading_a_key_proves_nothing_if_a_later_step_gathers_it() {
    // By key, one of 8 partitions has 8,000 + 1,000 of the 16,000 result rows, which is 4.5 times the mean.
    let tails = ["left", "right"].map(|side| format!("{side}.tail={{ rows = 8000, distinct = 8000 }}"));
    let needed = spark(&[&tails[0], &tails[1], "adaptive.partitioning_needed=true", "goal.at_most.imbalance=1.5"]);
    let moves_on = |document: &Document| codes(&report(document)).contains(&"skew-moves-on");
    assert!(!moves_on(&needed));
    for changes in [
        &["join.strategy=broadcast"][..],
        &["join.strategy=salt"],
        &["right.distributed_by=replicated"],
        &["join.type=left", "left.keys=[{ null = true, rows = 8000 }]", "join.separate_nulls=true"],
    ] {
        let spread = changed(needed.clone(), changes);
        let judged = report(&spread);
        assert!(moves_on(&spread) && judged["goal_met"] == false, "{changes:?}");
        assert!(judged["verdict"].as_str().unwrap().contains("back to one place"), "{changes:?}");
        assert_eq!(report(&changed(spread.clone(), &["adaptive.partitioning_needed=false"]))["goal_met"], true);
        // Without the hot key, each partition has about 1,000 result rows.
        assert!(!moves_on(&changed(spread, &["left.keys=[]"])), "{changes:?}");
    }
    // The same holds if the hot key has no partner, and so gives no result.
    assert!(!moves_on(&changed(needed, &["join.strategy=broadcast", "right.keys=[]"])));
}
