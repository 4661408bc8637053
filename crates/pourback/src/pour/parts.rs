//! The files that list the rows for training, validation and testing.

use pourback_core::DType;

use super::split::row_hash;
use crate::error::At;
use crate::mapping::Description;
use crate::tensors::NpyFile;
use crate::{ErrorKind, Folder, Result};

pub(crate) const FILE_NAMES: [&str; 3] = ["train_rows.npy", "valid_rows.npy", "test_rows.npy"];

/// What some rows add to the checksum of a list in which they start at `place`. Blocks may be cut anywhere.
pub(super) fn checksum(place: u64, rows: &[i64]) -> u64 {
    (place..).zip(rows).map(|(place, &row)| row_hash(place, row as u64)).fold(0, u64::wrapping_add)
}

impl Folder {
    /// The file name, the length and any checksum of each list that was poured.
    pub(crate) fn parts(&self) -> impl Iterator<Item = (&'static str, usize, Option<u64>)> {
        let Description { split, split_checksums, .. } = self.manifest.description;
        let all = (0..3).map(move |part| {
            (FILE_NAMES[part], split.unwrap_or_default()[part] as usize, split_checksums[part])
        });
        all.filter(|&(_, len, checksum)| len > 0 || checksum.is_some())
    }

    /// Checks that each list is as it was poured. Pump reads none of them.
    pub(crate) fn check_parts(&self) -> Result<()> {
        const PIECE: usize = 1 << 16;
        for (name, len, expected) in self.parts() {
            let (file, mut sum) = (NpyFile::open_poured(&self.store, name, DType::I64, &[len])?, 0u64);
            for start in (0..len).step_by(PIECE) {
                let rows = file.rows(start..len.min(start + PIECE), DType::I64)?;
                sum = sum.wrapping_add(checksum(start as u64, &rows.values()?));
            }
            if expected.is_some_and(|expected| sum != expected) {
                return Err(ErrorKind::Foreign("list of rows")).at(&file.path);
            }
        }
        Ok(())
    }
}
