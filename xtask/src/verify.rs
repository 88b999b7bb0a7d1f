//! Compares Drillboard with real engines. The checks are in `xtask/verify/`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

/// These need only Python's standard library.
const WITHOUT_SPARK: [&str; 4] = ["postgres", "rsync", "haproxy", "nginx"];

pub fn run(shell: &Shell, parts: &[String]) -> Result<()> {
    let needs_spark = parts.is_empty() || parts.iter().any(|part| !WITHOUT_SPARK.contains(&part.as_str()));
    let python = if needs_spark { python_with_spark(shell)? } else { PathBuf::from("python3") };
    cmd!(shell, "cargo build --locked --package drillboard").run()?;
    let command = xtask::drillboard("debug");
    // Spark's own scripts run the Python that this names, and -B keeps caches out of the checkout.
    let checks = cmd!(shell, "{python} -B xtask/verify/main.py {command} {parts...}");
    Ok(checks.env("PYSPARK_PYTHON", &python).env("SPARK_LOCAL_IP", "127.0.0.1").run()?)
}

fn python_with_spark(shell: &Shell) -> Result<PathBuf> {
    if shell.var_os("JAVA_HOME").is_none() {
        which::which("java")
            .context("Spark needs Java 17 or later. On Debian: sudo apt-get install default-jre-headless")?;
    }
    crate::tools::python(shell, "pyspark", "xtask/verify/requirements.txt")
}
