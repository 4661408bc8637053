//! Prints the best time of each array operation, as JSON. `cargo xtask bench arrays` sets these beside the
//! jobs of the same names in `checks/numpy_times.py`.

use std::hint::black_box;
use std::time::Instant;

use pourback_core::{DType, NDArray, Order, Ragged, Result, TimeUnit, force_array, ndindex, s};

struct Times {
    /// Only jobs whose names hold this are run.
    filter: String,
    seconds: Vec<(String, f64)>,
}

impl Times {
    /// The best of five rounds, each of which repeats a short job for about two milliseconds.
    fn add<T>(&mut self, name: String, mut job: impl FnMut() -> Result<T>) {
        if !name.contains(&self.filter) {
            return;
        }
        let mut round = |repeats: u32| {
            let start = Instant::now();
            (0..repeats).for_each(|_| drop(black_box(job().expect("the job is valid"))));
            start.elapsed().as_secs_f64() / f64::from(repeats)
        };
        let repeats = (2e-3 / round(1).min(round(1))).ceil() as u32;
        self.seconds.push((name, (0..5).map(|_| round(repeats)).fold(f64::INFINITY, f64::min)));
    }
}

fn random(shape: &[usize], dtype: DType) -> Result<NDArray> {
    let values = (0..shape.iter().product()).map(|_| 100.0 * fastrand::f64()).collect();
    // Copied into memory that the library allocated, as NumPy's inputs are in its own.
    NDArray::from_shape_vec(values, shape, Order::C)?.cast(dtype)?.copy(Order::C)
}

fn indices(count: usize, below: usize) -> NDArray {
    NDArray::from_vec((0..count).map(|_| fastrand::i64(0..below as i64)).collect())
}

fn headline(times: &mut Times) -> Result<()> {
    let (x, rows) = (random(&[1_000_000, 32], DType::F64)?, indices(1_000_000, 1_000_000));
    let cube = random(&[256; 3], DType::F32)?;
    times.add("headline: take rows".into(), || x.take(&rows, Some(0)));
    times.add("headline: rollaxis and copy".into(), || cube.rollaxis(2, 0)?.to_order(Order::C));
    times.add("headline: cast to float16".into(), || cube.cast(DType::F16));
    Ok(())
}

fn sized(times: &mut Times, rows: usize, columns: usize) -> Result<()> {
    let (len, shape) = (rows * columns, [rows, columns]);
    let name = |job: &str| format!("{job} @ {len}");
    let x = random(&shape, DType::F32)?;
    let (flat, row) = (x.clone().flatten()?, x.slice(s![0])?);
    let halves = [x.slice_axis(0, 0..rows / 2)?, x.slice_axis(0, rows / 2..rows)?];
    let sides = [
        x.slice_axis(1, 0..columns / 2)?.copy(Order::C)?,
        x.slice_axis(1, columns / 2..columns)?.copy(Order::C)?,
    ];
    let (any, some_rows, some_columns) = (indices(len, len), indices(rows, rows), indices(columns, columns));

    times.add(name("zeros"), || NDArray::zeros(DType::F32, black_box(&shape), Order::C));
    times.add(name("full"), || NDArray::full(1.5f32, &shape, Order::C));
    times.add(name("linspace"), || NDArray::linspace(0.0, 1.0, len, DType::F64));
    times.add(name("force_array"), || force_array(&x, Some(DType::F32)));
    times.add(name("reshape"), || x.clone().reshape(&[columns, 1, rows]));
    times.add(name("transpose"), || Ok(x.transpose()));
    times.add(name("slice"), || x.slice(s![1.., ..;2]));
    times.add(name("rollaxis"), || x.rollaxis(1, 0));
    times.add(name("broadcast_to"), || row.broadcast_to(&shape));
    times.add(name("ndindex"), || Ok(ndindex(&shape)?.map(black_box).count()));
    times.add(name("copy"), || x.copy(Order::C));
    times.add(name("copy transposed"), || x.transpose().copy(Order::C));
    times.add(name("copy reversed"), || flat.slice(s![..;-1])?.copy(Order::C));
    times.add(name("copy every third"), || flat.slice(s![..;3])?.copy(Order::C));
    times.add(name("copy broadcast"), || row.broadcast_to(&shape)?.copy(Order::C));
    times.add(name("take elements"), || flat.take(&any, None));
    times.add(name("take rows"), || x.take(&some_rows, Some(0)));
    times.add(name("take columns"), || x.take(&some_columns, Some(1)));
    times.add(name("concatenate rows"), || NDArray::concatenate(&halves, 0));
    times.add(name("concatenate columns"), || NDArray::concatenate(&sides, 1));
    let ticks = NDArray::from_ticks(any.values()?.into(), TimeUnit::Millisecond);
    for (job, unit) in
        [("datetimes to seconds", TimeUnit::Second), ("datetimes to nanoseconds", TimeUnit::Nanosecond)]
    {
        times.add(name(job), || ticks.cast(DType::DateTime(unit)));
    }
    let numbers = DType::ALL.into_iter().filter(|&dtype| dtype.is_number() && dtype != DType::BF16);
    for from in numbers.clone() {
        let source = flat.cast(from)?;
        for to in numbers.clone().filter(|&to| to != from) {
            times.add(name(&format!("cast {from} to {to}")), || source.cast(to));
        }
    }
    Ok(())
}

/// The time for each row must not grow with the rows that are there already.
fn append(times: &mut Times, rows: usize) -> Result<()> {
    let row = Ragged::new(random(&[3, 4], DType::F32)?, vec![0, 3])?;
    times.add(format!("append @ {rows}"), || {
        let mut all = row.clone();
        (1..rows).try_for_each(|_| all.append(&row)).map(|()| all)
    });
    Ok(())
}

pub fn run() -> Result<()> {
    let filter = std::env::args().skip(1).find(|argument| !argument.starts_with("--")).unwrap_or_default();
    let mut times = Times { filter, seconds: Vec::new() };
    fastrand::seed(1);
    // A virtual machine lends pages slowly at first. NumPy's scripts touch as many before their jobs.
    black_box(NDArray::full(1u8, &[1 << 30], Order::C)?);
    headline(&mut times)?;
    for (rows, columns) in [(2, 5), (100, 100), (10_000, 1_000)] {
        sized(&mut times, rows, columns)?;
    }
    for rows in [1_000, 1_000_000] {
        append(&mut times, rows)?;
    }
    println!("{}", serde_json::json!(times.seconds));
    Ok(())
}
