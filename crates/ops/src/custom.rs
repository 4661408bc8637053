//! Users' own tanks.

use std::fmt;
use std::sync::Arc;

use pourback_core::formula::{Formula, Term};
use pourback_core::{NDArray, Number};
use serde::{Serialize, Serializer};
use serde_json::Value as Json;

use crate::value::arrays;
use crate::{
    Back, ElementWise, Fidelity, Forth, Inverse, Operand, Ports, Result, Tank, Type, Values, WayBack,
};

/// A tank from outside this crate. A saved graph holds its name and parameters, and never code, so it must be in
/// the [`Registry`](crate::Registry) that loads the graph.
#[derive(Debug, Clone)]
pub struct Custom {
    tank: Arc<dyn Tank>,
    parameters: Arc<serde_json::Result<Json>>,
}

impl Custom {
    /// A tank that is saved with its parameters.
    pub fn new(tank: impl Tank + Serialize + 'static) -> Self {
        Self { parameters: serde_json::to_value(&tank).into(), tank: Arc::new(tank) }
    }

    /// An exact tank out of any function of an array and an approximate inverse. `infer` gives the output's type.
    ///
    /// The residual holds what the inverse misses: the better it is, the less. It must give the same bits
    /// wherever the graph is pumped.
    pub fn from_functions(
        name: &str,
        infer: impl Fn(&Type) -> Result<Type> + Send + Sync + 'static,
        forward: impl Fn(&NDArray) -> Result<NDArray> + Send + Sync + 'static,
        inverse: impl Fn(&NDArray) -> Result<NDArray> + Send + Sync + 'static,
    ) -> Self {
        let (infer, forward, inverse) = (Box::new(infer), Box::new(forward), Box::new(inverse));
        Self::without_parameters(OfArrays { name: name.into(), infer, forward, inverse })
    }

    /// As [`from_functions`](Self::from_functions), for functions of one number. Other types are cast to `A`.
    ///
    /// ```
    /// use pourback_core::NDArray;
    /// use pourback_ops::{Custom, GraphBuilder};
    ///
    /// let root = Custom::from_element_functions("sqrt", f64::sqrt, |root: f64| root * root);
    /// let (builder, x) = (GraphBuilder::default(), NDArray::from([2.0, 9.0, -1.0]));
    /// builder.funnel_like("x", &x).then(root).tap("root");
    /// let graph = builder.build()?;
    ///
    /// let poured = graph.pour(&x)?;
    /// assert_eq!(graph.pump(&poured.taps, &poured.residual)?["x"], x);
    /// # Ok::<(), pourback_ops::Error>(())
    /// ```
    pub fn from_element_functions<A: Number, B: Number>(
        name: &str,
        forward: impl Fn(A) -> B + Clone + Send + Sync + 'static,
        inverse: impl Fn(B) -> A + Clone + Send + Sync + 'static,
    ) -> Self {
        Self::without_parameters(OfElements {
            name: name.into(),
            forward: Box::new(move |formula, term| Ok(formula.map(term, forward.clone())?)),
            inverse: Box::new(move |formula, term| Ok(formula.map(term, inverse.clone())?)),
        })
    }

    fn without_parameters(tank: impl Tank + 'static) -> Self {
        Self { tank: Arc::new(tank), parameters: Ok(Json::Null).into() }
    }
}

impl Serialize for Custom {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.parameters.as_ref().as_ref().map_err(serde::ser::Error::custom)? {
            Json::Null => serializer.serialize_str(self.name()),
            parameters => serializer.collect_map([(self.name(), parameters)]),
        }
    }
}

impl Tank for Custom {
    fn name(&self) -> &str {
        self.tank.name()
    }

    fn ports(&self) -> Ports {
        self.tank.ports()
    }

    fn infer(&self, inputs: &[&Type]) -> Result<Vec<Type>> {
        self.tank.infer(inputs)
    }

    fn way_back(&self, inputs: &[Operand<'_>]) -> WayBack {
        self.tank.way_back(inputs)
    }

    fn forward(&self, forth: Forth<'_>) -> Result<Values> {
        self.tank.forward(forth)
    }

    fn estimate(&self, back: Back<'_>) -> Result<Values> {
        self.tank.estimate(back)
    }

    fn as_element_wise(&self) -> Option<&dyn ElementWise> {
        self.tank.as_element_wise()
    }
}

type Function<T> = Box<dyn Fn(&T) -> Result<T> + Send + Sync>;

struct OfArrays {
    name: String,
    infer: Function<Type>,
    forward: Function<NDArray>,
    inverse: Function<NDArray>,
}

impl Tank for OfArrays {
    fn name(&self) -> &str {
        &self.name
    }

    fn infer(&self, inputs: &[&Type]) -> Result<Vec<Type>> {
        inputs[0].require_rank("a", 0)?;
        Ok(vec![(self.infer)(inputs[0])?])
    }

    fn way_back(&self, inputs: &[Operand<'_>]) -> WayBack {
        WayBack::all(Fidelity::Approximate, inputs)
    }

    fn forward(&self, forth: Forth<'_>) -> Result<Values> {
        arrays([(self.forward)(forth.input(0)?)?])
    }

    fn estimate(&self, back: Back<'_>) -> Result<Values> {
        arrays([crate::tanks::Cast::back(
            &(self.inverse)(back.output(0)?)?,
            back.input_type(0)?.0,
            back.backend,
        )?])
    }
}

type AddToFormula = Box<dyn Fn(&mut Formula, Term) -> Result<Term> + Send + Sync>;

struct OfElements {
    name: String,
    forward: AddToFormula,
    inverse: AddToFormula,
}

impl ElementWise for OfElements {
    fn tank_name(&self) -> &str {
        &self.name
    }

    fn formula(&self, formula: &mut Formula, inputs: &[Term]) -> Result<Term> {
        crate::element_wise::require(inputs[0], "a", "numbers", pourback_core::DType::is_number)?;
        (self.forward)(formula, inputs[0])
    }

    fn inverse(&self, formula: &mut Formula, known: Inverse<'_>) -> Result<Term> {
        (self.inverse)(formula, known.target)
    }
}

impl fmt::Debug for OfArrays {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

impl fmt::Debug for OfElements {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}
