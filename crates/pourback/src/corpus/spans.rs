//! A file of labelled spans.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use pourback_text::labels::{Entity, Tags};
use pourback_text::{BLOCK_BYTES, Encoded, LineBlock, LineReader};
use serde::{Deserialize, Serialize};

use crate::error::At;
use crate::{Error, ErrorKind, Result};

/// A line of the file.
#[derive(Serialize, Deserialize)]
pub(super) struct Record<'a> {
    pub line: u64,
    pub start: u32,
    pub end: u32,
    pub label: Cow<'a, str>,
    /// If it is given, it is checked.
    pub text: Option<Cow<'a, str>>,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Span {
    line: u64,
    entity: Entity,
    /// Its own line in the file, from 1.
    place: u64,
    text_checksum: Option<u64>,
}

/// Spans may come in any order, so all are held: 48 bytes each.
pub(super) struct Spans {
    path: PathBuf,
    pub tags: Tags,
    sorted: Vec<Span>,
    /// How many spans the labels do not give back as they are, and the place of the first.
    inexact: Mutex<(u64, Option<u64>)>,
}

impl Spans {
    /// Without `tags` there are the `usual` ones if those suffice, and else those of the labels that the file has.
    pub fn read(path: &Path, tags: Option<Tags>, usual: Option<Tags>) -> Result<Self> {
        let (mut sorted, kinds) = read_records(path).at(path)?;
        let usual = usual.filter(|usual| kinds.iter().all(|kind| usual.kinds().contains(kind)));
        let tags = tags.or(usual).unwrap_or_else(|| Tags::bio(kinds.iter().map(String::as_str)));
        let places = Vec::from_iter(kinds.iter().map(|kind| tags.kinds().binary_search(kind)));
        for Span { entity, place, .. } in &mut sorted {
            let (kind, known) = (&kinds[entity.kind as usize], || pourback_io::first_names(tags.kinds()));
            let unknown = |_| bad(*place, format!("the label {kind:?} is none of {}", known()));
            entity.kind = places[entity.kind as usize].map_err(unknown).at(path)? as u32;
        }
        sorted.sort_unstable();
        sorted.dedup_by_key(|span| (span.line, span.entity));
        let overlap = |[a, b]: &&[Span; 2]| a.line == b.line && a.entity.end > b.entity.start;
        if let Some([first, second]) = sorted.array_windows().find(overlap) {
            return Err(bad(
                second.place,
                format!("it overlaps the span on line {}, and a token has one label", first.place),
            ))
            .at(path);
        }
        Ok(Self { path: path.into(), tags, sorted, inexact: Mutex::default() })
    }

    /// The label of each token of a block.
    pub fn label(&self, block: &LineBlock, encoded: &Encoded) -> Result<Vec<i64>> {
        let mut rest = &self.sorted[self.sorted.partition_point(|span| span.line < block.first_line)..];
        let mut labels = Vec::with_capacity(encoded.ids.len());
        for ((text, row), line) in block.lines()?.zip(encoded.rows()).zip(block.first_line..) {
            let (spans, later) = rest.split_at(rest.iter().take_while(|span| span.line == line).count());
            rest = later;
            check_text(spans, text.as_str()).at(&self.path)?;
            let (offsets, word_ids) = (&encoded.offsets[row.clone()], &encoded.word_ids[row.clone()]);
            labels.extend(self.tags.label(
                &Vec::from_iter(spans.iter().map(|span| span.entity)),
                offsets,
                word_ids,
            )?);
            if !spans.is_empty() {
                let back = self.tags.entities(&labels[row], offsets, word_ids, text.as_str())?;
                spans
                    .iter()
                    .filter(|span| back.binary_search(&span.entity).is_err())
                    .for_each(|span| self.count_inexact(span));
            }
        }
        Ok(labels)
    }

    fn count_inexact(&self, span: &Span) {
        if let Ok(mut inexact) = self.inexact.lock() {
            *inexact = (inexact.0 + 1, inexact.1.into_iter().chain([span.place]).min());
        }
    }

    /// Checks that no span is beyond a text of so many lines.
    pub fn check_lines(&self, lines: u64) -> Result<()> {
        let Some(Span { line, place, .. }) = self.sorted.iter().find(|span| span.line >= lines) else {
            return Ok(());
        };
        Err(bad(*place, format!("its \"line\" is {line}, but the text has {lines}, numbered from 0")))
            .at(&self.path)
    }

    pub fn warning(self) -> Option<String> {
        let ((count, first), all) = (self.inexact.into_inner().ok()?, self.sorted.len());
        Some(format!(
            "labels go to whole words, which changes or drops {count} of {all} spans, first that on line {} of {}",
            first?,
            self.path.display()
        ))
    }
}

/// The spans in the file's order, and their kinds in the order in which they came.
fn read_records(path: &Path) -> Result<(Vec<Span>, Vec<String>)> {
    let (mut reader, mut spans) = (LineReader::new(File::open(path)?), Vec::new());
    let (mut kinds, mut places) = (Vec::new(), BTreeMap::new());
    while let Some(block) = reader.next_block(BLOCK_BYTES, usize::MAX)? {
        for (json, place) in
            block.lines()?.zip(block.first_line + 1..).filter(|(json, _)| !json.as_str().trim().is_empty())
        {
            let malformed = |error: serde_json::Error| {
                let cause = error.to_string().replace(" at line 1 column ", " at byte ");
                bad(
                    place,
                    format!(r#"{cause}. A span is like {{"line": 0, "start": 4, "end": 9, "label": "PER"}}"#),
                )
            };
            let Record { line, start, end, label, text } =
                serde_json::from_str(json.as_str()).map_err(malformed)?;
            let label = label.trim();
            if start >= end || label.is_empty() {
                return Err(bad(place, "a span needs a label, and an end after its start".into()));
            }
            let kind = *places.entry(label.to_owned()).or_insert_with_key(|label| {
                kinds.push(label.clone());
                kinds.len() as u32 - 1
            });
            let text_checksum = text.map(|text| pourback_io::checksum(text.as_bytes()));
            spans.push(Span { line, entity: Entity { start, end, kind }, place, text_checksum });
        }
    }
    Ok((spans, kinds))
}

/// Checks that the spans of a line lie in it, and on any text that they quote.
fn check_text(spans: &[Span], text: &str) -> Result<()> {
    let mut slicer = pourback_text::labels::Slicer::new(text);
    for &Span { entity: Entity { start, end, .. }, place, text_checksum, .. } in spans {
        let own = slicer.slice(start..end);
        let fault = if own.chars().count() < (end - start) as usize {
            format!("it ends at {end}, but its line has {} characters", text.chars().count())
        } else if text_checksum.is_some_and(|quoted| quoted != pourback_io::checksum(own.as_bytes())) {
            "its \"text\" is not what its line has there".into()
        } else {
            continue;
        };
        return Err(bad(place, format!("{fault}. Lines and code points count from 0")));
    }
    Ok(())
}

fn bad(line: u64, cause: String) -> Error {
    ErrorKind::BadSpan { line, cause }.into()
}
