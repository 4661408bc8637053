//! Finds the columns of a fit in another file.

use std::collections::{HashMap, HashSet, VecDeque};

use super::header::Head;
use crate::{ErrorKind, Result};

/// The columns that a file should have.
pub(super) struct Expected {
    pub names: Vec<String>,
    /// Whether the file that they come from had a header.
    pub has_header: bool,
    /// Those without which the file cannot be used.
    pub needed: Vec<bool>,
    /// Those that a file without a header may lack, all together.
    pub targets: Vec<usize>,
}

/// A name without regard to letter case and outer spaces.
pub(super) fn folded(name: &str) -> String {
    name.trim().to_lowercase()
}

impl Expected {
    /// Tells how many of some cells are expected names.
    pub fn scorer(&self) -> impl Fn(&mut dyn Iterator<Item = String>) -> usize {
        let names: HashSet<_> =
            self.names.iter().map(|name| folded(name)).filter(|name| !name.is_empty()).collect();
        move |cells| {
            cells.map(|cell| folded(&cell)).filter(|cell| names.contains(cell)).collect::<HashSet<_>>().len()
        }
    }

    /// For each column of a file, the expected one that it is.
    pub fn find_in(&self, head: &Head) -> Result<Vec<Option<usize>>> {
        let (all, width) = (0..self.names.len(), head.names.len());
        if !head.has_header {
            let present = all.filter(|column| width == self.names.len() || !self.targets.contains(column));
            return match present.map(Some).collect::<Vec<_>>() {
                present if present.len() == width => Ok(present),
                _ => Err(ErrorKind::UnnamedColumns { found: width, expected: self.names.len() }.into()),
            };
        }
        let (mut found, mut is_taken) = (vec![None; width], vec![false; all.len()]);
        // Columns of one name match in their order.
        for form in [str::to_owned, folded] {
            let mut free = HashMap::<_, VecDeque<_>>::new();
            all.clone()
                .filter(|&column| !is_taken[column])
                .for_each(|column| free.entry(form(&self.names[column])).or_default().push_back(column));
            for (found, name) in found.iter_mut().zip(&head.names).filter(|(found, _)| found.is_none()) {
                let Some(columns) = free.get_mut(&form(name)) else { continue };
                *found = columns.pop_front().inspect(|&column| is_taken[column] = true);
                if found.is_none()
                    && self
                        .names
                        .iter()
                        .zip(&self.needed)
                        .any(|(own, &is_needed)| is_needed && form(own) == form(name))
                    && !name.trim().is_empty()
                {
                    return Err(ErrorKind::RepeatedColumn(name.clone()).into());
                }
            }
        }
        match Vec::from_iter(
            all.filter(|&column| self.needed[column] && !is_taken[column])
                .map(|column| self.names[column].clone()),
        ) {
            lacking if lacking.is_empty() => Ok(found),
            lacking => Err(ErrorKind::MissingColumns(lacking).into()),
        }
    }
}
