//! Telling a model's thinking from its answer.

/// Splits a text into its answer and any thinking in `<think>` or `<thinking>` tags.
///
/// Some servers drop the opening tag, and a reply that was cut off lacks the closing one.
///
/// ```
/// use kbeval_target::split_reasoning;
/// assert_eq!(split_reasoning("Perhaps 60.</think> 30 days."), ("30 days.".into(), Some("Perhaps 60.".into())));
/// assert_eq!(split_reasoning("<think>It is 30 da"), ("".into(), Some("It is 30 da".into())));
/// ```
pub fn split_reasoning(text: &str) -> (String, Option<String>) {
    kbeval_case::split_thinking(text)
}
