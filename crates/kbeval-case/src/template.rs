//! `{name}` placeholders.

use std::borrow::Cow;

use crate::{Case, Turn};

pub(crate) const PLACEHOLDERS: [&str; 4] = ["question", "context", "history", "role"];

/// Replaces each `{name}` for which `value` gives a text, and leaves every other brace alone.
///
/// It makes one pass, so braces inside a value stay text.
///
/// ```
/// let filled = kbeval_case::fill_template("{a} {b} {}", |name| (name == "a").then_some("{b}"));
/// assert_eq!(filled, "{b} {b} {}");
/// ```
pub fn fill_template<T: AsRef<str>>(template: &str, mut value: impl FnMut(&str) -> Option<T>) -> String {
    let mut pieces = template.split('{');
    let mut filled = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let placeholder = piece.split_once('}').filter(|(name, _)| is_name(name));
        match placeholder.and_then(|(name, rest)| Some((value(name)?, rest))) {
            Some((text, rest)) => filled.extend([text.as_ref(), rest]),
            None => filled.extend(["{", piece]),
        }
    }
    filled
}

fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '.'))
}

/// Fills a prompt template, leaving out each paragraph whose placeholders are all empty.
pub(crate) fn prompt(template: &str, case: &Case) -> String {
    let paragraphs = template.split("\n\n").filter_map(|paragraph| {
        let (mut placeholders, mut filled) = (0, 0);
        let text = fill_template(paragraph, |name| {
            let text = part(name, case)?;
            placeholders += 1;
            filled += usize::from(!text.is_empty());
            Some(text)
        });
        (placeholders == 0 || filled > 0).then_some(text)
    });
    paragraphs.collect::<Vec<_>>().join("\n\n")
}

fn part<'a>(name: &str, case: &'a Case) -> Option<Cow<'a, str>> {
    let lines = |lines: Vec<String>| Cow::Owned(lines.join("\n"));
    Some(match name {
        "question" => Cow::Borrowed(&case.question),
        "role" => Cow::Borrowed(case.role.as_deref().unwrap_or_default()),
        "history" => Cow::Owned(Turn::transcript(&case.history)),
        "context" => {
            let line = |passage: &crate::Passage| match &passage.id {
                Some(id) => format!("[{id}] {}", passage.text),
                None => passage.text.clone(),
            };
            lines(case.context.iter().map(line).collect())
        }
        _ => return None,
    })
}
