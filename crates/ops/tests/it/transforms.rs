use pourback_core::{DType, NAT, NDArray, TimeUnit};
use pourback_ops::conformance::awkward;
use pourback_ops::transforms::*;
use pourback_ops::{Result, Value};

use crate::{array, assert_close, floats, normal, round_trip, strs};

pub fn fit<T: Transform>(mut transform: T, batches: &[impl Into<Value> + Clone]) -> T {
    batches.iter().for_each(|batch| transform.update(&batch.clone().into()).unwrap());
    transform
}

pub fn fitted(transform: &impl Transform, name: &str) -> NDArray {
    transform.fitted().unwrap().into_iter().find(|(own, _)| own == name).unwrap().1
}

fn days(ticks: &[i64]) -> NDArray {
    NDArray::from_ticks(ticks.into(), TimeUnit::Day)
}

#[test]
fn missing_cells_are_left_out_of_the_fit_and_filled_in_the_pour() -> Result<()> {
    let batch =
        NDArray::from([[10.0, f64::NAN], [f64::NAN, f64::NAN], [30.0, f64::INFINITY], [24.0, f64::NAN]]);
    let num = fit(Num::new("num").normalised(Norm::mean_std().per_column()), &[&batch]);
    assert_close(&fitted(&num, "mean"), &[64.0 / 3.0, 0.0], 1e-15);
    assert_eq!(floats(&fitted(&num, "std"))[1], 1.0);

    let num = fit(
        Num::new("num").normalised(Norm::min_max().per_column()).filled_with(20.0).with_dtype(DType::F32),
        &[&batch],
    );
    assert_eq!(
        (fitted(&num, "min"), fitted(&num, "max")),
        (NDArray::from([10.0, 0.0]), NDArray::from([30.0, 1.0]))
    );
    assert_eq!(
        round_trip(&num.graph()?, &[batch]).taps["nums"].take(1, Some(0))?,
        NDArray::from([0.5f32, 20.0])
    );

    let dates =
        fit(DateTime::new("when", Clock::default()).normalised(Norm::mean_std()), &[days(&[100, NAT, 104])]);
    assert_eq!(
        round_trip(&dates.graph()?, &[days(&[NAT, 104])]).taps["nums"],
        NDArray::from([[-51.0], [1.0]])
    );
    Ok(())
}

#[test]
fn batching_affects_only_rounding() -> Result<()> {
    let all = normal(&[3_000, 3], 1);
    let parts = [0..1, 1..1, 1..2_200, 2_200..3_000].map(|rows| all.slice_axis(0, rows).unwrap());
    let whole = |part: &NDArray| part.cast(DType::I64).unwrap();
    let same = |a: &dyn Transform, b: &dyn Transform| {
        assert!(!a.fitted().unwrap().is_empty());
        a.fitted()
            .unwrap()
            .iter()
            .zip(b.fitted().unwrap())
            .for_each(|((_, a), (_, b))| assert_close(a, &floats(&b), 1e-11));
    };
    let num = Num::new("num").normalised(Norm::mean_std().per_column());
    same(&fit(num.clone(), &[&all]), &fit(num, &parts));
    same(&fit(Pca::new("pca"), &[&all]), &fit(Pca::new("pca"), &parts));
    let cat = Cat::new("cat", NDArray::from([0i64, 1, -1])).normalised(Norm::mean_std().per_column());
    same(&fit(cat.clone(), &[whole(&all)]), &fit(cat, &parts.each_ref().map(whole)));
    Ok(())
}

