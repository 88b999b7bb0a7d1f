//! What an import may conclude about an estate, and what it may not.

use drillboard_core::Document;
use serde_json::json;

use crate::support::{changed, check, codes};
use crate::views::{PARTITIONS, TABLES, TASKS, TUNNELS, eager, import};
use crate::{report, scenario};

const LOG: &str = "time,project,table,bytes\n3600,sales,orders,1000\n";
const LISTED: &str = "table_catalog,table_name,partition_name,last_modified_time,data_length
p,daily,ds=1,2026-03-01 02:00,900\np,other,ds=1,2026-03-02 00:00,0\n";

fn tasks(table: &str, writes: &[(&str, u32)]) -> String {
    let rows = writes.iter().map(|(time, bytes)| format!("2026-03-{time},[p.{table}],{bytes}\n"));
    rows.fold("end_time,output_tables,output_bytes\n".into(), |text, row| text + &row)
}

fn uploads(table: &str, partition: &str) -> String {
    let rows = ["01:00", "02:00"].map(|time| format!("p,UPLOADLOG,{table},{partition},10,2026-03-02 {time}\n"));
    format!("tunnel_catalog,operate_type,object_name,partition_spec,data_size,end_time\n{}", rows.concat())
}

#[test]
fn writes_that_the_inventory_does_not_hold_yet_add_to_it() {
    let whole = "table_catalog,table_name,data_length\np,whole,500\n";
    let dated = "table_catalog,table_name,last_modified_time,data_length\np,whole,2026-03-01 02:00,500\n";
    // The files, the bytes sent, and the bytes stored at the end.
    let cases: [(&[&str], u32, u32); 8] = [
        (&[LISTED, &tasks("daily", &[("01 02:00", 900), ("02 01:00", 1), ("02 02:00", 2)])], 900 + 1 + 2, 903),
        // The first task made the last change, and ended a little after it.
        (&[LISTED, &tasks("daily", &[("01 02:10", 900), ("01 02:20", 5)])], 900 + 5, 905),
        (&[LISTED, &tasks("daily", &[("01 01:00", 800), ("01 02:01", 100)])], 800 + 900, 900),
        (&[LISTED, &uploads("daily", "ds=1")], 910 + 920, 920),
        (&[LISTED, &uploads("daily", "ds=2")], 10 + 20, 920),
        (&[LISTED, whole, &uploads("whole", "")], 510 + 520, 900 + 520),
        (&[dated, &tasks("whole", &[("01 02:00", 500), ("02 01:00", 7)])], 500 + 507, 507),
        (&[dated, &tasks("whole", &[("01 02:00", 500), ("02 01:00", 600)])], 500 + 600, 600),
    ];
    for (files, sent, stored) in cases {
        let (document, said) = import(files, eager()).unwrap();
        check(&document, json!({ "sent_bytes": sent, "standby_live_bytes": stored }));
        assert!(!said.contains("Their sizes are unknown"), "{said}");
    }
}

#[test]
fn an_inventory_that_is_more_than_3_hours_behind_is_asked_for_again() {
    let (_, said) = import(&[LISTED, &tasks("daily", &[("02 02:00", 1), ("03 02:00", 1)])], eager()).unwrap();
    assert!(said.contains("do not include 2 writes yet") && said.contains("Their sizes are unknown"), "{said}");
}

#[test]
fn a_file_with_no_usable_row_is_an_error_beside_others() {
    let header = |file: &str| file.lines().next().unwrap().to_owned();
    let cases = [
        (TABLES, header(PARTITIONS)),
        (TABLES, TASKS.replace("Terminated", "Failed")),
        (TASKS, header(TUNNELS)),
        (LOG, header(LOG)),
        (LOG, LOG.replace("1000", "NULL")),
        (LOG, "time,seconds\n".into()),
        ("key,count\na,1\n", "key,count\n".into()),
        ("key,count\na,1\n", "gp_segment_id,count\n".into()),
        ("key,count\na,1\n", "null_frac,n_distinct,most_common_vals,most_common_freqs\n".into()),
    ];
    for (good, empty) in cases {
        for files in [[good, &empty], [&empty, good]] {
            let refusal = import(&files, None).unwrap_err().to_string();
            assert!(refusal.contains("file has no rows to use"), "{files:?}: {refusal}");
        }
    }
}

