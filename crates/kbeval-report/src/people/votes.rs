//! From several people's ratings and corrections to one opinion of an exhibit.

use std::collections::{BTreeMap, HashMap};

use kbeval_case::Correction;
use kbeval_run::{Rating, Run, RunError};
use kbeval_stats::Opinion;

/// The ratings that count for a run.
#[derive(Debug, Default)]
pub(crate) struct People {
    /// Oldest first, withdrawn ones included.
    pub(crate) ratings: Vec<Rating>,
    /// The positions of those that stand, by the id of their exhibit.
    standing: HashMap<String, Vec<usize>>,
}

impl People {
    pub(crate) fn of(run: &Run, baseline: Option<&Run>) -> Result<Self, RunError> {
        let ratings = run.ratings(baseline)?;
        let mut standing = HashMap::<_, Vec<_>>::new();
        for (at, rating) in ratings.iter().enumerate().filter(|(_, rating)| rating.pass.is_some()) {
            standing.entry(rating.exhibit.id()).or_default().push(at);
        }
        Ok(Self { ratings, standing })
    }

    pub(crate) fn ratings_of(&self, exhibit: &str) -> impl Iterator<Item = &Rating> {
        self.standing.get(exhibit).into_iter().flatten().map(|at| &self.ratings[*at])
    }

    /// The majority's verdict, and on a tie a failure. A person's correction takes the place of their rating.
    pub(super) fn opinion(&self, exhibit: &str, corrections: &[&Correction]) -> Option<Opinion> {
        let mut votes: BTreeMap<String, bool> = self
            .ratings_of(exhibit)
            .map(|rating| (rating.reviewer.to_lowercase(), rating.pass == Some(true)))
            .collect();
        votes.extend(corrections.iter().map(|row| (row.by.to_lowercase(), row.pass)));
        let passes = 2 * votes.values().filter(|passes| **passes).count() > votes.len();
        let asked = || self.ratings_of(exhibit).filter(|rating| rating.asked);
        if votes.is_empty() {
            None
        } else if asked().any(|rating| !rating.inherited) {
            Some(Opinion::Asked(passes))
        } else if asked().next().is_some() {
            Some(Opinion::Earlier(passes))
        } else {
            Some(Opinion::Picked(passes))
        }
    }
}
