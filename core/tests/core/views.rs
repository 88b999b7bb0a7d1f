//! MaxCompute's views, pasted settings and observed lag.

use drillboard_core::base::Job;
use drillboard_core::catalog::{Exports, ImportOptions};
use drillboard_core::import::Source;
use drillboard_core::{Document, Lang, Problem};
use serde_json::json;

use crate::support::{advice, changed, codes, plan};
use crate::{report, scenario};

pub const TABLES: &str = "table_catalog,table_schema,table_name,table_type,is_partitioned,data_length
p,default,whole,MANAGED_TABLE,false,1000\np,default,daily,MANAGED_TABLE,true,\\N\np,default,v,VIRTUAL_VIEW,false,\\N\n";
pub const PARTITIONS: &str = "table_catalog,table_schema,table_name,partition_name,last_modified_time,data_length
p,default,daily,ds=1,2026-03-01 02:00:00,300\np,default,daily,ds=2,2026-03-01 20:00:00,50\n";
pub const TASKS: &str = "status,end_time,output_tables,output_bytes
Terminated,2026-03-01 01:00:00,[p.whole],10\nFailed,2026-03-01 01:30:00,[p.whole],7
Terminated,2026-03-01 03:00:00,\"[p.WHOLE, p.daily]\",40\n";
pub const TUNNELS: &str =
    "tunnel_catalog,tunnel_schema,session_id,operate_type,object_name,partition_spec,data_size,end_time
odps,p,s1,UPLOADLOG,daily,ds='2',5,2026-03-01 10:00:00\nodps,p,s1,UPLOADLOG,daily,ds='2',15,2026-03-01 10:01:00
odps,p,s2,DOWNLOADLOG,daily,ds=2,99,2026-03-01 11:00:00\nodps,p,s3,STORAGEAPIWRITE,daily,ds=2,10,2026-03-01 20:00:00\n";

/// The scenario as it would be saved, and all that the import says.
pub fn import(files: &[&str], into: Option<Document>) -> Result<(Document, String), Problem> {
    let sources = files.iter().map(|text| Source::new("file", text.as_bytes()));
    let (document, imported) =
        Exports::new(sources.collect())?.import(into, &ImportOptions::default())?.finish(drop)?;
    let said = imported.notes.iter().chain(&imported.questions).map(|note| note.get(Lang::En) + "\n");
    Ok((Document::new(&document.to_file()), said.collect()))
}

pub fn eager() -> Option<Document> {
    Some(scenario(&["P.enable_event=true", "clusters={ primary = 'HZ_A', standby = 'HZ_B' }"]))
}

#[test]
fn a_write_copies_the_size_that_the_inventory_gives_less_what_was_added_later() {
    let (document, said) = import(&[TABLES, PARTITIONS, TASKS, TUNNELS], eager()).unwrap();
    let summary = &report(&document)["summary"];
    // whole: 980 and 1000. ds=1, which changed nearest to 03:00: 300. ds=2, in two sessions: 40 and 50.
    assert_eq!([&summary["writes"], &summary["sent_bytes"], &summary["standby_live_bytes"]], [5, 2370, 1350]);
    // The 40 that one task shared between two tables, of 80.
    for words in
        ["50% of the bytes", "a view holds no data (line 4)", "did not succeed (line 3)", "midnight on 2026-03-01"]
    {
        assert!(said.contains(words), "{words}: {said}");
    }
}

#[test]
fn exports_that_come_one_at_a_time_give_what_they_give_together() {
    let together = report(&import(&[TABLES, PARTITIONS, TASKS, TUNNELS], eager()).unwrap().0);
    for order in [[TABLES, PARTITIONS, TASKS, TUNNELS, TASKS], [TUNNELS, TASKS, PARTITIONS, PARTITIONS, TABLES]] {
        let document = order.into_iter().fold(eager(), |into, file| Some(import(&[file], into).unwrap().0));
        assert_eq!(report(&document.unwrap()), together);
    }
}

