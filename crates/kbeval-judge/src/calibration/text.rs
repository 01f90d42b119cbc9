//! A calibration as text.

use std::fmt;

use kbeval_stats::Interval;

use super::Calibration;

/// How many disagreements are shown. The record has them all.
const SHOWN: usize = 10;

type Write = fn(f64) -> String;

pub(super) use kbeval_stats::percent;

fn figure(interval: Option<Interval>, write: Write, remark: &str, otherwise: &str) -> String {
    interval.map_or_else(
        || otherwise.into(),
        |value| format!("{} ({} to {}){remark}", write(value.estimate), write(value.lower), write(value.upper)),
    )
}

/// In quotes, with control characters as escapes.
fn quoted(text: &str) -> String {
    let end = text.floor_char_boundary(200);
    format!("{:?}{}", &text[..end], if end < text.len() { "…" } else { "" })
}

impl fmt::Display for Calibration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (plain, points): (Write, Write) = (|value| format!("{value:.2}"), |value| format!("{:+.1}", value * 100.0));
        writeln!(f, "{} against people's ratings of {} outputs", quoted(&self.check), self.rated)?;
        writeln!(f, "Weighted by each output's chance of being drawn. Brackets hold 95% intervals.\n")?;
        let (passed, failed) = (self.passed_by_people, self.rated.saturating_sub(self.passed_by_people));
        let raters = self.raters.map_or_else(
            || "unknown: no output was rated by two people".into(),
            |raters| {
                format!(
                    "{}, kappa {}, over {} outputs",
                    figure(Some(raters.agreement), percent, "", ""),
                    figure(raters.kappa, plain, "", "undefined"),
                    raters.outputs
                )
            },
        );
        for (name, value) in [
            ("Agreement", figure(Some(self.agreement), percent, "", "")),
            ("Kappa", figure(self.kappa, plain, "", "undefined: every verdict is the same")),
            (
                "False passes",
                figure(
                    self.false_passes,
                    percent,
                    &format!(" of what people fail ({failed} rated)"),
                    "unknown: people failed nothing",
                ),
            ),
            (
                "False fails",
                figure(
                    self.false_fails,
                    percent,
                    &format!(" of what people pass ({passed} rated)"),
                    "unknown: people passed nothing",
                ),
            ),
            ("Errors", format!("{}, counted as fails", self.errors)),
            ("Between raters", raters),
            ("Stability", figure(self.stability, percent, " keep their verdict in every pass", "not measured")),
            (
                "Length bias",
                figure(
                    self.length_bias,
                    points,
                    " points more lenient with longer replies",
                    "unknown: the replies are equally long",
                ),
            ),
        ] {
            writeln!(f, "{name:<15} {value}")?;
        }
        for disagreement in self.disagreements.iter().take(SHOWN) {
            let review = &disagreement.review;
            writeln!(
                f,
                "\nFalse {}: {}, repeat {}",
                if review.pass { "fail" } else { "pass" },
                quoted(&review.case_id),
                review.repeat
            )?;
            let lines = [
                ("question", Some(&disagreement.question)),
                ("reply", Some(&disagreement.reply)),
                ("reason", Some(&disagreement.reason)),
                ("note", review.note.as_ref()),
            ];
            lines
                .into_iter()
                .filter_map(|(name, text)| Some((name, text?)))
                .try_for_each(|(name, text)| writeln!(f, "  {name:<9}{}", quoted(text)))?;
        }
        match self.disagreements.len().saturating_sub(SHOWN) {
            0 => Ok(()),
            more => writeln!(f, "\nThe JSON has {more} more disagreements."),
        }
    }
}
