//! Makes what is shipped, and checks each as its user would meet it.

mod crates;
mod npm;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use flate2::Compression;
use flate2::write::GzEncoder;
use xshell::{Shell, cmd};
use xtask::{release, root};

use crate::traces::{self, Format};

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The site and the command are built already.
pub fn run(shell: &Shell) -> Result<()> {
    let packages = xtask::target().join("packages");
    shell.remove_path(&packages)?;
    shell.create_dir(&packages)?;
    site(shell, &packages)?;
    npm::check(shell, &npm::make(shell, &packages)?)?;
    crates::check(shell, &crates::make(shell, &packages)?)?;
    println!("\nMade and checked, in {}:", packages.display());
    release::files(&packages)?.iter().for_each(|(name, _)| println!("  {name}"));
    Ok(())
}

fn site(shell: &Shell, packages: &Path) -> Result<()> {
    let (name, dist) = (format!("drillboard-site-{VERSION}"), root().join("dist"));
    let path = packages.join(format!("{name}.tar.gz"));
    let mut archive = tar::Builder::new(GzEncoder::new(std::fs::File::create(&path)?, Compression::default()));
    archive.mode(tar::HeaderMode::Deterministic);
    archive.append_dir_all(&name, &dist)?;
    archive.append_path_with_name(root().join("LICENSE"), format!("{name}/LICENSE"))?;
    archive.into_inner()?.finish()?;

    let folder = shell.create_temp_dir()?;
    unpack(&path, folder.path())?;
    let assets = release::folder(&dist)?;
    let files = release::files(&dist.join(&assets))?.into_iter().map(|file| format!("{assets}/{}", file.0));
    for file in files.chain(["index.html", "offline.js", "drillboard.html"].map(Into::into)) {
        let unpacked = shell.read_binary_file(folder.path().join(&name).join(&file))?;
        ensure!(unpacked == shell.read_binary_file(dist.join(&file))?, "the archive's {file} is not the site's");
    }
    Ok(())
}

fn unpack(archive: &Path, folder: &Path) -> Result<()> {
    Ok(tar::Archive::new(flate2::read::GzDecoder::new(std::fs::File::open(archive)?)).unpack(folder)?)
}

/// What a command prints. A missed goal is no failure.
fn printed(shell: &Shell, program: &Path, arguments: &[&str]) -> Result<String> {
    let output = cmd!(shell, "{program} {arguments...}").quiet().ignore_status().output()?;
    let errors = String::from_utf8_lossy(&output.stderr);
    ensure!(!output.stdout.is_empty(), "{} {arguments:?} printed nothing: {errors}", program.display());
    Ok(String::from_utf8(output.stdout)?)
}

fn examples() -> Result<Vec<(String, PathBuf)>> {
    release::files(&root().join("core/data/examples"))
}

/// For each kind of input, the files of one import. They are put in the current folder.
fn imports(shell: &Shell) -> Result<Vec<Vec<String>>> {
    let kept: [(&str, &[&str]); 7] = [
        ("public/samples", &["tables.csv"]),
        ("public/samples", &["redo_rates.csv"]),
        ("public/samples", &["branch_counts.csv"]),
        ("public/samples", &["nightly_plan.txt", "nightly_ddl.sql", "nightly_counts.csv"]),
        ("public/samples", &["shop.otlp.jsonl.gz", "shop.k8s.yaml"]),
        ("core/tests/data/spark", &["1-hot-key.jsonl.gz"]),
        ("core/tests/data/spark", &["events_1_local-1798540373191.zstd"]),
    ];
    let mut all = Vec::new();
    for (folder, names) in kept {
        names.iter().try_for_each(|name| shell.copy_file(root().join(folder).join(name), name))?;
        all.push(names.iter().map(ToString::to_string).collect());
    }
    for Format { name, part, frame: [before, _, after] } in traces::of_shop()?.1 {
        let file = format!("{name}.json");
        shell.write_file(&file, [before, &part, after].concat())?;
        all.push(vec![file]);
    }
    Ok(all)
}
