//! `cargo xtask serve | site | build | test | screenshots | package | bench | verify`.

mod bench;
mod package;
mod serve;
mod site;
mod tools;
mod traces;
mod verify;

use anyhow::{Result, bail};
use xshell::{Shell, cmd};
use xtask::root;

const USAGE: &str = "usage: cargo xtask COMMAND

  serve          serve a development build on this machine, and rebuild it on each change
  serve release  serve the site as it is released
  site           leave the site in dist/
  build          the same, and the command in target/release/drillboard
  test [FILTER]  build, then run every test, those in browsers included
  screenshots    take the manual's screenshots again, in both languages
  package        leave the site's archive, the npm package and the crates in target/packages/, and check them
  bench [PART]   measure against the speed targets: join, logs, traces, worksheet, recovery, sweep, replication,
                 keys, projects, report, idle, edits, bytes, limits
  verify [PART]  compare with real systems: postgres, rsync, haproxy, nginx; on Spark: hashes, strategies, keys, splits, exports";

fn main() -> Result<()> {
    let shell = Shell::new()?;
    shell.change_dir(root());
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    match arguments.split_first().map(|(command, rest)| (command.as_str(), rest)) {
        Some(("serve", [])) => serve::development(&shell)?,
        Some(("serve", [build])) if build == "release" => serve::release(&shell)?,
        Some(("site", [])) => site::build(&shell)?,
        Some(("build", [])) => both(&shell, site::build, build_command)?,
        Some(("test", filter)) => {
            tools::for_the_tests(&shell)?;
            // The command is tested in its debug build, which checks overflow and shares its code with the tests.
            both(&shell, site::build, |shell| {
                build_checks(shell)?;
                build_node_engine(shell)
            })?;
            // Only the tests that need this trace are marked as ignored.
            let ignored = xtask::swim_log().exists().then_some("--include-ignored");
            cmd!(shell, "cargo test --locked --workspace --no-fail-fast {filter...} -- {ignored...}").run()?;
        }
        Some(("screenshots", [])) => {
            both(&shell, site::build, build_checks)?;
            shell.cmd(xtask::target().join("debug/examples/screenshots")).run()?;
            site::build(&shell)?;
        }
        Some(("package", [])) => {
            both(&shell, site::build, build_command)?;
            package::run(&shell)?;
        }
        Some(("bench", parts)) => {
            // Read first, because the build may replace this program.
            let program = std::env::current_exe()?;
            both(&shell, site::build, build_command)?;
            build_checks(&shell)?;
            bench::run(&shell, &program, parts)?;
        }
        Some((bench::ONE_PART, [part])) => bench::run_part(&shell, part)?,
        Some(("verify", parts)) => verify::run(&shell, parts)?,
        _ => bail!(USAGE),
    }
    Ok(())
}

/// Runs two chores at once, since each ends in a long link on one core.
fn both(
    shell: &Shell,
    first: impl FnOnce(&Shell) -> Result<()>,
    second: impl FnOnce(&Shell) -> Result<()> + Send,
) -> Result<()> {
    let other = shell.clone();
    std::thread::scope(|scope| {
        let second = scope.spawn(move || second(&other));
        first(shell).and(second.join().expect("a chore does not panic"))
    })
}

/// Every chore builds the same targets, because with others cargo would compile the dependencies again with other features.
fn build_checks(shell: &Shell) -> Result<()> {
    Ok(cmd!(shell, "cargo build --locked --workspace --bin drillboard --tests --examples").run()?)
}

fn build_node_engine(shell: &Shell) -> Result<()> {
    let (wasm, folder) = (site::WASM, xtask::node_engine());
    // With the workers, so that core is built once for both.
    cmd!(
        shell,
        "cargo build --locked --package drillboard-worker --package drillboard-js --lib --target {wasm} --profile worker"
    )
    .run()?;
    site::bindings::for_node(&xtask::target().join(wasm).join("worker/drillboard_js.wasm"), &folder)
}

fn build_command(shell: &Shell) -> Result<()> {
    Ok(cmd!(shell, "cargo build --locked --release --package drillboard").run()?)
}
