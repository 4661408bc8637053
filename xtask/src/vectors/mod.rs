//! Runs files of test vectors, whose form `xtask/vectors/README.md` describes.

mod tanks;
mod text;
mod transforms;
mod values;

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use pourback_core::{DType, NDArray};
use pourback_ops::{Graph, Poured, Registry, Type, Value};
use serde::Deserialize;
use serde_json::{Map, Value as Json};

type Fields = Map<String, Json>;

#[derive(Deserialize)]
struct File {
    op: String,
    cases: Vec<Case>,
}

#[derive(Deserialize)]
struct Case {
    name: String,
    inputs: Fields,
    outputs: Fields,
    #[serde(default)]
    options: Fields,
    #[serde(default)]
    fit: Json,
    #[serde(default)]
    fitted: Fields,
}

pub fn run(folder: &Path) -> Result<()> {
    let (passed, failures) = outcomes(folder)?;
    failures.iter().for_each(|failure| println!("{failure}"));
    println!("{passed} passed, {} failed", failures.len());
    if !failures.is_empty() {
        // The count stays the last line.
        std::process::exit(1);
    }
    Ok(())
}

/// How many cases passed, and a line for each that failed.
fn outcomes(folder: &Path) -> Result<(usize, Vec<String>)> {
    let entries = fs::read_dir(folder).with_context(|| format!("cannot list {}", folder.display()))?;
    let mut paths = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "json"));
    paths.sort();
    ensure!(!paths.is_empty(), "{} has no .json files", folder.display());
    let (mut passed, mut failures) = (0, Vec::new());
    for path in paths {
        let name = path.file_name().unwrap_or_default();
        match fs::read(&path)
            .map_err(anyhow::Error::from)
            .and_then(|json| Ok(serde_json::from_slice::<File>(&json)?))
        {
            Err(error) => failures.push(format!("{name:?}: {error}")),
            Ok(File { op, cases }) => {
                for case in cases {
                    match check(&op, &case) {
                        Ok(()) => passed += 1,
                        Err(error) => failures.push(format!("{name:?}, case {:?}: {error:#}", case.name)),
                    }
                }
            }
        }
    }
    Ok((passed, failures))
}

fn check(op: &str, case: &Case) -> Result<()> {
    match (Registry::builtin().find(op), transforms::of(op, case)?) {
        (Some(entry), _) => tanks::check(entry, case),
        (_, Some(transform)) => transforms::check(transform, case),
        _ if op == "diff_string" => text::check_diff(case),
        _ => bail!("unknown operation {op:?}"),
    }
}

/// Pours, and has a saved and loaded copy of the graph pump every bit back.
fn round_trip(graph: &Graph, inputs: Vec<Value>) -> Result<Poured> {
    let poured = graph.pour(&inputs[..])?;
    let back =
        Graph::from_json(&graph.to_json()?, &text::registry()?)?.pump(&poured.taps, &poured.residual)?;
    ensure!(back == inputs, "pump gave {back:?}");
    Ok(poured)
}

/// `may_round` allows for another order of summation.
fn compare(name: &str, got: &Value, wanted: &Json, may_round: bool) -> Result<()> {
    let wanted = values::value(wanted)?;
    let same_floats = |got: &NDArray, wanted: &NDArray| {
        let same = |(&got, &wanted): (&f64, &f64)| {
            got.to_bits() == wanted.to_bits()
                || (got.is_nan() && wanted.is_nan())
                || (may_round && wanted.is_finite() && (got - wanted).abs() <= 1e-12 * wanted.abs().max(1.0))
        };
        anyhow::Ok(got.cast(DType::F64)?.values()?.iter().zip(&*wanted.cast(DType::F64)?.values()?).all(same))
    };
    let (got_type, wanted_type) = (Type::of(got), Type::of(&wanted));
    ensure!(got_type == wanted_type, "{name} is {got_type}, and should be {wanted_type}");
    for (got, wanted) in got.leaves().into_iter().zip(wanted.leaves()) {
        let is_same = if got.dtype().is_float() { same_floats(&got, &wanted)? } else { got == wanted };
        ensure!(is_same, "{name} has {}, and should have {}", got.flatten()?, wanted.flatten()?);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_projects_vectors_pass() -> Result<()> {
        let (passed, failures) = outcomes(&crate::root().join("xtask/vectors"))?;
        assert_eq!(failures, [""; 0]);
        assert!(passed > 150, "only {passed} cases ran");
        Ok(())
    }

    #[test]
    fn a_wrong_output_an_unknown_operation_and_a_broken_file_each_fail() -> Result<()> {
        let (folder, not) =
            (tempfile::tempdir()?, fs::read_to_string(crate::root().join("xtask/vectors/logical_not.json"))?);
        fs::write(folder.path().join("a.json"), not.replace("logical_not", "do_nothing"))?;
        fs::write(folder.path().join("b.json"), not.replace("logical_not", "illogical"))?;
        fs::write(folder.path().join("c.json"), &not[1..])?;
        let (passed, failures) = outcomes(folder.path())?;
        assert_eq!((passed, failures.len()), (0, 5));
        assert!(
            failures[0].contains("should have") && failures[2].contains("unknown operation"),
            "{failures:?}"
        );
        Ok(())
    }
}
