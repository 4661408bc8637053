//! The commands for tanks and graphs.

use std::path::Path;

use pourback::ops::Registry as Tanks;
use pourback::{Backend, Registry, Result, RunOptions};

use crate::args::{Run, usage};
use crate::output::{require_folder, show};
use crate::print;

pub fn tanks(name: Option<&str>, json: bool) -> Result<()> {
    let tanks = Tanks::builtin();
    let Some(name) = name else {
        return show(&if json { print::json(&tanks.entries()) } else { print::tanks(tanks.entries()) });
    };
    let unknown = || usage(format!("there is no tank {name:?}. `pourback tanks` lists them"));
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

pub fn inspect(path: &Path, json: bool) -> Result<()> {
    let graph = pourback::read_graph(path, Tanks::builtin())?;
    show(if json { graph.to_json()? } else { graph.to_string() }.trim_end())
}
