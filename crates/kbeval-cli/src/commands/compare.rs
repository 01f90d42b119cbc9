//! `compare`.

use kbeval::Settings;
use kbeval_judge::Pairs;
use kbeval_run::Run;
use serde_json::json;

use super::refuse_existing;
use crate::args::CompareArgs;
use crate::console::{self, say};
use crate::{Result, progress};

fn only_pair(args: &CompareArgs) -> Result<Pairs> {
    let [run] = &args.runs[..] else { return Err("a sheet compares one run with the baseline".into()) };
    Ok(Pairs::of(&Run::open(&args.baseline)?, &Run::open(run)?)?)
}

pub(super) fn compare(args: &CompareArgs, settings: Result<Settings>, json: bool) -> Result {
    let settings = match settings {
        Err(error) if args.judge.is_none() => {
            say(format_args!(
                "warning: the runs are compared as they were saved, since the settings cannot be read: {error}"
            ));
            Settings::default()
        }
        other => other?,
    };
    if let Some(sheet) = &args.sheet {
        refuse_existing(sheet, "it may hold ratings, so choose another name")?;
        let rubric = args.judge.as_ref().and_then(|name| settings.judges.get(name)?.rubric.as_deref());
        let table = only_pair(args)?.table(rubric.unwrap_or("Which reply is better?"));
        table.save(sheet)?;
        let text = format!(
            "Wrote {} pairs to {}. When it is filled in, give it as --ratings.",
            table.rows.len(),
            sheet.display()
        );
        return console::show(json, &json!({"file": sheet.display().to_string(), "pairs": table.rows.len()}), text);
    }
    let people = if args.ratings.is_empty() {
        None
    } else {
        Some(only_pair(args)?.rated_within(&args.ratings, &settings.limits)?)
    };
    let suite = progress::suite(settings);
    let comparison = suite.compare(&args.baseline, &args.runs)?;
    let (mut document, mut result) = (comparison.document(), json!(comparison));
    let mut judged = Vec::new();
    if let Some(judge) = &args.judge {
        for run in &args.runs {
            judged.push(suite.judge_pairs(judge, &args.baseline, run)?);
        }
        document.heading(format!("Pair by pair, by the judge {judge}"));
        judged.iter().for_each(|preferences| document.paragraph(preferences.to_string()));
        result["pairwise"] = json!(judged);
    }
    if let Some(people) = people {
        document.heading("Pair by pair, by people");
        document.paragraph(people.to_string());
        let agreement = judged.first().and_then(|judge| judge.agreement(&people));
        agreement.iter().for_each(|rate| document.paragraph(format!("The judge agrees with them on {rate}.")));
        result["people"] = json!({"preferences": people, "judge_agreement": agreement});
    }
    if args.markdown {
        console::print(|out| document.write_markdown(out))
    } else {
        console::show(json, &result, document)
    }
}
