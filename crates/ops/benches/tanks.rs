//! Prints the best time of each tank in each direction, as JSON. `cargo xtask bench tanks` sets these beside the
//! jobs of the same names in `checks/numpy_tank_times.py`. Each is a whole pour or pump of a graph of that tank.

use std::hint::black_box;
use std::time::Instant;

use pourback_core::{DType, NDArray, Order, TimeUnit, s};
use pourback_ops::spelling::DateOrder;
use pourback_ops::tanks::*;
use pourback_ops::{AnyTank, Graph, GraphBuilder, Result, Type, Value};

struct Times {
    /// Only jobs whose names hold one of these are run.
    filters: Vec<String>,
    suffix: String,
    seconds: Vec<(String, f64)>,
}

impl Times {
    /// The best of five rounds, each of which repeats a short job for ten milliseconds, or for `ROUND_SECONDS`.
    fn best<T>(mut job: impl FnMut() -> Result<T>) -> f64 {
        let mut round = |repeats: u32| {
            let start = Instant::now();
            (0..repeats).for_each(|_| drop(black_box(job().expect("the job is valid"))));
            start.elapsed().as_secs_f64() / f64::from(repeats)
        };
        let seconds =
            std::env::var("ROUND_SECONDS").map_or(1e-2, |seconds| seconds.parse().expect("a number"));
        let repeats = (seconds / round(1).min(round(1))).ceil() as u32;
        (0..5).map(|_| round(repeats)).fold(f64::INFINITY, f64::min)
    }

    fn graph(&mut self, name: &str, graph: &Graph, inputs: &[Value]) -> Result<()> {
        let name = format!("{name}{}", self.suffix);
        if !self.filters.is_empty() && !self.filters.iter().any(|filter| name.contains(filter)) {
            return Ok(());
        }
        self.seconds.push((format!("pour {name}"), Self::best(|| graph.pour(inputs))));
        let poured = graph.pour(inputs)?;
        assert!(graph.pump(&poured.taps, &poured.residual)? == inputs, "{name} does not come back");
        self.seconds
            .push((format!("pump {name}"), Self::best(|| graph.pump(&poured.taps, &poured.residual))));
        self.seconds.push((format!("bytes {name}"), poured.residual_bytes() as f64));
        Ok(())
    }

    fn tank<V: Into<Value> + Clone>(
        &mut self,
        name: &str,
        tank: impl Into<AnyTank>,
        inputs: &[V],
    ) -> Result<()> {
        let (builder, inputs) =
            (GraphBuilder::default(), Vec::from_iter(inputs.iter().cloned().map(V::into)));
        builder.add_all(tank, inputs.iter().map(Type::like));
        self.graph(name, &builder.build()?, &inputs)
    }
}

fn drawn<T: pourback_core::Number>(shape: &[usize], draw: impl FnMut() -> T) -> Result<NDArray> {
    let values = std::iter::repeat_with(draw).take(shape.iter().product()).collect();
    // Copied into memory that the library allocated, as NumPy's inputs are in its own.
    Ok(NDArray::from_shape_vec(values, shape, Order::C)?.copy(Order::C)?)
}

fn normal(shape: &[usize]) -> Result<NDArray> {
    drawn(shape, || {
        (-2.0 * (1.0 - fastrand::f64()).ln()).sqrt() * (std::f64::consts::TAU * fastrand::f64()).cos()
    })
}

fn integers(shape: &[usize], range: std::ops::Range<usize>) -> Result<NDArray> {
    drawn(shape, || fastrand::usize(range.clone()) as i64)
}

fn headline(times: &mut Times) -> Result<()> {
    let (builder, x) = (GraphBuilder::default(), normal(&[1_000_000, 32])?);
    ((builder.funnel("x", Type::like(&(&x).into())) - normal(&[32])?)
        / drawn(&[32], || 1.0 + fastrand::f64())?)
    .tap("y");
    times.graph("standardise", &builder.build()?, &[x.into()])
}

