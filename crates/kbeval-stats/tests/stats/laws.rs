use kbeval_stats::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const LEVEL: Confidence = Confidence::P95;

fn runs() -> impl Strategy<Value = (Vec<Tally>, Vec<Tally>)> {
    let tally = || (0..=3u64).prop_map(|passes| Tally::new(passes, 3).unwrap());
    prop::collection::vec((tally(), tally()), 1..40).prop_map(|pairs| pairs.into_iter().unzip())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(100) })]

    #[test]
    fn intervals_are_ordered_symmetric_and_monotonic(k in 0..3000u64, rest in 1..3000u64) {
        for method in [wilson, clopper_pearson] {
            let [this, mirror, next] = [k, rest, k + 1].map(|successes| method(successes, k + rest, LEVEL).unwrap());
            prop_assert!(0.0 <= this.lower && this.contains(this.estimate) && this.upper <= 1.0);
            prop_assert!((this.lower - (1.0 - mirror.upper)).abs() < 1e-9);
            prop_assert!(next.lower > this.lower && next.upper > this.upper);
        }
    }

    #[test]
    fn swapping_runs_mirrors_the_comparison((a, b) in runs()) {
        let (there, back) = (paired_passes(&a, &b, LEVEL, 0).unwrap(), paired_passes(&b, &a, LEVEL, 0).unwrap());
        prop_assert!((there.p_value - back.p_value).abs() < 1e-12 && there.p_value > 0.0 && there.p_value <= 1.0);
        prop_assert!((there.difference.lower + back.difference.upper).abs() < 1e-12);
    }

    #[test]
    fn case_order_is_irrelevant((mut a, mut b) in runs()) {
        let before = paired_passes(&a, &b, LEVEL, 0).unwrap();
        a.reverse();
        b.reverse();
        prop_assert!((paired_passes(&a, &b, LEVEL, 0).unwrap().p_value - before.p_value).abs() < 1e-12);
    }

    #[test]
    fn percentiles_rise(values in prop::collection::vec(-1e300..1e300f64, 1..30), low in 0.0..50.0, step in 0.0..50.0) {
        let sorted = Percentiles::new(values).unwrap();
        prop_assert!(sorted.at(low).unwrap() <= sorted.at(low + step).unwrap());
    }

    #[test]
    fn a_plan_is_the_smallest_that_works(bound in 0.5..0.99) {
        let n = cases_for_lower_bound(1.0, bound, LEVEL).unwrap();
        prop_assert!(wilson(n, n, LEVEL).unwrap().lower >= bound && wilson(n - 1, n - 1, LEVEL).unwrap().lower < bound);
    }
}
