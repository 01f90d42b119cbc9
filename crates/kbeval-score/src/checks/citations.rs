//! `citations`: each cited id exists, was retrieved, and supports the sentence that cites it.

use std::collections::{BTreeMap, BTreeSet};

use kbeval_case::{Case, Passage};

use super::marks::{Mark, marks};
use crate::claims::{Claim, Index, claims};
use crate::exchange::Exchange;
use crate::meaning::Scales;
use crate::stated::{Finder, Found};
use crate::subject::Subject;
use crate::text::Gap;
use crate::{Decider, EntailmentError, Verdict, meaning, stage};

/// More citations than this in one reply are not weighed one by one.
const MOST: usize = 200;

pub(super) fn check(subject: &Subject<'_>) -> Verdict {
    let exchange = &subject.exchange;
    let Exchange { case, reply, .. } = *exchange;
    let listed = reply.citations.as_deref().unwrap_or_default();
    let marks: Vec<Mark<'_>> = marks(case, reply).take(MOST + 1).collect();
    if listed.is_empty() && marks.is_empty() {
        return if case.must_cite { Verdict::fail("cites nothing") } else { Verdict::skip("the reply cites nothing") };
    }
    if listed.len().max(marks.len()) > MOST {
        return Verdict::error(format!("has more than {MOST} citations"));
    }
    let shown: Vec<&Passage> = reply.evidence(case).collect();
    let is_observed = !case.context.is_empty() || reply.retrieved.is_some() || reply.picked.is_some();
    if let Some(mark) = marks.iter().find(|mark| mark.passage.is_none() && (is_observed || !listed.is_empty())) {
        return Verdict::fail(format!("cites [{}], which names no source", mark.written)).with_span(mark.span.clone());
    }
    if let Some(stray) = listed.iter().find(|cited| is_observed && !was_shown(cited, &shown)) {
        return Verdict::fail(format!("cites {}, which was not retrieved", stray.document().unwrap_or("a passage")));
    }
    if case.must_cite && !cites_expected(case, listed, &marks, &shown) {
        return Verdict::fail(format!("does not cite {}", case.relevant_sources().collect::<Vec<_>>().join(", ")));
    }
    if !case.must_cite && !is_observed {
        return Verdict::skip("the reply reports no retrieved sources to compare with").with_kind(Verdict::UNREPORTED);
    }
    let (claims, index) = (claims(exchange), Index::new(exchange));
    let verdict = |model| {
        let support = Support { exchange, claims: &claims, index: &index, model };
        support.verdict(listed, &marks).unwrap_or_else(|error| Verdict::error(error.to_string()))
    };
    match subject.scales {
        Some(model) => verdict(Some(model)).overruling(Decider::Model, verdict(None)),
        None => verdict(None),
    }
}

fn id_of(cited: &Passage) -> Option<&str> {
    cited.id.as_deref().or(cited.document())
}

fn was_shown(cited: &Passage, shown: &[&Passage]) -> bool {
    match id_of(cited) {
        Some(id) => {
            shown.iter().any(|passage| passage.is_from(id) || (passage.id.is_none() && passage.text == cited.text))
        }
        None => shown.iter().any(|passage| passage.text.contains(&cited.text)),
    }
}

