//! The commands for text and its folders.

use pourback::text::{Encoder, LoadOptions, Source};
use pourback::{Backend, Progress, Result, TextFolder, TextOptions, TokenizeOptions, counted};

use crate::args::{Bert, DecodeText, Lines, Output, Tokenize, TokenizerArgs, usage};
use crate::output::require_folder;
use crate::print;
use crate::progress::with_bar;

/// The tokenizer, and where its model is. A command that `sets_lengths` overrides those of a `tokenizer.json`.
fn load(args: &TokenizerArgs, sets_lengths: bool) -> Result<(Encoder, Source)> {
    let source = Source::find(args.tokenizer.clone().unwrap_or_default())?;
    let lowercase = (args.lowercase || args.cased).then_some(args.lowercase);
    let options = LoadOptions {
        lowercase,
        parse_special: args.parse_special,
        ignore_lengths: args.whole_texts || sets_lengths,
    };
    Ok((source.load(options)?, source))
}

/// The tokenizer for a table's text, if one is named.
pub fn for_columns(args: &TokenizerArgs) -> Result<Option<Encoder>> {
    args.tokenizer.as_ref().map(|_| Ok(load(args, false)?.0)).transpose()
}

fn text_options(lines: &Lines, progress: Progress) -> TextOptions {
    TextOptions { encoding: lines.encoding.unwrap_or_default(), force: lines.force, progress }
}

pub fn tokenize(args: Tokenize, quiet: bool, backend: &dyn Backend) -> Result<()> {
    let Tokenize { lines, offsets, max_len, stride, spans, label_names: labels } = args;
    require_folder("tokenize", &lines.output)?;
    let (encoder, source) = load(&lines.tokenizer, max_len.is_some())?;
    let model_labels = if labels.is_none() && (offsets || spans.is_some()) { source.labels()? } else { None };
    let summary = with_bar(quiet, |progress| {
        let options = TokenizeOptions {
            offsets,
            max_len,
            stride,
            spans,
            labels,
            model_labels,
            text: text_options(&lines, progress),
        };
        pourback::tokenize(&lines.input, &lines.output, &encoder, &options, backend)
    })?;
    print::text_summary(&summary, quiet);
    Ok(())
}

pub fn bert(args: Bert, quiet: bool, backend: &dyn Backend) -> Result<()> {
    let (lines, recipe) = (&args.lines, args.recipe());
    require_folder("bert", &lines.output)?;
    let (encoder, _) = load(&lines.tokenizer, true)?;
    let summary = with_bar(quiet, |progress| {
        pourback::bert(&lines.input, &lines.output, &encoder, recipe, &text_options(lines, progress), backend)
    })?;
    print::text_summary(&summary, quiet);
    Ok(())
}

pub fn decode(
    folder: &TextFolder,
    DecodeText { ids, row_splits, labels, label_names }: DecodeText,
    output: &Output,
    quiet: bool,
    backend: &dyn Backend,
) -> Result<()> {
    let mut inputs = folder.files();
    inputs.extend([&ids, &row_splits, &labels].into_iter().flatten().cloned());
    let written = if let Some(ids) = ids {
        let lines =
            output.write(&inputs, |out| folder.decode_ids(&ids, row_splits.as_deref(), out, backend))?;
        counted(lines, "line", "lines")
    } else if let Some(labels) = labels {
        let spans = output.with_bar(quiet, |progress| {
            output.write(&inputs, |out| folder.decode_labels(&labels, label_names, out, &progress, backend))
        })?;
        counted(spans, "span", "spans")
    } else {
        return Err(usage("a folder of text is decoded with --ids or --labels"));
    };
    if !quiet {
        print::message(&format!("{written} decoded"));
    }
    Ok(())
}
