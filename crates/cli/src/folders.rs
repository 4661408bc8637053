//! The commands that take a folder of any kind.

use std::io::Write;
use std::path::{Path, PathBuf};

use pourback::ops::Registry as Tanks;
use pourback::{
    Backend, Destination, ErrorKind, Folder, PouredTable, PumpOptions, Registry, Result, RunFolder,
    TableFormat, TextFolder,
};

use crate::args::{Decode, Output, rows_of, usage};
use crate::output::show;
use crate::progress::with_bar;
use crate::{print, tables, text};

enum AnyFolder {
    Table(Box<PouredTable>),
    Text(TextFolder),
    Run(RunFolder),
}

impl AnyFolder {
    /// What looks like neither of the others is taken for a table, whose errors say what is missing.
    fn open(path: &Path) -> Result<Self> {
        Ok(if let Some(text) = TextFolder::detect(path) {
            Self::Text(text?)
        } else if let Some(run) = RunFolder::detect(path) {
            Self::Run(run?)
        } else {
            Self::Table(PouredTable::open(path)?.into())
        })
    }
}

pub fn pump(
    path: &Path,
    rows: Option<PathBuf>,
    output: &Output,
    quiet: bool,
    backend: &dyn Backend,
) -> Result<()> {
    match AnyFolder::open(path)? {
        AnyFolder::Table(table) => {
            pump_rows(table.files(), table.rows(), rows, output, quiet, |options, out| {
                table.pump(options, Destination::Bytes(out), backend)
            })
        }
        AnyFolder::Text(text) => pump_rows(text.files(), text.rows(), rows, output, quiet, |options, out| {
            text.pump(options, out, backend)
        }),
        AnyFolder::Run(_) if rows.is_some() => {
            Err(usage("--rows is for the folders of tables, and this is that of a run"))
        }
        AnyFolder::Run(run) => {
            let written =
                run.pump_to(&output.path, output.force, Tanks::builtin(), &Registry::default(), backend)?;
            print::remarks("note", &written.notes);
            print::remarks("warning", &written.warnings);
            Ok(())
        }
    }
}

/// Has `pump` write the `chosen` of a folder's `len` rows, in the format that the name of the output says.
fn pump_rows(
    mut inputs: Vec<PathBuf>,
    len: u64,
    chosen: Option<PathBuf>,
    output: &Output,
    quiet: bool,
    pump: impl FnOnce(&PumpOptions, &mut (dyn Write + Send)) -> Result<()>,
) -> Result<()> {
    let rows = rows_of(chosen.as_deref(), len)?;
    let format = TableFormat::of_path(&output.path);
    inputs.extend(chosen);
    output.write(&inputs, |out| {
        output.with_bar(quiet, |progress| pump(&PumpOptions { rows, format, progress }, out))
    })
}

/// A table's folder is not opened here, since its fit alone may do.
pub fn decode(args: Decode, quiet: bool, backend: &dyn Backend) -> Result<()> {
    if let Some(folder) = TextFolder::detect(&args.fit) {
        text::decode(&folder?, args.text, &args.output, quiet, backend)
    } else if RunFolder::detect(&args.fit).is_some() {
        Err(usage("decode is for the folders of tables and of text, and this is that of a run"))
    } else {
        tables::decode(args, quiet, backend)
    }
}

pub fn verify(path: &Path, original: Option<&Path>, quiet: bool, backend: &dyn Backend) -> Result<()> {
    let folder = AnyFolder::open(path)?;
    match &folder {
        AnyFolder::Table(table) => with_bar(quiet, |progress| table.verify(original, &progress, backend)),
        AnyFolder::Text(text) => with_bar(quiet, |progress| text.verify(original, &progress, backend)),
        AnyFolder::Run(run) => run.verify(original, Tanks::builtin(), &Registry::default(), backend),
    }?;
    if !quiet {
        let finding = match folder {
            AnyFolder::Run(_) => "the arrays that it gives back match",
            _ => "what it gives back matches",
        };
        let against = original.map_or("its checksums".into(), |path| path.display().to_string());
        print::message(&format!("{}: {finding} {against}", path.display()));
    }
    Ok(())
}

pub fn inspect(path: &Path, json: bool) -> Result<()> {
    show(&match (AnyFolder::open(path)?, json) {
        (AnyFolder::Table(table), true) => print::json(&table.report()?),
        (AnyFolder::Table(table), false) => print::table(&table.report()?, usize::MAX),
        (AnyFolder::Text(text), true) => print::json(&text.report()?),
        (AnyFolder::Text(text), false) => print::text(&text.report()?),
        (AnyFolder::Run(run), true) => print::json(&run.report()?),
        (AnyFolder::Run(run), false) => print::run(&run.report()?, usize::MAX),
    })
}

/// Writes the page about a table's folder, and prints its report too if that is wanted as `json`.
pub fn page(path: &Path, page: &Output, json: bool, backend: &dyn Backend) -> Result<()> {
    let folder = if path.is_file() { None } else { Some(AnyFolder::open(path)?) };
    let Some(AnyFolder::Table(table)) = folder else {
        return Err(usage("--html is for the poured folder of a table"));
    };
    page.write(&Vec::from_iter(Folder::files(path)), |out| {
        let html = table.folder()?.page(backend)?;
        Ok(out.write_all(html.as_bytes()).map_err(ErrorKind::Write)?)
    })?;
    if json { show(&print::json(&table.report()?)) } else { Ok(()) }
}
