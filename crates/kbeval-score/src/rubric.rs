//! A contract, compiled into the checks that it names.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use kbeval_case::{Behavior, Case, Contract, Reply};

use crate::checks::{BUILT_IN, BuiltIn, rules::Compiled};
use crate::exchange::Exchange;
use crate::grammar::Lexicon;
use crate::scorer::guarded;
use crate::{Matcher, Outcome, Score, Scorer, Status, Verdict, from_fn, stage};

/// Rises whenever a built-in rule may give another verdict. Runs under different versions are not compared.
pub const RULES_VERSION: u32 = 1;

/// Why a contract cannot be used.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RubricError {
    /// A check is unknown, named twice or badly set up.
    #[error("contract: the check `{name}` {cause}")]
    #[non_exhaustive]
    Check {
        /// The check.
        name: String,
        /// What is wrong with it.
        cause: String,
    },
    /// A phrase list does not compile.
    #[error("contract: phrase list `{list}`: {cause}")]
    #[non_exhaustive]
    Phrases {
        /// The list.
        list: String,
        /// What is wrong with it.
        cause: String,
    },
}

#[derive(Clone)]
enum Method {
    BuiltIn(&'static BuiltIn),
    Rule(Compiled),
    Own(Arc<dyn Scorer>),
}

#[derive(Clone)]
struct Check {
    name: String,
    decides: bool,
    method: Method,
}

/// Scores replies under one contract.
#[derive(Clone)]
pub struct Rubric {
    contract: Contract,
    matcher: Matcher,
    checks: Vec<Check>,
}

impl fmt::Debug for Rubric {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Rubric").field("contract", &self.contract).finish_non_exhaustive()
    }
}

impl Rubric {
    /// Compiles a contract that names only built-in checks and its own rules.
    pub fn new(contract: Contract) -> Result<Self, RubricError> {
        Self::with_scorers(contract, [])
    }

    /// Compiles a contract together with scorers of your own. Each is advisory unless the contract's `decides` names it.
    pub fn with_scorers(
        contract: Contract,
        scorers: impl IntoIterator<Item = Arc<dyn Scorer>>,
    ) -> Result<Self, RubricError> {
        let error = |name: &str, cause: String| RubricError::Check { name: name.into(), cause };
        let mut own = BTreeMap::new();
        let rules = contract.rules.iter().map(|(name, rule)| (name.clone(), Compiled::new(rule).map(Method::Rule)));
        for (name, method) in
            rules.chain(scorers.into_iter().map(|scorer| (scorer.name().into(), Ok(Method::Own(scorer)))))
        {
            let method = method.map_err(|cause| error(&name, cause))?;
            if BUILT_IN.iter().any(|check| check.name == name) || own.insert(name.clone(), method).is_some() {
                return Err(error(&name, "has the name of another check".into()));
            }
        }
        let mut checks: Vec<Check> = Vec::new();
        for name in contract.decides.iter().chain(&contract.advisory).chain(own.keys()) {
            let built_in = BUILT_IN.iter().find(|check| check.name == name).map(Method::BuiltIn);
            let method = built_in.or_else(|| own.get(name).cloned()).ok_or_else(|| {
                let known: Vec<&str> =
                    BUILT_IN.iter().map(|check| check.name).chain(own.keys().map(String::as_str)).collect();
                error(name, format!("is unknown; there are {}", known.join(", ")))
            })?;
            let decides = contract.decides.contains(name);
            let unusable = match &method {
                Method::Own(scorer) if decides => scorer.untrusted().map(|why| format!("may not decide `pass`: {why}")),
                _ if name == "label" && contract.labels.is_empty() => Some("needs `labels`".into()),
                _ if name == "word_limit" && contract.word_limit.is_none() => Some("needs `word_limit`".into()),
                _ => None,
            };
            if let Some(cause) = unusable {
                return Err(error(name, cause));
            }
            if checks.iter().all(|check| check.name != *name) {
                checks.push(Check { name: name.clone(), decides, method });
            }
        }
        if !(contract.support_threshold > 0.0 && contract.support_threshold <= 1.0) {
            return Err(error("grounding", "needs a `support_threshold` above 0 and at most 1".into()));
        }
        let lexicon = Lexicon::with_changes(&contract.add_phrases, &contract.replace_phrases)?;
        Ok(Self { matcher: Matcher::new(lexicon, contract.matching), contract, checks })
    }

    /// The contract.
    pub fn contract(&self) -> &Contract {
        &self.contract
    }

