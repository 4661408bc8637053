use pourback_core::{Backend, DType, NDArray};
use pourback_ops::conformance::check;
use pourback_ops::*;

/// Has many workers, and starts with the last task.
struct Backwards;

impl Backend for Backwards {
    fn workers(&self) -> usize {
        5
    }

    fn run(&self, tasks: usize, task: &(dyn Fn(usize) + Sync)) {
        (0..tasks).rev().for_each(task);
    }
}

#[test]
fn every_built_in_tank_conforms() {
    let registry = Registry::builtin();
    let failures = registry.entries().iter().filter_map(|entry| check(entry, registry, &[&Backwards]).err());
    assert_eq!(failures.map(|failure| failure.to_string()).collect::<Vec<_>>(), [""; 0]);
}

#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize, serde::Deserialize)]
enum Cheat {
    ClaimsToBeExact,
    KeepsACopy,
    GivesAnotherType,
    DependsOnTheBackend,
}

impl Tank for Cheat {
    fn name(&self) -> &str {
        "cheat"
    }

    fn infer(&self, inputs: &[&Type]) -> Result<Vec<Type>> {
        inputs[0].require("a", "f64", |dtype| dtype == DType::F64)?;
        Ok(vec![inputs[0].clone()])
    }

    fn way_back(&self, inputs: &[Operand<'_>]) -> WayBack {
        WayBack::all(Fidelity::Exact, inputs)
    }

    fn forward(&self, forth: Forth<'_>) -> Result<Values> {
        let a = forth.input(0)?;
        forth.kept.extend((*self == Self::KeepsACopy).then(|| a.clone()));
        let target = match self {
            Self::ClaimsToBeExact => a.cast(DType::F32)?.cast(DType::F64)?,
            Self::GivesAnotherType => a.cast(DType::I64)?,
            Self::DependsOnTheBackend if forth.backend.workers() == 5 => {
                NDArray::full(0.0, a.shape(), Default::default())?
            }
            _ => a.clone(),
        };
        Ok(Values::from_iter([target.into()]))
    }

    fn estimate(&self, back: Back<'_>) -> Result<Values> {
        Ok(Values::from_iter([back.outputs[0].clone()]))
    }
}

#[test]
fn the_suite_catches_each_cheat() {
    let cheats =
        [Cheat::ClaimsToBeExact, Cheat::KeepsACopy, Cheat::GivesAnotherType, Cheat::DependsOnTheBackend];
    let failures = cheats.map(|cheat| {
        let mut registry = Registry::default();
        registry.add_type("cheat", move |a| Ok((cheat, vec![a.into()]))).unwrap();
        check(registry.find("cheat").unwrap(), &registry, &[&Backwards]).unwrap_err().to_string()
    });
    insta::assert_snapshot!(failures.join("\n"));
}

#[test]
fn any_function_and_any_inverse_make_an_exact_tank() -> Result<()> {
    let shout =
        |a: &NDArray| Ok(NDArray::from_strs(a.strings()?.iter().map(str::to_uppercase))?.reshape(a.shape())?);
    let whisper =
        |a: &NDArray| Ok(NDArray::from_strs(a.strings()?.iter().map(str::to_lowercase))?.reshape(a.shape())?);
    let only = |wanted: DType| {
        move |ty: &Type| ty.require("a", wanted.name(), |dtype| dtype == wanted).map(|_| ty.clone())
    };
    let mut registry = Registry::default();
    registry.add(Custom::from_functions("shout", only(DType::Str), shout, whisper))?;
    registry.add(Custom::from_element_functions("square", |x: f64| x * x, f64::sqrt))?;
    for name in ["shout", "square"] {
        assert_eq!(check(registry.find(name).unwrap(), &registry, &[]).err(), None);
    }

    // An inverse that has not even the right shape costs a copy, and loses nothing.
    let hopeless =
        Custom::from_functions("hopeless", only(DType::F64), |a| Ok(a.clone()), |_| Ok(NDArray::scalar(0)));
    let x = NDArray::from([1.5, 2.5]);
    let graph = crate::alone(hopeless, &[&x])?;
    let poured = graph.pour(&x)?;
    assert_eq!(graph.pump(&poured.taps, &poured.residual)?, [x.into()]);
    Ok(())
}
