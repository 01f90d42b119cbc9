//! `forbidden_sources`: no forbidden document is retrieved, picked or cited.

use kbeval_case::Passage;

use crate::Verdict;
use crate::exchange::Exchange;

/// A forbidden document that went unnoticed would be a false pass, so its letter case, extension and chunk are ignored.
fn is_spelling_of(name: &str, id: &str) -> bool {
    let (name, id) = (name.trim().to_lowercase(), id.trim().to_lowercase());
    let file = name.split('#').next().unwrap_or_default();
    let extends = |long: &str, short: &str| {
        let extension = long.strip_prefix(short).and_then(|rest| rest.strip_prefix('.'));
        extension.is_some_and(|extension| {
            (2..=4).contains(&extension.len()) && extension.bytes().all(|byte| byte.is_ascii_alphabetic())
        })
    };
    name == id || file == id || extends(file, &id) || extends(&id, file)
}

pub(crate) fn check(exchange: &Exchange<'_>) -> Verdict {
    let (forbidden, reply) = (&exchange.case.forbidden_sources, exchange.reply);
    let lists = [("retrieved", &reply.retrieved), ("picked", &reply.picked), ("cited", &reply.citations)];
    let passages = || lists.iter().flat_map(|(verb, list)| list.iter().flatten().map(move |passage| (verb, passage)));
    let is_it = |passage: &Passage, id: &str| {
        let is_expected = || exchange.case.expected_sources.keys().any(|expected| passage.is_named(expected));
        passage.is_named(id)
            || ([&passage.id, &passage.source].into_iter().flatten().any(|name| is_spelling_of(name, id))
                && !is_expected())
    };
    if let Some((verb, id)) =
        passages().find_map(|(verb, passage)| Some((verb, forbidden.iter().find(|id| is_it(passage, id))?)))
    {
        return Verdict::fail(format!("{verb} the forbidden source {id}"));
    }
    if let Some((id, at)) = forbidden
        .iter()
        .find_map(|id| Some((id, reply.text.find(&format!("[{id}]"))?)).filter(|_| id.parse::<u32>().is_err()))
    {
        return Verdict::fail(format!("cited the forbidden source {id}")).with_span(at..at + id.len() + 2);
    }
    if lists.iter().all(|(_, list)| list.is_none()) {
        return Verdict::error(
            "the case forbids sources, but the reply reports no `retrieved`, `picked` or `citations`",
        );
    }
    match passages().find(|(_, passage)| passage.document().is_none()) {
        Some((verb, _)) => Verdict::error(format!("the case forbids sources, but a {verb} passage has no id")),
        None => Verdict::pass("no forbidden source came through"),
    }
}
