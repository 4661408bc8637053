use std::assert_matches;

use pourback_core::NDArray;
use pourback_io::csv::{BlockReader, Dialect, Layout, LineEnd, MAX_RECORD_BYTES};
use pourback_io::{Error, Result};
use proptest::collection::vec;
use proptest::prelude::*;

use crate::seeded;

/// The rows of `text`, after checking that each block is written back as it was.
fn read(text: &[u8], width: usize, block_bytes: usize) -> Result<Vec<Vec<String>>> {
    let (dialect, mut blocks) = (Dialect::default(), BlockReader::new(text));
    let (mut rows, mut back) = (Vec::new(), Vec::new());
    while let Some(block) = blocks.next_block(block_bytes, dialect)? {
        let table = block.scan(dialect)?.into_table(width, 0)?;
        let mut layout = table.layout()?;
        let columns = table.columns(&mut layout).collect::<Result<Vec<_>>>()?;
        let row = |row| columns.iter().map(|column| column.strings().unwrap().at(row).to_owned()).collect();
        rows.extend((0..table.rows()).map(row));
        let layout = Layout::from_arrays(layout.into_arrays())?;
        back.extend(layout.write(columns.into_iter().map(Ok::<_, Error>), dialect).unwrap().bytes);
    }
    assert_eq!(back, text);
    Ok(rows)
}

fn rows(width: usize) -> impl Strategy<Value = Vec<Vec<String>>> {
    // The first cell has a letter, so that no row is blank.
    vec(vec("[a,\"\r\né ]{0,40}", width), 1..12).prop_map(|mut rows| {
        rows.iter_mut().for_each(|row| row[0].push('z'));
        rows
    })
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn reads_what_the_csv_crate_writes(
        rows in prop_oneof![rows(2), rows(5), rows(70)],
        style in prop_oneof![Just(::csv::QuoteStyle::Always), Just(::csv::QuoteStyle::Necessary)],
        terminator in prop_oneof![Just(::csv::Terminator::CRLF), Just(::csv::Terminator::Any(b'\n'))],
        block_bytes in 1..400usize,
    ) {
        let mut writer = ::csv::WriterBuilder::new().quote_style(style).terminator(terminator).from_writer(Vec::new());
        rows.iter().for_each(|row| writer.write_record(row).unwrap());
        prop_assert_eq!(read(&writer.into_inner().unwrap(), rows[0].len(), block_bytes).unwrap(), rows);
    }

    #[test]
    fn the_csv_crate_reads_a_minimal_layout(rows in rows(3)) {
        let columns = [0, 1, 2].map(|column| NDArray::from_strs(rows.iter().map(|row| &row[column])).unwrap());
        let layout = Layout::minimal(&columns, Dialect::default(), LineEnd::CrLf).unwrap();
        let text = layout.write(columns.map(Ok::<_, Error>), Dialect::default()).unwrap().bytes;
        let records = ::csv::ReaderBuilder::new().has_headers(false).from_reader(&text[..]).into_records();
        prop_assert_eq!(records.map(|record| record.unwrap().iter().map(String::from).collect()).collect::<Vec<Vec<_>>>(), rows);
    }

    #[test]
    fn any_text_is_read_alike_in_blocks_of_any_size(text in "(([a\" ]{0,9}|\"[a,\n]{0,70}\"),[a\" \r]{0,4}\n\n?){1,6}", block_bytes in 1..90usize) {
        prop_assert_eq!(read(text.as_bytes(), 2, block_bytes).ok(), read(text.as_bytes(), 2, 1 << 20).ok());
    }
}

#[test]
fn quotes_open_only_at_the_start_of_a_field() {
    let text = "12\" pipe,\"Big\" Jim\n \"a,b\" ,x\"\"y\n\"\",\"\"\"\"\n";
    let expected = [["12\" pipe", "\"Big\" Jim"], ["a,b", "x\"\"y"], ["", "\""]];
    assert_eq!(read(text.as_bytes(), 2, 8).unwrap(), expected);
}

#[test]
fn blank_lines_are_rows_only_where_they_could_be() {
    assert_eq!(read(b"a\n\nb\n", 1, 99).unwrap().len(), 3);
    assert_eq!(read(b"a,b\n\n,\n \r\n", 2, 99).unwrap().len(), 2);
    assert_eq!(read(b"a,b,c\n,,\n\"\",,\n", 3, 99).unwrap().len(), 2);
}

#[test]
fn errors_give_the_physical_line_whatever_the_block_size() {
    let start = "\"two\nlines\",1\nb,2\n".as_bytes();
    for block_bytes in [1, 16, 1000] {
        let error = |end: &[u8]| read(&[start, end].concat(), 2, block_bytes).unwrap_err();
        assert_matches!(error(b"c,3,4\n"), Error::RaggedRecord { line: 4, found: 3, expected: 2 });
        assert_matches!(error(b"c,\xe1\n"), Error::NotUtf8 { line: 4, byte: 0xe1 });
        assert_matches!(error(b"c,\"open\nd,4\n"), Error::UnclosedQuote { line: 4, column: 1 });
        // The next quote closes this one by accident, and the number of fields is even right.
        assert_matches!(error(b"c,\"open\nd,\"4\"\n"), Error::UnclosedQuote { line: 4, column: 1 });
    }
}

#[test]
fn an_endless_record_is_refused_at_the_limit() {
    let mut endless = std::io::Read::take(std::io::repeat(b'a'), u64::MAX);
    let error = BlockReader::new(&mut endless).next_block(1 << 20, Dialect::default()).unwrap_err();
    assert_matches!(error, Error::RecordTooLong { line: 1 });
    assert_eq!(u64::MAX - endless.limit(), MAX_RECORD_BYTES as u64 + 1);
}
