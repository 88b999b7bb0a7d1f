//! The same work in Chromium, through the page itself. `tests/examples/bench.rs` drives it.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::Value;
use xshell::{Shell, cmd};

use super::verdict;

fn drive(shell: &Shell, work: &str, file: Option<&Path>) -> Result<Value> {
    let program = xtask::target().join("debug/examples/bench");
    Ok(cmd!(shell, "{program} {work} {file...}").quiet().read()?.parse()?)
}

/// Prints the best time from an edit to its result, and gives it in seconds.
pub fn rerun(shell: &Shell, scenario: &Path, most_seconds: Option<f64>) -> Result<f64> {
    let result = drive(shell, "time", Some(scenario))?;
    let seconds = result["seconds"].as_f64().context("the page gave no time")?;
    let target = most_seconds.map(|most| format!("; target {most} s: {}", verdict(seconds <= most)));
    println!("  page    {seconds:.2} s  {:4} MB in its process{}", result["megabytes"], target.unwrap_or_default());
    longest_task(&result);
    Ok(seconds)
}

pub fn import(shell: &Shell, export: &Path, most_seconds: Option<f64>) -> Result<()> {
    let result = drive(shell, "time", Some(export))?;
    let [read, ran] = ["read_s", "ran_s"].map(|key| result[key].as_f64().unwrap_or(f64::NAN));
    let target = most_seconds.map(|most| format!("; target {most} s: {}", verdict(read <= most)));
    println!("  page's import {read:.2} s{}; its verdict after {ran:.2} s", target.unwrap_or_default());
    longest_task(&result);
    Ok(())
}

/// What the page makes of a file.
pub struct Outcome {
    pub seconds: f64,
    pub megabytes: f64,
    /// What it says in place of a verdict.
    pub refusal: Option<String>,
}

pub fn outcome(shell: &Shell, file: &Path) -> Result<Outcome> {
    let result = drive(shell, "outcome", Some(file))?;
    let [seconds, megabytes] = ["seconds", "megabytes"].map(|key| result[key].as_f64().unwrap_or(f64::NAN));
    Ok(Outcome { seconds, megabytes, refusal: result["refusal"].as_str().map(Into::into) })
}

/// The browser reports only those over 50 ms.
fn longest_task(result: &Value) {
    match result["longest_ms"].as_f64().filter(|longest| *longest > 0.0) {
        Some(longest) => println!("          longest task {longest:.0} ms; target 50: {}", verdict(false)),
        None => println!("          no task over 50 ms: {}", verdict(true)),
    }
}

pub fn bytes(_: &Shell) -> Result<()> {
    let dist = xtask::root().join("dist");
    println!("First verdict, gzipped");
    for lab in ["replication", "join", "recovery"] {
        let kilobytes = xtask::release::bytes_before_a_verdict(lab, &dist)? as f64 / 1e3;
        println!("  {lab}: {kilobytes:.0} kB; target 800: {}", verdict(kilobytes <= 800.0));
    }
    Ok(())
}

pub fn edits(shell: &Shell) -> Result<()> {
    let both: BTreeMap<String, Vec<[f64; 2]>> = serde_json::from_value(drive(shell, "edits", None)?)?;
    let whole: Vec<_> = both.values().flatten().map(|[_, whole]| *whole).collect();
    let times: BTreeMap<_, Vec<_>> =
        both.into_iter().map(|(name, edits)| (name, edits.iter().map(|[headline, _]| *headline).collect())).collect();
    let rank = |mut times: Vec<f64>, share: f64| {
        times.sort_by(f64::total_cmp);
        times[(times.len() as f64 * share).ceil() as usize - 1]
    };
    let all: Vec<_> = times.values().flatten().copied().collect();
    let (count, median, slow) = (all.len(), rank(all.clone(), 0.5), rank(all, 0.95));
    println!("Edits: {count} over all examples, until the verdict and figures are redrawn");
    println!("  median {median:.0} ms, 95th percentile {slow:.0} ms; target 50: {}", verdict(slow <= 50.0));
    let shop = rank(times["shop"].clone(), 0.95);
    println!("  the shop's slowest {shop:.0} ms; target 70: {}", verdict(shop <= 70.0));
    let mut medians: Vec<_> = times.into_iter().map(|(name, times)| (rank(times, 0.5), name)).collect();
    medians.sort_by(|a, b| b.0.total_cmp(&a.0));
    medians.iter().take(3).for_each(|(median, name)| println!("  {name}: median {median:.0} ms"));
    let [median, slow] = [0.5, 0.95].map(|share| rank(whole.clone(), share));
    println!("  with the charts and findings: median {median:.0} ms, 95th percentile {slow:.0} ms");
    Ok(())
}
