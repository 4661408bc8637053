//! Graphs on files: the folders of runs, and examples for TensorFlow.

use std::fs;
use std::path::Path;

use pourback::examples::{self, Files};
use pourback::ops::conformance::awkward;
use pourback::ops::tanks::{Cuts, Pad, Split};
use pourback::ops::{Graph, GraphBuilder, Registry as Tanks, Type, Value};
use pourback::{DType, Registry, Result, RunFolder, RunOptions, Serial};
use pourback_core::{AnyArray, NDArray, Ragged, TimeUnit};
use pourback_io::{Contents, Entry, Source};

/// Names that are no file names, a list, and a ragged input.
fn graph() -> Result<Graph> {
    let builder = GraphBuilder::new("net");
    let x = builder.funnel("x", Type::rows(DType::F64, [2]));
    let scaled = ((x - 0.1) / 3.0).cast(DType::BF16).tap("../Scaled");
    scaled.isnan().tap("../scaled");
    x.then(Split { indices: Cuts::Equal(2), axis: 1 }).tap("");
    let [words, splits] = [("words", DType::Str), ("words_row_splits", DType::I64)]
        .map(|(name, dtype)| builder.funnel(name, Type::vector(dtype)));
    builder.add_all(Pad { width: Some(1) }, [words.into(), splits.into(), pourback::ops::Input::from("")]);
    Ok(builder.build()?)
}

fn inputs() -> Result<[(&'static str, AnyArray); 2]> {
    let words = Ragged::new(NDArray::from_strs(["a", "é", ""])?, vec![0, 2, 3])?;
    Ok([("words", words.into()), ("x", awkward(DType::F64, &[2, 150_000])?.transpose().into())])
}

fn run_in(scratch: &Path, extension: &str) -> Result<RunFolder> {
    let (input, formats) = (scratch.join("in").with_extension(extension), Registry::default());
    let contents = Contents::from_iter(inputs()?.map(|(name, array)| Entry::new(name, array)));
    formats.find(extension).unwrap().write(contents, &mut fs::File::create(&input)?, &Serial)?;
    pourback::run(&graph()?, &input, &scratch.join("out"), &RunOptions::default(), &formats, &Serial)?;
    RunFolder::open(&scratch.join("out"))
}

#[test]
fn a_run_gives_its_file_back_and_stays_in_its_folder() -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let folder = run_in(scratch.path(), "npz")?;
    let files = Vec::from_iter(folder.report()?.outputs.into_iter().map(|output| output.file));
    assert_eq!(
        files,
        [
            "_..Scaled.npy",
            "_..scaled_2.npy",
            "_0.npy",
            "_1.npy",
            "Pad_0.tubes.target.npy",
            "Pad_0.tubes.lengths.npy"
        ]
    );
    folder.pump_to(&scratch.path().join("back"), false, Tanks::builtin(), &Registry::default(), &Serial)?;
    assert!(fs::read(scratch.path().join("back"))? == fs::read(scratch.path().join("in.npz"))?);
    Ok(())
}

#[test]
fn each_changed_file_of_a_run_is_refused_by_name() -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let folder = run_in(scratch.path(), "npz")?;
    for path in folder.files() {
        let whole = fs::read(&path)?;
        let mut changed = whole.clone();
        changed[whole.len() - 4] ^= 1;
        for bytes in [&changed[..], &whole[..whole.len() - 1]] {
            fs::write(&path, bytes)?;
            assert_eq!(folder.pump(Tanks::builtin(), &Serial).unwrap_err().path(), Some(&*path));
        }
        fs::write(&path, whole)?;
    }
    Ok(())
}

/// Folders that were written once, and that every later release must pump.
#[test]
fn stored_runs_come_back() -> Result<()> {
    ["run", "text"].into_iter().try_for_each(|name| {
        let folder = crate::fixture("stored/v1").join(name);
        let input = folder.with_extension("npz");
        RunFolder::open(&folder)?.verify(Some(&input), Tanks::builtin(), &Registry::default(), &Serial)
    })
}

fn features() -> Result<Graph> {
    let builder = GraphBuilder::default();
    let x = builder.funnel("x", Type::new(DType::F64, [None, None, Some(2)]));
    (x / 3.0).tap("third").isnan().tap("nans");
    builder.funnel("ids", Type::vector(DType::U64)).tap("ids");
    builder.funnel("names", Type::vector(DType::Str)).tap("names");
    builder.funnel("days", Type::vector(DType::DateTime(TimeUnit::Day))).tap("days");
    Ok(builder.build()?)
}

fn batch(rows: usize, width: usize) -> Vec<Value> {
    let vectors =
        [DType::U64, DType::Str, DType::DateTime(TimeUnit::Day)].map(|dtype| awkward(dtype, &[rows]));
    [awkward(DType::F64, &[rows, width, 2])]
        .into_iter()
        .chain(vectors)
        .map(|array| array.unwrap().into())
        .collect()
}

#[test]
fn examples_are_narrow_and_still_give_every_bit_back() -> Result<()> {
    let (scratch, graph) = (tempfile::tempdir()?, features()?);
    let path = scratch.path().join("train.tfrecord");
    for (rows, width) in [(0, 3), (4, 0), (1, 1), (13, 3)] {
        examples::write(&graph, batch(rows, width), &path, true, &Serial)?;
        assert_eq!(examples::read(&graph, &path, &Serial)?, [batch(rows, width)]);
    }
    let contents = Registry::default().find("tfrecord").unwrap().read(&Source::open(&path)?, &Serial)?;
    let third = &contents.get("third")?.values;
    assert_eq!(
        (third.dtype(), third.shape(), contents.get("nans")?.values.dtype()),
        (DType::F32, &[13, 6][..], DType::I64)
    );

    assert!(examples::write(&graph, batch(1, 1), &path, false, &Serial).is_err());
    let other = scratch.path().join("other.tfrecord");
    examples::write(&graph, batch(14, 3), &other, false, &Serial)?;
    fs::rename(other, &path)?;
    assert_eq!(examples::read(&graph, &path, &Serial).unwrap_err().path(), Some(&*path));
    Ok(())
}

#[test]
fn many_batches_go_to_numbered_files() -> Result<()> {
    let (scratch, graph) = (tempfile::tempdir()?, features()?);
    let mut batches = vec![batch(2, 1), batch(3, 2), batch(1, 1), batch(2, 1), batch(5, 1)];
    batches[3][1] = NDArray::from([1u64]).into();
    let (stem, files) =
        (scratch.path().join("part"), Files { batch_size: 2, first: 7, skip_failures: true, force: false });
    let written = examples::write_many(&graph, batches.clone(), &stem, &files, &Serial)?;
    assert_eq!(written.files, ["part_7.tfrecord", "part_9.tfrecord"].map(|name| scratch.path().join(name)));
    assert!(
        written.skipped[0]
            .to_string()
            .ends_with("\"ids\" has shape [1], and each tap needs the 2 rows of \"third\"")
    );
    assert_eq!(examples::read(&graph, &written.files[0], &Serial)?, batches[..2]);
    assert_eq!(fs::read_dir(scratch.path())?.count(), 6);

    let strict = Files { skip_failures: false, force: true, ..files };
    assert!(examples::write_many(&graph, batches, &stem, &strict, &Serial).is_err());
    Ok(())
}
