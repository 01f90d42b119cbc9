//! Suites, as a Rust user writes them.

mod closures;
mod planted;

use kbeval::{Behavior, Case, Suite};

fn trash() -> Case {
    Case::new("trash", Behavior::Answer, "How long is the trash kept?").with_answers(["30 days"])
}

fn suite(folder: &tempfile::TempDir) -> Suite {
    Suite::new([trash()]).gates(["every case passes every repeat"]).out(folder.path().join("{time}"))
}
