//! `init`.

use std::path::Path;

use kbeval_dataset::{Reader, save_cases};
use kbeval_report::Gates;

use super::refuse_existing;
use crate::{Result, console};

pub(super) fn init(folder: &Path, json: bool) -> Result {
    let files = ["kbeval.toml", "cases.xlsx", "replies.csv"].map(|name| folder.join(name));
    files.iter().try_for_each(|file| refuse_existing(file, "nothing was written"))?;
    let gates: String = Gates::STARTER.iter().map(|gate| format!("  \"{gate}\",\n")).collect();
    let settings = include_str!("../../starter/kbeval.toml").replace("gates = []", &format!("gates = [\n{gates}]"));
    std::fs::create_dir_all(folder)
        .and_then(|()| std::fs::write(&files[0], settings))
        .and_then(|()| std::fs::write(&files[2], include_str!("../../starter/replies.csv")))
        .map_err(|error| format!("{}: {error}", folder.display()))?;
    save_cases(
        &Reader::new().parse_cases(include_bytes!("../../starter/cases.csv"), "the starter cases")?.cases,
        &files[1],
    )?;
    let text = format!(
        "Wrote kbeval.toml, cases.xlsx and replies.csv in {}.\n\
         There, `kbeval run` scores the sample replies. Then put your own questions in cases.xlsx, and your assistant under [target].",
        folder.display()
    );
    console::show(json, &serde_json::json!({"files": files.map(|file| file.display().to_string())}), text)
}
