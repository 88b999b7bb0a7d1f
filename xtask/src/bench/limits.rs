//! Input past each limit, which must be refused at once in 1 GB of memory, and input at the limit, which must finish.

use std::io::{Cursor, Write};
use std::process::Command;

use anyhow::{Result, ensure};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use flate2::Compression;
use flate2::write::ZlibEncoder;
use xshell::Shell;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::page::{self, Outcome};
use super::{measure, verdict};

const FILE_BYTES: usize = 256_000_000;

/// The words that name the limit, and the command with its input, given how far past the limit they are to be.
type Case = (&'static str, fn(usize) -> Result<(Vec<String>, Vec<u8>)>);

const CASES: [Case; 14] = [
    ("(256 MB) in a file", |past| {
        let (head, row) = ("time,table,bytes\n", format!("0,{},1\n", "t".repeat(95)));
        let rows = row.repeat((FILE_BYTES - head.len()) / row.len() + past);
        Ok((vec!["import".into()], [head, &rows].concat().into()))
    }),
    ("(256 MB) in a file", |past| {
        let (mut packed, scenario) =
            (ZlibEncoder::new(Vec::new(), Compression::fast()), join("cluster.nodes = 256", "1"));
        packed.write_all(&[scenario.as_bytes(), &vec![b' '; FILE_BYTES - scenario.len() + past]].concat())?;
        let word = BASE64_URL_SAFE_NO_PAD.encode(packed.finish()?);
        run(format!("<html><footer data-drillboard-scenario=\"r1:{word}\">"))
    }),
    ("(256 MB) in a file", |past| Ok((vec!["import".into()], workbook(FILE_BYTES + past)?))),
    ("10,000 projects", |past| {
        let rows = (0..10_000 + past).map(|number| format!("0,p{number},t,1\n"));
        Ok((vec!["import".into()], ["time,project,table,bytes\n".into(), rows.collect::<String>()].concat().into()))
    }),
    ("1,000,000 tables", |past| run(table(&format!("partitions = {}", 1_000_000 + past), "1"))),
    ("10,000,000 writes", |past| run(table("writes.every = 1", &(10_000_000 + past).to_string()))),
    ("65,536 nodes", |past| run(join(&format!("cluster.nodes = {}", 65_536 + past), "1000"))),
    ("10,000,000 distinct keys", |past| run(join("cluster.nodes = 256", &(10_000_000 + past).to_string()))),
    ("10,000,000 distinct keys", |past| {
        let rows = (0..10_000_000 + past).map(|number| format!("c{number},2\n"));
        Ok((vec!["import".into()], ["key,count\n".into(), rows.collect::<String>()].concat().into()))
    }),
    ("2,000,000 unfinished", |past| {
        run(system("100000/s", 9 + 2 * past as u32) + "[[service]]\nname = 's1'\nworkers = 1\nwork.fixed = '1 s'")
    }),
    ("2,000,000 unfinished", |past| run(system("100000/s", 19 + 2 * past as u32) + "[[queue]]\nname = 's1'")),
    ("1,000 components", |past| {
        let services = (1..1000 + past).map(|number| format!("[[service]]\nname = 's{number}'\nwork.fixed = 1\n"));
        run(system("1/s", 60) + &services.collect::<String>())
    }),
    ("1,000,000,000 events", |past| {
        run(system("1000000/s", if past > 0 { 1001 } else { 300 }) + "[[cache]]\nname = 's1'")
    }),
    ("100,000 runs", |past| {
        let values = |count: usize| (1..=count).map(|value| value.to_string()).collect::<Vec<_>>().join(",");
        let axes = [format!("--vary=seed={}", values(1000)), format!("--vary=duration={}", values(100 + past))];
        Ok((["sweep".into()].into_iter().chain(axes).collect(), table("", "1").into()))
    }),
];

fn run(scenario: String) -> Result<(Vec<String>, Vec<u8>)> {
    Ok((vec!["run".into()], scenario.into()))
}

/// A write log of one row, with blanks that make it inflate to this size.
fn workbook(bytes: usize) -> Result<Vec<u8>> {
    let row = |cells: [&str; 3]| cells.map(|cell| format!("<c t='str'><v>{cell}</v></c>")).concat();
    let (header, write) = (row(["time", "table", "bytes"]), row(["0", "t", "1"]));
    let link = |kind: &str, target: &str| {
        let kind = format!("http://schemas.openxmlformats.org/officeDocument/2006/relationships/{kind}");
        format!("<Relationships><Relationship Id='a' Type='{kind}' Target='{target}'/></Relationships>")
    };
    let mut parts = [
        (
            "xl/worksheets/a.xml",
            format!("<worksheet><sheetData><row>{header}</row><row>{write}</row></sheetData></worksheet>"),
        ),
        ("xl/workbook.xml", "<workbook><sheets><sheet name='Writes' r:id='a'/></sheets></workbook>".into()),
        ("xl/_rels/workbook.xml.rels", link("worksheet", "worksheets/a.xml")),
        ("_rels/.rels", link("officeDocument", "xl/workbook.xml")),
    ];
    let blanks = " ".repeat(bytes - parts.iter().map(|part| part.1.len()).sum::<usize>());
    parts[0].1.insert_str(0, &blanks);
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in parts {
        archive.start_file(name, SimpleFileOptions::default())?;
        archive.write_all(text.as_bytes())?;
    }
    Ok(archive.finish()?.into_inner())
}

fn table(fields: &str, duration: &str) -> String {
    format!(
        "format = 1\nkind = 'replication'\nduration = {duration}\nlink.bandwidth = '1 GB/s'\n\
         [[project]]\nname = 'p'\nenable_event = true\n[[project.table]]\nname = 't'\nsize = '1 MB'\n{fields}"
    )
}

fn join(fields: &str, keys: &str) -> String {
    let side = format!("{{ key_type = 'int', tail = {{ rows = {keys}, distinct = {keys} }} }}");
    format!("format = 1\nkind = 'join'\nleft = {side}\nright = {side}\n{fields}\n")
}

fn system(rate: &str, seconds: u32) -> String {
    format!(
        "format = 1\nkind = 'recovery'\nduration = {seconds}\nclient = [{{ name = 'u', rate = '{rate}', call = [{{ to = 's1' }}] }}]\n"
    )
}

pub fn check(shell: &Shell) -> Result<()> {
    let folder = shell.create_temp_dir()?;
    let [input, output, errors] = ["input", "output", "errors"].map(|name| folder.path().join(name));
    println!("Limits: refused past each in 1 GB of address space, within 1 s; then run at it");
    println!("  The first three are a CSV file, the link in a report, and a workbook.");
    for (words, case) in CASES {
        let attempt = |past, cap: &str, status| {
            let (arguments, file) = case(past)?;
            shell.write_file(&input, file)?;
            let mut command = Command::new("sh");
            command.args(["-c", &format!("ulimit -v {cap}; exec \"$@\""), "sh"]).arg(xtask::drillboard("release"));
            command.args(&arguments).arg(&input).stderr(std::fs::File::create(&errors)?);
            let native = measure(&mut command, &output, status)?;
            anyhow::Ok((native, (arguments[0] != "sweep").then(|| page::outcome(shell, &input)).transpose()?))
        };
        let ((refusal, _), refused) = attempt(1, "976562", 2)?;
        let said = shell.read_file(&errors)?;
        ensure!(said.contains(words), "the refusal does not name {words}: {said}");
        let ((seconds, megabytes), ran) = attempt(0, "unlimited", 0)?;
        println!(
            "  {words:26} refused in {refusal:.2} s: {}; at it {seconds:.1} s, {megabytes:.0} MB",
            verdict(refusal <= 1.0)
        );
        refused.zip(ran).inspect(|(refused, ran)| judge_page(words, refused, ran));
    }
    Ok(())
}

fn judge_page(words: &str, refused: &Outcome, ran: &Outcome) {
    let names_limit = refused.refusal.as_ref().is_some_and(|said| said.contains(words));
    println!(
        "  {:26} refused in {:.2} s: {}; at it {:.1} s, {:.0} MB: {}",
        "  in Chromium",
        refused.seconds,
        verdict(names_limit && refused.seconds <= 1.0),
        ran.seconds,
        ran.megabytes,
        verdict(ran.refusal.is_none())
    );
    let unexpected = [refused.refusal.as_ref().filter(|_| !names_limit), ran.refusal.as_ref()];
    unexpected.into_iter().flatten().for_each(|said| println!("    It said: {}", said.replace('\n', " ")));
}
