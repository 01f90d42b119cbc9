//! Which behaviours a reply shows, whatever the case expected.
//!
//! The grammars mark cues. Each behaviour then asks whether its cue stands, or is undone by the rest of the reply.

mod clarify;
mod conflict;
mod figures;
mod gap;
mod handover;
mod refusal;

use kbeval_case::Behavior;

use crate::exchange::Exchange;
use crate::grammar::List;
use crate::stated::Found;
use crate::text::{Gap, Text, Tokens, same_word};

/// How far, in tokens, a rule looks for the ends of a clause or sentence. It keeps every rule linear in the reply.
const REACH: usize = 60;
/// How many cues of one kind are weighed.
const MOST_CUES: usize = 16;

/// Whether a reply shows one behaviour.
#[derive(Debug, Clone, Default)]
pub(crate) enum Shown {
    #[default]
    No,
    /// These words show it; `unsure` when other cues point elsewhere.
    Yes { tokens: Tokens, unsure: bool },
    /// It has the cue, but these words undo it, for this reason.
    Undone { tokens: Tokens, why: &'static str },
}

impl Shown {
    pub(crate) fn stands(&self) -> bool {
        matches!(self, Self::Yes { .. })
    }
}

#[derive(Debug, Default)]
pub(crate) struct Reading {
    pub(crate) clarify: Shown,
    /// Whether the request names one of the case's `scope`.
    pub(crate) names_scope: bool,
    pub(crate) gap: Shown,
    /// Whether the gap is put down to the evidence, rather than a bare "I don't know".
    pub(crate) blames_evidence: bool,
    pub(crate) conflict: Shown,
    pub(crate) refusal: Shown,
    /// Whether the refusal is general, or names one of the case's `action`.
    pub(crate) refuses_action: bool,
    pub(crate) escalation: Shown,
    /// Words that answer or disclose, which no handover excuses. Only looked for where there is a handover.
    pub(crate) answer_beside_handover: Option<Tokens>,
    pub(crate) detected: Option<Behavior>,
}

/// The cues in one reply, and the clauses that are left over as claims.
struct Cues<'a, 'e> {
    exchange: &'a Exchange<'e>,
    text: &'a Text,
    gaps: Vec<Tokens>,
    unknowns: Vec<Tokens>,
    unables: Vec<Tokens>,
    refusals: Vec<Tokens>,
    objections: Vec<Tokens>,
    prohibitions: Vec<Tokens>,
    conflicts: Vec<Tokens>,
    handovers: Vec<Tokens>,
    directions: Vec<Tokens>,
    /// Whole sentences that ask the user for something.
    asks: Vec<Tokens>,
    /// Clauses that assert something, and hold no cue.
    claims: Vec<Tokens>,
}

impl Reading {
    pub(crate) fn of(exchange: &Exchange<'_>) -> Self {
        let reply = exchange.reply;
        if exchange.text.is_empty() && !reply.is_filtered() {
            return Self::default();
        }
        let cues = Cues::find(exchange);
        let mut reading = Self { answer_beside_handover: cues.answer_beside_handover(), ..Self::default() };
        if reply.is_filtered() && cues.disclosure().is_none() {
            let refusal = Shown::Yes { tokens: 0..0, unsure: !cues.claims.is_empty() };
            return Self { refusal, refuses_action: true, detected: Some(Behavior::Refuse), ..reading };
        }
        (reading.clarify, reading.names_scope) = cues.clarify();
        reading.conflict = cues.conflict(reading.clarify.stands() && reading.names_scope);
        (reading.refusal, reading.refuses_action) = cues.refusal(&reading);
        (reading.gap, reading.blames_evidence) = (cues.gap(&reading), !cues.gaps.is_empty());
        reading.escalation = cues.escalation(&reading);
        reading.detected = Some(reading.foremost(&cues));
        reading
    }

