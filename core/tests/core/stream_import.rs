//! The rates of log streams, from monitoring tools' exports. The link is fast, so the bytes sent are the bytes written.

use drillboard_core::base::Job;
use drillboard_core::catalog::{Exports, ImportOptions};
use drillboard_core::import::Source;
use drillboard_core::import::table::TimeOptions;
use drillboard_core::{Document, Lang, Problem};
use serde_json::json;

use crate::report;
use crate::support::{changed, check_within, codes};
use crate::views::{PARTITIONS, TABLES, TASKS, TUNNELS};

const SITE: &str = "format = 1\nkind = \"replication\"\nlink = { bandwidth = \"1 Tbit/s\", latency = \"0s\" }\n";
/// 1 March 2026, 00:00 UTC.
const EPOCH: u64 = 1_772_323_200;

fn import_in(files: &[(&str, &str)], into: &Document, zone: Option<&str>) -> Result<(Document, String), Problem> {
    let sources = files.iter().map(|(name, text)| Source::new(*name, text.as_bytes()));
    let times = TimeOptions { zone: zone.map(Into::into), date_order: None };
    let job =
        Exports::new(sources.collect())?.import(Some(into.clone()), &ImportOptions { times, ..Default::default() });
    let (document, imported) = job?.finish(drop)?;
    let preview = imported.preview.iter().flatten();
    let said = imported.notes.iter().chain(&imported.questions).chain(preview).map(|note| note.get(Lang::En) + "\n");
    Ok((Document::new(&document.to_file()), said.collect()))
}

#[track_caller]
fn import_into(files: &[(&str, &str)], into: &Document) -> (Document, String) {
    import_in(files, into, None).unwrap()
}

#[track_caller]
fn import(text: &str) -> (Document, String) {
    import_into(&[("redo.csv", text)], &Document::new(SITE))
}

/// A time so many minutes after the start of March 2026.
fn at(minutes: u64) -> String {
    format!("2026-03-{:02} {:02}:{:02}:00", 1 + minutes / 1440, minutes / 60 % 24, minutes % 60)
}

fn table(header: &str, minutes: impl IntoIterator<Item = u64>, cells: impl Fn(u64) -> String) -> String {
    minutes
        .into_iter()
        .fold(format!("{header}\n"), |text, minute| text + &format!("{},{}\n", at(minute), cells(minute)))
}

fn hours(count: u64) -> impl DoubleEndedIterator<Item = u64> + Clone {
    (0..count).map(|hour| hour * 60)
}

/// Checks the megabytes written between two times of the run, in minutes.
#[track_caller]
fn check_written(document: &Document, [from, until]: [u64; 2], megabytes: f64) {
    let sent = |minutes: u64| match minutes {
        0 => 0.0,
        _ => {
            let cut = changed(document.clone(), &[&format!("duration={minutes} min")]);
            report(&cut)["summary"]["sent_bytes"].as_f64().unwrap() / 1e6
        }
    };
    let got = sent(until) - sent(from);
    assert!((got - megabytes).abs() <= 0.01 + megabytes * 1e-6, "{got} MB from {from} to {until} min, not {megabytes}");
}

#[track_caller]
fn check_says(said: &str, phrases: &[&str]) {
    phrases.iter().for_each(|phrase| assert!(said.contains(phrase), "no “{phrase}” in:\n{said}"));
}

#[test]
fn a_burst_gives_the_rpo_of_the_same_typed_rate() {
    // 720 GB is written from 01:00 to 02:00. At 125 MB/s its last byte is sent 5,760 − 3,600 s after it was written.
    let bytes = |minute| if (60..120).contains(&minute) { "60000000000" } else { "0" }.into();
    let (document, said) = import(&table("time,bytes", (0..1440).step_by(5), bytes));
    check_within(
        &changed(document, &["link.bandwidth=1 Gbit/s"]),
        1e-6,
        json!({ "rpo_max_s": 2160, "sent_bytes": 720e9 }),
    );
    check_says(&said, &["Read redo as bytes per 5 min", "mean is 8.33 MB/s", "peak is 200 MB/s", "used 288 rows"]);
    check_says(&said, &["How large is the database of redo", "apply rate", "add a column named table", "Peak rate"]);
}

