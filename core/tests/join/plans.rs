//! Detection, streams, costs, steps and defects, each by arithmetic.

use drillboard_core::lab::Example;
use drillboard_core::labs::join::TraceQuestion;
use drillboard_core::{Document, Lang, run};
use serde_json::{Value, json};

use crate::support::check_within;
use crate::{changed, check, codes, report, scenario};

fn example(name: &str, changes: &[&str]) -> Document {
    changed(Document::new(Example::named(name).unwrap().file), changes)
}

fn figure(document: &Document, name: &str) -> Value {
    report(document)["summary"][name].clone()
}

#[test]
fn round_robin_evens_the_load_and_the_cost_is_the_busiest_thread_plus_traffic() {
    // Each node keeps an eighth of its 1,000 rows, and the partner goes to 7 other nodes. 100 B over a node's share of
    // 8 × 8 Gbit/s take 12.5 ns, in which a thread joins 0.125 rows. Hashed, 7,000 or 7,001 rows move to one node.
    let document = scenario(&["cluster.network=8 Gbit/s"]);
    let plain = report(&changed(document.clone(), &["cluster.skew_option=off"]))["summary"].clone();
    let moved = plain["moved_rows"].as_f64().unwrap();
    assert!(plain["imbalance"] == 8.0 && [7000.0, 7001.0].contains(&moved));
    // Each left row also gives one result row.
    let cost = (2001.0 + 7007.0 * 0.125) / (16_001.0 + moved * 0.125);
    check(&document, json!({ "imbalance": 1, "moved_rows": 7007, "moved_bytes": 700_700, "relative_cost": cost }));
}

#[test]
fn statistics_need_two_in_threads_plus_two_of_the_rows() {
    let spread = |changes: &[&str]| {
        let fixed = ["join.type=left", "left.tail={ rows = 32000, distinct = 1000 }"];
        figure(&scenario(&[&fixed, changes].concat()), "hot_key_count")
    };
    assert_eq!(spread(&[]), 1);
    assert_eq!(spread(&["left.tail.rows=32001"]), 0);
    assert_eq!(spread(&["left.tail.rows=64000", "cluster.dop=2"]), 1);
    assert_eq!(spread(&["left.tail.rows=32001", "left.hint=hot"]), 1);
    assert_eq!(spread(&["left.hint=hot", "cluster.skew_option=off"]), 0);
    assert_eq!(spread(&["left.trim=true"]), 0);
    assert_eq!(spread(&["left.statistics=missing"]), 0);
    assert_eq!(spread(&["left.after_join=true"]), 1);
    assert_eq!(spread(&["left.after_join=true", "cluster.skew_option=lazy"]), 0);
    assert_eq!(spread(&["left.statistics=stale", "left.analyzed=[{ value = 'hot', share = '19%' }]"]), 0);
    assert_eq!(spread(&["left.statistics=stale", "left.analyzed=[{ value = 'hot', share = '20%' }]"]), 1);
}

#[test]
fn each_stream_comes_from_its_own_situation() {
    let streams = |changes: &[&str], left: &str, right: &str| {
        check(&scenario(changes), json!({ "left_stream": left, "right_stream": right, "correct": true }));
    };
    let (spread, copied) = ("PART_REDISTRIBUTE_PART_ROUNDROBIN", "PART_REDISTRIBUTE_PART_BROADCAST");
    streams(&[], spread, copied);
    streams(&["join.type=right"], copied, spread);
    streams(&["join.type=full"], "REDISTRIBUTE", "REDISTRIBUTE");
    streams(&["right.distributed_by=key"], spread, "PART_LOCAL_PART_BROADCAST");
    streams(&["left.distributed_by=key", "right.distributed_by=key"], "LOCAL", "LOCAL");
    streams(&["join.strategy=broadcast"], "LOCAL", "BROADCAST");
    streams(&["right.keys=[{ value = 'other', rows = 50 }]"], "HYBRID", "HYBRID");
    let nulls = ["join.type=left", "left.statistics=missing", "left.outer_join_nulls=1"];
    streams(&nulls, "PART_REDISTRIBUTE_PART_LOCAL", "REDISTRIBUTE");
}

#[test]
fn threads_do_not_split_one_key_but_share_round_robin_rows() {
    check(&scenario(&["cluster.dop=4", "cluster.skew_option=off"]), json!({ "busiest_thread_rows": 8001 }));
    check(&scenario(&["cluster.dop=4"]), json!({ "busiest_thread_rows": 251 }));
}

#[test]
fn auto_broadcasts_a_small_table_unless_it_does_not_fit() {
    let auto = ["join={ type = 'left', strategy = 'auto' }", "right.tail={ rows = 99, distinct = 99 }"];
    check(&scenario(&auto), json!({ "strategy": "broadcast", "moved_rows": 700, "build_bytes": 10_000 }));
    let small = scenario(&[&auto[..], &["cluster.memory=9999"]].concat());
    check(&small, json!({ "strategy": "rlbt" }));
    assert!(codes(&report(&changed(small, &["join.strategy=broadcast"]))).contains(&"broadcast-too-large"));
}

