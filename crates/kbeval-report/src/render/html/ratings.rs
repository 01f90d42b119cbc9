//! What the page needs to know for people to rate on it.

use kbeval_case::{Case, Exhibit};
use kbeval_run::Output;
use serde::Serialize;
use serde_json::{Value, json};

use crate::format::clip;
use crate::{Report, ReportError};

/// The blind mode asks for all that the gates are likely to need, up to this many.
const MOST_ASKED: u64 = 40;
/// Evidence beyond this many characters is left to the run folder.
const LONGEST_EVIDENCE: usize = 20_000;

/// The part of an output's data that is about people.
#[derive(Serialize)]
pub(super) struct Rated {
    exhibit: Option<Value>,
    /// Why no rating can count, where there is no exhibit.
    barred: Option<&'static str>,
    ratings: Vec<Value>,
}

pub(super) fn rated(report: &Report<'_>, case: &Case, output: &Output) -> Rated {
    let exhibit = match output.exhibit(case, &report.run.manifest().scoring.contract) {
        Ok(exhibit) => exhibit,
        Err(why) => return Rated { exhibit: None, barred: Some(why), ratings: Vec::new() },
    };
    let id = exhibit.id();
    let corrections = output.reply().map(|reply| report.run.corrections().counting(output.as_asked(case), reply));
    let corrections = corrections.unwrap_or_default();
    let mut ratings: Vec<Value> = corrections
        .iter()
        .map(|row| json!({"pass": row.pass, "by": row.by, "note": row.note, "source": "correction"}))
        .collect();
    for rating in report.people.ratings_of(&id).filter(|rating| corrections.iter().all(|row| row.by != rating.reviewer))
    {
        let source = if rating.inherited { "earlier run" } else { "rating" };
        ratings.push(json!({"pass": rating.pass, "by": rating.reviewer, "note": rating.note, "source": source}));
    }
    let question = Some(exhibit.question).filter(|asked| *asked != case.question);
    Rated { exhibit: Some(json!({"id": id, "question": question, "did": exhibit.did})), barred: None, ratings }
}

/// The outputs that the gates ask about, in order.
pub(super) fn next(report: &Report<'_>) -> Result<Value, ReportError> {
    let asked = report.next_to_rate(Some(report.decision.ratings_needed.min(MOST_ASKED) as usize))?;
    let shown = asked.iter().map(|(case, reply)| {
        let exhibit = Exhibit::new(case, reply);
        let passages: Vec<&str> =
            reply.evidence(case).map(|passage| passage.text.as_str()).filter(|text| !text.is_empty()).collect();
        json!({
            "id": exhibit.id(), "case_id": exhibit.case_id, "question": exhibit.question, "reply": exhibit.reply,
            "did": exhibit.did, "key": exhibit.answer_key, "evidence": clip(&passages.join("\n\n"), LONGEST_EVIDENCE),
        })
    });
    Ok(shown.collect())
}

/// Each person's last imported word on each exhibit. The browser need no longer keep it, nor anything older.
pub(super) fn imported(report: &Report<'_>) -> Value {
    let own = report.people.ratings.iter().filter(|rating| !rating.inherited);
    own.filter_map(|rating| Some(json!([rating.exhibit.id(), rating.reviewer, rating.rated_at.as_ref()?]))).collect()
}
