//! `vocabulary.bin`: what each id stands for, so that the way back needs no tokenizer.

use pourback_io::checksum;
use pourback_text::{Encoder, Vocabulary, Want};

use crate::error::At;
use crate::residual::damaged;
use crate::store::Store;
use crate::{ErrorKind, Result};

pub(crate) const FILE_NAME: &str = "vocabulary.bin";

/// Ends the conventions and each name. UTF-8 never has this byte.
const END: u8 = 0xff;

/// It is not compressed, which would take longer than to tokenize a megabyte. The residual has its checksum.
pub(crate) fn to_bytes(vocabulary: &Vocabulary) -> Result<Vec<u8>> {
    let mut bytes = serde_json::to_vec(vocabulary.conventions()).map_err(std::io::Error::from)?;
    bytes.push(END);
    Ok(with_names(bytes, vocabulary))
}

fn with_names(mut bytes: Vec<u8>, vocabulary: &Vocabulary) -> Vec<u8> {
    for name in vocabulary.names() {
        bytes.extend_from_slice(name.as_bytes());
        bytes.push(END);
    }
    bytes
}

/// Reads the vocabulary of a folder, which must have this checksum.
pub(crate) fn read(folder: &Store, expected: u64) -> Result<Vocabulary> {
    let read = |bytes: Vec<u8>| {
        if checksum(&bytes) != expected {
            return Err(ErrorKind::Foreign("vocabulary").into());
        }
        let parts = bytes.split(|&byte| byte == END).map(str::from_utf8).collect::<Result<Vec<_>, _>>();
        let Ok([json, names @ .., _]) = parts.as_deref() else {
            return Err(damaged("its names are malformed"));
        };
        let conventions = serde_json::from_str(json).map_err(|_| damaged("its conventions are malformed"))?;
        Ok(Vocabulary::from_parts(names.iter().copied(), conventions)?)
    };
    read(folder.read(FILE_NAME)?).at(&folder.path.join(FILE_NAME))
}

/// What a fit knows a tokenizer by: its names, and the ids of a text that brings out its settings.
pub(crate) fn fingerprint(encoder: &Encoder) -> Result<String> {
    let vocabulary = encoder.vocabulary();
    let specials = vocabulary.specials().all.iter().filter_map(|&id| vocabulary.name(id));
    let names = vocabulary.names().step_by(vocabulary.len() / 100 + 1).chain(specials);
    let probe =
        String::from_iter(names.map(|name| {
            format!("{name} {} {name}\u{301} {name}中 {name}\u{200b}, ", name.to_ascii_uppercase())
        }));
    let ids = Vec::from_iter(encoder.encode(&probe, Want::IDS)?.ids.into_iter().flat_map(u32::to_le_bytes));
    Ok(format!("{:016x}", checksum(&with_names(ids, vocabulary))))
}