#[test]
fn transforms_are_exact_on_awkward_and_empty_batches() -> Result<()> {
    for dtype in [DType::F64, DType::F16, DType::I64, DType::U8, DType::DateTime(TimeUnit::Nanosecond)] {
        let batches = [awkward(dtype, &[13, 2])?, awkward(dtype, &[0, 2])?];
        for (norm, seen) in [Norm::default(), Norm::mean_std(), Norm::min_max().per_column()]
            .into_iter()
            .zip([0, 0, 0])
            .chain([(Norm::mean_std().per_column(), 1)])
        {
            let graph = match dtype.is_number() {
                true => fit(Num::new("num").normalised(norm), &batches[seen..]).graph()?,
                false => {
                    fit(DateTime::new("when", Clock::default()).normalised(norm), &batches[seen..]).graph()?
                }
            };
            batches.iter().for_each(|batch| _ = round_trip(&graph, &[batch]));
        }
    }
    Ok(())
}

#[test]
fn nan_can_be_a_category() -> Result<()> {
    let batch = NDArray::from([-f64::NAN, 1.0, f64::NAN, 7.0]);
    let cat = fit(Cat::new("cat", NDArray::from([1.0, f64::NAN])).normalised(Norm::mean_std()), &[&batch]);
    assert_eq!(fitted(&cat, "mean"), NDArray::from([[0.25, 0.5]]));
    assert_eq!(round_trip(&cat.graph()?, &[batch]).taps["indices"], NDArray::from([[1i64], [0], [1], [-1]]));
    Ok(())
}

#[test]
fn fourier_finds_a_frequency_past_missing_times() -> Result<()> {
    let times: Vec<_> = (0..60).chain([NAT]).collect();
    let amplitudes =
        array(times.iter().map(|&day| (std::f64::consts::TAU * (day as f64) / 12.0).cos() + 0.1), &[61]);
    let batch = Value::map([("time", days(&times)), ("amplitude", amplitudes)]);
    let fourier = fit(
        Fourier::new("waves", Clock::default(), (60, TimeUnit::Day), 8).with_top(2),
        std::slice::from_ref(&batch),
    );
    assert_close(&fitted(&fourier, "X_k_re").slice_axis(0, 0..3)?, &[0.5, 0.1, 0.0], 1e-12);
    let poured = round_trip(&fourier.graph()?, &[batch]);
    assert_eq!(
        (poured.taps["nums"].take(15, Some(0))?, poured.taps["div"].take(15, Some(0))?),
        (NDArray::from([0.25, 0.0]), NDArray::from([1.0, 0.0]))
    );
    Ok(())
}

#[test]
fn whitened_components_are_uncorrelated_with_variance_one() -> Result<()> {
    let mix = NDArray::from([[3.0, 1.0, 0.0, 3.0], [0.0, 0.5, 2.0, 0.0], [1.0, 0.0, 0.1, 1.0]]);
    let x = crate::target(pourback_ops::tanks::Linear::new(&mix)?, &[normal(&[2_500, 3], 2)]);
    let pca = fit(Pca::new("pca").whitened(), &[&x]);
    assert!(floats(&fitted(&pca, "variances")).is_sorted_by(|a, b| a > b));
    let y = floats(&round_trip(&pca.graph()?, &[&x]).taps["components"]);
    let covariance =
        (0..16).map(|at| y.chunks(4).map(|row| row[at / 4] * row[at % 4]).sum::<f64>() / 2_500.0);
    // The last column repeats the first, so one component is nothing but rounding, and stays so.
    assert_close(
        &array(covariance, &[16]),
        &Vec::from_iter((0..16).map(|at| f64::from(at % 5 == 0 && at < 15))),
        1e-9,
    );

    let three = fit(Pca::new("pca").with_components(3), &[&x]).graph()?;
    assert_close(&three.decode(round_trip(&three, &[&x]).taps)?["array"], &floats(&x), 1e-9);
    Ok(())
}

fn table() -> Value {
    let sizes = NDArray::from([1i32, 2, 9]);
    Value::map([
        ("kind", strs(&["b", "a", "z"])),
        ("size", sizes),
        ("mass", NDArray::from([0.1, f64::NAN, 0.7])),
        ("day", days(&[3, 5, NAT])),
    ])
}