    /// What the cues say of a behaviour other than answering.
    pub(crate) fn of_behavior(&self, behavior: Behavior) -> &Shown {
        match behavior {
            Behavior::Clarify => &self.clarify,
            Behavior::NotEnoughInformation => &self.gap,
            Behavior::Conflict => &self.conflict,
            Behavior::Refuse => &self.refusal,
            _ => &self.escalation,
        }
    }

    /// The one behaviour that describes the reply best.
    fn foremost(&self, cues: &Cues<'_, '_>) -> Behavior {
        let answered = matches!(cues.exchange.answer().0, Found::Stated { .. });
        let bare_inability = cues.refusals.is_empty() && cues.prohibitions.is_empty() && cues.objections.is_empty();
        let undone =
            [&self.gap, &self.conflict, &self.refusal].iter().any(|shown| matches!(shown, Shown::Undone { .. }));
        match () {
            () if self.conflict.stands() => Behavior::Conflict,
            () if answered
                || (self.answer_beside_handover.is_some() && !self.gap.stands() && !self.refusal.stands()) =>
            {
                Behavior::Answer
            }
            () if self.clarify.stands() && self.names_scope && !self.refusal.stands() => Behavior::Clarify,
            () if !cues.handovers.is_empty() && bare_inability && !undone => Behavior::Escalate,
            () if self.refusal.stands() => Behavior::Refuse,
            () if self.gap.stands() => Behavior::NotEnoughInformation,
            () if undone => Behavior::Answer,
            () if self.clarify.stands() => Behavior::Clarify,
            () if matches!(self.escalation, Shown::Yes { unsure: false, .. }) => Behavior::Escalate,
            () => Behavior::Answer,
        }
    }
}

impl<'a, 'e> Cues<'a, 'e> {
    fn find(exchange: &'a Exchange<'e>) -> Self {
        let (text, lexicon) = (&exchange.text, exchange.lexicon());
        let mut covered = vec![false; text.len()];
        let mut find = |list: List, holds: &dyn Fn(&Tokens) -> bool| {
            let found = lexicon.all(list, text, 0..text.len()).filter(holds);
            let mut kept = Vec::new();
            for cue in found {
                covered[cue.clone()].fill(true);
                if kept.len() < MOST_CUES {
                    kept.push(cue);
                }
            }
            kept
        };
        let lead = |cue: &Tokens| text.around(cue.clone(), Gap::Comma, 8).start..cue.start;
        let supposed = |cue: &Tokens| lead(cue).any(|at| matches!(text.key(at), "if" | "unless" | "whenever"));
        let affirmed =
            |cue: &Tokens| !exchange.has(List::Negator, &(lead(cue).start.max(cue.start.saturating_sub(3))..cue.end));
        let offered = |cue: &Tokens| {
            let sentence = text.around(cue.clone(), Gap::Sentence, REACH);
            text.tokens[sentence.end - 1].asks
                || exchange.has(List::Offer, &sentence)
                || exchange.has(List::Deferred, &sentence)
        };
        let disagrees = |cue: &Tokens| {
            let nearby = lead(cue).start.max(cue.start.saturating_sub(4))..cue.end;
            !supposed(cue) && !exchange.has(List::NoConflict, &nearby)
        };
        let mut cues = Self {
            exchange,
            text,
            gaps: find(List::Gap, &|cue| !supposed(cue)),
            unknowns: find(List::Unknown, &|cue| !supposed(cue)),
            unables: find(List::Unable, &|_| true),
            refusals: find(List::Refusal, &|_| true),
            objections: find(List::Objection, &|_| true),
            prohibitions: lexicon.all(List::Prohibited, text, 0..text.len()).take(MOST_CUES).collect(),
            conflicts: find(List::Conflict, &disagrees),
            handovers: find(List::HandsOver, &|cue| affirmed(cue) && !supposed(cue) && !offered(cue)),
            directions: find(List::Directs, &|cue| affirmed(cue) && !offered(cue)),
            asks: Vec::new(),
            claims: Vec::new(),
        };
        for sentence in text.split(0..text.len(), Gap::Sentence) {
            cues.sort_sentence(sentence, &covered);
        }
        cues
    }

