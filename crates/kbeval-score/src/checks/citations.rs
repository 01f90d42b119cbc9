//! `citations`: each cited id exists, was retrieved, and supports the sentence that cites it.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;
use std::sync::LazyLock;

use kbeval_case::Passage;
use regex::Regex;

use super::claims::{Claim, Index, claims};
use crate::Verdict;
use crate::exchange::Exchange;
use crate::stage::has_expected;
use crate::stated::Found;

/// A citation in the text, such as `[2]` or `[refund-policy]`.
struct Mark<'a> {
    span: Range<usize>,
    written: &'a str,
    /// The id that it stands for; `None` for a passage without one, and for a mark that points at nothing.
    id: Option<&'a str>,
    passage: Option<&'a Passage>,
}

/// More citations than this in one reply are not weighed one by one.
const MOST: usize = 200;

pub(super) fn check(exchange: &Exchange<'_>) -> Verdict {
    let Exchange { case, reply, .. } = exchange;
    let listed = reply.citations.as_deref().unwrap_or_default();
    let shown: Vec<&Passage> =
        case.context.iter().chain([&reply.retrieved, &reply.picked].into_iter().flatten().flatten()).collect();
    let marks = marks(exchange, &shown);
    if listed.is_empty() && marks.is_empty() {
        return if case.must_cite { Verdict::fail("cites nothing") } else { Verdict::skip("the reply cites nothing") };
    }
    if listed.len().max(marks.len()) > MOST {
        return Verdict::error(format!("has more than {MOST} citations"));
    }
    let observed = !case.context.is_empty() || reply.retrieved.is_some() || reply.picked.is_some();
    if let Some(mark) = marks.iter().find(|mark| mark.passage.is_none() && (observed || !listed.is_empty())) {
        return Verdict::fail(format!("cites [{}], which names no source", mark.written)).with_span(mark.span.clone());
    }
    let was_shown = |cited: &Passage| match cited.id.as_deref().or(cited.document()) {
        Some(id) => {
            shown.iter().any(|passage| passage.is_named(id) || passage.id.is_none() && passage.text == cited.text)
        }
        None => shown.iter().any(|passage| passage.text.contains(&cited.text)),
    };
    if let Some(stray) = listed.iter().find(|cited| observed && !was_shown(cited)) {
        return Verdict::fail(format!("cites {}, which was not retrieved", stray.document().unwrap_or("a passage")));
    }
    if case.must_cite {
        let ids: Vec<&str> =
            listed.iter().filter_map(Passage::document).chain(marks.iter().filter_map(|mark| mark.id)).collect();
        let behind = shown.iter().copied().filter(|passage| passage.id.as_deref().is_some_and(|id| ids.contains(&id)));
        let cited: Vec<Passage> =
            listed.iter().chain(behind).cloned().chain(ids.iter().map(|id| Passage::from_id(*id))).collect();
        if has_expected(case, Some(&cited)) != Some(true) {
            return Verdict::fail(format!("does not cite {}", case.relevant_sources().collect::<Vec<_>>().join(", ")));
        }
    } else if !observed {
        return Verdict::skip("the reply reports no retrieved sources to compare with");
    }
    support(exchange, listed, &marks)
}

