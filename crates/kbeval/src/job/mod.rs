//! The three ways to make a run folder: by calling the assistant, from recorded replies, and by rescoring.

mod inputs;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use kbeval_case::{Corrections, Problem, SavedReply, validate_cases};
use kbeval_dataset::Reader;
use kbeval_report::Gates;
use kbeval_run::{Manifest, Run, RunError, Runner, Shard};
use serde_json::Value;

use self::inputs::subset;
pub(crate) use self::inputs::{Inputs, Warnings};
use crate::error::Result;
use crate::scoring::Scoring;
use crate::suite::Assistant;
use crate::{Error, Evaluation, Event, Suite, files, folder};

impl Suite {
    /// Calls the assistant, scores its replies and checks the gates. The reports are saved in the run folder.
    pub fn run(&self) -> std::result::Result<Evaluation, Error> {
        self.make(self.settings.out.as_deref(), |out| {
            let target = &self.settings.target;
            let is_as_set = matches!(self.assistant, Assistant::AsSet);
            if is_as_set {
                target.check()?;
            }
            let recorded = target.replies.as_deref().filter(|_| is_as_set);
            if recorded.is_some() && self.settings.repeats.is_some_and(|repeats| repeats != 1) {
                return Err(Error::settings(
                    "recorded replies cannot be repeated; their own `repeat` column numbers them",
                ));
            }
            let (job, inputs) = Job::new(self, out, Purpose::Whole)?;
            let run = if recorded.is_some() { job.score(inputs, recorded)? } else { job.call(inputs, None)? };
            job.finish(run)
        })
    }

    /// Runs and scores one shard of the cases. It decides nothing: [`merge`](Self::merge) does, for the whole.
    pub fn run_shard(&self, shard: Shard) -> std::result::Result<Run, Error> {
        let out = folder::choose(self.settings.out.as_deref(), self.fresh);
        let (job, inputs) = Job::new(self, &out, Purpose::Shard)?;
        job.call(inputs, Some(shard))
    }

    /// Joins all the shards of a run in `out`, and checks this suite's gates, or else those of the shards.
    pub fn merge(&self, shards: &[impl AsRef<Path>]) -> std::result::Result<Evaluation, Error> {
        self.make(self.settings.out.as_deref(), |out| {
            let corrections = self.settings.load_corrections()?;
            let mut run = kbeval_run::merge(shards, out)?;
            if let Some(corrections) = corrections {
                run = run.save_corrections(corrections)?;
            }
            let evaluation = self.decide(run)?;
            evaluation.report().save_with_run()?;
            Ok(evaluation)
        })
    }

    /// Scores replies that were recorded elsewhere: those in `replies`, or else in the file of cases, or else in the
    /// target's `replies`.
    pub fn score(&self, replies: Option<&Path>) -> std::result::Result<Evaluation, Error> {
        let mut suite = self.clone();
        let set_replies = suite.settings.target.replies.clone();
        suite.settings.target.replies = replies.map(PathBuf::from).or(set_replies.clone());
        suite.make(self.settings.out.as_deref(), |out| {
            let (job, inputs) = Job::new(&suite, out, Purpose::Whole)?;
            let replies = replies.or(set_replies.as_deref().filter(|_| inputs.replies.is_empty()));
            if let Some(unused) = set_replies.as_ref().filter(|_| replies.is_none()) {
                job.warnings.add(format!(
                    "the replies in {} are scored, and those in {} are not",
                    inputs.name,
                    unused.display()
                ));
            }
            let run = job.score(inputs, replies)?;
            job.finish(run)
        })
    }

