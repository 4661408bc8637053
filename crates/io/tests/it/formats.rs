use std::assert_matches;
use std::io::Cursor;
use std::path::Path;

use pourback_core::{AnyArray, Auto, Backend, DType, NDArray, Ragged, Serial, s};
use pourback_io::{Contents, Entry, Error, Format, Note, Registry, Result, Source};

pub fn write(format: &dyn Format, entries: &[Entry], backend: &dyn Backend) -> Result<(Vec<u8>, Vec<Note>)> {
    let mut file = Cursor::new(Vec::new());
    let notes = format.write(entries.iter().cloned().collect(), &mut file, backend)?;
    Ok((file.into_inner(), notes))
}

/// Every array of a file, with pairs joined.
pub fn read(format: &dyn Format, source: &Source) -> Result<Vec<AnyArray>> {
    let mut contents: Contents = format.read(source, &Auto)?;
    contents.join_pairs(&Auto)?;
    match contents.unreadable.pop() {
        Some((_, cause)) => Err(cause),
        None => contents.entries.iter().map(|entry| entry.load(&Auto)).collect(),
    }
}

/// Random bits, but for datetimes, which a wider unit must reach.
pub fn noise(dtype: DType, shape: &[usize]) -> NDArray {
    let mut rng = fastrand::Rng::with_seed(1);
    let words = (0..shape.iter().product()).map(|_| rng.i64(..));
    let flat = match dtype {
        DType::Str => NDArray::from_strs(words.map(|word| "é\0x😀".repeat(word as usize % 3))),
        DType::DateTime(unit) => Ok(NDArray::from_ticks(words.map(|word| word >> 44).collect(), unit)),
        DType::Bool => Ok(NDArray::from_vec(words.map(|word| word < 0).collect())),
        _ => NDArray::from_words(&NDArray::from_vec(words.collect()), dtype),
    };
    flat.unwrap().reshape(shape).unwrap()
}

#[test]
fn every_format_keeps_every_value_or_refuses() {
    for (format, dtype) in
        Registry::default().formats().flat_map(|format| DType::ALL.map(|dtype| (format, dtype)))
    {
        let cube = noise(dtype, &[4, 3, 2]);
        let views = [
            cube.slice(s![.., 0, 1]),
            cube.slice(s![..;-1, 1]),
            cube.slice(s![..1, 0]).unwrap().broadcast_to(&[3, 2]),
        ];
        let mut arrays: Vec<AnyArray> = views.into_iter().map(|view| view.unwrap().into()).collect();
        arrays.extend([cube.transpose().into(), cube.clone().into()]);
        if format.abilities().many || format.abilities().ragged {
            arrays.push(Ragged::new(cube, vec![0, 0, 3, 4]).unwrap().into());
        }
        for array in arrays {
            let written = write(format, &[Entry::new("x", array.clone())], &Auto);
            let Some(stored) = format.abilities().dtype_for(dtype) else {
                assert_matches!(written, Err(Error::NoSuchDType { .. }), "{} {dtype}", format.name());
                continue;
            };
            let (file, notes) = written.unwrap();
            let [back] = &read(format, &file.into()).unwrap()[..] else {
                panic!("{} {dtype}", format.name())
            };
            assert_eq!(back.values(), &array.values().cast(stored).unwrap(), "{}", format.name());
            assert_eq!(
                (back.row_splits(), notes.is_empty()),
                (array.row_splits(), stored == dtype),
                "{}",
                format.name()
            );
        }
    }
}

#[test]
fn large_files_are_the_same_on_every_backend() {
    let values = noise(DType::F32, &[30_000, 23]);
    for format in Registry::default().formats() {
        let entries = [Entry::new("x", values.clone())];
        let (file, _) = write(format, &entries, &Auto).unwrap();
        assert!(file == write(format, &entries, &Serial).unwrap().0, "{}", format.name());
        assert!(read(format, &file.into()).unwrap() == [values.clone().into()], "{}", format.name());
    }
}

#[test]
fn a_shapeless_array_stays_one_where_it_can() {
    for format in Registry::default().formats().filter(|format| format.name() != "tfrecord") {
        let shapeless = NDArray::shapeless(DType::I32);
        let (file, _) = write(format, &[Entry::new("x", shapeless.clone())], &Auto).unwrap();
        let expected = if format.abilities().shapeless { shapeless } else { shapeless.flatten().unwrap() };
        assert_eq!(read(format, &file.into()).unwrap(), [expected.into()], "{}", format.name());
    }
}

#[test]
fn feature_names_are_kept_or_said_to_be_left_out() {
    let mut entry = Entry::new("x", noise(DType::F32, &[2, 2]));
    entry.labels.feature_names = vec!["pₜ".into(), String::new()];
    for format in Registry::default().formats() {
        let (file, notes) = write(format, std::slice::from_ref(&entry), &Auto).unwrap();
        let back = format.read(&file.into(), &Auto).unwrap();
        let left_out = notes == [Note::LeftOut("the feature names of \"x\"".into())];
        assert!(
            (back.entries[0].labels == entry.labels) != left_out && back.metadata.is_empty(),
            "{}",
            format.name()
        );
    }
}

#[test]
fn no_array_hides_another_of_its_name() {
    let (registry, one) = (Registry::default(), NDArray::from([1]));
    let npz = registry.find("npz").unwrap();
    let (file, _) =
        write(npz, &["x", "x", "x_1", "", ""].map(|name| Entry::new(name, one.clone())), &Auto).unwrap();
    let names: Vec<_> =
        npz.read(&file.into(), &Auto).unwrap().entries.into_iter().map(|entry| entry.name).collect();
    assert_eq!(names, ["x", "x_2", "x_1", "arr_3", "arr_4"]);

    let clash =
        [Entry::new("x", Ragged::new(one.clone(), vec![0, 1]).unwrap()), Entry::new("x_row_splits", one)];
    assert_matches!(write(npz, &clash, &Auto), Err(Error::NameTaken { .. }));
    let ends_in_nul = [Entry::new("x", NDArray::from_strs(["a\0"]).unwrap())];
    assert_matches!(write(npz, &ends_in_nul, &Auto), Err(Error::CannotHold { .. }));
}

#[test]
fn formats_are_found_by_name_and_by_path() {
    let registry = Registry::default();
    let name =
        |format: Option<&dyn Format>| format.map(|format| format.name().to_owned()).unwrap_or_default();
    assert_eq!(
        [".NPZ", "tfrec", "samediff", "csv"].map(|given| name(registry.find(given))),
        ["npz", "tfrecord", "samediff", ""]
    );
    let paths = ["a.b.FB", "train.tfrecord-00001-of-00002", "model.sdnb", "npy"].map(Path::new);
    assert_eq!(paths.map(|path| name(registry.to_read(path))), ["fb", "tfrecord", "fb", ""]);
    assert_eq!(paths.map(|path| name(registry.to_write(path))), ["fb", "tfrecord", "", ""]);
}
