//! Telling a model's thinking from its answer.

/// Splits a text into its answer and any thinking in `<think>`, `<thinking>`, `<reasoning>` or `[THINK]` tags.
///
/// Some servers drop the opening tag, and a reply that was cut off lacks the closing one. A tag in backticks is text.
///
/// ```
/// use kbeval_case::split_thinking;
/// assert_eq!(split_thinking("Perhaps 60.</thinking> 30 days."), ("30 days.".into(), Some("Perhaps 60.".into())));
/// assert_eq!(split_thinking("<THINK>It is 30 da"), ("".into(), Some("It is 30 da".into())));
/// ```
pub fn split_thinking(text: &str) -> (String, Option<String>) {
    if next_tag(text).is_none() {
        return (text.to_owned(), None);
    }
    let (mut answer, mut thoughts) = (String::new(), Vec::new());
    let (mut rest, mut is_open) = (text, false);
    while let Some(tag) = next_tag(rest) {
        let before = &rest[..tag.start];
        if is_open || tag.closes {
            thoughts.push(before.trim());
        } else {
            answer.push_str(before);
        }
        is_open = !tag.closes;
        rest = &rest[tag.end..];
    }
    if is_open {
        thoughts.push(rest.trim());
    } else {
        answer.push_str(rest);
    }
    thoughts.retain(|thought| !thought.is_empty());
    (answer.trim().to_owned(), (!thoughts.is_empty()).then(|| thoughts.join("\n")))
}

/// Where the answer begins, after any thinking and blank space; `None` if the text has no answer.
#[doc(hidden)]
pub fn answer_start(text: &str) -> Option<usize> {
    let (mut start, mut is_open) = (0, false);
    loop {
        let tag = next_tag(&text[start..]);
        let part = &text[start..tag.as_ref().map_or(text.len(), |tag| start + tag.start)];
        let is_thought = is_open || tag.as_ref().is_some_and(|tag| tag.closes);
        if !is_thought && !part.trim().is_empty() {
            return Some(start + part.len() - part.trim_start().len());
        }
        let tag = tag?;
        (start, is_open) = (start + tag.end, !tag.closes);
    }
}

const TAGS: [&str; 8] =
    ["<think>", "</think>", "<thinking>", "</thinking>", "<reasoning>", "</reasoning>", "[think]", "[/think]"];

pub(crate) struct Tag {
    start: usize,
    end: usize,
    closes: bool,
}

pub(crate) fn next_tag(text: &str) -> Option<Tag> {
    text.match_indices(['<', '[']).find_map(|(start, _)| {
        let is_here =
            |tag: &&str| text.get(start..start + tag.len()).is_some_and(|here| here.eq_ignore_ascii_case(tag));
        let tag = TAGS.into_iter().find(is_here)?;
        let end = start + tag.len();
        let is_quoted = text[..start].ends_with('`') && text[end..].starts_with('`');
        let is_link = tag.starts_with('[') && text[end..].starts_with('(');
        (!is_quoted && !is_link).then(|| Tag { start, end, closes: tag.contains('/') })
    })
}
