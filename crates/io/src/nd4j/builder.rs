//! Writing FlatBuffers from front to back, so that large vectors can come last and need not be in memory.

/// A place that will hold the distance to something later.
#[derive(Debug, Clone, Copy)]
pub(super) struct Link(usize);

#[derive(Debug, Clone, Copy)]
pub(super) enum Field<'a> {
    Absent,
    /// The little-endian bytes of a number.
    Scalar(&'a [u8]),
    Link,
}

pub(super) struct Builder {
    bytes: Vec<u8>,
}

impl Builder {
    /// An empty buffer, and the link to its root.
    pub fn new() -> (Self, Link) {
        (Self { bytes: vec![0; 4] }, Link(0))
    }

    /// Adds a table, and gives the place of each field.
    pub fn table<const N: usize>(&mut self, from: Link, fields: [Field<'_>; N]) -> [Link; N] {
        let mut body = vec![0; 4];
        let offsets = fields.map(|field| {
            let bytes = match field {
                Field::Absent => return 0,
                Field::Scalar(bytes) => bytes,
                Field::Link => &[0; 4],
            };
            body.resize(body.len().next_multiple_of(bytes.len()), 0);
            body.extend_from_slice(bytes);
            body.len() - bytes.len()
        });
        let vtable = self.align(2, 0);
        self.bytes.extend(
            [4 + 2 * N, body.len()].iter().chain(&offsets).flat_map(|&word| (word as u16).to_le_bytes()),
        );
        let start = self.align(8, 0);
        body[..4].copy_from_slice(&((start - vtable) as u32).to_le_bytes());
        self.bytes.append(&mut body);
        self.point(from, start);
        offsets.map(|offset| Link(start + offset))
    }

    pub fn vector(&mut self, from: Link, items: &[impl bytemuck::NoUninit]) {
        let start = self.align(8, 4);
        self.point(from, start);
        self.bytes.extend((items.len() as u32).to_le_bytes());
        self.bytes.extend_from_slice(bytemuck::cast_slice(items));
    }

    pub fn string(&mut self, from: Link, text: &str) {
        self.vector(from, text.as_bytes());
        self.bytes.push(0);
    }

    /// Changes a field of one byte.
    pub fn set_byte(&mut self, Link(field): Link, byte: u8) {
        self.bytes[field] = byte;
    }

    /// Adds a vector of links.
    pub fn links(&mut self, from: Link, count: usize) -> Vec<Link> {
        self.vector(from, &vec![0u32; count]);
        (self.bytes.len() - 4 * count..self.bytes.len()).step_by(4).map(Link).collect()
    }

    /// Plans vectors of so many bytes at the end. Gives the buffer up to them, and then for each the padding
    /// and length to write before its bytes. `None` if the whole would be over the format's limit of 2 GiB.
    pub fn finish(mut self, vectors: &[(Link, usize)]) -> Option<(Vec<u8>, Vec<Vec<u8>>)> {
        let (mut end, mut prefixes) = (self.bytes.len(), Vec::new());
        for &(from, len) in vectors {
            let start = aligned(end, 8, 4);
            prefixes.push([&vec![0; start - end][..], &(len as u32).to_le_bytes()].concat());
            end = start.checked_add(len)?.checked_add(4).filter(|&end| i32::try_from(end).is_ok())?;
            self.point(from, start);
        }
        Some((self.bytes, prefixes))
    }

    fn align(&mut self, multiple: usize, header: usize) -> usize {
        self.bytes.resize(aligned(self.bytes.len(), multiple, header), 0);
        self.bytes.len()
    }

    fn point(&mut self, Link(from): Link, to: usize) {
        self.bytes[from..][..4].copy_from_slice(&((to - from) as u32).to_le_bytes());
    }
}

/// The first place from `at` on where a `header` ends at a `multiple`.
fn aligned(at: usize, multiple: usize, header: usize) -> usize {
    (at + header).next_multiple_of(multiple) - header
}
