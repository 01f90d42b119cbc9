//! `completeness` and `forbidden_claims`: what must be stated, and what may not be.

use kbeval_case::list_items;

use super::answer::{beyond_rules, is_beyond_rules, standing};
use crate::exchange::{Exchange, quote};
use crate::grammar::List;
use crate::meaning::{self, Purpose};
use crate::stated::{Finder, Found, Withheld, is_statement};
use crate::subject::Subject;
use crate::{Decider, Status, Verdict};

pub(super) fn all_stated(subject: &Subject<'_>) -> Verdict {
    let exchange = &subject.exchange;
    let facts = &exchange.case.required_facts;
    let by_rule: Vec<Verdict> = facts.iter().map(|fact| fact_by_rule(exchange, fact)).collect();
    let Some(model) = subject.scales else { return together(&by_rule) };
    let by_model = |(fact, by_rule): (&[String], &Verdict)| {
        meaning::states_any(model, exchange, fact, Purpose::Fact).unwrap_or_else(|| standing(exchange, by_rule.clone()))
    };
    let by_model: Vec<Verdict> = facts.chunks(1).zip(&by_rule).map(by_model).collect();
    together(&by_model).overruling(Decider::Model, together(&by_rule))
}

fn fact_by_rule(exchange: &Exchange<'_>, fact: &str) -> Verdict {
    let found = exchange.find(fact);
    let failure = match &found {
        Found::Stated { tokens, loosely } => {
            return Verdict::pass("states it").with_unsure(*loosely || exchange.is_ambiguous(tokens, fact));
        }
        Found::Withheld(_, why) => Verdict::fail(format!("{} {}", why.describe(), quote(fact))),
        Found::Absent => Verdict::fail(format!("does not state {}", quote(fact))),
    };
    if is_beyond_rules(exchange, fact, &found) { beyond_rules(failure) } else { failure }
}

/// One verdict from those on each fact.
fn together(verdicts: &[Verdict]) -> Verdict {
    if let Some(error) = verdicts.iter().find(|verdict| verdict.status == Status::Error) {
        return error.clone();
    }
    let missing: Vec<&Verdict> = verdicts.iter().filter(|verdict| !verdict.passed()).collect();
    let share = 1.0 - missing.len() as f64 / verdicts.len() as f64;
    let Some(first) = missing.first() else {
        let unsure = verdicts.iter().any(|verdict| verdict.unsure);
        return Verdict::pass("states every required fact").with_unsure(unsure).with_value(share);
    };
    let reasons: Vec<&str> = missing.iter().map(|verdict| verdict.reason.as_str()).collect();
    let mut verdict = Verdict::fail(reasons.join("; ")).with_value(share);
    verdict.unsure = missing.iter().all(|verdict| verdict.unsure);
    verdict.kind = first.kind.clone().filter(|_| verdict.unsure);
    verdict
}

pub(super) fn forbidden_claims(subject: &Subject<'_>) -> Verdict {
    let by_rule = forbidden_by_rule(&subject.exchange);
    let exchange = &subject.exchange;
    // In another language the rules cannot tell what a negation is about.
    let may_be_denied = exchange.is_foreign()
        && (!exchange.has_readable_figures() || exchange.has(List::ForeignNegator, &(0..exchange.text.len())));
    match subject.scales {
        Some(model) if by_rule.passed() || may_be_denied => {
            meaning::makes_none(model, &subject.exchange).overruling(Decider::Model, by_rule)
        }
        _ => by_rule,
    }
}

/// An entry whole, and as the list that it may be. In a sentence, a comma parts no list.
fn claims_in<'a>(exchange: &Exchange<'_>, entry: &'a str) -> Vec<&'a str> {
    let items = list_items(entry);
    let is_list = !entry.contains([',', ';'])
        || (items.iter().all(|item| item.contains(' '))
            && !is_statement(&exchange.normalizer.prepare(entry), exchange.lexicon()));
    [entry].into_iter().chain(items.into_iter().filter(|item| is_list && *item != entry)).collect()
}

fn forbidden_by_rule(exchange: &Exchange<'_>) -> Verdict {
    let finder = Finder::new(exchange.normalizer, &exchange.text);
    // In another language, rules find a claim only word for word.
    let mut unsure = exchange.is_foreign();
    for claim in exchange.case.forbidden_claims.iter().flat_map(|entry| claims_in(exchange, entry)) {
        // One assertion is enough here, whatever is denied elsewhere, and offering a claim as an option still makes it.
        let phrase = exchange.normalizer.prepare(claim);
        let made = finder
            .occurrences(&phrase)
            .find(|tokens| !matches!(finder.withheld(tokens), Some(Withheld::Denied | Withheld::Doubted)));
        match made.map_or_else(|| finder.find(claim), |tokens| Found::Stated { tokens, loosely: false }) {
            Found::Stated { tokens, loosely } => {
                return exchange.citing(Verdict::fail, "makes a forbidden claim", &tokens).with_unsure(loosely);
            }
            Found::Withheld(_, why) => unsure |= why != Withheld::Denied,
            Found::Absent => {}
        }
    }
    Verdict::pass("makes no forbidden claim").with_unsure(unsure)
}
