//! Runs that call no target: replies recorded elsewhere, and rescoring.

use std::fs::File;
use std::io;
use std::path::Path;

use kbeval_case::{Case, Problem, Problems, Request, SavedReply, write_json_line};
use serde_json::{Value, json};

use crate::checksums::{hash_file, require_intact};
use crate::error::{At, Result};
use crate::folder::{Folder, JUDGEMENTS, OUTPUTS, REVIEWS};
use crate::outputs::{Entry, Index, positions};
use crate::{Generation, Manifest, Parent, Run, RunError, RunStatus, Runner};

impl Runner<'_> {
    /// Saves and scores replies that were recorded elsewhere, streaming them. `source` names them in messages.
    ///
    /// The run has as many repeats as the highest `repeat`. A case that lacks one counts as an error there.
    pub fn score(
        &self,
        cases: Vec<Case>,
        replies: impl IntoIterator<Item = std::result::Result<SavedReply, Problem>>,
        source: &str,
        out: impl AsRef<Path>,
    ) -> Result<Run> {
        self.validate(&cases)?;
        let folder = Folder::lock(out.as_ref())?;
        let saved = folder.saved()?;
        let (positions, mut entries, mut problems) = (positions(&cases), Vec::new(), Vec::new());
        let staged = folder.stage(OUTPUTS, |file, path| {
            let (mut offset, mut line) = (0, Vec::new());
            for reply in replies {
                let reply = match reply {
                    Ok(reply) => reply,
                    Err(problem) => {
                        problems.push(problem);
                        continue;
                    }
                };
                let mut refuse = |cause: String| {
                    problems.push(Problem::new(format_args!("{source}, case {}", reply.case_id), cause))
                };
                let Some(case) = positions.get(reply.case_id.as_str()).copied() else {
                    refuse("there is no such case".into());
                    continue;
                };
                if !(1..=self.max_repeats()).contains(&reply.repeat) {
                    refuse(format!(
                        "repeat {} is outside 1 to the limit max_repeats = {}",
                        reply.repeat,
                        self.max_repeats()
                    ));
                }
                line.clear();
                write_json_line(&mut line, &reply).and_then(|()| file.write_all(&line)).at(path)?;
                entries.push(Entry {
                    case,
                    repeat: reply.repeat,
                    attempt: reply.attempt,
                    offset,
                    failed: reply.result.is_err(),
                });
                offset += line.len() as u64;
            }
            Ok(())
        })?;
        drop(positions);
        entries.sort_unstable();
        for twins in entries
            .chunk_by(|a, b| (a.case, a.repeat, a.attempt) == (b.case, b.repeat, b.attempt))
            .filter(|twins| twins.len() > 1)
        {
            let cause =
                format!("{} replies are repeat {}; number them in `repeat` or `attempt`", twins.len(), twins[0].repeat);
            problems.push(Problem::new(format_args!("{source}, case {}", cases[twins[0].case as usize].id), cause));
        }
        Problems::check(problems)?;
        let repeats =
            entries.iter().map(|entry| entry.repeat).max().ok_or_else(|| Problem::new(source, "has no replies"))?;
        let target = json!({"kind": "recorded", "source": source, "sha256": hash_file(&staged.partial)?});
        // The same replies are the same run, by whatever path they were reached.
        let same = saved
            .as_ref()
            .map(|saved| &saved.generation.target)
            .filter(|earlier| earlier["sha256"] == target["sha256"]);
        let target = same.cloned().unwrap_or(target);
        let generation =
            Generation { prompt: None, repeats, seeds: Vec::new(), decoding: Value::Null, target, batch_cases: None };
        let mut manifest = Manifest::new(&cases, generation, self.rubric, self.gates.clone(), self.subset_of);
        let index = Index::new(&folder.join(OUTPUTS), entries);
        if let Some(manifest) = begin(&folder, &mut manifest, saved, &cases)? {
            return Ok(Run { folder: folder.path, manifest, cases, index });
        }
        staged.commit()?;
        self.finish(folder, manifest, cases, index, RunStatus::Complete)
    }

    /// Scores the outputs of `parent` again into a new folder, without calling its target.
    ///
    /// `cases` may correct the answer key, as long as every request stays the same. The parent's gates carry over.
    pub fn rescore(&self, parent: &Run, cases: Option<Vec<Case>>, out: impl AsRef<Path>) -> Result<Run> {
        require_intact(&parent.folder, &parent.manifest)?;
        let cases = cases.unwrap_or_else(|| parent.cases.clone());
        self.validate(&cases)?;
        Problems::check(changed_requests(&parent.cases, &cases))?;
        if out.as_ref().canonicalize().ok() == Some(parent.folder.canonicalize().at(&parent.folder)?) {
            return Err(RunError::folder(out.as_ref(), "a rescoring needs a new folder, so that the old scores stay"));
        }
        let folder = Folder::lock(out.as_ref())?;
        let mut manifest = Manifest::new(
            &cases,
            parent.manifest.generation.clone(),
            self.rubric,
            parent.manifest.gates.clone(),
            parent.manifest.subset_of,
        );
        manifest.parent = Some(Parent {
            path: parent.folder.display().to_string(),
            started_at: parent.manifest.started_at.clone(),
            outputs_sha256: hash_file(&parent.folder.join(OUTPUTS))?,
        });
        if begin(&folder, &mut manifest, folder.saved()?, &cases)?.is_some() {
            return Run::open(&folder.path);
        }
        for name in [OUTPUTS, JUDGEMENTS, REVIEWS] {
            let source = parent.folder.join(name);
            // A file that is there already is from an earlier start, and may hold judgements that were paid for.
            if source.exists() && !folder.join(name).exists() {
                let mut source = File::open(&source).at(&source)?;
                folder.replace(name, |file| io::copy(&mut source, file).map(drop))?;
            }
        }
        let index = Index::read(&folder.join(OUTPUTS), &cases)?;
        let status =
            if parent.manifest.status == RunStatus::Complete { RunStatus::Complete } else { RunStatus::Stopped };
        self.finish(folder, manifest, cases, index, status)
    }
}

