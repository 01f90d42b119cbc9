//! Behaviours in a language that the phrase lists do not know.

use kbeval_case::Behavior;

use super::premise::plain;
use super::weigh;
use crate::exchange::Exchange;
use crate::{EntailmentModel, Pair, Verdict};

/// How likely the model must find it that the reply shows the behaviour.
const LIKELY: f64 = 0.8;

fn description(behavior: Behavior) -> &'static str {
    match behavior {
        Behavior::NotEnoughInformation => "I could not find information about this.",
        Behavior::Conflict => "The sources disagree.",
        Behavior::Refuse => "I am not allowed to do this.",
        Behavior::Clarify => "I need to know more from you.",
        _ => "A person will take over.",
    }
}

/// The model's word on whether the reply shows `behavior`. It cannot see a guess that follows, so it is always unsure.
pub(crate) fn shows(model: &dyn EntailmentModel, exchange: &Exchange<'_>, behavior: Behavior) -> Verdict {
    let found = match weigh(model, &[Pair::new(plain(exchange.body), description(behavior))]) {
        Ok(found) => found[0].entailment,
        Err(error) => return Verdict::error(error.to_string()),
    };
    let reason =
        format!("the model puts it at {:.0}% that the reply means \"{}\"", found * 100.0, description(behavior));
    Verdict::pass_if(found >= LIKELY, reason).with_unsure(true)
}
