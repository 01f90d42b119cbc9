//! The fitted numbers of the contract `meaning`, and fitting them again to labelled replies.
//!
//! [`Sample::observe`] scores the replies once. [`Sample::fit`] then gives new weights, and what they would have said
//! of replies that they were not fitted to.

mod built_in;
mod classifier;
mod descent;
mod sample;
mod weights;

pub(crate) use self::classifier::{CLASSIFIER, Classifier, class_of};
pub use self::sample::{Fit, Guess, Labelled, Sample};
pub(crate) use self::weights::{Decision, Features, Observation, Weights};

/// The probability that has these log-odds.
pub(crate) fn chance(odds: f64) -> f64 {
    1.0 / (1.0 + (-odds).exp())
}

/// A probability on a scale that can be added up. Past 1 in 1,000, a model's certainty says no more.
pub(crate) fn log_odds(chance: f64) -> f64 {
    let chance = chance.clamp(0.001, 0.999);
    (chance / (1.0 - chance)).ln()
}

/// Into how many parts the rows are divided, so that each part is judged by weights that were fitted to the others.
const FOLDS: u64 = 5;

/// The part that a group of rows belongs to. It is the same on every machine.
fn fold(group: &str) -> u64 {
    let hash = group
        .bytes()
        .fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3));
    (hash >> 32) % FOLDS
}
