//! The array type, and access to its elements.

use std::borrow::Cow;
use std::sync::Arc;

use crate::buffer::{Buffer, Data, Word, with_buffer};
use crate::copy::row_major;
use crate::layout::{Layout, Positions};
use crate::{Auto, DType, Element, Error, Number, Order, Result, SharedText, Span};

/// An n-dimensional array whose [`DType`] is known at run time.
///
/// Clones and views share their values, which are copied on write. Equality is of bits: dtype, shape,
/// the sign of zero and NaN payloads all count, and the layout in memory does not.
pub type NDArray = CowArray<'static>;

/// An [`NDArray`] that may borrow its values, as from [`from_slice`](Self::from_slice).
#[derive(Clone)]
pub struct CowArray<'a>(
    // One pointer, because graphs move arrays far more often than they make them.
    pub(crate) Arc<Inner<'a>>,
);

#[derive(Clone)]
pub(crate) struct Inner<'a> {
    pub dtype: DType,
    pub layout: Layout,
    pub data: Data<'a>,
    /// What the spans of a string array point into.
    pub text: Option<SharedText>,
}

impl<'a> CowArray<'a> {
    /// The element type.
    #[inline]
    pub fn dtype(&self) -> DType {
        self.0.dtype
    }

    /// The extent of each axis.
    #[inline]
    pub fn shape(&self) -> &[usize] {
        &self.0.layout.shape
    }

    /// How many elements lie between neighbours along each axis. It is 0 along a broadcast axis.
    pub fn strides(&self) -> &[isize] {
        &self.0.layout.strides
    }

    /// The number of axes.
    #[inline]
    pub fn rank(&self) -> usize {
        self.shape().len()
    }

    /// The number of elements.
    #[inline]
    pub fn len(&self) -> usize {
        self.0.layout.len
    }

    /// Whether there are no elements.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether this is a [`shapeless`](Self::shapeless) array.
    pub fn is_shapeless(&self) -> bool {
        self.0.layout.is_shapeless()
    }

    /// The order in which the elements follow one another without gaps, if they do. A vector gives `C`.
    pub fn order(&self) -> Option<Order> {
        match &self.0.layout {
            layout if layout.is_row_major => Some(Order::C),
            layout => layout.is_column_major().then_some(Order::F),
        }
    }