#[test]
fn salting_copies_the_partners_once_for_each_salt() {
    let rows = figure(&scenario(&["join={ type = 'left', strategy = 'salt', salts = 20 }"]), "right_rows_per_node");
    assert_eq!(rows.as_array().unwrap().iter().filter_map(Value::as_u64).sum::<u64>(), 20);
}

#[test]
fn an_aggregate_runs_in_two_phases_and_a_window_cannot() {
    // Each node reduces its 1,000 rows to one, and one node then adds up those eight.
    for step in ["step.type=group-by", "step.type=distinct"] {
        check(
            &scenario(&[step]),
            json!({ "step_moved_rows": 7, "step_busiest_thread_rows": 1008, "step_output_rows": 1 }),
        );
        check(&scenario(&[step, "cluster.skew_option=off"]), json!({ "step_moved_rows": 7000, "step_imbalance": 8 }));
    }
    check(
        &scenario(&["step.type=window", "cluster.dop=8"]),
        json!({ "step_busiest_thread_rows": 8000, "step_output_rows": 8000 }),
    );
}

#[test]
fn storage_skew_is_graded_at_five_and_ten_percent() {
    for (rows, skew, severity) in
        [("975, 1025", 0.05, None), ("960, 1040", 0.08, Some("info")), ("900, 1100", 0.2, Some("warning"))]
    {
        let document = scenario(&["cluster.nodes=2", &format!("left.observed_rows={rows}")]);
        check(&document, json!({ "left_storage_skew": skew }));
        let report = report(&document);
        let finding = report["findings"].as_array().unwrap().iter().find(|finding| finding["code"] == "storage-skew");
        assert_eq!(finding.and_then(|finding| finding["severity"].as_str()), severity);
    }
}

#[test]
fn nulls_pile_up_on_node_0_and_a_filter_keeps_its_share() {
    let document = scenario(&["left.keys=[{ null = true, rows = 800 }]", "left.filter=25%", "cluster.skew_option=off"]);
    check(&document, json!({ "left_rows_per_node": [200, 0, 0, 0, 0, 0, 0, 0], "output_rows": 0 }));
    assert!(codes(&report(&document)).contains(&"null-skew"));
}