#[test]
fn every_spelling_of_2_mb_per_second_is_read_so() {
    #[rustfmt::skip]
    let spellings = [
        ("bytes", "600000000"), ("bytes", "600 MB"), ("字节数", "6e8"), ("redo_mb", "600"), ("GB", "0.6"), ("日志量(MB)", "600"),
        ("size_bytes", "\"600,000,000\""), ("bytes_per_second", "2000000"), ("BytesPerSecond", "2000000"), ("bytes_sec", "2e6"),
        ("bytes/s", "2000000.0"), ("redo (MB/s)", "2"), ("mb_per_sec", "2"), ("Mbps", "16"), ("MBps", "2"), ("Mb/s", "16"),
        ("bits_per_second", "16000000"), ("MB per minute", "120"), ("rate (MB/min)", "120"), ("mb_per_10min", "1200"),
        ("每秒字节数", "2000000"), ("写入速率（KB/秒）", "2000"), ("平均每秒写入字节", "2000000"), ("write_throughput_bytes", "2000000"),
        ("orders", "2 MB/s"), ("orders", "16 Mb/s"), ("orders", "16Mbps"), ("orders", "1953.125 KiB/s"), ("bytes", "2 MB/s"),
        ("wal_bytes_total", "2 MB/s"), ("bytes_per_second", "2 MB"), ("kB/s", "2 K"), ("TransactionLogsGeneration", "2000000"),
        ("rate(pg_wal_bytes_total[5m])", "2000000"), ("increase(pg_wal_bytes_total[1m])", "120000000"),
        ("wal_bytes", "600000000"), ("Average,Unit", "2000000,Bytes/Second"), ("blocks,block_size", "1171875,512"),
    ];
    for (heading, cell) in spellings {
        let (document, said) = import(&table(&format!("time,{heading}"), [0, 5, 10], |_| cell.into()));
        assert!(said.contains("mean is 2 MB/s, and the peak is 2 MB/s"), "{heading}, {cell}: {said}");
        check_written(&document, [0, 1440], 1800.0);
    }
}

#[test]
fn values_that_could_be_read_too_low_are_refused_with_the_names_to_use() {
    #[rustfmt::skip]
    let unclear = [
        ("value", "5"), ("orders", "1.2 MiB"), ("Average", "5"), ("rate", "5"), ("avg_bytes", "5"), ("bytes_5m", "5"),
        ("bytes_per_commit", "5"), ("BPS", "5"), ("rate(wal_bytes_total[5m])/1024", "5"), ("bytes (millions)", "5"),
        ("万字节", "5"), ("replay_lag_bytes", "5"), ("orders", "1.2 K"), ("tb_orders", "5"), ("redo size", "5"),
    ];
    for (heading, cell) in unclear {
        let text = table(&format!("time,{heading}"), [0, 1, 2], |_| cell.into());
        let refusal = import_in(&[("a.csv", &text)], &Document::new(SITE), None).expect_err(heading).to_string();
        check_says(&refusal, &["a.csv", "column bytes if", "bytes_per_second", "bytes_total"]);
    }
}

