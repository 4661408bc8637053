//! Times in the units that Parquet has.

use arrow_array::cast::AsArray;
use arrow_array::types::{
    Date32Type, Date64Type, Time32MillisecondType, Time32SecondType, TimestampMillisecondType,
    TimestampSecondType,
};
use arrow_array::{Array, ArrayRef, make_array};
use arrow_schema::DataType;
use arrow_schema::TimeUnit::{Millisecond, Second};

use super::Schema;
use crate::arrow::nesting::{children, map_leaves};

impl Schema {
    /// With the units that Parquet has, as pyarrow writes it. Others would be bare integers to most readers.
    pub fn in_units_of_parquet(&self) -> Self {
        let change = |own: &DataType, _: Option<&DataType>| match own {
            DataType::Timestamp(Second, zone) => DataType::Timestamp(Millisecond, zone.clone()),
            DataType::Time32(Second) => DataType::Time32(Millisecond),
            DataType::Date64 => DataType::Date32,
            _ => own.clone(),
        };
        let fields = Vec::from_iter(self.0.fields.iter().map(|field| map_leaves(field, None, &change)));
        Self(arrow_schema::Schema::new_with_metadata(fields, self.0.metadata.clone()).into())
    }
}

/// A column with the type that [`Schema::in_units_of_parquet`] gave it, or with its own.
pub(super) fn in_units_of(
    wanted: &DataType,
    column: &ArrayRef,
) -> Result<ArrayRef, Box<dyn std::error::Error>> {
    const DAY: i64 = 86_400_000;
    const LOST: &str = "a time has no form in Parquet; write an Arrow file";
    let data = match column.data_type() {
        own if own == wanted => return Ok(column.clone()),
        DataType::Timestamp(..) => (column.as_primitive::<TimestampSecondType>())
            .try_unary::<_, TimestampMillisecondType, _>(|seconds| seconds.checked_mul(1_000).ok_or(LOST))?
            .into_data(),
        DataType::Time32(_) => (column.as_primitive::<Time32SecondType>())
            .try_unary::<_, Time32MillisecondType, _>(|seconds| seconds.checked_mul(1_000).ok_or(LOST))?
            .into_data(),
        DataType::Date64 => (column.as_primitive::<Date64Type>())
            .try_unary::<_, Date32Type, _>(|millis| {
                (millis / DAY).try_into().ok().filter(|_| millis % DAY == 0).ok_or(LOST)
            })?
            .into_data(),
        _ => {
            let data = column.to_data();
            let pairs = data.child_data().iter().zip(children(wanted));
            let inner = pairs.map(|(child, field)| {
                Ok(in_units_of(field.data_type(), &make_array(child.clone()))?.into_data())
            });
            let inner = inner.collect::<Result<_, Box<dyn std::error::Error>>>()?;
            return Ok(make_array(data.into_builder().data_type(wanted.clone()).child_data(inner).build()?));
        }
    };
    Ok(make_array(data.into_builder().data_type(wanted.clone()).build()?))
}
