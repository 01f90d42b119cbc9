//! Matching compiled patterns.
//!
//! A match is tracked as a bit set of the offsets at which it may end, so nothing backtracks. It spans at most 63
//! tokens, which keeps a scan linear in the length of the text.

use crate::text::{Gap, Text};

/// A set of symbols.
#[derive(Debug, Clone, Default)]
pub(super) struct Symbols(Vec<u64>);

impl Symbols {
    pub(super) fn contains(&self, symbol: u32) -> bool {
        self.0.get(symbol as usize / 64).is_some_and(|bits| bits >> (symbol % 64) & 1 == 1)
    }

    pub(super) fn insert(&mut self, symbol: u32) {
        self.0.resize(self.0.len().max(symbol as usize / 64 + 1), 0);
        self.0[symbol as usize / 64] |= 1 << (symbol % 64);
    }

    /// The set folded into 128 bits, as [`Text::sketch`] is.
    pub(super) fn sketch(&self) -> u128 {
        (0..).zip(&self.0).fold(0, |sketch, (index, bits)| sketch | u128::from(*bits) << (index % 2 * 64))
    }

    pub(super) fn add(&mut self, other: &Self) {
        self.0.resize(self.0.len().max(other.0.len()), 0);
        self.0.iter_mut().zip(&other.0).for_each(|(bits, more)| *bits |= more);
    }
}

/// Alternatives: single words, and longer patterns.
#[derive(Debug, Clone, Default)]
pub(super) struct Choice {
    pub(super) words: Symbols,
    pub(super) patterns: Vec<Pattern>,
    /// Every symbol with which a match can start.
    pub(super) first: Symbols,
}

#[derive(Debug, Clone)]
pub(super) struct Pattern {
    pub(super) elements: Vec<Element>,
    /// A sketch of the words for each later step that must match. A text that lacks one need not be searched.
    pub(super) needs: Vec<u128>,
    pub(super) first: Symbols,
}

/// One step of a pattern. A number is an index among the choices.
#[derive(Debug, Clone, Copy)]
pub(super) enum Element {
    One(usize),
    Optional(usize),
    NotBefore(usize),
    NotAfter(usize),
    /// Up to this many tokens, stopping at a gap of this strength.
    Skip(usize, Gap),
    /// The start or end of a sentence, clause or comma-separated part.
    Edge,
}

pub(super) struct Matching<'a> {
    pub(super) choices: &'a [Choice],
    pub(super) text: &'a Text,
    pub(super) start: usize,
}

fn offsets(mut set: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let offset = (set != 0).then(|| set.trailing_zeros() as usize)?;
        set &= set - 1;
        Some(offset)
    })
}

impl Matching<'_> {
    /// Where a choice can end if it starts at `offset`. Unless `free`, it may not start a new clause.
    pub(super) fn choice(&self, index: usize, offset: usize, free: bool) -> u64 {
        let choice = &self.choices[index];
        let Some(token) = self.text.tokens.get(self.start + offset) else { return 0 };
        if offset >= 63 || !choice.first.contains(token.symbol) || (!free && token.gap >= Gap::Dash) {
            return 0;
        }
        let fitting = choice.patterns.iter().filter(|pattern| {
            pattern.first.contains(token.symbol) && pattern.needs.iter().all(|words| words & self.text.sketch != 0)
        });
        let word = u64::from(choice.words.contains(token.symbol)) << (offset + 1);
        fitting.fold(word, |ends, pattern| ends | self.pattern(pattern, offset))
    }

    fn pattern(&self, pattern: &Pattern, from: usize) -> u64 {
        let mut ends = 1 << from;
        let mut crossing = false;
        for element in &pattern.elements {
            let mut next = 0;
            for offset in offsets(ends) {
                let (at, here) = (self.start + offset, 1 << offset);
                let free = offset == from || (crossing && self.text.gap(at) < Gap::Sentence);
                let keep_if = |holds: bool| if holds { here } else { 0 };
                next |= match *element {
                    Element::One(choice) => self.choice(choice, offset, free),
                    Element::Optional(choice) => here | self.choice(choice, offset, free),
                    Element::NotBefore(choice) => keep_if(self.choice(choice, offset, free) == 0),
                    Element::NotAfter(choice) => {
                        let adjacent = at > 0 && self.text.gap(at) < Gap::Comma;
                        keep_if(!(adjacent && self.choices[choice].words.contains(self.text.tokens[at - 1].symbol)))
                    }
                    Element::Skip(most, stop) => {
                        let count = (0..most.min(63 - offset)).take_while(|i| self.text.gap(at + i) < stop).count();
                        u64::MAX >> (63 - count) << offset
                    }
                    Element::Edge => keep_if(self.text.gap(at) >= Gap::Comma),
                };
            }
            if next == 0 {
                return 0;
            }
            ends = next;
            crossing = matches!(element, Element::Skip(_, Gap::Sentence));
        }
        ends
    }
}