fn cites_expected(case: &Case, listed: &[Passage], marks: &[Mark<'_>], shown: &[&Passage]) -> bool {
    let mut cited = listed.to_vec();
    for id in listed.iter().filter_map(Passage::document).chain(marks.iter().filter_map(|mark| mark.id)) {
        cited.push(Passage::from_id(id));
        // A chunk's id stands for the document that it comes from.
        cited.extend(shown.iter().copied().filter(|passage| passage.id.as_deref() == Some(id)).cloned());
    }
    stage::has_expected(case, Some(&cited)) == Some(true)
}

/// Places in the exchange's evidence.
type Texts = BTreeSet<usize>;

/// Weighs claims against the passages that are cited for them.
struct Support<'a, 'e> {
    exchange: &'a Exchange<'e>,
    claims: &'a [Claim],
    index: &'a Index,
    model: Option<Scales<'a>>,
}

#[derive(Default)]
struct Finding {
    fault: Option<Verdict>,
    /// How many claims have a citation.
    covered: usize,
    /// Whether a cited passage came without its text.
    lacks_text: bool,
}

impl Support<'_, '_> {
    fn verdict(&self, listed: &[Passage], marks: &[Mark<'_>]) -> Result<Verdict, EntailmentError> {
        let marked = self.marked_claims(marks);
        let by_list = marked.is_empty() && !self.claims.is_empty();
        let Finding { fault, covered, lacks_text } =
            if by_list { self.of_list(listed)? } else { self.of_marks(&marked)? };
        let verdict = match fault {
            Some(fault) => fault,
            None if lacks_text => {
                Verdict::pass("the cited ids are in order; without their text, support was not checked")
            }
            None => Verdict::pass(format!(
                "every citation supports its claim; {covered} of {} claims have one",
                self.claims.len()
            )),
        };
        Ok(if by_list && lacks_text { verdict } else { verdict.with_value(covered as f64 / self.claims.len() as f64) })
    }

    /// The marks of each claim that has any. A mark belongs to the last sentence that starts before it.
    fn marked_claims<'m>(&self, marks: &'m [Mark<'m>]) -> BTreeMap<usize, Vec<&'m Mark<'m>>> {
        let Self { exchange, claims, .. } = self;
        let sentences = exchange.text.split(0..exchange.text.len(), Gap::Sentence);
        let starts: Vec<usize> = sentences.map(|sentence| exchange.span(&sentence).start).collect();
        let mut marked = BTreeMap::<_, Vec<_>>::new();
        for mark in marks {
            let before = starts.partition_point(|start| *start < mark.span.start);
            if let Some(start) = starts.get(before.saturating_sub(1))
                && let Ok(claim) = claims.binary_search_by_key(start, |claim| exchange.span(&claim.tokens).start)
            {
                marked.entry(claim).or_default().push(mark);
            }
        }
        marked
    }

    fn of_marks(&self, marked: &BTreeMap<usize, Vec<&Mark<'_>>>) -> Result<Finding, EntailmentError> {
        let mut finding = Finding { covered: marked.len(), ..Finding::default() };
        for (claim, marks) in marked {
            let claim = &self.claims[*claim];
            let each: Vec<Texts> = marks.iter().map(|mark| self.texts_of(mark.id, mark.passage)).collect();
            let lacks_text = each.iter().any(Texts::is_empty);
            finding.lacks_text |= lacks_text;
            if finding.fault.is_some() {
                continue;
            }
            // Several sources may share a sentence, but each has to add something to it.
            let mut at_fault = each.iter().position(|texts| !texts.is_empty() && !self.adds_to(claim, texts));
            if at_fault.is_none() && !lacks_text && !self.supports(claim, &each.iter().flatten().copied().collect())? {
                at_fault = Some(0);
            }
            if let Some(at) = at_fault {
                let reason = format!("[{}] does not support", marks[at].written);
                finding.fault = Some(self.exchange.citing(Verdict::fail, &reason, &claim.tokens));
            }
        }
        Ok(finding)
    }

    fn of_list(&self, listed: &[Passage]) -> Result<Finding, EntailmentError> {
        let each: Vec<Texts> = listed.iter().map(|cited| self.texts_of(id_of(cited), Some(cited))).collect();
        let together = each.iter().flatten().copied().collect();
        let mut finding = Finding { lacks_text: each.iter().any(Texts::is_empty), ..Finding::default() };
        if finding.lacks_text {
            return Ok(finding);
        }
        for claim in self.claims {
            finding.covered += usize::from(self.supports(claim, &together)?);
        }
        let helps = |texts: &Texts| finding.covered > 0 && self.claims.iter().any(|claim| self.adds_to(claim, texts));
        if let Some(at) = each.iter().position(|texts| !helps(texts)) {
            let name = listed[at].document().unwrap_or("a cited passage");
            finding.fault = Some(Verdict::fail(format!("{name} supports no claim of the reply")));
        }
        Ok(finding)
    }

    /// A quotation in the reply is the assistant's own word, so only the evidence's text counts.
    fn texts_of(&self, id: Option<&str>, cited: Option<&Passage>) -> Texts {
        let is_it = |passage: &Passage| id.map_or(cited == Some(passage), |id| passage.is_from(id));
        self.exchange
            .evidence()
            .iter()
            .enumerate()
            .filter(|(_, (passage, _))| is_it(passage))
            .map(|(at, _)| at)
            .collect()
    }

    fn adds_to(&self, claim: &Claim, texts: &Texts) -> bool {
        self.index.shared_terms(claim, |at| texts.contains(&at)) > 0
    }

    fn supports(&self, claim: &Claim, texts: &Texts) -> Result<bool, EntailmentError> {
        let allowed = |at: usize| texts.contains(&at);
        if self.index.overlap(claim, allowed).is_none() {
            return Ok(false);
        }
        let share = if self.shares_the_answer(claim, texts) { 1.0 } else { self.index.support(claim, allowed) };
        Ok(match self.model {
            Some(scales) => meaning::supports(scales, self.exchange, &[(claim, share)], allowed)?[0].odds >= 0.0,
            None => share >= self.exchange.contract.support_threshold,
        })
    }

    /// However freely a claim is worded, a passage has its words when both state the reference answer.
    fn shares_the_answer(&self, claim: &Claim, texts: &Texts) -> bool {
        let (Found::Stated { tokens, .. }, answer) = self.exchange.answer() else { return false };
        let states = |at: &usize| {
            let finder = Finder::new(self.exchange.normalizer, &self.exchange.evidence()[*at].1);
            matches!(finder.find(answer), Found::Stated { .. })
        };
        claim.tokens.contains(&tokens.start) && texts.iter().any(states)
    }
}
