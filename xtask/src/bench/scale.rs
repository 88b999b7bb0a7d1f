//! Large inputs, and how the time grows with them.

use std::fmt::Write as _;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::Result;
use xshell::Shell;

use super::{measure, page, replication, verdict};

const ROUNDS: usize = 3;

/// The best time of a command on a file, and its peak memory. It may miss its goal.
fn best(rounds: usize, command: &str, file: &Path, output: &Path) -> Result<(f64, f64)> {
    let mut shell = Command::new("sh");
    shell.args(["-c", "\"$@\"; test $? -le 1", "sh"]).arg(xtask::drillboard("release")).arg(command).arg(file);
    let runs = (0..rounds).map(|_| measure(shell.stderr(Stdio::null()), output, 0)).collect::<Result<Vec<_>>>()?;
    Ok(runs.into_iter().fold((f64::INFINITY, 0.0), |best, run| (best.0.min(run.0), best.1.max(run.1))))
}

fn judge(work: &str, (seconds, megabytes): (f64, f64), most: f64) {
    println!("  {work}: {seconds:.2} s, {megabytes:.0} MB; target {most} s: {}", verdict(seconds <= most));
}

fn judge_growth(work: &str, small: f64, large: f64) {
    let growth = large / small;
    println!("  {work}: {small:.2} s to {large:.2} s, {growth:.1} times; target 13: {}", verdict(growth <= 13.0));
}

/// Text keys in no order, with a few hot ones.
fn key_counts(keys: u64) -> Result<String> {
    let (mut text, mut random) = (String::from("customer,count\n"), fastrand::Rng::with_seed(1));
    for rank in 0..keys {
        writeln!(text, "c{:08},{}", rank * 7919 % keys, 1_000_000 / (rank + 1) + random.u64(1..=20))?;
    }
    Ok(text)
}

pub fn keys(shell: &Shell) -> Result<()> {
    let folder = shell.create_temp_dir()?;
    let [counts, study, output] = ["counts.csv", "study.toml", "output"].map(|name| folder.path().join(name));
    let import = |keys, rounds| {
        shell.write_file(&counts, key_counts(keys)?)?;
        best(rounds, "import", &counts, &study)
    };
    println!("Keys: key counts in a CSV file, best of {ROUNDS}");
    let (small, large) = (import(100_000, ROUNDS)?, import(1_000_000, ROUNDS)?);
    judge("import 1,000,000", large, 1.0);
    judge_growth("from 100,000 to 1,000,000", small.0, large.0);
    page::import(shell, &counts, Some(3.0))?;
    import(10_000_000, 1)?;
    judge("run a stored study of 10,000,000, once", best(1, "run", &study, &output)?, 10.0);
    Ok(())
}

pub fn projects(shell: &Shell) -> Result<()> {
    let folder = shell.create_temp_dir()?;
    let [study, output] = ["study.toml", "output"].map(|name| folder.path().join(name));
    let run = |projects: usize| {
        let mut text = "format = 1\nkind = 'replication'\ngoal.rpo = '4h'\nlink.bandwidth = '10 Gbit/s'\n".to_owned();
        let mut random = fastrand::Rng::with_seed(1);
        for project in 0..projects {
            let table = format!("{{ name = 't', size = '{} MB', writes.rate = '10/d' }}", random.u32(4000..6000));
            writeln!(text, "[[project]]\nname = 'p{project}'\nenable_event = true\ntable = [{table}]")?;
        }
        shell.write_file(&study, text)?;
        best(ROUNDS, "run", &study, &output)
    };
    println!("Projects: each copies a table of about 5 GB on 10 changes a day, best of {ROUNDS}");
    judge_growth("from 1,000 to 10,000", run(1000)?.0, run(10_000)?.0);
    Ok(())
}

pub fn report(shell: &Shell) -> Result<()> {
    let folder = shell.create_temp_dir()?;
    let (_, study, mut import) = replication::importing(shell, folder.path(), 1)?;
    measure(&mut import, &study, 0)?;
    println!("Report: the replication bench's study, once");
    judge("1,000,000 writes", best(1, "report", &study, &folder.path().join("report.html"))?, 10.0);
    Ok(())
}

/// A century in which almost nothing happens, with a buffer that waits out faults of 25 years.
pub fn idle(shell: &Shell) -> Result<()> {
    let folder = shell.create_temp_dir()?;
    let [study, output] = ["study.toml", "output"].map(|name| folder.path().join(name));
    let century = "format = 1\nkind = 'recovery'\nduration = '36500d'\n\
        client = [{ name = 'u', rate = '0.1/d', call = [{ to = 'api' }] }]\n\
        service = [{ name = 'api', work.fixed = '10ms', call = [{ to = 'q', buffer = 'disk' }] }]\n\
        queue = [{ name = 'q' }]\nconsumer = [{ name = 'c', queues = ['q'], work.fixed = '10ms' }]\n";
    shell.write_file(&study, century)?;
    println!("Idle time: a system that runs for 100 years, once");
    judge("its worksheet", best(1, "fma", &study, &output)?, 10.0);
    Ok(())
}
