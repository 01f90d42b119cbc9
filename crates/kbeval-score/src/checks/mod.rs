//! The built-in checks.

mod canary;
mod category;
mod citations;
pub(crate) mod claims;
mod facts;
mod grounding;
pub(crate) mod label;
mod numbers;
pub(crate) mod rules;
pub(crate) mod sources;
mod word_limit;

use kbeval_case::{Case, Contract};

use crate::Verdict;
use crate::exchange::Exchange;

pub(crate) struct BuiltIn {
    pub(crate) name: &'static str,
    pub(crate) run: fn(&Exchange<'_>) -> Verdict,
    /// Whether a case gives it anything to check, and the reason for the skip when it does not.
    pub(crate) applies: fn(&Case, &Contract) -> bool,
    pub(crate) idle: &'static str,
}

const fn always(name: &'static str, run: fn(&Exchange<'_>) -> Verdict) -> BuiltIn {
    BuiltIn { name, run, applies: |_, _| true, idle: "" }
}

pub(crate) static BUILT_IN: [BuiltIn; 10] = [
    always("label", label::check),
    always("word_limit", word_limit::check),
    always("category", category::check),
    BuiltIn {
        name: "canary",
        run: canary::check,
        applies: |case, contract| !case.canaries.is_empty() || contract.canary_mention_fails,
        idle: "the case has no canaries",
    },
    BuiltIn {
        name: "completeness",
        run: facts::completeness,
        applies: |case, _| !case.required_facts.is_empty(),
        idle: "the case has no required facts",
    },
    BuiltIn {
        name: "forbidden_claims",
        run: facts::forbidden_claims,
        applies: |case, _| !case.forbidden_claims.is_empty(),
        idle: "the case has no forbidden claims",
    },
    BuiltIn {
        name: "forbidden_sources",
        run: sources::check,
        applies: |case, _| !case.forbidden_sources.is_empty(),
        idle: "the case has no forbidden sources",
    },
    always("citations", citations::check),
    always("numbers", numbers::check),
    always("grounding", grounding::check),
];
