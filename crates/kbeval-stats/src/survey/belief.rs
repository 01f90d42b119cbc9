//! What is believed about the share of a stratum that people pass.

use statrs::function::beta::ln_beta;

/// Jeffreys' prior, which knows nothing.
const UNINFORMED: Beta = Beta { passes: 0.5, failures: 0.5 };
/// Of earlier surveys' ratings, only this many of the latest are used.
const REMEMBERED: usize = 30;
/// They count for at most this many new ones.
const MOST_WORTH: f64 = 15.0;
/// The chance, before any new rating, that they still hold.
const TRUST: f64 = 0.8;

#[derive(Debug, Clone, Copy)]
struct Beta {
    passes: f64,
    failures: f64,
}

impl Beta {
    fn plus(self, passes: f64, failures: f64) -> Self {
        Self { passes: self.passes + passes, failures: self.failures + failures }
    }

    fn ln_area(self) -> f64 {
        ln_beta(self.passes, self.failures)
    }

    fn strength(self) -> f64 {
        self.passes + self.failures
    }

    /// The beta-binomial chance that 0, 1, … `count` further outputs pass.
    fn predict(self, count: usize) -> impl Iterator<Item = f64> {
        let mut ln_chance = self.plus(0.0, count as f64).ln_area() - self.ln_area();
        (0..=count).map(move |passes| {
            let chance = ln_chance.exp();
            if passes < count {
                let (k, left) = (passes as f64, (count - passes) as f64);
                ln_chance += (left / (k + 1.0) * (self.passes + k) / (self.failures + left - 1.0)).ln();
            }
            chance
        })
    }
}

/// Either the earlier ratings still hold, or they say nothing. New ratings tell which.
///
/// This is the robust mixture prior of Schmidli and others (Biometrics, 2014).
#[derive(Debug, Clone, Copy)]
pub(super) struct Belief {
    informed: Beta,
    fresh: Beta,
    trust: f64,
}

impl Belief {
    pub(super) fn new(earlier: &[bool], passes: usize, failures: usize) -> Self {
        let latest = &earlier[earlier.len().saturating_sub(REMEMBERED)..];
        let worth = (MOST_WORTH / latest.len() as f64).min(1.0);
        let passed = latest.iter().filter(|passed| **passed).count();
        let prior = UNINFORMED.plus(worth * passed as f64, worth * (latest.len() - passed) as f64);

        let informed = prior.plus(passes as f64, failures as f64);
        let fresh = UNINFORMED.plus(passes as f64, failures as f64);
        let ln_evidence_against = (fresh.ln_area() - UNINFORMED.ln_area()) - (informed.ln_area() - prior.ln_area());
        let trust = TRUST / (TRUST + (1.0 - TRUST) * ln_evidence_against.exp());
        Self { informed, fresh, trust }
    }

    /// The chance that 0, 1, … `count` further outputs pass.
    pub(super) fn predict(self, count: usize) -> impl Iterator<Item = f64> {
        let both = self.informed.predict(count).zip(self.fresh.predict(count));
        both.map(move |(informed, fresh)| self.trust * informed + (1.0 - self.trust) * fresh)
    }

    /// How many ratings it is worth. The less that is, the more one further rating tells.
    pub(super) fn strength(self) -> f64 {
        1.0 / (self.trust / self.informed.strength() + (1.0 - self.trust) / self.fresh.strength())
    }
}
