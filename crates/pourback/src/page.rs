//! One self-contained page about a poured folder. `maud` escapes all that comes from the table.

use std::collections::BTreeMap;

use maud::{DOCTYPE, Markup, PreEscaped, html};
use pourback_core::{Backend, NDArray, pipeline};
use pourback_io::pack::{Effort, Packer};
use pourback_ops::fit::{Column, Kind};

use crate::error::At;
use crate::profile::Profile;
use crate::records::Frames;
use crate::residual::{self, Block};
use crate::{ColumnReport, Error, Folder, Result};

const STYLE: &str = include_str!("page.css");
/// The page may load and run nothing.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";
const MOST_COLUMNS: usize = 2_000;
const MOST_SPENDINGS: usize = 20;
/// Drift that a sample of this many rows would not show by chance is about this, over the root of the rows.
const CHANCE_DRIFT: f64 = 3.0;
const LEAST_DRIFT: f64 = 0.1;

/// Bytes, by the column that they are for and by what they hold.
type Spendings = BTreeMap<(Option<usize>, &'static str), u64>;

impl Folder {
    /// A page of HTML with each column's histogram, graph and drift from the fit, and what the residual holds.
    ///
    /// It has categories and statistics, and never a carried column's values.
    pub fn page(&self, backend: &dyn Backend) -> Result<String> {
        let (report, spendings) =
            (self.report(), self.spendings(backend).at(&self.store.path.join(residual::FILE_NAME))?);
        let (name, is_served) = (
            self.store.path.file_name().unwrap_or_default().to_string_lossy(),
            self.manifest.description.served.is_some(),
        );
        let rows = report
            .columns
            .iter()
            .enumerate()
            .take(MOST_COLUMNS)
            .map(|(index, column)| self.row(index, column));
        let rows = rows.collect::<Result<Vec<_>>>()?;
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    meta http-equiv="Content-Security-Policy" content=(POLICY);
                    title { (name) " - pourback" }
                    style { (PreEscaped(STYLE)) }
                }
                body {
                    h1 { (name) }
                    p {
                        (report.rows) " rows and " (report.columns.len()) " columns, from " (report.source_bytes) " bytes. "
                        @if let Some([train, valid, test]) = report.split {
                            (train) " rows are for training, " (valid) " for validation and " (test) " for testing. "
                        }
                        @if self.fit.whiten.is_some() { "The numbers are whitened after the graphs below. " }
                    }
                    h2 { "Columns" }
                    p.aside {
                        "Histograms are of a sample of the rows."
                        @if is_served {
                            " " span.own { "These rows" } " stand beside " span.fitted { "those of the fit" }
                            ". Drift is the share of rows that would have to change bins for the two to be alike."
                        }
                    }
                    table {
                        tr {
                            th { "Column" } th { "Goes to" } th.number { "Missing" } th.number { "Unseen" } th { "Values" }
                            @if is_served { th.number { "Drift" } }
                            th { "Graph" }
                        }
                        @for row in &rows { (row) }
                    }
                    @if report.columns.len() > MOST_COLUMNS { p { "And " (report.columns.len() - MOST_COLUMNS) " more." } }
                    h2 { "The residual" }
                    p.aside { "It takes " (report.residual_bytes) " bytes. Each share is from packing that part by itself." }
                    (self.spent(spendings))
                }
            }
        };
        Ok(page.into_string())
    }

    fn row(&self, index: usize, about: &ColumnReport) -> Result<Markup> {
        let (column, served) = (&self.mapping.columns[index], self.manifest.description.served.as_ref());
        let fitted = self.mapping.fitted[index]
            .and_then(|place| self.fit.profiles.get(place))
            .filter(|fitted| !fitted.counts.is_empty());
        let own = served.and_then(|served| served.profiles.get(index));
        let histogram = fitted.map(|fitted| histogram(column, fitted, own)).transpose()?;
        let chance = own
            .zip(fitted)
            .map_or(0.0, |(own, fitted)| CHANCE_DRIFT / f64::from(own.rows().min(fitted.rows())).sqrt());
        Ok(html! {
            tr {
                td { b { bdi { (about.name) } } br; span.aside { (about.kind) ": " (about.reason) } }
                td { code { (about.place()) } }
                td.number { (about.missing) }
                td.number { (about.unseen) }
                td { (histogram.unwrap_or_default()) }
                @if served.is_some() {
                    td.number.high[about.drift.is_some_and(|drift| drift > chance.max(LEAST_DRIFT))] {
                        @if let Some(drift) = about.drift { (percent(drift)) }
                    }
                }
                td {
                    @for (tap, tanks) in column.graph.paths().filter(|(tap, _)| !tap.starts_with("missing")) {
                        div.path { @for tank in tanks { span.tank { (tank) } " → " } code { (tap) } }
                    }
                }
            }
        })
    }

    fn spendings(&self, backend: &dyn Backend) -> Result<Spendings> {
        let size = |arrays: &[NDArray]| {
            let mut packer = Packer::new(Effort::Small, 0);
            packer.list(arrays)?;
            Ok::<_, Error>(if arrays.is_empty() { 0 } else { packer.finish()?.len() as u64 })
        };
        let weigh = |(packed, rows): (Vec<u8>, std::ops::Range<u64>)| {
            let block = Block::unpack(&packed, (rows.end - rows.start) as usize, &self.mapping)?;
            let layout = if self.manifest.description.typed.is_some() {
                "nulls, and columns of other types"
            } else {
                "line ends, quotes and lines set aside"
            };
            let mut sizes = vec![
                ((None, layout), size(&block.layout)?),
                ((None, "digits lost in whitening"), size(&block.whitening.concat())?),
            ];
            for (index, (column, residual)) in self.mapping.columns.iter().zip(&block.columns).enumerate() {
                for (what, arrays) in column
                    .explain(residual, self.mapping.dtypes[index])?
                    .into_iter()
                    .filter(|(_, arrays)| !arrays.is_empty())
                {
                    sizes.push(((Some(index), what), size(&arrays)?));
                }
            }
            for (column, text) in self.mapping.text_columns().iter().zip(block.texts) {
                let mut packer = Packer::new(Effort::Small, 0);
                text.pack(&mut packer)?;
                sizes.push((
                    (Some(column.index), "case and spacing that the tokens lack"),
                    packer.finish()?.len() as u64,
                ));
            }
            Ok(sizes)
        };
        let (mut frames, mut spendings) = (Frames::open(self)?, Spendings::new());
        pipeline(
            backend,
            || frames.read(),
            weigh,
            |sizes| {
                sizes.into_iter().for_each(|(key, bytes)| *spendings.entry(key).or_default() += bytes);
                Ok(())
            },
        )?;
        Ok(spendings)
    }

    fn spent(&self, spendings: Spendings) -> Markup {
        let mut spendings = Vec::from_iter(spendings.into_iter().filter(|&(_, bytes)| bytes > 0));
        spendings.sort_by_key(|&(_, bytes)| std::cmp::Reverse(bytes));
        let total = spendings.iter().map(|(_, bytes)| bytes).sum::<u64>() as f64;
        html! {
            table {
                tr { th { "Column" } th { "Holds" } th.number { "Share" } th {} }
                @for ((column, what), bytes) in spendings.into_iter().take(MOST_SPENDINGS) {
                    tr {
                        td { @if let Some(column) = column { bdi { (self.mapping.columns[column].name) } } }
                        td { (what) }
                        td.number { (percent(bytes as f64 / total)) }
                        td.track { div.share style={ "width:" (percent(bytes as f64 / total)) } {} }
                    }
                }
            }
        }
    }
}

fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

fn histogram(column: &Column, fitted: &Profile, own: Option<&Profile>) -> Result<Markup> {
    let (labels, bins) = (labels(column, fitted)?, fitted.counts.len());
    let series = Vec::from_iter(
        [("fitted", fitted)]
            .into_iter()
            .chain(own.map(|own| ("own", own)))
            .map(|(class, profile)| (class, profile.shares())),
    );
    let tallest = series
        .iter()
        .flat_map(|(_, shares)| shares.iter().take(bins))
        .copied()
        .fold(f64::MIN_POSITIVE, f64::max);
    let share = |shares: &[f64], bin: usize| shares.get(bin).copied().unwrap_or(0.0);
    let ends = if fitted.span.is_some() {
        [labels.first(), labels.last()]
    } else {
        [labels.first(), labels.get(bins - 1).filter(|_| bins > 1)]
    };
    Ok(html! {
        div.bins {
            @for (bin, label) in labels.iter().enumerate().take(bins) {
                div.bin title={ @if fitted.span.is_some() { "from " } (label) @for (_, shares) in &series { ": " (percent(share(shares, bin))) } } {
                    @for (class, shares) in &series { div class=(class) style={ "height:" (percent(share(shares, bin) / tallest)) } {} }
                }
            }
        }
        div.ends { @for end in ends.into_iter().flatten() { bdi { (end) } } }
    })
}

/// The name of each bin, or for quantities each edge, as cells of the column.
fn labels(column: &Column, profile: &Profile) -> Result<Vec<String>> {
    let bins = profile.counts.len();
    let cells = match (profile.span, column.lookup()) {
        (Some([start, end]), _) => {
            let edge = |edge: usize| start + (end / 2.0 - start / 2.0) * (2.0 * edge as f64 / bins as f64);
            column.decode(&NDArray::from_vec((0..=bins).map(edge).collect()))?
        }
        (None, Some(lookup)) => lookup.categories().clone(),
        (None, None) => NDArray::from_strs(["0", "1"])?,
    };
    let mut labels = Vec::from_iter(cells.strings()?.iter().take(bins + 1).map(String::from));
    if column.kind == Kind::Category {
        labels.truncate(bins - 1);
        labels.push("(others)".into());
    }
    Ok(labels)
}
