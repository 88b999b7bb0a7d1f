//! Options side by side.

use drillboard_tests::browser::Site;
use serde_json::{Value, json};

use crate::{TEN_INSERTS, WORST_RPO};

/// Ten copies of 400 s, the last for a write at 54 s.
const AT_TWICE_THE_RATE: f64 = 3946.0;

/// Each row's name and worst RPO. The row of a design that is not saved has no name.
async fn rows(site: &Site) -> Value {
    site.wait_until("!$('#options .out-of-date')").await;
    let row = "[row.querySelector('[data-option]')?.dataset.option ?? null, row.querySelector('[data-column=rpo_max_s]').dataset.value]";
    let rows = site.eval(&format!("[...document.querySelectorAll('#options tbody tr')].map(row => {row})")).await;
    let read = |row: &Value| json!([row[0], row[1].as_str().unwrap().parse::<f64>().unwrap()]);
    rows.as_array().unwrap().iter().map(read).collect()
}

#[tokio::test]
async fn options_are_saved_loaded_renamed_and_kept() {
    let site = Site::open(TEN_INSERTS).await;
    site.retype("#option-name", "<b>A").await;
    site.set("link.bandwidth", "20 Gbit/s").await;
    assert_eq!(rows(&site).await, json!([[null, AT_TWICE_THE_RATE], ["<b>A", WORST_RPO]]));
    site.click("#save-option").await;
    let both = json!([["<b>A", WORST_RPO], ["Option 2", AT_TWICE_THE_RATE]]);
    assert_eq!(rows(&site).await, both);

    site.click("[data-option='<b>A'] [data-action=load]").await;
    assert_eq!((site.figure("rpo_max_s").await, rows(&site).await), (WORST_RPO, both.clone()));
    site.click("#undo").await;
    assert_eq!(site.figure("rpo_max_s").await, AT_TWICE_THE_RATE);

    site.click("[data-option='Option 2'] [data-action=rename]").await;
    site.retype("[data-option] input", "<b>A").await;
    assert!(site.text("#options [role=alert]").await.contains("already named"));
    site.retype("[data-option] input", "faster").await;
    site.click("[data-option='<b>A'] [data-action=delete]").await;
    assert_eq!(rows(&site).await, json!([["faster", AT_TWICE_THE_RATE]]));
    site.click("#undo").await;
    site.reload().await;
    assert_eq!(rows(&site).await, json!([["<b>A", WORST_RPO], ["faster", AT_TWICE_THE_RATE]]));

    site.set("link.bandwidth", "fast").await;
    assert!(site.text("#options .freshness").await.contains("Stale result"));
}

#[tokio::test]
async fn a_cost_is_a_headline_figure_once_it_is_known() {
    let site = Site::open(TEN_INSERTS).await;
    let tile = "(cost => cost.offsetParent && cost.textContent)($('.tiles [data-figure=one_off_cost]'))";
    assert_eq!(site.eval(tile).await, Value::Null);
    let prices = "[prices]\ncurrency = 'CNY'\none_off = 12000\n";
    site.drop_file("priced.toml", &(drillboard_tests::example("ten-inserts") + prices)).await;
    assert_eq!(site.eval(tile).await, "12,000 CNY");
}
