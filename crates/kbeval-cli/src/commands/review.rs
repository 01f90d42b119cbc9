//! `review` and `calibrate`.

use kbeval::{Calibrated, Settings};
use kbeval_judge::{ReviewSample, read_ratings};
use kbeval_run::Run;
use serde_json::json;

use super::refuse_existing;
use crate::args::{CalibrateArgs, ReviewArgs};
use crate::{Done, Result, console, progress};

pub(super) fn review(args: &ReviewArgs, json: bool) -> Result {
    let (run, folder) = (Run::open(&args.run)?, args.run.display());
    if let Some(out) = &args.out {
        refuse_existing(out, "it may hold ratings, so choose another name")?;
        let table = ReviewSample::draw(&run, &args.check, args.size, args.seed)?.table();
        table.save(out)?;
        let text = format!(
            "Wrote {} outputs to {}, at most one for each case.\n\
             Have each person put yes or no under `pass` in a copy of their own, and their name under `reviewer`.\n\
             Then: kbeval review {folder} --ratings FILE...",
            table.rows.len(),
            out.display()
        );
        return console::show(json, &json!({"file": out.display().to_string(), "outputs": table.rows.len()}), text);
    }
    let reviews = args
        .ratings
        .iter()
        .map(|sheet| read_ratings(&run, sheet))
        .collect::<std::result::Result<Vec<_>, _>>()?
        .concat();
    let added = run.add_reviews(&reviews)?;
    let text = format!(
        "Read {} ratings, of which {added} are new. No score was changed.\nNext: kbeval calibrate {folder} --check {}",
        reviews.len(),
        reviews[0].check.escape_debug()
    );
    console::show(json, &json!({"ratings": reviews.len(), "added": added}), text)
}

pub(super) fn calibrate(args: &CalibrateArgs, settings: Settings, json: bool) -> Result<Done> {
    let Calibrated { calibration, shortfall, file, .. } =
        progress::suite(settings).calibrate(&args.run, &args.check, args.out.as_deref(), args.passes)?;
    let verdict = match (&shortfall, file) {
        _ if calibration.fingerprint.is_none() => String::new(),
        (Some(why), _) => {
            format!("The judge misses the bar, so it decides nothing unless it is set as `uncalibrated`: {why}.")
        }
        (None, Some(path)) => format!(
            "The judge meets the bar. With `calibration` naming {}, it counts in new runs and rescorings.",
            path.display()
        ),
        (None, None) => {
            "The judge meets the bar. Save the record with --out, and name it as the judge's `calibration`.".into()
        }
    };
    let mut result = json!(calibration);
    result["shortfall"] = json!(shortfall);
    console::show(json, &result, format_args!("{calibration}\n{verdict}"))?;
    Ok(if shortfall.is_some() { Done::Failed } else { Done::Well })
}
