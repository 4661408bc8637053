//! The commands for tables and their folders.

use std::io::Write;
use std::path::{Path, absolute};

use pourback::{
    Backend, DecodeOptions, Destination, ErrorKind, Fit, Folder, PourOptions, PouredTable, Result, Summary,
    TableFormat,
};

use crate::args::{self, Decode, Output, Pour, rows_of, usage};
use crate::output::require_folder;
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
    let summary = with_bar(quiet, |progress| {
        pourback::pour(&input, &output, &PourOptions { progress, ..options }, backend)
    })?;
    tell(&summary, quiet);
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
    let beside = absolute(&output.path)?.parent().map(Path::to_owned);
    let scratch = beside
        .filter(|folder| !output.is_standard() && !folder.starts_with("/dev"))
        .unwrap_or_else(std::env::temp_dir);
    let read = Vec::from_iter(inputs.iter().cloned().chain(tokenizer.tokenizer));
    let summary = output.write(&read, |out| {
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

pub fn decode(args: Decode, quiet: bool, backend: &dyn Backend) -> Result<()> {
    check_decode(&args)?;
    let Decode { fit: path, numbers, categories, missing, target, rows, marks, output, .. } = args;
    let folder = if path.is_dir() { &path } else { path.parent().unwrap_or(&path) };
    let given = [&numbers, &categories, &missing, &target, &rows].into_iter().flatten().cloned();
    let mut inputs: Vec<_> = given.chain(Folder::files(folder)).chain([path.clone()]).collect();
    let decoded = output.with_bar(quiet, |progress| {
        let options = DecodeOptions {
            numbers: numbers.map(Into::into),
            missing: missing.map(Into::into),
            categories: categories.map(Into::into),
            target: target.map(Into::into),
            target_names: args.target_names,
            clip: args.clip,
            decimals: args.decimals,
            format: TableFormat::of_path(&output.path),
            progress,
        };
        let Some(rows) = rows else {
            let fit = Fit::open(&path)?;
            return output.write(&inputs, |out| fit.decode(&options, out, backend));
        };
        let table = PouredTable::open(&path)?;
        inputs.extend(table.files());
        let rows = rows_of(Some(&rows), table.rows())?;
        // A link may lead to the same file as --marks.
        let spared = Vec::from_iter(inputs.iter().chain(&marks).cloned());
        let records = |marks: Option<&mut (dyn Write + Send)>| {
            output.write(&spared, |out| table.decode(&options, rows, Destination::Bytes(out), marks, backend))
        };
        match marks {
            Some(path) => Output { path, force: output.force }.write(&inputs, |marks| records(Some(marks))),
            None => records(None),
        }
    })?;
    print::decoded(&decoded, args.clip, quiet);
    Ok(())
}

fn check_decode(Decode { fit, rows, marks, text, output, .. }: &Decode) -> Result<()> {
    // Neither file need exist yet.
    let resolved = |path: &Path| {
        let path = absolute(path).ok()?;
        Some(
            path.parent()?
                .canonicalize()
                .map_or(path.clone(), |folder| folder.join(path.file_name().unwrap_or_default())),
        )
    };
    let is_output = |path: &Path| resolved(path) == resolved(&output.path);
    if text.ids.is_some() || text.labels.is_some() {
        Err(usage("--ids and --labels are for the folders that `tokenize` and `bert` write"))
    } else if rows.is_some() && fit.is_file() {
        Err(usage("--rows needs the poured folder, and not its fit alone"))
    } else if marks.as_deref().is_some_and(is_output) {
        Err(usage("--marks and -o name the same file"))
    } else {
        Ok(())
    }
}
