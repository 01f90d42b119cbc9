//! `word_limit`: the reply, label included, is short enough.

use kbeval_case::WordCounting;
use unicode_segmentation::UnicodeSegmentation;

use crate::Verdict;
use crate::exchange::Exchange;

pub(super) fn check(exchange: &Exchange<'_>) -> Verdict {
    let (text, limit) = (&exchange.reply.text, exchange.contract.word_limit.unwrap_or(usize::MAX));
    let words = match exchange.contract.word_counting {
        WordCounting::Unicode => text.unicode_words().count(),
        _ => text.split_whitespace().count(),
    };
    Verdict::pass_if(words <= limit, format!("{words} of at most {limit} words"))
}
