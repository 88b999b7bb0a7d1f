//! Decompresses a stream by its first bytes. Each format may be many frames, one after another.

use std::io::{self, BufRead, Cursor, ErrorKind, Read};

use flate2::bufread::MultiGzDecoder;
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};

/// The largest block that lz4-java writes. A damaged header may ask for gigabytes.
const MOST_BLOCK_BYTES: usize = 1 << 25;

const LZ4_BLOCK: &[u8] = b"LZ4Block";
const SNAPPY: &[u8] = b"\x82SNAPPY\0";

pub(super) fn decompress<'a>(mut input: impl BufRead + 'a) -> io::Result<Box<dyn Read + 'a>> {
    let mut start = Vec::new();
    input.by_ref().take(8).read_to_end(&mut start)?;
    let input = Cursor::new(start.clone()).chain(input);
    Ok(match &start[..] {
        [0x1F, 0x8B, ..] => Box::new(MultiGzDecoder::new(input)),
        [0x28, 0xB5, 0x2F, 0xFD, ..] => Box::new(Zstd { input, frame: FrameDecoder::new(), failure: None }),
        [0x04, 0x22, 0x4D, 0x18, ..] => Box::new(Lz4Frames(lz4_flex::frame::FrameDecoder::new(input))),
        LZ4_BLOCK => Box::new(Blocks { input, next: lz4_block, block: Cursor::default() }),
        SNAPPY => Box::new(Blocks { input, next: snappy_block, block: Cursor::default() }),
        _ => Box::new(input),
    })
}

struct Zstd<R> {
    input: R,
    frame: FrameDecoder,
    /// It is reported once the blocks before it have been read.
    failure: Option<io::Error>,
}

impl<R: BufRead> Read for Zstd<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        /// An empty last block, and room for a checksum.
        const FRAME_END: &[u8] = &[1, 0, 0, 0, 0, 0, 0];
        while self.frame.can_collect() == 0 {
            if let Some(failure) = self.failure.take() {
                return Err(failure);
            }
            let step = if self.frame.is_finished() {
                let stated = self.frame.get_checksum_from_data();
                if stated.is_some() && stated != self.frame.get_calculated_checksum() {
                    return Err(ErrorKind::InvalidData.into());
                } else if self.input.fill_buf()?.is_empty() {
                    return Ok(0);
                }
                self.frame.reset(&mut self.input)
            } else {
                self.frame.decode_blocks(&mut self.input, BlockDecodingStrategy::UptoBlocks(1)).map(drop)
            };
            if step.is_err() {
                let is_cut = self.input.fill_buf()?.is_empty();
                self.failure = Some(if is_cut { ErrorKind::UnexpectedEof } else { ErrorKind::InvalidData }.into());
                // The decoder holds back a window of megabytes until its frame ends.
                if is_cut && !self.frame.is_finished() {
                    self.frame.decode_blocks(FRAME_END, BlockDecodingStrategy::All).map_err(io::Error::other)?;
                }
            }
        }
        self.frame.read(buffer)
    }
}

struct Lz4Frames<R: Read>(lz4_flex::frame::FrameDecoder<R>);

impl<R: BufRead> Read for Lz4Frames<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let count = self.0.read(buffer)?;
            if count > 0 || buffer.is_empty() || self.0.get_mut().fill_buf()?.is_empty() {
                return Ok(count);
            }
        }
    }
}

/// The streams of lz4-java and snappy-java, which put headers of their own around plain blocks.
struct Blocks<R> {
    input: R,
    next: fn(&mut R) -> io::Result<Vec<u8>>,
    block: Cursor<Vec<u8>>,
}

impl<R: BufRead> Read for Blocks<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.block.fill_buf()?.is_empty() && !self.input.fill_buf()?.is_empty() {
            self.block = Cursor::new((self.next)(&mut self.input)?);
        }
        self.block.read(buffer)
    }
}

fn lz4_block(input: &mut impl Read) -> io::Result<Vec<u8>> {
    const SEED: u32 = 0x9747_B28C;
    const STORED: u8 = 0x10;
    let (magic, [method]) = (array::<8>(input)?, array(input)?);
    let mut number = || array(input).map(u32::from_le_bytes);
    let (packed_bytes, bytes, checksum) = (number()?, number()? as usize, number()?);
    if magic != LZ4_BLOCK || bytes > MOST_BLOCK_BYTES {
        return Err(ErrorKind::InvalidData.into());
    }
    let mut block = packed(input, packed_bytes)?;
    if method & 0xF0 != STORED {
        block = lz4_flex::block::decompress(&block, bytes).map_err(io::Error::other)?;
    }
    // lz4-java keeps 28 bits of the hash, and ends a stream with an empty block that has none.
    let is_sound = bytes == 0 || xxhash_rust::xxh32::xxh32(&block, SEED) & 0x0FFF_FFFF == checksum;
    if is_sound { Ok(block) } else { Err(ErrorKind::InvalidData.into()) }
}

fn snappy_block(input: &mut impl Read) -> io::Result<Vec<u8>> {
    let length = array(input)?;
    if SNAPPY.starts_with(&length) {
        // The rest of the stream's header holds two version numbers.
        return array::<12>(input).map(|_| Vec::new());
    }
    let block = packed(input, u32::from_be_bytes(length))?;
    if snap::raw::decompress_len(&block)? > MOST_BLOCK_BYTES {
        return Err(ErrorKind::InvalidData.into());
    }
    Ok(snap::raw::Decoder::new().decompress_vec(&block)?)
}

fn array<const N: usize>(input: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    input.read_exact(&mut bytes).map(|()| bytes)
}

fn packed(input: &mut impl Read, length: u32) -> io::Result<Vec<u8>> {
    if length as usize > MOST_BLOCK_BYTES {
        return Err(ErrorKind::InvalidData.into());
    }
    let mut bytes = vec![0; length as usize];
    input.read_exact(&mut bytes).map(|()| bytes)
}
