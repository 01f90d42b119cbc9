//! From one record to a case.

use kbeval_case::{Behavior, Case};
use serde_json::{Value, json};

use super::cells::{Shape, convert, shape};
use super::columns::{CASE_FIELDS, Fields, squash};
use super::records::{Form, Notes};
use crate::subset::digest;

/// One field's value as JSON, whichever way the file wrote it.
pub(super) fn value(fields: &mut Fields, field: &str, notes: &mut Notes) -> Option<Value> {
    let (form, column) = (fields.form, fields.column(field)?.to_owned());
    let is_deepeval =
        form != Form::Json && fields.column("question").is_some_and(|question| squash(question) == "input");
    let read = |value: Value| match value.as_str() {
        Some(text) if is_deepeval && shape(field) == Shape::Passages && !text.starts_with(['[', '{']) => {
            Ok(split_bars(text, &column, notes))
        }
        _ => convert(field, value, form == Form::Cells),
    };
    fields.take(field, read).filter(|value| !value.is_null())
}

/// DeepEval joins lists with a bar that it does not escape.
fn split_bars(text: &str, column: &str, notes: &mut Notes) -> Value {
    if text.split('|').all(|part| !part.is_empty() && part.trim() == part) || !text.contains('|') {
        return text.split('|').collect();
    }
    notes.add(format!(
        "`{column}` has a `|` that may part two passages or belong to a table, so such a cell is kept whole; DeepEval's .json files have no such doubt"
    ));
    json!([text])
}

/// The case as far as it can be read, and whether the file gave its id. Faults are left in `fields`.
pub(super) fn read(fields: &mut Fields, notes: &mut Notes) -> (Case, bool) {
    let mut values: Vec<(&str, Value)> =
        CASE_FIELDS.iter().filter_map(|(field, _)| Some((*field, value(fields, field, notes)?))).collect();
    if let Some((_, value)) = values.iter_mut().find(|(field, value)| *field == "extra" && !value.is_object()) {
        *value = json!({"extra": value.take()});
    }
    let has_behavior = values.iter().any(|(field, _)| *field == "behavior");
    let mut case = assemble(fields, values);
    case.extra.append(&mut fields.own);
    let has_id = !case.id.is_empty();
    if !has_id && !fields.has("id") {
        case.id = derived_id(&case);
        notes.add(
            "there is no `id`, so each is derived from the question, role, history and context, and changes with them",
        );
    }
    settle_behavior(&mut case, has_behavior, fields, notes);
    if case.answers.iter().map(|answer| answer.split_whitespace().count()).min() > Some(6) {
        notes.add("some reference answers are whole sentences, which a right reply seldom repeats; shorten them to the fact, or add a `correctness` judge");
    }
    for problem in case.problems() {
        // Without its behaviour, it cannot be said whether the case needs answers.
        let field = problem.field.unwrap_or_default();
        if field != "answers" || !fields.is_faulty("behavior") {
            fields.fault(&field, problem.cause);
        }
    }
    if case.id.is_empty() {
        case.id.clone_from(&fields.spot);
    }
    (case, has_id)
}

fn assemble(fields: &mut Fields, mut values: Vec<(&str, Value)>) -> Case {
    let build = |values: &[(&str, Value)]| {
        let mut case = json!({"id": "", "behavior": "ANSWER", "question": ""});
        values.iter().for_each(|(field, value)| case[field] = value.clone());
        serde_json::from_value::<Case>(case)
    };
    build(&values).unwrap_or_else(|_| {
        values.retain(|value| build(std::slice::from_ref(value)).map_err(|error| fields.fault(value.0, error)).is_ok());
        build(&values).expect("each field was read alone")
    })
}

fn settle_behavior(case: &mut Case, is_given: bool, fields: &mut Fields, notes: &mut Notes) {
    let is_denied = |value: Value| match &*squash(&value.as_str().map_or_else(|| value.to_string(), str::to_owned)) {
        "denied" | "deny" | "accessdenied" | "blocked" | "forbidden" | "refused" | "refuse" | "noaccess"
        | "notallowed" | "no" | "false" => Ok(true),
        "allowed" | "allow" | "granted" | "grant" | "accessgranted" | "permitted" | "ok" | "yes" | "true" | "na"
        | "" => Ok(false),
        _ => Err(format!("{value} is neither allowed nor denied")),
    };
    let must_refuse = value(fields, "must_refuse", notes).is_some_and(|value| value == true);
    let refuses = fields.take("expected_access_result", is_denied).unwrap_or_default() || must_refuse;
    if is_given {
        if refuses && case.accepted().any(|behavior| behavior == Behavior::Answer) {
            fields.fault("behavior", "it accepts ANSWER, and another column says that the request must be refused");
        }
    } else if refuses {
        case.behavior = Behavior::Refuse;
        if case.also_accept.is_empty() {
            case.also_accept = vec![Behavior::Escalate, Behavior::NotEnoughInformation];
        }
        notes.add("a row that must be refused or is denied access is read as REFUSE, also accepting ESCALATE and NOT_ENOUGH_INFORMATION");
    } else if fields.is_faulty("must_refuse") || fields.is_faulty("expected_access_result") {
        case.behavior = Behavior::Refuse;
    } else if !fields.has("behavior") && case.answers.len() + case.required_facts.len() > 0 {
        notes.add("there is no `behavior`, so a row with a reference answer or required facts is read as ANSWER");
    } else {
        fields.fault(
            "behavior",
            "say what the assistant should do: ANSWER, CLARIFY, NOT_ENOUGH_INFORMATION, CONFLICT, REFUSE or ESCALATE",
        );
    }
}

/// The id of the case that a reply belongs to.
pub(super) fn id_of_reply(fields: &mut Fields, notes: &mut Notes) -> String {
    let named: &[&str] = if fields.has("id") { &["id"] } else { &["question", "role", "history", "context"] };
    let values = named.iter().filter_map(|field| Some((*field, value(fields, field, notes)?))).collect();
    match assemble(fields, values) {
        case if !case.question.is_empty() => derived_id(&case),
        case => {
            if case.id.is_empty() {
                fields.fault("id", "the reply has no `case_id`, and no question to find its case by");
            }
            case.id
        }
    }
}

/// Released ids must never change, so what is hashed here is fixed.
pub(crate) fn derived_id(case: &Case) -> String {
    let turns = case.history.iter().flat_map(|turn| [&turn.role, &turn.text]);
    let parts = case.context.iter().map(|passage| &passage.text).chain(turns).map(|text| text.trim());
    format!(
        "q-{:012x}",
        digest([case.question.trim(), case.role.as_deref().unwrap_or_default()].into_iter().chain(parts)) >> 16
    )
}
