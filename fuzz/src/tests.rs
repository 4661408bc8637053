//! Each target on its seeds, and on seeded changes to them.

use std::panic::catch_unwind;

use fastrand::Rng;

use crate::TARGETS;

const CHANGED_INPUTS: usize = 400;

/// Flips a bit, or overwrites, removes or repeats a few bytes.
fn change(input: &mut Vec<u8>, rng: &mut Rng) {
    let start = rng.usize(..=input.len());
    let range = start..input.len().min(start + rng.usize(1..9));
    match rng.u8(..5) {
        0 => input[range].iter_mut().take(1).for_each(|byte| *byte ^= 1 << rng.u8(..8)),
        1 => input[range].fill(rng.choice(*b"\0\xff09\",\n").unwrap()),
        2 => drop(input.drain(range)),
        3 => drop(input.splice(start..start, input[range].to_vec())),
        _ => input.truncate(start),
    }
}

#[test]
fn every_property_holds_near_its_seeds() {
    for target in TARGETS {
        let (seeds, mut rng) = (target.seeds(), Rng::with_seed(1));
        let accepted = seeds.iter().filter(|seed| (target.property)(seed).is_ok()).count();
        assert!(
            accepted * 2 > seeds.len(),
            "{} accepts {accepted} of its {} seeds",
            target.name,
            seeds.len()
        );
        for mut input in seeds.into_iter().cycle().take(CHANGED_INPUTS) {
            (0..rng.usize(1..3)).for_each(|_| change(&mut input, &mut rng));
            let held = catch_unwind(|| target.check(&input));
            assert!(held.is_ok(), "{} fails on b\"{}\"", target.name, input.escape_ascii());
        }
    }
}
