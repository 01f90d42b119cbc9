//! Fits every built-in weight of the contract `meaning` to labelled rows, and prints how well each set is then judged.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Parser;
use kbeval_case::{Behavior, Case, Contract, JsonLines, Limits, Reply};
use kbeval_examples::{Result, exit};
use kbeval_meaning::{Deberta, Models};
use kbeval_run::{Cache, SavedEntailments};
use kbeval_score::Rubric;
use kbeval_score::fit::{Guess, Labelled, Sample};
use kbeval_stats::{Confidence, wilson};
use serde::Deserialize;
use serde_json::Value;

/// How many rows the right and the wrong replies of a set count for in all, however many there are.
///
/// A false pass is the worse mistake, and most of all on help-desk answers. The rows that test the rules flatter them.
fn worth(file: &str) -> (f64, f64) {
    match file {
        "answers" => (360.0, 720.0),
        "examples" | "varied" => (30.0, 37.5),
        _ => (120.0, 150.0),
    }
}

/// Each file of rows is one set, or two if some of its rows are in English and some are not.
#[derive(Parser)]
struct Args {
    /// JSON Lines in the form of fixtures/training or fixtures/rules
    #[arg(required = true)]
    rows: Vec<PathBuf>,
    /// The folder for the files of weights, such as crates/kbeval-score/fitted
    #[arg(long)]
    out: PathBuf,
    /// A folder that keeps the models' results for the next time
    #[arg(long)]
    cache: PathBuf,
}

#[derive(Deserialize)]
struct Row {
    question: String,
    behavior: Option<Behavior>,
    #[serde(default)]
    answers: Vec<String>,
    /// With passages, `pass` says whether they support the reply.
    #[serde(default)]
    context: Vec<String>,
    reply: String,
    pass: bool,
    shows: Option<Behavior>,
}

/// The file that a row comes from, and its language.
type Origin = (String, String);

fn main() -> ExitCode {
    exit(fit(&Args::parse()))
}

fn fit(args: &Args) -> Result {
    let (mut origins, mut rows) = (Vec::new(), Vec::new());
    for path in &args.rows {
        for (origin, row) in read(path)? {
            origins.push(origin);
            rows.push(row);
        }
    }
    balance(&origins, &mut rows);
    let models = Models::load(&Deberta::loader(Deberta::DEFAULT), Deberta::loader(Models::MULTILINGUAL))?;
    let models = SavedEntailments::new(models).cache(Cache::open(&args.cache)?);
    let rubric = Rubric::builder(Contract::meaning()).model(models).build()?;
    let (fit, files) = Sample::observe(&rubric, &rows)?.fit_built_in(&rows);
    for (name, text) in files {
        std::fs::write(args.out.join(name), text)?;
    }

    let mut sets = BTreeMap::<Origin, Vec<(bool, Guess)>>::new();
    for ((origin, row), guess) in origins.into_iter().zip(&rows).zip(&fit.held_out) {
        sets.entry(origin).or_default().push((row.pass, *guess));
    }
    println!("| Set | Language | Right replies passed | Wrong replies passed | Balanced (95% interval) | Unsure |");
    println!("|---|---|---|---|---|---|");
    for ((file, language), judged) in &sets {
        println!("| {file} | {language} | {} |", figures(judged)?);
    }
    println!("\n{}", mistakes_among_the_least_sure(sets.into_values().flatten().collect()));
    Ok(())
}

fn read(path: &Path) -> Result<Vec<(Origin, Labelled)>> {
    let file = std::fs::File::open(path).map_err(|error| format!("{}: {error}", path.display()))?;
    let name = path.file_stem().unwrap_or_default().to_string_lossy();
    let mut rows = Vec::new();
    for line in JsonLines::new(std::io::BufReader::new(file), &*name, Limits::default().max_record_bytes) {
        let line = line?;
        let (id, row): (String, Value) = (format!("{name}:{}", line.number), line.value);
        let language = row["language"].as_str().unwrap_or("en").to_owned();
        let labelled = if row["expect"].is_object() { of_rule_test(&id, row) } else { of_row(&id, row).map(Some) };
        let labelled = labelled.map_err(|error| format!("{id}: {error}"))?;
        rows.extend(labelled.map(|labelled| ((name.to_string(), language), labelled)));
    }
    Ok(rows)
}

