//! A file, or each file in a zip archive, as a stream of decompressed bytes.

use std::cell::Cell;
use std::io::{self, BufRead, BufReader, Read};

use zip::ZipArchive;

use super::Source;
use super::compression::decompress;
use super::source::SourceReader;

/// A browser takes about as long to read this much of a file as to read one byte.
const BUFFER_BYTES: usize = 1 << 20;

pub(crate) struct Member {
    /// Without any folder.
    pub name: String,
    /// The bytes that `open` counts up to. An archive may lie about it.
    pub size: u64,
    place: Place,
}

enum Place {
    File(SourceReader),
    Zip { archive: ZipArchive<SourceReader>, index: usize },
}

impl Source {
    /// The files in this zip archive, or else this file itself.
    pub(crate) fn members(&self) -> io::Result<Vec<Member>> {
        let last_part = |path: &str| path.rsplit(['/', '\\']).next().unwrap_or_default().to_owned();
        if !self.start().starts_with(b"PK\x03\x04") {
            let place = Place::File(self.reader());
            return Ok(vec![Member { name: last_part(&self.name), size: self.size(), place }]);
        }
        let (mut archive, mut members) = (ZipArchive::new(self.reader())?, Vec::new());
        for index in 0..archive.len() {
            let place = Place::Zip { archive: archive.clone(), index };
            let file = archive.by_index_raw(index)?;
            members.extend(file.is_file().then(|| Member { name: last_part(file.name()), size: file.size(), place }));
        }
        Ok(members)
    }
}

impl Member {
    /// Adds to `progress` as it reads. A stream that is cut off ends with `UnexpectedEof`.
    pub fn open<'a>(&'a mut self, progress: &'a Cell<u64>) -> io::Result<impl BufRead + 'a> {
        let capacity = self.size.clamp(4096, BUFFER_BYTES as u64) as usize;
        let stored: Box<dyn Read> = match &mut self.place {
            Place::File(reader) => Box::new(reader.clone()),
            Place::Zip { archive, index } => Box::new(archive.by_index(*index)?),
        };
        let counted = BufReader::with_capacity(capacity, Counting { stored, progress });
        Ok(BufReader::with_capacity(1 << 16, decompress(counted)?))
    }
}

struct Counting<'a> {
    stored: Box<dyn Read + 'a>,
    progress: &'a Cell<u64>,
}

impl Read for Counting<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.stored.read(buffer).inspect(|count| self.progress.update(|bytes| bytes + *count as u64))
    }
}
