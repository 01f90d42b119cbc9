//! A first suite, which runs as it is.

use std::path::{Path, PathBuf};

use kbeval_case::{Problem, parse_cases};
use kbeval_dataset::{Reader, save_cases};
use kbeval_report::Gates;

use crate::Error;

const RULES_ALONE: &str =
    "# This kbeval was built without the feature `meaning`, so rules alone judge the replies.\ncontract = \"plain\"";
const WITH_MODEL: &str = "# `meaning` judges statements with a local model of about 370 MB, which the first run downloads.\n\
                          # `plain` has rules alone, and downloads nothing.\ncontract = \"meaning\"";

/// Writes `kbeval.toml`, `cases.xlsx` and `replies.csv` in `folder`, and returns their paths. It replaces no file.
///
/// With the feature `meaning`, they use that contract, and have cases whose reference is a sentence.
pub fn init(folder: impl AsRef<Path>) -> Result<[PathBuf; 3], Error> {
    let folder = folder.as_ref();
    let files = ["kbeval.toml", "cases.xlsx", "replies.csv"].map(|name| folder.join(name));
    if let Some(taken) = files.iter().find(|file| file.exists()) {
        return Err(Error::settings(format!("{} exists already; nothing was written", taken.display())));
    }
    let mut cases = Reader::new().parse_cases(include_bytes!("../starter/cases.csv"), "the starter cases")?.cases;
    let mut replies = include_str!("../starter/replies.csv").to_owned();
    if cfg!(feature = "meaning") {
        cases.extend(parse_cases(
            &include_bytes!("../starter/sentences.jsonl")[..],
            "the starter cases",
            &Default::default(),
        )?);
        replies += include_str!("../starter/sentence-replies.csv");
    }
    let gates: String =
        ["pass rate is at least 90%"].iter().chain(Gates::STARTER).map(|gate| format!("  \"{gate}\",\n")).collect();
    let settings = include_str!("../starter/kbeval.toml")
        .replace("gates = []", &format!("gates = [\n{gates}]"))
        .replace("contract = \"plain\"", if cfg!(feature = "meaning") { WITH_MODEL } else { RULES_ALONE });
    std::fs::create_dir_all(folder)
        .and_then(|()| std::fs::write(&files[0], settings))
        .and_then(|()| std::fs::write(&files[2], replies))
        .map_err(|error| Problem::new(folder.display(), error))?;
    save_cases(&cases, &files[1])?;
    Ok(files)
}
