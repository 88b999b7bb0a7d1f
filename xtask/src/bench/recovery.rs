//! A queue of ten workers, beside the same model in SimPy.

use anyhow::{Result, bail};
use xshell::{Shell, cmd};

use super::{RUNS, Runs, page, verdict};

/// Short enough that one of SimPy's runs lasts about as long as one of ours, so both have the same chance of a quiet
/// machine.
const SIMPY_SECONDS: &str = "500";

pub fn run(shell: &Shell) -> Result<()> {
    let python = crate::tools::python(shell, "simpy", "xtask/simpy/requirements.txt")?;
    let scenario = xtask::root().join("tests/cases/recovery/erlang-c.toml");
    let runs = Runs::of(&scenario)?;
    let (mut theirs, mut latency) = (0.0, 0.0);
    for _ in 0..RUNS {
        let printed = cmd!(shell, "{python} xtask/simpy/erlang_c.py {SIMPY_SECONDS}").read()?;
        let numbers = printed.split(' ').map(str::parse).collect::<Result<Vec<f64>, _>>()?;
        let [requests, seconds, mean] = numbers[..] else { bail!("SimPy printed {printed}") };
        (theirs, latency) = (f64::max(theirs, requests / seconds), mean);
    }
    let ours = runs.figure("succeeded")? / runs.best;
    println!("Recovery: M/M/10 at 80% load, best of {RUNS} each");
    println!(
        "  ours    {ours:9.0} requests a second, mean latency {:.4} s, {:.0} MB",
        runs.figure("latency_mean_s")?,
        runs.megabytes
    );
    println!("  SimPy   {theirs:9.0} requests a second, mean latency {latency:.4} s");
    let judge = |ours: f64, target: f64| {
        println!("          {:.0} times SimPy; target {target}: {}", ours / theirs, verdict(ours >= target * theirs))
    };
    judge(ours, 80.0);
    runs.judge_growth(&Runs::changed(&scenario, &["duration=200000s"])?);
    judge(runs.figure("succeeded")? / page::rerun(shell, &scenario, None)?, 50.0);
    Ok(())
}
