//! One call, to see whether the assistant is connected.

use std::fmt;

use kbeval_case::{Behavior, Case, Reply};
use kbeval_target::{Session, Transcript};
use serde::Serialize;

use crate::{Error, Suite};

/// What was sent for one question, what came back, and what was read from it. Keys are hidden.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Trial {
    /// Each request, with its response if one came.
    pub calls: Vec<(String, Option<String>)>,
    /// What was read.
    pub reply: Option<Reply>,
    /// Why nothing was.
    pub error: Option<String>,
    /// What looks wrong with the settings.
    pub warnings: Vec<String>,
    /// Lines for `[target]` that would read the response, where it names no paths yet.
    pub proposal: Vec<String>,
}

impl Suite {
    /// Asks the assistant one question, and saves nothing. The user's own columns are those of the first case.
    pub fn try_question(&self, question: &str, role: Option<&str>) -> Result<Trial, Error> {
        let target = self.build_target()?;
        let mut case = Case::new("try", Behavior::Answer, question);
        case.role = role.map(String::from);
        let contract = self.chosen_contract(None)?;
        let mut request = contract.request(&case, 1, self.settings.seed.unwrap_or(1));
        if let Some(file) = self.settings.cases.first().filter(|_| !target.extra_columns().is_empty()) {
            request.extra = self.settings.reader().contract(&contract).cases(file)?.cases.swap_remove(0).extra;
        }
        let mut session = Session::default();
        session.transcript = Some(Transcript::default());
        let mut result = target.answer_turn(&request, &mut session);
        result.iter_mut().for_each(Reply::set_thinking_aside);
        let Transcript { calls, proposal, .. } = session.transcript.unwrap_or_default();
        let error = result.as_ref().err().map(ToString::to_string);
        Ok(Trial { calls, reply: result.ok(), error, warnings: target.warnings(), proposal })
    }
}

impl fmt::Display for Trial {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut section = |title: &str, text: &str| {
            /// A long stream shows its start and its end.
            const LINES: usize = 30;
            let lines: Vec<&str> = text.lines().filter(|line| !line.is_empty()).collect();
            writeln!(f, "{title}")?;
            for (at, line) in lines.iter().enumerate() {
                if at < LINES || at + LINES >= lines.len() {
                    writeln!(f, "  {line}")?;
                } else if at == LINES {
                    writeln!(f, "  … {} more lines, which --json has", lines.len() - 2 * LINES)?;
                }
            }
            writeln!(f)
        };
        for (sent, received) in &self.calls {
            section("Sent", sent)?;
            section("Received", received.as_deref().unwrap_or("nothing"))?;
        }
        if let Some(reply) = &self.reply {
            section("Read as", &serde_json::to_string_pretty(reply).map_err(|_| fmt::Error)?)?;
        }
        if let Some(error) = &self.error {
            section("No reply was read", error)?;
        }
        if !self.warnings.is_empty() {
            section("Warnings", &self.warnings.join("\n"))?;
        }
        if !self.proposal.is_empty() {
            section("To read this response, add under [target] in kbeval.toml", &self.proposal.join("\n"))?;
        }
        Ok(())
    }
}
