//! Imported data, stored as one word in a scenario file. This is a stored format.
//!
//! The word is `packed-rows-2:` and then named datasets, each as `NAME.VERSION.DATA`, with commas between and a full
//! stop after the last. The data is base64 of deflated postcard. In `packed-rows-1:`, one such block holds everything, with no names.
//!
//! In memory the word is folded to `folded-rows:ID`. That needs no parsing, so a file with a mistake elsewhere folds too.

use std::any::Any;
use std::sync::{Arc, OnceLock};

use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh64::xxh64;

use crate::base::limits::FILE_BYTES;
use crate::base::{Problem, packing};

const PACKED: &str = "packed-rows-";
const FOLDED: &str = "folded-rows:";

/// All that one lab keeps of its imports.
pub(crate) trait Datasets: Sized + Send + Sync + 'static {
    fn write(&self, writer: &mut DatasetWriter) -> Result<(), Problem>;

    fn read(reader: &mut DatasetReader) -> Result<Self, Problem>;

    /// Migrates the single block of `packed-rows-1`.
    fn from_single_block(postcard: &[u8]) -> postcard::Result<Self>;

    /// Anyone can write a file, so its sizes and indices are not trusted until they pass here.
    fn check(&self) -> Result<(), Problem>;
}

pub(crate) struct DatasetWriter(Vec<String>);

impl DatasetWriter {
    pub fn put(&mut self, name: &str, version: u32, data: &impl Serialize) -> Result<(), Problem> {
        let bytes = postcard::to_allocvec(data).expect("datasets are plain data");
        // More than this could not be unpacked.
        FILE_BYTES.check(bytes.len() as f64)?;
        self.0.push(format!("{name}.{version}.{}", packing::pack(&bytes)));
        Ok(())
    }
}

pub(crate) struct DatasetReader<'a>(Vec<&'a str>);

impl DatasetReader<'_> {
    /// Gives `None` if the file has no such version of the dataset.
    pub fn take<T: DeserializeOwned>(&mut self, name: &str, version: u32) -> Result<Option<T>, Problem> {
        let label = format!("{name}.{version}.");
        let Some(index) = self.0.iter().position(|dataset| dataset.starts_with(&label)) else { return Ok(None) };
        let bytes = packing::unpack(&self.0.remove(index)[label.len()..], Rows::damaged)?;
        postcard::from_bytes(&bytes).map(Some).map_err(|_| Rows::damaged())
    }

    pub fn require<T: DeserializeOwned>(&mut self, name: &str, version: u32) -> Result<T, Problem> {
        self.take(name, version)?.ok_or_else(|| self.refusal())
    }

    /// A whole dataset that is left over is one that this release does not know.
    fn refusal(&self) -> Problem {
        if self.0.iter().any(|dataset| dataset.matches('.').count() == 2) { Rows::too_new() } else { Rows::damaged() }
    }
}

/// The packed word.
#[derive(Debug)]
pub struct Rows {
    packed: String,
    id: String,
    unpacked: OnceLock<Arc<dyn Any + Send + Sync>>,
}

impl Rows {
    pub fn new(packed: String) -> Self {
        Self { id: format!("{:016x}", xxh64(packed.as_bytes(), 0)), packed, unpacked: OnceLock::new() }
    }

    pub(crate) fn pack(datasets: impl Datasets) -> Result<Self, Problem> {
        let mut writer = DatasetWriter(Vec::new());
        datasets.write(&mut writer)?;
        // The full stop ends the word, so that one cut off between two datasets is known to be damaged.
        let packed = format!("{PACKED}2:{}.", writer.0.join(","));
        Ok(Self { unpacked: OnceLock::from(Arc::new(datasets) as Arc<_>), ..Self::new(packed) })
    }

    /// Names the content, so a front end can keep each word once.
    pub fn id(&self) -> &str {
        &self.id
    }

    pub fn packed(&self) -> &str {
        &self.packed
    }

