//! Arrays from one format to another.

mod cast;
mod memory;
mod select;
mod watched;

use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pourback_core::{Backend, DType};
use pourback_io::{Abilities, Contents, Format, Note, ROW_SPLITS_SUFFIX, Registry};

use self::cast::Cast;
use crate::error::At;
use crate::{Error, ErrorKind, Folder, Result, RunFolder, TextFolder, arrays, output};

/// How to convert. By default the extensions give the formats, and nothing may be lost.
#[derive(Debug, Clone, Default)]
pub struct ConvertOptions {
    /// The name of the input's format.
    pub from: Option<String>,
    /// The name of the output's format.
    pub to: Option<String>,
    /// The only arrays to keep, unless this is empty.
    pub only: Vec<String>,
    /// Arrays to leave out.
    pub except: Vec<String>,
    /// Whether ragged arrays whose rows are equally long become dense.
    pub dense: bool,
    /// Casts, each of the array that it names. A cast of strings to `u8` gives their bytes.
    ///
    /// One without a name is for the arrays of its kind (floats, integers or datetimes), or for the only array.
    /// One to a float is for other numbers too, if there are no floats or the output could not hold them.
    pub casts: Vec<(Option<String>, DType)>,
    /// Old and new names. The other options use the old ones.
    pub renames: Vec<(String, String)>,
    /// Whether to replace an output that exists.
    pub force: bool,
}

/// What a conversion did.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Converted {
    /// How many arrays were read. A ragged one counts once.
    pub arrays: usize,
    /// What is stored differently, without loss or because an option said so.
    pub notes: Vec<String>,
    /// What is not in the output, or not as it was.
    pub warnings: Vec<String>,
}

/// Writes the arrays of a file, or the tensors of a poured folder, in another format.
///
/// The output appears whole or not at all. The path `-` is standard output.
pub fn convert(
    input: &Path,
    output: &Path,
    options: &ConvertOptions,
    registry: &Registry,
    backend: &dyn Backend,
) -> Result<Converted> {
    let format =
        arrays::format_of(registry, options.to.as_deref(), registry.to_write(output), output, "--to")?;
    let (mut contents, inputs) = match input.is_dir() {
        true => folder_arrays(input, options, format.abilities(), backend)?,
        false => (file_arrays(input, options, format, registry, backend)?, vec![input.into()]),
    };
    let mut converted = Converted::default();
    let casts = prepare(&mut contents, options, format.abilities(), &mut converted, backend).at(input)?;

    let notes = write_arrays(contents, format, output, options.force, &inputs, backend).at(input)?;
    converted.add_notes(notes);
    converted.warn_of(&casts);
    Ok(converted)
}

impl Converted {
    pub(crate) fn add_notes(&mut self, notes: Vec<Note>) {
        for note in notes {
            let is_loss = matches!(note, Note::LeftOut(_) | Note::Renamed { .. });
            let remarks = if is_loss { &mut self.warnings } else { &mut self.notes };
            remarks.push(note.to_string());
        }
    }

    /// Casts run as their arrays are read, so only after that is it known what they changed.
    fn warn_of(&mut self, casts: &[Arc<Cast>]) {
        self.warnings.extend(casts.iter().filter_map(|cast| cast.warning()));
    }
}

/// Writes a file whole or not at all, and never over one of `inputs`. The path `-` is standard output.
pub(crate) fn write_arrays(
    contents: Contents,
    format: &dyn Format,
    output: &Path,
    force: bool,
    inputs: &[PathBuf],
    backend: &dyn Backend,
) -> Result<Vec<Note>> {
    let write = |file: &mut File| {
        format.write(contents, &mut BufWriter::new(file), backend).map_err(|error| match error {
            // Every failure to read names its file and offset, so this is the output's.
            pourback_io::Error::Io(cause) => ErrorKind::Write(cause).into(),
            other => Error::from(other),
        })
    };
    if output == Path::new("-") {
        through_scratch(&mut io::stdout(), write).map_err(|error| match error.kind() {
            ErrorKind::Write(_) => error.at(output),
            _ => error,
        })
    } else if output::is_stream(output) {
        output::write_file(output, false, &[], |stream| through_scratch(stream, write))
    } else {
        output::write_file(output, force, inputs, write)
    }
}