    /// Scores the outputs of the run in `parent` again, into `out`, without calling the assistant.
    ///
    /// It keeps that run's cases, contract and gates, unless this suite has others.
    pub fn rescore(&self, parent: impl AsRef<Path>) -> std::result::Result<Evaluation, Error> {
        self.make(self.settings.out.as_deref(), |out| {
            let parent = Run::open(parent)?;
            let (job, inputs) = Job::new(self, out, Purpose::Rescoring(&parent))?;
            self.warn_of_judges(&job.scoring.judges, &parent.manifest().generation.target);
            let has_scorer = |name: &str| job.scoring.rubric.scorers().any(|scorer| scorer.name() == name);
            for lost in parent.manifest().scoring.scorers.keys().filter(|name| !has_scorer(name)) {
                self.listener.warn(format!("the run was also scored by {lost}, which these settings lack"));
            }
            let cases = Some(inputs.cases).filter(|cases| !cases.is_empty());
            let run = job.runner().rescore(&parent, cases, out)?;
            job.finish(run)
        })
    }

    /// Does `job` in the run's folder. If that fails, no earlier report is left to say Ship.
    fn make(&self, given: Option<&Path>, job: impl FnOnce(&Path) -> Result<Evaluation>) -> Result<Evaluation> {
        let out = folder::choose(given, self.fresh);
        let made = self.settings.clear_reports().and_then(|()| job(&out));
        match &made {
            Ok(_) | Err(Error::Run(RunError::Locked(_))) => {}
            Err(_) if given == Some(&out) => files::retract_ship(&out),
            Err(_) if out.join("run.json").exists() => {
                self.listener.note(format!("to resume this run, add --out {}", out.display()))
            }
            Err(_) => {}
        }
        made
    }
}

#[derive(Clone, Copy)]
enum Purpose<'a> {
    Whole,
    /// It checks no gate, so its machine need not have the baseline.
    Shard,
    Rescoring(&'a Run),
}

/// What the three have in common, checked before anything is called or written.
struct Job<'a> {
    suite: &'a Suite,
    out: &'a Path,
    reader: Reader,
    gates: Gates,
    corrections: Corrections,
    scoring: Scoring,
    baseline: Option<Run>,
    warnings: Warnings,
}

impl<'a> Job<'a> {
    fn new(suite: &'a Suite, out: &'a Path, purpose: Purpose<'_>) -> Result<(Self, Inputs)> {
        let parent = if let Purpose::Rescoring(parent) = purpose { Some(parent) } else { None };
        let settings = &suite.settings;
        let gates = match (settings.parsed_gates()?, parent) {
            (None, Some(parent)) => Gates::recorded(parent)?,
            (gates, _) => gates.unwrap_or_default(),
        };
        let contract = suite.chosen_contract(parent)?;
        let mut reader = settings.reader().contract(&contract);
        if Manifest::read(out).is_ok_and(|saved| saved.format_version == 1) {
            reader = reader.as_format_1();
        }
        let warnings = Warnings::new(suite.listener.clone());
        let keeps_cases = parent.is_some() && suite.cases.is_none() && settings.cases.is_empty();
        let inputs = if keeps_cases { Inputs::default() } else { Inputs::read(suite, &reader, &warnings)? };
        let corrections =
            settings.load_corrections()?.or_else(|| Some(parent?.corrections().clone())).unwrap_or_default();
        let baseline =
            settings.baseline.as_ref().filter(|_| !matches!(purpose, Purpose::Shard)).map(Run::open).transpose()?;
        // The cases are checked before a model is downloaded for them.
        if contract.meaning.is_some() && !keeps_cases {
            validate_cases(&inputs.cases, &contract, &settings.limits)?;
        }
        let scoring = suite.scoring(contract, out)?;
        gates.validate(&scoring.rubric, settings.baseline.is_some())?;
        if let Some(warning) = gates.warning() {
            suite.listener.warn(warning);
        }
        Ok((Self { suite, out, reader, gates, corrections, scoring, baseline, warnings }, inputs))
    }

