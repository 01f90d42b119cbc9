//! Telling a model's thinking from its answer.

/// Splits a text into its answer and any thinking in `<think>` or `<thinking>` tags.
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

pub(crate) struct Tag {
    start: usize,
    end: usize,
    closes: bool,
}

pub(crate) fn next_tag(text: &str) -> Option<Tag> {
    text.match_indices('<').find_map(|(start, _)| {
        let is_here =
            |tag: &&str| text.get(start..start + tag.len()).is_some_and(|here| here.eq_ignore_ascii_case(tag));
        let tag = ["<think>", "<thinking>", "</think>", "</thinking>"].into_iter().find(is_here)?;
        let end = start + tag.len();
        let is_quoted = text[..start].ends_with('`') && text[end..].starts_with('`');
        (!is_quoted).then(|| Tag { start, end, closes: tag.starts_with("</") })
    })
}
