//! Reads users' files. It is a worker of its own so that its tables of encodings load only when a file is opened,
//! and so that the page can cancel by ending it.

use std::io::{self, Read, Seek, SeekFrom};

use drillboard_core::base::Job;
use drillboard_core::catalog::lesson::Lesson;
use drillboard_core::catalog::{Exports, address};
use drillboard_core::import::Source;
use drillboard_core::{Document, Problem};
use drillboard_worker::{FromImporter, OpenStudy, Opened, ToImporter, attached_rows, listen, reply};
use js_sys::Uint8Array;
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{Blob, FileReaderSync};

fn main() {
    listen(|request, contents| match open(request, contents) {
        Ok((opened, rows)) => reply(&opened, rows.as_slice()),
        Err(problem) => reply(&FromImporter::Opened(Err(problem)), &[]),
    });
}

fn open(request: ToImporter, contents: &[JsValue]) -> Result<(FromImporter, Option<JsValue>), Problem> {
    let rows = attached_rows(contents.get(request.names.len()));
    let files = request.names.into_iter().zip(contents);
    let sources = files.map(|(name, file)| Source::open(name, BlobReader::new(file.clone().unchecked_into())));
    let mut sources = sources.collect::<Result<_, _>>()?;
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

/// Reads a file of the page's slice by slice, so that a log need not fit in memory.
struct BlobReader {
    blob: Blob,
    position: u64,
    /// The latest slice, and where it starts. An archive is read in many small steps, and each slice is slow to fetch.
    slice: Vec<u8>,
    slice_start: u64,
}

impl BlobReader {
    const SLICE_BYTES: u64 = 1 << 18;

    fn new(blob: Blob) -> Self {
        Self { blob, position: 0, slice: Vec::new(), slice_start: 0 }
    }

    fn fetch(&self) -> Result<Vec<u8>, JsValue> {
        let end = self.position.saturating_add(Self::SLICE_BYTES);
        let slice = self.blob.slice_with_f64_and_f64(self.position as f64, end as f64)?;
        Ok(Uint8Array::new(&FileReaderSync::new()?.read_as_array_buffer(&slice)?.into()).to_vec())
    }
}

impl Read for BlobReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if !(self.slice_start..self.slice_start + self.slice.len() as u64).contains(&self.position) {
            let failed =
                |error: JsValue| io::Error::other(String::from(error.unchecked_into::<js_sys::Error>().message()));
            (self.slice, self.slice_start) = (self.fetch().map_err(failed)?, self.position);
        }
        let count = (&self.slice[(self.position - self.slice_start) as usize..]).read(buffer)?;
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for BlobReader {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(offset) => (self.blob.size() as u64).checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
