//! `drillboard.html`: the same page, with every file inside it.

use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::read::GzEncoder;
use serde_json::json;
use xshell::Shell;
use xtask::release::{self, ASSETS};

const POLICY: &str = "default-src 'none'; script-src 'unsafe-inline' 'wasm-unsafe-eval' data:; worker-src blob:; \
    connect-src data:; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'";

pub fn write(shell: &Shell, dist: &Path) -> Result<()> {
    let (index, assets) = (shell.read_file(dist.join("index.html"))?, dist.join(ASSETS));
    let (mut inlined, mut modules) = (json!({ "packed": {}, "workers": {} }), json!({}));
    for (name, path) in release::files(&assets)? {
        match name.rsplit_once('.').context("a file has no extension")? {
            (worker, _) if super::is_worker(&name) => inlined["workers"][worker] = shell.read_file(path)?.into(),
            // A module in a data address can import only by the names in the map, and has no base for other addresses.
            (_, "js") => {
                let text = shell.read_file(path)?.replace("import.meta.url", "'inlined:/'");
                let text = text.replace("from \"./", "from \"");
                modules[&name] = data("text/javascript", &text).into();
            }
            (_, "css" | "svg") => {}
            _ => {
                let mut packed = Vec::new();
                GzEncoder::new(std::fs::File::open(path)?, Compression::default()).read_to_end(&mut packed)?;
                inlined["packed"][&name] = BASE64_STANDARD.encode(packed).into();
            }
        }
    }
    // The order of the style sheets matters, and is the page's.
    let sheets = index.split(['"', '/']).filter(|name| name.ends_with(".css"));
    let styles = sheets.map(|name| shell.read_file(assets.join(name))).collect::<Result<String, _>>()?;
    let (icon, imports) =
        (data("image/svg+xml", &shell.read_file(assets.join("icon.svg"))?), json!({ "imports": modules }));
    let (inlined, serve) = (inlined.to_string().replace('<', "\\u003c"), super::script(shell, "single-file.js")?);
    let body = index.split_once("<body>").context("the page has no body")?.1;
    let page = format!(
        r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Drillboard</title>
<link rel="icon" href="{icon}">
<style>{styles}</style>
<script>const INLINED = {inlined};
{serve}</script>
<script type="importmap">{imports}</script>
<script type="module">import "boot.js";</script>
</head>
<body>{body}"#
    );
    Ok(shell.write_file(dist.join("drillboard.html"), page)?)
}

fn data(kind: &str, text: &str) -> String {
    format!("data:{kind};base64,{}", BASE64_STANDARD.encode(text))
}
