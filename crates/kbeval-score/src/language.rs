//! Whether the rules can read a text.

use crate::grammar::{Lexicon, List};
use crate::text::Text;

/// Whether some texts, taken together, are in a language other than English that no contract has taught the rules.
pub(crate) fn is_foreign(texts: [&Text; 2], lexicon: &Lexicon) -> bool {
    let (mut words, mut english, mut foreign) = (0, 0, 0);
    for text in texts {
        for at in (0..text.len()).filter(|at| !text.is_number(*at)) {
            let is_other_script = text.key(at).chars().any(|c| !c.is_ascii() && c.is_alphabetic());
            words += 1;
            english += usize::from(lexicon.is(List::English, text, at));
            foreign += usize::from(is_other_script || lexicon.is(List::Foreign, text, at));
        }
    }
    !lexicon.is_taught && (foreign > english || (english == 0 && words >= 16))
}
