//! The list of built-in tanks. Each has an example, which the reference shows and the conformance suite runs.

use std::sync::Arc;

use documented::{Documented, DocumentedFieldsOpt, DocumentedVariants};
use pourback_core::{DType, NDArray, Order, Slice, TimeUnit};
use serde::de::DeserializeOwned;

use crate::kernels::lookup::Lookup;
use crate::registry::{parameters, without_parameters};
use crate::spelling::DateOrder;
use crate::tanks::*;
use crate::{AnyTank, Entry, Error, Example, Result, Tank, Value};

type Inputs = fn(&NDArray) -> Result<Vec<Value>>;

pub(crate) fn entries() -> Vec<Entry> {
    let alone: Inputs = |a| Ok(vec![a.into()]);
    let pair: Inputs = |a| Ok(vec![a.into(), reversed(a)?.into()]);
    let mut entries = vec![
        member(Arithmetic::Add, pair),
        member(Arithmetic::Sub, pair),
        member(Arithmetic::Mul, pair),
        member(Arithmetic::Div, |a| {
            let b = if a.dtype().is_float() {
                reversed(a)?
            } else {
                pattern(&[2, -1, 7], a.shape())?.cast(a.dtype())?
            };
            Ok(vec![a.into(), b.into()])
        }),
        member(Exponential::Log, alone),
        member(Exponential::Exp, alone),
        member(Exponential::SignedLog, alone),
        with_parameters("cast", |a| {
            Ok((
                Cast::to(if a.dtype().is_number() { DType::F32 } else { DType::DateTime(TimeUnit::Year) }),
                values([a]),
            ))
        }),
        with_parameters("clip", |a| Ok((Clip::between(0.0, 4.0), values([a])))),
        with_parameters("bucketize", |a| Ok((Bucketize::new([0.0, 2.0, 4.0]), values([a])))),
        with_parameters("quantile", |a| {
            Ok((Quantile { quantiles: vec![0.0, 1.0, 1.0, 3.0, 7.0] }, values([a])))
        }),
        plain(MakeFinite, alone),
        with_parameters("difference", |a| Ok((Difference { axis: -1 }, values([a])))),
        with_parameters("linear", |a| {
            let width = a.shape().last().copied().unwrap_or(0);
            let mirror = |by: f64| {
                (0..width * width)
                    .map(|at| if at / width + at % width == width - 1 { by } else { 0.0 })
                    .collect()
            };
            let [matrix, inverse] =
                [0.5, 2.0].map(|by| NDArray::from_shape_vec(mirror(by), &[width, width], Order::C));
            Ok((Linear::with_inverse(&matrix?, &inverse?)?, values([a])))
        }),
        plain(Calendar, alone),
        plain(PhaseDecomp, |a| Ok(values([a, &NDArray::from([0.25, 1.5])]))),
        with_parameters("datetime_to_num", |a| {
            let in_months = matches!(a.dtype(), DType::DateTime(unit) if unit.length().is_none());
            let period = if in_months { TimeUnit::Month } else { TimeUnit::Day };
            Ok((DatetimeToNum::seconds_from(0, TimeUnit::Day).per(1, period), values([a])))
        }),
    ];
    let comparisons =
        [Compare::Equals, Compare::Greater, Compare::GreaterEqual, Compare::Less, Compare::LessEqual];
    entries.extend(comparisons.map(|comparison| member(comparison, pair)));
    entries.extend([
        member(IsMissing::IsNan, alone),
        member(IsMissing::IsNat, alone),
        plain(LogicalNot, alone),
        plain(IsIn, |a| Ok(values([a, &some(a, 0)?]))),
        with_parameters("multi_isin", |a| {
            let tank = MultiIsIn { keys: NDArray::from([0i64, 1]), bs: vec![some(a, 0)?, some(a, 1)?] };
            Ok((tank, values([a, &pattern(&[0, 1], a.shape())?])))
        }),
        with_parameters("cat_to_index", |a| Ok((CatToIndex::new(some(a, 0)?), values([a])))),
        with_parameters("multi_cat_to_index", |a| {
            let maps = vec![CatToIndex::new(some(a, 0)?), CatToIndex::new(some(a, 1)?)];
            Ok((
                MultiCatToIndex { keys: NDArray::from([0i64, 1]), maps },
                values([a, &pattern(&[0, 1], a.shape())?]),
            ))
        }),
        with_parameters("one_hot", |a| Ok((OneHot::new(4), values([a])))),
    ]);
    use Statistic::*;
    entries.extend([Sum, Min, Max, Mean, Std, All, Any].map(reduction));
    entries.extend(moving_elements());
    entries.extend(plumbing());
    entries.extend([
        with_parameters("parse_number", |a| Ok((ParseNumber::default(), values([&a.clone().flatten()?])))),
        with_parameters("parse_datetime", |a| {
            Ok((ParseDatetime::new(DateOrder::DayFirst, TimeUnit::Second), values([&a.clone().flatten()?])))
        }),
        with_parameters("decimal_to_float", |a| {
            Ok((DecimalToFloat::with_decimals(1), values([a, &NDArray::scalar(1i16)])))
        }),
    ]);
    entries.extend(text());
    entries
}

