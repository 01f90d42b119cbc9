//! A question that takes yes or no, as the statement that yes would make.

const AUXILIARIES: [&str; 17] = [
    "am", "is", "are", "was", "were", "do", "does", "did", "can", "could", "will", "would", "should", "may", "must",
    "has", "have",
];
const PRONOUNS: [&str; 9] = ["i", "we", "you", "he", "she", "it", "they", "there", "this"];

/// "Can I keep my number?" becomes "You can keep your number.", as the assistant would say it.
///
/// Where the subject is a noun, its end cannot be told without a parser. So the verb is left out, which the model
/// reads past: "Are gift cards refundable?" becomes "Gift cards refundable."
pub(super) fn affirmation(question: &str) -> Option<String> {
    let words: Vec<&str> = question.trim_end_matches(['?', '.', ' ']).split_whitespace().collect();
    let is_auxiliary = |at: &usize| AUXILIARIES.contains(&words[*at].to_lowercase().as_str());
    let opens_a_clause = |at: &usize| *at == 0 || words[at - 1].ends_with([',', '.', ':', '!']);
    let verb = (0..words.len().saturating_sub(1)).filter(opens_a_clause).find(is_auxiliary)?;
    let mut clause: Vec<String> = words[verb + 1..].iter().map(|word| turned(word)).collect();
    let auxiliary = match (words[verb].to_lowercase().as_str(), clause[0].as_str()) {
        ("do" | "does", _) => None,
        ("am", _) => Some("are".to_owned()),
        (auxiliary, _) => Some(auxiliary.to_owned()),
    };
    if let Some(auxiliary) = auxiliary.filter(|_| PRONOUNS.contains(&words[verb + 1].to_lowercase().as_str())) {
        clause.insert(1, auxiliary);
    }
    Some(clause.join(" ") + ".")
}

/// A word of the user's, from the assistant's side.
fn turned(word: &str) -> String {
    match word.to_lowercase().as_str() {
        "i" | "me" | "we" | "us" => "you".into(),
        "my" | "our" => "your".into(),
        "you" => "we".into(),
        "your" => "our".into(),
        "any" => "a".into(),
        _ => word.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::affirmation;

    #[test]
    fn a_question_becomes_its_yes() {
        assert_eq!(affirmation("Can I keep my number?").unwrap(), "you can keep your number.");
        assert_eq!(affirmation("Hi, do you ship to Canada?").unwrap(), "we ship to Canada.");
        assert_eq!(affirmation("Is there a fee?").unwrap(), "there is a fee.");
        assert_eq!(affirmation("How long is it?"), None);
    }
}