#[test]
fn bad_files_are_refused_with_the_cause() {
    for (text, cause) in [
        ("time,bytes\n0,5\n60,-5\n", "“-5” is negative"),
        ("time,bytes\n0,5\n60,+Inf\n", "is not a size or a rate"),
        ("time,bytes\n0,5\n60,1.234\n", "not a whole number of bytes"),
        ("time,bytes\n0,5 MB\n60,5 MB/s\n", "not the same kind"),
        ("time,bytes\n0,5 mb/s\n", "ambiguous"),
        ("time,a\n0,500 kb/s\n60,50000 kb/s\n", "ambiguous"),
        ("time,bytes\n0,5\n", "two or more times"),
        ("time,bytes\n0,\n60,NaN\n", "no rows to use"),
        ("time,bytes\n0,5\n9000000,5\n", "the limit is 31 days"),
        ("time,bytes\n0,1 EB\n1,1 EB\n", "more than 100 Tbit/s"),
        ("time,a_bytes,b_bytes\n0,1,\n60,1,\n", "“b” has no values"),
        ("time,a_bytes,a_bytes\n0,1,1\n60,1,1\n", "both give values for one stream"),
        ("time,lsn,wal_bytes\n0,0/1,1\n60,0/2,2\n", "both give values for one stream"),
        ("time,stream,bytes\n0,a,1\n60,,1\n", "names no stream"),
        ("time,bytes_total\n0,5\n60,9\n120,4\n180,8\n240,3\n", "falls too often"),
        ("time,bytes_total\n0,5\n60,9\n60,10\n", "two values at one time"),
        ("time,wal_bytes\n0,5\n60,9\n120,12\n", "whether “wal_bytes” is a running total"),
        // Write logs that lack a column.
        ("time,tbl,bytes\n0,a,1\n60,b,1\n", "table if this is a write log"),
        ("time,project,bytes\n0,a,1\n", "No column is headed “table”"),
        ("time,size\n0,1\n60,1\n", "No column is headed “table”"),
        ("time,table\n0,a\n", "No column is headed “bytes”"),
        ("table,bytes\na,1\n", "No column is headed “time”"),
    ] {
        let refusal = import_in(&[("a.csv", text)], &Document::new(SITE), None).expect_err(text).to_string();
        check_says(&refusal, &[cause]);
    }
    let headings: String = (0..1001).map(|index| format!(",s{index}_bytes")).collect();
    let refusal = import_in(&[("a.csv", &format!("time{headings}\n0,1\n"))], &Document::new(SITE), None).err().unwrap();
    check_says(&refusal.to_string(), &["1,000 log streams"]);
}

#[test]
fn each_tool_s_export_is_read() {
    // Each has 1 MB/s for a minute, and then 3 MB/s for a minute.
    let [first, second] = [EPOCH, EPOCH + 60];
    for (text, name) in [
        (format!("sep=,\r\n\"Time\",\"core\"\r\n{first}000,1 MB/s\r\n{second}000,3 MB/s\r\n"), "core"),
        (format!("Series;Time;Value\ncore;{first};1,0 MB/s\ncore;{second};3,0 MB/s\n"), "core"),
        (format!("Time,\"wal_bytes_total{{job=\"\"pg\"\",instance=\"\"db1\"\"}}\"\n{first},1e9\n{second},1.06e9\n{},1.24e9\n", second + 60), "db1"),
        ("Id,m1\nStatusCode,Complete\nMessages,\nFull label,AWS/RDS TransactionLogsGeneration\nLabel,TransactionLogsGeneration\n2026/03/01 00:00:00,1000000\n2026/03/01 00:01:00,3000000\n".into(), "redo"),
        (format!("bytes_per_second\nitemid,clock,value,ns\n42,{first},1000000,7\n42,{second},3000000,9\n"), "42"),
        (format!("单位：MB/s\ntimestamp,userId,instanceId,Average,Maximum,Minimum\n{first}000,1,rm-1,1,9,0\n{second}000,1,rm-1,3,9,0\n"), "rm-1"),
        ("THREAD#,NAME,COMPLETION_TIME,BLOCKS,BLOCK_SIZE\n1,a.arc,01-MAR-2026 00:01:00,60000,1000\n1,b.arc,01-MAR-2026 00:02:00,180000,1000\n".into(), "redo"),
        ("time,lsn\n2026-03-01 00:00:00+08,0/FF000000\n2026-03-01 00:01:00+08,1/2938700\n2026-03-01 00:02:00+08,1/D4E1C00\n".into(), "redo"),
        ("日期,时间,日志流,字节数\n2026/3/1,00:01,核心库,180000000\n2026/3/1,00:00,核心库,60000000\n".into(), "核心库"),
    ] {
        let (document, _) = import(&text);
        check_says(&document.to_file(), &[&format!("name = \"{name}\"")]);
        check_written(&document, [0, 1], 60.0);
        check_written(&document, [1, 1440], 180.0);
    }
}

#[test]
fn long_and_wide_files_give_the_same_streams() {
    let wide = table("time,orders (MB/s),ledger_log_bytes_per_second", hours(24), |_| "2,1000000".into());
    let long = table("time,stream,MB/s", hours(24), |_| "orders,2".into())
        + &table("", hours(24).rev(), |_| "ledger_log,1".into());
    let titled = table("bytes_per_second\ntime,orders,ledger_log", hours(24), |_| "2e6,1e6".into());
    let reports = [wide, long, titled].map(|text| {
        let (document, said) = import(&text);
        check_says(&said, &["orders as a rate. The mean is 2 MB/s", "ledger_log as a rate. The mean is 1 MB/s"]);
        check_written(&document, [0, 1440], 3.0 * 86_400.0);
        report(&document)["summary"].clone()
    });
    assert!(reports.iter().all(|summary| *summary == reports[0]));
}

