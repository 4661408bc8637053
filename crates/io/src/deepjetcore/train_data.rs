//! Features, truth and weights that belong together.

use std::io::Write;
use std::ops::Range;

use pourback_core::{Backend, DType, NDArray, Serial, try_map};

use super::SimpleArray;
use super::record::{self, Groups, Record};
use crate::{Error, Result, Source};

/// One of the three lists of a [`TrainData`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum Group {
    Features,
    Truth,
    Weights,
}

impl Group {
    /// The groups in the order of a file.
    pub const ALL: [Self; 3] = [Self::Features, Self::Truth, Self::Weights];

    /// The name, in lower case.
    pub const fn name(self) -> &'static str {
        ["features", "truth", "weights"][self as usize]
    }
}

/// One input of a model, as [`TrainData::export`] gives them.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Input {
    /// The array's name, or its place in its group. Row splits have `_rowsplits` after that.
    pub name: String,
    /// The element type.
    pub dtype: DType,
    /// The shape without the rows and the ragged axis.
    pub shape: Vec<usize>,
}

/// Three lists of arrays that should have the same rows: what a `.djctd` file holds.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct TrainData {
    groups: Groups<SimpleArray>,
}

impl TrainData {
    /// Reads a `.djctd` file of version 2.0 or 2.1, joining the rows of all its records.
    pub fn read(source: &Source, backend: &dyn Backend) -> Result<Self> {
        let groups = record::read_train_file(source)?;
        let places = Group::ALL.into_iter().zip(groups);
        let records: Vec<_> =
            places.flat_map(|(group, list)| list.into_iter().map(move |one| (group, one))).collect();
        // DeepJetCore writes one chunk for each array, so there only whole arrays can be shared out.
        let divided = records.iter().any(|(_, record)| record.values.is_divided());
        let (across, within): (&dyn Backend, &dyn Backend) =
            if divided { (&Serial, backend) } else { (backend, &Serial) };
        let load = |(group, record)| Ok::<_, Error>((group, SimpleArray::load(record, within)?));
        let mut data = Self::default();
        try_map(across, records.into_iter(), load)?
            .into_iter()
            .for_each(|(group, array)| _ = data.store(group, array));
        Ok(data)
    }

    /// The rows of a `.djctd` file and the [`inputs`](Self::inputs) of each group, without unpacking values.
    pub fn read_metadata(source: &Source) -> Result<(usize, [Vec<Input>; 3])> {
        let groups = record::read_train_file(source)?;
        let describe = |record: &Record| {
            (
                record.name.clone(),
                record.dtype,
                record.shape.clone().unwrap_or_default(),
                record.row_splits.is_some(),
            )
        };
        Ok((
            groups[0].first().map_or(0, Record::rows),
            groups.each_ref().map(|group| inputs(group.iter().map(describe))),
        ))
    }

    /// Writes a `.djctd` file. Appended to another, its rows are read as following that one's.
    pub fn write(&self, sink: &mut dyn Write, backend: &dyn Backend) -> Result<()> {
        let groups = self.groups.each_ref().map(|group| group.iter().map(SimpleArray::to_entry).collect());

        record::write_train_record(&groups, sink, backend)
    }

    /// Adds an array to a group, and gives its place there.
    pub fn store(&mut self, group: Group, array: SimpleArray) -> usize {
        self.groups[group as usize].push(array);
        self.group(group).len() - 1
    }

    /// The arrays of a group.
    pub fn group(&self, group: Group) -> &[SimpleArray] {
        &self.groups[group as usize]
    }

    /// The arrays of a group, to change.
    pub fn group_mut(&mut self, group: Group) -> &mut [SimpleArray] {
        &mut self.groups[group as usize]
    }

    /// The rows of the first array of features, or 0 if there is none.
    pub fn rows(&self) -> usize {
        self.group(Group::Features).first().map_or(0, SimpleArray::rows)
    }

