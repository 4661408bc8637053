use std::fs;

use insta::assert_snapshot;

use crate::Desk;

#[test]
fn a_graph_runs_and_pumps_back() {
    let desk = Desk::new();
    assert_snapshot!(desk.transcript(&[
        "pour rides.csv -o rides -q",
        "inspect standardise.json",
        "run standardise.json rides/numbers.npy -o out",
        "run standardise.json rides/numbers.npy -o out",
        "run standardise.json rides/numbers.npy -o out --force -q",
        "inspect out --json",
        "pump out -o back.npy",
        "verify out back.npy",
        "verify out rides/missing.npy",
        "convert out features.safetensors",
        "pump out -o out/features.npy --force",
        "pump out -o back.csv --rows back.npy",
        "run standardise.json out/features.npy -o out --force",
    ]));
    let read = |name: &str| fs::read(desk.0.path().join(name)).unwrap();
    assert!(read("back.npy") == read("rides/numbers.npy"));
}

#[test]
fn mistakes_in_a_run_are_named() {
    let desk = Desk::new();
    let graph = fs::read_to_string(desk.0.path().join("standardise.json")).unwrap();
    fs::write(desk.0.path().join("typo.json"), graph.replace("\"div\"", "\"divide\\u001b\"")).unwrap();
    assert_snapshot!(desk.transcript(&[
        "pour rides.csv -o rides -q",
        "convert rides all.npz -q",
        "run standardise.json all.npz -o out",
        "run standardise.json rides/categories.npy -o out",
        "run typo.json rides/numbers.npy -o out",
        "run rides/fit.json rides/numbers.npy -o out",
        "run standardise.json rides.csv -o out",
        "run standardise.json rides/numbers.npy -o -",
        "tanks divide",
    ]));
    assert!(!desk.0.path().join("out").exists());
}

#[test]
fn the_catalogue() {
    assert_snapshot!(Desk::new().transcript(&["tanks", "tanks pad", "tanks clip --json"]));
}
