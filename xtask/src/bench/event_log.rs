//! Spark event logs of 1 GB, made by repeating the events of a real one.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use ruzstd::encoding::{CompressionLevel, compress_to_vec};
use xshell::Shell;

use super::{measure, verdict};

const LOG_BYTES: usize = 1_000_000_000;
const ROUNDS: usize = 3;

type Compress = fn(&str) -> io::Result<Vec<u8>>;

const FORMATS: [(&str, Compress); 3] = [
    ("plain", |text| Ok(text.into())),
    ("zstd", |text| Ok(compress_to_vec(text.as_bytes(), CompressionLevel::Fastest))),
    ("gzip", |text| {
        let mut packed = GzEncoder::new(Vec::new(), flate2::Compression::default());
        packed.write_all(text.as_bytes())?;
        packed.finish()
    }),
];

pub fn run(shell: &Shell) -> Result<()> {
    let real = File::open(xtask::root().join("core/tests/data/spark/2-hot-key-aqe.jsonl.gz"))?;
    let real = io::read_to_string(GzDecoder::new(real))?;
    let first_query = real.find(r#"{"Event":"org.apache.spark.sql"#).context("the log has no query")?;
    let (head, queries) = real.split_at(first_query);
    let folder = shell.create_temp_dir()?;
    let log = folder.path().join("log");
    println!("Event log: 1 GB once decompressed, best of {ROUNDS}");
    for (format, compress) in FORMATS {
        let (mut file, frame) = (File::create(&log)?, compress(queries)?);
        file.write_all(&compress(head)?)?;
        (0..LOG_BYTES.div_ceil(queries.len())).try_for_each(|_| file.write_all(&frame))?;
        judge(&format!("many queries, {format}"), &log)?;
    }
    one_long_stage(&real, &log)?;
    judge("one query, plain", &log)
}

/// Every task is then kept, which takes the most memory.
fn one_long_stage(real: &str, log: &Path) -> Result<()> {
    let is_first_task = |line: &&str| line.contains(r#""Stage ID":0,"#) && line.contains(r#""Index":0,"#);
    let task: String = real.split_inclusive('\n').filter(is_first_task).collect();
    let (before, after) = real.split_at(real.find(r#"{"Event":"SparkListenerTaskStart""#).context("no task")?);
    let mut file = BufWriter::new(File::create(log)?);
    file.write_all(before.as_bytes())?;
    for index in 100..100 + LOG_BYTES.div_ceil(task.len()) {
        let copy = task.replace(r#""Partition ID":0,"#, &format!(r#""Partition ID":{index},"#));
        file.write_all(copy.as_bytes())?;
    }
    file.write_all(after.as_bytes())?;
    Ok(file.flush()?)
}

fn judge(work: &str, log: &Path) -> Result<()> {
    let (mut seconds, mut megabytes) = (f64::INFINITY, 0.0_f64);
    for _ in 0..ROUNDS {
        let mut command = Command::new(xtask::drillboard("release"));
        command.arg("import").arg(log).stderr(File::create(log.with_extension("notes"))?);
        let run = measure(&mut command, &log.with_extension("toml"), 0)?;
        (seconds, megabytes) = (seconds.min(run.0), megabytes.max(run.1));
    }
    let verdict = verdict(seconds <= 10.0 && megabytes <= 300.0);
    println!("  {work:20} {seconds:.2} s  {megabytes:4.0} MB; target 10 s and 300 MB: {verdict}");
    Ok(())
}
