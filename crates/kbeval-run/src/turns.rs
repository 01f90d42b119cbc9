//! The history of a turn in a conversation.

use kbeval_case::{Case, Reply, Turn};

/// A later turn with the earlier ones as its history, and their passages as further evidence.
pub(crate) fn after_turns(case: &Case, earlier: &[(&Case, Reply)]) -> Case {
    let mut case = case.clone();
    for (turn, reply) in earlier {
        case.history.extend(turn.history.iter().cloned());
        case.history.extend([Turn::new("user", &turn.question), Turn::new("assistant", &reply.text)]);
    }
    case.earlier_evidence = earlier.iter().flat_map(|(turn, reply)| reply.evidence(turn)).cloned().collect();
    case
}
