//! Ranking metrics for plain lists, with an interval and a no-answer control.

use std::process::ExitCode;

use kbeval_examples::{Result, exit};
use kbeval_retrieval::{Evaluator, Judgments, Metric, Query, Ranking};
use kbeval_stats::{Confidence, mean};

fn main() -> ExitCode {
    exit(evaluate())
}

fn evaluate() -> Result {
    let queries = [
        ("refund window", vec![("refunds", 2), ("returns", 1)], vec!["refunds", "shipping", "returns"]),
        ("reset password", vec![("passwords", 2)], vec!["login", "passwords", "passwords"]),
        ("parental leave", vec![("leave", 2)], vec!["holidays", "payroll"]),
        ("invoice copy", vec![("invoices", 2)], vec!["invoices"]),
    ];
    let mut evaluator = Evaluator::new([Metric::Success(3), Metric::Mrr(3), Metric::Ndcg(3)]);
    for (query, grades, results) in queries {
        evaluator.add(query, Query::new(&Judgments::graded(grades), &Ranking::new(results)));
    }
    evaluator.add("weather tomorrow", Query::new(&Judgments::relevant([]), &Ranking::new(["holidays"])).unanswerable());
    let evaluation = evaluator.finish();

    for (metric, value) in &evaluation.mean {
        println!("{metric:<10} {value:.3}");
    }
    let ndcg = mean(evaluation.per_query.values().map(|values| values[&Metric::Ndcg(3)]), Confidence::P95)?;
    if let Some(interval) = ndcg.interval() {
        let (lower, upper) = (interval.lower.max(0.0), interval.upper.min(1.0));
        println!("With {} queries, nDCG could be anywhere from {lower:.2} to {upper:.2}.", ndcg.units);
    }
    for (query, held) in evaluation.no_answer {
        println!(
            "\"{query}\" has no answer, and the search {}.",
            if held { "stayed silent" } else { "still returned one" }
        );
    }
    Ok(())
}
