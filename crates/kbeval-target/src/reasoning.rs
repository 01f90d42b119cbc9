//! Telling a model's thinking from its answer.

/// Splits a text into its answer and any thinking in `<think>` tags.
///
/// Some servers drop the opening tag, and a reply that was cut off lacks the closing one.
///
/// ```
/// use kbeval_target::split_reasoning;
/// assert_eq!(split_reasoning("Perhaps 60.</think> 30 days."), ("30 days.".into(), Some("Perhaps 60.".into())));
/// assert_eq!(split_reasoning("<think>It is 30 da"), ("".into(), Some("It is 30 da".into())));
/// ```
pub fn split_reasoning(text: &str) -> (String, Option<String>) {
    const OPEN: &str = "<think>";
    const CLOSE: &str = "</think>";
    if !text.contains(OPEN) && !text.contains(CLOSE) {
        return (text.to_owned(), None);
    }
    let (mut answer, mut thoughts) = (String::new(), Vec::new());
    for piece in text.split_inclusive(CLOSE) {
        let closed = piece.strip_suffix(CLOSE);
        let (said, thought) = match closed.unwrap_or(piece).split_once(OPEN) {
            Some(parts) => parts,
            None => closed.map_or((piece, ""), |thought| ("", thought)),
        };
        answer.push_str(said);
        thoughts.extend(Some(thought.trim()).filter(|thought| !thought.is_empty()));
    }
    (answer.trim().to_owned(), (!thoughts.is_empty()).then(|| thoughts.join("\n")))
}
