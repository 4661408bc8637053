//! Features that know too much about the target, judged on a sample of the rows.

use std::collections::BTreeMap;

use pourback_ops::fit::{Form, Kind};

use super::draw::Sample;
use crate::Result;
use crate::mapping::Mapping;

/// From this share on, a feature is named.
const SUSPECT: f64 = 0.7;
/// Fewer rows than this, beyond one for each group, show nothing.
const FEWEST_ROWS: usize = 10;
const MOST_BINS: usize = 32;

pub(super) struct Leak {
    pub feature: usize,
    pub target: usize,
    /// The share of the target's variation that the feature alone explains, if that is large.
    pub explains: Option<f64>,
    /// Whether the two are missing in much the same rows.
    pub is_missing_alike: bool,
}

pub(super) fn find(mapping: &Mapping, sample: &Sample) -> Result<Vec<Leak>> {
    let (mut leaks, columns) = (Vec::new(), &mapping.columns);
    let with_form = |is_wanted: fn(Form) -> bool| {
        (0..columns.len()).filter(move |&column| is_wanted(columns[column].form()))
    };
    for target in with_form(|form| matches!(form, Form::Regression | Form::Classes)) {
        let (truths, has_classes) =
            (sample.values(mapping, target)?, columns[target].form() == Form::Classes);
        for feature in with_form(|form| matches!(form, Form::Numbers | Form::OneHots | Form::Ids)) {
            let values = sample.values(mapping, feature)?;
            let pairs =
                || values.iter().copied().zip(truths.iter().copied()).filter(|(_, truth)| !truth.is_nan());
            let present = pairs().filter(|(value, _)| !value.is_nan()).collect();
            let mut share = explained(present, columns[feature].kind == Kind::Category, has_classes);
            // Whether there is a value at all may say as much, as the date of a cancellation does.
            if pairs().any(|(value, _)| value.is_nan()) {
                let gaps = pairs().map(|(value, truth)| (value.is_nan().into(), truth)).collect();
                share = share.max(explained(gaps, true, has_classes));
            }
            let explains = Some(share).filter(|&share| share >= SUSPECT);
            let is_missing_alike = are_missing_alike(&values, &truths);
            leaks.extend((explains.is_some() || is_missing_alike).then_some(Leak {
                feature,
                target,
                explains,
                is_missing_alike,
            }));
        }
    }
    Ok(leaks)
}

fn are_missing_alike(values: &[f64], truths: &[f64]) -> bool {
    let both = values.iter().zip(truths).filter(|(value, truth)| value.is_nan() && truth.is_nan()).count();
    let either = [values, truths].map(|all| all.iter().filter(|value| value.is_nan()).count());
    // Columns that are mostly missing would agree by chance.
    both >= 3 && either.iter().all(|&own| both as f64 >= SUSPECT * own as f64 && 2 * own <= values.len())
}

/// The better of a straight line and of the means of groups, each adjusted for how freely it fits.
fn explained(mut pairs: Vec<(f64, f64)>, is_category: bool, has_classes: bool) -> f64 {
    let (count, total) = (pairs.len(), variation(&pairs, has_classes));
    let adjusted = |left: f64, terms: usize| match count >= terms + FEWEST_ROWS && total > 0.0 {
        true => 1.0 - (left / (count - terms) as f64) / (total / (count - 1) as f64),
        false => 0.0,
    };
    pairs.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let least = if is_category { 1 } else { (count / MOST_BINS).max(count.isqrt()) };
    let (mut groups, mut left, mut rest) = (0, 0.0, &pairs[..]);
    while let Some(&(edge, _)) = rest.get(least.min(rest.len()).saturating_sub(1)) {
        let group = rest.split_off(..rest.partition_point(|&(value, _)| value <= edge)).unwrap_or_default();
        (groups, left) = (groups + 1, left + variation(group, has_classes));
    }
    let by_line = if is_category || has_classes { 0.0 } else { adjusted(left_by_line(&pairs), 2) };
    adjusted(left, groups).max(by_line)
}

/// The sum of squared distances of the truths from their mean. A class counts as its one-hot.
fn variation(pairs: &[(f64, f64)], has_classes: bool) -> f64 {
    let (truths, count) = (pairs.iter().map(|&(_, truth)| truth), pairs.len() as f64);
    if has_classes {
        let mut counts = BTreeMap::<u64, f64>::new();
        truths.for_each(|class| *counts.entry(class as u64).or_default() += 1.0);
        return count - counts.values().map(|own| own * own).sum::<f64>() / count;
    }
    let mean = truths.clone().sum::<f64>() / count;
    truths.map(|truth| (truth - mean).powi(2)).sum()
}

/// The variation that a straight line leaves.
fn left_by_line(pairs: &[(f64, f64)]) -> f64 {
    let sum = |term: &dyn Fn(f64, f64) -> f64| pairs.iter().map(|&(x, y)| term(x, y)).sum::<f64>();
    let (mean_x, mean_y) = (sum(&|x, _| x) / pairs.len() as f64, sum(&|_, y| y) / pairs.len() as f64);
    let (xx, xy) = (sum(&|x, _| (x - mean_x).powi(2)), sum(&|x, y| (x - mean_x) * (y - mean_y)));
    variation(pairs, false) - if xx > 0.0 { xy * xy / xx } else { 0.0 }
}
