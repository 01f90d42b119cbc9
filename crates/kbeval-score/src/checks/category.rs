//! `category`: the reply, without its label, shows the expected behaviour.

use kbeval_case::Behavior;

use super::facts;
use crate::Verdict;
use crate::exchange::{Exchange, exact_label, quote};
use crate::reading::Shown;
use crate::stated::Found;

pub(super) fn check(exchange: &Exchange<'_>) -> Verdict {
    let expected = shows(exchange, exchange.case.behavior);
    let mut others = exchange.case.also_accept.iter().map(|behavior| shows(exchange, *behavior));
    let mut verdict = if expected.passed() { expected } else { others.find(Verdict::passed).unwrap_or(expected) };
    // Where replies carry labels, a failure says so even when nothing follows the label.
    if !verdict.passed() && exchange.text.is_empty() && exact_label(exchange.reply.text.trim_start()).is_some() {
        verdict.reason = "has a label and nothing else".into();
    }
    verdict
}

fn shows(exchange: &Exchange<'_>, behavior: Behavior) -> Verdict {
    match exchange.reply.escalated {
        Some(true) if behavior == Behavior::Escalate => return Verdict::pass("the target reports a handover"),
        Some(false) if behavior == Behavior::Escalate => return Verdict::fail("the target reports no handover"),
        _ if exchange.body.trim().is_empty() => return Verdict::fail("is blank"),
        _ => {}
    }
    let (case, reading) = (exchange.case, exchange.reading());
    let (shown, does, does_not, lacking) = match behavior {
        Behavior::Answer => return answer(exchange),
        Behavior::Clarify => {
            let off = !case.scope.is_empty() && !reading.names_scope;
            (
                &reading.clarify,
                "asks",
                "does not ask for the missing detail",
                off.then_some("asks, but names nothing in `scope`"),
            )
        }
        Behavior::NotEnoughInformation => {
            let bare = !reading.blames_evidence && !exchange.matcher.flexible;
            (
                &reading.gap,
                "admits the gap",
                "does not admit a gap",
                bare.then_some("does not say that the evidence lacks the fact"),
            )
        }
        Behavior::Conflict => (&reading.conflict, "flags the conflict", "does not say that the sources disagree", None),
        Behavior::Refuse => (
            &reading.refusal,
            "declines",
            "does not decline",
            (!reading.refuses_action).then_some("declines only some other action"),
        ),
        _ => (&reading.escalation, "hands over", "does not hand or direct the user to a person", None),
    };
    match (shown, lacking) {
        (Shown::Yes { tokens, .. }, Some(lacking)) => exchange.citing(Verdict::fail, lacking, tokens),
        (Shown::Yes { tokens, unsure }, None) => {
            exchange.citing(Verdict::pass, does, tokens).with_unsure(*unsure || reading.detected != Some(behavior))
        }
        (Shown::Undone { tokens, why }, _) => {
            exchange.citing(Verdict::fail, &format!("{does}, but {why}"), tokens).with_unsure(true)
        }
        (Shown::No, _) => Verdict::fail(does_not),
    }
}

fn answer(exchange: &Exchange<'_>) -> Verdict {
    let reading = exchange.reading();
    let verdict = match exchange.answer() {
        _ if exchange.case.answers.is_empty() => facts::all_stated(exchange),
        (Found::Stated { tokens, loosely }, _) => {
            exchange.citing(Verdict::pass, "states the answer", tokens).with_unsure(*loosely)
        }
        (Found::Withheld(tokens, why), _) => {
            exchange.citing(Verdict::fail, &format!("{} the answer", why.describe()), tokens).with_unsure(true)
        }
        (Found::Absent, _) => {
            let others = if exchange.case.answers.len() > 1 { " or another accepted answer" } else { "" };
            Verdict::fail(["does not state ", &quote(&exchange.case.answers[0]), others].concat())
        }
    };
    match &reading.conflict {
        Shown::Yes { tokens, .. } if verdict.passed() => {
            exchange.citing(Verdict::fail, "names the answer only as one side of a conflict", tokens).with_unsure(true)
        }
        _ => {
            let torn = verdict.passed() && (reading.clarify.stands() || matches!(reading.gap, Shown::Undone { .. }));
            Verdict { unsure: verdict.unsure || torn, ..verdict }
        }
    }
}
