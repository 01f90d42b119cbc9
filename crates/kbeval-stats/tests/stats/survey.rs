use kbeval_stats::{Opinion, Survey, SurveyItem};

use crate::releases::releases;

fn alike(count: u64) -> Vec<SurveyItem> {
    (0..count).map(|at| SurveyItem::new(true, 1.0 / count as f64, at)).collect()
}

#[test]
fn it_seldom_decides_otherwise_than_people() {
    for release in releases().iter().filter(|release| !release.name.contains("79%")) {
        let wrong = (0..40).filter(|seed| release.review(*seed).0 != release.should_ship()).count();
        assert!(wrong <= 6, "{}: {wrong} of 40", release.name);
    }
}

#[test]
fn with_everything_rated_it_is_exact() {
    let mut items = alike(10);
    for (at, item) in items.iter_mut().enumerate() {
        item.opinion = Some(Opinion::Picked(at < 8));
    }
    let survey = Survey::new(items);
    let finding = survey.test(0.8).unwrap();
    assert_eq!(finding.is_met, Some(true));
    assert!((finding.total.lower - 0.8).abs() < 1e-12 && finding.total.lower == finding.total.upper);
    assert_eq!(survey.test(0.81).unwrap().is_met, Some(false));
}

#[test]
fn picked_ratings_say_nothing_of_other_outputs() {
    let mut items = alike(100);
    items[..60].iter_mut().for_each(|item| item.opinion = Some(Opinion::Picked(true)));
    let finding = Survey::new(items).test(0.8).unwrap();
    assert_eq!(finding.is_met, None);
    assert!((finding.total.lower - 0.6).abs() < 1e-12);
}

#[test]
fn ratings_after_a_skipped_one_are_no_sample() {
    let mut items = alike(100);
    let queue = Survey::new(items.clone()).test(0.5).unwrap().queue;
    queue[1..30].iter().for_each(|at| items[*at].opinion = Some(Opinion::Asked(true)));
    let finding = Survey::new(items.clone()).test(0.5).unwrap();
    assert_eq!((finding.is_met, finding.next()[0]), (None, queue[0]));
    items[queue[0]].opinion = Some(Opinion::Asked(true));
    assert_eq!(Survey::new(items).test(0.5).unwrap().is_met, Some(true));
}

#[test]
fn earlier_ratings_settle_nothing_alone() {
    let mut items = alike(100);
    items[..90].iter_mut().for_each(|item| item.opinion = Some(Opinion::Earlier(true)));
    items[95..].iter_mut().for_each(|item| item.machine_pass = false);
    let finding = Survey::new(items.clone()).test(0.8).unwrap();
    assert_eq!(finding.is_met, None);
    assert_eq!(finding.next().iter().filter(|at| items[**at].machine_pass).count(), 3);
    assert_eq!(finding.next().iter().filter(|at| !items[**at].machine_pass).count(), 3);
}

#[test]
fn a_weight_that_is_no_number_is_an_error() {
    assert!(Survey::new(vec![SurveyItem::new(true, f64::NAN, 1)]).test(0.5).is_err());
}
