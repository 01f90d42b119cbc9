//! The ways in which cases are sliced.

use std::collections::BTreeMap;

use kbeval_case::Behavior;

use crate::measures::{Measures, Selection};

pub(crate) const DIMENSIONS: [&str; 5] = ["behavior", "risk", "topic", "role", "tag"];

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
            for name in case.slices(dimension).unwrap_or_default() {
                let members = members.entry((rank, name)).or_default();
                members.extend(Some(*position).filter(|position| members.last() != Some(position)));
            }
        }
        slices.extend(members.into_iter().map(|((_, name), members)| (dimension, name, measures.by_unit(members))));
    }
    slices
}
