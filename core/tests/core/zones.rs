//! Named time zones. In 2026 Berlin's clocks go from 02:00 to 03:00 on 29 March, and from 03:00 to 02:00 on 25 October.

use drillboard_core::base::Job;
use drillboard_core::catalog::{Exports, ImportOptions};
use drillboard_core::import::Source;
use drillboard_core::import::table::TimeOptions;
use drillboard_core::{Document, Lang, Problem};
use serde_json::Value;

use crate::{report, scenario};

const BERLIN: Option<&str> = Some("Europe/Berlin");

fn import(files: &[&str], zone: Option<&str>, into: Option<Document>) -> Result<(Document, String), Problem> {
    let sources = files.iter().map(|text| Source::new("file", text.as_bytes()));
    let times = TimeOptions { zone: zone.map(Into::into), date_order: None };
    let (options, into) = (ImportOptions { times, ..Default::default() }, into.or_else(|| Some(scenario(&[]))));
    let (document, imported) = Exports::new(sources.collect())?.import(into, &options)?.finish(drop)?;
    let said = imported.notes.iter().chain(&imported.questions).map(|note| note.get(Lang::En) + "\n");
    Ok((Document::new(&document.to_file()), said.collect()))
}

fn log(times: &[&str]) -> String {
    times.iter().fold("time,table,bytes\n".into(), |text, time| format!("{text}{time},t,1 TB\n"))
}

fn tasks(times: &[&str]) -> String {
    times.iter().fold("end_time,output_tables,output_bytes\n".into(), |text, time| format!("{text}{time},[p.t],1 TB\n"))
}

fn summary(document: &Document) -> Value {
    report(document)["summary"].clone()
}

#[test]
fn times_are_as_far_apart_as_they_really_were() {
    // The times, and the hours that had really passed since midnight of the first day.
    let cases: [(&str, &[&str], &[&str]); 10] = [
        ("Europe/Berlin", &["2026-03-29 01:50", "2026-03-29 03:00"], &["01:50", "02:00"]),
        ("europe/berlin", &["2026-03-29 04:00"], &["03:00"]),
        ("Europe/Berlin", &["2026-10-25 01:50", "2026-10-25 03:10"], &["01:50", "04:10"]),
        ("Europe/Berlin", &["2026-10-25 02:50", "2026-10-25 02:10", "2026-10-25 03:00"], &["02:50", "03:10", "04:00"]),
        ("Europe/Berlin", &["2026-10-25 03:00", "2026-10-25 02:10", "2026-10-25 02:50"], &["02:50", "03:10", "04:00"]),
        ("Europe/Berlin", &["2026-10-25T01:30:00Z", "2026-10-25 02:30+02:00"], &["02:30", "03:30"]),
        // 00:30 and 01:30 UTC.
        ("Europe/Berlin", &["1792888200", "1792891800"], &["02:30", "03:30"]),
        ("America/New_York", &["2026-03-07 23:00", "2026-03-08 03:00"], &["23:00", "26:00"]),
        // Santiago's day begins at 01:00.
        ("America/Santiago", &["2026-09-06 01:30"], &["00:30"]),
        ("Asia/Shanghai", &["2026-02-28T17:00:00Z"], &["01:00"]),
    ];
    for (zone, times, elapsed) in cases {
        let expected = summary(&import(&[&log(elapsed)], None, None).unwrap().0);
        assert_eq!(summary(&import(&[&log(times)], Some(zone), None).unwrap().0), expected, "{times:?}");
        let figures = summary(&import(&[&tasks(times)], Some(zone), None).unwrap().0);
        assert_eq!(figures["rpo_mean_s"], expected["rpo_mean_s"], "{times:?}");
    }
}

#[test]
fn a_time_that_was_skipped_is_refused_and_one_that_came_twice_is_reported() {
    let refusal = |times, zone| import(&[&log(times)], zone, None).unwrap_err().to_string();
    let skipped = refusal(&["2026-03-29 01:00", "2026-03-29 02:30"], BERLIN);
    assert!(skipped.contains("Line 3, time: In file: “2026-03-29 02:30” does not exist in Europe/Berlin"), "{skipped}");
    assert!(refusal(&["0"], Some("Europe/Bern")).contains("“Europe/Bern” is not a time zone"));
    let (_, said) = import(&[&log(&["2026-10-25 02:30"])], BERLIN, None).unwrap();
    assert!(
        said.contains("1 time could be before or after") && said.contains("2026-10-25, in Europe/Berlin"),
        "{said}"
    );
}

#[test]
fn a_later_export_is_read_in_the_zone_of_the_views_before_it() {
    let (first, second) =
        (tasks(&["2026-10-25T01:30Z", "2026-10-25 05:00"]), tasks(&["2026-10-25T01:30Z", "2026-10-25 01:00"]));
    let (document, said) = import(&[&second], None, Some(import(&[&first], BERLIN, None).unwrap().0)).unwrap();
    assert!(said.contains("overlap in 1 write"), "{said}");
    let expected = summary(&import(&[&log(&["01:00", "03:30", "06:00"])], None, None).unwrap().0);
    assert_eq!(summary(&document)["rpo_mean_s"], expected["rpo_mean_s"]);
}

#[test]
fn lag_lines_up_with_the_writes_whichever_comes_first() {
    // The write at 01:00 waits for a scan, and at 05:00 it is 3 hours old.
    let (writes, lag) = (log(&["2026-03-29 01:00"]), "time,seconds\n2026-03-29 05:00,10800\n");
    let in_turn = |first, second| import(&[second], BERLIN, Some(import(&[first], BERLIN, None).unwrap().0));
    let with_offset = writes.replace("01:00", "01:00+01:00");
    let results = [
        import(&[lag, &writes], BERLIN, None),
        in_turn(lag, &writes),
        in_turn(&writes, lag),
        import(&["time,seconds\n2026-03-29T03:00Z,10800\n", &with_offset], None, None),
    ];
    for result in results {
        let findings = report(&result.unwrap().0)["findings"].to_string();
        assert!(findings.contains("simulated RPO peaks at 3 h and averages 3 h"), "{findings}");
    }
}