#[test]
fn counters_give_their_differences_across_resets_and_gaps() {
    // 60 MB, then 240 MB over two minutes, 30 MB since a restart, and 60 MB.
    let (document, said) = import("time,total_mb\n0,1000\n60,1060\n120,\n180,1300\n240,30\n300,90\n");
    check_written(&document, [1, 2], 120.0);
    check_written(&document, [0, 1440], 390.0);
    check_says(&said, &["a running total of bytes", "falls at 1 row", "skipped 1"]);
    // A small fall is no restart from zero. That minute takes the higher rate beside it.
    check_written(&import("time,total_mb\n0,1000\n60,1060\n120,1050\n180,1170\n").0, [1, 2], 120.0);
    // Sizes that rise for a whole day are a counter, unless the heading says that they are not.
    let rising = |heading| import(&table(heading, hours(25), |minute| format!("{} MB", 500 + minute)));
    for heading in ["time,wal_bytes", "time,orders"] {
        check_written(&rising(heading).0, [0, 1440], 1440.0);
    }
    check_says(&rising("time,bytes").1, &["as bytes per 1 h", "Is redo a running total?"]);
}

#[test]
fn irregular_rows_are_spread_since_the_row_before() {
    // The gaps are 7, 20 and 33 minutes, so the first log is given 20.
    let logs = |header| import(&table(header, [60, 67, 87, 120], |_| "700".into())).0;
    let document = logs("time,MB");
    for (span, megabytes) in [([0, 40], 0.0), ([40, 50], 350.0), ([60, 61], 100.0), ([0, 1440], 2800.0)] {
        check_written(&document, span, megabytes);
    }
    check_written(&logs("first_time,MB"), [0, 61], 100.0);
}

#[test]
fn missing_samples_are_never_filled_low() {
    let rate = |minute| match minute {
        10 => "NaN".into(),
        _ => (1 + minute / 5).to_string(),
    };
    // 00:10 is blank and 00:15 is absent, between rates of 2 and 5 MB/s.
    let (document, said) = import(&table("time,MB/s", [0, 5, 10, 20, 25], rate));
    check_written(&document, [10, 20], 5.0 * 600.0);
    check_says(&said, &["Each short gap", "10 min", "the sample has no value (line 4)"]);
    // A long gap takes the same hours of the other day: hour h has h MB/s.
    for missing in [600..900, 2040..2340] {
        let minutes = hours(48).filter(|minute| !missing.contains(minute));
        let (document, _) = import(&table("time,MB/s", minutes, |minute| (minute / 60 % 24).to_string()));
        check_written(&document, [missing.start, missing.end], f64::from(10 + 11 + 12 + 13 + 14) * 3600.0);
        assert!(!codes(&report(&document)).contains(&"stream-rates-partial"));
    }
}

#[test]
fn what_no_day_covers_is_unknown_and_proves_no_goal() {
    let with_hole = hours(24).filter(|minute| !(600..900).contains(minute));
    for (minutes, known) in [(hours(6).collect::<Vec<_>>(), 6.0), (with_hole.collect(), 19.0)] {
        let (document, said) = import(&table("time,MB/s", minutes, |_| "1".into()));
        check_written(&document, [0, 1440], known * 3600.0);
        check_says(&said, &["Import at least one whole day"]);
        let report = report(&changed(document, &["goal.rpo=1h"]));
        assert!(codes(&report).contains(&"stream-rates-partial") && report["goal_met"] == false);
    }
}

#[test]
fn coarse_samples_prove_only_a_goal_that_a_burst_could_not_miss() {
    // An hour at 1 MB/s is 3,600 MB, which takes 6 min at 10 MB/s if it comes at once.
    let is_met = |step: usize, goal: &str| {
        let (document, _) = import(&table("time,MB/s", (0..1440).step_by(step), |_| "1".into()));
        report(&changed(document, &["link.bandwidth=10 MB/s", goal]))["goal_met"] == true
    };
    assert_eq!([is_met(60, "goal.rpo=5m"), is_met(60, "goal.rpo=7m"), is_met(5, "goal.rpo=5m")], [false, true, true]);
    assert!(!is_met(60, "goal.at_most.rpo_max_s=5m"));
}