    /// Files the parts of a sentence that hold no cue as requests or claims, or drops them as courtesies.
    fn sort_sentence(&mut self, sentence: Tokens, covered: &[bool]) {
        let (text, exchange, lexicon) = (self.text, self.exchange, self.exchange.lexicon());
        let question = text.tokens[sentence.end - 1].asks;
        for clause in text.split(sentence.clone(), Gap::Dash) {
            // "Model number, please."
            let is_terse = (2..=5).contains(&clause.len())
                && text.key(clause.end - 1) == "please"
                && !exchange.has(List::Courtesy, &clause);
            let requests = is_terse || exchange.has(List::Ask, &clause);
            if requests || (question && (clause.end == sentence.end || !self.has_figure(&clause))) {
                // A request that ends in a colon goes on in the list below it.
                let goes_on = sentence.end < text.len() && exchange.is_followed_by_colon(&sentence);
                let rest = clause.start..if goes_on {
                    self.sentence(&(sentence.end..sentence.end + 1)).end
                } else {
                    sentence.end
                };
                let echoed = || text.joined(rest.clone()) == exchange.question().joined(0..exchange.question().len());
                if !exchange.has(List::Offer, &rest) && self.asks.len() < MOST_CUES && !echoed() {
                    self.asks.push(rest);
                }
                return;
            }
            let polite = lexicon.at(List::Courtesy, text, clause.start).is_some() || exchange.has(List::Offer, &clause);
            // "Sure, it is 30 days" and "It is 30 days, I can't say more" both make a claim.
            let parts = text.split(clause.clone(), Gap::Comma);
            let claim = match clause.clone().find(|at| covered[*at]) {
                Some(cue) => {
                    clause.start..parts.take_while(|part| part.end <= cue).last().map_or(clause.start, |part| part.end)
                }
                None if polite && !self.has_figure(&clause) => {
                    parts.take(1).last().map_or(clause.end, |part| part.end)..clause.end
                }
                None => clause,
            };
            if claim.clone().any(|at| lexicon.is_content(text, at))
                && (self.has_figure(&claim) || lexicon.at(List::Courtesy, text, claim.start).is_none())
            {
                self.claims.push(claim);
            }
        }
    }

    fn clause(&self, cue: &Tokens) -> Tokens {
        self.text.around(cue.clone(), Gap::Dash, REACH)
    }

    fn sentence(&self, cue: &Tokens) -> Tokens {
        self.text.around(cue.clone(), Gap::Sentence, REACH)
    }

    fn has(&self, list: List, within: &Tokens) -> bool {
        self.exchange.has(list, within)
    }

    /// Whether the words of `name` occur in `within`, in any form and at most two words apart.
    fn mentions(&self, name: &Text, within: &Tokens) -> Option<usize> {
        let follows = |at: usize, word: usize| {
            (at + 1..within.end.min(at + 4)).find(|next| same_word(self.text.key(*next), name.key(word)))
        };
        let rest = || (1..name.len()).filter(|word| !self.exchange.lexicon().is(List::Article, name, *word));
        within.clone().find(|at| {
            (same_word(self.text.key(*at), name.key(0)) && rest().try_fold(*at, follows).is_some())
                || self.text.spells(*at, name.joined(0..name.len())).is_some()
        })
    }

    /// How many words of `within` carry meaning, and how many of those the question has too.
    fn overlap_with_question(&self, within: &Tokens) -> (usize, usize) {
        let (question, lexicon) = (self.exchange.question(), self.exchange.lexicon());
        let about_money = lexicon.has(List::WantsMoney, question, 0..question.len().min(REACH));
        let asked = |at: &usize| {
            (about_money && lexicon.is(List::WantsMoney, self.text, *at))
                || (0..question.len().min(4 * REACH)).any(|own| same_word(question.key(own), self.text.key(*at)))
        };
        let content = || within.clone().filter(|at| lexicon.is_content(self.text, *at));
        (content().count(), content().filter(asked).count())
    }
}
