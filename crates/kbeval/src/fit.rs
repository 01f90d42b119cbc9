//! Fitting the contract `meaning` to a team's own ratings.

use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::path::Path;

use kbeval_case::{Contract, Problem, Reply};
use kbeval_run::Run;
use kbeval_score::fit::{Guess, Labelled, Sample};
use kbeval_stats::mcnemar;
use serde::Serialize;

use crate::error::Result;
use crate::{Error, Suite};

/// With fewer rated replies, any gain would be luck.
const FEWEST: usize = 30;
/// About how many ratings it takes to move a weight from its built-in value.
const CAUTION: f64 = 2.0;

/// How often some weights agree with people.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Agreement {
    /// Replies on which they agree.
    pub agreed: usize,
    /// Replies that they pass and people failed.
    pub false_passes: usize,
    /// Replies that they fail and people passed.
    pub false_fails: usize,
}

/// What [`Suite::fit`] found. Nothing is written until it is [saved](Self::save).
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Fitted {
    /// How many rated replies there were.
    pub replies: usize,
    /// The weights that the run was scored with.
    pub before: Agreement,
    /// The new weights, each time on questions that they were not fitted to.
    pub after: Agreement,
    /// The chance of so large a difference if neither were better, by McNemar's exact test.
    pub p: f64,
    /// The run's contract, with the new weights.
    pub contract: Contract,
}

impl Suite {
    /// Fits the weights of `meaning` to what people said of the replies in some runs, in ratings and in corrections.
    ///
    /// The contract is that of the last run. No judge is asked.
    pub fn fit(&self, runs: &[impl AsRef<Path>]) -> std::result::Result<Fitted, Error> {
        let runs: Vec<Run> = runs.iter().map(|run| self.open(run.as_ref())).collect::<Result<_>>()?;
        let last = runs.last().ok_or_else(|| Error::settings("name at least one run that has ratings"))?;
        let mut contract = last.manifest().scoring.contract.clone();
        if contract.meaning.is_none() {
            let cause = "only the contract `meaning` has weights to fit; rescore the run with --contract meaning";
            return Err(Problem::new(last.folder().display(), cause).into());
        }
        let mut distinct = BTreeMap::new();
        for run in &runs {
            let key = |row: &Labelled| (row.case.question.clone(), row.case.answer_key(), row.reply.text.clone());
            distinct.extend(rated(run)?.into_iter().map(|row| (key(&row), row)));
        }
        let rows: Vec<Labelled> = distinct.into_values().collect();
        let passed = rows.iter().filter(|row| row.pass).count();
        if rows.len() < FEWEST || passed == 0 || passed == rows.len() {
            return Err(Error::settings(format!(
                "fitting takes at least {FEWEST} rated replies, some passed and some failed, and there are {} of which \
                 {passed} passed; rate more with `kbeval review`, or name earlier runs too",
                rows.len()
            )));
        }
        let fit = Sample::observe(&self.rubric_without_judges(last)?, &rows)?.fit(CAUTION);
        let only_right = |one: &[Guess], other: &[Guess]| {
            let both = rows.iter().zip(one).zip(other);
            both.filter(|((row, one), other)| one.pass == row.pass && other.pass != row.pass).count() as u64
        };
        contract.weights.extend(fit.weights);
        contract.name = "fitted".into();
        Ok(Fitted {
            replies: rows.len(),
            before: Agreement::of(&rows, &fit.before),
            after: Agreement::of(&rows, &fit.held_out),
            p: mcnemar(only_right(&fit.before, &fit.held_out), only_right(&fit.held_out, &fit.before)),
            contract,
        })
    }
}

/// The replies of a run that people have had their say on. The majority counts, and a tie fails.
///
/// One that fails another check is left out, since people may have failed it for that.
fn rated(run: &Run) -> Result<Vec<Labelled>> {
    let ratings = run.ratings(None)?;
    let mut votes = HashMap::<(&str, &str), Vec<(bool, &str)>>::new();
    for rating in &ratings {
        let exhibit = &rating.exhibit;
        let own = votes.entry((&exhibit.case_id, exhibit.reply.trim())).or_default();
        own.extend(rating.pass.map(|pass| (pass, exhibit.answer_key.as_str())));
    }
    let contract = &run.manifest().scoring.contract;
    let mut rows = Vec::new();
    for result in run.uncorrected_results()? {
        let result = result?;
        let (case, key) = (result.case, result.case.answer_key());
        let corrections: Vec<_> = run.corrections().rows().iter().filter(|row| row.case_id == case.id).collect();
        let said_of = |reply: &Reply| -> Vec<bool> {
            let rated = votes.get(&(case.id.as_str(), reply.text.trim())).into_iter().flatten();
            let rated = rated.filter(|(_, rated_under)| rated_under.starts_with(&key)).map(|(pass, _)| *pass);
            let corrected =
                corrections.iter().filter(|row| row.reply.trim() == reply.text.trim() && !row.is_stale(case));
            rated.chain(corrected.map(|row| row.pass)).collect()
        };
        for output in &result.outputs {
            let Some(reply) = output.reply() else { continue };
            let fails_otherwise = output.score.checks.iter().any(|(name, verdict)| {
                let is_bad = matches!(verdict.status, kbeval_score::Status::Fail | kbeval_score::Status::Error);
                is_bad && name != "category" && contract.is_decided_by(name, case)
            });
            let said = said_of(reply);
            if !said.is_empty() && !fails_otherwise && !output.score.cut_off {
                let passes = said.iter().filter(|pass| **pass).count();
                rows.push(Labelled::new(case.clone(), reply.clone(), 2 * passes > said.len()));
            }
        }
    }
    Ok(rows)
}

impl Agreement {
    fn of(rows: &[Labelled], guesses: &[Guess]) -> Self {
        let count = |people: bool, machine: bool| {
            rows.iter().zip(guesses).filter(|(row, guess)| (row.pass, guess.pass) == (people, machine)).count()
        };
        Self {
            agreed: count(true, true) + count(false, false),
            false_passes: count(false, true),
            false_fails: count(true, false),
        }
    }
}

impl Fitted {
    /// Writes the contract as a TOML file.
    pub fn save(&self, path: impl AsRef<Path>) -> std::result::Result<(), Error> {
        let path = path.as_ref();
        let text = toml::to_string(&self.contract).map_err(|error| Problem::new(path.display(), error))?;
        let written = kbeval_sheet::write_whole(path, |file| file.write_all(text.as_bytes()));
        Ok(written.map_err(|error| Problem::new(path.display(), error))?)
    }
}

impl fmt::Display for Fitted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (weights, Agreement { agreed, false_passes, false_fails }) in
            [("The present weights", self.before), ("Fitted weights, on questions held out,", self.after)]
        {
            writeln!(
                f,
                "{weights} agree with people on {agreed} of {} replies. They pass {false_passes} that people failed, \
                 and fail {false_fails} that people passed.",
                self.replies
            )?;
        }
        match self.p {
            _ if self.after.agreed <= self.before.agreed => {
                write!(f, "Fitting gains nothing here, so keep your contract.")
            }
            p if p < 0.05 => write!(f, "The gain is unlikely to be luck (p = {p:.3})."),
            p => write!(f, "The gain may be luck (p = {p:.2}). More ratings would tell."),
        }
    }
}