/// Begins a run, or goes on with one whose scoring was cut short. Returns `saved` if it is this very run, ended.
fn begin(
    folder: &Folder,
    manifest: &mut Manifest,
    saved: Option<Manifest>,
    cases: &[Case],
) -> Result<Option<Manifest>> {
    let ended = saved.as_ref().filter(|saved| saved.status != RunStatus::Running);
    let other_scoring =
        ended.filter(|saved| saved.scoring != manifest.scoring).map(|_| "it was scored otherwise".into());
    if let Some(conflict) = saved.as_ref().and_then(|saved| manifest.conflict_with(saved)).or(other_scoring) {
        return Err(RunError::folder(&folder.path, format!("it holds another run ({conflict}); choose a new folder")));
    }
    match ended {
        Some(ended) => require_intact(&folder.path, ended).map(|()| saved),
        None => folder.begin(manifest, cases).map(|()| None),
    }
}

fn changed_requests(old: &[Case], new: &[Case]) -> Vec<Problem> {
    let (in_old, in_new) = (positions(old), positions(new));
    let problem = |case: &Case, cause: &str| Problem::new(format_args!("case {}", case.id), cause);
    let request = |case: &Case| Request::for_case(case, "", 1, 0);
    let changed = new.iter().filter_map(|case| match in_old.get(case.id.as_str()) {
        None => Some(problem(case, "is not in the run")),
        Some(at) if request(&old[*at as usize]) != request(case) => {
            Some(problem(case, "has another question, context, history or role than in the run, so it needs a new run"))
        }
        Some(_) => None,
    });
    let dropped = old
        .iter()
        .filter(|case| !in_new.contains_key(case.id.as_str()))
        .map(|case| problem(case, "is in the run, but not in the new cases"));
    changed.chain(dropped).collect()
}
