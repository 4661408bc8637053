//! The buffer that cells are written into.

/// Bytes with room ahead of them, so that a writer can store whole words and then say how much counts.
#[derive(Debug, Default)]
pub(crate) struct Out {
    bytes: Vec<u8>,
    len: usize,
}

impl Out {
    pub fn with_capacity(capacity: usize) -> Self {
        Self { bytes: vec![0; capacity], len: 0 }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    /// The next `len` bytes, to write before calling [`advance`](Self::advance).
    #[inline(always)]
    pub fn room(&mut self, len: usize) -> &mut [u8] {
        if self.bytes.len() < self.len + len {
            self.grow(len);
        }
        &mut self.bytes[self.len..][..len]
    }

    #[cold]
    fn grow(&mut self, len: usize) {
        self.bytes.resize(2 * (self.len + len), 0);
    }

    #[inline(always)]
    pub fn advance(&mut self, len: usize) {
        self.len += len;
    }

    #[inline(always)]
    pub fn push(&mut self, bytes: &[u8]) {
        self.room(bytes.len()).copy_from_slice(bytes);
        self.len += bytes.len();
    }

    /// Whether `write` writes exactly `cell`. Whatever the buffer held is lost.
    pub fn gives(&mut self, cell: &str, write: impl FnOnce(&mut Self)) -> bool {
        self.len = 0;
        write(self);
        self.bytes[..self.len] == *cell.as_bytes()
    }

    pub fn into_bytes(mut self) -> Vec<u8> {
        self.bytes.truncate(self.len);
        self.bytes
    }
}
