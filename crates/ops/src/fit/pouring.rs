//! A fitted column at work: blocks through its graph, and back.
//!
//! The residual of cells is that of the graph. That of typed values, and of carried numbers and dates, is a *bundle*:
//! several lists joined in the first. They are the [`Way`] and the reading, what the reading kept, and then the residual
//! of the part of the graph that ran, or else the reading's outputs.

use std::sync::OnceLock;

use pourback_core::{DType, NDArray, Order, simd};

use super::counts::saturated;
use super::typed::{has_infinity, whole_floats, with_nans};
use super::{Column, Counts, Form, Keyed, Kind, Parsed, Reading};
use crate::spelling::MissingWords;
use crate::tanks::Precision;
use crate::{AnyTank, Ends, Error, Graph, Holding, Kept, Poured, Result, Tank, Value, corrections};

/// Where a block entered the graph. The numbers are stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Way {
    /// Nowhere that gives it back, so it is stored.
    Stored = 0,
    Cells = 1,
    Parsed = 2,
    F64 = 3,
    F32 = 4,
}

/// The parts of a graph that start at each [`Way`] after the cells. Each is made when it is first used.
#[derive(Debug, Clone, Default)]
pub(super) struct Shortcuts(Box<[OnceLock<Result<Graph>>; 3]>);

impl Column {
    /// How its graph reads cells.
    pub fn reading(&self) -> Reading {
        match self.graph.nodes().next() {
            Some((_, AnyTank::ParseNumber(parse))) => Reading::Number(parse.usual.mark()),
            Some((_, AnyTank::ParseDatetime(parse))) => Reading::Datetime(parse.order, parse.unit),
            _ => Reading::Text,
        }
    }

    fn graph_of(&self, way: Way) -> Result<&Graph> {
        let (node, dtype) = match way {
            Way::Stored | Way::Cells => return Ok(&self.graph),
            Way::Parsed => ("parse", None),
            Way::F64 => ("float", None),
            Way::F32 => ("float", Some(DType::F32)),
        };
        let shortcut = &self.shortcuts.0[way as usize - Way::Parsed as usize];
        shortcut.get_or_init(|| self.graph.after(node, dtype)).as_ref().map_err(Error::clone)
    }

    /// Where a block's outputs can enter the graph.
    fn way_in(&self, block: &Parsed) -> Way {
        match block.reading {
            reading if !reading.is_like(self.reading()) => Way::Stored,
            Reading::Text => Way::Cells,
            _ => match block.outputs[0].dtype() {
                DType::F64 => Way::F64,
                DType::F32 => Way::F32,
                _ => Way::Parsed,
            },
        }
    }

    /// The taps that [`pour`](Self::pour) would give for a vector of cells or of [typed](Parsed::typed) values, and no residual.
    ///
    /// The counts may be left out if no cell is infinite, unreadable or saturated.
    pub fn transform(
        &self,
        values: &NDArray,
        nulls: Option<&[bool]>,
        na: &MissingWords,
    ) -> Result<(Ends, Option<Counts>)> {
        let forward = |block: &Parsed| {
            self.graph_of(self.way_in(block))?.forward(block.outputs.iter().map(Value::from).collect())
        };
        let block = if values.dtype() == DType::Str {
            Parsed::read(values, self.reading(), na)?
        } else {
            // An infinity, a code and a value beyond the tensor's type all come out saturated, and take the long way.
            if let Some(floats) = self.floats_as_they_are(values, nulls, na)? {
                let taps = self.graph_of(Way::F64)?.forward(vec![floats.into()])?;
                if saturated(taps[0].array()?)? == 0 {
                    return Ok((taps, None));
                }
            }
            match values.dtype() {
                // It has nothing to correct but NaT, which is missing anyway.
                DType::DateTime(_) => Parsed::typed_one_way(values, nulls, na)?,
                _ => Parsed::typed(values, nulls, na)?,
            }
        };
        let taps = forward(&block.clone().reread(self.reading(), na)?)?;
        let counts = (self.kind != Kind::Category).then(|| self.count(&block, &taps, na)).transpose()?;
        Ok((taps, counts))
    }

