//! Everything that must pass before a change lands.

use anyhow::Result;

use crate::cargo;

const LIBRARIES: [&str; 4] = ["pourback-core", "pourback-io", "pourback-ops", "pourback"];

pub fn run() -> Result<()> {
    crate::run(&mut cargo("fmt --all --check"))?;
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
    crate::run(&mut cargo("test --locked --workspace"))
}
