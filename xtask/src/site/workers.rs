//! The web workers' scripts.

use std::path::Path;

use anyhow::Result;
use xshell::{Shell, cmd};

use super::{WASM, bindings, script};

/// The first two are built for size, and the rest for speed.
pub const NAMES: [&str; 5] = ["replication", "join", "recovery", "importer", "analyst"];

pub fn build(shell: &Shell, names: &[&str], profile: &str, assets: &Path) -> Result<()> {
    let binaries = names.iter().map(|name| format!("--bin=drillboard-{name}"));
    cmd!(shell, "cargo build --locked --package drillboard-worker {binaries...} --target {WASM} --profile {profile}")
        .run()?;
    names.iter().try_for_each(|name| bind(shell, name, profile, assets))
}

/// Writes the bindings of a worker that cargo has built, followed by the lines that start it.
pub fn bind(shell: &Shell, name: &str, profile: &str, assets: &Path) -> Result<()> {
    bindings::for_worker(&xtask::target().join(WASM).join(profile).join(format!("drillboard-{name}.wasm")), assets)?;
    let path = assets.join(format!("drillboard-{name}.js"));
    Ok(shell.write_file(&path, shell.read_file(&path)? + &script(shell, "start-worker.js")?)?)
}
