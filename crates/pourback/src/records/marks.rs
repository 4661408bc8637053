//! The `.npy` file that says which cells were decoded.

use std::io::Write;

use pourback_core::{DType, NDArray};
use pourback_io::npy;

use super::Places;
use crate::Result;
use crate::decode::Edit;

pub(super) struct Marks<'a> {
    file: npy::Writer<&'a mut (dyn Write + Send)>,
    width: usize,
    /// All of them, if the rows do not come in order.
    waiting: Option<Vec<bool>>,
}

impl<'a> Marks<'a> {
    pub fn new(out: &'a mut (dyn Write + Send), shape: [usize; 2], is_in_order: bool) -> Result<Self> {
        let waiting = (!is_in_order).then(|| vec![false; shape[0] * shape[1]]);
        Ok(Self { file: npy::Writer::new(out, DType::Bool, &shape)?, width: shape[1], waiting })
    }

    pub fn add(&mut self, edits: &[Edit], places: &Places) -> Result<()> {
        let (width, places) = (self.width, Vec::from_iter(places.iter()));
        let cells = edits.iter().flat_map(|edit| edit.rows.marked().map(|row| (row, edit.column)));
        if let Some(all) = &mut self.waiting {
            cells.for_each(|(row, column)| all[places[row] * width + column] = true);
            return Ok(());
        }
        let mut block = vec![false; places.len() * width];
        cells.for_each(|(row, column)| block[row * width + column] = true);
        Ok(self.file.write(&NDArray::from_vec(block))?)
    }

    pub fn finish(mut self) -> Result<()> {
        self.file.write(&NDArray::from_vec(self.waiting.unwrap_or_default()))?;
        Ok(self.file.finish().map(drop)?)
    }
}
