//! Transforms that are fitted on batches of rows, and then become a [`Graph`].
//!
//! ```
//! use pourback_core::NDArray;
//! use pourback_ops::transforms::{Norm, Num, Transform};
//!
//! let mut num = Num::new("num").normalised(Norm::mean_std().per_column());
//! num.update(&NDArray::from([[1.0, 10.0], [3.0, f64::NAN]]).into())?;
//! num.update(&NDArray::from([[5.0, 30.0]]).into())?;
//! let graph = num.graph()?;
//!
//! let batch = NDArray::from([[3.0, 40.0], [f64::NAN, 20.0]]);
//! let poured = graph.pour(&batch)?;
//! assert_eq!(poured.taps["nums"].get::<f64>(&[0, 1])?, 2.0);
//! assert_eq!(poured.taps["nans"], NDArray::from([[false, false], [true, false]]));
//! assert_eq!(graph.pump(&poured.taps, &poured.residual)?["array"], batch);
//! # Ok::<(), pourback_ops::Error>(())
//! ```
//!
//! A batch is a matrix of rows and columns, a vector for one column, or a list or a map of vectors. Missing cells
//! are left out of the fit. How the rows are cut into batches affects only rounding.

mod cat;
mod dataset;
mod datetime;
mod fourier;
mod norm;
mod num;
#[cfg(feature = "nalgebra")]
mod pca;
mod text;
mod words;

use pourback_core::NDArray;

pub use self::cat::Cat;
pub use self::dataset::Dataset;
pub use self::datetime::{Clock, DateTime};
pub use self::fourier::Fourier;
pub use self::norm::Norm;
pub use self::num::Num;
#[cfg(feature = "nalgebra")]
pub use self::pca::Pca;
pub use self::text::{MultilingualText, Text};
pub use self::words::{WordForm, Words};
use crate::tanks::{Concatenate, Cuts, IterDict, IterList, Split};
use crate::{Error, Graph, GraphBuilder, Result, Tube, Type, Value};

/// Learns from batches, and then wires tanks with what it learned.
pub trait Transform: std::fmt::Debug + Send + Sync {
    /// The name space of its taps.
    fn name(&self) -> &str;

    /// Learns from one more batch. After an error it is as it was.
    fn update(&mut self, batch: &Value) -> Result<()>;

    /// The type of the batches that it has learned from, with any number of rows.
    fn input_type(&self) -> Result<&Type>;

    /// Adds its tanks and taps after `array`, in the builder's current name space.
    fn wire(&self, array: Tube<'_>) -> Result<()>;

    /// What it has learned, by name.
    fn fitted(&self) -> Result<Vec<(String, NDArray)>>;

    /// A graph from the funnel `array` to its taps. It is an error if it has seen no batch.
    fn graph(&self) -> Result<Graph> {
        let builder = GraphBuilder::new(self.name());
        self.wire(builder.funnel("array", self.input_type()?.clone()))?;
        builder.build()
    }
}

/// A transform's name, and the type of its batches once it has seen one.
#[derive(Debug, Clone)]
struct Intake {
    name: String,
    ty: Option<Type>,
}

impl Intake {
    fn new(name: &str) -> Self {
        Self { name: name.into(), ty: None }
    }

    fn ty(&self) -> Result<&Type> {
        self.ty.as_ref().ok_or_else(|| Error::NotFitted(self.name.clone()))
    }

    /// What `read` makes of a batch like those before it. Tanks pour at once there, so that fitting sees just what
    /// pouring will.
    fn read<T>(&mut self, batch: &Value, read: impl FnOnce(Tube<'_>) -> Result<T>) -> Result<T> {
        let blame =
            |cause: Error| Error::AtEnd { side: "transform", name: self.name.clone(), cause: cause.into() };
        if let Some(ty) = &self.ty {
            ty.check(batch).map_err(blame)?;
        }
        let read = read(GraphBuilder::default().funnel_like("array", batch.clone())).map_err(blame)?;
        self.ty = Some(Type::like(batch));
        Ok(read)
    }
}

/// The columns of a batch, each as a vector.
fn columns(batch: Tube<'_>) -> Result<Vec<Tube<'_>>> {
    let (builder, ty) = (batch.builder(), batch.ty()?);
    let are_vectors = ty.items().all(|column| matches!(column.array(), Ok((_, [_]))));
    let columns = match &ty {
        Type::Array { shape, .. } if shape.len() == 1 => vec![batch],
        Type::Array { shape, .. } if matches!(shape[..], [_, Some(1..)]) => {
            let width = shape[1].unwrap_or(1);
            let pieces = batch.then(Split { indices: Cuts::Equal(width), axis: 1 });
            builder
                .add_all(IterList { num_entries: width }, [pieces])
                .into_iter()
                .map(Tube::flatten)
                .collect()
        }
        Type::List(items) if are_vectors => builder.add_all(IterList { num_entries: items.len() }, [batch]),
        Type::Map(entries) if are_vectors => {
            builder.add_all(IterDict { keys: entries.iter().map(|(key, _)| key.clone()).collect() }, [batch])
        }
        _ => Vec::new(),
    };
    batch.ty()?;
    if columns.is_empty() {
        Err(Error::wrong_type("a matrix or vectors, with at least one column", ty))
    } else {
        Ok(columns)
    }
}

/// A batch as one matrix.
fn matrix(batch: Tube<'_>) -> Result<Tube<'_>> {
    if let Ok((_, [_, Some(_)])) = batch.ty()?.array() {
        return Ok(batch);
    }
    let columns: Vec<_> = columns(batch)?.into_iter().map(|column| column.reshape(&[-1, 1])).collect();
    Ok(if let [only] = columns[..] { only } else { batch.builder().add(Concatenate { axis: 1 }, [columns]) })
}

fn array(tube: Tube<'_>) -> Result<NDArray> {
    tube.value()?.into_array()
}
