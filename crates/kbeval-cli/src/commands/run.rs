//! `run`, `score` and `rescore`: the three ways to make a run folder.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use kbeval_case::{Case, Contract};
use kbeval_dataset::{CaseSet, Reader};
use kbeval_judge::{Judge, SavedCalls};
use kbeval_report::{Gates, Report};
use kbeval_run::{Progress, Run, Runner};
use kbeval_score::{Rubric, Scorer};

use super::report::{Reporting, decide};
use crate::args::{RunArgs, ScoringArgs};
use crate::console::{self, Meter, say};
use crate::settings::Settings;
use crate::{Done, Result};

/// What the three have in common, checked before anything is called or written.
struct Job {
    settings: Settings,
    out: PathBuf,
    reader: Reader,
    gates: Gates,
    rubric: Rubric,
    judges: Vec<Judge>,
    reporting: Reporting,
}

impl Job {
    /// A rescoring takes its `parent`'s contract and gates, unless others are given.
    fn new(args: ScoringArgs, mut settings: Settings, parent: Option<&Run>) -> Result<Self> {
        settings.cases = args.cases.or(settings.cases.filter(|_| parent.is_none()));
        (settings.contract, settings.concurrency) =
            (args.contract.or(settings.contract), args.concurrency.or(settings.concurrency));
        let out = args
            .out
            .or(settings.out.take().filter(|_| parent.is_none()))
            .ok_or("no folder is named for the run; give --out DIR")?;
        let gates = settings.gates()?.map(Ok).or(parent.map(Gates::recorded)).transpose()?.unwrap_or_default();
        let mut contract = settings
            .contract()?
            .or(parent.map(|run| run.manifest().scoring.contract.clone()))
            .unwrap_or_else(Contract::plain);
        let (calls, mut judges) = (SavedCalls::in_folder(&out), Vec::new());
        for (name, judge) in &settings.judges {
            judges.push(judge.build(name, &settings)?.saved_in(&calls));
            contract
                .decides
                .extend(Some(name.clone()).filter(|name| judge.decides && !contract.decides.contains(name)));
        }
        let rubric =
            Rubric::with_scorers(contract, judges.iter().map(|judge| Arc::new(judge.clone()) as Arc<dyn Scorer>))?;
        let reporting = Reporting::new(args.reporting, &settings)?;
        gates.validate(&rubric, reporting.baseline.is_some())?;
        Ok(Self { reader: settings.reader(&args.columns)?, settings, out, gates, rubric, judges, reporting })
    }

    fn cases(&self) -> Result<CaseSet> {
        let set = self.reader.cases(
            self.settings.cases.as_ref().ok_or("no cases are named; give --cases FILE, or begin with `kbeval init`")?,
        )?;
        console::note_all(&set.notes);
        Ok(set)
    }

