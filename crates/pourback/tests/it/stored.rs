//! Folders that a release wrote. They are never written anew: every later release must pump them.

use crate::{fixture, pump};

fn verify(folder: &str, original: &str) -> pourback::Result<()> {
    let [folder, original] = [folder, original].map(|name| fixture("stored/v1").join(name));
    pourback::Folder::open(&folder)?.verify(Some(&original), &Default::default(), &pourback::Serial)
}

#[test]
fn folders_of_format_1_come_back() {
    let expected = std::fs::read(fixture("stored/v1/table.csv")).unwrap();
    for folder in ["f32", "f16", "options", "served"] {
        assert!(pump(&fixture("stored/v1").join(folder)).unwrap() == expected, "{folder}");
    }
}

#[test]
fn numbers_of_format_1_keep_their_padding_and_brackets() -> pourback::Result<()> {
    verify("spellings", "spellings.csv")
}

#[cfg(feature = "arrow")]
#[test]
fn a_typed_folder_of_format_1_comes_back() -> pourback::Result<()> {
    verify("typed", "table.parquet")
}

#[test]
fn folders_of_tokens_of_format_1_come_back() -> pourback::Result<()> {
    let stored = fixture("stored/v1");
    for name in ["ragged", "windows", "bert"] {
        let folder = pourback::TextFolder::open(&stored.join(name))?;
        folder.verify(Some(&stored.join("lines.txt")), &Default::default(), &pourback::Serial)?;
    }
    assert!(pump(&stored.join("prose"))? == std::fs::read(stored.join("prose.csv"))?);
    Ok(())
}

#[test]
fn shards_of_format_1_come_back() -> pourback::Result<()> {
    let (shards, mut bytes) = (pourback::PouredTable::open(&fixture("stored/v1/shards"))?, Vec::new());
    shards.pump(&Default::default(), pourback::Destination::Bytes(&mut bytes), &pourback::Serial)?;
    assert_eq!(bytes, b"town,metres\nOslo,23.0\nTurin,239.5\nOslo,NA\n");
    Ok(())
}

#[cfg(feature = "arrow")]
#[test]
fn a_frame_and_a_stream_of_format_1_come_back() -> pourback::Result<()> {
    verify("frame", "frame.arrow")?;
    verify("stream", "stream.arrows")
}

#[test]
fn a_split_of_format_1_has_its_rows() -> pourback::Result<()> {
    verify("split", "ledger.csv")
}
