//! Streams of text that are compressed, or not in UTF-8.

use std::borrow::Cow;
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};

use encoding_rs::{DecoderResult, UTF_8, UTF_16BE, UTF_16LE};

const BUFFER_BYTES: usize = 64 << 10;
/// Higher levels take twice as long, and save little.
pub(crate) const DEFLATE_LEVEL: u32 = 3;

/// How a stream is compressed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum Compression {
    Gzip,
    Zstd,
}

impl Compression {
    /// That of a stream that starts with these bytes. No text in UTF-8 does.
    pub fn of(start: &[u8]) -> Option<Self> {
        match start {
            [0x1f, 0x8b, ..] => Some(Self::Gzip),
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Some(Self::Zstd),
            _ => None,
        }
    }

    /// The content of a stream, through all its members.
    pub fn reader<'a>(self, source: impl Read + Send + 'a) -> io::Result<Box<dyn Read + Send + 'a>> {
        let source = BufReader::with_capacity(BUFFER_BYTES, source);
        Ok(match self {
            Self::Gzip => Box::new(flate2::bufread::MultiGzDecoder::new(source)),
            Self::Zstd => {
                let mut decoder = zstd::Decoder::with_buffer(source)?;
                // That of `zstd --long=31`. A stream takes only the window that it asks for.
                decoder.window_log_max(if usize::BITS < 64 { 30 } else { 31 })?;
                Box::new(decoder)
            }
        })
    }

    /// One member of a stream. Members can be made side by side, and simply follow one another.
    pub fn member(self, content: &[u8]) -> io::Result<Vec<u8>> {
        match self {
            Self::Gzip => {
                let mut encoder =
                    flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::new(DEFLATE_LEVEL));
                encoder.write_all(content)?;
                encoder.finish()
            }
            Self::Zstd => {
                let mut compressor = zstd::bulk::Compressor::new(zstd::DEFAULT_COMPRESSION_LEVEL)?;
                compressor.include_checksum(true)?;
                compressor.compress(content)
            }
        }
    }
}

/// An encoding in which each text has just one form, so that its bytes come back: UTF-8, UTF-16, or one of single bytes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Encoding(&'static encoding_rs::Encoding);

impl Default for Encoding {
    fn default() -> Self {
        Self(UTF_8)
    }
}

impl Encoding {
    /// The encoding that has this label in the WHATWG's standard, or in Python.
    pub fn named(label: &str) -> Option<Self> {
        let label = label.to_ascii_lowercase().replace('_', "-");
        let standard = match &*label.replace('-', "") {
            "macroman" => "macintosh",
            "maccyrillic" => "x-mac-cyrillic",
            "cp874" => "windows-874",
            "latin9" => "iso-8859-15",
            "latin10" => "iso-8859-16",
            _ => label.trim_end_matches("-sig"),
        };
        let spellings = [standard.into(), label.replace('-', ""), label.replace("16-", "16")];
        let found = spellings.iter().find_map(|label| encoding_rs::Encoding::for_label(label.as_bytes()))?;
        (found.is_single_byte() || [UTF_8, UTF_16LE, UTF_16BE].contains(&found)).then_some(Self(found))
    }

    /// Its usual label.
    pub fn name(self) -> &'static str {
        self.0.name()
    }

    /// The same, but UTF-16 is in the byte order that a mark at the `start` of the text gives.
    pub fn marked_by(self, start: &[u8]) -> Self {
        match encoding_rs::Encoding::for_bom(start) {
            Some((marked, 2)) if [UTF_16LE, UTF_16BE].contains(&self.0) => Self(marked),
            _ => self,
        }
    }

    /// A stream in this encoding as UTF-8, with any byte order mark left in it.
    pub fn reader<'a>(self, source: impl Read + Send + 'a) -> Box<dyn Read + Send + 'a> {
        if self.0 == UTF_8 {
            return Box::new(source);
        }
        let (source, decoder) =
            (BufReader::with_capacity(BUFFER_BYTES, source), self.0.new_decoder_without_bom_handling());
        Box::new(Decoding { source, decoder: Some(decoder), offset: 0, text: io::Cursor::default() })
    }

    /// Text in UTF-8 as this encoding has it.
    pub fn encode(self, text: &[u8]) -> io::Result<Cow<'_, [u8]>> {
        if self.0 == UTF_8 {
            return Ok(text.into());
        }
        let text = str::from_utf8(text).map_err(io::Error::other)?;
        if !self.0.is_single_byte() {
            let order = if self.0 == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes };
            return Ok(text.encode_utf16().flat_map(order).collect());
        }
        match self.0.encode(text) {
            (bytes, _, false) => Ok(bytes),
            _ => Err(io::Error::new(
                ErrorKind::InvalidData,
                format!("some text has no form in {}", self.name()),
            )),
        }
    }
}

struct Decoding<R> {
    source: BufReader<R>,
    /// `None` once the stream has ended.
    decoder: Option<encoding_rs::Decoder>,
    offset: usize,
    text: io::Cursor<Vec<u8>>,
}

impl<R: Read> Read for Decoding<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        while self.text.fill_buf()?.is_empty()
            && let Some(decoder) = &mut self.decoder
        {
            let bytes = self.source.fill_buf()?;
            let (is_last, mut text) = (bytes.is_empty(), vec![0; 3 * bytes.len() + 8]);
            let (result, read, written) =
                decoder.decode_to_utf8_without_replacement(bytes, &mut text, is_last);
            self.offset += read;
            if let DecoderResult::Malformed(len, after) = result {
                let (offset, name) = (self.offset - usize::from(len + after), decoder.encoding().name());
                return Err(io::Error::new(
                    ErrorKind::InvalidData,
                    format!("byte {offset} is not valid {name}"),
                ));
            }
            text.truncate(written);
            self.source.consume(read);
            self.text = io::Cursor::new(text);
            self.decoder.take_if(|_| is_last);
        }
        self.text.read(out)
    }
}
