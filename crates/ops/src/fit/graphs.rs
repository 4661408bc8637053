//! The graph of each kind of column.

use pourback_core::{DType, NDArray};

use super::{Options, Scaling};
use crate::tanks::{
    CatToIndex, DatetimeToNum, DecimalToFloat, MakeFinite, ParseDatetime, ParseNumber, Precision,
};
use crate::{Graph, GraphBuilder, Result, Tube, Type};

fn from_cells(wire: impl FnOnce(Tube<'_>)) -> Result<Graph> {
    let builder = GraphBuilder::default();
    wire(builder.funnel("cells", Type::vector(DType::Str)));
    builder.build()
}

/// With no taps, the cells go into the residual.
pub(super) fn carried() -> Result<Graph> {
    from_cells(|_| {})
}

pub(super) fn category(ids: CatToIndex) -> Result<Graph> {
    from_cells(|cells| _ = cells.then(ids).named("ids").tap("categories"))
}

pub(super) fn number(
    parse: ParseNumber,
    precision: Precision,
    scaling: &Scaling,
    options: &Options,
) -> Result<Graph> {
    from_cells(|cells| {
        let [digits, scale] = decimals(cells, parse);
        to_tensor(scaling.wire(digits.with(DecimalToFloat { precision }, scale).named("float")), options);
    })
}

pub(super) fn datetime(
    parse: ParseDatetime,
    clock: DatetimeToNum,
    scaling: &Scaling,
    options: &Options,
) -> Result<Graph> {
    from_cells(|cells| {
        to_tensor(scaling.wire(cells.then(parse).named("parse").then(clock).named("seconds")), options);
    })
}

pub(super) fn boolean_from_digits(parse: ParseNumber, options: &Options) -> Result<Graph> {
    from_cells(|cells| boolean(decimals(cells, parse), options))
}

pub(super) fn boolean_from_words(digits: CatToIndex, options: &Options) -> Result<Graph> {
    from_cells(|cells| {
        boolean(
            [cells.then(digits).named("truth"), cells.builder().constant(NDArray::scalar(0i16))],
            options,
        );
    })
}

fn decimals(cells: Tube<'_>, parse: ParseNumber) -> [Tube<'_>; 2] {
    let [digits, scale] = cells.builder().add_many(parse, [cells]);
    [digits.named("parse"), scale]
}

/// On the way back, clipping and rounding turn any score into 0 or 1.
fn boolean([digits, scale]: [Tube<'_>; 2], options: &Options) {
    to_tensor(
        digits.with(DecimalToFloat::with_decimals(0), scale).named("float").clip(0.0, 1.0).named("clip"),
        options,
    );
}

fn to_tensor(floats: Tube<'_>, options: &Options) {
    let [numbers, missing] =
        floats.builder().add_many(MakeFinite, [floats.cast(options.dtype).named("narrow")]);
    numbers.named("finite").tap("numbers");
    missing.tap("missing");
}
