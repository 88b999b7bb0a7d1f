//! Everything that reads users' text, on seeded mutations of real files. Any answer will do, but no panic.
//! `FUZZ_ROUNDS=100000 cargo test -p drillboard-core --test fuzz` goes on for longer.

#[path = "recovery/traces_support.rs"]
#[allow(dead_code, reason = "the recovery lab's tests use the rest")]
mod traces_support;

use std::path::Path;

use drillboard_core::base::{Job, Step};
use drillboard_core::catalog::lesson::Lesson;
use drillboard_core::catalog::{Exports, ImportOptions, Lab, Run, address};
use drillboard_core::import::Source;
use drillboard_core::lab::{Example, Plan};
use drillboard_core::scenario::{Parameter, Root};
use drillboard_core::{Document, Lang, Problem};
use fastrand::Rng;

#[rustfmt::skip]
const TOKENS: &[&str] = &[
    "0", "1", "2", "-1", "0.5", "1e-9", "1e18", "1e308", "nan", "inf", "4294967296", "18446744073709551615", "99999999999999999999999",
    "ns", "ms", "d", "EB", "Tbit", "bit", "%", "true", "none", "NULL", "24:00", "9999-12-31", "1970-01-01T00:00:00+99:99", "\\N",
    "", " ", "\n", "\r", "\t", "\0", "\"", "'", "\\", ",", ".", ";", ":", "=", "|", "+", "-", "{", "}", "[", "]", "(", ")", "**",
    "杭州", "é", "１", "\u{feff}", "\u{1f4a5}", "-[ RECORD 1 ]-", "{\"a\\\"\",NULL}",
];

/// Changes a few words, characters or lines. Half of the changes are to numbers, so that the text often stays valid.
fn mutate(random: &mut Rng, text: &str) -> String {
    let mut text = text.to_owned();
    for _ in 0..random.usize(1..4) {
        let is_number = random.bool();
        let starts: Vec<_> =
            text.char_indices().filter(|(_, c)| !is_number || c.is_ascii_digit()).map(|at| at.0).collect();
        let Some(at) = random.choice(starts) else { continue };
        let end = |stop: fn(char) -> bool| text[at..].find(stop).map_or(text.len(), |length| at + length);
        let (number, word, line) = (end(|c| !c.is_ascii_digit()), end(|c| !c.is_alphanumeric()), end(|c| c == '\n'));
        let token = TOKENS[random.usize(..TOKENS.len())];
        match random.u8(..12) {
            _ if is_number => text.replace_range(at..number, TOKENS[random.usize(..13)]),
            0 => text.truncate(at),
            1 => text.insert_str(at, &token.repeat(2000)),
            2 | 3 => text.insert_str(line, &format!("\n{}", text[..line].rsplit('\n').next().unwrap())),
            4 | 5 => text.replace_range(text[..at].rfind('\n').unwrap_or(0)..line, ""),
            6..9 => text.insert_str(at, token),
            _ => text.replace_range(at..word, token),
        }
    }
    text
}

/// Gives `read` so many times the usual number of mutations, and names those that panic.
fn fuzz(corpus: &[String], weight: f64, read: impl Fn(&str, &mut Rng) -> Result<(), Problem>) {
    let rounds = std::env::var("FUZZ_ROUNDS").map_or(300.0, |rounds| rounds.parse().unwrap()) * weight;
    let (mut panics, mut accepted) = (Vec::new(), 0);
    for seed in 0..rounds as u64 {
        let random = &mut Rng::with_seed(seed);
        let text = mutate(random, &corpus[seed as usize % corpus.len()]);
        match std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| read(&text, random))) {
            Ok(Ok(())) => accepted += 1,
            Ok(Err(problem)) => assert!(!problem.describe(Lang::Zh).is_empty()),
            Err(_) => panics.push(format!("seed {seed}:\n{text}")),
        }
    }
    assert!(panics.is_empty(), "{} panics. The first:\n{}", panics.len(), panics[0]);
    assert!(
        accepted > 0 && f64::from(accepted) < rounds,
        "the mutations must be of both kinds: {accepted} of {rounds}"
    );
}

/// A long job is dropped, as the page would cancel it.
fn briefly<J: Job>(mut job: J) -> Result<Option<J::Output>, Problem> {
    for _ in 0..100 {
        if let Step::Done(output) = job.advance(2000)? {
            return Ok(Some(output));
        }
    }
    Ok(None)
}

fn run(document: &Document) -> Result<(), Problem> {
    briefly(Run::new(document)?)?.inspect(|report| drop(report.to_json(Lang::Zh)));
    Ok(())
}

fn files(folder: &str) -> Vec<String> {
    let entries = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder).read_dir().unwrap();
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_none_or(|ending| ending != "gz"));
    paths.sort();
    paths.iter().map(|path| std::fs::read_to_string(path).unwrap()).collect()
}

#[test]
fn scenarios() {
    fuzz(&files("data/examples"), 1.0, |text, _| run(&Document::new(text)));
}

