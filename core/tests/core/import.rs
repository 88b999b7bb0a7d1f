//! Write logs, as people really save them.

use drillboard_core::base::Job;
use drillboard_core::catalog::{Exports, ImportOptions};
use drillboard_core::import::Source;
use drillboard_core::import::table::{DateOrder, TimeOptions};
use drillboard_core::{Document, Lang, Problem};
use serde_json::json;

use crate::{report, scenario};

const CLEAN: &str = "time,table,bytes\n3600,订单明细,1200000000000\n7230,clicks,1234\n90000,订单明细,1500000000000\n";

fn import_with(bytes: &[u8], into: Document, options: &TimeOptions) -> Result<(Document, Vec<String>), Problem> {
    let options = ImportOptions { times: options.clone(), ..ImportOptions::default() };
    let (document, imported) =
        Exports::new(vec![Source::new("log.csv", bytes)])?.import(Some(into), &options)?.finish(drop)?;
    // Through the file, as a user would come back to it.
    Ok((Document::new(&document.to_file()), imported.notes.iter().map(|note| note.get(Lang::En)).collect()))
}

fn import(text: impl AsRef<[u8]>) -> Result<(Document, Vec<String>), Problem> {
    import_with(text.as_ref(), scenario(&["P.enable_event=true"]), &TimeOptions::default())
}

fn with_times(times: [&str; 3]) -> String {
    ["3600", "7230", "90000"]
        .iter()
        .zip(times)
        .fold(CLEAN.into(), |text: String, (from, to)| text.replace(&format!("\n{from},"), &format!("\n{to},")))
}

#[test]
fn a_log_replaces_the_first_projects_tables_and_lengthens_the_run() {
    let (document, notes) = import(CLEAN).unwrap();
    let report = report(&document);
    assert_eq!(
        [&report["summary"]["sent_bytes"], &report["summary"]["rpo_max_s"]],
        [&json!(2_700_000_001_234u64), &json!(1500.0)]
    );
    assert_eq!(
        report["projects"][0]["tables"].as_array().unwrap().iter().map(|table| &table["name"]).collect::<Vec<_>>(),
        ["订单明细", "clicks"]
    );
    let expected = [
        "Used 3 rows and skipped 0. They write to 2 tables or partitions, and the last write comes 25 h after the start of the run.",
        "The import replaces the tables of p.",
        "The run now lasts 2 d, to cover all the imported writes. The idle time after the last write lowers the mean RPO.",
    ];
    assert_eq!(notes, expected);
}

#[test]
fn every_usual_way_to_save_it_gives_the_same_report() {
    let utf16 = |text: &str| "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    let mut files: Vec<Vec<u8>> = vec![utf16(&CLEAN.replace(',', "\t")), encoding_rs::GBK.encode(CLEAN).0.into()];
    let texts = [
        format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")),
        CLEAN.replace('\n', "\r"),
        format!("sep=;\nWrites, exported on Monday\n\n{};;\n", CLEAN.replace(',', ";")),
        CLEAN.replace("time,table,bytes", "时间,表名,字节数"),
        CLEAN.replace("1234", "\"1,234\"").replace("1200000000000", "1.2 TB").replace("1500000000000", "1.5E+12"),
        CLEAN.replace(',', ";").replace("1234", "1 234").replace("1200000000000", "1.200.000.000.000").replace("1500000000000", "1,5 TB"),
        " BYTES ,Note,Table Name,Time,partition\n1500000000000,,订单明细,90000,\\N\n1234,\"a, b\",clicks,7230,NULL\n1200000000000,,订单明细,3600,\n".into(),
        with_times(["01:00:00", "2:00:30", "25:00:00"]),
        with_times(["2026-03-01 01:00:00", "2026-03-01T02:00:30.000", "2026-03-02 01:00"]),
        with_times(["2026-03-01T01:00:00+08:00", "2026-02-28T18:00:30Z", "2026-03-02 01:00:00 +0800"]),
        with_times(["2026/3/1 1:00", "2026年3月1日 02:00:30", "2026030201"]),
        with_times(["3/12/2026 1:00 AM", "3/12/2026 2:00:30 AM", "3/13/2026 1:00 AM"]),
        with_times(["28/02/2026 01:00", "28/02/2026 02:00:30", "01/03/2026 01:00"]),
        with_times(["1 Mar 2026 01:00", "\"March 1, 2026 2:00:30 AM\"", "02-Mar-26 01:00"]),
 with_times(["1772326800", "1772330430000", "1772413200.0"]),
    ];
    files.extend(texts.map(String::into_bytes));
    let expected = report(&import(CLEAN).unwrap().0);
    for file in files {
        let shown = String::from_utf8_lossy(&file).into_owned();
        assert_eq!(report(&import(file).unwrap_or_else(|problem| panic!("{problem}\n{shown}")).0), expected, "{shown}");
    }
}

