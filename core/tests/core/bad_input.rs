//! A mistake gets its line, its field and a hint.

use drillboard_core::catalog::{Lab, address};
use drillboard_core::{Document, run};

use crate::support::try_extremes;
use crate::{BASE, scenario};

fn refusal(document: &Document) -> String {
    run(document).err().expect("a refusal").to_string()
}

#[test]
fn mistakes_in_a_file_are_placed_and_explained() {
    for (from, to, expected) in [
        (
            "bandwidth",
            "bandwith",
            "Line 5, link.bandwith: There is no field “bandwith” here. Did you mean “bandwidth”?",
        ),
        ("1 GB/s", "10 GB", "Line 5, link.bandwidth: “10 GB” is ambiguous: it could be 10 Gbit/s (bits) or 10 GB/s"),
        ("1 GB/s", "0 bit/s", "Line 5, link.bandwidth: It must be at least 1 bit/s."),
        ("\"1 TB\"", "1 TB", "Line 12: “size = 1 TB” is not valid TOML"),
        ("\"1 TB\"", "-5", "Line 12, project.p.table.t.size: “-5” is negative."),
        ("size = \"1 TB\"", "", "Line 10, project.p.table.t.size: “Size” is missing."),
        (
            "name = \"p\"",
            "name = \"p\"\nScanMetaInteval = 60",
            "Line 9, project.p.ScanMetaInteval: There is no field “ScanMetaInteval” here. Did you mean “scan_meta_interval”?",
        ),
        ("[[project.table]]", "[project.table]", "Line 10, project.p.table: This must be a list."),
        (
            "[[project.table]]",
            "[[project]]\nname = \"p\"\n[[project.table]]",
            "Line 11, project.1.name: The name “p” is used twice.",
        ),
        ("format = 1", "format = 2", "Line 1, format: This file is in format 2"),
        ("replication", "replicaton", "Line 2, kind: There is no lab “replicaton”. Did you mean “replication”?"),
    ] {
        let refusal = refusal(&Document::new(&BASE.replace(from, to)));
        assert!(refusal.starts_with(expected), "{refusal}");
    }
}

#[test]
fn fields_that_contradict_each_other_are_refused() {
    for (change, expected) in [
        ("T.writes={ every = 1, rate = '1/s' }", "writes.rate: Writes need exactly one"),
        ("T.writes={ every = 1, from = '2h', until = '1h' }", "writes.until: The end must come after the start."),
        ("T.backfill=[{ at = 0, partitions = 2 }]", "backfill.0.partitions: The table starts with only 1"),
        ("primary.busy=50%", "primary.copy_rate: “Load from other jobs” also needs"),
        ("link.other_traffic=09:00 1 Gbps; 08:00 2 Gbps", "“08:00 2 Gbps” is not a valid step"),
        ("event=[{ at = 0, action = 'link-dwon' }]", "Did you mean “link-down”?"),
        ("event=[{ at = 0, action = 'link-down', cap = '1 Gbps' }]", "event.0.cap: This applies only when"),
        ("event=[{ at = 0, action = 'sync-now', project = 'q' }]", "There is no project “q”."),
        ("goal.at_most.rpo_max=1h", "Did you mean “rpo_max_s”?"),
        ("imported.rows=packed-rows-1:AAAA", "imported.rows: The imported rows are missing or damaged."),
    ] {
        let refusal = refusal(&scenario(&[change]));
        assert!(refusal.contains(expected), "{refusal}");
    }
}

#[test]
fn limits_are_named_before_the_work_is_done() {
    assert!(
        refusal(&scenario(&["T.partitions=1000001"]))
            .contains("partitions: This exceeds the limit of 1,000,000 tables and partitions.")
    );
    assert!(
        refusal(&scenario(&["T.writes.every=1ns", "duration=365d"]))
            .contains("writes: This exceeds the limit of 10,000,000 writes.")
    );
    assert!(
        refusal(&scenario(&["T.size=1", "P.dest_location=clusterb", "P.scan_meta_interval=1us"]))
            .contains("limit of 1,000,000,000 events")
    );
    let projects: String = (0..10_000).map(|number| format!("[[project]]\nname = 'p{number}'\n")).collect();
    assert!(refusal(&Document::new(&format!("{BASE}{projects}"))).contains("limit of 10,000 projects"));
}

#[test]
fn no_value_in_any_field_panics_and_nonsense_is_refused_at_its_field() {
    let full = scenario(&[
        "T.writes.every=1h",
        "T.backfill=[{ at = 0, partitions = 1 }]",
        "event=[{ at = 1, action = 'set-policy', instance_count = 1 }]",
        "primary.copy_rate=1 GB/s",
        "stream=[{ name = 's', rate = '01:00 900 MB/s; 02:00 1 MB/s', size = '1 TB', apply_rate = '1 GB/s' }]",
        "failure=[{ at = 0 }]",
    ]);
    try_extremes(&full, Lab::Replication);
}

#[test]
fn a_link_opens_whole_or_not_at_all() {
    let fragment = address::fragment(BASE, None).unwrap();
    assert_eq!(address::open(&fragment).unwrap(), BASE);
    for length in 0..fragment.len() {
        assert!(
            address::open(&fragment[..length]).unwrap_err().to_string().starts_with("This link is damaged"),
            "{length}"
        );
    }
    assert!(address::open("s2=abc").unwrap_err().to_string().contains("newer Drillboard"));
}

#[test]
fn a_name_that_is_a_bare_number_is_found_by_that_name() {
    let mut document = Document::new(&format!("{BASE}[[project]]\nname = 0\n"));
    document.set("project.0.instance_count=7").unwrap();
    assert!(document.to_file().ends_with("name = 0\ninstance_count = 7\n"), "{}", document.to_file());
}