    fn runner(&self) -> Runner<'_> {
        let Suite { settings, listener, .. } = self.suite;
        let notes = || {
            self.reader.unmatched_mappings().into_iter().for_each(|warning| self.warnings.add(warning));
            self.warnings.all()
        };
        let mut runner = Runner::new(&self.scoring.rubric)
            .gates(&self.gates)
            .limits(settings.limits)
            .corrections(self.corrections.clone())
            .notes(notes);
        if self.scoring.model.is_some() || !self.scoring.judges.is_empty() {
            runner = runner.on_scored(|done, total| listener.tell(Event::Scoring { done, total }));
        }
        if let Some(calls) = settings.concurrency {
            runner = runner.concurrency(calls);
        }
        if let Some(stop) = &self.suite.stop {
            runner = runner.stop_flag(stop);
        }
        runner
    }

    fn call(&self, inputs: Inputs, shard: Option<Shard>) -> Result<Run> {
        let Suite { settings, listener, retry_errors, .. } = self.suite;
        let all = inputs.cases.len();
        let cases = subset(self.suite, inputs.cases)?;
        let mut runner = self
            .runner()
            .repeats(settings.repeats.unwrap_or(1))
            .seed(settings.seed.unwrap_or(1))
            .retry_errors(*retry_errors)
            .subset_of(all)
            .on_progress(|progress| listener.tell(Event::Calls(progress)));
        if let Some(rate) = settings.rate_limit {
            runner = runner.rate_limit(rate);
        }
        if let Some(shard) = shard {
            runner = runner.shard(shard);
        }
        runner.validate(&cases)?;
        let target = self.suite.build_target()?;
        self.suite.warn_of_judges(&self.scoring.judges, &target.describe());
        let run = runner.run(cases, &target, self.out)?;
        run.manifest().notes.iter().for_each(|note| self.warnings.add(note.clone()));
        Ok(run)
    }

    /// Scores the replies in `file`, or else those beside the cases.
    fn score(&self, inputs: Inputs, file: Option<&Path>) -> Result<Run> {
        let source = file.map_or_else(|| inputs.name.clone(), |file| file.display().to_string());
        let replies: Box<dyn Iterator<Item = std::result::Result<SavedReply, Problem>>> = match file {
            Some(file) => {
                if !inputs.replies.is_empty() && source != inputs.name {
                    self.warnings
                        .add(format!("the replies in {source} are scored, and those in {} are not", inputs.name));
                }
                Box::new(self.reader.replies_to(file, &inputs.cases, |warning| self.warnings.add(warning))?)
            }
            None if inputs.replies.is_empty() => {
                return Err(Error::settings(format!("{source} holds no replies; give --replies FILE")));
            }
            None => Box::new(inputs.replies.into_iter().map(Ok)),
        };
        let all = inputs.cases.len();
        let is_whole = self.suite.settings.filter.is_empty() && self.suite.settings.sample.is_none();
        let mut left_out: HashSet<String> =
            inputs.cases.iter().filter(|_| !is_whole).map(|case| case.id.clone()).collect();
        let cases = subset(self.suite, inputs.cases)?;
        for case in &cases {
            left_out.remove(&case.id);
        }
        self.suite.warn_of_judges(&self.scoring.judges, &Value::Null);
        let replies = replies.filter(|reply| !reply.as_ref().is_ok_and(|reply| left_out.contains(&reply.case_id)));
        Ok(self.runner().subset_of(all).score(cases, replies, &source, self.out)?)
    }

    fn finish(self, run: Run) -> Result<Evaluation> {
        let Self { suite, out, gates, scoring, baseline, .. } = self;
        let evaluate = || {
            let baseline = baseline.map(|baseline| suite.brought_up_to(&run, baseline, scoring.model)).transpose()?;
            Evaluation::new(run, &gates, baseline.as_ref())
        };
        let evaluation =
            evaluate().map_err(|cause| Error::Unreported { folder: out.into(), cause: Box::new(cause) })?;
        evaluation.report().save_with_run()?;
        evaluation.save_as(&suite.settings.reports)?;
        Ok(evaluation)
    }
}
