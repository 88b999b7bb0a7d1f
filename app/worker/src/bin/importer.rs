//! Reads users' files. It is a worker of its own so that its tables of encodings load only when a file is opened,
//! and so that the page can cancel by ending it.

use drillboard_core::base::Job;
use drillboard_core::catalog::lesson::Lesson;
use drillboard_core::catalog::{Exports, address};
use drillboard_core::import::Source;
use drillboard_core::{Document, Problem};
use drillboard_worker::{FromImporter, OpenStudy, Opened, ToImporter, attached_rows, listen, reply};
use js_sys::Uint8Array;
use wasm_bindgen::JsValue;

fn main() {
    listen(|request, contents| match open(request, contents) {
        Ok((opened, rows)) => reply(&opened, rows.as_slice()),
        Err(problem) => reply(&FromImporter::Opened(Err(problem)), &[]),
    });
}

fn open(request: ToImporter, contents: &[JsValue]) -> Result<(FromImporter, Option<JsValue>), Problem> {
    let rows = attached_rows(contents.get(request.names.len()));
    let mut sources = request
        .names
        .into_iter()
        .zip(contents)
        .map(|(name, bytes)| Source::new(name, Uint8Array::new(bytes).to_vec()))
        .collect();
    let scenario = Exports::take_scenario(&mut sources)?;
    if let Some(lesson) =
        scenario.as_ref().filter(|file| sources.is_empty() && Lesson::is_claimed_by(file.folded_text()))
    {
        return Ok((FromImporter::Lesson(address::lesson_fragment(&lesson.to_file())?), None));
    }

    let (target, mut is_merged) = (scenario.is_none().then_some(request.target), false);
    let (mut document, mut imported) = (scenario.unwrap_or(Document::from_folded(request.into, rows)), None);
    if !sources.is_empty() {
        let at_hand = document.parse().map(|root| root.lab()).ok();
        let exports = Exports::new(sources)?;
        let lab = exports.lab(at_hand, &request.options);
        reply(&FromImporter::Found(lab), &[]);
        // Another lab's export starts a scenario of that lab.
        let into = match (at_hand.is_none_or(|at_hand| at_hand == lab).then_some(document), target) {
            (_, Some(OpenStudy::BesideExample)) => None,
            (Some(example), Some(OpenStudy::Example)) => Some(Exports::adopt(&example)?),
            (into, _) => into,
        };
        is_merged = into.is_some() && target == Some(OpenStudy::Study);
        let result =
            exports.import(into, &request.options)?.finish(|share| reply(&FromImporter::Reading(share), &[]))?;
        (document, imported) = (result.0, Some(result.1));
    }
    let opened = Opened { text: document.folded_text().into(), imported, is_merged };
    Ok((FromImporter::Opened(Ok(opened)), document.rows().map(|rows| rows.packed().into())))
}
