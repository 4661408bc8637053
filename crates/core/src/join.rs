//! Joining arrays along an axis.

use std::borrow::Cow;

use crate::buffer::{Buffer, Data, Word, with_buffer};
use crate::layout::{Axes, Layout, axis_of};
use crate::{Auto, Backend, CowArray, DType, Error, NDArray, Order, Result, Span, Strings, memory};

impl CowArray<'_> {
    /// Joins arrays along `axis`, which counts from the end if it is negative.
    ///
    /// The result has the dtype that theirs [promote](DType::promote) to.
    pub fn concatenate(parts: &[Self], axis: isize) -> Result<NDArray> {
        Self::concatenate_on(parts, axis, &Auto)
    }

    /// As [`concatenate`](Self::concatenate), on the given backend.
    pub fn concatenate_on(parts: &[Self], axis: isize, backend: &dyn Backend) -> Result<NDArray> {
        let first = parts.first().ok_or(Error::NothingToJoin)?;
        let axis = axis_of(axis, first.rank())?;
        let mut shape = Axes::from(first.shape());
        for part in &parts[1..] {
            shape[axis] = shape[axis].saturating_add(first.joinable_extent(part, axis)?);
        }
        let layout = Layout::dense(&shape, Order::C)?;
        let dtype = DType::common(parts.iter().map(Self::dtype))?;
        let parts = match parts.iter().all(|part| part.dtype() == dtype) {
            true => Self::share_text(parts)?,
            false => parts.iter().map(|part| part.cast_on(dtype, backend)).collect::<Result<_>>()?,
        };
        let rounds = shape[..axis].iter().product();
        let data = with_buffer!(&parts[0].0.data, buffer => interleave(buffer, &parts, rounds, backend)?);
        Ok(parts[0].with_data(data, layout))
    }

    /// Adds rows of the same dtype at the end of the first axis, in amortised constant time for each.
    pub fn append(&mut self, rows: &CowArray<'_>) -> Result<()> {
        if rows.dtype() != self.dtype() {
            return Err(Error::WrongDType { expected: self.dtype(), found: rows.dtype() });
        }
        let mut shape = Axes::from(self.shape());
        let total = self.extent(0)?.saturating_add(self.joinable_extent(rows, 0)?);
        shape[0] = total;
        let layout = Layout::dense(&shape, Order::C)?;
        match self.dtype() {
            DType::Str => self.append_strings(&rows.strings()?)?,
            _ => with_buffer!(&rows.0.data, buffer => self.append_words(buffer, rows)?),
        }
        self.inner_mut().layout = layout;
        Ok(())
    }

    fn append_words<W: Word>(&mut self, _: &Buffer<'_, W>, rows: &CowArray<'_>) -> Result<()> {
        let words = rows.words::<W>(&Auto)?;
        self.words_mut(Order::C)?.extend_from_slice(&words);
        Ok(())
    }

    fn append_strings(&mut self, strings: &Strings<'_>) -> Result<()> {
        let spans = self.inner_mut().text.get_or_insert_default().extend(strings)?;
        self.words_mut::<Span>(Order::C)?.extend(spans);
        Ok(())
    }

    /// The extent of `other` along `axis`, if it has this array's extents along all the rest.
    fn joinable_extent(&self, other: &CowArray<'_>, axis: usize) -> Result<usize> {
        let fits = |each: usize| each == axis || self.shape()[each] == other.shape()[each];
        match self.rank() == other.rank() && (0..self.rank()).all(fits) {
            true => other.extent(axis),
            false => Err(Error::Join(self.shape().to_vec(), other.shape().to_vec())),
        }
    }

    /// As [`share_text`](Self::share_text), but this array's spans stay as they are if its text is not huge.
    pub(crate) fn sharing_text_with(&self, other: &Self) -> Result<[Self; 2]> {
        /// Copying this many bytes of text takes about as long as copying one string.
        const BYTES_A_STRING: usize = 128;
        match self.0.text.clone() {
            Some(mut text) if text.as_str().len() <= (BYTES_A_STRING * self.len()).min(1 << 31) => {
                let spans = text.extend(&other.strings()?)?;
                let mut pair = [self.clone(), NDArray::from_elements(spans).reshape(other.shape())?];
                pair.iter_mut().for_each(|array| array.inner_mut().text = Some(text.clone()));
                Ok(pair)
            }
            Some(_) => Self::share_text(&[self.clone(), other.clone()])
                .map(|pair| [pair[0].clone(), pair[1].clone()]),
            None => Ok([self.clone(), other.clone()]),
        }
    }

    /// The same arrays with any strings in one text, so that their spans can be mixed.
    pub(crate) fn share_text(parts: &[Self]) -> Result<Cow<'_, [Self]>> {
        let Some(encoding) = parts.first().and_then(Self::encoding) else { return Ok(parts.into()) };
        let strings = parts.iter().map(Self::strings).collect::<Result<Vec<_>>>()?;
        let all = NDArray::from_strs(strings.iter().flat_map(Strings::iter))?.with_encoding(encoding)?;
        let mut end = 0;
        let cut = |part: &Self| {
            end += part.len();
            all.slice_axis(0, end - part.len()..end)?.reshape(part.shape())
        };
        parts.iter().map(cut).collect()
    }
}

/// Takes a run from each part in turn, so many times that the parts are used up.
fn interleave<W: Word>(
    _: &Buffer<'_, W>,
    parts: &[CowArray<'_>],
    rounds: usize,
    backend: &dyn Backend,
) -> Result<Data<'static>> {
    let filled = parts.iter().filter(|part| !part.is_empty());
    let runs = filled.map(|part| Ok((part.words::<W>(backend)?, part.len() / rounds)));
    let runs = runs.collect::<Result<Axes<_>>>()?;
    let round_len: usize = runs.iter().map(|(_, run)| run).sum();
    let unit = if rounds == 1 { 1 } else { round_len };
    let words = memory::filled(round_len * rounds, unit, backend, &|range, slots| {
        if rounds > 1 {
            for round in range.start / round_len..range.end / round_len {
                runs.iter().for_each(|(words, run)| slots.copy(&words[round * run..][..*run]));
            }
            return;
        }
        let mut start = 0;
        for (words, run) in &runs {
            let within = |end: usize| end.saturating_sub(start).min(*run);
            slots.copy(&words[within(range.start)..within(range.end)]);
            start += run;
        }
    });
    words.map(Data::from)
}
