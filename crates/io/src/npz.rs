//! NumPy's `.npz` format: a zip of `.npy` files.
//!
//! Metadata is JSON in the comment of the zip, where NumPy does not look. A name that could lead out of the
//! folder in which the file is unzipped, such as `../x`, is percent-encoded, and is read back as it was.

use pourback_core::Backend;

use crate::archive::{Archive, ArchiveWriter, Member};
use crate::npy::{self, Encoder, Header, MAX_HEADER_BYTES, Npy};
use crate::{Abilities, Adapted, Contents, Format, LazyArray, Result, Sink, Source};

/// The `.npz` format.
#[derive(Debug, Clone, Copy, Default)]
pub struct Npz {
    /// Whether to write as `numpy.savez_compressed` does. Both kinds are read either way.
    pub compress: bool,
}

impl Format for Npz {
    fn name(&self) -> &str {
        if self.compress { "npz-compressed" } else { "npz" }
    }

    fn extensions(&self) -> &[&str] {
        if self.compress { &[] } else { &["npz"] }
    }

    fn abilities(&self) -> Abilities {
        Abilities { many: true, metadata_bytes: u16::MAX.into(), ..Npy.abilities() }
    }

    fn read(&self, source: &Source, _: &dyn Backend) -> Result<Contents> {
        let (Archive { members, metadata }, mut contents) = (Archive::read(source)?, Contents::default());
        for member in members {
            match member.name.strip_suffix(".npy").map(String::from) {
                // macOS puts a file of attributes beside each one that it zips.
                _ if member.name.starts_with("__MACOSX/") => {}
                Some(name) => contents.add(name, array(member)),
                None => contents.skipped.push(format!("the member {:?}, which is no .npy file", member.name)),
            }
        }
        if contents.entries.is_empty() && contents.unreadable.is_empty() && !contents.skipped.is_empty() {
            return Err(source.error(0, "no member of this zip is a .npy file"));
        }
        Ok(contents.with_metadata(metadata))
    }

    fn write_adapted(&self, contents: &Adapted, sink: &mut dyn Sink, backend: &dyn Backend) -> Result<()> {
        let mut archive = ArchiveWriter::new(sink, self.compress);
        for entry in &contents.entries {
            let encoder = Encoder::new(entry, self.name(), backend)?;
            encoder.write(archive.member(&format!("{}.npy", entry.name), encoder.data_len())?, backend)?;
        }
        archive.finish(&contents.metadata)
    }
}

fn array(member: Member) -> Result<LazyArray> {
    let (header, start) = Header::read(&member.peek(MAX_HEADER_BYTES)?, member.len)?;
    LazyArray::opened_by(header.dtype(), &header.shape.clone(), header.order, move |backend| {
        npy::described(header.clone(), start, &member.open(backend)?)?.elements(backend)
    })
}
