//! Each tank beside its nearest equivalent in NumPy.

use std::collections::HashMap;
use std::path::Path;

use anyhow::Result;

use super::{Bench, Times, keep_best};
use crate::output;
use crate::python::python;

const SIZES: [usize; 3] = [8, 10_240, 1_000_000];
/// The values that are standardised.
const HEADLINE_LEN: f64 = 32e6;

impl Bench {
    pub(super) fn tanks(&self, peer_home: Option<&Path>) -> Result<()> {
        let (mut order, mut ours, mut theirs) = (Vec::new(), Times::new(), Times::new());
        // Turn about, so that a busy spell of the machine cannot fall on one side alone.
        for _ in 0..self.runs {
            let times: Vec<(String, f64)> = self.library("pourback-ops --bench tanks")?;
            order = times.iter().map(|(name, _)| name.clone()).collect();
            keep_best(&mut ours, times);
            if let Some(home) = peer_home {
                keep_best(
                    &mut theirs,
                    serde_json::from_str::<HashMap<_, _>>(&output(self.peer(home).arg("arrays"))?)?,
                );
            }
            keep_best(
                &mut theirs,
                serde_json::from_str::<HashMap<_, _>>(&output(&mut python("checks/numpy_tank_times.py")?)?)?,
            );
        }

        let (pour, bits) = (ours["pour standardise"], 8.0 * ours["bytes standardise"] / HEADLINE_LEN);
        println!("\n| Standardising | Seconds | Beside pour |\n| --- | ---: | ---: |");
        println!("| Pour, with a residual of {bits:.2} bits a value | {pour:.4} | |");
        println!("| Pump | {:.4} | |", ours["pump standardise"]);
        for peer in ["numpy", "numexpr"] {
            if let Some(seconds) = theirs.get(&format!("standardise {peer}")) {
                println!("| {peer} | {seconds:.4} | {:.2}x |", seconds / pour);
            }
        }

        println!(
            "\n| Tank, pour / pump | 8 values, µs | 10,240: times as fast | A million, ms | Times as fast |"
        );
        println!("| --- | ---: | ---: | ---: | ---: |");
        for job in order.iter().filter_map(|name| name.strip_prefix("pour ")?.strip_suffix(" @ 8")) {
            let both = |size: usize, cell: &dyn Fn(f64, Option<&f64>) -> String| {
                let names = ["pour", "pump"].map(|way| format!("{way} {job} @ {size}"));
                names.map(|name| cell(ours[&name], theirs.get(&name))).join(" / ")
            };
            let ratio = |ours, theirs: Option<&f64>| {
                theirs.map_or("–".into(), |theirs| format!("{:.2}", theirs / ours))
            };
            let [tiny, small, large] = SIZES;
            let cells = [
                both(tiny, &|seconds, _| format!("{:.2}", 1e6 * seconds)),
                both(small, &ratio),
                both(large, &|seconds, _| format!("{:.2}", 1e3 * seconds)),
                both(large, &ratio),
            ];
            println!("| {job} | {} |", cells.join(" | "));
        }
        Ok(())
    }
}
