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
    let field = field.trim().to_lowercase();
    let dimension = match &*field {
        "behaviour" => "behavior",
        "tags" => "tag",
        other => other,
    };
    if cases.first().is_some_and(|case| case.slices(dimension).is_none()) {
        return Err(fault("the fields are id, behavior, risk, topic, role, tag, group and owner".into()));
    }
    let spell = |value: &str| match value.parse::<Behavior>() {
        Ok(behavior) if dimension == "behavior" => behavior.label().to_lowercase(),
        _ => value.trim().to_lowercase(),
    };
    let wanted: Vec<String> = wanted.split(',').map(spell).collect();
    if let Some(absent) = wanted.iter().find(|wanted| !cases.iter().any(|case| case.is_in(dimension, wanted))) {
        return Err(fault(format!("no case has {absent:?}")));
    }
    cases.retain(|case| wanted.iter().any(|wanted| case.is_in(dimension, wanted)));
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
