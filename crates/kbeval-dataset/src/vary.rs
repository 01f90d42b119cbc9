//! The same question as people really type it.

use kbeval_case::Case;
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

use crate::subset::digest;

const INFORMAL: [(&str, &str); 14] = [
    ("what is", "whats"),
    ("how do i", "how do you"),
    ("can you", "can u"),
    ("could you", "can u"),
    ("please", "pls"),
    ("do not", "dont"),
    ("does not", "doesnt"),
    ("cannot", "cant"),
    ("i am", "im"),
    ("i would like to", "i wanna"),
    ("i want to", "i wanna"),
    ("information", "info"),
    ("because", "cause"),
    ("your", "ur"),
];
const OPENERS: [&str; 5] = ["hey, ", "quick q: ", "ok so ", "hi there, ", "just wondering, "];
const KEYBOARD: [&str; 3] = ["qwertyuiop", "asdfghjkl", "zxcvbnm"];

/// Up to three rewordings of a case: with a typo, in other casing, and informal. Each is tagged with its kind.
///
/// They keep the answer key, and join the original's unit through `group`, so they narrow no interval.
pub fn vary(case: &Case, seed: u64) -> Vec<Case> {
    let mut random = ChaCha8Rng::seed_from_u64(digest([&*seed.to_string(), &case.id]));
    let mut below = |end: usize| (random.next_u64() % end as u64) as usize;
    let (lower, upper) = (case.question.to_lowercase(), case.question.to_uppercase());
    let casing = if below(2) == 0 && lower != case.question { lower } else { upper };
    let informal = OPENERS[below(OPENERS.len())].to_owned() + &informal(&case.question);
    let reworded = [("typo", typo(&case.question, &mut below)), ("casing", Some(casing)), ("informal", Some(informal))];
    let variant = |(kind, question): (&str, Option<String>)| {
        let mut variant = case.clone();
        variant.question = question.filter(|question| *question != case.question)?;
        (variant.id, variant.group) = (format!("{}~{kind}", case.id), Some(case.unit().into()));
        variant.tags.push(kind.into());
        Some(variant)
    };
    reworded.into_iter().filter_map(variant).collect()
}

/// A slip inside one long, lower-case word. Names, codes and numbers are spared, as a slip there changes the question.
fn typo(question: &str, below: &mut impl FnMut(usize) -> usize) -> Option<String> {
    let mut words: Vec<String> = question.split(' ').map(String::from).collect();
    let letters = |word: &str| word.trim_end_matches(['?', '.', ',', '!']).len();
    let mut open: Vec<&mut String> = words
        .iter_mut()
        .filter(|word| letters(word) >= 4 && word.bytes().take(letters(word)).all(|byte| byte.is_ascii_lowercase()))
        .collect();
    open.sort_by_key(|word| std::cmp::Reverse(word.len()));
    let word = open.swap_remove(Some(open.len().min(3)).filter(|count| *count > 0).map(&mut *below)?);
    let at = 1 + below(letters(word) - 2);
    let (this, next) = (char::from(word.as_bytes()[at]), char::from(word.as_bytes()[at + 1]));
    let beside = KEYBOARD.iter().find_map(|row| row.chars().nth(row.find(this)?.checked_sub(1).unwrap_or(1)))?;
    let slip = match below(4) {
        0 if this != next => format!("{next}{this}"),
        1 => format!("{beside}{next}"),
        2 => next.into(),
        _ => format!("{this}{this}{next}"),
    };
    word.replace_range(at..at + 2, &slip);
    Some(words.join(" "))
}

fn informal(question: &str) -> String {
    let padded = format!(" {} ", question.trim_end_matches(['?', '.', ' ']).to_lowercase());
    INFORMAL
        .iter()
        .fold(padded, |text, (formal, casual)| text.replace(&format!(" {formal} "), &format!(" {casual} ")))
        .trim()
        .into()
}

/// Each case, followed by those derived from it that the set does not have yet.
pub fn with_derived(cases: Vec<Case>, derive: impl Fn(&Case) -> Vec<Case>) -> Vec<Case> {
    let ids: std::collections::HashSet<String> = cases.iter().map(|case| case.id.clone()).collect();
    let mut all = Vec::new();
    for case in cases {
        // A copy of a later turn would be a second next turn.
        let derived = if case.follows.is_some() { Vec::new() } else { derive(&case) };
        all.push(case);
        all.extend(derived.into_iter().filter(|derived| !ids.contains(&derived.id)));
    }
    all
}