#[test]
fn the_zone_and_the_date_order_are_the_users_to_state() {
    let read =
        |text: &str, options| import_with(text.as_bytes(), scenario(&["P.enable_event=true"]), &options).unwrap();
    let expected = report(&import(CLEAN).unwrap().0);
    // 17:00 UTC is 01:00 the next day in Beijing.
    let (document, notes) = read(
        &with_times(["1772298000", "1772301630", "1772384400"]),
        TimeOptions { zone: Some("+08:00".into()), date_order: None },
    );
    assert_eq!(
        (report(&document), notes[1].as_str()),
        (expected.clone(), "Time 0 is midnight on 2026-03-01, in UTC+08:00.")
    );
    let slashed = with_times(["01/03/2026 01:00", "01/03/2026 02:00:30", "02/03/2026 01:00"]);
    assert_eq!(report(&read(&slashed, TimeOptions { zone: None, date_order: Some(DateOrder::DayFirst) }).0), expected);
}

#[test]
fn skipped_rows_are_counted_with_their_reasons() {
    let (_, notes) = import(format!("{CLEAN}\n,,\n5,late,\\N\ntime,table,bytes\n(3 rows)\n")).unwrap();
    assert!(notes[0].starts_with("Used 3 rows and skipped 3."));
    let expected = [
        "Skipped 1 row: all cells are empty (line 6).",
        "Skipped 1 row: no value for bytes (line 7).",
        "Skipped 1 row: the header is repeated (line 8).",
    ];
    assert_eq!(notes[1..4], expected);
}

#[test]
fn what_is_ambiguous_or_unreadable_is_refused_by_name() {
    for (text, expected) in [
        (CLEAN.replace("1234", "lots"), "Line 3, bytes: In log.csv: “lots” is not a size."),
        (CLEAN.replace("1234", "1.234"), "Line 3, bytes: In log.csv: “1.234” is not a whole number of bytes."),
        (CLEAN.replace("1234", "5.000"), "“5.000” is ambiguous"),
        (CLEAN.replace("1234", "1,234"), "Line 3: In log.csv: The row has more cells than the header."),
        (CLEAN.replace("clicks", "\"clicks"), "Line 3: In log.csv: A quote opens here"),
        ("time,table,bytes,note\n1,a,5,\"see ticket\n2,b,6,\n".into(), "Line 2: In log.csv: A quote opens here"),
        (CLEAN.replace(',', ";").replace("1234", "1,234 TB"), "“1,234 TB” is ambiguous"),
        (CLEAN.replace(',', ";").replace("3600", "3.600"), "“3.600” is ambiguous"),
        (with_times(["26/03/01", "26/03/01", "26/03/02"]), "“26/03/01” is ambiguous"),
        (CLEAN.replace("bytes", "rows"), "No column is headed “bytes”"),
        (with_times(["01/03/2026", "01/03/2026", "02/03/2026"]), "Line 2, time: In log.csv: “01/03/2026” is ambiguous"),
        (with_times(["2026-02-30", "1", "2"]), "“2026-02-30” is not a time."),
        (with_times(["1", "2026-03-01", "2"]), "mixes dates with seconds"),
        (with_times(["46082.04", "46082.08", "46083.04"]), "look like dates stored as numbers"),
        ("time,table,bytes\n".into(), "no rows to use"),
        (String::new(), "The file is empty."),
        ("PK\x03\x04".into(), "is not an xlsx workbook, or is damaged"),
    ] {
        let refusal = import(&text).expect_err(&text).to_string();
        assert!(refusal.contains(expected), "{refusal}");
    }
}

