//! Citation marks in a reply's text.

use std::ops::Range;
use std::sync::LazyLock;

use kbeval_case::{Case, Passage, Reply};
use regex::Regex;

/// A citation in the text, such as `[2]`, `[doc2]`, `[ID:1]`, `[refund-policy]`, `[[3]](link)` or `【4:0†refunds.pdf】`.
pub(super) struct Mark<'a> {
    pub(super) span: Range<usize>,
    pub(super) written: &'a str,
    /// The id that it stands for; `None` for a passage without one, and for a mark that points at nothing.
    pub(super) id: Option<&'a str>,
    pub(super) passage: Option<&'a Passage>,
}

/// Each item that stands in square brackets, and each file that a mark of OpenAI's file search names, with the mark's span.
pub(super) fn bracketed(text: &str) -> impl Iterator<Item = (Range<usize>, &str)> {
    static MARKS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\[\^?([^\[\]\n]+?)\^?\]|【[\d:]*†([^】\n]+)】").expect("a valid pattern"));
    MARKS.captures_iter(text).flat_map(|found| {
        let span = found.get_match().range();
        let items = found.get(1).into_iter().flat_map(|inside| inside.as_str().split([',', ';']));
        let file = found.get(2).map(|file| file.as_str()).filter(|file| *file != "source");
        items.chain(file).map(move |item| (span.clone(), item.trim()))
    })
}

/// Where a mark such as Onyx's `[[3]](link)` leads. `span` is that of its inner brackets.
pub(super) fn link_of<'a>(text: &'a str, span: &Range<usize>) -> Option<&'a str> {
    let rest = text[span.end..].strip_prefix("](").filter(|_| text[..span.start].ends_with('['))?;
    Some(rest.split_once(')')?.0)
}

/// Which list a numbered mark counts in, and its place there from 0.
enum Numbered {
    /// `[1]`: the first of what the reply lists as cited, or else of what it was shown.
    Cited(Option<usize>),
    /// Azure's `[doc1]` and RAGFlow's `[ID:0]`: the first of what the model was shown.
    Retrieved(Option<usize>),
}

fn numbered(written: &str) -> Option<Numbered> {
    let number = |digits: &str| digits.trim().parse::<usize>().ok().filter(|number| *number < 1000);
    let after = |prefix: &str| {
        let (start, rest) = written.split_at_checked(prefix.len())?;
        number(rest).filter(|_| start.eq_ignore_ascii_case(prefix))
    };
    if let Some(from_one) = after("doc") {
        return Some(Numbered::Retrieved(from_one.checked_sub(1)));
    }
    if let Some(from_zero) = after("id:") {
        return Some(Numbered::Retrieved(Some(from_zero)));
    }
    Some(Numbered::Cited(number(written)?.checked_sub(1)))
}

fn looks_like_an_id(written: &str) -> bool {
    !written.contains(' ')
        && written.contains(char::is_alphabetic)
        && written.contains(|c: char| c.is_ascii_digit() || matches!(c, '-' | '_'))
}

pub(super) fn marks<'a>(case: &'a Case, reply: &'a Reply) -> impl Iterator<Item = Mark<'a>> {
    let (cited, picked, retrieved) = (reply.citations.as_deref(), reply.picked.as_deref(), reply.retrieved.as_deref());
    let context = Some(&case.context[..]);
    let first_of = |lists: [Option<&'a [Passage]>; 4]| {
        lists.into_iter().flatten().find(|list| !list.is_empty()).unwrap_or_default()
    };
    let known = move || reply.evidence(case).chain(cited.unwrap_or_default());
    let mut linked: Vec<&str> = Vec::new();
    bracketed(&reply.text).filter_map(move |(span, written)| {
        let mark = |id, passage| Some(Mark { span: span.clone(), written, id, passage });
        // Its number is the server's own. The list of what was cited has each document once, as it was first cited.
        if let Some(link) = link_of(&reply.text, &span) {
            if !linked.contains(&written) {
                linked.push(written);
            }
            let in_order = || cited?.get(linked.iter().position(|number| *number == written)?);
            if let Some(passage) = known().find(|passage| passage.is_from(link)).or_else(in_order) {
                return mark(passage.id.as_deref().or(passage.document()), Some(passage));
            }
        }
        if let Some(passage) = known().find(|passage| passage.is_named(written)) {
            return mark(Some(written), Some(passage));
        }
        let (list, place) = match numbered(written) {
            Some(Numbered::Cited(place)) => (first_of([cited, context, picked, retrieved]), place),
            Some(Numbered::Retrieved(place)) => (first_of([picked, retrieved, context, cited]), place),
            None => {
                let is_link = reply.text[span.end..].starts_with('(');
                let names_a_file = reply.text[span.start..].starts_with('【');
                return match known().find(|passage| passage.is_from(written)) {
                    Some(passage) => mark(Some(written), Some(passage)),
                    None if names_a_file || (looks_like_an_id(written) && !is_link) => mark(Some(written), None),
                    None => None,
                };
            }
        };
        let passage = place.and_then(|place| list.get(place));
        mark(passage.and_then(|passage| passage.id.as_deref().or(passage.document())), passage)
    })
}
