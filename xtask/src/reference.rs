//! `docs/tanks.md`, which is written from the documentation and the example of each tank.

use std::fmt::Write;
use std::path::PathBuf;

use anyhow::Result;
use pourback_ops::{Entry, Registry};

const INTRODUCTION: &str = "\
# Tanks

`cargo xtask reference` writes this page from the code. [Graphs](graphs.md) says how tanks are joined.

Each example has the tank as a saved graph writes it, and then its slots and its tubes. Negative axes count from the
end. An input that *passes through* is stored, unless it is a constant, a tap, or restored by another branch.
";

fn path() -> PathBuf {
    crate::root().join("docs/tanks.md")
}

pub fn write() -> Result<()> {
    Ok(std::fs::write(path(), page()?)?)
}

fn page() -> Result<String> {
    let (entries, mut page) = (Registry::builtin().entries(), INTRODUCTION.to_owned());
    let links: Vec<_> = entries.iter().map(|Entry { name, .. }| format!("[{name}](#{name})")).collect();
    writeln!(page, "\n{}", links.chunks(4).map(|line| line.join(", ")).collect::<Vec<_>>().join(",\n"))?;
    for entry in entries {
        writeln!(page, "\n## {}\n\n{}\n\n{}\n", entry.name, entry.summary, entry.details)?;
        for (name, meaning) in &entry.parameters {
            writeln!(page, "- `{name}`: {meaning}")?;
        }
        let gap = if entry.parameters.is_empty() { "" } else { "\n" };
        writeln!(page, "{gap}```text\n{}```", entry.demonstration()?)?;
    }
    Ok(page)
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_reference_is_fresh() -> anyhow::Result<()> {
        assert!(std::fs::read_to_string(super::path())? == super::page()?, "run `cargo xtask reference`");
        Ok(())
    }
}
