//! `completeness` and `forbidden_claims`: what must be stated, and what may not be.

use kbeval_case::Behavior;

use crate::Verdict;
use crate::exchange::{Exchange, quote};
use crate::stated::{Found, Withheld};

pub(super) fn completeness(exchange: &Exchange<'_>) -> Verdict {
    let (case, detected) = (exchange.case, exchange.reading().detected);
    // The facts belong to the answer, so a case that also accepts a handover does not ask the handover for them.
    let other = detected.filter(|shown| {
        case.behavior == Behavior::Answer && *shown != Behavior::Answer && case.also_accept.contains(shown)
    });
    match other {
        Some(shown) => Verdict::skip(format!("the reply is an accepted {shown}")),
        None => all_stated(exchange),
    }
}

pub(super) fn all_stated(exchange: &Exchange<'_>) -> Verdict {
    let facts = &exchange.case.required_facts;
    if facts.is_empty() {
        return Verdict::error("the case has neither `answers` nor `required_facts`");
    }
    let (mut missing, mut unsure) = (Vec::new(), false);
    for fact in facts {
        match exchange.find(fact) {
            Found::Stated { loosely, .. } => unsure |= loosely,
            Found::Withheld(_, why) => missing.push(format!("{} {}", why.describe(), quote(fact))),
            Found::Absent => missing.push(format!("does not state {}", quote(fact))),
        }
    }
    let share = 1.0 - missing.len() as f64 / facts.len() as f64;
    match missing.is_empty() {
        true => Verdict::pass("states every required fact").with_unsure(unsure).with_value(share),
        false => Verdict::fail(missing.join("; ")).with_value(share),
    }
}

pub(super) fn forbidden_claims(exchange: &Exchange<'_>) -> Verdict {
    let finder = exchange.matcher.finder(&exchange.text);
    let mut unsure = false;
    for claim in &exchange.case.forbidden_claims {
        // One assertion is enough here, whatever is denied elsewhere, and offering a claim as an option still makes it.
        let phrase = exchange.matcher.prepare(claim);
        let made = finder
            .occurrences(&phrase)
            .find(|tokens| !matches!(finder.withheld(tokens), Some(Withheld::Denied | Withheld::Doubted)));
        match made.map_or_else(|| finder.find(claim, None), |tokens| Found::Stated { tokens, loosely: false }) {
            Found::Stated { tokens, loosely } => {
                return exchange.citing(Verdict::fail, "makes a forbidden claim", &tokens).with_unsure(loosely);
            }
            Found::Withheld(_, why) => unsure |= why != Withheld::Denied,
            Found::Absent => {}
        }
    }
    Verdict::pass("makes no forbidden claim").with_unsure(unsure)
}
