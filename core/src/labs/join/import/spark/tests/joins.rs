//! The expected figures are Spark's own: `truth.json` for the five logs of one query each, and `GROUP BY` counts for
//! the logs of many small queries, whose events are trimmed to the fields that are read.

use serde_json::{Value, json};

use super::{SPLIT, bytes, edited, import, observed, text};
use crate::labs::join::import::spark::merges;
use crate::labs::join::import::spark::partitions::Group;
use crate::labs::join::import::spark::settings::Properties;
use crate::labs::join::observed::{JoinKind, Movement, ObservedJoin, ObservedQuery, Partition};

/// `SELECT pmod(hash(key), 16), count(*)` of each table in the logs of many queries.
const ORDERS: [u64; 16] =
    [1446, 1611, 1427, 1591, 1434, 1502, 1447, 1545, 1418, 1440, 1400, 17787, 1492, 1429, 1399, 1632];
const CUSTOMERS: [u64; 16] = [244, 261, 235, 263, 242, 247, 242, 267, 237, 245, 247, 271, 252, 239, 233, 275];
const FEW_ORDERS: [u64; 16] = [13, 22, 14, 20, 13, 17, 16, 21, 14, 10, 14, 174, 16, 13, 12, 11];
const HOT: [u64; 16] = [174, 191, 180, 198, 203, 190, 170, 187, 178, 190, 179, 6193, 196, 208, 181, 182];
/// The largest of 200 partitions of the orders.
const LARGEST_OF_200: u64 = 16237;

const STAR: &str = "events_1_local-1798540373191.zstd";
const MANY: [&str; 2] = ["many-4.3.jsonl.gz", "many-3.0.jsonl.gz"];

