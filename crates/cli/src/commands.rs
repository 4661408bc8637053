//! What each command does.

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use pourback::{
    Backend, DecodeOptions, ErrorKind, Fit, Folder, Listing, Registry, Result, RunFolder, Serial, Threads,
};

use crate::args::{BackendName, Cli, Command, Convert, Decode, Output, Pour};
use crate::{graphs, print};

pub fn run(cli: Cli) -> Result<()> {
    let backend: &dyn Backend = match cli.backend {
        BackendName::Rayon => {
            &Threads::new(cli.threads.and_then(|threads| NonZeroUsize::new(threads.into())))?
        }
        BackendName::Serial => &Serial,
    };
    match cli.command {
        Command::Pour(args) => pour(&args, cli.quiet, backend),
        Command::Pump { folder, rows, output } if RunFolder::is_at(&folder) => {
            graphs::pump(&folder, rows.is_some(), &output, backend)
        }
        Command::Pump { folder, rows, output } => pump(&folder, rows, &output, backend),
        Command::Decode(args) => decode(args, cli.quiet, backend),
        Command::Verify { folder, original } if RunFolder::is_at(&folder) => {
            graphs::verify(&folder, original.as_deref(), cli.quiet, backend)
        }
        Command::Verify { folder, original } => verify(&folder, original.as_deref(), cli.quiet, backend),
        Command::Inspect { path, json, .. } if RunFolder::is_at(&path) => graphs::inspect_folder(&path, json),
        Command::Inspect { path, from: None, json }
            if path.is_file() && path.extension().is_some_and(|end| end.eq_ignore_ascii_case("json")) =>
        {
            graphs::inspect(&path, json)
        }
        Command::Inspect { path, json, .. } if path.is_dir() => inspect_folder(&path, json),
        Command::Inspect { path, from, json } => inspect_file(&path, from.as_deref(), json, backend),
        Command::Convert(args) => convert(args, cli.quiet, backend),
        Command::Tanks { name, json } => graphs::tanks(name.as_deref(), json),
        Command::Run(args) => graphs::run(args, cli.quiet, backend),
    }
}

fn pour(args: &Pour, quiet: bool, backend: &dyn Backend) -> Result<()> {
    require_folder("pour", &args.output)?;
    let summary = pourback::pour(&args.input, &args.output, &args.options(), backend)?;
    if !quiet {
        print::summary(&summary.report);
        print::remarks("note", &summary.notes);
    }
    print::remarks("warning", &summary.warnings);
    Ok(())
}

fn pump(path: &Path, rows: Option<PathBuf>, output: &Output, backend: &dyn Backend) -> Result<()> {
    let folder = Folder::open(path)?;
    let chosen =
        rows.as_ref().map(|path| pourback::read_row_numbers(path, folder.report().rows)).transpose()?;
    let inputs: Vec<_> = Folder::files(path).chain(rows).collect();
    write(output, &inputs, |out| match &chosen {
        Some(rows) => folder.pump_rows(rows, out, backend),
        None => folder.pump(out, backend),
    })
}

fn decode(args: Decode, quiet: bool, backend: &dyn Backend) -> Result<()> {
    let Decode { fit: path, numbers, categories, missing, clip, output } = args;
    if RunFolder::is_at(&path) {
        return Err(ErrorKind::Usage(
            "decode is for the folders of tables, and this is that of a run".into(),
        )
        .into());
    }
    let fit = Fit::open(&path)?;
    let folder = if path.is_dir() { &path } else { path.parent().unwrap_or(&path) };
    let tensors = [&numbers, &categories, &missing].into_iter().flatten().cloned();
    let inputs: Vec<_> = tensors.chain(Folder::files(folder)).chain([path.clone()]).collect();
    let options = DecodeOptions { numbers, missing, categories, clip };
    let decoded = write(&output, &inputs, |out| fit.decode(&options, out, backend))?;
    print::decoded(&decoded, clip, quiet);
    Ok(())
}

fn verify(folder: &Path, original: Option<&Path>, quiet: bool, backend: &dyn Backend) -> Result<()> {
    let opened = Folder::open(folder)?;
    opened.verify(original, backend)?;
    if !quiet {
        let (report, against) =
            (opened.report(), original.map_or("its checksums".into(), |path| path.display().to_string()));
        print::message(&format!(
            "{}: the {} bytes that it gives back match {against}",
            folder.display(),
            report.source_bytes
        ));
    }
    Ok(())
}

fn inspect_folder(folder: &Path, json: bool) -> Result<()> {
    let report = Folder::open(folder)?.report();
    show(&if json { print::json(&report) } else { print::table(&report, usize::MAX) })
}

fn inspect_file(path: &Path, format: Option<&str>, json: bool, backend: &dyn Backend) -> Result<()> {
    let listing = Listing::read(path, format, &Registry::default(), backend)?;
    show(&if json { print::json(&listing) } else { print::listing(&listing) })?;
    listing.unreadable.iter().skip(1).for_each(|array| print::message(&format!("error: {array}")));
    listing.unreadable.into_iter().next().map_or(Ok(()), |array| Err(ErrorKind::Unreadable(array).into()))
}

pub fn require_folder(command: &str, output: &Path) -> Result<()> {
    match output == Path::new("-") {
        true => {
            Err(ErrorKind::Usage(format!("{command} writes a folder, which cannot go to standard output"))
                .into())
        }
        false => Ok(()),
    }
}

pub fn show(text: &str) -> Result<()> {
    Ok(writeln!(io::stdout(), "{text}").map_err(ErrorKind::Write)?)
}

fn convert(args: Convert, quiet: bool, backend: &dyn Backend) -> Result<()> {
    let (input, (output, options)) = (args.input.clone(), args.into_parts());
    let converted = pourback::convert(&input, &output, &options, &Registry::default(), backend)?;
    print::converted(&converted, &output, quiet);
    Ok(())
}

fn write<T>(
    output: &Output,
    inputs: &[PathBuf],
    job: impl FnOnce(&mut (dyn Write + Send)) -> Result<T>,
) -> Result<T> {
    if output.path == Path::new("-") {
        return job(&mut io::stdout());
    }
    pourback::write_file(&output.path, output.force, inputs, |file| job(file))
}
