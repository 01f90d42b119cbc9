//! One output in a survey.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

/// Whether people pass an output, and how they came to rate it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Opinion {
    /// The survey asked for it.
    Asked(bool),
    /// People chose it themselves. It bounds the total, and says nothing of other outputs until its lot comes up.
    Picked(bool),
    /// An earlier survey asked about the very same output.
    Earlier(bool),
}

impl Opinion {
    /// Whether people pass the output.
    pub fn passes(self) -> bool {
        let (Self::Asked(passes) | Self::Picked(passes) | Self::Earlier(passes)) = self;
        passes
    }
}

/// One output that people could rate.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct SurveyItem {
    /// The machine's verdict.
    pub machine_pass: bool,
    /// What it adds to the total if people pass it. To survey a difference, give one side negative weights.
    pub weight: f64,
    /// Whatever else tells how people will rate it, such as whether the machine was unsure; 0 by default.
    pub kind: u32,
    /// Whether it is new since the earlier surveys, as by default. A few new passes and failures are always rated.
    pub is_new: bool,
    /// What people say of it, if they have rated it.
    pub opinion: Option<Opinion>,
    /// Above 0 and below 1.
    lot: f64,
}

impl SurveyItem {
    /// An unrated output. `seed` gives it its place in the draw, so it must differ between outputs and stay the same.
    pub fn new(machine_pass: bool, weight: f64, seed: u64) -> Self {
        let lot = uniform(&mut ChaCha8Rng::seed_from_u64(seed));
        Self { machine_pass, weight, kind: 0, is_new: true, opinion: None, lot }
    }

    /// The lowest comes first. So each is drawn with a chance in proportion to its weight (Efraimidis and Spirakis, 2006).
    pub(super) fn turn(&self) -> f64 {
        -self.lot.ln() / self.weight.abs()
    }
}

/// A number above 0 and below 1.
pub(super) fn uniform(random: &mut ChaCha8Rng) -> f64 {
    (f64::from(random.next_u32()) + 0.5) / (f64::from(u32::MAX) + 1.0)
}
