//! The files of a run folder.

pub(crate) const MANIFEST: &str = "run.json";
pub(crate) const CASES: &str = "cases.jsonl";
pub(crate) const OUTPUTS: &str = "outputs.ndjson";
pub(crate) const SCORES: &str = "scores.ndjson";
pub(crate) const JUDGEMENTS: &str = "judgements.ndjson";
pub(crate) const ENTAILMENTS: &str = "entailments.ndjson";
pub(crate) const REVIEWS: &str = "reviews.ndjson";
pub(crate) const CORRECTIONS: &str = "corrections.ndjson";
pub(crate) const POSITIONS: &str = "positions.ndjson";
pub(crate) const BASELINE: &str = "baseline.json";
pub(crate) const SUMS: &str = "SHA256SUMS";

/// The ending of a file that is still being written.
pub(crate) const PARTIAL: &str = ".partial";

/// The files that every ended run has.
pub(crate) const ALWAYS: [&str; 4] = [MANIFEST, CASES, OUTPUTS, SCORES];
/// The files that some runs have.
pub(crate) const SOMETIMES: [&str; 6] = [JUDGEMENTS, ENTAILMENTS, REVIEWS, CORRECTIONS, POSITIONS, BASELINE];

/// Whether `path` is one of the records of a run folder, which nothing else may overwrite.
pub fn is_run_record(path: &std::path::Path) -> bool {
    let is_named = |name: &&str| path.file_name().is_some_and(|own| own.eq_ignore_ascii_case(name));
    ALWAYS.iter().chain(&SOMETIMES).chain([&SUMS]).any(is_named) && path.with_file_name(MANIFEST).exists()
}
