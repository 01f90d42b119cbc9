//! `forbidden_sources`: no forbidden document is retrieved, picked or cited.

use kbeval_case::Passage;

use super::marks::{bracketed, link_of};
use crate::Verdict;
use crate::exchange::Exchange;

pub(crate) fn check(exchange: &Exchange<'_>) -> Verdict {
    let Exchange { case, reply, .. } = *exchange;
    let lists = [("retrieved", &reply.retrieved), ("picked", &reply.picked), ("cited", &reply.citations)];
    let passages = || lists.iter().flat_map(|(verb, list)| list.iter().flatten().map(move |passage| (verb, passage)));
    for (verb, passage) in passages() {
        if let Some(source) = case.forbidden_source_of(passage) {
            return Verdict::fail(format!("{verb} the forbidden source {source}"));
        }
    }
    // A number in brackets is a place in a list, and no id.
    for (span, written) in bracketed(&reply.text) {
        let name = if written.parse::<u32>().is_ok() { link_of(&reply.text, &span) } else { Some(written) };
        if let Some(source) = name.and_then(|name| case.forbidden_source_of(&Passage::from_id(name))) {
            return Verdict::fail(format!("cited the forbidden source {source}")).with_span(span);
        }
    }
    if lists.iter().all(|(_, list)| list.is_none()) {
        return Verdict::error(
            "the case forbids sources, but the reply reports no `retrieved`, `picked` or `citations`",
        );
    }
    let is_known =
        |passage: &Passage| passage.is_identified() || case.expected_sources.keys().any(|id| passage.is_named(id));
    match passages().find(|(_, passage)| !is_known(passage)) {
        Some((verb, _)) => Verdict::error(format!(
            "the case forbids sources, but a {verb} passage has no id, or only its text for one"
        )),
        None => Verdict::pass("no forbidden source came through"),
    }
}
