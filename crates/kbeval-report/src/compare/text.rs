//! A comparison as text.

use super::{Change, ChangedCase, Comparison, Direction, Pair, Standing};
use crate::Document;
use crate::format::{self, clip, count, milliseconds, or_dash, p_value, rate};

/// Lists of cases stop here. The JSON has them all.
const LISTED: usize = 10;

impl Comparison {
    /// The verdicts, the runs ranked by pass rate, and what changed.
    pub fn document(&self) -> Document {
        let mut document = Document::default();
        document.heading(format!("Against {}, over {}", self.runs[0].run, count(self.shared_cases, "shared case")));
        self.pairs.iter().for_each(|pair| document.paragraph(pair.headline()));
        self.warnings.iter().for_each(|warning| document.paragraph(format!("Warning: {warning}")));
        let mut ranked: Vec<(&Standing, Option<&Pair>)> =
            self.runs.iter().zip([None].into_iter().chain(self.pairs.iter().map(Some))).collect();
        ranked.sort_by(|(a, _), (b, _)| b.pass.interval.estimate.total_cmp(&a.pass.interval.estimate));
        let row = |(run, pair): (&Standing, Option<&Pair>)| {
            let time = |latency: crate::Latency| {
                format!(
                    "{}, {}{}",
                    milliseconds(latency.p50),
                    milliseconds(latency.p95),
                    if latency.batch_share { " (batch share)" } else { "" }
                )
            };
            [
                run.run.clone(),
                clip(&run.target, 40),
                rate(&run.pass),
                pair.map_or_else(|| "baseline".into(), |pair| pair.overall.verdict.to_string()),
                or_dash(run.cost, |cost| format::number(cost.per_question.estimate)),
                or_dash(run.latency, time),
            ]
        };
        document.table(
            ["Run", "Target", "Passes", "Verdict", "Cost per question", "Median, p95"],
            ranked.into_iter().map(row),
        );
        self.pairs.iter().for_each(|pair| pair.describe(&mut document));
        document
    }
}

impl Pair {
    pub(crate) fn headline(&self) -> String {
        let Change { difference, p_value: p, verdict, .. } = &self.overall;
        let (measured, cases) =
            (format::change(difference), format!("{} fixed, {} broken", self.fixed.len(), self.broken.len()));
        let power = match (verdict, self.detectable_drop) {
            _ if self.is_rescoring => {
                return format!(
                    "{}: the same outputs, scored again. {measured}; {}.",
                    self.run,
                    count(self.changed_verdicts.len(), "changed verdict")
                );
            }
            (Direction::NoDetectableChange, Some(drop)) => format!(
                " A drop of {:.1} points would have been detected four times in five; a smaller one may have been missed.",
                drop * 100.0
            ),
            (Direction::NoDetectableChange, None) => " These cases are too few to detect any drop reliably.".into(),
            _ => String::new(),
        };
        format!("{}: {}. {measured}, {}; {cases}.{power}", self.run, verdict.to_string().to_uppercase(), p_value(*p))
    }

    fn describe(&self, document: &mut Document) {
        if self.is_rescoring {
            document.table(
                [format!("Verdicts that changed in {}", self.run)],
                self.changed_verdicts.iter().take(10 * LISTED).map(|change| [clip(change, 200)]),
            );
            return more(document, self.changed_verdicts.len(), 10 * LISTED);
        }
        let mut slices: Vec<&Change> =
            self.slices.iter().filter(|change| change.difference.estimate.abs() > 1e-9).collect();
        slices.sort_by(|a, b| {
            a.p_value.total_cmp(&b.p_value).then(a.difference.estimate.total_cmp(&b.difference.estimate))
        });
        let slice = |change: &&Change| {
            [
                change.slice.clone(),
                change.units.to_string(),
                format::change(&change.difference),
                p_value(change.p_value),
                change.verdict.to_string(),
            ]
        };
        document.table(
            [
                &format!("Slices that moved in {}", self.run),
                "Cases",
                "Change in pass rate",
                "With Holm's correction",
                "Verdict",
            ],
            slices.iter().take(LISTED).map(slice),
        );
        more(document, slices.len(), LISTED);
        let graded = self.graded.iter().map(|(name, test)| {
            [name.clone(), format::mean(&test.difference, f64::MIN..=f64::MAX), or_dash(test.p_value, p_value)]
        });
        document.table(["Graded value", "Mean change", "Paired t test"], graded);
        for (title, why, cases) in
            [("Broken", "Why it fails now", &self.broken), ("Fixed", "Why it failed before", &self.fixed)]
        {
            let text =
                |reply: &Option<String>| reply.as_deref().map_or_else(|| "(no reply)".into(), |text| clip(text, 140));
            let row = |case: &ChangedCase| {
                [
                    format!("{}: {}", case.case_id, clip(&case.question, 100)),
                    text(&case.before),
                    text(&case.after),
                    clip(&case.reason, 140),
                ]
            };
            document.table([title, "Before", "After", why], cases.iter().take(LISTED).map(row));
            more(document, cases.len(), LISTED);
        }
    }
}

fn more(document: &mut Document, all: usize, shown: usize) {
    if all > shown {
        document.paragraph(format!("The JSON has the other {}.", all - shown));
    }
}
