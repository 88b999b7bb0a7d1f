//! The crates, and `cargo install` from them and from git.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};
use xtask::root;

use super::{VERSION, examples, imports, printed, unpack};

const CRATES: [&str; 2] = ["drillboard-core", "drillboard"];

fn selected() -> impl Iterator<Item = &'static str> {
    CRATES.into_iter().flat_map(|name| ["--package", name])
}

pub fn make(shell: &Shell, packages: &Path) -> Result<Vec<PathBuf>> {
    let selected = selected();
    // Installing them is the check.
    cmd!(shell, "cargo package --locked --no-verify --allow-dirty --exclude-lockfile {selected...}").run()?;
    let copy = |name: &&str| {
        let file = format!("{name}-{VERSION}.crate");
        shell.copy_file(xtask::target().join("package").join(&file), packages)?;
        Ok(packages.join(file))
    };
    CRATES.iter().map(copy).collect()
}

pub fn check(shell: &Shell, crates: &[PathBuf]) -> Result<()> {
    let folder = shell.create_temp_dir()?;
    let _outside = shell.push_dir(folder.path());
    crates.iter().try_for_each(|file| unpack(file, folder.path()))?;
    let core = format!(
        "patch.crates-io.drillboard-core.path='{}'",
        folder.path().join(format!("drillboard-core-{VERSION}")).display()
    );
    let (command, git) = (format!("drillboard-{VERSION}"), format!("file://{}", root().display()));
    for (home, source) in [
        ("from-crates", ["--path", &command, "--config", &core]),
        ("from-git", ["--git", &git, "--locked", "drillboard"]),
    ] {
        // The dependencies' builds are kept. Ours are not: the sources' dates do not tell Cargo that they have changed.
        let (target, manifest, ours) = (xtask::target().join("installs"), root().join("Cargo.toml"), selected());
        cmd!(shell, "cargo clean --manifest-path {manifest} --target-dir {target} {ours...}").run()?;
        // An unoptimised build gives the same reports, in a fraction of the time to compile.
        cmd!(shell, "cargo install --debug --root {home} --target-dir {target} {source...}").run()?;
        compare(shell, &folder.path().join(home).join("bin/drillboard"))?;
    }
    Ok(())
}

fn compare(shell: &Shell, installed: &Path) -> Result<()> {
    let same = |arguments: &[&str]| {
        let theirs = printed(shell, installed, arguments)?;
        let is_same = theirs == printed(shell, &xtask::drillboard("release"), arguments)?;
        ensure!(is_same, "{} {arguments:?} differs from the checkout's. Is everything committed?", installed.display());
        Ok(theirs)
    };
    for (file, _) in examples()? {
        shell.write_file(&file, same(&["examples", file.trim_end_matches(".toml")])?)?;
        same(&["run", &file, "--json"])?;
    }
    for files in imports(shell)? {
        let arguments = Vec::from_iter(["import"].into_iter().chain(files.iter().map(String::as_str)));
        shell.write_file("imported.toml", same(&arguments)?)?;
        same(&["run", "imported.toml", "--json"])?;
    }
    same(&["guide"]).map(drop)
}
