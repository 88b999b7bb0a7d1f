//! What a plan's rows per node say about its keys. Each row of `f` matches one of `d`, and takes 1 ms to join.

use drillboard_core::Document;
use serde_json::json;

use crate::import::import_into;
use crate::real_runs::{has, is_met, named, strategy};
use crate::{changed, check, report};

const MILLION: u64 = 1_000_000;

/// `rows` holds the rows of `f` on each thread. `streams` are the types of the two streams.
fn plan(rows: &[u64], threads: usize, streams: [&str; 2], filter: &str) -> Document {
    let operator = |depth: usize, name: &str, rows: &[u64], ms: &dyn Fn(u64) -> u64, detail: &str| {
        let (indent, all) = (" ".repeat(6 * depth), rows.iter().sum::<u64>());
        let line = |(at, rows): (usize, &u64)| {
            let thread = if threads > 1 { format!("[worker {}]", at % threads) } else { String::new() };
            format!(
                "{indent}        dn_{}{thread} (actual time=0.100..{}.000 rows={rows} loops=1)\n",
                at / threads + 1,
                ms(*rows)
            )
        };
        let lines: String = rows.iter().enumerate().map(line).collect();
        format!("{indent}  ->  {name}  (cost=0.00..1.00 rows={all} width=8)\n{lines}{indent}        {detail}\n")
    };
    let (all, end) = (rows.iter().sum::<u64>(), rows.iter().max().unwrap() + 3000);
    let (even, keys) = (vec![all / rows.len() as u64; rows.len()], vec![100_000; rows.len()]);
    let dop = if threads > 1 { format!(" dop: {threads}/{threads}") } else { String::new() };
    let [left, right] = streams.map(|kind| format!("Streaming(type: {kind}{dop})"));
    let text = [
        format!(
            "Streaming (type: GATHER)  (cost=0.00..1.00 rows=1 width=8) (actual time=1.000..{end}.000 rows={all} loops=1)\n"
        ),
        operator(0, "Hash Join", rows, &|rows| rows + 2000, "Hash Cond: (f.k = d.k)"),
        operator(1, &left, rows, &|_| 1000, filter),
        operator(2, "Seq Scan on f", &even, &|_| 900, ""),
        operator(1, "Hash", &keys, &|_| 1000, ""),
        operator(2, &right, &keys, &|_| 900, ""),
        operator(3, "Seq Scan on d", &keys, &|_| 800, ""),
        format!("Total runtime: {end}.000 ms\n"),
    ];
    import_into(None, &text.concat(), Default::default()).unwrap().0
}

fn hashed(rows: &[u64]) -> Document {
    plan(rows, 1, ["REDISTRIBUTE"; 2], "")
}

#[test]
fn more_nodes_do_not_spread_a_few_large_keys() {
    let (wider, even) = ("cluster.nodes=32", "goal.at_most.imbalance=1.5");
    let three = hashed(&[50 * MILLION, 50 * MILLION, 50 * MILLION, MILLION]);
    assert!(!is_met(&three, &[wider, even]));
    let counted =
        named(three, "key,count,total_rows,total_keys\na,49000000,151000000,400000\nb,48000000,151000000,400000\n");
    assert!(report(&changed(counted, &[wider]))["summary"]["busiest_thread_rows"].as_u64().unwrap() >= 49 * MILLION);
    // Equal nodes look like many small keys, until counts show one key on each.
    let four = hashed(&[50 * MILLION; 4]);
    assert!(is_met(&four, &[wider, even]));
    assert!(!is_met(&named(four, "key,count\na,50000000\nb,50000000\nc,50000000\nd,50000000\n"), &[wider, even]));
}

#[test]
fn counts_of_a_few_rows_name_no_large_surplus() {
    let hot = hashed(&[MILLION, MILLION, MILLION, 30 * MILLION]);
    assert!(has(&named(hot.clone(), "key,count\na,5000\nb,400\n"), "hot-keys-unnamed"));
    // The key has 29 million rows, but the query reads little else of a table of 10,000 million.
    let filtered =
        named(hot, "key,count,total_rows,total_keys\na,29000000,10000000000,400000\nb,90000,10000000000,400000\n");
    assert!(!has(&filtered, "hot-keys-unnamed") && !has(&filtered, "stale-statistics"));
    assert!(is_met(&filtered, &["left.hint=['a']", "goal.at_most.imbalance=1.1"]));
    assert!(!is_met(&filtered, &["left.statistics=current", "goal.at_most.imbalance=1.1"]));
}

#[test]
fn one_hot_thread_is_time_lost_to_skew() {
    let rows = [vec![MILLION; 63], vec![4 * MILLION]].concat();
    let verdict = report(&plan(&rows, 8, ["SPLIT REDISTRIBUTE"; 2], ""))["verdict"].to_string();
    assert!(verdict.contains("Skew in this join costs"), "{verdict}");
}

#[test]
fn spreading_a_key_that_rlbt_missed_is_another_plan() {
    let streams = ["PART REDISTRIBUTE PART ROUNDROBIN", "PART REDISTRIBUTE PART BROADCAST"];
    let ran =
        plan(&[10 * MILLION, 10 * MILLION, 10 * MILLION, 60 * MILLION], 1, streams, "Skew Filter: (f.k = 'a'::text)");
    let counted =
        named(ran, "key,count,total_rows,total_keys\nb,50000000,90000000,400000\na,36000000,90000000,400000\n");
    check(&counted, json!({ "hot_key_count": 1 }));
    assert!(is_met(&counted, &["left.hint=['a', 'b']", "goal.at_most.imbalance=1.1"]));
    assert!(strategy(&counted, "rlbt-hint")["time_s"].as_f64().unwrap() < 30_000.0);
}

#[test]
fn a_run_with_no_rows_is_not_called_skewed() {
    assert!(!has(&hashed(&[0; 4]), "observed-differs"));
}
