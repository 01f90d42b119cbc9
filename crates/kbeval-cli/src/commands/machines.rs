//! `run --shard`, `merge` and `kube`.

use std::path::PathBuf;

use kbeval::{Kube, Settings, Suite};
use kbeval_run::Shard;
use serde_json::json;

use super::report::decide;
use crate::args::{KubeArgs, ReportingArgs};
use crate::console::{self, say};
use crate::{Done, Result, progress};

pub(super) fn shard(suite: &Suite, shard: Shard, json: bool) -> Result<Done> {
    let run = suite.run_shard(shard)?;
    let (folder, cases) = (run.folder().display().to_string(), run.cases().len());
    let mut failures = Vec::new();
    for result in run.results()? {
        failures.extend(result?.outputs.into_iter().filter_map(|output| output.saved?.result.err()));
    }
    if let Some(first) = failures.first() {
        say(format_args!(
            "warning: {} of its calls failed, the first with: {first}\n--retry-errors makes them again.",
            failures.len()
        ));
    }
    let state = if run.is_replayed() { "was done already, so no new calls were made" } else { "is done" };
    let text = format!(
        "Shard {shard} {state}. Its cases: {cases}, in {folder}.\n`kbeval merge` joins the shards and checks the gates."
    );
    console::show(json, &json!({"shard": shard, "cases": cases, "errors": failures.len(), "folder": folder}), text)?;
    Ok(Done::Well)
}

pub(super) fn merge(
    shards: &[PathBuf],
    out: PathBuf,
    args: &ReportingArgs,
    mut settings: Settings,
    json: bool,
) -> Result<Done> {
    args.apply(&mut settings);
    settings.out = Some(out);
    let evaluation = progress::suite(settings).merge(shards)?;
    let done = decide(&evaluation, args.full, json)?;
    say(format_args!("\nThe report is {}", evaluation.folder().join("report.html").display()));
    Ok(done)
}

pub(super) fn kube(args: KubeArgs, settings: Settings, json: bool) -> Result {
    let mut kube = Kube::new(args.image, args.shards, args.claim);
    kube.secret = args.secret;
    kube.name = args.name;
    kube.cpu = args.cpu.unwrap_or(kube.cpu);
    kube.memory = args.memory.unwrap_or(kube.memory);
    kube.deadline_seconds = args.deadline.unwrap_or(kube.deadline_seconds);
    let manifests = progress::suite(settings).kube(&kube)?;
    let list = if args.merge { &manifests.merge } else { &manifests.run };
    if json {
        console::show(true, list, "")?;
    } else {
        console::print(|out| serde_norway::to_writer(out, list))?;
    }
    let name = &manifests.name;
    if args.merge {
        say(format_args!(
            "The Job {name}-merge fails unless the gates are met. Its report will be {name}/merged/report.html on the claim."
        ));
        return Ok(());
    }
    for (file, place) in &manifests.copies {
        say(format_args!("{} is too large for a ConfigMap. First copy it to {place} on the claim.", file.display()));
    }
    say(format_args!("When the Job {name} is complete, apply the same command with --merge --name {name}"));
    Ok(())
}
