//! Comparing two runs when people have corrected only one side of some cases.
//!
//! People find faults that the machine misses, and pass replies that it fails. So a corrected verdict beside an
//! unreviewed one shows who looked, and not what changed.

use std::collections::HashSet;

use crate::measures::Count;
use crate::people::{Entry, Side};

/// What to make of a verdict that people have not seen, where they corrected the other run's.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum View {
    /// Set the other run's corrections aside too.
    Alike,
    /// Take it as it would count most against the run.
    AtWorst,
    /// Take it as it would count most for the run.
    AtBest,
}

/// The outputs of one case in both runs.
#[derive(Clone, Copy)]
pub(super) struct Sides<'a> {
    pub(super) before: &'a [Entry],
    pub(super) after: &'a [Entry],
}

impl Sides<'_> {
    /// One side, and then the other.
    fn seen_from(&self, side: Side) -> (&[Entry], &[Entry]) {
        match side {
            Side::Run => (self.after, self.before),
            Side::Baseline => (self.before, self.after),
        }
    }

    /// Whether one side is overruled, and the other has an output that nobody has rated.
    pub(super) fn is_one_sided(&self) -> bool {
        [Side::Run, Side::Baseline].into_iter().any(|side| {
            let (own, other) = self.seen_from(side);
            other.iter().any(Entry::is_overruled)
                && own.iter().any(|entry| entry.exhibit.is_some() && entry.opinion.is_none())
        })
    }
}

/// For each side, the machine's verdicts that people have overruled on the other side alone.
#[derive(Debug, Default)]
pub(super) struct Doubts(HashSet<(Side, bool)>);

impl Doubts {
    pub(super) fn of<'a>(cases: impl Iterator<Item = Sides<'a>>) -> Self {
        let mut doubts = HashSet::new();
        for sides in cases {
            for side in [Side::Run, Side::Baseline] {
                let (own, other) = sides.seen_from(side);
                if own.iter().any(Entry::is_uncorrected) {
                    let overruled = other.iter().filter(|entry| entry.is_overruled());
                    doubts.extend(overruled.map(|entry| (side, entry.machine_pass)));
                }
            }
        }
        Self(doubts)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether an output makes its case differ from the other run's, by a verdict of a kind that people overruled there.
    fn covers(&self, side: Side, entry: &Entry, other: &[Entry]) -> bool {
        entry.is_uncorrected()
            && self.0.contains(&(side, entry.machine_pass))
            && other.iter().any(|theirs| theirs.pass != entry.pass)
    }

    /// The repeats of one side of a case whose rating would settle the doubt.
    pub(super) fn unrated(&self, side: Side, sides: Sides<'_>) -> Vec<u32> {
        let (own, other) = sides.seen_from(side);
        let awaits = |entry: &Entry| entry.opinion.is_none() && self.covers(side, entry, other);
        (1..).zip(own).filter(|(_, entry)| awaits(entry)).map(|(repeat, _)| repeat).collect()
    }

    pub(super) fn passes(&self, view: View, side: Side, sides: Sides<'_>) -> Count {
        let (own, other) = sides.seen_from(side);
        let is_set_aside = view == View::Alike && sides.is_one_sided();
        let passes = |entry: &&Entry| {
            let meets_a_correction = entry.is_uncorrected() && other.iter().any(Entry::is_overruled);
            match (view, entry.opinion) {
                _ if is_set_aside => entry.machine_pass,
                (View::Alike, Some(opinion)) if meets_a_correction => opinion.passes(),
                (View::Alike, _) => entry.pass,
                _ if !self.covers(side, entry, other) => entry.pass,
                (_, Some(opinion)) => opinion.passes(),
                (View::AtWorst, None) => side == Side::Baseline,
                (View::AtBest, None) => side == Side::Run,
            }
        };
        Count { hits: own.iter().filter(passes).count() as u16, of: own.len() as u16 }
    }
}