fn text() -> Vec<Entry> {
    let alone: Inputs = |a| Ok(vec![a.into()]);
    vec![
        member(Normalize::LowerCase, alone),
        member(Normalize::HalfWidth, alone),
        with_parameters("lemmatize", |a| {
            Ok((Lemmatize { lemmatizer: Lemmatizer::snowball("english")? }, values([a])))
        }),
        with_parameters("replace_substring", |a| Ok((ReplaceSubstring::new(" ", "_"), values([a])))),
        with_parameters("tokenize", |a| Ok((Tokenize::new(AnyTokenizer::WhiteSpace, " ", 2), values([a])))),
        with_parameters("multi_tokenize", |a| {
            let tank = MultiTokenize {
                keys: NDArray::from([0i64, 1]),
                tokenizers: vec![AnyTokenizer::WhiteSpace, AnyTokenizer::Characters],
                detokenizers: vec![" ".into(), String::new()],
                max_len: 3,
            };
            Ok((tank, values([a, &pattern(&[0, 1], a.shape())?])))
        }),
        with_parameters("flat_tokenize", |a| {
            let ids = pattern(&[7, 3, 5, 5], a.shape())?;
            Ok((FlatTokenize::new(AnyTokenizer::WhiteSpace, " "), values([a, &ids])))
        }),
        with_parameters("bert_random_insert", |a| {
            let width = a.shape().last().copied().unwrap_or(0);
            let ends = pattern(&[1, 1, 0], &[width])?.cast(DType::Bool)?.broadcast_to(a.shape())?;
            Ok((BertRandomInsert { num_tries: 3 }, values([a, &ends, &NDArray::scalar(1i64)])))
        }),
    ]
}

fn moving_elements() -> Vec<Entry> {
    let alone: Inputs = |a| Ok(vec![a.into()]);
    vec![
        plain(Shape, alone),
        with_parameters("dim_size", |a| Ok((DimSize { axis: -1 }, values([a])))),
        plain(EffectiveLength, |a| Ok(values([a, &zero(a)?]))),
        with_parameters("reshape", |a| Ok((Reshape { shape: vec![1, -1] }, values([a])))),
        plain(Flatten, alone),
        with_parameters("transpose", |a| {
            Ok((
                Transpose { axes: (1..a.rank() as isize).chain((a.rank() > 0).then_some(0)).collect() },
                values([a]),
            ))
        }),
        with_parameters("rollaxis", |a| Ok((RollAxis { axis: -1, start: 0 }, values([a])))),
        with_parameters("tile", |a| Ok((Tile { reps: vec![1, 2] }, values([a])))),
        with_parameters("broadcast_to", |a| {
            Ok((BroadcastTo { shape: [2].into_iter().chain(vec![-1; a.rank()]).collect() }, values([a])))
        }),
        with_parameters("concatenate", |a| {
            Ok((Concatenate { axis: -1 }, vec![Value::list([a, &reversed(a)?])]))
        }),
        with_parameters("split", |a| Ok((Split { indices: Cuts::At(vec![1]), axis: -1 }, values([a])))),
        with_parameters("partition", |a| Ok((Partition { ranges: vec![[1, 4], [3, 6]] }, values([a])))),
        with_parameters("partition_by_index", |a| {
            Ok((PartitionByIndex::new(vec![vec![-1, 0], vec![0]]), values([a])))
        }),
        with_parameters("take", |a| {
            let indices = if a.shape().last() == Some(&0) { vec![] } else { vec![-1i64, 0] };
            Ok((Take { axis: -1 }, values([a, &NDArray::from_vec(indices)])))
        }),
        with_parameters("sort", |a| Ok((Sort { axis: -1 }, values([a])))),
        plain(Remove, |a| Ok(values([a, &pattern(&[1, 0, 1], a.shape())?.cast(DType::Bool)?]))),
        plain(Replace, |a| Ok(values([a, &pattern(&[0, 1, 0], a.shape())?.cast(DType::Bool)?, &zero(a)?]))),
        with_parameters("pad", |a| {
            let len = a.len() as i64;
            let splits = NDArray::from([0, len / 6, len / 2, len]);
            Ok((Pad { width: Some(a.len() / 3) }, values([&a.clone().flatten()?, &splits, &zero(a)?])))
        }),
        with_parameters("pack", |a| {
            let (&width, rows) = a.shape().split_last().ok_or(Error::NotGiven)?;
            let lengths =
                pattern(&[width as i64 / 2, width as i64 - width as i64 / 2, 0, width as i64], rows)?;
            Ok((Pack { max_group: 2 }, values([a, &lengths, &zero(a)?])))
        }),
        plain(PackWithRowMap, |a| {
            let (&rows, outer) = a.shape().split_last().ok_or(Error::NotGiven)?;
            let row_map = pattern(&[rows as i64 - 1, 0, 2, -1, -1, -1], &[outer, &[1, 2, 3]].concat())?;
            Ok(values([a, &row_map, &zero(a)?]))
        }),
        with_parameters("random_choice", |a| {
            let shape = vec![if a.is_empty() { 0 } else { 4 }];
            Ok((RandomChoice { shape, p: None }, values([&a.clone().flatten()?, &NDArray::scalar(1i64)])))
        }),
        with_parameters("random_replace", |a| {
            let tank = RandomReplace { prob: 0.5, max_replace: Some(2) };
            Ok((tank, values([a, &zero(a)?, &some(a, 0)?, &NDArray::scalar(1i64)])))
        }),
    ]
}

