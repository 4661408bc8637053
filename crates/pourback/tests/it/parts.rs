//! Folders in memory, fits that are made in parts, and shards.

use std::assert_matches;
use std::fs;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use pourback::{
    Destination, ErrorKind, Fit, FitState, Folder, PourOptions, PouredTable, Progress, PumpOptions, Result,
    Scale, Serial, ShardedPour, pour_in_memory,
};

use crate::{Poured, contents, hard_table, listed};

/// Files whose means differ, and the first of which would read `code` as numbers if it were alone.
fn files(folder: &Path) -> Result<Vec<PathBuf>> {
    let write = |file: usize| {
        let row = |row: usize| {
            format!("{}.{:03},{}{}\n", 1_000_000 + file, row * 37 % 1_000, ["", "A", "B"][file % 3], row % 3)
        };
        let path = folder.join(format!("{file}.csv"));
        fs::write(&path, format!("level,code\n{}", String::from_iter((0..50).map(row))).trim_end())?;
        Ok(path)
    };
    (0..4).map(write).collect()
}

/// Merges in pairs, by way of bytes.
fn fit_in_parts(files: &[PathBuf], options: &PourOptions) -> Result<(Fit, usize)> {
    let (mut state, mut rounds) = (FitState::new(&files[0], options, &Serial)?, 0);
    while !state.is_complete() {
        let scan = |file: &PathBuf| {
            FitState::from_bytes(&state.scan(file, &Progress::default(), &Serial)?.to_bytes()?)
        };
        let pair = |pair: &[PathBuf]| {
            scan(&pair[0]).and_then(|mut first| first.merge(scan(&pair[1])?).map(|()| first))
        };
        let (mut first, second) = (pair(&files[..2])?, pair(&files[2..])?);
        first.merge(second)?;
        (state, rounds) = (first, rounds + 1);
    }
    Ok((state.finish(&Serial)?.0, rounds))
}

fn pumped(table: &PouredTable, options: &PumpOptions) -> Result<String> {
    let mut bytes = Vec::new();
    table.pump(options, Destination::Bytes(&mut bytes), &Serial)?;
    Ok(String::from_utf8_lossy(&bytes).into())
}

#[test]
fn a_folder_in_memory_is_the_one_on_disk() -> Result<()> {
    let on_disk = Poured::new(hard_table("late-surprise"));
    let (input, saved) = (on_disk.scratch.path().join("in.csv"), on_disk.scratch.path().join("saved"));
    let (folder, summary) = pour_in_memory(&input, &PourOptions::default(), &Serial)?;
    folder.verify(Some(&input), &Progress::default(), &Serial)?;
    folder.save(&saved, false, &Progress::default())?;
    assert_eq!((summary, contents(&saved)), (on_disk.summary.clone(), contents(&on_disk.folder())));
    Ok(())
}

#[test]
fn a_listener_stops_a_pour_which_leaves_nothing() -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let input = files(scratch.path())?.remove(0);
    let before = contents(scratch.path());
    for last in ["reading", "pouring"] {
        let progress =
            Progress::new(
                move |pass, _, _| {
                    if pass == last { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
                },
            );
        let result = pourback::pour(
            &input,
            &scratch.path().join("out"),
            &PourOptions { progress, ..PourOptions::default() },
            &Serial,
        );
        assert_matches!(result.unwrap_err().kind(), ErrorKind::Interrupted);
        assert_eq!(contents(scratch.path()), before);
    }
    Ok(())
}

#[test]
fn a_fit_in_parts_is_that_of_the_whole() -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let files = files(scratch.path())?;
    for (scale, expected_rounds) in [(Scale::Standard, 2), (Scale::Robust, 3)] {
        let options = PourOptions { scale, ..PourOptions::default() };
        let ((parts, rounds), (whole, _)) =
            (fit_in_parts(&files, &options)?, Fit::learn(&files, &options, scratch.path(), &Serial)?);
        assert_eq!(rounds, expected_rounds);
        let [ours, theirs] = [&parts, &whole].map(|fit| fit.columns()[0].statistics.unwrap());
        assert!(
            ours.mean == theirs.mean && (ours.std / theirs.std - 1.0).abs() < 1e-14,
            "{ours:?} {theirs:?}"
        );
        let [ours, theirs] = [&parts, &whole].map(|fit| fit.columns()[1].lookup().unwrap().categories());
        assert_eq!((ours, ours.len()), (theirs, 9));
    }
    Ok(())
}

#[test]
fn shards_are_one_table_and_are_poured_once() -> Result<()> {
    let (scratch, options) = (tempfile::tempdir()?, PourOptions::default());
    let (files, output) = (files(scratch.path())?, scratch.path().join("out"));
    let job =
        ShardedPour { output: output.clone(), fit: fit_in_parts(&files, &options)?.0.into(), force: false };
    job.begin(files.len())?;
    job.pour(1, &files[1], &options, &Serial)?;
    assert_matches!(PouredTable::open(&output).unwrap_err().kind(), ErrorKind::Unfinished);
    for (index, file) in files.iter().enumerate() {
        assert_eq!(job.pour(index, file, &options, &Serial)?.is_none(), index == 1);
    }
    assert_matches!(job.pour(1, &files[2], &options, &Serial).unwrap_err().kind(), ErrorKind::Exists);
    job.finish(&files)?;

    let table = PouredTable::open(&output)?;
    assert_eq!(
        pumped(&table, &listed(&[199, 49, 50]))?,
        "level,code\n1000003.813,1\n1000000.813,1\n1000001.000,A0\n"
    );
    assert_eq!(pumped(&table, &PumpOptions::default())?.lines().count(), 201);
    assert_matches!(Folder::open(&output).unwrap_err().kind(), ErrorKind::Sharded);

    let [one, two, aside] = ["shard-00001", "shard-00002", "aside"].map(|name| output.join(name));
    [(&one, &aside), (&two, &one), (&aside, &two)]
        .into_iter()
        .try_for_each(|(from, to)| fs::rename(from, to))?;
    let error = pumped(&table, &PumpOptions::default()).unwrap_err();
    assert_matches!(error.kind(), ErrorKind::ForeignShard);
    assert_eq!(error.path(), Some(&*one));
    Ok(())
}

#[cfg(feature = "arrow")]
#[test]
fn a_transformer_gives_the_values_of_a_pour() -> Result<()> {
    let poured = Poured::new("town,metres,open\nOslo,23.5,yes\nTurin,NA,no\nOslo,239,NA\n");
    let (mut table, transformer) = (pourback::Table::default(), pourback::Transformer::new(poured.fit())?);
    PouredTable::open(&poured.folder())?.pump(
        &PumpOptions::default(),
        Destination::Table(&mut table),
        &Serial,
    )?;
    let (matrix, warnings) = transformer.transform(&table, &Progress::default(), &Serial)?;
    assert_eq!(transformer.feature_names(), ["metres", "open", "town"]);
    assert_eq!(matrix, pourback_core::NDArray::from([[-1f32, 1.0, 2.0], [0.0, 0.0, 3.0], [1.0, 0.0, 2.0]]));
    assert!(warnings.is_empty());

    let mut text = Vec::new();
    transformer.decode(&matrix, &Default::default(), Destination::Bytes(&mut text), &Serial)?;
    assert!(text.starts_with(b"town,metres,open\nOslo,23.5,yes\nTurin,131."), "{}", text.escape_ascii());
    Ok(())
}
