//! `retrieval` and `plan`, which need no cases.

use kbeval_report::Document;
use kbeval_retrieval::{Evaluator, Metric, Qrels, RunFile};
use kbeval_stats::{Confidence, cases_for_drop, cases_for_lower_bound, cases_for_margin, mean, wilson};
use serde_json::{Map, Value};

use crate::args::{PlanArgs, RetrievalArgs};
use crate::{Result, console};

pub(super) fn retrieval(args: &RetrievalArgs, json: bool) -> Result {
    if args.forbidden.is_none() && args.metrics.iter().any(|metric| matches!(metric, Metric::Forbidden(_))) {
        return Err("forbidden@k needs the documents that are forbidden; give --forbidden FILE".into());
    }
    let mut qrels = Qrels::read(&args.qrels)?;
    qrels.set_threshold(args.threshold);
    args.unanswerable.iter().for_each(|query| qrels.set_unanswerable(query));
    args.forbidden.iter().try_for_each(|file| Qrels::read(file).map(|forbidden| qrels.forbid(forbidden)))?;
    let evaluator =
        args.no_answer_score.into_iter().fold(Evaluator::new(args.metrics.clone()), Evaluator::no_answer_score);
    let evaluation = evaluator.evaluate(&qrels, &RunFile::read(&args.run)?);

    let row = |metric: &Metric| {
        let values: Vec<f64> = evaluation.per_query.values().filter_map(|values| values.get(metric).copied()).collect();
        let interval = match metric {
            Metric::Success(_) | Metric::ZeroUseful(_) | Metric::Forbidden(_) => {
                wilson(values.iter().sum::<f64>() as u64, values.len() as u64, Confidence::P95).ok()
            }
            _ => mean(values.iter().copied(), Confidence::P95).ok().and_then(|mean| mean.interval()),
        };
        let bounds = interval
            .map_or("-".into(), |interval| format!("{:.4} to {:.4}", interval.lower.max(0.0), interval.upper.min(1.0)));
        [
            metric.to_string(),
            evaluation.mean.get(metric).map_or("-".into(), |mean| format!("{mean:.4}")),
            bounds,
            values.len().to_string(),
        ]
    };
    let mut document = Document::default();
    document.table(["Metric", "Mean", "95% interval", "Queries"], args.metrics.iter().map(row));
    document.paragraph(format!(
        "Queries missing from the run: {}. With no relevant document: {}. Both kinds score 0. Without judgments, and not scored: {}.",
        evaluation.missing.len(),
        evaluation.without_relevant.len(),
        evaluation.extra.len()
    ));
    if !evaluation.no_answer.is_empty() {
        let held = evaluation.no_answer.values().filter(|held| **held).count();
        document.paragraph(format!(
            "Unanswerable queries that rightly returned nothing: {held} of {}.",
            evaluation.no_answer.len()
        ));
    }
    console::show(json, &evaluation, document)
}

pub(super) fn plan(args: &PlanArgs, json: bool) -> Result {
    let (level, mut counts, mut lines) = (Confidence::new(args.confidence)?, Map::new(), Vec::new());
    let hundredths = |share: f64| (share * 1e6).round() / 1e4;
    let mut add = |name: &str, cases: u64, aim: String| {
        counts.insert(name.into(), cases.into());
        lines.push(format!("{cases} cases {aim}, at {}% confidence.", hundredths(args.confidence)));
    };
    if let Some((margin, rate)) = args.margin.zip(args.rate.or(Some(0.5))) {
        add(
            "margin",
            cases_for_margin(rate, margin, level)?,
            format!("put a pass rate of {}% within {} points", hundredths(rate), hundredths(margin)),
        );
    }
    if let Some((bound, rate)) = args.lower_bound.zip(args.rate.or(Some(1.0))) {
        add(
            "lower_bound",
            cases_for_lower_bound(rate, bound, level)?,
            format!("show a pass rate of at least {}% if {}% of them pass", hundredths(bound), hundredths(rate)),
        );
    }
    if let Some((drop, changed)) = args.drop.zip(args.changed) {
        let aim = format!(
            "detect a drop of {} points four times in five when {}% of verdicts change",
            hundredths(drop),
            hundredths(changed)
        );
        add("drop", cases_for_drop(drop, changed, 0.8, level)?, aim);
    }
    console::show(json, &serde_json::json!({"cases": Value::Object(counts)}), lines.join("\n"))
}
