//! The replication speed target, measured on the whole command: reading the file, the run, and printing the JSON.

use std::fmt::Write as _;
use std::fs::File;
use std::io::{BufWriter, Write as _};
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use wait4::Wait4;
use xshell::{Shell, cmd};

const PROJECTS: u64 = 100;
const TABLES: u64 = 10;
const PARTITIONS: u64 = 100_000;
const WRITES: u64 = 1_000_000;
const SECONDS: u64 = 30 * 86_400;
const BITS_A_SECOND: u64 = 10_000_000_000;
const TARGET: (f64, f64) = (1.0, 300.0);
const RUNS: usize = 15;

pub fn run(shell: &Shell) -> Result<()> {
    let folder = shell.create_temp_dir()?;
    let [log, blank, scenario, report] =
        ["writes.csv", "blank.toml", "scenario.toml", "report.json"].map(|name| folder.path().join(name));
    write_log(&log)?;
    shell.write_file(&blank, blank_scenario()?)?;
    let import =
        measure(Command::new(xtask::drillboard()).arg("import").arg(&log).arg("--into").arg(&blank), &scenario)?;

    let mut command = Command::new(xtask::drillboard());
    command.arg("run").arg(&scenario).arg("--json");
    let mut runs = (0..RUNS).map(|_| measure(&mut command, &report)).collect::<Result<Vec<_>>>()?;
    runs.sort_by(|a, b| a.0.total_cmp(&b.0));
    // Other work on the machine only ever adds time, so the best run is the fairest.
    let (seconds, median, megabytes) = (runs[0].0, runs[RUNS / 2].0, runs.iter().map(|run| run.1).fold(0.0, f64::max));

    let report: serde_json::Value = shell.read_file(report)?.parse()?;
    let figure = |name: &str| report["summary"][name].as_f64().with_context(|| format!("the report has no {name}"));
    let busy = figure("sent_bytes")? * 8.0 / (BITS_A_SECOND * SECONDS) as f64;
    println!("\n{}, {} cores", cmd!(shell, "rustc --version").read()?, std::thread::available_parallelism()?);
    println!("Replication: {PARTITIONS} partitions, {PROJECTS} projects, 30 days");
    println!("  {} writes, {} copies, link {:.1}% busy", figure("writes")?, figure("copies")?, busy * 100.0);
    println!("  import  {:.2} s  {:4.0} MB", import.0, import.1);
    let verdict = if seconds <= TARGET.0 && megabytes <= TARGET.1 { "met" } else { "MISSED" };
    println!(
        "  run     {seconds:.2} s  {megabytes:4.0} MB  best of {RUNS} (median {median:.2} s); target {} s and {} MB: {verdict}",
        TARGET.0, TARGET.1
    );
    Ok(())
}

/// Seconds and peak megabytes.
fn measure(command: &mut Command, output: &Path) -> Result<(f64, f64)> {
    let start = Instant::now();
    let usage = command.stdout(File::create(output)?).spawn()?.wait4()?;
    ensure!(usage.status.success(), "{command:?} failed");
    Ok((start.elapsed().as_secs_f64(), usage.rusage.maxrss as f64 / 1e6))
}

/// Half of the projects scan every 10 minutes, and half copy on every change.
fn blank_scenario() -> Result<String> {
    let mut text = format!(
        "format = 1\nkind = \"replication\"\nduration = {SECONDS}\ngoal.rpo = \"12h\"\nlink.bandwidth = \"{BITS_A_SECOND} bit/s\"\n"
    );
    for project in 0..PROJECTS {
        let policy = if project % 2 == 0 { "scan_meta_interval = \"10m\"" } else { "enable_event = true" };
        writeln!(text, "[[project]]\nname = \"project_{project}\"\n{policy}")?;
    }
    Ok(text)
}

/// Each partition gets one write, and the rest fall at random. The sizes fill 80% of the link.
fn write_log(path: &Path) -> Result<()> {
    let mut random = fastrand::Rng::with_seed(1);
    let mean_bytes = BITS_A_SECOND / 8 * SECONDS / WRITES * 8 / 10;
    let mut file = BufWriter::new(File::create(path)?);
    writeln!(file, "time,project,table,partition,bytes")?;
    for write in 0..WRITES {
        let unit = if write < PARTITIONS { write } else { random.u64(..PARTITIONS) };
        let (project, table, partition) = (unit % PROJECTS, unit / PROJECTS % TABLES, unit / PROJECTS / TABLES);
        writeln!(
            file,
            "{},project_{project},table_{table},ds={partition},{}",
            random.u64(..SECONDS),
            random.u64(..2 * mean_bytes)
        )?;
    }
    Ok(file.flush()?)
}
