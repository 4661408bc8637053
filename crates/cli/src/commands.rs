//! What each command does.

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clap::CommandFactory;
use pourback::{
    Backend, ErrorKind, Listing, PumpOptions, Registry, Result, Rows, RunFolder, Serial, TableFormat,
    TextFolder, Threads,
};

use crate::args::{BackendName, Cli, Command, Convert, Output};
use crate::progress::with_bar;
use crate::{graphs, print, tables, text};

pub fn run(cli: Cli) -> Result<()> {
    let backend: &dyn Backend = match cli.backend {
        BackendName::Rayon => {
            &Threads::new(cli.threads.and_then(|threads| NonZeroUsize::new(threads.into())))?
        }
        BackendName::Serial => &Serial,
    };
    match cli.command {
        Command::Pour(args) => tables::pour(*args, cli.quiet, backend),
        Command::Fit(args) => tables::fit(*args, cli.quiet, backend),
        Command::Tokenize(args) => text::tokenize(*args, cli.quiet, backend),
        Command::Bert(args) => text::bert(*args, cli.quiet, backend),
        Command::Pump { folder, rows, output } if TextFolder::is_at(&folder) => {
            text::pump(&folder, rows, &output, cli.quiet, backend)
        }
        Command::Pump { folder, rows, output } if RunFolder::is_at(&folder) => {
            graphs::pump(&folder, rows.is_some(), &output, backend)
        }
        Command::Pump { folder, rows, output } => tables::pump(&folder, rows, &output, cli.quiet, backend),
        Command::Decode(args) if TextFolder::is_at(&args.fit) => text::decode(*args, cli.quiet, backend),
        Command::Decode(args) => tables::decode(*args, cli.quiet, backend),
        Command::Verify { folder, original } if TextFolder::is_at(&folder) => {
            text::verify(&folder, original.as_deref(), cli.quiet, backend)
        }
        Command::Verify { folder, original } if RunFolder::is_at(&folder) => {
            graphs::verify(&folder, original.as_deref(), cli.quiet, backend)
        }
        Command::Verify { folder, original } => {
            tables::verify(&folder, original.as_deref(), cli.quiet, backend)
        }
        Command::Inspect { path, json, html: Some(page), force, .. } => {
            match path.is_file() || RunFolder::is_at(&path) || TextFolder::is_at(&path) {
                true => Err(ErrorKind::Usage("--html is for the poured folder of a table".into()).into()),
                false => tables::inspect(&path, json, Some(Output { path: page, force }), backend),
            }
        }
        Command::Inspect { path, json, .. } if TextFolder::is_at(&path) => text::inspect(&path, json),
        Command::Inspect { path, json, .. } if RunFolder::is_at(&path) => graphs::inspect_folder(&path, json),
        Command::Inspect { path, from: None, json, .. }
            if path.is_file() && path.extension().is_some_and(|end| end.eq_ignore_ascii_case("json")) =>
        {
            graphs::inspect(&path, json)
        }
        Command::Inspect { path, json, .. } if path.is_dir() => tables::inspect(&path, json, None, backend),
        Command::Inspect { path, from, json, .. } => inspect_file(&path, from.as_deref(), json, backend),
        Command::Convert(args) => convert(args, cli.quiet, backend),
        Command::Tanks { name, json } => graphs::tanks(name.as_deref(), json),
        Command::Run(args) => graphs::run(args, cli.quiet, backend),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "pourback", &mut script);
            Ok(io::stdout().write_all(&script).map_err(ErrorKind::Write)?)
        }
        Command::Man => Ok(manual(&mut io::stdout()).map_err(ErrorKind::Write)?),
    }
}

/// One page, with a section for each command.
fn manual(out: &mut dyn Write) -> io::Result<()> {
    let mut cli = Cli::command().disable_help_subcommand(true);
    cli.build();
    let page = clap_mangen::Man::new(cli.clone());
    page.render_title(out)?;
    page.render_name_section(out)?;
    page.render_synopsis_section(out)?;
    for command in cli.get_subcommands() {
        let (page, mut sections) = (clap_mangen::Man::new(command.clone()), Vec::new());
        page.render_description_section(&mut sections)?;
        page.render_synopsis_section(&mut sections)?;
        page.render_options_section(&mut sections)?;
        let sections = String::from_utf8_lossy(&sections).replace("\n.SH ", "\n.SS ");
        write!(out, ".SH {}\n{sections}", command.get_name().to_uppercase())?;
    }
    Ok(())
}

fn inspect_file(path: &Path, format: Option<&str>, json: bool, backend: &dyn Backend) -> Result<()> {
    let listing = Listing::read(path, format, &Registry::default(), backend)?;
    show(&if json { print::json(&listing) } else { print::listing(&listing) })?;
    listing.unreadable.iter().skip(1).for_each(|array| print::message(&format!("error: {array}")));
    listing.unreadable.into_iter().next().map_or(Ok(()), |array| Err(ErrorKind::Unreadable(array).into()))
}

pub fn is_standard(path: &Path) -> bool {
    path == Path::new("-")
}

pub fn require_folder(command: &str, output: &Path) -> Result<()> {
    match is_standard(output) {
        true => {
            Err(ErrorKind::Usage(format!("{command} writes a folder, which cannot go to standard output"))
                .into())
        }
        false => Ok(()),
    }
}

/// What `--rows` names, of so many.
pub fn rows_of(given: Option<&Path>, rows: u64) -> Result<Rows> {
    given
        .filter(|&given| given != Path::new("all"))
        .map_or(Ok(Rows::All), |path| Rows::read(&path.to_owned().into(), rows))
}

/// Has `pump` write some rows to the output, in the format that its name says.
pub fn pump_rows(
    rows: Rows,
    output: &Output,
    inputs: &[PathBuf],
    quiet: bool,
    pump: impl FnOnce(&PumpOptions, &mut (dyn Write + Send)) -> Result<()>,
) -> Result<()> {
    let format = TableFormat::of_path(&output.path);
    write(output, inputs, |out| {
        with_bar(quiet || is_standard(&output.path), |progress| {
            pump(&PumpOptions { rows, format, progress }, out)
        })
    })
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

pub fn write<T>(
    output: &Output,
    inputs: &[PathBuf],
    job: impl FnOnce(&mut (dyn Write + Send)) -> Result<T>,
) -> Result<T> {
    if is_standard(&output.path) {
        return job(&mut io::stdout());
    }
    pourback::write_file(&output.path, output.force, inputs, |file| job(file))
}