    /// The floats that the digits of typed numbers would give, where that takes no search for their decimals.
    fn floats_as_they_are(
        &self,
        values: &NDArray,
        nulls: Option<&[bool]>,
        na: &MissingWords,
    ) -> Result<Option<NDArray>> {
        let floats = match values.dtype() {
            _ if self.kind != Kind::Number => return Ok(None),
            DType::F64 => with_nans(values, nulls, na)?,
            dtype if dtype.is_integer() => whole_floats(values, nulls, na)?,
            _ => return Ok(None),
        };
        let has_ranks = self.graph.nodes().any(|(_, tank)| matches!(tank, AnyTank::Quantile(_)));
        Ok((!(has_ranks && has_infinity(&floats.values()?))).then_some(floats))
    }

    /// Pours a block. Cells must have been read as its graph reads them, but for the decimal mark and the order of dates.
    pub fn pour(&self, block: &Parsed, na: &MissingWords) -> Result<Poured> {
        let (is_carried, outputs) =
            (self.form() == Form::Carried, || Vec::from_iter(block.outputs.iter().map(Value::from)));
        let way = match (block.dtype, block.reading) {
            (DType::Str, Reading::Text) => {
                let keyed = block.keyed.as_ref().filter(|_| !is_carried);
                let poured = keyed.map(|keyed| self.pour_distinct(keyed)).transpose()?.flatten();
                return poured.map_or_else(|| self.graph.pour(outputs()), Ok);
            }
            _ if is_carried => Way::Stored,
            (DType::Str, _) => return self.graph.pour_after_first(outputs(), block.kept.clone()),
            _ => self.way_in(block),
        };
        let mut poured = match way {
            Way::Stored if is_carried => self.graph.pour(NDArray::zeros(DType::Str, &[0], Order::C)?)?,
            Way::Stored => self.pour(&block.clone().reread(self.reading(), na)?, na)?,
            _ => self.graph_of(way)?.pour_plain(outputs())?,
        };
        let rest = if way == Way::Stored { vec![block.outputs.clone()] } else { poured.residual };
        let header = vec![NDArray::from([way as i64, block.reading.code() as i64])];
        poured.residual = vec![Kept::new(); self.graph.residual_len()];
        poured.residual[0] =
            corrections::join([header, block.kept.clone()].into_iter().chain(rest).collect());
        Ok(poured)
    }

    /// What all the rows would give, unless that has a residual for single rows.
    fn pour_distinct(&self, keyed: &Keyed) -> Result<Option<Poured>> {
        let mut poured = self.graph.pour(&keyed.distinct)?;
        if !self.graph.serves_any_rows(&poured.residual) {
            return Ok(None);
        }
        for tap in poured.taps.values_mut() {
            *tap = keyed.spread(tap.array()?)?.into();
        }
        Ok(Some(poured))
    }

    /// The block that was poured from values of `dtype`.
    pub fn pump(&self, taps: Vec<Value>, residual: &[Kept], dtype: DType) -> Result<Parsed> {
        let funnels = |graph: &Graph, residual| {
            graph.pump(taps, residual)?.into_iter().map(Value::into_array).collect::<Result<Vec<_>>>()
        };
        let Some(Bundle { way, reading, kept, rest }) = self.bundle(residual, dtype)? else {
            return Ok(Parsed::text(funnels(&self.graph, residual)?.pop().ok_or(Error::NotGiven)?));
        };
        let outputs = if way == Way::Stored { rest.concat() } else { funnels(self.graph_of(way)?, &rest)? };
        Ok(Parsed { reading, outputs, kept, dtype, keyed: None })
    }

    fn bundle(&self, residual: &[Kept], dtype: DType) -> Result<Option<Bundle>> {
        let first = residual.first().map_or(&[][..], |first| first);
        if dtype == DType::Str && (first.len() <= 1 || self.form() != Form::Carried) {
            return Ok(None);
        }
        let mut lists =
            corrections::split(first, first.first().map_or(0, NDArray::len))?.into_iter().map(Vec::from);
        let (header, kept) = lists.next().zip(lists.next()).ok_or(Error::WrongResidual)?;
        let code = |place| header.first()?.get::<i64>(&[place]).ok();
        let ways = [Way::Stored, Way::Cells, Way::Parsed, Way::F64, Way::F32];
        let known = code(0)
            .and_then(|way| ways.get(way as usize))
            .zip(code(1).and_then(|code| Reading::from_code(code as u64)));
        let (&way, reading) = known.ok_or(Error::WrongResidual)?;
        Ok(Some(Bundle { way, reading, kept, rest: lists.collect() }))
    }