fn id_of(log: &str, description: &str) -> u64 {
    let start = log.lines().find(|line| line.contains(&format!(r#""description":"{description}""#))).unwrap();
    start.parse::<Value>().unwrap()["executionId"].as_u64().unwrap()
}

fn query_in(file: &str, description: &str) -> ObservedQuery {
    let log = text(file);
    import(&[("log", log.as_bytes())], Some(id_of(&log, description))).unwrap().0
}

fn join_of(description: &str) -> ObservedJoin {
    query_in(MANY[0], description).joins.remove(0)
}

fn rows(join: &ObservedJoin) -> [Vec<u64>; 2] {
    [0, 1].map(|side| join.partitions.iter().map(|partition| partition.rows[side]).collect())
}

fn is_near(value: u64, truth: u64, share: f64) -> bool {
    value.abs_diff(truth) as f64 <= share * truth as f64
}

fn is_task(event: &Value, kind: &str, stage: u64) -> bool {
    event["Event"] == format!("SparkListenerTask{kind}") && event["Stage ID"] == stage
}

#[test]
fn real_logs_give_their_true_figures() {
    let truth: Value = serde_json::from_slice(&bytes("truth.json")).unwrap();
    for name in ["2-hot-key-aqe", "3-star", "4-null-keys", "5-no-skew", "6-spill"] {
        let query = observed(&if name == "3-star" { STAR.into() } else { format!("{name}.jsonl.gz") });
        let truth = &truth[name];
        assert_eq!((truth["query_seconds"].as_f64(), query.cores), (Some(query.wall_ms as f64 / 1000.0), 2));
        assert_eq!(truth["completed_stages"], json!(query.stages.iter().map(|stage| stage.id).collect::<Vec<_>>()));
        assert_eq!(truth["joins"].as_array().unwrap().len(), query.joins.len());
        for (join, truth) in query.joins.iter().zip(truth["joins"].as_array().unwrap()) {
            let by_task: Vec<_> = join.tasks.iter().map(|task| task.rows[0] + task.rows[1]).collect();
            assert_eq!(truth["records_by_task"], json!(by_task));
            assert_eq!(json!([truth["stage"], truth["output_rows"]]), json!([join.stage, join.output_rows]));
            assert_eq!(truth["spill"]["disk_bytes"], join.tasks.iter().map(|task| task.spilled_bytes).sum::<u64>());
            assert_eq!(join.tasks.iter().filter(|task| task.is_cold).count(), 2);
            for (side, name) in ["left", "right"].into_iter().enumerate() {
                let (input, bytes) = (&join.inputs[side], join.partitions.iter().map(|it| it.bytes[side]));
                assert_eq!(truth[&format!("{name}_keys")], json!([input.columns[0].name]));
                assert_eq!(truth[name]["records_written"], rows(join)[side].iter().sum::<u64>());
                assert_eq!(truth[name]["bytes_written"], bytes.sum::<u64>());
                assert_eq!(truth[name]["bytes_written"], input.map_bytes.iter().sum::<u64>());
            }
        }
        assert!(!format!("{query:?}").contains(['/', '#']) && !format!("{query:?}").contains("host"));
    }
}

#[test]
fn undoing_a_split_gives_the_run_without_it() {
    let (truth, join) = (serde_json::from_slice::<Value>(&bytes("truth.json")).unwrap(), &observed(SPLIT).joins[0]);
    let totals: Vec<_> = join.partitions.iter().map(|partition| partition.rows[0] + partition.rows[1]).collect();
    assert_eq!(truth["1-hot-key"]["joins"][0]["records_by_task"], json!(totals));
    let settings = join.settings.as_ref().unwrap();
    assert_eq!((settings.splits, settings.coalesces, settings.broadcast_threshold_bytes), (true, false, 0));
    assert_eq!((settings.skew_threshold_bytes, settings.advisory_bytes), (2 << 20, 1 << 20));
}

#[test]
fn partitions_are_those_that_spark_counts() {
    for file in MANY {
        for (name, truth, splits) in [
            ("plain", [ORDERS, CUSTOMERS], 0),
            ("split", [ORDERS, CUSTOMERS], 1),
            ("right-split", [CUSTOMERS, ORDERS], 1),
            ("both-split", [FEW_ORDERS, HOT], 1),
            ("reused", [CUSTOMERS, CUSTOMERS], 0),
            ("failed", [ORDERS, CUSTOMERS], 0),
        ] {
            let join = &query_in(file, name).joins[0];
            let is_exact = rows(join) == truth;
            // Several tasks are killed when one fails, and only the sum of their rows is known.
            let is_close = || rows(join)[0].iter().zip(truth[0]).all(|(rows, truth)| is_near(*rows, truth, 0.15));
            assert!(is_exact || (name == "failed" && is_close()), "{file} {name}: {:?}", rows(join));
            assert_eq!(join.split_partitions, splits, "{file} {name}");
        }
    }
    for name in ["hash-left", "same-stage", "order-by", "cached"] {
        assert_eq!(rows(&join_of(name)), [ORDERS, CUSTOMERS], "{name}");
    }
    let join = join_of("self-split");
    assert_eq!((join.split_partitions, join.partitions.len()), (1, 16));
    assert!(rows(&join).iter().all(|side| is_near(side.iter().sum(), 40_000 / 50, 0.02)), "{:?}", rows(&join));
}

#[test]
fn coalesced_partitions_are_estimated_with_the_hot_one_whole() {
    for file in MANY {
        for name in ["coalesced", "split-coalesced", "union"] {
            let [orders, _] = rows(&query_in(file, name).joins[0]);
            assert!(orders.iter().zip(ORDERS).all(|(rows, truth)| is_near(*rows, truth, 0.15)), "{name}: {orders:?}");
            assert_eq!(orders.iter().sum::<u64>(), 40_000);
        }
        for name in ["coalesced-200", "split-coalesced-200", "defaults"] {
            let [orders, _] = rows(&query_in(file, name).joins[0]);
            assert!(is_near(*orders.iter().max().unwrap(), LARGEST_OF_200, 0.03), "{file} {name}: {orders:?}");
            assert_eq!((orders.len(), orders.iter().sum::<u64>()), (200, 40_000));
        }
        // The orders are even over the products, and only two tasks read them.
        let [orders, _] = rows(&query_in(file, "union").joins[1]);
        assert!(orders.iter().all(|rows| is_near(*rows, 40_000 / 16, 0.5)), "{file}: {orders:?}");
    }
}

/// Spark's `ShufflePartitionsUtil.coalescePartitions`.
fn coalesce(partitions: &[Partition], target: u64, minimum: u64) -> Vec<Group> {
    let size = |it: &Partition| it.bytes[0] + it.bytes[1];
    let add = |sum: &mut Partition, it: &Partition| {
        sum.output_rows += it.output_rows;
        for side in 0..2 {
            (sum.rows[side], sum.bytes[side]) = (sum.rows[side] + it.rows[side], sum.bytes[side] + it.bytes[side]);
        }
    };
    let (mut done, mut open) = (Vec::<Partition>::new(), Partition::default());
    for next in partitions {
        if size(&open) > 0 && size(&open) + size(next) > target {
            if size(&open) >= minimum {
                done.push(std::mem::take(&mut open));
            } else if let Some(last) = done.last_mut().filter(|last| size(last) < size(next)) {
                add(last, &std::mem::take(&mut open));
            }
        }
        add(&mut open, next);
    }
    match done.last_mut().filter(|_| size(&open) < minimum) {
        Some(last) => add(last, &open),
        None => done.push(open),
    }
    done.into_iter().map(|total| Group { total, is_split: false }).collect()
}

#[test]
fn the_largest_partition_is_found_after_coalescing() {
    let (mut misses, mut cases) = (Vec::new(), 0);
    let mut settings = Properties::default().settings(1, None);
    for seed in 0..300 {
        let random = &mut fastrand::Rng::with_seed(seed);
        let (nodes, keys) = (random.choice([32, 200]).unwrap(), random.choice([10_000, 50_000]).unwrap());
        let mut rows = vec![[0, 0]; nodes];
        for _ in 0..keys {
            let partition = &mut rows[random.usize(..nodes)];
            *partition = [partition[0] + random.u64(5..15), partition[1] + 1];
        }
        let hot_rows = random.choice([0, 2 * keys, 10 * keys]).unwrap();
        let first = random.usize(..nodes);
        let hot_keys = random.choice([1, 1, 4]).filter(|_| hot_rows > 2 * keys).unwrap_or(1);
        (0..hot_keys).for_each(|key| rows[(first + key * nodes / 4) % nodes][0] += hot_rows);
        let partition =
            |rows: &[u64; 2]| Partition { rows: *rows, bytes: rows.map(|it| 40 * it), output_rows: rows[0] };
        let partitions: Vec<_> = rows.iter().map(partition).collect();
        let (cores, total) = (random.choice([2, 8]).unwrap(), partitions.iter().flat_map(|it| it.bytes).sum::<u64>());
        settings.advisory_bytes = random.choice([1 << 20, 64 << 20]).unwrap();
        let target = settings.advisory_bytes.min(total / u64::from(cores)).max(settings.min_partition_bytes);
        let groups = coalesce(&partitions, target, settings.min_partition_bytes);
        let join = ObservedJoin { nodes: nodes as u32, ..ObservedJoin::default() };
        let estimate = merges::undo(&groups, &join, &settings, cores);
        let largest = |partitions: &[Partition]| partitions.iter().map(|it| it.rows[0]).max().unwrap();
        let sums = |partitions: &[Partition]| [0, 1].map(|side| partitions.iter().map(|it| it.rows[side]).sum::<u64>());
        assert_eq!((estimate.len(), sums(&estimate)), (nodes, sums(&partitions)));
        // Without a hot key the largest is only noise, which a merge evens out.
        let (found, truth) = (largest(&estimate), largest(&partitions));
        let is_right = if hot_rows > 0 { is_near(found, truth, 0.1) } else { found as f64 <= 1.15 * truth as f64 };
        // Hot keys are seen only against a task that has none.
        let is_visible = groups.len() > hot_keys;
        cases += usize::from(is_visible);
        misses.extend((!is_right && is_visible).then_some((seed, nodes, groups.len(), hot_rows, found, truth)));
    }
    assert!(misses.is_empty() && cases > 250, "{} of {cases}: {misses:?}", misses.len());
}

#[test]
fn a_hot_key_on_the_smaller_side_is_found_among_three_tasks() {
    let group = |rows: [u64; 2]| Group { total: Partition { rows, bytes: rows, output_rows: 0 }, is_split: false };
    let groups = [[80_000, 20_000], [40_000, 10_000 + 30_000], [80_000, 20_000]].map(group);
    let settings = Properties::default().settings(1, None);
    let partitions = merges::undo(&groups, &ObservedJoin { nodes: 100, ..ObservedJoin::default() }, &settings, 3);
    let largest = [0, 1].map(|side| partitions.iter().map(|it| it.rows[side]).max().unwrap());
    assert!(is_near(largest[0], 2000, 0.01) && is_near(largest[1], 30_500, 0.01), "{largest:?}");
}

#[test]
fn each_side_says_how_it_moved() {
    use Movement::{Broadcast, Local, Redistribute};
    for (file, name, movements) in [
        (MANY[0], "broadcast", [Local, Broadcast]),
        (MANY[1], "broadcast", [Local, Broadcast]),
        (MANY[0], "bucketed", [Redistribute, Local]),
    ] {
        let join = &query_in(file, name).joins[0];
        assert_eq!(join.inputs.each_ref().map(|input| input.movement), movements, "{file} {name}");
        assert_eq!(join.inputs.each_ref().map(|input| input.rows), [40_000, 4000], "{file} {name}");
    }
    let late = join_of("aqe-broadcast");
    assert_eq!(late.inputs.each_ref().map(|it| (it.movement, it.rows)), [(Local, 40_000), (Broadcast, 4000)]);
    assert!(late.partitions.is_empty() && late.inputs[0].stage.is_some());
    let joins = query_in(MANY[0], "same-stage").joins;
    assert_eq!(joins.iter().map(|join| join.stage).collect::<Vec<_>>(), [joins[0].stage; 3]);
    assert_eq!((joins[1].inputs[0].movement, joins[1].inputs[0].is_after_join), (Local, true));
    assert_eq!(joins[2].inputs[1].table.as_deref(), Some("products"));
    assert_eq!(query_in(MANY[0], "deep").joins.len(), 7);
}

#[test]
fn a_later_step_on_the_key_needs_the_partitioning() {
    for file in MANY {
        for name in ["group-by-key", "distinct-key", "window", "same-stage", "plain", "distinct-other"] {
            let is_needed = !matches!(name, "plain" | "distinct-other");
            assert_eq!(query_in(file, name).joins[0].is_partitioning_needed, is_needed, "{file} {name}");
        }
    }
}

#[test]
fn keys_are_traced_through_aliases_casts_and_functions() {
    for file in MANY {
        let join = &query_in(file, "no-aqe").joins[0];
        let describe = |side: usize| {
            let columns = join.inputs[side].columns.iter();
            json!([
                join.inputs[side].table,
                columns.map(|it| json!([it.name, it.key_type, it.is_trimmed, it.is_computed])).collect::<Vec<_>>()
            ])
        };
        let left =
            json!([["cid", "bigint", false, true], ["note", "text", false, false], ["pid", "int", false, false]]);
        let right =
            json!([["id", "bigint", false, true], ["name", "text", true, false], ["id", "bigint", false, false]]);
        assert_eq!((describe(0), describe(1)), (json!(["orders", left]), json!(["customers", right])), "{file}");
        assert_eq!((join.kind, join.settings.as_ref().unwrap().splits), (JoinKind::Full, false));
    }
    assert_eq!([join_of("empty").kind, join_of("subquery").kind], [JoinKind::Semi, JoinKind::Anti]);
}

#[test]
fn a_query_without_an_equi_join_is_refused_by_its_id() {
    let log = text(MANY[0]);
    for id in ["nested-loop", "not-in"].map(|name| id_of(&log, name)) {
        let refusal = import(&[("log", log.as_bytes())], Some(id)).unwrap_err();
        assert!(refusal.contains(&format!("Query {id} has no join")) && refusal.contains("Other queries"), "{refusal}");
    }
    assert!(import(&[("log", log.as_bytes())], Some(999)).unwrap_err().contains("no query 999"));
    let head: String = log.split_inclusive('\n').take(3).collect();
    assert!(import(&[("log", head.as_bytes())], None).unwrap_err().contains("no SQL or DataFrame query"));
}

#[test]
fn the_slow_task_of_a_running_query_gets_the_rows_that_are_left() {
    let mut has_stopped = false;
    let log = edited(&text("4-null-keys.jsonl.gz"), |event| {
        has_stopped |= event["Event"] == "SparkListenerStageCompleted" && event["Stage Info"]["Stage ID"] == 4;
        let index = event["Task Info"]["Index"].as_u64().unwrap_or(0);
        let is_later = is_task(&event, "End", 4) && (index == 10 || index > 19);
        let is_waiting = is_task(&event, "Start", 4) && index > 20;
        if has_stopped || is_later || is_waiting { Vec::new() } else { vec![event] }
    });
    let cut = [&log[..], br#"{"Event":"SparkListenerTaskEnd","Stage"#].concat();
    let (query, notes) = import(&[("app.inprogress", &cut)], None).unwrap();
    let (join, stage) = (&query.joins[0], query.stages.last().unwrap());
    assert!(is_near(join.partitions[10].rows.iter().sum(), 306_382, 0.01), "{:?}", rows(join));
    assert!(is_near(stage.largest_rows, 306_382, 0.01));
    assert_eq!((query.is_finished, stage.unfinished_tasks, join.tasks.len()), (false, 13, 19));
    assert!(notes.contains("still writing") && notes.contains("13 tasks without a result"), "{notes}");
    assert!(import(&[("app", &cut)], None).unwrap_err().contains("app is cut off"));
}

#[test]
fn an_unfinished_piece_of_a_split_is_still_part_of_its_partition() {
    let is_lost =
        |event: &Value| is_task(event, "End", 4) && [1, 5, 13].map(Value::from).contains(&event["Task Info"]["Index"]);
    let log = edited(&text(SPLIT), |event| if is_lost(&event) { Vec::new() } else { vec![event] });
    let (query, notes) = import(&[("app", &log)], None).unwrap();
    assert!(is_near(query.joins[0].partitions[2].rows.iter().sum(), 252_741, 0.01));
    assert!(notes.contains("lacks the figures of 3 tasks"), "{notes}");
}

#[test]
fn failed_and_speculative_attempts_count_once() {
    let log = edited(&text(SPLIT), |event| {
        let other = |reason: &str| {
            let mut other = event.clone();
            (other["Task Info"]["Task ID"], other["Task End Reason"]["Reason"]) = (json!(1000), json!(reason));
            other
        };
        match is_task(&event, "End", 4) || is_task(&event, "End", 0) {
            true => vec![other("ExceptionFailure"), event.clone(), other("TaskKilled"), other("Success")],
            false => vec![event],
        }
    });
    assert_eq!(import(&[("app", &log)], None).unwrap().0, observed(SPLIT));
}

/// Before Spark 3.3, a task of a second attempt has only its place among the tasks that were left.
#[test]
fn a_retried_stage_fills_in_its_missing_tasks() {
    let (left, mut submitted, mut retried) = ([3, 20], Value::Null, Vec::new());
    let log = edited(&text(SPLIT), |mut event| {
        let place = left.iter().position(|index| is_task(&event, "End", 4) && event["Task Info"]["Index"] == *index);
        if let Some(place) = place {
            event["Task Info"].as_object_mut().unwrap().remove("Partition ID");
            (event["Stage Attempt ID"], event["Task Info"]["Index"]) = (json!(1), json!(place));
            retried.push(event);
            return Vec::new();
        } else if event["Stage Info"]["Stage ID"] != 4 {
            return vec![event];
        } else if submitted.is_null() {
            submitted = event.clone();
            return vec![event];
        }
        (submitted["Stage Info"]["Stage Attempt ID"], submitted["Stage Info"]["Number of Tasks"]) =
            (json!(1), json!(2));
        [vec![submitted.clone()], retried.clone(), vec![event]].concat()
    });
    assert_eq!(import(&[("app", &log)], None).unwrap().0.joins, observed(SPLIT).joins);
}
