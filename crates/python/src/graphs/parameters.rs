//! The arguments of a call as a tank and its inputs.

use pourback::ops::{self, AnyTank, Registry, Tank};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple};
use serde_json::{Map, Value as Json};

use super::catalogue;
use super::values::deeper;
use crate::arrays::{dtypes, from_numpy};
use crate::error::OrRaise;

/// Arguments in order go to the slots and then to the parameters. Keywords name either.
pub fn tank_and_inputs<'py>(
    name: &str,
    arguments: &Bound<'py, PyTuple>,
    keywords: Option<&Bound<'py, PyDict>>,
) -> PyResult<(AnyTank, Vec<Bound<'py, PyAny>>)> {
    let (entry, signature) = catalogue::find(name).or_raise()?;
    let misuse = |problem: String| PyTypeError::new_err(format!("{name}: {problem}"));
    let parameters = Vec::from_iter(entry.parameters.iter().map(|&(name, _)| name));
    let keywords = keywords.into_iter().flatten().map(|(key, value)| Ok((key.extract::<String>()?, value)));
    let (mut given, mut by_slot): (Vec<_>, Vec<_>) = keywords
        .collect::<PyResult<Vec<_>>>()?
        .into_iter()
        .partition(|(key, _)| parameters.contains(&&**key));

    let mut inputs = Vec::from_iter(arguments);
    let mut further = inputs.split_off(signature.ports.slots.len().min(inputs.len())).into_iter();
    let open = parameters.iter().take_while(|&&name| given.iter().all(|(key, _)| key != name));
    given.extend(Vec::from_iter(open.map(|&name| name.to_owned()).zip(&mut further)));
    inputs.extend(further);

    let unknown = |key: &str| {
        let known = signature.ports.slots.iter().map(|slot| &**slot).chain(parameters.iter().copied());
        misuse(format!("{key:?} is unknown or given twice. It takes {}", Vec::from_iter(known).join(", ")))
    };
    let mut json = Map::new();
    for (key, value) in given {
        let value = field(&key, &value, &signature.example, 0);
        let note = |error: &PyErr| drop(error.add_note(arguments.py(), format!("in {key:?} of {name}")));
        json.insert(key.clone(), value.inspect_err(note)?);
    }
    let tank = Registry::builtin().tank(name, &json).map_err(|cause: ops::Error| {
        // A misspelt parameter would otherwise be reported as a missing one.
        match by_slot.iter().find(|(key, _)| signature.ports.slots.iter().all(|slot| slot != key)) {
            Some((key, _)) => unknown(key),
            None => PyValueError::new_err(format!("{name}: {cause}")),
        }
    })?;
    let (slots, mut lacking) = (tank.ports().slots, None);
    for slot in slots.iter().skip(inputs.len()) {
        match by_slot.iter().position(|(key, _)| key == slot) {
            Some(place) => inputs.push(by_slot.swap_remove(place).1),
            None => lacking = lacking.or(Some(slot)),
        }
    }
    match (by_slot.first(), lacking) {
        (Some((key, _)), _) => Err(unknown(key)),
        (_, Some(slot)) => Err(misuse(format!("the slot {slot:?} needs an input"))),
        _ => Ok((tank, inputs)),
    }
}

fn field(key: &str, value: &Bound<'_, PyAny>, example: &Json, depth: usize) -> PyResult<Json> {
    if key == "dtype" {
        Ok(dtypes::from_object(value)?.name().into())
    } else {
        to_json(value, &example[key], depth)
    }
}

/// A parameter as a saved graph has it. It is an array with a dtype wherever the `example` has one.
fn to_json(value: &Bound<'_, PyAny>, example: &Json, depth: usize) -> PyResult<Json> {
    if value.is_none() {
        Ok(Json::Null)
    } else if let Ok(entries) = value.cast::<PyDict>() {
        let entry = |(key, value): (Bound<'_, PyAny>, _)| {
            let key: String = key.extract()?;
            field(&key, &value, example, deeper(depth)?).map(|json| (key, json))
        };
        entries.copy()?.iter().map(entry).collect()
    } else if example.get("data").is_some() {
        serde_json::to_value(from_numpy(value)?).map_err(ops::Error::from).or_raise()
    } else if value.is_instance_of::<PyList>() || value.is_instance_of::<PyTuple>() {
        value.try_iter()?.map(|item| to_json(&item?, &example[0], deeper(depth)?)).collect()
    } else if value.is_instance_of::<PyBool>() {
        Ok(value.is_truthy()?.into())
    } else if value.is_instance_of::<PyInt>() {
        value.extract::<i64>().map(Json::from).or_else(|_| value.extract::<u64>().map(Json::from))
    } else if let Ok(number) = value.cast::<PyFloat>() {
        let not_finite = || PyValueError::new_err(format!("a parameter must be finite, not {number}"));
        serde_json::Number::from_f64(number.value()).map(Json::Number).ok_or_else(not_finite)
    } else if let Ok(text) = value.cast::<PyString>() {
        Ok(text.to_str()?.into())
    } else if value.hasattr("tolist")? {
        to_json(&value.call_method0("tolist")?, example, deeper(depth)?)
    } else {
        Err(PyTypeError::new_err(format!("a parameter cannot be of the type {}", value.get_type().name()?)))
    }
}