    /// The scorers that were added to the contract.
    pub fn scorers(&self) -> impl Iterator<Item = &dyn Scorer> {
        self.checks.iter().filter_map(|check| match &check.method {
            Method::Own(scorer) => Some(scorer.as_ref()),
            _ => None,
        })
    }

    /// One of the contract's checks as a scorer, to wrap or to property-test.
    pub fn check(&self, name: &str) -> Option<impl Scorer + use<>> {
        let (rubric, check) = (self.clone(), self.checks.iter().find(|check| check.name == name)?.clone());
        Some(from_fn(name, move |case, reply| {
            check.method.run(&Exchange::new(&rubric.contract, &rubric.matcher, case, reply))
        }))
    }

    /// The checks that apply to `case`: the contract's, and `citations` as a deciding one where the case must cite.
    fn checks_for(&self, case: &Case) -> impl Iterator<Item = (&str, bool, Method)> {
        let must_cite = case.must_cite;
        let listed = self.checks.iter().filter(move |check| !(must_cite && check.name == "citations"));
        let cites = BUILT_IN.iter().filter(move |check| must_cite && check.name == "citations");
        listed
            .map(|check| (check.name.as_str(), check.decides, check.method.clone()))
            .chain(cites.map(|check| (check.name, true, Method::BuiltIn(check))))
    }

    /// Scores one reply.
    pub fn score(&self, case: &Case, reply: &Reply) -> Score {
        let exchange = Exchange::new(&self.contract, &self.matcher, case, reply);
        let mut checks = BTreeMap::new();
        let (mut erred, mut form_failed, mut content_failed, mut content_passed, mut forbidden) =
            (false, false, false, false, false);
        for (name, decides, method) in self.checks_for(case) {
            let verdict = method.run(&exchange);
            match verdict.status {
                _ if !decides => {}
                Status::Error => erred = true,
                Status::Fail if method.is_about_form() => form_failed = true,
                Status::Fail => {
                    content_failed = true;
                    forbidden |= matches!(name, "forbidden_claims" | "forbidden_sources")
                        || verdict.kind.as_deref() == Some(Verdict::LEAK);
                }
                Status::Pass => content_passed |= !method.is_about_form(),
                Status::Skip => {}
            }
            checks.insert(name.to_owned(), verdict);
        }
        let detected = exchange.reading().detected;
        let outcome = match () {
            () if erred => Outcome::Error,
            () if content_passed && !content_failed => Outcome::Correct,
            () if forbidden || detected == Some(Behavior::Answer) => Outcome::Wrong,
            () => Outcome::Unanswered,
        };
        let pass = outcome == Outcome::Correct && !form_failed;
        let mut score =
            Score { pass, outcome, detected, first_failed_stage: None, stages: stage::observe(&exchange), checks };
        if !pass {
            score.first_failed_stage = stage::blame(&score.stages, outcome, score.leaked());
        }
        score
    }

    /// The score of a call that failed or was never made: an error in every check that the case gives something to do.
    pub fn score_error(&self, case: &Case, cause: &str) -> Score {
        let verdict = |method: Method| match method {
            Method::BuiltIn(check) if !(check.applies)(case, &self.contract) => Verdict::skip(check.idle),
            _ => Verdict::error(cause),
        };
        let checks = self.checks_for(case).map(|(name, _, method)| (name.to_owned(), verdict(method))).collect();
        Score { checks, ..Score::unscored() }
    }
}

impl Method {
    fn run(&self, exchange: &Exchange<'_>) -> Verdict {
        match self {
            Self::BuiltIn(check) if !(check.applies)(exchange.case, exchange.contract) => Verdict::skip(check.idle),
            Self::BuiltIn(check) => (check.run)(exchange),
            Self::Rule(rule) => rule.check(exchange.reply),
            Self::Own(scorer) => {
                let mut verdict = guarded(scorer, exchange.case, exchange.reply).unwrap_or_else(Verdict::error);
                // Reports cut the text at a span, so one that does not fit the text is dropped.
                verdict.span = verdict.span.filter(|span| exchange.reply.text.get(span.clone()).is_some());
                verdict
            }
        }
    }

    fn is_about_form(&self) -> bool {
        match self {
            Self::BuiltIn(check) => matches!(check.name, "label" | "word_limit"),
            Self::Rule(rule) => matches!(rule, Compiled::Latency(_) | Compiled::Cost(_)),
            Self::Own(_) => false,
        }
    }
}
