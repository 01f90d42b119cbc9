//! What the entailment model is asked, and how its word is weighed against the words' own overlap.
//!
//! The model and the overlap err on different replies, so each decision adds the two up. docs/meaning.md says how
//! the weights were chosen, and how often the decisions are right.

mod answers;
mod behaviors;
mod claims;
mod premise;
mod reference;
mod yes_or_no;

pub(crate) use self::answers::{Purpose, states_any, why_not_asked};
pub(crate) use self::behaviors::shows;
pub(crate) use self::claims::{makes_none, supports};
use crate::{Entailment, EntailmentError, EntailmentModel, Pair};

/// Asks the model, and makes sure that it gave three probabilities for each pair.
fn weigh(model: &dyn EntailmentModel, pairs: &[Pair]) -> Result<Vec<Entailment>, EntailmentError> {
    let found = if pairs.is_empty() { Vec::new() } else { model.weigh(pairs)? };
    let is_sound = |found: &Entailment| {
        [found.entailment, found.neutral, found.contradiction].iter().all(|chance| (0.0..=1.0 + 1e-6).contains(chance))
    };
    if found.len() == pairs.len() && found.iter().all(is_sound) {
        Ok(found)
    } else {
        Err(EntailmentError::new("it did not give three probabilities for each pair"))
    }
}

/// A probability on a scale that can be added up. Past 1 in 1,000, the model's certainty says no more.
fn log_odds(chance: f64) -> f64 {
    let chance = chance.clamp(0.001, 0.999);
    (chance / (1.0 - chance)).ln()
}
