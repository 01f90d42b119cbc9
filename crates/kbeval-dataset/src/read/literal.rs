//! Lists and objects in a cell, as JSON or as Python prints them.

use serde_json::Value;

/// `None` when the text is no list or object.
pub(super) fn read(text: &str) -> Option<Value> {
    if !text.starts_with(['[', '{']) {
        return None;
    }
    serde_json::from_str(text).ok().or_else(|| serde_json::from_str(&python_to_json(text)?).ok())
}

fn python_to_json(text: &str) -> Option<String> {
    let (mut json, mut chars) = (String::new(), text.chars().peekable());
    while let Some(c) = chars.next() {
        match c {
            '\'' | '"' => {
                // NumPy prints its arrays without commas.
                json.extend(json.ends_with('"').then_some(','));
                json += &Value::from(string(&mut chars, c)?).to_string();
            }
            'A'..='Z' => {
                let word: String =
                    [c].into_iter().chain(std::iter::from_fn(|| chars.next_if(char::is_ascii_alphabetic))).collect();
                json += [("True", "true"), ("False", "false"), ("None", "null")]
                    .iter()
                    .find(|(python, _)| *python == word)?
                    .1;
            }
            ']' | '}' => json = format!("{}{c}", json.trim_end_matches(',')),
            _ if c.is_whitespace() => json.extend(json.ends_with(|c: char| c.is_ascii_digit()).then_some(' ')),
            _ => json.push(c),
        }
    }
    Some(json)
}

/// The rest of a string that `quote` opened.
fn string(chars: &mut impl Iterator<Item = char>, quote: char) -> Option<String> {
    let mut text = String::new();
    loop {
        let c = match chars.next()? {
            c if c == quote => return Some(text),
            '\\' => match chars.next()? {
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                c @ ('\\' | '\'' | '"') => c,
                kind @ ('x' | 'u' | 'U') => {
                    let digits = match kind {
                        'x' => 2,
                        'u' => 4,
                        _ => 8,
                    };
                    char::from_u32(u32::from_str_radix(&chars.take(digits).collect::<String>(), 16).ok()?)?
                }
                other => {
                    text.push('\\');
                    other
                }
            },
            c => c,
        };
        text.push(c);
    }
}
