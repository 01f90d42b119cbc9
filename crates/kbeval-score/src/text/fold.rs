//! Case, Unicode forms and invisible characters, folded away one character at a time.

use unicode_normalization::char::decompose_compatible;

/// A folded character and the bytes of the original that it came from.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Folded {
    pub(crate) c: char,
    pub(crate) start: u32,
    pub(crate) end: u32,
    pub(crate) capital: bool,
}

/// Offsets are 32 bits wide and folding can lengthen a text, so no more than this is read.
const MOST_BYTES: usize = 1 << 27;

pub(crate) fn fold(text: &str) -> Vec<Folded> {
    let mut folded: Vec<Folded> = Vec::with_capacity(text.len().min(MOST_BYTES));
    for (start, c) in text.char_indices().take_while(|(start, _)| *start < MOST_BYTES) {
        let (start, end) = (start as u32, (start + c.len_utf8()) as u32);
        if c.is_ascii() {
            folded.push(Folded { c: c.to_ascii_lowercase(), start, end, capital: c.is_ascii_uppercase() });
            continue;
        }
        let capital = c.is_uppercase();
        let mut push = |c: char| match folded.last_mut() {
            // Accents on Latin letters go; other scripts' marks carry meaning and stay.
            Some(last) if matches!(c, '\u{300}'..='\u{36f}') && last.c.is_ascii_alphabetic() => last.end = end,
            _ => folded.push(Folded { c, start, end, capital }),
        };
        if is_invisible(c) {
            continue;
        }
        // A footnote mark or a fraction sign is no further digit of the number before it.
        if matches!(c, '²' | '³' | '¹' | '¼'..='¾' | '\u{2070}'..='\u{2079}' | '\u{2150}'..='\u{215e}') {
            push('_');
        }
        decompose_compatible(c, |part| {
            for lower in part.to_lowercase() {
                match lower {
                    '‘' | '’' | 'ʼ' | '′' => push('\''),
                    '\u{2010}'..='\u{2013}' | '−' => push('-'),
                    '\u{2028}' | '\u{2029}' | '\u{85}' => push('\n'),
                    '⁄' => push('/'),
                    'ß' => "ss".chars().for_each(&mut push),
                    'æ' => "ae".chars().for_each(&mut push),
                    'ς' => push('σ'),
                    'ı' => push('i'),
                    'ø' => push('o'),
                    'ł' => push('l'),
                    other => push(other),
                }
            }
        });
    }
    folded
}

/// Unicode's default-ignorable code points, which draw nothing.
fn is_invisible(c: char) -> bool {
    matches!(c,
        '\u{ad}' | '\u{34f}' | '\u{61c}' | '\u{115f}' | '\u{1160}' | '\u{17b4}' | '\u{17b5}' | '\u{180b}'..='\u{180f}'
        | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{206f}' | '\u{3164}'
        | '\u{fe00}'..='\u{fe0f}' | '\u{feff}' | '\u{ffa0}' | '\u{e0000}'..='\u{e0fff}')
}
