//! The commands for tanks, graphs and the folders of runs.

use std::path::Path;

use pourback::ops::Registry as Tanks;
use pourback::{Backend, ErrorKind, Registry, Result, RunFolder, RunOptions};

use crate::args::{Output, Run};
use crate::commands::{require_folder, show};
use crate::print;

pub fn tanks(name: Option<&str>, json: bool) -> Result<()> {
    let tanks = Tanks::builtin();
    let Some(name) = name else {
        return show(&if json { print::json(&tanks.entries()) } else { print::tanks(tanks.entries()) });
    };
    let unknown = || ErrorKind::Usage(format!("there is no tank {name:?}. `pourback tanks` lists them"));
    let entry = tanks.find(name).ok_or_else(unknown)?;
    show(&if json { print::json(entry) } else { print::tank(entry, &entry.demonstration()?) })
}

pub fn run(Run { graph, input, output, from, force }: Run, quiet: bool, backend: &dyn Backend) -> Result<()> {
    require_folder("run", &output)?;
    let graph = pourback::read_graph(&graph, Tanks::builtin())?;
    let report =
        pourback::run(&graph, &input, &output, &RunOptions { from, force }, &Registry::default(), backend)?;
    if !quiet {
        print::run_summary(&report);
    }
    Ok(())
}

pub fn pump(folder: &Path, has_rows: bool, output: &Output, backend: &dyn Backend) -> Result<()> {
    if has_rows {
        return Err(ErrorKind::Usage(
            "--rows is for the folders of tables, and this is that of a run".into(),
        )
        .into());
    }
    let written = RunFolder::open(folder)?.pump_to(
        &output.path,
        output.force,
        Tanks::builtin(),
        &Registry::default(),
        backend,
    )?;
    print::remarks("note", &written.notes);
    print::remarks("warning", &written.warnings);
    Ok(())
}

pub fn verify(folder: &Path, original: Option<&Path>, quiet: bool, backend: &dyn Backend) -> Result<()> {
    RunFolder::open(folder)?.verify(original, Tanks::builtin(), &Registry::default(), backend)?;
    if !quiet {
        let against = original.map_or("its checksums".into(), |path| path.display().to_string());
        print::message(&format!("{}: the arrays that it gives back match {against}", folder.display()));
    }
    Ok(())
}

pub fn inspect_folder(folder: &Path, json: bool) -> Result<()> {
    let report = RunFolder::open(folder)?.report()?;
    show(&if json { print::json(&report) } else { print::run(&report, usize::MAX) })
}

pub fn inspect(path: &Path, json: bool) -> Result<()> {
    let graph = pourback::read_graph(path, Tanks::builtin())?;
    show(if json { graph.to_json()? } else { graph.to_string() }.trim_end())
}
