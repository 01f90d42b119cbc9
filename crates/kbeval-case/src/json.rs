//! JSON as Python and JavaScript write it.

use serde::de::DeserializeOwned;

/// Reads JSON, and what is often written as such: `NaN` and `Infinity` as null, and half an emoji as U+FFFD.
///
/// ```
/// let read: serde_json::Value = kbeval_case::parse_json(br#"[NaN, -Infinity, "NaN \ud83d"]"#)?;
/// assert_eq!(read, serde_json::json!([null, null, "NaN \u{fffd}"]));
/// # Ok::<(), serde_json::Error>(())
/// ```
pub fn parse_json<T: DeserializeOwned>(json: &[u8]) -> serde_json::Result<T> {
    match serde_json::from_slice(json) {
        Err(error) if error.is_syntax() => serde_json::from_slice(&standard_json(json)),
        read => read,
    }
}

/// `json` with what [`parse_json`] forgives put right. serde_json has no option for either.
pub fn standard_json(mut json: &[u8]) -> Vec<u8> {
    const NOT_NUMBERS: [&[u8]; 3] = [b"NaN", b"Infinity", b"-Infinity"];
    let mut standard = Vec::with_capacity(json.len());
    let mut in_string = false;
    while let Some(first) = json.first() {
        let (length, replacement): (usize, Option<&[u8]>) = match (in_string, first) {
            (true, b'\\') => match (code_unit(json), json.get(6..).and_then(code_unit)) {
                (Some(0xd800..=0xdbff), Some(0xdc00..=0xdfff)) => (12, None),
                (Some(0xd800..=0xdfff), _) => (6, Some(br"\ufffd")),
                _ => (json.len().min(2), None),
            },
            (false, b'N' | b'I' | b'-') => match NOT_NUMBERS.iter().find(|word| json.starts_with(word)) {
                Some(word) => (word.len(), Some(b"null")),
                None => (1, None),
            },
            _ => (1, None),
        };
        in_string ^= *first == b'"';
        standard.extend(replacement.unwrap_or(&json[..length]));
        json = &json[length..];
    }
    standard
}

fn code_unit(json: &[u8]) -> Option<u16> {
    u16::from_str_radix(str::from_utf8(json.strip_prefix(br"\u")?.get(..4)?).ok()?, 16).ok()
}
