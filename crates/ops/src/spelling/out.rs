//! The buffer that cells are written into.

use pourback_core::{Span, Strings};

/// The text of some cells, which may have gaps between them.
#[derive(Debug, Default)]
pub(crate) struct Out(pub Vec<u8>);

impl Out {
    /// A buffer with room for `len` bytes of drafts, and for a few cells more.
    pub fn for_draft(len: usize) -> Self {
        Self(Vec::with_capacity(len + len / 16 + Strings::SLACK))
    }

    #[inline(always)]
    pub fn push(&mut self, bytes: &[u8]) {
        match *bytes {
            [] => {}
            [byte] => self.0.push(byte),
            _ => self.0.extend_from_slice(bytes),
        }
    }

    /// The span of what `write` appends.
    #[inline(always)]
    pub fn span_of(&mut self, write: impl FnOnce(&mut Self)) -> Span {
        let start = self.0.len();
        write(self);
        Span::new(start..self.0.len())
    }

    /// Whether `write` writes exactly `cell`. Whatever the buffer held is lost.
    pub fn gives(&mut self, cell: &str, write: impl FnOnce(&mut Self)) -> bool {
        self.0.clear();
        write(self);
        self.0 == cell.as_bytes()
    }
}