fn numbers(times: &mut Times, shape: [usize; 2]) -> Result<()> {
    let (x, y, positive) =
        (&normal(&shape)?, &normal(&shape)?, &drawn(&shape, || 0.1 + 100.0 * fastrand::f64())?);
    let (whole, divisors) = (&integers(&shape, 0..1_000_000)?, &integers(&shape, 1..100)?);
    let (single, other) = (&x.cast(DType::F32)?, &y.cast(DType::F32)?);
    for (name, tank) in [
        ("add", Arithmetic::Add),
        ("sub", Arithmetic::Sub),
        ("mul", Arithmetic::Mul),
        ("div", Arithmetic::Div),
    ] {
        times.tank(name, tank, &[x, y])?;
    }
    times.tank("add a scalar", Arithmetic::Add, &[x, &NDArray::scalar(0.3)])?;
    times.tank("add f32", Arithmetic::Add, &[single, other])?;
    times.tank("add i64", Arithmetic::Add, &[whole, divisors])?;
    times.tank("div i64", Arithmetic::Div, &[whole, divisors])?;
    times.tank("log", Exponential::Log, &[positive])?;
    times.tank("exp", Exponential::Exp, &[x])?;
    times.tank("cast to f32", Cast::to(DType::F32), &[x])?;
    times.tank("cast from i64", Cast::to(DType::F64), &[whole])?;
    times.tank("clip", Clip::between(-2.0, 2.0), &[x])?;
    times.tank(
        "bucketize",
        Bucketize::new(Vec::from_iter((-8..8).map(|step| f64::from(step) / 4.0))),
        &[x],
    )?;
    times.tank("make_finite", MakeFinite, &[x])?;
    times.tank("difference", Difference { axis: -1 }, &[x])?;
    times.tank("linear", Linear::new(&normal(&[shape[1]; 2])?)?.centered_on(&normal(&shape[1..])?)?, &[x])?;
    times.tank("phase_decomp", PhaseDecomp, &[&normal(&shape[..1])?, &normal(&shape[1..])?])?;
    let dates = &integers(&shape, 0..1 << 50)?.cast(DType::DateTime(TimeUnit::Microsecond))?;
    times.tank(
        "datetime_to_num",
        DatetimeToNum::seconds_from(0, TimeUnit::Day).per(1, TimeUnit::Day),
        &[dates],
    )?;
    times.tank("decimal_to_float", DecimalToFloat::with_decimals(2), &[whole, &NDArray::from([2i16])])?;

    use Compare::*;
    for (name, tank) in [
        ("equals", Equals),
        ("greater", Greater),
        ("greater_equal", GreaterEqual),
        ("less", Less),
        ("less_equal", LessEqual),
    ] {
        times.tank(name, tank, &[x, y])?;
    }
    times.tank("isnan", IsMissing::IsNan, &[x])?;
    times.tank("isnat", IsMissing::IsNat, &[dates])?;
    times.tank("logical_not", LogicalNot, &[drawn(&shape, fastrand::bool)?])?;
    use Statistic::*;
    for (name, statistic) in
        [("sum", Sum), ("min", Min), ("max", Max), ("mean", Mean), ("std", Std), ("all", All)]
    {
        times.tank(name, Reduce::new(statistic, &[]), &[x])?;
    }
    times.tank("any", Reduce::new(Any, &[]), &[drawn(&shape, || 0.0)?])?;
    times.tank("sum of columns", Reduce::new(Sum, &[0]), &[x])?;
    times.tank("max of rows", Reduce::new(Max, &[1]), &[x])
}

fn lookups(times: &mut Times, shape: [usize; 2]) -> Result<()> {
    let (codes, selector, keys) =
        (&integers(&shape, 0..110)?, &integers(&shape, 0..2)?, NDArray::from([0i64, 1]));
    let known = |len: i64| NDArray::from_vec((0..len).collect());
    let (hundred, few) = (known(100), known(shape[1] as i64));
    times.tank("isin", IsIn, &[codes, &few])?;
    times.tank(
        "multi_isin",
        MultiIsIn { keys: keys.clone(), bs: vec![few.clone(), known(3)] },
        &[codes, selector],
    )?;
    times.tank("cat_to_index", CatToIndex::new(hundred.clone()), &[codes])?;
    let words = NDArray::from_strs((0..110).map(|code| format!("word {code}")))?;
    times.tank(
        "cat_to_index of strings",
        CatToIndex::new(words.slice(s![..100])?),
        &[words.take(codes, None)?],
    )?;
    let maps = vec![CatToIndex::new(hundred), CatToIndex::new(known(105))];
    times.tank("multi_cat_to_index", MultiCatToIndex { keys, maps }, &[codes, selector])?;
    times.tank("one_hot", OneHot::new(shape[1]), &[integers(&shape[..1], 0..shape[1])?])?;

    let len = shape[0] * shape[1];
    let cells = NDArray::from_strs((0..len).map(|_| format!("{:.2}", 1e3 * fastrand::f64())))?;
    times.tank("parse_number", ParseNumber::default(), &[cells])?;
    let cells = NDArray::from_strs((0..len).map(|_| {
        format!("20{:02}-{:02}-{:02}", fastrand::u8(..30), fastrand::u8(1..13), fastrand::u8(1..29))
    }))?;
    times.tank("parse_datetime", ParseDatetime::new(DateOrder::DayFirst, TimeUnit::Second), &[cells])
}

