//! Everything that must pass before a change lands.

use anyhow::Result;

use crate::python::{self, python};
use crate::{cargo, in_root, root, target_dir};

pub const LIBRARIES: [&str; 5] =
    ["pourback-core", "pourback-text", "pourback-io", "pourback-ops", "pourback"];

pub fn run() -> Result<()> {
    crate::run(&mut cargo("fmt --all --check"))?;
    crate::licences::check()?;
    // Cargo itself then refuses unused dependencies.
    crate::run(&mut cargo("clippy --locked --workspace --all-targets --all-features -- --deny warnings"))?;
    crate::run(
        cargo("doc --locked --workspace --no-deps --all-features").env("RUSTDOCFLAGS", "--deny warnings"),
    )?;
    // Built together, a crate could lean on a feature that another turns on.
    for library in LIBRARIES {
        crate::run(&mut cargo(&format!(
            "clippy --locked --package {library} --no-default-features -- --deny warnings"
        )))?;
    }
    // The tests that are ignored are those that need Python.
    let mut test = cargo("test --locked --workspace --all-features -- --include-ignored");
    crate::run(test.env("POURBACK_PYTHON", python::interpreter()?))?;
    // The tests have built these. `cargo run` would build them again, with the features of fewer crates.
    for example in ["backend", "format", "tank", "tokenizer"] {
        crate::run(&mut in_root(target_dir()?.join("debug/examples").join(example)))?;
    }

    for check in ["ruff format --no-cache --check", "ruff check --no-cache"] {
        crate::run(&mut python(&format!("-m {check} ."))?)?;
    }
    crate::run(python("-m mypy --cache-dir")?.arg(target_dir()?.join("mypy")))?;
    python::install_wheel("dev")?;
    // It leaves a cache where it runs.
    crate::run(
        python("-m mypy.stubtest pourback._pourback --mypy-config-file")?
            .arg(root().join("pyproject.toml"))
            .current_dir(target_dir()?),
    )?;
    for tests in ["checks", "crates/python/tests"] {
        let mut pytest = python(&format!("-m pytest --quiet -p no:cacheprovider {tests}"))?;
        crate::run(pytest.env("POURBACK", target_dir()?.join("debug/pourback")))?;
    }
    Ok(())
}
