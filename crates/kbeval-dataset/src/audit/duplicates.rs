//! Cases that ask nearly the same, and so make a set look larger than it is.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use kbeval_case::Case;
use kbeval_score::Matcher;

use super::Finding;

/// With this many MinHash bands of two, a pair that shares half its words is missed about once in a hundred times.
const BANDS: u8 = 16;
/// How many earlier cases of a bucket are compared, which keeps the time linear.
const MOST_COMPARED: usize = 4;

fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

pub(super) fn find(cases: &[Case]) -> Vec<Finding> {
    let matcher = Matcher::flexible();
    let terms: Vec<HashSet<String>> = cases.iter().map(|case| matcher.terms(&case.question)).collect();
    let (mut buckets, mut clusters) = (HashMap::<u64, Vec<usize>>::new(), BTreeMap::<usize, Vec<&Case>>::new());
    for (at, case) in cases.iter().enumerate() {
        // One question under other evidence, or from another role, is another test.
        let setting = hash((
            &case.role,
            case.context
                .iter()
                .map(|passage| &passage.text)
                .chain(case.history.iter().map(|turn| &turn.text))
                .collect::<Vec<_>>(),
        ));
        let least = |salt: u8| terms[at].iter().map(|term| hash((salt, term))).min();
        let keys: Vec<u64> = (0..BANDS).map(|band| hash((setting, band, least(band), least(band + BANDS)))).collect();
        let is_twin = |earlier: &&usize| {
            let (other, shared) = (&cases[**earlier], terms[at].intersection(&terms[**earlier]).count());
            let all = terms[at].len() + terms[**earlier].len() - shared;
            let start = |case: &Case| case.question.chars().take(300).collect::<String>().to_lowercase();
            let is_alike = |least: f64| strsim::normalized_damerau_levenshtein(&start(case), &start(other)) >= least;
            let same_key = (case.behavior, &case.answers, &case.required_facts)
                == (other.behavior, &other.answers, &other.required_facts);
            case.unit() != other.unit()
                && if same_key {
                    (shared > 0 && 5 * shared >= 4 * all) || (2 * shared >= all && is_alike(0.9))
                } else {
                    shared == all && is_alike(0.9)
                }
        };
        match keys.iter().filter_map(|key| buckets.get(key)).flatten().find(is_twin).copied() {
            Some(first) => clusters.entry(first).or_insert_with(|| vec![&cases[first]]).push(case),
            None => keys.into_iter().for_each(|key| {
                let bucket = buckets.entry(key).or_default();
                bucket.extend((bucket.len() < MOST_COMPARED).then_some(at));
            }),
        }
    }
    clusters
        .into_values()
        .map(|cluster| {
            Finding::new("near_duplicate", "these ask nearly the same; keep one, or give them one `group`", cluster)
        })
        .collect()
}
