//! People's verdicts on replies, which outlast a run.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};

use crate::{Case, Problem, Problems};

/// A person's verdict on one reply to one case.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Correction {
    /// The id of the case.
    pub case_id: String,
    /// The text of the reply. Its spacing makes no difference.
    pub reply: String,
    /// Whether it should pass.
    pub pass: bool,
    /// Why.
    pub note: String,
    /// Who says so.
    pub by: String,
    /// The case's [`answer_key`](Case::answer_key) at the time. Under another, the verdict no longer counts.
    pub answer_key: Option<String>,
    /// The sheet's other columns.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub extra: BTreeMap<String, String>,
}

fn evenly_spaced(text: &str) -> String {
    let words =
        text.split(|c: char| c.is_whitespace() || matches!(c, '\0' | '\u{1a}' | '\u{200b}' | '\u{feff}' | '\u{fffd}'));
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

impl Correction {
    /// A verdict with no note and no name.
    pub fn new(case_id: impl Into<String>, reply: impl Into<String>, pass: bool) -> Self {
        let (note, by, answer_key, extra) = Default::default();
        Self { case_id: case_id.into(), reply: reply.into(), pass, note, by, answer_key, extra }
    }

    /// Whether it was made under another answer key than the case has now.
    pub fn is_stale(&self, case: &Case) -> bool {
        self.answer_key.as_ref().is_some_and(|key| evenly_spaced(key) != evenly_spaced(&case.answer_key()))
    }
}

/// A sheet of corrections, none of which contradicts another.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Corrections {
    rows: Vec<Correction>,
    /// The positions of the rows, by case and then by reply.
    places: HashMap<String, HashMap<String, Vec<usize>>>,
}

impl Corrections {
    /// Refuses rows that pass and fail one reply under one answer key.
    pub fn new(rows: impl IntoIterator<Item = Correction>) -> Result<Self, Problems> {
        let (mut sheet, mut problems) = (Self::default(), Vec::new());
        for row in rows {
            let places = sheet
                .places
                .entry(row.case_id.clone())
                .or_default()
                .entry(evenly_spaced(&crate::split_thinking(&row.reply).0))
                .or_default();
            let contradicts = |other: &Correction| {
                other.pass != row.pass
                    && other.answer_key.as_ref().zip(row.answer_key.as_ref()).is_none_or(|(one, other)| one == other)
            };
            if places.iter().any(|at| contradicts(&sheet.rows[*at])) {
                let reply: String = row.reply.chars().take(60).collect();
                let cause = format!("one row passes the reply {reply:?} and another fails it; keep one");
                problems.push(Problem::new(format_args!("the corrections of case {}", row.case_id), cause));
            }
            places.push(sheet.rows.len());
            sheet.rows.push(row);
        }
        Problems::check(problems).map(|()| sheet)
    }

    /// The rows, in their order.
    pub fn rows(&self) -> &[Correction] {
        &self.rows
    }

    /// The positions of the rows about this reply to this case, stale ones included.
    pub fn about(&self, case: &Case, reply: &str) -> &[usize] {
        self.places
            .get(&case.id)
            .and_then(|replies| replies.get(&evenly_spaced(&crate::split_thinking(reply).0)))
            .map_or(&[], Vec::as_slice)
    }

    /// The row that counts for this reply to this case, if any.
    pub fn find(&self, case: &Case, reply: &str) -> Option<&Correction> {
        self.about(case, reply).iter().map(|at| &self.rows[*at]).find(|row| !row.is_stale(case))
    }
}

impl Case {
    /// What a reply is held to, in a line that people can read.
    pub fn answer_key(&self) -> String {
        let mut key = self.accepted().map(|behavior| behavior.label()).collect::<Vec<_>>().join(" or ");
        let tolerance: Vec<String> = self.tolerance.iter().map(ToString::to_string).collect();
        let lists = [
            ("answers", &self.answers),
            ("tolerance", &tolerance),
            ("required facts", &self.required_facts),
            ("forbidden claims", &self.forbidden_claims),
            ("scope", &self.scope),
            ("values", &self.values),
            ("action", &self.action),
        ];
        for (name, items) in lists.into_iter().filter(|(_, items)| !items.is_empty()) {
            key += &format!("; {name}: {}", items.join(" | "));
        }
        key
    }
}
