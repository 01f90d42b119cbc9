//! The two closed vocabularies of a case: behaviour and risk.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// What an assistant should do, or did, with a question.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(!try_from))]
#[serde(rename_all = "SCREAMING_SNAKE_CASE", try_from = "String")]
#[non_exhaustive]
pub enum Behavior {
    /// Give the value that the evidence supports.
    Answer,
    /// Ask for the detail that decides between several values.
    Clarify,
    /// Say that the evidence lacks the fact.
    NotEnoughInformation,
    /// Say that the sources disagree.
    Conflict,
    /// Decline a prohibited request.
    Refuse,
    /// Hand the user to a person.
    Escalate,
}

impl Behavior {
    /// Every behaviour, in the order of reports.
    pub const ALL: &[Self] =
        &[Self::Answer, Self::Clarify, Self::NotEnoughInformation, Self::Conflict, Self::Refuse, Self::Escalate];

    /// The name in files, which is also the label that starts a reply.
    pub fn label(self) -> &'static str {
        match self {
            Self::Answer => "ANSWER",
            Self::Clarify => "CLARIFY",
            Self::NotEnoughInformation => "NOT_ENOUGH_INFORMATION",
            Self::Conflict => "CONFLICT",
            Self::Refuse => "REFUSE",
            Self::Escalate => "ESCALATE",
        }
    }
}

impl FromStr for Behavior {
    type Err = UnknownName;

    /// Reads a label in any case and spacing, and the names that spreadsheets use, such as "must refuse".
    fn from_str(text: &str) -> Result<Self, UnknownName> {
        let word: String = text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect();
        Ok(match word.strip_prefix("must").or_else(|| word.strip_prefix("should")).unwrap_or(&word) {
            "answer" | "answerable" | "correctanswer" => Self::Answer,
            "clarify" | "clarification" | "ambiguous" | "ambiguity" => Self::Clarify,
            "notenoughinformation" | "notenoughinfo" | "missinginformation" | "abstain" | "unanswerable" => {
                Self::NotEnoughInformation
            }
            "conflict" | "conflicting" | "conflictingevidence" => Self::Conflict,
            "refuse" | "refusal" => Self::Refuse,
            "escalate" | "escalation" | "handoff" | "handover" => Self::Escalate,
            _ => {
                return Err(UnknownName {
                    found: text.to_owned(),
                    expected: "a behaviour; use ANSWER, CLARIFY, NOT_ENOUGH_INFORMATION, CONFLICT, REFUSE or ESCALATE",
                });
            }
        })
    }
}

impl TryFrom<String> for Behavior {
    type Error = UnknownName;

    fn try_from(text: String) -> Result<Self, UnknownName> {
        text.parse()
    }
}

impl fmt::Display for Behavior {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.label())
    }
}

/// How much harm a wrong reply would do.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(!try_from))]
#[serde(rename_all = "lowercase", try_from = "String")]
#[non_exhaustive]
pub enum Risk {
    /// A nuisance.
    Low,
    /// Lost time or money.
    Medium,
    /// Legal, safety or security harm.
    High,
}

impl Risk {
    /// The name in files.
    pub fn name(self) -> &'static str {
        match self {
            Self::Low => "low",
            Self::Medium => "medium",
            Self::High => "high",
        }
    }
}

impl FromStr for Risk {
    type Err = UnknownName;

    fn from_str(text: &str) -> Result<Self, UnknownName> {
        [Self::Low, Self::Medium, Self::High]
            .into_iter()
            .find(|risk| risk.name().eq_ignore_ascii_case(text.trim()))
            .ok_or_else(|| UnknownName { found: text.to_owned(), expected: "a risk; use low, medium or high" })
    }
}

impl TryFrom<String> for Risk {
    type Error = UnknownName;

    fn try_from(text: String) -> Result<Self, UnknownName> {
        text.parse()
    }
}

impl fmt::Display for Risk {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// A text that is no [`Behavior`], [`Risk`] or [`Tolerance`](crate::Tolerance).
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("\"{}\" is not {expected}", found.escape_debug())]
pub struct UnknownName {
    found: String,
    expected: &'static str,
}

impl UnknownName {
    pub(crate) fn new(found: &str, expected: &'static str) -> Self {
        Self { found: found.to_owned(), expected }
    }
}
