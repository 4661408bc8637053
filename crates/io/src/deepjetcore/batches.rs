//! Cutting the rows of many files into batches.

use std::path::PathBuf;

use pourback_core::{Backend, check_row_splits};

use super::TrainData;
use super::record::{Record, read_train_file};
use crate::{Error, Result, Source};

/// How rows are grouped into batches.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Batching {
    /// Rows in a batch of dense arrays. If any array is ragged, the limit on a batch's elements.
    pub size: usize,
    /// Whether the limit is on the square of the number of elements.
    pub squared: bool,
    /// Whether to drop a row with more than `size` elements. As in DeepJetCore, so that the same rows are
    /// trained on, this test is not squared.
    pub skip_too_large: bool,
}

impl Default for Batching {
    fn default() -> Self {
        Self { size: 2, squared: false, skip_too_large: true }
    }
}

/// Rows that follow one another.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Cut {
    /// How many there are.
    pub rows: usize,
    /// The number of rows up to and including these.
    pub end: usize,
    /// Their elements. A dense row is one.
    pub elements: usize,
    /// Whether they make a batch: they have elements, and are not dropped for having too many.
    pub usable: bool,
}

impl Batching {
    /// Cuts ragged rows. Only a single row can exceed the limit.
    pub fn cut(&self, row_splits: &[i64]) -> Result<Vec<Cut>> {
        check_row_splits(row_splits, row_splits.last().map_or(0, |&last| last.max(0) as usize))?;
        if self.size == 0 || row_splits.len() == 1 {
            return Err(Error::NoBatches);
        }
        let cost = |elements: usize| if self.squared { elements.saturating_mul(elements) } else { elements };
        let (mut cuts, mut start) = (Vec::new(), 0);
        let elements = |start: usize, end: usize| (row_splits[end] - row_splits[start]) as usize;
        for end in 1..row_splits.len() {
            let is_full = cost(elements(start, end)) >= self.size;
            if is_full || end + 1 == row_splits.len() || cost(elements(start, end + 1)) > self.size {
                let elements = elements(start, end);
                let usable = elements > 0 && (elements <= self.size || !self.skip_too_large);
                cuts.push(Cut { rows: end - start, end, elements, usable });
                start = end;
            }
        }
        Ok(cuts)
    }

    fn cut_dense(&self, all: usize) -> Result<Vec<Cut>> {
        let cut = |start: usize| {
            let rows = self.size.min(all - start);
            Cut { rows, end: start + rows, elements: rows, usable: true }
        };
        if self.size == 0 {
            Err(Error::NoBatches)
        } else {
            Ok((0..all).step_by(self.size).map(cut).collect())
        }
    }
}

/// The rows of `.djctd` files as one sequence, in batches that may span files. One file is in memory at a time.
///
/// ```no_run
/// use pourback_core::Auto;
/// use pourback_io::deepjetcore::{Batching, Generator, Group};
///
/// let mut generator = Generator::open(["a.djctd", "b.djctd"], Batching { size: 5_000, ..Batching::default() })?;
/// for epoch in 0..10 {
///     generator.shuffle(epoch)?;
///     for batch in generator.batches(&Auto) {
///         let inputs = batch?.export(Group::Features, false)?;
///     }
/// }
/// # Ok::<(), pourback_io::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Generator {
    parts: Vec<Part>,
    /// The parts in the order of this epoch, each with the order of its rows if they are shuffled.
    order: Vec<(usize, Option<Vec<usize>>)>,
    batching: Batching,
    cuts: Vec<Cut>,
}

#[derive(Debug, Clone)]
struct Part {
    origin: Origin,
    rows: Rows,
}

#[derive(Debug, Clone)]
enum Origin {
    /// By its path, since there may be more files than a process can keep open.
    File(PathBuf),
    Memory(TrainData),
}

/// The rows that all arrays of a file share.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
struct Rows {
    count: usize,
    splits: Option<Vec<i64>>,
}

impl Rows {
    fn shared<'a>(arrays: impl Iterator<Item = (usize, Option<&'a [i64]>)> + Clone) -> Option<Self> {
        let count = arrays.clone().next().map_or(0, |(count, _)| count);
        let splits = arrays.clone().find_map(|(_, splits)| splits);
        let agree = arrays.into_iter().all(|(rows, own)| rows == count && (own.is_none() || own == splits));
        agree.then(|| Self { count, splits: splits.map(Vec::from) })
    }

    fn of(data: &TrainData) -> Option<Self> {
        let arrays: Vec<_> = data.arrays().map(|array| (array.rows(), array.array().row_splits())).collect();
        Self::shared(arrays.into_iter())
    }
}

