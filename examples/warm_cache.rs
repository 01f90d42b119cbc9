//! A warm cache hides a fault, and isolation shows it. This needs Linux and bubblewrap.

use std::io::{Write, stdout};
use std::path::Path;
use std::process::ExitCode;

use kbeval_case::{Behavior, Case, Contract};
use kbeval_examples::{Result, exit};
use kbeval_report::{Gates, Report};
use kbeval_run::Runner;
use kbeval_score::Rubric;
use kbeval_target::CommandTarget;

/// An assistant that keeps what it found in its temporary folder. Its search reads `FILE`.
const ASSISTANT: &str = r#"
cache="$TMPDIR/found"
while read -r request; do
    [ -s "$cache" ] || grep trash FILE > "$cache"
    if [ -s "$cache" ]; then text=$(cat "$cache"); else text="The documents do not say."; fi
    echo "{\"text\": \"$text\"}"
done"#;

fn main() -> ExitCode {
    exit(demonstrate())
}

fn demonstrate() -> Result {
    let home = tempfile::tempdir()?;
    std::fs::write(home.path().join("handbook.md"), "Deleted projects stay in the trash for 30 days.")?;
    // Outside isolation, its temporary folder is its home, and so outlives it.
    let version = |file: &str| {
        let script = format!("[ -w . ] && TMPDIR=$PWD; {}", ASSISTANT.replace("FILE", file));
        CommandTarget::new(script).current_dir(home.path())
    };
    evaluate("Version 1 works, and fills the cache", &version("handbook.md"), &home.path().join("1"))?;
    evaluate("Version 2 searches the wrong file", &version("hanbdook.md"), &home.path().join("2"))?;
    evaluate("Version 2, isolated", &version("hanbdook.md").isolated()?, &home.path().join("3"))
}

fn evaluate(title: &str, assistant: &CommandTarget, folder: &Path) -> Result {
    let cases = vec![Case::new("trash", Behavior::Answer, "How long is the trash kept?").with_answers(["30 days"])];
    let (rubric, gates) = (Rubric::new(Contract::plain())?, Gates::parse(["every case passes every repeat"])?);
    let run = Runner::new(&rubric).gates(&gates).run(cases, assistant, folder)?;
    writeln!(stdout(), "{title}\n    {}", Report::new(&run, &gates, None)?.decision().headline())?;
    Ok(())
}
