//! Every format, cut short at each byte and with each byte changed.

use std::assert_matches;

use pourback_core::{Auto, DType, Ragged};
use pourback_io::{Entry, Error, Format, Registry};

use crate::formats::{noise, read, write};

fn sample(format: &dyn Format) -> Vec<u8> {
    let (can, values) = (format.abilities(), noise(DType::F32, &[3, 1]).broadcast_to(&[3, 12]).unwrap());
    let mut entries = vec![Entry::new("x", values.clone())];
    if can.ragged {
        entries[0] = Entry::new("x", Ragged::new(values, vec![0, 1, 3]).unwrap());
    }
    let dtypes =
        [DType::Str, DType::I32].into_iter().filter(|&dtype| can.many && can.dtype_for(dtype).is_some());
    entries.extend(dtypes.map(|dtype| Entry::new(dtype.name(), noise(dtype, &[2]))));
    write(format, &entries, &Auto).unwrap().0
}

fn assert_has_offset(error: &Error, format: &dyn Format) {
    assert_matches!(error, Error::Unreadable { .. }, "{}: {error}", format.name());
}

#[test]
fn a_file_that_is_cut_short_is_refused() {
    for format in Registry::default().formats() {
        let file = sample(format);
        let whole_records = (0..file.len()).filter(|&len| {
            let read = read(format, &file[..len].to_vec().into());
            read.inspect_err(|error| assert_has_offset(error, format)).is_ok()
        });
        // Nothing marks the end of a TFRecord file, so it can be cut before each of its two records.
        assert_eq!(
            whole_records.count(),
            if format.name() == "tfrecord" { 2 } else { 0 },
            "{}",
            format.name()
        );
    }
}

#[test]
fn a_changed_byte_never_panics_and_never_passes_a_checksum() {
    for format in Registry::default().formats() {
        let file = sample(format);
        let original = read(format, &file.clone().into()).unwrap();
        let has_checksums = ["npz", "npz-compressed", "dl4j-zip", "tfrecord"].contains(&format.name());
        for (at, flip) in (0..file.len()).flat_map(|at| [1, 0x40, 0xff].map(|flip| (at, flip))) {
            let mut changed = file.clone();
            changed[at] ^= flip;
            match read(format, &changed.into()) {
                Ok(arrays) => assert!(!has_checksums || arrays == original, "{} at {at}", format.name()),
                Err(error) => assert_has_offset(&error, format),
            }
        }
    }
}
