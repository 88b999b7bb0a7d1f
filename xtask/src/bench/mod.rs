//! The speed targets. Natively they are measured on the whole command: reading the file, the run, and printing the JSON.

mod event_log;
mod limits;
mod page;
mod recovery;
mod replication;
mod scale;
mod traces;
mod worksheet;

use std::fs::File;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use wait4::Wait4;
use xshell::{Shell, cmd};

const RUNS: usize = 15;
/// The command with which `xtask` runs one part of the bench.
pub const ONE_PART: &str = "bench-part";

type Part = (&'static str, fn(&Shell) -> Result<()>);

const PARTS: [Part; 14] = [
    ("join", join),
    ("logs", event_log::run),
    ("traces", traces::run),
    ("recovery", recovery::run),
    ("worksheet", worksheet::run),
    ("sweep", sweep),
    ("replication", replication::run),
    ("keys", scale::keys),
    ("projects", scale::projects),
    ("report", scale::report),
    ("idle", scale::idle),
    ("edits", page::edits),
    ("bytes", page::bytes),
    ("limits", limits::check),
];

/// With no parts named, all of them. Each gets a process of its own, since a child's peak memory starts from its parent's.
pub fn run(shell: &Shell, program: &Path, wanted: &[String]) -> Result<()> {
    ensure!(wanted.iter().all(|name| PARTS.iter().any(|part| part.0 == name)), crate::USAGE);
    println!("\n{}, {} cores", cmd!(shell, "rustc --version").read()?, std::thread::available_parallelism()?);
    PARTS
        .iter()
        .filter(|part| wanted.is_empty() || wanted.iter().any(|name| name == part.0))
        .try_for_each(|part| Ok(shell.cmd(program).args([ONE_PART, part.0]).quiet().run()?))
}

pub fn run_part(shell: &Shell, name: &str) -> Result<()> {
    PARTS.iter().find(|part| part.0 == name).context(crate::USAGE)?.1(shell)
}

fn verdict(is_met: bool) -> &'static str {
    if is_met { "met" } else { "MISSED" }
}

fn join(shell: &Shell) -> Result<()> {
    let scenario = xtask::root().join("tests/cases/join/large.toml");
    let runs = Runs::of(&scenario)?;
    let plans = runs.report["strategies"].as_array().map_or(0, Vec::len);
    println!("Join: {:e} rows, 1,000,000 keys, 256 nodes, {plans} plans executed", runs.figure("output_rows")?);
    runs.judge("run", 0.5, 200.0);
    let tenfold = ["left.tail.rows=1e12", "left.tail.distinct=1e7", "right.tail.rows=1e7", "right.tail.distinct=1e7"];
    runs.judge_growth(&Runs::changed(&scenario, &tenfold)?);
    page::rerun(shell, &scenario, Some(1.0)).map(drop)
}

fn sweep(shell: &Shell) -> Result<()> {
    const ROUNDS: usize = 5;
    let (folder, mut best) = (shell.create_temp_dir()?, [f64::INFINITY; 2]);
    let axis = |path: &str, first: u32| {
        format!("{path}={}", (first..first + 20).map(|value| value.to_string()).collect::<Vec<_>>().join(","))
    };
    for threads in [1, 2].repeat(ROUNDS) {
        let mut command = Command::new(xtask::drillboard("release"));
        command
            .arg("sweep")
            .arg(xtask::root().join("tests/cases/recovery/erlang-c.toml"))
            .args(["--set", "duration=120s"]);
        command.args([
            "--vary",
            &axis("seed", 1),
            "--vary",
            &axis("service.api.workers", 9),
            "--threads",
            &threads.to_string(),
        ]);
        best[threads - 1] = measure(&mut command, &folder.path().join("sweep.csv"), 0)?.0.min(best[threads - 1]);
    }
    let ([one, two], gain) = (best, best[0] / best[1]);
    println!("Sweep: 400 runs, best of {ROUNDS}");
    println!("  {one:.2} s on one thread, {two:.2} s on two: {gain:.2} times; target 1.7: {}", verdict(gain >= 1.7));
    // One run of 400 times the length has the same requests, and none of a sweep's work between runs.
    let bare = Runs::changed(&xtask::root().join("tests/cases/recovery/erlang-c.toml"), &["duration=48000s"])?.best;
    let added = one / bare - 1.0;
    println!("  {:.0}% more than one run of the same length; target 20%: {}", added * 100.0, verdict(added <= 0.2));
    Ok(())
}

