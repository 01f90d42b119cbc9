//! Reading a rated sheet back.

use std::collections::HashMap;
use std::path::Path;

use kbeval_case::{Problem, Problems};
use kbeval_run::{Review, Run};
use kbeval_sheet::{Reader, Row};

use super::ReviewSample;
use crate::JudgeError;

/// The ratings in a sheet from [`ReviewSample::table`], to pass to [`Run::add_reviews`]. Unrated rows are left out.
///
/// A row that names no reviewer takes the one that the sheet names, or else the file's name. A row with `case_id`
/// (and perhaps `repeat` and `check`) in place of `item` is a verdict on an output that was picked by hand.
pub fn read_ratings(run: &Run, path: impl AsRef<Path>) -> Result<Vec<Review>, JudgeError> {
    let squash = |name: &str| name.to_lowercase().replace([' ', '_', '-'], "");
    let tables = Reader::new(|name| matches!(&*squash(name), "item" | "pass" | "caseid"))
        .read(&path)
        .map_err(|error| Problem::new(error.place, error.cause))?;
    let (mut sheet, mut reviews, mut problems) =
        (Sheet { run, samples: HashMap::new(), attempts: None }, Vec::<Review>::new(), Vec::new());
    let mut rows_of = HashMap::new();
    for table in &tables {
        let cell = |row: &Row, name: &str| {
            table.header.iter().position(|column| squash(column) == name).map_or("", |at| row.cell(at)).to_owned()
        };
        let mut named: Vec<String> =
            table.rows.iter().map(|row| cell(row, "reviewer")).filter(|name| !name.is_empty()).collect();
        named.dedup();
        let fallback = match &named[..] {
            [] => Some(path.as_ref().file_stem().unwrap_or_default().to_string_lossy().into_owned()),
            [only] => Some(only.clone()),
            _ => None,
        };
        for row in table.rows.iter().filter(|row| !cell(row, "pass").is_empty()) {
            let mut rate = || {
                let mut review = sheet.output(|name| cell(row, name))?;
                review.pass = verdict(&cell(row, "pass")).map_err(|cause| ("pass", cause))?;
                review.note = Some(cell(row, "note")).filter(|note| !note.is_empty());
                let reviewer = Some(cell(row, "reviewer")).filter(|name| !name.is_empty()).or(fallback.clone());
                review.reviewer =
                    reviewer.ok_or(("reviewer", "the sheet names several people, so say who rated this".into()))?;
                match rows_of.insert(
                    (review.case_id.clone(), review.repeat, review.check.clone(), review.reviewer.clone()),
                    row.number,
                ) {
                    Some(first) => Err(("reviewer", format!("the same person rated this output in row {first}"))),
                    None => Ok(review),
                }
            };
            match rate() {
                Ok(review) => reviews.push(review),
                Err((field, cause)) => problems
                    .push(Problem::new(format_args!("{}, row {}", table.place, row.number), cause).in_field(field)),
            }
        }
    }
    Problems::check(problems)?;
    if reviews.is_empty() {
        return Err(Problem::new(path.as_ref().display(), "no row is rated; put yes or no in the column `pass`").into());
    }
    Ok(reviews)
}

fn verdict(text: &str) -> Result<bool, String> {
    match &*text.to_lowercase() {
        "yes" | "y" | "pass" | "true" | "1" => Ok(true),
        "no" | "n" | "fail" | "false" | "0" => Ok(false),
        _ => Err(format!("{text:?} is neither yes nor no; leave the cell empty if you cannot tell")),
    }
}

struct Sheet<'a> {
    run: &'a Run,
    /// Each sample that a row has named, drawn again; `None` where that gives other outputs.
    samples: HashMap<String, Option<ReviewSample>>,
    attempts: Option<HashMap<(String, u32), u32>>,
}

impl Sheet<'_> {
    /// The output that a row is about, or the column to blame and why.
    fn output(&mut self, cell: impl Fn(&str) -> String) -> Result<Review, (&'static str, String)> {
        if !cell("item").is_empty() || cell("caseid").is_empty() {
            let cause = "it is not from a sample of this run; use the run that the sheet was drawn from, and leave this column as it was";
            return self.drawn(&cell("item")).ok_or(("item", cause.into()));
        }
        let repeat = if cell("repeat").is_empty() { Ok(1) } else { cell("repeat").parse() };
        let mut review =
            Review::new(cell("caseid"), repeat.map_err(|_| ("repeat", "it is not a whole number".into()))?, "", false);
        let attempts = self.attempts.get_or_insert_with(|| {
            let outputs =
                self.run.uncorrected_results().into_iter().flatten().flatten().flat_map(|result| result.outputs);
            outputs
                .filter_map(|output| output.saved)
                .map(|saved| ((saved.case_id, saved.repeat), saved.attempt))
                .collect()
        });
        review.attempt = *attempts
            .get(&(review.case_id.clone(), review.repeat))
            .ok_or(("case_id", "the run has no such output".into()))?;
        if !cell("check").is_empty() {
            review.check = cell("check");
        }
        Ok(review)
    }

    fn drawn(&mut self, item: &str) -> Option<Review> {
        let (number, label) = item.strip_prefix('#')?.split_once('/')?;
        let draw = || {
            let [size, seed, _, check] = label.splitn(4, '/').collect::<Vec<_>>()[..] else { return None };
            ReviewSample::draw(self.run, check, size.parse().ok()?, seed.parse().ok()?)
                .ok()
                .filter(|sample| sample.label == label)
        };
        let sample = self.samples.entry(label.into()).or_insert_with(draw).as_ref()?;
        Some(sample.items.get(number.parse::<usize>().ok()?.checked_sub(1)?)?.review.clone())
    }
}
