//! The 600-output lab: 200 cases, three seeded runs each, on a local T5 model.

use std::io::{Write, stdout};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use kbeval_case::{Contract, Limits, parse_cases};
use kbeval_examples::{Result, exit};
use kbeval_model_examples::{Model, bar};
use kbeval_report::lab;
use kbeval_run::{Progress, Runner};
use kbeval_score::Rubric;
use kbeval_t5::Decoding;

const CASES: &[u8] = include_bytes!("../../fixtures/lab/cases.jsonl");

/// Runs the 600-output lab and prints its tables. The same command again resumes.
#[derive(Parser)]
struct Args {
    #[command(flatten)]
    model: Model,
    /// The run folder [default: under runs/, named after the settings]
    #[arg(long)]
    out: Option<PathBuf>,
    /// Make every reply begin with one of the five labels
    #[arg(long)]
    force_label: bool,
}

fn main() -> ExitCode {
    exit(study(&Args::parse()))
}

fn study(args: &Args) -> Result {
    let cases = parse_cases(CASES, "fixtures/lab/cases.jsonl", &Limits::default())?;
    let rubric = Rubric::new(Contract::lab())?;
    let labels = if args.force_label { &rubric.contract().labels[..] } else { &[] };
    let target = args.model.load()?.target(Decoding::LAB)?.with_labels(labels);

    let bar = bar("{pos}/{len} outputs");
    let show = |progress: Progress| {
        if progress.resumed > 0 && progress.done == progress.resumed {
            eprintln!("{} of {} outputs were saved earlier, and are not made again", progress.resumed, progress.total);
        }
        bar.set_length(progress.total);
        bar.set_position(progress.done);
    };
    let out = args.out.clone().unwrap_or_else(|| default_folder(args));
    let run = Runner::new(&rubric).repeats(3).seed(lab::FIRST_SEED).on_progress(show).run(cases, &target, &out)?;
    bar.finish_and_clear();

    write!(stdout(), "{}", lab::tables(&run)?)?;
    eprintln!("\nEvery output and score is in {}", out.display());
    Ok(())
}

fn default_folder(Args { model, force_label, .. }: &Args) -> PathBuf {
    let name = model.model.split(['/', '\\']).rfind(|part| !part.is_empty()).unwrap_or("model");
    let variants = [(model.precision == "q8", "-q8"), (model.native, "-native"), (*force_label, "-labelled")];
    let suffix: String = variants.into_iter().filter_map(|(chosen, suffix)| chosen.then_some(suffix)).collect();
    format!("runs/lab-{name}{suffix}").into()
}
