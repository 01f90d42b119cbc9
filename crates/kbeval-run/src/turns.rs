//! The history of a turn in a conversation.

use kbeval_case::{Case, Turn};

/// A later turn with the earlier ones as its history. `earlier` has each of those with its reply.
pub(crate) fn after_turns<'a>(case: &Case, earlier: impl IntoIterator<Item = (&'a Case, &'a str)>) -> Case {
    let mut case = case.clone();
    for (turn, reply) in earlier {
        case.history.extend(turn.history.iter().cloned());
        case.history.extend([Turn::new("user", &turn.question), Turn::new("assistant", reply)]);
    }
    case
}