#[test]
fn a_product_past_2_to_the_64_keeps_every_digit() {
    let document = scenario(&["left.keys.0.rows=9000000000000000001", "right.keys.0.rows=3000000001"]);
    assert!(run(&document).unwrap().to_json(Lang::En).contains(r#""output_rows": 27000000009000000003000000001,"#));
}

#[test]
fn the_incident_has_each_of_its_cures() {
    check(&example("null-columns", &[]), json!({ "output_rows": 3, "matched_rows": 0, "false_null_rows": 3 }));
    // One node of eight has the partner.
    check(&example("padded-key", &[]), json!({ "lost_matches": 56_000 }));
    let cures = [
        "left.trim=true",
        "cluster.skew_option=off",
        "cluster.string_hash_compatible=false",
        "left.key_type=char(6)",
        "right.key_type=char(8)",
    ];
    for cure in cures {
        check(&example("null-columns", &[cure]), json!({ "correct": true, "matched_rows": 3 }));
    }
    let ranked = report(&example("padded-key", &[]))["strategies"].clone();
    assert_eq!([&ranked[0]["correct"], &ranked[3]["correct"], &ranked[3]["chosen"]], [true, false, true]);
}

#[test]
fn a_keys_path_shows_the_padding_and_the_failed_hot_test() {
    let report = run(&example("null-columns", &[])).unwrap();
    let trace = |key: &str| report.ask(&TraceQuestion(key.into())).unwrap();
    let json: Value = report.to_json_with(Lang::En, &trace("203106").unwrap()).parse().unwrap();
    let [left, right] = [0, 1].map(|side| &json["key_path"]["rows"][side]);
    assert_eq!([&left["bytes"], &right["bytes"]], ["32 30 33 31 30 36 20 20", "32 30 33 31 30 36"]);
    assert_eq!(right["hot_test"], "Missed: its bytes differ from '203106␣␣'");
    assert!(trace("far too long").is_err() && trace("NULL").is_ok());
}

#[test]
fn a_defect_gives_a_wrong_result_only_where_it_changes_a_route() {
    // 64 salts, of which only salt 0 has the partner. 24 refunds, three from each sender, reach 3 of the 8 copies.
    // Salt 0 draws 1,000 rows, with a standard deviation of 31.
    check_within(&example("defect-one-sided", &[]), 0.002, json!({ "lost_matches": 63_000 }));
    check(&example("defect-wrong-side", &[]), json!({ "false_null_rows": 5, "lost_matches": 0 }));
    check(&example("defect-wrong-side", &["join.type=semi"]), json!({ "duplicate_rows": 2 }));
    let cases = [
        ("defect-no-cast", "left.key_type=bigint"),
        ("defect-one-sided", "join.salts=1"),
        ("defect-wrong-side", "right.keys.0.rows=64"),
        ("defect-colocated", "right.buckets=32"),
    ];
    for (name, harmless) in cases {
        let correct = [&[][..], &["defects="], &[harmless]].map(|changes| figure(&example(name, changes), "correct"));
        assert_eq!(correct, [false, true, true], "{name}");
    }
    let decimals = ["left.key_type=numeric(9,1)", "right.key_type=numeric(9,2)"];
    check(&example("defect-no-cast", &decimals), json!({ "correct": false }));
}

#[test]
fn rlbt_halves_the_busiest_node_as_in_the_published_run() {
    // From 15.28 to 7.82 million rows, on four nodes.
    for (name, published) in [("hot-key", 15.28e6), ("hot-key-rlbt", 7.82e6)] {
        let rows = figure(&example(name, &[]), "left_rows_per_node");
        let busiest = rows.as_array().unwrap().iter().filter_map(Value::as_f64).fold(0.0, f64::max);
        assert!((busiest / published - 1.0).abs() < 0.03, "{name}: {busiest}");
    }
}

#[test]
fn choosing_a_listed_strategy_runs_it() {
    for document in drillboard_core::catalog::Lab::Join.examples().iter().map(|example| Document::new(example.file)) {
        for strategy in report(&document)["strategies"].as_array().unwrap() {
            let mut chosen = document.clone();
            for change in strategy["changes"].as_array().unwrap() {
                chosen
                    .set(&format!("{}={}", change["path"].as_str().unwrap(), change["value"].as_str().unwrap()))
                    .unwrap();
            }
            check(
                &chosen,
                json!({ "strategy": strategy["strategy"], "imbalance": strategy["imbalance"], "correct": strategy["correct"] }),
            );
        }
    }
}

#[test]
fn a_plan_costs_no_more_than_any_right_setting_and_is_right() {
    use crate::support::{advice, applied, plan};
    for name in ["null-columns", "padded-key", "hot-key", "defect-one-sided", "defect-wrong-side"] {
        let document = drillboard_core::Document::new(drillboard_core::lab::Example::named(name).unwrap().file);
        let settings = ["redistribute", "broadcast", "salt", "auto"].into_iter().flat_map(|strategy| {
            ["off", "normal"]
                .map(|option| [format!("join.strategy={strategy}"), format!("cluster.skew_option={option}")])
        });
        let runs =
            settings.filter_map(|[a, b]| drillboard_core::run(&crate::changed(document.clone(), &[&a, &b])).ok());
        let reports = runs.map(|run| run.to_json(Lang::En).parse::<Value>().unwrap());
        let fitting = reports.filter(|report| !codes(report).contains(&"broadcast-too-large"));
        let summaries = fitting.map(|report| report["summary"].clone());
        let costs = summaries
            .filter(|summary| summary["correct"] == true)
            .map(|summary| summary["relative_cost"].as_f64().unwrap());
        let advised = &report(&applied(&document, advice(&plan(&document), "strategy")))["summary"];
        assert_eq!(
            (&advised["correct"], advised["relative_cost"].as_f64()),
            (&true.into(), costs.reduce(f64::min)),
            "{name}"
        );
    }
}

#[test]
fn changing_the_hash_under_stored_rows_misplaces_those_that_end_in_blanks() {
    let stored = |key: &str, now: bool, then: &str| {
        let (now, then) =
            (format!("cluster.string_hash_compatible={now}"), format!("cluster.loaded_hash_compatible={then}"));
        let keys = ["left", "right"].map(|side| format!("{side}.keys.0.value=\"{key}\""));
        report(&scenario(&[
            "cluster.nodes=4096",
            "cluster.skew_option=off",
            "left.distributed_by=key",
            &keys[0],
            &keys[1],
            &now,
            &then,
        ]))
    };
    // The two hashes of this key name different nodes, so its rows are not where its partner is sent.
    assert_ne!(
        stored("hot ", true, "")["summary"]["left_rows_per_node"],
        stored("hot ", false, "")["summary"]["left_rows_per_node"]
    );
    for (key, now, misplaced) in [("hot ", false, 8000), ("hot ", true, 0), ("hot", false, 0)] {
        let report = stored(key, now, "true");
        assert_eq!([&report["summary"]["misplaced_rows"], &report["summary"]["lost_matches"]], [misplaced; 2]);
        assert_eq!(codes(&report).contains(&"rows-misplaced"), misplaced > 0);
    }
}

#[test]
fn the_picture_lasts_as_long_as_the_busiest_thread_works() {
    for (option, seconds) in [("off", 8.001), ("normal", 1.001)] {
        let document = scenario(&["assumptions.rows_a_second=1000", &format!("cluster.skew_option={option}")]);
        let duration = drillboard_core::run(&document).unwrap().overview().timeline.duration;
        assert!((duration.seconds() - seconds).abs() < 1e-6, "{option}: {duration:?}");
    }
}

#[test]
fn a_wrong_result_proves_no_goal_on_load() {
    let met = |goal| report(&example("defect-no-cast", &["goal=", goal]))["goal_met"].clone();
    assert_eq!([met("goal.at_most.imbalance=1000"), met("goal.equals.correct=false")], [false, true]);
}
