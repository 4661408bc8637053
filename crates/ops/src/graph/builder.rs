use pourback_core::NDArray;

use super::{Graph, Node, Source, Tube, Wiring, at_node, plan};
use crate::{AnyTank, Error, Operand, Result, Tank, Type, Value};

/// Builds a [`Graph`], checking each tank's inputs as it is added.
#[derive(Debug, Default)]
pub struct GraphBuilder {
    pub(super) wiring: Wiring,
}

impl GraphBuilder {
    /// Adds an input.
    pub fn funnel(&mut self, name: &str, ty: Type) -> Tube {
        let tube = self.tube(Source::Funnel(self.wiring.funnels.len()), ty);
        self.wiring.funnels.push((name.into(), tube));
        tube
    }

    /// Adds a value that is the same in every pour, and is saved with the graph.
    pub fn constant(&mut self, array: NDArray) -> Tube {
        let value = Value::from(array);
        let ty = Type::of(&value);
        self.tube(Source::Constant(Box::new(value)), ty)
    }

    /// Adds a tank with a tube in each of its slots, and gives its `N` tubes.
    pub fn add<const N: usize>(
        &mut self,
        name: &str,
        tank: impl Into<AnyTank>,
        inputs: &[Tube],
    ) -> Result<[Tube; N]> {
        let tank = tank.into();
        Error::check_count("tubes", tank.ports().tubes.len(), N)
            .map_err(|cause| at_node(name, &tank, cause))?;
        let outputs = self.add_node(name.into(), tank, inputs.to_vec())?;
        Ok(std::array::from_fn(|port| outputs[port]))
    }

    /// Makes a tube an output.
    pub fn tap(&mut self, name: &str, tube: Tube) {
        self.wiring.taps.push((name.into(), tube));
    }

    /// Checks the wiring, and plans the way back.
    pub fn build(self) -> Result<Graph> {
        let wiring = self.wiring;
        let mut used = vec![false; wiring.tubes.len()];
        for &tube in
            wiring.nodes.iter().flat_map(|node| &node.inputs).chain(wiring.taps.iter().map(|tap| &tap.1))
        {
            *used.get_mut(tube.0).ok_or_else(|| foreign(tube))? = true;
        }
        if let Some(&tube) = wiring.nodes.iter().flat_map(|node| &node.outputs).find(|tube| !used[tube.0]) {
            return Err(Error::DanglingTube(wiring.name(tube)));
        }
        let named = (0..wiring.tubes.len()).map(Tube).filter(|&tube| wiring.constant(tube).is_none());
        check_distinct(named.map(|tube| wiring.name(tube)).collect())?;
        check_distinct(wiring.taps.iter().map(|tap| tap.0.clone()).collect())?;
        Ok(Graph { way_back: plan::way_back(&wiring), wiring })
    }

    pub(super) fn add_node(&mut self, name: String, tank: AnyTank, inputs: Vec<Tube>) -> Result<&[Tube]> {
        let operand = |&tube: &Tube| {
            let (_, ty) = self.wiring.tubes.get(tube.0).ok_or_else(|| foreign(tube))?;
            Ok(Operand { ty, is_constant: self.wiring.constant(tube).is_some() })
        };
        let check = || {
            Error::check_count("inputs", tank.ports().slots.len(), inputs.len())?;
            let operands = inputs.iter().map(operand).collect::<Result<Vec<_>>>()?;
            let types = tank.infer(&operands.iter().map(|operand| operand.ty).collect::<Vec<_>>())?;
            Ok((types, tank.way_back(&operands)))
        };
        let (types, way_back) = check().map_err(|cause| at_node(&name, &tank, cause))?;
        let node = self.wiring.nodes.len();
        let outputs =
            types.into_iter().enumerate().map(|(port, ty)| self.tube(Source::Output { node, port }, ty));
        let outputs = outputs.collect();
        self.wiring.nodes.push(Node { name, tank, inputs, outputs, way_back });
        Ok(&self.wiring.nodes[node].outputs)
    }

    fn tube(&mut self, source: Source, ty: Type) -> Tube {
        self.wiring.tubes.push((source, ty));
        Tube(self.wiring.tubes.len() - 1)
    }
}

fn foreign(tube: Tube) -> Error {
    Error::UnknownTube(format!("#{}", tube.0))
}

fn check_distinct(mut names: Vec<String>) -> Result<()> {
    names.sort_unstable();
    names
        .windows(2)
        .find(|pair| pair[0] == pair[1])
        .map_or(Ok(()), |pair| Err(Error::DuplicateName(pair[0].clone())))
}
