//! The tools that a build needs beyond cargo. They are kept outside the checkout, so that a fresh clone reuses them.

use std::path::PathBuf;

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

const TRUNK: &str = "0.21.14";
const GECKODRIVER: &str = "0.37.1";
const WASM_PACK: &str = "0.14.0";
const TYPESCRIPT: &str = "5.7.3";
const AXE: &str = "4.10.3";

/// Each of these gets what is missing, and puts it on the shell's `PATH`.
pub fn for_the_tests(shell: &Shell) -> Result<()> {
    xtask::Browser::find()?;
    for_the_site(shell)?;
    shell.set_var("AXE", npm(shell, "axe-core", AXE)?.join("axe.min.js"));
    install(shell, "geckodriver", GECKODRIVER)
}

pub fn for_packages(shell: &Shell) -> Result<()> {
    for_the_site(shell)?;
    cmd!(shell, "cargo build --locked --package xtask --bin bindgen").run()?;
    // rustc refuses a crate of the name that wasm-pack looks for.
    let (folder, ending) = (shell.create_dir(xtask::target().join("for-wasm-pack"))?, std::env::consts::EXE_SUFFIX);
    shell.copy_file(
        xtask::target().join(format!("debug/bindgen{ending}")),
        folder.join(format!("wasm-bindgen{ending}")),
    )?;
    add_to_path(shell, folder)?;
    install(shell, "wasm-pack", WASM_PACK)
}

/// Gives the compiler's script.
pub fn typescript(shell: &Shell) -> Result<PathBuf> {
    Ok(npm(shell, "typescript", TYPESCRIPT)?.join("bin/tsc"))
}

pub fn for_the_site(shell: &Shell) -> Result<()> {
    wasm_target(shell)?;
    install(shell, "trunk", TRUNK)
}

pub fn wasm_target(shell: &Shell) -> Result<()> {
    let libraries = cmd!(shell, "rustc --print target-libdir --target wasm32-unknown-unknown").quiet().read()?;
    if !shell.path_exists(libraries) {
        cmd!(shell, "rustup target add wasm32-unknown-unknown").run()?;
    }
    Ok(())
}

/// Takes a prebuilt program if an installer on this machine has one, and else compiles it.
fn install(shell: &Shell, program: &str, version: &str) -> Result<()> {
    let home = cache()?.join(format!("{program}-{version}"));
    add_to_path(shell, home.join("bin"))?;
    let is_installed = || {
        let found = cmd!(shell, "{program} --version").quiet().ignore_stderr().read().unwrap_or_default();
        found.split_whitespace().nth(1) == Some(version)
    };
    let prebuilt = [
        cmd!(shell, "micromamba create -y -q -p {home} -c conda-forge --override-channels {program}={version}"),
        cmd!(shell, "cargo-binstall -y --disable-strategies compile --root {home} {program}@{version}"),
    ];
    if !is_installed() && !prebuilt.into_iter().any(|installer| installer.quiet().run().is_ok() && is_installed()) {
        eprintln!("Building {program} {version} into {}. This takes some minutes, once.", home.display());
        cmd!(shell, "cargo install --debug --force --locked --root {home} --version {version} {program}").run()?;
    }
    Ok(())
}

fn add_to_path(shell: &Shell, folder: PathBuf) -> Result<()> {
    let path = shell.var_os("PATH").unwrap_or_default();
    shell.set_var("PATH", std::env::join_paths([folder].into_iter().chain(std::env::split_paths(&path)))?);
    Ok(())
}

/// Gives the package's folder.
fn npm(shell: &Shell, package: &str, version: &str) -> Result<PathBuf> {
    let home = cache()?.join(format!("{package}-{version}"));
    let folder = home.join("node_modules").join(package);
    if !shell.path_exists(folder.join("package.json")) {
        let install = cmd!(shell, "npm install --silent --prefix {home} {package}@{version}");
        install.run().with_context(|| format!("{package} is installed with npm, which comes with Node.js"))?;
    }
    Ok(folder)
}

/// Gives the interpreter of a virtual environment that has the packages of a requirements file.
pub fn python(shell: &Shell, name: &str, requirements: &str) -> Result<PathBuf> {
    let environment = cache()?.join(name);
    let python = environment.join(if cfg!(windows) { "Scripts/python" } else { "bin/python" });
    if !environment.exists() {
        cmd!(shell, "python3 -m venv {environment}").run()?;
    }
    cmd!(shell, "{python} -m pip install --quiet --disable-pip-version-check -r {requirements}").quiet().run()?;
    Ok(python)
}

pub fn cache() -> Result<PathBuf> {
    let chosen = std::env::var_os("DRILLBOARD_TOOLS").map(PathBuf::from);
    chosen
        .or_else(|| Some(dirs::cache_dir()?.join("drillboard")))
        .context("set DRILLBOARD_TOOLS to a folder for build tools")
}
