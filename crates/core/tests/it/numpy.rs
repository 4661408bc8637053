//! Replays the cases of `checks/numpy_cases.py`.

use pourback_core::{Auto, DType, NDArray, Order, OutOfRange, Result, Slice, broadcast_shapes, ndindex};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

fn read<T: DeserializeOwned>(value: &Value) -> T {
    T::deserialize(value).unwrap()
}

fn slice(value: &Value) -> Slice {
    match value {
        Value::Array(parts) => {
            Slice::Range { start: read(&parts[0]), stop: read(&parts[1]), step: read(&parts[2]) }
        }
        Value::Number(_) => Slice::Index(read(value)),
        _ if value == "new" => Slice::NewAxis,
        _ => Slice::Ellipsis,
    }
}

fn apply(x: NDArray, step: &Value) -> Result<NDArray> {
    let order = if step["order"] == "F" { Order::F } else { Order::C };
    match step["op"].as_str().unwrap() {
        "slice" => x.slice(&step["slices"].as_array().unwrap().iter().map(slice).collect::<Vec<_>>()),
        "reshape" => x.reshape_in(&read::<Vec<_>>(&step["shape"]), order),
        "reshape_inferred" => x.reshape_inferred(&read::<Vec<_>>(&step["shape"])),
        "transpose" => Ok(x.transpose()),
        "permute_axes" => x.permute_axes(&read::<Vec<_>>(&step["axes"])),
        "rollaxis" => x.rollaxis(read(&step["axis"]), read(&step["start"])),
        "broadcast_to" => x.broadcast_to(&read::<Vec<_>>(&step["shape"])),
        "take" => {
            let mode = match step["mode"].as_str().unwrap() {
                "wrap" => OutOfRange::Wrap,
                "clip" => OutOfRange::Clip,
                _ => OutOfRange::Raise,
            };
            x.take_on(&read(&step["indices"]), read(&step["axis"]), mode, &Auto)
        }
        "concatenate" => {
            NDArray::concatenate(&[vec![x], read(&step["others"])].concat(), read(&step["axis"]))
        }
        "copy" => x.copy(order),
        "cast" => x.cast(read(&step["dtype"])),
        other => panic!("unknown step {other}"),
    }
}

/// Our answer, in the form that NumPy's takes once it has been through [`expected`].
fn answer(case: &Value) -> Result<Value> {
    if let Some(names) = case.get("promote") {
        let dtypes: Vec<DType> = read(names);
        let parts: Vec<_> =
            dtypes.iter().map(|&dtype| NDArray::zeros(dtype, &[1], Order::C).unwrap()).collect();
        return Ok(json!(match dtypes[..] {
            [a, b] => a.promote(b)?,
            _ => NDArray::concatenate(&parts, 0)?.dtype(),
        }));
    }
    if let Some(shape) = case.get("ndindex") {
        return Ok(ndindex(&read::<Vec<_>>(shape))?.map(|index| index.to_vec()).collect());
    }
    if let Some(pair) = case.get("broadcast_shapes") {
        return Ok(broadcast_shapes(&read::<Vec<_>>(&pair[0]), &read::<Vec<_>>(&pair[1]))?.into());
    }
    let array = match case.get("linspace") {
        Some(ends) => {
            NDArray::linspace(read(&ends[0]), read(&ends[1]), read(&case["len"]), read(&case["dtype"]))
        }
        None => case["steps"].as_array().unwrap().iter().try_fold(read(&case["start"]), apply),
    }?;
    if let Some(strides) = read::<Option<Vec<isize>>>(&case["strides"]) {
        let mut axes = array.shape().iter().zip(array.strides().iter().zip(&strides));
        assert!(axes.all(|(&extent, (ours, theirs))| extent == 1 || ours == theirs), "strides of {case}");
    }
    Ok(bits(&array))
}

fn expected(case: &Value) -> Option<Value> {
    case.get("result").map(|result| if result.is_object() { bits(&read(result)) } else { result.clone() })
}

fn bits(array: &NDArray) -> Value {
    json!([array.dtype(), array.to_words().as_ref().unwrap_or(array)])
}

#[test]
#[ignore = "needs NumPy, which `cargo xtask ci` installs"]
fn thousands_of_cases_agree_with_numpy() {
    let python = std::env::var_os("POURBACK_PYTHON").unwrap_or("python3".into());
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../../checks/numpy_cases.py");
    let output = std::process::Command::new(python).arg(script).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let cases: Vec<Value> =
        serde_json::Deserializer::from_slice(&output.stdout).into_iter().map(Result::unwrap).collect();

    let differs = |case: &&Value| answer(case).ok() != expected(case);
    let wrong: Vec<_> = cases.iter().filter(differs).collect();
    let shortest = wrong.iter().min_by_key(|case| case.to_string().len());
    assert!(
        wrong.is_empty(),
        "{} differ, such as {:?}",
        wrong.len(),
        shortest.map(|case| (case.to_string(), answer(case)))
    );
    let errors = cases.iter().filter(|case| case["error"] == true).count();
    assert!(errors > 1_000 && cases.len() - errors > 10_000, "{errors} errors in {} cases", cases.len());
}
