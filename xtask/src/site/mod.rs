//! Builds `dist/`, and the development build that stands in for it.

pub mod bindings;
pub mod development;
mod manual;
mod page;
mod single_file;
mod workers;

use std::path::Path;

use anyhow::Result;
use xshell::{Shell, cmd};
use xtask::release::{self, ASSETS};
use xtask::root;

use crate::{both, tools};

pub const WASM: &str = "wasm32-unknown-unknown";

pub fn build(shell: &Shell) -> Result<()> {
    tools::for_the_site(shell)?;
    // Trunk reads NO_COLOR as true or false, and refuses the usual 1.
    cmd!(shell, "trunk build").env_remove("NO_COLOR").run()?;
    let dist = root().join("dist");
    let assets = dist.join(ASSETS);
    join_styles(shell, &dist)?;
    let (small, quick) = workers::NAMES.split_at(2);
    let simulators = |shell: &Shell| {
        both(
            shell,
            |shell| workers::build(shell, small, "first-worker", &assets),
            |shell| workers::build(shell, quick, "worker", &assets),
        )
    };
    both(shell, |shell| page::build(shell, &assets), simulators)?;
    compact(shell, &assets)?;
    manual::write(shell, &assets)?;
    single_file::write(shell, &dist)?;
    release::seal(&dist, ASSETS)
}

/// One style sheet compresses better than many, and needs one request.
fn join_styles(shell: &Shell, dist: &Path) -> Result<()> {
    let (mut page, mut styles) = (String::new(), String::new());
    for line in shell.read_file(dist.join("index.html"))?.split_inclusive('\n') {
        let Some(sheet) = line.split('"').find(|word| word.ends_with(".css")) else {
            page.push_str(line);
            continue;
        };
        if styles.is_empty() {
            page.push_str(&line.replace(sheet, &format!("./{ASSETS}/styles.css")));
        }
        styles.push_str(&shell.read_file(dist.join(sheet))?);
        shell.remove_path(dist.join(sheet))?;
    }
    shell.write_file(dist.join(ASSETS).join("styles.css"), styles)?;
    Ok(shell.write_file(dist.join("index.html"), page)?)
}

/// A first visit waits for the styles and the bindings, so they lose their indentation, and the styles their comments.
fn compact(shell: &Shell, assets: &Path) -> Result<()> {
    for (name, path) in release::files(assets)? {
        let text = match name.as_str() {
            "styles.css" => {
                let styles = shell.read_file(&path)?;
                styles.split("/*").map(|part| part.split_once("*/").map_or(part, |(_, rules)| rules)).collect()
            }
            _ if name == "page.js" || is_worker(&name) => shell.read_file(&path)?,
            _ => continue,
        };
        let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
        shell.write_file(&path, lines.flat_map(|line| [line, "\n"]).collect::<String>())?;
    }
    Ok(())
}

fn is_worker(name: &str) -> bool {
    name.starts_with("drillboard-") && name.ends_with(".js")
}

fn script(shell: &Shell, name: &str) -> Result<String> {
    Ok(shell.read_file(Path::new("public/scripts").join(name))?)
}
