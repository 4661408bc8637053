//! Output appears whole or not at all, and nothing else is lost.

use std::assert_matches;
use std::fs;
use std::io::Write;
use std::path::Path;

use pourback::{ErrorKind, PourOptions, Result, Serial, write_file};

use crate::{Poured, contents, pump};

/// Pours `text` to `output`, both in the scratch folder of `poured`.
fn pour_over(poured: &Poured, text: &str, output: &str, force: bool) -> Result<()> {
    let (input, options) =
        (poured.scratch.path().join("in.csv"), PourOptions { force, ..PourOptions::default() });
    fs::write(&input, text).unwrap();
    pourback::pour(&input, &poured.scratch.path().join(output), &options, &Serial).map(drop)
}

fn names(folder: &Path) -> Vec<String> {
    contents(folder).into_keys().collect()
}

#[test]
fn only_a_pour_that_is_forced_and_succeeds_replaces_a_folder() {
    let poured = Poured::new("a,b\nx,2\n");
    assert_matches!(pour_over(&poured, "c\n3\n", "out", false).unwrap_err().kind(), ErrorKind::Exists);
    assert!(pour_over(&poured, "c,d\n3,4\n5,6,7\n", "out", true).is_err());
    assert_eq!(pump(&poured.folder()).unwrap(), b"a,b\nx,2\n");

    pour_over(&poured, "c\n3\n", "out", true).unwrap();
    assert_eq!(pump(&poured.folder()).unwrap(), b"c\n3\n");
    assert_eq!(names(&poured.folder()), ["fit.json", "missing.npy", "numbers.npy", "residual.bin"]);
    assert_eq!(names(poured.scratch.path()), ["in.csv", "out"]);
}

#[test]
fn force_spares_whatever_pourback_did_not_write() {
    let poured = Poured::new("a\n2\n");
    fs::write(poured.folder().join("notes.txt"), "mine").unwrap();
    fs::create_dir(poured.scratch.path().join("lookalike")).unwrap();
    fs::write(poured.scratch.path().join("lookalike/fit.json"), "mine").unwrap();
    for output in ["out", "lookalike", "in.csv", "."] {
        assert!(
            matches!(pour_over(&poured, "c\n3\n", output, true).unwrap_err().kind(), ErrorKind::NotOurs(_)),
            "{output}"
        );
    }
    assert_eq!(pump(&poured.folder()).unwrap(), b"a\n2\n");
}

#[test]
fn an_empty_folder_or_a_missing_parent_is_no_obstacle() {
    let poured = Poured::new("a\n2\n");
    fs::create_dir(poured.scratch.path().join("empty")).unwrap();
    for output in ["empty", "new/er/out", "slash/"] {
        pour_over(&poured, "c\n3\n", output, false).unwrap();
        assert_eq!(pump(&poured.scratch.path().join(output)).unwrap(), b"c\n3\n");
    }
}

#[test]
fn a_file_is_written_whole_or_not_at_all() {
    let scratch = tempfile::tempdir().unwrap();
    let path = scratch.path().join("back.csv");
    let write = |text: &str, force, inputs: &[_], succeeds: bool| {
        write_file(&path, force, inputs, |file| {
            file.write_all(text.as_bytes())?;
            if succeeds { Ok(()) } else { Err(ErrorKind::Empty.into()) }
        })
    };
    assert!(write("half", false, &[], false).is_err() && names(scratch.path()).is_empty());
    write("old", false, &[], true).unwrap();
    assert_matches!(write("new", false, &[], true).unwrap_err().kind(), ErrorKind::Exists);
    assert_matches!(
        write("new", true, std::slice::from_ref(&path), true).unwrap_err().kind(),
        ErrorKind::IsInput
    );
    assert!(write("half", true, &[], false).is_err());
    assert_eq!(fs::read(&path).unwrap(), b"old");
    write("new", true, &[], true).unwrap();
    assert_eq!(Vec::from_iter(contents(scratch.path())), [("back.csv".into(), b"new".into())]);
}