    /// Gives the first `rows` of every array and keeps the rest, as [`SimpleArray::split`] does.
    pub fn split(&mut self, rows: usize) -> Result<Self> {
        self.arrays().try_for_each(|array| array.slice(rows..rows).map(drop))?;
        let mut first = Self::default();
        for (group, arrays) in first.groups.iter_mut().zip(&mut self.groups) {
            *group = arrays.iter_mut().map(|array| array.split(rows)).collect::<Result<_>>()?;
        }
        Ok(first)
    }

    /// A range of rows of every array.
    pub fn slice(&self, rows: Range<usize>) -> Result<Self> {
        self.map(|array| array.slice(rows.clone()))
    }

    /// The given rows of every array, in the given order.
    pub fn shuffle(&self, rows: &[usize]) -> Result<Self> {
        self.map(|array| array.shuffle(rows))
    }

    /// Keeps only the first `rows`.
    pub fn truncate(&mut self, rows: usize) -> Result<()> {
        self.slice(0..rows).map(|kept| *self = kept)
    }

    /// Keeps only one row.
    pub fn skim(&mut self, row: usize) -> Result<()> {
        self.shuffle(&[row]).map(|kept| *self = kept)
    }

    /// Adds rows to every array, or changes nothing. Without arrays, this becomes a copy of `rows`.
    pub fn append(&mut self, rows: &Self) -> Result<()> {
        let counts = [&*self, rows].map(|data| data.groups.each_ref().map(Vec::len));
        match counts {
            [[0, 0, 0], _] => self.clone_from(rows),
            [_, [0, 0, 0]] => {}
            [ours, theirs] if ours != theirs => return Err(Error::UnlikeGroups { ours, theirs }),
            _ => {
                self.arrays().zip(rows.arrays()).try_for_each(|(array, rows)| array.check_append(rows))?;
                self.groups
                    .iter_mut()
                    .flatten()
                    .zip(rows.arrays())
                    .try_for_each(|(array, rows)| array.append(rows))?;
            }
        }
        Ok(())
    }

    /// A group as a model takes it: each dense array, and for each ragged one its values and then its row
    /// splits as a column. For `pad`, see [`SimpleArray::to_pair`].
    pub fn export(&self, group: Group, pad: bool) -> Result<Vec<NDArray>> {
        let mut exported = Vec::new();
        for array in self.group(group) {
            let (values, splits) = array.to_pair(pad)?;
            exported.push(values);
            if array.is_ragged() {
                exported.push(NDArray::from_vec(splits).reshape_inferred(&[-1, 1])?);
            }
        }
        Ok(exported)
    }

    /// The name, dtype and shape of each array that [`export`](Self::export) gives.
    pub fn inputs(&self, group: Group) -> Vec<Input> {
        let describe = |array: &SimpleArray| {
            (array.name.clone(), array.dtype(), array.array().values().shape().to_vec(), array.is_ragged())
        };
        inputs(self.group(group).iter().map(describe))
    }

    pub(super) fn arrays(&self) -> impl Iterator<Item = &SimpleArray> {
        self.groups.iter().flatten()
    }

    fn map(&self, change: impl Fn(&SimpleArray) -> Result<SimpleArray>) -> Result<Self> {
        let [features, truth, weights] =
            self.groups.each_ref().map(|group| group.iter().map(&change).collect::<Result<_>>());
        Ok(Self { groups: [features?, truth?, weights?] })
    }
}

/// The inputs for arrays that are given by their name, dtype, shape of values, and raggedness.
fn inputs(arrays: impl Iterator<Item = (String, DType, Vec<usize>, bool)>) -> Vec<Input> {
    let mut inputs = Vec::new();
    for (place, (name, dtype, shape, ragged)) in arrays.enumerate() {
        let name = if name.is_empty() { place.to_string() } else { name };
        let splits =
            ragged.then(|| Input { name: format!("{name}_rowsplits"), dtype: DType::I64, shape: vec![1] });
        inputs.push(Input { name, dtype, shape: shape.into_iter().skip(1).collect() });
        inputs.extend(splits);
    }
    inputs
}
