//! `cases …`.

use std::collections::HashSet;
use std::path::Path;

use kbeval_case::{Case, write_json_line};
use kbeval_dataset::{CaseSet, audit, draft, read_documents, save_cases, twins, vary};
use serde_json::json;

use super::refuse_existing;
use crate::args::{CaseFiles, CasesCommand, ColumnArgs, SavingArgs};
use crate::console::{self, say};
use crate::{Result, settings::Settings};

pub(super) fn cases(command: CasesCommand, mut settings: Settings, json: bool) -> Result {
    match command {
        CasesCommand::Schema => console::show(true, &kbeval_case::json_schema(), ""),
        CasesCommand::Convert(files) => extend(&files, &settings, json, |_| Vec::new()),
        CasesCommand::Twins(files) => extend(&files, &settings, json, twins),
        CasesCommand::Vary { files, seed } => extend(&files, &settings, json, |case| {
            if case.id.contains('~') && case.group.is_some() { Vec::new() } else { vary(case, seed) }
        }),
        CasesCommand::Audit { file, documents, today, columns } => {
            let audit = audit(
                &read(&file, &columns, &settings)?,
                documents.map(read_documents).transpose()?.as_deref(),
                today.as_deref(),
            )?;
            console::show(json, &audit, &audit)
        }
        CasesCommand::Draft { folder, count, seed, twins: with_twins, saving, target } => {
            saving.check()?;
            let documents = read_documents(folder)?;
            settings.target.apply(*target);
            let drafts = draft(&documents, &settings.target.build(&settings, 64)?, count, seed);
            drafts.dropped.iter().for_each(|(why, count)| say(format_args!("dropped {count}: {why}")));
            say(format_args!(
                "Kept {} of the {count} cases asked for. A model wrote them, so review each before you trust it.",
                drafts.cases.len()
            ));
            let cases = with_derived(drafts.cases, |case| if with_twins { twins(case) } else { Vec::new() });
            if !cases.is_empty() {
                saving.save(&cases, json)?;
            }
            match drafts.stopped {
                Some(error) => Err(format!("drafting stopped: {error}").into()),
                None if cases.is_empty() => Err("no draft was good enough to keep".into()),
                None => Ok(()),
            }
        }
        CasesCommand::Promote { file, reviewed: true, columns, saving, .. } => {
            saving.check()?;
            saving.save(&with_notes(settings.reader(&columns)?.confirmed_failures(file)?), json)
        }
        CasesCommand::Promote { file, size, seed, columns, saving, .. } => {
            saving.check()?;
            let out = saving.out.ok_or("name the sheet to write, as in --out review.xlsx")?;
            let sample = settings.reader(&columns)?.sample_log(file, size, seed)?;
            sample.table.save(&out)?;
            console::note_all(&sample.notes);
            let (rows, out) = (sample.table.rows.len(), out.display().to_string());
            let text = format!(
                "Wrote {rows} conversations to {out}.\n\
                 For each failure put yes under `failed`, fill in `behavior` and `answers`, and replace personal details.\n\
                 Then: kbeval cases promote {out} --reviewed"
            );
            console::show(json, &json!({"file": out, "conversations": rows}), text)
        }
    }
}

fn with_notes(set: CaseSet) -> Vec<Case> {
    console::note_all(&set.notes);
    set.cases
}

fn read(file: &Path, columns: &ColumnArgs, settings: &Settings) -> Result<Vec<Case>> {
    Ok(with_notes(settings.reader(columns)?.cases(file)?))
}

fn extend(files: &CaseFiles, settings: &Settings, json: bool, derive: impl Fn(&Case) -> Vec<Case>) -> Result {
    files.saving.check()?;
    files.saving.save(&with_derived(read(&files.file, &files.columns, settings)?, derive), json)
}

/// Each case, followed by those derived from it that the set does not have yet.
fn with_derived(cases: Vec<Case>, derive: impl Fn(&Case) -> Vec<Case>) -> Vec<Case> {
    let ids: HashSet<String> = cases.iter().map(|case| case.id.clone()).collect();
    let family = |case: Case| {
        let derived = derive(&case).into_iter().filter(|derived| !ids.contains(&derived.id));
        [case].into_iter().chain(derived)
    };
    cases.into_iter().flat_map(family).collect()
}

impl SavingArgs {
    fn check(&self) -> Result {
        self.out
            .iter()
            .filter(|_| !self.force)
            .try_for_each(|out| refuse_existing(out, "choose another name, or add --force"))
    }

    fn save(&self, cases: &[Case], json: bool) -> Result {
        match &self.out {
            Some(out) => {
                save_cases(cases, out)?;
                let file = out.display().to_string();
                console::show(
                    json,
                    &json!({"file": file, "cases": cases.len()}),
                    format_args!("Wrote {} cases to {file}.", cases.len()),
                )
            }
            None if json => console::show(true, &cases, ""),
            None => console::print(|out| cases.iter().try_for_each(|case| write_json_line(&mut *out, case))),
        }
    }
}
