//! Folders that a release wrote. They are never written anew: every later release must pump them.

use crate::{fixture, pump};

#[test]
fn folders_of_format_1_come_back() {
    let expected = std::fs::read(fixture("stored/v1/table.csv")).unwrap();
    for folder in ["f32", "f16"] {
        assert!(pump(&fixture("stored/v1").join(folder)).unwrap() == expected, "{folder}");
    }
}
