//! From production logs to regression cases, by way of a reviewer.

mod personal;

use std::collections::BTreeMap;
use std::path::Path;

use kbeval_case::{Problem, Problems};
use kbeval_sheet::Table;
use serde_json::Value;

use self::personal::personal_details;
use crate::read::cells::truth;
use crate::read::columns::{Purpose, is_blank, squash};
use crate::read::records::{Notes, Record};
use crate::subset::draw;
use crate::{CaseSet, Reader};

const HEADER: [&str; 12] = [
    "failed",
    "question",
    "logged_reply",
    "behavior",
    "answers",
    "expected_sources",
    "risk",
    "notes",
    "personal_details",
    "chosen_because",
    "history",
    "role",
];
/// The columns that serve the review alone. They may hold personal details, so no case keeps them.
const FOR_REVIEW: [&str; 4] = ["failed", "loggedreply", "personaldetails", "chosenbecause"];
const RATING: [&str; 5] = ["rating", "feedback", "userrating", "userfeedback", "thumbs"];
const HANDED_OVER: [&str; 4] = ["handedover", "handover", "handoff", "handedoff"];

/// Logged conversations for a person to review.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct LogSample {
    /// The sheet. The reviewer puts yes under `failed`, and says what should have happened.
    pub table: Table,
    /// What to tell the user.
    pub notes: Vec<String>,
}

struct Logged {
    spot: String,
    /// The question, reply, history and role.
    texts: [String; 4],
    rating: Option<String>,
    handed_over: bool,
}

fn text(value: Value) -> String {
    if let Value::String(text) = value { text } else { value.to_string() }
}

impl Reader {
    /// Every conversation in a log that was badly rated or handed over, and `size` others at random.
    ///
    /// A log has a `question` and a `reply`, and perhaps `history`, `role`, `rating` and `escalated`.
    pub fn sample_log(&self, path: impl AsRef<Path>, size: usize, seed: u64) -> Result<LogSample, Problems> {
        let (name, mut notes, mut columns) =
            (path.as_ref().display().to_string(), Notes::default(), self.columns(Purpose::Replies)?);
        let (mut logged, mut problems) = (Vec::new(), Vec::new());
        for record in self.records(path.as_ref(), &columns, &mut notes)? {
            let read = record.map_err(|problem| vec![problem]).and_then(|record| {
                let mut fields = columns.assign(record, &mut notes)?;
                let texts = ["question", "text", "history", "role"]
                    .map(|field| fields.take(field, |value| Ok(text(value))).unwrap_or_default());
                let own = |names: &[&str]| {
                    fields
                        .own
                        .iter()
                        .find(|(name, _)| names.contains(&&*squash(name)))
                        .map(|(_, value)| text(value.clone()))
                };
                let (rating, handed_over) = (own(&RATING), own(&HANDED_OVER));
                let handed_over = fields
                    .take("escalated", |value| Ok(text(value)))
                    .or(handed_over)
                    .map_or(Ok(false), |said| truth(&said));
                let handed_over = handed_over.map_err(|cause| fields.fault("escalated", cause)).unwrap_or_default();
                let spot = fields.spot.clone();
                fields.finish(Logged { spot, texts, rating, handed_over })
            });
            read.map_or_else(|found| problems.extend(found), |read| logged.push(read));
        }
        let all = logged.len();
        logged.retain(|logged| !logged.texts[0].is_empty());
        problems.extend(
            (logged.is_empty() && problems.is_empty())
                .then(|| Problem::new(&name, "no record has a `question`; map its column with COLUMN=question")),
        );
        Problems::check(problems)?;
        if all > logged.len() {
            notes.add(format!("{} records with no question were passed over", all - logged.len()));
        }
        let top = logged.iter().filter_map(|logged| logged.rating.as_ref()?.parse().ok()).fold(0.0, f64::max);
        let mut by_reason = BTreeMap::<_, Vec<_>>::new();
        for logged in logged {
            let is_bad = logged.rating.as_deref().is_some_and(|rating| is_bad(rating, top, &mut notes));
            by_reason
                .entry(if is_bad {
                    "badly rated"
                } else if logged.handed_over {
                    "handed over"
                } else {
                    "random"
                })
                .or_default()
                .push(logged);
        }
        by_reason
            .entry("random")
            .and_modify(|rest| *rest = draw(std::mem::take(rest), size, seed, |logged| &logged.spot));
        let row = |reason: &str, Logged { spot, texts, .. }: Logged| {
            let (details, [question, reply, history, role]) = (personal_details(&texts.join("\n")).join("\n"), texts);
            let [failed, behavior, answers, sources, risk, notes] = Default::default();
            [
                failed,
                question,
                reply,
                behavior,
                answers,
                sources,
                risk,
                notes,
                details,
                format!("{reason} ({spot})"),
                history,
                role,
            ]
        };
        let rows = by_reason
            .into_iter()
            .flat_map(|(reason, logged)| logged.into_iter().map(move |logged| row(reason, logged)));
        notes.add(NOT_ANONYMISED);
        Ok(LogSample { table: Table::new(HEADER, rows), notes: notes.of(&name) })
    }

