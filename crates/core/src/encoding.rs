//! Strings to and from UTF-8, UTF-16 and UTF-32.

use crate::{CowArray, DType, Error, NDArray, Result, Strings, StringsBuilder};

/// How a string array is stored in a format that offers a choice. In memory, text is always UTF-8.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum Encoding {
    #[default]
    Utf8,
    Utf16,
    Utf32,
}

/// A code unit: `u8` for UTF-8, `u16` for UTF-16 and `u32` for UTF-32.
pub trait CodeUnit: bytemuck::Pod {
    /// The encoding that is made of these.
    const ENCODING: Encoding;

    /// Appends the text that `units` stand for. `None` if they are not valid.
    fn decode(units: &[Self], text: &mut String) -> Option<()>;

    /// Appends the units that stand for `text`.
    fn encode(text: &str, units: &mut Vec<Self>);
}

impl CodeUnit for u8 {
    const ENCODING: Encoding = Encoding::Utf8;

    fn decode(units: &[Self], text: &mut String) -> Option<()> {
        str::from_utf8(units).ok().map(|valid| text.push_str(valid))
    }

    fn encode(text: &str, units: &mut Vec<Self>) {
        units.extend_from_slice(text.as_bytes());
    }
}

impl CodeUnit for u16 {
    const ENCODING: Encoding = Encoding::Utf16;

    fn decode(units: &[Self], text: &mut String) -> Option<()> {
        char::decode_utf16(units.iter().copied()).try_for_each(|c| c.ok().map(|c| text.push(c)))
    }

    fn encode(text: &str, units: &mut Vec<Self>) {
        units.extend(text.encode_utf16());
    }
}

impl CodeUnit for u32 {
    const ENCODING: Encoding = Encoding::Utf32;

    fn decode(units: &[Self], text: &mut String) -> Option<()> {
        units.iter().try_for_each(|&unit| char::from_u32(unit).map(|c| text.push(c)))
    }

    fn encode(text: &str, units: &mut Vec<Self>) {
        units.extend(text.chars().map(u32::from));
    }
}

impl NDArray {
    /// A vector of strings given as code units, which also set its [`encoding`](Self::encoding).
    ///
    /// ```
    /// use pourback_core::NDArray;
    ///
    /// let clef = NDArray::from_code_units([[0xd834u16, 0xdd1e]])?;
    /// assert_eq!(clef.strings()?.at(0), "𝄞");
    /// assert!(clef.strings()?.code_units::<u32>().eq([[0x1d11e]]));
    /// # Ok::<(), pourback_core::Error>(())
    /// ```
    pub fn from_code_units<U: CodeUnit>(strings: impl IntoIterator<Item = impl AsRef<[U]>>) -> Result<Self> {
        let mut builder = StringsBuilder::default();
        for (index, units) in strings.into_iter().enumerate() {
            let decoded = builder.push_with(|text| U::decode(units.as_ref(), text));
            decoded.ok_or(Error::BadText { index, bits: 8 * size_of::<U>() })?;
        }
        builder.finish()?.with_encoding(U::ENCODING)
    }
}

impl CowArray<'_> {
    /// The encoding of a string array. It plays no part in equality.
    pub fn encoding(&self) -> Option<Encoding> {
        self.0.text.as_ref().map(|text| text.encoding)
    }

    /// The same strings, to be stored in another encoding.
    pub fn with_encoding(mut self, encoding: Encoding) -> Result<Self> {
        let wrong = Error::WrongDType { expected: DType::Str, found: self.dtype() };
        self.inner_mut().text.as_mut().ok_or(wrong)?.encoding = encoding;
        Ok(self)
    }
}

impl Strings<'_> {
    /// Each string as code units.
    pub fn code_units<U: CodeUnit>(&self) -> impl ExactSizeIterator<Item = Vec<U>> {
        self.iter().map(|string| {
            let mut units = Vec::with_capacity(string.len());
            U::encode(string, &mut units);
            units
        })
    }
}
