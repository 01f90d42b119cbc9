//! Pairs of texts in, an entailment model's probabilities out.

use std::io::{BufWriter, Write, stdin, stdout};
use std::process::ExitCode;

use clap::Parser;
use kbeval_case::{JsonLines, Limits, write_json_line};
use kbeval_examples::{Result, exit};
use kbeval_meaning::{Deberta, Precision};
use kbeval_model_examples::Downloads;
use kbeval_score::{EntailmentModel, Pair};

/// Reads `[premise, hypothesis]` a line, and prints `entailment`, `neutral` and `contradiction` for each, in order.
#[derive(Parser)]
struct Args {
    /// A hub name, NAME@REVISION, or a folder
    #[arg(long, default_value = Deberta::DEFAULT)]
    model: String,
    /// Number format of the weights
    #[arg(long, default_value = "q8", value_parser = ["f32", "q8"])]
    precision: String,
}

fn main() -> ExitCode {
    exit(entail(&Args::parse()))
}

fn entail(args: &Args) -> Result {
    let mut pairs = Vec::new();
    for line in JsonLines::new(stdin().lock(), "standard input", Limits::default().max_record_bytes) {
        let (premise, hypothesis): (String, String) = line?.value;
        pairs.push(Pair::new(premise, hypothesis));
    }
    let downloads = Downloads::default();
    let model = Deberta::loader(&args.model)
        .precision(if args.precision == "q8" { Precision::Q8 } else { Precision::F32 })
        .on_download(move |download| downloads.show(&download.file, download.done, download.total))
        .load()?;
    let mut out = BufWriter::new(stdout().lock());
    for result in model.weigh(&pairs)? {
        write_json_line(&mut out, &result)?;
    }
    Ok(out.flush()?)
}
