//! A user's file, and the sample of it by which an importer knows its own.

use std::borrow::Cow;
use std::cell::RefCell;
use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::rc::Rc;

use serde::de::IgnoredAny;

use super::table::{Sheet, in_file};
use crate::base::limits::FILE_BYTES;
use crate::base::{Message, Problem, encoding, excerpt};

/// Enough of a file to tell what it is.
const SAMPLE_BYTES: usize = 200_000;

/// How files that are not text begin.
const SIGNATURES: [(&[u8], &str); 8] = [
    (b"\x1F\x8B", "gzip"),
    (b"\x28\xB5\x2F\xFD", "zstd"),
    (b"\x04\x22\x4D\x18", "lz4"),
    (b"LZ4Block", "lz4"),
    (b"PK\x03\x04", "zip"),
    (b"PAR1\x15", "Parquet"),
    (b"%PDF-", "PDF"),
    (b"\x89PNG", "PNG"),
];

/// A file that is read only as far as an importer asks, so that a log need not fit in memory.
#[derive(Clone)]
pub struct Source {
    /// A file in a folder has its path from that folder on as its name.
    pub name: String,
    start: Vec<u8>,
    content: SourceReader,
}

trait Content: Read + Seek {}

impl<T: Read + Seek> Content for T {}

/// Each clone has a position of its own.
#[derive(Clone)]
pub(super) struct SourceReader {
    content: Rc<RefCell<dyn Content>>,
    size: u64,
    position: u64,
}

impl Source {
    pub fn new(name: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        let bytes: Vec<u8> = bytes.into();
        let (start, size) = (bytes[..bytes.len().min(SAMPLE_BYTES)].to_vec(), bytes.len() as u64);
        let content = SourceReader { content: Rc::new(RefCell::new(Cursor::new(bytes))), size, position: 0 };
        Self { name: name.into(), start, content }
    }

    /// Reads only the start of `content` for now.
    pub fn open(name: String, mut content: impl Read + Seek + 'static) -> Result<Self, Problem> {
        let size = content.seek(SeekFrom::End(0)).map_err(|error| unreadable(&name, &error))?;
        let content = SourceReader { content: Rc::new(RefCell::new(content)), size, position: 0 };
        let mut start = vec![0; size.min(SAMPLE_BYTES as u64) as usize];
        content.clone().read_exact(&mut start).map_err(|error| unreadable(&name, &error))?;
        Ok(Self { name, start, content })
    }

    /// The whole file, if it is within the limit for one that is held in memory.
    pub fn bytes(&self) -> Result<Vec<u8>, Problem> {
        FILE_BYTES.check(self.size() as f64).map_err(|problem| in_file(&self.name, problem))?;
        let mut bytes = vec![0; self.size() as usize];
        self.reader().read_exact(&mut bytes).map_err(|error| unreadable(&self.name, &error))?;
        Ok(bytes)
    }

    pub(crate) fn start(&self) -> &[u8] {
        &self.start
    }

    pub(super) fn size(&self) -> u64 {
        self.content.size
    }

    pub(super) fn reader(&self) -> SourceReader {
        self.content.clone()
    }
}

fn unreadable(name: &str, error: &io::Error) -> Problem {
    problem!("Cannot read {name}: {error}", "无法读取 {name}：{error}", name, error = error.to_string())
}

impl Read for SourceReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        // A log may grow while it is read.
        let left = self.size.saturating_sub(self.position);
        let mut content = self.content.borrow_mut();
        content.seek(SeekFrom::Start(self.position))?;
        let count = (&mut *content).take(left).read(buffer)?;
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for SourceReader {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(offset) => self.size.checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}

/// What an importer makes of a file.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Claim {
    No,
    /// The importer reads the file if the user has chosen its lab, if only to say what the file lacks.
    IfChosen,
    /// The file is of a format that only this importer reads.
    Sure,
}

/// The name and the start of a file, which need not be a table or even text. A file in a folder has its path as its name.
pub(crate) struct Sample<'a> {
    pub name: &'a str,
    pub start: &'a [u8],
    /// The start as text. It is empty for a file of a binary format.
    pub text: Cow<'a, str>,
    /// For a look inside an archive, whose list of files is at its end.
    pub source: &'a Source,
}

impl<'a> Sample<'a> {
    pub fn of(source: &'a Source) -> Self {
        let start = source.start();
        let text = if binary_format(start).is_some() { "".into() } else { encoding::decode(start).unwrap_or_default() };
        Self { name: &source.name, start, text, source }
    }

    /// The claim of an importer that reads only tables. A malformed table is left to its reader, which says what is wrong.
    pub fn claim_table(&self, claim: impl Fn(&Sheet) -> Claim) -> Claim {
        if self.other_format().is_some() {
            return Claim::No;
        }
        let end = self.start.iter().rposition(|byte| *byte == b'\n').filter(|_| self.start.len() == SAMPLE_BYTES);
        let open = |length: usize| Sheet::open(self.name, &self.start[..length]);
        // The sample may end within a row that a console printed on several lines.
        let before =
            |line: usize| self.start.split_inclusive(|byte| *byte == b'\n').take(line - 1).map(<[u8]>::len).sum();
        let sheet = open(end.unwrap_or(self.start.len())).or_else(|problem| open(before(problem.line.ok_or(problem)?)));
        sheet.as_ref().map_or(Claim::IfChosen, claim)
    }

    /// The format of a file that is known not to be a table. JSON is an object with a key, alone or first in a list.
    fn other_format(&self) -> Option<&'static str> {
        let object = self.text.trim_start_matches(|c: char| c == '[' || c.is_whitespace()).strip_prefix('{');
        let first = || serde_json::Deserializer::from_str(&self.text).into_iter::<IgnoredAny>().next();
        let is_json = object.is_some_and(|object| object.trim_start().starts_with('"'))
            && first().is_some_and(|value| value.err().is_none_or(|error| error.is_eof()));
        binary_format(self.start).or(is_json.then_some("JSON"))
    }

    /// Says what the file is, for when no importer reads it.
    pub fn describe(&self) -> Message {
        let (name, line) = (self.name, excerpt(self.text.trim_start().lines().next().unwrap_or_default()));
        match self.other_format() {
            Some(format) => say!(
                "{name} is a {format} file that Drillboard does not import.",
                "{name} 是 {format} 文件，Drillboard 无法导入。",
                name,
                format
            ),
            None => say!(
                "{name} is not an export that Drillboard knows. It begins “{line}”.",
                "{name} 不是 Drillboard 能识别的导出数据，它的开头是“{line}”。",
                name,
                line
            ),
        }
    }
}

fn binary_format(start: &[u8]) -> Option<&'static str> {
    SIGNATURES.iter().find(|signature| start.starts_with(signature.0)).map(|signature| signature.1)
}
