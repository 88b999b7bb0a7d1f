//! Reads the logs in `tests/data/spark/`, whole or edited.

mod containers;
mod joins;

use std::io::Read;

use serde_json::Value;

use super::{is_known, read};
use crate::base::{Job, Lang, Script};
use crate::import::{Sample, Source};
use crate::labs::join::observed::ObservedQuery;

const SPLIT: &str = "2-hot-key-aqe.jsonl.gz";

fn bytes(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/tests/data/spark/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn inflate(bytes: Vec<u8>) -> std::io::Result<String> {
    let (mut text, progress) = (String::new(), Default::default());
    Source::new("file", bytes).members()?[0].open(&progress)?.read_to_string(&mut text)?;
    Ok(text)
}

fn text(name: &str) -> String {
    inflate(bytes(name)).unwrap()
}

/// The query and its notes, or the refusal.
fn import(files: &[(&str, &[u8])], wanted: Option<u64>) -> Result<(ObservedQuery, String), String> {
    let sources: Vec<_> = files.iter().map(|(name, bytes)| Source::new(*name, *bytes)).collect();
    assert!(sources.iter().all(|source| is_known(&Sample::of(source))));
    let job = Script::new(move |pace| async move {
        let mut notes = Vec::new();
        let query = read(sources, wanted, &pace, &mut notes).await?;
        Ok((query, notes.iter().map(|note| note.get(Lang::En)).collect::<Vec<_>>().join(" ")))
    });
    job.finish(drop).map_err(|problem| problem.to_string())
}

fn observed(name: &str) -> ObservedQuery {
    import(&[(name, &bytes(name))], None).unwrap().0
}

/// The log with each event replaced by any number of others.
fn edited(log: &str, mut edit: impl FnMut(Value) -> Vec<Value>) -> Vec<u8> {
    let line = |mut event: Value| {
        let name = event.as_object_mut().unwrap().remove("Event").unwrap();
        format!("{{\"Event\":{name},{}\n", &event.to_string()[1..])
    };
    log.lines().flat_map(|line| edit(line.parse().unwrap())).map(line).collect::<String>().into()
}
