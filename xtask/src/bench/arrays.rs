//! Array operations beside NumPy's.

use std::path::Path;

use anyhow::{Context, Result};

use super::{Bench, Times, keep_best};
use crate::output;
use crate::python::python;

const HEADLINES: [&str; 3] = ["take rows", "rollaxis and copy", "cast to float16"];
const SIZES: [usize; 3] = [10, 10_000, 10_000_000];

impl Bench {
    pub(super) fn arrays(&self, peer_home: Option<&Path>) -> Result<()> {
        let mut order = Vec::new();
        let [mut ours, mut with_mimalloc, mut numpy] = <[Times; 3]>::default();
        // Turn about, so that a busy spell of the machine cannot fall on one side alone.
        for _ in 0..self.runs {
            let times: Vec<(String, f64)> = self.library("pourback-core --bench arrays")?;
            order = times.iter().map(|(name, _)| name.clone()).collect();
            keep_best(&mut ours, times);
            let times: Vec<_> = self.library("pourback-core --bench arrays-mimalloc -- headline")?;
            keep_best(&mut with_mimalloc, times);
            let mut times: Times = serde_json::from_str(&output(&mut python("checks/numpy_times.py")?)?)?;
            if let Some(home) = peer_home {
                times.extend(serde_json::from_str::<Times>(&output(self.peer(home).arg("arrays"))?)?);
            }
            keep_best(&mut numpy, times);
        }

        println!("\n| Job | NumPy, s | pourback, s | Ratio | With mimalloc, s | Ratio |");
        println!("| --- | ---: | ---: | ---: | ---: | ---: |");
        for job in HEADLINES {
            let peer = numpy.get(&format!("{job} numpy"));
            let cells = |times: &Times| {
                let seconds = times[&format!("headline: {job}")];
                format!(
                    "{seconds:.4} | {}",
                    peer.map_or(String::new(), |peer| format!("{:.1}x", peer / seconds))
                )
            };
            let peer = peer.map_or(String::new(), |peer| format!("{peer:.4}"));
            println!("| {job} | {peer} | {} | {} |", cells(&ours), cells(&with_mimalloc));
        }

        let ratio = |job: &str, size: usize| {
            Some(numpy.get(&format!("{job} @ {size}"))? / ours[&format!("{job} @ {size}")])
        };
        let jobs = order.iter().filter_map(|name| name.strip_suffix(" @ 10"));
        let (casts, others): (Vec<_>, Vec<_>) = jobs.partition(|job| job.starts_with("cast"));
        println!("\n| Times as fast as NumPy | 10 | 10,000 | 10 million |\n| --- | ---: | ---: | ---: |");
        let row = |job: &str, [a, b, c]: [f64; 3]| println!("| {job} | {a:.2} | {b:.2} | {c:.2} |");
        let ratios = |job: &str| SIZES.map(|size| ratio(job, size).unwrap_or(f64::NAN));
        others.iter().for_each(|job| row(job, ratios(job)));
        let median = |size: usize| {
            let mut all: Vec<_> = casts.iter().map(|job| ratios(job)[size]).collect();
            all.sort_by(f64::total_cmp);
            all[all.len() / 2]
        };
        row(&format!("the median of {} casts", casts.len()), [0, 1, 2].map(median));
        casts
            .iter()
            .filter(|job| ratios(job).iter().any(|&ratio| ratio < 1.0))
            .for_each(|job| row(job, ratios(job)));

        println!();
        for rows in [1_000, 1_000_000] {
            let seconds = ours.get(&format!("append @ {rows}")).context("appending was not timed")?;
            println!(
                "Appending {rows} ragged rows one by one: {:.0} ns each",
                1e9 * seconds / f64::from(rows)
            );
        }
        Ok(())
    }
}
