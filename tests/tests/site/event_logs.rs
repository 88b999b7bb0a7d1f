//! Spark event logs, which the page reads as a stream.

use drillboard_tests::browser::Site;
use flate2::read::GzDecoder;
use serde_json::json;

use crate::{TEN_INSERTS, WORST_RPO};

const PACKED: &[u8] = include_bytes!("../../../core/tests/data/spark/2-hot-key-aqe.jsonl.gz");

/// Drops `file`, and returns without waiting for the import.
const DROP: &str = "(dataTransfer => { dataTransfer.items.add(file); \
    document.body.dispatchEvent(new DragEvent('drop', { dataTransfer, bubbles: true, cancelable: true })) })(new DataTransfer())";

/// The application's first events, and those of its queries.
fn head_and_queries() -> [String; 2] {
    let mut head = std::io::read_to_string(GzDecoder::new(PACKED)).unwrap();
    let queries = head.split_off(head.find(r#"{"Event":"org.apache.spark.sql"#).unwrap());
    [head, queries]
}

async fn drop_bytes(site: &Site, name: &str, bytes: &[u8]) {
    let script = format!("(file => {DROP})(new File([new Uint8Array(arguments[0][0])], arguments[0][1]))");
    site.eval_with(&script, json!([bytes, name])).await;
    site.settle().await;
}

#[tokio::test]
async fn a_compressed_log_is_read_and_a_cut_one_changes_nothing() {
    let site = Site::open(TEN_INSERTS).await;
    drop_bytes(&site, "app.gz", &PACKED[..PACKED.len() / 2]).await;
    assert!(site.text("#notice").await.contains("app.gz is cut off"));
    assert_eq!(site.figure("rpo_max_s").await, WORST_RPO);
    drop_bytes(&site, "app.gz", PACKED).await;
    assert!(site.text("#notice").await.contains("Read query 2"));
}

#[tokio::test]
async fn a_log_of_a_gigabyte_shows_progress_can_be_cancelled_and_is_read() {
    let site = Site::open(TEN_INSERTS).await;
    // The parts of a Blob are shared, so the file takes the memory of one copy of the queries.
    let make = "([head, queries]) => window.file = \
        new File([head, ...Array(Math.ceil(1e9 / queries.length)).fill(new Blob([queries]))], 'app')";
    site.eval_with(&format!("({make})(arguments[0]).size"), json!(head_and_queries())).await;
    site.eval(DROP).await;
    site.wait_until("$('.notice progress')?.value > 0").await;
    site.click(".notice progress + button").await;
    assert_eq!(site.figure("rpo_max_s").await, WORST_RPO);

    site.eval(DROP).await;
    for tenths in 1..10 {
        site.wait_until(&format!("$('.notice progress')?.value > 0.{tenths} || $('#notice')")).await;
    }
    site.wait_until("$('#notice')?.textContent.includes('Read query 2')").await;
}

/// WebDriver cannot drag a real folder, so this one has only the methods of the browser's entries.
#[tokio::test]
async fn a_dropped_folder_is_read_in_the_order_of_its_parts() {
    let site = Site::open(TEN_INSERTS).await;
    let folder = "([head, queries]) => {
        const entry = (name, text) =>
            ({ name, fullPath: '/eventlog_v2_app/' + name, isDirectory: false, file: done => done(new File([text], name)) });
        const batches = [[entry('events_2_app', queries), entry('.DS_Store', 'x')], [entry('events_1_app', head)], []];
        const createReader = () => ({ readEntries: done => done(batches.shift()) });
        DataTransferItem.prototype.webkitGetAsEntry = () => ({ isDirectory: true, createReader });
        window.file = new File([], 'eventlog_v2_app');
    }";
    site.eval_with(&format!("({folder})(arguments[0])"), json!(head_and_queries())).await;
    site.eval(DROP).await;
    site.wait_until("$('#notice')?.textContent.includes('Read query 2')").await;
}
