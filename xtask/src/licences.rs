//! Every dependency may be shipped under the project's own licences.

use anyhow::{Result, ensure};
use serde::Deserialize;
use spdx::{Expression, LicenseReq, ParseMode};

use crate::{cargo, output};

const PERMISSIVE: [&str; 12] = [
    "Apache-2.0",
    "BSD-2-Clause",
    "BSD-3-Clause",
    "CC0-1.0",
    "CDLA-Permissive-2.0",
    "ISC",
    "MIT",
    "MIT-0",
    "NCSA",
    "Unicode-3.0",
    "Unlicense",
    "Zlib",
];

/// These come with the client of the Hugging Face Hub. Their MPL-2.0 binds only changes to their own files.
const EXCEPTIONS: [(&str, &str); 2] = [("colored", "MPL-2.0"), ("option-ext", "MPL-2.0")];

#[derive(Deserialize)]
struct Metadata {
    packages: Vec<Package>,
}

#[derive(Debug, Deserialize)]
struct Package {
    name: String,
    license: Option<String>,
}

impl Package {
    fn is_allowed(&self) -> bool {
        let is_allowed = |wanted: &LicenseReq| {
            wanted.license.id().is_some_and(|id| {
                PERMISSIVE.contains(&id.name) || EXCEPTIONS.contains(&(&self.name, id.name))
            })
        };
        let terms = self.license.as_deref().map(|terms| Expression::parse_mode(terms, ParseMode::LAX));
        matches!(terms, Some(Ok(terms)) if terms.evaluate(is_allowed))
    }
}

pub fn check() -> Result<()> {
    let json = output(&mut cargo("metadata --locked --all-features --format-version 1"))?;
    let Metadata { mut packages } = serde_json::from_str(&json)?;
    packages.retain(|package| !package.is_allowed());
    ensure!(packages.is_empty(), "these have licences that are not allowed: {packages:#?}");
    Ok(())
}

#[test]
fn one_choice_must_be_allowed_and_all_of_its_terms() {
    let allows =
        |terms: Option<&str>| Package { name: "x".into(), license: terms.map(Into::into) }.is_allowed();
    assert!(allows(Some("MIT/Apache-2.0")) && allows(Some("LGPL-2.1-or-later OR MIT")));
    assert!(!allows(Some("MIT AND GPL-3.0-only")) && !allows(Some("MPL-2.0")) && !allows(None));
}
