//! Where a command's results go: to a file, or to standard output.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use pourback::{ErrorKind, Progress, Result};

use crate::args::{Output, usage};
use crate::progress::with_bar;

impl Output {
    pub fn is_standard(&self) -> bool {
        is_standard(&self.path)
    }

    /// Has `job` write it. A file appears whole or not at all, and never in place of one of `inputs`.
    pub fn write<T>(
        &self,
        inputs: &[PathBuf],
        job: impl FnOnce(&mut (dyn Write + Send)) -> Result<T>,
    ) -> Result<T> {
        if self.is_standard() {
            return job(&mut io::stdout());
        }
        pourback::write_file(&self.path, self.force, inputs, |file| job(file))
    }

    /// Shows the progress of `work`, unless the bar could get among the output.
    pub fn with_bar<T>(&self, quiet: bool, work: impl FnOnce(Progress) -> T) -> T {
        with_bar(quiet || self.is_standard(), work)
    }
}

fn is_standard(path: &Path) -> bool {
    path == Path::new("-")
}

pub fn require_folder(command: &str, output: &Path) -> Result<()> {
    if is_standard(output) {
        return Err(usage(format!("{command} writes a folder, which cannot go to standard output")));
    }
    Ok(())
}

/// Prints text and a line end to standard output.
pub fn show(text: &str) -> Result<()> {
    Ok(writeln!(io::stdout(), "{text}").map_err(ErrorKind::Write)?)
}
