//! The npm package: what wasm-pack builds, inside `js/package`.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde_json::Value;
use xshell::{Shell, cmd};
use xtask::server::Server;
use xtask::{Browser, release, root};

use super::{VERSION, examples, imports, printed};
use crate::tools;

/// 900 GB takes two hours at 1 Gbit/s, and so one hour at 2.
const EXAMPLE: &str = "Worst RPO: 7200 s\nLeast bandwidth: 2.00 Gbit/s\nRefused: link.bandwidth on line 3";

/// 3^20 rows of one key meet 3^20, which gives 3^40: odd, and past 2^53.
const HUGE: &str = "format = 1\nkind = 'join'\ncluster.nodes = 4\n\
    left = { key_type = 'int', keys = [{ value = '1', rows = 3486784401 }] }\n\
    right = { key_type = 'int', keys = [{ value = '1', rows = 3486784401 }] }\n";

pub fn make(shell: &Shell, packages: &Path) -> Result<PathBuf> {
    tools::for_packages(shell)?;
    let folder = shell.create_temp_dir()?;
    let out = folder.path();
    let flags = ["--target", "web", "--profile", "worker", "--mode", "no-install", "--no-opt", "--no-pack"];
    cmd!(shell, "wasm-pack build js {flags...} --out-name engine --out-dir {out} -- --locked").run()?;
    // The ignore file that wasm-pack writes would keep every file out of the package.
    shell.remove_path(out.join(".gitignore"))?;
    release::files(&root().join("js/package"))?.iter().try_for_each(|file| shell.copy_file(&file.1, out))?;
    shell.copy_file("LICENSE", out)?;
    shell.copy_file("docs/embedding.md", out.join("README.md"))?;
    let _inside = shell.push_dir(out);
    cmd!(shell, "npm pkg set version={VERSION}").run()?;
    Ok(packages.join(cmd!(shell, "npm pack --silent --pack-destination {packages}").read()?))
}

pub fn check(shell: &Shell, package: &Path) -> Result<()> {
    let (folder, compiler) = (shell.create_temp_dir()?, tools::typescript(shell)?);
    let _empty = shell.push_dir(folder.path());
    shell.write_file("package.json", r#"{ "type": "module" }"#)?;
    cmd!(shell, "npm install --silent --offline {package}").run()?;
    let installed = folder.path().join("node_modules/drillboard");

    shell.copy_file(installed.join("example.js"), "example.ts")?;
    let typed = shell.read_file("example.ts")?.replace("show(line)", "show(line: string)");
    shell.write_file("example.ts", typed)?;
    cmd!(shell, "node {compiler} --strict --noEmit --module nodenext --target es2022 example.ts").run()?;
    let in_node = cmd!(shell, "node {installed}/example.js").read()?;
    ensure!(in_node == EXAMPLE, "in Node the example printed:\n{in_node}");
    let in_browser = in_chromium(shell, &installed)?;
    ensure!(in_browser.contains(EXAMPLE), "in Chromium the example made:\n{in_browser}");

    shell.copy_file(root().join("js/as-command.js"), ".")?;
    let both = |command: &str, files: &[&str]| {
        let flags = if command == "import" { &[][..] } else { &["--json"] };
        let ours = printed(shell, &xtask::drillboard("release"), &[&[command], files, flags].concat())?;
        anyhow::Ok([ours, printed(shell, Path::new("node"), &[&["as-command.js", command], files].concat())?])
    };
    let same = |command: &str, file: &str, name: &str| {
        let [ours, theirs] = both(command, &[file])?;
        ensure!(is_same(&ours.parse()?, &theirs.parse()?), "{command} {name} differs from the checkout's");
        Ok(())
    };
    let planned = ["busy-orders.toml", "hot-key.toml", "retry-storm.toml"];
    for (name, file) in examples()? {
        for command in ["run"].into_iter().chain(planned.contains(&&*name).then_some("plan")) {
            same(command, &file.to_string_lossy(), &name)?;
        }
    }
    for files in imports(shell)? {
        let [ours, theirs] = both("import", &Vec::from_iter(files.iter().map(String::as_str)))?;
        ensure!(ours == theirs, "the import of {files:?} differs from the checkout's");
        shell.write_file("imported.toml", theirs)?;
        same("run", "imported.toml", &files[0])?;
    }
    shell.write_file("huge.toml", HUGE)?;
    let rows = format!("\"output_rows\":\"{}n\"", 3_u64.pow(40));
    ensure!(both("run", &["huge.toml"])?[1].contains(&rows), "a count past 2^53 lost digits");
    Ok(())
}

/// JavaScript writes 800.0 as 800.
fn is_same(ours: &Value, theirs: &Value) -> bool {
    match (ours, theirs) {
        (Value::Number(ours), Value::Number(theirs)) => ours.as_f64() == theirs.as_f64(),
        (Value::Number(ours), Value::String(theirs)) => format!("{ours}n") == *theirs,
        (Value::Array(ours), Value::Array(theirs)) => {
            ours.len() == theirs.len() && ours.iter().zip(theirs).all(|(a, b)| is_same(a, b))
        }
        (Value::Object(ours), Value::Object(theirs)) => {
            ours.keys().eq(theirs.keys()) && ours.iter().all(|(key, a)| is_same(a, &theirs[key]))
        }
        _ => ours == theirs,
    }
}

/// The example's page, once it has run.
fn in_chromium(shell: &Shell, package: &Path) -> Result<String> {
    let (server, package, profile) = (Server::bind(0, "/")?, package.to_owned(), shell.create_temp_dir()?);
    let (address, chromium, flags, profile_path) =
        (server.address()?, Browser::find()?.chromium, xtask::chromium_flags(), profile.path());
    let _running = server.start(package);
    let dump = cmd!(
        shell,
        "{chromium} {flags...} --user-data-dir={profile_path} --virtual-time-budget=30000 --dump-dom {address}example.html"
    );
    Ok(dump.ignore_stderr().read()?)
}
