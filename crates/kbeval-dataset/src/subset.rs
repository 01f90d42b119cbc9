//! Smaller sets, for smoke tests.

use kbeval_case::{Behavior, Case, Problem};
use sha2::{Digest, Sha256};

/// A number that the texts fix for ever.
pub(crate) fn digest<'a>(texts: impl IntoIterator<Item = &'a str>) -> u64 {
    let hash = texts.into_iter().fold(Sha256::new(), |hash, text| hash.chain_update(text).chain_update([0])).finalize();
    hash.iter().take(8).fold(0, |number, byte| number << 8 | u64::from(*byte))
}

/// The cases that meet a condition such as `risk=high` or `behavior=REFUSE,ESCALATE`.
///
/// The fields are `id`, `behavior`, `risk`, `topic`, `role`, `tag`, `group` and `owner`. Letter case is ignored.
/// A value that no case has is an error, so a slip cannot leave cases out.
pub fn filter(mut cases: Vec<Case>, condition: &str) -> Result<Vec<Case>, Problem> {
    let fault = |cause: String| Problem::new(format_args!("the filter {condition}"), cause);
    let (field, wanted) = condition.split_once('=').ok_or_else(|| fault("write it as FIELD=VALUE".into()))?;
    let values: fn(&Case) -> Vec<&str> = match &*field.trim().to_lowercase() {
        "id" => |case| vec![&case.id],
        "behavior" | "behaviour" => |case| vec![case.behavior.label()],
        "risk" => |case| case.risk.iter().map(|risk| risk.name()).collect(),
        "topic" => |case| case.topic.as_deref().into_iter().collect(),
        "role" => |case| case.role.as_deref().into_iter().collect(),
        "group" => |case| vec![case.unit()],
        "owner" => |case| case.owner.as_deref().into_iter().collect(),
        "tag" | "tags" => |case| case.tags.iter().map(String::as_str).collect(),
        _ => return Err(fault("the fields are id, behavior, risk, topic, role, tag, group and owner".into())),
    };
    let is_behavior = field.trim().to_lowercase().starts_with("behav");
    let spell = |value: &str| {
        value
            .parse::<Behavior>()
            .ok()
            .filter(|_| is_behavior)
            .map_or(value.trim(), |behavior| behavior.label())
            .to_lowercase()
    };
    let wanted: Vec<String> = wanted.split(',').map(spell).collect();
    let has = |case: &Case, wanted: &String| values(case).iter().any(|value| value.to_lowercase() == *wanted);
    if let Some(absent) = wanted.iter().find(|wanted| !cases.iter().any(|case| has(case, wanted))) {
        return Err(fault(format!("no case has {absent:?}")));
    }
    cases.retain(|case| wanted.iter().any(|wanted| has(case, wanted)));
    Ok(cases)
}

/// `size` cases at random, in their order. The seed and the ids alone decide, so editing a case changes nothing.
pub fn sample(cases: Vec<Case>, size: usize, seed: u64) -> Vec<Case> {
    draw(cases, size, seed, |case| &case.id)
}

pub(crate) fn draw<T>(items: Vec<T>, size: usize, seed: u64, name: impl Fn(&T) -> &str) -> Vec<T> {
    let (seed, mut items): (_, Vec<_>) = (seed.to_string(), items.into_iter().enumerate().collect());
    items.sort_by_cached_key(|(_, item)| digest([&seed, name(item)]));
    items.truncate(size);
    items.sort_by_key(|(position, _)| *position);
    items.into_iter().map(|(_, item)| item).collect()
}