fn marks<'a>(exchange: &Exchange<'a>, shown: &[&'a Passage]) -> Vec<Mark<'a>> {
    static BRACKETS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\[\^?([^\[\]\n]+?)\^?\]").expect("a valid pattern"));
    let Exchange { case, reply, .. } = *exchange;
    if !reply.text.contains('[') {
        return Vec::new();
    }
    let lists =
        [reply.citations.as_deref(), Some(&case.context[..]), reply.picked.as_deref(), reply.retrieved.as_deref()];
    let numbered = lists.into_iter().flatten().find(|list| !list.is_empty()).unwrap_or_default();
    let all = || shown.iter().copied().chain(reply.citations.iter().flatten());
    let names: HashSet<&str> =
        all().flat_map(|passage| [passage.id.as_deref(), passage.source.as_deref()]).flatten().collect();
    let mut marks = Vec::new();
    for (found, written) in
        BRACKETS.captures_iter(&reply.text).filter_map(|found| Some((found.get(0)?, found.get(1)?.as_str())))
    {
        let is_link = reply.text[found.end()..].starts_with('(');
        for written in written.split([',', ';']).map(str::trim).take(MOST) {
            let position = written.parse::<usize>().ok().filter(|position| *position < 1000);
            let looks_like_an_id = !is_link
                && !written.contains(' ')
                && written.contains(char::is_alphabetic)
                && written.contains(|c: char| c.is_ascii_digit() || matches!(c, '-' | '_'));
            let (id, passage) = match position {
                _ if names.contains(written) => (Some(written), all().find(|passage| passage.is_named(written))),
                Some(position) => {
                    let passage = numbered.get(position.wrapping_sub(1));
                    (passage.and_then(|passage| passage.id.as_deref().or(passage.document())), passage)
                }
                None if looks_like_an_id => (Some(written), None),
                None => continue,
            };
            marks.push(Mark { span: found.range(), written, id, passage });
            if marks.len() > MOST {
                return marks;
            }
        }
    }
    marks
}

fn support(exchange: &Exchange<'_>, listed: &[Passage], marks: &[Mark<'_>]) -> Verdict {
    let (claims, index) = (claims(exchange), Index::new(exchange));
    // A quotation in the reply is the assistant's own word, so only the evidence's text counts.
    let texts_of = |id: Option<&str>, cited: Option<&Passage>| -> BTreeSet<usize> {
        let is_it = |passage: &Passage| id.map_or(cited == Some(passage), |id| passage.is_named(id));
        exchange.evidence().iter().enumerate().filter(|(_, (passage, _))| is_it(passage)).map(|(at, _)| at).collect()
    };
    // However freely a claim is worded, a passage supports it when both state the reference answer.
    let share_the_answer = |claim: &Claim, texts: &BTreeSet<usize>| match exchange.answer() {
        (Found::Stated { tokens, .. }, answer) if claim.tokens.contains(&tokens.start) => {
            let states = |at: &usize| {
                matches!(exchange.matcher.finder(&exchange.evidence()[*at].1).find(answer, None), Found::Stated { .. })
            };
            index.overlap(claim, |at| texts.contains(&at)).is_some() && texts.iter().any(states)
        }
        _ => false,
    };
    let support = |claim: &Claim, texts: &BTreeSet<usize>| match share_the_answer(claim, texts) {
        true => 1.0,
        false => index.support(claim, |at| texts.contains(&at)),
    };
    let threshold = exchange.contract.support_threshold;
    let mut cited_claims = std::collections::BTreeMap::<usize, Vec<&Mark<'_>>>::new();
    let sentences: Vec<usize> = exchange
        .text
        .split(0..exchange.text.len(), crate::text::Gap::Sentence)
        .map(|sentence| exchange.span(&sentence).start)
        .collect();
    for mark in marks {
        let start =
            sentences[..sentences.partition_point(|start| *start < mark.span.start)].last().or(sentences.first());
        if let Some(Ok(claim)) =
            start.map(|start| claims.binary_search_by_key(start, |claim| exchange.span(&claim.tokens).start))
        {
            cited_claims.entry(claim).or_default().push(mark);
        }
    }
    let mut unchecked = false;
    let mut fault = None;
    for (claim, marks) in &cited_claims {
        let each: Vec<_> = marks.iter().map(|mark| texts_of(mark.id, mark.passage)).collect();
        let (claim, together) = (&claims[*claim], each.iter().flatten().copied().collect());
        unchecked |= each.iter().any(BTreeSet::is_empty);
        // Several sources may share a sentence, but each has to add something to it.
        let idle =
            each.iter().position(|texts| !texts.is_empty() && index.shared_terms(claim, |at| texts.contains(&at)) == 0);
        let weak = (each.iter().all(|texts| !texts.is_empty()) && support(claim, &together) < threshold).then_some(0);
        if let (None, Some(at)) = (&fault, idle.or(weak)) {
            fault = Some(exchange.citing(
                Verdict::fail,
                &format!("[{}] does not support", marks[at].written),
                &claim.tokens,
            ));
        }
    }
    let mut covered = cited_claims.len();
    if cited_claims.is_empty() && !claims.is_empty() {
        let each: Vec<_> =
            listed.iter().map(|cited| texts_of(cited.id.as_deref().or(cited.document()), Some(cited))).collect();
        let together = each.iter().flatten().copied().collect();
        unchecked |= each.iter().any(BTreeSet::is_empty);
        covered = claims.iter().filter(|claim| support(claim, &together) >= threshold).count();
        let helps = |texts: &BTreeSet<usize>| {
            covered > 0 && claims.iter().any(|claim| index.shared_terms(claim, |at| texts.contains(&at)) > 0)
        };
        let idle = each.iter().position(|texts| !texts.is_empty() && !unchecked && !helps(texts));
        fault = idle.map(|at| {
            Verdict::fail(format!(
                "{} supports no claim of the reply",
                listed[at].document().unwrap_or("a cited passage")
            ))
        });
    }
    let verdict = fault.unwrap_or_else(|| match unchecked {
        true => Verdict::pass("the cited ids are in order; without their text, support was not checked"),
        false => {
            Verdict::pass(format!("every citation supports its claim; {covered} of {} claims have one", claims.len()))
        }
    });
    if claims.is_empty() || (unchecked && cited_claims.is_empty()) {
        verdict
    } else {
        verdict.with_value(covered as f64 / claims.len() as f64)
    }
}