#[test]
fn rows_follow_their_project_through_a_rename_and_are_missed_if_it_goes() {
    let (mut document, _) =
        import("time,project,table,partition,bytes\n0,\"x\"\"]] #\",t,ds=1,5\n1,,t,ds=1,7\n2,,t,ds=2,9\n").unwrap();
    document.set("project.1.name=renamed").unwrap();
    let sent = |document: &Document| {
        report(document)["projects"]
            .as_array()
            .unwrap()
            .iter()
            .map(|project| project["summary"]["sent_bytes"].clone())
            .collect::<Vec<_>>()
    };
    assert_eq!(sent(&document), [16, 5]);
    let (again, _) =
        import_with(b"time,project,table,bytes\n0,\"x\"\"]] #\",t,8\n", document.clone(), &TimeOptions::default())
            .unwrap();
    assert_eq!(sent(&again), [0, 8]);
    document.set("project.renamed=").unwrap();
    assert!(report(&document)["findings"].to_string().contains("The run leaves out 1 imported write,"));
}

#[test]
fn project_and_table_names_match_in_any_case() {
    let (document, _) = import("time,project,table,bytes\n0,P,Orders,5\n9,p,ORDERS,7\n").unwrap();
    let projects = &report(&document)["projects"];
    assert_eq!((projects.as_array().unwrap().len(), &projects[0]["summary"]["superseded_bytes"]), (1, &json!(5)));
}

#[test]
fn a_log_falls_behind_over_its_span_unless_its_rewrites_merge() {
    // Eleven writes of 1 TB in a minute need far more than 1 GB/s, though one copy carries them all.
    let log: String = (0..=10).map(|write| format!("{},t,1 TB\n", write * 6)).collect();
    let (mut document, _) = import(format!("time,table,bytes\n{log}")).unwrap();
    assert_eq!(report(&document)["summary"]["keeps_up"], false);
    document.set("project.p.enable_event=false").unwrap();
    assert_eq!(report(&document)["summary"]["keeps_up"], true);
}

#[test]
fn a_goal_that_only_the_assumed_scan_times_meet_is_not_proven() {
    // 100 GB is written 600 s before the scan at 06:00, and takes 100 s to copy.
    let (into, log) = (scenario(&["goal.rpo=15 min"]), b"time,table,bytes\n21000,t,100 GB\n");
    let (document, _) = import_with(log, into, &TimeOptions::default()).unwrap();
    let lucky = report(&document);
    assert_eq!((&lucky["summary"]["rpo_max_s"], &lucky["goal_met"]), (&700.0.into(), &false.into()));
    let finding = lucky["findings"].as_array().unwrap().iter().find(|finding| finding["code"] == "scan-timing");
    assert_eq!(report(&crate::support::applied(&document, finding.unwrap()))["goal_met"], true);
    let met = |offset| report(&crate::support::changed(document.clone(), &[offset]))["goal_met"].clone();
    assert_eq!([met("project.p.scan_offset=0s"), met("project.p.scan_offset=5h")], [true, false]);
}

#[test]
fn the_copy_after_an_unlucky_scan_counts_too() {
    // A write just after a scan would wait 6 h, and then 100 s for its copy.
    let is_met = |goal| {
        let log = b"time,table,bytes\n21000,t,100 GB\n";
        report(&import_with(log, scenario(&[goal]), &TimeOptions::default()).unwrap().0)["goal_met"].clone()
    };
    assert_eq!(["goal.rpo=361min", "goal.rpo=362min"].map(is_met), [false, true]);
}

#[test]
fn assumed_scan_times_prove_no_bound_on_rpo_either() {
    // The scan interval is 6 h, so a write could wait 6 h, and RPO would average 3 h while it did.
    let log = b"time,table,bytes\n21000,t,100 GB\n";
    let (document, _) = import_with(log, scenario(&["goal.rpo=8h"]), &TimeOptions::default()).unwrap();
    for (figure, too_tight, enough) in [("max", "6h", "362min"), ("p95", "5h", "6h"), ("mean", "2h", "3h")] {
        let met = |limit| {
            let bound = format!("goal.at_most.rpo_{figure}_s={limit}");
            report(&crate::support::changed(document.clone(), &[&bound]))["goal_met"].clone()
        };
        assert_eq!([met(too_tight), met(enough)], [false, true], "{figure}");
    }
}
