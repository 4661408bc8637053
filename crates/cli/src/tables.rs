//! The commands for tables and their folders.

use std::io::Write;
use std::path::{Path, PathBuf};

use pourback::{
    Backend, DecodeOptions, Destination, ErrorKind, Fit, Folder, PourOptions, PouredTable, Result, RunFolder,
    Summary, TableFormat,
};

use crate::args::{self, Decode, Output, Pour};
use crate::commands::{is_standard, pump_rows, require_folder, rows_of, show, write};
use crate::progress::with_bar;
use crate::{print, text};

pub fn pour(
    Pour { input, output, force, fit, fitting, reading, tokenizer }: Pour,
    quiet: bool,
    backend: &dyn Backend,
) -> Result<()> {
    require_folder("pour", &output)?;
    let options = PourOptions {
        fit: fit.map(|path| Fit::open(&path).map(Into::into)).transpose()?,
        force,
        tokenizer: text::for_columns(&tokenizer)?,
        ..args::options(fitting, reading)
    };
    tell(
        &with_bar(quiet, |progress| {
            pourback::pour(&input, &output, &PourOptions { progress, ..options }, backend)
        })?,
        quiet,
    );
    Ok(())
}

pub fn fit(
    args::Fit { inputs, output, fitting, reading, tokenizer }: args::Fit,
    quiet: bool,
    backend: &dyn Backend,
) -> Result<()> {
    let options =
        PourOptions { tokenizer: text::for_columns(&tokenizer)?, ..args::options(fitting, reading) };
    // The temporary folder may be in memory, and the spill is as large as the tables.
    let beside = std::path::absolute(&output.path)?.parent().map(Path::to_owned);
    let scratch = beside
        .filter(|folder| !is_standard(&output.path) && !folder.starts_with("/dev"))
        .unwrap_or_else(std::env::temp_dir);
    let summary = write(&output, &inputs, |out| {
        let (fit, summary) = with_bar(quiet, |progress| {
            Fit::learn(&inputs, &PourOptions { progress, ..options }, &scratch, backend)
        })?;
        out.write_all(fit.to_json()?).map_err(ErrorKind::Write)?;
        Ok(summary)
    })?;
    tell(&summary, quiet);
    Ok(())
}

fn tell(summary: &Summary, quiet: bool) {
    if !quiet {
        print::summary(&summary.report);
        print::remarks("note", &summary.notes);
    }
    print::remarks("warning", &summary.warnings);
}

pub fn pump(
    path: &Path,
    rows: Option<PathBuf>,
    output: &Output,
    quiet: bool,
    backend: &dyn Backend,
) -> Result<()> {
    let folder = PouredTable::open(path)?;
    let inputs = Vec::from_iter(folder.files().into_iter().chain(rows.clone()));
    pump_rows(rows_of(rows.as_deref(), folder.rows())?, output, &inputs, quiet, |options, out| {
        folder.pump(options, Destination::Bytes(out), backend)
    })
}

pub fn decode(args: Decode, quiet: bool, backend: &dyn Backend) -> Result<()> {
    let Decode {
        fit: path,
        numbers,
        categories,
        missing,
        target,
        rows,
        marks,
        target_names,
        decimals,
        clip,
        text,
        output,
    } = args;
    let usage = |message: &str| Err(ErrorKind::Usage(message.into()).into());
    if RunFolder::is_at(&path) {
        return usage("decode is for the folders of tables and of text, and this is that of a run");
    }
    if text.ids.is_some() || text.labels.is_some() {
        return usage("--ids and --labels are for the folders that `tokenize` and `bert` write");
    }
    if rows.is_some() && path.is_file() {
        return usage("--rows needs the poured folder, and not its fit alone");
    }
    if marks
        .as_ref()
        .is_some_and(|marks| std::path::absolute(marks).ok() == std::path::absolute(&output.path).ok())
    {
        return usage("--marks and -o name the same file");
    }
    let folder = if path.is_dir() { &path } else { path.parent().unwrap_or(&path) };
    let tensors = [&numbers, &categories, &missing, &target, &rows].into_iter().flatten().cloned();
    let mut inputs: Vec<_> = tensors.chain(Folder::files(folder)).chain([path.clone()]).collect();
    let decoded = with_bar(quiet || is_standard(&output.path), |progress| {
        let format = TableFormat::of_path(&output.path);
        let options = DecodeOptions {
            numbers: numbers.map(Into::into),
            missing: missing.map(Into::into),
            categories: categories.map(Into::into),
            target: target.map(Into::into),
            target_names,
            clip,
            decimals,
            format,
            progress,
        };
        let Some(rows) = rows else {
            let fit = Fit::open(&path)?;
            return write(&output, &inputs, |out| fit.decode(&options, out, backend));
        };
        let folder = PouredTable::open(&path)?;
        inputs.extend(folder.files());
        let rows = rows_of(Some(&rows), folder.rows())?;
        let records = |marks: Option<&mut (dyn Write + Send)>| {
            write(&output, &inputs, |out| {
                folder.decode(&options, rows, Destination::Bytes(out), marks, backend)
            })
        };
        match marks {
            Some(path) => write(&Output { path, force: output.force }, &inputs, |marks| records(Some(marks))),
            None => records(None),
        }
    })?;
    print::decoded(&decoded, clip, quiet);
    Ok(())
}

pub fn verify(folder: &Path, original: Option<&Path>, quiet: bool, backend: &dyn Backend) -> Result<()> {
    let opened = PouredTable::open(folder)?;
    with_bar(quiet, |progress| opened.verify(original, &progress, backend))?;
    print::verified(folder, original, quiet);
    Ok(())
}

pub fn inspect(path: &Path, json: bool, page: Option<Output>, backend: &dyn Backend) -> Result<()> {
    let folder = PouredTable::open(path)?;
    if let Some(page) = &page {
        let inputs = Vec::from_iter(Folder::files(path));
        write(page, &inputs, |out| {
            Ok(out.write_all(folder.folder()?.page(backend)?.as_bytes()).map_err(ErrorKind::Write)?)
        })?;
    }
    match (json, page) {
        (true, _) => show(&print::json(&folder.report()?)),
        (false, None) => show(&print::table(&folder.report()?, usize::MAX)),
        (false, Some(_)) => Ok(()),
    }
}
