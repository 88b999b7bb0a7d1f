use super::refusal::Refusal;
use super::*;
use crate::labs::join::observed::{JoinKind, ObservedInput, ObservedJoin, Stage};

fn file(path: &str) -> String {
    std::fs::read_to_string(format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn fixtures() -> [String; 4] {
    let paths = [
        "../public/samples/nightly_plan.txt",
        "tests/data/plan-normal.txt",
        "tests/data/plan-analyze.txt",
        "tests/data/rlbt-char-varchar.txt",
    ];
    paths.map(file)
}

/// Also checks what must hold of every plan.
fn query(text: &str) -> ObservedQuery {
    assert!(is_known(text));
    let query = read(text, &mut Vec::new()).unwrap();
    let shared: u64 = query.stages.iter().map(|stage| stage.wall_ms).sum();
    assert!(shared <= query.wall_ms && shared * 10 >= query.wall_ms * 9, "{shared} of {}", query.wall_ms);
    let mut seen = std::collections::BTreeSet::new();
    assert!(query.stages.iter().all(|stage| stage.inputs.iter().all(|id| seen.contains(id)) && seen.insert(stage.id)));
    for join in query.joins.iter().filter(|join| !join.tasks.is_empty()) {
        assert_eq!(join.tasks.iter().map(|task| task.ms).max(), Some(stage(&query, join.stage).wall_ms));
        assert_eq!(join.partitions.len(), join.nodes as usize);
    }
    query
}

fn stage(query: &ObservedQuery, id: u32) -> &Stage {
    query.stages.iter().find(|stage| stage.id == id).unwrap()
}

fn join(query: &ObservedQuery, number: u32) -> &ObservedJoin {
    query.joins.iter().find(|join| join.number == number).unwrap()
}

fn times(query: &ObservedQuery) -> Vec<(u32, u64)> {
    query.stages.iter().rev().map(|stage| (stage.id, stage.wall_ms)).collect()
}

/// Such as `Local dw.t(a char, trim b) 7`.
fn sides(join: &ObservedJoin) -> [String; 2] {
    join.inputs.each_ref().map(|ObservedInput { movement, table, columns, rows, .. }| {
        let columns = columns.iter().map(|column| {
            let function = [("trim ", column.is_trimmed), ("f ", column.is_computed)].into_iter().find(|it| it.1);
            let key_type = column.key_type.as_ref().map_or(String::new(), |name| format!(" {name}"));
            format!("{}{}{key_type}", function.map_or("", |it| it.0), column.name)
        });
        format!("{movement:?} {}({}) {rows}", table.as_deref().unwrap_or("?"), columns.collect::<Vec<_>>().join(", "))
    })
}

fn refuses(text: &str, refusal: Refusal) {
    assert!(is_known(text), "{text}");
    assert_eq!(read(text, &mut Vec::new()).map(drop), Err(refusal.into()), "{text}");
}

#[test]
fn the_skewed_join_gets_its_time_and_the_streams_that_waited_do_not() {
    let query = query(&fixtures()[0]);
    assert_eq!((query.cores, query.wall_ms / 1000), (8, 10_800));
    let seconds = |id| (stage(&query, id).wall_ms + 500) / 1000;
    // Stream 10 waited 760 s on the hot DN, of which the scan and the join under it took 420 + 260.
    assert_eq!([8, 9, 10, 11, 12].map(seconds), [9600, 45, 80, 260, 420]);
    // Stream 7 waited 10,800 - 150 - 210 - 12 s, of which the fragment under it took 9,600 + 760 + 45.
    assert_eq!([2, 4, 5, 6, 7, 15].map(seconds), [0, 0, 150, 210, 23, 12]);

    let skewed = join(&query, 8);
    let expected =
        ["Local dw.dim_customer(customer_id) 180000000", "Redistribute dw.fact_sales(customer_id) 1200000000"];
    assert_eq!(sides(skewed), expected);
    assert_eq!((skewed.inputs[1].estimated_rows, skewed.inputs[1].row_width), (Some(60_000_000), 48));
    assert_eq!(skewed.inputs.each_ref().map(|input| input.is_after_join), [false, true]);
    // 60% of the rows, and an eighth of the others.
    assert_eq!((skewed.partitions[1].rows[1] + 500_000) / 1_000_000, 720 + 60);
    let spills: Vec<_> = skewed.tasks.iter().map(|task| task.spilled_bytes >> 10).collect();
    assert_eq!(spills, [0, 36_562_500 + 351_560, 0, 0, 0, 0, 0, 0]);
    assert_eq!(stage(&query, 8).rows, 1_380_000_000);
    assert_eq!(sides(join(&query, 11))[1], "Broadcast dw.dim_store(store_id) 12000");
    assert_eq!(join(&query, 11).inputs[1].estimated_rows, Some(12_000));
}

#[test]
fn threads_are_summed_for_rows_and_the_slowest_gives_the_time() {
    let query = query(&fixtures()[1]);
    // Join 4's hot thread took 55,000 ms, and waited 5,000 and 600. Join 2 took 60,000 - 56,000 - 10 on dn_2.
    let expected = [(1, 500), (2, 3990), (3, 1000), (4, 49_400), (5, 1000), (6, 4000), (8, 100), (9, 500), (11, 10)];
    assert_eq!(times(&query), expected);
    let skewed = join(&query, 4);
    assert_eq!((skewed.kind, skewed.nodes, skewed.threads), (JoinKind::Left, 2, 2));
    assert_eq!(sides(skewed), ["Redistribute shop.orders(buyer) 1000000", "Local shop.\"Buyers\"(id) 40000"]);
    let tasks: Vec<_> = skewed.tasks.iter().map(|task| (task.rows, task.ms)).collect();
    assert_eq!(tasks, [([200_000, 20_000], 54_000 - 50_000 - 600), ([800_000, 20_000], 49_400)]);
    let upper = join(&query, 2);
    assert_eq!(sides(upper), ["Local shop.orders(country) 1000000", "Replicated shop.nations(code) 200"]);
    assert_eq!((upper.threads, upper.inputs[1].estimated_rows), (1, Some(200)));
    assert!(upper.inputs[0].is_after_join && !upper.inputs[0].is_after_outer_join);
    let padded = self::query(&fixtures()[1].replace("o.country", "b.country"));
    assert!(join(&padded, 2).inputs[0].is_after_outer_join);
}

#[test]
fn only_the_normal_format_gives_the_mean_of_a_loop() {
    let [_, normal, _, pretty] = fixtures();
    let looped = normal.replace("..4000.000 rows=250000 loops=1", "..400.000 rows=25000 loops=10");
    assert_ne!(looped, normal);
    assert_eq!(query(&looped), query(&normal));
    assert_eq!(query(&pretty.replace("loops=1", "loops=10")), query(&pretty));
}

#[test]
fn analyze_gives_totals_only() {
    let query = query(&fixtures()[2]);
    // The hot DN waited least: 100,000 - 10,000 - 3,900 ms are the join's, with its hash table.
    assert_eq!((query.cores, stage(&query, 2).wall_ms, stage(&query, 3).wall_ms), (30 / 5, 86_100, 10_000 - 8000));
    let semi = join(&query, 2);
    let expected = [
        "Redistribute members(trim phone, site varchar) 1000000",
        "Redistribute 访问日志(trim 手机号, site varchar) 80000000",
    ];
    assert_eq!((semi.kind, sides(semi)), (JoinKind::Semi, expected.map(String::from)));
    assert_eq!(semi.inputs.each_ref().map(|input| input.lacks_statistics), [true, false]);
    assert!(semi.tasks.is_empty() && semi.partitions.is_empty() && semi.nodes == 6);
    assert_eq!(stage(&query, 2).spilled_bytes, 1_000_000 * 50);
    assert_eq!(sides(join(&query, 7)), ["Local members(tier) 1000000", "Broadcast tiers(id) 5"]);
}

#[test]
fn rlbt_over_a_char_and_a_varchar_shows_in_the_plan() {
    let query = query(&fixtures()[3]);
    let join = join(&query, 2);
    assert_eq!(sides(join), ["SpreadsHotKeys public.t1(k char) 40000", "CopiesPartners public.t2(k varchar) 1"]);
    assert_eq!(join.inputs.each_ref().map(|it| it.spread_keys.clone()), [vec![Some("203106  ".into())], vec![]]);
    assert_eq!(join.inputs.each_ref().map(|input| input.only_key.as_deref()), [Some("203106"); 2]);
    assert_eq!(stage(&query, 4).rows, 40_000 + 20_000);
}

#[test]
fn conditions_give_columns_types_and_hot_keys() {
    let check = |condition: &str, skew_filter: &str, expected: [&str; 2], keys: &[Option<&str>]| {
        let plan = fixtures()[3].replace("(t1.k = (t2.k)::bpchar)", condition).replace(" Filter: (", " Other: (");
        let query = query(&plan.replacen("Skew Other: (t1.k = '203106  '::bpchar)", skew_filter, 1));
        let columns = sides(&query.joins[0]).map(|side| side.split(['(', ')']).nth(1).unwrap().to_owned());
        assert_eq!(columns, expected);
        let spread: Vec<_> = query.joins[0].inputs[0].spread_keys.iter().map(Option::as_deref).collect();
        assert_eq!(spread, keys);
    };
    check("((t2.b)::bpchar = t1.a)", "Skew Filter: (a IS NULL)", ["a char", "b varchar"], &[None]);
    check("((t1.a)::text = t2.b)", "Skew Filter: ((a)::text = 'it''s'::text)", ["a", "b text"], &[Some("it's")]);
    check("(t1.a = t2.b)", "Skew Filter: ((a = (-1)) OR (a = 0::numeric))", ["a", "b"], &[Some("-1"), Some("0")]);
    check("((t1.a + 1) = COALESCE(t2.b, 0))", "Skew Filter(type: BROADCAST): (a = 1)", ["f a", "f b"], &[]);
    check("(upper((t1.a)::text) = btrim(t2.b, '0'::text))", "", ["f a", "f b"], &[]);
    let (both, filter) = ("((t1.a = t2.a) AND (t1.b = t2.b))", "Skew Filter: ((b = 'x y'::bpchar) AND (a = 7))");
    check(both, filter, ["a, b char", "a, b"], &[Some("(7,\"x y\")")]);
}

#[test]
fn only_right_semi_and_anti_joins_swap_their_sides() {
    let cases = [
        ("Merge Full Join", JoinKind::Full, "public.t1"),
        ("Vector Hash Right Join", JoinKind::Right, "public.t1"),
        ("Hash Anti Join", JoinKind::Anti, "public.t1"),
        ("Hash Left Anti Full Join", JoinKind::Anti, "public.t1"),
        ("Vector Hash Right Anti Join", JoinKind::Anti, "public.t2"),
    ];
    for (name, kind, left) in cases {
        let join = query(&fixtures()[3].replace("Hash Left Join", name)).joins.remove(0);
        assert_eq!((join.kind, join.inputs[0].table.as_deref()), (kind, Some(left)), "{name}");
        assert_eq!(join.partitions[0].rows[0], if left == "public.t1" { 10_000 } else { 0 });
    }
}

#[test]
fn subplans_are_no_inputs_and_a_nested_loop_may_pass_its_key_to_an_index() {
    let query = query(
        "id | operation | A-time | A-rows
         1 | ->  Streaming (type: GATHER) | 1000 | 40
         2 |    ->  Nested Loop Left Join (4, 6) | [900,1000] | 40
         3 |       ->  Seq Scan on limits  [2, InitPlan 1 (returns $0)] | [50,50] | 4
         4 |       ->  Streaming(type: REDISTRIBUTE) | [100,100] | 40
         5 |          ->  Seq Scan on a  [4, CTE shared(0)] | [70,80] | 40
         6 |       ->  Index Scan using b_pkey on b | [200,250] | 30
         Predicate Information (identified by plan id)
         6 --Index Scan using b_pkey on b
             Index Cond: (id = a.b_id)",
    );
    assert_eq!(sides(join(&query, 2)), ["Redistribute a(b_id) 40", "Local b(id) 30"]);
    assert_eq!(times(&query), [(1, 0), (2, 1000 - 50 - 100 - 250), (3, 50), (4, 20), (5, 80), (6, 250)]);
}

#[test]
fn a_plan_reads_the_same_however_it_was_pasted() {
    for plan in fixtures() {
        let each = |change: &dyn Fn(&str) -> String| plan.lines().map(change).collect::<String>();
        let mut variants = vec![
            each(&|line| format!("{line}  \r\n")),
            each(&|line| format!("\t  {line}\n")),
            each(&|line| format!("\"{}\"\r\n", line.replace('"', "\"\""))),
            format!("QUERY PLAN   |\n{}", each(&|line| format!("{line}   |\n"))),
            format!("\u{feff}昨晚的执行计划：\n```\n{}```\n耗时 3 小时", plan.replace(' ', "\u{a0}")),
        ];
        // Collapsing the blanks would change a padded key.
        if plan.contains("A-time") && !plan.contains("  '") {
            variants.push(each(&|line| line.split_whitespace().collect::<Vec<_>>().join(" ") + "\n"));
            let cells = |line: &str| format!("\"{}\"\n", line.replace('"', "\"\"").replace(" | ", "\",\""));
            variants.push(each(&|line| if line.contains(" | ") { cells(line) } else { format!("{line}\n") }));
        }
        for variant in variants {
            assert_eq!(query(&variant), query(&plan), "{variant}");
        }
    }
}

#[test]
fn a_cut_or_a_lost_line_never_changes_a_nodes_figures() {
    let [nightly, normal, _, rlbt] = fixtures();
    for (plan, step) in [(nightly, 97), (normal, 7), (rlbt, 11)] {
        let whole = query(&plan);
        // Until the sections show that it is a PERFORMANCE plan, it could be an ANALYZE plan without its summary.
        let certain = plan.find("DataNode Query Peak Memory").map_or(0, |at| at + 30);
        for end in (0..plan.len()).step_by(step) {
            let Ok(cut) = read(&plan[..end], &mut Vec::new()) else { continue };
            assert!(cut.joins == whole.joins || (end < certain && cut.joins[0].tasks.is_empty()), "{}", &plan[..end]);
        }
        let hot_lines = plan.lines().filter(|line| line.contains("rows=700000") || line.contains("rows=780"));
        for line in hot_lines {
            assert!(read(&plan.replacen(line, "", 1), &mut Vec::new()).is_err(), "{line}");
        }
    }
}

#[test]
fn refusals_name_their_cause() {
    let [nightly, normal, analyze, rlbt] = fixtures();
    let before = |text: &str, mark: &str| text[..text.rfind(mark).unwrap()].to_owned();
    refuses(&format!("{nightly}{rlbt}"), Refusal::Several);
    refuses(&format!("{normal}{normal}"), Refusal::Several);
    refuses(&format!("{normal}{analyze}"), Refusal::Several);
    refuses(&before(&nightly, " 15 | "), Refusal::NoInput(6));
    refuses(&before(&nightly, "Predicate"), Refusal::NoCondition(6));
    refuses(&before(&nightly, "Datanode Information"), Refusal::NoNodeSection);
    refuses(&before(&nightly, "dn_6015_6016 (actual"), Refusal::NoNodeFigures(15));
    refuses(&before(&rlbt, "datanode4 (actual"), Refusal::NoNodeFigures(7));
    refuses(&nightly[nightly.find("Predicate").unwrap()..], Refusal::NoStart);
    refuses(&normal[normal.find("->").unwrap()..], Refusal::NoStart);
    refuses(&normal.replace("Hash Left Join", "Nested Loop").replace("Hash Join", "Nested Loop"), Refusal::NoEquiJoin);
    let estimates = normal.lines().map(|line| line.split(" (actual").next().unwrap());
    refuses(&estimates.collect::<Vec<_>>().join("\n"), Refusal::NotRun);
    refuses("id | operation | E-rows\n1 | -> Streaming (type: GATHER) | 9\n2 | -> Seq Scan on t | 9", Refusal::NotRun);
    refuses(
        "Seq Scan on t  (cost=0.00..1.10 rows=9 width=4) (actual time=0.1..0.2 rows=9 loops=1)",
        Refusal::SingleNode,
    );
    refuses("Data Node Scan  (cost=0.00..0.00 rows=0 width=0)", Refusal::NotStreamed);
    refuses("== Physical Plan ==\n*(5) SortMergeJoin [k#1], [k#2], Inner", Refusal::Spark);
    refuses("[\n  {\n    \"Plan\": {\n      \"Node Type\": \"Limit\",", Refusal::NotText);
}

#[test]
fn other_exports_are_not_plans() {
    let texts = [
        "id,operation,count\n1,delete,7\n2,insert,9\n",
        " id | operation\n----+----------\n  1 | a -> b\n",
        "key,count\nQUERY PLAN,7\n\"Seq Scan on t  (cost=0.00..1.10 rows=9 width=4)\",3\n== Physical,2\n",
        &file("../public/samples/nightly_counts.csv"),
        &file("../public/samples/nightly_ddl.sql"),
        &file("tests/data/psql-styles.txt"),
    ];
    assert!(!texts.into_iter().any(is_known));
}

#[test]
fn size_and_depth_cost_no_stack_and_no_quadratic_time() {
    let chain = |joins: u32, nodes: u32, brackets: usize| {
        let (mut table, mut conditions, mut figures) = (String::new(), String::new(), String::new());
        let mut add = |id: u32, label: String, ms: u32| {
            table += &format!("{id} | -> {label} | [{ms},{ms}] | {nodes}\n");
            figures += &format!("{id} --{label}\n");
            (0..nodes).for_each(|node| figures += &format!("dn_{node} (actual time=0..{ms} rows=1 loops=1)\n"));
        };
        add(1, "Streaming (type: GATHER)".into(), 10 * joins + 1);
        for at in 0..joins {
            let id = 2 + 2 * at;
            add(id, format!("Hash Join ({},{})", id + 1, id + 2), 10 * (joins - at) + 1);
            add(id + 1, format!("Seq Scan on t{at}"), 1);
            let [open, close] = ["(", ")::text"].map(|text| text.repeat(brackets));
            conditions += &format!("{id} --Hash Join\nHash Cond: ({open}t{at}.k{close} = z.k)\n");
        }
        add(2 + 2 * joins, "Seq Scan on z".into(), 1);
        query(&format!("id | operation | A-time | A-rows\n{table}{conditions}{figures}Total runtime: 1 ms"))
    };
    assert_eq!(chain(100, 1000, 0).joins[0].tasks.len(), 1000);
    assert_eq!(chain(20_000, 1, 0).joins.len(), 20_000);
    assert_eq!(chain(1, 1, 100_000).joins[0].inputs[0].columns[0].name, "k");
}
