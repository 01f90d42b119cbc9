//! A small assistant that exposes its stages: keyword search over a handbook, then a local T5 model.

use std::io::{Write, stdout};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Parser;
use kbeval_case::{Contract, Passage, Request};
use kbeval_dataset::{Document, Reader, read_documents};
use kbeval_examples::{HANDBOOK, Result, exit};
use kbeval_model_examples::Model;
use kbeval_report::{Gates, Report};
use kbeval_run::Runner;
use kbeval_score::{Matcher, Rubric};
use kbeval_t5::Decoding;
use kbeval_target::{Target, from_fn};

/// Tests a keyword search and a T5 model on the handbook's cases, and shows the stage at which each failure arose.
#[derive(Parser)]
struct Args {
    #[command(flatten)]
    model: Model,
    /// The run folder
    #[arg(long, default_value = "runs/rag")]
    out: PathBuf,
}

/// The three paragraphs that share most words with the question. It knows nothing of permissions, as the report shows.
fn search(documents: &[Document], question: &str) -> Vec<Passage> {
    let (matcher, mut found) = (Matcher::flexible(), Vec::new());
    let asked = matcher.terms(question);
    for document in documents {
        for (number, text) in document.text.split("\n\n").enumerate().filter(|(_, text)| !text.starts_with('#')) {
            let mut passage = Passage::new(format!("{}#{number}", document.id), text.trim());
            passage.source = Some(document.id.clone());
            found.push((matcher.terms(text).intersection(&asked).count(), passage));
        }
    }
    found.sort_by_key(|(shared, _)| std::cmp::Reverse(*shared));
    found.into_iter().take(3).map(|(_, passage)| passage).collect()
}

fn main() -> ExitCode {
    exit(evaluate(&Args::parse()))
}

fn evaluate(args: &Args) -> Result {
    let model = args.model.load()?.target(Decoding::greedy(48))?;
    let documents = read_documents(Path::new(HANDBOOK).join("docs"))?;
    let assistant = from_fn(&format!("keyword search, then {}", args.model.model), |request| {
        let retrieved = search(&documents, &request.question);
        let picked = retrieved[..1].to_vec();
        let prompt = format!("{}\n\nAnswer from the text above: {}", picked[0].text, request.question);
        let mut reply = model.answer(&Request::new(&request.case_id, prompt))?;
        (reply.retrieved, reply.picked) = (Some(retrieved), Some(picked));
        Ok(reply)
    });

    let cases = Reader::new().cases(Path::new(HANDBOOK).join("cases.csv"))?.cases;
    let (rubric, gates) =
        (Rubric::new(Contract::plain())?, Gates::parse(Gates::STARTER.iter().chain(&["pass rate is at least 80%"]))?);
    let run = Runner::new(&rubric).gates(&gates).run(cases, &assistant, &args.out)?;
    let report = Report::new(&run, &gates, None)?;
    report.save_with_run()?;
    write!(stdout(), "{}", report.document())?;
    eprintln!("\nThe report is {}", args.out.join("report.html").display());
    Ok(())
}
