//! The graph of each kind of column.

use pourback_core::{DType, NDArray};

use super::{Options, Scale, Statistics};
use crate::tanks::{
    Arithmetic, Cast, CatToIndex, Clip, DatetimeToNum, DecimalToFloat, MakeFinite, ParseDatetime,
    ParseNumber, Precision,
};
use crate::{Graph, GraphBuilder, Result, Tube, Type};

/// The way from floats to a tensor: arithmetic with constants, in order.
pub(super) struct Scaling(Vec<(&'static str, Arithmetic, f64)>);

impl Scaling {
    pub fn new(statistics: &Statistics, scale: Scale) -> Self {
        // Near the ends of `f64`, even a difference overflows. A quarter of each value is exact.
        let shrink = if statistics.min.abs().max(statistics.max.abs()) > f64::MAX / 4.0 { 0.25 } else { 1.0 };
        let (center, spread) = match scale {
            Scale::Standard => (statistics.mean * shrink, statistics.std * shrink),
            Scale::MinMax => (statistics.min * shrink, statistics.max * shrink - statistics.min * shrink),
            Scale::None => return Self(Vec::new()),
        };
        let shrinking = (shrink != 1.0).then_some(("shrink", Arithmetic::Mul, shrink));
        let spread = if spread == 0.0 { 1.0 } else { spread };
        Self(
            shrinking
                .into_iter()
                .chain([("center", Arithmetic::Sub, center), ("scale", Arithmetic::Div, spread)])
                .collect(),
        )
    }

    /// Where the least and the greatest value end up.
    pub fn range(&self, statistics: &Statistics) -> Result<[f64; 2]> {
        let ends = NDArray::from_vec(vec![statistics.min, statistics.max]);
        let scaled =
            self.0.iter().try_fold(ends, |ends, &(_, step, by)| step.apply(&ends, &NDArray::scalar(by)))?;
        let ends = scaled.values()?;
        Ok([ends[0], ends[1]])
    }
}

fn from_cells() -> (GraphBuilder, Tube) {
    let mut builder = GraphBuilder::default();
    let cells = builder.funnel("cells", Type::vector(DType::Str));
    (builder, cells)
}

/// With no taps, the cells go into the residual.
pub(super) fn carried() -> Result<Graph> {
    from_cells().0.build()
}

pub(super) fn category(ids: CatToIndex) -> Result<Graph> {
    let (mut builder, cells) = from_cells();
    let [ids] = builder.add("ids", ids, &[cells])?;
    builder.tap("categories", ids);
    builder.build()
}

pub(super) fn number(
    parse: ParseNumber,
    precision: Precision,
    scaling: &Scaling,
    options: &Options,
) -> Result<Graph> {
    let (mut builder, cells) = from_cells();
    let decimal: [Tube; 2] = builder.add("parse", parse, &[cells])?;
    let [floats] = builder.add("float", DecimalToFloat { precision }, &decimal)?;
    to_tensor(builder, floats, scaling, options)
}

pub(super) fn datetime(
    parse: ParseDatetime,
    clock: DatetimeToNum,
    scaling: &Scaling,
    options: &Options,
) -> Result<Graph> {
    let (mut builder, cells) = from_cells();
    let [instants] = builder.add("parse", parse, &[cells])?;
    let [seconds] = builder.add("seconds", clock, &[instants])?;
    to_tensor(builder, seconds, scaling, options)
}

pub(super) fn boolean_from_digits(parse: ParseNumber, options: &Options) -> Result<Graph> {
    let (mut builder, cells) = from_cells();
    let decimal = builder.add("parse", parse, &[cells])?;
    boolean(builder, decimal, options)
}

pub(super) fn boolean_from_words(digits: CatToIndex, options: &Options) -> Result<Graph> {
    let (mut builder, cells) = from_cells();
    let [digits] = builder.add("truth", digits, &[cells])?;
    let no_decimals = builder.constant(NDArray::scalar(0i16));
    boolean(builder, [digits, no_decimals], options)
}

/// On the way back, clipping and rounding turn any score into 0 or 1.
fn boolean(mut builder: GraphBuilder, decimal: [Tube; 2], options: &Options) -> Result<Graph> {
    let [floats] = builder.add("float", DecimalToFloat::with_decimals(0), &decimal)?;
    let [floats] = builder.add("clip", Clip { min: 0.0, max: 1.0 }, &[floats])?;
    to_tensor(builder, floats, &Scaling(Vec::new()), options)
}

fn to_tensor(
    mut builder: GraphBuilder,
    mut floats: Tube,
    scaling: &Scaling,
    options: &Options,
) -> Result<Graph> {
    for &(name, step, by) in &scaling.0 {
        let by = builder.constant(NDArray::scalar(by));
        [floats] = builder.add(name, step, &[floats, by])?;
    }
    let [narrow] = builder.add("narrow", Cast::to(options.dtype), &[floats])?;
    let [numbers, missing] = builder.add("finite", MakeFinite, &[narrow])?;
    builder.tap("numbers", numbers);
    builder.tap("missing", missing);
    builder.build()
}