    /// Whether a block's residual says nothing about single rows, so that [`pump`](Self::pump) takes any choice of them.
    pub fn pumps_any_rows(&self, residual: &[Kept], dtype: DType) -> Result<bool> {
        Ok(match self.bundle(residual, dtype)? {
            None => self.graph.serves_any_rows(residual),
            Some(Bundle { way, kept, rest, .. }) => {
                way != Way::Stored && kept.is_empty() && self.graph_of(way)?.serves_any_rows(&rest)
            }
        })
    }

    /// Each list of a block's residual, and in plain words what it holds.
    pub fn explain(&self, residual: &[Kept], dtype: DType) -> Result<Vec<(&'static str, Kept)>> {
        let label = |holding: Holding<'_>| match holding {
            Holding::Value => "carried values",
            Holding::Kept(tank) if tank.name().starts_with("parse") || tank.name() == "decimal_to_float" => {
                "spellings"
            }
            Holding::Kept(_) => "values without an id",
            Holding::Corrections => "digits that the tensor lacks",
        };
        let labelled = |graph: &Graph, residual: &[Kept]| {
            Vec::from_iter(graph.holdings().map(label).zip(residual.to_vec()))
        };
        Ok(match self.bundle(residual, dtype)? {
            None => labelled(&self.graph, residual),
            Some(Bundle { way: Way::Stored, kept, rest, .. }) => {
                vec![(label(Holding::Value), [rest.concat(), kept].concat())]
            }
            Some(Bundle { way, kept, rest, .. }) => {
                [labelled(self.graph_of(way)?, &rest), vec![(label(Holding::Corrections), kept)]].concat()
            }
        })
    }

    /// The cells that values of its first tap stand for. Floats may have any width, and NaN where they are missing.
    pub fn decode(&self, values: &NDArray) -> Result<NDArray> {
        let tap = |(place, (name, ty)): (usize, (&str, &crate::Type))| {
            let (dtype, extents) = ty.array()?;
            Ok(Value::from(match name {
                _ if place == 0 && dtype.is_float() => values.clone(),
                _ if place == 0 => values.cast(dtype)?,
                "missing" => NDArray::from_vec(simd::map(&values.cast(DType::F64)?.values()?, f64::is_nan))
                    .reshape(values.shape())?,
                // The way back reads no others.
                _ => {
                    let shape =
                        Vec::from_iter(extents.iter().map(|extent| extent.unwrap_or(values.shape()[0])));
                    NDArray::zeros(dtype, &[], Order::C)?.broadcast_to(&shape)?
                }
            }))
        };
        let taps = self.graph.taps().enumerate().map(tap).collect::<Result<Vec<_>>>()?;
        self.graph.decode(taps)?.into_iter().next().ok_or(Error::NotGiven)?.into_array()
    }

    /// The same for a file with another decimal mark or order of dates, in which it then decodes. Residuals hold for both.
    pub fn respelled(&self, reading: Reading) -> Result<Self> {
        if reading == self.reading() {
            return Ok(self.clone());
        }
        self.with_parameters(|tank| match (tank, reading) {
            (AnyTank::ParseNumber(parse), Reading::Number(mark)) => parse.usual = parse.usual.with_mark(mark),
            (AnyTank::ParseDatetime(parse), Reading::Datetime(order, _)) => {
                (parse.order, parse.usual) = (order, parse.usual.in_order(order));
            }
            _ => {}
        })
    }

    fn with_parameters(&self, change: impl Fn(&mut AnyTank)) -> Result<Self> {
        Ok(Self {
            graph: self.graph.with_parameters(change)?,
            shortcuts: Shortcuts::default(),
            ..self.clone()
        })
    }

    /// The same, but a number is decoded with just so many decimals.
    pub fn with_decimals(&self, decimals: u8) -> Result<Self> {
        if self.kind != super::Kind::Number {
            return Ok(self.clone());
        }
        self.with_parameters(|tank| match tank {
            AnyTank::ParseNumber(parse) => parse.usual = parse.usual.with_decimals(decimals),
            AnyTank::DecimalToFloat(float) => {
                float.precision = match float.precision {
                    Precision::Decimals(_) => Precision::Decimals(decimals.into()),
                    Precision::MantissaDecimals(_) => Precision::MantissaDecimals(decimals),
                }
            }
            _ => {}
        })
    }
}

struct Bundle {
    way: Way,
    reading: Reading,
    kept: Kept,
    rest: Vec<Kept>,
}