    /// The elements in row-major order, borrowed if they lie that way. Datetimes are read as `i64`.
    #[inline]
    pub fn values<T: Element>(&self) -> Result<Cow<'_, [T]>> {
        Ok(match row_major(self.buffer::<T>()?.as_slice(), &self.0.layout, &Auto)? {
            Cow::Borrowed(words) => Cow::Borrowed(T::as_values(words)),
            Cow::Owned(words) => Cow::Owned(T::into_values(words)),
        })
    }

    /// The elements in row-major order, to change. Shared or strided values are copied first.
    pub fn values_mut<T: Number>(&mut self) -> Result<&mut [T]> {
        self.buffer::<T>()?;
        Ok(T::as_values_mut(self.words_mut(Order::C)?))
    }

    /// The elements in row-major order, without a copy if they lie that way and nothing shares them.
    pub fn into_vec<T: Number>(mut self) -> Result<Vec<T>> {
        self.buffer::<T>()?;
        Ok(T::into_values(std::mem::take(self.words_mut(Order::C)?)))
    }

    /// One element.
    pub fn get<T: Number>(&self, index: &[usize]) -> Result<T> {
        Ok(T::as_values(self.buffer::<T>()?.as_slice())[self.0.layout.position(index)?])
    }

    /// Changes one element. Shared or strided values are copied first.
    pub fn set<T: Number>(&mut self, index: &[usize], value: T) -> Result<()> {
        self.get::<T>(index)?;
        let order = self.order().unwrap_or_default();
        let position = Layout::dense(self.shape(), order)?.position(index)?;
        T::as_values_mut(self.words_mut(order)?)[position] = value;
        Ok(())
    }

    /// An array that borrows nothing. Values are copied only if they were borrowed.
    pub fn to_shared(&self) -> Result<NDArray> {
        match with_buffer!(&self.0.data, buffer => buffer.shared().map(Word::wrap)) {
            Some(data) => Ok(self.with_data(data, self.0.layout.clone())),
            None => self.copy(self.order().unwrap_or_default()),
        }
    }

    /// Whether its values lie in memory of another's: [borrowed](Self::from_slice), or [lent](NDArray::from_owner).
    pub fn is_foreign(&self) -> bool {
        with_buffer!(&self.0.data, buffer => !matches!(buffer, Buffer::Owned(_)))
    }

    /// Whether its memory is its own, and no other array can see it.
    pub fn is_unique(&mut self) -> bool {
        Arc::get_mut(&mut self.0)
            .is_some_and(|inner| with_buffer!(&mut inner.data, buffer => buffer.unique().is_some()))
    }

    #[inline]
    pub(crate) fn new(dtype: DType, data: Data<'a>, layout: Layout) -> Self {
        Self(Arc::new(Inner { dtype, layout, data, text: None }))
    }

    /// Other values of the same dtype, drawn from this array.
    #[inline]
    pub(crate) fn with_data<'b>(&self, data: Data<'b>, layout: Layout) -> CowArray<'b> {
        CowArray(Arc::new(Inner { dtype: self.dtype(), layout, data, text: self.0.text.clone() }))
    }

    /// Another view of the same buffer.
    #[inline]
    pub(crate) fn with_layout(&self, layout: Layout) -> Self {
        self.with_data(self.0.data.clone(), layout)
    }

    /// As [`with_layout`](Self::with_layout), without allocating if this array is not shared.
    pub(crate) fn into_layout(mut self, layout: Layout) -> Self {
        match Arc::get_mut(&mut self.0) {
            Some(inner) => inner.layout = layout,
            None => return self.with_layout(layout),
        }
        self
    }

    /// The same buffer under a dtype that is stored the same way.
    pub(crate) fn tagged(mut self, dtype: DType) -> Self {
        if self.dtype() != dtype {
            self.inner_mut().dtype = dtype;
        }
        self
    }

    pub(crate) fn inner_mut(&mut self) -> &mut Inner<'a> {
        Arc::make_mut(&mut self.0)
    }

    /// The buffer, if its elements are `T`.
    #[inline]
    pub(crate) fn buffer<T: Element>(&self) -> Result<&Buffer<'a, T::Word>> {
        match Word::unwrap(&self.0.data) {
            Some(buffer) if self.dtype().stored_as() == T::DTYPE => Ok(buffer),
            _ => Err(Error::WrongDType { expected: T::DTYPE, found: self.dtype() }),
        }
    }

    /// The words of an array that is known to hold `W`, in row-major order.
    pub(crate) fn words<W: Word>(&self, backend: &dyn crate::Backend) -> Result<Cow<'_, [W]>> {
        let buffer = W::unwrap(&self.0.data).expect("the caller has checked the dtype");
        row_major(buffer.as_slice(), &self.0.layout, backend)
    }

    /// The words of an array that is known to hold `W`: all of them and no others, in `order`, and unshared.
    pub(crate) fn words_mut<W: Word>(&mut self, order: Order) -> Result<&mut Vec<W>> {
        let fits = self.0.layout.offset == 0 && self.order() == Some(order);
        if !fits || self.unique::<W>().is_none() {
            *self = self.copy(order)?;
        }
        let len = self.len();
        let words = self.unique().expect("a fresh copy is not shared");
        words.truncate(len);
        Ok(words)
    }

    pub(crate) fn unique<W: Word>(&mut self) -> Option<&mut Vec<W>> {
        W::unwrap_mut(&mut Arc::get_mut(&mut self.0)?.data)?.unique()
    }

    pub(crate) fn extent(&self, axis: usize) -> Result<usize> {
        self.shape().get(axis).copied().ok_or(Error::Axis { axis: axis as isize, rank: self.rank() })
    }
}

impl PartialEq for CowArray<'_> {
    fn eq(&self, other: &Self) -> bool {
        (self.dtype(), self.shape(), self.len()) == (other.dtype(), other.shape(), other.len())
            && match (&self.0.text, &other.0.text) {
                (Some(ours), Some(theirs)) => {
                    let same = |a: &Span, b: &Span| ours.as_str()[a.range()] == theirs.as_str()[b.range()];
                    self.all_pairs(other, |a, b| a.iter().zip(b).all(|(a, b)| same(a, b)))
                }
                _ => with_buffer!(&self.0.data, buffer => self.same_words(buffer, other)),
            }
    }
}

impl CowArray<'_> {
    fn same_words<W: Word>(&self, _: &Buffer<'_, W>, other: &Self) -> bool {
        self.all_pairs(other, |a: &[W], b| a == b)
    }

    /// Whether `same` holds for each run of words and the run of `other` in its place. Nothing is copied.
    fn all_pairs<W: Word>(&self, other: &Self, same: impl Fn(&[W], &[W]) -> bool) -> bool {
        let [ours, theirs] =
            [self, other].map(|array| W::unwrap(&array.0.data).map_or(&[][..], Buffer::as_slice));
        let (a, b, len) = (&self.0.layout, &other.0.layout, self.len());
        if a.is_row_major && b.is_row_major {
            return same(&ours[a.offset..][..len], &theirs[b.offset..][..len]);
        }
        let steps = [a.merged(), b.merged()];
        let (mut a, mut b) = (Positions::new(&steps[0], a.offset, 0), Positions::new(&steps[1], b.offset, 0));
        (0..len).all(|_| same(&ours[a.advance()..][..1], &theirs[b.advance()..][..1]))
    }
}

impl Eq for CowArray<'_> {}
