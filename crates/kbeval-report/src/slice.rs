//! The ways in which cases are sliced.

use std::collections::BTreeMap;

use kbeval_case::{Behavior, Case, Risk};

use crate::measures::{Measures, Selection};

pub(crate) const DIMENSIONS: [&str; 5] = ["behavior", "risk", "topic", "role", "tag"];

/// The slices of one dimension to which a case belongs.
pub(crate) fn names<'a>(case: &'a Case, dimension: &str) -> Vec<&'a str> {
    match dimension {
        "behavior" => vec![case.behavior.label()],
        "risk" => case.risk.map(Risk::name).into_iter().collect(),
        "topic" => case.topic.as_deref().into_iter().collect(),
        "role" => case.role.as_deref().into_iter().collect(),
        _ => case.tags.iter().map(String::as_str).collect(),
    }
}

/// Every slice of some cases: its dimension, its name and its cases, in the order of reports.
pub(crate) fn all<'a>(measures: &Measures<'a>, cases: &[u32]) -> Vec<(&'static str, &'a str, Selection)> {
    let mut slices = Vec::new();
    for dimension in DIMENSIONS {
        let mut members = BTreeMap::<_, Vec<u32>>::new();
        for position in cases {
            let case = measures.case(*position);
            let rank: (Option<Behavior>, _) = match dimension {
                "behavior" => (Some(case.behavior), None),
                "risk" => (None, Some(std::cmp::Reverse(case.risk))),
                _ => (None, None),
            };
            for name in names(case, dimension) {
                let members = members.entry((rank, name)).or_default();
                members.extend(Some(*position).filter(|position| members.last() != Some(position)));
            }
        }
        slices.extend(members.into_iter().map(|((_, name), members)| (dimension, name, measures.by_unit(members))));
    }
    slices
}
