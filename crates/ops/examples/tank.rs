//! Two tanks from outside the crate, in a graph that is saved and loaded, and under the conformance suite.

use pourback_core::formula::{Formula, Term};
use pourback_core::{DType, NDArray};
use pourback_ops::{Custom, ElementWise, Error, Graph, GraphBuilder, Inverse, Registry, Type, conformance};
use serde::{Deserialize, Serialize};

/// Scales the numbers below zero. Its parameter is saved with the graph.
#[derive(Debug, Serialize, Deserialize)]
struct Leaky {
    slope: f64,
}

impl ElementWise for Leaky {
    fn tank_name(&self) -> &str {
        "leaky"
    }

    fn formula(&self, formula: &mut Formula, inputs: &[Term]) -> pourback_ops::Result<Term> {
        if !inputs[0].dtype().is_float() {
            return Err(Error::slot("a", "floats", inputs[0].dtype()));
        }
        let slope = self.slope;
        Ok(formula.map(inputs[0], move |x: f64| if x < 0.0 { x * slope } else { x })?)
    }

    // Only a best effort: the graph records where it misses.
    fn inverse(&self, formula: &mut Formula, known: Inverse<'_>) -> pourback_ops::Result<Term> {
        let slope = self.slope;
        Ok(formula.map(known.target, move |y: f64| if y < 0.0 { y / slope } else { y })?)
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let cube = Custom::from_element_functions("cube", |x: f64| x * x * x, libm::cbrt);
    let builder = GraphBuilder::default();
    let x = builder.funnel("x", Type::vector(DType::F64));
    (x.then(Custom::new(Leaky { slope: 0.1 })).then(cube.clone()) + 1.0).tap("y");
    let graph = builder.build()?;
    let json = graph.to_json()?;
    println!("{json}");

    let mut registry = Registry::default();
    registry.add(cube)?;
    registry.add_type("leaky", |a| Ok((Leaky { slope: 0.1 }, vec![a.into()])))?;
    let loaded = Graph::from_json(&json, &registry)?;

    let batch = NDArray::from([0.3, -7.0, -0.0, f64::NAN, 1e200]);
    let poured = graph.pour(&batch)?;
    assert_eq!(loaded.pump(&poured.taps, &poured.residual)?["x"], batch);
    println!("{batch} pours to {}, and pumps back", poured.taps["y"]);

    for name in ["leaky", "cube"] {
        let cases = conformance::check(registry.find(name).ok_or("not registered")?, &registry, &[])?;
        println!("{name} passes {cases} cases");
    }
    Ok(())
}