#[test]
fn plans() {
    let with_goals = files("data/examples").into_iter().filter(|file| !file.contains("\"recovery\""));
    fuzz(&with_goals.collect::<Vec<_>>(), 0.1, |text, _| briefly(Plan::of(&Document::new(text))).map(drop));
}

/// Quantities and paths, as `--set` and the form take them.
#[test]
fn changes() {
    let parameters = |example: &Example| Parameter::all(&Root::parse(example.file).unwrap());
    let mut corpus = Vec::new();
    for example in Lab::ALL.map(|lab| &lab.examples()[0]) {
        let root = Root::parse(example.file).unwrap();
        let change = |it: Parameter| format!("{}={}", it.path, it.suggestion(&root).split(", ").next().unwrap());
        corpus.extend(parameters(example).into_iter().map(change));
    }
    fuzz(&corpus, 1.0, |change, _| {
        let changed = Lab::ALL.map(|lab| {
            let mut document = Document::new(lab.examples()[0].file);
            document.set(change).map(|()| document)
        });
        run(&changed.into_iter().reduce(Result::or).unwrap()?)
    });
}

/// CSV, `psql`'s three shapes with their array literals, times, and pasted settings.
#[test]
fn exports() {
    let mut corpus = [files("../public/samples"), files("../tests/cases/exports")].concat();
    corpus.iter_mut().for_each(|file| *file = file.split_inclusive('\n').take(40).collect());
    fuzz(&corpus, 2.0, |text, random| {
        let mut options = ImportOptions::default();
        if text.contains("most_common") {
            (options.keys.column, options.keys.rows) = (Some("branch".into()), Some("20000".into()));
        }
        let mut bytes = text.as_bytes().to_vec();
        bytes.extend((random.u8(..10) == 0).then(|| random.u8(..)));
        let import = Exports::new(vec![Source::new("export", bytes)])?.import(None, &options)?;
        briefly(import)?.map_or(Ok(()), |(document, _)| run(&Document::new(&document.to_file())))
    });
}

/// Log streams' rates, in each shape and with each kind of value.
#[test]
fn rates() {
    let corpus = [
        "time,bytes\n0,100\n300,200\n900,\n1200,50\n90000,7\n",
        "sep=,\n\"Time\",\"订单库\",\"ledger\"\n1772323200000,1.2 MiB/s,800 kb/s\n1772323260000,2 MB/s,undefined\n",
        "Id,m1\nLabel,TransactionLogsGeneration\n2026/03/01 00:00:00,1.5\n2026/03/01 00:05:00,2\n",
        "time,stream,bytes_total\n0,a,10\n0,b,5\n60,a,70\n60,b,9\n120,a,90\n180,a,3\n",
        "time,lsn\n2026-03-01 00:00:00+08,0/16B3748\n2026-03-02 00:01:00+08,1/0\n",
        "completion_time,blocks,block_size\n01-MAR-2026 00:10:00,9,512\n01-MAR-2026 00:17:00,8,512\n",
        "单位：MB/秒\n日期,hour,\"increase(a_bytes_total{db=\"\"x\"\"}[5m])\",b\n2026-03-01,1,2,3\n2026-03-01,2,4,5\n",
    ];
    fuzz(&corpus.map(String::from), 1.0, |text, _| {
        let source = Source::new("rates.csv", text);
        let import = Exports::new(vec![source])?.import(None, &ImportOptions::default())?;
        let Some((document, _)) = briefly(import)? else { return Ok(()) };
        run(&Document::new(&document.to_file())).map_err(|problem| panic!("the import cannot be run: {problem}"))
    });
}

/// GaussDB's plans in each format, and the definitions of their tables.
#[test]
fn query_plans_and_ddl() {
    let corpus = [
        include_str!("data/plan-normal.txt"),
        include_str!("data/plan-analyze.txt"),
        include_str!("data/rlbt-char-varchar.txt"),
        include_str!("../../public/samples/nightly_plan.txt"),
        include_str!("../../public/samples/nightly_ddl.sql"),
        "|CREATE TABLE `db`.t (\\n a MAP<STRING, INT>,\\n b STRING COMMENT 'x\\'')\\nCLUSTERED BY (b)\\nINTO 8 BUCKETS|",
        "\"CREATE FUNCTION f() AS $a$ ; $a$;\nCOPY t FROM stdin;\n\\.\nCREATE TABLE \"\"表\"\" (a NUMBER(*,0) UNIQUE);\"",
    ];
    fuzz(&corpus.map(String::from), 1.0, |text, _| {
        let source = Source::new("plan.txt", text);
        briefly(Exports::new(vec![source])?.import(None, &ImportOptions::default())?).map(drop)
    });
}

/// Whatever is imported must run.
fn import_and_run(bytes: &[u8], into: Option<Document>) -> Result<(), Problem> {
    let import = Exports::new(vec![Source::new("file", bytes)])?.import(into, &ImportOptions::default())?;
    let Some((document, _)) = briefly(import)? else { return Ok(()) };
    Run::new(&document).map(drop).map_err(|problem| panic!("the import cannot be run: {problem}"))
}

