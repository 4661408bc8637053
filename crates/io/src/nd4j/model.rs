//! Deeplearning4j's model zips: streams such as `coefficients.bin`, and `configuration.json`.

use pourback_core::Backend;

use super::stream;
use crate::archive::{Archive, ArchiveWriter};
use crate::{Adapted, Contents, Result, Sink, Source};

const CONFIGURATION: &str = "configuration.json";

pub(super) fn read(source: &Source, backend: &dyn Backend) -> Result<Contents> {
    let (Archive { members, mut metadata }, mut contents) = (Archive::read(source)?, Contents::default());
    for member in members {
        let (bytes, name) = (member.open(backend)?, member.name.trim_suffix(".bin"));
        if stream::starts(&bytes.head(stream::HEAD_BYTES)?) {
            contents.add(name.into(), stream::read(&bytes));
        } else if member.name == CONFIGURATION {
            let text = String::from_utf8(bytes.head(bytes.len())?.into());
            metadata.insert(
                member.name,
                text.map_err(|_| bytes.error(0, "the configuration is not valid UTF-8"))?,
            );
        } else {
            contents.skipped.push(format!("the member {:?}, which is no ND4J stream", member.name));
        }
    }
    if contents.entries.is_empty() && contents.unreadable.is_empty() && !contents.skipped.is_empty() {
        return Err(source
            .error(0, "no member of this zip is an ND4J stream; a zip of .npy files has the format npz"));
    }
    Ok(contents.with_metadata(metadata))
}

pub(super) fn write(contents: &Adapted, sink: &mut dyn Sink, backend: &dyn Backend) -> Result<()> {
    let (mut archive, mut metadata) = (ArchiveWriter::new(sink, true), contents.metadata.clone());
    if let Some(json) = metadata.remove(CONFIGURATION) {
        archive.member(CONFIGURATION, json.len() as u64)?.write_all(json.as_bytes())?;
    }
    for entry in &contents.entries {
        let bytes = entry.values.len() * entry.values.dtype().width();
        stream::write(&entry.values, archive.member(&format!("{}.bin", entry.name), bytes as u64)?, backend)?;
    }
    archive.finish(&metadata)
}