struct Runs {
    /// Other work on the machine only ever adds time, so the best run is the fairest.
    best: f64,
    median: f64,
    megabytes: f64,
    report: serde_json::Value,
}

impl Runs {
    fn of(scenario: &Path) -> Result<Self> {
        Self::changed(scenario, &[])
    }

    fn changed(scenario: &Path, changes: &[&str]) -> Result<Self> {
        let (mut command, folder) = (Command::new(xtask::drillboard("release")), Shell::new()?.create_temp_dir()?);
        let report = folder.path().join("report.json");
        command.arg("run").arg(scenario).arg("--json").args(changes.iter().flat_map(|change| ["--set", change]));
        let runs = Self::of_command(&mut command, &report)?;
        Ok(Self { report: std::fs::read_to_string(report)?.parse()?, ..runs })
    }

    fn of_command(command: &mut Command, output: &Path) -> Result<Self> {
        let mut runs = (0..RUNS).map(|_| measure(command, output, 0)).collect::<Result<Vec<_>>>()?;
        runs.sort_by(|a, b| a.0.total_cmp(&b.0));
        let megabytes = runs.iter().map(|run| run.1).fold(0.0, f64::max);
        Ok(Self { best: runs[0].0, median: runs[RUNS / 2].0, megabytes, report: serde_json::Value::Null })
    }

    fn figure(&self, name: &str) -> Result<f64> {
        self.report["summary"][name].as_f64().with_context(|| format!("the report has no {name}"))
    }

    fn judge_growth(&self, tenfold: &Self) {
        let (time, memory) = (tenfold.best / self.best, tenfold.megabytes / self.megabytes);
        let verdict = verdict(time <= 15.0 && memory <= 10.0);
        println!(
            "  ten times the size: {time:.1} times the time, {memory:.1} times the memory; target 15 and 10: {verdict}"
        );
    }

    fn judge_added(&self, without: &Self, most_seconds: f64, most_megabytes: f64) {
        let (seconds, megabytes) = (self.best - without.best, self.megabytes - without.megabytes);
        let verdict = verdict(seconds <= most_seconds && megabytes <= most_megabytes);
        println!(
            "  they add {seconds:.2} s and {megabytes:.0} MB; target {most_seconds} s and {most_megabytes} MB: {verdict}"
        );
    }

    fn judge(&self, work: &str, most_seconds: f64, most_megabytes: f64) {
        let Self { best, median, megabytes, .. } = self;
        let verdict = verdict(*best <= most_seconds && *megabytes <= most_megabytes);
        println!(
            "  {work:7} {best:.2} s  {megabytes:4.0} MB  best of {RUNS} (median {median:.2} s); \
             target {most_seconds} s and {most_megabytes} MB: {verdict}"
        );
    }
}

/// Seconds and peak megabytes.
fn measure(command: &mut Command, output: &Path, status: i32) -> Result<(f64, f64)> {
    // A child's peak starts from ours, which Linux lets us reset.
    std::fs::write("/proc/self/clear_refs", "5").ok();
    let start = Instant::now();
    let usage = command.stdout(File::create(output)?).spawn()?.wait4()?;
    ensure!(usage.status.code() == Some(status), "{command:?} ended with {}", usage.status);
    Ok((start.elapsed().as_secs_f64(), usage.rusage.maxrss as f64 / 1e6))
}
