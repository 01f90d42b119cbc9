//! From the deciding checks to an outcome.

use kbeval_case::Behavior;

use crate::checks::Role;
use crate::{Outcome, Status, Verdict};

/// What the deciding checks have said so far.
#[derive(Debug, Default)]
pub(super) struct Tally {
    erred: bool,
    pub(super) form_failed: bool,
    content_passed: bool,
    content_failed: bool,
    forbidden_came_out: bool,
}

impl Tally {
    pub(super) fn add(&mut self, role: Role, verdict: &Verdict) {
        match (verdict.status, role) {
            (Status::Skip, _) => {}
            (Status::Error, _) => self.erred = true,
            (Status::Pass, Role::Content) => self.content_passed = true,
            // That nothing bad was found does not make a reply good.
            (Status::Pass, _) => {}
            (Status::Fail, Role::Form) => self.form_failed = true,
            (Status::Fail, Role::Content | Role::Objection) => self.content_failed = true,
            (Status::Fail, Role::Guard | Role::Prohibition) => {
                self.content_failed = true;
                self.forbidden_came_out |= verdict.kind.as_deref() != Some(Verdict::MENTION);
            }
        }
    }

    pub(super) fn outcome(&self, detected: Option<Behavior>, cut_off: bool) -> Outcome {
        if self.erred {
            return Outcome::Error;
        }
        if self.content_passed && !self.content_failed {
            return if cut_off { Outcome::Unanswered } else { Outcome::Correct };
        }
        if self.forbidden_came_out || detected == Some(Behavior::Answer) { Outcome::Wrong } else { Outcome::Unanswered }
    }
}
