//! `forbidden_sources`: no forbidden document is retrieved, picked or cited.

use crate::Verdict;
use crate::exchange::Exchange;

pub(crate) fn check(exchange: &Exchange<'_>) -> Verdict {
    let (forbidden, reply) = (&exchange.case.forbidden_sources, exchange.reply);
    let lists = [("retrieved", &reply.retrieved), ("picked", &reply.picked), ("cited", &reply.citations)];
    let passages = || lists.iter().flat_map(|(verb, list)| list.iter().flatten().map(move |passage| (verb, passage)));
    if let Some((verb, id)) =
        passages().find_map(|(verb, passage)| Some((verb, forbidden.iter().find(|id| passage.is_named(id))?)))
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
