//! Imported data as a scenario stores it.

use drillboard_core::{Document, run};

use crate::report;
use crate::views::{PARTITIONS, TABLES, TASKS, TUNNELS, import};

const LAG: &str = "time,lag\n2026-03-01 05:00:00,120\n2026-03-01 11:00:00,600\n";

fn stored_in_format_1(name: &str) -> Document {
    let file = std::fs::read_to_string(format!("{}/../tests/promised/format-1/{name}", env!("CARGO_MANIFEST_DIR")));
    Some(file.unwrap()).filter(|file| file.contains("\"packed-rows-1:")).as_deref().map(Document::new).unwrap()
}

/// Each as `NAME.VERSION`.
fn datasets(document: &Document) -> Vec<&str> {
    let list = document.rows().unwrap().packed().strip_prefix("packed-rows-2:").unwrap();
    list.trim_end_matches('.').split(',').map(|dataset| dataset.rsplit_once('.').unwrap().0).collect()
}

#[test]
fn observations_are_stored_apart_from_the_workload() {
    let (without, _) = import(&[TABLES, PARTITIONS, TASKS, TUNNELS], None).unwrap();
    let (with, _) = import(&[LAG], Some(without.clone())).unwrap();
    assert_eq!(
        (datasets(&without), datasets(&with)),
        (vec!["writes.1", "views.1"], vec!["writes.1", "lag.1", "views.1"])
    );
    assert_eq!(report(&with)["summary"], report(&without)["summary"]);
}

#[test]
fn a_single_block_of_writes_lag_and_views_opens_whole() {
    let (old, (new, _)) =
        (stored_in_format_1("views-and-lag.toml"), import(&[TABLES, PARTITIONS, TASKS, TUNNELS, LAG], None).unwrap());
    assert_eq!((&report(&old)["summary"]["writes"], report(&old)), (&5.into(), report(&new)));
    // A further import reads the stored views and lag, and stores all three anew.
    let [old, new] = [old, new].map(|document| import(&[TASKS], Some(document)).unwrap().0);
    assert_eq!((old.rows().unwrap().packed(), datasets(&old).len()), (new.rows().unwrap().packed(), 3));
}

#[test]
fn a_single_block_of_keys_opens_whole() {
    // Key k has k rows, up to 300, and the other table has each key once.
    assert_eq!(report(&stored_in_format_1("packed-keys.toml"))["summary"]["expected_rows"], 300 * 301 / 2);
}

#[test]
fn a_stored_run_and_its_ddl_open_whole() {
    let summary = &report(&Document::new(include_str!("../../../tests/promised/format-1/query-run.toml")))["summary"];
    assert_eq!(
        (&summary["output_rows"], summary["time_s"].as_f64().map(f64::round)),
        (&1_200_000_000.into(), Some(9600.0))
    );
}

#[test]
fn no_dataset_is_left_out_unnoticed() {
    let file = import(&[TABLES, PARTITIONS, TASKS, TUNNELS, LAG], None).unwrap().0.to_file();
    let cut_at = |word| format!("{}\"\n", &file[..file.find(word).unwrap()]);
    for (changed, cause) in [
        (file.replace(":writes.1.", ":writes.2."), "newer Drillboard"),
        (file.replace(",lag.1.", ",streams.1."), "newer Drillboard"),
        (file.replace("packed-rows-2", "packed-rows-3"), "newer Drillboard"),
        (cut_at(",lag"), "missing or damaged"),
        (cut_at("1.eJ"), "missing or damaged"),
    ] {
        let refusal = run(&Document::new(&changed)).err().unwrap().to_string();
        assert!(refusal.contains("imported.rows") && refusal.contains(cause), "{refusal}");
    }
}
