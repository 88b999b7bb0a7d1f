//! A month of writes to a large estate.

use std::fmt::Write as _;
use std::fs::File;
use std::io::{BufWriter, Write as _};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::Result;
use xshell::Shell;

use super::{Runs, measure, page};

const PROJECTS: u64 = 100;
const TABLES: u64 = 10;
const PARTITIONS: u64 = 100_000;
const WRITES: u64 = 1_000_000;
const SECONDS: u64 = 30 * 86_400;
const STREAMS: u64 = 100;
const BITS_A_SECOND: u64 = 10_000_000_000;

pub fn run(shell: &Shell) -> Result<()> {
    let folder = shell.create_temp_dir()?;
    let (log, scenario, import) = imported(shell, folder.path(), 1)?;
    let runs = Runs::of(&scenario)?;
    let busy = runs.figure("sent_bytes")? * 8.0 / (BITS_A_SECOND * SECONDS) as f64;
    println!("Replication: {PARTITIONS} partitions, {PROJECTS} projects, 30 days");
    println!("  {} writes, {} copies, link {:.1}% busy", runs.figure("writes")?, runs.figure("copies")?, busy * 100.0);
    import.judge("import", 2.0, 400.0);
    runs.judge("run", 1.0, 300.0);
    streams(folder.path(), &scenario, &runs)?;
    page::rerun(shell, &scenario, Some(2.0))?;
    page::import(shell, &log, None)?;
    // Ten times this log would pass the limit on a file, so it is set against a tenth.
    Runs::of(&imported(shell, folder.path(), 10)?.1)?.judge_growth(&runs);
    plan(folder.path())
}

/// A log of this fraction of the size, a place for its scenario, and the command that prints that scenario.
pub(super) fn importing(shell: &Shell, folder: &Path, divisor: u64) -> Result<(PathBuf, PathBuf, Command)> {
    let [log, blank, scenario] = ["writes.csv", "blank.toml", "scenario.toml"].map(|name| folder.join(name));
    write_log(&log, PARTITIONS / divisor, WRITES / divisor)?;
    shell.write_file(&blank, blank_scenario()?)?;
    let mut import = Command::new(xtask::drillboard("release"));
    import.arg("import").arg(&log).arg("--into").arg(&blank).stderr(Stdio::null());
    Ok((log, scenario, import))
}

fn imported(shell: &Shell, folder: &Path, divisor: u64) -> Result<(PathBuf, PathBuf, Runs)> {
    let (log, scenario, mut import) = importing(shell, folder, divisor)?;
    let runs = Runs::of_command(&mut import, &scenario)?;
    Ok((log, scenario, runs))
}

/// What log streams with a rate for every minute add to the run.
fn streams(folder: &Path, scenario: &Path, without: &Runs) -> Result<()> {
    let [rates, with_streams] = ["rates.csv", "streams.toml"].map(|name| folder.join(name));
    write_rates(&rates)?;
    let mut import = Command::new(xtask::drillboard("release"));
    import.arg("import").arg(rates).arg("--into").arg(scenario).stderr(Stdio::null());
    let (seconds, megabytes) = measure(&mut import, &with_streams, 0)?;
    let runs = Runs::of(&with_streams)?;
    let busy = runs.figure("sent_bytes")? * 8.0 / (BITS_A_SECOND * SECONDS) as f64;
    println!(
        "  with {STREAMS} streams, imported in {seconds:.1} s and {megabytes:.0} MB: link {:.1}% busy",
        busy * 100.0
    );
    runs.judge_added(without, 1.0, 200.0);
    Ok(())
}

/// Together the streams fill 10% of the link. Each has a burst of ten times its mean in one minute of a hundred.
fn write_rates(path: &Path) -> Result<()> {
    let mut random = fastrand::Rng::with_seed(2);
    let mean_bytes = BITS_A_SECOND / 8 * 60 / 10 / STREAMS;
    let mut file = BufWriter::new(File::create(path)?);
    writeln!(file, "time,stream,bytes")?;
    for minute in 0..SECONDS / 60 {
        for stream in 0..STREAMS {
            let bytes = if random.u8(..100) == 0 { 10 * mean_bytes } else { random.u64(..mean_bytes * 18 / 10) };
            writeln!(file, "{},log_{stream},{bytes}", minute * 60)?;
        }
    }
    Ok(file.flush()?)
}

fn plan(folder: &Path) -> Result<()> {
    let (log, scenario) = (xtask::swim_log(), folder.join("trace.toml"));
    println!("Plan: tests/cases/replication/real-trace.toml, for an RPO of 15 minutes");
    if !log.exists() {
        println!("  skipped: the SWIM trace is not in ../shared/data/swim");
        return Ok(());
    }
    let (mut import, mut plan) =
        (Command::new(xtask::drillboard("release")), Command::new(xtask::drillboard("release")));
    import.arg("import").arg(log).arg("--into").arg(xtask::root().join("tests/cases/replication/real-trace.toml"));
    measure(import.args(["--set", "goal.rpo=15m"]).stderr(Stdio::null()), &scenario, 0)?;
    Runs::of_command(plan.arg("plan").arg(scenario), &folder.join("plan.txt"))?.judge("plan", 2.0, 400.0);
    Ok(())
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
fn write_log(path: &Path, partitions: u64, writes: u64) -> Result<()> {
    let mut random = fastrand::Rng::with_seed(1);
    let mean_bytes = BITS_A_SECOND / 8 * SECONDS / writes * 8 / 10;
    let mut file = BufWriter::new(File::create(path)?);
    writeln!(file, "time,project,table,partition,bytes")?;
    for write in 0..writes {
        let unit = if write < partitions { write } else { random.u64(..partitions) };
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
