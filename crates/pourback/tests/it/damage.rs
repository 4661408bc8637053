//! A folder that was changed is refused by name, and never pumped into something wrong.

use std::fs;

use pourback::{ErrorKind, Folder, PourOptions, Serial};

use crate::{Poured, contents, hard_table, pump};

fn orders() -> Poured {
    Poured::with(
        hard_table("orders-train"),
        &PourOptions { block_bytes: Some(300), ..PourOptions::default() },
    )
    .unwrap()
}

#[test]
fn flipped_cut_grown_and_deleted_files_are_named() {
    let poured = orders();
    for (name, bytes) in contents(&poured.folder()) {
        let path = poured.folder().join(&name);
        let flipped = (0..bytes.len()).step_by(bytes.len() / 150 + 1).map(|at| {
            let mut changed = bytes.clone();
            changed[at] ^= 1 << (at % 8);
            changed
        });
        let cut = (0..bytes.len()).step_by(bytes.len() / 40 + 1).map(|len| bytes[..len].to_vec());
        for changed in flipped.chain(cut).chain([[&bytes[..], b"\0"].concat()]).map(Some).chain([None]) {
            fs::remove_file(&path).unwrap();
            changed.inspect(|changed| fs::write(&path, changed).unwrap());
            match pump(&poured.folder()) {
                // Such as a boolean that is still true, or padding in a header.
                Ok(text) => assert!(name.ends_with(".npy") && text == hard_table("orders-train")),
                Err(error) => assert_eq!(error.path(), Some(&*path), "{error}"),
            }
        }
        fs::write(&path, bytes).unwrap();
    }
}

#[test]
fn a_residual_that_ends_between_frames_is_noticed() {
    let poured = orders();
    let path = poured.folder().join("residual.bin");
    let bytes = fs::read(&path).unwrap();
    let manifest_end = 24 + u32::from_le_bytes(bytes[12..16].try_into().unwrap()) as usize;
    fs::write(&path, &bytes[..manifest_end]).unwrap();
    assert!(pump(&poured.folder()).unwrap_err().to_string().ends_with("it ends too early"));
}

#[test]
fn files_of_another_folder_are_refused() {
    let text = String::from_utf8(hard_table("orders-train")).unwrap();
    let other = Poured::new(text.replace("web,2024-01-05,1,", "shop,2024-01-05,,"));
    for (name, bytes) in contents(&other.folder()) {
        let poured = orders();
        fs::write(poured.folder().join(&name), bytes).unwrap();
        assert!(pump(&poured.folder()).unwrap_err().to_string().contains(&name));
    }
}

#[test]
fn a_change_too_small_to_alter_a_cell_still_points_to_decode() {
    let poured = orders();
    let mut numbers = poured.tensor("numbers.npy");
    let value = &mut numbers.values_mut::<f32>().unwrap()[5];
    *value = value.next_up();
    poured.save("out/numbers.npy", &numbers);
    assert!(pump(&poured.folder()).unwrap_err().to_string().contains("pourback decode"));
}

#[test]
fn verify_finds_the_first_byte_that_differs() {
    let (poured, text) = (orders(), hard_table("orders-train"));
    let (folder, path) = (Folder::open(&poured.folder()).unwrap(), poured.scratch.path().join("in.csv"));
    folder.verify(Some(&path), &Default::default(), &Serial).unwrap();
    for (other, offset) in [
        ([&text[..], b"\n"].concat(), text.len()),
        (text[..500].into(), 500),
        ([b"O", &text[1..]].concat(), 0),
    ] {
        fs::write(&path, other).unwrap();
        assert!(
            matches!(folder.verify(Some(&path), &Default::default(), &Serial).unwrap_err().kind(), &ErrorKind::Differs(at) if at == offset as u64)
        );
    }
}
