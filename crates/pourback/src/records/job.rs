//! The pass over the blocks of one folder or several, which pump and decode share.

use std::io::Write;
use std::ops::Range;

use pourback_core::{Backend, pipeline};

use super::frames::Frames;
use super::marks::Marks;
use super::{Destination, Encoded, Encoder, Places, PumpOptions, Requests, StoredBlock, Writer};
use crate::decode::{Editor, Given};
use crate::error::At;
use crate::poured::Folders;
use crate::{DecodeOptions, Decoded, Error, ErrorKind, Folder, Result, residual};

/// Writes the records that `options` asks for, with the changes that `decode` gives.
pub(crate) fn write_records(
    folders: Folders<'_>,
    options: &PumpOptions,
    decode: Option<&DecodeOptions>,
    out: Destination<'_>,
    marks: Option<&mut (dyn Write + Send)>,
    backend: &dyn Backend,
) -> Result<Decoded> {
    let (first, rows, format) = (folders.first, folders.rows(), out.format(options.format));
    let mut requests = Requests::new(&options.rows, rows)?;
    // The last line of a file may lack its end, or come before totals.
    requests.lists_all = folders.later().next().is_some() && first.manifest.description.typed.is_none();
    let given = decode.map(|decode| Given::open(&first.fit, decode, Some(requests.len))).transpose()?;
    let changes = given.as_ref().zip(decode);
    let editor = changes.map(|(given, decode)| Editor::new(first, given, decode)).transpose()?;
    let encoder = Encoder::for_folder(first, editor.as_ref(), format)?;
    // A folder with the wrong tensors is to fail before a byte is written.
    first.open_tensors()?;
    let shape = [requests.len, encoder.columns.len()];
    let mut job = Job {
        writer: Writer::new(&encoder, out, (!requests.is_in_order).then_some(requests.len))?,
        marks: marks.map(|out| Marks::new(out, shape, requests.is_in_order)).transpose()?,
        total: Decoded { rows: requests.len as u64, ..Decoded::default() },
        requests,
        options,
        rows,
        backend,
    };
    job.add(first, 0, editor.as_ref(), &encoder)?;
    for (shard, open) in folders.later() {
        if job
            .requests
            .within(&(shard.first_row..shard.first_row + shard.rows))
            .is_some_and(|run| run.is_empty())
        {
            continue;
        }
        let folder = open()?;
        let editor = changes.map(|(given, decode)| Editor::new(&folder, given, decode)).transpose()?;
        let own = Encoder::for_folder(&folder, editor.as_ref(), Some(encoder.format))?;
        if !own.is_like(&encoder) {
            return Err(ErrorKind::UnlikeShards).at(&folder.store.path);
        }
        job.add(&folder, shard.first_row, editor.as_ref(), &own)?;
    }
    job.writer.finish()?;
    job.marks.map_or(Ok(()), Marks::finish)?;
    Ok(job.total)
}

struct Job<'a, 'm> {
    writer: Writer<'a>,
    marks: Option<Marks<'m>>,
    total: Decoded,
    requests: Requests,
    options: &'a PumpOptions,
    /// Of all folders.
    rows: u64,
    backend: &'a dyn Backend,
}

impl Job<'_, '_> {
    /// Writes the wanted rows of a folder, whose first has the number `first_row`.
    fn add(
        &mut self,
        folder: &Folder,
        first_row: u64,
        editor: Option<&Editor<'_>>,
        encoder: &Encoder<'_>,
    ) -> Result<()> {
        let Self { writer, marks, total, requests, options, .. } = self;
        let (files, texts, mut frames) =
            (folder.open_tensors()?, folder.open_texts()?, Frames::open(folder)?);
        let overall = |rows: &Range<u64>| first_row + rows.start..first_row + rows.end;
        let read = || match requests.is_all() {
            true => frames.read(),
            false => {
                frames.read_wanted(|rows| requests.within(&overall(rows)).is_none_or(|run| !run.is_empty()))
            }
        };
        let work = |(packed, rows): (Vec<u8>, Range<u64>)| {
            let choice = requests.choice(&overall(&rows));
            let block = StoredBlock::open(
                folder,
                &files,
                texts.as_ref(),
                &packed,
                rows.clone(),
                choice.picks.as_deref(),
            )?;
            let (edits, counts) =
                editor.map(|editor| editor.edits(&block, &choice.places)).transpose()?.unwrap_or_default();
            let last = choice.places.iter().position(|place| place + 1 == requests.len);
            let encoded = encoder
                .encode_block(&block, &edits, last)
                .at(&folder.store.path.join(residual::FILE_NAME))?;
            let encoded = if requests.is_in_order { encoder.package(encoded)? } else { encoded };
            Ok::<_, Error>((encoded, choice.places, edits, counts, first_row + rows.end))
        };
        let sink = |(encoded, places, edits, counts, done): (Encoded, Places, Vec<_>, Decoded, u64)| {
            *total += counts;
            marks.iter_mut().try_for_each(|marks| marks.add(&edits, &places))?;
            options.progress.report("writing", done, Some(self.rows))?;
            writer.write(encoded, &places)
        };
        pipeline(self.backend, read, work, sink)
    }
}