impl Generator {
    /// Reads the row splits of each file, and nothing more yet.
    pub fn open(paths: impl IntoIterator<Item = impl Into<PathBuf>>, batching: Batching) -> Result<Self> {
        let mut first_layout = None;
        let open = |path: PathBuf| {
            let source = Source::open(&path)?;
            let groups = read_train_file(&source)?;
            let layout = groups.each_ref().map(|group| group.iter().map(Record::layout).collect::<Vec<_>>());
            if groups.iter().flatten().any(|record| record.rows() > 0)
                && *first_layout.get_or_insert(layout.clone()) != layout
            {
                return Err(source
                    .error(0, "its arrays differ in number, dtype or shape from those of the files before"));
            }
            let rows = Rows::shared(
                groups.iter().flatten().map(|record| (record.rows(), record.row_splits.as_deref())),
            );
            Ok(Part {
                rows: rows.ok_or_else(|| source.error(0, Error::UnlikeRows))?,
                origin: Origin::File(path),
            })
        };
        Self::new(paths.into_iter().map(Into::into).map(open).collect::<Result<_>>()?, batching)
    }

    /// Batches of data that is in memory.
    pub fn from_data(data: TrainData, batching: Batching) -> Result<Self> {
        Self::new(
            vec![Part { rows: Rows::of(&data).ok_or(Error::UnlikeRows)?, origin: Origin::Memory(data) }],
            batching,
        )
    }

    /// The rows of all files, whether they are used or not.
    pub fn rows(&self) -> usize {
        self.parts.iter().map(|part| part.rows.count).sum()
    }

    /// Where the rows are cut in this epoch, with the runs that are dropped.
    pub fn cuts(&self) -> &[Cut] {
        &self.cuts
    }

    /// Cuts the rows anew.
    pub fn set_batching(&mut self, batching: Batching) -> Result<()> {
        self.cuts = match self.row_splits()? {
            Some(splits) => batching.cut(&splits)?,
            None => batching.cut_dense(self.rows())?,
        };
        self.batching = batching;
        Ok(())
    }

    /// Permutes the files, and the rows within each, and cuts them anew. The same seed gives the same order.
    pub fn shuffle(&mut self, seed: u64) -> Result<()> {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut permutation = |len: usize| {
            let mut places: Vec<_> = (0..len).collect();
            rng.shuffle(&mut places);
            places
        };
        let files = permutation(self.parts.len()).into_iter();
        self.order = files.map(|part| (part, Some(permutation(self.parts[part].rows.count)))).collect();
        self.set_batching(self.batching)
    }

    /// The batches of one epoch. Its length is the number that are left, so it is 0 after the last.
    pub fn batches<'a>(
        &'a self,
        backend: &'a dyn Backend,
    ) -> impl ExactSizeIterator<Item = Result<TrainData>> + 'a {
        let usable: Vec<_> = self.cuts.iter().filter(|cut| cut.usable).collect();
        let mut window =
            Window { generator: self, backend, next_part: 0, start: 0, end: 0, data: TrainData::default() };
        usable.into_iter().map(move |cut| window.batch(cut.end - cut.rows, cut.end))
    }

    fn new(mut parts: Vec<Part>, batching: Batching) -> Result<Self> {
        parts.retain(|part| part.rows.count > 0 || part.rows.splits.is_some());
        let order = (0..parts.len()).map(|part| (part, None)).collect();
        let mut generator = Self { parts, order, batching, cuts: Vec::new() };
        generator.set_batching(batching).map(|()| generator)
    }

    /// The row splits of the whole epoch, unless it is dense.
    fn row_splits(&self) -> Result<Option<Vec<i64>>> {
        if self.parts.iter().all(|part| part.rows.splits.is_none()) {
            return Ok(None);
        }
        let mut all = vec![0];
        for (part, order) in &self.order {
            let Rows { count, splits } = &self.parts[*part].rows;
            let splits = splits.as_ref().ok_or(pourback_core::Error::DenseAndRagged)?;
            for row in (0..*count).map(|place| order.as_ref().map_or(place, |order| order[place])) {
                all.push(all[all.len() - 1] + splits[row + 1] - splits[row]);
            }
        }
        Ok(Some(all))
    }
}

/// The part that is in memory, which holds the rows from `start` to `end` of the epoch.
struct Window<'a> {
    generator: &'a Generator,
    backend: &'a dyn Backend,
    next_part: usize,
    start: usize,
    end: usize,
    data: TrainData,
}

impl Window<'_> {
    fn batch(&mut self, mut start: usize, end: usize) -> Result<TrainData> {
        let mut batch = TrainData::default();
        while start < end {
            while start >= self.end {
                self.advance()?;
            }
            let stop = end.min(self.end);
            batch.append(&self.data.slice(start - self.start..stop - self.start)?)?;
            start = stop;
        }
        Ok(batch)
    }

    fn advance(&mut self) -> Result<()> {
        let (part, order) = &self.generator.order[self.next_part];
        let Part { origin, rows } = &self.generator.parts[*part];
        self.data = TrainData::default();
        let data = match origin {
            Origin::Memory(data) => data.clone(),
            Origin::File(path) => {
                let source = Source::open(path)?;
                let data = Some(TrainData::read(&source, self.backend)?)
                    .filter(|data| Rows::of(data).as_ref() == Some(rows));
                data.ok_or_else(|| source.error(0, "the file has changed since its rows were counted"))?
            }
        };
        self.data = order.as_ref().map_or(Ok(data.clone()), |order| data.shuffle(order))?;
        (self.next_part, self.start, self.end) = (self.next_part + 1, self.end, self.end + rows.count);
        Ok(())
    }
}
