//! JSON that may not fit in memory. The caller steps through the outer lists and objects, and serde reads what is in them.

use std::io::{self, BufRead, ErrorKind};

use encoding_rs::Decoder;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::base::limits::{EVENT_BYTES, LOG_BYTES};
use crate::base::{Problem, encoding};

/// A value is read with at least this much text at hand, so that few are read twice and no number is cut in two.
const AHEAD_BYTES: usize = 1 << 16;

pub(crate) enum JsonError {
    /// `UnexpectedEof` stands for text that ends within a value, too.
    Unreadable(io::Error),
    Malformed {
        line: usize,
    },
    Refused(Problem),
}

impl From<Problem> for JsonError {
    fn from(problem: Problem) -> Self {
        Self::Refused(problem)
    }
}

pub(crate) struct JsonStream<R> {
    input: R,
    decoder: Option<Decoder>,
    text: String,
    at: usize,
    has_ended: bool,
    /// The lines before `text`.
    lines: usize,
    pub bytes_read: u64,
}

/// The value at the start of the text, and its length.
pub(crate) fn first<'a, T: Deserialize<'a>>(text: &'a str) -> serde_json::Result<(T, usize)> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter();
    let value = values.next().unwrap_or_else(|| serde_json::from_str(""))?;
    Ok((value, values.byte_offset()))
}

impl<R: BufRead> JsonStream<R> {
    pub fn new(input: R) -> Self {
        Self { input, decoder: None, text: String::new(), at: 0, has_ended: false, lines: 0, bytes_read: 0 }
    }

    /// The next byte that is not white space.
    pub fn peek(&mut self) -> Result<Option<u8>, JsonError> {
        loop {
            let rest = &self.text.as_bytes()[self.at..];
            self.at += rest.len() - rest.trim_ascii_start().len();
            match self.text.as_bytes().get(self.at) {
                // Files that were joined end to end each bring their byte order mark.
                Some(0xEF) if self.text[self.at..].starts_with('\u{feff}') => self.at += '\u{feff}'.len_utf8(),
                None if !self.has_ended => self.fill(AHEAD_BYTES)?,
                byte => return Ok(byte.copied()),
            }
        }
    }

    /// Passes a bracket, a comma or a colon.
    pub fn pass(&mut self, mark: u8) -> Result<(), JsonError> {
        match self.peek()? {
            Some(byte) if byte == mark => self.at += 1,
            Some(_) => return Err(self.malformed()),
            None => return Err(JsonError::Unreadable(ErrorKind::UnexpectedEof.into())),
        }
        Ok(())
    }

    pub fn owned<T: DeserializeOwned>(&mut self) -> Result<T, JsonError> {
        self.value(|text| first(text))
    }

    /// Reads a value that borrows from the text. `read` calls [`first`], and is called again if the text was too short.
    pub fn value<T>(&mut self, mut read: impl FnMut(&str) -> serde_json::Result<(T, usize)>) -> Result<T, JsonError> {
        loop {
            if self.text.len() - self.at < AHEAD_BYTES && !self.has_ended {
                self.fill(16 * AHEAD_BYTES)?;
            }
            match read(&self.text[self.at..]) {
                Ok((value, length)) => {
                    self.at += length;
                    return Ok(value);
                }
                Err(error) if !error.is_eof() => {
                    return Err(JsonError::Malformed { line: self.line() + error.line().saturating_sub(1) });
                }
                Err(_) if self.has_ended => return Err(JsonError::Unreadable(ErrorKind::UnexpectedEof.into())),
                Err(_) => {
                    let held = self.text.len() - self.at;
                    EVENT_BYTES.check(held as f64)?;
                    self.fill((2 * held).min(EVENT_BYTES.most + 1))?;
                }
            }
        }
    }

    pub fn malformed(&self) -> JsonError {
        JsonError::Malformed { line: self.line() }
    }

    fn line(&self) -> usize {
        1 + self.lines + self.text.as_bytes()[..self.at].iter().filter(|byte| **byte == b'\n').count()
    }

    /// Drops the text that was read, and decodes more until there are `wanted` bytes.
    fn fill(&mut self, wanted: usize) -> Result<(), JsonError> {
        self.lines = self.line() - 1;
        self.text.drain(..std::mem::take(&mut self.at));
        while self.text.len() < wanted && !self.has_ended {
            let bytes = self.input.fill_buf().map_err(JsonError::Unreadable)?;
            let decoder = self.decoder.get_or_insert_with(|| encoding::decoder(bytes));
            // Decoding straight into `text` would touch all its spare room each time.
            let mut piece = String::with_capacity(decoder.max_utf8_buffer_length(bytes.len()).unwrap_or_default());
            self.has_ended = bytes.is_empty();
            let (_, count, _) = decoder.decode_to_string(bytes, &mut piece, self.has_ended);
            self.text.push_str(&piece);
            self.input.consume(count);
            self.bytes_read += count as u64;
            LOG_BYTES.check(self.bytes_read as f64)?;
        }
        Ok(())
    }
}
