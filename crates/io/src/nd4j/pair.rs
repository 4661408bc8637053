//! The IntPair and LongPair tables.

use super::builder::{Builder, Field, Link};
use super::tables::{FlatBuffer, Table};
use crate::{Result, Source};

macro_rules! pair {
    ($(#[$doc:meta])* $name:ident($int:ty)) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
        pub struct $name(pub $int, pub $int);

        impl $name {
            /// Reads a FlatBuffer whose root is this table.
            pub fn read(source: &Source) -> Result<Self> {
                Self::from_table(&FlatBuffer::new(source).root()?)
            }

            /// A FlatBuffer whose root is this table.
            pub fn to_bytes(self) -> Vec<u8> {
                let (mut builder, root) = Builder::new();
                self.build(&mut builder, root);
                builder.finish(&[]).expect("a pair is small").0
            }

            pub(super) fn from_table(table: &Table<'_>) -> Result<Self> {
                Ok(Self(<$int>::from_le_bytes(table.scalar(0)?), <$int>::from_le_bytes(table.scalar(1)?)))
            }

            pub(super) fn build(self, builder: &mut Builder, from: Link) {
                builder.table(from, [Field::Scalar(&self.0.to_le_bytes()), Field::Scalar(&self.1.to_le_bytes())]);
            }
        }
    };
}

pair! {
    /// Two `i32`. As the id of a variable, the number of a node and of its output.
    IntPair(i32)
}

pair! {
    /// Two `i64`.
    LongPair(i64)
}
