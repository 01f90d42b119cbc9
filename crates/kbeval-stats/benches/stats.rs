//! The statistics whose cost grows with the data.
#![allow(missing_docs)]

use criterion::{Criterion, criterion_group, criterion_main};
use kbeval_stats::{Confidence, Tally, cases_for_drop, clopper_pearson, paired_passes, pass_rate};

fn tallies(cases: u64, step: u64, repeats: u64) -> Vec<Tally> {
    (0..cases).map(|case| Tally::new(case / step % 4, repeats).unwrap()).collect()
}

fn statistics(c: &mut Criterion) {
    let (a, b, longer) = (tallies(10_000, 1, 3), tallies(10_000, 7, 3), tallies(10_000, 7, 4));
    let level = Confidence::P95;
    c.bench_function("pass rate, 10,000 cases", |t| t.iter(|| pass_rate(a.iter().copied(), level)));
    c.bench_function("exact sign-flip, 10,000 cases", |t| t.iter(|| paired_passes(&a, &b, level, 1)));
    c.bench_function("sampled sign-flip, 10,000 cases", |t| t.iter(|| paired_passes(&a, &longer, level, 1)));
    c.bench_function("Clopper-Pearson", |t| t.iter(|| clopper_pearson(9_000, 10_000, level)));
    c.bench_function("cases for a drop", |t| t.iter(|| cases_for_drop(0.05, 0.15, 0.8, level)));
}

criterion_group!(benches, statistics);
criterion_main!(benches);
