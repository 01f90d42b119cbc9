//! How likely a header, a field, a flag or a variable is to hold a key, by its name.

/// From least to most likely. The likelier it is, the more kbeval does about it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum KeyName {
    No,
    /// Its value is masked in saved settings.
    Possible,
    /// Its value is also kept out of Kubernetes objects and saved commands.
    Likely,
    /// A value is also refused in an address or a header, and a variable of this name is hidden in replies.
    Usual,
    /// A value is also refused in a body, where a bare `key` or `token` may as well name a filter.
    Sure,
}

/// What a name is that ends in each word. One that only has the word in it is [`KeyName::Possible`].
const ENDINGS: [(&str, KeyName); 20] = [
    ("apikey", KeyName::Sure),
    ("accesskey", KeyName::Sure),
    ("accesstoken", KeyName::Sure),
    ("authtoken", KeyName::Sure),
    ("apitoken", KeyName::Sure),
    ("secret", KeyName::Sure),
    ("password", KeyName::Sure),
    ("authorization", KeyName::Usual),
    ("key", KeyName::Usual),
    ("token", KeyName::Usual),
    ("cookie", KeyName::Usual),
    ("passwd", KeyName::Likely),
    ("pwd", KeyName::Likely),
    ("auth", KeyName::Likely),
    ("credential", KeyName::Likely),
    ("credentials", KeyName::Likely),
    ("signature", KeyName::Likely),
    ("jwt", KeyName::Likely),
    ("bearer", KeyName::Likely),
    ("passw", KeyName::Possible),
];
/// These are too short to mean anything within a longer name.
const WHOLE_NAMES: [&str; 5] = ["code", "sig", "pass", "sas", "basic"];

pub(crate) fn key_name(name: &str) -> KeyName {
    let name = name.to_lowercase();
    if WHOLE_NAMES.contains(&name.as_str()) {
        return KeyName::Likely;
    }
    let letters = name.replace(['-', '_'], "");
    let by_word = ENDINGS.iter().map(|(word, at_the_end)| {
        if letters.ends_with(word) {
            *at_the_end
        } else if name.contains(word) {
            KeyName::Possible
        } else {
            KeyName::No
        }
    });
    by_word.max().unwrap_or(KeyName::No)
}