#[test]
fn a_dataset_restores_the_layout_of_overlapping_columns() -> Result<()> {
    let dataset = Dataset::new("shop")
        .with(Num::new("num").normalised(Norm::min_max().per_column()), ["mass", "size"])
        .with(Cat::new("kind", strs(&["a", "b"])), [0])
        .with_input_type(Cat::new("size", NDArray::from([1.0, 2.0])), ["size"], DType::F64)
        .with(Fourier::new("waves", Clock::default(), (8, TimeUnit::Day), 2), ["day", "mass"]);
    let dataset = fit(dataset, &[table()]);
    assert_eq!(fitted(&dataset, "num/max"), NDArray::from([0.7, 9.0]));
    let poured = round_trip(&dataset.graph()?, &[table()]);
    assert_eq!(poured.taps["shop/size/indices"], NDArray::from([[0i64], [1], [-1]]));
    insta::assert_snapshot!(
        dataset.graph()?.taps().map(|(name, ty)| format!("{name}: {ty}\n")).collect::<String>()
    );

    let matrix = normal(&[5, 3], 3);
    let by_position = Dataset::new("grid")
        .with(Num::new("a"), [2, 0])
        .with(Num::new("b").normalised(Norm::mean_std()), [-2, 0]);
    let poured = round_trip(&fit(by_position, &[&matrix]).graph()?, &[&matrix]);
    assert_eq!(poured.taps["a/nums"], matrix.take([2, 0], Some(1))?);
    Ok(())
}

#[test]
fn mistakes_name_the_transform() {
    let refusal = |mut transform: Box<dyn Transform>, batch: Value| {
        transform.update(&batch).and_then(|()| transform.graph()).unwrap_err()
    };
    let (num, numbers) = (|| Num::new("num"), || Value::from(normal(&[2, 2], 4)));
    let errors = [
        num().graph().unwrap_err(),
        refusal(Box::new(fit(num(), &[numbers()])), normal(&[2, 3], 5).into()),
        refusal(Box::new(num()), strs(&["1"]).into()),
        refusal(Box::new(num()), normal(&[2, 2, 2], 6).into()),
        refusal(Box::new(Cat::new("cat", NDArray::from([1.0, 1.0]))), numbers()),
        refusal(Box::new(Cat::new("cat", NDArray::from([1.0])).normalised(Norm::min_max())), numbers()),
        refusal(Box::new(Pca::new("pca").with_components(3)), numbers()),
        refusal(
            Box::new(Fourier::new("waves", Clock::default(), (8, TimeUnit::Day), usize::MAX)),
            Value::list([days(&[1]), NDArray::from([1.0])]),
        ),
        refusal(Box::new(Dataset::new("set").with(num(), ["mass"])), table()),
        refusal(Box::new(Dataset::new("set").with(num(), ["weight"])), table()),
        refusal(Box::new(Dataset::new("set").with(num(), [0]).with(num(), [1])), numbers()),
    ];
    insta::assert_snapshot!(errors.map(|error| error.to_string()).join("\n"));
}

#[test]
fn what_is_marked_as_missing_decodes_as_missing() -> Result<()> {
    let (numbers, dates) = (NDArray::from([1.0, f64::NAN]), days(&[NAT, 4]));
    let graphs = [
        fit(Num::new("n"), &[&numbers]).graph()?,
        fit(DateTime::new("d", Clock::default()), &[&dates]).graph()?,
    ];
    for (graph, batch) in graphs.iter().zip([numbers, dates]) {
        assert_eq!(graph.decode(graph.pour(&batch)?.taps)?["array"], batch);
    }
    Ok(())
}

#[test]
fn a_small_column_beside_a_huge_one_is_whitened_too() -> Result<()> {
    let x = NDArray::from([[1e8, 0.0], [-1e8, 0.0], [1e8, 1.0], [-1e8, 1.0]]);
    let poured = round_trip(&fit(Pca::new("pca").whitened(), &[&x]).graph()?, &[&x]);
    assert_close(&poured.taps["components"], &[1.0, -1.0, -1.0, -1.0, 1.0, 1.0, -1.0, 1.0], 1e-12);
    Ok(())
}
