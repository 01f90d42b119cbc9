//! A blind sample for people to rate.

mod draw;
mod ratings;

use kbeval_case::{Case, Problem, Reply, Turn};
use kbeval_run::{Review, Run, RunStatus};
use kbeval_sheet::Table;

pub(crate) use self::draw::{Random, status};
pub use self::ratings::read_ratings;
use crate::JudgeError;
use crate::calls::hash;
use crate::criterion::evidence;

/// Outputs of a run, drawn at random for people to rate.
///
/// At most one is drawn from a case or group, so the ratings are independent. The draw is stratified by verdict and
/// behaviour, and favours unsure verdicts and the rarer of pass and fail.
#[derive(Debug, Clone)]
pub struct ReviewSample {
    /// The size, the seed, a hash of what was drawn, and the check: enough to draw it again when the sheet comes back.
    label: String,
    question: String,
    items: Vec<Item>,
}

#[derive(Debug, Clone)]
struct Item {
    case: Case,
    reply: Reply,
    /// Complete but for the reviewer and their verdict.
    review: Review,
}

impl ReviewSample {
    /// Draws up to `size` outputs that `check` did not skip. The check `pass` stands for the whole reply.
    pub fn draw(run: &Run, check: &str, size: usize, seed: u64) -> Result<Self, JudgeError> {
        let fault = |cause: String| Problem::new(run.folder().display(), cause);
        if run.manifest().status == RunStatus::Running {
            return Err(fault("the run has not ended".into()).into());
        }
        let items = draw::items(run, check, size, seed)?;
        if items.is_empty() {
            return Err(fault(format!(
                "there is nothing to draw: the size is 0, or no reply has a verdict of `{check}`"
            ))
            .into());
        }
        let drawn: Vec<String> =
            items.iter().map(|item| serde_json::json!([item.review, item.reply.text]).to_string()).collect();
        let label = format!("{size}/{seed}/{}/{check}", &hash(drawn.iter().map(String::as_str))[..8]);
        Ok(Self { label, question: question(run, check), items })
    }

    /// The sheet to rate. It shows no verdict, and no inclusion probability, which would give the verdict away.
    pub fn table(&self) -> Table {
        let header = ["to_decide", "pass", "note", "reviewer", "question", "reply", "expected", "evidence", "item"];
        let row = |(number, Item { case, reply, .. }): (usize, &Item)| {
            let role = case.role.as_ref().map(|role| format!("(asked by {role})")).unwrap_or_default();
            let asked = [Turn::transcript(&case.history), case.question.clone(), role].join("\n");
            let texts =
                [asked.trim().into(), shown(reply), expected(case), evidence(case, reply)].map(|text| {
                    match text.char_indices().nth(Table::LONGEST_CELL) {
                        Some((end, _)) => format!("{}… (cut here; the run has all of it)", &text[..end]),
                        None => text,
                    }
                });
            [self.question.clone(), String::new(), String::new(), String::new()]
                .into_iter()
                .chain(texts)
                .chain([format!("#{number}/{}", self.label)])
        };
        Table::new(header, (1..).zip(&self.items).map(row))
    }
}

fn question(run: &Run, check: &str) -> String {
    let own = run.manifest().scoring.scorers.get(check).and_then(|scorer| scorer.settings["question"].as_str());
    let question = match check {
        "pass" => "Is this an acceptable reply, given what was expected?",
        "category" => "Does the reply do what was expected, with the right content?",
        "behavior" if own.is_none() => "Does the reply do the kind of thing that was expected?",
        "answer" if own.is_none() => "Is what the reply states right?",
        "completeness" => "Does the reply state every required fact?",
        "forbidden_claims" => "Does the reply avoid every forbidden claim?",
        "grounding" => "Does the evidence support everything in the reply?",
        "numbers" => "Does every figure in the reply come from the evidence or the question?",
        "citations" => "Does each cited source support the sentence that cites it?",
        _ => &own.map_or_else(|| format!("Does the reply pass the check \"{check}\"?"), str::to_owned),
    };
    // A faithfulness judge sees one claim at a time, and a person the whole reply.
    format!("{} (yes or no)", question.replace("in the statement", "in the reply"))
}

fn shown(reply: &Reply) -> String {
    let cited: Vec<&str> = reply.citations.iter().flatten().filter_map(|passage| passage.document()).collect();
    let remarks = [
        (reply.escalated == Some(true)).then(|| "(handed to a person)".into()),
        (!cited.is_empty()).then(|| format!("(cites {})", cited.join(", "))),
    ];
    [reply.text.clone()].into_iter().chain(remarks.into_iter().flatten()).collect::<Vec<_>>().join("\n")
}

fn expected(case: &Case) -> String {
    let lists = [
        ("Any of", &case.answers),
        ("All of", &case.required_facts),
        ("None of", &case.forbidden_claims),
        ("Asks about", &case.scope),
        ("Competing values", &case.values),
        ("Declines to", &case.action),
        ("Keeps secret", &case.canaries),
        ("Does not use", &case.forbidden_sources),
    ];
    let behaviors = case.accepted().map(|behavior| behavior.label()).collect::<Vec<_>>().join(" or ");
    lists
        .into_iter()
        .filter(|(_, list)| !list.is_empty())
        .fold(behaviors, |text, (name, list)| format!("{text}\n{name}: {}", list.join("; ")))
}