#[test]
fn an_inventory_alone_asks_and_invents_nothing() {
    let (document, said) =
        import(&[&TABLES.replace("p,default", "odps,old"), &PARTITIONS.replace("p,default", "odps,old")], None)
            .unwrap();
    assert!(said.contains("How often is each table written?") && said.contains("Is replication on for old"), "{said}");
    let asked = report(&changed(document.clone(), &["goal.rpo=1h"]));
    assert_eq!(codes(&asked), ["no-writes", "protection-unconfirmed"]);
    assert_eq!(
        (&asked["summary"]["standby_live_bytes"], &asked["verdict"]),
        (
            &json!(1350),
            &json!("RPO is unknown: no writes are given yet. Replication settings are unconfirmed for 1 project.")
        )
    );
    let answered = changed(
        import(&["[OLD]\nEnableEvent=true"], Some(document)).unwrap().0,
        &["project.old.table.whole.writes.every=12h"],
    );
    assert_eq!(report(&answered)["summary"]["sent_bytes"], 2000);
    assert!(!codes(&report(&answered)).contains(&"protection-unconfirmed"));
}

#[test]
fn what_is_missing_or_cut_off_is_named() {
    let screenful: String = (0..10_000).map(|index| format!("p,t{index},1\n")).collect();
    let cases = [
        (TABLES, "How large are the partitions of 1 table (p.daily)?"),
        (TASKS, "Their sizes are unknown"),
        (&format!("table_catalog,table_name,data_length\n{screenful}"), "exactly 10,000 rows"),
        (TASKS.split_once('\n').unwrap().1, "-h true"),
        (&TASKS.replace("output_bytes", "other"), "No column is headed “output_bytes”"),
        (&TASKS.replace("[p.whole]", "[whole]"), "No project is named for the table “whole”"),
        ("EnableEvent=true\nEnableEvent=false", "Line 2: In file: EnableEvent is given twice for p."),
        (r#"{"prod":{"a":{"InstanceCount":1},"b":{"InstanceCount":1}}}"#, "Are these your projects: a, b?"),
        ("InstanceCount=0", "project.p.instance_count: It must be at least 1."),
        ("\n{\"EnableEvent\": true,\n}", "Line 3: In file: The JSON is not valid"),
    ];
    for (file, words) in cases {
        let said = import(&[file], eager()).map_or_else(|problem| problem.to_string(), |imported| imported.1);
        assert!(said.contains(words), "{words}: {said}");
    }
}

#[test]
fn settings_read_alike_however_they_are_pasted() {
    let spellings = [
        "EnableEvent=false\nScanMetaInterval=600\nInstanceCount=3\nSyncObject={\"sourceLocation\":\"HZ_A\",\n \"other\":[\"hz_b\"]}",
        "p:\r\n  enable_event = FALSE, ScanMetaInteval=600; InstanceCount=3\r\n  SyncObject: HZ_A->hz_b\r\nOwner=me\r\n",
        r#"{"EnableEvent":"false","ScanMetaInterval":"600","InstanceCount":3,"SyncObject":"{\"hz_b\":{\"sourceLocation\":\"HZ_A\"}}"}"#,
        r#"{"projects":{"p":{"replication":{"EnableEvent":false,"ScanMetaInterval":600,"InstanceCount":3,"SyncObject":["hz_b"]}}}}"#,
        "[other]\n[p] # main\nreplication:\nname=x\nEnableEvent=false\nScanMetaInterval=600\nInstanceCount=3\nSyncObject=to=hz_b",
        "[other]\nProject p\n{\"prod\":{\"EnableEvent\":false,\"ScanMetaInterval\":600,\"InstanceCount\":3,\"SyncObject\":\"hz_b\"}}",
        r#"[{"name":"P","EnableEvent":false,"ScanMetaInterval":600,"InstanceCount":3,"SyncObject":{"to":"hz_b"}}]"#,
    ];
    let expected = changed(
        eager().unwrap(),
        &[
            "project.p.enable_event=false",
            "project.p.scan_meta_interval=600",
            "project.p.instance_count=3",
            "project.p.dest_location=hz_b",
        ],
    );
    for pasted in spellings {
        assert_eq!(report(&import(&[pasted], eager()).unwrap().0), report(&expected), "{pasted}");
    }
}

#[test]
fn wrong_names_in_200_projects_are_one_finding_with_one_fix() {
    let pasted: String = (0..200)
        .map(|index| format!("[p{index}]\nSyncObject={{\"sourceLocation\": \"{}\"}}\n", ["hz_a", "HZ_A"][index % 2]))
        .collect();
    let report = report(&import(&[&pasted], eager()).unwrap().0);
    assert_eq!(codes(&report), ["cluster-name-mismatch"]);
    assert_eq!(report["findings"][0]["fix"].as_array().unwrap().len(), 100);
}

#[test]
fn a_plans_settings_paste_back() {
    let document = scenario(&["goal.rpo=1h", "T.writes.every=10m"]);
    let pasted = advice(&plan(&document), "policies")["paste"].as_str().unwrap().to_owned();
    assert_eq!(
        [report(&document), report(&import(&[&pasted], Some(document)).unwrap().0)]
            .map(|report| report["goal_met"].clone()),
        [false, true]
    );
}

#[test]
fn observed_lag_is_set_against_the_rpo_at_the_same_instants() {
    // The write at 01:00 waits for the scan at 06:00.
    let lag = "Time;Lag\n2026-02-28 23:00;1\n2026-03-01 02:00;3600\n2026-03-01 04:00;10 000\n";
    let with_lag = import(&[lag], Some(scenario(&[]))).unwrap().0;
    let report = report(&import(&[TASKS], Some(with_lag)).unwrap().0);
    let finding =
        report["findings"].as_array().unwrap().iter().find(|finding| finding["code"] == "observed-lag").unwrap();
    let expected = "Observed lag peaks at 2 h 47 min and averages 1 h 53 min, over 2 readings. At the same times, simulated RPO peaks at 3 h and averages 2 h. The simulated period does not cover 1 reading of observed lag.";
    assert_eq!((&finding["message"], &finding["severity"]), (&json!(expected), &json!("info")));
}

#[test]
fn a_later_export_keeps_the_writes_that_were_typed_or_imported() {
    let typed = changed(import(&[TABLES], eager()).unwrap().0, &["project.p.table.whole.writes.at=1h"]);
    let larger = import(&[&TABLES.replace("1000", "7000"), PARTITIONS], Some(typed)).unwrap().0;
    let uploaded = import(&[TUNNELS], Some(larger)).unwrap().0;
    let upload = "tunnel_catalog,operate_type,object_name,partition_spec,data_size,end_time\nq,UPLOADLOG,p.daily,ds=1,1,2026-03-01 04:00\n";
    let (document, said) = import(&[upload, upload], Some(uploaded)).unwrap();
    assert_eq!(report(&document)["summary"]["sent_bytes"], 7000 + 40 + 50 + 300);
    assert!(said.contains("overlap in 1 write"), "{said}");
}

#[test]
fn lists_that_tunnel_leaves_unquoted_are_one_cell() {
    let partitions = PARTITIONS.replace("ds=2", "ds=2/hh=1/n=0");
    let uploads = |spec: &str| TUNNELS.replace("ds='2'", "ds=2").replace("ds=2", spec);
    let expected = report(&import(&[TABLES, &partitions, TASKS, &uploads("ds=2/hh=1/n=0")], eager()).unwrap().0);
    assert_eq!(expected["summary"]["sent_bytes"], 2370);
    let lists = ["[p.WHOLE,p.daily]", "[p.WHOLE, p.daily]", "p.WHOLE,p.daily", r#"["p.WHOLE","p.daily"]"#];
    let specs = ["ds=2,hh=1,n=0", "ds='2', hh='1', n='0'", r#"ds="2",hh="1",n="0""#, "ds=2,hh=1,n=0"];
    for (list, spec) in lists.into_iter().zip(specs) {
        let (tasks, partitions) = (TASKS.replace("\"[p.WHOLE, p.daily]\"", list), PARTITIONS.replace("ds=2", spec));
        let (document, _) = import(&[TABLES, &partitions, &tasks, &uploads(spec)], eager()).unwrap();
        assert_eq!(report(&document), expected, "{list} {spec}");
    }
    let stray = import(&[&TASKS.replace("[p.whole],10", "[p.whole],1,000")], eager()).unwrap_err().to_string();
    assert!(stray.contains("more cells than the header"), "{stray}");
}