/// The arrays of a folder that any job wrote, and its files.
fn folder_arrays(
    input: &Path,
    options: &ConvertOptions,
    can: Abilities,
    backend: &dyn Backend,
) -> Result<(Contents, Vec<PathBuf>)> {
    if options.from.is_some() {
        Err(Error::usage("--from is for files, and this is a folder").at(input))
    } else if let Some(folder) = RunFolder::detect(input).transpose()? {
        Ok((folder.outputs(backend)?, folder.files()))
    } else if let Some(folder) = TextFolder::detect(input).transpose()? {
        Ok((folder.tensors()?, folder.files()))
    } else {
        Ok((table_arrays(input, can)?, Folder::files(input).collect()))
    }
}

/// The tensors of a poured table.
fn table_arrays(folder: &Path, can: Abilities) -> Result<Contents> {
    let mut contents = Folder::open(folder)?.tensors()?;
    // The folder has the names of its columns anyway, so it is no loss if the output has no room for them.
    if !can.feature_names && can.metadata_bytes == 0 {
        contents.entries.iter_mut().for_each(|entry| entry.labels.feature_names.clear());
    }
    Ok(contents)
}

/// The arrays of a file. One without a name goes by the file's, unless it is only being copied.
fn file_arrays(
    path: &Path,
    options: &ConvertOptions,
    to: &dyn Format,
    registry: &Registry,
    backend: &dyn Backend,
) -> Result<Contents> {
    let (from, mut contents) = arrays::read_file(path, options.from.as_deref(), registry, backend)?;
    let is_copy = from.name() == to.name()
        && options.only.is_empty()
        && options.casts.is_empty()
        && options.renames.is_empty();
    if let [entry] = &mut contents.entries[..]
        && entry.name.is_empty()
        && !(is_copy && to.abilities().feature_names)
    {
        entry.name = path.file_stem().unwrap_or_default().to_string_lossy().into();
    }
    Ok(contents)
}

/// Applies the options.
fn prepare(
    contents: &mut Contents,
    options: &ConvertOptions,
    can: Abilities,
    converted: &mut Converted,
    backend: &dyn Backend,
) -> Result<Vec<Arc<Cast>>> {
    for (name, fault) in contents.join_pairs(backend)?.into_iter().filter(|_| can.ragged) {
        let pair = name.clone() + ROW_SPLITS_SUFFIX;
        match can.many {
            true => converted.warnings.push(format!("{name:?} and {pair:?} are kept apart: {fault}")),
            false if options.only.is_empty() && options.except.is_empty() => {
                return Err(ErrorKind::BadPair { name, fault }.into());
            }
            false => {}
        }
    }
    select::except(contents, &options.except)?;
    select::only(contents, &options.only)?;
    let casts = cast::apply(contents, &options.casts, can, converted, backend)?;
    select::dense(contents, options.dense, can, converted, backend)?;
    select::trim(contents, &options.only, can, backend)?;
    select::rename(contents, &options.renames)?;
    converted.arrays = contents.entries.len();
    Ok(casts)
}

/// Some formats go back to fill in a length, which a stream does not allow.
fn through_scratch<T>(stream: &mut impl Write, write: impl FnOnce(&mut File) -> Result<T>) -> Result<T> {
    let mut scratch = tempfile::tempfile().map_err(ErrorKind::Write)?;
    let result = write(&mut scratch)?;
    scratch
        .rewind()
        .and_then(|()| io::copy(&mut scratch, stream))
        .and_then(|_| stream.flush())
        .map_err(ErrorKind::Write)?;
    Ok(result)
}
