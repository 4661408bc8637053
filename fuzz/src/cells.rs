//! Numbers and dates. An input is a byte of settings, and then a cell on each line.

use pourback::ops::spelling::NumberSpelling;
use pourback::ops::tanks::{DecimalToFloat, ParseDatetime, ParseNumber};
use pourback::ops::{GraphBuilder, Type};
use pourback::{DType, DateOrder, DecimalMark};
use pourback_core::{NAT, NDArray, TimeUnit};

use crate::{Outcome, choose, settings, tables};

/// Each column of the hard tables.
pub fn seeds() -> Vec<Vec<u8>> {
    let columns = |table: Vec<u8>| {
        let table = String::from_utf8_lossy(&table).into_owned();
        (0..5).map(move |place| {
            let cells = table.lines().skip(1).take(40).filter_map(|line| line.split([',', ';']).nth(place));
            format!("\0{}", Vec::from_iter(cells).join("\n")).into_bytes()
        })
    };
    tables::hard_tables().flat_map(columns).collect()
}

/// Pours the cells through a graph, checks that they pump back, and gives its only tap.
fn round_trip(cells: &[&str], builder: &GraphBuilder) -> NDArray {
    let (graph, cells) = (builder.build().unwrap(), NDArray::from_strs(cells).unwrap());
    let poured = graph.pour(&cells).unwrap();
    assert_eq!(graph.pump(&poured.taps, &poured.residual).unwrap()[0].array().unwrap(), &cells);
    graph.decode(&poured.taps).unwrap();
    poured.taps[0].array().unwrap().clone()
}

/// Cells come back as written. With a decimal point, what the standard library reads has its value.
pub fn numbers(input: &[u8]) -> Outcome {
    let ([setting], text) = settings(input)?;
    let cells = Vec::from_iter(str::from_utf8(text)?.split('\n'));
    let (mark, decimals) = (choose(setting, &[DecimalMark::Point, DecimalMark::Comma]), setting / 32);
    let builder = GraphBuilder::default();
    let parse = ParseNumber { usual: NumberSpelling::plain(mark, decimals), ..ParseNumber::default() };
    let decimal: [_; 2] = builder.add_many(parse, [builder.funnel("cells", Type::vector(DType::Str))]);
    builder.add(DecimalToFloat::with_decimals(decimals.into()), decimal).tap("floats");
    for (cell, &ours) in cells.iter().zip(&*round_trip(&cells, &builder).values::<f64>().unwrap()) {
        if let (DecimalMark::Point, Ok(theirs)) = (mark, cell.parse::<f64>()) {
            assert!(ours == theirs || !theirs.is_finite(), "{cell} is not {ours:e}");
        }
    }
    Ok(())
}

/// Cells come back as written, and where both we and `jiff` read an instant, it is the same one.
pub fn dates(input: &[u8]) -> Outcome {
    let ([setting], text) = settings(input)?;
    let cells = Vec::from_iter(str::from_utf8(text)?.split('\n'));
    let order = choose(setting, &[DateOrder::DayFirst, DateOrder::MonthFirst]);
    let unit = choose(setting / 2, &[TimeUnit::Second, TimeUnit::Millisecond, TimeUnit::Nanosecond]);
    let builder = GraphBuilder::default();
    builder
        .add(ParseDatetime::new(order, unit), [builder.funnel("cells", Type::vector(DType::Str))])
        .tap("ticks");
    for (cell, &ours) in cells.iter().zip(&*round_trip(&cells, &builder).values::<i64>().unwrap()) {
        let in_utc = |time: jiff::civil::DateTime| jiff::tz::Offset::UTC.to_timestamp(time);
        if let Ok(theirs) = cell.parse::<jiff::Timestamp>().or_else(|_| cell.parse().and_then(in_utc)) {
            let ticks = theirs.as_nanosecond().div_euclid(1_000_000_000 / i128::from(unit.per_second()));
            assert!(ours == NAT || i128::from(ours) == ticks, "{cell} is not {ours}");
        }
    }
    Ok(())
}
