use pourback_core::{DType, NDArray};
use pourback_io::Source;
use pourback_io::npy::{Reader, Writer};

fn bytes(header: &str, data: &[u8]) -> Vec<u8> {
    [b"\x93NUMPY\x01\0", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data].concat()
}

fn file(header: &str, data: &[u8]) -> Source {
    bytes(header, data).into()
}

#[test]
fn the_header_is_numpys_and_aligns_the_data() {
    let mut writer = Writer::new(Vec::new(), DType::F32, &[2]).unwrap();
    writer.write(&NDArray::from_vec(vec![1.0f32, -2.0])).unwrap();
    let header = format!("{:<117}\n", "{'descr': '<f4', 'fortran_order': False, 'shape': (2,), }");
    assert_eq!(writer.finish().unwrap(), bytes(&header, &[0, 0, 0x80, 0x3f, 0, 0, 0, 0xc0]));
}

#[test]
fn rows_come_back_in_any_pieces() {
    let words = NDArray::from_vec((0..15i64).collect()).reshape(&[5, 3]).unwrap();
    for dtype in DType::ALL.into_iter().filter(|dtype| dtype.is_number()) {
        let matrix = words.cast(dtype).unwrap();
        let mut writer = Writer::new(Vec::new(), dtype, &[5, 3]).unwrap();
        [0..2, 2..5].into_iter().for_each(|rows| writer.write(&matrix.slice_axis(0, rows).unwrap()).unwrap());
        let read = Reader::new(&writer.finish().unwrap().into()).unwrap().rows(1..4).unwrap();
        assert_eq!(read.reinterpret(dtype).unwrap(), matrix.slice_axis(0, 1..4).unwrap());
    }
}

#[test]
fn fortran_order_big_endian_and_python_2_are_read() {
    let source = file(
        "{'descr': '>i2', 'fortran_order': True, 'shape': (3L, 2L)}\n",
        &[0, 1, 0, 2, 0, 3, 1, 0, 2, 0, 3, 0],
    );
    let expected = NDArray::from_vec(vec![2i16, 512, 3, 768]).reshape(&[2, 2]).unwrap();
    assert_eq!(Reader::new(&source).unwrap().rows(1..3).unwrap(), expected);
}

#[test]
fn a_file_that_breaks_its_promise_is_refused() {
    let header = |descr: &str, shape: &str| {
        format!("{{'descr': {descr}, 'fortran_order': False, 'shape': {shape}}}\n")
    };
    let nested = format!("{}{}", "(".repeat(200), ")".repeat(200));
    for header in [
        header("'<f8'", "(9999999999,)"),
        header("'|O'", "(1,)"),
        header("'<U0'", "(99999999999,)"),
        header("'<f8'", &nested),
    ] {
        assert!(Reader::new(&file(&header, &[0; 8])).is_err(), "{header}");
    }
    assert!(Writer::new(Vec::new(), DType::I32, &[1]).unwrap().finish().is_err());
}