#[test]
fn a_project_that_a_write_log_adds_is_a_guess_until_its_settings_come() {
    let is_met = |document: Document| report(&changed(document, &["goal.rpo=8h"]))["goal_met"] == true;
    for into in [None, eager()] {
        let (document, said) = import(&[LOG], into).unwrap();
        assert!(said.contains("Is replication on for sales"), "{said}");
        assert!(codes(&report(&document)).contains(&"protection-unconfirmed") && !is_met(document.clone()));
        assert!(is_met(import(&["[sales]\nEnableEvent=true"], Some(document)).unwrap().0));
    }
}

#[test]
fn unnamed_clusters_take_their_names_from_the_settings() {
    let judge = |names: &[&str], changes: &[&str]| {
        let block = |(index, name)| format!("[p{index}]\nSyncObject={{\"sourceLocation\": \"{name}\"}}\n");
        let pasted: String = names.iter().enumerate().map(block).collect();
        report(&changed(import(&[&pasted], Some(scenario(&["T.writes.at=0"]))).unwrap().0, changes))
    };
    for names in [&["HZ_A"][..], &["HZ_A", "HZ_B", "HZ_A"], &["ClusterB"]] {
        assert!(!codes(&judge(names, &[])).contains(&"cluster-name-mismatch"), "{names:?}");
    }
    assert_eq!(codes(&judge(&["HZ_A"], &["clusters.standby=HZ_B"])), ["cluster-names-unchecked"]);
    assert_eq!(codes(&judge(&["HZ_A"], &["clusters.primary=HZ_A"])), [""; 0]);
    assert_eq!(codes(&judge(&["hz_a"], &["clusters.primary=HZ_A"])), ["cluster-name-mismatch"]);
    // Two spellings cannot both be right.
    let findings = judge(&["hz_a", "HZ_A", "HZ_A"], &[])["findings"].to_string();
    assert!(findings.contains("p0 says “hz_a”, but the cluster is “HZ_A”"), "{findings}");
}

#[test]
fn what_tunnel_downloads_for_each_printed_query_is_used_whole() {
    let value = |column: &str| match column {
        "table_catalog" | "task_catalog" | "tunnel_catalog" => "p",
        "table_schema" => "default",
        "table_name" | "object_name" => "daily",
        "table_type" => "MANAGED_TABLE",
        "is_partitioned" => "true",
        "partition_name" => "ds=1/hh=2",
        "partition_spec" => "ds=1,hh=2",
        "last_modified_time" | "end_time" => "2026-03-01 02:00:00",
        "data_length" | "output_bytes" | "data_size" => "60",
        "status" => "Terminated",
        "output_tables" => "[p.a,p.b]",
        "operate_type" => "UPLOADLOG",
        "tunnel_schema" | "session_id" => "",
        other => panic!("{other}"),
    };
    let download = |query: &serde_json::Value| {
        let columns = query.as_str()?.split_once("SELECT")?.1.split_once("FROM")?.0;
        let columns: Vec<_> = columns.split(',').map(str::trim).collect();
        Some(format!("{}\n{}\n", columns.join(","), columns.into_iter().map(value).collect::<Vec<_>>().join(",")))
    };
    let files: Vec<_> =
        report(&scenario(&[]))["export_queries"].as_object().unwrap().values().filter_map(download).collect();
    let (document, said) = import(&files.iter().map(String::as_str).collect::<Vec<_>>(), eager()).unwrap();
    assert_eq!(said.matches("used 1 row and skipped 0").count(), 4, "{said}");
    check(&document, json!({ "writes": 3, "sent_bytes": 30 + 30 + 60 }));
}