/// Spans in each format, and the bytes of a compressed file.
#[test]
fn traces() {
    use traces_support::{SHOP, call, jaeger, otlp, query, server, span, zipkin};
    let message = |service, kind| span(service, kind, "send", 30, 35).tag("messaging.destination.name", "jobs");
    let trace = server("web", "POST /a/{id}", 0, 90).tag("w3c.tracestate", "ot=th:8").with([
        call("web", server("api", "GET /b", 2, 10).failing(true)),
        call("web", server("api", "GET /b", 15, 25).with([query("api", "redis", "GET k", 16, 18)])),
        query("web", "mysql", "INSERT INTO t", 14, 28).tag("server.address", "db1"),
        message("web", "producer").with([message("mail", "consumer")]),
    ]);
    let traces = vec![trace; 3];
    let corpus = [otlp(&traces), jaeger(&traces), zipkin(&traces, true)].map(|text| text.replace("},{", "},\n{"));
    fuzz(&corpus, 3.0, |text, _| import_and_run(text.as_bytes(), None));
    fuzz(&[String::new()], 0.1, |_, random| {
        let mut bytes = SHOP.to_vec();
        // The first bytes of gzip's header hold a time, which nothing checks.
        let at = if random.bool() { random.usize(4..8) } else { random.usize(..bytes.len()) };
        bytes[at] = random.u8(..);
        import_and_run(&bytes, None)
    });
}

#[test]
fn manifests() {
    let shop = traces_support::import(&[("shop", traces_support::SHOP)], None, None).unwrap().document;
    let yaml = include_str!("../../public/samples/shop.k8s.yaml");
    let list = r#"{"apiVersion": "v1", "kind": "List", "items": [{"kind": "Deployment", "metadata": {"name": "orders"},
        "spec": {"replicas": 2, "template": {"spec": {"containers": [{"args": ["gunicorn", "-w", "8"]}]}}}}]}"#;
    let aliased = yaml.replacen("labels: {", "labels: &labels {", 1).replacen(
        "  matchLabels: { app: catalog }",
        "  <<: *labels",
        1,
    );
    fuzz(&[yaml.into(), list.into(), aliased], 1.0, |text, _| import_and_run(text.as_bytes(), Some(shop.clone())));
}

#[test]
fn links() {
    let scenarios = Example::all().take(3).map(|example| address::fragment(example.file, None).unwrap());
    let lessons =
        [address::lesson_fragment(Lesson::BUILT_IN[0].1).unwrap() + ".2", "L3.2".into(), "example=shop".into()];
    fuzz(&scenarios.chain(lessons).collect::<Vec<_>>(), 2.0, |fragment, _| match address::lesson_step(fragment) {
        Some((lesson, _)) => address::lesson(&lesson).map(drop),
        None => address::open(fragment).map(drop),
    });
}

#[test]
fn lessons() {
    fuzz(&files("data/lessons"), 0.2, |text, _| briefly(Lesson::rehearse(text)).map(drop));
}

#[test]
fn deep_nesting_is_refused() {
    let (head, depth) = ("format = 1\nkind = 'join'\n", 100_000);
    for text in [
        format!("x = {}", "[".repeat(depth)),
        format!("x = {}", "{ x = ".repeat(depth)),
        format!("{}x = 1", "x.".repeat(depth)),
    ] {
        assert!(run(&Document::new(&format!("{head}{text}"))).is_err());
        assert!(Document::new(head).set(&format!("left.keys={text}")).is_err());
    }
    assert!(Document::new(head).set(&format!("{}x=1", "left.".repeat(depth))).is_err());
}

/// A Spark event log's text, and the bytes of each way to compress it.
#[test]
fn event_logs() {
    let file = |name: &str| std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/spark").join(name));
    let import = |bytes: Vec<u8>| {
        let exports = Exports::new(vec![Source::new("app.inprogress", bytes)])?;
        briefly(exports.import(None, &ImportOptions::default())?).map(drop)
    };
    let many = std::io::read_to_string(flate2::read::GzDecoder::new(&file("many-4.3.jsonl.gz").unwrap()[..])).unwrap();
    let start = r#"{"Event":"org.apache.spark.sql.execution.ui.SparkListenerSQLExecutionStart""#;
    let queries: Vec<_> = many.split(start).skip(1).map(|query| [start, query].concat()).collect();
    fuzz(&queries, 1.0, |text, _| import(text.into()));

    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    archive.start_file("app", zip::write::SimpleFileOptions::default()).unwrap();
    std::io::Write::write_all(&mut archive, queries[0].as_bytes()).unwrap();
    let names = ["events.lz4", "events.snappy", "events.zstd", "5-no-skew.jsonl.gz"];
    let mut packed = names.map(|name| file(name).unwrap()).to_vec();
    packed.push(archive.finish().unwrap().into_inner());
    fuzz(&[String::new()], 1.0, |_, random| {
        let mut bytes = random.choice(&packed).unwrap().clone();
        let at = random.usize(..bytes.len());
        if random.bool() {
            bytes[at] = random.u8(..)
        } else {
            bytes.truncate(at)
        }
        import(bytes)
    });
}
