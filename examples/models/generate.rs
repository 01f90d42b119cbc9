//! Prompts in, tokens and text out.

use std::io::{BufWriter, Write, stdin, stdout};
use std::process::ExitCode;

use clap::Parser;
use kbeval_case::{JsonLines, Limits, write_json_line};
use kbeval_examples::{Result, exit};
use kbeval_model_examples::Model;
use kbeval_t5::{Decoding, Prompt};

/// Reads one JSON string a line, and prints a JSON line for each prompt and sample, in order.
#[derive(Parser)]
struct Args {
    #[command(flatten)]
    model: Model,
    /// 0 is greedy [default: 0, or 1 with --top-k or --top-p]
    #[arg(long)]
    temperature: Option<f64>,
    /// Sample from the K likeliest tokens
    #[arg(long)]
    top_k: Option<usize>,
    /// Sample from the fewest tokens whose probabilities add up to P
    #[arg(long)]
    top_p: Option<f64>,
    /// Outputs for each prompt
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u64).range(1..=100_000))]
    samples: u64,
    /// The same seed gives the same outputs
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// The most tokens in an output
    #[arg(long, default_value_t = 32)]
    max_new_tokens: usize,
}

fn main() -> ExitCode {
    exit(generate(&Args::parse()))
}

fn generate(args: &Args) -> Result {
    let mut decoding = Decoding::greedy(args.max_new_tokens);
    decoding.temperature = args.temperature.unwrap_or(f64::from(args.top_k.is_some() || args.top_p.is_some()));
    (decoding.top_k, decoding.top_p) = (args.top_k, args.top_p);
    decoding.validate()?;

    let mut prompts = Vec::new();
    for line in JsonLines::<_, String>::new(stdin().lock(), "standard input", Limits::default().max_record_bytes) {
        let stream = format!("{}/{}", args.seed, prompts.len());
        prompts.push(Prompt::new(line?.value).samples(stream, 0..args.samples));
    }

    let (mut out, mut failure) = (BufWriter::new(stdout().lock()), None);
    for (number, result) in (1..).zip(args.model.load()?.generate(&prompts, &decoding)) {
        match result {
            Ok(outputs) => outputs.iter().try_for_each(|output| write_json_line(&mut out, output))?,
            // Its lines are still printed, so that the others keep their places.
            Err(error) => {
                let line = serde_json::json!({"error": error.to_string()});
                (0..args.samples).try_for_each(|_| write_json_line(&mut out, &line))?;
                failure.get_or_insert(format!("prompt {number}: {error}"));
            }
        }
    }
    out.flush()?;
    failure.map_or(Ok(()), |failure| Err(failure.into()))
}
