//! Which cases a tolerance that nobody chose for them may be given to.

use kbeval_case::Case;

/// Words that make the number after them a name.
const NAMING: [&str; 16] = [
    "error",
    "code",
    "status",
    "extension",
    "ext",
    "phone",
    "room",
    "floor",
    "port",
    "version",
    "form",
    "section",
    "article",
    "number",
    "no",
    "id",
];

/// Whether its answer key has figures, and all are amounts. A year or a code that is nearly right is wrong.
pub(crate) fn has_only_amounts(case: &Case) -> bool {
    let asks_for_a_name =
        words(&case.question).iter().any(|word| word != "number" && word != "no" && NAMING.contains(&&**word));
    let mut has_figure = false;
    for words in case.answers.iter().chain(&case.required_facts).map(|text| words(text)) {
        for (at, word) in words.iter().enumerate().filter(|(_, word)| word.contains(char::is_numeric)) {
            has_figure = true;
            let is_bare = word.bytes().all(|byte| byte.is_ascii_digit());
            let is_year = is_bare && word.parse().is_ok_and(|number: u32| (1900..=2100).contains(&number));
            let is_named =
                if at == 0 { words.len() == 1 && asks_for_a_name } else { NAMING.contains(&&*words[at - 1]) };
            let is_coded = word.starts_with(|c: char| c.is_alphabetic() || c == '#') && !word.contains(['$', '€', '£']);
            if is_year || is_coded || (is_bare && (is_named || (word.len() > 1 && word.starts_with('0')))) {
                return false;
            }
        }
    }
    has_figure
}

fn words(text: &str) -> Vec<String> {
    let bare = |word: &str| word.trim_matches(['.', ',', ':', ';', '?', '!', '(', ')', '"']).to_lowercase();
    text.split_whitespace().map(bare).collect()
}