    pub(super) fn reference(&self) -> String {
        format!("{FOLDED}{}", self.id)
    }

    /// Unpacks the datasets at the first call, and keeps them.
    pub(super) fn unpack<T: Datasets>(&self) -> Result<Arc<T>, Problem> {
        if self.unpacked.get().is_none() {
            let datasets: T = self.read()?;
            self.unpacked.get_or_init(|| Arc::new(datasets));
        }
        let datasets = self.unpacked.get().and_then(|datasets| Arc::clone(datasets).downcast::<T>().ok());
        datasets.ok_or_else(Self::damaged).and_then(|datasets| datasets.check().map(|()| datasets))
    }

    fn read<T: Datasets>(&self) -> Result<T, Problem> {
        match self.packed.trim_start_matches(PACKED).split_once(':').ok_or_else(Self::damaged)? {
            ("1", block) => T::from_single_block(&packing::unpack(block, Self::damaged)?).map_err(|_| Self::damaged()),
            ("2", list) => {
                let list = list.strip_suffix('.').ok_or_else(Self::damaged)?;
                let mut reader = DatasetReader(list.split_terminator(',').collect());
                let datasets = T::read(&mut reader)?;
                // A result that left a dataset out would look complete.
                if reader.0.is_empty() { Ok(datasets) } else { Err(reader.refusal()) }
            }
            _ => Err(Self::too_new()),
        }
    }

    fn too_new() -> Problem {
        problem!(
            "The imported rows were saved by a newer Drillboard, or for another lab.",
            "导入的数据行由更新版本的 Drillboard 保存，或属于其他实验室。"
        )
        .hint(say!("Open the scenario where it was saved.", "请在保存它的版本中打开。"))
    }

    pub(crate) fn damaged() -> Problem {
        problem!("The imported rows are missing or damaged.", "导入的数据行缺失或已损坏。").hint(say!(
            "Open the scenario as it was saved, or import the file again.",
            "请打开保存下来的完整场景文件，或重新导入原文件。"
        ))
    }

    /// Takes the packed word out of a file, and leaves a reference to it.
    pub fn fold(file: &str) -> (String, Option<Arc<Self>>) {
        let has_version = |rest: &str| rest.split_once(':').is_some_and(|(version, _)| version.parse::<u32>().is_ok());
        let Some((before, word, after)) = cut(file, PACKED, has_version) else { return (file.into(), None) };
        let rows = Self::new(word.into());
        ([before, &rows.reference(), after].concat(), Some(Arc::new(rows)))
    }
}

/// A folded text, cut at its reference to imported rows.
pub struct Folded<'a> {
    pub before: &'a str,
    pub id: &'a str,
    pub after: &'a str,
}

impl<'a> Folded<'a> {
    pub fn find(text: &'a str) -> Option<Self> {
        let (before, word, after) = cut(text, FOLDED, |_| true)?;
        Some(Self { before, id: &word[FOLDED.len()..], after })
    }

    /// The whole file, with the packed rows in place of their reference.
    pub fn unfold(text: &str, packed: Option<&str>) -> String {
        Folded::find(text).zip(packed).map_or_else(|| text.into(), |(cut, rows)| [cut.before, rows, cut.after].concat())
    }
}

/// Cuts around the first word that starts with `marker`, goes on as `fits` wants, and is not in a comment line.
fn cut<'a>(text: &'a str, marker: &str, fits: fn(&str) -> bool) -> Option<(&'a str, &'a str, &'a str)> {
    let is_live = |start: &usize| {
        let line = text[..*start].rsplit('\n').next().unwrap_or_default();
        !line.trim_start().starts_with('#') && fits(&text[start + marker.len()..])
    };
    let (before, rest) = text.split_at(text.match_indices(marker).map(|found| found.0).find(is_live)?);
    let word = ['"', '\'', '\n'].into_iter().fold(rest, |word, end| word.split(end).next().unwrap_or(word));
    Some((before, word, &rest[word.len()..]))
}
