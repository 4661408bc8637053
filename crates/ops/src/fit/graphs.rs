//! The graph of each kind of column.

use pourback_core::{DType, NDArray};

use super::{FIRST_ID, Options, Purpose, Scaling};
use crate::spelling::NO_NUMBER;
use crate::tanks::{
    BroadcastTo, Calendar, CatToIndex, DatetimeToNum, DecimalToFloat, MakeFinite, OneHot, ParseDatetime,
    ParseNumber, Precision,
};
use crate::{Graph, GraphBuilder, Result, Tube, Type};

/// The class of a target that is missing or unseen.
pub(super) const NO_CLASS: i64 = -1;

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

pub(super) fn classes(classes: CatToIndex) -> Result<Graph> {
    from_cells(|cells| _ = cells.then(classes).named("classes").tap("target"))
}

/// An unseen value is all zeros, and a missing one is marked as well.
pub(super) fn one_hots(ids: CatToIndex, depth: usize, options: &Options) -> Result<Graph> {
    from_cells(|cells| {
        let ids = cells.then(ids).named("ids");
        let hots =
            (ids - FIRST_ID as i64).named("known").then(OneHot { depth, dtype: options.dtype }).named("hots");
        let missing = ids.equals(0).named("absent");
        if options.nan { hots.replace(missing, f64::NAN).named("nan") } else { hots }.tap("numbers");
        missing.reshape(&[-1, 1]).then(BroadcastTo { shape: vec![-1, depth as isize] }).tap("missing");
    })
}

pub(super) fn number(
    parse: ParseNumber,
    precision: Precision,
    scaling: &Scaling,
    options: &Options,
) -> Result<Graph> {
    from_cells(|cells| to_tensor(scaling.wire(floats(cells, parse, precision)), "", options))
}

pub(super) fn datetime(
    parse: ParseDatetime,
    clock: DatetimeToNum,
    scaling: &Scaling,
    options: &Options,
) -> Result<Graph> {
    from_cells(|cells| {
        let instants = cells.then(parse).named("parse");
        to_tensor(scaling.wire(instants.then(clock).named("seconds")), "", options);
        if options.calendar && options.purpose != Purpose::Target {
            to_tensor(instants.then(Calendar).named("calendar"), "/calendar", options);
        }
    })
}

/// What a boolean's lookup gives for anything but its two values.
pub(super) fn no_truth(options: &Options) -> i64 {
    if options.purpose == Purpose::Target { NO_CLASS } else { NO_NUMBER }
}

pub(super) fn boolean_from_digits(parse: ParseNumber, options: &Options) -> Result<Graph> {
    let truth = CatToIndex::new(NDArray::from([0.0, 1.0])).numbered(DType::I64, 0, no_truth(options));
    from_cells(|cells| boolean(floats(cells, parse, Precision::Decimals(0)), truth, options))
}

pub(super) fn boolean_from_words(truth: CatToIndex, options: &Options) -> Result<Graph> {
    from_cells(|cells| boolean(cells, truth, options))
}

fn floats(cells: Tube<'_>, parse: ParseNumber, precision: Precision) -> Tube<'_> {
    let [digits, scale] = cells.builder().add_many(parse, [cells]);
    digits.named("parse").with(DecimalToFloat { precision }, scale).named("float")
}

/// On the way back, clipping and rounding turn any score into 0 or 1.
fn boolean(values: Tube<'_>, truth: CatToIndex, options: &Options) {
    let digits = values.then(truth).named("truth");
    if options.purpose == Purpose::Target {
        digits.tap("target");
    } else {
        let floats = digits.with(DecimalToFloat::with_decimals(0), NDArray::scalar(0i16)).named("digit");
        to_tensor(floats.clip(0.0, 1.0).named("clip"), "", options);
    }
}

/// `part` tells further taps of the same tensors apart.
fn to_tensor(floats: Tube<'_>, part: &str, options: &Options) {
    let (is_target, name) = (options.purpose == Purpose::Target, |name: &str| [name, part].concat());
    let dtype = if is_target { DType::F32 } else { options.dtype };
    let (narrow, limit) = (floats.cast(dtype).named(&name("narrow")), dtype.max_finite().unwrap_or(f64::MAX));
    if is_target {
        narrow.clip(-limit, limit).named("finite").tap("target");
        return;
    }
    let [numbers, missing] = match options.nan {
        false => floats.builder().add_many(MakeFinite, [narrow]),
        true => [narrow.clip(-limit, limit), narrow.isnan().named(&name("absent"))],
    };
    numbers.named(&name("finite")).tap(&name("numbers"));
    missing.tap(&name("missing"));
}