    fn runner(&self) -> Runner<'_> {
        let runner = Runner::new(&self.rubric).gates(&self.gates).limits(self.settings.limits);
        self.settings.concurrency.into_iter().fold(runner, Runner::concurrency)
    }

    /// Only judges make scoring slow enough to need a clean stop.
    fn scorer(&self) -> Result<Runner<'_>> {
        Ok(if self.judges.is_empty() { self.runner() } else { self.runner().stop_flag(console::stop_flag()?) })
    }

    fn warn_of_judges(&self, target: &serde_json::Value) {
        for judge in &self.judges {
            if judge.is_same_model(target) {
                say(format_args!(
                    "warning: the judge {} is the model under test, and models favour their own replies",
                    judge.name()
                ));
            }
            judge
                .untrusted()
                .into_iter()
                .for_each(|why| say(format_args!("note: the judge {} is advisory only: {why}", judge.name())));
        }
    }

    fn score(&self, set: CaseSet, replies: Option<&Path>) -> Result<Run> {
        let source = replies.or(self.settings.cases.as_deref()).unwrap_or(Path::new("")).display().to_string();
        let replies: Box<dyn Iterator<Item = _>> = match replies {
            Some(path) => Box::new(self.reader.replies(path)?),
            None if set.replies.is_empty() => {
                return Err(format!("{source} holds no replies; give --replies FILE").into());
            }
            None => Box::new(set.replies.into_iter().map(Ok)),
        };
        let is_whole = self.settings.filter.is_empty() && self.settings.sample.is_none();
        let mut left_out: std::collections::HashSet<String> =
            set.cases.iter().filter(|_| !is_whole).map(|case| case.id.clone()).collect();
        let (all, cases) = (set.cases.len(), self.subset(set.cases)?);
        for case in &cases {
            left_out.remove(&case.id);
        }
        self.warn_of_judges(&serde_json::Value::Null);
        let replies = replies.filter(|reply| !reply.as_ref().is_ok_and(|reply| left_out.contains(&reply.case_id)));
        Ok(self.scorer()?.subset_of(all).score(cases, replies, &source, &self.out)?)
    }

    fn subset(&self, cases: Vec<Case>) -> Result<Vec<Case>> {
        let (all, settings) = (cases.len(), &self.settings);
        let cases =
            settings.filter.iter().try_fold(cases, |cases, condition| kbeval_dataset::filter(cases, condition))?;
        let cases = settings
            .sample
            .into_iter()
            .fold(cases, |cases, size| kbeval_dataset::sample(cases, size, settings.seed.unwrap_or(1)));
        if cases.len() < all {
            say(format_args!("note: only {} of the {all} cases are run", cases.len()));
        }
        Ok(cases)
    }

    fn call(&self, cases: Vec<Case>, retry_errors: bool) -> Result<Run> {
        let (settings, meter, all, cases) =
            (&self.settings, Meter::new("{pos}/{len}"), cases.len(), self.subset(cases)?);
        let runner = self
            .runner()
            .repeats(settings.repeats.unwrap_or(1))
            .seed(settings.seed.unwrap_or(1))
            .retry_errors(retry_errors);
        let runner = settings.rate_limit.into_iter().fold(runner, Runner::rate_limit);
        // The cases are checked before a model is downloaded for them.
        runner.validate(&cases)?;
        let target = settings.target.build(settings, 64)?;
        self.warn_of_judges(&target.describe());
        let show = |Progress { total, done, resumed, errors, .. }| {
            match resumed {
                _ if resumed == 0 || done > resumed => {}
                _ if resumed >= total => say(format_args!(
                    "note: the assistant was not called, as {} has all {total} outputs. For a new run, give another --out",
                    self.out.display()
                )),
                _ => say(format_args!("resuming: {resumed} of {total} outputs are saved already")),
            }
            meter.update(
                done,
                total,
                if errors > 0 { format!("outputs, {errors} failed") } else { "outputs".into() },
                done == resumed,
            );
        };
        Ok(runner.subset_of(all).stop_flag(console::stop_flag()?).on_progress(show).run(cases, &target, &self.out)?)
    }

    fn finish(&self, run: &Run, json: bool) -> Result<Done> {
        let report = Report::new(run, &self.gates, self.reporting.baseline.as_ref())
            .map_err(|error| format!("{error}\nThe run itself is saved in {}", self.out.display()))?;
        report.save_with_run()?;
        let done = decide(&report, &self.reporting, json)?;
        let overall = &report.summary().overall;
        let failed_calls: u64 = report.summary().behaviors.values().filter_map(|detected| detected.get("error")).sum();
        if self
            .judges
            .iter()
            .any(|judge| overall.checks.get(judge.name()).is_some_and(|check| check.errors > failed_calls))
        {
            say("\nA judge gave errors. Rescoring makes its failed calls again.");
        }
        if failed_calls > 0 && run.manifest().generation.prompt.is_some() && run.manifest().parent.is_none() {
            say("\nTo make failed calls again, add --retry-errors to the same command.");
        }
        say(format_args!(
            "\n{}\nThe report is {}",
            report.decision().headline(),
            self.out.join("report.html").display()
        ));
        Ok(done)
    }
}

pub(super) fn run(args: RunArgs, mut settings: Settings, json: bool) -> Result<Done> {
    settings.target.apply(args.target);
    (settings.repeats, settings.seed) = (args.repeats.or(settings.repeats), args.seed.or(settings.seed));
    (settings.rate_limit, settings.sample) = (args.rate_limit.or(settings.rate_limit), args.sample.or(settings.sample));
    if !args.filter.is_empty() {
        settings.filter = args.filter;
    }
    settings.target.check()?;
    if settings.target.replies.is_some() && settings.repeats.is_some_and(|repeats| repeats != 1) {
        return Err("recorded replies cannot be repeated; their own `repeat` column numbers them".into());
    }
    // Only a T5 target runs batches. A judge's single calls are faster with all cores on each.
    #[cfg(feature = "t5")]
    #[allow(unsafe_code)]
    if settings.target.t5.is_some() {
        // SAFETY: nothing has started a thread yet.
        unsafe { kbeval_t5::claim_cores() };
    }
    let job = Job::new(args.scoring, settings, None)?;
    let set = job.cases()?;
    let run = match &job.settings.target.replies {
        Some(replies) => job.score(set, Some(replies))?,
        None => job.call(set.cases, args.retry_errors)?,
    };
    job.finish(&run, json)
}

pub(super) fn score(args: ScoringArgs, replies: Option<PathBuf>, settings: Settings, json: bool) -> Result<Done> {
    let job = Job::new(args, settings, None)?;
    let set = job.cases()?;
    let replies = replies.or(job.settings.target.replies.clone().filter(|_| set.replies.is_empty()));
    job.finish(&job.score(set, replies.as_deref())?, json)
}

pub(super) fn rescore(parent: &Path, args: ScoringArgs, settings: Settings, json: bool) -> Result<Done> {
    let parent = Run::open(parent)?;
    let job = Job::new(args, settings, Some(&parent))?;
    let cases = job.settings.cases.as_ref().map(|_| job.cases()).transpose()?;
    job.warn_of_judges(&parent.manifest().generation.target);
    for lost in parent.manifest().scoring.scorers.keys().filter(|name| !job.settings.judges.contains_key(*name)) {
        say(format_args!("warning: the run was also scored by {lost}, which these settings lack"));
    }
    job.finish(&job.scorer()?.rescore(&parent, cases.map(|set| set.cases), &job.out)?, json)
}