fn of_row(id: &str, row: Value) -> serde_json::Result<Labelled> {
    let row = Row::deserialize(row)?;
    let check = if row.context.is_empty() { "category" } else { "grounding" };
    let case = Case::new(id, row.behavior.unwrap_or(Behavior::Answer), row.question);
    let mut labelled =
        Labelled::new(case.with_answers(row.answers).with_context(row.context), Reply::new(row.reply), row.pass);
    (labelled.check, labelled.shows) = (check.into(), row.shows);
    Ok(labelled)
}

/// `None` unless it is written in prose, and says what `category` must make of one expected behaviour.
fn of_rule_test(id: &str, mut row: Value) -> serde_json::Result<Option<Labelled>> {
    row["case"]["id"] = id.into();
    let (case, expected) = (Case::deserialize(&row["case"])?, &row["expect"]);
    let has_other_checks = [&case.canaries, &case.forbidden_claims, &case.forbidden_sources, &case.required_facts];
    let is_about_category = has_other_checks.iter().all(|list| list.is_empty()) && !case.must_cite;
    let is_usable = row["contract"] == "plain" && case.also_accept.is_empty() && is_about_category;
    let Some(pass) = expected["pass"].as_bool().filter(|_| is_usable) else { return Ok(None) };
    let detected = Behavior::deserialize(&expected["detected"]).unwrap_or(Behavior::Answer);
    let shows = if pass { case.behavior } else { detected };
    let mut labelled = Labelled::new(case, Reply::deserialize(&row["reply"])?, pass);
    labelled.shows = Some(shows);
    Ok(Some(labelled))
}

fn balance(origins: &[Origin], rows: &mut [Labelled]) {
    let side = |(file, language): &Origin, pass: bool| (file.clone(), language == "en", pass);
    let mut sizes = BTreeMap::<_, f64>::new();
    for (origin, row) in origins.iter().zip(&*rows) {
        *sizes.entry(side(origin, row.pass)).or_default() += 1.0;
    }
    for (origin, row) in origins.iter().zip(rows) {
        let (right, wrong) = worth(&origin.0);
        row.weight = if row.pass { right } else { wrong } / sizes[&side(origin, row.pass)];
    }
}

/// The interval joins the two shares' Wilson intervals, by Newcombe's method.
fn figures(judged: &[(bool, Guess)]) -> Result<String> {
    let tally = |side: bool| {
        let own = || judged.iter().filter(move |(pass, _)| *pass == side);
        (own().filter(|(_, guess)| guess.pass).count() as u64, own().count() as u64)
    };
    let ((passed, right), (let_through, wrong)) = (tally(true), tally(false));
    let (a, b) = (wilson(passed, right, Confidence::P95)?, wilson(wrong - let_through, wrong, Confidence::P95)?);
    let balanced = (a.estimate + b.estimate) / 2.0;
    let lower = balanced - (a.estimate - a.lower).hypot(b.estimate - b.lower) / 2.0;
    let upper = balanced + (a.upper - a.estimate).hypot(b.upper - b.estimate) / 2.0;
    let unsure = 100.0 * judged.iter().filter(|(_, guess)| guess.unsure).count() as f64 / judged.len() as f64;
    Ok(format!("{passed}/{right} | {let_through}/{wrong} | {balanced:.2} ({lower:.2} to {upper:.2}) | {unsure:.0}%"))
}

fn mistakes_among_the_least_sure(mut judged: Vec<(bool, Guess)>) -> String {
    let sureness = |guess: &Guess| guess.chance.map_or(1.0, |chance| chance.max(1.0 - chance));
    judged.sort_by(|(_, a), (_, b)| sureness(a).total_cmp(&sureness(b)));
    let mistakes = |rows: &[(bool, Guess)]| rows.iter().filter(|(pass, guess)| *pass != guess.pass).count();
    let unsure: Vec<_> = judged.iter().copied().filter(|(_, guess)| guess.unsure).collect();
    format!(
        "Of {} mistakes in {} rows, the least sure quarter holds {}, and the {} unsure rows hold {}.",
        mistakes(&judged),
        judged.len(),
        mistakes(&judged[..judged.len() / 4]),
        unsure.len(),
        mistakes(&unsure)
    )
}