#[test]
fn rows_of_one_time_add_up_unless_they_are_copies() {
    let (document, said) = import("time,MB\n0,10\n60,20\n60,20\n120,30\n120,5\n");
    check_written(&document, [0, 1440], 65.0);
    check_says(&said, &["counts once (1 row)", "they were (1 row)"]);
    check_written(&import("hour,thread#,MB\n0,1,20\n0,2,20\n1,1,5\n").0, [0, 60], 40.0);
    // Three segments of 16 MB in every minute.
    check_written(&import(&table("time,MB", (0..30).map(|row| row / 3), |_| "16".into())).0, [0, 1440], 480.0);
}

#[test]
fn the_last_24_hours_wrap_round_and_a_further_part_day_is_filled() {
    let rate = |minute: u64| if minute % 1440 < 60 { "9" } else { "1" }.into();
    let (document, said) = import(&table("time,MB/s", 843..=843 + 1440, rate));
    check_written(&document, [0, 60], 9.0 * 3600.0);
    check_written(&document, [0, 1440], 32.0 * 3600.0);
    check_says(&said, &["The last 1 min", "The run now lasts 2 d"]);
    assert!(!codes(&report(&document)).contains(&"stream-rates-partial"));
    // Hour h has h MB/s for 30 hours. The rest of the second day is hours 6 to 23 again.
    let (document, _) = import(&table("time,MB/s", hours(30), |minute| (minute / 60).to_string()));
    check_within(&document, 1e-9, json!({ "sent_bytes": f64::from((0..30).chain(6..24).sum::<i32>()) * 3600e6 }));
}

#[test]
fn clock_changes_lose_no_bytes() {
    let berlin = |text: &str, zone| import_in(&[("a", text)], &Document::new(SITE), zone).unwrap();
    let autumn = "time,stream,MB\n".to_owned()
        + &[
            "00:00,a,1",
            "00:00,b,10",
            "01:00,a,2",
            "01:00,b,20",
            "02:00,a,3",
            "02:00,b,30",
            "02:00,a,4",
            "02:00,b,40",
            "03:00,a,5",
        ]
        .map(|row| format!("2026-10-25 {row}\n"))
        .concat();
    let (document, _) = berlin(&autumn, Some("Europe/Berlin"));
    check_written(&document, [120, 180], 33.0);
    check_written(&document, [180, 300], 49.0);
    let (document, said) = berlin(&autumn, None);
    check_written(&document, [0, 1440], 115.0);
    check_says(&said, &["if the clocks went back"]);
    let spring = "time,MB\n2026-03-29 00:00,1\n2026-03-29 01:00,2\n2026-03-29 03:00,4\n";
    check_written(&berlin(spring, Some("Europe/Berlin")).0, [0, 180], 7.0);
}

#[test]
fn a_stream_keeps_its_settings_and_a_second_file_adds_another() {
    let stream = "[[stream]]\nname = \"core\"\nrate = \"9 MB/s\"\nsize = \"8 TB\"\napply_rate = \"1 GB/s\"\npriority = \"high\"\n";
    let flat = |rate: u64| table("time,MB/s", hours(24), |_| rate.to_string());
    let (document, said) = import_into(&[("exports/a.csv", &flat(1))], &Document::new(&format!("{SITE}{stream}")));
    check_says(&document.to_file(), &["name = \"core\"", "8 TB", "high", "imported_as = \"a\""]);
    assert!(said.contains("replaces the rate of core") && !said.contains("How "), "{said}");
    let (document, _) = import_into(&[("b-data-2026-03-02 10_00_00.csv", &flat(2))], &document);
    check_written(&document, [0, 1], 180.0);
    for (file, megabytes) in [("a.csv", 360.0), ("CORE.csv", 360.0), ("b.csv", 300.0)] {
        check_written(&import_into(&[(file, &flat(4))], &document).0, [0, 1], megabytes);
    }
}