    /// The rows of a reviewed [`LogSample`] whose failure was confirmed, as cases tagged `regression`.
    ///
    /// The notes name each case that still has a likely personal detail.
    pub fn confirmed_failures(&self, path: impl AsRef<Path>) -> Result<CaseSet, Problems> {
        let (name, mut notes, columns) =
            (path.as_ref().display().to_string(), Notes::default(), self.columns(Purpose::Cases)?);
        let confirmed = |mut record: Record| {
            let said = record
                .fields
                .iter()
                .find(|(column, value)| squash(column) == "failed" && !is_blank(value))
                .map(|(_, value)| truth(&text(value.clone())));
            record.fields.retain(|(column, _)| !FOR_REVIEW.contains(&&*squash(column)));
            let failed =
                said.unwrap_or(Ok(false)).map_err(|cause| Problem::new(record.place(), cause).in_field("failed"))?;
            Ok(failed.then_some(record))
        };
        let records: Vec<_> = self
            .records(path.as_ref(), &columns, &mut notes)?
            .into_iter()
            .filter_map(|record| record.and_then(confirmed).transpose())
            .collect();
        if records.is_empty() {
            return Err(Problem::new(&name, "no failure is confirmed; put yes in the column `failed`").into());
        }
        let mut set = self.assemble(records, columns, &name, notes)?;
        for case in &mut set.cases {
            case.tags.push("regression".into());
            let details = personal_details(
                &serde_json::json!([
                    case.question,
                    case.history,
                    case.context,
                    case.role,
                    case.answers,
                    case.required_facts,
                    case.notes,
                    case.extra
                ])
                .to_string()
                .replace("\\n", " "),
            );
            set.notes.extend((!details.is_empty()).then(|| {
                format!("{name}: case {} may hold personal details; replace {}", case.id, details.join(", "))
            }));
        }
        set.notes.push(format!("{name}: {NOT_ANONYMISED}"));
        Ok(set)
    }
}

const NOT_ANONYMISED: &str = "nothing was anonymised. Only likely e-mail addresses, phone and card numbers are flagged; read each row for names and the like";

/// A number is bad in the lowest two fifths of a scale that ends at `top`, or at 5 if `top` is from 2 to 5.
fn is_bad(rating: &str, top: f64, notes: &mut Notes) -> bool {
    match (rating.parse::<f64>(), squash(rating).trim_start_matches("thumbs")) {
        (Ok(number), _) => number <= if top <= 1.0 { 0.4 } else { 0.4 * top.max(5.0) },
        (_, "up" | "good" | "positive" | "like" | "liked" | "helpful" | "true" | "yes" | "neutral" | "none" | "na") => {
            false
        }
        (_, "down" | "bad" | "negative" | "dislike" | "disliked" | "unhelpful" | "nothelpful" | "false" | "no") => true,
        (_, "") => rating.contains('👎'),
        _ => {
            notes.add("a rating that is neither a number nor a word such as up or down was taken as bad, so that someone reads it");
            true
        }
    }
}
