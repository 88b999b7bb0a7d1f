//! The files that a log comes in: codecs, rolling logs, archives and attempts.

use std::io::{Cursor, Write};

use serde_json::json;

use super::{SPLIT, bytes, edited, import, inflate, observed, text};

fn zipped(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new_stream(Vec::new());
    for (name, bytes) in files {
        archive.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

#[test]
fn sparks_own_codecs_are_read_and_a_cut_is_noticed() {
    let events: String =
        (0..2000).map(|n| format!("{{\"Event\":\"SparkListenerJobEnd\",\"Job ID\":{}}}\n", n % 7)).collect();
    let mut frame = lz4_flex::frame::FrameEncoder::new(Vec::new());
    frame.write_all(events.as_bytes()).unwrap();
    for packed in [bytes("events.lz4"), bytes("events.snappy"), bytes("events.zstd"), frame.finish().unwrap()] {
        assert_eq!(inflate(packed.repeat(2)).unwrap(), events.repeat(2));
        assert_eq!(inflate(packed[..packed.len() - 30].into()).unwrap_err().kind(), std::io::ErrorKind::UnexpectedEof);
    }
    assert!(import(&[("app.lzf", &bytes("events.lzf"))], None).unwrap_err().contains("lzf"));
    assert_eq!(inflate(bytes(SPLIT).repeat(2)).unwrap(), text(SPLIT).repeat(2));
}

#[test]
fn a_frame_that_is_still_open_gives_its_whole_blocks() {
    let log = text(SPLIT).repeat(2).replacen("ApplicationStart", "Other", 1);
    let frame = ruzstd::encoding::compress_to_vec(Cursor::new(log), ruzstd::encoding::CompressionLevel::Fastest);
    let (query, notes) = import(&[("app.zstd.inprogress", &frame[..frame.len() * 3 / 4])], None).unwrap();
    assert!(query == observed(SPLIT) && notes.contains("still writing"), "{notes}");
}

#[test]
fn a_rolling_log_is_read_in_numeric_order() {
    let log = text(SPLIT);
    let lines: Vec<_> = log.split_inclusive('\n').collect();
    let parts: Vec<_> = lines.chunks(13).zip(1..).map(|(it, n)| (format!("v2/events_{n}_app"), it.concat())).collect();
    let mut files: Vec<_> = parts.iter().map(|(name, text)| (name.as_str(), text.as_bytes())).collect();
    files.extend([("v2/appstatus_app", &b""[..]), ("v2/.appstatus_app.crc", b"crc\0")]);
    files.sort();
    assert_eq!(import(&files, None).unwrap().0, observed(SPLIT));
    assert_eq!(import(&[("eventLogs-app.zip", &zipped(&files))], None).unwrap().0, observed(SPLIT));
    files.retain(|file| file.0 != "v2/events_3_app");
    assert!(import(&files, None).unwrap_err().contains("Part 3 of the rolling log is missing"));
    let compact = lines[..39].concat();
    files.push(("v2/events_3_app.compact", compact.as_bytes()));
    assert_eq!(import(&files, None).unwrap().0, observed(SPLIT));
}

#[test]
fn the_last_attempt_is_read_and_two_applications_are_refused() {
    let attempt = |file: &str, number: u32| {
        edited(&text(file), |mut event| {
            (event["App ID"], event["App Attempt ID"]) = (json!("app"), json!(number.to_string()));
            vec![event]
        })
    };
    let archive = zipped(&[("app_10", &attempt(SPLIT, 10)), ("app_9", &attempt("5-no-skew.jsonl.gz", 9))]);
    assert_eq!(import(&[("logs.zip", &archive)], None).unwrap().0, observed(SPLIT));
    assert!(
        import(&[("logs.zip", &zipped(&[("app-20260101-0001", &bytes(SPLIT))])[..9000])], None)
            .unwrap_err()
            .contains("damaged or incomplete")
    );
    let (first, second) = (bytes(SPLIT), bytes("5-no-skew.jsonl.gz"));
    for files in [&[("a", &first[..]), ("b", &second)][..], &[("a", &[first.clone(), second.clone()].concat())]] {
        assert!(import(files, None).unwrap_err().contains("more than one Spark application"));
    }
    let damaged = text(SPLIT).replacen(r#""Task Info":{"#, "", 1);
    assert!(import(&[("app", damaged.as_bytes())], None).unwrap_err().contains("is damaged, or is not a Spark event"));
}