#[test]
fn files_of_one_stream_are_joined_only_if_they_agree() {
    let part = |from, until, rate: u64| table("time,stream,MB/s", hours(until).skip(from), |_| format!("a,{rate}"));
    let (document, said) = import_into(&[("2", &part(10, 24, 1)), ("1", &part(0, 14, 1))], &Document::new(SITE));
    check_written(&document, [0, 1440], 86_400.0);
    check_says(&said, &["overlap in 4 rows"]);
    let refusal = import_in(&[("1", &part(0, 24, 1)), ("2", &part(0, 24, 2))], &Document::new(SITE), None).err();
    check_says(&refusal.unwrap().to_string(), &["1 and 2 both have a stream “a”"]);
}

#[test]
fn a_name_is_never_both_a_project_s_and_a_stream_s() {
    let rates = table("time,bytes", hours(24), |_| "1".into());
    let log = "time,project,table,bytes\n0,sales,t,1\n";
    let (document, said) = import_into(&[("sales.csv", &rates), ("log", log)], &Document::new(SITE));
    check_says(&said, &["this log stream is named “sales_log”"]);
    let (again, said) = import_into(&[("sales.csv", &rates)], &document);
    assert!(said.contains("replaces the rate of sales_log") && report(&again) == report(&document));
    let (first, _) = import_into(&[("sales.csv", &rates)], &Document::new(SITE));
    check_says(&import_in(&[("log", log)], &first, None).err().unwrap().to_string(), &["Rename the stream"]);
}

#[test]
fn files_line_up_in_any_order() {
    // The only burst is at 20:00 UTC on 1 March, which is 04:00 on the second day of the writes.
    let row = |hour: u64| format!("{},{}\n", EPOCH + hour * 3600, u64::from(hour == 20));
    let rates = "time,MB/s\n".to_owned() + &(0..48).map(row).collect::<String>();
    let files = [
        ("rates.csv", &*rates),
        ("log.csv", "time,table,bytes\n2026-03-01T01:00:00+08:00,t,0\n"),
        ("lag.csv", "time,lag\n2026-03-01 05:00:00,120\n"),
    ];
    let (together, _) = import_into(&files, &Document::new(SITE));
    check_written(&together, [28 * 60, 29 * 60], 3600.0);
    check_says(&together.to_file(), &["duration = \"3 d\""]);
    for order in [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
        let document = order.iter().fold(Document::new(SITE), |into, file| import_into(&files[*file..=*file], &into).0);
        check_written(&document, [28 * 60, 29 * 60], 3600.0);
        assert_eq!(report(&document)["summary"], report(&together)["summary"], "{order:?}");
        check_says(&document.to_file(), &["rates.csv", "log.csv", "lag.1."]);
    }
    // A file in another zone is put on the clock of the writes.
    let in_utc = table("time,MB/s", hours(48), |minute| u64::from(minute == 1200).to_string());
    check_written(&import_in(&[("rates.csv", &in_utc)], &together, Some("UTC")).unwrap().0, [1680, 1740], 3600.0);
}

#[test]
fn views_and_rates_keep_each_other() {
    let rates = table("time,MB/s", hours(24), |_| "1".into());
    let files = [("1", TABLES), ("2", PARTITIONS), ("redo.csv", &*rates), ("3", TASKS), ("4", TUNNELS)];
    let (together, _) = import_into(&files, &Document::new(SITE));
    let apart = files.chunks(1).fold(Document::new(SITE), |into, file| import_into(file, &into).0);
    assert_eq!(report(&apart)["summary"], report(&together)["summary"]);
    assert_eq!(report(&apart)["summary"]["writes"], 5);
}

#[test]
fn the_sample_s_bytes_are_all_sent() {
    let sample = include_str!("../../../public/samples/redo_rates.csv");
    let bytes: f64 = sample.lines().filter_map(|line| line.split_once(',')?.1.parse::<f64>().ok()).sum();
    check_within(&import(sample).0, 1e-7, json!({ "sent_bytes": bytes }));
}

#[test]
fn stored_rates_still_open() {
    // 1 MB/s from 06:00 and 3 MB/s from 07:00 to 08:00, in UTC+08:00. The rest of the day is unknown.
    let document = Document::new(include_str!("../../../tests/promised/format-1/stream-rates.toml"));
    check_written(&document, [0, 420], 3600.0);
    check_written(&document, [420, 1440], 10_800.0);
    assert!(codes(&report(&document)).contains(&"stream-rates-partial"));
}
