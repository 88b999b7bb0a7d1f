//! Core for JavaScript. Options, results and errors cross as JSON, and `package/index.js` makes objects of them.

use drillboard_core::base::{Job, Message};
use drillboard_core::catalog::{Exports, ImportOptions, Run};
use drillboard_core::import::Source;
use drillboard_core::import::table::{DateOrder, TimeOptions};
use drillboard_core::lab::Plan;
use drillboard_core::labs::join::{KeyOptions, Shape, Side};
use drillboard_core::labs::recovery::TraceOptions;
use drillboard_core::{Document, Lang, Problem};
use serde::Deserialize;
use serde_json::json;
use wasm_bindgen::prelude::*;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Options {
    lang: Lang,
    set: Vec<String>,
    time_zone: Option<String>,
    date_order: Option<DateOrder>,
    side: Option<Side>,
    column: Option<String>,
    rows: Option<String>,
    key_type: Option<String>,
    query: Option<u64>,
    join: Option<u32>,
    sampling: Option<String>,
    r#as: Option<Shape>,
}

#[wasm_bindgen]
pub fn run(scenario: &[u8], options: &str) -> Result<String, String> {
    answer(options, |options| Ok(drillboard_core::run(&options.open(scenario)?)?.to_json(options.lang)))
}

#[wasm_bindgen]
pub fn plan(scenario: &[u8], options: &str) -> Result<String, String> {
    answer(options, |options| {
        let (report, plan) = Plan::of(&options.open(scenario)?).finish(drop)?;
        Ok(plan.to_json(report, options.lang))
    })
}

#[wasm_bindgen]
pub struct File(Source);

#[wasm_bindgen]
impl File {
    #[wasm_bindgen(constructor)]
    pub fn new(name: String, bytes: Vec<u8>) -> Self {
        Self(Source::new(name, bytes))
    }
}

#[wasm_bindgen(js_name = importFiles)]
pub fn import_files(files: Vec<File>, into: Option<Vec<u8>>, options: &str) -> Result<String, String> {
    answer(options, |options| {
        let Options { lang, set, time_zone, date_order, side, column, rows, key_type, r#as, query, join, sampling } =
            options;
        let reading = ImportOptions {
            times: TimeOptions { zone: time_zone, date_order },
            keys: KeyOptions { side, column, rows, shape: r#as, key_type, query, join },
            traces: TraceOptions { sampling },
        };
        let exports = Exports::new(files.into_iter().map(|file| file.0).collect())?;
        let into = into.as_deref().map(Document::from_bytes).transpose()?;
        let (mut document, imported) = exports.import(into, &reading)?.finish(drop)?;
        if !set.is_empty() {
            set.iter().try_for_each(|change| document.set(change))?;
            Run::new(&document)?;
        }
        let words = |messages: &[Message]| messages.iter().map(|message| message.get(lang)).collect::<Vec<_>>();
        let result = json!({
            "scenario": document.to_file(),
            "rowsUsed": imported.rows_used,
            "rowsSkipped": imported.rows_skipped,
            "notes": words(&imported.notes),
            "questions": words(&imported.questions),
        });
        Ok(result.to_string())
    })
}

impl Options {
    fn open(&self, scenario: &[u8]) -> Result<Document, Problem> {
        let mut document = Document::from_bytes(scenario)?;
        self.set.iter().try_for_each(|change| document.set(change))?;
        Ok(document)
    }
}

fn answer(options: &str, work: impl FnOnce(Options) -> Result<String, Problem>) -> Result<String, String> {
    let options: Options = serde_json::from_str(options)
        .map_err(|error| json!({ "message": format!("The options are wrong: {error}") }).to_string())?;
    let lang = options.lang;
    work(options).map_err(|problem| {
        let hint = problem.hint.as_ref().map(|hint| hint.get(lang));
        json!({ "message": problem.describe(lang), "field": problem.field(), "line": problem.line(), "hint": hint })
            .to_string()
    })
}
