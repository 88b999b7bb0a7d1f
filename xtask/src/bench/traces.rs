//! A million spans in each format, made by repeating the real traces of the shop.

use std::fs::File;
use std::io::Write;
use std::process::Command;

use anyhow::{Result, ensure};
use xshell::Shell;

use super::{measure, verdict};
use crate::traces::{self, Format};

const SPANS: usize = 1_000_000;
const ROUNDS: usize = 3;
/// Every time in the traces begins with these digits, which count thousands of seconds.
const EPOCH: usize = 1_798_540;

pub fn run(shell: &Shell) -> Result<()> {
    let (spans, formats) = traces::of_shop()?;
    let (copies, folder) = (SPANS.div_ceil(spans), shell.create_temp_dir()?);
    let (file, notes) = (folder.path().join("traces"), folder.path().join("notes"));
    println!("Traces: {} spans, best of {ROUNDS}", copies * spans);
    for Format { name: format, part, frame: [before, between, after] } in formats {
        let mut output = File::create(&file)?;
        for copy in 0..copies {
            write!(output, "{}{}", if copy == 0 { before } else { between }, renumbered(&part, copy))?;
        }
        write!(output, "{after}")?;
        let (mut seconds, mut megabytes) = (f64::INFINITY, 0.0_f64);
        for _ in 0..ROUNDS {
            let mut command = Command::new(xtask::drillboard("release"));
            command.args(["import", "--lang", "en"]).arg(&file).stderr(File::create(&notes)?);
            let run = measure(&mut command, &file.with_extension("toml"), 0)?;
            (seconds, megabytes) = (seconds.min(run.0), megabytes.max(run.1));
        }
        let notes = std::fs::read_to_string(&notes)?;
        ensure!(!notes.contains("Left out"), "the import did not use every span: {notes}");
        let (size, verdict) = (file.metadata()?.len() / 1_000_000, verdict(seconds <= 5.0 && megabytes <= 400.0));
        println!("  {format:6} of {size:3} MB  {seconds:.2} s  {megabytes:4.0} MB; target 5 s and 400 MB: {verdict}");
    }
    Ok(())
}

/// Gives a copy its own traces, at a later time.
fn renumbered(text: &str, copy: usize) -> String {
    let with_ids = ["\"traceId\":\"", "\"traceID\":\""].iter().fold(text.to_owned(), |text, key| {
        let mut parts = text.split(key);
        let first = parts.next().unwrap_or_default().to_owned();
        parts.fold(first, |whole, part| whole + key + &format!("{copy:04x}") + &part[4..])
    });
    ["Nano\":\"", "\"startTime\":", "\"timestamp\":"]
        .iter()
        .fold(with_ids, |text, key| text.replace(&format!("{key}{EPOCH}"), &format!("{key}{}", EPOCH + copy)))
}
