//! The other ways in which flexible matching lets a value be written.

use super::{Finder, Found, Withheld, is_statement};
use crate::grammar::List;
use crate::support::stem;
use crate::text::{Gap, Text, Tokens, same_word};

/// Rewordings are looked for only of values up to this many tokens, which keeps the search linear in the reply.
pub(super) const LONGEST: usize = 80;

/// A reference answer without an aside that a reply need not repeat: "Venice (Italy)", "Ann, who joined in May".
pub(super) fn without_remark(value: &str) -> Option<String> {
    let bracketed = || {
        let (before, rest) = value.split_once(" (")?;
        Some(format!("{before}{}", rest.split_once(')')?.1))
    };
    bracketed()
        .or_else(|| [", who ", ", which "].iter().find_map(|opening| Some(value.split_once(opening)?.0.to_owned())))
}

/// Whether two words have changed places around a third, as in "paid daily" for "daily, and paid monthly".
fn is_turned_round(places: &[Option<usize>]) -> bool {
    let is_pivot = |(at, middle): (usize, &Option<usize>)| {
        places[..at].iter().any(|before| before > middle) && places[at + 1..].iter().any(|after| after < middle)
    };
    places.iter().enumerate().any(is_pivot)
}

impl Finder<'_> {
    pub(super) fn find_variant(&self, phrase: &Text) -> Found {
        if phrase.is_empty() || phrase.len() > LONGEST {
            return Found::Absent;
        }
        let question = self.question;
        let mut start = 0;
        while let Some(lead) = self
            .lexicon()
            .at(List::LeadIn, phrase, start)
            .filter(|lead| lead.end < phrase.len() && phrase.gap(lead.end) >= Gap::Space)
        {
            start = lead.end;
        }
        let core = start..phrase.len();
        let attempts: [&dyn Fn() -> Found; 6] = [
            &|| self.judge(self.occurrences_of_part(phrase, core.clone()), false),
            &|| self.bounded(phrase),
            &|| self.list(phrase, core.clone()),
            &|| self.name(phrase, core.clone(), question),
            &|| self.reworded(phrase, core.clone(), question),
            &|| self.shortened(phrase, core.clone(), question),
        ];
        match attempts.iter().map(|attempt| attempt()).find(|found| *found != Found::Absent) {
            Some(Found::Stated { tokens, .. }) if self.says_otherwise(phrase, &tokens) => {
                Found::Withheld(tokens, Withheld::Denied)
            }
            found => found.unwrap_or(Found::Absent),
        }
    }

    /// The same bound in other words: "a minimum of 30 days" for "at least 30 days".
    fn bounded(&self, phrase: &Text) -> Found {
        let lexicon = self.lexicon();
        let bound =
            [List::Floor, List::Ceiling].into_iter().find_map(|side| Some((side, lexicon.at(side, phrase, 0)?.end)));
        let Some((side, start)) = bound.filter(|(_, start)| *start < phrase.len()) else { return Found::Absent };
        let has_bound = |tokens: &Tokens| lexicon.ends_at(side, self.text, tokens.start, 3);
        self.judge(self.occurrences_of_part(phrase, start..phrase.len()).filter(has_bound), false)
    }

    /// Every item of a list, in any order.
    fn list(&self, phrase: &Text, core: Tokens) -> Found {
        let mut items: Vec<Tokens> = Vec::new();
        for at in core {
            let joiner = |at: usize| self.lexicon().is(List::ItemJoiner, phrase, at);
            match items.last_mut() {
                _ if joiner(at) => {}
                Some(item) if item.end == at && phrase.gap(at) < Gap::Comma => item.end += 1,
                _ => items.push(at..at + 1),
            }
        }
        let is_date = (0..phrase.len()).any(|at| self.lexicon().is(List::Month, phrase, at));
        if items.len() < 2 || is_date {
            return Found::Absent;
        }
        let mut all: Option<Tokens> = None;
        for item in items {
            match self.judge(self.occurrences_of_part(phrase, item), false) {
                Found::Stated { tokens, .. } => {
                    all = Some(all.map_or(tokens.clone(), |all| all.start.min(tokens.start)..all.end.max(tokens.end)));
                }
                other => return other,
            }
        }
        all.map_or(Found::Absent, |tokens| Found::Stated { tokens, loosely: false })
    }

    /// A person's name with middle names added or dropped, or the first name shortened.
    fn name(&self, phrase: &Text, core: Tokens, question: Option<&Text>) -> Found {
        let (text, lexicon) = (self.text, self.lexicon());
        let named = |at: usize| phrase.tokens[at].capital && !phrase.is_number(at);
        let asks_who = question.is_some_and(|question| lexicon.has(List::WantsPerson, question, 0..question.len()));
        let core =
            core.start..core.end - usize::from(core.len() > 2 && lexicon.is(List::NameSuffix, phrase, core.end - 1));
        if !asks_who || !(2..=4).contains(&core.len()) || !core.clone().all(named) {
            return Found::Absent;
        }
        let (given, family) = (phrase.key(core.start), phrase.key(core.end - 1));
        let short_for = |a: &str, b: &str| a.starts_with(b) && (b.len() == 1 || b.len() >= 3);
        let places = (1..text.len()).filter(|at| text.key(*at) == family).filter_map(|last| {
            let first = (last.saturating_sub(3)..last).find(|at| {
                (short_for(given, text.key(*at)) || short_for(text.key(*at), given)) && text.tokens[*at].capital
            })?;
            // Other middle names are another person, or another office.
            let middle = |at: usize| {
                text.tokens[at].capital
                    && (core.len() == 2
                        || core.clone().any(|own| {
                            short_for(phrase.key(own), text.key(at)) || short_for(text.key(at), phrase.key(own))
                        }))
            };
            let other_suffix = lexicon.is(List::NameSuffix, text, last + 1)
                && lexicon.is(List::NameSuffix, phrase, core.end)
                && text.key(last + 1) != phrase.key(core.end);
            (!other_suffix && (first + 1..last).all(middle) && (first + 1..=last).all(|at| text.gap(at) <= Gap::Comma))
                .then_some(first..last + 1)
        });
        self.judge(places, true)
    }

    /// The part of a name that identifies it: a family name, a name without its description, a town without its country.
    fn shortened(&self, phrase: &Text, core: Tokens, question: Option<&Text>) -> Found {
        let (text, lexicon) = (self.text, self.lexicon());
        let Some(question) = question else { return Found::Absent };
        let wants = |list| lexicon.has(list, question, 0..question.len());
        let named = |at: &usize| phrase.tokens[*at].capital && !phrase.is_number(*at);
        let name = core.end - core.clone().rev().take_while(named).count()..core.end;
        let is_plain = |at: usize| {
            phrase.gap(at) == Gap::Space && !lexicon.is(List::StopWord, phrase, at) && !phrase.is_number(at)
        };
        let comma = (core.start + 1..core.end).find(|at| phrase.gap(*at) == Gap::Comma);
        let kept = match core.len() - name.len() {
            0 if wants(List::WantsPlace) && comma.is_some() => core.start..comma.unwrap_or(core.end),
            _ if !wants(List::WantsPerson) || comma.is_some() => return Found::Absent,
            0 if (2..=3).contains(&core.len()) => core.end - 1..core.end,
            2.. if !name.is_empty() && (core.start + 1..name.start).all(is_plain) => name,
            _ => return Found::Absent,
        };
        let is_asked = (0..question.len()).any(|at| question.key(at) == phrase.key(kept.end - 1));
        // Another capitalised word beside it makes it part of another name.
        let joins = |at: usize, gap: usize| {
            text.gap(gap) <= comma.map_or(Gap::Space, |_| Gap::Comma)
                && text.tokens.get(at).is_some_and(|token| token.capital)
                && !lexicon.is(List::Title, text, at)
                && lexicon.is_content(text, at)
        };
        let alone = |tokens: &Tokens| {
            !is_asked
                && text.tokens[tokens.start].capital
                && !joins(tokens.start.wrapping_sub(1), tokens.start)
                && !joins(tokens.end, tokens.end)
        };
        let places: Vec<Tokens> = self.occurrences_of_part(phrase, kept).collect();
        if places.iter().all(alone) { self.judge(places.into_iter(), true) } else { Found::Absent }
    }

    /// The value's words, close together in any order or form, but for those that the question already has.
    fn reworded(&self, phrase: &Text, core: Tokens, question: Option<&Text>) -> Found {
        let (text, lexicon) = (self.text, self.lexicon());
        let negates = |text: &Text, at: usize| lexicon.is(List::Negator, text, at);
        let matters = |at: &usize| {
            let letter = phrase.key(*at).len() == 1 && phrase.tokens[*at].capital;
            !lexicon.is(List::StopWord, phrase, *at)
                || negates(phrase, *at)
                || letter
                || lexicon.is(List::Month, phrase, *at) && phrase.is_number(*at + 1)
        };
        let asked = |at: usize| {
            !phrase.is_number(at)
                && question
                    .is_some_and(|question| (0..question.len()).any(|own| same_word(question.key(own), phrase.key(at))))
        };
        let words: Vec<usize> = core.clone().filter(matters).collect();
        // A figure can stand for its statement. Without one, the few words that are new prove nothing.
        let is_statement = is_statement(phrase, lexicon);
        let has_figure = words.iter().any(|at| phrase.is_number(*at));
        let needs_every_word = is_statement && !has_figure;
        let common_words = words.iter().filter(|at| !phrase.tokens[**at].capital).count();
        let has_roles = !has_figure && (is_statement || common_words >= 3);
        let needed: Vec<usize> = words.iter().copied().filter(|at| needs_every_word || !asked(*at)).collect();
        let joins_clauses = (core.start + 1..core.end).any(|at| phrase.gap(at) >= Gap::Comma);
        let boundary = if is_statement && !joins_clauses { Gap::Comma } else { Gap::Sentence };
        if needed.is_empty() || words.len() < 2 {
            return Found::Absent;
        }
        let stems: Vec<String> = needed.iter().map(|at| stem(phrase.key(*at))).collect();
        let fits = |index: usize, at: usize| {
            let (own, key) = (needed[index], text.key(at));
            if phrase.is_number(own) {
                return key == phrase.key(own) && self.has_unit_of(at, phrase, own, asked(own + 1));
            }
            let alike = key.as_bytes().first() == phrase.key(own).as_bytes().first();
            key == phrase.key(own)
                || (negates(phrase, own) && negates(text, at))
                || (alike && (needed.len() > 1 || phrase.key(own).len() >= 8) && stem(key) == stems[index])
        };
        let width = 2 * core.len() + 1;
        let mut latest = vec![None; needed.len()];
        let places = (0..text.len()).filter_map(|at| {
            if text.gap(at) >= boundary {
                latest.fill(None);
            }
            let stalest = (0..needed.len()).filter(|index| fits(*index, at)).min_by_key(|index| latest[*index])?;
            latest[stalest] = Some(at);
            let first = (*latest.iter().min()?)?;
            let place = first..at + 1;
            let contradicted =
                !core.clone().any(|own| negates(phrase, own)) && place.clone().any(|at| negates(text, at));
            let has_agent = |text: &Text, within: &Tokens| within.clone().any(|at| text.key(at) == "by");
            let swaps_roles = has_roles
                && place.len() <= width
                && is_turned_round(&latest)
                && has_agent(phrase, &core) == has_agent(text, &place);
            (place.len() <= width && !contradicted && !swaps_roles && self.is_whole(&place)).then_some(place)
        });
        self.judge(places, true)
    }

    /// Whether the number at `at` measures the same thing as the one at `own` in `phrase`.
    fn has_unit_of(&self, at: usize, phrase: &Text, own: usize, unit_is_asked: bool) -> bool {
        let (text, lexicon) = (self.text, self.lexicon());
        let measures = |text: &Text, at: usize| {
            text.gap(at) <= Gap::Space
                && !text.is_number(at)
                && !lexicon.is(List::StopWord, text, at)
                && !lexicon.is(List::Month, text, at)
        };
        let has_unit = |text: &Text, at: usize| text.gap(at) <= Gap::Space && lexicon.unit(text, at).is_some();
        if !measures(phrase, own + 1) && !has_unit(phrase, own + 1) {
            return true;
        }
        let same = |offset: usize| text.gap(at + offset) <= Gap::Space && text.key(at + offset) == phrase.key(own + 1);
        let described = !has_unit(phrase, own + 1) && !has_unit(text, at + 1) && (same(2) || same(3));
        same(1) || described || (unit_is_asked && !measures(text, at + 1) && !has_unit(text, at + 1))
    }
}
