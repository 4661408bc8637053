//! What each command does.

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::Path;

use clap::CommandFactory;
use pourback::{Backend, ErrorKind, Listing, Registry, Result, Serial, Threads};

use crate::args::{BackendName, Cli, Command, Convert, Output};
use crate::output::show;
use crate::{folders, graphs, print, tables, text};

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
        Command::Pump { folder, rows, output } => folders::pump(&folder, rows, &output, cli.quiet, backend),
        Command::Decode(args) => folders::decode(*args, cli.quiet, backend),
        Command::Verify { folder, original } => {
            folders::verify(&folder, original.as_deref(), cli.quiet, backend)
        }
        Command::Inspect { path, json, html: Some(page), force, .. } => {
            folders::page(&path, &Output { path: page, force }, json, backend)
        }
        Command::Inspect { path, json, .. } if path.is_dir() => folders::inspect(&path, json),
        Command::Inspect { path, from: None, json, .. } if is_graph(&path) => graphs::inspect(&path, json),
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

fn is_graph(path: &Path) -> bool {
    path.is_file() && path.extension().is_some_and(|end| end.eq_ignore_ascii_case("json"))
}

fn inspect_file(path: &Path, format: Option<&str>, json: bool, backend: &dyn Backend) -> Result<()> {
    let listing = Listing::read(path, format, &Registry::default(), backend)?;
    show(&if json { print::json(&listing) } else { print::listing(&listing) })?;
    listing.unreadable.iter().skip(1).for_each(|array| print::message(&format!("error: {array}")));
    listing.unreadable.into_iter().next().map_or(Ok(()), |array| Err(ErrorKind::Unreadable(array).into()))
}

fn convert(args: Convert, quiet: bool, backend: &dyn Backend) -> Result<()> {
    let input = args.input.clone();
    let (output, options) = args.into_parts();
    let converted = pourback::convert(&input, &output, &options, &Registry::default(), backend)?;
    print::converted(&converted, &output, quiet);
    Ok(())
}