fn plumbing() -> Vec<Entry> {
    vec![
        plain(DoNothing, |a| Ok(values([a]))),
        with_parameters("print_val", |a| Ok((PrintVal { names: vec!["x".into()] }, values([a])))),
        plain(Twin, |a| Ok(values([a]))),
        with_parameters("clone_many", |a| Ok((CloneMany { num: 3 }, values([a])))),
        with_parameters("merge_equal", |a| Ok((MergeEqual { num: 2 }, values([a, a])))),
        with_parameters("tube_list", |a| Ok((TubeList { num: 2 }, values([a, &zero(a)?])))),
        with_parameters("iter_list", |a| {
            Ok((IterList { num_entries: 1 }, vec![Value::list([a, &zero(a)?])]))
        }),
        with_parameters("iter_dict", |a| {
            Ok((IterDict { keys: vec!["y".into()] }, vec![Value::map([("x", &zero(a)?), ("y", a)])]))
        }),
        with_parameters("getitem", |a| Ok((GetItem { key: Item::Position(-1) }, values([a])))),
    ]
}

/// A tank without parameters.
fn plain<T: Into<AnyTank> + Documented>(tank: T, inputs: Inputs) -> Entry {
    let tank = tank.into();
    let (name, load) = (tank.name().to_owned(), without_parameters(tank.clone()));
    described::<T>(Entry::new(&name, load, Arc::new(move |a| Ok(Example::new(tank.clone(), inputs(a)?)))))
}

/// One of a family of tanks without parameters.
fn member<T: Into<AnyTank> + Documented + DocumentedVariants>(tank: T, inputs: Inputs) -> Entry {
    Entry { summary: unwrapped(tank.get_variant_docs()), details: unwrapped(T::DOCS), ..plain(tank, inputs) }
}

fn with_parameters<T: Into<AnyTank> + DeserializeOwned + Documented + DocumentedFieldsOpt + 'static>(
    name: &str,
    example: impl Fn(&NDArray) -> Result<(T, Vec<Value>)> + Send + Sync + 'static,
) -> Entry {
    let example = move |a: &NDArray| example(a).map(|(tank, inputs)| Example::new(tank, inputs));
    let entry = Entry::new(name, Arc::new(|json| Ok(parameters::<T>(json)?.into())), Arc::new(example));
    let fields = T::FIELD_NAMES.iter().zip(T::FIELD_DOCS);
    Entry {
        parameters: fields.filter_map(|(&name, &docs)| Some((name, unwrapped(docs?)))).collect(),
        ..described::<T>(entry)
    }
}

fn reduction(statistic: Statistic) -> Entry {
    let example =
        move |a: &NDArray| Ok((Reduce::new(statistic, if a.rank() > 1 { &[0] } else { &[] }), values([a])));
    Entry {
        summary: unwrapped(statistic.get_variant_docs()),
        details: unwrapped(Reduce::DOCS),
        load: Arc::new(move |json| Ok(parameters::<Reduce>(json)?.of(statistic).into())),
        ..with_parameters(Reduce::new(statistic, &[]).name(), example)
    }
}

fn described<T: Documented>(entry: Entry) -> Entry {
    let (summary, details) = T::DOCS.split_once("\n\n").unwrap_or((T::DOCS, ""));
    Entry { summary: unwrapped(summary), details: unwrapped(details), ..entry }
}

fn unwrapped(docs: &str) -> String {
    docs.replace("\n\n", " ").replace('\n', " ")
}

fn values<const N: usize>(arrays: [&NDArray; N]) -> Vec<Value> {
    arrays.into_iter().map(Value::from).collect()
}

/// `cycle` over and over, in a shape.
fn pattern(cycle: &[i64], shape: &[usize]) -> Result<NDArray> {
    Ok(NDArray::from_shape_vec(
        cycle.iter().copied().cycle().take(shape.iter().product()).collect(),
        shape,
        Order::C,
    )?)
}

fn reversed(a: &NDArray) -> Result<NDArray> {
    Ok(a.slice(&vec![Slice::from(..).step_by(-1); a.rank()])?)
}

fn zero(a: &NDArray) -> Result<NDArray> {
    Ok(NDArray::zeros(a.dtype(), &[], Order::C)?)
}

/// Distinct values from every other one of the first few elements, from `first` on.
fn some(a: &NDArray, first: isize) -> Result<NDArray> {
    let few = a.clone().flatten()?.slice(&[Slice::from(first..10).step_by(2)])?;
    let places = Lookup::new(&few, 0)?.find(&few, &pourback_core::Serial, |place| place)?;
    Ok(few.take_rows(&Vec::from_iter((0..few.len()).filter(|&at| places[at] == at as i64)))?)
}