fn moves(times: &mut Times, shape @ [rows, width]: [usize; 2]) -> Result<()> {
    let (x, len, zero) = (&normal(&shape)?, rows * width, &NDArray::scalar(0.0));
    let (flat, mask) = (&x.clone().flatten()?, &drawn(&shape, || fastrand::u8(..10) == 0)?);
    let picks = integers(&[rows], 0..rows)?;
    times.tank("tile", Tile { reps: vec![2, 1] }, &[x.slice_axis(0, 0..rows / 2)?])?;
    times.tank(
        "concatenate",
        Concatenate { axis: 0 },
        &[Value::list([x.slice_axis(0, 0..rows / 2)?, x.slice_axis(0, rows / 2..rows)?])],
    )?;
    times.tank("split", Split { indices: Cuts::Equal(2), axis: 0 }, &[x])?;
    times.tank("partition", Partition { ranges: vec![[0, rows / 2], [rows / 2, rows]] }, &[x])?;
    times.tank(
        "partition_by_index",
        PartitionByIndex::new(picks.values()?.chunks(rows / 2).map(Vec::from).collect()),
        &[x],
    )?;
    times.tank("take", Take { axis: 0 }, &[flat, &integers(&[len], 0..len)?])?;
    times.tank("take rows", Take { axis: 0 }, &[x, &picks])?;
    times.tank("sort", Sort { axis: 0 }, &[flat])?;
    times.tank("sort rows", Sort { axis: 1 }, &[x])?;
    times.tank("remove", Remove, &[x, &drawn(&shape, || fastrand::u8(..10) != 0)?])?;
    times.tank("replace", Replace, &[x, mask, zero])?;

    let lengths = integers(&[rows], 0..width + 1)?;
    let row_lengths = lengths.values::<i64>()?;
    let cells =
        row_lengths.iter().flat_map(|&length| (0..width as i64).map(move |cell| f64::from(cell < length)));
    let padded = &NDArray::from_shape_vec(cells.collect(), &shape, Order::C)?.copy(Order::C)?;
    let splits: Vec<i64> = [0]
        .into_iter()
        .chain(row_lengths.iter().scan(0, |end, length| Some(*end + length).inspect(|&next| *end = next)))
        .collect();
    times.tank("effective_length", EffectiveLength, &[padded, zero])?;
    times.tank(
        "pad",
        Pad { width: Some(width) },
        &[&normal(&[splits[rows] as usize])?, &NDArray::from_vec(splits), zero],
    )?;
    times.tank("pack", Pack { max_group: 4 }, &[padded, &lengths, zero])?;
    let row_map =
        NDArray::from_vec((0..len as i64).flat_map(|row| [row, 0, 1]).collect()).reshape(&[len / 4, 4, 3])?;
    times.tank("pack_with_row_map", PackWithRowMap, &[flat, &row_map, zero])?;
    let seed = &NDArray::scalar(1i64);
    times.tank("random_choice", RandomChoice { shape: vec![len], p: None }, &[&normal(&[100])?, seed])?;
    times.tank(
        "random_replace",
        RandomReplace { prob: 0.15, max_replace: Some(width / 4) },
        &[x, zero, &NDArray::from([0.0]), seed],
    )
}

/// These copy nothing, and take as long at any size.
fn views(times: &mut Times, shape: [usize; 2]) -> Result<()> {
    let x = &normal(&shape)?;
    times.tank("shape", Shape, &[x])?;
    times.tank("dim_size", DimSize { axis: 0 }, &[x])?;
    times.tank("reshape", Reshape { shape: vec![-1, 2] }, &[x])?;
    times.tank("flatten", Flatten, &[x])?;
    times.tank("transpose", Transpose { axes: vec![1, 0] }, &[x])?;
    times.tank("rollaxis", RollAxis { axis: 1, start: 0 }, &[x])?;
    times.tank("broadcast_to", BroadcastTo { shape: vec![2, -1, -1] }, &[x])?;
    times.tank("getitem", GetItem { key: Item::Position(1) }, &[x])?;
    times.tank("do_nothing", DoNothing, &[x])?;
    times.tank("clone", Twin, &[x])?;
    times.tank("clone_many", CloneMany { num: 3 }, &[x])?;
    times.tank("merge_equal", MergeEqual { num: 2 }, &[x, &x.copy(Order::C)?])?;
    times.tank("tube_list", TubeList { num: 2 }, &[x, x])?;
    times.tank("iter_list", IterList { num_entries: 2 }, &[Value::list([x, x])])?;
    times.tank("iter_dict", IterDict { keys: vec!["x".into()] }, &[Value::map([("x", x)])])
}

fn main() -> Result<()> {
    let filters = std::env::args().skip(1).filter(|argument| !argument.starts_with("--")).collect();
    let mut times = Times { filters, suffix: String::new(), seconds: Vec::new() };
    fastrand::seed(1);
    // A virtual machine lends pages slowly at first. NumPy's scripts touch as many before their jobs.
    black_box(NDArray::full(1u8, &[1 << 30], Order::C)?);
    // Once glibc has freed a block this large it reuses smaller ones. NumPy's script does the same.
    black_box(NDArray::full(1.0, &[1 << 21], Order::C)?);
    if times.filters.is_empty() || times.filters.iter().any(|filter| "standardise".contains(filter)) {
        headline(&mut times)?;
    }
    for shape in [[2, 4], [320, 32], [31_250, 32]] {
        times.suffix = format!(" @ {}", shape[0] * shape[1]);
        [numbers, lookups, moves, views].into_iter().try_for_each(|group| group(&mut times, shape))?;
    }
    println!("{}", serde_json::json!(times.seconds));
    Ok(())
}
