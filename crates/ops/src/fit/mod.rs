//! From the cells of a table's column to a graph that pours them.
//!
//! Each block of a column is read once, in its likeliest [`Reading`]. That gives [`Parsed`] values, which
//! still hold the exact cells, and a [`Survey`]. Surveys merge, and only the survey of the whole column
//! decides its [`Kind`]. Blocks that were read another way are then read again.
//!
//! ```
//! use pourback_core::NDArray;
//! use pourback_ops::fit::{Conventions, Kind, Options, Reading, Survey};
//!
//! let blocks = [NDArray::from_strs(["1.50", "NA"])?, NDArray::from_strs(["2.25", "3.00"])?];
//! let (options, conventions) = (Options::default(), Conventions::default());
//! let reading = Reading::guess(&blocks[0], &options, &conventions)?.unwrap_or(Reading::Text);
//! let (parsed, mut survey) = Survey::read(&blocks[0], reading, &options.na)?;
//! survey.merge(Survey::read(&blocks[1], reading, &options.na)?.1, &options);
//!
//! assert_eq!(survey.reading(&options, &conventions), reading);
//! assert!(survey.is_complete(reading, &options));
//! let column = survey.finish("price", &options, &conventions, None)?.column;
//! let poured = column.pour(&parsed, &options.na)?;
//! assert_eq!((column.kind, column.count(&parsed, &poured.taps, &options.na)?.missing), (Kind::Number, 1));
//! assert_eq!(column.graph.pump(poured.taps, &poured.residual)?, [blocks[0].clone().into()]);
//! # Ok::<(), pourback_ops::Error>(())
//! ```

mod categories;
mod census;
mod column;
mod counts;
mod finish;
mod graphs;
mod measure;
mod moments;
mod options;
mod parsed;
mod pouring;
mod quantiles;
mod quantities;
mod scaling;
mod sketch;
mod survey;
mod texts;
mod typed;
mod values;

pub use categories::FIRST_ID;
pub use census::{Census, Class, Conventions};
pub use column::{Column, Fitted, Form, Kind, Remark, Statistics};
pub use counts::Counts;
pub use measure::Measure;
pub(crate) use moments::Moments;
pub use options::{Options, Purpose, Scale};
pub use parsed::{Keyed, Parsed, Reading};
pub(crate) use scaling::Scaling;
pub use survey::Survey;
