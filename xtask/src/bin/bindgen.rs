//! The part of wasm-bindgen's command that wasm-pack calls. It uses the library, which `Cargo.lock` keeps at the right
//! version, so nothing has to be installed.

use anyhow::{Context, Result};
use wasm_bindgen_cli_support::Bindgen;

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    if arguments == ["--version"] {
        let lock = std::fs::read_to_string(xtask::root().join("Cargo.lock"))?;
        let mut entry = lock.lines().skip_while(|line| *line != "name = \"wasm-bindgen\"");
        let version = entry.nth(1).and_then(|line| line.split('"').nth(1));
        println!("wasm-bindgen {}", version.context("Cargo.lock has no wasm-bindgen")?);
        return Ok(());
    }
    let after = |flag: &str| arguments.iter().skip_while(|it| *it != flag).nth(1).context(format!("{flag} is missing"));
    let wasm = arguments.iter().find(|it| it.ends_with(".wasm")).context("no module is given")?;
    let mut bindgen = Bindgen::new();
    bindgen.input_path(wasm).web(true)?.typescript(true).omit_default_module_path(false);
    bindgen.out_name(after("--out-name")?).generate(after("--out-dir")?)
}
