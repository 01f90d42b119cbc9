//! Taking people's ratings in, and keeping them as corrections.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

use kbeval_case::{Correction, Corrections, Problem};
use kbeval_judge::RatedSheet;
use kbeval_run::{Rating, Run};
use kbeval_sheet::Form;
use serde::Serialize;

use crate::{Error, Suite, folder};

/// What an import of ratings did.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Imported {
    /// How many rated rows the sheets have.
    pub ratings: usize,
    /// How many of those the run did not have yet.
    pub added: usize,
    /// How many take back or reverse the same person's correction, which counts until they are
    /// [copied to the sheet](Suite::keep_ratings_as_corrections).
    pub against_corrections: usize,
    /// The cases in which someone changed their earlier verdict. An old copy of a sheet does that too.
    pub reversed: Vec<String>,
    /// The cases on which people now disagree. The majority counts, and a tie fails.
    pub disputed: Vec<String>,
    /// The check that the rows of a sample are about, if there are any such rows.
    pub sampled_check: Option<String>,
    /// Whose ratings of which exhibits the sheets have.
    #[serde(skip)]
    keys: HashSet<(String, String)>,
}

impl Suite {
    /// Adds the ratings in some sheets to a saved run. If any row is at fault, none is added.
    ///
    /// They may be from [`Evaluation::sheet_to_rate`](crate::Evaluation::sheet_to_rate), from the report's page or from
    /// a sample. [`gate`](Self::gate) then gives the new decision.
    ///
    /// ```no_run
    /// let suite = kbeval::Suite::load("kbeval.toml")?;
    /// let evaluation = suite.run()?;
    /// if let Some(sheet) = evaluation.sheet_to_rate(None)? {
    ///     sheet.save("to-rate.xlsx")?;
    /// }
    /// // Once someone has filled it in:
    /// suite.import_ratings(evaluation.folder(), &["to-rate.xlsx"])?;
    /// suite.gate(evaluation.folder())?.assert_ships();
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn import_ratings(&self, run: impl AsRef<Path>, sheets: &[impl AsRef<Path>]) -> Result<Imported, Error> {
        // The sheet of corrections may be about to be made.
        let has_sheet = self.settings.corrections.as_ref().is_some_and(|sheet| sheet.exists());
        let run = if has_sheet { self.open(run.as_ref())? } else { Run::open(run)? };
        let read = |baseline: Option<&Run>| {
            let read = |sheet| RatedSheet::read(&run, baseline, sheet, &self.settings.limits);
            sheets.iter().map(read).collect::<Result<Vec<_>, _>>()
        };
        // Most sheets are about the run alone, and a baseline may take a model to open.
        let read = match read(None) {
            Ok(read) => read,
            Err(error) => read(Some(&self.baseline_for(&run).ok_or(error)?))?,
        };
        let reviews: Vec<_> = read.iter().flat_map(|sheet| sheet.reviews.clone()).collect();
        let ratings: Vec<_> = read.into_iter().flat_map(|sheet| sheet.ratings).collect();
        refuse_namesakes(&ratings)?;
        let is_outvoted = |rating: &&Rating| {
            run.corrections().rows().iter().any(|row| is_own_row(rating, row) && Some(row.pass) != rating.pass)
        };
        let before: HashMap<_, _> = run.ratings(None)?.iter().map(|rating| (rating.key(), rating.pass)).collect();
        let added = run.add_reviews(&reviews)? + run.add_ratings(&ratings)?;
        let after = run.ratings(None)?;
        let mut keys: HashSet<_> = ratings.iter().map(Rating::key).collect();
        keys.extend(run.as_ratings(&reviews)?.iter().map(Rating::key));
        let is_reversed = |rating: &&Rating| {
            before.get(&rating.key()).is_some_and(|earlier| earlier.zip(rating.pass).is_some_and(|(was, is)| was != is))
        };
        Ok(Imported {
            ratings: reviews.len() + ratings.len(),
            added,
            against_corrections: ratings.iter().filter(is_outvoted).count(),
            reversed: case_ids(after.iter().filter(is_reversed)),
            disputed: disputed(&after, &keys),
            sampled_check: reviews.first().map(|review| review.check.clone()),
            keys,
        })
    }

    fn baseline_for(&self, run: &Run) -> Option<Run> {
        let baseline = match &self.settings.baseline {
            Some(named) => self.brought_up_to(run, Run::open(named).ok()?, None).ok()?,
            None => self.remembered_baseline(run, None).ok()??,
        };
        Some(baseline.with_corrections(run.corrections().clone()))
    }

