//! What kernels read and write, with the width of the elements known only at run time.

use std::ops::Range;

use super::registers::{AnyFresh, AnyRegister, Register};
use crate::memory::{Fresh, Slots};
use crate::{Element, Span, simd};

/// Evaluates `$body` with `$inner` bound to what one of the enums with a variant for each width holds.
macro_rules! by_width {
    ($name:ident, $value:expr, $inner:pat => $body:expr) => {
        match $value {
            $name::Bool($inner) => $body,
            $name::U8($inner) => $body,
            $name::U16($inner) => $body,
            $name::U32($inner) => $body,
            $name::U64($inner) => $body,
            $name::Span($inner) => $body,
        }
    };
}
pub(super) use by_width;

/// The link between a type of word and its variant in each enum.
pub trait Width: Sized {
    fn block(words: &[Self]) -> Block<'_>;
    fn words(block: Block<'_>) -> Option<&[Self]>;
    fn room<'r, 'a>(slots: &'r mut Slots<'a, Self>) -> Room<'r, 'a>;
    fn slots<'r, 'a>(room: Room<'r, 'a>) -> Option<&'r mut Slots<'a, Self>>;
    fn fresh(fresh: Fresh<Self>) -> AnyFresh;
    fn register(register: Register<'_, Self>) -> AnyRegister<'_>;
}

macro_rules! widths {
    ($($tag:ident $ty:ty),*) => {
        /// Words to read.
        #[derive(Clone, Copy)]
        pub enum Block<'a> { $($tag(&'a [$ty])),* }
        /// Where to write words.
        pub enum Room<'r, 'a> { $($tag(&'r mut Slots<'a, $ty>)),* }

        $(impl Width for $ty {
            #[inline(always)]
            fn block(words: &[Self]) -> Block<'_> {
                Block::$tag(words)
            }
            #[inline(always)]
            fn words(block: Block<'_>) -> Option<&[Self]> {
                if let Block::$tag(words) = block { Some(words) } else { None }
            }
            #[inline(always)]
            fn room<'r, 'a>(slots: &'r mut Slots<'a, Self>) -> Room<'r, 'a> {
                Room::$tag(slots)
            }
            #[inline(always)]
            fn slots<'r, 'a>(room: Room<'r, 'a>) -> Option<&'r mut Slots<'a, Self>> {
                if let Room::$tag(slots) = room { Some(slots) } else { None }
            }
            #[inline(always)]
            fn fresh(fresh: Fresh<Self>) -> AnyFresh {
                AnyFresh::$tag(fresh)
            }
            #[inline(always)]
            fn register(register: Register<'_, Self>) -> AnyRegister<'_> {
                AnyRegister::$tag(register)
            }
        })*
    };
}

widths!(Bool bool, U8 u8, U16 u16, U32 u32, U64 u64, Span Span);

const CHECKED: &str = "the dtypes were checked when the kernel was chosen";

impl<'a> Block<'a> {
    #[inline(always)]
    pub fn of<W: Width>(words: &'a [W]) -> Self {
        W::block(words)
    }

    #[inline(always)]
    pub fn words<W: Width>(self) -> &'a [W] {
        W::words(self).expect(CHECKED)
    }

    #[inline(always)]
    pub fn values<T: Element>(self) -> &'a [T] {
        T::as_values(self.words())
    }

    #[inline]
    pub fn slice(self, range: Range<usize>) -> Self {
        by_width!(Self, self, words => Self::of(&words[range]))
    }
}

impl<'r, 'a> Room<'r, 'a> {
    #[inline(always)]
    pub fn of<W: Width>(slots: &'r mut Slots<'a, W>) -> Self {
        W::room(slots)
    }

    #[inline(always)]
    pub fn slots<W: Width>(self) -> &'r mut Slots<'a, W> {
        W::slots(self).expect(CHECKED)
    }
}

#[inline(always)]
pub fn map_into<A: Copy, B: Element>(a: &[A], slots: &mut Slots<'_, B::Word>, f: &impl Fn(A) -> B) {
    // As an argument, `f` is known not to overlap the output, so what it captured stays in registers.
    #[inline(always)]
    fn each<A: Copy, B: Element>(a: &[A], slots: &mut Slots<'_, B::Word>, f: &impl Fn(A) -> B) {
        slots.extend(a.iter().map(
            #[inline(always)]
            |&a| f(a).to_word(),
        ));
    }
    simd::avx2_or_baseline(
        #[inline(always)]
        || each(a, slots, f),
    );
}

#[inline(always)]
pub fn zip_into<A: Copy, B: Copy, C: Element>(
    a: &[A],
    b: &[B],
    slots: &mut Slots<'_, C::Word>,
    f: &impl Fn(A, B) -> C,
) {
    simd::avx2_or_baseline(
        #[inline(always)]
        || {
            slots.extend(a.iter().zip(b).map(
                #[inline(always)]
                |(&a, &b)| f(a, b).to_word(),
            ));
        },
    );
}
