//! The memory behind an array, kept by width: code that only moves elements is compiled once for each.

use std::sync::Arc;

use bytemuck::{NoUninit, Zeroable};

use crate::Span;
use crate::formula::Width;
use crate::tiles::Shuffle;

#[derive(Clone)]
pub enum Buffer<'a, W> {
    Owned(Arc<Vec<W>>),
    Borrowed(&'a [W]),
    /// Memory that another library allocated, and frees when this is dropped.
    Foreign(Arc<dyn AsRef<[W]> + Send + Sync>),
}

impl<W: Word> Buffer<'_, W> {
    #[inline]
    pub fn as_slice(&self) -> &[W] {
        match self {
            Self::Owned(words) => words,
            Self::Borrowed(words) => words,
            Self::Foreign(owner) => (**owner).as_ref(),
        }
    }

    /// The vector, if nothing else can see it.
    pub fn unique(&mut self) -> Option<&mut Vec<W>> {
        if let Self::Owned(words) = self { Arc::get_mut(words) } else { None }
    }

    /// The same buffer, unless it is borrowed.
    pub fn shared(&self) -> Option<Buffer<'static, W>> {
        match self {
            Self::Owned(words) => Some(Buffer::Owned(words.clone())),
            Self::Borrowed(_) => None,
            Self::Foreign(owner) => Some(Buffer::Foreign(owner.clone())),
        }
    }
}

/// A type that buffers hold.
pub trait Word: Shuffle + Width + NoUninit + Zeroable + Default + Eq + Send + Sync {
    fn wrap(buffer: Buffer<'_, Self>) -> Data<'_>;
    fn unwrap<'d, 'a>(data: &'d Data<'a>) -> Option<&'d Buffer<'a, Self>>;
    fn unwrap_mut<'d, 'a>(data: &'d mut Data<'a>) -> Option<&'d mut Buffer<'a, Self>>;
}

macro_rules! words {
    ($($tag:ident $ty:ty),*) => {
        #[derive(Clone)]
        pub enum Data<'a> { $($tag(Buffer<'a, $ty>)),* }

        $(impl Word for $ty {
            #[inline]
            fn wrap(buffer: Buffer<'_, Self>) -> Data<'_> {
                Data::$tag(buffer)
            }
            #[inline]
            fn unwrap<'d, 'a>(data: &'d Data<'a>) -> Option<&'d Buffer<'a, Self>> {
                if let Data::$tag(buffer) = data { Some(buffer) } else { None }
            }
            #[inline]
            fn unwrap_mut<'d, 'a>(data: &'d mut Data<'a>) -> Option<&'d mut Buffer<'a, Self>> {
                if let Data::$tag(buffer) = data { Some(buffer) } else { None }
            }
        })*

        /// Evaluates `$body` with `$buffer` bound to the typed buffer inside `$data`.
        macro_rules! with_buffer {
            ($data:expr, $buffer:ident => $body:expr) => {
                match $data { $($crate::buffer::Data::$tag($buffer) => $body),* }
            };
        }
        pub(crate) use with_buffer;
    };
}

words!(Bool bool, U8 u8, U16 u16, U32 u32, U64 u64, Span Span);

impl<W: Word> From<Vec<W>> for Data<'_> {
    #[inline]
    fn from(words: Vec<W>) -> Self {
        W::wrap(Buffer::Owned(Arc::new(words)))
    }
}
