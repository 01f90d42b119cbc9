//! Which calls a run still lacks.

use kbeval_case::{Case, Conversations};

use crate::Generation;
use crate::outputs::Index;

/// A case's position, and a repeat.
pub(crate) type Key = (usize, u32);

/// What one worker does at a time.
#[derive(Debug)]
pub(crate) enum Job {
    Batch(Vec<Key>),
    /// The turns of a conversation, or one case that stands alone.
    Turns(Vec<Key>),
}

impl Job {
    pub(crate) fn keys(&self) -> &[Key] {
        let (Self::Batch(keys) | Self::Turns(keys)) = self;
        keys
    }
}

pub(crate) struct Plan<'a> {
    cases: usize,
    conversations: Conversations,
    generation: &'a Generation,
    index: &'a Index,
    /// Whether the folder held a reply at the start. If not, its failures say nothing about their cases.
    pub(crate) had_reply: bool,
    retry_errors: bool,
}

impl<'a> Plan<'a> {
    pub(crate) fn new(cases: &[Case], generation: &'a Generation, index: &'a Index, retry_errors: bool) -> Self {
        let had_reply = index.entries.iter().any(|entry| !entry.failed);
        Self { cases: cases.len(), conversations: Conversations::of(cases), generation, index, had_reply, retry_errors }
    }

    /// The attempt to make at each of a job's outputs; `None` where what is on record stands.
    ///
    /// A conversation stands only whole and from one attempt. Otherwise it starts again.
    pub(crate) fn attempts(&self, job: &Job) -> Vec<Option<u32>> {
        let entries = || job.keys().iter().map(|(case, repeat)| self.index.get(*case, *repeat));
        let made = |entry: Option<&crate::outputs::Entry>| entry.map_or(0, |entry| entry.attempt);
        let stands = |entry: Option<&crate::outputs::Entry>| {
            entry.is_some_and(|entry| !entry.failed || (self.had_reply && !self.retry_errors))
        };
        match job {
            Job::Batch(_) => entries().map(|entry| (!stands(entry)).then(|| made(entry).saturating_add(1))).collect(),
            Job::Turns(turns) => {
                let latest = entries().map(made).max().unwrap_or(0);
                let is_whole = entries().all(|entry| stands(entry) && made(entry) == latest);
                vec![(!is_whole).then(|| latest.saturating_add(1)); turns.len()]
            }
        }
    }

    /// Every job of a whole run: pass after pass over the cases, or fixed batches with all their repeats.
    fn all_jobs(&self) -> impl Iterator<Item = Job> {
        let repeats = self.generation.repeats;
        let size = self.generation.batch_cases;
        let is_batched = move |case: &usize| size.is_some() && self.conversations.is_alone(*case);
        let mut batched = (0..self.cases).filter(is_batched);
        let batches = std::iter::from_fn(move || {
            let cases = batched.by_ref().take(size?);
            let keys: Vec<Key> = cases.flat_map(|case| (1..=repeats).map(move |repeat| (case, repeat))).collect();
            (!keys.is_empty()).then_some(Job::Batch(keys))
        });
        let pass = move |repeat| {
            let firsts =
                (0..self.cases).filter(move |case| !is_batched(case) && self.conversations.previous(*case).is_none());
            firsts
                .map(move |first| Job::Turns(self.conversations.turns_from(first).map(|turn| (turn, repeat)).collect()))
        };
        batches.chain((1..=repeats).flat_map(pass))
    }

    /// The jobs to do. Those that failed before come last, so that they cannot block a run for ever.
    pub(crate) fn jobs(&self) -> impl Iterator<Item = Job> {
        let is_new = |job: &Job| self.attempts(job).contains(&Some(1));
        let again = self.all_jobs().filter(move |job| !is_new(job) && self.attempts(job).iter().any(Option::is_some));
        self.all_jobs().filter(is_new).chain(again)
    }

    /// How many outputs need no further call.
    pub(crate) fn standing(&self) -> u64 {
        if self.index.entries.is_empty() {
            return 0;
        }
        self.all_jobs().map(|job| self.attempts(&job).iter().filter(|attempt| attempt.is_none()).count() as u64).sum()
    }
}
