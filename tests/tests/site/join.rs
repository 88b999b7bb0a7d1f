//! The join lab's page.

use serde_json::json;

use drillboard_tests::browser::Site;

const INCIDENT: &str = "#example=null-columns";

#[tokio::test]
async fn pasted_statistics_show_the_wrong_result_and_the_offered_fix_rights_it() {
    let site = Site::open("").await;
    site.drop_file("incident.toml", include_str!("../../cases/join/imported-statistics.toml")).await;
    site.paste(include_str!("../../cases/exports/pg_stats.aligned.txt")).await;
    assert!(site.text("#notice").await.contains("Name the join key's column"));
    assert!(!site.text("#notice").await.contains("--"), "the page has no flags");
    assert_eq!(site.text("#notice [name=column]").await, "branch");
    site.retype("#notice [name=rows]", "20,000").await;

    // Seven in eight of the hot key's 12,000 rows are on a node without its partner. Each sender deals 1,500 of them,
    // which gives the first four nodes one more.
    let lost = site.figure("lost_matches").await;
    assert!([12_000.0 - 8.0 * 187.0, 12_000.0 - 8.0 * 188.0].contains(&lost), "{lost}");
    assert!(site.text(".answer").await.starts_with("The result is wrong"));
    assert_eq!(site.text("#rows [data-wrong] .marked").await, "NULL");

    site.click("[data-finding=wrong-result] .apply").await;
    assert!(site.text(".answer").await.starts_with("The result is correct"));
    assert_eq!((site.figure("matched_rows").await, site.figure("output_rows").await), (12_000.0, 20_000.0));
    assert_eq!(site.eval("$('#rows [data-wrong]')").await, json!(null));
}

#[tokio::test]
async fn reading_again_into_the_other_table_takes_the_first_reading_back() {
    let counts = |rows: u32| (0..300).fold("key,count\n".to_owned(), |text, key| text + &format!("{key},{rows}\n"));
    let site = Site::open("#example=defect-no-cast").await;
    site.drop_file("orders.csv", &counts(2)).await;
    site.drop_file("customers.csv", &counts(3)).await;
    site.click("#notice [name=side] option:last-child").await;
    site.click("#read-again").await;
    assert_eq!(site.figure("expected_rows").await, 300.0 * 2.0 * 3.0);
    // After an edit, another reading would add to this one.
    site.set("cluster.nodes", "7").await;
    assert_eq!(site.eval("$('#read-again').disabled").await, true);
}

#[tokio::test]
async fn a_key_can_be_followed_and_a_strategy_chosen() {
    let site = Site::open(INCIDENT).await;
    assert!(site.text("#trace").await.contains("32 30 33 31 30 36 20 20"));
    site.retype("#trace-key", "<b>").await;
    site.wait_until("$('#trace').textContent.includes(`the key '<b>␣␣␣␣␣'`)").await;
    site.click("[data-strategy=redistribute] input").await;
    assert!(site.text("#query").await.starts_with("SET skew_option = off;"));
    site.click("[data-strategy=redistribute] button").await;
    assert_eq!(site.figure("matched_rows").await, 3.0);
}

#[tokio::test]
async fn what_to_type_is_the_strategy_that_was_taken_and_only_salting_has_seeds() {
    let site = Site::open("#example=hot-key").await;
    assert_eq!(site.eval("$('#open-seeds').hidden").await, true);
    site.click("[data-strategy=salt] button").await;
    let shown = "[$('#strategies :checked').closest('tr').dataset.strategy, $('#open-seeds').hidden]";
    assert_eq!(site.eval(shown).await, json!(["salt", false]));
    assert_eq!(site.eval("!!document.activeElement.closest('#strategies')").await, true);

    site.click("[data-strategy=redistribute] button").await;
    site.ask("#open-plan", "strategy").await;
    site.click("[data-exhibit=strategy] .apply").await;
    assert_eq!(site.eval("!!$('#strategies tr:has(:checked) .badge')").await, true);
}

#[tokio::test]
async fn each_lab_keeps_its_work_and_an_export_finds_its_lab() {
    let site = Site::open(INCIDENT).await;
    site.set("cluster.nodes", "4096").await;
    site.click("[data-lab=replication]").await;
    site.click("[data-lab=join]").await;
    assert_eq!(site.eval("JSON.parse($('[data-figure=left_rows_per_node]').dataset.value).length").await, 4096);
    site.paste("time,table,bytes\n0,t,1 TB\n").await;
    assert_eq!(site.figure("sent_bytes").await, 1e12);
}

#[tokio::test]
async fn the_lab_opens_on_a_slow_join_and_another_can_be_picked() {
    let site = Site::open("").await;
    site.click("[data-lab=join]").await;
    assert_eq!(site.figure("time_s").await.round(), 9600.0);
    assert!(site.text("#stages .open").await.contains("lost to skew"));
    site.click("[data-join='6'] button").await;
    assert_eq!(site.figure("time_s").await.round(), 210.0);
    site.click("#undo").await;
    site.click("[data-strategy=rlbt] button").await;
    assert!(site.figure("query_time_s").await < 3600.0);
}

#[tokio::test]
async fn a_pasted_plan_asks_for_its_hot_keys_and_takes_them() {
    let site = Site::open(INCIDENT).await;
    site.paste(include_str!("../../../public/samples/nightly_plan.txt")).await;
    assert!(site.text("#keys-query").await.contains("FROM dw.fact_sales GROUP BY customer_id"));
    site.paste(include_str!("../../../public/samples/nightly_counts.csv")).await;
    assert_eq!(site.eval("$('#keys-query')").await, json!(null));
    assert_eq!(site.figure("query_time_s").await.round(), 10_800.0);
}

#[tokio::test]
async fn a_typed_time_gives_each_strategy_its_time() {
    let site = Site::open("#example=hot-key").await;
    site.retype("#took input", "3 h").await;
    assert_eq!(site.figure("time_s").await, 10_800.0);
    assert!(site.text("#strategies thead").await.contains("Query time"));
}