    /// Copies the `imported` ratings to the suite's sheet of `corrections`, and returns how many rows that changed.
    ///
    /// A rating replaces the same person's row on its exhibit, and is copied only once, so a deleted row stays deleted.
    /// The sheet is written afresh. If there was one, it is kept beside the new one with `.bak` added to its name.
    pub fn keep_ratings_as_corrections(&self, run: impl AsRef<Path>, imported: &Imported) -> Result<usize, Error> {
        let sheet = self.settings.corrections.as_ref().ok_or_else(|| {
            Error::settings("no sheet is named for corrections; put corrections = \"corrections.csv\" in kbeval.toml, above the first [table], and import again")
        })?;
        Run::open(run)?.copy_ratings_once(&imported.keys, |ratings| {
            let earlier = if sheet.exists() { self.settings.load_corrections()? } else { None };
            let mut rows = earlier.as_ref().map_or_else(Vec::new, |earlier| earlier.rows().to_vec());
            let changed = ratings.iter().filter(|rating| merge(rating, &mut rows)).count();
            if changed > 0 || earlier.is_none() {
                let corrections = Corrections::new(rows)?;
                if earlier.is_some() {
                    self.back_up(sheet)?;
                }
                kbeval_dataset::save_corrections(&corrections, sheet)?;
            }
            Ok(changed)
        })
    }

    /// What only the old file has, such as another tab, goes to a copy that no later one replaces.
    fn back_up(&self, sheet: &Path) -> Result<(), Error> {
        let has_more = !Form::new(&["case_id", "reply", "pass"], &[]).fills(sheet).unwrap_or(false);
        let copy = sheet.with_added_extension(if has_more { format!("{}.bak", folder::stamp()) } else { "bak".into() });
        std::fs::copy(sheet, &copy).map_err(|error| Problem::new(copy.display(), error))?;
        if has_more {
            self.listener.warn(format!(
                "{} is written with its rows alone; its title and other tabs are kept in {}",
                sheet.display(),
                copy.display()
            ));
        }
        Ok(())
    }
}

/// Of two sheets that differ under one name, neither is known to be the later.
fn refuse_namesakes(ratings: &[Rating]) -> Result<(), Problem> {
    let mut verdicts = HashMap::new();
    for rating in ratings.iter().filter(|rating| rating.rated_at.is_none()) {
        if verdicts.insert(rating.key(), rating.pass).is_some_and(|other| other != rating.pass) {
            let cause = format!(
                "two sheets rate it differently under the name {:?}; give each person their own under `reviewer`",
                rating.reviewer
            );
            return Err(Problem::new(format_args!("case {}", rating.exhibit.case_id), cause));
        }
    }
    Ok(())
}

fn case_ids<'a>(ratings: impl Iterator<Item = &'a Rating>) -> Vec<String> {
    Vec::from_iter(ratings.map(|rating| rating.exhibit.case_id.clone()).collect::<BTreeSet<_>>())
}

/// The cases in which a yes and a no stand for an exhibit that one of `keys` is about.
fn disputed(standing: &[Rating], keys: &HashSet<(String, String)>) -> Vec<String> {
    let said: HashSet<_> = standing.iter().filter_map(|rating| Some((rating.exhibit.id(), rating.pass?))).collect();
    let is_opposed = |rating: &&Rating| rating.pass.is_some_and(|pass| said.contains(&(rating.exhibit.id(), !pass)));
    case_ids(standing.iter().filter(is_opposed).filter(|rating| keys.contains(&rating.key())))
}

fn is_own_row(rating: &Rating, row: &Correction) -> bool {
    row.is_about(&rating.exhibit) && row.by.to_lowercase() == rating.reviewer.to_lowercase()
}

/// Puts a rating in the place of the same person's rows on its exhibit. False if that changes nothing.
fn merge(rating: &Rating, rows: &mut Vec<Correction>) -> bool {
    let place = rows.iter().position(|row| is_own_row(rating, row)).unwrap_or(rows.len());
    let replaced: Vec<Correction> = rows.extract_if(.., |row| is_own_row(rating, row)).collect();
    let Some(pass) = rating.pass else { return !replaced.is_empty() };
    let mut row = Correction::of(&rating.exhibit, pass);
    row.by.clone_from(&rating.reviewer);
    let earlier_note = replaced.iter().find(|old| old.pass == pass && rating.note.is_empty()).map(|old| &old.note);
    row.note.clone_from(earlier_note.unwrap_or(&rating.note));
    row.extra = replaced.first().map(|old| old.extra.clone()).unwrap_or_default();
    let is_changed = replaced != [row.clone()];
    rows.insert(place, row);
    is_changed
}
