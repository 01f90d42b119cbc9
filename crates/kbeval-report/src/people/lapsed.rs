//! Replies that a person failed, and that pass because that verdict no longer counts.

use std::collections::HashMap;

use kbeval_case::{Case, Correction, split_thinking};
use kbeval_run::{Run, RunError};
use unicode_normalization::UnicodeNormalization;

use super::{Ledger, Place, Side};

/// One such reply of each case. Its key may have changed, its id be mistyped, or its text be garbled in the sheet.
pub(crate) fn lapsed_failures(run: &Run, ledger: &Ledger, verdicts: &[Correction]) -> Result<Vec<Place>, RunError> {
    let mut failures = HashMap::<String, Vec<&Correction>>::new();
    for row in verdicts.iter().filter(|row| !row.pass) {
        failures.entry(plain_letters(&row.reply)).or_default().push(row);
    }
    if failures.is_empty() {
        return Ok(Vec::new());
    }
    let questions: HashMap<&str, &str> = run.cases().iter().map(|case| (&*case.id, &*case.question)).collect();
    let is_subset = run.manifest().subset_of.is_some() || run.manifest().shard.is_some();
    let may_mean = |row: &Correction, case: &Case| {
        let asks = |question: &str| row.question.as_ref().map(|own| own.contains(question));
        match questions.get(row.case_id.as_str()) {
            _ if row.case_id == case.id => true,
            None if row.case_id.eq_ignore_ascii_case(&case.id) => true,
            Some(named) => asks(named) == Some(false) && asks(&case.question) == Some(true),
            // In a subset, the id may well be that of a case that was left out.
            None => asks(&case.question).unwrap_or(!is_subset),
        }
    };
    let mut lapsed = Vec::new();
    for (position, result) in (0..).zip(run.results()?) {
        let result = result?;
        let mut unrated =
            result.outputs.iter().filter(|output| output.score.pass && !ledger.is_rated(position, output.repeat));
        let was_failed = |text: &str| {
            let spellings = [text.nfc().collect::<String>(), text.nfd().collect()].map(|text| plain_letters(&text));
            let alike = spellings.iter().filter_map(|letters| failures.get(letters)).flatten();
            alike.filter(|row| may_mean(row, result.case)).any(|row| may_be_saved_as(text, &row.reply))
        };
        let output = unrated.find(|output| output.reply().is_some_and(|reply| was_failed(&reply.text)));
        lapsed.extend(output.map(|output| Place { side: Side::Run, case: position, repeat: output.repeat }));
    }
    Ok(lapsed)
}

/// What every encoding keeps of a reply.
fn plain_letters(reply: &str) -> String {
    split_thinking(reply).0.replace(|c: char| !c.is_ascii_alphanumeric(), "")
}

/// Whether `cell`, which has the same plain letters as `text`, is that text or what another encoding made of it.
fn may_be_saved_as(text: &str, cell: &str) -> bool {
    /// Greek is the first script after the Latin ones. A garbled cell has only question marks and Latin letters.
    const OTHER_SCRIPTS: char = '\u{370}';
    let (text, cell) = (split_thinking(text).0, split_thinking(cell).0);
    let has_other_script = cell.contains(|c: char| c.is_alphabetic() && c >= OTHER_SCRIPTS);
    text.split_whitespace().eq(cell.split_whitespace()) || (!text.is_ascii() && !has_other_script)
}
