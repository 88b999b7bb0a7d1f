//! Bytes to text.

use std::borrow::Cow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Decoder, Encoding};

use crate::base::{Problem, limits};

pub(crate) fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, Problem> {
    limits::FILE_BYTES.check(bytes.len() as f64)?;
    Ok(guess(bytes, true).decode(bytes).0)
}

/// For a stream that begins with these bytes.
pub(crate) fn decoder(start: &[u8]) -> Decoder {
    guess(start, false).new_decoder()
}

fn guess(bytes: &[u8], is_whole: bool) -> &'static Encoding {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(bytes, is_whole);
    // The domain is the detector's way of being told to expect GBK.
    detector.guess(Some(b"cn"), Utf8Detection::Allow)
}
